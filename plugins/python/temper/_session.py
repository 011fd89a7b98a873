"""Holds the instances that the host has opened, and answers its requests in the main thread."""

from __future__ import annotations

import inspect
import os
import traceback
from collections.abc import Mapping
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Callable, NamedTuple, Protocol

import numpy as np

from . import temper_pb2 as pb
from ._api import Array, InputError, Model, Proposal
from ._calls import BadResult, FailedAt
from ._epsie import ServedEpsieModel
from ._lane import Lane
from ._models import ServedModel, has_method
from ._proposals import ServedProposal
from ._setup import Signature, decode_data, decode_options, decode_param

if TYPE_CHECKING:
    from ._pool import Pool

_EVALUATE, _RESUME = pb.EVALUATE, pb.RESUME
_PACKAGE = os.path.dirname(__file__) + os.sep


class Channel(Protocol):
    """gRPC or the lane. Both raise EOFError once the host has hung up."""

    def receive(self) -> Array | pb.Request: ...

    def send(self, reply: Any) -> None: ...


class Served(NamedTuple):
    """What a plugin offers, by name, a hash of the user's modules that it has imported, and where calls go."""

    targets: Mapping[str, Any]
    imports: str
    pool: Pool | None = None


def explain(error: BaseException) -> str:
    """Formats an exception with the user's part of its traceback."""
    if isinstance(error, (BadResult, InputError)):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_PACKAGE)]
    return "".join(report.format()).rstrip()


def failure(error: BaseException, frame: Array | None = None) -> pb.Reply:
    """Reports an exception, and the point of an EVALUATE frame at which it arose."""
    point = 0
    if isinstance(error, FailedAt):
        if frame is not None:
            n = int(frame[2])
            point = 1 + int((frame[3 + n :].reshape(n, -1) == error.row).all(axis=1).argmax())
        error = error.__cause__ or error
    message = explain(error).encode(errors="replace").decode()
    fault = pb.Failure(message=message, point=point)
    if isinstance(error, InputError):
        fault.input = True
        fault.key.extend(filter(None, [error.key, error.column]))
    return pb.Reply(failure=fault)


def _is_proposal(target: Any) -> bool:
    return inspect.isclass(target) and issubclass(target, Proposal)


def open_model(target: Any, label: str, setup: pb.OpenModel, vectorized: bool) -> ServedModel:
    """Builds whichever kind of model the target is."""
    options = decode_options(setup.options)
    offered = {"data": decode_data(setup.data) if setup.HasField("data") else None}
    if inspect.isclass(target):
        signature, given = Signature(target, label), [decode_param(p) for p in setup.params]
        ours = "parameters" in options and "parameters" not in signature.names and not signature.takes_any
        kept = {"parameters": options.pop("parameters")} if ours else {}
        target = target(**signature.bind(options, {**offered, "params": given}))
        options, offered = kept, {}
    served, has_loglike = ServedModel, has_method(target, "loglike") or has_method(target, "loglike_and_gradient")
    if not has_loglike and not callable(target):
        raise InputError(f"{label} is no model: it cannot be called, and has no method loglike")
    needs_no_table = hasattr(target, "params") or not (setup.params or vectorized)
    if callable(target) and not isinstance(target, Model) and needs_no_table:
        served = ServedEpsieModel
    elif not has_loglike:
        extras = ("gradient", "observed", "pointwise", "simulate", "categories")
        target = SimpleNamespace(loglike=target, **{name: getattr(target, name, None) for name in extras})
    return served(target, label, setup, options, offered, vectorized or getattr(target, "vectorized", False))


class Session:
    """`load` runs at the first request, so that its faults reach the host."""

    def __init__(self, channel: Channel, load: Callable[[], Served], vectorized: bool = False) -> None:
        self.channel, self.load, self.vectorized = channel, load, vectorized
        self.targets: Mapping[str, Any] = {}
        self.models: dict[int, ServedModel] = {}
        self.proposals: dict[int, ServedProposal] = {}
        self.pool: Pool | None = None

    def run(self) -> None:
        try:
            self.serve()
        except EOFError:
            for model in self.models.values():
                self.close(model)
        finally:
            if isinstance(self.channel, Lane):
                self.channel.close()

    def close(self, model: ServedModel) -> None:
        if self.pool:
            self.pool.close(model)
        model.close()

    def serve(self) -> Array:
        """Answers requests until one is the result of a proposal's call."""
        while True:
            request = self.channel.receive()
            reply: Any
            if isinstance(request, np.ndarray):
                operation, instance, n = request[:3].tolist()
                if operation == _RESUME:
                    return request[2:].copy()
                reply = self.operate(operation, int(instance), int(n), request)
            elif request.HasField("open_lane"):
                self.open_lane(request.open_lane)
                continue
            else:
                try:
                    reply = self.answer(request)
                except Exception as error:
                    reply = failure(error)
            self.channel.send(reply)

    def ask(self, call: list[float]) -> Array:
        self.channel.send(call)
        return self.serve()

    def open_lane(self, offer: pb.OpenLane) -> None:
        try:
            lane = Lane(offer)
        except (OSError, ValueError) as error:
            self.channel.send(failure(error))
        else:
            self.channel.send(pb.Reply())
            self.channel = lane

    def operate(self, operation: float, instance: int, n: int, request: Array) -> Any:
        try:
            if operation == _EVALUATE:
                model = self.models[instance]
                return self.pool.evaluate(model, request, n) if self.pool else model.evaluate(request, n)
            if operation == pb.SIMULATE:
                return self.models[instance].simulate(request[2:])
            if operation in (pb.START, pb.DRAW_PRIOR):
                return self.models[instance].draw(int(operation), request[2:].tolist())
            return self.proposals[instance].operate(int(operation), request[2:])
        except Exception as error:
            return failure(error, request)

    def answer(self, request: pb.Request) -> pb.Reply:
        if request.HasField("describe"):
            return pb.Reply(description=self.describe())
        if request.HasField("open_model"):
            setup = request.open_model
            model = self.models[setup.id] = open_model(self.targets[setup.name], setup.name, setup, self.vectorized)
            return pb.Reply(spec=model.spec)
        if request.HasField("probe"):
            return pb.Reply(derived=self.models[request.probe.id].probe(np.array(request.probe.x)))
        if request.HasField("responses"):
            return pb.Reply(responses=self.models[request.responses.id].responses())
        if request.HasField("explain"):
            return pb.Reply(explanation=self.models[request.explain.id].explanation)
        if request.HasField("close_model"):
            self.close(self.models.pop(request.close_model.id))
            return pb.Reply()
        if request.HasField("open_proposal"):
            opening = request.open_proposal
            self.proposals[opening.id] = ServedProposal(self.targets[opening.name], opening.name, opening, self.ask)
            return pb.Reply(traits=self.proposals[opening.id].traits)
        if request.HasField("save"):
            return pb.Reply(state=self.proposals[request.save.id].save())
        if request.HasField("tuning"):
            return pb.Reply(tuning=self.proposals[request.tuning.id].tuning())
        return pb.Reply(failure=pb.Failure(message="a Python plugin does not offer this", unsupported=True))

    def describe(self) -> pb.Description:
        self.targets, imports, self.pool = self.load()
        description = pb.Description(imports=imports)
        for name, target in self.targets.items():
            entry = pb.Entry(name=name, help=inspect.cleandoc(target.__doc__ or ""))
            if inspect.isclass(target):
                entry.options.extend(Signature(target, name).describe(("data", "params", "coordinates")))
            if _is_proposal(target):
                entry.needs.CopyFrom(pb.Needs(free=target.free, continuous=target.continuous, peers=target.needs_peers))
                entry.warmup = target.warmup
                description.proposals.append(entry)
            else:
                description.models.append(entry)
        return description
