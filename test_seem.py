"""The algorithms, against the papers' examples, slow and obvious versions, and outside oracles."""

import copy
import itertools
import pickle
import shutil
import subprocess
import sys
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import baselines
import metrics
import seem
from baselines import BR, CP, ECC, ESC, GMML, PAIR, STACK, VOTE, Majority
from kram import KRAM
from mdknn import MDKNN
from seem import SEEM, LinearSVM, LogisticRegression, SoftmaxRegression, nearest_neighbors
from seem_cart import CART

LEARNERS = [LogisticRegression, SoftmaxRegression, LinearSVM, CART]


def dataset(m=120, d=5, K=(3, 2, 4, 3), noise=0.4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(m, d))
    level = X @ rng.normal(size=(d, len(K))) / d**0.5 + noise * rng.normal(size=(m, len(K)))
    return X, level.argsort(axis=0).argsort(axis=0) * np.array(K) // m


def slow_neighbors(X, k, queries=None):
    rows = []
    for i, x in enumerate(X if queries is None else queries):
        order = np.argsort(((X - x) ** 2).sum(axis=1), kind="stable")
        rows.append([n for n in order if queries is not None or n != i][:k])
    return np.array(rows)


def peak_bytes(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


class Centroid:
    """A learner that is not ours, and that refuses a single class, as many do."""

    def fit(self, X, y):
        self.classes = np.unique(y)
        assert len(self.classes) > 1
        self.means = np.array([X[y == c].mean(axis=0) for c in self.classes])
        return self

    def predict(self, X):
        return self.classes[((X[:, None] - self.means) ** 2).sum(axis=2).argmin(axis=1)]


# ----------------------------------------------------------------------------------- The papers


def test_example_1():
    phi = seem._Phi(np.array(list(itertools.product(range(3), range(2)))))
    assert (phi.codes + 1).tolist() == [1, 2, 3, 4, 5, 6]
    assert (phi.inverse[6 - 1] + 1).tolist() == [3, 2]
    assert SEEM().fit(*dataset()).pairs_ == [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]


def test_example_2():
    X, Y = dataset()
    Z = SEEM().fit(X, Y)._Z(X[:1], 0, [np.array([[0, 2, 0]])], [np.array([[0.8, 0.9, 0.6]])])
    assert Z.tolist() == [[+0.8, -0.8, -0.8, -0.9, -0.9, +0.9, +0.6, -0.6, -0.6]]


def test_phi_numbers_only_observed_combinations_without_overflow():
    Y = np.random.default_rng(0).integers(50, size=(30, 40))[[*range(30), 0, 1]]
    phi = seem._Phi(Y)
    assert len(phi.inverse) == 30
    assert_array_equal(phi.inverse[phi.codes], Y)


def slow_pair_classifier(learner, X, Y, r, s):
    """A function from one row to its labels {r: ..., s: ...}."""
    seen = sorted({(y[r], y[s]) for y in Y})
    h = learner().fit(np.array(X), np.array([seen.index((y[r], y[s])) for y in Y]))
    return lambda x: dict(zip((r, s), seen[h.predict(np.array([x]))[0]], strict=True))


def slow_algorithm_1(X, Y, queries, learner, k, variant):
    m, q = Y.shape
    h = {rs: slow_pair_classifier(learner, X, Y, *rs) for rs in itertools.combinations(range(q), 2)}
    said = {rs: [h[rs](x) for x in X] for rs in h}

    def Z(x, N, j):
        z = []
        for rs in h:
            if j in rs:
                eta = sum(said[rs][n][j] == Y[n, j] for n in N) / k if variant is SEEM else 1
                z += [eta * (+1 if h[rs](x)[j] == c else -1) for c in sorted(set(Y[:, j]))]
        return z

    N, N_new, result = slow_neighbors(X, k), slow_neighbors(X, k, queries), []
    for j in range(q):
        if variant is VOTE:
            votes = [[h[rs](x)[j] for rs in h if j in rs] for x in queries]
            result.append([max(sorted(v), key=v.count) for v in votes])
        else:
            g = learner().fit(np.array([Z(X[i], N[i], j) for i in range(m)]), Y[:, j])
            result.append(
                g.predict(np.array([Z(x, n, j) for x, n in zip(queries, N_new, strict=True)]))
            )
    return np.array(result).T


@pytest.mark.parametrize("variant", [SEEM, STACK, VOTE])
@pytest.mark.parametrize("learner", [*LEARNERS, Centroid])
def test_algorithm_1_in_plain_loops(learner, variant):
    X, Y = dataset(140)
    expected = slow_algorithm_1(X[:90], Y[:90], X[90:], learner, 7, variant)
    assert_array_equal(variant(learner(), k=7).fit(X[:90], Y[:90]).predict(X[90:]), expected)


@pytest.mark.parametrize("learner", [LogisticRegression, LinearSVM, Centroid])
def test_mdknn_in_plain_loops(learner):
    X, Y = dataset(150)
    X, T, Y, k = X[:100], X[100:], Y[:100], 6

    def counts(N, r, s):
        return [float(sum(Y[n, j] == c for n in N)) for j in (r, s) for c in sorted(set(Y[:, j]))]

    g, said = {}, {}
    for rs in itertools.combinations(range(4), 2):
        inputs = [counts(N, *rs) for N in slow_neighbors(X, k)]
        g[rs] = slow_pair_classifier(learner, inputs, Y, *rs)
        said[rs] = [g[rs](x) for x in inputs]
    expected = np.empty((len(T), 4), int)
    for (i, N), j in itertools.product(enumerate(slow_neighbors(X, k, T)), range(4)):
        merit = {
            rs: [sum(said[rs][n][j] == Y[n, j] for n in rows) for rows in (N, range(len(X)))]
            for rs in g
            if j in rs
        }
        best = max(merit, key=merit.get)
        expected[i, j] = g[best](counts(N, *best))[j]
    assert_array_equal(MDKNN(learner(), k).fit(X, Y).predict(T), expected)


def test_one_dimension_is_plain_multi_class():
    X, Y = dataset()
    plain = LogisticRegression().fit(X, Y[:, 0]).predict(X)
    for method in (SEEM, STACK, VOTE, BR, CP, PAIR):
        assert_array_equal(method().fit(X, Y[:, 0]).predict(X), plain)


def test_br_cp_pair_and_majority():
    X, Y = dataset()
    each = [Centroid().fit(X, y).predict(X) for y in Y.T]
    assert_array_equal(BR(Centroid()).fit(X, Y).predict(X).T, each)
    digits = [1000, 100, 10, 1]
    assert_array_equal(
        CP(Centroid()).fit(X, Y).predict(X) @ digits, Centroid().fit(X, Y @ digits).predict(X)
    )
    twins = np.column_stack([Y[:, 0], Y[:, 2], Y[:, 1], 3 - Y[:, 2], Y[:, 0]])
    assert sorted(map(sorted, PAIR().fit(X, twins)._groups)) == [[0, 4], [1, 3], [2]]
    assert Majority().fit(X[:3], [[1, 5], [2, 5], [2, 6]]).predict(X[:1]).tolist() == [[2, 5]]


def test_chains_learn_from_earlier_predictions_on_67_percent_of_the_rows():
    X, Y = dataset(100, K=(3, 3))
    fits = []

    class Spy(Centroid):
        def fit(self, X, y):
            fits.append((X, super().fit(X, y).predict(X), y))

    ECC(Spy()).fit(X, Y)
    assert [inputs.shape for inputs, _, _ in fits] == [(67, 5), (67, 8)] * 10
    (_, predicted, true), (inputs, _, _) = fits[:2]
    assert (predicted != true).any()
    assert_array_equal(inputs[:, 5:], np.eye(3)[predicted])


def test_esc_dependence_test():
    wrong = np.random.default_rng(0).random((60, 3)) < [0.3, 0.5, 0]
    a, b = wrong[:, :2].mean(axis=0)
    expected = 60 * np.array([(1 - a) * (1 - b), a * (1 - b) + b * (1 - a), a * b])
    chi2 = ((np.bincount(wrong.sum(axis=1)) - expected) ** 2 / expected).sum()
    assert_allclose(baselines._error_dependence(wrong)[0], [0, chi2 - 4.605, -4.605])


@pytest.mark.parametrize("seed", range(5))
def test_esc_annealing_finds_the_best_partition(seed):
    rng = np.random.default_rng(seed)
    dependence = np.triu(rng.normal(size=(5, 5)) * 10, 1)

    def score(group):
        return (np.where(np.equal.outer(group, group), 1, -1) * dependence).sum()

    best = max(map(score, itertools.product(range(5), repeat=5)))
    assert score(baselines._anneal(dependence + dependence.T, rng)) == pytest.approx(best)


def test_esc_groups_the_dimensions_that_err_together():
    X, Y = dataset(600, K=(2, 2), noise=2)
    chains = ESC().fit(X, Y[:, [0, 1, 0, 1]])._chains
    found = Counter(str(sorted(group for group, _, _ in chain.links)) for chain in chains)
    assert found.most_common(1)[0][0] == "[[0, 2], [1, 3]]"


def test_gmml_in_plain_loops():
    linalg = pytest.importorskip("scipy.linalg")
    X, Y = dataset(60, K=(3, 2, 2))
    Z = np.hstack([np.eye(y.max() + 1)[y] for y in Y.T])
    W = np.linalg.solve(X.T @ X + 10 * np.eye(5), X.T @ Z)
    S, D = 0.1 * np.eye(7), 0.1 * np.eye(7)
    for p, z in zip(X @ W, Z, strict=True):
        S += np.outer(p - z, p - z)
        others = [v for v in np.unique(Z, axis=0) if (v != z).any()]
        for v in sorted(others, key=lambda v, p=p: ((p - v) ** 2).sum())[:4]:
            D += np.outer(p - v, p - v)
    M = np.linalg.inv(S) @ linalg.fractional_matrix_power(S @ D, 0.7).real
    W = linalg.solve_sylvester(X.T @ X, 10 * np.linalg.inv(M), X.T @ Z)
    assert_allclose(GMML(rivals=4, rounds=1).fit(X, Y)._W, W, atol=1e-8)


# ----------------------------------------------------------------------------------- Neighbours


def test_neighbor_examples():
    assert nearest_neighbors([[0], [0], [5]], 1).tolist() == [[1], [0], [0]]
    same = nearest_neighbors(np.ones((40, 3)), 3)
    assert same[[0, 2, 39]].tolist() == [[1, 2, 3], [0, 1, 3], [0, 1, 2]]
    assert nearest_neighbors([[1.7e9], [1.7e9 + 3]], 1, [[1.7e9 + 2]]).tolist() == [[1]]
    assert nearest_neighbors([[0], [3]], 2, [[2]]).tolist() == [[1, 0]]
    assert nearest_neighbors([[0], [3]], 1, np.empty((0, 1))).shape == (0, 1)


SHAPES = {
    "normal": lambda X: X,
    "ties": np.round,
    "tenths": lambda X: np.round(X) / 10 + 0.3,
    "one-hot": lambda X: np.eye(X.shape[1])[X.argmax(axis=1)],
    "far from 0": lambda X: X + 1.7e9,
    "far clusters": lambda X: X + 1e9 * (X[:, :1] > 0),
    "near copies": lambda X: np.round(X) + 1e-9 * X,
    "mixed scales": lambda X: X * 10.0 ** np.linspace(-8, 8, X.shape[1]),
    "outliers": lambda X: X * np.where(X > 2, 1e60, 1),
    "tiny": lambda X: X * 1e-162,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_neighbors_are_exact(shape):
    rng = np.random.default_rng(0)
    for m, d in [(2, 1), (12, 3), (70, 150), (300, 2), (1100, 9)]:
        X, Q = np.split(SHAPES[shape](rng.normal(size=(m + 20, d))), [m])
        k, Q[0], Q[1] = rng.integers(1, min(m, 20)), 1e30, 1e4
        assert_array_equal(nearest_neighbors(np.asfortranarray(X), k), slow_neighbors(X, k))
        assert_array_equal(nearest_neighbors(X, k, Q), slow_neighbors(X, k, Q))


def test_tied_rows_keep_the_search_small():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(50, 20))[rng.integers(50, size=20_000)].astype(float)
    assert peak_bytes(lambda: nearest_neighbors(X, 10)) < 8 * X.nbytes


def test_prediction_works_in_blocks():
    model = SEEM().fit(*dataset())
    few, many = (dataset(n)[0] for n in (10_000, 60_000))
    growth = peak_bytes(lambda: model.predict(many)) - peak_bytes(lambda: model.predict(few))
    assert growth < 1.2 * 50_000 * 4 * 8  # the result alone
    assert_array_equal(model.predict(few)[-3:], model.predict(few[-3:]))


# ------------------------------------------------------------------------------------- Learners

SCALES = {"unit": lambda X: X, "raw": lambda X: X * [1, 300, 0.01, 20, 1] + [0, 1000, 0, -50, 0]}


@pytest.mark.filterwarnings("ignore:The solver 'liblinear' was deprecated")
@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("noise", [0, 0.4])
@pytest.mark.parametrize(("m", "C"), [(300, 1), (300, 0.01), (300, 1e4), (2500, 30), (3000, 1e4)])
def test_logistic_regression_reaches_liblinears_objective(scale, noise, m, C):
    linear_model = pytest.importorskip("sklearn.linear_model")
    X, Y = dataset(m, noise=noise)
    X, y = SCALES[scale](X), Y[:, 2]
    ours = LogisticRegression(C).fit(X, y)
    for c in range(4):
        t = np.where(y == c, 1, -1)
        peer = linear_model.LogisticRegression(solver="liblinear", tol=1e-8)
        peer.fit(X, t, sample_weight=np.full(m, C))  # its argument C is deprecated
        reached, best = (
            (w @ w + b * b) / 2 + C * np.logaddexp(0, -t * (X @ w + b)).sum()
            for w, b in [(ours.coef_[c], ours.intercept_[c]), (peer.coef_[0], peer.intercept_[0])]
        )
        assert reached == pytest.approx(best, rel=5e-4)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("C", [0.05, 1])
def test_svm_nears_libsvms_objective(scale, C):
    svm = pytest.importorskip("sklearn.svm")
    X, Y = dataset(200)
    X, y = SCALES[scale](X), Y[:, 0]
    ours, peer = LinearSVM(C).fit(X, y), svm.SVC(C=C, kernel="linear").fit(X, y)
    total = np.zeros(2)
    for i, (a, b) in enumerate(itertools.combinations(range(3), 2)):
        rows, t = X[(y == a) | (y == b)], np.where(y[(y == a) | (y == b)] == a, 1, -1)
        planes = [(ours.coef_[a, b], ours.intercept_[a, b]), (peer.coef_[i], peer.intercept_[i])]
        total += [w @ w / 2 + C * np.maximum(0, 1 - t * (rows @ w + c)).sum() for w, c in planes]
    assert total[0] < 1.03 * total[1]
    assert (ours.predict(X) == peer.predict(X)).mean() > 0.95


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("C", [0.05, 1])
def test_softmax_nears_scikit_learns_objective(scale, C):
    linear_model = pytest.importorskip("sklearn.linear_model")
    X, Y = dataset(400)
    X, y = SCALES[scale](X), Y[:, 2]
    ours, best = (
        (model.coef_**2).sum() / 2 - C * np.log(model.predict_proba(X)[np.arange(400), y]).sum()
        for model in (
            SoftmaxRegression(C).fit(X, y),
            linear_model.LogisticRegression(solver="newton-cg").fit(X, y, np.full(400, C)),
        )
    )
    assert ours == pytest.approx(best, rel=0.01)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(
    "change", [lambda X: X * 1e6, lambda X: X * 1e90, lambda X: np.c_[X, X[:, 0] * 1e7 + 1.7e9]]
)
def test_learners_need_no_scaling(learner, change):
    X, Y = dataset(300, noise=0.1)
    y = Y[:, 1]
    assert learner().fit(change(X), y).score(change(X), y) > learner().fit(X, y).score(X, y) - 0.03


def slow_tree(X, y, x):
    def gini(side):
        return len(side) - (np.bincount(side) ** 2).sum() / len(side)

    cuts = [
        (round(gini(y[X[:, f] <= low]) + gini(y[X[:, f] > low]), 9), f, (low + high) / 2)
        for f in range(X.shape[1])
        for low, high in itertools.pairwise(np.unique(X[:, f]))
    ]
    if len(y) < 10 or len(set(y)) == 1 or not cuts:
        return np.bincount(y).argmax()
    _, f, threshold = min(cuts)
    side = (X[:, f] <= threshold) == (x[f] <= threshold)
    return slow_tree(X[side], y[side], x)


@pytest.mark.parametrize("seed", range(4))
def test_cart_in_plain_loops(seed):
    X, Y = dataset(100, 3, K=(2 + 4 * seed,), seed=seed)
    X, T, y = np.round(X[:70] * 2), X[70:] * 2, Y[:70, 0]
    assert CART().fit(X, y).predict(T).tolist() == [slow_tree(X, y, x) for x in T]


def test_cart_matches_scikit_learns_splits():
    tree = pytest.importorskip("sklearn.tree")
    X, Y = dataset(3000, 14)
    peer = tree.DecisionTreeClassifier(min_samples_split=200).fit(X, Y[:, 2])
    assert_array_equal(CART(200).fit(X, Y[:, 2]).predict(X), peer.predict(X))


def test_cart_has_no_limit_on_depth_or_classes():
    X = np.arange(2400.0)[:, None]
    for y in (np.arange(2400) % 2, np.arange(2400) // 2):
        assert CART(2).fit(X, y).score(X, y) == 1
    close = [[np.nextafter(1, 0)], [1]]
    assert CART(2).fit(close, [0, 1]).predict(close).tolist() == [0, 1]


@pytest.mark.parametrize(
    "learner, K, d", [(LinearSVM, 2049, 2), (SoftmaxRegression, 2049, 2), (LinearSVM, 1024, 32)]
)
def test_sgd_refuses_too_many_classes(learner, K, d):
    with pytest.raises(ValueError, match=f"{K:,} classes and {d} features.*memory"):
        learner().fit(np.random.default_rng(0).random((K, d)), np.arange(K))


@pytest.mark.parametrize("learner", [LogisticRegression(0), LinearSVM(np.nan), LinearSVM, "svm"])
def test_bad_learners(learner):
    with pytest.raises(ValueError, match="C must|learner must"):
        SEEM(learner).fit(*dataset())


# ---------------------------------------------------------------- The contract of every method

METHODS = [
    SEEM(),
    MDKNN(),
    BR(),
    CP(),
    ECC(members=3),
    ESC(members=2),
    GMML(),
    PAIR(),
    VOTE(),
    STACK(),
    KRAM(),
    Majority(),
]
METHODS += [SEEM(learner()) for learner in [*LEARNERS[1:], Centroid]]
METHODS += [SEEM(partners=1), MDKNN(Centroid(), partners=1), ECC(CART(), 2), CP(LinearSVM())]


@pytest.fixture(params=METHODS, ids=lambda method: type(method).__name__)
def model(request):
    return copy.deepcopy(request.param)


def test_learns(model):
    X, Y = dataset(400, K=(2, 2, 2), noise=0.1)
    score = model.fit(X[:300], Y[:300]).score(X[300:], Y[300:])
    assert score == pytest.approx(metrics.hamming_score(Y[300:], model.predict(X[300:])))
    assert score < 0.6 if isinstance(model, Majority) else score > 0.75
    assert ([c.tolist() for c in model.classes_], model.n_features_in_) == ([[0, 1]] * 3, 5)


@pytest.mark.parametrize(
    "names",
    [
        [["a", "a label that is much longer"], ["x", "y"]],
        [[-7, 3], [10, 2**62 + 1]],
        [[-1, 2**63 + 1], [0, 1]],
        [[False, True], [False, True]],
        [[1.0, 2.0], [-1.0, 1.0]],
        [["None", "nan"], [-1, 5]],
        [[False, True], [1, "a"]],
    ],
)
def test_labels_come_back_as_given(model, names):
    def named(codes):
        return [[names[j][c] for j, c in enumerate(row)] for row in codes]

    X, Y = dataset(40, K=(2, 2))
    expected = named(model.fit(X, Y).predict(X))
    assert repr(model.fit(X.tolist(), named(Y)).predict(X).tolist()) == repr(expected)


EDGES = {
    "flat y": lambda X, Y: (X, Y[:, 0]),
    "one dimension": lambda X, Y: (X, Y[:, :1]),
    "two dimensions": lambda X, Y: (X, Y[:, :2].astype(np.uint8)),
    "constant pair": lambda X, Y: (X, Y * [0, 0, 1, 1]),
    "all constant": lambda X, Y: (X, Y * 0 + 4),
    "class of one row": lambda X, Y: (X, np.vstack([Y[1:], [9, 9, 9, 9]])),
    "constant and duplicate features": lambda X, Y: (np.c_[X, X, X * 0, X * 0 + 3], Y),
    "only constant features": lambda X, Y: (X * 0, Y),
    "more features than rows": lambda X, Y: dataset(12, 60),
    "one feature": lambda X, Y: (X[:, :1], Y),
}


@pytest.mark.parametrize("edge", EDGES)
def test_edge_cases(model, edge):
    X, Y = EDGES[edge](*dataset(40))
    predicted = model.fit(X, Y).predict(X)
    assert (predicted.shape, predicted.dtype) == (Y.shape, Y.dtype)
    for y_hat, y in zip(np.atleast_2d(predicted.T), np.atleast_2d(Y.T), strict=True):
        assert set(y_hat) <= set(y)
    assert model.predict(X[:1]).shape == Y[:1].shape
    assert model.predict(X[:0]).shape == model.predict([]).shape == Y[:0].shape
    assert model.score(X, Y + 20) == 0  # classes that training never saw


def test_errors(model):
    X, Y = dataset(30)
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(X)

    def spoiled(table, value):
        table = table.tolist()
        table[3][1] = value
        return table

    for bad_X, bad_Y, message in [
        *((spoiled(X, value), Y, r"X\[3, 1\]") for value in (np.nan, np.inf, -1e200, None)),
        (spoiled(X, "word"), Y, "numbers"),
        (X[:, 0], Y, "2-D"),
        (X, spoiled(Y, None), r"Y\[3, 1\] is missing"),
        (X, spoiled(Y * 1.0, np.nan), r"Y\[3, 1\] is missing"),
        (X, spoiled(Y.astype(str), np.nan), r"Y\[3, 1\] is missing"),
        (X, spoiled(Y, 0.5), "continuous"),
        (X, [[0]] + Y.tolist()[1:], "one length"),
        (X, Y[1:], "30 rows.*29"),
        (X[:0], Y[:0], "nothing to learn"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(bad_X, bad_Y)
    model.fit(X, Y)
    for bad_X, message in [(X[:, 1:], "4 features.*5"), (spoiled(X, np.nan), "NaN")]:
        with pytest.raises(ValueError, match=message):
            model.predict(bad_X)
    with pytest.raises(ValueError, match="shape"):
        model.score(X, Y[:, :1])
    for k in [0, -1, 2.5, 30] if "k" in model.get_params() else []:
        with pytest.raises(ValueError, match="^k "):
            model.set_params(k=k).fit(X, Y)
        with pytest.raises(ValueError, match="not fitted"):
            model.predict(X)


def test_repeatable_and_picklable_with_inputs_untouched(model):
    X, Y = dataset(60)
    X.flags.writeable = Y.flags.writeable = False
    before, scratch = pickle.dumps(model.get_params()), X.copy()
    first = model.fit(X, Y).predict(X)
    assert pickle.dumps(model.get_params()) == before
    model.fit(scratch, Y)
    scratch[:] = 0
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), first)


# ---------------------------------------------------------------------------- Beyond the papers


@pytest.mark.parametrize("method", [SEEM, MDKNN])
def test_partners(method):
    X, Y = dataset()
    everyone = method().fit(X, Y).predict(X)
    for partners in (3, 50):
        assert_array_equal(method(partners=partners).fit(X, Y).predict(X), everyone)
    assert method(partners=1).fit(X, Y[:, [0, 1, 2, 0, 2, 1]]).pairs_ == [(0, 3), (1, 5), (2, 4)]
    with pytest.raises(ValueError, match="partners"):
        method(partners=0).fit(X, Y)


def test_cramers_v_against_scipy():
    contingency = pytest.importorskip("scipy.stats.contingency")
    Y = dataset()[1]
    for r, s in itertools.permutations(range(4), 2):
        table = contingency.crosstab(Y[:, r], Y[:, s])[1]
        assert seem._cramers_v(Y)[r, s] == pytest.approx(contingency.association(table))


@pytest.mark.parametrize("method", [SEEM, BR])
@pytest.mark.parametrize("learner", [None, SoftmaxRegression()])
def test_predict_proba(method, learner):
    X, Y = dataset()
    Y = Y * [1, 0, -3, 1]
    model, T = method(learner).fit(X, Y), np.vstack([X, 1e4 * X])
    for P, classes, y in zip(
        model.predict_proba(T), model.classes_, model.predict(T).T, strict=True
    ):
        assert P.shape == (len(T), len(classes)) and P.min() >= 0
        assert_allclose(P.sum(axis=1), 1)
        assert_array_equal(classes[P.argmax(axis=1)], y)


def test_predict_proba_is_absent_without_probabilities():
    for model in (SEEM(LinearSVM()), BR(CART()), VOTE(), CP(), MDKNN(), LinearSVM()):
        assert not hasattr(model, "predict_proba")


@pytest.mark.parametrize("weighted", [True, False])
def test_kram_in_plain_loops(weighted):
    X, Y = dataset(80, 3, K=(3, 2))
    X, seen = np.round(X), []  # many duplicate rows

    class Spy(Majority):
        def fit(self, X, Y):
            seen.append(X)
            return super().fit(X, Y)

    KRAM(Spy(), 5, weighted).fit(X, Y)
    for x, N, row in zip(X, slow_neighbors(X, 5), seen[0], strict=True):
        squared = ((X[N] - x) ** 2).sum(axis=1)
        w = 1 / squared if squared.all() else squared == 0
        w = w / w.sum() if weighted else np.ones(5)
        assert_allclose(row, [*x, *(w[Y[N, j] == c].sum() for j in (0, 1) for c in range(3 - j))])


def test_kram_learns_nothing_from_shuffled_labels():
    X, Y = dataset(600)
    Y = np.random.default_rng(1).permutation(Y > 0)
    majority = Majority().fit(X, Y).score(X, Y)
    assert np.mean(metrics.cross_validate(KRAM(), X, Y, 5)["hamming_score"]) < majority + 0.01


# ----------------------------------------------------------------------------------- Evaluation


def test_metrics():
    true = [["a", 1, True]] * 4
    predicted = [["a", 1, True], ["b", 1, True], ["b", "1", True], ["b", 2, False]]
    assert [metric(true, predicted) for metric in metrics._METRICS.values()] == [0.5, 0.25, 0.5]
    for metric in metrics._METRICS.values():
        for other in (predicted[:1], [row[:1] for row in predicted]):
            with pytest.raises(ValueError, match="shape"):
                metric(true, other)


def test_cross_validation_holds_each_row_out_once():
    folds = metrics._k_fold(23, 5, 0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(23))
    assert all(sorted([*a, *b]) == list(range(23)) and len(b) in (4, 5) for a, b in folds)
    scores = metrics.cross_validate(Majority(), [[0]] * 4, ["a", "a", "a", "b"], 4)
    assert sorted(scores["exact_match"]) == [0, 1, 1, 1]


@pytest.mark.parametrize("n", [2, 3, 6, 10, 11, 20, 51])
@pytest.mark.parametrize("ties", [False, True])
def test_significance_against_scipy(n, ties):
    stats = pytest.importorskip("scipy.stats")
    rng = np.random.default_rng(n)
    for shift in (0, 1):
        a, b = rng.normal(size=n) + shift, rng.normal(size=n)
        if ties:
            a, b = np.r_[np.round(a[2:]), 1, 2], np.r_[np.round(b[2:]), 1, 0]
        assert metrics.paired_t_test(a, b) == pytest.approx(stats.ttest_rel(a, b).pvalue)
        assert metrics.wilcoxon(a, b) == pytest.approx(stats.wilcoxon(a, b).pvalue)


def test_significance_at_the_extremes():
    a = np.arange(1.0, 13)
    assert metrics.paired_t_test(a, a) == metrics.wilcoxon(a, a) == 1
    assert metrics.paired_t_test(a + 1, a) == 0
    assert metrics.wilcoxon(2 * a, a) == pytest.approx(4.88e-4, rel=1e-3)  # Table 6
    with pytest.raises(ValueError, match="equally long"):
        metrics.wilcoxon(a, a[:1])


# ---------------------------------------------------------------------------- Inside other code


@pytest.mark.parametrize(("path", "module"), [("seem.py", "seem"), ("host/mdc.py", "host.mdc")])
def test_the_file_works_alone(tmp_path, path, module):
    (tmp_path / path).parent.mkdir(exist_ok=True)
    shutil.copy(seem.__file__, tmp_path / path)
    program = f"""if True:
        import pickle, sys, {module} as s
        model = s.SEEM(s.LinearSVM(), k=2).fit([[0], [9]] * 6, [["a", 1], ["b", 2]] * 6)
        print(pickle.loads(pickle.dumps(model)).predict([[9]]).tolist())
        print(sorted(set(sys.modules) & {{"sklearn", "scipy", "pandas", "metrics", "seem_cli"}}))
    """
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "[['b', 2]]\n[]\n", done.stderr


def test_alone_the_command_line_says_what_is_missing(tmp_path):
    shutil.copy(seem.__file__, tmp_path)
    site = Path(np.__file__).parents[1]  # NumPy, but no installed copy of this project
    (tmp_path / "path").mkdir()
    for folder in site.glob("numpy*"):
        (tmp_path / "path" / folder.name).symlink_to(folder)
    program = (
        "import sys, runpy; sys.path.append('path'); runpy.run_path('seem.py', None, '__main__')"
    )
    done = subprocess.run(
        [sys.executable, "-SEc", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode and done.stderr.count("\n") == 1 and "seem_cli.py" in done.stderr


def test_scikit_learn_tools():
    pytest.importorskip("sklearn")
    from sklearn.base import clone
    from sklearn.metrics import make_scorer
    from sklearn.model_selection import GridSearchCV, cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    X, Y = dataset()
    for model in METHODS[:15]:
        assert repr(clone(model)) == repr(model)
        assert make_pipeline(StandardScaler(), clone(model)).fit(X, Y).predict(X).shape == Y.shape
    scores = cross_val_score(SEEM(), X, Y, cv=3, n_jobs=2)
    assert_allclose(
        cross_val_score(SEEM(), X, Y, cv=3, scoring=make_scorer(metrics.hamming_score)), scores
    )
    for model in (SEEM(), SEEM(LinearSVM())):
        search = GridSearchCV(model, {"k": [5, 7], "learner__C": [1e-6, 2]}, cv=2).fit(X, Y)
        assert search.best_estimator_.learner.C == 2
    assert repr(SEEM(LinearSVM())) == "SEEM(learner=LinearSVM(C=1.0, seed=0), k=10, partners=None)"


def test_a_scikit_learn_learner_with_constant_targets():
    learner = pytest.importorskip("sklearn.linear_model").LogisticRegression()
    X, Y = dataset()
    model = SEEM(learner).fit(X, Y * [0, 0, 1, 1])
    assert model.score(X, Y * [0, 0, 1, 1]) > 0.8 and not hasattr(learner, "coef_")
    assert [P.shape[1] for P in model.predict_proba(X)] == [1, 1, 4, 3]


def test_frames_and_sparse_matrices():
    pd, sparse = pytest.importorskip("pandas"), pytest.importorskip("scipy.sparse")
    X, Y = dataset()
    frame = pd.DataFrame(X, columns=list("abcde"))
    labels = pd.DataFrame(
        {"i": Y[:, 0], "f": Y[:, 2] * 1.0, "b": Y[:, 1] > 0, "s": Y[:, 3].astype(str)}
    )
    assert list(map(type, SEEM().fit(frame, labels[["i", "f"]]).predict(frame)[0])) == [int, float]
    model = SEEM().fit(frame, labels)
    assert list(map(type, model.predict(frame)[0])) == [int, float, bool, str]
    assert model.score(frame, labels) == pytest.approx(
        metrics.hamming_score(labels, model.predict(X))
    )
    with pytest.raises(ValueError, match="in that order"):
        model.predict(frame[list("bacde")])
    with pytest.raises(ValueError, match="missing"):
        model.fit(frame, labels[["i"]].astype("Int64").mask(labels[["i"]] == 0))
    with pytest.raises(ValueError, match="toarray"):
        model.fit(sparse.csr_matrix(X), Y)
