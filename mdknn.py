"""MD-KNN: an instance-based approach for multi-dimensional classification (Jia and Zhang, 2020).

Steps (I) to (III) are numbered as on the authors' slides; the symbols are those of `seem`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray as Array

from seem import (
    Method,
    Neighbors,
    Phi,
    Trainable,
    by_dimension,
    choose_pairs,
    one_hot,
    sum_over,
    train,
)

__all__ = ["MDKNN", "ThreeSteps"]


class ThreeSteps:
    """MD-KNN on class codes. `L(X, targets)` trains one classifier on X for each target."""

    def __init__(self, X: Array, Y: Array, L: Callable, k: int, pairs: list[tuple[int, int]]):
        self.pairs = pairs
        self.neighbors = self.neighbors_in(X, Y, k)
        self.one_hot = [one_hot(y[:, None]) for y in Y.T]  # each (m, K_j)
        delta = self.delta(self.neighbors.of())

        # Step (II): g_rs learns the pair's combinations from the pair's counts, (m, K_r + K_s).
        self.phi = [Phi(Y[:, [r, s]]) for r, s in pairs]
        self.g = []
        for (r, s), phi in zip(pairs, self.phi, strict=True):
            (g_rs,) = L(np.hstack([delta[r], delta[s]]), [phi.codes])
            self.g.append(g_rs)

        # right[j][i, p] is true if the p-th pair of dimension j gives training row i its label.
        self.right = [y_hat == Y[:, [j]] for j, y_hat in enumerate(self.y_hat(delta))]  # (m, q - 1)

        # The slides give no tie rule. As in the authors' code, the pair that is right on more
        # training rows comes first, and then the earlier pair.
        self.order = [np.argsort(-right.sum(axis=0), kind="stable") for right in self.right]

    def neighbors_in(self, X: Array, Y: Array, k: int) -> Any:
        """A search of X, whose `of(queries)` gives the (n, k) nearest rows."""
        return Neighbors(X, k, Y)

    def delta(self, N: Array) -> list[Array]:
        """Step (I): for each dimension, how many of the neighbours are in each class."""
        return [sum_over(N, labels).astype(float) for labels in self.one_hot]  # each (n, K_j)

    def y_hat(self, delta: list[Array]) -> list[Array]:
        """Step (II): for each dimension, the labels that its pair classifiers give it."""
        answers = []
        for (r, s), g_rs, phi in zip(self.pairs, self.g, self.phi, strict=True):
            combination = g_rs.predict(np.hstack([delta[r], delta[s]]))  # (n,)
            answers.append(phi.inverse[combination])  # (n, 2)
        return by_dimension(answers, self.pairs, len(delta[0]))  # each (n, q - 1)

    def predict(self, X: Array) -> Array:
        """Step (III): trust the pair classifier that is right on the most neighbours."""
        N = self.neighbors.of(X)
        answers = self.y_hat(self.delta(N))
        Y = []
        for y_hat, right, order in zip(answers, self.right, self.order, strict=True):
            best = order[sum_over(N, right)[:, order].argmax(axis=1)]  # (n,)
            Y.append(y_hat[np.arange(len(X)), best])
        return np.column_stack(Y)


class MDKNN(Method):
    """Pair classifiers over neighbours' class counts. The arguments are those of `SEEM`.

    To change a step, subclass `ThreeSteps`, and name it as `algorithm` in a subclass of MDKNN.
    """

    algorithm: Callable[..., ThreeSteps] = ThreeSteps

    def __init__(
        self, learner: Trainable | None = None, k: int = 10, partners: int | None = None
    ) -> None:
        self.learner = learner
        self.k = k
        self.partners = partners

    def _fit(self, X: Array, Y: Array) -> None:
        self.pairs_ = choose_pairs(Y, self.partners) or [(0, 0)]  # a lone dimension pairs itself
        self._model = self.algorithm(X, Y, partial(train, self.learner), self.k, self.pairs_)

    def _predict(self, X: Array) -> Array:
        return self._model.predict(X)
