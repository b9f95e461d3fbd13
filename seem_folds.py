"""Making and checking folds: by count, by group, in runs, from a splitter or from pairs."""

import enum
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import as_labels, check_dense, codes_of, column_names, distinct_labels, seeded

__all__: list[str] = []  # `cross_validate`, `load` and `compare` are the ways in

FOLDS = 10  # unless others are given, as in the paper
_ROUNDING = 1e-13  # of a sum: two that differ by less are equal

Split = tuple[Array, Array]  # the numbers of the training rows, and of the test rows


class Fold(Sequence[Array]):
    """A split that is made when it is asked for, so that many folds take little room."""

    def __init__(self, fold_of: Array, number: int) -> None:
        self.fold_of = fold_of
        self.number = number

    def __len__(self) -> int:
        return 2

    def __getitem__(self, index: Any) -> Any:
        is_tested = self.fold_of == self.number
        return (np.flatnonzero(~is_tested), np.flatnonzero(is_tested))[index]

    def __iter__(self) -> Any:
        return iter(self[:])

    def __repr__(self) -> str:
        return repr(self[:])


class Folds(NamedTuple):
    pairs: list[Any]
    how: str = "the given folds"  # they were made, for a report's heading


# --------------------------------------------------------------------------------------- Making


class Dealing(enum.Enum):
    """The three ways to deal rows, or whole groups of them, to a count of folds."""

    EVEN = "shuffled rows with even classes"
    PLAIN = "shuffled rows"  # as in the paper
    RUNS = "runs of consecutive rows"


def numbered_folds(fold_of: Array, how: str) -> Folds:
    """From the number of the fold in which each row is tested."""
    return Folds([Fold(fold_of, number) for number in range(fold_of.max() + 1)], how)


def folds_of_rows(Y: Array, count: Any, seed: int, dealing: Dealing) -> Folds:
    """So many folds of the rows that have these (m, q) labels. None is empty."""
    m = len(Y)
    _check_count(count, m, "rows")
    order = seeded(seed).permutation(m)
    if dealing is Dealing.EVEN:
        fold_of = _dealt(np.arange(m), class_codes(Y), order, count)
    elif dealing is Dealing.PLAIN:
        fold_of = order % count
    else:
        fold_of = np.sort(order % count)
    return numbered_folds(fold_of, dealing.value)


def folds_of_groups(
    Y: Array, count: Any, seed: int, dealing: Dealing, groups: Array, name: str = ""
) -> Folds:
    """The same, but the rows of a group share a fold.

    groups  a code for each row, numbered as first seen
    name    what the groups are, such as "patient"
    """
    sizes = np.bincount(groups)
    _check_count(count, len(sizes), "groups")
    order = seeded(seed).permutation(len(sizes))
    if dealing is Dealing.RUNS:
        fold_of_group = _runs_of_groups(sizes, count)
        return numbered_folds(fold_of_group[groups], f"runs of consecutive groups by {name}")
    one_class = np.zeros((len(Y), 1), np.int64)  # then only the folds' sizes are evened
    codes = class_codes(Y) if dealing is Dealing.EVEN else one_class
    return numbered_folds(_dealt(groups, codes, order, count), f"groups by {name}")


def _check_count(count: Any, most: int, units: str) -> None:
    if not isinstance(count, int | np.integer) or not 2 <= count <= most:
        raise ValueError(
            f"cannot split {most} {units} into {count} folds; "
            f"ask for 2 or more, and no more than there are {units}, with --folds or folds="
        )


def class_codes(Y: Array) -> Array:
    """(m, q) labels as codes, which can be counted whatever the labels are."""
    return np.column_stack([codes_of(y.tolist()) for y in Y.T])


def _dealt(groups: Array, codes: Array, order: Array, count: Any) -> Array:
    """Each row's fold. The groups are dealt in that order, but the larger ones first.

    If a class is common in a test fold, it is rare in that fold's training rows, and the majority
    class then scores below chance. So count each class of each target: G in a group, F in a fold
    and N in the table. A group joins the fold with the least sum of F G / N, and of those the one
    with the fewest rows. Without the division, the common classes would outvote the rare ones.
    """
    K = codes.max(axis=0) + 1
    classes = codes + (K.cumsum() - K)  # (m, q): those of all the targets, numbered through
    N = np.bincount(classes.ravel()).astype(float)
    F = np.zeros((len(N), count))
    rows_in = np.zeros(count, np.int64)

    sizes = np.bincount(groups)
    largest_first = order[np.argsort(-sizes[order], kind="stable")]
    fold_of_group = np.empty(len(sizes), np.int64)
    for group, own, G in _class_counts(groups, classes, largest_first):
        F_own = F.take(own, axis=0)  # in the other classes, G is 0
        costs = (G / N[own]).dot(F_own)  # one for each fold
        least = costs[costs.argmin()]  # on so few numbers, this is quicker than min
        is_cheapest = costs <= least * (1 + _ROUNDING)
        (cheapest,) = is_cheapest.nonzero()
        fold = cheapest[rows_in[cheapest].argmin()]

        F_of_fold = F[:, fold]  # a view
        F_of_fold[own] += G
        rows_in[fold] += sizes[group]
        fold_of_group[group] = fold
    return fold_of_group[groups]


def _class_counts(
    groups: Array, classes: Array, order: Array
) -> Iterator[tuple[int, Array, Array]]:
    """The groups in that order, each with the classes that it has and its count of each.

    A full table of groups by classes would be too large, and nearly all 0.
    """
    width = classes.max() + 1
    cells, counts = np.unique(groups[:, None] * width + classes, return_counts=True)
    group_of_cell, class_of_cell = np.divmod(cells, width)
    G = counts.astype(float)
    starts = group_of_cell.searchsorted(order)
    stops = group_of_cell.searchsorted(order, "right")
    for group, start, stop in zip(order, starts, stops, strict=True):
        yield group, class_of_cell[start:stop], G[start:stop]


def _runs_of_groups(sizes: Array, count: Any) -> Array:
    """Each group joins the fold in which its middle falls, unless that would leave one empty."""
    middles = sizes.cumsum() - sizes / 2
    wished = (middles * count / sizes.sum()).astype(np.int64)
    fold_of = np.zeros(len(sizes), np.int64)
    for group in range(1, len(sizes)):
        groups_left = len(sizes) - group
        skipping_none = min(wished[group], fold_of[group - 1] + 1)
        fold_of[group] = max(skipping_none, count - groups_left)
    return fold_of


# ------------------------------------------------------------------------------------- Checking


def each_fold(
    folds: Any, X: Any, Y: Any, seed: int = 0, groups: Any = None, shuffle: bool = True
) -> Iterator[Split]:
    """The row numbers of each fold, from any `folds` that `cross_validate` takes."""
    check_dense("X", X)
    m = len(as_labels(Y))
    rows_of_X = len(X) if isinstance(X, Sized) else "no"
    if rows_of_X != m:
        raise ValueError(f"X has {rows_of_X} rows, but Y has {m}")
    if hasattr(groups, "to_pylist"):  # a splitter would take Arrow's null for one of the groups
        distinct_labels("groups", as_labels(groups, "groups"), [])
    are_pairs = isinstance(folds, Iterable)
    if not are_pairs and not hasattr(folds, "split"):
        folds = even_folds(Y, folds, seed, shuffle, groups).pairs
    elif not shuffle or (are_pairs and groups is not None):
        raise ValueError("these folds are given, so shuffle and groups cannot change them")
    elif not are_pairs:
        folds = folds.split(X, Y) if groups is None else folds.split(X, Y, groups)

    number = 0
    for number, fold in enumerate(folds, 1):
        if not hasattr(fold, "__len__") or len(fold) != 2:
            raise ValueError("each fold must be a pair: its training rows, and its test rows")
        train, test = (_indices(rows, m) for rows in fold)
        if not len(train) or not len(test):
            raise ValueError(f"fold {number} needs labelled rows both to train on and to test")
        if np.isin(test, train).any():
            raise ValueError(f"fold {number} trains on some of its test rows; take them out of one")
        yield train, test
    if not number:
        raise ValueError("there are no folds; if they came from a generator, it is used up")


def even_folds(Y: Any, count: Any, seed: int, shuffle: bool, groups: Any = None) -> Folds:
    """A count of folds for a caller's own Y and groups. Without `shuffle`, they are runs."""
    labels = as_labels(Y).reshape(len(Y), -1)
    distinct_labels("Y", labels, column_names(Y))  # none may be missing
    dealing = Dealing.EVEN if shuffle else Dealing.RUNS
    if groups is None:
        return folds_of_rows(labels, count, seed, dealing)

    m = len(labels)
    values = as_labels(groups, "groups")
    if values.size != m:
        raise ValueError(f"groups must have a value for each of {m} rows, not {values.shape}")
    distinct_labels("groups", values, [])
    return folds_of_groups(labels, count, seed, dealing, codes_of(values.ravel().tolist()))


def _indices(rows: Any, m: int) -> Array:
    """Row numbers from row numbers, a slice or a mask."""
    if not isinstance(rows, slice):
        rows = np.asarray(rows)
        is_a_mask = m > 2 and rows.shape == (m,) and set(rows.tolist()) <= {0, 1}
        if is_a_mask or not rows.size:
            rows = np.flatnonzero(rows)
    try:
        return np.arange(m)[rows]
    except IndexError as error:
        raise ValueError(f"a fold must be indices or a mask of the {m} rows ({error})") from None
