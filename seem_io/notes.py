"""Notes on what was read rightly, but would mislead a method or flatter its score."""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array

from seem_io.columns import Columns
from seem_io.features import Features
from seem_io.folds import Folds
from seem_io.messages import listed

_FAR_OUT = "far-out cells flatten the rest of {}; correct them, or use --missing or --scale rank"
_COUNTER = "{} seems to count the rows, and is read as a feature; --drop leaves it out"
_CONSTANT = "{} is almost constant; if only rounding varies it, --drop it"
_OTHER_RANGE = "the numbers in {} lie far outside the training range; check their units"
_BULK = 0.9  # the share of a column's values that shows its usual range
_FLATTENED = 50  # far-out cells squeeze that range by this factor, or more
_FEWEST_COUNTED = 12  # rows: fewer can count up by chance
_COUNTER_SPAN = 1.5  # a counter spans up to this many times its rows, as some may have been deleted
_ROUNDING = 1e-6  # of a sum in float32
_ALIKE = 0.2  # of the change between shuffled rows: time series have less, and other tables more
_FEWEST_ORDERED = 20  # rows: fewer can be alike by chance
_IN_RUNS = 0.75  # of a fold's test rows follow another, if the fold is made of runs
_MOST_OUTSIDE = 0.5  # training ranges: by chance, half of the new numbers do not lie so far out
_ANY_OUTSIDE = 10  # nor does any one lie so far, even in a long tail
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
            "delete copies, or keep them in one fold with --groups, or the scores will be too good"
        )


def _fingerprints(table: Array, rng: np.random.Generator) -> Array:
    """A number for each row, which only equal rows share: the sum of a random one for each cell."""
    total = np.zeros(len(table), np.uint64)
    for column in table.T:
        values, codes = np.unique(column, return_inverse=True)
        total += rng.integers(2**64, size=len(values), dtype=np.uint64)[codes]
    return total


def note_order(file: Columns, features: Features, folds: Folds | None) -> None:
    """If each row is like the one before, shuffled folds put a near copy of it into training.

    Measure how much each feature changes from row to row, beside the same after a shuffle.
    """
    if len(features.cells) < _FEWEST_ORDERED or not _are_shuffled(folds):
        return
    rng = np.random.default_rng(0)
    of_numbers, of_categories = [], []
    for categories, x in zip(features.values.values(), features.cells.T, strict=True):
        x = x[~np.isnan(x)]
        steps = np.diff(x)
        if (steps >= 0).all() or (steps <= 0).all():
            continue  # a column by which the file is sorted says nothing of the others
        shuffled_steps = np.diff(rng.permutation(x))
        if categories:
            of_categories.append(np.count_nonzero(steps) / np.count_nonzero(shuffled_steps))
        else:
            of_numbers.append(abs(steps).sum() / abs(shuffled_steps).sum())
    changes = of_numbers or of_categories
    if changes and np.median(changes) < _ALIKE:
        file.table.notes.add(
            "consecutive rows are much alike, so shuffled folds may give scores that are too good; "
            "use --no-shuffle for rows in time order, or --groups for rows of one subject"
        )


def _are_shuffled(folds: Folds | None) -> bool:
    if folds is None:
        return True
    _, test = folds.pairs[0]
    follow_another = np.count_nonzero(np.diff(np.sort(test)) == 1)
    return len(folds.pairs) > 1 and bool(follow_another < _IN_RUNS * len(test))


def note_other_ranges(file: Columns, training: Features, cells: Array) -> None:
    """On the numbers of a second file, whose `cells` are in the form of the training ones."""
    columns = zip(training.values.items(), training.cells.T, cells.T, strict=True)
    for (name, categories), old, new in columns:
        old = old[~np.isnan(old)]
        new = new[~np.isnan(new)]
        if categories or not len(old) or not len(new) or not np.ptp(old):
            continue
        outside = np.maximum(old.min() - new, new - old.max()) / np.ptp(old)
        if np.median(outside) > _MOST_OUTSIDE or outside.max() > _ANY_OUTSIDE:
            farthest = new[outside.argmax()]
            instance = f"{name!r} ({farthest:g}, against {old.min():g} to {old.max():g})"
            file.table.notes.add(_OTHER_RANGE, instance)


def unseen_labels(Y: Array, target_names: list[str], train: Array, test: Array) -> list[str]:
    """A note on the labels that only the test rows have, if there are any."""
    found = []
    for name, y in zip(target_names, Y.T, strict=True):
        if unseen := np.setdiff1d(y[test], y[train]).tolist():
            found.append(f"{listed(unseen, 6)} in {name!r}")
    note = f"test labels that training never saw count as wrong: {listed(found, 6, str, '; ')}"
    return [note] if found else []
