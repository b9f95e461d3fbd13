"""SEEM: multi-dimensional classification by stacked dependency exploitation.

    model = SEEM(learner=LinearSVM(), k=10).fit(X, Y)
    Y_hat = model.predict(X_new)

This file and NumPy are a complete library. For a first reading, the seem-mdc project has
textbook.py, which is the same method without the speed and the checks. Read this one from the top:

1. `Algorithm1` is the paper.
2. Then come its parts: the pairs, the neighbour search and three linear learners. Each opens with
   what it computes, and then says how. The search and Newton's method can work in float32, for
   speed. A reader of the paper may stop where the neighbour search begins.
3. The wrapping, last, can be skipped. It checks the input, turns labels into class codes and
   follows scikit-learn's conventions. It also has `BR` and `Majority`: score those on your data
   too, to see whether SEEM gains anything.

    m, d, q    training rows, features and dimensions (class spaces): X is (m, d), Y is (m, q)
    K_j        classes in dimension j; until the wrapping they are the codes 0 to K_j - 1
    h_rs, g_j  the first-level classifier of the pair (r, s); the second-level one of dimension j
    N          the k nearest training rows of each of n rows
    delta, eta, zeta, Z    as in Eq. (3) to (6)

Our choices, where the paper is silent: distances are Euclidean, and a training row is not its own
neighbour.

Cite: B.-B. Jia and M.-L. Zhang. Multi-dimensional classification via stacked dependency
exploitation. Science China Information Sciences 63(12), 222102, 2020.
https://doi.org/10.1007/s11432-019-2905-3

Copyright (c) 2026 the seem-mdc developers. SPDX-License-Identifier: MIT
"""

from __future__ import annotations

import contextlib
import copy
import importlib
import inspect
import itertools
import numbers
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy import ndarray as Array
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from typing_extensions import Self  # pyright: ignore[reportMissingModuleSource]

__version__ = "0.10.0"
__all__ = [
    "BR",
    "SEEM",
    "Algorithm1",
    "LinearSVM",
    "LogisticRegression",
    "Majority",
    "Method",
    "Neighbors",
    "Phi",
    "SoftmaxRegression",
    "by_dimension",
    "cramers_v",
    "nearest_neighbors",
    "sum_over",
]


class Algorithm1:
    """SEEM on class codes. `L(X, targets)` trains one classifier on X for each target."""

    def __init__(self, X: Array, Y: Array, L: Callable, k: int, pairs: list[tuple[int, int]]):
        self.L = L
        self.pairs = pairs
        self.K = Y.max(axis=0) + 1

        # Steps 1-6: a classifier h_rs for each pair, whose classes are the pair's combinations.
        self.phi = [Phi(Y[:, [r, s]]) for r, s in pairs]
        self.h = L(X, [phi.codes for phi in self.phi])  # Eq. (1), on (m, d) and (m,)

        # Steps 7-22: what each h_rs says of each row, and how right it is on the row's neighbours.
        # right[j][i, p] is true if the p-th pair of dimension j gives training row i its label.
        self.neighbors = self.neighbors_in(X, Y, k)
        y_hat = self.training_y_hat(X, Y)
        self.right = [y_hat[j] == Y[:, [j]] for j in range(len(self.K))]  # each (m, q - 1)
        Z = self.Z(X, y_hat, self.eta())

        # Steps 23-25: a classifier g_j for each dimension.
        self.g = [self.train_g(Z_j, y_j) for Z_j, y_j in zip(Z, Y.T, strict=True)]

    def predict(self, X: Array) -> Array:
        """Steps 26-31."""
        Z = self.Z(X, self.y_hat(X), self.eta(X))
        return np.column_stack([g_j.predict(Z_j) for g_j, Z_j in zip(self.g, Z, strict=True)])

    def neighbors_in(self, X: Array, Y: Array, k: int) -> Any:
        """Steps 9 and 26: a search of X, whose `of(queries)` gives the (n, k) nearest rows."""
        return Neighbors(X, k, Y)

    def y_hat(self, X: Array) -> list[Array]:
        """For each dimension, the labels that its pair classifiers give it."""
        answers = [phi.inverse[h.predict(X)] for h, phi in zip(self.h, self.phi, strict=True)]
        return by_dimension(answers, self.pairs, len(X))  # Eq. (2), each (n, q - 1)

    def training_y_hat(self, X: Array, Y: Array) -> list[Array]:
        """Step 12: the same for the training rows, although each h_rs has seen them."""
        return self.y_hat(X)

    def delta(self, y_hat_j: Array, K_j: int) -> Array:
        """Each label as a vector that is +1 at the label and -1 elsewhere."""
        return (2 * np.eye(K_j) - 1).take(y_hat_j, axis=0)  # Eq. (3), (n, q - 1, K_j)

    def eta(self, X: Array | None = None) -> list[Array]:
        """For each dimension, its pair classifiers' accuracies near X (None: the training rows)."""
        N = self.neighbors.of(X)  # (n, k)
        return [sum_over(N, right) / N.shape[1] for right in self.right]  # Eq. (4), each (n, q - 1)

    def Z(self, X: Array, y_hat: list[Array], eta: list[Array]) -> Iterator[Array]:
        """The input of each g_j in turn. A lone dimension has no pairs, and learns from X."""
        for j, K_j in enumerate(self.K):
            zeta = eta[j][:, :, None] * self.delta(y_hat[j], K_j)  # Eq. (5), (n, q - 1, K_j)
            Z_j = zeta.reshape(len(X), zeta.shape[1] * K_j)  # Eq. (6), (n, (q - 1) K_j)
            yield Z_j if self.pairs else X

    def train_g(self, Z_j: Array, y_j: Array) -> Classifier:
        return self.L(Z_j, [y_j])[0]  # Eq. (7), on (m, (q - 1) K_j) and (m,)


class Classifier(Protocol):
    """What L returns for each target."""

    def predict(self, X: Array, /) -> Array:
        """The class code of each row."""
        ...


# ---------------------------------------------------------------------------------------- Pairs


class Phi:
    """The phi of Eq. (1): numbers the combinations seen in Y's columns. `inverse[codes]` is Y."""

    def __init__(self, Y: Array) -> None:
        self.codes = Y[:, 0].astype(np.int64)
        for y in Y.T[1:]:
            combined = self.codes * (int(y.max()) + 1) + y  # y is one more digit
            _, self.codes = np.unique(combined, return_inverse=True)  # close up the unused numbers
        self.inverse = np.zeros((self.codes.max() + 1, Y.shape[1]), np.int32)
        self.inverse[self.codes] = Y


def by_dimension(answers: list[Array], pairs: list[tuple[int, int]], n: int) -> list[Array]:
    """Regroup each pair's (n, 2) labels as each dimension's (n, q - 1), in partner order."""
    if not pairs:
        return [np.empty((n, 0), np.int32)]  # a lone dimension
    q = np.max(pairs) + 1
    labels: list[list[Array]] = [[] for _ in range(q)]
    for (r, s), answer in zip(pairs, answers, strict=True):
        labels[r].append(answer[:, 0])
        labels[s].append(answer[:, 1])
    return [np.column_stack(columns) for columns in labels]


def choose_pairs(Y: Array, partners: int | None) -> list[tuple[int, int]]:
    """Every pair r < s, or those in which one is among the other's closest `partners`."""
    q = Y.shape[1]
    check_pairs(q, partners)
    if partners is None:
        return list(itertools.combinations(range(q), 2))
    V = cramers_v(Y)
    np.fill_diagonal(V, -1)  # no dimension is its own partner
    others_by_closeness = np.argsort(-V, kind="stable")[:, :-1]
    closest = others_by_closeness[:, :partners].tolist()
    return sorted({(min(r, s), max(r, s)) for r in range(q) for s in closest[r]})


def cramers_v(Y: ArrayLike) -> Array:
    """The (q, q) dependence between the columns of a table of labels: 0 is none, 1 is complete."""
    _, codes = _encode(as_labels(Y), column_names(Y))
    m, q = codes.shape
    K = codes.max(axis=0) + 1
    starts = K.cumsum(dtype=np.int64) - K
    classes = starts + codes  # (m, q): those of all the dimensions, numbered through
    sizes = np.bincount(classes.ravel())
    V = np.empty((q, q))
    for r in range(q):  # against every dimension at once
        cell = codes[:, [r]] * len(sizes) + classes
        seen = np.bincount(cell.ravel(), minlength=K[r] * len(sizes)).reshape(K[r], -1)
        expected = np.outer(np.bincount(codes[:, r]), sizes / m)  # if they were independent
        chi2_by_class = ((seen - expected) ** 2 / expected).sum(axis=0)
        chi2 = np.add.reduceat(chi2_by_class, starts)  # (q,)
        most_chi2 = m * np.maximum(np.minimum(K[r], K) - 1, 1)
        V[r, r:] = V[r:, r] = np.sqrt(chi2 / most_chi2)[r:]
    np.fill_diagonal(V, 1)
    return V.round(12)  # so that rounding decides no tie


# ----------------------------------------------------------------------------------- Neighbours
#
# The k neighbours of a query are, by definition,
#
#     np.argsort(((X - query) ** 2).sum(axis=1), kind="stable")[:k]
#
# We give just these rows, with two provisos. The formula's last bit depends on how X lies in
# memory, and we take C order. And if the rows are sorted by a label, `_tie_order` breaks the ties.
#
# Subtracting every row from every query is slow. So a matrix product, which is quick but rounds,
# shortlists the few rows that could be among the k, and the definition ranks only those.

_TOGETHER = 128  # queries or classes: with fewer, reading X costs more than multiplying by it
_SAMPLE = 32  # queries: enough to show what is typical, and too few to cost anything
_MOST_GROWTH = 2  # of a shortlist in float32: near ties add a few rows, and a cluster hundreds
_LARGEST_IN_FLOAT32 = 1e15  # a cell whose square can still be summed there
BLOCK = 2**20  # numbers worked on at a time, where all of them could exhaust memory


def nearest_neighbors(X: ArrayLike, k: int, queries: ArrayLike | None = None) -> Array:
    """The indices of the k rows of X nearest to each query, nearest first, as an (n, k) array.

    Without queries, those of each row of X, its own index left out.
    """
    X = _check_features(X)
    if queries is not None:
        queries = _check_features(queries, X.shape[1])
    return Neighbors(X, k).of(queries)


class Neighbors:
    """The training rows X, ready to be searched. Their labels Y matter only to `_tie_order`."""

    def __init__(self, X: Array, k: int, Y: Array | None = None) -> None:
        check_count("k", k)
        if not len(X):
            raise ValueError(f"k = {k} needs training rows, but there are none")
        self.X = np.array(X, float, order="C")
        self.k = k
        order = np.arange(len(X)) if Y is None else _tie_order(Y)
        self._candidates = _without_spare_copies(self.X, order, k + 1)
        self._product = _Product(self.X[self._candidates], k + 1)

    def of(self, queries: Array | None = None) -> Array:
        """The (n, k) neighbours of the queries, or of the training rows."""
        N, _ = self.with_distances(queries)
        return N

    def with_distances(self, queries: Array | None = None) -> tuple[Array, Array]:
        """The same, and the (n, k) distances to them."""
        if queries is not None:
            return self._search(np.ascontiguousarray(queries, float), self.k)
        N, distances = self._search(self.X, self.k + 1)  # a training row finds itself too
        other = N != np.arange(len(N))[:, None]
        other[other.all(axis=1), -1] = False  # its copies crowded it out, so drop the last of them
        return N[other].reshape(-1, self.k), distances[other].reshape(-1, self.k)

    def _search(self, queries: Array, k: int) -> tuple[Array, Array]:
        """The k nearest training rows of each query, and their distances."""
        if k > len(self.X):
            raise ValueError(
                f"k = {self.k} needs {k} training rows, but there are {len(self.X)}; lower k"
            )
        N = np.empty((len(queries), k), np.int64)
        distances = np.empty((len(queries), k))
        product = _in_float32_if_quicker(self._product, queries, k)
        for part in blocks(len(queries), _TOGETHER):
            Q = queries[part]
            query, candidate = product.shortlist(Q, k)
            row = self._candidates[candidate]
            squared = _squared_distances(Q, query, self.X, row)
            ranked = np.lexsort((candidate, squared, query))  # by query, distance, then tie order
            starts = query.searchsorted(np.arange(len(Q)))  # where each query's shortlist starts
            nearest = ranked[starts[:, None] + np.arange(k)]
            N[part] = row[nearest]
            distances[part] = np.sqrt(squared[nearest])
        return N, distances


class _Product:
    """Rough distances from queries a to the rows b of X, by |a - b|² - |a|² = -2 a·b + |b|².

    The rows are dealt into groups, like cards. The k best groups hold k rows at least as near as
    the k-th of their bests. So no neighbour is beyond that limit, and most groups are never opened.
    """

    def __init__(self, X: Array, most_k: int) -> None:
        m, d = X.shape
        self.center = np.median(X, axis=0)  # measured from here, most numbers round little
        tie_breakers = _tie_breakers(X)  # before the table takes its room
        # With this many groups, ranking all of them costs as much as opening k of them.
        self.groups = int((min(most_k, m) * m) ** 0.5)
        fillers = -m % self.groups  # to make the groups equally large

        # B has a column for each row b. It is a view of the table, so that X is copied only once.
        self.table: Array = np.zeros((d + 2, m + fillers))
        B = self.table[:d, :m]
        np.subtract(X.T, self.center[:, None], out=B)
        self.largest = max(B.max(), -B.min())
        self.table[d, :m] = np.einsum("dm,dm->m", B, B)  # |b|²
        self.table[d, m:] = np.finfo(float).max  # a filler is never near
        self.table[d + 1, :m] = tie_breakers
        B *= -2

    def shortlist(self, Q: Array, k: int) -> tuple[Array, Array]:
        """Pairs (row of Q, row of X), in Q's order, that include each query's k nearest."""
        A = Q - self.center
        # A factor for each row of `table`: a for -2b, 1 for |b|², and 1 or 0 for the tie breakers.
        factors = np.column_stack([A, np.ones(len(Q)), _is_whole(Q)])
        factors = factors.astype(self.table.dtype)
        rough = factors @ self.table
        rough = rough.reshape(len(Q), -1, self.groups)  # (query, member, group)
        best = rough.min(axis=1)  # (query, group)
        limit = np.partition(best, k - 1, axis=1)[:, k - 1]
        precision = np.finfo(rough.dtype)
        limit = limit + _rounding_bound(A, limit, precision)

        query, group = np.nonzero(best <= limit[:, None])
        members = rough[query, :, group]  # a row for each group that is opened
        opened, member = np.nonzero(members <= limit[query, None])
        return query[opened], member * self.groups + group[opened]


def _rounding_bound(A: Array, limit: Array, precision: np.finfo) -> Array:
    """How far past the limit rounding can carry a true neighbour b of each row a of A.

    Rough and exact distance differ by 3 (d + 2) roundings, each at most eps (|a| + |b|)² / 2.
    Within distance r of a, |b| <= |a| + r, and so (|a| + |b|)² <= 8 |a|² + 2 r².
    """
    a2 = (A**2).sum(axis=1)
    r2 = limit + a2
    roundings = 2 * 3 * (A.shape[1] + 2)  # the neighbour's, and those of the row that set the limit
    one_rounding = precision.eps * (8 * a2 + 2 * r2) / 2
    return roundings * (one_rounding + precision.tiny)  # tiny is what underflow can lose


def _squared_distances(Q: Array, query: Array, X: Array, row: Array) -> Array:
    """The definition, from each `Q[query[i]]` to `X[row[i]]`."""
    squared = np.empty(len(query))
    for part in blocks(len(query), BLOCK // X.shape[1]):
        difference = X[row[part]] - Q[query[part]]
        squared[part] = (difference**2).sum(axis=1)
    return squared


def _tie_order(Y: Array) -> Array:
    """The order in which equally distant rows are taken: by index, unless Y is sorted by a label.

    There the first copies of a row would all be of one class, so a fixed shuffle decides.
    A sorted label shows itself by changing from row to row far less often than when shuffled.
    """
    shuffled = np.random.default_rng(0).permutation(len(Y))
    changes_as_given = np.count_nonzero(np.diff(Y, axis=0), axis=0)
    changes_shuffled = np.count_nonzero(np.diff(Y[shuffled], axis=0), axis=0)
    sorted_by_a_label = (changes_as_given < changes_shuffled / 2).any()
    return shuffled if sorted_by_a_label else np.arange(len(Y))


def _without_spare_copies(X: Array, order: Array, n: int) -> Array:
    """`order`, with only the first n copies of each repeated row.

    Copies tie, so all would be shortlisted. But the first n always beat the rest to n places.
    """
    copies: dict[bytes, int] = {}
    kept = []
    for i in order.tolist():
        row = X[i].tobytes()
        copies[row] = copies.get(row, 0) + 1
        if copies[row] <= n:
            kept.append(i)
    return np.array(kept, np.int64)


def _tie_breakers(X: Array) -> Array:
    """A fraction to add to each row's rough distance from a query, if both are whole numbers.

    Hundreds of different one-hot rows can tie, and all would be shortlisted. But their squared
    distances are whole too, so a growing fraction puts ties in X's order and moves nothing else.
    """
    if _is_whole(X).all():
        return np.arange(len(X)) / len(X)
    return np.zeros(len(X))


def _is_whole(rows: Array) -> Array:
    return (rows == rows.round()).all(axis=1)


def _in_float32_if_quicker(product: _Product, queries: Array, k: int) -> _Product:
    """Float32 saves a third of the search. The answer is the same, as the rounding bound widens.

    But in tight clusters the wider bound takes in a whole cluster, which a few queries will show.
    """
    if len(queries) < _TOGETHER:  # too few to pay for a second table
        return product
    extremes = np.array([queries.min(axis=0), queries.max(axis=0)])
    largest_in_queries = abs(extremes - product.center).max()
    if max(product.largest, largest_in_queries) > _LARGEST_IN_FLOAT32:
        return product

    quick = copy.copy(product)
    quick.table = np.empty(product.table.shape, np.float32)
    np.minimum(product.table, np.finfo(np.float32).max, out=quick.table)  # the fillers must fit

    stride = len(queries) // _SAMPLE
    sample = queries[::stride]
    shortlisted, _ = product.shortlist(sample, k)
    shortlisted_quickly, _ = quick.shortlist(sample, k)
    stays_short = len(shortlisted_quickly) < _MOST_GROWTH * len(shortlisted)
    return quick if stays_short else product


def sum_over(N: Array, values: Array) -> Array:
    """For each row, the sum of its neighbours' rows of `values`: `values[N].sum(axis=1)`."""
    return values.take(N.T, axis=0).sum(axis=0)


# ------------------------------------------------------------------------------ Newton's method
#
# Logistic regression and softmax are smooth and convex, and about ten of these steps solve them:
#
# 1. Solve H step = -gradient, where H is the Hessian. Conjugate gradients need only products H p.
# 2. Halve the step until it does not go uphill.
#
# Several problems can be solved side by side, each in its own row of the arrays.

_GAP = 0.01  # it stops once the gradient puts the objective within this share of its minimum
_PATIENCE = 1000  # steps, halvings or conjugate gradients; tidy data needs about ten
_ROUGHLY = 0.1  # along the principal axes, a step will do once its squared residual shrinks so far
_NEVER_0 = 1e-36  # added to a divisor: nearly the least that float32 holds
_FLOAT32_SIZE = 1e8  # C sum(x²) bounds the Hessian's condition; float32 can finish below this
_HUGE = 1e5  # a column's size, times sqrt(C): float64 keeps six digits of a square of 1 beside it


def _suits_float32(X: Array, C: float) -> bool:
    return C * np.einsum("md,md->", X, X) < _FLOAT32_SIZE


def _conjugate_gradients(
    times_H: Callable, precondition: Callable, b: Array, tolerance: float
) -> Array:
    """For each row of b, roughly the x with H x = b.

    times_H(p, i)       H p, for the problems i
    precondition(r, i)  a cheap guess at H⁻¹ r, such as r over H's diagonal. That evens out unlike
                        scales, and along the principal axes, where H is nearly diagonal, it is good
    """

    def dot(a: Array, b: Array) -> Array:
        return (a * b).sum(axis=1, keepdims=True)

    x = np.zeros_like(b)
    residual = b.copy()
    direction = precondition(residual, slice(None))
    size = dot(residual, direction)
    enough = tolerance * size
    for _ in range(_PATIENCE):
        i = np.flatnonzero(size > enough)  # the rows that are still going
        if not len(i):
            break
        p = direction[i]
        Hp = times_H(p, i)
        length = size[i] / dot(p, Hp)
        x[i] += length * p
        residual[i] -= length * Hp
        guess = precondition(residual[i], i)
        new_size = dot(residual[i], guess)
        direction[i] = guess + new_size / size[i] * p
        size[i] = new_size
    return x


def _step_downhill(
    evaluate: Callable, W: Array, step: Array, objective: Array
) -> tuple[Array, Array, Array]:
    """Take the steps, halving each until it does not go uphill (a backtracking line search).

    `evaluate(W, i)` gives the objectives of the problems i, and their rows' probabilities.
    The result is the new W, and those two for it.
    """
    ceiling = objective * (1 + 100 * np.finfo(W.dtype).eps)  # a long sum rounds by about this
    reached, probabilities = evaluate(W + step, slice(None))
    for _ in range(_PATIENCE):
        uphill = reached > ceiling
        if not uphill.any():
            break
        step[uphill] /= 2
        reached[uphill], probabilities[uphill] = evaluate(W[uphill] + step[uphill], uphill)
    return W + step, reached, probabilities


def _excess(X: Array, C: float) -> Array:
    """For each column, what to divide it by so that it is not huge: for most, 1.

    Beside a column such as times in nanoseconds, the others would be lost in rounding. Dividing
    raises the penalty on that column's weight, but the weight is too small for either to matter.
    """
    size = np.sqrt((X**2).mean(axis=0))
    return np.maximum(size * C**0.5 / _HUGE, 1)


def _principal_axes(X: Array) -> Array:
    """Orthonormal columns V along which the rows of X spread: those of X V are orthogonal.

    They are also uncorrelated only if X is centred.
    """
    m, d = X.shape
    if d > m:  # the best w is a mix of the rows, so m axes are enough
        _, _, axes = np.linalg.svd(X, full_matrices=False)
        return axes.T
    _, V = np.linalg.eigh(X.T @ X)
    return V


# -------------------------------------------------------------------------- Logistic regression
#
# For each class, with t = +1 on its rows and -1 on the rest, find the w that minimises
#
#     |w|² / 2 + C sum(log(1 + exp(-t w·x)))
#
# x ends in a 1, so the bias is a weight and is penalised too. This is LIBLINEAR's model and solver.
# All the classes share X, so each is a row in W, in T and in the arrays made from them.

_CLOSELY = 0.001  # along X's own columns, a rough step can miss the directions that matter most
_COLUMNS_TO_TURN = 75  # for each class, at most: with more, the axes cost more than they save


class _Planes:
    """A plane for each class. A row's class is the one on whose plane it scores highest."""

    def __init__(self, coef: Array, intercept: Array) -> None:
        self.coef = coef  # (K, d)
        self.intercept = intercept  # (K,)

    def scores(self, X: Array) -> Array:
        return X @ self.coef.T + self.intercept

    def predict(self, X: Array) -> Array:
        return self.scores(X).argmax(axis=1)


class _OneVsRest(_Planes):
    def predict_proba(self, X: Array) -> Array:
        """Each class's 1 / (1 + exp(-score)), scaled so that they sum to 1."""
        scores = self.scores(X)
        return _probabilities(-np.logaddexp(0, -scores), scores.argmax(axis=1))


def _logistic(X: Array, targets: list[Array], C: float) -> list[_OneVsRest]:
    """A classifier for each target."""
    X = _with_ones(X)
    huge = _HugeColumns(X, C)
    huge.shrink(X)
    problems = [(y, c) for y in targets for c in range(y.max() + 1)]
    d = X.shape[1]
    bias_of_1 = np.arange(d) == d - 1  # the weights that give every row the score 1

    # A turn onto the principal axes changes no length, and so leaves the objective as it is. It
    # saves most of the conjugate gradients, unless it would mix huge cells into every column.
    if _suits_float32(X, C) and d <= _COLUMNS_TO_TURN * len(problems):
        V = _principal_axes(X)
        A = (X @ V).astype(np.float32)  # twice as fast as float64
        turned_W, proved = _solve_in_blocks(A, problems, C, bias_of_1 @ V, _ROUGHLY)
        W = turned_W @ V.T
    else:
        W, proved = _solve_in_blocks(X, problems, C, bias_of_1, _CLOSELY)
    if not proved:
        message = "logistic regression may have stopped short of its minimum; scale X, or lower C"
        warnings.warn(message, stacklevel=2)

    huge.restore(W)
    ends = np.cumsum([y.max() + 1 for y in targets])
    return [_OneVsRest(W_y[:, :-1], W_y[:, -1]) for W_y in np.split(W, ends[:-1])]


class _HugeColumns:
    """Those that logistic regression must shrink, as `_excess` explains.

    Take a start and an end in seconds, both near 1.7e9. To divide each by its size would lose the
    minute between them. To centre them would move the bias, which is penalised. So:

    1. Reflect the rows in a mirror that takes their mean onto one axis. The other axes then hold
       only small differences. A reflection changes no length, and so keeps the objective.
    2. Divide each axis by its excess.
    """

    def __init__(self, X: Array, C: float) -> None:
        largest = np.maximum(X.max(axis=0), -X.min(axis=0))
        self.columns = np.flatnonzero(largest > _HUGE)
        cloud = _tamed(X[:, self.columns], C)
        mean = cloud.mean(axis=0)
        is_far_from_0 = abs(mean) > np.maximum(cloud.std(axis=0), _HUGE)
        self.mirror = _mirror_for(mean * is_far_from_0)  # it leaves the other columns as they are

        # A C below 1 allows larger columns. One above 1 asks for smaller ones only in whitening,
        # which this solver does not do.
        self.excess = _excess(self.reflected(cloud), min(C, 1))

    def reflected(self, rows: Array) -> Array:
        heights = rows @ self.mirror  # above the mirror
        return rows - 2 * np.outer(heights, self.mirror)

    def shrink(self, X: Array) -> None:
        X[:, self.columns] = self.reflected(X[:, self.columns]) / self.excess

    def restore(self, W: Array) -> None:
        """Make weights that were learnt on the shrunk columns fit the caller's."""
        W[:, self.columns] = self.reflected(W[:, self.columns] / self.excess)


def _mirror_for(point: Array) -> Array:
    """The unit normal of a mirror that takes the point onto an axis (a Householder reflection).

    If the point is 0, so is the normal, and nothing moves.
    """
    if not point.any():
        return point
    axis = abs(point).argmax()  # on another, this one's rounding would swamp a smaller column
    image = np.zeros_like(point)
    image[axis] = -np.sign(point[axis]) * np.linalg.norm(point)  # across 0, so no digits cancel
    normal = point - image
    return normal / np.linalg.norm(normal)


def _solve_in_blocks(
    A: Array, problems: list[tuple[Array, int]], C: float, bias_of_1: Array, tolerance: float
) -> tuple[Array, bool]:
    """The weights for each (target, class), and whether all were proved to be the best."""
    W = np.empty((len(problems), A.shape[1]))
    proved = True
    for part in blocks(len(problems), _TOGETHER):
        in_class = np.array([y == c for y, c in problems[part]], A.dtype)
        sizes = in_class.sum(axis=1)
        log_odds = np.log((sizes + 1) / (len(A) - sizes + 1))
        first_guess = np.outer(log_odds, bias_of_1).astype(A.dtype)  # it can save half the steps
        W[part], finished = _logistic_newton(first_guess, A, 2 * in_class - 1, C, tolerance)
        proved = proved and finished
    return W, proved


def _logistic_newton(
    W: Array, A: Array, T: Array, C: float, tolerance: float
) -> tuple[Array, bool]:
    """From the guesses W, the best weights for each row of T, and whether all were proved to be."""

    def evaluate(W: Array, i: Any) -> tuple[Array, Array]:
        """Each class's objective, and the probability that it gives to each row's wrong side."""
        error = -W @ A.T
        error *= T[i]
        odds = _safe_exp(error)
        total = 1 + odds
        # log1p keeps the tiny losses of separable classes. Where float32 will do, so will log.
        loss = np.log(total) if A.dtype == np.float32 else np.log1p(odds)
        np.maximum(loss, error, out=loss)  # where the odds were clipped, the loss is the error
        objective = (W**2).sum(axis=1) / 2 + C * loss.sum(axis=1)
        return objective, np.divide(odds, total, out=odds)

    def times_H(p: Array, i: Any) -> Array:
        """The Hessian is I + C A' diag(curvature) A."""
        pulls = p @ A.T
        pulls *= curvature[i]
        return p + C * (pulls @ A)

    def precondition(residual: Array, i: Any) -> Array:
        return residual / diagonal[i]

    A2 = A**2
    solution = W.copy()
    unsolved = np.arange(len(T))
    objective, wrong = evaluate(W, slice(None))
    for _ in range(_PATIENCE):
        gradient = W - C * ((T * wrong) @ A)

        # The objective is strongly convex: it curves at least as much as |w|² / 2 does.
        # So it can fall by at most this:
        most_gain = (gradient**2).sum(axis=1) / 2
        solved = most_gain <= _GAP * (objective - most_gain)
        if solved.all():
            return solution, True
        if solved.any():
            unsolved = unsolved[~solved]
            state = W, T, objective, wrong, gradient
            W, T, objective, wrong, gradient = (array[~solved] for array in state)

        curvature = wrong * (1 - wrong)
        diagonal = 1 + C * (curvature @ A2)
        step = _conjugate_gradients(times_H, precondition, -gradient, tolerance)
        W, objective, wrong = _step_downhill(evaluate, W, step, objective)
        solution[unsolved] = W
    return solution, False


# -------------------------------------------------------------------------------- Whitened rows
#
# Softmax and the SVM minimise |w|² / (2 C) plus a loss summed over the rows, with a bias that is
# not penalised. Both work on whitened rows a, on which a plane's weights and bias are one vector u.
# Its score is u·a, and its penalty is penalty·u² / 2, with a factor in `penalty` for each weight.

_DAMPING = 100  # along an axis with less energy than this over C, the penalty rules: stretch less
_LONGEST = 30  # a row is shortened to this many times the usual length
_SCALED = 5  # a standard deviation, times sqrt(C): MD-KNN's counts of ten neighbours reach it
_NARROW = 10  # in a column whose range is below this over sqrt(C), the penalty tames any cell
_BULK = 0.8  # this share of a column's values shows how far it usually reaches
_FAR = 5  # and a cell is far out at this many times that reach


class _Whitened:
    """The rows of X, as a round cloud.

    A solver crawls if the rows form a long, thin cloud. So centre it, turn it onto its principal
    axes, and stretch each axis to unit spread. The penalty is stretched too, so this alone only
    preconditions the problem. But a far-out row is also shortened, and that changes it: the row
    stays on its side of every plane, and its loss counts for less. Otherwise a few cells that hold
    a code such as 999999 would cost their columns all their weight.
    """

    def __init__(self, X: Array, C: float) -> None:
        self.is_scaled = X.std(axis=0).max() <= _SCALED / C**0.5
        cloud = _tamed(X, C)
        self.mean = cloud.mean(axis=0)
        cloud -= self.mean
        excess = _excess(cloud, C)
        cloud /= excess
        V = _principal_axes(cloud)
        self.energy = ((cloud @ V) ** 2).sum(axis=0)  # along each axis
        self.damping = _DAMPING / C
        stretch = np.sqrt(len(X) / (self.energy + self.damping))
        self.basis = V * stretch / excess[:, None]  # w = basis @ u

        # A turn keeps lengths, so |w|² is the sum of stretch² u². The exception is a column that
        # was shrunk: its weight is penalised as if it were `excess` times as large.
        self.penalty = np.append(stretch**2 / C, 0)  # the bias has none

        A = _with_ones((X - self.mean) @ self.basis)
        length = np.sqrt((A**2).mean(axis=1, keepdims=True))  # about 1 for a usual row
        self.A = A / np.maximum(length / _LONGEST, 1)
        self.A32 = self.A.astype(np.float32)  # twice as fast, where its digits will do

    def planes_for_X(self, U: Array) -> tuple[Array, Array]:
        """The weights and biases that score the rows of X as U scores the whitened ones."""
        flat_U = U.reshape(-1, U.shape[-1])
        W = flat_U[:, :-1] @ self.basis.T
        bias = flat_U[:, -1] - W @ self.mean
        return W.reshape(*U.shape[:-1], -1), bias.reshape(U.shape[:-1])


def _tamed(X: Array, C: float) -> Array:
    """A copy of X with its far-out cells pulled in, or one of them would set the cloud's shape."""
    X = X.copy()
    for j in np.flatnonzero(np.ptp(X, axis=0) > _NARROW / C**0.5):
        values = np.unique(X[:, j])
        middle = np.median(values)
        reach = np.quantile(abs(values - middle), _BULK, method="lower")
        X[:, j] = X[:, j].clip(middle - _FAR * reach, middle + _FAR * reach)
    return X


# -------------------------------------------------------------------------------------- Softmax
#
# Multinomial logistic regression. With a plane for each class in U, the loss is
#
#     sum(-log(P[the row's class])), where a row's P is exp(U a) / sum(exp(U a))
#
# The planes depend on one another, so to Newton's method all of U is one problem: one flat row.

_FLATTENING = 1e-6  # on skewed rows, the curvature can fall to this share on the way down


class _Softmax(_Planes):
    def predict_proba(self, X: Array) -> Array:
        scores = self.scores(X)
        return _probabilities(scores, scores.argmax(axis=1))


def _softmax(A: Array, penalty: Array, y: Array) -> Array:
    """The best planes U for the whitened rows A."""
    A2 = A**2
    penalty = penalty.astype(A.dtype)
    shape = y.max() + 1, len(penalty)  # of U
    own = y, np.arange(len(y))  # each row's own class, in an array that is (K, m)

    def evaluate(flat_U: Array, _: Any) -> tuple[Array, Array]:
        U = flat_U.reshape(shape)
        scores = U @ A.T
        scores -= scores.max(axis=0)
        P = _safe_exp(scores)
        total = P.sum(axis=0)
        P /= total
        loss = np.log(total) - scores[own]
        objective = (penalty * U**2).sum() / 2 + loss.sum()
        return objective[None], P[None]

    def times_H(flat_V: Array, _: Any) -> Array:
        """How the gradient changes as U moves along V."""
        V = flat_V.reshape(shape)
        d_scores = V @ A.T
        mean = np.einsum("km,km->m", P, d_scores)  # over each row's classes, weighted by P
        d_log_P = np.subtract(d_scores, mean, out=d_scores)
        d_P = np.multiply(P, d_log_P, out=d_log_P)
        return (penalty * V + d_P @ A).reshape(1, -1)

    def precondition(residual: Array, _: Any) -> Array:
        """One vector added to every plane changes no P, so the best planes sum to 0."""
        guess = residual.reshape(shape) / diagonal
        return (guess - guess.mean(axis=0)).reshape(1, -1)

    U = np.zeros(shape, A.dtype)
    U[:, -1] = np.log(np.bincount(y))  # the best biases while the weights are 0
    flat_U = U.reshape(1, -1)
    objective, (P,) = evaluate(flat_U, None)
    for _ in range(_PATIENCE):
        error = P.copy()
        error[own] -= 1
        gradient = penalty * flat_U.reshape(shape) + error @ A
        diagonal = penalty + (P * (1 - P)) @ A2 + _NEVER_0

        # The objective curves at least as much as the penalty does, which limits how far it can
        # fall. Where the penalty is faint, or 0 as on a bias, the present curvature must serve.
        least_curvature = np.maximum(penalty, _FLATTENING * diagonal)
        most_gain = (gradient**2 / least_curvature).sum() / 2
        if most_gain <= _GAP * (objective - most_gain):
            break

        step = _conjugate_gradients(times_H, precondition, -gradient.reshape(1, -1), _ROUGHLY)
        old_objective = objective
        flat_U, objective, (P,) = _step_downhill(evaluate, flat_U, step, objective)
        if objective >= old_objective:
            break  # rounding hides what is left to gain
    return flat_U.reshape(shape)


# -------------------------------------------------------------------------------------- The SVM
#
# LIBSVM's linear model. The loss of the plane u for the pair of classes (a, b) is
#
#     sum(max(0, 1 - u·x) for x in class a) + sum(max(0, 1 + u·x) for x in class b)
#
# It has no curvature for Newton's method, so it is minimised by stochastic gradient descent. The
# textbook's `sgd` takes 2,000 plain steps on random rows, which is enough if X lies in [0, 1].
# Besides whitening the rows, this differs from it in five ways, in this order:
#
# 1. `_svm` trains its planes a tile at a time. A plane sees only its two classes, so `_svm_tile`
#    adjusts the whitening to them.
# 2. `_batches` draws equally many rows of each class, and weighs them by the class's size. So a
#    rare class is in every batch, and the gradient is still right on average.
# 3. `_sgd` runs ever longer rounds until one changes little. Most tiles need under 200 steps.
# 4. `_descend`, which is one round, divides a plane's step by the size of its recent gradients. So
#    a pair of small classes moves as fast as a pair of large ones.
# 5. SGD creeps where a class turns on the small values of a skewed column. If a tile does not
#    settle, `_exact_plane` solves each of its planes instead, which is slower but sure.

_TILE = 2**16  # weights: so many stay in the processor's cache through all their steps
_LEAST_SHARE = 1 / 16  # of the rows: stretched for fewer, the planes of tiny classes creep
_STEPS_PER_ROOT = 0.5  # of the rows, in the first round: many rows call for a closer answer
_STEP_LIMITS = 30, 64  # but with fewer it settles too early, and more only cost time
_STEPS_PER_ROOT_OF_CLASS = 5  # in a tile's first round, at most: small classes need few steps


class _OneVsOne:
    """A plane for each pair of classes, and a vote. Plane [a, b] is positive where a beats b."""

    def __init__(self, coef: Array, intercept: Array, tie: Array) -> None:
        self.coef = coef  # (K, K, d)
        self.intercept = intercept  # (K, K)
        self.tie = tie  # (K,), from `precedence`

    def votes(self, X: Array) -> Array:
        votes = np.zeros((len(self.coef), len(X)), np.int32)
        for a in range(1, len(votes)):  # against each earlier class
            wins = self.coef[a, :a] @ X.T > -self.intercept[a, :a, None]
            votes[a] += wins.sum(axis=0, dtype=np.int32)
            votes[:a] += ~wins
        return votes.T + self.tie

    def predict(self, X: Array) -> Array:
        return self.votes(X).argmax(axis=1)


def _svm(rows: _Whitened, y: Array, shuffled: Array) -> _OneVsOne:
    """`shuffled` is the order in which batches take the rows.

    No pair's loss depends on another's plane. So the K × K table of planes is cut into tiles, which
    are trained one by one. A few classes make a single tile. Classes of like size go together,
    since small ones need only a few steps on small batches.
    """
    K = y.max() + 1
    shuffled_y = y[shuffled]
    classes = [shuffled[shuffled_y == c] for c in range(K)]
    d = len(rows.penalty)
    by_size = np.argsort([len(own) for own in classes], kind="stable")
    classes_per_side = np.ceil((_TILE / d) ** 0.5)
    sides = np.array_split(by_size, np.ceil(K / classes_per_side))
    rows_of = [[classes[c] for c in side] for side in sides]
    U = np.empty((K, K, d))
    for i, j in itertools.combinations_with_replacement(range(len(sides)), 2):
        tile = _svm_tile(rows, rows_of[i], rows_of[j])
        if tile is None:
            tile = _exact_tile(rows, rows_of[i], rows_of[j])
        U[np.ix_(sides[i], sides[j])] = tile
        U[np.ix_(sides[j], sides[i])] = _turned_round(tile)
    return _OneVsOne(*rows.planes_for_X(U), precedence(y))


def _svm_tile(rows: _Whitened, small: list[Array], large: list[Array]) -> Array | None:
    """The plane of each small class a against each large class b; None if SGD does not settle.

    The two lists, which hold each class's rows, may be one.

    SGD sees each plane in a form that suits its pair. Its weights are stretched for the share of
    the rows that the pair has. And it turns about their middle, as w·(x - middle) + bias: they can
    lie off to one side of the cloud, where a plane that turns about the origin zigzags.
    """
    small_sizes = [len(own) for own in small]
    large_sizes = [len(own) for own in large]
    share = np.add.outer(small_sizes, large_sizes) / len(rows.A)  # (a, b)
    kept = _stretch_kept(rows, share)  # (a, b, d)

    small_means = np.array([rows.A32[own].mean(axis=0) for own in small])
    large_means = np.array([rows.A32[own].mean(axis=0) for own in large])
    middle = (small_means[:, None] + large_means) / 2  # (a, b, d)
    middle[..., -1] = 0  # the 1 that ends each row stays

    def on_whitened_rows(U: Array) -> Array:
        """The planes in their usual form, whose score is u·a."""
        planes = U * kept
        planes[..., -1] -= np.einsum("abd,abd->ab", planes, middle)
        return planes

    usual_steps = int(np.clip(_STEPS_PER_ROOT * len(rows.A) ** 0.5, *_STEP_LIMITS))
    small_batches = _batches(rows.A32, small, usual_steps)
    large_batches = _batches(rows.A32, large, usual_steps)

    def loss_gradient(U: Array) -> Array:
        U = on_whitened_rows(U)
        from_a = _hinge_gradient(U, *next(small_batches))  # (a, b, d)
        if small is large:
            from_b = from_a  # plane [b, a] is in this tile too
        else:
            from_b = _hinge_gradient(_turned_round(U), *next(large_batches))  # (b, a, d)
        gradient = from_a - from_b.swapaxes(0, 1)
        gradient -= gradient[..., -1:] * middle  # the chain rule, back through the move
        gradient *= kept  # and through the stretch
        return gradient

    def loss(U: Array) -> float:
        U = on_whitened_rows(U)
        from_a = _hinge_loss(U, rows.A32, small)  # (a, b)
        if small is large:
            np.fill_diagonal(from_a, 0)  # no class meets itself
            return 2 * from_a.sum()
        return from_a.sum() + _hinge_loss(_turned_round(U), rows.A32, large).sum()

    steps = min(usual_steps, int(_STEPS_PER_ROOT_OF_CLASS * max(small_sizes) ** 0.5))
    penalty = rows.penalty.astype(np.float32) * kept**2  # (a, b, d)
    U = _sgd(loss, loss_gradient, penalty, steps, rows.is_scaled)
    return None if U is None else on_whitened_rows(U)


def _stretch_kept(rows: _Whitened, share: Array) -> Array:
    """For planes that each learn from a share of the rows, how much of each stretch to keep.

    In fewer rows an axis has less energy, so the penalty rules along more of the axes. If those
    were stretched in full, a plane would take on weight there that is slow to shrink again.
    """
    share = np.maximum(share, _LEAST_SHARE)
    own_damping = rows.damping / share[..., None]
    # A stretch is 1 / sqrt(energy + damping), but for a factor that cancels here.
    ratio = np.sqrt((rows.energy + rows.damping) / (rows.energy + own_damping))
    kept = np.ones((*share.shape, len(rows.penalty)), np.float32)  # the bias keeps all of it
    kept[..., :-1] = ratio
    return kept


def _turned_round(U: Array) -> Array:
    """The planes of b against a, from those of a against b."""
    return -U.swapaxes(0, 1)


def _hinge_loss(U: Array, A: Array, classes: list[Array]) -> Array:
    """For each plane `U[a, b]`, sum(max(0, 1 - u·x)) over the rows of class a."""
    margins = (U_a @ A[own].T for U_a, own in zip(U, classes, strict=True))  # each (b, row)
    return np.array([np.maximum(0, 1 - margin).sum(axis=1) for margin in margins])


def _hinge_gradient(U: Array, batch: Array, weight: Array) -> Array:
    """The gradient of that loss, as a batch estimates it."""
    inside_margin = U @ batch.swapaxes(1, 2) < 1  # (a, b, row)
    return (inside_margin * -weight) @ batch


_BATCH_SHARE = 0.1  # of the rows, in a batch: so even the first round goes through them a few times
_LEAST_BATCH = 256  # rows: a smaller batch is no quicker
_CLASS_BATCH = 32  # rows of each class, at least: with fewer, many classes end further off


def _batches(A: Array, classes: list[Array], at_once: int) -> Iterator[tuple[Array, Array]]:
    """Batches without end, which go round and round each of these classes.

    Each is its rows, (class, row, d); and how many of its class's rows each one stands for.
    """
    sizes = np.array([len(rows) for rows in classes], np.int64)
    batch_rows = max(int(_BATCH_SHARE * sizes.sum()), _LEAST_BATCH)
    b = max(batch_rows // len(classes), _CLASS_BATCH)  # rows of each class
    b = min(b, max(sizes.max(), 2))  # no more than there are; but BLAS needs two to be quick
    weight = (sizes / b).astype(np.float32).reshape(-1, 1, 1)
    for first in itertools.count(0, at_once * b):  # many are drawn at once, for speed
        turns = first + np.arange(at_once * b).reshape(at_once, b)
        drawn = [rows[turns % len(rows)] for rows in classes]
        for indices in np.stack(drawn, axis=1):  # (class, b)
            yield A.take(indices, axis=0), weight


_FIRST_STEP = 1.2  # it moves a usual row's score by about so much: a little over the margin of 1
_MEMORY = 0.1  # the weight of past gradients: with more, the penalty's small ones take no steps
_ROUNDS = 7  # at most: the slowest tiles of the paper's data sets need so many
_SETTLED = 0.08  # of the objective: a round that changes less leaves a few per cent to gain
# On unscaled rows the penalty is faint, and creeping looks like settling. So SGD must stop quickly.
_ROUNDS_IF_UNSCALED = 4
_SETTLED_IF_UNSCALED = 0.01


def _sgd(
    loss: Callable, loss_gradient: Callable, penalty: Array, steps: int, is_scaled: bool
) -> Array | None:
    """Descend in rounds, each with twice as many steps, half as long, until one changes little.

    `loss(U)` is taken on all the rows, and `loss_gradient(U)` on the next batch of them. U has the
    shape of `penalty`: its last axis holds the weights of one plane.
    """

    def penalised(U: Array) -> float:
        return (penalty * U**2).sum() / 2

    U = np.zeros_like(penalty)
    objective = change = np.inf
    length = _FIRST_STEP
    settled = _SETTLED if is_scaled else _SETTLED_IF_UNSCALED
    for _ in range(_ROUNDS if is_scaled else _ROUNDS_IF_UNSCALED):
        old_U, old_objective, old_change = U, objective, change
        U = _descend(U, loss_gradient, penalty, steps, length)
        objective = loss(U) + penalised(U)
        # Two poor answers can have the same objective by chance, so the move counts too.
        change = abs(objective - old_objective) + penalised(U - old_U)
        # If each change is under half of the last, all those to come add up to less than this one.
        # If not, SGD is creeping, and may have far to go.
        if change <= settled * objective and change < old_change / 2:
            return U
        steps *= 2
        length /= 2
    return None


def _descend(
    U: Array, loss_gradient: Callable, penalty: Array, steps: int, first_length: float
) -> Array:
    """A round of RMSProp: each plane's step is divided by the size of its recent gradients."""
    U = U.copy()
    power = np.zeros((*U.shape[:-1], 1), np.float32)  # a running mean of each plane's |gradient|²
    new_share = np.full((U.shape[-1], 1), 1 - _MEMORY, np.float32)
    for step in range(steps):
        gradient = loss_gradient(U)
        gradient += penalty * U
        power *= _MEMORY
        power += gradient**2 @ new_share + _NEVER_0
        length = first_length * (1 - step / steps) ** 2  # it falls to 0, and so does the noise
        U -= gradient / (np.sqrt(power) / length + penalty)  # + penalty: it does not overshoot 0
    return U


_LEAST_AIM = 0.05  # of the gap: a step that aims lower soon meets a boundary
_SHORT_OF_BOUNDARY = 0.99  # of the way to where a variable would reach 0
_LAST_GAP = 1e-6  # of the objective
_NEVER_SINGULAR = 1e-13  # of a diagonal: a little over rounding, for when many planes are as good


def _exact_tile(rows: _Whitened, small: list[Array], large: list[Array]) -> Array:
    """The planes that `_svm_tile` seeks, one at a time."""
    tile = np.zeros((len(small), len(large), len(rows.penalty)))
    for a, b in np.ndindex(len(small), len(large)):
        if small is not large or a < b:
            A = np.vstack([rows.A[small[a]], -rows.A[large[b]]])
            tile[a, b] = _exact_plane(A, rows.penalty)
    if small is large:
        tile += _turned_round(tile)  # the planes [b, a], which were skipped
    return tile


def _exact_plane(A: Array, penalty: Array) -> Array:
    """The best u for the rows A, each times its side, +1 or -1.

    It is sought along axes that span just these rows, and on which they are whitened again. So
    there are no more unknowns than rows, and a copied column makes no equation singular.
    """
    bias_column = A[:, -1]
    middle = bias_column @ A[:, :-1] / (bias_column @ bias_column)
    stretch = np.sqrt(penalty[:-1])  # without it, the penalty is the same along every axis
    centred = (A[:, :-1] - np.outer(bias_column, middle)) / stretch
    along_axes, spread, axes = np.linalg.svd(centred, full_matrices=False)
    used = spread > np.finfo(float).eps * max(A.shape) * spread.max()  # the rest are rounding
    own_A = np.column_stack([along_axes[:, used], bias_column])
    v = _interior_point(own_A, np.append(spread[used] ** -2, 0))
    weights = (v[:-1] / spread[used]) @ axes[used] / stretch
    return np.append(weights, v[-1] - middle @ weights)


def _interior_point(A: Array, penalty: Array) -> Array:
    """Minimise penalty·u² / 2 + sum(xi), where A u + xi - s = 1, and xi and s are 0 or more.

    A row's xi is its hinge loss, and its s is how far it lies beyond the margin. Their Lagrange
    multipliers are beta and alpha, which are 0 or more too. At the minimum, and only there,

        penalty u = A' alpha,    alpha + beta = 1,    alpha s = 0,    beta xi = 0

    Each step is Newton's for these equations, but with a small mu in place of the two 0s. That
    keeps the four variables above 0, in the interior. As mu falls, u nears the minimum.
    """
    m, d = A.shape
    u = np.zeros(d)
    length = 1.0
    # The first values meet A u + xi - s = 1 and alpha + beta = 1, and every step keeps those.
    positive = np.outer([0.5, 0.5, 1, 2], np.ones(m))  # (4, m)
    alpha, beta, s, xi = positive  # views of its rows, which change when it does
    for _ in range(_PATIENCE):
        # Once the first equation holds, the gap is the most that is left to gain. Each step shrinks
        # that equation's residual about as much as the gap, so the gap says when to stop.
        residual = alpha @ A - penalty * u
        gap = alpha @ s + beta @ xi
        objective = penalty @ u**2 / 2 + xi.sum()
        if gap <= _LAST_GAP * objective:
            break

        aim = max(1 - length, _LEAST_AIM)  # after a short step, aim less far
        mu = aim * gap / (2 * m)

        # With d_ for a variable's step, and d_beta = -d_alpha, Newton's equations are
        #     penalty d_u - A' d_alpha = residual       s d_alpha + alpha d_s = c
        #     A d_u + d_xi - d_s = 0                    beta d_xi - xi d_alpha = e
        # The last three give d_alpha = D (g - A d_u). With that, the first has only d_u left.
        c = mu - alpha * s
        e = mu - beta * xi
        D = 1 / (s / alpha + xi / beta)
        g = c / alpha - e / beta
        H = np.diag(penalty) + (A.T * D) @ A
        H[np.diag_indices(d)] *= 1 + _NEVER_SINGULAR
        d_u = np.linalg.solve(H, residual + (D * g) @ A)
        d_alpha = D * (g - A @ d_u)
        d_s = (c - s * d_alpha) / alpha
        d_xi = (e + xi * d_alpha) / beta

        d_positive = np.array([d_alpha, -d_alpha, d_s, d_xi])
        steepest_fall = (-d_positive / positive).max()  # as a share of the variable
        length = _SHORT_OF_BOUNDARY / max(steepest_fall, _SHORT_OF_BOUNDARY)  # 1 at most
        u += length * d_u
        positive += length * d_positive
    return u


# ---------------------------------------------------------------------------------- Small tools


def precedence(y: Array) -> Array:
    """A fraction to add to each class's votes: a tie goes to the commoner, then the first seen."""
    counts = np.bincount(y)
    first_seen = np.full(len(counts), len(y))
    np.minimum.at(first_seen, y, np.arange(len(y)))
    weakest_first = np.lexsort((-first_seen, counts))
    return weakest_first.argsort() / len(counts)


def one_hot(Y: Array) -> Array:
    """(m, q) codes as (m, sum of K_j) truth values."""
    return np.hstack([y[:, None] == np.arange(y.max() + 1) for y in Y.T])


def blocks(n: int, size: int) -> Iterator[slice]:
    """Slices that cover n items, `size` at a time (and at least one)."""
    size = max(size, 1)
    return (slice(start, start + size) for start in range(0, n, size))


def _with_ones(X: Array) -> Array:
    return np.column_stack([X, np.ones(len(X))])


def _safe_exp(x: Array) -> Array:
    """exp(x), with x clipped well short of overflow, and of the slow numbers near underflow."""
    limit = -np.log(np.finfo(x.dtype).tiny) / 3  # 29 in float32, and 236 in float64
    clipped = x.clip(-limit, limit)
    return np.exp(clipped, out=clipped)


def _probabilities(log_p: Array, best: Array) -> Array:
    """exp(log_p), scaled to sum to 1. The best class stays the likeliest if rounding ties it."""
    P = np.exp(log_p - log_p.max(axis=1, keepdims=True))
    P[np.arange(len(P)), best] += 4 * np.finfo(float).eps
    return P / P.sum(axis=1, keepdims=True)


# --------------------------------------------------------------------------------- The wrapping
#
# The algorithm ends here. The rest puts the caller's labels and scikit-learn's conventions round
# it: a `Method` has several targets, a `Learner` has one, and `train` makes a learner into L.

ROWS = 4096  # predicted at a time, so that memory does not grow with their number
LARGEST = 1e100  # in X: its square, summed over any table, still fits in float64
INDEX_IN_ARROW = re.compile(r"__index_level_\d+__")  # what it calls pandas' unnamed index
_MAX_PAIRS = 100_000  # of dimensions: each is a classifier, in each fold
_MAX_CLASSES = 2048  # for the SVM, whose work grows with the classes squared
_MAX_WEIGHTS = 2**25  # in all the planes of one SVM: 256 MB
_MAX_PROBABILITIES = 2**28  # classes times rows, for softmax: 1 GB in float32, held about 4 times
_MOST_NAMED = 10  # columns, in a message
_TOO_LARGE = "would need too much memory; use the lr or cart learner"


class TooLarge(ValueError):
    """The job would exhaust memory, and was refused before it began."""


class BadRow(ValueError):
    """A refusal that names a cell as `[row, column]`."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row


class Trainable(Protocol):
    """What can be given as `learner`: one of ours, one of scikit-learn's, or your own."""

    def fit(self, X: Any, y: Any, /) -> object: ...

    def predict(self, X: Any, /) -> Any: ...


class _Estimator:
    """The caller's labels outside; floats and class codes inside."""

    _fitted = False

    def _fit(self, X: Array, Y: Array) -> None:
        """Learn from X and its (m, q) codes."""
        raise NotImplementedError

    def _predict(self, X: Array) -> Array:
        """The (n, q) codes of a block of rows."""
        raise NotImplementedError

    def _take_in(self, X: Any, Y: Any) -> tuple[Array, Array]:
        """X and Y as floats and codes. It keeps what is needed to check queries and to answer."""
        features = _check_features(X)
        labels = as_labels(Y)
        if len(features) != len(labels):
            raise ValueError(f"X has {len(features)} rows, but Y has {len(labels)}")
        self._fitted = False
        self.n_features_in_ = features.shape[1]
        self._feature_names = column_names(X)
        self._label_names = column_names(Y)
        self._label_type = labels.dtype
        self._label_shape = labels.shape[1:]  # of one row: () if Y is flat
        self._classes, codes = _encode(labels, self._label_names)
        return features, codes

    def predict(self, X: ArrayLike) -> Array:
        """The labels of the rows of X, as they were given to `fit`."""
        X = self._check_query(X)
        Y = np.empty((len(X), len(self._classes)), self._label_type)
        for rows in blocks(len(X), ROWS):
            for j, codes in enumerate(self._predict(X[rows]).T):
                Y[rows, j] = self._classes[j][codes]
        return Y.reshape(len(X), *self._label_shape)

    def score(self, X: ArrayLike, Y: ArrayLike) -> float:
        """The Hamming score: the share of all labels that are predicted correctly."""
        Y_hat = self.predict(X)
        return float(labels_match("Y", Y, Y_hat, self._label_names, self._classes).mean())

    @property
    def feature_names_in_(self) -> Array:
        """The columns of X, if `fit` was given a frame."""
        if not self._feature_names:
            raise AttributeError("fit was given no column names")
        return np.fromiter(self._feature_names, object)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = {name: getattr(self, name) for name in _argument_names(type(self))}
        for name, part in list(params.items()):
            if deep and hasattr(part, "get_params") and not isinstance(part, type):
                params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        for key, value in sorted(params.items()):  # `learner` before `learner__C`
            name, _, inner_name = key.partition("__")
            if name not in self.get_params(deep=False):
                raise ValueError(f"{type(self).__name__} has no parameter {name!r}")
            if inner_name:
                part = getattr(self, name)
                if part is None and name in ("learner", "method"):
                    part = self._default_part()
                if not hasattr(part, "set_params"):
                    raise ValueError(f"{name} is {part!r}, which has no parameter {inner_name!r}")
                value = part.set_params(**{inner_name: value})
            setattr(self, name, value)
        return self

    def _default_part(self) -> Any:
        """The model that None stands for among the arguments."""
        return LogisticRegression()

    def _check_query(self, X: Any) -> Array:
        if not self._fitted:
            raise ValueError(f"this {type(self).__name__} is not fitted; call fit before predict")
        names = column_names(X)
        wanted = self._feature_names
        # A model from before 0.9.0 has an Arrow table's cells in place of its names.
        knows_its_names = wanted and not hasattr(wanted[0], "to_pylist")
        if names and knows_its_names and names != wanted:
            difference = how_columns_differ(names, wanted)
            raise ValueError(f"X has other columns than fit had: {difference}")
        return _check_features(X, self.n_features_in_)

    def __repr__(self) -> str:
        params = ", ".join(f"{k}={v!r}" for k, v in self.get_params(deep=False).items())
        return f"{type(self).__name__}({params})"

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted


def _argument_names(kind: type) -> list[str]:
    """Those of a class's `__init__`, and of its parent's if it passes `**others` on."""
    names = []
    for ancestor in kind.__mro__:
        if ancestor is object or "__init__" not in vars(ancestor):
            continue
        _, *arguments = inspect.signature(vars(ancestor)["__init__"]).parameters.values()
        named = [a.name for a in arguments if a.kind not in (a.VAR_POSITIONAL, a.VAR_KEYWORD)]
        names += named
        if len(named) == len(arguments):
            break
    return names


class Method(_Estimator):
    """A method for several targets. A new one defines `_fit` and `_predict`, and may set:

    _proba           a block of rows to its (n, K_j) probabilities. With it comes `predict_proba`
    _keeps_classes   its learner sees each dimension's own classes, so a dict can weigh them
    uses_k           False if its `k` changes no answer, so that no report names or sweeps it
    """

    _proba: Any = None
    _keeps_classes = False
    uses_k = True

    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        """Learn from (m, d) numbers and (m, q) labels, such as words or whole numbers."""
        X, codes = self._take_in(X, Y)
        self._check_class_weights()
        self._fit(X, codes)
        self._fitted = True
        return self

    @property
    def classes_(self) -> list[Array]:
        """The labels of each dimension: sorted, or as first seen if they have no order."""
        return self._classes

    @property
    def predict_proba(self) -> Callable[..., list[Array]]:
        """X to a list of (n, K_j) arrays in `classes_` order. Absent if there are none."""
        if self._proba is None:
            raise AttributeError(f"{self!r} has no predict_proba")
        return self._predict_proba

    def _predict_proba(self, X: ArrayLike) -> list[Array]:
        X = self._check_query(X)
        P = [np.empty((len(X), len(classes))) for classes in self._classes]
        for rows in blocks(len(X), ROWS):
            for P_j, block in zip(P, self._proba(X[rows]), strict=True):
                P_j[rows] = block
        return P

    _predict_proba.__name__ = "predict_proba"  # scikit-learn's scorers go by it

    def _check_class_weights(self) -> None:
        """A dict of weights names labels, but the learner sees codes. They must be the same."""
        labels_are_codes = all(c.tolist() == list(range(len(c))) for c in self._classes)
        if self._keeps_classes and labels_are_codes:
            return
        for name, value in self.get_params().items():
            if name.endswith("class_weight") and isinstance(value, dict):
                raise ValueError(
                    f'{name} names classes that the learner will not see; use "balanced"'
                )

    def __sklearn_tags__(self) -> Any:
        return _sklearn_tags(multi_output=True)


class Trace(NamedTuple):
    """What SEEM computed for n rows. The last four have an entry for each dimension j."""

    neighbors: Array  # (n, k) indices of training rows, nearest first
    distances: Array  # (n, k); NaN if a variant's search does not give them
    partners: list[list[int]]  # the q - 1 dimensions that j is paired with
    labels: list[Array]  # Eq. (2), (n, q - 1): the label that each of those pairs gives j
    eta: list[Array]  # Eq. (4), (n, q - 1)
    Z: list[Array]  # Eq. (6), (n, (q - 1) K_j), with the classes in `classes_` order


class SEEM(Method):
    """Stacked dependency exploitation.

    learner   any object with `fit(X, y)` and `predict(X)`; it is copied. None: LogisticRegression
    k         the neighbours over which a pair classifier's local accuracy is taken
    partners  pair each dimension with only this many others. None: all pairs, as in the paper

    To change a step, subclass `Algorithm1`, and name it as `algorithm` in a subclass of SEEM.
    """

    algorithm: Callable[..., Algorithm1] = Algorithm1

    def __init__(
        self, learner: Trainable | None = None, k: int = 10, partners: int | None = None
    ) -> None:
        self.learner = learner
        self.k = k
        self.partners = partners

    def trace(self, X: ArrayLike) -> Trace:
        """The steps by which `predict` answers for the rows of X."""
        X = self._check_query(X)
        search = self._model.neighbors
        if hasattr(search, "with_distances"):
            N, distances = search.with_distances(X)
        else:
            N = search.of(X)
            distances = np.full(N.shape, np.nan)
        y_hat = self._model.y_hat(X)
        eta = self._model.eta(X)
        partners: list[list[int]] = [[] for _ in y_hat]
        for r, s in self.pairs_:
            partners[r].append(s)
            partners[s].append(r)
        labels = [classes[y] for classes, y in zip(self._classes, y_hat, strict=True)]
        return Trace(N, distances, partners, labels, eta, list(self._model.Z(X, y_hat, eta)))

    def _fit(self, X: Array, Y: Array) -> None:
        self.pairs_ = choose_pairs(Y, self.partners)
        self._model = self.algorithm(X, Y, partial(train, self.learner), self.k, self.pairs_)

    def _predict(self, X: Array) -> Array:
        return self._model.predict(X)

    @property
    def _proba(self) -> Any:
        return self._proba_of_g if has_probabilities(self.learner) else None

    def _proba_of_g(self, X: Array) -> list[Array]:
        Z = self._model.Z(X, self._model.y_hat(X), self._model.eta(X))
        g: list[Any] = self._model.g  # these have probabilities, since the learner has
        return [g_j.predict_proba(Z_j) for g_j, Z_j in zip(g, Z, strict=True)]


class BR(Method):
    """Binary relevance: one classifier per dimension."""

    _keeps_classes = True

    def __init__(self, learner: Trainable | None = None) -> None:
        self.learner = learner

    def _fit(self, X: Array, Y: Array) -> None:
        self._h = train(self.learner, X, list(Y.T))

    def _predict(self, X: Array) -> Array:
        return np.column_stack([h.predict(X) for h in self._h])

    @property
    def _proba(self) -> Any:
        return self._proba_of_h if has_probabilities(self.learner) else None

    def _proba_of_h(self, X: Array) -> list[Array]:
        return [h.predict_proba(X) for h in self._h]


class Majority(Method):
    """Each dimension's most frequent class, whatever the features: the score to beat."""

    def _fit(self, X: Array, Y: Array) -> None:
        self._mode = [precedence(y).argmax() for y in Y.T]

    def _predict(self, X: Array) -> Array:
        return np.tile(self._mode, (len(X), 1))


class Learner(_Estimator):
    """One of our learners, which can also be used alone, on one target."""

    def _train(self, X: Array, targets: list[Array]) -> Sequence[Classifier]:
        """The paper's L: a classifier for each target, whose codes are 0 to K - 1 with no gap."""
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (m, d) numbers and m labels, such as words or whole numbers."""
        X, codes = self._take_in(X, y)
        if codes.shape[1] > 1:
            raise ValueError(f"a learner takes one target, but y is {codes.shape}; wrap it in SEEM")
        self._label_shape = ()  # it answers flat, even if y was a column
        self._classifier: Any = self._train(X, [codes[:, 0]])[0]
        self._fitted = True
        return self

    def score(self, X: ArrayLike, Y: ArrayLike) -> float:
        """The accuracy. As in `fit`, the labels may be flat or a column."""
        y = as_labels(Y)
        return super().score(X, y[:, 0] if y.shape[1:] == (1,) else y)

    @property
    def classes_(self) -> Array:
        """The labels: sorted, or as first seen if they have no order."""
        return self._classes[0]

    def _predict(self, X: Array) -> Array:
        return self._classifier.predict(X)[:, None]

    def __sklearn_tags__(self) -> Any:
        return _sklearn_tags(multi_output=False)


class ProbabilisticLearner(Learner):
    def predict_proba(self, X: ArrayLike) -> Array:
        """(n, K) probabilities, in `classes_` order."""
        X = self._check_query(X)
        return self._classifier.predict_proba(X)


class _Linear(Learner):
    """Its scores are `coef_ @ x + intercept_`. A larger C penalises less."""

    C: float

    @property
    def coef_(self) -> Array:
        return self._classifier.coef

    @property
    def intercept_(self) -> Array:
        return self._classifier.intercept

    def _checked_C(self) -> float:
        if not (isinstance(self.C, numbers.Real) and 0 < float(self.C) < np.inf):
            raise ValueError(f"C must be a positive number, not {self.C!r}")
        return float(self.C)


class LogisticRegression(_Linear, ProbabilisticLearner):
    """The paper's LR: each class against the rest, with probabilities scaled to sum to 1."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def _train(self, X: Array, targets: list[Array]) -> Sequence[Classifier]:
        return _logistic(X, targets, self._checked_C())


class LinearSVM(_Linear):
    """The paper's SVM: a plane for each pair of classes, then a vote, as in LIBSVM.

    `coef_[a, b]` and `intercept_[a, b]` favour class a over class b, and are minus those of [b, a].
    """

    def __init__(self, C: float = 1.0, seed: int = 0) -> None:
        self.C = C
        self.seed = seed

    def _train(self, X: Array, targets: list[Array]) -> Sequence[Classifier]:
        K = int(max(y.max() for y in targets)) + 1
        d = X.shape[1]
        if K > _MAX_CLASSES or K * K * (d + 1) > _MAX_WEIGHTS:
            raise TooLarge(f"LinearSVM over {K:,} classes and {d:,} features {_TOO_LARGE}")
        shuffled = seeded(self.seed).permutation(len(X))
        rows = _Whitened(X, self._checked_C())
        return [_svm(rows, y, shuffled) for y in targets]

    def decision_function(self, X: ArrayLike) -> Array:
        """(n, K): each class's votes, and a fraction that grows with its summed margins.

        For two classes, as in scikit-learn, (n,): the margin in favour of the second.
        """
        X = self._check_query(X)
        K = len(self.coef_)
        margins = X @ self.coef_.sum(axis=1).T + self.intercept_.sum(axis=1)
        if K == 2:
            return margins[:, 1]
        fraction = margins / (abs(margins) + 1) / (3 * K)  # too small to turn a tie
        return self._classifier.votes(X) + fraction


class SoftmaxRegression(_Linear, ProbabilisticLearner):
    """Multinomial logistic regression. Not the paper's LR, and often better than it."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def _train(self, X: Array, targets: list[Array]) -> Sequence[Classifier]:
        K = int(max(y.max() for y in targets)) + 1
        if K * len(X) > _MAX_PROBABILITIES:
            raise TooLarge(f"softmax over {K:,} classes and {len(X):,} rows {_TOO_LARGE}")
        C = self._checked_C()
        rows = _Whitened(X, C)
        A = rows.A32 if _suits_float32(X, C) else rows.A
        planes = (_softmax(A, rows.penalty, y) for y in targets)
        return [_Softmax(*rows.planes_for_X(U)) for U in planes]


def train(learner: Trainable | None, X: Array, targets: Sequence[Array]) -> list[_Renumbered]:
    """The paper's L for any learner: a classifier for each target, all trained on the same X.

    Some rows may lack a class, so the learner sees those that are there as 0, 1, 2 and so on.
    """
    if learner is None:
        learner = LogisticRegression()
    if not targets:
        return []
    classes = [np.flatnonzero(np.bincount(y)) for y in targets]
    renumbered = [own.searchsorted(y) for own, y in zip(classes, targets, strict=True)]
    if isinstance(learner, Learner) and not _is_overridden(learner):
        classifiers = learner._train(X, renumbered)
    else:
        jobs = zip(renumbered, classes, strict=True)
        classifiers = [_Foreign(learner, X, y, own) for y, own in jobs]
    return [_Renumbered(h, own) for h, own in zip(classifiers, classes, strict=True)]


def _is_overridden(learner: Learner) -> bool:
    """Whether a subclass has a `fit` or an answer of its own, which `_train` would pass by."""
    for name in ("fit", "predict", "predict_proba"):
        if getattr(type(learner), name, None) not in (None, getattr(ProbabilisticLearner, name)):
            return True
    return False


class _Renumbered(NamedTuple):
    """A classifier whose class i is the code `classes[i]`."""

    classifier: Any
    classes: Array

    def predict(self, X: Array) -> Array:
        y = np.empty(len(X), np.int64)
        for rows in blocks(len(X), ROWS):
            y[rows] = self.classes[self.classifier.predict(X[rows])]
        return y

    def predict_proba(self, X: Array) -> Array:
        return self.classifier.predict_proba(X)


class _Foreign:
    """A learner that is not ours, trained on one target. Its class i is the code `classes[i]`."""

    def __init__(self, learner: Any, X: Array, y: Array, classes: Array) -> None:
        check_trainable("learner", learner)
        self.K = len(classes)
        self.model = unfitted(learner)
        weights = getattr(self.model, "class_weight", None)
        if isinstance(weights, dict):
            self.model.class_weight = {i: weights.get(c, 1) for i, c in enumerate(classes)}
        if self.K > 1:  # many refuse a single class
            self.model.fit(X, y)
            check_predicts(self.model)

    def predict(self, X: Array) -> Array:
        if self.K == 1:
            return np.zeros(len(X), np.int64)
        y = np.asarray(self.model.predict(X)).reshape(len(X))
        for answer in dict.fromkeys(y.tolist()):
            if answer not in range(self.K):
                raise ValueError(f"the learner answered {answer}, not a class; use a classifier")
        return y.astype(np.int64)

    def predict_proba(self, X: Array) -> Array:
        if self.K == 1:
            return np.ones((len(X), 1))
        return self.model.predict_proba(X)


def has_probabilities(model: Any) -> bool:
    """None stands for our default, which has."""
    return model is None or hasattr(model, "predict_proba")


def unfitted(model: Any) -> Any:
    """A copy that has learnt nothing, if the model has `get_params`; else a plain copy."""
    if type(model) in (list, tuple):
        return type(model)(map(unfitted, model))
    if isinstance(model, type | _Estimator):
        return copy.deepcopy(model)  # our own `fit` starts afresh
    if hasattr(model, "__sklearn_clone__"):
        return model.__sklearn_clone__()
    try:
        params = model.get_params(deep=False)
        return type(model)(**{name: unfitted(value) for name, value in params.items()})
    except (AttributeError, TypeError):
        return copy.deepcopy(model)  # it does not tell how it was made


def _sklearn_tags(multi_output: bool) -> Any:
    """Only scikit-learn asks for these, so it is there to import."""
    utils = importlib.import_module("sklearn.utils")
    target = utils.TargetTags(required=True, multi_output=multi_output)
    return utils.Tags("classifier", target, classifier_tags=utils.ClassifierTags())


# ---------------------------------------------------------------------- The wrapping: its checks


def check_count(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value < 1:
        raise ValueError(f"{name} must be a whole number, 1 or more, not {value!r}")


def check_pairs(q: int, partners: int | None) -> None:
    pairs = q * (q - 1) // 2
    if partners is not None:
        check_count("partners", partners)
        pairs = min(pairs, q * int(partners))
    if pairs > _MAX_PAIRS:
        raise TooLarge(
            f"{q:,} targets make up to {pairs:,} pairs, over the limit of {_MAX_PAIRS:,}; "
            "pair each with a few others only, by --partners or partners="
        )


def seeded(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ValueError(f"seed must be a whole number, 0 or more, not {seed!r}") from None


def check_trainable(name: str, model: Any) -> None:
    if isinstance(model, type):
        kind = model.__name__
        raise ValueError(f"{name} must be an object with fit, not the class {kind}; write {kind}()")
    will_predict = hasattr(model, "predict") or hasattr(type(model), "predict")  # once it is fitted
    if not (hasattr(model, "fit") and will_predict):
        raise ValueError(f"{name} must be an object with fit and predict, not {model!r}")


def check_predicts(fitted: Any) -> None:
    """Some models show only after `fit` whether they can predict."""
    if not hasattr(fitted, "predict"):
        raise ValueError(
            f"this {type(fitted).__name__} has no predict, even after fit; "
            "a pipeline needs a classifier as its last step"
        )


def column_names(table: Any) -> list[Any]:
    """Those of a frame; none for an array or a list."""
    if is_arrow_table(table):  # its `columns` are its cells
        return [name for name, _ in arrow_columns(table)]
    return list(getattr(table, "columns", []))


def is_arrow_table(table: Any) -> bool:
    return hasattr(table, "itercolumns")


def arrow_columns(table: Any) -> Iterator[tuple[str, Any]]:
    """Each one's name and cells, except for those in which Arrow keeps a pandas frame's index."""
    metadata = table.schema.pandas_metadata or {}  # it is easily lost, as in a join
    index = metadata.get("index_columns", [])
    for name, column in zip(table.column_names, table.itercolumns(), strict=True):
        if name not in index and not INDEX_IN_ARROW.fullmatch(name):
            yield name, column


def _arrow_as_floats(column: Any) -> Array:
    """With NaN for a null. Cells that are no numbers stay as they are, for a refusal to name."""
    try:
        return np.asarray(column.cast("float64", safe=False))
    except (ValueError, NotImplementedError):
        return np.fromiter(column.to_pylist(), object)


def how_columns_differ(names: list[Any], wanted: list[Any]) -> str:
    """For a message. It names only those that differ, since a frame may have thousands."""
    lacking = list(Counter(wanted) - Counter(names))
    added = list(Counter(names) - Counter(wanted))
    if lacking or added:
        return f"missing {_first_few(lacking)}, unexpected {_first_few(added)}"
    moved = [due for found, due in zip(names, wanted, strict=True) if found != due]
    return f"{_first_few(moved)} have changed places; put them in that order"


def _first_few(names: Sequence[Any]) -> str:
    shown = list(names[:_MOST_NAMED])
    others = len(names) - len(shown)
    return f"{shown} and {others:,} more" if others else str(shown)


def _column(j: int, names: list[Any]) -> str:
    """How a message refers to column j."""
    return repr(names[j]) if names else str(j)


def is_missing(cell: Any) -> bool:
    """NaN, and pandas' NA and NaT, are the values that are not plainly equal to themselves."""
    return cell is None or str(cell == cell) != "True"


def check_dense(name: str, table: Any) -> None:
    if hasattr(table, "toarray"):
        raise ValueError(
            f"{name} is sparse; pass {name}.toarray(), or give its encoder sparse_output=False"
        )
    if isinstance(table, np.ndarray) and np.ma.is_masked(table):
        place = np.argwhere(np.ma.getmaskarray(table))[0].tolist()
        message = f"{name}{place} is masked, so missing; fill it or leave that row out"
        raise BadRow(message, place[0])


def _check_features(table: Any, d: int | None = None) -> Array:
    """The table as a float64 matrix, with d columns if d is given."""
    check_dense("X", table)
    names = column_names(table)
    if is_arrow_table(table):
        columns = [_arrow_as_floats(column) for _, column in arrow_columns(table)]
        table = np.transpose(columns)
    try:
        cells = np.asarray(table)
    except ValueError:
        raise ValueError("X must be a table of numbers, with rows of one length") from None
    if d and cells.shape == (0,):
        cells = cells.reshape(0, d)
    if cells.ndim != 2 or not cells.shape[1]:
        raise ValueError(f"X must be 2-D, (rows, features), but its shape is {cells.shape}")
    if d and cells.shape[1] != d:
        raise ValueError(f"X has {cells.shape[1]} features, but the training rows had {d}")
    X = _as_floats(cells, names)
    if len(X) and not (X.min() >= -LARGEST and X.max() <= LARGEST):
        i, j = np.argwhere(~(abs(X) <= LARGEST))[0]
        place = f"X[{i}, {_column(j, names)}]"
        if np.isnan(X[i, j]):
            raise BadRow(f"{place} is missing (NaN); fill the gap or leave that row out", i)
        raise BadRow(f"{place} is {X[i, j]}; sizes over {LARGEST} are refused", i)
    return X


def _as_floats(cells: Array, names: list[Any]) -> Array:
    """The cells as floats, with NaN for any kind of gap."""
    convertible = cells.dtype.kind not in "cM"  # NumPy would make floats of complex numbers, dates
    if convertible:
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            X = cells.astype(float, copy=False)
            may_hold_NaT = cells.dtype.kind in "mO"  # NumPy makes -9e18 of a missing duration
            return np.where(cells == cells, X, np.nan) if may_hold_NaT else X
    X = np.empty(cells.shape)
    for (i, j), cell in np.ndenumerate(cells):  # slowly, to find the cell to blame
        try:
            X[i, j] = np.nan if is_missing(cell) else float(cell if convertible else "")
        except (TypeError, ValueError, OverflowError):
            place = f"X[{i}, {_column(j, names)}]"
            message = f"X must be a table of numbers, but {place} is {cell!r}; encode categories"
            raise BadRow(message, i) from None
    return X


def as_labels(Y: Any, name: str = "Y") -> Array:
    """Y as an array that changes no label: one of objects if the labels differ in type."""
    check_dense(name, Y)
    if hasattr(Y, "iter_rows"):  # a polars frame, which NumPy would make all of one type
        Y = list(Y.iter_rows())
    if is_arrow_table(Y):  # likewise
        columns = [column.to_pylist() for _, column in arrow_columns(Y)]
        Y = list(zip(*columns, strict=True))
    if hasattr(Y, "to_pylist"):  # one Arrow column, where NumPy would take a null for a category
        Y = Y.to_pylist()
    if not isinstance(Y, np.ndarray):
        Y = np.array(Y.astype(object) if hasattr(Y, "astype") else Y, object)
        of_one_type = len(set(map(type, Y.flat))) == 1
        if of_one_type and np.isscalar(Y.flat[0]):
            plain = np.array(Y.tolist())
            Y = plain if (plain == Y).all() else Y
    ragged = Y.size and isinstance(Y.flat[0], list | tuple | np.ndarray)
    if Y.ndim not in (1, 2) or ragged:
        raise ValueError(
            f"{name} must be a table of labels, (rows, dimensions), with rows of one length"
        )
    if not Y.size:
        raise ValueError(f"there is nothing to learn from or to score: {name} has shape {Y.shape}")
    return np.asarray(Y)


def distinct_labels(name: str, Y: Array, names: list[Any]) -> list[list[Any]]:
    """Those of each column of Y, as first seen. None may be missing."""
    classes = []
    for j, y in enumerate(Y.reshape(len(Y), -1).T):
        labels = y.tolist()
        try:
            classes.append(list(dict.fromkeys(labels)))
        except TypeError as error:
            place = f"{name}[:, {_column(j, names)}]"
            raise ValueError(f"{place} must hold single values as labels ({error})") from None
        for label in filter(is_missing, classes[j]):
            i = [other is label for other in labels].index(True)
            place = f"{name}[{i}, {_column(j, names)}]"
            raise BadRow(f"{place} is missing ({label}); leave that row out", i)
    return classes


def labels_match(name: str, Y: Any, Y_hat: Array, names: list[Any], classes: list[Any]) -> Array:
    """(n, q): where Y equals the answers Y_hat, whose columns have these names and classes."""
    labels = as_labels(Y, name)
    if labels.shape != Y_hat.shape:
        raise ValueError(f"{name} has shape {labels.shape}, but the answers have {Y_hat.shape}")
    own_names = column_names(Y)
    if any(own != other and own in names for own, other in zip(own_names, names, strict=False)):
        difference = how_columns_differ(own_names, names)
        raise ValueError(f"{name} has other columns than the answers: {difference}")
    for j, own in enumerate(distinct_labels(name, labels, own_names)):
        if not _kinds(own) & _kinds(classes[j]):
            raise ValueError(
                f"{name}[:, {_column(j, own_names or names)}] would compare text with numbers, "
                f"such as {own[0]!r} with {classes[j][0]!r}; convert one side"
            )
    same = labels.astype(object) == Y_hat.astype(object)
    return same.reshape(len(labels), -1)


def _kinds(labels: Iterable[Any]) -> set[tuple[bool, bool]]:
    """Which of text, bytes and other values the labels are. Two kinds are never equal."""
    return {(isinstance(label, str), isinstance(label, bytes)) for label in labels}


def _encode(Y: Array, names: list[Any]) -> tuple[list[Array], Array]:
    """The classes of each dimension, and the labels as (m, q) indices into them."""
    classes = []
    codes = []
    columns = Y.reshape(len(Y), -1).T
    for j, distinct in enumerate(distinct_labels("Y", Y, names)):
        for label in distinct:
            if isinstance(label, float | np.floating) and not float(label).is_integer():
                raise ValueError(
                    f"Y[:, {_column(j, names)}] is continuous (it holds {label}); bin its values"
                )
        with contextlib.suppress(TypeError):  # labels that have no order stay as they came
            distinct = sorted(distinct, key=lambda label: (isinstance(label, str), label))
        classes.append(np.array(distinct, Y.dtype))
        codes.append(codes_of(columns[j].tolist(), distinct))
    return classes, np.column_stack(codes)


def codes_of(labels: list[Any], classes: list[Any] | None = None) -> Array:
    """Each label's index among the classes. Without them, labels are numbered as first seen."""
    code = {label: c for c, label in enumerate(classes or dict.fromkeys(labels))}
    return np.fromiter(map(code.get, labels), np.int64, len(labels))


class RankScale:
    """A function from numbers to their mean rank among the known ones, scaled to [0, 1].

    Give each skewed column one, or its far-out cells will decide every distance.
    """

    def __init__(self, known: Array) -> None:
        self.values, counts = np.unique(known, return_counts=True)
        middle = counts.cumsum(dtype=np.int64) - counts / 2  # of each value's rows
        rank = middle - middle[0]
        self.ranks = rank / max(rank[-1], 1)

    def __call__(self, x: Array) -> Array:
        return np.interp(x, self.values, self.ranks)


if __name__ == "__main__":
    try:
        command_line = importlib.import_module("seem_cli")
    except ModuleNotFoundError as missing:
        message = f"The command line also needs seem_cli.py and the rest of seem-mdc: {missing}."
        raise SystemExit(message) from None
    raise SystemExit(command_line.main())
