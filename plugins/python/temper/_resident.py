"""A pool worker's copy of a model, which stays there between calls."""

from __future__ import annotations

import os
import pickle
import sys
import threading
import time
import types
from typing import Any

import numpy as np

from . import _pickled
from . import temper_pb2 as pb
from ._code import is_own
from ._load import load
from ._session import failure, open_model

_MOST_KEPT = 8  # a cluster may outlive many runs
_keys: list[str] = []
_loading = threading.Lock()


class _Resident(types.ModuleType):
    """It stands in sys.modules, where a task can look for it with no import."""

    def __init__(self, key: str, recipe: bytes, target: Any) -> None:
        super().__init__(key)
        self.path, self.source, setup, self.vectorized = pickle.loads(recipe)
        self.setup, self.target, self.own = pb.OpenModel.FromString(setup), target, threading.local()

    def answer(self, frame: bytes) -> dict[str, Any] | tuple[str, int]:
        """Returns the words of the reply, or a failure's message and point. Each thread builds a model of its own."""
        words = np.frombuffer(frame)
        try:
            if not hasattr(self.own, "model"):
                with _loading:
                    self.target = self.load() if self.target is None else self.target
                    self.own.model = open_model(self.target, self.setup.name, self.setup, self.vectorized)
            began = time.perf_counter()
            reply = np.asarray(self.own.model.evaluate(words, int(words[2])), dtype=np.float64)
            return {"words": reply.tobytes(), "seconds": time.perf_counter() - began, "thread": threading.get_ident()}
        except Exception as error:
            fault = failure(error, words).failure
            return fault.message, fault.point

    def load(self) -> Any:
        if self.path.endswith(_pickled.SUFFIX):
            _pickled.stand_as_caller(self.path)
        else:
            folder = os.path.dirname(self.path)
            # An earlier run may have imported the model's modules before they were edited.
            for name, module in list(sys.modules.items()):
                file = vars(module).get("__file__") if type(module) is types.ModuleType else None
                if (
                    isinstance(file, str)
                    and file.startswith(folder + os.sep)
                    and is_own(file, folder + os.sep)
                    and name[:2] != "__"
                ):
                    del sys.modules[name]
            if os.path.isdir(folder):
                os.chdir(folder)
        return load(self.path, self.setup.name, self.source)


def install(key: str, recipe: bytes, target: Any = None) -> None:
    if key not in sys.modules:
        sys.modules[key] = _Resident(key, recipe, target)
        _keys.append(key)
    for old in _keys[:-_MOST_KEPT]:
        remove(old)


def remove(key: str) -> None:
    if key in sys.modules:
        del sys.modules[key]
        _keys.remove(key)
