"""Typed cells to the finite floats that a method takes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import RankScale
from seem_io.features import Features, commonest_first

SCALES = "range", "rank", "none"

# A linear learner would extrapolate a date without end. So a number that is scaled by its range
# may pass [0, 1] by only so much. On real tables, 0 cut true trends short, and 1 gained little.
_OVERSHOOT = 0.25
_ROUNDING = 1e-12  # of a sum in float64


class _Numeric(NamedTuple):
    column: int
    scaled: Callable[[Array], Array]
    mean: float  # after scaling


class _Column(NamedTuple):
    """One of X."""

    name: str
    feature: int


class Encoding:
    """Fitted on the cells of these features alone.

    A numeric feature is scaled, in one way or two; a gap takes the mean, and a 0/1 column says
    where. A nominal one becomes one-hot: missing is a category, and one that is absent or too rare
    is all zeros.
    """

    def __init__(self, training: Features) -> None:
        self.numeric: list[_Numeric] = []
        self.flagged: list[int] = []
        self.seen: dict[int, Array] = {}  # the codes in each nominal column
        numbers: list[_Column] = []
        flags: list[_Column] = []
        one_hot: list[_Column] = []
        for j, (name, values) in enumerate(training.features.items()):
            x = training.cells[:, j]
            if values is not None:
                most = training.most_values.get(name)  # old stored data keeps all
                commonest = commonest_first(x.astype(np.int64))[:most]
                self.seen[j] = np.sort(commonest)
                for code in self.seen[j]:
                    one_hot.append(_Column(f"{name}={values[code] or '?'}", j))
                continue
            known = x[~np.isnan(x)]
            for name_in_X, scale in _scales_of(training, name).items():
                scaled = _scaler(known, scale, overshoot_of(training, name))
                mean = scaled(known).mean() if len(known) else 0
                self.numeric.append(_Numeric(j, scaled, mean))
                numbers.append(_Column(name_in_X, j))
            if training.flags_gaps and len(known) < len(x):
                self.flagged.append(j)
                flags.append(_Column(f"{name} missing", j))
        columns = numbers + flags + one_hot
        self.names = [column.name for column in columns]
        self.feature_of = np.array([column.feature for column in columns])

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


def _scales_of(training: Features, name: str) -> dict[str, str]:
    """The name and the scale of each column that a numeric feature has in X.

    Ranks spread out the cells that far-out ones would flatten. But they hide how far out those
    are, and that may mark a rare class, such as a sensor's faults. So the range is kept too.
    """
    if name not in training.ranked:
        return {name: training.scale}
    if not training.keeps_range:
        return {name: "rank"}
    return {name: "rank", f"{name} by range": "range"}


def _scaler(known: Array, scale: str, overshoot: float) -> Callable[[Array], Array]:
    """A function that takes the known values of a feature onto [0, 1], unless its scale is none."""
    if scale == "none":
        return np.asarray
    span = np.ptp(known) if len(known) else 0
    if span == 0 or span < min(1, _ROUNDING * abs(known).max()):
        return np.zeros_like  # rounding noise is not stretched to [0, 1]
    if scale == "range":
        return partial(_by_range, known.min(), span, overshoot=overshoot)
    return RankScale(known)


def overshoot_of(training: Features, name: str) -> float:
    """How far a new number may lie outside the training range, as a share of that range."""
    of_range = _OVERSHOOT if training.holds_numbers else np.inf
    by_scale = {"range": of_range, "rank": 0, "none": np.inf}
    scales = _scales_of(training, name).values()
    return max(by_scale[scale] for scale in scales)


def _by_range(low: float, span: float, x: Array, overshoot: float = np.inf) -> Array:
    """An encoder from before 0.9.0 gives no `overshoot`."""
    scaled = (x - low) / span
    return scaled.clip(-overshoot, 1 + overshoot)
