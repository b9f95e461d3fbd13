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
from seem_io.columns import Columns
from seem_io.encoding import Encoding
from seem_io.features import Features
from seem_io.formats import Reading, as_source
from seem_io.header import unhashed
from seem_io.matching import matched
from seem_io.messages import about, listed
from seem_io.numeric import Form, numbers_as_trained

_EMPTY = "no row has a value for {}, so each is answered as a row with a gap there"
_UNSEEN = "values never seen in training count as none of the known ones, or as the mean: {}"
_OTHER_RANGE = "the numbers in {} lie far outside the training range; check their units"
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


class Encoder:
    """Users store these, so a new attribute needs a default on the class."""

    def __init__(self, reading: Reading, training: Features, encoding: Encoding) -> None:
        # New rows have no labels, and the names show where their header is.
        self.reading = Reading(reading.encoding, reading.missing, twins=reading.twins)
        self.encoding = encoding
        self.names = list(training.features)
        self.known: dict[str, _Known] = {}  # but for features that were empty, and taught nothing
        for j, (name, values) in enumerate(training.features.items()):
            x = training.cells[:, j]
            if values is None and not np.isnan(x).all():
                form = training.forms.get(name, PLAIN)
                low, high = np.nanmin(x), np.nanmax(x)
                strays = training.strays.get(name, ())
                self.known[name] = _Known(None, form, np.isnan(x).any(), low, high, strays)
            elif values and values != [None]:
                self.known[name] = _known_values(values, encoding.seen[j], not training.is_older)
        self.empty_row = np.array([0 if own else np.nan for own in training.features.values()])

    def __call__(self, rows: Any) -> Array:
        """A path, a frame or a dict of columns, encoded as X was. Any note comes as a warning."""
        source = as_source(rows)
        name = str(source) if isinstance(source, Path) else "the new rows"
        with about(source, name):
            file, column_of = self.open(source, targets=[])
            cells = self.cells(file, column_of)
        for note in file.table.notes:
            warnings.warn(f"{name}: {note}", stacklevel=2)
        return self.encoding.of(cells)

    def open(
        self, source: Any, targets: Sequence[str], kept: Sequence[str] = ()
    ) -> tuple[Columns, dict[str, str]]:
        """The file, and its column for each name. Only one of the two may start with a #."""
        wanted = {*self.names, *targets, *kept}
        file = self.reading.open(source, wanted.__contains__, every_row=not targets)
        columns = file.table.columns
        spare = {unhashed(name): name for name in columns if name not in wanted}
        column_of = {}
        for name in [*self.known, *targets]:
            column_of[name] = name if name in columns else spare.get(unhashed(name), "")
        if absent := [name for name, column in column_of.items() if not column]:
            or_drop = ", or give them to --drop" if isinstance(source, Path) else ""
            raise ValueError(f"the columns {listed(absent)} are missing; add them{or_drop}")
        new_twins = [own for own in column_of.values() if own not in self.reading.twins]
        file.table.check_single(new_twins)
        known = {column_of[name]: own.values for name, own in self.known.items() if own.values}
        strays = {column_of[name]: own.strays for name, own in self.known.items()}
        return replace(file, known=known, strays=strays), column_of

    def cells(self, file: Columns, column_of: dict[str, str]) -> Array:
        """The file's rows, in the form of the training cells."""
        notes = file.table.notes
        cells = np.tile(self.empty_row, (len(file.rows), 1))
        for j, name in enumerate(self.names):
            if name not in self.known or not len(cells):
                continue
            known = self.known[name]
            if known.values is None:
                cells[:, j] = numbers_as_trained(file, column_of[name], known.form)
                is_gap = np.isnan(cells[:, j])
                if outside := _far_outside(known, cells[~is_gap, j]):
                    notes.add(_OTHER_RANGE, f"{name!r} ({outside})")
            else:
                column = matched(file, column_of[name], known.any_case)
                cells[:, j] = column.codes
                is_gap = column.is_gap()
                unseen = list(filter(None, column.values[len(known.values) :]))
                if unseen and not known.has_more_values:
                    notes.add(_UNSEEN, f"{listed(unseen, 6)} in {name!r}")
            if is_gap.any() and not known.had_gaps:
                notes.add(_UNSEEN, f"a gap in {name!r}")
            elif is_gap.all():
                notes.add(_EMPTY, repr(name))
        return cells


def _known_values(values: list[Any], seen: Array, any_case: bool) -> _Known:
    """`seen` are the codes that have a one-hot column. The values after them are not stored."""
    stored = values[: int(seen.max()) + 1]
    spellings = Counter(value.casefold() for value in filter(None, values))
    alone = [value for value in filter(None, stored) if spellings[value.casefold()] == 1]
    has_more = len(stored) < len(values)
    return _Known(stored, PLAIN, None in values, 0, 0, (), alone if any_case else (), has_more)


def _far_outside(known: _Known, x: Array) -> str:
    """The farthest of the new numbers beside the training range, if they suggest other units."""
    if not len(x) or known.low == known.high:
        return ""
    outside = np.maximum(known.low - x, x - known.high) / (known.high - known.low)
    if np.median(outside) <= _MOST_OUTSIDE and outside.max() <= _ANY_OUTSIDE:
        return ""
    return f"{x[outside.argmax()]:g}, against {known.low:g} to {known.high:g}"
