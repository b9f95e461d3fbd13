"""MD-KNN: an instance-based approach for multi-dimensional classification (Jia and Zhang, 2020).

Steps (I) to (III) are numbered as on the authors' slides; the symbols are those of `seem`.
The slides give no tie rule for step (III). We prefer the pair classifier that is more often
right on the whole training set, then the first pair.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from seem import (
    _Array,
    _ask,
    _by_dimension,
    _choose_pairs,
    _Method,
    _Neighbors,
    _Phi,
    _sum_over,
    _train,
)

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["MDKNN"]


class MDKNN(_Method):
    """Pair classifiers over neighbours' class counts. The arguments are those of `SEEM`."""

    def __init__(self, learner: Any = None, k: int = 10, partners: int | None = None) -> None:
        self.learner = learner
        self.k = k
        self.partners = partners

    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        """Learn from (m, d) numbers and (m, q) labels of any type."""
        X, Y = self._begin_fit(X, Y)
        self._neighbors = _Neighbors(X, self.k)
        self._one_hot = [y[:, None] == np.arange(y.max() + 1) for y in Y.T]  # each (m, K_j)
        delta = self._counts(self._neighbors.of())

        # Step (II): g_rs learns the pair's joint class from the pair's counts.
        self.pairs_ = _choose_pairs(Y, self.partners) or [(0, 0)]  # a lone dimension pairs itself
        self._g, self._phi_inverse = [], []
        for r, s in self.pairs_:
            phi = _Phi(Y[:, [r, s]])
            self._g += _train(self.learner, np.hstack([delta[r], delta[s]]), [phi.codes])
            self._phi_inverse.append(phi.inverse)

        self._right = [y_hat == Y[:, [j]] for j, y_hat in enumerate(self._pairwise(delta))]
        self._accuracy = [right.mean(axis=0) for right in self._right]  # each (q - 1,)
        return self._end_fit()

    def _predict(self, X: _Array) -> _Array:
        N = self._neighbors.of(X)
        Y = np.empty((len(X), len(self.classes_)), int)
        for j, y_hat in enumerate(self._pairwise(self._counts(N))):
            # Step (III): trust the pair classifier that is right on the most neighbours.
            merit = _sum_over(N, self._right[j]) + self._accuracy[j] / 2  # (n, q - 1)
            Y[:, j] = y_hat[np.arange(len(X)), merit.argmax(axis=1)]
        return Y

    def _counts(self, N: _Array) -> list[_Array]:
        """Step (I): for each dimension, how many of the neighbours are in each class, (n, K_j)."""
        return [_sum_over(N, one_hot).astype(float) for one_hot in self._one_hot]

    def _pairwise(self, delta: list[_Array]) -> list[_Array]:
        """Step (II): for each dimension, the labels its pair classifiers give it, (n, q - 1)."""
        answers = [
            phi_inverse[_ask(g, np.hstack([delta[r], delta[s]]))]
            for (r, s), g, phi_inverse in zip(self.pairs_, self._g, self._phi_inverse, strict=True)
        ]
        return _by_dimension(answers, self.pairs_, len(delta[0]), len(delta))
