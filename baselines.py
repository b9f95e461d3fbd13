"""The methods that SEEM is compared with (Section 4.1.3), and its ablations (Section 4.3.1).

All have the `fit`, `predict` and `score` of `SEEM`, and use its symbols. The paper describes ECC,
ESC and gMML in a sentence each; docs/papers.md lists what we chose for the rest.
"""

import itertools
import numbers
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import (
    BLOCK,
    BR,
    SEEM,
    Algorithm1,
    Classifier,
    Majority,
    Method,
    Phi,
    Trainable,
    blocks,
    check_count,
    cramers_v,
    nearest_neighbors,
    one_hot,
    precedence,
    seeded,
    train,
)

__all__ = ["BR", "CP", "ECC", "ESC", "GMML", "PAIR", "STACK", "VOTE", "Majority"]

_Groups = list[list[int]]  # a partition of the dimensions


# ------------------------------------------------------- One classifier per group of dimensions


class _Powerset:
    """One classifier for the columns of Y together. Its classes are the combinations seen."""

    def __init__(self, learner: Trainable | None, X: Array, Y: Array) -> None:
        # Most combinations are equally rare, and our learners give such a tie to the first seen.
        # So the rows whose labels are the commonest come first.
        commonness = np.zeros(len(Y))
        for y in Y.T:
            commonness += np.log(np.bincount(y)[y])
        order = np.argsort(-commonness, kind="stable")
        self.phi = Phi(Y[order])
        (self.h,) = train(learner, X[order], [self.phi.codes])
        del self.phi.codes  # a stored model needs no row's labels

    def predict(self, X: Array) -> Array:
        return self.phi.inverse[self.h.predict(X)]


class CP(Method):
    """Class powerset: one classifier, whose classes are the combinations of labels seen."""

    def __init__(self, learner: Trainable | None = None) -> None:
        self.learner = learner

    def _partition(self, Y: Array) -> _Groups:
        """The groups of dimensions that are learnt together: here, all in one."""
        return [list(range(Y.shape[1]))]

    def _fit(self, X: Array, Y: Array) -> None:
        self._groups = self._partition(Y)
        self._powersets = [_Powerset(self.learner, X, Y[:, group]) for group in self._groups]

    def _predict(self, X: Array) -> Array:
        Y = np.empty((len(X), len(self.classes_)), np.int64)
        for group, powerset in zip(self._groups, self._powersets, strict=True):
            Y[:, group] = powerset.predict(X)
        return Y


# ------------------------------------------------------------------------------------ Ablations


class PAIR(CP):
    """CP on disjoint pairs, the most dependent by Cramér's V first, and no second level."""

    def _partition(self, Y: Array) -> _Groups:
        V = cramers_v(Y)
        closest_first = sorted(itertools.combinations(range(len(V)), 2), key=lambda pair: -V[pair])
        unpaired = set(range(len(V)))
        pairs = []
        for r, s in closest_first:
            if r in unpaired and s in unpaired:
                pairs.append([r, s])
                unpaired -= {r, s}
        return pairs + [[j] for j in unpaired]


class _NoNeighbors:
    def of(self, queries: Array) -> Array:
        return np.empty((len(queries), 0), np.int64)


class _Stack(Algorithm1):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # Without neighbours, a stored model needs nothing of any training row.
        self.right = [right[:0].copy() for right in self.right]
        for phi in self.phi:
            del phi.codes

    def neighbors_in(self, X: Array, Y: Array, k: int) -> Any:
        return _NoNeighbors()

    def eta(self, X: Array | None = None) -> list[Array]:
        n = len(self.right[0] if X is None else X)
        return [np.ones((n, right.shape[1])) for right in self.right]


class _Vote(_Stack):
    def train_g(self, Z_j: Array, y_j: Array) -> Classifier:
        return _Tally(precedence(y_j)) if self.pairs else super().train_g(Z_j, y_j)


class _Tally:
    """Adds up the vectors delta in Z_j: the class with the most votes has the largest sum."""

    def __init__(self, tie: Array) -> None:
        self.tie = tie

    def predict(self, Z_j: Array) -> Array:
        delta = Z_j.reshape(len(Z_j), -1, len(self.tie))  # (n, q - 1, K_j)
        return (delta.sum(axis=1) + self.tie).argmax(axis=1)


class STACK(SEEM):
    """SEEM without the neighbours: eta is 1 in Eq. (5), and k plays no part."""

    algorithm: Callable[..., Algorithm1] = _Stack
    uses_k = False


class VOTE(STACK):
    """STACK with a majority vote over Eq. (2) in place of the classifier g_j of Eq. (7)."""

    algorithm = _Vote
    _proba: Any = None


# --------------------------------------------------------------------------- Ensembles of chains

_MEMBER_ROWS = 0.67  # of the rows, for each member: our choice, as the paper gives no share
_CHI2_LEVEL = 4.605  # chi² with two degrees of freedom passes this by chance one time in ten
_ANNEALING = np.geomspace(2, 0.02, 1000)  # temperatures: from a typical gain to next to none


class _Link(NamedTuple):
    group: list[int]
    h: Classifier
    labels: Array  # for each class of h, the group's labels
    features: Array  # and the same as the later links see them


class _Chain:
    """One classifier per group of dimensions; each also sees the labels of the groups before it.

    as_features       turns a table of labels into the features that the later links see
    from_predictions  whether they learn from the predicted labels, or from the true ones
    """

    def __init__(
        self,
        learner: Trainable | None,
        X: Array,
        Y: Array,
        groups: _Groups,
        as_features: Callable[[Array], Array],
        from_predictions: bool,
    ) -> None:
        self.q = Y.shape[1]
        self.links = []
        for group in groups:
            phi = Phi(Y[:, group])
            (h,) = train(learner, X, [phi.codes])
            link = _Link(group, h, phi.inverse, as_features(phi.inverse))
            self.links.append(link)
            if group != groups[-1]:
                codes = h.predict(X) if from_predictions else phi.codes
                X = np.hstack([X, link.features[codes]])

    def predict(self, X: Array) -> Array:
        Y = np.empty((len(X), self.q), np.int64)
        for link in self.links:
            codes = link.h.predict(X)
            Y[:, link.group] = link.labels[codes]
            X = np.hstack([X, link.features[codes]])
        return Y


def _numbered_from_1(Y: Array) -> Array:
    return Y + 1


class ECC(Method):
    """Ensemble of classifier chains: each in a random order on 67% of the rows, then a vote."""

    _keeps_classes = True

    def __init__(self, learner: Trainable | None = None, members: int = 10, seed: int = 0) -> None:
        self.learner = learner
        self.members = members
        self.seed = seed

    def _fit(self, X: Array, Y: Array) -> None:
        check_count("members", self.members)
        rng = seeded(self.seed)
        self._ties = [precedence(y) for y in Y.T]
        self._chains = []
        for _ in range(self.members):
            rows = rng.permutation(len(X))[: round(_MEMBER_ROWS * len(X))]
            self._chains.append(self._member(X[rows], Y[rows], rng))

    def _member(self, X: Array, Y: Array, rng: np.random.Generator) -> _Chain:
        """True labels as class numbers, as in MEKA, give the paper's scores. From 1 is ours."""
        groups = [[j] for j in rng.permutation(Y.shape[1]).tolist()]
        return _Chain(self.learner, X, Y, groups, _numbered_from_1, from_predictions=False)

    def _predict(self, X: Array) -> Array:
        answers = np.array([chain.predict(X) for chain in self._chains])  # (members, n, q)
        Y = np.empty(answers.shape[1:], np.int64)
        for j, tie in enumerate(self._ties):
            votes = (answers[:, :, j, None] == np.arange(len(tie))).sum(axis=0)  # (n, K_j)
            Y[:, j] = (votes + tie).argmax(axis=1)
        return Y


class ESC(ECC):
    """Ensemble of super-class classifiers (Read, Bielza and Larrañaga, 2014).

    ECC whose links are groups of dimensions: those on which BR tends to err together.
    """

    _keeps_classes = False

    def _member(self, X: Array, Y: Array, rng: np.random.Generator) -> _Chain:
        """Here one-hot predictions come nearer the paper's scores."""
        cut = round(2 / 3 * len(X))  # the rows come shuffled
        br = BR(self.learner).fit(X[:cut], Y[:cut])
        wrong = br.predict(X[cut:]) != Y[cut:]
        group_of = _anneal(_error_dependence(wrong), rng)
        order = rng.permutation(np.unique(group_of))
        groups = [np.flatnonzero(group_of == g).tolist() for g in order]
        return _Chain(self.learner, X, Y, groups, one_hot, from_predictions=True)


def _error_dependence(wrong: Array) -> Array:
    """For each pair of dimensions, chi² of its errors against independence, less its 10% level."""
    n = len(wrong)
    E = wrong.astype(float)
    both = E.T @ E  # (q, q): the rows on which both dimensions are wrong
    neither = (1 - E).T @ (1 - E)
    seen = np.array([both, n - both - neither, neither])

    p = E.sum(axis=0) / max(n, 1)  # each dimension's error rate
    only_first = np.outer(p, 1 - p)
    expected = n * np.array([np.outer(p, p), only_first + only_first.T, np.outer(1 - p, 1 - p)])

    divisor = np.where(expected > 0, expected, 1)  # what cannot happen is not seen either
    dependence = ((seen - expected) ** 2 / divisor).sum(axis=0) - _CHI2_LEVEL
    np.fill_diagonal(dependence, 0)
    return dependence


def _anneal(dependence: Array, rng: np.random.Generator) -> Array:
    """Each dimension's group, for the most dependence within groups less that between them."""
    q = len(dependence)
    group = np.arange(q)  # each starts alone
    best = group.copy()
    score = best_score = 0.0
    typical_gain = np.abs(dependence).mean() + 1
    for temperature in typical_gain * _ANNEALING:
        j, new_group = rng.integers(q, size=2)  # a number that no dimension has opens a group
        joined = dependence[j] @ (group == new_group)
        parted = dependence[j] @ (group == group[j])
        gain = 2 * (joined - parted)
        if gain > -temperature * rng.exponential():  # a loss: with chance exp(gain / temperature)
            group[j] = new_group
            score += gain
        if score > best_score:
            best = group.copy()
            best_score = score
    return best


# ------------------------------------------------------------------------------ Metric learning

# Both are per training row, and were fitted to the paper's scores on four sets.
_RIDGE = 0.01
_GAMMA = 10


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
        self.ridge = ridge
        self.t = t
        self.gamma = gamma
        self.rivals = rivals
        self.rounds = rounds

    def _fit(self, X: Array, Y: Array) -> None:
        check_count("rivals", self.rivals)
        check_count("rounds", self.rounds)
        ridge = _RIDGE * len(X) if self.ridge is None else self.ridge
        gamma = _GAMMA * len(X) if self.gamma is None else self.gamma
        are_numbers = all(isinstance(x, numbers.Real) for x in (ridge, gamma, self.t))
        if not (are_numbers and 0 < ridge < np.inf and 0 < gamma < np.inf and 0 <= self.t <= 1):
            raise ValueError(f"ridge and gamma must be positive, and t from 0 to 1, in {self!r}")
        X = np.column_stack([X, np.ones(len(X))])
        phi = Phi(Y)
        vectors = one_hot(phi.inverse).astype(float)  # the distinct label vectors
        U, sigma, Vt = np.linalg.svd(X, full_matrices=False)
        XZ = sigma[:, None] * (U.T @ vectors[phi.codes])  # X'Z, along X's axes

        def regress(M: Array) -> Array:
            """Minimise sum |W'x - z|²_M + ridge |W|², which is diagonal in X's and M's axes."""
            mu, Q = np.linalg.eigh(M)
            rotated_W = XZ @ Q * mu / (np.outer(sigma**2, mu) + ridge)
            return Vt.T @ rotated_W @ Q.T

        self._W = regress(np.eye(vectors.shape[1]))
        for _ in range(self.rounds):
            M = self._metric(X @ self._W, vectors, phi.codes, gamma)
            self._W = regress(M)

    def _metric(self, P: Array, vectors: Array, own: Array, gamma: float) -> Array:
        """M = (S + gamma I)^-1 #_t (D + gamma I), from the errors S and the rivals' scatter D."""
        near = nearest_neighbors(vectors, min(self.rivals + 1, len(vectors)), P)
        rival = near != own[:, None]
        rival[rival.all(axis=1), self.rivals :] = False  # one too many, if its own was not near
        error = P - vectors[own]
        S = error.T @ error + gamma * np.eye(P.shape[1])
        D = gamma * np.eye(P.shape[1])
        for rows in blocks(len(P), BLOCK // (near.shape[1] * P.shape[1])):
            differences = P[rows, None] - vectors[near[rows]]
            apart = differences[rival[rows]]
            D += apart.T @ apart
        root = _power(S, 0.5)
        inverse_root = _power(S, -0.5)
        return inverse_root @ _power(root @ D @ root, self.t) @ inverse_root

    def _predict(self, X: Array) -> Array:
        ends = np.cumsum([len(classes) for classes in self.classes_])
        P = X @ self._W[:-1] + self._W[-1]
        return np.column_stack([p.argmax(axis=1) for p in np.hsplit(P, ends[:-1])])


def _power(A: Array, t: float) -> Array:
    """A to the power t, for a positive definite A."""
    values, Q = np.linalg.eigh(A)
    least = np.finfo(float).eps * values.max()  # rounding may have made a value negative
    values = np.maximum(values, least)
    return (Q * values**t) @ Q.T
