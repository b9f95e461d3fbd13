"""A table's cells to typed columns, with every check and note on them.

A column is what the user or the file says it is, or else what most of its cells are.
"""

from __future__ import annotations

import enum
import itertools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_formats import NUMBER, Table, date_reader, listed, trim

__all__: list[str] = []

MAX_VALUES = 1000  # a nominal feature with more is an identifier
_MAX_CLASSES = 100  # a target with more is a measure
_MAX_ONE_HOT = 60_000_000  # cells: the methods hold several copies, within 4 GB in all
_FEW_ONE_HOT = 100  # columns: so few grow with the file as numbers do, and have no such limit
_LARGEST = 1e100  # as in `seem`
_LONG_LABEL = 64  # characters: NumPy would give every label the room of the longest

_CSV_GAPS = "?", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "<NA>"
_DECORATED = re.compile(r"[-−+($€£¥\s]*\d[\d.,'’\s]*[%$€£¥)-]?")  # 12%, $1,200.50, (3)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


# -------------------------------------------------------------------------------------- One cell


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


# ------------------------------------------------------------------------------------ One column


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
            unread = {i: str(x[i]) for i in np.flatnonzero(abs(x) > _LARGEST).tolist()}
        else:
            cells = self.cells(name)
            x = np.fromiter(map(self._reader(name), cells), float, len(cells))
            is_read = abs(x) <= _LARGEST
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


# ------------------------------------------------------------------------- Targets and features

_MERGED = "read {}; --nominal keeps spellings apart, except for 1 and 1.0"
_CLASH = "{}; they are read as two values"
_SINGLE = "a class has one row only; if that row is not data, delete it: {}"
_EMPTY = "no row has a value for {}; the answers are made without it"
_UNSEEN = "values never seen in training count as none of the known ones: {}"
_FEWEST_IDENTIFIERS = 10  # fewer values can all differ by chance
_IDENTIFIER_SHARE = 0.9  # of the rows: with so many different values, a column names its rows


class Features(NamedTuple):
    values: dict[str, list[Any] | None]  # each feature's values, or None if it is numeric
    cells: Array  # (m, features): a number or NaN; for a category, an index into its values

    def in_use(self) -> list[str]:
        """The features that have a value in some row. The others can have taught nothing."""
        return [
            name
            for (name, values), x in zip(self.values.items(), self.cells.T, strict=True)
            if (not np.isnan(x).all() if values is None else values != [None])
        ]


def read_labels(file: Columns, targets: list[str]) -> Array:
    """The (m, q) labels, as text."""
    Y = []
    lone_labels = defaultdict(list)  # by row: it may be units, totals or a slip
    for name in targets:
        column = file.categories(name)
        _check_target(file, name, column)
        Y.append(column.as_text())
        if file.table.format != "mat" and name not in file.table.categories:
            for c in np.flatnonzero(np.bincount(column.codes) == 1):
                row = file.rows[(column.codes == c).argmax()]
                lone_labels[row].append(f"{name} = {column.values[c]!r}")
    for row in sorted(lone_labels, key=lambda row: (-len(lone_labels[row]), row)):
        labels = listed(lone_labels[row], 4, str)
        file.table.notes.add(_SINGLE, f"{file.table.place(row)} has {labels}")
    return np.column_stack(Y)


def _check_target(file: Columns, name: str, column: Categories) -> None:
    classes, codes = column
    if len(classes) > _MAX_CLASSES:
        raise ValueError(
            f"the target {name!r} has {len(classes):,} classes, over the limit of "
            f"{_MAX_CLASSES}; it is probably continuous: bin it, or choose other --targets"
        )
    if file.is_said_to_be_nominal(name):
        return
    _check_look_alikes(file, name, column, is_target=True)
    is_fraction = np.array([number(label) % 1 > 0 for label in classes])
    if is_fraction.any() and len(classes) > len(codes) / 2:
        raise ValueError(
            f"{file.place(is_fraction[codes], name)}: the labels look continuous; bin them, "
            f"or keep them as they are with --nominal {name!r}"
        )


def _check_look_alikes(file: Columns, name: str, column: Categories, is_target: bool) -> None:
    """Values that may be one, typed in two ways. Labels are refused, unless they are codes."""
    values, codes = column
    counts = np.bincount(codes)
    first_with_look: dict[str, int] = {}
    for i, value in enumerate(filter(None, values)):  # a gap is last
        words = unicodedata.normalize("NFKC", value).casefold().split()
        look = " ".join(words).rstrip(".")
        if value.isdecimal():
            look = look.lstrip("0")
        other = first_with_look.setdefault(look, i)
        if other == i:
            continue
        rare, common = sorted([i, other], key=counts.item)
        a, b = values[rare], values[common]
        how = "letter case" if a.casefold() == b.casefold() else "how they are typed"
        clash = f"{file.place(codes == rare, name)}: {a!r} and {b!r} differ only in {how}"
        if is_target and not value.isdecimal():
            raise ValueError(f"{clash}; spell them alike, or keep them with --nominal {name!r}")
        file.table.notes.add(_CLASH, clash)


def read_features(file: Columns, names: list[str]) -> Features:
    values: dict[str, list[Any] | None] = {}
    cells = np.empty((len(file.rows), len(names)), order="F")
    for j, name in enumerate(names):
        is_text = file.is_said_to_be_nominal(name) or file.table.kinds.get(name) == "text"
        x = None if is_text else file.numbers_unless_words(name)
        if x is None:
            column = file.categories(name)
            _check_nominal(file, name, column)
            values[name] = column.values
            cells[:, j] = column.codes
        else:
            values[name] = None
            cells[:, j] = x

    widths = {name: len(own) for name, own in values.items() if own}
    one_hot = sum(widths.values())
    if one_hot > _FEW_ONE_HOT and len(cells) * one_hot > _MAX_ONE_HOT:
        widest = sorted(widths, key=lambda name: -widths[name])[:5]
        raise ValueError(
            f"{len(cells):,} rows by {one_hot:,} one-hot columns is over the limit of "
            f"{_MAX_ONE_HOT:,} cells; use fewer rows, or --drop the columns with most values: "
            f"{listed(widest)}"
        )
    return Features(values, cells)


def _check_nominal(file: Columns, name: str, column: Categories) -> None:
    distinct = len(column.values) - (None in column.values)
    if distinct > MAX_VALUES:
        raise ValueError(
            f"the nominal feature {name!r} has {distinct:,} values, over the limit of "
            f"{MAX_VALUES:,}; if it identifies rows, leave it out with --drop {name!r}"
        )
    if file.is_said_to_be_nominal(name):
        return
    filled = (~column.is_gap()).sum()
    if distinct >= _FEWEST_IDENTIFIERS and distinct > _IDENTIFIER_SHARE * filled:
        raise ValueError(
            f"column {name!r} is text that differs on almost every row, such as "
            f"{column.values[0]!r}, so it identifies rows; leave it out with --drop {name!r}, "
            "or keep it with --nominal"
        )
    _check_look_alikes(file, name, column, is_target=False)


def read_cells_like(file: Columns, training: Features, column_of: dict[str, str]) -> Array:
    """A second file's rows, in the form of `training.cells`. `column_of` omits unused features."""
    cells = np.empty((len(file.rows), len(training.values)))
    for j, (name, known) in enumerate(training.values.items()):
        if name not in column_of:
            cells[:, j] = training.cells[0, j]  # a gap, as in every training row
            continue
        if known is None:
            cells[:, j] = file.numbers(column_of[name])
            is_gap = np.isnan(cells[:, j])
        else:
            column = file.matched(column_of[name], known)
            cells[:, j] = column.codes
            is_gap = column.is_gap()
            if unseen := list(filter(None, column.values[len(known) :])):
                file.table.notes.add(_UNSEEN, f"{listed(unseen, 6)} in {name!r}")
        if is_gap.all():
            file.table.notes.add(_EMPTY, repr(name))
    return cells


# ------------------------------------------------------------------ What would mislead a method

_FAR_OUT = "far-out cells flatten the rest of {}; correct them, or use --missing or --scale rank"
_COUNTER = "{} seems to count the rows, and is read as a feature; --drop leaves it out"
_CONSTANT = "{} is almost constant; if only rounding varies it, --drop it"
_BULK = 0.9  # the share of a column's values that shows its usual range
_FLATTENED = 50  # far-out cells squeeze that range by this factor, or more
_FEWEST_COUNTED = 12  # rows: fewer can count up by chance
_COUNTER_SPAN = 1.5  # a counter spans up to this many times its rows, as some may have been deleted
_ROUNDING = 1e-6  # of a sum in float32
_SURPLUS_REPEATS = 0.1  # of the rows: fewer can flatter a score by little


def note_odd_numbers(file: Columns, features: Features, scaled_by_range: bool) -> None:
    notes = file.table.notes
    for (name, categories), x in zip(features.values.items(), features.cells.T, strict=True):
        values = np.unique(x[~np.isnan(x)])
        if categories or len(values) < 2:
            continue
        if np.ptp(values) < min(1, _ROUNDING * abs(values).max()):
            notes.add(_CONSTANT, repr(name))
        elif scaled_by_range and (far := _far_out(values)) is not None:
            notes.add(_FAR_OUT, f"{name!r} ({far:g} in {file.place(x == far)})")
        elif _counts_the_rows(values, len(x)):
            notes.add(_COUNTER, repr(name))


def _far_out(values: Array) -> float | None:
    """The first or last of these sorted values, if it flattens the bulk of them."""
    n = len(values)
    bulk = max(2, min(n - 2, int(_BULK * n)))
    ranges = values[bulk - 1 :] - values[: n - bulk + 1]  # of each run of that many values
    if ranges.min() * _FLATTENED >= np.ptp(values):
        return None
    bulk_is_high = values[ranges.argmin()] - values[0] > np.ptp(values) / 2
    return values[0] if bulk_is_high else values[-1]


def _counts_the_rows(values: Array, m: int) -> bool:
    """Whether these sorted values are one whole number for each of m rows, in even steps."""
    if len(values) != m or m < _FEWEST_COUNTED or (values % 1).any():
        return False
    return np.ptp(values) < _COUNTER_SPAN * m * np.diff(values).min()


def note_repeats(file: Columns, cells: Array, Y: Array) -> None:
    """A row with a copy in the training folds lets a method pass off memory as skill.

    Rows of a few categories repeat by chance. To see how often, pair the left half of each row's
    features with the right half of another row's.
    """
    rng = np.random.default_rng(0)
    left, right = (_fingerprints(half, rng) for half in np.array_split(cells, 2, axis=1))
    whole_rows = left + right + _fingerprints(Y, rng)
    by_chance = left + rng.permutation(right)
    m = len(cells)
    repeats = m - len(np.unique(whole_rows))
    chance_repeats = m - len(np.unique(by_chance))
    if repeats - chance_repeats > _SURPLUS_REPEATS * m:
        file.table.notes.add(
            f"{repeats:,} of {m:,} rows repeat an earlier row, more than chance explains; "
            "if they are copies, delete them, or the scores will be too good"
        )


def _fingerprints(table: Array, rng: np.random.Generator) -> Array:
    """A number for each row, which only equal rows share: the sum of a random one for each cell."""
    total = np.zeros(len(table), np.uint64)
    for column in table.T:
        values, codes = np.unique(column, return_inverse=True)
        total += rng.integers(2**64, size=len(values), dtype=np.uint64)[codes]
    return total
