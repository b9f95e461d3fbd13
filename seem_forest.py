"""The stacked forest: our own method, and not the papers'.

It keeps SEEM's idea, a second level that reads what the first says of every dimension. The first
level is a random forest in which each tree serves all dimensions. The symbols are those of `seem`.
"""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array

from seem import Method, Phi, blocks, check_count, precedence, train
from seem_cart import BATCH, Grower, Trees, sums_between

__all__ = ["StackedForest"]

_TREE_ROWS = 0.63  # a tree's share of the rows: as many distinct ones as a bootstrap would give
_SMALLEST_LEAF = 2  # rows: single rows make the probabilities noisy
_TRIED, _FEWEST_TRIED = 0.3, 2  # a node tries this share of the features, and at least so many
_MOST_TRIED = 20  # more only cost time, unless the table is very wide or mostly zeros
_PROJECTIONS = 3  # of the one-hot labels, in place of all of them: more gained nothing
_POOL, _MASKS = 64, 1024  # projections and sets of features are made once; nodes draw from them


class StackedForest(Method):
    """A random forest, averaged with logistic regressions on its out-of-bag probabilities.

    joint  answer with the likeliest of the label vectors seen in training, for a better exact
           match. False: with each dimension's likeliest class, for a better Hamming score
    """

    def __init__(self, trees: int = 100, seed: int = 0, joint: bool = False) -> None:
        self.trees, self.seed, self.joint = trees, seed, joint

    def _fit(self, X: Array, Y: Array) -> None:
        check_count("trees", self.trees)
        self._ranks = Ranks(X)
        X = self._ranks.of(X)
        self._forest = _Forest(X, Y, self.trees, np.random.default_rng(self.seed))
        # A tree is too sure of its own rows, and g would learn to trust the forest blindly.
        self._g = train(None, np.hstack([X, self._forest.out_of_bag(X)]), list(Y.T))
        self._ties = [1 + 1e-9 * precedence(y) for y in Y.T]  # wider than rounding

    def _proba(self, X: Array) -> list[Array]:
        X = self._ranks.of(X)
        P = self._forest.shares(X)
        Z, first_level = np.hstack([X, P]), np.hsplit(P, self._forest.ends[:-1])
        both = [
            (P_j + g.predict_proba(Z)) * tie
            for P_j, g, tie in zip(first_level, self._g, self._ties, strict=True)
        ]
        return [P_j / P_j.sum(axis=1, keepdims=True) for P_j in both]

    def _predict(self, X: Array) -> Array:
        P, vectors = self._proba(X), self._forest.classes
        if not self.joint:
            return np.column_stack([P_j.argmax(axis=1) for P_j in P])
        log_p = np.log(np.hstack(P) + np.finfo(float).tiny)
        best = [
            log_p[rows, vectors].sum(axis=2).argmax(axis=1)
            for rows in blocks(len(X), BATCH // vectors.size)
        ]
        return vectors[np.concatenate(best)] - np.r_[0, self._forest.ends[:-1]]


class Ranks:
    """Each feature's mean rank among the training rows, scaled to [0, 1]. NaN stays NaN."""

    def __init__(self, X: Array) -> None:
        self.tables = []
        for x in X.T:
            values, counts = np.unique(x[~np.isnan(x)], return_counts=True)
            rank = counts.cumsum() - (counts + counts[:1]) / 2
            self.tables.append((values, rank / rank[-1]) if len(values) > 1 else ([0, 1], [0, 0]))

    def of(self, X: Array) -> Array:
        ranks = np.empty(X.shape)
        for j, table in enumerate(self.tables):
            ranks[:, j] = np.interp(X[:, j], *table)
        return ranks


class _Forest:
    """The first level. Its answers are (n, sum of K_j): the mean class shares of a row's leaves."""

    def __init__(self, X: Array, Y: Array, trees: int, rng: np.random.Generator) -> None:
        # Classes and label vectors are taken in an order that does not depend on their names.
        order = np.column_stack([precedence(y).argsort().argsort()[y] for y in Y.T])
        phi, self.ends = Phi(order), (Y.max(axis=0) + 1).cumsum()
        self.classes = np.empty(phi.inverse.shape, int)  # each label vector's columns of the answer
        self.classes[phi.codes] = Y + np.r_[0, self.ends[:-1]]
        self.prior = np.bincount(self.classes[phi.codes].ravel()) / len(Y)
        # The grower only counts a column's lowest cells, so let that be the commoner end.
        self.sign = np.where((X == 1).sum(axis=0) > (X == 0).sum(axis=0), -1, 1)
        grower, self.batches = _Projected(X * self.sign, phi.inverse, rng), []
        for part in blocks(trees, BATCH // len(X)):
            draws = np.array([rng.permutation(len(X)) for _ in range(trees)[part]])
            inside = draws < round(_TREE_ROWS * len(X))
            rows = np.nonzero(inside)[1].reshape(len(draws), -1)
            self.batches.append((Trees(grower, rows, phi.codes[rows]), ~inside))

    def shares(self, X: Array) -> Array:
        return self._mean(X, [np.ones((len(unseen), len(X)), bool) for _, unseen in self.batches])

    def out_of_bag(self, X: Array) -> Array:
        """For the training rows, from only the trees that did not see each."""
        return self._mean(X, [unseen for _, unseen in self.batches])

    def _mean(self, X: Array, asked: list[Array]) -> Array:
        """Over the trees that are asked of each row; the classes' frequencies if none is."""
        X, total = X * self.sign, np.zeros((len(X), len(self.prior)))
        for (trees, _), mask in zip(self.batches, asked, strict=True):
            roots, rows = np.nonzero(mask)
            leaves = trees.leaves(X, rows, roots)
            for root in range(len(mask)):
                own = slice(*roots.searchsorted([root, root + 1]))
                counts, leaf = trees.counts(leaves[own], self.classes, len(self.prior))
                counts = counts / counts[:, : self.ends[0]].sum(axis=1, keepdims=True)
                total[rows[own]] += counts[leaf]
        n = np.sum([mask.sum(axis=0) for mask in asked], axis=0)[:, None]
        return np.where(n > 0, total / np.maximum(n, 1), self.prior)


class _Projected(Grower):
    """Tries some of the features at each node, and judges a cut by projections of the labels."""

    def __init__(self, X: Array, vectors: Array, rng: np.random.Generator) -> None:
        super().__init__(X, 2 * _SMALLEST_LEAF, _SMALLEST_LEAF)
        self.rng, d = rng, X.shape[1]
        most = max(_MOST_TRIED, d**0.5, _FEWEST_TRIED / max(self.density, 1 / d))
        tried = np.arange(d) < round(np.clip(_TRIED * d, _FEWEST_TRIED, most))
        self.share, self.masks = tried.mean(), rng.permuted(np.tile(tried, (_MASKS, 1)), axis=1)
        self.pool = np.zeros((_POOL, len(vectors)), int)  # whole numbers are summed far faster
        for y in vectors.T:
            self.pool += rng.integers(2**20, size=(_POOL, y.max() + 1))[:, y]

    def tried(self, nodes: int) -> Array:
        return self.masks[self.rng.integers(_MASKS, size=nodes)]

    def spread(self, y: Array, node: Array, order: Array, end: Array, cuts: Array) -> Array:
        sizes, stops, total = np.bincount(node), end[cuts], np.zeros(len(cuts))
        for drawn in self.rng.integers(_POOL, size=(_PROJECTIONS, len(sizes))):
            z = self.pool.take((drawn * self.pool.shape[1])[node] + y)
            z -= (np.add.reduceat(z, sizes.cumsum() - sizes) // sizes)[node]
            total += np.square(sums_between(z.take(order), cuts, stops), dtype=float)
        return total
