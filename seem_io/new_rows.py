"""`data.encode`: new rows, read in the light of the training rows, but without them."""

import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_io.amounts import PLAIN
from seem_io.columns import STORED_BEFORE_0_7, Columns
from seem_io.csv_file import CSV_GAPS
from seem_io.dates import Dates
from seem_io.encoding import Encoding, overshoot_of
from seem_io.features import Features
from seem_io.formats import Reading, as_source
from seem_io.frame import as_columns
from seem_io.header import Expected
from seem_io.matching import matched, with_a_like_among
from seem_io.messages import about, listed
from seem_io.names import columns_named
from seem_io.numeric import Form, numbers_as_trained

_EMPTY = "no row has a value for {}, so each is answered as a row with a gap there"
_UNSEEN = "values never seen in training count as none of the known ones, or as the mean: {}"
_OTHER_NUMBERS = "the numbers in {} lie far outside the training range; check their units"
_OTHER_DATES = "the dates or times in {} lie far outside the training range"
_MOST_OUTSIDE = 0.5  # training ranges: by chance, half of the new numbers do not lie so far out
_ANY_OUTSIDE = 10  # nor does any one lie so far, even in a long tail


class _Known(NamedTuple):
    """What training saw of one feature. Users store these, so a new field needs a default."""

    values: list[Any] | None  # None if it is numeric
    form: Form
    had_gaps: bool
    low: float
    high: float
    strays: Collection[str] = ()  # the words that were gaps among its numbers
    any_case: Collection[str] = ()  # the values that no other equals but for letter case
    has_more_values: bool = False  # which are too rare to be stored
    rare_strays: float = 0  # the share of its filled cells whose strays are too rare for that
    only_exact: Collection[str] = ()  # the values that a rare one could be taken for
    overshoot: float = np.inf  # from `overshoot_of`


class Encoder:
    """Users store these, so a new attribute needs a default on the class."""

    def __init__(self, reading: Reading, training: Features, encoding: Encoding) -> None:
        # New rows have no labels, and the names show where their header is.
        self.reading = reading._replace(header=None, blank=None, labelled_only=False)
        self.encoding = encoding
        self.names = list(training.features)
        self.known: dict[str, _Known] = {}  # but for features that were empty, and taught nothing
        self.empty_row = np.full(len(self.names), np.nan)
        for j, (name, values) in enumerate(training.features.items()):
            x = training.cells[:, j]
            if values is not None:
                self.empty_row[j] = 0
                if values != [None]:
                    self.known[name] = _known_values(training, name, encoding.seen[j])
            elif not np.isnan(x).all():
                self.known[name] = _known_numbers(training, name, x)

    def __call__(self, rows: Any) -> Array:
        """A path, a frame, a dict of columns or one row as a dict, encoded as X was.

        Any note comes as a warning.
        """
        source = as_source(as_columns(rows, self.names))
        with about(source, "the new rows") as name:
            file, column_of = self.open(source, targets=[])
            cells = self.cells(file, column_of)
        for note in file.table.notes:
            warnings.warn(f"{name}: {note}", stacklevel=2)
        return self.encoding.of(cells)

    def open(
        self, source: Any, targets: Sequence[str], kept: Collection[str] = ()
    ) -> tuple[Columns, dict[str, str]]:
        """The new rows, and their column for each name that we need."""
        expected = Expected({*self.names, *targets, *kept})
        file = self.reading.open(source, expected, every_row=not targets)
        file = file.with_its_index()  # an ID that we need may be there
        column_of = columns_named([*self.names, *targets], file.table.columns)
        needed = [*self.known, *targets]
        if absent := [name for name in needed if name not in column_of]:
            or_drop = ", or give them to --drop" if isinstance(source, Path) else ""
            advice = f"add them{or_drop}{file.table.advice_on_the_index()}"
            raise ValueError(f"the columns {listed(absent)} are missing; {advice}")
        for name in needed:
            if name not in self.reading.twins:
                file.table.check_single([column_of[name]])
            if self.reading.trained_on != STORED_BEFORE_0_7:  # which may have learnt lists as text
                file.table.check_cells(column_of[name])

        known = {}
        strays = {}
        for name, own in self.known.items():
            known[column_of[name]] = own.values or []
            strays[column_of[name]] = own.strays
        file = replace(
            file,
            are_new=True,
            known=known,
            strays=strays,
            trained_on=self.reading.trained_on,
            dash_is_minus=self.reading.dash_is_minus,
            reads_limits=self.reading.reads_limits,
        )
        return file, column_of

    def cells(self, file: Columns, column_of: dict[str, str]) -> Array:
        """The file's rows, in the form of the training cells."""
        cells = np.tile(self.empty_row, (len(file.rows), 1))
        for j, name in enumerate(self.names):
            if name not in self.known or not len(cells):
                continue
            known = self.known[name]
            read = _new_numbers if known.values is None else _new_categories
            cells[:, j], is_gap = read(file, column_of[name], known)
            if is_gap.any() and not known.had_gaps:
                file.table.notes.add(_UNSEEN, f"a gap in {name!r}")
            elif is_gap.all():
                file.table.notes.add(_EMPTY, repr(name))
        return cells


def _known_numbers(training: Features, name: str, x: Array) -> _Known:
    return _Known(
        values=None,
        form=training.forms.get(name, PLAIN),
        had_gaps=np.isnan(x).any(),
        low=np.nanmin(x),
        high=np.nanmax(x),
        strays=training.strays.get(name, ()),
        rare_strays=training.rare_strays.get(name, 0),
        overshoot=overshoot_of(training, name),
    )


def _known_values(training: Features, name: str, seen: Array) -> _Known:
    """`seen` are the codes that have a one-hot column. The values after them are not stored."""
    values = training.features[name]
    stored = values[: int(seen.max()) + 1]
    rare = values[len(stored) :]
    not_gaps = sorted(set(CSV_GAPS).intersection(rare))  # such as a declared NA
    spellings = Counter(map(str.casefold, filter(None, values)))
    alone = [value for value in filter(None, stored) if spellings[value.casefold()] == 1]
    return _Known(
        values=stored + not_gaps,
        form=PLAIN,
        had_gaps=None in values,
        low=0,
        high=0,
        any_case=alone if training.ignores_case else (),
        has_more_values=bool(rare),
        only_exact=with_a_like_among(stored, rare),
    )


def _new_numbers(file: Columns, name: str, known: _Known) -> tuple[Array, Array]:
    """The column's numbers, and where its gaps are."""
    x = numbers_as_trained(file, name, known.form, known.rare_strays)
    is_gap = np.isnan(x)
    if outside := _far_outside(known, x[~is_gap]):
        note = _OTHER_DATES if isinstance(known.form, Dates) else _OTHER_NUMBERS
        file.table.notes.add(note, f"{name!r} ({outside})")
    return x, is_gap


def _new_categories(file: Columns, name: str, known: _Known) -> tuple[Array, Array]:
    """The column's codes, and where its gaps are."""
    column = matched(file, name, known.any_case, known.only_exact)
    new_values = column.values[len(file.known[name]) :]
    unseen = list(filter(None, new_values))
    if unseen and not known.has_more_values:
        file.table.notes.add(_UNSEEN, f"{listed(unseen, 6)} in {name!r}")
    return column.codes, column.is_gap()


def _far_outside(known: _Known, x: Array) -> str:
    """The farthest of the new numbers and what became of it, if they are far from the range."""
    span = known.high - known.low
    if not len(x) or not span:
        return ""
    outside = np.maximum(known.low - x, x - known.high) / span
    if np.median(outside) <= _MOST_OUTSIDE and outside.max() <= _ANY_OUTSIDE:
        return ""

    written = known.form.written
    farthest = x[outside.argmax()]
    found = f"{written(farthest)}, against {written(known.low)} to {written(known.high)}"
    margin = known.overshoot * span
    held = np.clip(farthest, known.low - margin, known.high + margin)
    return found if held == farthest else f"{found}, so we held it at {written(held)}"
