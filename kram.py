"""Neighbour features: any method, run on X joined with the classes of each row's neighbours.

With plain counts this is KRAM (Jia and Zhang, AAAI 2019). Weighting by distance is our variation.
"""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from baselines import BR, _one_hot
from seem import _Array, _Method, _Neighbors

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["KRAM"]


class KRAM(_Method):
    """Appends K_j statistics of the k nearest training rows to X for each dimension j.

    method    the multi-dimensional method to run on the result; it is copied. None: BR
    weighted  each class's share of the neighbours, weighted by 1 / distance². False: its count
    """

    def __init__(self, method: Any = None, k: int = 10, weighted: bool = True) -> None:
        self.method = method
        self.k = k
        self.weighted = weighted

    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        """Learn from (m, d) numbers and (m, q) labels of any type."""
        X, Y = self._begin_fit(X, Y)
        self._neighbors = _Neighbors(X, self.k)
        self._labels = _one_hot(Y, Y.max(axis=0) + 1)  # (m, sum of K_j)
        self._method = self._default_part() if self.method is None else copy.deepcopy(self.method)
        self._method.fit(self._augment(X, self._neighbors.of()), Y)  # no row is its own neighbour
        return self._end_fit()

    def _predict(self, X: _Array) -> _Array:
        return self._method.predict(self._augment(X, self._neighbors.of(X)))

    def _augment(self, X: _Array, N: _Array) -> _Array:
        weight = np.ones(N.shape)
        if self.weighted:
            i = np.arange(len(X)).repeat(N.shape[1])
            squared = self._neighbors.distances(X, i, N.ravel()).reshape(N.shape)
            # Taken relative to the nearest, so neighbours at distance 0 share all the weight.
            np.divide(squared[:, :1], squared, out=weight, where=squared > 0)
            weight /= weight.sum(axis=1, keepdims=True)
        statistics = sum(w[:, None] * self._labels[n] for w, n in zip(weight.T, N.T, strict=True))
        return np.hstack([X, statistics])

    def _default_part(self) -> BR:
        return BR()
