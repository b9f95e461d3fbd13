"""The stacked forest: our own method, and not the papers'. The symbols are those of `seem`.

It keeps SEEM's idea, a second level that reads what the first says of every dimension:

1. Replace each feature by its rank.
2. Grow a random forest in which each tree serves all the dimensions. A row's class probabilities P
   are the mean of the class shares in its leaves; for a training row, in the trees that lack it.
3. For each dimension, train a logistic regression g on the ranks and P.
4. Answer with the mean of P and g's probabilities.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import BLOCK, Method, Phi, RankScale, blocks, check_count, precedence, seeded, train
from seem_cart import BATCH, Grower, Level, RankedTable, Runs, Trees, sums_between

__all__ = ["StackedForest"]

_TREE_ROWS = 0.63  # a tree's share of the rows: as many distinct ones as a bootstrap would give
_SMALLEST_LEAF = 2  # rows: single rows make the probabilities noisy
_TRIED = 0.3  # a node tries this share of the features
_FEWEST_TRIED = 2  # with one, it has no choice
_MOST_TRIED = 20  # more only cost time, unless the table is very wide or mostly zeros
_PROJECTIONS = 3  # of the one-hot labels, in place of all of them: more gained nothing
_POOL = 64  # projections are made once, and each node draws from them
_MASKS = 1024  # and so are the sets of features to try
_SORTED_CELLS = 2**17  # at a time: with fewer, the threads mostly wait for Python's lock
_THREADS = 4  # at most, since each holds a batch in memory


class StackedForest(Method):
    """A random forest, averaged with logistic regressions on its out-of-bag probabilities.

    joint  answer with the likeliest of the label vectors seen in training, for a better exact
           match. False: with each dimension's likeliest class, for a better Hamming score
    """

    def __init__(self, trees: int = 100, seed: int = 0, joint: bool = False) -> None:
        self.trees = trees
        self.seed = seed
        self.joint = joint

    def _fit(self, X: Array, Y: Array) -> None:
        check_count("trees", self.trees)
        self._scales = [RankScale(x) for x in X.T]
        X = self._ranks(X)
        self._forest = _Forest(X, Y, self.trees, seeded(self.seed))
        # A tree is too sure of its own rows, and g would learn to trust the forest blindly.
        P = self._forest.shares(X, out_of_bag=True)
        self._forest.forget_rows()
        self._g = train(None, np.hstack([X, P]), list(Y.T))
        self._ties = [1 + 1e-9 * precedence(y) for y in Y.T]  # wider than rounding

    def _ranks(self, X: Array) -> Array:
        return np.column_stack([scale(x) for scale, x in zip(self._scales, X.T, strict=True)])

    def _proba(self, X: Array) -> list[Array]:
        X = self._ranks(X)
        P = self._forest.shares(X, out_of_bag=False)
        Z = np.hstack([X, P])
        first_level = np.hsplit(P, self._forest.starts[1:])
        means = []
        for P_j, g, tie in zip(first_level, self._g, self._ties, strict=True):
            both = (P_j + g.predict_proba(Z)) * tie
            means.append(both / both.sum(axis=1, keepdims=True))
        return means

    def _predict(self, X: Array) -> Array:
        P = self._proba(X)
        if self.joint:
            return _likeliest(np.hstack(P), self._forest.columns) - self._forest.starts
        return np.column_stack([P_j.argmax(axis=1) for P_j in P])


def _likeliest(P: Array, vectors: Array) -> Array:
    """For each row p of P, the row v of `vectors` with the largest `p[v].prod()`.

    Its logarithm is log(p) times v's one-hot form, so a matrix product scores many vectors at once.
    """
    log_P = np.log(P + np.finfo(float).tiny)
    best = np.zeros(len(P), np.int64)
    best_score = np.full(len(P), -np.inf)
    for part in blocks(len(vectors), BLOCK // max(P.shape)):
        one_hot = np.zeros((len(vectors[part]), P.shape[1]))
        np.put_along_axis(one_hot, vectors[part], 1, axis=1)
        scores = log_P @ one_hot.T
        winner = scores.argmax(axis=1)
        score = scores[np.arange(len(P)), winner]
        better = score > best_score
        best[better] = part.start + winner[better]
        best_score[better] = score[better]
    return vectors[best]


# -------------------------------------------------------------------------------- The first level


class _Batch(NamedTuple):
    """Trees that were grown together."""

    trees: Trees
    unseen: Array  # (trees, m): the training rows that each was not grown on


class _Forest:
    """A tree's label is a whole label vector. An answer has a column for each class of each Y_j."""

    def __init__(self, X: Array, Y: Array, trees: int, rng: np.random.Generator) -> None:
        # The label vectors are numbered in an order that does not depend on the classes' names.
        standing = [precedence(y).argsort().argsort() for y in Y.T]
        phi = Phi(np.column_stack([own[y] for own, y in zip(standing, Y.T, strict=True)]))
        K = Y.max(axis=0) + 1
        self.starts = K.cumsum(dtype=np.int64) - K  # each dimension's first column
        self.columns = np.empty(phi.inverse.shape, np.int64)  # of each label vector's classes
        self.columns[phi.codes] = self.starts + Y
        self.prior = np.bincount((self.starts + Y).ravel()) / len(Y)

        # The grower skips a column's lowest cells, so let the commoner end be the low one.
        mostly_high = (X == 1).sum(axis=0) > (X == 0).sum(axis=0)
        self.sign = np.where(mostly_high, -1, 1)
        table = RankedTable(X * self.sign)
        masks = _feature_masks(table, rng)
        pool = _projections(phi.inverse, rng)

        def grow(order: tuple[int, int]) -> _Batch:
            count, seed = order
            own_rng = np.random.default_rng(seed)
            draws = np.array([own_rng.permutation(len(X)) for _ in range(count)])
            seen = draws < round(_TREE_ROWS * len(X))
            rows = np.array([np.flatnonzero(own) for own in seen])
            grower = _RandomGrower(table, masks, pool, own_rng)
            return _Batch(Trees(grower, rows, phi.codes[rows]), ~seen)

        # Neither the batches nor their seeds depend on the cores, and so the answer does not.
        counts = _batch_sizes(trees, len(X))
        seeds = rng.integers(2**63, size=len(counts), dtype=np.int64)
        self.batches = list(_on_threads(grow, list(zip(counts, seeds, strict=True))))

    def forget_rows(self) -> None:
        """A stored forest needs only the length of each mask, which is its count of trees."""
        self.batches = [_Batch(trees, unseen[:, :0].copy()) for trees, unseen in self.batches]

    def shares(self, X: Array, out_of_bag: bool) -> Array:
        """The mean class shares of each row's leaves, or the classes' frequencies if it has none.

        out_of_bag  X is the training rows, and each is given only to the trees that did not see it
        """
        X = np.ascontiguousarray(X * self.sign)
        q = len(self.starts)

        def summed(batch: _Batch) -> Array:
            asked = batch.unseen if out_of_bag else np.ones((len(batch.unseen), len(X)), bool)
            roots, rows = np.nonzero(asked)
            leaves = batch.trees.leaves(X, rows, roots)
            bounds = roots.searchsorted(np.arange(len(asked) + 1))
            total = np.zeros((len(X), len(self.prior)))
            for start, stop in zip(bounds[:-1], bounds[1:], strict=True):  # tree by tree
                counts, leaf = batch.trees.counts(leaves[start:stop], self.columns, len(self.prior))
                leaf_sizes = counts.sum(axis=1, keepdims=True) / q  # a row counts in each dimension
                total[rows[start:stop]] += (counts / leaf_sizes)[leaf]
            return total

        total = np.zeros((len(X), len(self.prior)))
        for batch_total in _on_threads(summed, self.batches):
            total += batch_total
        trees_asked = np.round(total.sum(axis=1, keepdims=True) / q)  # each adds 1 to a dimension
        return np.where(trees_asked > 0, total / np.maximum(trees_asked, 1), self.prior)


def _batch_sizes(trees: int, m: int) -> list[int]:
    """Batches of up to about BATCH rows. Unless trees are few, an even number, for two cores."""
    batches = 2 * int(np.ceil(trees * m / BATCH / 2))
    return [len(part) for part in np.array_split(np.arange(trees), min(batches, trees))]


def _on_threads(job: Callable, items: Sequence[Any]) -> Iterator[Any]:
    """`job(item)` for each item. NumPy lets other threads run while it works on a large array."""
    with ThreadPoolExecutor(min(_THREADS, _usable_cores())) as threads:
        yield from threads.map(job, items)


def _usable_cores() -> int:
    """Those that this process may run on, where the system tells; else the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _feature_masks(table: RankedTable, rng: np.random.Generator) -> Array:
    """Random sets of features for a node to try, as rows of truth values."""
    d = table.X.shape[1]
    enough_if_sparse = _FEWEST_TRIED / max(table.density, 1 / d)  # to find so many that vary
    most = max(_MOST_TRIED, d**0.5, enough_if_sparse)
    tried = round(np.clip(_TRIED * d, _FEWEST_TRIED, most))
    masks = np.tile(np.arange(d) < tried, (_MASKS, 1))
    return rng.permuted(masks, axis=1)


def _projections(vectors: Array, rng: np.random.Generator) -> Array:
    """(projections, vectors): give each class a random number, and each vector its classes' sum."""
    pool = np.zeros((_POOL, len(vectors)), np.int64)  # whole numbers are summed far faster
    for y in vectors.T:
        numbers = rng.integers(2**20, size=(_POOL, y.max() + 1), dtype=np.int64)
        pool += numbers[:, y]
    return pool


class _RandomGrower(Grower):
    """Tries some of the features at each node, and judges a cut by projections of the labels."""

    def __init__(
        self, table: RankedTable, masks: Array, pool: Array, rng: np.random.Generator
    ) -> None:
        super().__init__(
            table,
            smallest_node=2 * _SMALLEST_LEAF,
            smallest_leaf=_SMALLEST_LEAF,
            share=masks[0].mean(),
            sorted_cells=_SORTED_CELLS,
        )
        self.masks = masks
        self.pool = pool
        self.rng = rng

    def tried(self, nodes: int) -> Array:
        return self.masks[self.rng.integers(_MASKS, size=nodes)]

    def weighted_gains(self, level: Level, runs: Runs, cuts: Array) -> Array:
        """The square of a random projection of S is, on average, a fixed multiple of |S|²."""
        stops = runs.end[cuts]
        total = np.zeros(len(cuts))
        for _ in range(_PROJECTIONS):
            drawn = self.rng.integers(_POOL, size=len(level.sizes))  # a projection for each node
            z = self.pool[drawn[level.node], level.y]
            mean = np.add.reduceat(z, level.starts) // level.sizes
            z -= mean[level.node]
            S = sums_between(z[runs.row], cuts, stops)
            total += np.square(S, dtype=float)
        return total
