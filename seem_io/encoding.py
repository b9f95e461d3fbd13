"""Typed cells to the finite floats that a method takes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import ndarray as Array

if TYPE_CHECKING:
    from seem_io.loading import Data

SCALES = "range", "rank", "none"
_ROUNDING = 1e-12  # of a sum in float64


class _Numeric(NamedTuple):
    column: int
    scaled: Callable[[Array], Array]
    mean: float  # after scaling


class Encoding:
    """Cells to finite floats, fitted on the given rows alone.

    A numeric feature is scaled, and a gap takes the mean. A nominal one becomes one-hot: missing
    is a category, and one that those rows lack is all zeros. With ranks, or `flag_gaps`, a numeric
    feature that has gaps gets a 0/1 column for them.
    """

    def __init__(self, data: Data, rows: Array | slice, flag_gaps: bool = False) -> None:
        self.numeric: list[_Numeric] = []
        self.flagged: list[int] = []
        self.seen: dict[int, Array] = {}  # the codes in each nominal column
        numeric_names, flag_names, one_hot_names = [], [], []
        for j, (name, values) in enumerate(data.features.items()):
            x = data.cells[rows, j]
            if values is not None:
                self.seen[j] = np.unique(x)
                one_hot_names += [f"{name}={values[int(code)] or '?'}" for code in self.seen[j]]
                continue
            known = x[~np.isnan(x)]
            scaled = _scaler(known, data.scale)
            self.numeric.append(_Numeric(j, scaled, scaled(known).mean() if len(known) else 0))
            numeric_names.append(name)
            if (flag_gaps or data.scale == "rank") and len(known) < len(x):
                self.flagged.append(j)
                flag_names.append(f"{name} missing")
        self.names = numeric_names + flag_names + one_hot_names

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
    values, counts = np.unique(known, return_counts=True)
    mean_rank = counts.cumsum(dtype=np.int64) - counts / 2
    return partial(_by_rank, values, _by_range(mean_rank[0], np.ptp(mean_rank), mean_rank))


def _by_rank(values: Array, ranks: Array, x: Array) -> Array:
    return np.interp(x, values, ranks)


def _by_range(low: float, span: float, x: Array) -> Array:
    return (x - low) / span
