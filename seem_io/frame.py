"""Rows in memory: a pandas or polars frame, or a dict of columns."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy import ndarray as Array

from seem import column_names, is_missing
from seem_io.csv_file import CSV_GAPS
from seem_io.table import Table, trim

_GAPS_TO_PANDAS = [*CSV_GAPS, "None", "NULL", "null", "#NA"]  # in a file that it reads


class FrameTable(Table):
    """Its columns hold values, which are written out when they are asked for."""

    usual_gaps = CSV_GAPS
    takes_options = False
    shown_marks: set[str] = set()  # one column of a frame says nothing of another

    def is_text(self, name: str) -> bool:
        cells = (cell for cell in self.columns[name] if not is_missing(cell))
        return not all(isinstance(cell, numbers.Number | np.bool_) for cell in cells)

    def cells(self, name: str, rows: Array) -> list[str]:
        """No row is ever skipped, so these are all of them, or those that a message names."""
        column = self.columns[name]
        as_array = np.asarray(column) if hasattr(column, "dtype") else None
        if as_array is not None and as_array.dtype == np.float32:
            column = as_array  # or its 0.1 would come as 0.10000000149011612
        cells = list(column)
        return [_written(cells[i]) for i in rows.tolist()]

    def is_plain(self, name: str) -> bool:
        return not self.is_text(name)

    def words_taken_for_gaps(self, name: str) -> list[str]:
        """A word that is still in the column was not taken for one."""
        if not any(map(is_missing, self.columns[name])):
            return []
        written = set(self.cells(name, np.arange(len(self))))
        return [word for word in _GAPS_TO_PANDAS if word not in written and word != "?"]

    def row_name(self, i: int) -> str:
        return f"row {i + 1}"


def read_frame(frame: Any) -> FrameTable:
    try:
        names = list(frame) if isinstance(frame, Mapping) else column_names(frame)
        columns = {trim(str(name)): frame[name] for name in names}
        ((rows,),) = {np.shape(column) for column in columns.values()}
    except (TypeError, LookupError, ValueError):
        rows = None
    if rows is None or len(columns) < len(names):
        raise ValueError(
            "give a path, a frame with distinct column names, or a dict of equally long lists"
        )
    return FrameTable(columns, np.arange(rows))


def _written(cell: Any) -> str:
    if is_missing(cell):
        return ""
    if isinstance(cell, bool | np.bool_):
        return str(int(cell))
    return cell.decode() if isinstance(cell, bytes) else str(cell)
