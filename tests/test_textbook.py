"""The textbook's own parts. test_seem.py holds its two methods against SEEM and MDKNN."""

import functools
import re

import numpy as np
import pytest
from helpers import FLARE, ROOT, dataset
from numpy.testing import assert_allclose, assert_array_equal

import metrics
import textbook
from mdknn import MDKNN
from seem import SEEM, LinearSVM, LogisticRegression, SoftmaxRegression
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


def test_the_command_scores_flare1_as_seem_py_does(capsys, monkeypatch):
    X, Y = textbook.read(FLARE)
    assert_array_equal(X, load(FLARE).X)
    assert_array_equal(Y.T, [np.unique(y, return_inverse=True)[1] for y in load(FLARE).Y.T])
    monkeypatch.setattr(textbook, "sgd", functools.partial(textbook.sgd, steps=500))
    textbook.main(FLARE, folds=2)
    printed = [line.split() for line in capsys.readouterr().out.splitlines()]
    expected = [
        [method.__name__.lower(), name, pytest.approx(np.mean(scores), abs=0.012)]
        for method in (SEEM, MDKNN)
        for name, scores in metrics.cross_validate(method(), X, Y, 2).items()
    ]
    assert [[*names, float(score)] for *names, score in printed] == expected


def test_the_command_tests_each_row_once_and_never_trains_on_it(monkeypatch):
    sizes = []

    def spy(X, Y, X_new, learner):
        sizes.append((len(X), len(X_new)))
        return Y[: len(X_new)]

    monkeypatch.setattr(textbook, "seem", spy)
    monkeypatch.setattr(textbook, "mdknn", spy)
    textbook.main(FLARE)
    assert sizes == 2 * ([(290, 33)] * 3 + [(291, 32)] * 7)


def test_adult_is_the_set_of_the_papers_table_1():
    data = load(ROOT / "data" / "adult.csv")
    assert repr(data) == "adult: 18419 rows, 5 numeric and 5 nominal features, 4 targets"
    assert [len(set(y)) for y in data.Y.T] == [7, 7, 5, 2]
    assert data.notes == []
