"""A table's cells as numbers or categories.

A column is what the user or the file says it is, or else what most of its cells are.
"""

from __future__ import annotations

import enum
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import LARGEST, codes_of
from seem_io.amounts import PLAIN, Amounts, words_among
from seem_io.dates import Dates, are_dates
from seem_io.messages import Unclear
from seem_io.table import NUMBER, Table, number, trim

Form = Amounts | Dates  # how the numbers of a column are written

_LONG_LABEL = 64  # characters: NumPy would give every label the room of the longest
_MERGED = "read {}; --nominal keeps spellings apart, except for 1 and 1.0"
_NO_GAP = (
    "read {} as a value, since --missing replaces the usual words; list it there if it is a gap"
)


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
    gap_words: list[str]  # besides an empty cell
    nominal: Collection[str] = ()  # the columns that the user has called categories
    numeric: Collection[str] = ()  # and numbers
    blank: Mapping[str, str] = field(default_factory=dict)  # by target, the class of its gaps
    known: Mapping[str, list[Any]] = field(default_factory=dict)  # the categories in training

    @classmethod
    def of(cls, table: Table, missing: list[str] | None) -> Columns:
        return cls(table, np.arange(len(table)), table.usual_gaps if missing is None else missing)

    def place(self, where: Array, name: str = "") -> str:
        """That of the first row for which `where` is true."""
        return self.table.place(self.rows[where.argmax()], name)

    def cells(self, name: str) -> list[str]:
        return self.table.cells(name, self.rows)

    def is_said_to_be_nominal(self, name: str) -> bool:
        is_declared = self.table.kind(name) == "category" and name not in self.numeric
        return is_declared or name in self.nominal

    def _gaps(self, name: str) -> tuple[set[str], set[float]]:
        """The words that mean a gap in this column, and the values of those that are numbers."""
        words = {"", *self.gap_words}
        if self.table.kind(name) == "number":
            words.update(["NaN", "nan"])  # as in Weka
        words -= set(self.known.get(name, []))
        return words, {number(word) for word in words if NUMBER.fullmatch(word)}

    # As categories

    def categories(self, name: str) -> Categories:
        """The column's values in order, each in the shortest of its spellings."""
        if self.table.kind(name) in ("category", "text"):
            spelling = Spelling.EXACT
        else:
            spelling = Spelling.NOMINAL if name in self.nominal else Spelling.FREE
        written, codes = self.as_written(name)
        keys = {cell: canonical(cell, spelling) for cell in written}
        shortest: dict[Any, Any] = {}
        for cell in sorted(keys, key=lambda cell: (len(cell or ""), cell or "")):
            kept = shortest.setdefault(keys[cell], cell)
            if kept != cell:
                self.table.notes.add(_MERGED, f"{cell!r} as {kept!r} in {name!r}")
        order = sorted(shortest, key=lambda key: (key is None, key))
        values = [shortest[key] for key in order]
        for word in self.table.usual_gaps:
            if word in values and word not in self.gap_words:
                self.table.notes.add(_NO_GAP, f"{word!r} in {name!r}")
        return recoded([shortest[keys[cell]] for cell in written], codes, values)

    def as_written(self, name: str) -> Categories:
        """A value for each distinct cell. Two cells may give the same one."""
        cells = self.cells(name)
        distinct = list(dict.fromkeys(cells))
        codes = codes_of(cells, distinct)
        gap_words, gap_numbers = self._gaps(name)
        declared = set(self.table.declared_values(name))
        values: list[str | None] = []
        for i, cell in enumerate(distinct):
            if trim(cell) in gap_words or number(cell) in gap_numbers:
                values.append(self.blank.get(name))
            elif not declared:
                values.append(trim(cell))
            elif cell in declared:
                values.append(unicodedata.normalize("NFC", cell))
            else:
                where = self.place(codes == i, name)
                raise ValueError(f"{where}: {cell!r} is not declared; add it to the @attribute")
        return Categories(values, codes)

    # As numbers

    def numbers(self, name: str, form: Form) -> tuple[Array, Form]:
        """The column as floats, with NaN for a gap; and as much of its form as it shows."""
        form = self.table.declared_dates(name) or form
        x = self._plain_numbers(name) if form == PLAIN else None
        if x is not None:
            return x, PLAIN
        return self._numbers_in(form, name, self.as_written(name))

    def numbers_unless_words(self, name: str) -> tuple[Array, Form] | None:
        """The same in whatever form most cells have; or None if the column holds categories."""
        kind = "number" if name in self.numeric else self.table.kind(name)
        if self.is_said_to_be_nominal(name) or kind == "text":
            return None
        if dates := self.table.declared_dates(name):
            return self.numbers(name, dates)
        x = self._plain_numbers(name)
        if x is not None:
            return x, PLAIN
        column = self.as_written(name)
        cells = list(filter(None, column.values))
        if are_dates(cells):
            return self._numbers_in(Dates(), name, column)
        if kind is None and _mostly_words(column):
            return None
        return self._numbers_in(Amounts.like(cells), name, column)

    def _plain_numbers(self, name: str) -> Array | None:
        """The quick way, for a column of nothing but gaps and numbers as programs write them."""
        gap_words, gap_numbers = self._gaps(name)
        x = self.table.floats(name, self.rows)
        unread = np.flatnonzero(~(abs(x) <= LARGEST))
        cells = self.table.cells(name, self.rows[unread]) if len(unread) else []
        if not all(trim(cell) in gap_words for cell in cells) or not self.table.is_plain(name):
            return None
        x[unread] = np.nan
        x[np.isin(x, list(gap_numbers))] = np.nan
        return x

    def _numbers_in(self, form: Form, name: str, column: Categories) -> tuple[Array, Form]:
        def refusal(cell: str, reason: str) -> ValueError:
            where = self.place(column.codes == column.values.index(cell), name)
            options = f", list it in --missing, or read categories with --nominal {name!r}"
            return ValueError(f"{where}: {reason}{options if self.table.takes_options else ''}")

        cells = list(filter(None, column.values))
        try:
            if isinstance(form, Dates):
                x, form = form.read(cells)
            else:
                x, form = form.read(cells, partial(self.table.decimal_mark, name))
        except Unclear as unclear:
            cell, question = unclear.args
            raise refusal(cell, f"in {cell!r}, {question}") from None
        for i in np.flatnonzero(~(abs(x) <= LARGEST)):
            raise refusal(cells[i], f"{cells[i]!r} is not a {form}; correct it")
        with_gaps = np.full(len(column.values), np.nan)
        with_gaps[[bool(value) for value in column.values]] = x
        return with_gaps[column.codes], form


def recoded(meanings: list[Any], codes: Array, values: list[Any]) -> Categories:
    """The column `meanings[codes]`, as indices into `values`."""
    return Categories(values, codes_of(meanings, values)[codes])


def _mostly_words(column: Categories) -> bool:
    """Whether words make up over half of a column's cells, and of its distinct values.

    The second test keeps a measure numeric when most of its rows say the same, such as "n.d.".
    """
    cells = set(filter(None, column.values))
    filled = (~column.is_gap()).sum()
    words = set(words_among(cells, filled))
    is_a_word = np.array([value in words for value in column.values])[column.codes]
    return is_a_word.sum() > filled / 2 and len(words) > len(cells) / 2
