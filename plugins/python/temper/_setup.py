"""Turns the host's setup into the arguments of a user's constructor or function."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, Callable, get_args

import numpy as np

from . import temper_pb2 as pb
from ._api import Data, InputError, Kind, Param, suggest

_KINDS: tuple[Kind, ...] = get_args(Kind)
_BY_KEYWORD = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def decode_options(table: pb.Table) -> dict[str, Any]:
    """Keys are sorted, since protobuf's own order changes from one process to the next."""
    return {key: _decode_value(table.entries[key]) for key in sorted(table.entries)}


def _decode_value(value: pb.Value) -> Any:
    kind = value.WhichOneof("kind")
    if kind == "list":
        return [_decode_value(item) for item in value.list.items]
    if kind == "table":
        return decode_options(value.table)
    return getattr(value, kind)


def decode_data(data: pb.Data) -> Data:
    arrays = {array.variable.name: array for array in data.arrays}
    return Data(data.source, {name: _decode_array(array, arrays.get(array.per)) for name, array in arrays.items()})


def _decode_array(array: pb.Array, joined_on: pb.Array | None) -> Any:
    values = np.frombuffer(array.values, dtype="<f8").copy()
    if array.levels and not array.not_categories:
        values = np.array(list(array.levels))[values.astype(int) - 1]
    elif array.not_numbers or array.levels:
        error = InputError(array.not_numbers or array.not_categories, "data")
        error.column = array.variable.name
        return error
    values = values.reshape(tuple(array.variable.shape))
    if array.per and joined_on:
        values = values[np.frombuffer(joined_on.values, dtype="<f8").astype(int) - 1]
    if values.ndim == 0:
        item = values.item()
        return int(item) if isinstance(item, float) and item.is_integer() and abs(item) <= 2**53 else item
    values.flags.writeable = False
    return values


def decode_param(param: pb.Param) -> Param:
    lower, upper = (np.array(bound).squeeze() if bound else None for bound in (param.lower, param.upper))
    return Param(param.variable.name, tuple(param.variable.shape), lower, upper, _KINDS[param.kind])


def encode_param(param: Param) -> pb.Param:
    if not isinstance(param, Param):
        raise InputError(f"a model's params must each be a temper.Param, and one is {param!r}")
    if param.kind not in _KINDS:
        raise InputError(f'{param.name} has the unknown kind "{param.kind}"; {suggest(param.kind, _KINDS)}')
    lower, upper = ([] if bound is None else np.ravel(bound).tolist() for bound in (param.lower, param.upper))
    variable = pb.Variable(name=param.name, shape=np.atleast_1d(param.shape).tolist())
    return pb.Param(variable=variable, kind=param.kind.upper(), lower=lower, upper=upper)


class Signature:
    """The keywords that a function or class takes. One that cannot be inspected is taken to accept any."""

    def __init__(self, function: Callable[..., Any], label: str) -> None:
        self.label = label
        try:
            self.parameters = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):
            self.parameters = [inspect.Parameter("any", inspect.Parameter.VAR_KEYWORD)]
        self.names = [p.name for p in self.parameters if p.kind in _BY_KEYWORD]
        self.required = [p.name for p in self.parameters if p.kind in _BY_KEYWORD and p.default is p.empty]
        self.takes_any = any(p.kind == p.VAR_KEYWORD for p in self.parameters)

    def bind(
        self, options: Mapping[str, Any], offered: Mapping[str, Any], params: Sequence[str] = ()
    ) -> dict[str, Any]:
        """Returns the options, and what the function names of what is offered (None if the config lacks it).

        Each call will add the params. Anything that does not fit is an input error.
        """
        for name in params:
            if name not in self.names and not self.takes_any:
                takes = ", ".join(self.names) or "nothing"
                raise InputError(
                    f'{self.label} has no argument for the parameter "{name}": by keyword it takes {takes}; '
                    "give it one, or add **_ if it does not depend on the others"
                )
        for key in options:
            if key in params:
                raise InputError(f'"{key}" is both an option and a parameter; remove one', key)
            # Where ** is there for the parameters, it must not swallow a misspelt key.
            if key not in self.names and (params or not self.takes_any):
                valid = [name for name in self.names if name not in params and name not in offered]
                raise InputError(f'unknown key "{key}", which {self.label} does not take; {suggest(key, valid)}', key)
        wanted = {k: v for k, v in offered.items() if k in self.names and k not in params and v is not None}
        bound = {**wanted, **options}
        for name in self.required:
            if name not in bound and name not in params:
                remedy = "give it a prior under [params], or a value here" if params else "give it a value here"
                remedy = "set data to a file" if name == "data" else remedy
                raise InputError(f'{self.label} needs "{name}"; {remedy}')
        return bound

    def describe(self, offered: Sequence[str]) -> list[pb.Option]:
        return [
            pb.Option(name=p.name, type="any value", default="" if p.default is p.empty else repr(p.default))
            for p in self.parameters
            if p.kind in _BY_KEYWORD and p.name not in offered
        ]
