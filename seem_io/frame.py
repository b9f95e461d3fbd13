"""Rows in memory: a pandas or polars frame, or a dict of columns."""

import numbers
import re
from datetime import timedelta
from typing import Any

import numpy as np
from numpy import ndarray as Array

from seem import as_labels, column_names, is_missing
from seem_io.csv_file import CSV_GAPS
from seem_io.table import Table, is_whole, number, told_apart, trim

_GAPS_TO_PANDAS = [*CSV_GAPS, "None", "NULL", "null", "#NA"]  # in a file that it reads


class FrameTable(Table):
    """Its columns hold values, which are written out when they are asked for."""

    usual_gaps = CSV_GAPS
    is_written = False

    def _values(self, name: str) -> list[Any]:
        column = self.columns[name]
        is_float32 = hasattr(column, "dtype") and np.asarray(column).dtype == np.float32
        return list(np.asarray(column) if is_float32 else column)  # or 0.1 is 0.10000000149011612

    def _holds_only(self, name: str, kinds: Any) -> bool:
        return all(isinstance(cell, kinds) or is_missing(cell) for cell in self.columns[name])

    def kind(self, name: str) -> str | None:
        declared = str(getattr(self.columns[name], "dtype", ""))
        if self._holds_only(name, timedelta | np.timedelta64):
            return "duration"
        is_categorical = re.match("category|Categorical|Enum", declared)
        return "text" if is_categorical or self._holds_only(name, bool | np.bool_) else None

    def is_text(self, name: str) -> bool:
        return not self._holds_only(name, numbers.Number | np.bool_ | timedelta)

    def cells(self, name: str, rows: Array) -> list[str]:
        values = self._values(name)
        return [_written(values[i]) for i in rows.tolist()]

    def floats(self, name: str, rows: Array) -> Array:
        values = self._values(name)
        return np.array([_as_float(values[i]) for i in rows.tolist()], float)

    def typed_labels(self, Y: Array, targets: list[str]) -> Array:
        """Text stays as it was read. So do fractions, which no method would take for classes."""
        columns = []
        for name, y in zip(targets, Y.T.tolist(), strict=True):
            held = {_written(cell): cell for cell in self._values(name) if not is_missing(cell)}
            if not self.is_text(name):  # a blank's class, or a test file's, is then a number too
                held = {label: int(label) for label in set(y) if is_whole(label)} | held
            is_typed = not any(number(label) % 1 > 0 for label in held)
            columns.append([held.get(label, label) for label in y] if is_typed else y)
        return as_labels(list(zip(*columns, strict=True)))

    def words_taken_for_gaps(self, name: str) -> list[str]:
        """A word that is still in the column was not taken for one."""
        if not any(map(is_missing, self.columns[name])):
            return []
        written = set(self.cells(name, np.arange(len(self))))
        return [word for word in _GAPS_TO_PANDAS if word not in written and word != "?"]


def read_frame(frame: Any) -> FrameTable:
    try:
        each_column = ((name, frame[name]) for name in column_names(frame))
        names, columns = zip(
            *(frame.items() if hasattr(frame, "items") else each_column), strict=True
        )
        ((rows,),) = {np.shape(column) for column in columns}
    except (TypeError, LookupError, ValueError):
        raise ValueError("give a path, a frame, or a dict of equally long lists") from None
    written = [trim(str(name)) for name in names]
    apart, twins = told_apart(written)
    by_name = dict(zip(apart, columns, strict=True))
    return FrameTable(by_name, np.arange(rows), twins=twins, index=_named_index(frame))


def _named_index(frame: Any) -> dict[str, Any]:
    """The levels of a pandas frame's index that have a name."""
    index: Any = getattr(frame, "index", None)
    levels = {}
    for level, name in enumerate(getattr(index, "names", [])):
        if name is not None:
            levels[trim(str(name))] = index.get_level_values(level)
    return levels


def _written(cell: Any) -> str:
    if is_missing(cell):
        return ""
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def _as_float(cell: Any) -> float:
    """A duration is its seconds, and a truth value 0 or 1."""
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, np.timedelta64):
        return cell / np.timedelta64(1, "s")
    return float(cell) if isinstance(cell, float | bool | np.bool_) else number(_written(cell))
