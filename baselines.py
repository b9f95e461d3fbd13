"""The methods that SEEM is compared with (Section 4.1.3), and its ablations (Section 4.3.1).

All have the `fit`, `predict` and `score` of `SEEM`, and use its symbols. The paper describes ECC,
ESC and gMML in a sentence each; docs/papers.md lists what we chose for the rest.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from seem import (
    SEEM,
    _Array,
    _ask,
    _blocks,
    _check_count,
    _cramers_v,
    _Method,
    _Phi,
    _train,
    nearest_neighbors,
)

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["BR", "CP", "ECC", "ESC", "GMML", "PAIR", "STACK", "VOTE", "Majority"]

_Groups = Sequence[Sequence[int]]  # a partition of the dimensions


class Majority(_Method):
    """Each dimension's most frequent class, whatever the features: the score to beat."""

    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        X, Y = self._begin_fit(X, Y)
        self._mode = [np.bincount(y).argmax() for y in Y.T]
        return self._end_fit()

    def _predict(self, X: _Array) -> _Array:
        return np.tile(self._mode, (len(X), 1))


# ------------------------------------------------------- One classifier per group of dimensions


class _Grouped(_Method):
    """A group's classes are the combinations of labels seen in it. Subclasses choose the groups."""

    def __init__(self, learner: Any = None) -> None:
        self.learner = learner

    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        X, Y = self._begin_fit(X, Y)
        self._groups = self._partition(Y)
        phi = [_Phi(Y[:, group]) for group in self._groups]
        self._h = _train(self.learner, X, [p.codes for p in phi])
        self._phi_inverse = [p.inverse for p in phi]
        return self._end_fit()

    def _predict(self, X: _Array) -> _Array:
        Y = np.empty((len(X), len(self.classes_)), int)
        for group, h, phi_inverse in zip(self._groups, self._h, self._phi_inverse, strict=True):
            Y[:, group] = phi_inverse[_ask(h, X)]
        return Y

    def _partition(self, Y: _Array) -> _Groups:
        raise NotImplementedError


class BR(_Grouped):
    """Binary relevance: one classifier per dimension."""

    def _partition(self, Y: _Array) -> _Groups:
        return [[j] for j in range(Y.shape[1])]

    def _proba(self, X: _Array) -> list[_Array]:
        return [h.predict_proba(X) for h in self._h]


class CP(_Grouped):
    """Class powerset: one classifier over whole class vectors."""

    def _partition(self, Y: _Array) -> _Groups:
        return [list(range(Y.shape[1]))]


# ------------------------------------------------------------------------------------ Ablations


class PAIR(_Grouped):
    """Disjoint pairs, the most dependent by Cramér's V first, and no second level."""

    def _partition(self, Y: _Array) -> _Groups:
        V, left, groups = _cramers_v(Y), list(range(Y.shape[1])), []
        while len(left) > 1:
            r, s = divmod(int(V[np.ix_(left, left)].argmax()), len(left))
            groups.append([left[r], left[s]])
            left = [j for j in left if j not in groups[-1]]
        return groups + [[j] for j in left]


class STACK(SEEM):
    """SEEM without the neighbours: eta is 1 in Eq. (5)."""

    def _eta(self, X: _Array | None = None) -> list[_Array]:
        return [np.ones((1, right.shape[1])) for right in self._right]


class VOTE(STACK):
    """STACK with a majority vote over Eq. (2) in place of the classifier g_j of Eq. (7)."""

    _proba: Any = None

    def _train_g(self, Z_j: _Array, y_j: _Array) -> Any:
        return _Tally(y_j.max() + 1) if self.pairs_ else super()._train_g(Z_j, y_j)


class _Tally:
    """Adds up the vectors delta in Z_j: the class with the most votes has the largest sum."""

    def __init__(self, K_j: int) -> None:
        self.K_j = K_j

    def predict(self, Z_j: _Array) -> _Array:
        return Z_j.reshape(len(Z_j), -1, self.K_j).sum(axis=1).argmax(axis=1)


# --------------------------------------------------------------------------- Ensembles of chains


class ECC(_Method):
    """Ensemble of classifier chains: each in a random order on 67% of the rows, then a vote."""

    def __init__(self, learner: Any = None, members: int = 10, seed: int = 0) -> None:
        self.learner = learner
        self.members = members
        self.seed = seed

    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        X, Y = self._begin_fit(X, Y)
        _check_count("members", self.members)
        rng, K = np.random.default_rng(self.seed), Y.max(axis=0) + 1
        self._chains = []
        for _ in range(self.members):
            rows = rng.permutation(len(X))[: round(0.67 * len(X))]
            groups = self._links(X[rows], Y[rows], rng)
            self._chains.append(_Chain(self.learner, X[rows], Y[rows], K, groups))
        return self._end_fit()

    def _predict(self, X: _Array) -> _Array:
        answers = np.array([chain.predict(X) for chain in self._chains])  # (members, n, q)
        votes = [(answers == c).sum(axis=0) for c in range(answers.max() + 1)]
        return np.argmax(votes, axis=0)

    def _links(self, X: _Array, Y: _Array, rng: np.random.Generator) -> _Groups:
        return [[int(j)] for j in rng.permutation(Y.shape[1])]


class ESC(ECC):
    """Ensemble of super-class classifiers (Read, Bielza and Larrañaga, 2014).

    ECC whose links are groups of dimensions: those on which BR tends to err together.
    """

    def _links(self, X: _Array, Y: _Array, rng: np.random.Generator) -> _Groups:
        cut = round(2 / 3 * len(X))  # the rows come shuffled
        wrong = BR(self.learner).fit(X[:cut], Y[:cut]).predict(X[cut:]) != Y[cut:]
        group = _anneal(_error_dependence(wrong), rng)
        return [np.flatnonzero(group == g).tolist() for g in rng.permutation(np.unique(group))]


class _Chain:
    """One classifier per group; each also sees the one-hot predictions of those before it."""

    def __init__(self, learner: Any, X: _Array, Y: _Array, K: _Array, groups: _Groups) -> None:
        self.K, self.links = K, []
        for group in groups:
            phi = _Phi(Y[:, group])
            (h,) = _train(learner, X, [phi.codes])
            self.links.append((group, h, phi.inverse))
            if group is not groups[-1]:
                X = np.hstack([X, _one_hot(phi.inverse[_ask(h, X)], K[group])])

    def predict(self, X: _Array) -> _Array:
        Y = np.empty((len(X), len(self.K)), int)
        for group, h, phi_inverse in self.links:
            Y[:, group] = phi_inverse[_ask(h, X)]
            X = np.hstack([X, _one_hot(Y[:, group], self.K[group])])
        return Y


def _one_hot(Y: _Array, K: _Array) -> _Array:
    return np.hstack([np.eye(K_j)[y] for y, K_j in zip(Y.T, K, strict=True)])


def _error_dependence(wrong: _Array) -> _Array:
    """For each pair of dimensions, chi² of its errors against independence, less its 10% level."""
    n, E = len(wrong), wrong.astype(float)
    p = E.sum(axis=0) / max(n, 1)
    both, neither = E.T @ E, (1 - E).T @ (1 - E)
    seen = np.array([both, n - both - neither, neither])
    one = np.outer(p, 1 - p)
    expected = n * np.array([np.outer(p, p), one + one.T, np.outer(1 - p, 1 - p)])
    chi2 = ((seen - expected) ** 2 / np.where(expected > 0, expected, 1)).sum(axis=0)
    return (chi2 - 4.605) * (1 - np.eye(len(p)))  # 4.605: two degrees of freedom


def _anneal(dependence: _Array, rng: np.random.Generator, steps: int = 1000) -> _Array:
    """Each dimension's group, for the most dependence within groups less that between them."""
    q = len(dependence)
    group, best, score, best_score = np.arange(q), np.arange(q), 0.0, 0.0
    for temperature in 2 * (np.abs(dependence).mean() + 1) * np.geomspace(1, 0.01, steps):
        j, to = rng.integers(q, size=2)  # a number that no dimension has opens a new group
        gain = 2 * (dependence[j] @ (group == to) - dependence[j] @ (group == group[j]))
        if gain > -temperature * rng.exponential():  # a loss: with chance exp(gain / temperature)
            group[j], score = to, score + gain
            if score > best_score:
                best, best_score = group.copy(), score
    return best


# ------------------------------------------------------------------------------ Metric learning


class GMML(_Method):
    """gMML (Ma and Chen, 2018): regression on one-hot labels, alternating with a learned metric.

    A reconstruction from the SEEM paper's description; the defaults are not verified against
    the original. `ridge` is lambda, `t` weighs pushing against pulling, `gamma` regularises the
    metric, and each prediction is pushed from its `rivals` nearest wrong label vectors.
    """

    def __init__(
        self,
        ridge: float = 10.0,
        t: float = 0.7,
        gamma: float = 0.1,
        rivals: int = 20,
        rounds: int = 3,
    ) -> None:
        self.ridge = ridge
        self.t = t
        self.gamma = gamma
        self.rivals = rivals
        self.rounds = rounds

    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        X, Y = self._begin_fit(X, Y)
        _check_count("rivals", self.rivals)
        _check_count("rounds", self.rounds)
        if not (self.ridge > 0 and self.gamma > 0 and 0 <= self.t <= 1):
            raise ValueError(f"ridge and gamma must be positive, and t from 0 to 1, in {self!r}")
        phi = _Phi(Y)
        vectors = _one_hot(phi.inverse, Y.max(axis=0) + 1)  # the distinct label vectors
        U, sigma, Vt = np.linalg.svd(X, full_matrices=False)
        XZ = sigma[:, None] * (U.T @ vectors[phi.codes])

        def regress(M: _Array) -> _Array:
            """Minimise sum |W'x - z|²_M + ridge |W|², which is diagonal in X's and M's axes."""
            mu, Q = np.linalg.eigh(M)
            return Vt.T @ (XZ @ Q * mu / (np.outer(sigma**2, mu) + self.ridge)) @ Q.T

        self._W = regress(np.eye(vectors.shape[1]))
        for _ in range(self.rounds):
            self._W = regress(self._metric(X @ self._W, vectors, phi.codes))
        return self._end_fit()

    def _metric(self, P: _Array, vectors: _Array, own: _Array) -> _Array:
        """M = (S + gamma I)^-1 #_t (D + gamma I), from the errors S and the rivals' scatter D."""
        near = nearest_neighbors(vectors, min(self.rivals + 1, len(vectors)), P)
        rival = near != own[:, None]
        rival &= rival.cumsum(axis=1) <= self.rivals
        error = P - vectors[own]
        S = error.T @ error + self.gamma * np.eye(P.shape[1])
        D = self.gamma * np.eye(P.shape[1])
        for rows in _blocks(len(P), 512):
            apart = (P[rows, None] - vectors[near[rows]])[rival[rows]]
            D += apart.T @ apart
        root, inverse_root = _power(S, 0.5), _power(S, -0.5)
        return inverse_root @ _power(root @ D @ root, self.t) @ inverse_root

    def _predict(self, X: _Array) -> _Array:
        ends = np.cumsum([len(classes) for classes in self.classes_])
        return np.column_stack([p.argmax(axis=1) for p in np.hsplit(X @ self._W, ends[:-1])])


def _power(A: _Array, t: float) -> _Array:
    """A to the power t, for a positive definite A."""
    values, Q = np.linalg.eigh(A)
    return Q * np.maximum(values, 1e-15 * values.max()) ** t @ Q.T
