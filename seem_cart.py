"""The CART learner, and the tree grower that it shares with the stacked forest.

By the textbook, a tree is

    def grow(rows):
        if the rows are few, or all of one class, or cannot be cut:
            return a leaf that counts their classes
        feature, threshold = the cut that most lowers the Gini impurity
        high = X[rows, feature] > threshold
        return feature, threshold, grow(rows[~high]), grow(rows[high])

Python is slow for each node and NumPy is quick for each level. So `Trees` runs this for all the
nodes of a level at once, in many trees together, and `Grower` finds all their cuts with one sort.

Every key, product of codes and running sum here is int64 by name. NumPy's default integer has only
32 bits in some installs, and would overflow in silence.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import Classifier, ProbabilisticLearner, TooLarge, blocks, check_count, precedence

__all__ = ["CART"]

BATCH = 2**18  # rows of all the trees that grow together: enough to fill their last levels
_READ_COST = 0.05  # of a cell that is only read, beside one that is sorted
_FEWEST_FEATURES = 8  # searched at a time in a large node, since each search reads all its labels
_LEAF = -1  # in place of a feature


class CART(ProbabilisticLearner):
    """A Gini tree, unpruned. Of equally good cuts it takes the first feature's lowest.

    In a node of over 300,000 rows, rounding may decide between them instead.
    """

    def __init__(self, min_samples_split: int = 10) -> None:
        self.min_samples_split = min_samples_split

    def _train(self, X: Array, targets: list[Array]) -> Sequence[Classifier]:
        check_count("min_samples_split", self.min_samples_split)
        grower = _Gini(RankedTable(X), self.min_samples_split)
        classifiers = []
        for part in blocks(len(targets), BATCH // len(X)):
            y = np.array(targets[part])
            all_rows = np.tile(np.arange(len(X)), (len(y), 1))
            trees = Trees(grower, all_rows, y)
            classifiers += [_Tree(trees, root, precedence(y[root])) for root in range(len(y))]
        return classifiers


@dataclass
class _Tree:
    """One of `trees`, as a classifier: it answers with the commonest class of a row's leaf."""

    trees: Trees
    root: int
    tie: Array

    def counts(self, X: Array) -> tuple[Array, Array]:
        """The class counts of the leaves that X reaches, and which of them is each row's."""
        K = len(self.tie)
        leaves = self.trees.leaves(X, np.arange(len(X)), np.full(len(X), self.root))
        return self.trees.counts(leaves, np.arange(K)[:, None], K)

    def predict(self, X: Array) -> Array:
        counts, leaf = self.counts(X)
        return (counts + self.tie).argmax(axis=1)[leaf]

    def predict_proba(self, X: Array) -> Array:
        counts, leaf = self.counts(X)
        counts = counts * (1 + 1e-12 * self.tie)  # the largest is the class that `predict` gives
        shares = counts / counts.sum(axis=1, keepdims=True)
        return shares[leaf]


# ---------------------------------------------------------------------------- A level at a time


class Level(NamedTuple):
    """Some nodes, with their rows in one array, node after node. Here are two nodes:

    rows    0 2 5 | 1 3 4 6
    y       a b a | b b a a
    node    0 0 0 | 1 1 1 1
    sizes   3     | 4
    """

    rows: Array
    y: Array
    node: Array
    sizes: Array

    @classmethod
    def of(cls, rows: Array, y: Array, sizes: Array) -> Level:
        node = np.arange(len(sizes), dtype=np.int64).repeat(sizes)
        return cls(rows, y, node, sizes)

    @property
    def starts(self) -> Array:
        return _starts(self.sizes)


class Trees:
    """Tree t is grown on `rows[t]`, whose labels are `y[t]`, and its root is node t.

    Nodes are numbered level by level. Each has a `feature`, a `threshold` and two `children`.
    """

    def __init__(self, grower: Grower, rows: Array, y: Array) -> None:
        trees, rows_each = rows.shape
        K = int(y.max()) + 1
        sizes = np.full(trees, rows_each, np.int64)
        level = Level.of(rows.ravel().astype(np.int64), y.ravel(), sizes)
        nodes = 0  # in the levels above
        features, thresholds, children, leaf_labels = [], [], [], []
        while len(level.sizes):
            feature, threshold = grower.cuts(level)
            is_cut = feature != _LEAF
            in_leaf = ~is_cut[level.node]
            leaf = nodes + level.node[in_leaf]
            leaf_labels.append(leaf * K + level.y[in_leaf])
            nodes += len(level.sizes)

            low_and_high = np.zeros((len(feature), 2), np.int32)  # as `_next_level` lays them out
            low_and_high[is_cut] = nodes + np.arange(2 * is_cut.sum()).reshape(2, -1).T
            features.append(feature)
            thresholds.append(threshold)
            children.append(low_and_high)
            level = _next_level(level, grower.table.X, feature, threshold)
        self.feature = np.concatenate(features).astype(np.int32)
        self.threshold = np.concatenate(thresholds)
        self.children = np.concatenate(children)

        # A table of leaves by labels would be mostly 0. So leaf i keeps only the labels it has,
        # in `label[start[i] : start[i + 1]]`, and how many of each, at the same places in `count`.
        keys, count = np.unique(np.concatenate(leaf_labels), return_counts=True)
        leaf, label = np.divmod(keys, K)
        self.start = leaf.searchsorted(np.arange(nodes + 1)).astype(np.int32)
        self.label = label.astype(np.int32)
        self.count = count.astype(np.int32)

    def leaves(self, X: Array, rows: Array, roots: Array) -> Array:
        """The leaf that each of those rows of X reaches from its root."""
        X = np.ascontiguousarray(X)
        node = roots.astype(np.int64)
        going = np.flatnonzero(self.feature[node] != _LEAF)
        while len(going):
            here = node[going]
            high = _cells(X, rows[going], self.feature[here]) > self.threshold[here]
            child = _cells(self.children, here, high)
            node[going] = child
            going = going[self.feature[child] != _LEAF]
        return node

    def counts(self, leaves: Array, classes: Array, K: int) -> tuple[Array, Array]:
        """The (distinct leaves, K) class counts, and which of those rows is each leaf's.

        A training row with the label y counts once for each of `classes[y]`.
        """
        distinct, which = np.unique(leaves, return_inverse=True)
        sizes = self.start[distinct + 1] - self.start[distinct]
        places = _ranges(self.start[distinct], sizes)
        leaf = np.arange(len(distinct), dtype=np.int64).repeat(sizes)
        cells = leaf[:, None] * K + classes[self.label[places]]
        weights = self.count[places].repeat(classes.shape[1])
        counts = np.bincount(cells.ravel(), weights, minlength=len(distinct) * K)
        return counts.reshape(-1, K), which


def _next_level(level: Level, X: Array, feature: Array, threshold: Array) -> Level:
    """The children of the nodes that are cut: all the low ones, and then all the high."""
    is_cut = feature != _LEAF
    goes_on = is_cut[level.node]
    is_high = _cells(X, level.rows, feature[level.node]) > threshold[level.node]
    low = np.flatnonzero(goes_on & ~is_high)
    high = np.flatnonzero(goes_on & is_high)
    high_sizes = np.bincount(level.node[high], minlength=len(feature))[is_cut]
    low_sizes = level.sizes[is_cut] - high_sizes
    order = np.concatenate([low, high])
    return Level.of(level.rows[order], level.y[order], np.concatenate([low_sizes, high_sizes]))


# ------------------------------------------------------------------------------ Finding the cuts


class RankedTable:
    """X, and each cell's rank among the distinct values of its column, from 0."""

    def __init__(self, X: Array) -> None:
        self.X = np.ascontiguousarray(X)
        self.ranks = np.empty(X.shape, np.min_scalar_type(len(X)))
        for j, x in enumerate(X.T):
            _, self.ranks[:, j] = np.unique(x, return_inverse=True)
        self.highest_rank = int(self.ranks.max())
        self.lowest = X.min(axis=0)
        self.density = np.count_nonzero(self.ranks) / X.size  # of the cells above their lowest


class Runs(NamedTuple):
    """A level's cells, sorted by node, feature and rank. A run is those of one node and feature.

    A cut at place c puts the rest of its run, `row[c : end[c]]`, on the high side. Cells of rank 0
    are never there, so they are left out, and with them most of a one-hot column. For one node:

        row          0 1 2 3          row     2 0 3 | 0 2
        feature 0    2 0 1 2    ->    rank    1 2 2 | 1 1
        feature 1    1 0 1 0          end     3 3 3 | 5 5
        (ranks)                       cuts    ^ ^     ^      where a new rank starts
    """

    run: Array  # node × features + feature
    rank: Array
    row: Array  # a place in the level, not a row of X
    end: Array


class _Cuts(NamedTuple):
    """The best cut of each of some nodes."""

    node: Array
    gain: Array
    feature: Array
    threshold: Array


@dataclass
class Grower:
    """Finds each node's best cut.

    A node's Gini impurity is the variance of its one-hot labels. A cut lowers n times that by
    n |S|² / (n_low n_high), where S sums the labels on the high side, each less the node's mean.
    """

    table: RankedTable
    smallest_node: int  # that may be cut
    smallest_leaf: int = 1
    share: float = 1.0  # of the features, that a node tries
    sorted_cells: int = 2**16  # at a time: so many stay in the processor's cache

    def tried(self, nodes: int) -> Array:
        """(nodes, d): the features that each node may cut."""
        return np.ones((nodes, self.table.X.shape[1]), bool)

    def weighted_gains(self, level: Level, runs: Runs, cuts: Array) -> Array:
        """For each cut, n_low n_high times a number that ranks it within its node, as |S|² is."""
        raise NotImplementedError

    def cuts(self, level: Level) -> tuple[Array, Array]:
        """Each node's feature and threshold. The search goes in pieces that fit the cache."""
        d = self.table.X.shape[1]
        gain = np.full(len(level.sizes), -np.inf)
        feature = np.full(len(level.sizes), _LEAF, np.int64)
        threshold = np.zeros(len(level.sizes))

        starts = level.starts
        mixed = np.minimum.reduceat(level.y, starts) < np.maximum.reduceat(level.y, starts)
        to_cut = np.flatnonzero(mixed & (level.sizes >= self.smallest_node))
        cell_cost = self.table.density * self.share + _READ_COST
        cells = int(self.sorted_cells / cell_cost)  # in a piece
        for nodes in _pieces(to_cut, level.sizes[to_cut], cells // d + 1):
            places = _ranges(starts[nodes], level.sizes[nodes])
            piece = Level.of(level.rows[places], level.y[places], level.sizes[nodes])
            ranks = self.table.ranks.take(piece.rows, axis=0)
            wanted = (ranks > 0) & self.tried(len(nodes)).take(piece.node, axis=0)
            for features in blocks(d, max(2 * cells // len(places), _FEWEST_FEATURES)):
                found = self._search(piece, ranks[:, features], wanted[:, features], features.start)
                better = found.gain > gain[nodes[found.node]]
                improved = nodes[found.node[better]]
                gain[improved] = found.gain[better]
                feature[improved] = found.feature[better]
                threshold[improved] = found.threshold[better]
        return feature, threshold

    def _search(self, level: Level, ranks: Array, wanted: Array, first_feature: int) -> _Cuts:
        """The best cuts among the wanted cells. `ranks` has some features of the level's rows."""
        d = ranks.shape[1]
        runs = _sorted_runs(level, ranks, wanted, self.table.highest_rank)
        cuts = np.flatnonzero(_is_new(runs.run) | _is_new(runs.rank))
        node = runs.run[cuts] // d
        n_high = runs.end[cuts] - cuts
        n_low = level.sizes[node] - n_high
        allowed = np.flatnonzero(np.minimum(n_low, n_high) >= self.smallest_leaf)
        if not len(allowed):
            return _Cuts(allowed, allowed, allowed, allowed)  # all empty
        cuts = cuts[allowed]
        node = node[allowed]
        gain = self.weighted_gains(level, runs, cuts) / (n_low * n_high)[allowed]

        best = _first_maxima(gain, node)
        cut = cuts[best]
        feature = first_feature + runs.run[cut] % d
        return _Cuts(node[best], gain[best], feature, self._thresholds(level, runs, cut, feature))

    def _thresholds(self, level: Level, runs: Runs, cut: Array, feature: Array) -> Array:
        """Halfway between the values on the two sides of each cut."""
        above = self.table.X[level.rows[runs.row[cut]], feature]
        before = self.table.X[level.rows[runs.row[cut - 1]], feature]
        opens_its_run = (cut == 0) | (runs.run[cut - 1] != runs.run[cut])
        below = np.where(opens_its_run, self.table.lowest[feature], before)
        return np.minimum((below + above) / 2, np.nextafter(above, below))  # halfway may round up


def _sorted_runs(level: Level, ranks: Array, wanted: Array, highest_rank: int) -> Runs:
    """Sort the wanted cells. One sort of packed keys is far quicker than a sort by three arrays."""
    d = ranks.shape[1]
    cell = np.flatnonzero(wanted).astype(np.int64, copy=False)  # row × d + feature
    row = cell // d
    feature = cell - row * d
    run = level.node[row] * d + feature
    key = _Key(runs=len(level.sizes) * d, ranks=highest_rank + 1, rows=len(level.rows))
    keys = key.pack(run, ranks.take(cell), row)
    keys.sort()
    run, rank, row = key.unpack(keys)
    return Runs(run, rank, row, _ends(_is_new(run)))


class _Key:
    """Three whole numbers in one int64, which sorts by the first, then the second, then the third.

    high bits  | run | rank | row |  low bits
    """

    def __init__(self, runs: int, ranks: int, rows: int) -> None:
        self.rank_bits = ranks.bit_length()
        self.row_bits = rows.bit_length()
        if runs.bit_length() + self.rank_bits + self.row_bits > 63:
            raise TooLarge("the table has too many rows for a tree; use fewer")

    def pack(self, run: Array, rank: Array, row: Array) -> Array:
        keys = run.astype(np.int64)
        keys <<= self.rank_bits
        keys |= rank
        keys <<= self.row_bits
        keys |= row
        return keys

    def unpack(self, keys: Array) -> tuple[Array, Array, Array]:
        row = keys & (2**self.row_bits - 1)
        run_and_rank = keys >> self.row_bits
        rank = run_and_rank & (2**self.rank_bits - 1)
        run = run_and_rank >> self.rank_bits
        return run, rank, row


class _Gini(Grower):
    def weighted_gains(self, level: Level, runs: Runs, cuts: Array) -> Array:
        """With class counts H on the high side and L on the low, the best cut has the largest

            H·H / n_high + L·L / n_low

        If the node's counts are T, then L·L = T·T - 2 H·T + H·H. A row adds T[its class] to H·T,
        and 2c + 1 to H·H if c later rows have its class. Both are sums over rows, so many classes
        cost nothing. The result is a whole number up to n³ / 4, so ties are exact below 2⁵³.
        """
        K = int(level.y.max()) + 1
        node_and_class = level.node * K + level.y
        own_T = np.bincount(node_and_class)[node_and_class]  # each row's T[its class]
        later = _later_of_the_class(level.y[runs.row], runs.run, K)

        stops = runs.end[cuts]
        node = level.node[runs.row[cuts]]
        HH = sums_between(2 * later + 1, cuts, stops)
        HT = sums_between(own_T[runs.row], cuts, stops)
        TT = np.bincount(level.node, weights=own_T)[node]
        LL = TT - 2 * HT + HH
        n_high = (stops - cuts).astype(float)
        n_low = level.sizes[node] - n_high
        return n_low * HH + n_high * LL


def _later_of_the_class(y: Array, run: Array, K: int) -> Array:
    """For each place, how many later places in its run have the same class."""
    y = y.astype(np.min_scalar_type(K))  # small integers sort in linear time
    by_class = y.argsort(kind="stable")  # within a class the runs keep their order
    end = _ends(_is_new(y[by_class]) | _is_new(run[by_class]))
    later = np.empty(len(y), np.int64)
    later[by_class] = end - np.arange(len(y)) - 1
    return later


# ------------------------------------------------------------------- Stretches of one long array


def sums_between(values: Array, starts: Array, stops: Array) -> Array:
    """`values[a:b].sum()` for each start a and stop b."""
    running = np.zeros(len(values) + 1, np.int64)
    np.cumsum(values, dtype=np.int64, out=running[1:])
    return running[stops] - running[starts]


def _is_new(values: Array) -> Array:
    """Where a stretch of equal values starts: [7, 7, 9] gives [True, False, True]."""
    is_new = np.ones(len(values), bool)
    is_new[1:] = values[1:] != values[:-1]
    return is_new


def _ends(is_new: Array) -> Array:
    """Where each place's stretch ends: [True, False, True] gives [2, 2, 3]."""
    bounds = np.append(np.flatnonzero(is_new), len(is_new))
    return bounds[1:].repeat(np.diff(bounds))


def _first_maxima(values: Array, group: Array) -> Array:
    """The place of the first largest value in each stretch of `group`."""
    starts = np.flatnonzero(_is_new(group))
    sizes = np.diff(starts, append=len(values))
    largest = np.maximum.reduceat(values, starts)
    places = np.flatnonzero(values == largest.repeat(sizes))
    return places[places.searchsorted(starts)]


def _starts(sizes: Array) -> Array:
    """Where stretches of these sizes start: [3, 4, 2] gives [0, 3, 7]."""
    return sizes.cumsum(dtype=np.int64) - sizes


def _ranges(starts: Array, sizes: Array) -> Array:
    """Ranges joined end to end: starts [10, 20] and sizes [2, 3] give [10, 11, 20, 21, 22]."""
    shift = (starts - _starts(sizes)).repeat(sizes)
    return shift + np.arange(len(shift))


def _pieces(nodes: Array, sizes: Array, rows: int) -> Iterator[Array]:
    """The nodes in groups of about that many rows. A larger node goes alone."""
    opens_a_piece = _is_new(_starts(sizes) // rows) | (sizes > rows)
    bounds = [*np.flatnonzero(opens_a_piece), len(nodes)]
    return (nodes[a:b] for a, b in itertools.pairwise(bounds))


def _cells(table: Array, rows: Array, columns: Array) -> Array:
    """`table[rows, columns]`, but quicker."""
    return table.take(rows.astype(np.int64, copy=False) * table.shape[1] + columns)
