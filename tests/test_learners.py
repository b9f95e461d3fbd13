"""The linear learners against exact solvers, on tidy and untidy data; and other people's."""

import itertools

import numpy as np
import pytest
from helpers import LEARNERS, Centroid, dataset, peak_bytes
from numpy.testing import assert_allclose, assert_array_equal

from baselines import BR, CP, ECC, ESC
from mdknn import MDKNN
from seem import SEEM, LinearSVM, LogisticRegression, SoftmaxRegression, _HugeColumns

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
        assert reached == pytest.approx(best, rel=5e-3)


def far_cell(size):
    return lambda X: X + size * (np.arange(X.size).reshape(X.shape) == 7)


UNTIDY = {
    **{f"a cell of {size:g}": far_cell(size) for size in (1e3, 1e5, -1e7, 1e10, 1e12)},
    "cells of 1e10 in three columns": lambda X: np.where(
        np.eye(*X.shape) * [1, 1, 1, 0, 0], 1e10, X
    ),
    "a row of 1e10": lambda X: np.vstack([X[1:], [1e10] * 5]),
    "heavy tails": lambda X: np.sign(X) * np.expm1(3 * abs(X)),
    "timestamps": lambda X: X * [1, 1, 1, 1, 3e6] + [0, 0, 0, 0, 1.7e9],
    "copies": lambda X: np.c_[X, X * 1e4],
}


def least(A, t, C=1):
    """The logistic objective, and its minimum by coordinate-scaled Newton steps with bisection."""

    def objective(w):
        return w @ w / (2 * C) + np.logaddexp(0, -t * (A @ w)).sum()

    w = np.zeros(A.shape[1])
    for _ in range(80):
        p = np.exp(-np.logaddexp(0, t * (A @ w)))
        H = (A.T * (p * (1 - p))) @ A + np.eye(len(w)) / C
        s = np.diag(H) ** -0.5
        step = s * np.linalg.lstsq(H * np.outer(s, s), s * ((t * p) @ A - w / C), rcond=None)[0]
        moved = min((w + step / 2**i for i in range(30)), key=objective)
        if objective(moved) >= objective(w):
            break
        w = moved
    return objective, objective(w)


@pytest.mark.parametrize("kind", UNTIDY)
def test_logistic_regression_reaches_its_minimum_on_untidy_data(kind):
    X, Y = dataset(200)
    X, y = UNTIDY[kind](X), Y[:, 0]
    model = LogisticRegression().fit(X, y)
    for c in range(3):
        objective, best = least(np.c_[X, np.ones(200)], np.where(y == c, 1, -1))
        assert objective(np.r_[model.coef_[c], model.intercept_[c]]) < 1.01 * best


@pytest.mark.parametrize("C", [1e4, 1e8, 1e20])
@pytest.mark.parametrize(("m", "d"), [(200, 5), (20, 40)])
def test_logistic_regression_reaches_its_minimum_on_separable_classes(C, m, d):
    X, Y = dataset(m, d, K=(2,), noise=0)
    model = LogisticRegression(C).fit(X, Y[:, 0])
    objective, best = least(np.c_[X, np.ones(m)], 2 * Y[:, 0] - 1, C)
    assert objective(np.r_[model.coef_[1], model.intercept_[1]]) < 1.01 * best


@pytest.mark.parametrize(("change", "C"), [(far_cell(1e99), 1), (UNTIDY["timestamps"], 1e20)])
def test_logistic_regression_warns_where_it_cannot_prove_its_minimum(change, C):
    X, Y = dataset(60)
    with pytest.warns(UserWarning, match="stopped short"):
        model = LogisticRegression(C).fit(change(X), Y[:, 1])
    assert model.score(change(X), Y[:, 1]) > 0.7


def test_targets_trained_together_get_the_answers_that_they_get_alone():
    X, Y = dataset(300)
    for P, y in zip(BR().fit(X, Y).predict_proba(X), Y.T, strict=True):
        assert_allclose(P, LogisticRegression().fit(X, y).predict_proba(X), atol=1e-4)


def test_probabilities_agree_with_scikit_learns():
    linear_model = pytest.importorskip("sklearn.linear_model")
    multiclass = pytest.importorskip("sklearn.multiclass")
    X, Y = dataset(300, noise=1)
    exact = linear_model.LogisticRegression()
    for pair in [
        (LogisticRegression(), multiclass.OneVsRestClassifier(exact)),
        (SoftmaxRegression(), exact),
    ]:
        ours, theirs = (model.fit(X, Y[:, 2]).predict_proba(X) for model in pair)
        assert_allclose(ours, theirs, atol=0.03)


def svm_objective(model, X, y, C=1):
    """Summed over the pairs of classes. LIBSVM lists its planes, and ours are a table."""
    coef, intercept, total = model.coef_, model.intercept_, 0
    for i, (a, b) in enumerate(itertools.combinations(range(y.max() + 1), 2)):
        at = (a, b) if isinstance(model, LinearSVM) else i
        w, bias = coef[at], intercept[at]
        margins = np.r_[X[y == a] @ w + bias, -X[y == b] @ w - bias]
        total += w @ w / 2 + C * np.maximum(0, 1 - margins).sum()
    return total


@pytest.mark.parametrize(("scale", "C"), [("unit", 0.05), ("unit", 1), ("raw", 0.05)])
def test_svm_nears_libsvms_objective(scale, C):
    svm = pytest.importorskip("sklearn.svm")
    X, Y = dataset(200)
    X, y = SCALES[scale](X), Y[:, 0]
    ours, peer = LinearSVM(C).fit(X, y), svm.SVC(C=C, kernel="linear").fit(X, y)
    assert svm_objective(ours, X, y, C) < 1.03 * svm_objective(peer, X, y, C)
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


def separable(seed, m=40, d=120):
    rng = np.random.default_rng(seed)
    y = np.arange(m) % 2
    return 0.2 * rng.normal(size=(2, d))[y] + rng.normal(size=(m, d)), y


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.mark.parametrize("scale", [1, 10, 1e4])
@pytest.mark.parametrize("seed", range(4))
def test_the_svm_finds_the_widest_margin_at_any_scale(scale, seed):
    svm = pytest.importorskip("sklearn.svm")
    X, y = separable(seed)
    widest = svm.SVC(kernel="linear", tol=1e-8).fit(X, y).coef_[0]
    assert cosine(LinearSVM().fit(scale * X, y).coef_[1, 0], widest) > 0.98


@pytest.mark.parametrize("scale", [1, 100, 1e4])
def test_softmax_nears_its_minimum_on_separable_classes(scale):
    optimize = pytest.importorskip("scipy.optimize")
    X, y = separable(0)
    A = np.c_[X, np.ones(len(X))] * (2 * y - 1)[:, None]

    def log_objective(w):
        """With two classes, w is the difference of the planes, and each of them is half of it."""
        return np.log(w[:-1] @ w[:-1] / 4 / scale**2 + np.logaddexp(0, -A @ w).sum())

    model = SoftmaxRegression().fit(scale * X, y)
    w = np.diff(np.c_[scale * model.coef_, model.intercept_], axis=0)[0]
    assert log_objective(w) < optimize.minimize(log_objective, w, method="L-BFGS-B").fun + 0.05


def awkward(kind, rng, m=150):
    """X, and three classes. No row is so far out that it would be shortened."""
    Z = rng.normal(size=(m, 4))
    by_planes = (Z[:, :3] + (kind != "separable") * rng.normal(size=(m, 3)) / 2).argmax(axis=1)
    y = np.arange(m) % 3
    return {
        "nothing or an amount": (np.c_[(y > 0) * rng.gamma(0.5, 500, m), Z], y),
        "skewed": (100 * rng.gamma(0.4, 1, (m, 1)) * np.exp(Z / 3), by_planes),
        "collinear": (np.c_[Z, 1e4 * Z, Z[:, 0] + Z[:, 1]], by_planes),
        "separable": (1e3 * Z, by_planes),
        "wide": (30 * rng.normal(size=(21, 40)), y[:21]),
        "tiny classes": (1e4 * Z[:7], y[:7]),
    }[kind]


AWKWARD = ["nothing or an amount", "skewed", "collinear", "separable", "wide", "tiny classes"]


def least_hinge(X, t):
    """The SVM's minimum: Newton's method on a hinge whose corner is rounded less and less."""
    A = np.c_[X, np.ones(len(X))] * t[:, None]
    penalty = np.r_[np.ones(X.shape[1]), 0]
    w = np.zeros(len(penalty))
    for width in 0.3 ** np.arange(16):

        def smooth(w, width=width):
            return penalty @ w**2 / 2 + width * np.logaddexp(0, (1 - A @ w) / width).sum()

        def derivatives(w, width=width):
            p = np.exp(-np.logaddexp(0, (A @ w - 1) / width))
            return penalty * w - p @ A, np.diag(penalty) + (A.T * (p * (1 - p) / width)) @ A

        w = newton(smooth, derivatives, w)
    return penalty @ w**2 / 2 + np.maximum(0, 1 - A @ w).sum()


def newton(objective, derivatives, w):
    for _ in range(60):
        gradient, H = derivatives(w)
        s = (abs(np.diag(H)) + 1e-30) ** -0.5
        step = s * np.linalg.lstsq(H * np.outer(s, s), s * gradient, rcond=None)[0]
        before = objective(w)
        w = next((w - step / 2**i for i in range(40) if objective(w - step / 2**i) < before), w)
        if objective(w) > before * (1 - 1e-6):
            break
    return w


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", AWKWARD)
def test_the_svm_nears_its_minimum_on_awkward_tables(kind, seed):
    X, y = awkward(kind, np.random.default_rng(seed))
    pairs = [(np.isin(y, pair), pair[0]) for pair in itertools.combinations(range(3), 2)]
    best = sum(least_hinge(X[rows], np.where(y[rows] == a, 1, -1)) for rows, a in pairs)
    assert svm_objective(LinearSVM().fit(X, y), X, y) == pytest.approx(best, rel=0.05, abs=0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", AWKWARD)
def test_softmax_nears_its_minimum_on_awkward_tables(kind, seed):
    X, y = awkward(kind, np.random.default_rng(seed))
    A = np.c_[X, np.ones(len(X))]
    penalty = np.tile(np.r_[np.ones(X.shape[1]), 0], 3)

    def log_P(w):
        scores = A @ w.reshape(3, -1).T
        return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)

    def objective(w):
        return penalty @ w**2 / 2 - log_P(w)[np.arange(len(y)), y].sum()

    def derivatives(w):
        P = np.exp(log_P(w))
        curvature = P[:, :, None] * (np.eye(3) - P[:, None])
        H = np.einsum("mkl,mi,mj->kilj", curvature, A, A, optimize=True).reshape(len(w), -1)
        return penalty * w + ((P - np.eye(3)[y]).T @ A).ravel(), np.diag(penalty) + H

    model = SoftmaxRegression().fit(X, y)
    reached = objective(np.c_[model.coef_, model.intercept_].ravel())
    best = objective(newton(objective, derivatives, 0 * penalty))
    assert reached == pytest.approx(best, rel=0.01, abs=0)


@pytest.mark.parametrize("seed", range(4))
def test_sgd_does_not_settle_early_among_far_out_cells(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    X = rng.lognormal(0, 3, (2600, 5))
    y = (np.log(X) @ rng.normal(size=(5, 3)) + rng.normal(size=(2600, 3))).argmax(axis=1)
    by_sgd = LinearSVM().fit(X[:600], y[:600]).score(X[600:], y[600:])
    monkeypatch.setattr("seem._sgd", lambda *_: None)
    assert by_sgd > LinearSVM().fit(X[:600], y[:600]).score(X[600:], y[600:]) - 0.04


def test_the_exact_planes_are_libsvms_in_every_tile(monkeypatch):
    svm = pytest.importorskip("sklearn.svm")
    monkeypatch.setattr("seem._sgd", lambda *_: None)
    X, y = small_separable_classes()
    X = np.vstack([X, X[-1]])  # one row in two classes
    y = np.r_[y, 22]
    ours, peer = LinearSVM().fit(X, y), svm.SVC(kernel="linear", tol=1e-8).fit(X, y)
    assert svm_objective(ours, X, y) == pytest.approx(svm_objective(peer, X, y), rel=1e-4)
    assert_array_equal(ours.coef_, -ours.coef_.swapaxes(0, 1))


@pytest.mark.parametrize("scale", [0, 1e3, 1e8])
def test_the_exact_solver_ends_where_many_planes_are_as_good(scale, monkeypatch):
    monkeypatch.setattr("seem._sgd", lambda *_: None)
    rng = np.random.default_rng(0)
    for m in [2, 3, 8, 30, 300] * 4:
        kind = rng.integers(2, size=m)
        X, y = scale * rng.normal(size=(2, 3))[kind], rng.permutation(m) % 2
        most_right = sum(np.bincount(y[kind == own]).max() for own in set(kind))
        assert LinearSVM().fit(X, y).score(X, y) == (most_right if scale else (m + 1) // 2) / m


def test_copies_of_two_far_rows_make_no_equation_singular(monkeypatch):
    monkeypatch.setattr("seem._sgd", lambda *_: None)
    for counts in itertools.product([0, 1], [1, 2, 3], [1, 2, 3], [1, 2, 3]):
        X, y = np.repeat([[0], [0], [1e8], [1e8]], counts, axis=0), np.repeat([0, 1, 0, 1], counts)
        most_right = max(counts[:2]) + max(counts[2:])
        assert LinearSVM().fit(X, y).score(X, y) == most_right / len(y)


@pytest.mark.parametrize("learner", [LinearSVM, SoftmaxRegression])
def test_huge_separable_rows_overflow_nothing(learner, monkeypatch):
    monkeypatch.setattr("seem._sgd", lambda *_: None)
    for seed in range(10):
        X = 1e80 * np.sort(np.random.default_rng(seed).normal(size=(8, 1)), axis=0)
        assert learner().fit(X, np.arange(8) // 4).score(X, np.arange(8) // 4) == 1


def test_softmax_on_many_tiny_classes_holds_a_few_tables_of_probabilities():
    X = np.random.default_rng(0).random((900, 5))
    y = np.r_[np.arange(300), np.zeros(600, int)]
    assert peak_bytes(lambda: SoftmaxRegression().fit(X, y)) < 8 * 300 * 900 * 4


def small_separable_classes():
    """One-hot rows in 24 classes of 3 to 96 rows. Their planes make several tiles."""
    rng = np.random.default_rng(0)
    y = np.arange(24).repeat(np.maximum(96 // np.arange(1, 25), 3))
    usual = rng.integers(5, size=(24, 40))[y]
    values = np.where(rng.random(usual.shape) < 0.4, usual, rng.integers(5, size=usual.shape))
    return np.eye(5)[values].reshape(len(y), -1), y


def test_the_svm_nears_libsvms_objective_on_many_small_separable_classes():
    svm = pytest.importorskip("sklearn.svm")
    X, y = small_separable_classes()
    ours, peer = LinearSVM().fit(X, y), svm.SVC(kernel="linear", tol=1e-6).fit(X, y)
    assert svm_objective(ours, X, y) < 1.04 * svm_objective(peer, X, y)
    assert_array_equal(ours.coef_, -ours.coef_.swapaxes(0, 1))


def test_tiny_classes_do_not_hold_back_the_plane_of_two_large_ones():
    svm = pytest.importorskip("sklearn.svm")
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 6)) * [0.05, 0.3, 0.3, 0.3, 0.3, 0.3]  # the narrow column decides
    y = (X[:, 0] / 0.05 + rng.normal(size=900) > 0.3).astype(int)
    y[:60] = 2 + np.arange(60) % 20
    exact = svm.SVC(kernel="linear").fit(X[60:], y[60:]).coef_[0, 0]
    assert LinearSVM().fit(X, y).coef_[1, 0, 0] == pytest.approx(exact, rel=0.2)


def test_a_targets_svm_does_not_depend_on_the_other_targets():
    X, Y = dataset(200, K=(9, 2, 5), noise=1)
    T = dataset(2000, seed=1)[0]
    for answers, y in zip(BR(LinearSVM()).fit(X, Y).predict(T).T, Y.T, strict=True):
        assert_array_equal(answers, LinearSVM().fit(X, y).predict(T))


@pytest.mark.parametrize(("m", "d", "code"), [(200, 40, 999999), (40, 160, 1)])
def test_logistic_regression_reaches_its_minimum_on_codes_and_wide_tables(m, d, code):
    X, Y = dataset(m, d, K=(2,))
    X[np.random.default_rng(0).random(X.shape) < 0.01] = code
    model = LogisticRegression().fit(X, Y[:, 0])
    objective, best = least(np.c_[X, np.ones(m)], np.where(Y[:, 0] == 0, 1, -1))
    assert objective(np.r_[model.coef_[0], model.intercept_[0]]) < 1.01 * best


@pytest.mark.parametrize("learner", [LinearSVM, SoftmaxRegression])
@pytest.mark.parametrize("size", [1e4, 1e9])
def test_one_far_cell_does_not_spoil_a_learner(learner, size):
    X, Y = dataset(3000, noise=0.1)
    X, T, y, truth = X[:1000], X[1000:], Y[:1000, 0], Y[1000:, 0]
    tidy = learner().fit(X, y).score(T, truth)
    assert learner().fit(far_cell(size)(X), y).score(T, truth) > tidy - 0.015


@pytest.mark.parametrize("learner", [LinearSVM, SoftmaxRegression])
def test_heavy_tails_do_not_spoil_a_learner(learner):
    X = np.random.default_rng(0).lognormal(0, 2, (3000, 4))
    y = (X[:, :3] * [1, 2, 3]).argmax(axis=1)  # planes separate these classes
    assert learner().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.95


def test_svm_on_many_classes_agrees_with_libsvm():
    svm, rng = pytest.importorskip("sklearn.svm"), np.random.default_rng(0)
    y = rng.integers(70, size=1500)
    X = rng.normal(size=(70, 6))[y] + 0.4 * rng.normal(size=(1500, 6))
    ours, peer = (m.fit(X[:1000], y[:1000]) for m in (LinearSVM(), svm.SVC(kernel="linear")))
    assert (ours.predict(X[1000:]) == peer.predict(X[1000:])).mean() > 0.93
    assert_allclose(ours.coef_, -ours.coef_.swapaxes(0, 1), atol=1e-4)


def test_the_svms_tiles_near_the_minimum_of_small_classes_far_from_the_centre(monkeypatch):
    svm, rng = pytest.importorskip("sklearn.svm"), np.random.default_rng(0)
    y = np.arange(280) % 70
    X = rng.normal(size=(70, 2))[y] * [10, 1] + 0.2 * rng.normal(size=(280, 2))
    X /= 2.5  # now it counts as scaled, and is left to SGD
    monkeypatch.setattr("seem._exact_tile", lambda *_: pytest.fail("SGD did not settle"))
    ours, peer = LinearSVM().fit(X, y), svm.SVC(kernel="linear").fit(X, y)
    assert svm_objective(ours, X, y) < 1.02 * svm_objective(peer, X, y)


def test_the_svms_tied_votes_go_to_the_commoner_class():
    cycle = np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]])  # each class beats one other
    for commonest in range(3):
        model = LinearSVM().fit(np.eye(4), [0, 1, 2, commonest])
        model.coef_[:] = 0
        model.intercept_[:] = cycle * np.add.outer([1, 2, 9], [1, 2, 9])
        assert model.predict(np.eye(4)).tolist() == [commonest] * 4
        assert model.decision_function(np.eye(4)).argmax(axis=1).tolist() == [commonest] * 4


def test_svm_decision_function():
    X, Y = dataset(noise=2)
    model = LinearSVM().fit(X, Y[:, 2] + 5)
    scores = model.decision_function(X)
    assert (abs(scores.sum(axis=1) - 6) < 2).all()  # four classes have six duels
    assert_array_equal(scores.argmax(axis=1) + 5, model.predict(X))
    line = np.linspace(0, 9, 90)[:, None]  # its classes are its thirds
    towards_the_end = LinearSVM().fit(line, line[:, 0] // 3.01).decision_function(line[-20:])
    assert (np.diff(towards_the_end[:, 2]) > 0).all() and (np.diff(towards_the_end[:, 0]) < 0).all()
    model.fit(X, Y[:, 1])
    assert_allclose(model.decision_function(X), X @ model.coef_[1, 0] + model.intercept_[1, 0])
    assert_array_equal(model.decision_function(X) > 0, model.predict(X))


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(
    "change", [lambda X: X * 1e6, lambda X: X * 1e90, lambda X: np.c_[X, X[:, 0] * 1e7 + 1.7e9]]
)
def test_learners_need_no_scaling(learner, change):
    X, Y = dataset(300, noise=0.1)
    y = Y[:, 1]
    assert learner().fit(change(X), y).score(change(X), y) > learner().fit(X, y).score(X, y) - 0.03


@pytest.mark.parametrize(
    ("learner", "K", "d"),
    [(LinearSVM, 2049, 2), (LinearSVM, 1024, 32), (SoftmaxRegression, 16385, 1)],
)
def test_too_many_classes_are_refused(learner, K, d):
    with pytest.raises(ValueError, match=f"{K:,} classes and .*memory"):
        learner().fit(np.random.default_rng(0).random((K, d)), np.arange(K))


@pytest.mark.parametrize("learner", [LogisticRegression(0), LinearSVM(np.nan), LinearSVM, "svm"])
def test_bad_learners(learner):
    with pytest.raises(ValueError, match="C must|learner must"):
        SEEM(learner).fit(*dataset())


def test_a_subclass_keeps_its_own_answers():
    class Contrary(LogisticRegression):
        def predict(self, X):
            return 1 - super().predict(X)

    X, Y = dataset(K=(2, 2))
    assert_array_equal(BR(Contrary()).fit(X, Y).predict(X), 1 - BR().fit(X, Y).predict(X))


def test_a_learner_takes_one_target():
    with pytest.raises(ValueError, match="one target"):
        LogisticRegression().fit(*dataset())


# ------------------------------------------------------------------- Learners that are not ours


@pytest.mark.parametrize("method", [SEEM, MDKNN, BR, CP, ECC, ESC])
def test_classes_reach_a_learner_numbered_without_gaps(method):
    class Strict(Centroid):
        def fit(self, X, y):
            assert set(y) == set(range(max(y) + 1))
            return super().fit(X, y)

    X, Y = dataset(40, noise=0)
    Y = 2 * Y
    Y[:2] = 1, 3, 1, 3
    Y[1] = 5  # classes of one row, which a sample of the rows may lack
    assert method(Strict()).fit(X, Y).score(X, Y) > 0.5


@pytest.mark.parametrize("answer", [0.5, -1, 99, "a"])
def test_answers_that_are_not_classes_are_refused(answer):
    class Wrong(Centroid):
        def predict(self, X):
            return [answer] * len(X)

    X, Y = dataset()
    with pytest.raises(ValueError, match="not a class"):
        BR(Wrong()).fit(X, Y).predict(X)


def test_what_a_learner_had_learnt_plays_no_part():
    class Stubborn(Centroid):
        def get_params(self, deep=True):
            return {}

        def fit(self, X, y):
            return self if hasattr(self, "means") else super().fit(X, y)

    X, Y = dataset()
    learner = Stubborn().fit(-X, Y[:, 0])
    assert_array_equal(BR(learner).fit(X, Y).predict(X), BR(Centroid()).fit(X, Y).predict(X))


def test_class_weights_reach_their_classes_or_are_refused():
    learner = pytest.importorskip("sklearn.linear_model").LogisticRegression(class_weight={1: 1e4})
    X, Y = dataset(K=(2, 2), noise=2)
    assert BR(learner).fit(X, Y).predict(X).mean() > 0.95
    for method, labels in [(BR, Y + 1), (SEEM, Y), (CP, Y), (ESC, Y)]:
        with pytest.raises(ValueError, match="class_weight"):
            method(learner).fit(X, labels)


def test_class_weights_follow_their_classes_into_a_sample_that_lacks_one():
    seen = []

    class Weighted(Centroid):
        class_weight = {0: 10, 1: 11, 2: 12}

        def fit(self, X, y):
            seen.append({X[y == c][0, 0]: weight for c, weight in self.class_weight.items()})
            return super().fit(X, y)

    y = np.array([0] + [1, 2] * 10)
    ECC(Weighted()).fit(y[:, None], y)
    assert {1: 11, 2: 12} in seen and {0: 10, 1: 11, 2: 12} in seen


def test_a_scikit_learn_learner_with_constant_targets():
    learner = pytest.importorskip("sklearn.linear_model").LogisticRegression()
    X, Y = dataset()
    model = SEEM(learner).fit(X, Y * [0, 0, 1, 1])
    assert model.score(X, Y * [0, 0, 1, 1]) > 0.8 and not hasattr(learner, "coef_")
    assert [P.shape[1] for P in model.predict_proba(X)] == [1, 1, 4, 3]


HUGE = {
    "one column": lambda u: [u],
    "far from 0": lambda u: [170 + 3 * u],
    "a start and an end": lambda u: [170 + 3 * u, 170 + 3 * u + 3e-4 * u[::-1]],
    "constant": lambda u: [0.7 + 0 * u],
    "mostly 0": lambda u: [u * (u < 0.05)],
}


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("kind", HUGE)
def test_a_column_times_any_power_of_ten_costs_a_learner_nothing(learner, kind):
    rng = np.random.default_rng(0)
    X = rng.random((500, 30))
    y = X[:, 0] > X[:, 1]
    extra = np.column_stack(HUGE[kind](rng.random(500)))

    def score(power):
        A = np.c_[X, extra * 10.0**power]
        return learner().fit(A[:300], y[:300]).score(A[300:], y[300:])

    usual = score(0)
    for power in (-100, 4, 8, 12, 16, 18, *rng.integers(19, 97, 2), 97):
        assert score(power) > usual - 0.04, power


@pytest.mark.parametrize("unit", [1, 1e9])
@pytest.mark.parametrize("span", [3e3, 3e7])
def test_logistic_regression_finds_the_minute_between_two_raw_times(unit, span):
    rng = np.random.default_rng(0)
    start, length = 1.7e9 + span * rng.random(600), 60 * rng.random(600)
    X = np.column_stack([rng.random(600), np.full(600, 2e5), start * unit, (start + length) * unit])
    for y in (length > 30, X[:, 0] > 0.5):  # and with no warning
        assert LogisticRegression().fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.94


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1], [1, 2, 0]])
def test_a_column_of_nanoseconds_does_not_hide_the_minute_between_two_times(order):
    rng = np.random.default_rng(0)
    start, length = 1.7e9 + 3e3 * rng.random(600), 60 * rng.random(600)
    X = np.column_stack([start, start + length, 1.7e18 + 3e16 * rng.random(600)])[:, order]
    y = length > 30
    assert LogisticRegression().fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.94


def test_logistic_regression_holds_no_square_matrix_of_its_huge_columns():
    X = np.random.default_rng(0).uniform(1e6, 2e6, (20, 1000))
    y = np.arange(20) % 2
    model = LogisticRegression()
    assert peak_bytes(lambda: model.fit(X, y)) < 15 * X.nbytes
    assert model.score(X, y) == 1


@pytest.mark.parametrize("seed", range(5))
def test_the_reflection_keeps_lengths_and_scores_and_takes_the_mean_onto_one_axis(seed):
    rng = np.random.default_rng(seed)
    means = rng.choice([-1, 1], 6) * 10.0 ** rng.integers(6, 12, 6)
    X = np.c_[means + rng.normal(size=(50, 6)), 1e6 * rng.normal(size=50), rng.random(50)]
    huge = _HugeColumns(X, C=1)
    reflected = huge.reflected(X[:, :7])
    assert np.linalg.norm(reflected, axis=1) == pytest.approx(np.linalg.norm(X[:, :7], axis=1))
    assert (abs(reflected[:, :6]) > 10).sum(axis=1).tolist() == [1] * 50
    assert (reflected[:, 6] == X[:, 6]).all()

    shrunk, W = X.copy(), rng.normal(size=(3, 8))
    huge.shrink(shrunk)
    scores = shrunk @ W.T
    huge.restore(W)
    assert X @ W.T == pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize("learner", [LinearSVM, SoftmaxRegression])
def test_shortening_far_out_rows_saves_the_columns_that_hold_a_code(learner):
    scores = []
    for rng in map(np.random.default_rng, range(5)):
        X = rng.random((2000, 5))
        y = ((X - 0.5) @ rng.normal(size=(5, 3))).argmax(axis=1)
        X[rng.choice(1000, 13), np.arange(13) % 5] = 999999
        scores.append(learner().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]))
    assert np.mean(scores) > 0.7  # without it, under 0.6
