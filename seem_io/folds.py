"""A file's folds: those that it or the user gives, or else those of `seem.fold_numbers`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import codes_of, fold_numbers
from seem_io.columns import Categories, Columns
from seem_io.features import MAX_VALUES, check_look_alikes
from seem_io.table import number

FOLDS = 10  # unless others are given, as in the paper


class Fold(Sequence[Array]):
    """The pair (train, test). Each is made when it is asked for, so many folds take little room."""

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
    how: str  # they were made, for a report's heading


def counted_folds(
    m: int, count: int, seed: int, shuffle: bool, groups: Array | None = None, column: str = ""
) -> Folds:
    """`groups` has the codes of the column of that name."""
    try:
        fold_of = fold_numbers(m, count, seed, groups, shuffle)
    except ValueError as error:
        raise ValueError(f"{error}, with --folds") from None
    if groups is None:
        how = "shuffled rows" if shuffle else "runs of consecutive rows"
    else:
        how = f"groups by {column}" if shuffle else f"runs of consecutive groups by {column}"
    return Folds(_pairs(fold_of), how)


def grouped_folds(file: Columns, column: str, count: int, seed: int, shuffle: bool) -> Folds:
    groups = _without_gaps(file, column, "group")
    check_look_alikes(file, column, groups, is_target=False)
    codes = codes_of(groups.codes.tolist())
    return counted_folds(len(codes), count, seed, shuffle, codes, column)


def assigned_folds(file: Columns, column: str) -> Folds:
    values, codes = _without_gaps(file, column, "fold")
    if not 2 <= len(values) <= MAX_VALUES:
        raise ValueError(f"--folds: column {column!r} must hold from 2 to {MAX_VALUES:,} values")
    order = np.argsort([number(value) for value in values], kind="stable")  # 2 before 10
    return Folds(_pairs(order.argsort()[codes]), f"the folds in column {column}")


def own_folds(file: Columns, pairs: list[tuple[Array, Array]]) -> Folds:
    """The file's pairs, without the rows that were left out."""

    def among_the_labelled(rows: Array) -> Array:
        return file.rows.searchsorted(rows[np.isin(rows, file.rows)])

    kept = [(among_the_labelled(train), among_the_labelled(test)) for train, test in pairs]
    return Folds(kept, "the file's own folds")


def _pairs(fold_of: Array) -> list[Fold]:
    return [Fold(fold_of, number) for number in range(fold_of.max() + 1)]


def _without_gaps(file: Columns, name: str, meaning: str) -> Categories:
    column = file.categories(name)
    if None in column.values:
        where = file.place(column.is_gap(), name)
        raise ValueError(f"{where}: the {meaning} is missing; give every row one")
    return column
