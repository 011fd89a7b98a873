"""Keeps a call's config, data and code in the run's directory, so that every command works on the run afterwards."""

from __future__ import annotations

import contextlib
import datetime
import hashlib
import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from . import _pickled
from ._api import InputError
from ._data import reword_rows, write_data
from ._fit import Fit

_FOLDER = "temper-inputs"
_ACCEPTED = "code.json"  # the names that the run's code goes by
_OWN_FILE = r"(call|data|model|code)-[0-9a-f]{16}\.\w+"
_PATH_KEYS = ("data", "file", "stan", "python", "plugin", "interpreter", "pool")


class Inputs:
    """Files are named by their content, so that a call which is refused never replaces those of the run."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.folder = fit, fit.dir / _FOLDER
        self.files: dict[str, bytes] = {}
        #: The keyword behind each line of the config, and behind each file.
        self.lines: list[str] = []
        self.keywords: dict[str, str] = {}
        #: The objects that were pickled, by file.
        self.code: dict[str, Any] = {}
        #: If the model is an object: it and its file, and why it could not be pickled if it could not.
        self.served: tuple[Any, Path] | None = None
        self.obstacle, self.runs_here = "", False

    def has_run(self) -> bool:
        return (self.fit.dir / "temper.json").exists()

    @contextlib.contextmanager
    def staged(self, config: dict[str, Any]) -> Iterator[Path]:
        """Writes the files and yields the config's path. Those of a call that comes to nothing are removed."""
        name = self._add("call", ".toml", self._config(config).encode(errors="replace"), "")
        self._refuse_other_code()
        made = [folder for folder in (self.folder, *self.folder.parents) if not folder.exists()]
        fresh = [file for file in self.files if not (self.folder / file).exists()]
        try:
            self._write(fresh)
            try:
                yield self.folder / name
            finally:
                accepted = self.has_run() and not isinstance(sys.exc_info()[1], InputError)
                if accepted:
                    fresh, made = [], []
                    self._accept_code()
        finally:
            with contextlib.suppress(OSError):
                for file in fresh + [_pickled.CALLER] * bool(made):
                    (self.folder / file).unlink(missing_ok=True)
                for folder in made:
                    folder.rmdir()

    def reword(self, message: str) -> str:
        """Names keywords in place of the files that stand for them."""

        def keyword(match: re.Match[str]) -> str:
            file, line, name = match["file"], match["line"], match["name"]
            if file.startswith("call-"):
                return self.lines[int(line) - 1] if line else "temper.sample"
            if file.startswith("model-") and line:
                return f"the Stan program, line {line}"
            return name or self.keywords.get(file, file)

        folders = "|".join(re.escape(f"{folder}/") for folder in (self.folder, os.path.relpath(self.folder)))
        place = rf"(?:{folders})?(?P<file>{_OWN_FILE})(?::(?P<line>\d+)|:(?P<name>\w+))?"
        frame = next((file for file, name in self.keywords.items() if name == "data"), None)
        if frame and frame in message:
            message = reword_rows(message)
            message = re.sub(
                r"(a missing value; fill it in)$", r'\1, or pass missing="drop" or "impute"', message, flags=re.M
            )
        message = re.sub(place, keyword, message)
        message = re.sub(r"^(\S+: )\1", r"\1", message).replace("this is not valid TOML: ", "")
        return (
            message.replace("under [params]", "in params")
            .replace("from [params]", "from params")
            .replace("under [data] categories", "in categories")
            .replace(" under [data]", "")
        )

    def _write(self, names: list[str]) -> None:
        files = {name: self.files[name] for name in names}
        if self.code:
            files[_pickled.CALLER] = _pickled.describe_caller()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            for name, content in files.items():
                self._put(name, content)
        except OSError as error:
            raise InputError(f"out: cannot write in {self.fit.dir}: {error.strerror}") from None

    def _put(self, name: str, content: bytes) -> None:
        partial = self.folder / f"{name}.{os.getpid()}.tmp"
        partial.write_bytes(content)
        partial.replace(self.folder / name)

    def _refuse_other_code(self) -> None:
        """temper's own test of a changed model sees only stored points. It is left to judge the mend of a failure."""
        if not self.code or not self.has_run():
            return
        accepted = self.folder / _ACCEPTED
        known = json.loads(accepted.read_text()) if accepted.exists() else [f.name for f in self.folder.glob("code-*")]
        changed = [self.keywords[file] for file in self.code if file not in known]
        if changed and self.fit.status()["state"] != "failed":
            raise InputError(
                f"out: {self.fit.dir} holds another run, and was left as it is: the code of {changed[0]}, or a value "
                "that it uses, has changed. Undo the change, or choose another out."
            )

    def _accept_code(self) -> None:
        """A model that ran in this process may have changed itself, by a count or a cache, and is still the same."""
        if self.code:
            after = [self._identify(target)[0] for target in self.code.values() if self.runs_here]
            self._put(_ACCEPTED, json.dumps(sorted({*self.code, *after})).encode())

    def _config(self, config: dict[str, Any]) -> str:
        """Gives each keyword, and each entry of a table, a line of its own."""
        model, reading = config["model"], config["data"]
        if model["data"] is not None and not isinstance(model["data"], (str, os.PathLike)):
            rows = reading.get("missing") in ("drop", "impute")
            content, suffix, categories = write_data(model["data"], "data", rows=rows)
            model["data"] = self.folder / self._add("data", suffix, content, "data")
            if categories and isinstance(reading.get("categories") or {}, Mapping):
                reading["categories"] = {**categories, **(reading.get("categories") or {})}
        lines = []
        for top, value in config.items():
            if top in ("model", "data", "params", "prior", "labels", "sampler", "stop", "checkpoint", "output"):
                value = _with_interpreter(value) if top == "model" else value
                entries = [([top, key], _keyword(top, key), item) for key, item in value.items()]
            else:
                entries = [([top], top, value)]
            for path, keyword, item in entries:
                if item is not None or top == "params":
                    key = path[-1] if top not in ("params", "labels") else ""
                    lines.append(f"{'.'.join(map(_key, path))} = {self._value(item, key, keyword)}\n")
                    self.lines += [keyword] * lines[-1].count("\n")
        return "".join(lines)

    def _value(self, value: Any, key: str, keyword: str) -> str:
        if key in _PATH_KEYS:
            value = self._path(value, key, keyword)
        if isinstance(value, Mapping):
            table = _with_interpreter(value) if keyword == "proposal" else value
            items = [f"{_key(k)} = {self._value(v, k, keyword)}" for k, v in table.items() if v is not None]
            return "{ " + ", ".join(items) + " }"
        if (
            key == "likelihood"
            and isinstance(value, str)
            and re.sub("[\n\t]", "", value).isprintable()
            and "''" not in value + "'"
        ):
            return f"'''\n{value}\n'''"  # as it was written, for a message to quote
        if isinstance(value, (str, os.PathLike)):
            return json.dumps(os.fspath(value), ensure_ascii=False).replace("\x7f", "\\u007f")
        if isinstance(value, (list, tuple, range)):
            return "[" + ", ".join(self._value(item, "", keyword) for item in value) + "]"
        if isinstance(value, datetime.timedelta):
            return f'"{value.total_seconds()}s"'
        if hasattr(value, "__array__") and np.asarray(value).dtype.kind in "biufUO":
            return self._value(np.ma.asarray(value).tolist(), "", keyword)
        if isinstance(value, (bool, int, float)):
            return json.dumps(value).lower().replace("infinity", "inf")
        raise InputError(f"{keyword}: this must be a number, a text, a list or a dict, not {value!r:.100}")

    def _path(self, value: Any, key: str, keyword: str) -> Any:
        """Saves what a config takes as a file, and resolves a path against the working directory."""
        if isinstance(value, (str, os.PathLike)):
            text = os.fspath(value)
            if os.path.dirname(text) == str(self.folder):
                return os.path.basename(text)
            is_name = key in ("plugin", "interpreter") and not os.path.isfile(text) or key == "pool" and ":" not in text
            return text if is_name else os.path.abspath(text)
        if key == "stan" and isinstance(value, bytes):
            return self._add("model", ".stan", value, "the Stan program")
        if key == "file":
            content, suffix, _ = write_data(value, keyword, rows=True)
            return self._add("data", suffix, content, keyword)
        return self._add_code(value, keyword) if key == "python" else value

    def _add(self, stem: str, suffix: str, content: bytes, keyword: str) -> str:
        name = f"{stem}-{hashlib.sha256(content).hexdigest()[:16]}{suffix}"
        self.files[name], self.keywords[name] = content, keyword
        return name

    def _add_code(self, target: Any, keyword: str) -> str:
        name, sources = self._identify(target)
        label = re.sub(r"\W", "", getattr(target, "__name__", type(target).__name__))
        self.files[name], obstacle = _pickled.dump(target, sources)
        self.code[name], self.keywords[name] = target, label
        if keyword != "proposal":
            self.served, self.obstacle = (target, self.folder / name), obstacle
        return f"{name}:{label}"

    @staticmethod
    def _identify(target: Any) -> tuple[str, set[str]]:
        from ._fingerprint import Fingerprint

        fingerprint = Fingerprint(target)
        return f"code-{fingerprint.hex}{_pickled.SUFFIX}", fingerprint.files


def _with_interpreter(table: Mapping[str, Any]) -> Mapping[str, Any]:
    return {**table, "interpreter": table.get("interpreter", sys.executable)} if "python" in table else table


def _key(name: Any) -> str:
    return (
        name
        if re.fullmatch(r"[\w-]+", str(name), re.ASCII) and isinstance(name, str)
        else json.dumps(str(name), ensure_ascii=False)
    )


def _keyword(table: str, key: str) -> str:
    if table == "model" and key in ("python", "stan"):
        return "likelihood"
    return key if table in ("model", "data") else f"{table}[{key!r}]"
