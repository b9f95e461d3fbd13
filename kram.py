"""Neighbour features: any method, run on X joined with the classes of each row's neighbours.

With plain counts this is KRAM (Jia and Zhang, AAAI 2019). Weighting by distance is our variation.
"""

from typing import Any

import numpy as np
from numpy import ndarray as Array

from seem import (
    BR,
    Method,
    Neighbors,
    Trainable,
    check_predicts,
    check_trainable,
    has_probabilities,
    one_hot,
    unfitted,
)

__all__ = ["KRAM"]


class KRAM(Method):
    """Appends K_j statistics of the k nearest training rows to X for each dimension j.

    method    the multi-dimensional method to run on the result; it is copied. None: BR
    weighted  each class's share of the neighbours, weighted by 1 / distance². False: its count
    """

    _keeps_classes = True

    def __init__(self, method: Trainable | None = None, k: int = 10, weighted: bool = True) -> None:
        self.method = method
        self.k = k
        self.weighted = weighted

    def _default_part(self) -> BR:
        return BR()

    def _fit(self, X: Array, Y: Array) -> None:
        method = self._default_part() if self.method is None else self.method
        check_trainable("method", method)
        self._neighbors = Neighbors(X, self.k, Y)
        self._labels = one_hot(Y)
        statistics = self._statistics(None)  # no training row is its own neighbour
        self._method = unfitted(method)
        self._method.fit(np.hstack([X, statistics]), Y)
        check_predicts(self._method)

    def _predict(self, X: Array) -> Array:
        Y = self._method.predict(np.hstack([X, self._statistics(X)]))
        return np.reshape(Y, (len(X), -1))

    @property
    def _proba(self) -> Any:
        return self._proba_of_method if has_probabilities(self.method) else None

    def _proba_of_method(self, X: Array) -> list[Array]:
        P = self._method.predict_proba(np.hstack([X, self._statistics(X)]))
        return P if isinstance(P, list) else [P]

    def _statistics(self, X: Array | None) -> Array:
        """(n, sum of K_j): the weight of each class among the neighbours."""
        N, distances = self._neighbors.with_distances(X)
        weight = np.ones(N.shape)
        if self.weighted:
            # Taken relative to the nearest, so neighbours at distance 0 share all the weight.
            closeness = np.divide(distances[:, :1], distances, out=weight, where=distances > 0)
            weight = closeness**2 / (closeness**2).sum(axis=1, keepdims=True)
        statistics = np.zeros((len(N), self._labels.shape[1]))
        for i in range(self.k):
            statistics += weight[:, [i]] * self._labels[N[:, i]]
        return statistics
