"""SEEM: multi-dimensional classification by stacked dependency exploitation.

    model = SEEM(learner=LinearSVM(), k=10).fit(X, Y)
    Y_hat = model.predict(X_new)

This file and NumPy are a complete library. `SEEM` is the paper's Algorithm 1: start there.
Below it are the pairs, the neighbour search, three linear learners and the input checks.

    m, d, q    training rows, features and dimensions (class spaces): X is (m, d), Y is (m, q)
    K_j        classes in dimension j; inside this file they are the codes 0 to K_j - 1
    h_rs, g_j  the first-level classifier of the pair (r, s); the second-level one of dimension j
    N          the k nearest training rows of each of n rows
    delta, eta, zeta, Z    as in Eq. (3) to (6)

Where the paper is silent: distances are Euclidean, ties go to the lower index, a training row
is not its own neighbour, and g_j learns from what h_rs says of the rows it was trained on.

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
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from typing_extensions import Self

__version__ = "0.1.0"
__all__ = ["SEEM", "LinearSVM", "LogisticRegression", "SoftmaxRegression", "nearest_neighbors"]

_Array = np.ndarray


class _Estimator:
    """scikit-learn's conventions, without scikit-learn. Skip to `SEEM` on a first reading."""

    _fitted = False

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        for name, part in list(params.items()):
            if deep and hasattr(part, "get_params"):
                params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        for key, value in sorted(params.items()):  # `learner` before `learner__C`
            name, _, inner = key.partition("__")
            if name not in self.get_params(deep=False):
                raise ValueError(f"{type(self).__name__} has no parameter {name!r}")
            if inner:
                part = getattr(self, name)
                part = self._default_part() if part is None else part
                value = part.set_params(**{inner: value})
            setattr(self, name, value)
        return self

    def score(self, X: ArrayLike, Y: ArrayLike) -> float:
        """The Hamming score: the share of all labels that are predicted correctly."""
        return _share_equal(Y, self.predict(X))

    def predict(self, X: ArrayLike) -> _Array:
        raise NotImplementedError

    def _default_part(self) -> _Estimator:
        return LogisticRegression()

    def __repr__(self) -> str:
        params = ", ".join(f"{k}={v!r}" for k, v in self.get_params(deep=False).items())
        return f"{type(self).__name__}({params})"

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        target = TargetTags(required=True, multi_output=isinstance(self, _Method))
        return Tags("classifier", target, classifier_tags=ClassifierTags())


class _Method(_Estimator):
    """A multi-dimensional method: the caller's labels outside, codes from 0 inside."""

    learner: Any = None
    _predict: Callable[..., _Array]  # a block of rows to its (n, q) codes
    _proba: Any = None  # a block of rows to its (n, K_j) probabilities, if the method has them

    def _begin_fit(self, X: ArrayLike, Y: ArrayLike) -> tuple[_Array, _Array]:
        X, Y = _check_training(self, X, Y)
        self._no_labels = Y[:0].copy()  # keeps the type and shape in which labels go back
        self.classes_, codes = _encode(Y)
        return X, codes

    def _end_fit(self) -> Self:
        self._fitted = True
        return self

    def predict(self, X: ArrayLike) -> _Array:
        """The (n, q) labels of the rows of X, as they were given to `fit`."""
        X = _check_query(self, X)
        Y = np.empty((len(X), len(self.classes_)), self._no_labels.dtype)
        for rows in _blocks(len(X), 4096):
            for j, codes in enumerate(self._predict(X[rows]).T):
                Y[rows, j] = self.classes_[j][codes]
        return Y.reshape(len(X), *self._no_labels.shape[1:])

    @property
    def predict_proba(self) -> Callable[[ArrayLike], list[_Array]]:
        """X to a list of (n, K_j) arrays in `classes_` order. Absent unless the learner has it."""
        if not (self._proba and (self.learner is None or hasattr(self.learner, "predict_proba"))):
            raise AttributeError(f"{self!r} has no predict_proba")

        def predict_proba(X: ArrayLike) -> list[_Array]:
            X = _check_query(self, X)
            P = [np.empty((len(X), len(classes))) for classes in self.classes_]
            for rows in _blocks(len(X), 4096):
                for whole, block in zip(P, self._proba(X[rows]), strict=True):
                    whole[rows] = block
            return P

        return predict_proba


# ---------------------------------------------------------------------------------- Algorithm 1


class SEEM(_Method):
    """Stacked dependency exploitation.

    learner   any object with `fit(X, y)` and `predict(X)`; it is copied. None: LogisticRegression
    k         the neighbours over which a pair classifier's local accuracy is taken
    partners  pair each dimension with only this many others. None: all pairs, as in the paper
    """

    def __init__(self, learner: Any = None, k: int = 10, partners: int | None = None) -> None:
        self.learner = learner
        self.k = k
        self.partners = partners

    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        """Learn from (m, d) numbers and (m, q) labels of any type."""
        X, Y = self._begin_fit(X, Y)
        q = Y.shape[1]
        self._neighbors = _Neighbors(X, self.k)

        # Steps 1-6: one classifier h_rs for each pair of dimensions.
        self.pairs_ = _choose_pairs(Y, self.partners)
        phi = [_Phi(Y[:, [r, s]]) for r, s in self.pairs_]
        self._h = _train(self.learner, X, [phi_rs.codes for phi_rs in phi])  # Eq. (1)
        self._phi_inverse = [phi_rs.inverse for phi_rs in phi]

        # Steps 7-22: what each h_rs says of each row, and how right it is on the row's neighbours.
        y_hat = self._first_level(X)
        self._right = [y_hat[j] == Y[:, [j]] for j in range(q)]  # each (m, q - 1)
        eta = self._eta()

        # Steps 23-25: one classifier g_j for each dimension.
        self._g = [self._train_g(self._Z(X, j, y_hat, eta), Y[:, j]) for j in range(q)]
        return self._end_fit()

    def _predict(self, X: _Array) -> _Array:
        """Steps 26-31."""
        return np.column_stack([_ask(g_j, Z_j) for g_j, Z_j in self._second_level(X)])

    def _proba(self, X: _Array) -> list[_Array]:
        return [g_j.predict_proba(Z_j) for g_j, Z_j in self._second_level(X)]

    def _second_level(self, X: _Array) -> Iterator[tuple[Any, _Array]]:
        """Each g_j, with its input for new rows."""
        y_hat, eta = self._first_level(X), self._eta(X)
        return ((g_j, self._Z(X, j, y_hat, eta)) for j, g_j in enumerate(self._g))

    def _first_level(self, X: _Array) -> list[_Array]:
        """For each dimension, the labels that its pair classifiers give it."""
        answers = [phi[_ask(h, X)] for h, phi in zip(self._h, self._phi_inverse, strict=True)]
        n, q = len(X), len(self.classes_)
        return _by_dimension(answers, self.pairs_, n, q)  # Eq. (2), (n, q - 1)

    def _eta(self, X: _Array | None = None) -> list[_Array]:
        """For each dimension, its pair classifiers' accuracies near X (None: the training rows)."""
        N = self._neighbors.of(X)  # (n, k)
        return [_sum_over(N, right) / N.shape[1] for right in self._right]  # Eq. (4), (n, q - 1)

    def _Z(self, X: _Array, j: int, y_hat: list[_Array], eta: list[_Array]) -> _Array:
        """The input of g_j."""
        if not self.pairs_:  # one dimension: plain multi-class classification
            return X
        K_j = len(self.classes_[j])
        delta = (2 * np.eye(K_j) - 1).take(y_hat[j], axis=0)  # Eq. (3), (n, q - 1, K_j)
        zeta = eta[j][:, :, None] * delta  # Eq. (5)
        return zeta.reshape(len(X), -1)  # Eq. (6), (n, (q - 1) K_j)

    def _train_g(self, Z_j: _Array, y_j: _Array) -> Any:
        return _train(self.learner, Z_j, [y_j])[0]  # Eq. (7)


# ---------------------------------------------------------------------------------------- Pairs


class _Phi:
    """The phi of Eq. (1): numbers the combinations seen in Y's columns. `inverse[codes]` is Y."""

    def __init__(self, Y: _Array) -> None:
        self.codes = Y[:, 0]
        for y in Y.T[1:]:
            self.codes = np.unique(self.codes * (y.max() + 1) + y, return_inverse=True)[1]
        self.inverse = np.zeros((self.codes.max() + 1, Y.shape[1]), int)
        self.inverse[self.codes] = Y


def _choose_pairs(Y: _Array, partners: int | None) -> list[tuple[int, int]]:
    """Every pair r < s, or those in which one is among the other's closest `partners`."""
    pairs = list(itertools.combinations(range(Y.shape[1]), 2))
    if partners is None:
        return pairs
    _check_count("partners", partners)
    closest = np.argsort(-_cramers_v(Y), axis=1, kind="stable")[:, :partners]
    return [(r, s) for r, s in pairs if s in closest[r] or r in closest[s]]


def _cramers_v(Y: _Array) -> _Array:
    """The (q, q) dependence between dimensions, from 0 to 1, with -1 on the diagonal."""
    q, K = Y.shape[1], Y.max(axis=0) + 1
    V = -np.eye(q)
    for r, s in itertools.combinations(range(q), 2):
        seen = np.bincount(Y[:, r] * K[s] + Y[:, s], minlength=K[r] * K[s]).reshape(K[r], K[s])
        expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / len(Y)
        chi2 = ((seen - expected) ** 2 / expected).sum()
        V[r, s] = V[s, r] = np.sqrt(chi2 / len(Y) / max(min(K[r], K[s]) - 1, 1))
    return V


def _by_dimension(
    answers: list[_Array], pairs: list[tuple[int, int]], n: int, q: int
) -> list[_Array]:
    """Regroup each pair's (n, 2) labels as each dimension's (n, q - 1), in partner order."""
    columns: list[list[_Array]] = [[] for _ in range(q)]
    for (r, s), answer in zip(pairs, answers, strict=True):
        columns[r].append(answer[:, 0])
        columns[s].append(answer[:, 1])
    return [np.array(c, np.int32).reshape(len(c), n).T.copy() for c in columns]


# ----------------------------------------------------------------------------------- Neighbours


def nearest_neighbors(X: ArrayLike, k: int, queries: ArrayLike | None = None) -> _Array:
    """The indices of the k rows of X nearest to each query, nearest first, as an (n, k) array.

    Without queries, those of each row of X, its own index left out. The answer is exactly
    that of a stable sort of `((X - query) ** 2).sum(axis=1)` in float64.
    """
    X = _check_features(X)
    if queries is None:
        return _Neighbors(X, k).of()
    return _Neighbors(X, k, own=0).of(_check_features(queries, X.shape[1]))


class _Neighbors:
    """Exact search: a float32 product shortlists rows, and float64 subtraction ranks them."""

    def __init__(self, X: _Array, k: int, own: int = 1) -> None:
        _check_count("k", k)
        n = k + own  # a training row finds itself too
        if n > len(X):
            raise ValueError(f"k = {k} needs {n} training rows, but there are {len(X)}; lower k")
        self.X, self.k = np.array(X, order="C"), k

        # Of identical rows only the first n can be an answer, so the rest are not searched.
        rows = self.X.view(f"V{8 * X.shape[1]}").ravel()
        order = rows.argsort(kind="stable")
        self.kept = np.delete(np.arange(len(X)), order[n:][rows[order[n:]] == rows[order[:-n]]])

        # Row b becomes the column (-2b, |b|²), whose product with (a, 1) is |a - b|² - |a|².
        self.center = np.median(X[:: len(X) // 256 + 1], axis=0)
        B = X[self.kept] - self.center
        self.scale = max(B.max(), -B.min(), 1e-100)
        B /= self.scale
        self.groups = int((n * len(B)) ** 0.5)  # from n to len(B)
        self.table = np.zeros((X.shape[1] + 1, len(B) + -len(B) % self.groups), np.float32)
        self.table[:-1, : len(B)] = -2 * B.T
        self.table[-1, : len(B)] = (B * B).sum(axis=1)
        self.table[-1, len(B) :] = 1e35  # what only fills the groups is never near

    def of(self, queries: _Array | None = None) -> _Array:
        """The (n, k) neighbours of the queries, or of the training rows."""
        if queries is not None:
            return self._search(queries, self.k)
        N = self._search(self.X, self.k + 1)
        own = N == np.arange(len(N))[:, None]
        own[:, -1] = ~own[:, :-1].any(axis=1)  # not found among its copies: drop the last
        return N[~own].reshape(-1, self.k)

    def distances(self, queries: _Array, i: _Array, rows: _Array) -> _Array:
        """The squared distance of each queries[i] from each of the training `rows`."""
        out = np.empty(len(rows))
        for part in _blocks(len(rows), 2**16 // queries.shape[1]):
            difference = self.X.take(rows[part], axis=0)
            difference -= queries.take(i[part], axis=0)
            out[part] = np.square(difference, out=difference).sum(axis=1)
        return out

    def _search(self, queries: _Array, k: int) -> _Array:
        N = np.empty((len(queries), k), int)
        # A block is quicker if its queries leave the same features at the centre, as one-hot do.
        order = np.lexsort(np.packbits(queries != self.center, axis=1).T)
        for part in _blocks(len(queries), max(128, min(2**21 // self.table.shape[1], 1024))):
            Q = queries[order[part]]
            i, rows = self._shortlist(Q, k)
            ranked = rows[np.lexsort((rows, self.distances(Q, i, rows), i))]
            N[order[part]] = ranked[i.searchsorted(np.arange(len(Q)))[:, None] + np.arange(k)]
        return N

    def _shortlist(self, Q: _Array, k: int) -> tuple[_Array, _Array]:
        """(query, training row) index pairs, by query, that include each query's k nearest."""
        n, d = Q.shape
        A = np.clip((Q - self.center) / self.scale, -1e10, 1e10)  # so far out, all are listed
        A1 = np.column_stack([A, np.ones(n)]).astype(np.float32)
        used = slice(None) if A1.any(axis=0).all() else A1.any(axis=0)
        rough = (self.table[used].T @ A1[:, used].T).reshape(-1, self.groups, n)
        # The k-th smallest of the groups' minima is no nearer than the k-th neighbour.
        minima = rough.min(axis=0).T.copy()  # (n, groups)
        limit = np.partition(minima, k - 1, axis=1)[:, k - 1]
        # Add twice the most that float32 can be wrong by, for any row within that distance.
        limit += 1e-6 * (d + 3) * (2 * (A * A).sum(axis=1) + limit) + 1e-30
        i, group = np.divmod(np.flatnonzero(minima <= limit[:, None]), self.groups)
        members = rough.reshape(len(rough), -1).take(group * n + i, axis=1)
        hit, place = np.divmod(np.flatnonzero((members <= limit[i]).T), len(rough))
        return i[hit], self.kept[place * self.groups + group[hit]]


def _sum_over(N: _Array, values: _Array) -> _Array:
    """For each row, the sum of its neighbours' rows of `values`."""
    return values.take(N.T, axis=0).sum(axis=0, dtype=np.int32)


# ------------------------------------------------------------------------------------- Learners


def _train(learner: Any, X: _Array, targets: Sequence[_Array]) -> list[Any]:
    """The paper's L: a fitted copy of the learner for each target, all on the same X."""
    learner = LogisticRegression() if learner is None else learner
    if isinstance(learner, type) or not (hasattr(learner, "fit") and hasattr(learner, "predict")):
        raise ValueError(f"learner must be an object with fit and predict, not {learner!r}")
    if type(learner) in (LogisticRegression, LinearSVM, SoftmaxRegression):
        return learner._fit_each(X, targets)
    models = [copy.deepcopy(learner) if np.ptp(y) else _Constant() for y in targets]
    for model, y in zip(models, targets, strict=True):
        model.fit(X, y)
    return models


def _ask(model: Any, X: _Array) -> _Array:
    """A fitted learner's answers as integer codes, whatever container it gives them in."""
    return np.asarray(model.predict(X), int).reshape(len(X))


class _Constant:
    """Stands in for a learner on a target of one class, which many would refuse."""

    def fit(self, X: _Array, y: _Array) -> None:
        self.label = y[0]

    def predict(self, X: _Array) -> _Array:
        return np.full(len(X), self.label)

    def predict_proba(self, X: _Array) -> _Array:
        return np.ones((len(X), 1))


class _TooLarge(ValueError):
    """The job would exhaust memory, and was refused before it began."""


class _Linear(_Estimator):
    """A linear learner. Its scores are `coef_ @ x + intercept_`; a larger C penalises less."""

    C: float
    classes_: _Array
    coef_: _Array
    intercept_: _Array
    _solve: Callable[..., Iterator[tuple[_Array, _Array]]]  # each target's coef_ and intercept_

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (m, d) numbers and m labels of any type."""
        X, classes, y = _check_single_target(self, X, y)
        vars(self).update(vars(self._fit_each(X, [y])[0]), classes_=classes)
        return self

    def predict(self, X: ArrayLike) -> _Array:
        """The label of each row of X."""
        X = _check_query(self, X)
        best = np.empty(len(X), int)
        for rows in _blocks(len(X), 2**21 // self.intercept_.size):
            best[rows] = self._scores(X[rows]).argmax(axis=1)
        return self.classes_[best]

    def _scores(self, X: _Array) -> _Array:
        return X @ self.coef_.T + self.intercept_

    def _fit_each(self, X: _Array, targets: Sequence[_Array]) -> list[Self]:
        """One fitted copy for each target. Work that depends on X alone is done once."""
        if not (isinstance(self.C, numbers.Real) and 0 < float(self.C) < np.inf):
            raise ValueError(f"C must be a positive number, not {self.C!r}")
        classes = [np.flatnonzero(np.bincount(y)) for y in targets]
        codes = [c.searchsorted(y) for c, y in zip(classes, targets, strict=True)]
        models = [copy.copy(self) for _ in targets]
        for model, c, weights in zip(models, classes, self._solve(X, codes), strict=False):
            model.coef_, model.intercept_ = weights
            vars(model).update(classes_=c, n_features_in_=X.shape[1], _fitted=True)
        return models


def _whiten(X: _Array, C: float) -> tuple[_Array, _Array]:
    """A basis V in which X has uncorrelated columns of about unit size, and the penalty in it.

    V's columns are orthogonal, so for w = V u the penalty |w|² / C is `penalty @ u²`: the
    problem is the same, but well conditioned and safe in float32 whatever the scale of X.
    """
    m, d = X.shape
    if d > m:
        _, sigma, axes = np.linalg.svd(X, full_matrices=False)
        energy, V = sigma**2, axes.T
    else:
        V = np.linalg.eigh(X.T @ X)[1]
        energy = np.square(X @ V).sum(axis=0)  # the small eigenvalues themselves are unreliable
    scale = np.sqrt(m / (energy + 100 / C))  # an axis that the penalty dominates stays small
    return V * scale, (scale**2 / C).astype(np.float32)


def _probabilities(scores: _Array, log_p: _Array) -> _Array:
    """Normalise exp(log_p). The best score stays the largest even where rounding ties it."""
    P = np.exp(log_p - log_p.max(axis=1, keepdims=True))
    P[np.arange(len(P)), scores.argmax(axis=1)] += 1e-15
    return P / P.sum(axis=1, keepdims=True)


class LogisticRegression(_Linear):
    """One-vs-rest logistic regression, the paper's LR, solved by Newton's method.

    Each class minimises LIBLINEAR's |w|² / 2 + C sum(log(1 + exp(-t w·x))), where t is +1 on
    the class and -1 elsewhere, and x ends in a 1, so that the bias is penalised too.
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def predict_proba(self, X: ArrayLike) -> _Array:
        """The (n, K) probabilities of the classes against the rest, scaled to sum to 1."""
        scores = self._scores(_check_query(self, X))
        return _probabilities(scores, -np.logaddexp(0, -scores))

    def _solve(self, X: _Array, targets: list[_Array]) -> Iterator[tuple[_Array, _Array]]:
        X = np.column_stack([X, np.ones(len(X))])
        V, penalty = _whiten(X, self.C)
        A = (X @ V).astype(np.float32)
        # Every class of every target is a binary problem on A, so they are solved many at a time.
        problems = [(y, c) for y in targets for c in range(y.max() + 1)]
        U = np.empty((len(problems), A.shape[1]))
        for part in _blocks(len(problems), min(256, 2**24 // len(A))):
            t = np.array([y == c for y, c in problems[part]], np.float32) * 2 - 1
            U[part] = _newton(A, t, penalty)
        for W in np.split(U @ V.T, np.cumsum([y.max() + 1 for y in targets], dtype=int))[:-1]:
            yield W[:, :-1], W[:, -1]


def _newton(A: _Array, t: _Array, penalty: _Array, tolerance: float = 2e-3) -> _Array:
    """For each row of t, the u that minimises penalty·u² / 2 + sum(log(1 + exp(-t A u)))."""

    def evaluate(U: _Array, t: _Array) -> tuple[_Array, _Array]:
        """The objective, and each row's probability of the wrong side."""
        error = -U @ A.T
        error *= t
        odds = np.clip(error, -30, 30)
        np.exp(odds, out=odds)
        loss = odds + 1
        odds /= loss
        np.log(loss, out=loss)  # log1p is several times slower on most processors
        loss = np.maximum(loss, error, out=loss).sum(axis=1)  # the maximum undoes the clip
        return loss + (U * U) @ penalty / 2, odds

    A2 = A * A
    if len(A) > 2000:  # the first steps are crude anyway: take them on a fraction of the rows
        solution = _newton(A[::5].copy(), t[:, ::5].copy(), penalty / 2, 0.1)
    else:  # start with each class's log odds as the score of every row
        lead = t.sum(axis=1) / (len(A) + 2)
        solution = np.outer(2 * np.arctanh(lead), A.sum(axis=0) / (A2.sum(axis=0) + penalty))
    U, active = solution.copy(), np.arange(len(t))
    objective, wrong = evaluate(U, t)
    for _ in range(100):
        gradient = penalty * U - (t * wrong) @ A
        wrong *= 1.000001 - wrong  # now each row's curvature, kept above zero
        step = _conjugate_gradients(A, A2, wrong, penalty, -gradient)
        gain = -(gradient * step).sum(axis=1)
        going = gain > tolerance * (objective + 0.01)
        solution[active] = U + step * ~going[:, None]  # this close, the full step is safe
        if not going.all():
            U, t, step, objective, active = (a[going] for a in (U, t, step, objective, active))
        if not len(active):
            break
        reached, wrong = evaluate(U + step, t)
        for _ in range(30):  # halve each step that goes uphill
            bad = np.flatnonzero(reached > objective)
            if not len(bad):
                break
            step[bad] /= 2
            reached[bad], wrong[bad] = evaluate(U[bad] + step[bad], t[bad])
        U, objective = U + step, reached
    return solution


def _conjugate_gradients(A: _Array, A2: _Array, D: _Array, penalty: _Array, b: _Array) -> _Array:
    """For each row of D and b, roughly solve the Newton system (A' D A + penalty) x = b."""
    # The preconditioner inverts a diagonal plus mean·mean', where `mean` is that of the rows
    # weighted by D: a small class lies off to one side, which a diagonal alone would miss.
    mean = D @ A / np.sqrt(1.05 * D.sum(axis=1, keepdims=True))
    diagonal = D @ A2 + penalty - mean * mean
    z = mean / diagonal / np.sqrt(1 + (mean * mean / diagonal).sum(axis=1, keepdims=True))

    x, active, residual = np.zeros_like(b), np.arange(len(b)), b
    direction, previous = np.zeros_like(b), np.ones_like(b[:, 0])
    for iteration in range(50):
        scaled = residual / diagonal - z * (z * residual).sum(axis=1, keepdims=True)
        size = (residual * scaled).sum(axis=1)
        direction = scaled + (size / previous)[:, None] * direction
        if iteration == 0:  # a small gradient is solved more closely, or Newton would stop early
            enough = np.minimum(0.04, abs(size)) * abs(size)
        if not (going := size > enough[active]).all():
            active, D, diagonal, z, residual, direction, size = (
                a[going] for a in (active, D, diagonal, z, residual, direction, size)
            )
        if not len(active):
            break
        product = direction @ A.T
        product *= D
        product = product @ A + penalty * direction
        length = (size / ((direction * product).sum(axis=1) + 1e-30))[:, None]
        x[active] += length * direction
        residual, previous = residual - length * product, size
    return x


class _SGD(_Linear):
    """Seeded mini-batch SGD on |w|² / 2 + C sum(loss), with a free bias and no rate to tune."""

    _class_axes: int  # the weights are (K, d) if this is 1, and (K, K, d) if 2
    _downhill: Callable[..., _Array]  # minus the gradient of the loss, from a weighted batch

    def __init__(self, C: float = 1.0, seed: int = 0) -> None:
        self.C = C
        self.seed = seed

    def _solve(self, X: _Array, targets: list[_Array]) -> Iterator[tuple[_Array, _Array]]:
        mean = X.mean(axis=0)
        V, penalty = _whiten(X - mean, self.C)
        A = np.column_stack([(X - mean) @ V, np.ones(len(X))]).astype(np.float32)
        for y in targets:
            U = self._descend(A, y, np.append(penalty, np.float32(0)))
            coef = U[..., :-1] @ V.T
            yield coef, U[..., -1] - coef @ mean

    def _descend(self, A: _Array, y: _Array, penalty: _Array) -> _Array:
        (m, d), sizes = A.shape, np.bincount(y)[:, None]
        K, steps = len(sizes), int(np.clip(2.5 * m**0.5, 100, 400))
        if K > 2048 or K**self._class_axes * d > 2**25:
            raise _TooLarge(
                f"{type(self).__name__} over {K:,} classes and {d - 1:,} features would need "
                "too much memory; use the lr or cart learner"
            )

        # A batch has b rows of each class, weighted by class size, so no rare class is starved.
        b = min(max(np.clip(m // 10, 256, 4096) // K, 16), sizes.max())
        weight = (sizes / b).astype(np.float32)[:, None]
        order = np.random.default_rng(self.seed).permutation(m)
        order = order[y[order].argsort(kind="stable")]
        rows = order[sizes.cumsum(axis=0) - sizes + np.arange(steps * b) % sizes]

        U = np.zeros((K,) * self._class_axes + (d,), np.float32)
        power, penalty = U + 1e-20, U + penalty
        for step in range(steps):
            batch = A.take(rows[:, step * b : step * b + b], axis=0)  # (K, b, d)
            move = self._downhill(U, batch, weight)
            move -= penalty * U
            # Each weight's step is scaled by its recent gradients (RMSProp), and decays to zero.
            power *= 0.7
            power += np.square(move)
            rate = 0.9 * (1 - step / steps) ** 2
            move /= np.sqrt(power + 1e-20) / rate + penalty
            U += move
        return U


class LinearSVM(_SGD):
    """The paper's SVM: hinge loss, one-vs-one with voting, as in LIBSVM.

    `coef_[a, b]` and `intercept_[a, b]` favour class a over class b, and are minus those of [b, a].
    """

    _class_axes = 2

    def _downhill(self, U: _Array, batch: _Array, weight: _Array) -> _Array:
        inside = U @ batch.transpose(0, 2, 1) < 1  # (K, K, b): rows within a rival's margin
        pull = inside.astype(np.float32) @ batch
        pull *= weight
        return pull - pull.transpose(1, 0, 2)

    def _scores(self, X: _Array) -> _Array:
        K, _, d = self.coef_.shape
        wins = self.coef_.reshape(-1, d) @ X.T > -self.intercept_.reshape(-1, 1)
        return wins.reshape(K, K, -1).sum(axis=1, dtype=np.int16).T


class SoftmaxRegression(_SGD):
    """Multinomial logistic regression. Not the paper's LR, and often better than it."""

    _class_axes = 1

    def predict_proba(self, X: ArrayLike) -> _Array:
        """The (n, K) probabilities of the classes."""
        scores = self._scores(_check_query(self, X))
        return _probabilities(scores, scores)

    def _downhill(self, U: _Array, batch: _Array, weight: _Array) -> _Array:
        K, d = U.shape
        rows = batch.reshape(-1, d)
        P = U @ rows.T
        P = np.exp(np.maximum(P - P.max(axis=0), -30))
        P = (P / P.sum(axis=0)).reshape(K, K, -1)  # (predicted class, true class, b)
        residual = (np.eye(K, dtype=np.float32)[:, :, None] - P) * weight[:, 0]
        return residual.reshape(K, -1) @ rows


# ------------------------------------------------------------------------------ Input and labels


def _blocks(n: int, size: int) -> Iterator[slice]:
    return (slice(start, start + max(size, 1)) for start in range(0, n, max(size, 1)))


def _check_count(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value < 1:
        raise ValueError(f"{name} must be a whole number, 1 or more, not {value!r}")


def _check_features(X: Any, d: int | None = None) -> _Array:
    """X as a float64 matrix, with d columns if d is given."""
    if hasattr(X, "toarray"):
        raise ValueError("X is sparse; pass X.toarray()")
    try:
        X = np.asarray(X)
        X = X.astype(float, copy=False, casting="safe" if X.dtype.kind in "cM" else "unsafe")
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"X must be a table of numbers; encode categories first ({error})"
        ) from None
    if d and X.shape == (0,):
        X = X.reshape(0, d)
    if X.ndim != 2 or not X.shape[1]:
        raise ValueError(f"X must be 2-D, (rows, features), but its shape is {X.shape}")
    if d and X.shape[1] != d:
        raise ValueError(f"X has {X.shape[1]} features, but the training rows had {d}")
    if len(X) and not (X.min() >= -1e100 and X.max() <= 1e100):
        i, j = np.argwhere(~(np.abs(X) <= 1e100))[0]
        raise ValueError(
            f"X[{i}, {j}] is {X[i, j]}; NaN, infinity and sizes over 1e100 are refused"
        )
    return X


def _check_training(model: Any, X: Any, Y: Any) -> tuple[_Array, _Array]:
    """X and Y as arrays. The model is unfitted from here until its `fit` succeeds."""
    names, X, Y = getattr(X, "columns", None), _check_features(X), _as_labels(Y)
    if len(X) != len(Y):
        raise ValueError(f"X has {len(X)} rows, but Y has {len(Y)}")
    if not Y.size:
        raise ValueError(f"there is nothing to learn from: the shape of Y is {Y.shape}")
    model._fitted, model.n_features_in_ = False, X.shape[1]
    vars(model).pop("feature_names_in_", None)
    if names is not None:
        model.feature_names_in_ = np.array(names, object)
    return X, Y


def _check_single_target(model: Any, X: Any, y: Any) -> tuple[_Array, _Array, _Array]:
    """For a learner: X, the classes of y, and its codes."""
    X, y = _check_training(model, X, y)
    if y.size != len(y):
        raise ValueError(f"a learner takes one target, but y is {y.shape}; wrap it in SEEM")
    (classes,), codes = _encode(y)
    return X, classes, codes[:, 0]


def _check_query(model: Any, X: Any) -> _Array:
    if not model._fitted:
        raise ValueError(f"this {type(model).__name__} is not fitted; call fit before predict")
    if hasattr(X, "columns") and hasattr(model, "feature_names_in_"):
        given, known = list(X.columns), list(model.feature_names_in_)
        if given != known:
            raise ValueError(f"X has the columns {given}, but fit had {known}, in that order")
    return _check_features(X, model.n_features_in_)


def _as_labels(Y: Any) -> _Array:
    """Y as an array that changes no label: one of objects if the labels differ in type."""
    if not isinstance(Y, np.ndarray):
        Y = np.array(Y.astype(object) if hasattr(Y, "astype") else Y, object)
        if len(set(map(type, Y.flat))) == 1 and np.isscalar(Y.flat[0]):
            plain = np.array(Y.tolist())
            Y = plain if (plain == Y).all() else Y
    if Y.ndim not in (1, 2) or Y.size and isinstance(Y.flat[0], list | tuple | np.ndarray):
        raise ValueError("Y must be a table of labels, (rows, dimensions), with rows of one length")
    return np.asarray(Y)


def _encode(Y: _Array) -> tuple[list[_Array], _Array]:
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


def _share_equal(Y: Any, Y_hat: _Array) -> float:
    Y = _as_labels(Y)
    if Y.shape != Y_hat.shape or not Y.size:
        raise ValueError(f"cannot score labels of shape {Y.shape} against {Y_hat.shape}")
    _encode(Y)  # refuses missing and continuous labels
    return float((Y.astype(object) == Y_hat).mean())


if __name__ == "__main__":
    try:
        from seem_cli import main
    except ModuleNotFoundError as missing:
        raise SystemExit(f"The command line also needs {missing.name}.py from seem-mdc.") from None
    raise SystemExit(main())
