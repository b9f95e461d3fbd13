"""Making and checking folds: by count, by group, in runs, from a splitter or from pairs."""

import itertools
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import as_labels, check_dense, codes_of, column_names, distinct_labels, seeded

__all__: list[str] = []  # `cross_validate`, `load` and `compare` are the ways in

FOLDS = 10  # unless others are given, as in the paper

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


def numbered_folds(fold_of: Array, how: str) -> Folds:
    """From the number of the fold in which each row is tested."""
    return Folds([Fold(fold_of, number) for number in range(fold_of.max() + 1)], how)


def counted_folds(
    Y: Array, count: Any, seed: int, shuffle: bool | None, groups: Any = None, name: str = ""
) -> Folds:
    """So many folds of the rows that have these (m, q) labels. None is empty.

    shuffle  None: shuffled, with even shares of each class. True: plainly, as in the paper.
             False: each fold is a run of consecutive rows, or of groups as they first appear
    groups   a code for each row, numbered as first seen. Rows of one group share a fold
    name     what the groups are, such as "patient"
    """
    sizes = np.ones(len(Y), np.int64) if groups is None else np.bincount(groups)
    units = "rows" if groups is None else "groups"
    if not isinstance(count, int | np.integer) or not 2 <= count <= len(sizes):
        raise ValueError(
            f"cannot split {len(sizes)} {units} into {count} folds; "
            f"ask for 2 or more, and no more than there are {units}, with --folds or folds="
        )
    order = seeded(seed).permutation(len(sizes))
    if groups is None and shuffle is None:
        fold_of = _dealt(np.arange(len(Y)), class_codes(Y), order, count)
        return numbered_folds(fold_of, "shuffled rows with even classes")
    if groups is None and shuffle:
        return numbered_folds(order % count, "shuffled rows")
    if groups is None:
        return numbered_folds(np.sort(order % count), "runs of consecutive rows")
    if shuffle is None or shuffle:
        codes = np.zeros((len(Y), 1), np.int64) if shuffle else class_codes(Y)
        return numbered_folds(_dealt(groups, codes, order, count), f"groups by {name}")
    fold_of_group = _runs_of_groups(sizes, count)
    return numbered_folds(fold_of_group[groups], f"runs of consecutive groups by {name}")


def class_codes(Y: Array) -> Array:
    """(m, q) labels as codes, which can be counted whatever the labels are."""
    return np.column_stack([codes_of(y.tolist()) for y in Y.T])


def _dealt(groups: Array, codes: Array, order: Array, count: Any) -> Array:
    """Each row's fold. The groups are dealt in that order, but the larger ones first.

    If a class is common in a test fold, it is rare in that fold's training rows, and the majority
    class then scores below chance. So with G a group's count of each class of each target, and F a
    fold's, the group joins the fold with the least F·G; and of those, the one with the fewest rows.
    """
    sizes = np.bincount(groups)
    order = order[np.argsort(-sizes[order], kind="stable")]
    rows = np.argsort(order.argsort()[groups], kind="stable")  # group by group, in that order
    K = codes.max(axis=0) + 1
    F = [[0] * count for _ in range(K.sum())]  # lists, since NumPy is slow on ten numbers
    classes = (codes + K.cumsum() - K)[rows].ravel()  # those of all the targets, numbered through
    F_of_each_label = map(F.__getitem__, classes.data)

    weight = len(groups)  # of a label in F: so much that a fold's rows only break ties
    rows_in = [0] * count
    folds = []
    for size in sizes[order].tolist():
        own = list(itertools.islice(F_of_each_label, size * len(K)))
        costs = list(map(sum, zip(rows_in, *own, strict=True)))  # the rows plus F·G, by fold
        fold = costs.index(min(costs))
        for counts in own:
            counts[fold] += weight
        rows_in[fold] += size
        folds.append(fold)
    return np.array(folds)[order.argsort()][groups]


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
    """`counted_folds`, for a caller's own Y and groups."""
    labels = as_labels(Y).reshape(len(Y), -1)
    distinct_labels("Y", labels, column_names(Y))  # none may be missing
    m = len(labels)
    if groups is not None:
        values = as_labels(groups, "groups")
        if values.size != m:
            raise ValueError(f"groups must have a value for each of {m} rows, not {values.shape}")
        distinct_labels("groups", values, [])
        groups = codes_of(values.ravel().tolist())
    return counted_folds(labels, count, seed, None if shuffle else False, groups)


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
