"""`load`, which takes the other modules in turn, and the `Data` that it returns."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_io.arff_file import read_arff
from seem_io.columns import Columns
from seem_io.csv_file import cells_of_any_length, read_csv
from seem_io.encoding import SCALES, Encoding
from seem_io.features import Features, read_cells_like, read_features, read_labels
from seem_io.folds import FOLDS, fold_column_of, given_folds_of, shuffled_folds
from seem_io.header import unhashed
from seem_io.mat_file import read_mat
from seem_io.messages import about, listed
from seem_io.notes import note_odd_numbers, note_repeats
from seem_io.options import (
    Names,
    choose_features,
    choose_targets,
    find,
    is_whole,
    names_in,
    split,
    wanted_by,
)
from seem_io.table import Fold, Table, read_lines


def read_table(path: Path, encoding: str, wanted: Callable[[str], bool]) -> Table:
    """`wanted` tells the column names that the caller expects, which help to find a header."""
    suffix = path.suffix.lower()
    if suffix == ".mat":
        return read_mat(path)
    if suffix == ".arff":
        return read_arff(read_lines(path, encoding))
    with cells_of_any_length():
        return read_csv(read_lines(path, encoding), wanted)


class Reading(NamedTuple):
    """How to read a text file."""

    encoding: str
    missing: list[str] | None

    def open(self, path: Path, wanted: Callable[[str], bool]) -> Columns:
        table = read_table(path, self.encoding, wanted)
        return Columns(table, np.arange(len(table)), self.missing)


@dataclass(repr=False, eq=False)
class Data:
    """The labelled rows of a file."""

    path: Path
    name: str
    cells: Array  # (m, features): a number or NaN; for a category, an index into its values
    features: dict[str, Any]  # each feature's values, or None if it is numeric
    Y: Array
    target_names: list[str]
    rows: Array  # each row's number in the file, from 1
    scale: str
    notes: list[str]
    reading: Reading
    seed: int
    given_folds: Sequence[Fold] | None  # by the user or the file

    @property
    def folds(self) -> Sequence[Fold]:
        """Those that were given, or else ten. A file too short for ten can still be learnt from."""
        if self.given_folds is not None:
            return self.given_folds
        with about(self.path):
            return shuffled_folds(len(self.Y), FOLDS, self.seed)

    @folds.setter
    def folds(self, folds: Sequence[Fold]) -> None:
        self.given_folds = folds

    @property
    def only_fold(self) -> Fold | None:
        """The training and test rows, if there is just one split."""
        if self.given_folds is not None and len(self.given_folds) == 1:
            return self.given_folds[0]
        return None

    @cached_property
    def X(self) -> Array:
        return self._encoding.of(self.cells)

    @cached_property
    def feature_names(self) -> list[str]:
        return self._encoding.names

    @cached_property
    def _encoding(self) -> Encoding:
        if self.only_fold is None:
            return Encoding(self, slice(None))
        train, _ = self.only_fold
        return Encoding(self, train)

    def summary(self) -> str:
        nominal = sum(values is not None for values in self.features.values())
        return (
            f"{len(self.Y)} rows, {len(self.features) - nominal} numeric and "
            f"{nominal} nominal features, {len(self.target_names)} targets"
        )

    def __repr__(self) -> str:
        return f"{self.name}: {self.summary()}"


def load(
    path: str | os.PathLike,
    targets: Names = None,
    *,
    nominal: Names = None,
    drop: Names = None,
    folds: int | str | None = None,
    missing: Names = None,
    scale: str = "range",
    encoding: str = "utf-8",
    seed: int = 0,
    test: str | os.PathLike | None = None,
    keep: Names = None,
) -> Data:
    """Read a CSV, ARFF or .mat file. The arguments are the command line's options."""
    path = Path(path)
    reading = Reading(encoding, None if missing is None else split(missing))
    with about(path):
        if scale not in SCALES:
            raise ValueError(f"scale must be one of {listed(SCALES)}, not {scale!r}")
        if test is not None and folds is not None:
            raise ValueError("--test gives the one fold; leave out --folds, and --drop its column")
        file = reading.open(path, wanted_by(targets, [nominal, drop, keep]))
        table = file.table

        fold_column = fold_column_of(table, folds)
        unused = find(table, "--drop", drop) + fold_column
        kept = names_in(table, keep)
        target_names = choose_targets(path, table, targets, unused, kept)
        feature_names = choose_features(table, target_names + unused + kept)

        file = replace(file, nominal=find(table, "--nominal", nominal))
        file = file.labelled(target_names)
        Y = read_labels(file, target_names)
        features = read_features(file, feature_names)
        if table.scaled and scale == "range":
            scale = "none"
        note_odd_numbers(file, features, scaled_by_range=scale == "range")
        note_repeats(file, features.cells, Y)
        given_folds = given_folds_of(file, folds, fold_column, seed)

    data = Data(
        path=path,
        name=path.stem,
        cells=features.cells,
        features=features.values,
        Y=Y,
        target_names=target_names,
        rows=file.rows + 1,
        scale=scale,
        notes=list(table.notes),
        reading=reading,
        seed=seed,
        given_folds=given_folds,
    )
    if test is not None:
        data = _with_test_rows(data, Path(test))
    data = replace(data, notes=data.notes + _unseen_labels(data))
    if table.format == "mat" and all(map(is_whole, np.unique(data.Y))):
        return replace(data, Y=data.Y.astype(np.int64))  # a .mat file holds numbers, not text
    return data


def load_queries(data: Data, path: Path, keep: Names) -> tuple[Array, dict[str, Any], list[str]]:
    """The rows to predict, the columns to copy as they are written, and notes."""
    training = Features(data.features, data.cells)
    with about(path):
        file, column_of = _open_like(data, path, training.in_use(), split(keep))
        kept = {name: file.cells(name) for name in find(file.table, "--keep", keep)}
        cells = read_cells_like(file, training, column_of)
    return cells, kept, list(file.table.notes)


def _with_test_rows(data: Data, path: Path) -> Data:
    """The data followed by the rows of another file, as one fold."""
    training = Features(data.features, data.cells)
    with about(path):
        file, column_of = _open_like(data, path, training.in_use() + data.target_names, [])
        file = file.labelled([column_of[name] for name in data.target_names])
        labels = [
            file.matched(column_of[name], np.unique(y).tolist()).as_text()
            for name, y in zip(data.target_names, data.Y.T, strict=True)
        ]
        cells = read_cells_like(file, training, column_of)
    m = len(data.Y)
    return replace(
        data,
        cells=np.vstack([data.cells, cells]),
        Y=np.vstack([data.Y, np.column_stack(labels)]),
        rows=np.concatenate([data.rows, file.rows + 1]),
        notes=data.notes + [f"in {path}, {note}" for note in file.table.notes],
        given_folds=[(np.arange(m), m + np.arange(len(cells)))],
    )


def _open_like(
    data: Data, path: Path, needed: list[str], also_wanted: list[str]
) -> tuple[Columns, dict[str, str]]:
    """The file, and its column for each needed name. Only one of the two may start with a #."""
    wanted = {*data.features, *data.target_names, *also_wanted}
    file = data.reading.open(path, wanted.__contains__)
    columns = file.table.columns
    spare = {unhashed(name): name for name in columns if name not in wanted}
    column_of = {
        name: name if name in columns else spare.get(unhashed(name), "") for name in needed
    }
    if absent := [name for name in needed if not column_of[name]]:
        raise ValueError(f"the columns {listed(absent)} are missing; add them, or --drop them")
    return file, column_of


def _unseen_labels(data: Data) -> list[str]:
    """A note on the labels that only the test rows have, if there is just one fold."""
    if data.only_fold is None:
        return []
    train, test = data.only_fold
    found = []
    for name, y in zip(data.target_names, data.Y.T, strict=True):
        if unseen := np.setdiff1d(y[test], y[train]).tolist():
            found.append(f"{listed(unseen, 6)} in {name!r}")
    note = f"test labels that training never saw count as wrong: {listed(found, 6, str, '; ')}"
    return [note] if found else []
