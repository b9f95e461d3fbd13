"""The methods that SEEM is compared with (Section 4.1.3), and its ablations (Section 4.3.1).

All have the `fit`, `predict` and `score` of `SEEM`, and use its symbols. The paper describes ECC,
ESC and gMML in a sentence each; docs/papers.md lists what we chose for the rest.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import ndarray as Array

from seem import (
    BR,
    CACHE,
    SEEM,
    Algorithm1,
    Method,
    Phi,
    blocks,
    check_count,
    cramers_v,
    nearest_neighbors,
    one_hot,
    precedence,
    train,
)

__all__ = ["BR", "CP", "ECC", "ESC", "GMML", "PAIR", "STACK", "VOTE", "Majority"]

_Groups = Sequence[Sequence[int]]  # a partition of the dimensions


class Majority(Method):
    """Each dimension's most frequent class, whatever the features: the score to beat."""

    def _fit(self, X: Array, Y: Array) -> None:
        self._mode = [precedence(y).argmax() for y in Y.T]

    def _predict(self, X: Array) -> Array:
        return np.tile(self._mode, (len(X), 1))


# ------------------------------------------------------- One classifier per group of dimensions


class CP(Method):
    """Class powerset: one classifier, whose classes are the combinations of labels seen."""

    def __init__(self, learner: Any = None) -> None:
        self.learner = learner

    def _fit(self, X: Array, Y: Array) -> None:
        # Most combinations are equally rare, and our learners give such a tie to the first seen.
        # So the rows whose labels are the commonest come first.
        order = np.argsort(-sum(np.log(np.bincount(y)[y]) for y in Y.T), kind="stable")
        X, Y, self._groups = X[order], Y[order], self._partition(Y)
        self._phi = [Phi(Y[:, group]) for group in self._groups]
        self._h = train(self.learner, X, [phi.codes for phi in self._phi])

    def _predict(self, X: Array) -> Array:
        Y = np.empty((len(X), len(self._classes)), int)
        for group, h, phi in zip(self._groups, self._h, self._phi, strict=True):
            Y[:, group] = phi.inverse[h.predict(X)]
        return Y

    def _partition(self, Y: Array) -> _Groups:
        return [list(range(Y.shape[1]))]


# ------------------------------------------------------------------------------------ Ablations


class PAIR(CP):
    """CP on disjoint pairs, the most dependent by Cramér's V first, and no second level."""

    def _partition(self, Y: Array) -> _Groups:
        V, left, groups = cramers_v(Y) - 2 * np.eye(Y.shape[1]), list(range(Y.shape[1])), []
        while len(left) > 1:
            r, s = divmod(int(V[np.ix_(left, left)].argmax()), len(left))
            groups.append([left[r], left[s]])
            left = [j for j in left if j not in groups[-1]]
        return groups + [[j] for j in left]


class _Stack(Algorithm1):
    def eta(self, X: Array | None = None) -> list[Array]:
        return [np.ones((len(right if X is None else X), right.shape[1])) for right in self.right]


class _Vote(_Stack):
    def train_g(self, Z_j: Array, y_j: Array) -> Any:
        return _Tally(precedence(y_j)) if self.pairs else super().train_g(Z_j, y_j)


class _Tally:
    """Adds up the vectors delta in Z_j: the class with the most votes has the largest sum."""

    def __init__(self, tie: Array) -> None:
        self.tie = tie

    def predict(self, Z_j: Array) -> Array:
        return (Z_j.reshape(len(Z_j), -1, len(self.tie)).sum(axis=1) + self.tie).argmax(axis=1)


class STACK(SEEM):
    """SEEM without the neighbours: eta is 1 in Eq. (5)."""

    _algorithm = _Stack


class VOTE(STACK):
    """STACK with a majority vote over Eq. (2) in place of the classifier g_j of Eq. (7)."""

    _algorithm = _Vote
    _proba: Any = None


# --------------------------------------------------------------------------- Ensembles of chains

_MEMBER_ROWS = 0.67  # the share of the rows that a member learns from, as in the paper
_CHI2_LEVEL = 4.605  # chi² with two degrees of freedom passes this by chance one time in ten
_ANNEALING = np.geomspace(2, 0.02, 1000)  # temperatures: from a typical gain to next to none


class _Chain:
    """One classifier per group of dimensions; each also sees the labels before it.

    They come as class numbers from 1, and in training are the true ones. That is MEKA's way,
    which gives the paper's numbers for ECC.
    """

    def __init__(self, learner: Any, X: Array, Y: Array, groups: _Groups) -> None:
        self.q, self.links = Y.shape[1], []
        for group in groups:
            phi = Phi(Y[:, group])
            (h,) = train(learner, X, [phi.codes])
            self.links.append((group, h, phi))
            if group is not groups[-1]:
                X = np.hstack([X, self.columns(phi)[self.taught(h, X, phi)]])

    def predict(self, X: Array) -> Array:
        Y = np.empty((len(X), self.q), int)
        for group, h, phi in self.links:
            Y[:, group] = phi.inverse[codes := h.predict(X)]
            X = np.hstack([X, self.columns(phi)[codes]])
        return Y

    def columns(self, phi: Phi) -> Array:
        return phi.inverse + 1

    def taught(self, h: Any, X: Array, phi: Phi) -> Array:
        return phi.codes


class _PredictedChain(_Chain):
    """They come one-hot, and in training are predictions, which is nearer ESC's numbers."""

    def columns(self, phi: Phi) -> Array:
        return one_hot(phi.inverse)

    def taught(self, h: Any, X: Array, phi: Phi) -> Array:
        return h.predict(X)


class ECC(Method):
    """Ensemble of classifier chains: each in a random order on 67% of the rows, then a vote."""

    _chain, _keeps_classes = _Chain, True

    def __init__(self, learner: Any = None, members: int = 10, seed: int = 0) -> None:
        self.learner, self.members, self.seed = learner, members, seed

    def _fit(self, X: Array, Y: Array) -> None:
        check_count("members", self.members)
        rng = np.random.default_rng(self.seed)
        self._chains, self._ties = [], [precedence(y) for y in Y.T]
        for _ in range(self.members):
            rows = rng.permutation(len(X))[: round(_MEMBER_ROWS * len(X))]
            groups = self._links(X[rows], Y[rows], rng)
            self._chains.append(self._chain(self.learner, X[rows], Y[rows], groups))

    def _predict(self, X: Array) -> Array:
        answers = np.array([chain.predict(X) for chain in self._chains]).T  # (q, n, members)
        votes = [
            (y[:, :, None] == np.arange(len(tie))).sum(axis=1) + tie
            for y, tie in zip(answers, self._ties, strict=True)
        ]
        return np.column_stack([v.argmax(axis=1) for v in votes])

    def _links(self, X: Array, Y: Array, rng: np.random.Generator) -> _Groups:
        return [[int(j)] for j in rng.permutation(Y.shape[1])]


class ESC(ECC):
    """Ensemble of super-class classifiers (Read, Bielza and Larrañaga, 2014).

    ECC whose links are groups of dimensions: those on which BR tends to err together.
    """

    _chain, _keeps_classes = _PredictedChain, False

    def _links(self, X: Array, Y: Array, rng: np.random.Generator) -> _Groups:
        cut = round(2 / 3 * len(X))  # the rows come shuffled
        wrong = BR(self.learner).fit(X[:cut], Y[:cut]).predict(X[cut:]) != Y[cut:]
        group = _anneal(_error_dependence(wrong), rng)
        return [np.flatnonzero(group == g).tolist() for g in rng.permutation(np.unique(group))]


def _error_dependence(wrong: Array) -> Array:
    """For each pair of dimensions, chi² of its errors against independence, less its 10% level."""
    n, E = len(wrong), wrong.astype(float)
    p = E.sum(axis=0) / max(n, 1)
    both, neither = E.T @ E, (1 - E).T @ (1 - E)
    seen = np.array([both, n - both - neither, neither])
    one = np.outer(p, 1 - p)
    expected = n * np.array([np.outer(p, p), one + one.T, np.outer(1 - p, 1 - p)])
    chi2 = ((seen - expected) ** 2 / np.where(expected > 0, expected, 1)).sum(axis=0)
    return (chi2 - _CHI2_LEVEL) * (1 - np.eye(len(p)))


def _anneal(dependence: Array, rng: np.random.Generator) -> Array:
    """Each dimension's group, for the most dependence within groups less that between them."""
    q = len(dependence)
    group, best, score, best_score = np.arange(q), np.arange(q), 0.0, 0.0
    for temperature in (np.abs(dependence).mean() + 1) * _ANNEALING:
        j, to = rng.integers(q, size=2)  # a number that no dimension has opens a new group
        gain = 2 * (dependence[j] @ (group == to) - dependence[j] @ (group == group[j]))
        if gain > -temperature * rng.exponential():  # a loss: with chance exp(gain / temperature)
            group[j], score = to, score + gain
            if score > best_score:
                best, best_score = group.copy(), score
    return best


# ------------------------------------------------------------------------------ Metric learning

_RIDGE, _GAMMA = 0.01, 10  # per training row: fitted to the paper's scores on four sets


class GMML(Method):
    """gMML (Ma and Chen, 2018): regression on one-hot labels, alternating with a learned metric.

    A reconstruction from the SEEM paper's description. `ridge` is lambda, `t` weighs pushing
    against pulling, `gamma` regularises the metric, and each prediction is pushed from its
    `rivals` nearest wrong label vectors. None lets a penalty grow with the rows.
    """

    def __init__(
        self,
        ridge: float | None = None,
        t: float = 0.5,
        gamma: float | None = None,
        rivals: int = 20,
        rounds: int = 1,
    ) -> None:
        self.ridge, self.t, self.gamma, self.rivals, self.rounds = ridge, t, gamma, rivals, rounds

    def _fit(self, X: Array, Y: Array) -> None:
        check_count("rivals", self.rivals)
        check_count("rounds", self.rounds)
        ridge = _RIDGE * len(X) if self.ridge is None else self.ridge
        gamma = _GAMMA * len(X) if self.gamma is None else self.gamma
        if not (ridge > 0 and gamma > 0 and 0 <= self.t <= 1):
            raise ValueError(f"ridge and gamma must be positive, and t from 0 to 1, in {self!r}")
        X, phi = np.column_stack([X, np.ones(len(X))]), Phi(Y)
        vectors = one_hot(phi.inverse).astype(float)  # the distinct label vectors
        U, sigma, Vt = np.linalg.svd(X, full_matrices=False)
        XZ = sigma[:, None] * (U.T @ vectors[phi.codes])

        def regress(M: Array) -> Array:
            """Minimise sum |W'x - z|²_M + ridge |W|², which is diagonal in X's and M's axes."""
            mu, Q = np.linalg.eigh(M)
            return Vt.T @ (XZ @ Q * mu / (np.outer(sigma**2, mu) + ridge)) @ Q.T

        self._W = regress(np.eye(vectors.shape[1]))
        for _ in range(self.rounds):
            self._W = regress(self._metric(X @ self._W, vectors, phi.codes, gamma))

    def _metric(self, P: Array, vectors: Array, own: Array, gamma: float) -> Array:
        """M = (S + gamma I)^-1 #_t (D + gamma I), from the errors S and the rivals' scatter D."""
        near = nearest_neighbors(vectors, min(self.rivals + 1, len(vectors)), P)
        rival = near != own[:, None]
        rival &= rival.cumsum(axis=1) <= self.rivals
        error = P - vectors[own]
        S = error.T @ error + gamma * np.eye(P.shape[1])
        D = gamma * np.eye(P.shape[1])
        for rows in blocks(len(P), CACHE // near.shape[1]):
            apart = (P[rows, None] - vectors[near[rows]])[rival[rows]]
            D += apart.T @ apart
        root, inverse_root = _power(S, 0.5), _power(S, -0.5)
        return inverse_root @ _power(root @ D @ root, self.t) @ inverse_root

    def _predict(self, X: Array) -> Array:
        ends = np.cumsum([len(classes) for classes in self.classes_])
        P = X @ self._W[:-1] + self._W[-1]
        return np.column_stack([p.argmax(axis=1) for p in np.hsplit(P, ends[:-1])])


def _power(A: Array, t: float) -> Array:
    """A to the power t, for a positive definite A."""
    values, Q = np.linalg.eigh(A)
    return Q * np.maximum(values, np.finfo(float).eps * values.max()) ** t @ Q.T
