"""A table's columns: their gaps, and their cells as categories. `numeric` reads numbers."""

import enum
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import codes_of
from seem_io.amounts import Marks
from seem_io.messages import Notes
from seem_io.table import NUMBER, Table, number, trim

MOST_VALUES = 100  # of a column, that a model keeps: on real tables, 1,000 mostly gain under .01
STORED_BEFORE_0_7 = "unknown"  # the `trained_on` of an encoder from before 0.7.0; pickles hold it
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


def canonical(cell: str, spelling: Spelling) -> str:
    """The one spelling of all the cells that are the same value."""
    if spelling == Spelling.EXACT:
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
    """Some rows of a table, and what the user and the training rows say of its columns."""

    table: Table
    rows: Array
    missing: list[str] | None  # the user's words for a gap, in place of the usual ones
    marks: Marks
    nominal: Collection[str] = ()  # the columns that the user has called categories
    numeric: Collection[str] = ()  # and numbers
    blank: Mapping[str, str] = field(default_factory=dict)  # by target, the class of its gaps

    # The rest is for new rows, which are read as the training rows were.
    are_new: bool = False
    known: Mapping[str, list[Any]] = field(default_factory=dict)  # the categories in training
    strays: Mapping[str, Collection[str]] = field(default_factory=dict)  # and the gaps' words
    trained_on: str = ""  # these three are as in `Reading`
    dash_is_minus: bool = False
    reads_limits: bool = True

    def place(self, where: Array, name: str = "") -> str:
        """That of the first row for which `where` is true."""
        return self.table.place(self.rows[where.argmax()], name)

    def with_its_index(self) -> "Columns":
        return replace(self, table=self.table.with_its_index())

    def without_notes(self) -> "Columns":
        """The same, for a look at a column that the user need not hear of."""
        return replace(self, table=replace(self.table, notes=Notes()))

    def cells(self, name: str) -> list[str]:
        return self.table.cells(name, self.rows)

    def is_said_to_be_nominal(self, name: str) -> bool:
        is_declared = self.table.kind(name) == "category" and name not in self.numeric
        return is_declared or name in self.nominal

    def is_said_to_be_numeric(self, name: str) -> bool:
        return name in self.numeric or self.table.kind(name) in ("number", "date", "duration")

    def gaps(self, name: str) -> tuple[set[str], set[float]]:
        """The words that mean a gap in this column, and the values of those that are numbers."""
        words = {"", *self._gap_words(name)}
        if self.table.kind(name) == "number":
            words.update(["NaN", "nan"])  # as in Weka
        words -= set(self.known.get(name, []))
        numbers = set(map(number, filter(NUMBER.fullmatch, words)))
        return words.union(self.strays.get(name, [])), numbers

    def _gap_words(self, name: str) -> list[str]:
        return self._usual_gaps(name) if self.missing is None else self.missing

    def _usual_gaps(self, name: str) -> list[str]:
        """A declared category, such as the region NA, is a value. In new rows, `known` says so."""
        if self.table.kind(name) == "category" and not self.are_new:
            return []
        return self.table.usual_gaps

    def categories(self, name: str) -> Categories:
        """The column's values in order, each in the shortest of its spellings."""
        spelling = self._spelling(name)
        written, codes = self.as_written(name)
        key_of = {cell: canonical(cell, spelling) for cell in filter(None, written)}
        shortest: dict[str, str] = {}
        for cell in sorted(key_of, key=lambda cell: (len(cell), cell)):
            kept = shortest.setdefault(key_of[cell], cell)
            if kept != cell:
                self.table.notes.add(_MERGED, f"{cell!r} as {kept!r} in {name!r}")
        values: list[Any] = [shortest[key] for key in sorted(shortest)]
        if None in written:
            values.append(None)

        no_longer_gaps = set(self._usual_gaps(name)) - set(self._gap_words(name))
        for word in sorted(no_longer_gaps.intersection(values)):
            self.table.notes.add(_NO_GAP, f"{word!r} in {name!r}")
        value_of = {cell: shortest[key] for cell, key in key_of.items()}
        return recoded(list(map(value_of.get, written)), codes, values)

    def _spelling(self, name: str) -> Spelling:
        if self.table.kind(name) in ("category", "text"):
            return Spelling.EXACT
        return Spelling.NOMINAL if name in self.nominal else Spelling.FREE

    def as_written(self, name: str) -> Categories:
        """A value for each distinct cell. Two cells may give the same one."""
        cells = self.cells(name)
        distinct = list(dict.fromkeys(cells))
        codes = codes_of(cells, distinct)
        gap_words, gap_numbers = self.gaps(name)
        declared = set(self.table.declared.get(name, []))
        values: list[str | None] = []
        for i, cell in enumerate(distinct):
            is_a_gap_number = gap_numbers and number(cell) in gap_numbers
            if trim(cell) in gap_words or is_a_gap_number:
                values.append(self.blank.get(name))
            elif not declared:
                values.append(trim(cell))
            elif cell in declared:
                values.append(unicodedata.normalize("NFC", cell))
            else:
                where = self.place(codes == i, name)
                raise ValueError(f"{where}: {cell!r} is not declared; add it to the @attribute")
        return Categories(values, codes)


def recoded(meanings: list[Any], codes: Array, values: list[Any]) -> Categories:
    """The column `meanings[codes]`, as indices into `values`."""
    return Categories(values, codes_of(meanings, values)[codes])
