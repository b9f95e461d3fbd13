"""The data sets of a study."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray as Array

from metrics import Fold, rows_of
from seem import (
    ROWS,
    as_labels,
    blocks,
    column_names,
    unfitted,
)
from seem_io.encoding import Encoding
from seem_io.folds import FOLDS, shuffled_folds
from seem_io.loading import Data
from seem_io.messages import about


@dataclass
class Source:
    """A data set to run on: a loaded file, or a caller's X and Y."""

    name: str
    cells: Any  # an array, or the caller's frame
    Y: Array
    feature_names: list[str]  # one for each column of `cells`
    target_names: list[str]
    file: Data | None

    @classmethod
    def of_file(cls, data: Data, name: str) -> Source:
        return cls(name, data.cells, data.Y, list(data.features), data.target_names, data)

    @classmethod
    def of_files(cls, sets: list[Data]) -> list[Source]:
        """Each under its name or, where two files have the same, under its path."""
        uses = Counter(data.name for data in sets)
        names = [data.name if uses[data.name] == 1 else str(data.path) for data in sets]
        return [cls.of_file(data, name) for data, name in zip(sets, names, strict=True)]

    @classmethod
    def named(cls, name: str, data: Any) -> Source:
        if isinstance(data, Data):
            return cls.of_file(data, name)
        with about(name):
            if not isinstance(data, tuple | list) or len(data) != 2:
                raise ValueError("this must be what seem_io.load returns, or a pair (X, Y)")
            X, Y = data
            cells = X if hasattr(X, "iloc") else np.asanyarray(X)
            labels = as_labels(Y)
            labels = labels.reshape(len(labels), -1)
            if cells.ndim != 2 or len(cells) != len(labels):
                raise ValueError(
                    f"X must be a dense table with Y's {len(labels)} rows, not {np.shape(X)}"
                )
            features = _names(X, "x", cells.shape[1])
            return cls(name, cells, labels, features, _names(Y, "y", labels.shape[1]), None)

    @property
    def place(self) -> str:
        """How a message refers to it."""
        return self.name if self.file is None else str(self.file.path)

    @cached_property
    def folds(self) -> Sequence[Fold]:
        if self.file is not None:
            return self.file.folds
        if len(self.Y) < FOLDS:
            raise ValueError(f"{self.name}: {len(self.Y)} rows are too few for {FOLDS} folds")
        return shuffled_folds(len(self.Y), FOLDS, seed=0)

    def summary(self) -> str:
        if self.file is not None:
            return self.file.summary()
        m, q = self.Y.shape
        return f"{m} rows, {len(self.feature_names)} features, {q} targets"


def _names(table: Any, letter: str, count: int) -> list[str]:
    """A frame's column names, or else x1, x2 and so on."""
    names = [str(name) for name in column_names(table)]
    if len(set(names)) < len(names):
        raise ValueError(f"two columns of {letter.upper()} have the same name; rename one")
    return names or [f"{letter}{j + 1}" for j in range(count)]


class Fitted:
    """A fresh copy of a method, behind an encoding that is fitted on the same rows."""

    def __init__(self, model: Any, source: Source, rows: Array) -> None:
        self.encode: Callable[[Any], Any] = _as_given
        if source.file is not None:
            flag_gaps = getattr(model, "wants_gap_flags", False)
            self.encode = Encoding(source.file, rows, flag_gaps).of
        self.model = unfitted(model)
        self.model.fit(self.encode(rows_of(source.cells, rows)), source.Y[rows])

    def predict(self, cells: Any) -> Array:
        """The (n, q) labels."""
        answers = [as_labels(self.model.predict(X)) for X in self._encoded(cells)]
        Y = np.concatenate(answers)
        return Y[:, None] if Y.ndim == 1 else Y

    def predict_proba(self, cells: Any) -> Array:
        """The (n, sum of K_j) probabilities."""
        return np.vstack([np.hstack(self.model.predict_proba(X)) for X in self._encoded(cells)])

    def _encoded(self, cells: Any) -> Iterator[Any]:
        """A block at a time, so that memory does not grow with the number of rows."""
        rows = np.arange(len(cells))
        return (self.encode(rows_of(cells, rows[part])) for part in blocks(len(rows), ROWS))


def _as_given(X: Any) -> Any:
    return X
