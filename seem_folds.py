"""Making and checking folds: by count, by group, in runs, from a splitter or from pairs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy import ndarray as Array

from seem import as_labels, check_dense, codes_of, distinct_labels, seeded

__all__: list[str] = []  # `cross_validate`, `load` and `compare` are the ways in

FOLDS = 10  # unless others are given, as in the paper

Split = tuple[Array, Array]  # the numbers of the training rows, and of the test rows


class Splitter(Protocol):
    def split(self, X: Any, Y: Any, /) -> Iterable[Any]: ...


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
    m: int, count: Any, seed: int, shuffle: bool, groups: Array | None = None, name: str = ""
) -> Folds:
    """So many folds of m rows. None is empty.

    shuffle  False: each fold is a run of consecutive rows, or of groups as they first appear
    groups   a code for each row, numbered as first seen. Rows of one group share a fold
    name     what the groups are, such as "patient"
    """
    sizes = np.ones(m, np.int64) if groups is None else np.bincount(groups)
    units = "rows" if groups is None else "groups"
    if not isinstance(count, int | np.integer) or not 2 <= count <= len(sizes):
        raise ValueError(
            f"cannot split {len(sizes)} {units} into {count} folds; "
            f"ask for 2 or more, and no more than there are {units}, with --folds or folds="
        )
    order = seeded(seed).permutation(len(sizes))
    if groups is None and shuffle:
        return numbered_folds(order % count, "shuffled rows")
    if groups is None:
        return numbered_folds(np.sort(order % count), "runs of consecutive rows")
    if shuffle:
        return numbered_folds(_dealt_groups(sizes, order, count)[groups], f"groups by {name}")
    fold_of_group = _runs_of_groups(sizes, count)
    return numbered_folds(fold_of_group[groups], f"runs of consecutive groups by {name}")


def _dealt_groups(sizes: Array, order: Array, count: Any) -> Array:
    """Each group in turn, the largest first, joins the fold that has the fewest rows."""
    fold_of = np.empty(len(sizes), np.int64)
    rows_in = np.zeros(count, np.int64)
    for group in order[np.argsort(-sizes[order], kind="stable")]:
        fold_of[group] = rows_in.argmin()
        rows_in[fold_of[group]] += sizes[group]
    return fold_of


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
        folds = counted_folds(m, folds, seed, shuffle, _group_codes(groups, m)).pairs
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


def _group_codes(groups: Any, m: int) -> Array | None:
    if groups is None:
        return None
    values = as_labels(groups, "groups")
    if values.size != m:
        raise ValueError(f"groups must have a value for each of the {m} rows, not {values.shape}")
    distinct_labels("groups", values, [])  # none may be missing
    return codes_of(values.ravel().tolist())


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
