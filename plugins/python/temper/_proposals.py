"""Serves a `Proposal`."""

from __future__ import annotations

import io
import pickle
from typing import Callable

import numpy as np

from . import temper_pb2 as pb
from ._api import Array, Coordinate, Proposal, Step
from ._calls import BadResult, numbers
from ._setup import Signature, decode_options
from ._stream import Stream

# The places of a request's parts, after its operation and id.
_INDEX, _WARMUP, _OUTCOME, _LOG_DENSITY, _X = 4, 5, 6, 15, 16


class ServedProposal:
    """Answers the host's requests for one instance. `ask` sends a call to the host and returns its result."""

    def __init__(
        self, kind: type[Proposal], label: str, setup: pb.OpenProposal, ask: Callable[[list[float]], Array]
    ) -> None:
        coordinates = [Coordinate(c.name, c.lower, c.upper, c.integer, c.periodic, c.spread) for c in setup.coordinates]
        self.proposal = kind(**Signature(kind, label).bind(decode_options(setup.options), {"coordinates": coordinates}))
        self.peers, self.ask, self.stream = setup.peers, ask, Stream()
        self.traits = pb.Traits(jump=True, adapts=kind.adapt is not Proposal.adapt)
        if setup.HasField("state"):
            self.proposal.set_state(pickle.loads(setup.state.content))

    def operate(self, operation: int, request: Array) -> list[float]:
        """Returns the reply to a PROPOSE or ADAPT frame."""
        head, x = request[:_X].tolist(), request[_X:].copy()
        outcome = head[_OUTCOME:_LOG_DENSITY]
        rng = self.stream.load(head[:_INDEX])
        step = Step(rng, int(head[_INDEX]), int(head[_WARMUP]), bool(outcome[0]), outcome[1], self.peers, self.peer)
        if operation == pb.ADAPT:
            self.proposal.adapt(x, step)
            return [pb.DONE, 0, *self.stream.words(), *outcome]
        result = self.proposal.propose(x, step)
        if not isinstance(result, tuple) or len(result) != 2:
            raise BadResult(f"propose must return a candidate and its log Hastings ratio, not {result!r:.200}")
        candidate = numbers(result[0], (len(request) - _X,), "the candidate")
        log_hastings = float(numbers(result[1], (), "the log Hastings ratio"))
        return [pb.DONE, 0, *self.stream.words(), *outcome, log_hastings, *candidate.tolist()]

    def peer(self, i: int) -> Array:
        if not 0 <= i < self.peers:
            raise IndexError(f"there is no peer {i}: there are {self.peers}, counted from 0; set needs_peers = True")
        return self.ask([pb.PEER, 0, i])

    def save(self) -> pb.State:
        content = io.BytesIO()
        pickler = pickle.Pickler(content, protocol=4)
        pickler.fast = True  # no memo, so equal states give equal bytes whichever objects they share
        try:
            pickler.dump(self.proposal.get_state())
        except (pickle.PicklingError, TypeError, AttributeError, ValueError) as error:
            remedy = "define get_state and set_state, to save only what changes"
            raise BadResult(f"its state cannot be pickled ({error}); {remedy}") from None
        return pb.State(content=content.getvalue())

    def tuning(self) -> pb.Tuning:
        values = self.proposal.tuning()
        return pb.Tuning(values={name: pb.Frame(words=np.ravel(values[name]).tolist()) for name in values})
