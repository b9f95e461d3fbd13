"""Named columns of cells, which is what each format is read into."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_io.messages import Notes, listed

NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
UNNAMED = re.compile(r"Unnamed: [\d.]+")  # pandas' name, and ours, for a column that has none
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
    twins: dict[str, str] = field(default_factory=dict, kw_only=True)  # from `told_apart`
    declared: dict[str, list[str]] = field(default_factory=dict, kw_only=True)  # categories' values
    patterns: dict[str, str] = field(default_factory=dict, kw_only=True)  # of the declared dates
    folds: list[tuple[Array, Array]] = field(default_factory=list, kw_only=True)  # the file's own
    index: dict[str, Any] = field(default_factory=dict, kw_only=True)  # a frame's named levels
    delimiter: str = field(default=",", kw_only=True)
    is_scaled: bool = field(default=False, kw_only=True)  # whether its numbers are ready for use

    usual_gaps: ClassVar[list[str]] = []  # the words for a gap, unless the user gives others
    is_written: ClassVar[bool] = True  # in lines of text; if not, its columns hold values
    may_hold_totals: ClassVar[bool] = False  # or units, among its rows

    def __len__(self) -> int:
        return len(self.lines)

    def own_targets(self) -> list[str]:
        """The columns that the file itself marks as targets."""
        return list(filter(is_a_target, self.columns))

    def check_header(self, targets: list[str]) -> None:
        """Refuse or note names that may be data, when the targets were chosen by position."""

    def check_cells(self, name: str) -> None:
        """Refuse a column whose cells are no single values."""

    def typed_labels(self, Y: Array, targets: list[str]) -> Array:
        """Labels, which are read as text, in the type that the format holds."""
        return Y

    def kind(self, name: str) -> str | None:
        """A column's declared type: number, category, text, date or duration."""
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
        cells = self.cells(name, rows)
        try:  # `float` is twice as quick, but stops at a gap or a comma, and would take 1_000
            return np.fromiter(map(number if "_" in self.columns[name] else float, cells), float)
        except ValueError:
            return np.fromiter(map(number, cells), float)

    def is_text(self, name: str) -> bool:
        """False if the column holds numbers, whose spelling in `cells` is only ours."""
        return self.is_written

    def check_single(self, names: Iterable[str]) -> None:
        for name in filter(self.twins.__contains__, names):
            written = self.twins[name]
            places = [j for j, own in enumerate(self.columns, 1) if self.twins.get(own) == written]
            raise ValueError(
                f"the name {written!r} stands over columns {listed(places)}; rename one"
            )

    def place(self, i: int, name: str = "") -> str:
        """How a message refers to row i, or to one of its cells."""
        column = f", column {name!r}" if name else ""
        return self.row_name(i) + column

    def row_name(self, i: int) -> str:
        return f"row {i + 1} (line {self.lines[i]})" if self.is_written else f"row {i + 1}"

    def columns_are(self) -> str:
        return f"the columns are {listed(self.columns)}"


def is_a_target(name: str) -> bool:
    """Whether a column is one by its name alone."""
    return name.lower().startswith("y_")


def told_apart(written: list[str]) -> tuple[list[str], dict[str, str]]:
    """The names, with a second "a" as "a.1", as in pandas; and the written one of each twin."""
    names: dict[str, str] = {}
    uses = Counter(written)
    for name in written:
        numbered = (f"{name}.{i}" for i in itertools.count(1))
        free = (own for own in numbered if own not in uses and own not in names)
        names[next(free) if name in names else name] = name
    twins = {own: name for own, name in names.items() if uses[name] > 1}
    return list(names), {own: name for own, name in twins.items() if not UNNAMED.fullmatch(name)}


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
        raise ValueError(f"{size} pass the limit of 2^30 cells; use fewer rows or columns")


def is_whole(value: Any) -> bool:
    return str(value).removeprefix("-").isdecimal()


def number(cell: str) -> float:
    """The cell's value, with a point or a comma for decimals; or NaN."""
    try:
        return np.nan if "_" in cell else float(cell.replace(",", "."))
    except ValueError:
        return np.nan
