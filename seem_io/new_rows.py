"""`data.encode`: new rows, read in the light of the training rows, but without them."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_io.amounts import PLAIN
from seem_io.columns import Columns, Form
from seem_io.encoding import Encoding
from seem_io.features import Features
from seem_io.formats import Reading
from seem_io.header import unhashed
from seem_io.matching import matched
from seem_io.messages import about, listed
from seem_io.options import Names, find, split

_EMPTY = "no row has a value for {}; the answers are made without it"
_UNSEEN = "values never seen in training count as none of the known ones, or as the mean: {}"
_OTHER_RANGE = "the numbers in {} lie far outside the training range; check their units"
_MOST_OUTSIDE = 0.5  # training ranges: by chance, half of the new numbers do not lie so far out
_ANY_OUTSIDE = 10  # nor does any one lie so far, even in a long tail


class _Known(NamedTuple):
    """What training saw of one feature."""

    values: list[Any] | None  # None if it is numeric
    form: Form
    had_gaps: bool
    low: float
    high: float


class Queries(NamedTuple):
    """The rows that are to be predicted."""

    cells: Array
    kept: dict[str, list[str]]  # the columns to copy, as they are written
    notes: list[str]


class Encoder:
    """Users store these, so a new attribute needs a default on the class."""

    def __init__(self, reading: Reading, training: Features, encoding: Encoding) -> None:
        # New rows have no labels, and the names show where their header is.
        self.reading = Reading(reading.encoding, reading.missing)
        self.encoding = encoding
        self.names = list(training.values)
        self.known: dict[str, _Known] = {}  # but for features that were empty, and taught nothing
        for (name, values), x in zip(training.values.items(), training.cells.T, strict=True):
            filled = x[~np.isnan(x)]
            if len(filled) and values != [None]:
                form = training.forms.get(name, PLAIN)
                had_gaps = None in values if values else len(filled) < len(x)
                self.known[name] = _Known(values, form, had_gaps, filled.min(), filled.max())
        self.empty_row = np.array([0 if own else np.nan for own in training.values.values()])

    def __call__(self, rows: Any) -> Array:
        """A path, a frame or a dict of columns, encoded as X was. Any note comes as a warning."""
        source = Path(rows) if isinstance(rows, str | os.PathLike) else rows
        queries = self.queries(source, keep=None)
        for note in queries.notes:
            warnings.warn(f"{_name_of(source)}: {note}", stacklevel=2)
        return self.encoding.of(queries.cells)

    def queries(self, source: Any, keep: Names) -> Queries:
        with about(_name_of(source)):
            file, column_of = self.open(source, targets=[], kept=split(keep))
            kept = {name: file.cells(name) for name in find(file.table, "--keep", keep)}
            cells = self.cells(file, column_of)
        return Queries(cells, kept, list(file.table.notes))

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
            or_drop = ", or --drop them" if file.table.takes_options else ""
            raise ValueError(f"the columns {listed(absent)} are missing; add them{or_drop}")
        known = {column_of[name]: own.values for name, own in self.known.items() if own.values}
        return replace(file, known=known), column_of

    def cells(self, file: Columns, column_of: dict[str, str]) -> Array:
        """The file's rows, in the form of the training cells."""
        notes = file.table.notes
        cells = np.tile(self.empty_row, (len(file.rows), 1))
        for j, name in enumerate(self.names):
            if name not in self.known or not len(cells):
                continue
            known = self.known[name]
            if known.values is None:
                cells[:, j], _ = file.numbers(column_of[name], known.form)
                is_gap = np.isnan(cells[:, j])
                if outside := _far_outside(known, cells[~is_gap, j]):
                    notes.add(_OTHER_RANGE, f"{name!r} ({outside})")
            else:
                column = matched(file, column_of[name])
                cells[:, j] = column.codes
                is_gap = column.is_gap()
                if unseen := list(filter(None, column.values[len(known.values) :])):
                    notes.add(_UNSEEN, f"{listed(unseen, 6)} in {name!r}")
            if is_gap.any() and not known.had_gaps:
                notes.add(_UNSEEN, f"a gap in {name!r}")
            elif is_gap.all():
                notes.add(_EMPTY, repr(name))
        return cells


def _far_outside(known: _Known, x: Array) -> str:
    """The farthest of the new numbers beside the training range, if they suggest other units."""
    if not len(x) or known.low == known.high:
        return ""
    outside = np.maximum(known.low - x, x - known.high) / (known.high - known.low)
    if np.median(outside) <= _MOST_OUTSIDE and outside.max() <= _ANY_OUTSIDE:
        return ""
    return f"{x[outside.argmax()]:g}, against {known.low:g} to {known.high:g}"


def _name_of(source: Any) -> str:
    return str(source) if isinstance(source, Path) else "the new rows"
