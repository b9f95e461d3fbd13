"""Named columns of cells, which is what each format is read into."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_io.messages import Notes, listed

NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
UNNAMED = re.compile(r"Unnamed: [\d.]+")  # pandas' name, and ours, for a column that has none
MAX_CELLS = 2**30  # in a table: 8 GB as float64
_CHUNK = 2**15  # cells held as separate strings, which take ten times the room of their text
Fold = tuple[Array, Array]  # the training rows and the test rows


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """A file's columns. Each is its cells as written, joined by NUL, or a .mat file's numbers."""

    format: Literal["csv", "arff", "mat"]
    columns: dict[str, Any]
    lines: Array  # the line on which each row starts; in a .mat file, its number
    targets: list[str]  # as the file itself marks them
    notes: Notes = field(default_factory=Notes)
    # CSV
    header_line: int = 0
    names_like_cells: Sequence[str] = ()  # the names that could be cells of their own columns
    delimiter: str = ","
    # ARFF
    kinds: dict[str, str] = field(default_factory=dict)  # number, category, text or date
    categories: dict[str, list[str]] = field(default_factory=dict)
    date_patterns: dict[str, str] = field(default_factory=dict)
    # .mat
    folds: list[Fold] = field(default_factory=list)
    scaled: bool = False

    def __len__(self) -> int:
        return len(self.lines)

    def cells(self, name: str) -> list[str]:
        column = self.columns[name]
        if self.format != "mat":
            return column.split("\0")
        return ["" if np.isnan(x) else repr(x).removesuffix(".0") for x in column.tolist()]

    def place(self, i: int, name: str = "") -> str:
        """How a message refers to row i, or to one of its cells."""
        line = "" if self.format == "mat" else f" (line {self.lines[i]})"
        column = f", column {name!r}" if name else ""
        return f"row {i + 1}{line}{column}"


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
        if len(lines) * len(names) > MAX_CELLS:
            raise ValueError(f"line {line} passes the limit of 2^30 cells; use fewer rows")
        columns = zip(*(row.cells for row in chunk), strict=True)
        for name, column in zip(names, columns, strict=True):
            parts[name].append("\0".join(column))
    if not lines:
        raise ValueError("the file has no rows of data")
    return {name: "\0".join(parts.pop(name)) for name in names}, np.array(lines)
