"""The CART learner, and the tree grower that it shares with the stacked forest.

Python is slow for each node and NumPy is quick for each level, so many trees grow together, a
level at a time. A level's rows are kept in one array, node after node.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy import ndarray as Array

from seem import CACHE, Learner, blocks, check_count, precedence

__all__ = ["CART"]

BATCH = 2**18  # rows of all the trees that grow together: enough to fill their last levels
_FEATURES = 8  # searched at a time in a node too large for the cache; each part reads its labels
_READ = 0.05  # the cost of a cell that is only read, beside one that is sorted


class CART(Learner):
    """A Gini tree, unpruned. Of equally good cuts it takes the first feature's lowest."""

    _trees: Trees
    _root: int
    _tie: Array

    def __init__(self, min_samples_split: int = 10) -> None:
        self.min_samples_split = min_samples_split

    def _solve(self, X: Array, targets: list[Array]) -> Iterator[dict[str, Any]]:
        check_count("min_samples_split", self.min_samples_split)
        grower = _Gini(X, self.min_samples_split)
        for part in blocks(len(targets), BATCH // len(X)):
            y = np.array(targets[part])
            trees = Trees(grower, np.indices(y.shape)[1], y)
            for root, labels in enumerate(y):
                yield {"_trees": trees, "_root": root, "_tie": precedence(labels)}

    def _counts(self, X: Array) -> tuple[Array, Array]:
        """The class counts of the leaves that X reaches, and which is each row's."""
        leaves = self._trees.leaves(X, np.arange(len(X)), np.full(len(X), self._root))
        return self._trees.counts(leaves, np.arange(len(self._tie))[:, None], len(self._tie))

    def _predict(self, X: Array) -> Array:
        counts, leaf = self._counts(X)
        return (counts + self._tie).argmax(axis=1)[leaf, None]

    def _proba(self, X: Array) -> list[Array]:
        counts, leaf = self._counts(X)
        counts *= 1 + 1e-12 * self._tie  # so that the largest is the class that `predict` gives
        return [(counts / counts.sum(axis=1, keepdims=True))[leaf]]


class Trees:
    """Tree t is grown on `rows[t]`, whose labels are `y[t]`, and its root is node t."""

    def __init__(self, grower: Grower, rows: Array, y: Array) -> None:
        levels, ended, first, K = [], [], 0, y.max() + 1
        sizes, rows, y = np.full(len(rows), rows.shape[1]), rows.ravel(), y.ravel()
        while n := len(sizes):
            feature, threshold = grower.cuts(rows, y, sizes)
            cut, node = feature >= 0, np.arange(n).repeat(sizes)
            ended.append(((first + node) * K + y)[~cut[node]])
            high = grower.X.take(rows * grower.X.shape[1] + feature[node]) > threshold[node]
            order = np.r_[np.flatnonzero(cut[node] & ~high), np.flatnonzero(cut[node] & high)]
            n_high = np.bincount(node[high], minlength=n)[cut]
            sizes, rows, y = np.r_[sizes[cut] - n_high, n_high], rows[order], y[order]
            first += n  # the next level holds all the low children, and then all the high
            children = (first + cut.cumsum()[:, None] - 1 + [0, len(n_high)]) * cut[:, None]
            levels.append((feature.astype(np.int32), threshold, children.astype(np.int32)))
        self.feature, self.threshold, self.children = map(np.concatenate, zip(*levels, strict=True))

        # Each leaf keeps its distinct labels and their counts: a table of all would be mostly 0.
        keys, count = np.unique(np.concatenate(ended), return_counts=True)
        self.start = np.r_[0, np.bincount(keys // K, minlength=first).cumsum()].astype(np.int32)
        self.label, self.count = (keys % K).astype(np.int32), count.astype(np.int32)

    def leaves(self, X: Array, rows: Array, roots: Array) -> Array:
        """The leaf that each of those rows of X reaches from its root."""
        node, going, cells = roots.copy(), np.arange(len(rows)), np.ascontiguousarray(X)
        while len(going := going[self.feature.take(node[going]) >= 0]):
            at = node[going]
            high = cells.take(rows[going] * X.shape[1] + self.feature.take(at)) > self.threshold[at]
            node[going] = self.children.take(2 * at + high)
        return node

    def counts(self, leaves: Array, classes: Array, K: int) -> tuple[Array, Array]:
        """(distinct leaves, K) counts, label y counting for `classes[y]`; and each leaf's row."""
        distinct, which = np.unique(leaves, return_inverse=True)
        sizes = self.start[distinct + 1] - self.start[distinct]
        held = _spans(self.start[distinct], sizes)
        cells = (np.arange(len(sizes)) * K).repeat(sizes)[:, None] + classes[self.label[held]]
        weights = self.count[held].repeat(classes.shape[1])
        return np.bincount(cells.ravel(), weights, len(sizes) * K).reshape(-1, K), which


class Grower:
    """Finds each node's cut: the one that most reduces the variance of its one-hot labels.

    That reduction is n |S|² / (n_low n_high), where S sums the labels on the high side, each
    less the node's mean. So the cells at a column's minimum, which are most of a one-hot column,
    are never sorted: they are only counted, as the rest of the node.
    """

    share = 1.0  # of the features, that a node tries

    def __init__(self, X: Array, smallest_node: int, smallest_leaf: int = 1) -> None:
        self.X = np.ascontiguousarray(X)
        self.smallest_node, self.smallest_leaf = smallest_node, smallest_leaf
        self.ranks = np.empty(X.shape, np.min_scalar_type(len(X)))
        for j, x in enumerate(X.T):
            self.ranks[:, j] = np.unique(x, return_inverse=True)[1]
        self.lowest, self.density = X.min(axis=0), np.count_nonzero(self.ranks) / X.size

    def tried(self, nodes: int) -> Array:
        """(nodes, d): the features that each node may cut."""
        return np.ones((nodes, self.X.shape[1]), bool)

    def spread(self, y: Array, node: Array, order: Array, end: Array, cuts: Array) -> Array:
        """n² |S|² for each c in `cuts`, whose high side is the rows `order[c : end[c]]`."""
        raise NotImplementedError

    def cuts(self, rows: Array, y: Array, sizes: Array) -> tuple[Array, Array]:
        """Each node's feature (-1 for a leaf) and threshold."""
        n, d, starts = len(sizes), self.X.shape[1], sizes.cumsum() - sizes
        best, feature, threshold = np.full(n, -np.inf), np.full(n, -1), np.zeros(n)
        mixed = np.minimum.reduceat(y, starts) < np.maximum.reduceat(y, starts)
        waiting = np.flatnonzero(mixed & (sizes >= self.smallest_node))
        cells = int(CACHE / (self.density * self.share + _READ))  # searched at a time
        for nodes in _chunks(waiting, sizes[waiting], cells // d + 1):
            own, tried = _spans(starts[nodes], sizes[nodes]), self.tried(len(nodes))
            chunk = rows[own], y[own], sizes[nodes], self.ranks.take(rows[own], axis=0), tried
            for part in blocks(d, max(2 * cells // len(own), _FEATURES)):
                i, gain, f, t = self._search(*chunk, part)
                better = gain > best[nodes[i]]
                at = nodes[i][better]
                best[at], feature[at], threshold[at] = gain[better], f[better], t[better]
        return feature, threshold

    def _search(
        self, rows: Array, y: Array, sizes: Array, ranks: Array, tried: Array, part: slice
    ) -> tuple:
        """The nodes that have a cut in that part of the features, and its gain, feature, place."""
        node, ranks = np.arange(len(sizes)).repeat(sizes), np.ascontiguousarray(ranks[:, part])
        cell = np.flatnonzero((ranks > 0) & tried[:, part].repeat(sizes, axis=0))
        d, row_bits, rank_bits = ranks.shape[1], len(rows).bit_length(), len(self.X).bit_length()

        # One sort of the keys (node, feature, rank, row) gives a run for each node and feature.
        i = np.arange(len(rows))
        keys = ((node - i) * d << rank_bits + row_bits | i).take(cell // d)
        keys += (cell << rank_bits | ranks.take(cell)) << row_bits
        keys.sort()
        order, value = keys & (1 << row_bits) - 1, keys >> row_bits
        run = value >> rank_bits
        end, cuts = _run_ends(run), np.flatnonzero(_changes(value))

        n, n_high = sizes.take(run[cuts] // d), end[cuts] - cuts
        allowed = np.flatnonzero(np.minimum(n_high, n - n_high) >= self.smallest_leaf)
        cuts, n, n_high = cuts[allowed], n[allowed], n_high[allowed]
        if not len(cuts):
            return (cuts,) * 4
        gain = self.spread(y, node, order, end, cuts) / (n_high * (n - n_high))

        starts = np.flatnonzero(_changes(run[cuts] // d))
        top = np.maximum.reduceat(gain, starts)
        tops = np.flatnonzero(gain == top.repeat(np.diff(starts, append=len(gain))))
        cut = cuts[tops[tops.searchsorted(starts)]]
        found, f = np.divmod(run[cut], d)
        f += part.start
        high, low = self.X[rows[order[cut]], f], self.X[rows[order[cut - 1]], f]
        low = np.where((cut > 0) & (run[cut - 1] == run[cut]), low, self.lowest[f])
        return found, top, f, np.minimum((low + high) / 2, np.nextafter(high, low))


class _Gini(Grower):
    def spread(self, y: Array, node: Array, order: Array, end: Array, cuts: Array) -> Array:
        """With class counts H on the high side and T in the node, |n H - n_high T|².

        A row adds T[its class] to H·T, and 2c + 1 to |H|² if c later rows have its class. Both
        are running sums, so many classes cost nothing, and whole numbers, so ties are exact.
        """
        K = y.max() + 1
        T = np.bincount(node * K + y).take(node * K + y)
        labels = y.astype(np.min_scalar_type(K)).take(order)  # small integers sort in linear time
        by_class, growth = labels.argsort(kind="stable"), np.empty(len(order), int)
        alike = _run_ends(end.take(by_class), labels.take(by_class))
        growth[by_class] = 2 * (alike - np.arange(len(order))) - 1
        stops, at = end[cuts], node.take(order[cuts])
        HH, HT = (sums_between(a, cuts, stops) for a in (growth, T.take(order)))
        n, TT, n_high = np.bincount(node).astype(float)[at], np.bincount(node, T)[at], stops - cuts
        return n * (n * HH - 2.0 * n_high * HT) + n_high**2 * TT


def sums_between(values: Array, starts: Array, stops: Array) -> Array:
    """The sum of `values[a:b]` for each start a and stop b."""
    running = np.zeros(len(values) + 1, values.dtype)
    values.cumsum(out=running[1:])
    return running.take(stops) - running.take(starts)


def _changes(a: Array) -> Array:
    """Where each run of equal values starts."""
    return np.concatenate([np.ones_like(a[:1], bool), a[1:] != a[:-1]])


def _run_ends(*arrays: Array) -> Array:
    """For each place, the next one at which any of the arrays changes."""
    ends = np.flatnonzero(np.append(functools.reduce(np.logical_or, map(_changes, arrays)), True))
    return ends[1:].repeat(np.diff(ends))


def _spans(starts: Array, sizes: Array) -> Array:
    """The ranges of those starts and sizes, joined."""
    return (starts - sizes.cumsum() + sizes).repeat(sizes) + np.arange(sizes.sum())


def _chunks(nodes: Array, sizes: Array, rows: int) -> Iterator[Array]:
    """The nodes in groups of about that many rows; a larger node goes alone."""
    starts = np.flatnonzero(_changes((sizes.cumsum() - sizes) // rows) | (sizes > rows))
    return (nodes[a:b] for a, b in itertools.pairwise([*starts, len(nodes)]))
