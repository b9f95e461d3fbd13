"""The CART learner: a Gini tree, unpruned, grown until a node is pure or has under 10 rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from seem import _Array, _blocks, _check_count, _check_query, _check_single_target, _Estimator

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["CART"]


class CART(_Estimator):
    """A classification tree. Of equally good splits it takes the first feature's lowest."""

    def __init__(self, min_samples_split: int = 10) -> None:
        self.min_samples_split = min_samples_split

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (m, d) numbers and m labels of any type."""
        X, self.classes_, y = _check_single_target(self, X, y)
        _check_count("min_samples_split", self.min_samples_split)
        m, d = X.shape
        y = y.astype(np.min_scalar_type(y.max()))  # NumPy sorts small integers in linear time
        columns, goes_left = X.T.copy(), np.empty(m, bool)
        feature, threshold = np.zeros(2 * m, int), np.zeros(2 * m)
        label, left = np.zeros(2 * m, int), np.zeros(2 * m, int)  # left: 0 in a leaf; right: + 1

        # A node waits with the features that may vary in it, and its rows sorted by each of them.
        nodes, waiting = 1, [(0, np.arange(d), columns.argsort(axis=1))]
        while waiting:
            node, features, order = waiting.pop()
            counts, n = np.bincount(y[order[0]]), order.shape[1]
            label[node] = counts.argmax()
            if n < self.min_samples_split or counts.max() == n:
                continue
            varies = columns[features, order[:, 0]] < columns[features, order[:, -1]]
            if not varies.any():
                continue
            features, order = features[varies], order[varies]
            f, i = _best_split(columns, y, counts, features, order)
            low, high = columns[features[f], order[f, i : i + 2]]
            feature[node], left[node] = features[f], nodes
            threshold[node] = min((low + high) / 2, np.nextafter(high, low))
            goes_left[order[f]] = np.arange(n) <= i
            side = goes_left.take(order).ravel()
            for rows in (order.compress(side), order.compress(~side)):
                waiting.append((nodes, features, rows.reshape(len(features), -1)))
                nodes += 1
        self._tree = [a[:nodes].copy() for a in (feature, threshold, left, label)]
        self._fitted = True
        return self

    def predict(self, X: ArrayLike) -> _Array:
        """The label of each row of X."""
        X = _check_query(self, X)
        feature, threshold, left, label = self._tree
        node, rows = np.zeros(len(X), int), np.arange(len(X))
        while len(rows := rows[left[node[rows]] > 0]):  # all rows descend a level at a time
            at = node[rows]
            node[rows] = left[at] + (X[rows, feature[at]] > threshold[at])
        return self.classes_[label[node]]


def _best_split(
    columns: _Array, y: _Array, counts: _Array, features: _Array, order: _Array
) -> tuple[int, int]:
    """The (f, i) for which cutting order[f] after place i leaves the least Gini impurity.

    With L and R the class counts on each side, that is the largest |L|² / n_L + |R|² / n_R.
    Moving left a row whose class is already there c times adds 2c + 1 to |L|², and
    |R|² = |counts|² - 2 counts·L + |L|². Both are running sums, so many classes cost nothing.
    """
    n = order.shape[1]
    n_left = np.arange(1.0, n)
    growth = 2.0 * (np.arange(n) - np.repeat(counts.cumsum() - counts, counts)) + 1
    best = (-1.0, 0, 0)
    for part in _blocks(len(order), 2**15 // n):  # as many features as stay in the cache
        rows = order[part]
        labels, L2 = y.take(rows), np.empty(rows.shape)
        L2[np.arange(len(rows))[:, None], labels.argsort(axis=1, kind="stable")] = growth
        L2 = L2.cumsum(axis=1)[:, :-1]
        R2 = (-2.0 * counts).take(labels).cumsum(axis=1)[:, :-1] + L2 + counts @ counts
        purity = L2 / n_left + R2 / n_left[::-1]
        values = columns.take(rows + features[part, None] * columns.shape[1])
        purity *= values[:, 1:] > values[:, :-1]  # no cut between equal values
        f, i = divmod(int(purity.argmax()), n - 1)
        if purity[f, i] > best[0]:
            best = (purity[f, i], part.start + f, i)
    return best[1:]
