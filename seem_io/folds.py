"""A file's folds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import ndarray as Array

from seem_io.columns import Columns, number
from seem_io.features import MAX_VALUES
from seem_io.options import find, is_whole
from seem_io.table import Fold, Table

FOLDS = 10  # unless others are given, as in the paper


class Folds(Sequence[Fold]):
    """Row i is tested in the fold `fold_of[i]`. Each fold is made only when it is asked for."""

    def __init__(self, fold_of: Array) -> None:
        self.fold_of = fold_of
        self.numbers = range(fold_of.max() + 1)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[number] for number in self.numbers[index]]
        is_tested = self.fold_of == self.numbers[index]
        return np.flatnonzero(~is_tested), np.flatnonzero(is_tested)

    def __repr__(self) -> str:
        return repr(list(self))


def shuffled_folds(m: int, count: int, seed: int) -> Folds:
    if not 2 <= count <= m:
        raise ValueError(f"cannot split {m} rows into {count} folds; give --folds from 2 to {m}")
    return Folds(np.random.default_rng(seed).permutation(m) % count)


def fold_column_of(table: Table, folds: int | str | None) -> list[str]:
    """The column that `--folds` names, if it names one. A .mat without it uses its own folds."""
    if is_whole(folds) or (table.format == "mat" and folds not in table.columns):
        return []
    return find(table, "--folds", folds)


def given_folds_of(
    file: Columns, folds: int | str | None, fold_column: list[str], seed: int
) -> Sequence[Fold] | None:
    if fold_column:
        return _assigned_folds(file, fold_column[0])
    if is_whole(folds):
        return shuffled_folds(len(file.rows), int(str(folds)), seed)

    def among_the_labelled(rows: Array) -> Array:
        return file.rows.searchsorted(rows[np.isin(rows, file.rows)])

    own = [(among_the_labelled(a), among_the_labelled(b)) for a, b in file.table.folds]
    return own or None


def _assigned_folds(file: Columns, name: str) -> Folds:
    column = file.categories(name)
    if None in column.values:
        where = file.place(column.is_gap(), name)
        raise ValueError(f"{where}: the fold is missing; give every row one")
    if not 2 <= len(column.values) <= MAX_VALUES:
        raise ValueError(f"--folds: column {name!r} must hold from 2 to {MAX_VALUES:,} values")
    order = np.argsort([number(value) for value in column.values], kind="stable")  # 2 before 10
    return Folds(order.argsort()[column.codes])
