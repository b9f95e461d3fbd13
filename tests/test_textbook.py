"""The textbook's own parts. test_seem.py holds its two methods against SEEM and MDKNN."""

import functools
import re
import subprocess
import sys

import numpy as np
import pytest
from helpers import FLARE, ROOT, dataset, slow_folds, text_of, write
from numpy.testing import assert_allclose, assert_array_equal

import metrics
import textbook
from mdknn import MDKNN
from seem import BR, SEEM, LinearSVM, LogisticRegression, SoftmaxRegression
from seem_io import load


@pytest.mark.parametrize("name", metrics.METRICS)
def test_the_metrics(name):
    Y, Y_hat = np.random.default_rng(0).integers(2, size=(2, 200, 3))
    assert getattr(textbook, name)(Y, Y_hat) == pytest.approx(metrics.METRICS[name](Y, Y_hat))


def test_neighbors_by_hand():
    X = np.array([[0.0], [0.0], [0.3], [1.0]])
    assert textbook.neighbors(X, 2, block=3).tolist() == [[1, 2], [0, 2], [0, 1], [2, 0]]
    assert textbook.neighbors(X, 2, X[2:]).tolist() == [[2, 0], [3, 2]]


@pytest.mark.parametrize(
    ("gradient", "T"),
    [
        (textbook.logistic_gradient, 2 * np.eye(4) - 1),
        (textbook.softmax_gradient, np.eye(4)),
        (textbook.hinge_gradient, np.eye(4) - np.eye(4)[::-1]),
    ],
)
def test_each_gradient_is_that_of_the_loss_in_its_docstring(gradient, T):
    formula = re.search("`(.*)`", gradient.__doc__)[1]

    def loss(S):
        return eval(formula, vars(np) | {"S": S, "T": T}).sum()

    for S in 2 * np.random.default_rng(0).normal(size=(5, 4, 4)):
        nudges = 1e-6 * np.eye(16).reshape(16, 4, 4)
        slopes = [(loss(S + nudge) - loss(S - nudge)) / 2e-6 for nudge in nudges]
        assert_allclose(gradient(S, T).ravel(), slopes, atol=1e-6)


@pytest.mark.parametrize("C", [0.05, 1])
def test_sgd_minimises_the_objective_that_it_states(C):
    X, Y = dataset(100, 3, K=(2,))
    X = (X - X.min()) / np.ptp(X)
    A = np.c_[X, np.ones(100)]
    best = np.linalg.solve(np.eye(4) + C * A.T @ A, C * A.T @ Y)  # for the loss (S - T)² / 2
    assert_allclose(textbook.sgd(X, Y, np.subtract, C)(X), A @ best, atol=0.02)


@pytest.mark.parametrize(
    ("plain", "learner"),
    [
        (textbook.logistic, LogisticRegression),
        (textbook.softmax, SoftmaxRegression),
        (textbook.svm, LinearSVM),
    ],
)
def test_each_learner_nears_its_counterpart(plain, learner):
    X, Y = dataset(900, K=(4,))
    X, y = X / 2, 2 * Y[:, 0] + 1  # a fold may lack a class, so the codes may have gaps
    expected = learner().fit(X[:300], y[:300]).predict(X[300:])
    assert (plain(X[:300], y[:300])(X[300:]) == expected).mean() > 0.96


CROSS = str(ROOT / "data" / "cross.csv")


def test_read_gives_what_seem_py_reads():
    rows = [[-50 * i, 7, ["a, b", "#é", "3"][i % 3], "pq"[i % 2], i % 3] for i in range(12)]
    mixed = write("\ufeff" + text_of([["x", "same", "word", "y_a", "y_b"], *rows]) + "\n")
    for path in (FLARE, CROSS, mixed):
        X, Y = textbook.read(path)
        assert_allclose(X, load(path).X)
        assert_array_equal(Y.T, [np.unique(y, return_inverse=True)[1] for y in load(path).Y.T])


def test_the_command_scores_the_cross_as_seem_py_does(capsys, monkeypatch):
    monkeypatch.setattr(textbook, "sgd", functools.partial(textbook.sgd, steps=1000))
    textbook.main(CROSS, folds=2)
    shapes, *lines = capsys.readouterr().out.splitlines()
    assert "(600, 2)" in shapes
    for line, method in zip(lines, (BR, SEEM, MDKNN), strict=True):
        name, *scores = line.split()
        expected = metrics.cross_validate(method(), *textbook.read(CROSS), slow_folds(600, 2, 0))
        assert name == method.__name__.lower() and scores[::2] == list(expected)
        assert_allclose(np.array(scores[1::2], float), np.mean([*expected.values()], 1), atol=0.03)


def test_without_a_file_the_command_says_how_to_run_it():
    done = subprocess.run([sys.executable, ROOT / "textbook.py"], capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.endswith("python textbook.py data/cross.csv\n")


def test_cross_validation_answers_each_row_without_its_label():
    def recall(X, Y, X_new, learner):
        return X_new + 100 * np.isin(X_new, X)

    X = np.arange(23)[:, None]
    assert_array_equal(textbook.cross_validate(recall, X, -X), X)


def test_mdknn_holds_up_with_many_neighbours():
    X, Y = dataset(900, K=(3, 4), noise=1.5)
    plain = textbook.mdknn(X[:400], Y[:400], X[400:], textbook.logistic, k=100)
    assert (plain == MDKNN(k=100).fit(X[:400], Y[:400]).predict(X[400:])).mean() > 0.85
    assert textbook.logistic_gradient(np.array([1e4, -1e4]), 1).tolist() == [0, -1]


def test_the_cross_is_made_by_the_formula_in_its_readme():
    names = {"np": np}
    readme = (ROOT / "data/README.md").read_text("utf-8")
    exec(re.search("```python(.*?)```", readme, re.S)[1], names)
    data = load(CROSS)
    assert_array_equal(data.cells, names["X"])
    classes = ["right", "top", "on"]
    assert_array_equal((data.Y == classes).T, [names[name] for name in classes])
    assert data.notes == []


def test_adult_is_the_set_of_the_papers_table_1():
    data = load(ROOT / "data" / "adult.csv")
    assert repr(data) == "adult: 18419 rows, 5 numeric and 5 nominal features, 4 targets"
    assert [len(set(y)) for y in data.Y.T] == [7, 7, 5, 2]
    assert data.notes == []
