"""A table's cells as numbers or categories.

A column is what the user or the file says it is, or else what most of its cells are.
"""

from __future__ import annotations

import enum
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_io.java_dates import date_reader
from seem_io.messages import listed
from seem_io.table import NUMBER, Table, trim

LARGEST = 1e100  # as in `seem`
_LONG_LABEL = 64  # characters: NumPy would give every label the room of the longest
_CSV_GAPS = "?", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "<NA>"
_DECORATED = re.compile(r"[-−+($€£¥\s]*\d[\d.,'’\s]*[%$€£¥)-]?")  # 12%, $1,200.50, (3)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_MERGED = "read {}; --nominal keeps spellings apart, except for 1 and 1.0"


class Spelling(enum.IntEnum):
    """Which differences between two cells make them two values."""

    EXACT = 0  # all do: the file has declared its values
    NOMINAL = 1  # all but the zero that programs add, as in 1.0
    FREE = 2  # nor 0.5 and 0.50, nor TRUE and true. But 007 is a code, and 1,000 may be a thousand


def canonical(cell: str | None, spelling: Spelling) -> str | None:
    """The one spelling of all the cells that are the same value."""
    if not cell or spelling == Spelling.EXACT:
        return cell
    if whole := re.fullmatch(r"(-?\d+)(\.0+|,00?)", cell):
        return whole[1]
    if spelling == Spelling.NOMINAL:
        return cell
    if cell.lower() in ("true", "false"):
        return cell.lower()
    as_written = re.fullmatch(r"-?\d+|[1-9]\d*,\d{3}", cell)
    if NUMBER.fullmatch(cell) and not as_written:
        return repr(number(cell)).removesuffix(".0")
    return cell


def number(cell: str) -> float:
    """The cell's value, with a point or a comma for decimals; or NaN."""
    try:
        return np.nan if "_" in cell else float(cell.replace(",", "."))
    except ValueError:
        return np.nan


class Categories(NamedTuple):
    """A nominal column. Row i holds `values[codes[i]]`, which is None for a gap."""

    values: list[Any]
    codes: Array

    def is_gap(self) -> Array:
        return np.array([value is None for value in self.values])[self.codes]

    def as_text(self) -> Array:
        labels = [value or "" for value in self.values]
        are_short = max(map(len, labels)) <= _LONG_LABEL
        return np.array(labels, str if are_short else object)[self.codes]


@dataclass(frozen=True)
class Columns:
    """Some rows of a table, whose columns can be read as numbers or as categories."""

    table: Table
    rows: Array
    missing: list[str] | None  # the user's words for a gap, in place of the format's
    nominal: Collection[str] = ()  # the columns that the user has called categories

    def labelled(self, targets: list[str]) -> Columns:
        """The rows that have all these labels."""
        lacking = np.zeros(len(self.rows), bool)
        for name in targets:
            lacking |= self._as_written(name).is_gap()
        if lacking.all():
            raise ValueError(
                f"all {len(lacking)} rows have a missing label in {listed(targets)}; a file "
                "without labels goes to --predict, and --missing says which cells are gaps"
            )
        if lacking.any():
            self.table.notes.add(
                f"left out {lacking.sum()} of {len(lacking)} rows with a missing label, "
                f"from {self.place(lacking)}; see --missing"
            )
        return replace(self, rows=self.rows[~lacking])

    def place(self, where: Array, name: str = "") -> str:
        """That of the first row for which `where` is true."""
        return self.table.place(self.rows[where.argmax()], name)

    def cells(self, name: str) -> list[str]:
        cells = self.table.cells(name)
        return cells if len(cells) == len(self.rows) else [cells[i] for i in self.rows.tolist()]

    def is_said_to_be_nominal(self, name: str) -> bool:
        return name in self.nominal or name in self.table.categories

    def _gaps(self, name: str) -> tuple[set[str], set[float]]:
        """The words that mean a gap in this column, and the values of those that are numbers."""
        words = {""}
        if self.missing is not None:
            words.update(self.missing)
        elif self.table.format == "csv":
            words.update(_CSV_GAPS)
        if self.table.kinds.get(name) == "number":
            words.update(["NaN", "nan"])  # as in Weka
        return words, {number(word) for word in words if NUMBER.fullmatch(word)}

    # As categories

    def categories(self, name: str) -> Categories:
        """The column's values in order, each in the shortest of its spellings."""
        if self.table.kinds.get(name) in ("category", "text"):
            spelling = Spelling.EXACT
        else:
            spelling = Spelling.NOMINAL if name in self.nominal else Spelling.FREE
        written, codes = self._as_written(name)
        keys = {cell: canonical(cell, spelling) for cell in written}
        shortest: dict[Any, Any] = {}
        for cell in sorted(keys, key=lambda cell: (len(cell or ""), cell or "")):
            kept = shortest.setdefault(keys[cell], cell)
            if kept != cell:
                self.table.notes.add(_MERGED, f"{cell!r} as {kept!r} in {name!r}")
        order = sorted(shortest, key=lambda key: (key is None, key))
        values = [shortest[key] for key in order]
        return _recoded([shortest[keys[cell]] for cell in written], codes, values)

    def matched(self, name: str, known: list[Any]) -> Categories:
        """The column as the values that another file had, followed by its new ones."""
        written, codes = self._as_written(name)
        lookups = [{canonical(value, spelling): value for value in known} for spelling in Spelling]

        def closest(cell: str | None) -> str | None:
            for spelling, lookup in zip(Spelling, lookups, strict=True):
                key = canonical(cell, spelling)
                if key in lookup:
                    return lookup[key]
            return cell

        meanings = [closest(cell) for cell in written]
        return _recoded(meanings, codes, list(dict.fromkeys([*known, *meanings])))

    def _as_written(self, name: str) -> Categories:
        """A value for each distinct cell. Two cells may give the same one."""
        cells = self.cells(name)
        index = {cell: i for i, cell in enumerate(dict.fromkeys(cells))}
        codes = np.fromiter(map(index.get, cells), np.int64, len(cells))
        gap_words, gap_numbers = self._gaps(name)
        declared = set(self.table.categories.get(name, []))
        values: list[str | None] = []
        for cell, i in index.items():
            if trim(cell) in gap_words or number(cell) in gap_numbers:
                values.append(None)
            elif not declared:
                values.append(trim(cell))
            elif cell in declared:
                values.append(unicodedata.normalize("NFC", cell))
            else:
                where = self.place(codes == i, name)
                raise ValueError(f"{where}: {cell!r} is not declared; add it to the @attribute")
        return Categories(values, codes)

    # As numbers

    def numbers(self, name: str) -> Array:
        """The column as floats, with NaN for a gap."""
        return self._checked(name, *self._parsed(name))

    def numbers_unless_words(self, name: str) -> Array | None:
        """The same, or None if the column is not declared and is mostly words."""
        x, strays = self._parsed(name)
        if self.table.format == "csv" and _mostly_words(strays, x):
            return None
        return self._checked(name, x, strays)

    def _parsed(self, name: str) -> tuple[Array, dict[int, str]]:
        """The column as floats or NaN; and, by row, the cells that are neither number nor gap."""
        gap_words, gap_numbers = self._gaps(name)
        if self.table.format == "mat":
            x = self.table.columns[name][self.rows]
            unread = {i: str(x[i]) for i in np.flatnonzero(abs(x) > LARGEST).tolist()}
        else:
            cells = self.cells(name)
            x = np.fromiter(map(self._reader(name), cells), float, len(cells))
            is_read = abs(x) <= LARGEST
            unread = {i: trim(cells[i]) for i in np.flatnonzero(~is_read).tolist()}
        x[list(unread)] = np.nan
        x[np.isin(x, list(gap_numbers))] = np.nan
        return x, {i: cell for i, cell in unread.items() if cell not in gap_words}

    def _reader(self, name: str) -> Any:
        if name not in self.table.date_patterns:
            return number
        try:
            return date_reader(self.table.date_patterns[name])
        except ValueError as error:
            raise ValueError(f"column {name!r}: {error}; change it, or --drop {name!r}") from None

    def _checked(self, name: str, x: Array, strays: dict[int, str]) -> Array:
        pattern = self.table.date_patterns.get(name)
        for i, cell in strays.items():
            kind = f"date in the pattern {pattern!r}" if pattern else "plain, finite number"
            raise ValueError(
                f"{self.table.place(self.rows[i], name)}: {cell!r} is not a {kind}; correct it, "
                f"list it in --missing, or read categories with --nominal {name!r}"
            )
        if self.table.format != "mat" and not pattern:
            self._check_marks(name, x)
        return x

    def _check_marks(self, name: str, x: Array) -> None:
        """Refuse a comma or a point that may separate thousands."""
        if self.table.delimiter == "," and "," not in self.table.columns[name]:
            return  # between commas, a point is a decimal point
        cells = [cell.strip() for cell in self.cells(name)]
        numbers = list(itertools.compress(cells, ~np.isnan(x)))
        marked = {mark: [cell for cell in numbers if mark in cell] for mark in ",."}
        marks = {mark for mark in marked if marked[mark]}
        if not marks or (marks == {"."} and self.table.delimiter == ","):
            return
        suspects = min((marked[mark] for mark in sorted(marks)), key=len)
        could_be_thousands = all(map(_MAYBE_THOUSANDS.fullmatch, suspects))
        if len(marks) == 2 or (could_be_thousands and marks != self._decimal_marks):
            where = self.table.place(self.rows[cells.index(suspects[0])], name)
            raise ValueError(
                f"{where}: the mark in {suspects[0]!r} may separate decimals or thousands; "
                "save the file with one decimal mark and no thousands separator"
            )

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those that the file uses beyond doubt, or else the separator's usual one."""
        marks: set[str] = set()
        for name in self.table.columns:
            for cell in map(str.strip, set(self.table.cells(name))):
                if NUMBER.fullmatch(cell) and not _MAYBE_THOUSANDS.fullmatch(cell):
                    marks.update(mark for mark in ",." if mark in cell)
        return marks or {"," if self.table.delimiter == ";" else "."}


def _recoded(meanings: list[Any], codes: Array, values: list[Any]) -> Categories:
    """The column `meanings[codes]`, as indices into `values`."""
    code = {value: i for i, value in enumerate(values)}
    new_codes = np.array([code[meaning] for meaning in meanings], np.int64)
    return Categories(values, new_codes[codes])


def _mostly_words(strays: dict[int, str], x: Array) -> bool:
    """Whether words make up over half of a column's cells, and of its distinct values.

    The second test keeps a measure numeric when most of its rows say the same, such as "n.d.".
    """
    if not strays:
        return False
    counts = Counter(strays.values())
    words = [cell for cell in counts if not (NUMBER.fullmatch(cell) or _DECORATED.fullmatch(cell))]
    numbers = x[~np.isnan(x)]
    most_cells = 2 * sum(counts[word] for word in words) > len(strays) + len(numbers)
    most_values = 2 * len(words) > len(counts) + len(np.unique(numbers))
    return most_cells and most_values
