"""A run as Python sees it. Each method is one command of the program."""

from __future__ import annotations

import base64
import functools
import html
import io
import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any, Callable

from . import _program
from ._data import reword_rows, write_data


class Result:
    """What a command says. It prints as the command does, and `to_dict` gives the command's JSON."""

    def __init__(self, ask: Callable[..., str]) -> None:
        self._ask, self._text = ask, reword_rows(ask())

    @functools.cached_property
    def _json(self) -> dict[str, Any]:
        return dict(json.loads(self._ask("--json")))

    def to_dict(self) -> dict[str, Any]:
        """Returns the figures, as ``--json`` does."""
        return self._json

    def __getitem__(self, key: str) -> Any:
        return self._json[key]

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre; overflow-x: auto">{html.escape(repr(self))}</pre>'


class Report(os.PathLike[str]):
    """The path of a page or a figure, which a notebook shows in place."""

    def __init__(self, path: Path, fit: Fit) -> None:
        self.path, self._fit = path, fit  # a temporary run lasts as long as its fit

    def __fspath__(self) -> str:
        return str(self.path)

    __repr__ = __fspath__

    def _repr_html_(self) -> str | None:
        suffix, content = self.path.suffix.lower(), self.path.read_bytes()
        if suffix in (".html", ".htm"):
            page, style = html.escape(content.decode()), "width: 100%; height: 720px; border: 0"
            return f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
        kind = {".svg": "svg+xml", ".png": "png"}.get(suffix)
        return kind and f'<img alt="Figure" src="data:image/{kind};base64,{base64.b64encode(content).decode()}">'


class Fit:
    """The run in the directory `dir`. A method's keywords are its command's flags, as in ``summary(all=True)``."""

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self.dir = Path(directory).absolute()

    @functools.cached_property
    def idata(self) -> Any:
        """What `arviz.from_netcdf` gives, with categories by name. An unfinished run has its last checkpoint."""
        finished = self.dir / "posterior.nc"
        if finished.exists() and json.loads(self._run("status", {"json": True}))["state"] == "finished":
            return _read_netcdf(finished)
        return self._netcdf("export", {"format": "netcdf"})

    def summary(self, **options: Any) -> Result:
        """Gives the estimates, the diagnostics and the verdict."""
        return self._result("summary", options)

    def status(self) -> Result:
        """Says whether the run is running, stopped, failed or finished."""
        return self._result("status", {})

    def loo(self, **options: Any) -> Result:
        """Estimates how well the model predicts each observation from the others."""
        return self._result("loo", options)

    def evidence(self, **options: Any) -> Result:
        """Estimates the log of the evidence, and its error."""
        return self._result("evidence", options)

    def derive(self, *definitions: str, **options: Any) -> Result:
        """Summarises new quantities, such as ``"d = b[2] - b[1]"``."""
        return self._result("derive", options, *definitions)

    def predict(self, data: Any = None, **options: Any) -> Any:
        """Predicts for the run's own rows, or for those of `data`, as a pandas frame.

        With ``format="netcdf"`` it gives `idata` with the predictive draws and the pointwise log likelihood.
        """
        with tempfile.TemporaryDirectory(prefix="temper-") as folder:
            if data is not None and not isinstance(data, (str, os.PathLike)):
                content, suffix, _ = write_data(data, "data", rows=None)
                data = Path(folder, "data" + suffix)
                data.write_bytes(content)
            if options.get("format") == "netcdf":
                return self._netcdf("predict", {"data": data, **options})
            table = self._run("predict", {"data": data, **options})
        import pandas

        gaps = ["", "NaN"]  # and not "NA", which may be a category
        return pandas.read_csv(io.StringIO(table), float_precision="round_trip", keep_default_na=False, na_values=gaps)

    def report(self, output: str | os.PathLike[str] | None = None, **options: Any) -> Report:
        """Writes the run as one page or, with ``figure="corner"`` and the like, one figure of it."""
        return Report(Path(self._run("report", {"output": output, **options}).rstrip("\n")).absolute(), self)

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _result(self, command: str, options: dict[str, Any], *arguments: str) -> Result:
        return Result(lambda *more: self._run(command, options, *more, *arguments))

    def _netcdf(self, command: str, options: dict[str, Any]) -> Any:
        with tempfile.TemporaryDirectory(prefix="temper-") as folder:
            path = Path(folder, "draws.nc")
            self._run(command, {**options, "output": path})
            return _read_netcdf(path)

    def _run(self, command: str, options: dict[str, Any], *more: str) -> str:
        def reword(message: str) -> str:
            for name, flag in zip(options, _program.flags(dict.fromkeys(options, True))):
                message = re.sub(re.escape(flag) + r"\b", name + "=", message)
            message = re.sub(r"(\S*/temper-[^/\s]+/)?\bdata\.(json|csv)\b(:\d+)?", "data", reword_rows(message))
            return re.sub(r"^the config recorded in .*?:\d+: ", "", message).replace("unknown flag", "unknown keyword")

        return _program.run([command, self.dir, *_program.flags(options), *more], reword)


def load(directory: str | os.PathLike[str]) -> Fit:
    """Opens any run: finished or not, whole or in shards, from `sample` or from the command line."""
    fit = Fit(directory)
    fit.status()
    return fit


def _read_netcdf(path: Path) -> Any:
    """Reads it all, since the file may be replaced or removed, and puts categories in place of their numbers."""
    try:
        import arviz
    except ImportError as error:
        raise ImportError("this needs ArviZ; install it with: pip install arviz h5netcdf h5py") from error
    draws = arviz.from_netcdf(str(path))
    # ArviZ 1 gives a tree, and older versions a mapping of datasets.
    for group in draws.children.values() if hasattr(draws, "children") else draws.values():
        group.load()
        for axis, entries in list(group.coords.items()):
            if "labels" in entries.attrs:
                group.coords[axis] = json.loads(entries.attrs["labels"])
    draws.close()
    return draws
