"""What `load` returns, and how a second file is read in the light of the first."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_io.arff_file import read_arff
from seem_io.columns import Columns
from seem_io.csv_file import CSV_GAPS, read_csv
from seem_io.encoding import Encoding
from seem_io.features import Features, read_cells_like, read_labels_like
from seem_io.folds import FOLDS, Folds, counted_folds
from seem_io.header import unhashed
from seem_io.mat_file import read_mat
from seem_io.messages import about, listed
from seem_io.notes import note_other_ranges
from seem_io.options import Names, find, split


class Reading(NamedTuple):
    """How to read a file."""

    encoding: str
    missing: list[str] | None  # the user's words for a gap, in place of the format's
    header: int | None

    def open(self, path: Path, wanted: Callable[[str], bool]) -> Columns:
        """`wanted` tells the column names that the caller expects, which help to find a header."""
        suffix = path.suffix.lower()
        gaps = self.missing or []
        if suffix == ".mat":
            return Columns.of(read_mat(path), gaps)
        if suffix == ".arff":
            return Columns.of(read_arff(path, self.encoding), gaps)
        gaps = CSV_GAPS if self.missing is None else gaps
        return Columns.of(read_csv(path, self.encoding, wanted, gaps, self.header), gaps)


class Queries(NamedTuple):
    """The rows of a file that is to be predicted."""

    cells: Array
    kept: dict[str, list[str]]  # the columns to copy, as they are written
    notes: list[str]


@dataclass(repr=False, eq=False)
class Data:
    """The labelled rows of a file."""

    path: Path
    name: str
    inputs: list[Path]  # every file that was read, in full, so that no report replaces one
    cells: Array  # (m, features): a number or NaN; for a category, an index into its values
    features: dict[str, Any]  # each feature's values, or None if it is numeric
    Y: Array
    target_names: list[str]
    rows: Array  # each row's number in the file, from 1
    scale: str
    notes: list[str]
    reading: Reading
    seed: int
    shuffle: bool
    made_folds: Folds | None  # None until the usual ten are asked for

    @property
    def folding(self) -> Folds:
        """The folds, and how they were made. A file too short for ten can still be learnt from."""
        if self.made_folds is None:
            with about(self.path):
                self.made_folds = counted_folds(len(self.Y), FOLDS, self.seed, self.shuffle)
        return self.made_folds

    @property
    def folds(self) -> list[Any]:
        return self.folding.pairs

    @folds.setter
    def folds(self, folds: Iterable[Any]) -> None:
        had_one_fold = self.only_fold is not None
        self.made_folds = Folds(list(folds), "the given folds")
        if had_one_fold or self.only_fold is not None:  # the encoding is fitted on other rows now
            for name in ("X", "feature_names", "_encoding"):
                vars(self).pop(name, None)

    @property
    def only_fold(self) -> Any:
        """The training and test rows, if there is just one split; or None."""
        if self.made_folds is not None and len(self.made_folds.pairs) == 1:
            return self.made_folds.pairs[0]
        return None

    @cached_property
    def X(self) -> Array:
        return self._encoding.of(self.cells)

    @cached_property
    def feature_names(self) -> list[str]:
        return self._encoding.names

    @cached_property
    def _encoding(self) -> Encoding:
        return Encoding(self.features, self._training().cells, self.scale)

    def _training(self) -> Features:
        train = slice(None) if self.only_fold is None else self.only_fold[0]
        return Features(self.features, self.cells[train])

    def encode(self, path: str | os.PathLike) -> Array:
        """The rows of another file, encoded as X was. Any note on them comes as a warning."""
        queries = self.queries(Path(path), keep=None)
        for note in queries.notes:
            warnings.warn(f"{path}: {note}", stacklevel=2)
        return self._encoding.of(queries.cells)

    def queries(self, path: Path, keep: Names) -> Queries:
        training = self._training()
        with about(path):
            file, column_of = self._open_like(path, training.in_use(), split(keep))
            kept = {name: file.cells(name) for name in find(file.table, "--keep", keep)}
            cells = read_cells_like(file, training, column_of)
        note_other_ranges(file, training, cells)
        return Queries(cells, kept, list(file.table.notes))

    def with_test_rows(self, path: Path, nominal: list[str]) -> Data:
        """These rows followed by those of another file, as one fold."""
        training = Features(self.features, self.cells)
        with about(path):
            file, column_of = self._open_like(path, training.in_use() + self.target_names, [])
            targets = [column_of[name] for name in self.target_names]
            file = replace(file, nominal=[column_of.get(name, name) for name in nominal])
            file = file.labelled(targets)
            Y = read_labels_like(file, targets, self.Y)
            cells = read_cells_like(file, training, column_of)
        note_other_ranges(file, training, cells)
        m = len(self.Y)
        return replace(
            self,
            inputs=[*self.inputs, path.resolve()],
            cells=np.vstack([self.cells, cells]),
            Y=np.vstack([self.Y, Y]),
            rows=np.concatenate([self.rows, file.rows + 1]),
            notes=self.notes + [f"in {path}, {note}" for note in file.table.notes],
            made_folds=Folds([(np.arange(m), m + np.arange(len(cells)))], "a test file"),
        )

    def _open_like(
        self, path: Path, needed: list[str], also_wanted: list[str]
    ) -> tuple[Columns, dict[str, str]]:
        """The file, and its column for each needed name. Only one of the two may start with a #.

        The names show where its header is, and that need not be where the first file's was.
        """
        wanted = {*self.features, *self.target_names, *also_wanted}
        file = self.reading._replace(header=None).open(path, wanted.__contains__)
        columns = file.table.columns
        spare = {unhashed(name): name for name in columns if name not in wanted}
        column_of = {
            name: name if name in columns else spare.get(unhashed(name), "") for name in needed
        }
        if absent := [name for name in needed if not column_of[name]]:
            raise ValueError(f"the columns {listed(absent)} are missing; add them, or --drop them")
        return file, column_of

    def summary(self) -> str:
        nominal = sum(values is not None for values in self.features.values())
        return (
            f"{len(self.Y)} rows, {len(self.features) - nominal} numeric and "
            f"{nominal} nominal features, {len(self.target_names)} targets"
        )

    def __repr__(self) -> str:
        return f"{self.name}: {self.summary()}"
