"""Writes a frame, or a dict of arrays, as a data file that holds exactly the same values."""

from __future__ import annotations

import datetime
import json
import numbers
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson

from ._api import InputError

_PLAIN = {type(None), str, int, float}


def write_data(data: Any, keyword: str, rows: bool | None = False) -> tuple[bytes, str, dict[str, list[str]]]:
    """Returns the file's content and suffix, and the categories that the columns' types declare.

    It is JSON, which leaves temper no layout to guess, unless it must have `rows` to drop, impute or join.
    With None it has rows if it can.
    """
    columns = _columns(data, keyword)
    categories = {name: labels for name, column in columns.items() if (labels := _categories(column))}
    values = {name: _values(column, f"{keyword}[{name!r}]") for name, column in columns.items()}
    if rows is not False and _is_table(list(values.values())):
        lines = [map(_csv_cell, values), *zip(*map(_csv_cells, values.values()))]
        return "\n".join([*map(",".join, lines), ""]).encode(), ".csv", categories
    if rows:
        raise InputError(f"{keyword}: to drop, impute or join rows, this must be columns of one length")
    entries = [f"{_json(name)}:{_json(column)}" for name, column in values.items()]
    return ("{" + ",".join(entries) + "}").encode(), ".json", categories


def reword_rows(message: str) -> str:
    """Speaks of a frame's rows, counted from 1, in place of the lines of the file that was written for it."""

    def rows(match: re.Match[str]) -> str:
        return re.sub(r"\d+", lambda line: str(int(line[0]) - 1), match[0]).replace("line", "row")

    file = r"\bdata-[0-9a-f]{16}\.(?:csv|json)"
    if re.search(file, message):
        message = re.sub(r"(?<=\()lines?\s[\d,\s]+", rows, message)
    message = re.sub(rf"\({file}:(\d+)\)(?=  )", lambda cell: f"(row {int(cell[1]) - 1})".ljust(len(cell[0])), message)
    message = re.sub(file + r":\d+(?=: row)", "data", message)
    return re.sub(file + r"(?::(\d+))?", lambda match: f"row {int(match[1]) - 1}" if match[1] else "data", message)


def _is_table(columns: list[Any]) -> bool:
    def is_flat(column: Any) -> bool:
        return list not in map(type, column) if isinstance(column, list) else np.ndim(column) == 1

    return all(map(is_flat, columns)) and len({len(column) for column in columns}) == 1


def _json(value: Any) -> str:
    """orjson writes floats ten times as fast as Python does, but has only null for those that are not finite."""
    if isinstance(value, np.ndarray) and value.ndim > 0 and not np.isinf(value).any():
        return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode().replace("null", "NaN")
    return json.dumps(value, separators=(",", ":"), default=np.ndarray.tolist)


def _csv_cells(column: Any) -> list[str]:
    if isinstance(column, np.ndarray):
        return _json(column)[1:-1].split(",") if len(column) else []
    return list(map({cell: _csv_cell(cell) for cell in set(column)}.__getitem__, column))


def _csv_cell(cell: Any) -> str:
    return '"' + cell.replace('"', '""') + '"' if isinstance(cell, str) else '""' if cell is None else json.dumps(cell)


def _columns(data: Any, keyword: str) -> dict[str, Any]:
    if isinstance(data, Mapping):
        pairs = list(data.items())
    elif hasattr(data, "get_columns"):  # polars
        pairs = [(column.name, column) for column in data.get_columns()]
    elif hasattr(data, "iloc") and hasattr(data, "columns"):  # pandas, whose named index is data too
        named = [name for name in data.index.names if name is not None and name not in data.columns]
        pairs = [*data.items(), *((name, data.index.get_level_values(name)) for name in named)]
    elif isinstance(data, np.ndarray) and data.dtype.names:
        pairs = [(name, data[name]) for name in data.dtype.names]
    else:
        raise InputError(
            f"{keyword}: this must be a pandas or polars frame, a dict of arrays or a path, not a {type(data).__name__}"
        )
    columns: dict[str, Any] = {}
    for name, column in pairs:
        if str(name) in columns:
            raise InputError(f"{keyword}: two columns are called {name!r}; rename one")
        columns[str(name)] = column
    return columns


def _categories(column: Any) -> list[str] | None:
    """Those of a pandas Categorical or a polars Enum. A polars Categorical has no order of its own."""
    kind = getattr(column, "dtype", None)
    if type(kind).__name__ not in ("CategoricalDtype", "Enum"):
        return None
    return [str(_cell(label)) for label in kind.categories]  # type: ignore[union-attr]


def _values(column: Any, keyword: str) -> Any:
    """Gives an array of numbers, or else nested lists of numbers and texts, with None or NaN for what is missing."""
    if hasattr(column, "isna") and not (isinstance(column.dtype if column.ndim == 1 else None, np.dtype)):
        column = np.ma.masked_array(np.asarray(column.astype(object)), np.asarray(column.isna()))
    try:
        array: Any = np.ma.asarray(column if isinstance(column, np.ndarray) else _array(column))
    except ValueError:
        raise InputError(f"{keyword}: this is not a rectangular array; give its rows equal lengths") from None
    if array.dtype.kind == "b":
        array = array.astype(np.int8)
    elif array.dtype.kind == "f":
        array = array.astype(np.float64, copy=False)
    elif array.dtype.kind in "mM":
        array = array.astype(array.dtype.kind + "8[us]")
    if array.dtype.kind in "fiu" and not np.ma.is_masked(array):
        return np.asarray(array, dtype=array.dtype.newbyteorder("="), order="C")
    cells = array.tolist()
    return cells if array.ndim == 1 and {*map(type, cells)} <= _PLAIN else _cell(cells)


def _array(column: Any) -> Any:
    """NumPy would turn a NaN or a number among strings into text, and drop the masks of a list's items."""
    if isinstance(column, (list, tuple)):
        if {*map(type, column)} <= {int, float}:
            return np.asarray(column)
        items = np.empty(len(column), dtype=object)
        for i, item in enumerate(column):
            items[i] = item
        return items
    return np.asarray(column)


def _cell(value: Any) -> Any:
    if type(value) in _PLAIN:
        return value
    if isinstance(value, (list, tuple)):
        return [_cell(item) for item in value]
    if value is np.ma.masked or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, datetime.timedelta):
        return value / datetime.timedelta(days=1)
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, numbers.Integral) and not isinstance(value, np.timedelta64):
        return int(value)
    if isinstance(value, (np.ndarray, np.generic)):
        cells = _values(np.ma.asarray(value), "data")
        return cells.tolist() if isinstance(cells, np.ndarray) else cells
    return float(value) if isinstance(value, numbers.Real) else str(value)
