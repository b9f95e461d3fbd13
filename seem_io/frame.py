"""Rows in memory: a pandas, polars or Arrow table, or a dict of columns."""

import enum
import itertools
import numbers
import re
from collections.abc import Iterator, Mapping, Set, Sized
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
from numpy import ndarray as Array

from seem import INDEX_IN_ARROW, as_labels, column_names, is_arrow_table, is_missing
from seem_io.csv_file import CSV_GAPS
from seem_io.messages import listed
from seem_io.table import Table, is_whole, number, told_apart, trim

_CATEGORICAL = re.compile("category|Categorical|Enum|dictionary")  # in pandas, polars and Arrow
_NULLS_TO_PANDAS = (  # the words that `read_csv` takes for a null
    *("NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "None", "NULL", "null"),
    *("NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
)


@dataclass(frozen=True)
class FrameTable(Table):
    """Its columns hold values, which are written out when they are asked for."""

    unread_index: list[str]  # the names of levels whose cells an Arrow table does not hold

    usual_gaps = CSV_GAPS
    is_written = False

    def _values(self, name: str) -> list[Any]:
        """The column's cells, each as it is in any other batch of rows."""
        column = self.columns[name]
        if _type_name(column) == "category":  # beside a gap, pandas gives (0, 18] as (0.0, 18.0]
            values = list(column.astype(object))
        else:
            values = list(_unwrapped(column))

        # Only floats are asked for their width, since NumPy cannot take polars' Int128.
        has_floats = float in map(type, values)
        if has_floats and _type_name(column) and np.asarray(column).dtype == np.float32:
            return list(map(_narrowed, values))
        return values

    def _holds_only(self, name: str, kinds: Any) -> bool:
        cells = _unwrapped(self.columns[name])
        return all(isinstance(cell, kinds) or is_missing(cell) for cell in cells)

    def check_cells(self, name: str) -> None:
        for i, cell in enumerate(self.columns[name]):
            if _has_several_values(cell):
                raise ValueError(
                    f"{self.place(i, name)} holds several values; spread them over columns, "
                    f"or give --drop {name!r}"
                )

    def kind(self, name: str) -> str | None:
        if _CATEGORICAL.match(_type_name(self.columns[name])):
            return "category"
        if self._holds_only(name, timedelta | np.timedelta64):
            return "duration"
        if self._holds_only(name, bool | np.bool_):
            return "text"
        return None

    def is_text(self, name: str) -> bool:
        return not self._holds_only(name, numbers.Number | np.bool_ | timedelta)

    def numbers_without_marks(self, name: str) -> dict[str, str]:
        held = [cell for cell in self._values(name) if isinstance(cell, numbers.Number)]
        return {cell: _without_a_mark(cell) for cell in map(_written, held)}

    def cells(self, name: str, rows: Array) -> list[str]:
        values = self._values(name)
        return [_written(values[i]) for i in rows.tolist()]

    def floats(self, name: str, rows: Array) -> Array:
        values = self._values(name)
        return np.array([_as_float(values[i]) for i in rows.tolist()], float)

    def typed_labels(self, Y: Array, targets: list[str]) -> Array:
        columns = map(self._typed, targets, Y.T.tolist())
        rows = list(zip(*columns, strict=True))
        return as_labels(rows)

    def _typed(self, name: str, labels: list[str]) -> list[Any]:
        """Text stays as it was read. So do fractions, which no method would take for classes."""
        value_of: dict[str, Any] = {}
        if not self.is_text(name):  # a blank's class, or a test file's, is then a number too
            value_of = {label: int(label) for label in filter(is_whole, set(labels))}
        for cell in self._values(name):
            value_of[_written(cell)] = _as_in_python(cell)
        if any(number(label) % 1 > 0 for label in value_of):
            return labels
        return [value_of.get(label, label) for label in labels]

    def advice_on_the_index(self) -> str:
        levels = [*self.index, *self.unread_index]
        if not levels:
            return ""
        return f"; to use {listed(levels)} of pandas' index, call its reset_index() first"

    def is_from_pandas(self, name: str) -> bool:
        return hasattr(self.columns[name], "iloc")

    def words_taken_for_gaps(self, name: str) -> list[str]:
        """A word that is still in the column was not taken for one."""
        written = set(self.cells(name, np.arange(len(self))))
        if "" not in written:
            return []
        return sorted(set(_NULLS_TO_PANDAS) - written)


def as_columns(rows: Any, features: list[str]) -> Any:
    """One row, such as {"age": 30}, as a dict of columns. Other rows stay as they are.

    Beside its features, a row may have a list, such as the tags in a JSON body.
    """
    if not isinstance(rows, Mapping):
        return rows
    are_all_lists = all(map(_has_several_values, rows.values()))
    a_feature_is_a_list = any(map(_has_several_values, map(rows.get, features)))
    if are_all_lists or a_feature_is_a_list:
        return rows
    return {name: [cell] for name, cell in rows.items()}


def read_frame(frame: Any) -> FrameTable:
    try:
        names, columns = zip(*_named_columns(frame), strict=True)
        (rows,) = set(map(_length, columns))
    except (TypeError, LookupError, ValueError):
        raise ValueError("give a path, a frame, or a dict of equally long lists") from None
    apart, twins = told_apart([trim(str(name)) for name in names])
    by_name = dict(zip(apart, columns, strict=True))
    index = _named_index(frame, apart)
    return FrameTable(by_name, np.arange(rows), _unread_index(frame), twins=twins, index=index)


def _named_columns(frame: Any) -> list[tuple[Any, Any]]:
    if hasattr(frame, "items"):  # a dict, or pandas' frame
        return list(frame.items())
    if is_arrow_table(frame):  # in which two columns may have one name
        levels = _named_levels_in_arrow(frame)
        columns = zip(frame.column_names, frame.itercolumns(), strict=True)
        return [(name, cells) for name, cells in columns if name not in levels]
    return [(name, frame[name]) for name in column_names(frame)]


def _length(column: Any) -> int:
    if isinstance(column, str | bytes | Mapping | Set):
        raise TypeError("it has a length, but it is no list of cells")
    return len(column)


def _named_index(frame: Any, columns: list[str]) -> dict[str, Any]:
    """The named levels of a frame's index, told apart from the columns."""
    levels: dict[str, Any] = {}
    for name, cells in _named_levels(frame):
        apart, _ = told_apart([*columns, *levels, trim(str(name))])
        levels[apart[-1]] = cells
    return levels


def _named_levels(frame: Any) -> list[tuple[Any, Any]]:
    """Those of a pandas frame's index that have a name, also after Arrow or Parquet."""
    if is_arrow_table(frame):
        return [(name, frame[name]) for name in _named_levels_in_arrow(frame)]
    index: Any = getattr(frame, "index", None)
    names = enumerate(getattr(index, "names", []))
    return [(name, index.get_level_values(level)) for level, name in names if name is not None]


def _named_levels_in_arrow(table: Any) -> list[str]:
    """An unnamed one stays a column, and is left out as a file's is."""
    without_the_index = set(column_names(table))
    levels = [name for name in table.column_names if name not in without_the_index]
    return list(itertools.filterfalse(INDEX_IN_ARROW.fullmatch, levels))


def _unread_index(frame: Any) -> list[str]:
    """Of a named index of evenly spaced numbers, Arrow keeps only the start, the stop and the step.

    We do not make its cells from those, since they stay as they are when the rows are sorted.
    """
    if not is_arrow_table(frame):
        return []
    metadata = frame.schema.pandas_metadata or {}
    levels = metadata.get("index_columns", [])
    names = [level["name"] for level in levels if isinstance(level, dict)]
    return list(filter(None, names))


def _type_name(column: Any) -> str:
    """That of pandas, polars or NumPy; or Arrow's; or none, for a list."""
    of_arrow = getattr(column, "type", "")
    return str(getattr(column, "dtype", of_arrow))


def _unwrapped(column: Any) -> Any:
    """Arrow's own array wraps each cell in an object of its own."""
    return column.to_pylist() if hasattr(column, "to_pylist") else column


def _has_several_values(cell: Any) -> bool:
    if isinstance(cell, np.ndarray):
        return cell.ndim > 0  # a masked cell is an array of no dimensions
    return isinstance(cell, Sized | Iterator) and not isinstance(cell, str | bytes | enum.Enum)


def _narrowed(cell: Any) -> Any:
    """A float32 as itself again, or 0.1 would be written as 0.10000000149011612."""
    return np.float32(cell) if isinstance(cell, float) else cell


def _as_in_python(cell: Any) -> Any:
    """NumPy's numbers of any width as Python's, so that two targets can share one array."""
    is_plain = isinstance(cell, np.generic) and cell.dtype.kind in "biufU"
    return cell.item() if is_plain else cell


def _written(cell: Any) -> str:
    if is_missing(cell):
        return ""
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def _without_a_mark(written: str) -> str:
    """1.234 as 1234e-3, and 1.5e-07 as 15e-8. But 0.0 is a plain 0, which needs no unit."""
    digits, _, exponent = written.lower().partition("e")
    whole, _, fraction = digits.partition(".")
    if not fraction.isdecimal():
        return written
    fraction = fraction.rstrip("0")
    power = int(exponent or 0) - len(fraction)
    all_digits = whole + fraction
    return f"{all_digits}e{power}" if power else all_digits


def _as_float(cell: Any) -> float:
    """A duration is its seconds, and a truth value 0 or 1."""
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, np.timedelta64):
        return cell / np.timedelta64(1, "s")
    if isinstance(cell, float | bool | np.bool_):
        return float(cell)
    return number(_written(cell))
