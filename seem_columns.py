"""What a column's cells mean: gaps, numbers or categories.

A column is what the user or the file says it is, or else what most of its cells are.
"""

from __future__ import annotations

import csv
import itertools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray as Array

from seem_formats import NUMBER, listed, read_table, seconds, trim

__all__: list[str] = []

Names = str | Iterable[Any] | None  # "a,b", as on the command line, or a list
_MERGED = "read {}; --nominal keeps spellings apart, except for 1 and 1.0"
_DECORATED = re.compile(r"[-−+($€£¥\s]*\d[\d.,'’\s]*[%$€£¥)-]?")  # 12%, $1,200.50, (3)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_LARGEST = 1e100  # as in `seem`


class Columns:
    """A table's columns as numbers or as categories, on those of its rows that are in use."""

    def __init__(self, path: Path, wanted: Callable, encoding: str, missing: list[str] | None):
        self.path, self.table = path, read_table(path, encoding, wanted)
        self.gaps = {"", *(self.table.gaps if missing is None else missing)}
        self.gap_numbers = {number(word) for word in self.gaps if NUMBER.fullmatch(word)}
        self.rows, self.nominal = np.arange(len(self.table)), list[str]()
        self.found: dict[str, list[str]] = defaultdict(list)  # a note, and its instances

    def notes(self) -> list[str]:
        notes = (note.format(listed(found, 6, str, "; ")) for note, found in self.found.items())
        return [*self.table.notes, *notes]

    def present(self, option: Names) -> list[str]:
        """The names in an option. One that is a column's whole name may hold commas."""
        return (
            [option] if isinstance(option, str) and option in self.table.columns else split(option)
        )

    def find(self, flag: str, option: Any) -> list[str]:
        for name in (names := self.present(option)):
            if name not in self.table.columns:
                raise ValueError(f"{flag}: there is no column {name!r}; {self.columns()}")
        return names

    def columns(self) -> str:
        header = f" in the header (line {self.table.header})" if self.table.header else ""
        return f"the columns{header} are {listed(self.table.columns)}"

    def place(self, where: Array, name: str = "") -> str:
        """That of the first row for which `where` is true."""
        return self.table.place(self.rows[where.argmax()], name)

    def positions(self, rows: Array) -> Array:
        """Of the file's rows, among those in use."""
        return self.rows.searchsorted(rows[np.isin(rows, self.rows)])

    def cells(self, name: str) -> list[str]:
        cells = self.table.cells(name)
        return cells if len(cells) == len(self.rows) else [cells[i] for i in self.rows.tolist()]

    def spellings(self, name: str) -> tuple[list[Any], Array]:
        """A column's distinct cells, with None for a gap, and each row's index into them."""
        cells, declared = self.cells(name), self.table.kinds.get(name) == "category"
        index = {cell: i for i, cell in enumerate(dict.fromkeys(cells))}
        codes, values = np.fromiter(map(index.get, cells), int, len(cells)), list[Any]()
        allowed = {*self.table.values.get(name, [])}
        for cell, i in index.items():
            gap = trim(cell) in self.gaps or number(cell) in self.gap_numbers
            if declared and not gap and cell not in allowed:
                raise ValueError(
                    f"{self.place(codes == i, name)}: {cell!r} is not declared; "
                    "add it to the @attribute"
                )
            values.append(
                None if gap else unicodedata.normalize("NFC", cell) if declared else trim(cell)
            )
        return values, codes

    def sure(self, name: str) -> bool:
        """Whether the user or the file has said that a column holds categories."""
        return name in self.nominal or self.table.kinds.get(name) == "category"

    def categories(self, name: str) -> tuple[list[Any], Array]:
        """The same, sorted, and with the spellings of one value merged into its shortest."""
        values, codes = self.spellings(name)
        exact = self.table.kinds.get(name) in ("category", "text")
        key = {v: v if exact else (_whole if self.sure(name) else _value)(v) for v in values}
        spelling: dict[Any, Any] = {}
        for value in sorted(key, key=lambda v: (len(v or ""), v or "")):
            if spelling.setdefault(key[value], value) != value:
                self.found[_MERGED].append(f"{value!r} as {spelling[key[value]]!r} in {name!r}")
        code = {k: i for i, k in enumerate(sorted(spelling, key=lambda k: (k is None, k)))}
        return [spelling[k] for k in code], np.array([code[key[v]] for v in values])[codes]

    def matched(self, name: str, known: list[Any]) -> tuple[list[Any], Array]:
        """A column in the spellings of another file's values, followed by its new ones."""
        values, codes = self.spellings(name)
        same = {key(v): v for key in (_value, _whole, lambda v: v) for v in known}
        values = [
            next((same[k] for k in (v, _whole(v), _value(v)) if k in same), v) for v in values
        ]
        code = {value: i for i, value in enumerate(dict.fromkeys([*known, *values]))}
        return list(code), np.array([code[value] for value in values])[codes]

    def numbers(self, name: str, if_likely: bool = False) -> Any:
        """A column as floats, with NaN for a gap; or None, if that is allowed and it is words."""
        if isinstance(x := self.table.columns[name], Array):
            x, cells = x[self.rows], None
            odd = {i: str(x[i]) for i in np.flatnonzero(abs(x) > _LARGEST).tolist()}
        else:
            cells, date = self.cells(name), self.table.kinds.get(name) == "date"
            parse = (lambda cell: seconds(cell, self.table.values[name])) if date else number
            x = np.fromiter(map(parse, cells), float, len(cells))
            odd = {i: trim(cells[i]) for i in np.flatnonzero(~(abs(x) <= _LARGEST)).tolist()}
        x[np.isin(x, list(self.gap_numbers))] = x[list(odd)] = np.nan
        if strays := Counter(cell for cell in odd.values() if cell not in self.gaps):
            if if_likely and cells and _mostly_words(strays, x[~np.isnan(x)]):
                return None
            i, cell = next(item for item in odd.items() if item[1] in strays)
            kind = "date in its pattern" if cells and date else "plain, finite number"
            raise ValueError(
                f"{self.table.place(self.rows[i], name)}: {cell!r} is not a {kind}; correct it, "
                f"list it in --missing, or read categories with --nominal {name!r}"
            )
        if cells and not date and (self.table.delimiter != "," or "," in self.table.columns[name]):
            self._check_marks(name, list(itertools.compress(cells, ~np.isnan(x))))
        return x

    def _check_marks(self, name: str, cells: list[str]) -> None:
        marked = {mark: [cell.strip() for cell in cells if mark in cell] for mark in ",."}
        for mark, other in (",.", ".,"):
            if not marked[mark] or (mark, self.table.delimiter) == (".", ","):
                continue
            thousands = all(map(_MAYBE_THOUSANDS.fullmatch, marked[mark]))
            if marked[other] or thousands and self._decimal_marks != {mark}:
                cell = min(filter(None, marked.values()), key=len)[0]
                where = np.array([c.strip() == cell for c in self.cells(name)])
                raise ValueError(
                    f"{self.place(where, name)}: the mark in {cell!r} may separate decimals or "
                    "thousands; save the file with one decimal mark and no thousands separator"
                )

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those that the file uses beyond doubt, or else the separator's usual one."""
        marks = set()
        for name in self.table.columns:
            cells = filter(NUMBER.fullmatch, map(str.strip, set(self.table.cells(name))))
            marks |= set("".join(itertools.filterfalse(_MAYBE_THOUSANDS.fullmatch, cells)))
        return marks & {".", ","} or {"," if self.table.delimiter == ";" else "."}

    def keep_labelled(self, targets: list[str]) -> None:
        labelled = np.ones(len(self.rows), bool)
        for name in targets:
            values, codes = self.spellings(name)
            labelled &= np.array([value is not None for value in values])[codes]
        if not labelled.any():
            raise ValueError(
                f"all {len(labelled)} rows have a missing label in {listed(targets)}; a file "
                "without labels goes to --predict, and --missing says which cells are gaps"
            )
        if not labelled.all():
            gaps = f"left out {(~labelled).sum()} of {len(labelled)} rows with a missing label"
            self.table.notes.append(f"{gaps}, from {self.place(~labelled)}; see --missing")
        self.rows = np.flatnonzero(labelled)


def split(option: Names) -> list[str]:
    if isinstance(option, str):
        (option,) = csv.reader([re.sub("[\r\n]", " ", option)], skipinitialspace=True)
    names = option if isinstance(option, Iterable) else [] if option is None else [option]
    return list(dict.fromkeys(filter(None, (trim(str(name)) for name in names))))


def number(cell: str) -> float:
    try:
        return np.nan if "_" in cell else float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def _mostly_words(strays: Counter[str], numbers: Array) -> bool:
    """Whether words make up over half of a column's cells, and of its distinct values."""
    words = [n for c, n in strays.items() if not (NUMBER.fullmatch(c) or _DECORATED.fullmatch(c))]
    cells, distinct = strays.total() + len(numbers), len(strays) + len(np.unique(numbers))
    return 2 * sum(words) > cells and 2 * len(words) > distinct


def _whole(cell: Any) -> Any:
    """1, 1.0 and 1,0 are one value: programs add the zero."""
    whole = cell and re.fullmatch(r"(-?\d+)(\.0+|,00?)", cell)
    return whole[1] if whole else cell


def _value(cell: Any) -> Any:
    """So are 0.5 and 0.50, and TRUE and true. 007 is a code, and 1,000 may be a thousand."""
    if not cell or cell.lower() in ("true", "false"):
        return cell and cell.lower()
    if NUMBER.fullmatch(cell := _whole(cell)) and not re.fullmatch(r"-?\d+|[1-9]\d*,\d{3}", cell):
        return repr(number(cell)).removesuffix(".0")
    return cell
