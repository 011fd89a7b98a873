"""Gives the points of a batch to a `concurrent.futures.Executor`, whose engine does the sending and the scheduling.

A task is the built-in `eval` with a line of source, since that is what every engine can send to a worker that has
nothing of temper's.
"""

from __future__ import annotations

import functools
import importlib.resources
import io
import itertools
import os
import pickle
import queue
import uuid
import zipfile
from concurrent.futures import BrokenExecutor, CancelledError, Future
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import temper_pb2 as pb
from ._api import Array, InputError
from ._calls import BadResult
from ._pace import Pace

if TYPE_CHECKING:
    from ._models import ServedModel

_FOLLOWS = 4  # in a point's wants: it shares slow parameters with the one before, so one worker takes both
_WORKER = "(__import__('os').uname()[1], __import__('os').getpid())"
_ASK = f"{_WORKER}, (resident := __import__('sys').modules.get(key)) and resident.answer(frame)"
# The pause leaves the next copy to another worker.
_DELIVER = f"{_WORKER}, exec(install) or __import__('time').sleep(0.1)"
_INSTALL = """
import os, sys, tempfile
if "temper" not in sys.modules:
    with tempfile.TemporaryFile() as file:
        file.write(package)
        sys.path.insert(0, "/proc/self/fd/%d" % os.dup(file.fileno()))
import temper._resident
temper._resident.install(key, recipe)
"""


class Pool:
    """Serves the models of one file. Threads of this process use `target`, and other workers load the file."""

    def __init__(self, executor: Any, path: str, target: Any, renewable: bool = True) -> None:
        if hasattr(executor, "get_executor"):  # Dask's client
            executor = executor.get_executor()
        if not callable(getattr(executor, "submit", None)):
            raise InputError(f"pool must give a concurrent.futures.Executor, not {executor!r:.100}", "pool")
        self.executor, self.path, self.target, self.renewable = executor, path, target, renewable
        self.source = Path(path).read_bytes()
        self.parcels: dict[ServedModel, dict[str, Any]] = {}
        self.lacking: set[tuple[str, int]] = set()
        self.finished: queue.SimpleQueue[Future[Any] | None] = queue.SimpleQueue()
        self.serial, self.pace = itertools.count(), Pace()
        self.dask = type(executor).__module__.startswith("distributed.")

    def evaluate(self, model: ServedModel, frame: Array, n: int) -> Array | pb.Reply:
        """Answers an EVALUATE frame as the model itself would."""
        parcel = self.parcels.get(model) or self.announce(model)
        wants, x = frame[3 : 3 + n], frame[3 + n :].reshape(n, -1)
        runs = self.pace.cut(wants >= _FOLLOWS)
        frames = {
            a: np.concatenate((frame[:2], [b - a], wants[a:b] % _FOLLOWS, x[a:b].ravel())).tobytes() for a, b in runs
        }
        try:
            with self.pace.timing(len(runs), n):
                answers = self.gather(parcel, frames)
        except (BrokenExecutor, CancelledError) as error:
            message = f"the pool has broken: {type(error).__name__}: {error}"
            if not self.renewable:
                raise BadResult(message) from None
            print(message, flush=True)
            os._exit(1)  # temper starts another plugin, which makes another pool
        if isinstance(answers, pb.Reply):
            return answers
        # A reply has each kind of density for all the points, and then the rest point by point.
        densities = 2 if model.spec.prior else 1
        heads, tails = zip(*(np.split(answers[a], [densities * (b - a)]) for a, b in runs))
        return np.concatenate((np.hstack([head.reshape(densities, -1) for head in heads]).ravel(), *tails))

    def announce(self, model: ServedModel) -> dict[str, Any]:
        """Packs the model and its data, and sends them to every worker if the engine has a way."""
        from . import _resident

        setup = model.setup
        setup.derived.SetInParent()
        setup.derived.ClearField("variables")
        setup.derived.variables.extend(
            pb.Variable(name=name, shape=shape) for name, _, _, shape in model.derived.places
        )
        key = f"temper-model-{uuid.uuid4().hex}"
        recipe = pickle.dumps((self.path, self.source, setup.SerializeToString(), model.spec.vectorized), 4)
        parcel = self.parcels[model] = {"key": key, "recipe": recipe, "package": _package(), "install": _INSTALL}
        _resident.install(key, recipe, self.target)
        if isinstance(self.executor, Ranks):
            self.executor.broadcast(exec, _INSTALL, dict(parcel))
        elif self.dask:
            self.executor._client.run(exec, _INSTALL, dict(parcel), on_error="ignore")
            self.pace.expect_slow(sum(self.executor._client.nthreads().values()))
        return parcel

    def gather(self, parcel: dict[str, Any], frames: dict[int, bytes]) -> dict[int, Array] | pb.Reply:
        """Answers frames, by their first point, or gives a failure. A worker that lacks the model is sent it."""
        answers: dict[int, Array] = {}
        pending: dict[Future[Any], tuple[int, bool]] = {}
        deliveries = 0

        def submit(index: int, deliver: bool) -> None:
            scope = parcel if deliver else {"key": parcel["key"], "frame": frames[index]}
            options = {"pure": False} if self.dask else {}  # or it would hash each task, to look for a repeat
            scope = {**scope, "serial": next(self.serial)}  # nor may any other engine find one
            future = self.executor.submit(eval, _DELIVER if deliver else _ASK, scope, **options)
            pending[future] = index, deliver
            future.add_done_callback(self.finished.put)

        try:
            for index in frames:
                submit(index, False)
            while pending:
                future = self.finished.get()
                if future is None:
                    raise CancelledError
                if future not in pending:  # it is left from a batch that failed
                    continue
                (index, delivered), (worker, answer) = pending.pop(future), future.result()
                if isinstance(answer, dict):
                    answers[index] = np.frombuffer(answer["words"])
                    self.pace.note((worker, answer["thread"]), answer["seconds"])
                elif answer is not None:
                    return pb.Reply(failure=pb.Failure(message=answer[0], point=index + max(answer[1], 1)))
                else:
                    (self.lacking.discard if delivered else self.lacking.add)(worker)
                    deliver = not delivered and deliveries < len(self.lacking)
                    deliveries += deliver - delivered
                    submit(index, deliver)
        finally:
            for future in pending:
                future.cancel()
        return answers

    def abandon(self) -> None:
        """Ends any wait, from another thread."""
        self.finished.put(None)

    def close(self, model: ServedModel) -> None:
        from . import _resident

        if model in self.parcels:
            _resident.remove(self.parcels.pop(model)["key"])


class Ranks:
    """The other ranks of the MPI job that `python -m mpi4py.futures` runs in."""

    def __init__(self) -> None:
        from mpi4py import MPI

        if MPI.COMM_WORLD.Get_size() == 1:
            library = MPI.Get_library_version().strip().splitlines()[0]
            raise InputError(f"the launcher does not belong to mpi4py's MPI, which is {library}; set launcher", "pool")

    def broadcast(self, initializer: Any, *arguments: Any) -> None:
        """Each executor shares the same ranks."""
        from mpi4py.futures import MPIPoolExecutor

        self.executor = MPIPoolExecutor(initializer=initializer, initargs=arguments, main=False)

    def submit(self, *task: Any) -> Any:
        return self.executor.submit(*task)


@functools.cache
def _package() -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file in importlib.resources.files("temper").iterdir():
            if file.name.endswith((".py", ".binpb")):
                archive.writestr("temper/" + file.name, file.read_bytes())
    return packed.getvalue()
