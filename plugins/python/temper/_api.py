"""The types that an author of a model or a proposal meets."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Callable, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Kind = Literal["continuous", "integer", "periodic", "ordered", "simplex"]


class InvalidPoint(Exception):
    """Raise this from a model to give a point zero density. Any other exception stops the run."""


class InputError(ValueError):
    """A bad argument, config or data. Raise it from a constructor to blame the option `key`, if one is given."""

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.key = key
        #: The column of the data that is at fault, if one is.
        self.column = ""


def suggest(name: str, valid: Iterable[str]) -> str:
    """Ends a message about an unknown name."""
    names = list(valid)
    nearest = difflib.get_close_matches(name, names, 1)
    if nearest:
        return f'did you mean "{nearest[0]}"?'
    return "choose from " + ", ".join(names) if names else "there are none"


@dataclass(frozen=True)
class Param:
    """A parameter and its support. A bound is one number, or one for each entry."""

    name: str
    shape: int | tuple[int, ...] = ()
    lower: ArrayLike | None = None
    upper: ArrayLike | None = None
    kind: Kind = "continuous"


class Data(Mapping[str, Any]):
    """The config's data file: read-only arrays by name. A column of text is an array of strings."""

    def __init__(self, source: str, arrays: Mapping[str, Any]) -> None:
        self.source = source
        self._arrays = arrays

    def __getitem__(self, name: str) -> Any:
        found = [name] if name in self._arrays else [n for n in self._arrays if n.lower() == str(name).lower()]
        if len(found) != 1:
            raise _NoSuchData(f'{self.source} has no "{name}"; {suggest(str(name), self._arrays)}', "data")
        array = self._arrays[found[0]]
        if isinstance(array, InputError):
            raise array
        return array

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


class _NoSuchData(InputError, KeyError):
    def __str__(self) -> str:
        return str(self.args[0])


class Model:
    """A model. Define `loglike`, and any of the other methods below.

    The constructor is given the config's options as keywords, and `data` and `params` (those of ``[params]``)
    if it names them. Each density takes the parameters as keywords: floats for scalars, and arrays of its own.
    """

    #: The model's own parameters. None means those of ``[params]``.
    params: Sequence[Param] | None = None
    #: Whether each argument, and each result, has a leading batch axis.
    vectorized: bool = False
    #: What `logprior` integrates to: 1, something finite, or perhaps infinity. Evidence needs "normalised".
    #: The default is "unnormalised" with `draw_prior`, and else "improper".
    prior: Literal["normalised", "unnormalised", "improper"] | None = None

    #: Returns the log likelihood, or that and a dict of derived values to store.
    loglike: Callable[..., Any]
    #: Returns the gradient of the log likelihood, as a dict by parameter.
    gradient: Callable[..., Mapping[str, Any]]
    #: Returns the log likelihood and its gradient, where that is cheaper than two calls.
    loglike_and_gradient: Callable[..., tuple[Any, Mapping[str, Any]]]
    #: Returns the log prior. Without it, the priors are those of ``[params]``.
    logprior: Callable[..., Any]
    #: Returns the gradient of the log prior, as a dict by parameter.
    prior_gradient: Callable[..., Mapping[str, Any]]
    #: Takes a `numpy.random.Generator` and returns one exact draw from the prior, as a dict by parameter.
    draw_prior: Callable[..., Mapping[str, Any]]
    #: Takes a `numpy.random.Generator` and returns starting values for some or all of the parameters.
    start: Callable[..., Mapping[str, Any]]

    #: What `pointwise` and `simulate` describe: the name of an array of the data, a list of names, or a dict of arrays.
    observed: str | Sequence[str] | Mapping[str, ArrayLike]
    #: Returns a log likelihood for each row of the observed array; for several arrays, a dict of those.
    pointwise: Callable[..., Any]
    #: Takes a `numpy.random.Generator` and one point's parameters, and returns a new draw of what is observed.
    simulate: Callable[..., Any]
    #: Names the entries of parameters and derived values: a list for a vector, or a list (or None) for each axis.
    categories: Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Coordinate:
    """One dimension that a proposal moves in. `spread` is a first guess at its scale."""

    name: str
    lower: float
    upper: float
    integer: bool
    periodic: bool
    spread: float


@dataclass
class Step:
    """All that a proposal may use in one step."""

    #: The only source of randomness that lets a run repeat. Do not keep it.
    rng: np.random.Generator
    #: The number of earlier steps, and how many steps the warm-up has.
    index: int
    warmup: int
    #: For `adapt`: the verdict of the accept test, and the chance that it had.
    accepted: bool
    probability: float
    #: The number of other walkers on offer, and a function that gives the coordinates of one, counted from 0.
    peers: int
    peer: Callable[[int], Array] = field(repr=False)


class Proposal:
    """A jump, to which temper applies the accept test. One instance serves one walker at one temperature.

    The constructor is given the config's options as keywords, and `coordinates` if it names that.
    """

    #: Whether to work in coordinates without bounds: logs, logits and broken sticks.
    free: bool = False
    #: Whether to refuse integer parameters.
    continuous: bool = True
    #: Whether the proposal needs an ensemble.
    needs_peers: bool = False
    #: The number of steps that it likes to tune for.
    warmup: int = 0

    def propose(self, x: Array, step: Step) -> tuple[ArrayLike, float]:
        """Returns a candidate y, and the log Hastings ratio log q(x | y) - log q(y | x)."""
        raise NotImplementedError("a proposal must define propose(x, step)")

    def adapt(self, x: Array, step: Step) -> None:
        """Follows each accept test of the warm-up. x is where the chain now stands."""

    def tuning(self) -> Mapping[str, ArrayLike]:
        """Returns tuned values to show in summaries."""
        return {}

    def get_state(self) -> Any:
        """Returns all that changes, for checkpoints. It is pickled by value. The default is every attribute."""
        return vars(self)

    def set_state(self, state: Any) -> None:
        """Goes on from what `get_state` returned."""
        vars(self).update(state)
