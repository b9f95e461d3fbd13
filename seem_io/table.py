"""Named columns of cells, which is what each format is read into."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_io.dates import Dates
from seem_io.messages import Notes, listed

NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
UNNAMED = re.compile(r"Unnamed: [\d.]+")  # pandas' name, and ours, for a column that has none
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
MAX_CELLS = 2**30  # in a table: 8 GB as float64
_CHUNK = 2**15  # cells held as separate strings, which take ten times the room of their text


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """A file's columns, each as its cells joined by NUL. A format adds what it can declare."""

    columns: dict[str, Any]
    lines: Array  # the line on which each row starts
    notes: Notes = field(default_factory=Notes, kw_only=True)
    delimiter: str = field(default=",", kw_only=True)
    is_scaled: bool = field(default=False, kw_only=True)  # whether its numbers are ready for use

    usual_gaps: ClassVar[list[str]] = []  # the words for a gap, unless the user gives others
    may_hold_totals: ClassVar[bool] = False  # or units, among its rows
    takes_options: ClassVar[bool] = True  # whether a message may offer one as a remedy

    def __len__(self) -> int:
        return len(self.lines)

    def own_targets(self) -> list[str]:
        """The columns that the file itself marks as targets."""
        return []

    def own_folds(self) -> list[tuple[Array, Array]]:
        return []

    def check_header(self, targets: list[str]) -> None:
        """Refuse or note names that may be data, when the targets were chosen by position."""

    def typed_labels(self, Y: Array) -> Array:
        """Labels, which are read as text, in the type that the format holds."""
        return Y

    def kind(self, name: str) -> str | None:
        """A column's declared type: number, category, text or date."""
        return None

    def declared_values(self, name: str) -> list[str]:
        return []

    def declared_dates(self, name: str) -> Dates | None:
        return None

    def words_taken_for_gaps(self, name: str) -> list[str]:
        """Those that another program may have turned into this column's gaps."""
        return []

    def cells(self, name: str, rows: Array) -> list[str]:
        """As they are written. The rows are in rising order."""
        cells = self.columns[name].split("\0")
        return cells if len(cells) == len(rows) else [cells[i] for i in rows.tolist()]

    def floats(self, name: str, rows: Array) -> Array:
        """The same as numbers, with NaN for a cell that is none."""
        return np.fromiter(map(number, self.cells(name, rows)), float, len(rows))

    def is_text(self, name: str) -> bool:
        """False if the column holds numbers, whose spelling in `cells` is only ours."""
        return True

    def is_plain(self, name: str) -> bool:
        """Whether `floats` is right in taking a point or a comma for the decimal mark."""
        if not self.is_text(name):
            return True
        marks = [mark for mark in ".," if mark in self.columns[name]]
        return len(marks) < 2 and all(self.decimal_mark(name, mark) == mark for mark in marks)

    def decimal_mark(self, name: str, doubtful: str, trained: str = "", money: bool = False) -> str:
        """That of a column whose cells, such as 1,200, do not show it; "" if nothing else does.

        doubtful  the mark that those cells have
        trained   the column's decimal mark in training, if it had separators of thousands
        money     whether it has a currency sign, after which three decimals are rare
        """
        if not self.is_text(name):
            return "."
        if self.delimiter == "," and doubtful == "." and not trained and not money:
            return "."
        shown = self.shown_marks | set(trained)
        if shown:
            return min(shown) if len(shown) == 1 else ""
        usual = "," if self.delimiter == ";" else "."
        is_settled = doubtful != usual if money else doubtful == usual
        return usual if is_settled else ""

    @cached_property
    def shown_marks(self) -> set[str]:
        """The decimal marks that the file uses beyond doubt, in any column."""
        texts = self.columns.values()
        return {mark for mark in ".," if any(_has_decimals(text, mark) for text in texts)}

    def place(self, i: int, name: str = "") -> str:
        """How a message refers to row i, or to one of its cells."""
        column = f", column {name!r}" if name else ""
        return self.row_name(i) + column

    def row_name(self, i: int) -> str:
        return f"row {i + 1} (line {self.lines[i]})"

    def columns_are(self) -> str:
        return f"the columns are {listed(self.columns)}"


def _has_decimals(column: str, mark: str) -> bool:
    if mark not in column:
        return False
    marked = (cell.strip() for cell in column.split("\0") if mark in cell)
    return any(NUMBER.fullmatch(cell) and not _MAYBE_THOUSANDS.fullmatch(cell) for cell in marked)


def trim(cell: str) -> str:
    """Without spaces round it, and with accents spelled in one way."""
    return unicodedata.normalize("NFC", cell.strip())


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    remedy = "save it as UTF-8 CSV, or give its --encoding (such as cp1252 or utf-16)"
    try:
        with path.open(encoding=encoding) as file:
            first_line = file.readline().removeprefix("\ufeff")
            for line in itertools.chain([first_line], file):
                if "\0" in line:
                    raise ValueError(f"the file holds NUL characters; {remedy}")
                yield line
    except UnicodeError:
        raise ValueError(f"the file is not {encoding} text; {remedy}") from None
    except LookupError:
        raise ValueError(f"--encoding {encoding} is unknown; try cp1252 or utf-16") from None


def gather(names: list[str], rows: Iterator[Row]) -> tuple[dict[str, str], Array]:
    """Rows to columns, and each row's line."""
    for name, count in Counter(names).items():
        if count > 1:
            places = listed(i for i, other in enumerate(names, 1) if other == name)
            raise ValueError(f"the name {name!r} stands over columns {places}; rename one")
    parts: dict[str, list[str]] = {name: [] for name in names}
    lines: list[int] = []
    while chunk := list(itertools.islice(rows, _CHUNK // len(names) + 1)):
        for line, cells in chunk:
            lines.append(line)
            n = len(cells)
            if n != len(names):
                where = f"ends before {names[n]!r}" if n < len(names) else f"passes {names[-1]!r}"
                raise ValueError(
                    f"row {len(lines)} (line {line}) has {n} cells, not {len(names)}, and {where}; "
                    "write ? for a missing cell, and quote a cell that holds the separator"
                )
        check_size(len(lines), len(names))
        columns = zip(*(row.cells for row in chunk), strict=True)
        for name, column in zip(names, columns, strict=True):
            parts[name].append("\0".join(column))
    if not lines:
        raise ValueError("the file has no rows of data")
    return {name: "\0".join(parts.pop(name)) for name in names}, np.array(lines)


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        size = f"{rows:,} rows by {columns:,} columns"
        raise ValueError(f"{size} pass the limit of 2^30 cells; use fewer rows")


def is_whole(value: Any) -> bool:
    return str(value).removeprefix("-").isdecimal()


def number(cell: str) -> float:
    """The cell's value, with a point or a comma for decimals; or NaN."""
    try:
        return np.nan if "_" in cell else float(cell.replace(",", "."))
    except ValueError:
        return np.nan
