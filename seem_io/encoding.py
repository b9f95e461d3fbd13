"""Typed cells to the finite floats that a method takes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import RankScale
from seem_io.features import Features, commonest_first

SCALES = "range", "rank", "none"
_ROUNDING = 1e-12  # of a sum in float64


class _Numeric(NamedTuple):
    column: int
    scaled: Callable[[Array], Array]
    mean: float  # after scaling


class Encoding:
    """Fitted on the cells of these features alone.

    A numeric feature is scaled; a gap takes the mean, and a 0/1 column says where. A nominal one
    becomes one-hot: missing is a category, and one that is absent or too rare is all zeros.
    """

    def __init__(self, training: Features) -> None:
        self.numeric: list[_Numeric] = []
        self.flagged: list[int] = []
        self.seen: dict[int, Array] = {}  # the codes in each nominal column
        numbers, flags, one_hot = [], [], []  # (name, feature) for each column of X
        for j, (name, values) in enumerate(training.features.items()):
            x = training.cells[:, j]
            if values is not None:
                commonest = commonest_first(x.astype(np.int64))[: training.most_values.get(name)]
                self.seen[j] = np.sort(commonest)
                one_hot += [(f"{name}={values[code] or '?'}", j) for code in self.seen[j]]
                continue
            known = x[~np.isnan(x)]
            scaled = _scaler(known, "rank" if name in training.ranked else training.scale)
            self.numeric.append(_Numeric(j, scaled, scaled(known).mean() if len(known) else 0))
            numbers.append((name, j))
            if training.flags_gaps and len(known) < len(x):
                self.flagged.append(j)
                flags.append((f"{name} missing", j))
        self.names = [name for name, _ in numbers + flags + one_hot]
        self.feature_of = np.array([j for _, j in numbers + flags + one_hot])

    def of(self, cells: Array) -> Array:
        X = np.empty((len(cells), len(self.names)))
        start = 0
        for block in self._blocks(cells):
            stop = start + block.shape[1]
            X[:, start:stop] = block
            start = stop
        return X

    def _blocks(self, cells: Array) -> Iterator[Array]:
        """The columns of X, a feature at a time, so that X is never held twice."""
        for j, scaled, mean in self.numeric:
            x = cells[:, [j]]
            yield np.where(np.isnan(x), mean, scaled(x))
        yield np.isnan(cells[:, self.flagged])
        for j, seen in self.seen.items():
            yield cells[:, [j]] == seen


def _scaler(known: Array, scale: str) -> Callable[[Array], Array]:
    """A function that takes the known values of a feature onto [0, 1], unless `scale` is none."""
    if scale == "none":
        return np.asarray
    span = np.ptp(known) if len(known) else 0
    if span == 0 or span < min(1, _ROUNDING * abs(known).max()):
        return np.zeros_like  # rounding noise is not stretched to [0, 1]
    if scale == "range":
        return partial(_by_range, known.min(), span)
    return RankScale(known)


def _by_range(low: float, span: float, x: Array) -> Array:
    return (x - low) / span
