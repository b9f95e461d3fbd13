"""Neighbour features: any method, run on X joined with the classes of each row's neighbours.

With plain counts this is KRAM (Jia and Zhang, AAAI 2019). Weighting by distance is our variation.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import ndarray as Array

from seem import BR, Method, Neighbors, one_hot, unfitted

__all__ = ["KRAM"]


class KRAM(Method):
    """Appends K_j statistics of the k nearest training rows to X for each dimension j.

    method    the multi-dimensional method to run on the result; it is copied. None: BR
    weighted  each class's share of the neighbours, weighted by 1 / distance². False: its count
    """

    _keeps_classes = True

    def __init__(self, method: Any = None, k: int = 10, weighted: bool = True) -> None:
        self.method, self.k, self.weighted = method, k, weighted

    def _fit(self, X: Array, Y: Array) -> None:
        self._neighbors, self._labels = Neighbors(X, self.k, Y), one_hot(Y)
        self._method = BR() if self.method is None else unfitted(self.method)
        self._method.fit(self._augment(X, self._neighbors.of()), Y)  # no row is its own neighbour

    def _predict(self, X: Array) -> Array:
        Y = self._method.predict(self._augment(X, self._neighbors.of(X)))
        return np.reshape(Y, (len(X), -1))

    def _proba(self, X: Array) -> list[Array]:
        P = self._method.predict_proba(self._augment(X, self._neighbors.of(X)))
        return P if isinstance(P, list) else [P]

    def _augment(self, X: Array, N: Array) -> Array:
        weight = np.ones(N.shape)
        if self.weighted:
            squared = self._neighbors.squared_distances(X, np.indices(N.shape)[0], N)
            # Taken relative to the nearest, so neighbours at distance 0 share all the weight.
            np.divide(squared[:, :1], squared, out=weight, where=squared > 0)
            weight /= weight.sum(axis=1, keepdims=True)
        statistics = sum(w[:, None] * self._labels[n] for w, n in zip(weight.T, N.T, strict=True))
        return np.hstack([X, statistics])
