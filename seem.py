"""SEEM: multi-dimensional classification by stacked dependency exploitation.

    model = SEEM(learner=LinearSVM(), k=10).fit(X, Y)
    Y_hat = model.predict(X_new)

This file and NumPy are a complete library. `Algorithm1`, just below, is the paper. After it come
the pairs, the neighbour search and three linear learners, and last the wrapping, which makes
`SEEM` take any labels and follow scikit-learn's conventions.

    m, d, q    training rows, features and dimensions (class spaces): X is (m, d), Y is (m, q)
    K_j        classes in dimension j; until the wrapping they are the codes 0 to K_j - 1
    h_rs, g_j  the first-level classifier of the pair (r, s); the second-level one of dimension j
    N          the k nearest training rows of each of n rows
    delta, eta, zeta, Z    as in Eq. (3) to (6)

Where the paper is silent: distances are Euclidean, a training row is not its own neighbour, and
g_j learns from what h_rs says of the rows it was trained on.

Cite: B.-B. Jia and M.-L. Zhang. Multi-dimensional classification via stacked dependency
exploitation. Science China Information Sciences 63(12), 222102, 2020.
https://doi.org/10.1007/s11432-019-2905-3

Copyright (c) 2026 the seem-mdc developers. SPDX-License-Identifier: MIT
"""

from __future__ import annotations

import copy
import inspect
import itertools
import numbers
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import ndarray as Array
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from typing_extensions import Self

__version__ = "0.2.0"
__all__ = [
    "SEEM",
    "LinearSVM",
    "LogisticRegression",
    "SoftmaxRegression",
    "cramers_v",
    "nearest_neighbors",
]


class Algorithm1:
    """SEEM on class codes. `L(X, targets)` trains one classifier on X for each target."""

    def __init__(self, X: Array, Y: Array, L: Callable, k: int, pairs: list[tuple[int, int]]):
        self.L, self.pairs, self.K = L, pairs, Y.max(axis=0) + 1
        self.neighbors = Neighbors(X, k, Y)

        # Steps 1-6: a classifier h_rs for each pair, whose classes are the pair's combinations.
        self.phi = [Phi(Y[:, [r, s]]) for r, s in pairs]
        self.h = L(X, [phi.codes for phi in self.phi])  # Eq. (1), on (m, d) and (m,)

        # Steps 7-22: what each h_rs says of each row, and how right it is on the row's neighbours.
        y_hat = self.y_hat(X)
        self.right = [y_hat[j] == Y[:, [j]] for j in range(len(self.K))]  # each (m, q - 1)
        Z = self.Z(X, y_hat, self.eta())

        # Steps 23-25: a classifier g_j for each dimension.
        self.g = [self.train_g(Z_j, y_j) for Z_j, y_j in zip(Z, Y.T, strict=True)]

    def predict(self, X: Array) -> Array:
        """Steps 26-31."""
        Z = self.Z(X, self.y_hat(X), self.eta(X))
        return np.column_stack([g_j.predict(Z_j) for g_j, Z_j in zip(self.g, Z, strict=True)])

    def y_hat(self, X: Array) -> list[Array]:
        """For each dimension, the labels that its pair classifiers give it."""
        answers = [phi.inverse[h.predict(X)] for h, phi in zip(self.h, self.phi, strict=True)]
        return by_dimension(answers, self.pairs, len(X))  # Eq. (2), each (n, q - 1)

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

    def train_g(self, Z_j: Array, y_j: Array) -> Any:
        return self.L(Z_j, [y_j])[0]  # Eq. (7), on (m, (q - 1) K_j) and (m,)


# ---------------------------------------------------------------------------------------- Pairs


class Phi:
    """The phi of Eq. (1): numbers the combinations seen in Y's columns. `inverse[codes]` is Y."""

    def __init__(self, Y: Array) -> None:
        self.codes = Y[:, 0]
        for y in Y.T[1:]:
            self.codes = np.unique(self.codes * (y.max() + 1) + y, return_inverse=True)[1]
        self.inverse = np.zeros((self.codes.max() + 1, Y.shape[1]), np.int32)
        self.inverse[self.codes] = Y


def by_dimension(answers: list[Array], pairs: list[tuple[int, int]], n: int) -> list[Array]:
    """Regroup each pair's (n, 2) labels as each dimension's (n, q - 1), in partner order."""
    labels: list[list[Array]] = [[] for _ in range(np.max(pairs, initial=0).astype(int) + 1)]
    for (r, s), answer in zip(pairs, answers, strict=True):
        labels[r].append(answer[:, 0])
        labels[s].append(answer[:, 1])
    return [np.array(y, np.int32).reshape(len(y), n).T.copy() for y in labels]


def choose_pairs(Y: Array, partners: int | None) -> list[tuple[int, int]]:
    """Every pair r < s, or those in which one is among the other's closest `partners`."""
    pairs = list(itertools.combinations(range(Y.shape[1]), 2))
    if partners is None:
        return pairs
    check_count("partners", partners)
    closest = np.argsort(2 * np.eye(Y.shape[1]) - cramers_v(Y), kind="stable")[:, :partners]
    return [(r, s) for r, s in pairs if s in closest[r] or r in closest[s]]


def cramers_v(Y: ArrayLike) -> Array:
    """The (q, q) dependence between the columns of a table of labels: 0 is none, 1 is complete."""
    codes = _encode(_as_labels(Y))[1]
    (m, q), K = codes.shape, codes.max(axis=0) + 1
    V = np.eye(q)
    for r, s in itertools.combinations(range(q), 2):
        seen = np.bincount(codes[:, r] * K[s] + codes[:, s], minlength=K[r] * K[s])
        expected = np.outer(np.bincount(codes[:, r]), np.bincount(codes[:, s])).ravel() / m
        chi2 = ((seen - expected) ** 2 / expected).sum()
        V[r, s] = V[s, r] = np.sqrt(chi2 / m / max(min(K[r], K[s]) - 1, 1))
    return V.round(12)  # so that rounding decides no tie


# ----------------------------------------------------------------------------------- Neighbours

CACHE = 2**16  # numbers: an array of this size stays in the processor's cache
BLOCK = 2**21  # numbers: enough to make a matrix product efficient, and no burden on memory
_SAMPLE = 32  # queries: enough to show what is typical, and too few to cost anything
_QUERIES = 128  # the fewest in a block: reading the training rows must cost less than using them


def nearest_neighbors(X: ArrayLike, k: int, queries: ArrayLike | None = None) -> Array:
    """The indices of the k rows of X nearest to each query, nearest first, as an (n, k) array.

    Without queries, those of each row of X, its own index left out. The answer is exactly
    that of a stable sort of `((X - query) ** 2).sum(axis=1)` in float64.
    """
    X = _check_features(X)
    if queries is None:
        return Neighbors(X, k).of()
    return Neighbors(X, k, own=0).of(_check_features(queries, X.shape[1]))


class Neighbors:
    """Exact search: a matrix product, which rounds, shortlists rows, and subtraction ranks them."""

    def __init__(self, X: Array, k: int, Y: Array | None = None, own: int = 1) -> None:
        check_count("k", k)
        n = k + own  # a training row finds itself too
        if n > len(X):
            raise ValueError(f"k = {k} needs {n} training rows, but there are {len(X)}; lower k")
        self.X, self.k = np.array(X, order="C"), k

        # The rows to search, in the order that breaks ties. Only a row's first n copies can win.
        order = np.arange(len(X)) if Y is None else _tie_order(Y)
        rows = self.X[order].view(f"V{8 * X.shape[1]}").ravel()
        alike = rows.argsort(kind="stable")
        self.kept = np.delete(order, alike[n:][rows[alike[n:]] == rows[alike[:-n]]])

        # Row b becomes the column (-2b, |b|²), whose product with (a, 1) is |a - b|² - |a|².
        self.center = np.quantile(X[:: len(X) // _QUERIES + 1], 0.5, axis=0, method="lower")
        B = X[self.kept] - self.center
        self.size, self.whole = abs(B).max(), (X == X.round()).all()
        self.groups = int((n * len(B)) ** 0.5)  # from n to len(B)
        self.table = np.zeros((X.shape[1] + 1, len(B) + -len(B) % self.groups))
        self.table[:, : len(B)] = np.vstack([-2 * B.T, (B * B).sum(axis=1)])
        self.table[-1, len(B) :] = np.inf  # what only fills the groups is never near

    def of(self, queries: Array | None = None) -> Array:
        """The (n, k) neighbours of the queries, or of the training rows."""
        if queries is not None:
            return self._search(queries, self.k)
        N = self._search(self.X, self.k + 1)
        own = N == np.arange(len(N))[:, None]
        own[:, -1] = ~own[:, :-1].any(axis=1)  # not found among its copies: drop the last
        return N[~own].reshape(-1, self.k)

    def squared_distances(self, queries: Array, i: Array, rows: Array) -> Array:
        """From each of `queries[i]` to its own of the training `rows`."""
        out = np.empty(rows.shape)
        for part in blocks(len(rows), CACHE // (queries.shape[1] * rows[:1].size or 1)):
            difference = self.X.take(rows[part], axis=0)
            difference -= queries.take(i[part], axis=0)
            out[part] = np.square(difference, out=difference).sum(axis=-1)
        return out

    def _search(self, queries: Array, k: int) -> Array:
        N, table = np.empty((len(queries), k), int), self.table
        size = max(self.size, abs(queries - self.center).max(initial=0)) ** 2 * 4 * len(table)
        # float32 is twice as fast, unless its rounding lengthens the shortlists, as a sample shows.
        if len(queries) > _QUERIES and size < np.finfo(np.float32).max:
            sample, single = queries[:: len(queries) // _SAMPLE], table.astype(np.float32)
            lengths = [len(self._shortlist(sample, k, t)[0]) for t in (single, table)]
            table = single if lengths[0] < 2 * lengths[1] else table
        # Small whole numbers, such as one-hot columns, tie a great deal, but do not round.
        whole = self.whole and (queries == queries.round()).all()
        exact = whole and size * np.finfo(table.dtype).eps < 1
        # A block is quicker if its queries leave the same features at the centre, as one-hot do.
        order = np.lexsort(np.packbits(queries != self.center, axis=1).T)
        for part in blocks(len(queries), max(_QUERIES, BLOCK // table.shape[1])):
            Q = queries[order[part]]
            i, place, rough = self._shortlist(Q, k, table)
            far = rough if exact else self.squared_distances(Q, i, self.kept[place])
            ranked = self.kept[place[np.lexsort((place, far, i))]]
            N[order[part]] = ranked[i.searchsorted(np.arange(len(Q)))[:, None] + np.arange(k)]
        return N

    def _shortlist(self, Q: Array, k: int, table: Array) -> tuple[Array, Array, Array]:
        """Each query's k nearest and a few more, in order: (query, table's column, product)."""
        (n, d), precision = Q.shape, np.finfo(table.dtype)
        A = np.column_stack([Q - self.center, np.ones(n)]).astype(table.dtype)
        used = slice(None) if A.any(axis=0).all() else A.any(axis=0)
        with np.errstate(invalid="ignore"):
            rough = (table[used].T @ A[:, used].T).reshape(-1, self.groups, n)
        # The k-th smallest of the groups' minima is no nearer than the k-th neighbour.
        minima = rough.min(axis=0).T.copy()  # (n, groups)
        limit = np.partition(minima, k - 1, axis=1)[:, k - 1]
        # Add twice the most that rounding can be wrong by, for any row within that distance.
        size = 2 * np.square(A[:, :-1]).sum(axis=1) + limit
        limit += 8 * (d + 3) * (precision.eps * size + precision.tiny)
        i, group = np.divmod(np.flatnonzero(minima <= limit[:, None]), self.groups)
        members = rough.reshape(len(rough), -1).take(group * n + i, axis=1)
        hit, member = np.divmod(np.flatnonzero((members <= limit[i]).T), len(rough))
        return i[hit], member * self.groups + group[hit], members[member, hit]


def _tie_order(Y: Array) -> Array:
    """Which of equally distant rows comes first: the lower index, unless Y is sorted by a label.

    There the first copies of a row would all be of one class, so a fixed shuffle decides.
    """
    orders = np.arange(len(Y)), np.random.default_rng(0).permutation(len(Y))
    given, shuffled = (np.count_nonzero(np.diff(Y[order], axis=0), axis=0) for order in orders)
    return orders[bool((given < shuffled / 2).any())]


def sum_over(N: Array, values: Array) -> Array:
    """For each row, the sum of its neighbours' rows of `values`: `values[N].sum(axis=1)`."""
    return values.take(N.T, axis=0).sum(axis=0, dtype=np.int32)


# ------------------------------------------------------------------------------------- Learners
#
# Each takes X and several targets, does once what depends on X alone, and yields each target's
# weights, with the bias last.

_DAMPING = 100  # the penalty rules an axis with less energy than this, over C: leave it small
_NARROW = 10  # in a column whose range is below this, over sqrt(C), the penalty tames any cell
_FAR, _BULK = 5, 0.8  # a cell is far out at 5 times the reach of 80% of its column's values


def _whiten(X: Array, C: float) -> tuple[Array, Array]:
    """A basis V in which X has uncorrelated columns of about unit size, and the penalty in it.

    V's columns are orthogonal, so for w = V u the penalty |w|² / C is `penalty @ u²`: the
    problem is the same, but well conditioned and safe in float32 whatever the scale of X.
    """
    m, d = X.shape
    V = np.linalg.svd(X, full_matrices=False)[2].T if d > m else np.linalg.eigh(X.T @ X)[1]
    energy = np.square(X @ V).sum(axis=0)  # the small eigenvalues themselves are unreliable
    scale = np.sqrt(m / (energy + _DAMPING / C))
    return V * scale, (scale**2 / C).astype(np.float32)


def _tamed(X: Array, C: float) -> Array:
    """A copy of X with its far-out cells pulled in."""
    X = X.copy()
    for j in np.flatnonzero(np.ptp(X, axis=0) > _NARROW / C**0.5):
        values = np.unique(X[:, j])
        middle = np.median(values)
        reach = _FAR * np.quantile(abs(values - middle), _BULK, method="lower")
        X[:, j] = X[:, j].clip(middle - reach, middle + reach)
    return X


_TOLERANCE = 2e-3  # Newton stops when a step promises this share of the objective, and takes it
_WARM_ROWS, _WARM_TOLERANCE = 2000, 0.1  # above this many rows, a crude fit to a sample starts it
_STRIDE = 5  # that sample is every fifth row: it saves about half of the full steps
_WARM_PENALTY = 0.5  # a fifth would match the sample, but leaves a rare class's start too sure
_PROBLEMS, _SCORES = 256, 2**24  # classes, and classes × rows, at a time: more gain no speed
_RESOLUTION = 0.01  # float32 cannot steer an objective that is smaller than this
_MAX_EXPONENT = 30  # exp(-30) is nothing beside 1, and not yet a slow subnormal number when squared
_LEAST_CURVATURE = 1e-6  # or float32 gives none to a row that is far on the wrong side
_FORCING = 0.04  # a Newton system is solved until its squared residual has shrunk to this share
_PATIENCE = 50  # steps, halvings or CG iterations; tidy data needs about ten
_OUTWARD = 0.5  # a margin that gains this much in a step belongs to a row still moving out
_ROUNDING = 1e-12  # of the objective in float64: a step may rise by this share
_EXACT_PATIENCE = 1000  # a far row's margin gains 1 a step, and a cell of 1e100 needs about 460


def _logistic(X: Array, targets: list[Array], C: float) -> Iterator[Array]:
    """For each class, the w that minimises |w|² / 2 + C sum(log(1 + exp(-t w·x))).

    t is +1 on the class and -1 elsewhere, and x ends in a 1, so the bias is penalised too: this
    is LIBLINEAR's model. Newton's method solves many classes at a time, in float32. Far-out
    cells and separable classes defeat that, so they are finished one by one, in float64.
    """
    far = (_tamed(X, C) != X).any() or abs(X).max() * _ROUNDING > 1  # or the 1 is lost beside x
    X = np.column_stack([X, np.ones(len(X))])
    V, penalty = _whiten(X, C)
    A = (X @ V).astype(np.float32)
    problems = [(y, c) for y in targets for c in range(y.max() + 1)]
    W = np.empty((len(problems), X.shape[1]))
    for part in blocks(len(problems), min(_PROBLEMS, _SCORES // len(A))):
        t = np.array([y == c for y, c in problems[part]], np.float32) * 2 - 1
        U, solved = _newton(A, t, penalty, _TOLERANCE)
        W[part] = U @ V.T
        for i in np.flatnonzero(far | ~solved):
            W[part][i] = _exact_newton(X * t[i, :, None], C, W[part][i])
    yield from np.split(W, np.cumsum([y.max() + 1 for y in targets], dtype=int))[:-1]


def _newton(A: Array, t: Array, penalty: Array, tolerance: float) -> tuple[Array, Array]:
    """For each row of t, the u that minimises penalty·u² / 2 + loss, and whether it is sure."""

    def evaluate(U: Array, t: Array) -> tuple[Array, Array]:
        """The objective, and each row's probability of the wrong side."""
        error = -U @ A.T
        error *= t
        odds = np.clip(error, -_MAX_EXPONENT, _MAX_EXPONENT)
        np.exp(odds, out=odds)
        loss = odds + 1
        odds /= loss
        np.log(loss, out=loss)  # log1p is several times slower on most processors
        loss = np.maximum(loss, error, out=loss).sum(axis=1)  # the maximum undoes the clip
        return loss + (U * U) @ penalty / 2, odds

    A2 = A * A
    if len(A) > _WARM_ROWS:
        sample = A[::_STRIDE].copy(), t[:, ::_STRIDE].copy()
        solution = _newton(*sample, _WARM_PENALTY * penalty, _WARM_TOLERANCE)[0]
    else:  # start with each class's log odds as the score of every row
        lead = t.sum(axis=1) / (len(A) + 2)
        solution = np.outer(2 * np.arctanh(lead), A.sum(axis=0) / (A2.sum(axis=0) + penalty))
    U, active, solved = solution.copy(), np.arange(len(t)), np.zeros(len(t), bool)
    objective, wrong = evaluate(U, t)
    for _ in range(_PATIENCE):
        gradient = penalty * U - (t * wrong) @ A
        wrong *= 1 + _LEAST_CURVATURE - wrong  # now each row's curvature
        step = _conjugate_gradients(A, A2, wrong, penalty, -gradient)
        going = -(gradient * step).sum(axis=1) > tolerance * (objective + _RESOLUTION)
        solution[active] = U + step * ~going[:, None]
        solved[active] = ~going & (objective > _RESOLUTION)
        if not going.any():
            break
        U, t, step, objective, active = (a[going] for a in (U, t, step, objective, active))
        reached, wrong = evaluate(U + step, t)
        for _ in range(_PATIENCE):  # halve each step that goes uphill
            if not (bad := reached > objective).any():
                break
            step[bad] /= 2
            reached[bad], wrong[bad] = evaluate(U[bad] + step[bad], t[bad])
        U, objective = U + step, reached
    return solution, solved


def _conjugate_gradients(A: Array, A2: Array, D: Array, penalty: Array, b: Array) -> Array:
    """For each row of D and b, roughly solve the Newton system (A' D A + penalty) x = b."""
    x, active, residual, diagonal = np.zeros_like(b), np.arange(len(b)), b, D @ A2 + penalty
    direction, previous = np.zeros_like(b), np.ones_like(b[:, 0])
    for iteration in range(_PATIENCE):
        scaled = residual / diagonal
        size = (residual * scaled).sum(axis=1)
        direction = scaled + (size / previous)[:, None] * direction
        if iteration == 0:  # a small gradient is solved more closely, or Newton would stop early
            enough = np.minimum(_FORCING, abs(size)) * abs(size)
        if not (going := size > enough[active]).all():
            active, D, diagonal, residual, direction, size = (
                a[going] for a in (active, D, diagonal, residual, direction, size)
            )
        if not len(active):
            break
        product = direction @ A.T
        product *= D
        product = product @ A + penalty * direction
        length = (size / ((direction * product).sum(axis=1) + _TINY))[:, None]
        x[active] += length * direction
        residual, previous = residual - length * product, size
    return x


def _exact_newton(B: Array, C: float, start: Array) -> Array:
    """The same minimum for one class, whose rows t·x are B, by the textbook's Newton method."""
    if B.shape[1] > len(B):  # the answer lies in the span of the rows
        V = np.linalg.qr(B.T)[0]
        return V @ _exact_newton(B @ V, C, start @ V)

    def objective(w: Array) -> float:
        return w @ w / (2 * C) + np.logaddexp(0, -B @ w).sum()

    w = min(start, 0 * start, key=objective)
    for _ in range(_EXACT_PATIENCE):
        wrong, right = np.exp(-np.logaddexp(0, np.outer([1, -1], B @ w)))
        gradient, here = w / C - wrong @ B, objective(w)
        root = np.vstack([np.sqrt(wrong * right)[:, None] * B, np.eye(len(w)) / C**0.5])
        R: Any = np.linalg.qr(root, "r")  # the Hessian is R'R, but would lose half the digits
        step = -np.linalg.solve(R, np.linalg.solve(R.T, gradient))
        # The promised gain can be trusted once no row that bears on it is still moving outward.
        if -gradient @ step < _TOLERANCE * here and (B @ step < _OUTWARD)[wrong > 0].all():
            return w
        while objective(w + step) > here * (1 + _ROUNDING):
            step /= 2
        w = w + step
    warnings.warn("logistic regression stopped short of its minimum; scale X", stacklevel=2)
    return w


_STEPS = 2.5, 100, 400  # SGD takes 2.5 sqrt(m) steps, within these limits: more changed no score
_BATCH = 0.1, 256, 4096  # a batch is this share of the rows, within these limits
_CLASS_BATCH = 16  # but has this many rows of each class, or a rare class's planes are noise
_RATE, _MEMORY = 0.9, 0.7  # RMSProp's first rate, for whitened X, and the weight of past gradients
_TILE = 32  # classes: the weights of 32 × 32 pairs stay in the cache through all their steps
_TILE_STEPS = 15  # times the root of a class's rows: a pair of small classes needs few steps
_LONGEST = 30  # SGD shortens a row to this many times the usual length, or it drowns its batch
_TINY = 1e-20  # keeps a divisor above zero


def _svm(A: Array, penalty: Array, classes: list[Array]) -> Array:
    """For each pair of classes, the w and bias that minimise |w|² / 2 + C sum(max(0, 1 - t f(x))).

    f(x) = w·x + bias, and t is +1 on the first class and -1 on the second: LIBSVM's model.
    """
    K, steps = len(classes), _steps(len(A))
    if K <= _TILE:
        batches = _batches(A, classes, K, steps)
        return _descend(partial(_hinge, batches, batches), penalty, (K, K), steps)

    # The pairs are independent, so many are solved a tile at a time, classes of like size together.
    # Each pair lies off to one side, and its plane turns about the pair's own centre.
    U = np.empty((K, K, A.shape[1]), np.float32)
    means = np.array([A[rows].mean(axis=0) for rows in classes])
    means[:, -1] = 0
    tiles = np.array_split(np.argsort(list(map(len, classes)), kind="stable"), -(-K // _TILE))
    sides = [(tile, _batches(A, [classes[c] for c in tile], K, steps)) for tile in tiles]
    for (a, ours), (b, theirs) in itertools.combinations_with_replacement(sides, 2):
        few = min(steps, int(_TILE_STEPS * len(classes[a[-1]]) ** 0.5))
        downhill, pivot = partial(_hinge, ours, theirs), (means[a, None] + means[b]) / 2
        U[np.ix_(a, b)] = tile = _descend(downhill, penalty, (len(a), len(b)), few, pivot)
        U[np.ix_(b, a)] = -tile.swapaxes(0, 1)
    return U


def _hinge(ours: Callable, theirs: Callable, U: Array, step: int) -> Array:
    """Downhill: each row within a pair's margin pulls the plane."""

    def pull(U: Array, batch: Array, weight: Array) -> Array:
        inside = U @ batch.swapaxes(1, 2).copy() < 1  # (class, rival, b); the copy is quicker
        return inside.astype(np.float32) @ (batch * weight)

    up = pull(U, *ours(step))
    down = up if theirs is ours else pull(-U.swapaxes(0, 1), *theirs(step))
    return up - down.swapaxes(0, 1)


def _softmax(A: Array, penalty: Array, classes: list[Array]) -> Array:
    """The W and biases that minimise |W|² / 2 - C sum(log(softmax(W x + biases)[y]))."""
    K, d, steps = len(classes), A.shape[1], _steps(len(A))
    batches = _batches(A, classes, K, steps)

    def downhill(U: Array, step: int) -> Array:
        batch, weight = batches(step)
        P = U @ batch.reshape(-1, d).T
        P = np.exp(np.maximum(P - P.max(axis=0), -_MAX_EXPONENT))
        P = (P / P.sum(axis=0)).reshape(K, K, -1)  # (predicted class, true class, b)
        residual = (np.eye(K, dtype=np.float32)[:, :, None] - P) * weight[:, 0]
        return residual.reshape(K, -1) @ batch.reshape(-1, d)

    return _descend(downhill, penalty, (K,), steps)


def _sgd(model: Callable, X: Array, targets: list[Array], C: float, seed: int) -> Iterator[Array]:
    """Run `_svm` or `_softmax` on whitened rows A, given each class's rows in a random order."""
    tamed = _tamed(X, C)
    mean = tamed.mean(axis=0)
    V, penalty = _whiten(tamed - mean, C)
    A = np.column_stack([(X - mean) @ V, np.ones(len(X))])
    length = np.sqrt(np.square(A).mean(axis=1, keepdims=True))
    A = (A / np.maximum(length / _LONGEST, 1)).astype(np.float32)
    order = np.random.default_rng(seed).permutation(len(X))
    for y in targets:
        classes = np.split(order[y[order].argsort(kind="stable")], np.bincount(y).cumsum()[:-1])
        U = model(A, np.append(penalty, np.float32(0)), classes)  # the bias is free
        to_X = np.block([[V.T, -(mean @ V)[:, None]], [np.zeros(len(V)), 1]])
        yield (U.reshape(-1, len(to_X)) @ to_X).reshape(*U.shape[:-1], -1)


def _steps(m: int) -> int:
    return int(np.clip(_STEPS[0] * m**0.5, *_STEPS[1:]))


def _batches(A: Array, classes: list[Array], K: int, steps: int) -> Callable:
    """For a step, (class, b, d) rows, as many of each class, and how many each stands for."""
    sizes = np.array([[len(rows)] for rows in classes])
    b = min(max(int(np.clip(_BATCH[0] * len(A), *_BATCH[1:])) // K, _CLASS_BATCH), sizes.max())
    b = max(b, 2)  # NumPy multiplies by a single row without BLAS, and slowly
    rows = np.array([np.tile(rows, steps * b // len(rows) + 1)[: steps * b] for rows in classes])
    weight = (sizes / b).astype(np.float32)[:, None]
    return lambda step: (A.take(rows[:, step * b : (step + 1) * b], axis=0), weight)


def _descend(
    downhill: Callable, penalty: Array, shape: tuple, steps: int, pivot: Any = None
) -> Array:
    """Mini-batch SGD, each weight's step scaled by its recent gradients and decaying to zero."""
    U = np.zeros((*shape, len(penalty)), np.float32)
    power, penalty = U.copy(), U + penalty
    for step in range(steps):
        move = downhill(U, step)
        move -= penalty * U
        if pivot is not None:  # take the step as if the origin were there, or it would zigzag
            move -= move[..., -1:] * pivot
        power *= _MEMORY
        power += np.square(move) + _TINY
        move /= np.sqrt(power) / (_RATE * (1 - step / steps) ** 2) + penalty
        if pivot is not None:
            move[..., -1] -= np.einsum("...d,...d", move, pivot)
        U += move
    return U


# --------------------------------------------------------------------------------- The wrapping

_ROWS = 4096  # rows predicted at a time, so that memory does not grow with their number
_LARGEST = 1e100  # in X: its square, summed over any table, still fits in float64
_MAX_CLASSES, _MAX_WEIGHTS = 2048, 2**25  # for SGD, whose work grows with the classes squared


class TooLarge(ValueError):
    """The job would exhaust memory, and was refused before it began."""


class Method:
    """The caller's labels and scikit-learn's conventions outside; floats and codes inside."""

    _fit: Callable[[Array, Array], None]  # from X and its (m, q) codes
    _predict: Callable[[Array], Array]  # a block of rows to its (n, q) codes
    _proba: Any = None  # a block of rows to its (n, K_j) probabilities, if there are any
    _keeps_classes = False  # whether its learner sees each dimension's own classes
    _fitted = False

    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        """Learn from (m, d) numbers and (m, q) labels of any type."""
        features, labels = _check_features(X), _as_labels(Y)
        if len(features) != len(labels):
            raise ValueError(f"X has {len(features)} rows, but Y has {len(labels)}")
        self._fitted, self.n_features_in_ = False, features.shape[1]
        vars(self).pop("feature_names_in_", None)
        if hasattr(X, "columns"):
            self.feature_names_in_ = np.array(X.columns, object)
        self._label_names = list(getattr(Y, "columns", []))
        self._no_labels = labels[:0].copy()  # keeps the type and shape in which labels go back
        self._classes, codes = _encode(labels)
        for name, value in self.get_params().items():
            if name.endswith("class_weight") and isinstance(value, dict):
                if not (self._keeps_classes and np.array_equal(codes.ravel(), labels.ravel())):
                    raise ValueError(
                        f'{name} names classes that the learner will not see; use "balanced"'
                    )
        self._fit(features, codes)
        self._fitted = True
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The (n, q) labels of the rows of X, as they were given to `fit`."""
        X = self._check_query(X)
        Y = np.empty((len(X), len(self._classes)), self._no_labels.dtype)
        for rows in blocks(len(X), _ROWS):
            for j, codes in enumerate(self._predict(X[rows]).T):
                Y[rows, j] = self._classes[j][codes]
        return Y.reshape(len(X), *self._no_labels.shape[1:])

    @property
    def predict_proba(self) -> Callable[[ArrayLike], Any]:
        """X to a list of (n, K_j) arrays in `classes_` order. Absent unless the learner has it."""
        parts = [getattr(self, name, None) for name in ("learner", "method")]
        if not (self._proba and all(p is None or hasattr(p, "predict_proba") for p in parts)):
            raise AttributeError(f"{self!r} has no predict_proba")

        def predict_proba(X: ArrayLike) -> Any:
            X = self._check_query(X)
            P = [np.empty((len(X), len(classes))) for classes in self._classes]
            for rows in blocks(len(X), _ROWS):
                for whole, block in zip(P, self._proba(X[rows]), strict=True):
                    whole[rows] = block
            return P[0] if isinstance(self, Learner) else P

        return predict_proba

    def score(self, X: ArrayLike, Y: ArrayLike) -> float:
        """The Hamming score: the share of all labels that are predicted correctly."""
        Y_hat, labels, names = self.predict(X), _as_labels(Y), list(getattr(Y, "columns", []))
        if labels.shape != Y_hat.shape:
            raise ValueError(f"cannot score labels of shape {labels.shape} against {Y_hat.shape}")
        if names != self._label_names and set(names) == set(self._label_names):
            raise ValueError(
                f"Y has the columns {names}, but fit had {self._label_names}, in that order"
            )
        for j, both in enumerate(zip(_encode(labels)[0], self._classes, strict=True)):
            given, known = ({isinstance(c, str) for c in classes} for classes in both)
            if not given <= known:
                raise ValueError(f"Y[:, {j}] would compare text with numbers; give it as in fit")
        return float((labels.astype(object) == Y_hat).mean())

    @property
    def classes_(self) -> Any:
        return self._classes[0] if isinstance(self, Learner) else self._classes

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        for name, part in list(params.items()):
            if deep and hasattr(part, "get_params") and not isinstance(part, type):
                params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        for key, value in sorted(params.items()):  # `learner` before `learner__C`
            name, _, inner = key.partition("__")
            if name not in self.get_params(deep=False):
                raise ValueError(f"{type(self).__name__} has no parameter {name!r}")
            if inner:
                default = BR() if name == "method" else LogisticRegression()
                part = default if getattr(self, name) is None else getattr(self, name)
                value = part.set_params(**{inner: value})
            setattr(self, name, value)
        return self

    def _check_query(self, X: Any) -> Array:
        if not self._fitted:
            raise ValueError(f"this {type(self).__name__} is not fitted; call fit before predict")
        if hasattr(X, "columns") and hasattr(self, "feature_names_in_"):
            given, known = list(X.columns), list(self.feature_names_in_)
            if given != known:
                raise ValueError(f"X has the columns {given}, but fit had {known}, in that order")
        return _check_features(X, self.n_features_in_)

    def __repr__(self) -> str:
        params = ", ".join(f"{k}={v!r}" for k, v in self.get_params(deep=False).items())
        return f"{type(self).__name__}({params})"

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        target = TargetTags(required=True, multi_output=not isinstance(self, Learner))
        return Tags("classifier", target, classifier_tags=ClassifierTags())


class Trace(NamedTuple):
    """What SEEM computed for n rows. The last four have an entry for each dimension j."""

    neighbors: Array  # (n, k) indices of training rows, nearest first
    distances: Array  # (n, k)
    partners: list[list[int]]  # the q - 1 dimensions that j is paired with
    labels: list[Array]  # Eq. (2), (n, q - 1): the label that each of those pairs gives j
    eta: list[Array]  # Eq. (4), (n, q - 1)
    Z: list[Array]  # Eq. (6), (n, (q - 1) K_j), with the classes in `classes_` order


class SEEM(Method):
    """Stacked dependency exploitation.

    learner   any object with `fit(X, y)` and `predict(X)`; it is copied. None: LogisticRegression
    k         the neighbours over which a pair classifier's local accuracy is taken
    partners  pair each dimension with only this many others. None: all pairs, as in the paper
    """

    _algorithm = Algorithm1

    def __init__(self, learner: Any = None, k: int = 10, partners: int | None = None) -> None:
        self.learner, self.k, self.partners = learner, k, partners

    def trace(self, X: ArrayLike) -> Trace:
        """The steps by which `predict` answers for the rows of X."""
        X, model = self._check_query(X), self._model
        N, y_hat, eta = model.neighbors.of(X), model.y_hat(X), model.eta(X)
        return Trace(
            N,
            model.neighbors.squared_distances(X, np.indices(N.shape)[0], N) ** 0.5,
            [[r + s - j for r, s in self.pairs_ if j in (r, s)] for j in range(len(y_hat))],
            [classes[y] for classes, y in zip(self._classes, y_hat, strict=True)],
            eta,
            list(model.Z(X, y_hat, eta)),
        )

    def _fit(self, X: Array, Y: Array) -> None:
        self.pairs_ = choose_pairs(Y, self.partners)
        self._model = self._algorithm(X, Y, partial(train, self.learner), self.k, self.pairs_)

    def _predict(self, X: Array) -> Array:
        return self._model.predict(X)

    def _proba(self, X: Array) -> list[Array]:
        Z = self._model.Z(X, self._model.y_hat(X), self._model.eta(X))
        return [g_j.predict_proba(Z_j) for g_j, Z_j in zip(self._model.g, Z, strict=True)]


class BR(Method):
    """Binary relevance: one classifier per dimension."""

    _keeps_classes = True

    def __init__(self, learner: Any = None) -> None:
        self.learner = learner

    def _fit(self, X: Array, Y: Array) -> None:
        self._h = train(self.learner, X, list(Y.T))

    def _predict(self, X: Array) -> Array:
        return np.column_stack([h.predict(X) for h in self._h])

    def _proba(self, X: Array) -> list[Array]:
        return [h.predict_proba(X) for h in self._h]


class Learner(Method):
    """A method for one target. Its `classes_` and its probabilities are one array, not a list."""

    _solve: Callable[..., Iterator[dict[str, Any]]]  # X and targets to each one's fitted attributes

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (m, d) numbers and m labels of any type."""
        return super().fit(X, y)

    def _fit(self, X: Array, Y: Array) -> None:
        if Y.shape[1] > 1:
            raise ValueError(f"a learner takes one target, but y is {Y.shape}; wrap it in SEEM")
        vars(self).update(next(self._solve(X, list(Y.T))), _no_labels=self._no_labels.ravel())

    def _fit_each(self, X: Array, targets: Sequence[Array]) -> Iterator[Self]:
        """A fitted copy for each target, from one call of `_solve`."""
        classes = [np.flatnonzero(np.bincount(y)) for y in targets]
        solved = self._solve(X, [c.searchsorted(y) for c, y in zip(classes, targets, strict=True)])
        for c, attributes in zip(classes, solved, strict=True):
            model = copy.copy(self)
            vars(model).update(attributes, _classes=[c], _no_labels=c[:0], _fitted=True)
            model.n_features_in_ = X.shape[1]
            yield model


class _Linear(Learner):
    """Its scores are `coef_ @ x + intercept_`. A larger C penalises less."""

    C: float
    coef_: Array
    intercept_: Array
    _tie: Array
    _weights: Callable[[Array, list[Array]], Iterator[Array]]

    def _solve(self, X: Array, targets: list[Array]) -> Iterator[dict[str, Any]]:
        if not (isinstance(self.C, numbers.Real) and 0 < float(self.C) < np.inf):
            raise ValueError(f"C must be a positive number, not {self.C!r}")
        for W, y in zip(self._weights(X, targets), targets, strict=True):
            yield {"coef_": W[..., :-1], "intercept_": W[..., -1], "_tie": precedence(y)}

    def _scores(self, X: Array) -> Array:
        return X @ self.coef_.T + self.intercept_

    def _predict(self, X: Array) -> Array:
        return self._scores(X).argmax(axis=1)[:, None]


class LogisticRegression(_Linear):
    """The paper's LR: each class against the rest, with probabilities scaled to sum to 1."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def _weights(self, X: Array, targets: list[Array]) -> Iterator[Array]:
        return _logistic(X, targets, self.C)

    def _proba(self, X: Array) -> list[Array]:
        scores = self._scores(X)
        return [_probabilities(scores, -np.logaddexp(0, -scores))]


class _SGD(_Linear):
    def __init__(self, C: float = 1.0, seed: int = 0) -> None:
        self.C, self.seed = C, seed

    def _weights(self, X: Array, targets: list[Array]) -> Iterator[Array]:
        K, d = max((y.max() + 1 for y in targets), default=1), X.shape[1]
        model, planes = (_svm, K * K) if isinstance(self, LinearSVM) else (_softmax, K)
        if K > _MAX_CLASSES or planes * (d + 1) > _MAX_WEIGHTS:
            raise TooLarge(
                f"{type(self).__name__} over {K:,} classes and {d:,} features would need "
                "too much memory; use the lr or cart learner"
            )
        return _sgd(model, X, targets, self.C, self.seed)


class LinearSVM(_SGD):
    """The paper's SVM: a plane for each pair of classes, then a vote, as in LIBSVM.

    `coef_[a, b]` and `intercept_[a, b]` favour class a over class b, and are minus those of [b, a].
    """

    def decision_function(self, X: ArrayLike) -> Array:
        """(n, K): each class's votes, and a fraction that grows with its summed margins.

        For two classes, as in scikit-learn, (n,): the margin in favour of the second.
        """
        X, K = self._check_query(X), len(self.coef_)
        margins = X @ self.coef_.sum(axis=1).T + self.intercept_.sum(axis=1)
        if K == 2:
            return margins[:, 1]
        return self._scores(X) + margins / (abs(margins) + 1) / (3 * K)  # too small to turn a tie

    def _scores(self, X: Array) -> Array:
        votes, columns = np.zeros((len(self.coef_), len(X)), np.int16), X.T.copy()
        for a in range(1, len(votes)):  # against each earlier class
            wins = self.coef_[a, :a] @ columns > -self.intercept_[a, :a, None]
            votes[a] += wins.sum(axis=0, dtype=np.int16)
            votes[:a] += ~wins
        return votes.T + self._tie


class SoftmaxRegression(_SGD):
    """Multinomial logistic regression. Not the paper's LR, and often better than it."""

    def _proba(self, X: Array) -> list[Array]:
        scores = self._scores(X)
        return [_probabilities(scores, scores)]


def _probabilities(scores: Array, log_p: Array) -> Array:
    """Normalise exp(log_p). The best score stays the largest even where rounding ties it."""
    P = np.exp(log_p - log_p.max(axis=1, keepdims=True))
    P[np.arange(len(P)), scores.argmax(axis=1)] += 4 * np.finfo(float).eps
    return P / P.sum(axis=1, keepdims=True)


def train(learner: Any, X: Array, targets: Sequence[Array]) -> list[Any]:
    """The paper's L: a fitted copy of the learner for each target, all on the same X."""
    learner = LogisticRegression() if learner is None else learner
    if getattr(type(learner), "fit", None) is Learner.fit:
        return list(learner._fit_each(X, targets))
    return [_Adapter(learner, X, y) for y in targets]


class _Adapter:
    """A learner that is not ours, trained on one target."""

    def __init__(self, learner: Any, X: Array, y: Array) -> None:
        if isinstance(learner, type) or not all(hasattr(learner, f) for f in ("fit", "predict")):
            raise ValueError(f"learner must be an object with fit and predict, not {learner!r}")
        self.classes, y = np.unique(y, return_inverse=True)  # many need 0 to K - 1, with no gaps
        self.model = unfitted(learner)
        if isinstance(weights := getattr(self.model, "class_weight", None), dict):
            self.model.class_weight = {i: weights.get(c, 1) for i, c in enumerate(self.classes)}
        if len(self.classes) > 1:  # many refuse a single class
            self.model.fit(X, y)

    def predict(self, X: Array) -> Array:
        if len(self.classes) == 1 or not len(X):
            return self.classes[:1].repeat(len(X))
        y = np.asarray(self.model.predict(X)).reshape(len(X))
        if not (known := np.isin(y, np.arange(len(self.classes)))).all():
            raise ValueError(f"the learner answered {y[~known][0]}, not a class; use a classifier")
        return self.classes[y.astype(int)]

    def predict_proba(self, X: Array) -> Array:
        return self.model.predict_proba(X) if len(self.classes) > 1 else np.ones((len(X), 1))


def unfitted(model: Any) -> Any:
    """A copy that has learnt nothing, as scikit-learn's `clone` makes one."""
    if type(model) in (list, tuple):
        return type(model)(map(unfitted, model))
    if isinstance(model, type | Method) or not hasattr(model, "get_params"):
        return copy.deepcopy(model)  # our own `fit` starts afresh
    if hasattr(model, "__sklearn_clone__"):
        return model.__sklearn_clone__()
    return type(model)(**{name: unfitted(p) for name, p in model.get_params(deep=False).items()})


def one_hot(Y: Array) -> Array:
    """(m, q) codes as (m, sum of K_j) truth values."""
    return np.hstack([y[:, None] == np.arange(y.max() + 1) for y in Y.T])


def precedence(y: Array) -> Array:
    """A fraction to add to each class's votes: a tie goes to the commoner, then the first seen."""
    first = np.full(y.max() + 1, len(y))
    np.minimum.at(first, y, np.arange(len(y)))
    return np.lexsort((-first, np.bincount(y))).argsort() / len(first)


def blocks(n: int, size: int) -> Iterator[slice]:
    return (slice(start, start + max(size, 1)) for start in range(0, n, max(size, 1)))


def check_count(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value < 1:
        raise ValueError(f"{name} must be a whole number, 1 or more, not {value!r}")


def _check_dense(name: str, table: Any) -> None:
    if hasattr(table, "toarray"):
        raise ValueError(f"{name} is sparse; pass {name}.toarray()")
    if isinstance(table, np.ndarray) and np.ma.is_masked(table):
        place = np.argwhere(np.ma.getmaskarray(table))[0].tolist()
        raise ValueError(f"{name}{place} is masked, so missing; fill it or leave that row out")


def _check_features(X: Any, d: int | None = None) -> Array:
    """X as a float64 matrix, with d columns if d is given."""
    _check_dense("X", X)
    try:
        X = np.asarray(X)
        X = X.astype(float, copy=False, casting="safe" if X.dtype.kind in "cM" else "unsafe")
    except (TypeError, ValueError) as error:
        raise ValueError(f"X must be a table of numbers; encode categories ({error})") from None
    if d and X.shape == (0,):
        X = X.reshape(0, d)
    if X.ndim != 2 or not X.shape[1]:
        raise ValueError(f"X must be 2-D, (rows, features), but its shape is {X.shape}")
    if d and X.shape[1] != d:
        raise ValueError(f"X has {X.shape[1]} features, but the training rows had {d}")
    if len(X) and not (X.min() >= -_LARGEST and X.max() <= _LARGEST):
        i, j = np.argwhere(~(np.abs(X) <= _LARGEST))[0]
        raise ValueError(f"X[{i}, {j}] is {X[i, j]}; NaN and sizes over {_LARGEST} are refused")
    return X


def _as_labels(Y: Any) -> Array:
    """Y as an array that changes no label: one of objects if the labels differ in type."""
    _check_dense("Y", Y)
    if not isinstance(Y, np.ndarray):
        Y = np.array(Y.astype(object) if hasattr(Y, "astype") else Y, object)
        if len(set(map(type, Y.flat))) == 1 and np.isscalar(Y.flat[0]):
            plain = np.array(Y.tolist())
            Y = plain if (plain == Y).all() else Y
    if Y.ndim not in (1, 2) or Y.size and isinstance(Y.flat[0], list | tuple | np.ndarray):
        raise ValueError("Y must be a table of labels, (rows, dimensions), with rows of one length")
    if not Y.size:
        raise ValueError(f"there is nothing to learn from or to score: the shape of Y is {Y.shape}")
    return np.asarray(Y)


def _encode(Y: Array) -> tuple[list[Array], Array]:
    """The sorted classes of each dimension, and the labels as (m, q) indices into them."""
    classes, codes = [], []
    for j, y in enumerate(Y.reshape(len(Y), -1).T):
        labels = y.tolist()
        distinct = dict.fromkeys(labels)
        for label in distinct:
            # NaN and pandas' NA and NaT are the values that are not plainly equal to themselves.
            if label is None or str(label == label) != "True":
                i = next(i for i, other in enumerate(labels) if other is label)
                raise ValueError(f"Y[{i}, {j}] is missing ({label}); leave that row out")
            if isinstance(label, float | np.floating) and not float(label).is_integer():
                raise ValueError(f"Y[:, {j}] is continuous (it holds {label}); bin it into classes")
        ordered = sorted(distinct, key=lambda label: (isinstance(label, str), label))
        code = {label: c for c, label in enumerate(ordered)}
        classes.append(np.array(ordered, y.dtype))
        codes.append(np.fromiter(map(code.get, labels), int, len(labels)))
    return classes, np.column_stack(codes)


if __name__ == "__main__":
    try:
        from seem_cli import main
    except ModuleNotFoundError as missing:
        raise SystemExit(f"The command line also needs {missing.name}.py from seem-mdc.") from None
    raise SystemExit(main())
