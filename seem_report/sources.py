"""The data sets of a study, and a method behind a file's encoding."""

from __future__ import annotations

import numbers
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray as Array

from metrics import in_order
from seem import ROWS, as_labels, blocks, check_predicts, column_names, unfitted
from seem_folds import FOLDS, Folds, Split, class_codes, each_fold, even_folds
from seem_io.data import Data
from seem_io.messages import about, counted


@dataclass
class Source:
    """A loaded file, or a caller's X and Y."""

    name: str
    place: str  # how a message refers to it
    summary: str
    X: Any  # a file's cells, or the caller's array or frame
    Y: Array  # (m, q)
    Y_to_fit: Any  # the same, in the form that a method is given
    feature_names: list[str]  # one for each column that a method gets
    target_names: list[str]
    answer_names: list[Any]  # by which a frame of answers is matched, if Y has names
    folds: Folds
    file: Data | None

    def splits(self) -> Iterator[Split]:
        return each_fold(self.folds.pairs, self.X, self.Y)

    @cached_property
    def codes(self) -> Array:
        return class_codes(self.Y)


def sources_of(data: Any) -> list[Source]:
    """From anything that `compare` takes."""
    if isinstance(data, Mapping) and data:
        return [_named(str(name), one) for name, one in data.items()]
    sets = list(data) if isinstance(data, Iterable) else [data]
    if not sets or not all(isinstance(one, Data) for one in sets):
        raise ValueError(
            'data must be what seem_io.load returns, a list of those, or a dict: {"name": (X, Y)}'
        )
    uses = Counter(data.name for data in sets)
    return [_named(data.name if uses[data.name] == 1 else str(data.path), data) for data in sets]


def _named(name: str, data: Any) -> Source:
    if isinstance(data, Data):
        return _of_a_file(name, data)
    with about(name):
        if not isinstance(data, tuple | list) or len(data) not in (2, 3):
            raise ValueError("this must be what load returns, a pair (X, Y), or (X, Y, folds)")
        return _of_arrays(name, *data)


def _of_a_file(name: str, data: Data) -> Source:
    return Source(
        name=name,
        place=str(data.path),
        summary=data.summary(),
        X=data.cells,
        Y=data.labels,
        Y_to_fit=np.array(data.labels.tolist()) if _mixes_numbers(data.labels) else data.labels,
        feature_names=list(data.features),
        target_names=data.target_names,
        answer_names=data.target_names,
        folds=data.folding,
        file=data,
    )


def _of_arrays(name: str, X: Any, Y: Any, folds: Any = FOLDS) -> Source:
    names = column_names(X)
    table = X if names else np.asanyarray(X)
    if isinstance(X, list | tuple) and table.dtype.kind in "SU":
        table = np.array(X, object)  # or numbers that stand beside text would become text
    labels = as_labels(Y).reshape(len(Y), -1)
    m, q = labels.shape
    shape = (len(X), len(names)) if names else table.shape  # Arrow's own would count its index
    if len(shape) != 2 or shape[0] != m:
        raise ValueError(f"X must be a dense table with Y's {m} rows, not {shape}")
    _, d = shape
    if isinstance(folds, numbers.Integral):
        folds = even_folds(Y, folds, seed=0, shuffle=True)
    else:
        folds = Folds(list(each_fold(folds, X, Y)))  # made once, so that every method gets the same
    return Source(
        name=name,
        place=name,
        summary=f"{m} rows, {counted(d, 'feature')}, {counted(q, 'target')}",
        X=table,
        Y=labels,
        Y_to_fit=Y if _mixes_numbers(labels) and column_names(Y) else labels,
        feature_names=_names(X, "x", d),
        target_names=_names(Y, "y", q),
        answer_names=column_names(Y),
        folds=folds,
        file=None,
    )


def _mixes_numbers(labels: Array) -> bool:
    """An array holds integers beside floats as objects, and scikit-learn refuses those."""
    return labels.dtype == object and all(isinstance(y, numbers.Real) for y in labels[0])


def _names(table: Any, letter: str, count: int) -> list[str]:
    """A frame's column names, or else x1, x2 and so on."""
    names = [str(name) for name in column_names(table)]
    if len(set(names)) < len(names):
        raise ValueError(f"two columns of {letter.upper()} have the same name; rename one")
    return names or [f"{letter}{j + 1}" for j in range(count)]


class Encoded:
    """A method that takes a file's cells. Its encoding is fitted on the same rows as it is."""

    def __init__(self, model: Any, data: Data) -> None:
        self.model = model
        self.data = data

    def __sklearn_clone__(self) -> Encoded:
        """What `unfitted` calls: the method is copied, and the data is not."""
        return Encoded(unfitted(self.model), self.data)

    def fit(self, cells: Array, Y: Array) -> Encoded:
        self.encoding = self.data.encoding_for(cells)
        self.model.fit(self.encoding.of(cells), Y)
        check_predicts(self.model)
        return self

    def predict(self, cells: Array) -> Array:
        """The (n, q) labels."""
        answers = map(self.model.predict, self._encoded(cells))
        return np.concatenate([in_order(Y_hat, self.data.target_names) for Y_hat in answers])

    def predict_proba(self, cells: Array) -> Array:
        """The (n, sum of K_j) probabilities."""
        return np.vstack([np.hstack(self.model.predict_proba(X)) for X in self._encoded(cells)])

    def _encoded(self, cells: Array) -> Iterator[Array]:
        """A block at a time, so that memory does not grow with the number of rows."""
        return (self.encoding.of(cells[rows]) for rows in blocks(len(cells), ROWS))
