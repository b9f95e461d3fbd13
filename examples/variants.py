"""Three variants of SEEM, each of which replaces one step of `Algorithm1`.

In a clone, `python -m examples.variants` scores them on the tutorial's cross.
"""

import numpy as np
from numpy import ndarray as Array

from seem import SEEM, Algorithm1, by_dimension
from seem_io import load
from seem_report import compare

# ------------------------------------------------------------- Nearer neighbours count for more


class Weighted(Algorithm1):
    def eta(self, X: Array | None = None) -> list[Array]:
        N, distances = self.neighbors.with_distances(X)  # each (n, k)
        weight = 1 / (distances + 1e-12)
        weight /= weight.sum(axis=1, keepdims=True)
        return [(weight[:, :, None] * right[N]).sum(axis=1) for right in self.right]


class WeightedSEEM(SEEM):
    algorithm = Weighted


# ----------------------------------------------------------------------------- Another distance


class Manhattan:
    """A search needs only `of`. Without `with_distances`, the distances in a trace are NaN."""

    def __init__(self, X: Array, k: int) -> None:
        self.X = X.copy()
        self.k = k
        # If the rows are sorted by a label, the first of equally near ones are all of one class.
        self.shuffled = np.random.default_rng(0).permutation(len(X))

    def of(self, queries: Array | None = None) -> Array:
        N = []
        for i, x in enumerate(self.X if queries is None else queries):
            distances = abs(self.X - x).sum(axis=1)
            if queries is None:
                distances[i] = np.inf  # a training row is not its own neighbour
            nearest = distances[self.shuffled].argsort(kind="stable")[: self.k]
            N.append(self.shuffled[nearest])
        return np.array(N)


class ByManhattan(Algorithm1):
    def neighbors_in(self, X: Array, Y: Array, k: int) -> Manhattan:
        return Manhattan(X, k)


class ManhattanSEEM(SEEM):
    algorithm = ByManhattan


# -------------------------------------------------------------------------- Out-of-fold answers

FOLDS = 5


class OutOfFold(Algorithm1):
    """The second level learns from answers on held-out rows, so it sees the first's real errors."""

    def training_y_hat(self, X: Array, Y: Array) -> list[Array]:
        answers = [np.empty((len(X), 2), int) for _ in self.pairs]
        for fold in range(FOLDS):
            held = np.arange(len(X)) % FOLDS == fold
            classifiers = self.L(X[~held], [phi.codes[~held] for phi in self.phi])
            for answer, h, phi in zip(answers, classifiers, self.phi, strict=True):
                answer[held] = phi.inverse[h.predict(X[held])]
        return by_dimension(answers, self.pairs, len(X))


class OutOfFoldSEEM(SEEM):
    algorithm = OutOfFold


if __name__ == "__main__":
    methods = {
        "seem": SEEM(),
        "weighted": WeightedSEEM(),
        "manhattan": ManhattanSEEM(),
        "out of fold": OutOfFoldSEEM(),
    }
    print(compare(methods, load("data/cross.csv")))
