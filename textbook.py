"""SEEM and MD-KNN (Jia and Zhang, 2020) in their plainest form. Read it from the top.

    python textbook.py data/cross.csv

A row has several targets, called dimensions, and each dimension has several classes.

    X      (m, d)  the features of the training rows, each in [0, 1]
    Y      (m, q)  their labels: in dimension j, one of the codes 0 to K_j - 1
    X_new  (n, d)  the rows to predict

"Ours" marks a choice that the papers leave open. docs/tutorial.md shows why the methods work.

Nothing here is checked or made quick. The command reads only a tidy CSV file: no gaps, and two or
more columns named y_... Give any other file to seem.py. Its scores are near these, but not
the same, since its learners come nearer to their minimum.
"""

import csv
import sys
from collections.abc import Callable
from itertools import combinations

import numpy as np
from numpy import ndarray as Array

Classifier = Callable[[Array], Array]  # from rows to their classes
Learner = Callable[[Array, Array], Classifier]  # the paper's L: from X and y to a classifier


# ------------------------------------------------------------------- The metrics (Section 4.1.2)
# metrics.py has the same three, for labels that need not be codes.


def hamming_score(Y: Array, Y_hat: Array) -> float:
    """The share of all labels that are right."""
    return (Y == Y_hat).mean()


def exact_match(Y: Array, Y_hat: Array) -> float:
    """The share of rows that are right in every dimension."""
    mistakes = (Y != Y_hat).sum(axis=1)
    return (mistakes == 0).mean()


def sub_exact_match(Y: Array, Y_hat: Array) -> float:
    """The share of rows that are wrong in at most one dimension."""
    mistakes = (Y != Y_hat).sum(axis=1)
    return (mistakes <= 1).mean()


# ------------------------------------------------------------------------ What both methods need


def neighbors(X: Array, k: int, queries: Array | None = None, block: int = 8) -> Array:
    """The indices of the k rows of X nearest to each query. Without queries, to each row of X.

    Ours: the distance is Euclidean, a tie goes to the lower index, and no row is its own neighbour.
    In seem.py, `Neighbors` adds a shortlist, so that few of these distances are computed.
    """
    Q = X if queries is None else queries
    N = np.empty((len(Q), k), int)
    for start in range(0, len(Q), block):  # all the queries at once would not fit in memory
        rows = np.arange(len(Q))[start : start + block]
        differences = Q[rows, None] - X  # (block, m, d)
        squared_distances = (differences**2).sum(axis=2)  # (block, m)
        if queries is None:
            squared_distances[rows - start, rows] = np.inf
        N[rows] = np.argsort(squared_distances, kind="stable")[:, :k]
    return N  # (n, k)


def train_pair(X: Array, Y_rs: Array, learner: Learner) -> Classifier:
    """One classifier for two dimensions: its classes are the pairs of labels that occur in Y_rs.

    The paper's phi numbers those pairs, and its inverse looks them up. In seem.py it is `Phi`.
    """
    phi_inverse, phi = np.unique(Y_rs, axis=0, return_inverse=True)  # (pairs, 2) and (m,)
    classifier = learner(X, phi.ravel())
    return lambda rows: phi_inverse[classifier(rows)]  # (n, 2)


# ---------------------------------------------------------------------------------- The methods


def br(X: Array, Y: Array, X_new: Array, learner: Learner) -> Array:
    """Binary relevance: each dimension alone. It is what the other two methods must beat."""
    classifiers = [learner(X, y) for y in Y.T]
    return np.column_stack([classifier(X_new) for classifier in classifiers])


def seem(X: Array, Y: Array, X_new: Array, learner: Learner, k: int = 10) -> Array:
    """Algorithm 1 of the SEEM paper: the (n, q) labels of X_new.

    In seem.py, `Algorithm1` parts training from prediction, and lets a variant replace a step.
    """
    m, q = Y.shape

    # Old rows (steps 8-22) and new ones (steps 26-28) get their Z in one way, so we stack them.
    # That leaks nothing: every neighbour is an old row, and only old rows are given to the learner.
    rows = np.vstack([X, X_new])  # (m + n, d)
    N = np.vstack([neighbors(X, k), neighbors(X, k, X_new)])  # steps 9 and 26, (m + n, k)

    # The first level: each pair of dimensions answers for both of its members.
    answers: list[list[Array]] = [[] for _ in range(q)]
    for r, s in combinations(range(q), 2):
        h_rs = train_pair(X, Y[:, [r, s]], learner)  # steps 1-6, Eq. (1)
        y_hat_r, y_hat_s = h_rs(rows).T  # step 12
        answers[r].append(y_hat_r)
        answers[s].append(y_hat_s)

    # The second level: each dimension weighs its q - 1 answers by how right they are nearby.
    Y_new = np.empty((len(X_new), q), int)
    for j in range(q):
        y_hat = np.column_stack(answers[j])  # Eq. (2), (m + n, q - 1)
        classes = np.unique(Y[:, j])
        delta = np.where(y_hat[:, :, None] == classes, +1, -1)  # step 13, Eq. (3)
        right = y_hat[:m] == Y[:, [j]]  # (m, q - 1)
        eta = right[N].mean(axis=1)  # step 14, Eq. (4), (m + n, q - 1)
        zeta = eta[:, :, None] * delta  # step 15, Eq. (5), (m + n, q - 1, K_j)
        Z = zeta.reshape(len(rows), -1)  # step 19, Eq. (6), (m + n, (q - 1) K_j)
        g_j = learner(Z[:m], Y[:, j])  # step 24, Eq. (7)
        Y_new[:, j] = g_j(Z[m:])  # step 29
    return Y_new


def mdknn(X: Array, Y: Array, X_new: Array, learner: Learner, k: int = 10) -> Array:
    """The three steps of MD-KNN: the (n, q) labels of X_new.

    In mdknn.py, `ThreeSteps` parts training from prediction, and lets a variant replace a step.
    """
    m, q = Y.shape
    N = np.vstack([neighbors(X, k), neighbors(X, k, X_new)])  # (m + n, k): old rows, then new

    # Step (I): in each dimension, count how many of a row's neighbours are in each class.
    counts = []
    for y in Y.T:
        in_class = y[:, None] == np.unique(y)  # (m, K_j)
        counts.append(in_class[N].sum(axis=1))  # (m + n, K_j)

    # Step (II): each pair of dimensions answers for both of its members, from their counts.
    # The slides ask for the pair of labels that is likeliest given the counts: the maximum a
    # posteriori choice. Too few rows share their counts to tally that, so g_rs stands for it.
    answers: list[list[Array]] = [[] for _ in range(q)]
    for r, s in combinations(range(q), 2):
        rows = np.hstack([counts[r], counts[s]])  # (m + n, K_r + K_s)
        g_rs = train_pair(rows[:m], Y[:, [r, s]], learner)
        y_hat_r, y_hat_s = g_rs(rows).T
        answers[r].append(y_hat_r)
        answers[s].append(y_hat_s)

    # Step (III): of a dimension's q - 1 answers, trust the one that is most often right nearby.
    Y_new = np.empty((len(X_new), q), int)
    for j in range(q):
        y_hat = np.column_stack(answers[j])  # (m + n, q - 1)
        right = y_hat[:m] == Y[:, [j]]  # (m, q - 1)
        right_nearby = right[N[m:]].sum(axis=1)  # (n, q - 1)
        tie_breaker = right.mean(axis=0) / 2  # below 1. As in the authors' code: the better pair
        best = (right_nearby + tie_breaker).argmax(axis=1)  # (n,)
        Y_new[:, j] = y_hat[m + np.arange(len(X_new)), best]
    return Y_new


# --------------------------------------------------------------------------------- The learners
# Each is linear: the rows' scores are S = X W. T has S's shape, and says what each score should
# favour. The learners differ only in T and in the loss, whose gradient by S is all that SGD needs.
# Ours: the paper calls LIBLINEAR and LIBSVM, where we train their models by SGD. It has no softmax.


def sgd(
    X: Array, T: Array, loss_gradient: Callable, C: float = 1.0, steps: int = 2000, batch: int = 64
) -> Callable[[Array], Array]:
    """A function from rows to scores, whose W roughly minimises |W|² / 2 + C sum(loss(X W, T)).

    In seem.py, only the SVM uses SGD: on whitened rows, of any scale, until it has stopped gaining.
    """
    X = np.column_stack([X, np.ones(len(X))])  # the weight of this last column is the bias
    W = np.zeros((X.shape[1], T.shape[1]))
    rng = np.random.default_rng(0)
    first_rate = 1 / abs(X).max()  # MD-KNN's counts reach k, and their gradients grow with them
    for step in range(steps):
        # The objective is divided by C m, so that a mean over a batch can stand for the sum.
        rows = rng.integers(len(X), size=batch)
        from_loss = X[rows].T @ loss_gradient(X[rows] @ W, T[rows]) / batch
        from_penalty = W / (C * len(X))
        rate = first_rate * (1 - step / steps)  # it falls to 0, so the batches' noise dies down
        W -= rate * (from_loss + from_penalty)
    return lambda rows: rows @ W[:-1] + W[-1]


def logistic_gradient(S: Array, T: Array) -> Array:
    """Of the loss `log(1 + exp(-T * S))`."""
    return -T * np.exp(-np.logaddexp(0, T * S))  # -T / (1 + exp(T S)), which cannot overflow


def logistic(X: Array, y: Array) -> Classifier:
    """Each class against the rest. In seem.py, `LogisticRegression` uses Newton's method."""
    classes = np.unique(y)
    T = np.where(y[:, None] == classes, +1, -1)  # (m, K)
    scores = sgd(X, T, logistic_gradient)
    return lambda rows: classes[scores(rows).argmax(axis=1)]


def softmax_gradient(S: Array, T: Array) -> Array:
    """Of the loss `log(exp(S).sum(axis=1)) - (T * S).sum(axis=1)`."""
    odds = np.exp(S - S.max(axis=1, keepdims=True))  # the shift cancels, and prevents overflow
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    return probabilities - T


def softmax(X: Array, y: Array) -> Classifier:
    """All the classes at once. In seem.py, `SoftmaxRegression` does not penalise the bias."""
    classes = np.unique(y)
    T = np.where(y[:, None] == classes, 1, 0)  # (m, K)
    scores = sgd(X, T, softmax_gradient)
    return lambda rows: classes[scores(rows).argmax(axis=1)]


def hinge_gradient(S: Array, T: Array) -> Array:
    """Of the loss `maximum(0, 1 - T * S)`."""
    return np.where(T * S < 1, -T, 0)


def svm(X: Array, y: Array) -> Classifier:
    """A duel for each pair of classes. In seem.py, `LinearSVM` does not penalise the bias."""
    classes = np.unique(y)
    first, second = np.triu_indices(len(classes), 1)  # the two classes of each duel
    one_hot = np.eye(len(classes))
    side = one_hot[:, first] - one_hot[:, second]  # (K, duels): +1, -1, or 0 if it is not in it
    T = side[classes.searchsorted(y)]  # (m, duels)
    scores = sgd(X, T, hinge_gradient)

    def vote(rows: Array) -> Array:
        wins_less_losses = np.sign(scores(rows)) @ side.T  # (n, K)
        return classes[wins_less_losses.argmax(axis=1)]

    return vote


# ------------------------------------------------------------------------------------ Running it


def as_features(cells: Array) -> Array:
    """Ours: a column of numbers is scaled to [0, 1], and any other becomes one-hot."""
    try:
        x = cells.astype(float)
    except ValueError:
        return cells[:, None] == np.unique(cells)
    return (x - x.min()) / (np.ptp(x) or 1)


def read(path: str) -> tuple[Array, Array]:
    """X and Y. The columns named y_... are the dimensions, and the others are the features."""
    with open(path, encoding="utf-8-sig") as file:
        header, *rows = filter(None, csv.reader(file))
    columns = np.array(rows).T
    is_target = np.char.startswith(header, "y_")
    X = np.column_stack([as_features(cells) for cells in columns[~is_target]])
    Y = np.column_stack([np.unique(y).searchsorted(y) for y in columns[is_target]])
    return X.astype(float), Y


def cross_validate(method: Callable, X: Array, Y: Array, folds: int = 10) -> Array:
    """Each row's labels, from a model that did not see it. The folds are the paper's plain ones."""
    fold_of = np.random.default_rng(0).permutation(len(X)) % folds
    Y_hat = np.empty_like(Y)
    for fold in range(folds):
        test = fold_of == fold
        Y_hat[test] = method(X[~test], Y[~test], X[test], logistic)
    return Y_hat


def main(path: str, folds: int = 10) -> None:
    X, Y = read(path)
    print(f"X has the shape {X.shape}, and Y {Y.shape}")  # one gap makes a whole column one-hot
    for method in (br, seem, mdknn):
        Y_hat = cross_validate(method, X, Y, folds)
        metrics = hamming_score, exact_match, sub_exact_match
        scores = [f"{metric.__name__} {metric(Y, Y_hat):.3f}" for metric in metrics]
        print(f"{method.__name__:5}", *scores, sep="   ")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Give one CSV file, as in: python textbook.py data/cross.csv")
    main(sys.argv[1])
