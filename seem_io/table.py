"""Named columns of cells, which is what each format is read into."""

from __future__ import annotations

import contextlib
import functools
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_io.messages import Notes, listed

NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
DIGIT = re.compile(r"\d")
PADDED = re.compile(r"0\d+")  # a whole number with a leading zero, as codes have
UNNAMED = re.compile(r"Unnamed: [\d.]+")  # pandas' name, and ours, for a column that has none
MAX_CELLS = 2**30  # in a table: 8 GB as float64
_RECENT = 1024  # cells whose numbers are kept: words recur, and failing on one is slow
_CHUNK = 2**15  # cells held as separate strings, which take ten times the room of their text

# What to do with a file that is not text.
_ANOTHER_ENCODING = "save it as UTF-8 CSV, or give its --encoding (such as cp1252 or utf-16)"
_REMEDY_BY_ENDING = {
    **dict.fromkeys(
        ".gz .bz2 .xz .zst .zip .7z .rar .tar .tgz".split(),
        "unpack it, and give the file that is inside",
    ),
    **dict.fromkeys(
        ".parquet .feather .arrow .xlsx .ods .sav .dta .sas7bdat .rds .pkl".split(),
        "save it as CSV, or read it into a frame and give that to seem_io.load",
    ),
}


class Row(NamedTuple):
    line: int
    cells: list[str]


class Parsed(NamedTuple):
    """Some cells, as one form of numbers or dates reads them."""

    x: Array  # NaN for a cell that it does not read
    is_doubtful: Array  # the cells that read in two ways
    form: Any  # the same form, with what these cells have shown of it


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

    def with_its_index(self) -> Table:
        """With the named levels of a frame's index as columns, since they can name subjects."""
        return replace(self, columns=self.columns | self.index, index={})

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

    def is_from_pandas(self, name: str) -> bool:
        return False

    def words_taken_for_gaps(self, name: str) -> list[str]:
        """Those that pandas may have turned into this column's gaps."""
        return []

    def cells(self, name: str, rows: Array) -> list[str]:
        """As they are written. The rows are in rising order."""
        text = self.columns[name]
        if len(rows) == len(self):
            return text.split("\0")

        # Cut out only these, since a sample must cost less than the whole column.
        text = f"\0{text}\0"  # now cell i lies between the separators i and i + 1
        one_byte_each = text.encode("ascii", "replace")
        separators = np.flatnonzero(np.frombuffer(one_byte_each, np.uint8) == 0)
        starts = (separators[rows] + 1).tolist()
        stops = separators[rows + 1].tolist()
        return [text[start:stop] for start, stop in zip(starts, stops, strict=True)]

    def floats(self, name: str, rows: Array) -> Array:
        """The same as numbers, with NaN for a cell that is none."""
        cells = self.cells(name, rows)
        if "_" not in self.columns[name]:  # `float` would take 1_000
            with contextlib.suppress(ValueError):  # it is twice as quick, but stops at any gap
                return np.fromiter(map(float, cells), float)
        remembering = functools.lru_cache(_RECENT)(number)
        return np.fromiter(map(remembering, cells), float)

    def is_text(self, name: str) -> bool:
        """False if the column holds numbers, whose spelling in `cells` is only ours."""
        return self.is_written

    def numbers_without_marks(self, name: str) -> dict[str, str]:
        """For each cell that is held as a number, a spelling that has no point: 1234e-3."""
        return {}

    def check_single(self, names: Iterable[str]) -> None:
        """Refuse a name that stands over several columns."""
        for name in names:
            if written := self.twins.get(name):
                written_names = map(self.twins.get, self.columns)
                places = [j for j, own in enumerate(written_names, 1) if own == written]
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
        return f"the columns are {listed(self.columns)}{self.advice_on_the_index()}"

    def advice_on_the_index(self) -> str:
        """The end of a message on a column that is not there."""
        return ""


def is_a_target(name: str) -> bool:
    """Whether a column is one by its name alone."""
    return name.lower().startswith("y_")


def told_apart(written: list[str]) -> tuple[list[str], dict[str, str]]:
    """A name for each column, as in pandas: a second "a" is "a.1", and a blank "Unnamed: 3".

    Also the twins: for each column whose name is used twice, that name.
    """
    written = [name or f"Unnamed: {j}" for j, name in enumerate(written)]
    uses = Counter(written)
    names: dict[str, None] = {}  # a set that keeps its order
    twins = {}
    for name in written:
        own = name
        if name in names:
            numbered = (f"{name}.{i}" for i in itertools.count(1))
            own = next(other for other in numbered if other not in uses and other not in names)
        names[own] = None
        if uses[name] > 1 and not UNNAMED.fullmatch(name):
            twins[own] = name
    return list(names), twins


def trim(cell: str) -> str:
    """Without spaces round it, and with accents spelled in one way."""
    return unicodedata.normalize("NFC", cell.strip())


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    remedy = _REMEDY_BY_ENDING.get(path.suffix.lower(), _ANOTHER_ENCODING)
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
        for row in chunk:
            lines.append(row.line)
            if len(row.cells) != len(names):
                raise _of_another_width(row, len(lines), names)
        check_size(len(lines), len(names))
        columns = zip(*(row.cells for row in chunk), strict=True)
        for name, column in zip(names, columns, strict=True):
            parts[name].append("\0".join(column))
    if not lines:
        raise ValueError("the file has no rows of data")
    return {name: "\0".join(parts.pop(name)) for name in names}, np.array(lines)


def _of_another_width(row: Row, place: int, names: list[str]) -> ValueError:
    n = len(row.cells)
    where = f"ends before {names[n]!r}" if n < len(names) else f"passes {names[-1]!r}"
    return ValueError(
        f"row {place} (line {row.line}) has {n} cells, not {len(names)}, and {where}; "
        "write ? for a missing cell, and quote a cell that holds the separator"
    )


def are_too_many(cells: int) -> bool:
    return cells > MAX_CELLS


def check_size(rows: int, columns: int) -> None:
    if are_too_many(rows * columns):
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
