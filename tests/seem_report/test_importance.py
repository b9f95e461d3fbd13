"""What each target loses when a column is shuffled."""

import json
import re

import numpy as np
import pytest
from helpers import Nearest, dataset, text_of, write
from numpy.testing import assert_allclose

import seem
from baselines import BR, Majority
from seem_cart import CART
from seem_io import load
from seem_report import compare


def test_importances_agree_with_scikit_learns():
    inspection = pytest.importorskip("sklearn.inspection")
    X, Y = dataset(1500, K=(2, 3), noise=0.2)
    header = [*"abcde", "y_1", "y_2"]
    rows = [[*x, *y] for x, y in zip(X.tolist(), Y.tolist(), strict=True)]
    write(text_of([header, *rows[:900]])), write(text_of([header, *rows[900:]]), "b.csv")
    data = load("a.csv", test="b.csv", scale="none")
    importance = compare({"br": BR()}, data, importance=True).results[0]["importance"]
    for target, y in zip(header[5:], Y.T, strict=True):
        model = seem.LogisticRegression().fit(X[:900], y[:900])
        peer = inspection.permutation_importance(
            model, X[900:], y[900:], n_repeats=20, random_state=0
        )
        assert peer.importances_mean.max() > 0.15
        assert_allclose(
            [importance[name][target] for name in "abcde"], peer.importances_mean, atol=0.02
        )


@pytest.mark.parametrize("folds", ["3", "90"])
def test_importance_puts_a_leak_first_and_shuffles_a_category_whole(folds, run):
    rng = np.random.default_rng(0)
    rows = [[i, rng.random(), "uvw"[i % 3], "pqr"[i // 30], "abc"[i % 3]] for i in range(90)]
    write(text_of([["nr", "noise", "shift", "y_job", "y_team"], *rows]))
    argv = ["a.csv", "--method", "br,majority", "--learner", "cart", "--folds", folds]
    argv += ["--numeric", "nr"]
    br, majority = json.loads(run(*argv, "--importance", "--json").out)["results"]
    assert list(br["importance"]) == ["nr", "noise", "shift"]
    assert br["importance"]["shift"]["y_team"] == pytest.approx(2 / 3, abs=0.05)
    assert majority["importance"]["nr"] == {"y_job": 0, "y_team": 0}
    out = run(*argv, "--importance").out
    assert f"y_job    nr {br['importance']['nr']['y_job']:.3f}" in out
    assert "importance" not in run(*argv, "--json").out


def test_importance_refits_nothing_and_samples_a_large_table():
    fitted, predicted = [], []

    class Spy(Majority):
        def fit(self, X, Y):
            fitted.append(len(X))
            return super().fit(X, Y)

        def predict(self, X):
            predicted.append(len(X))
            return super().predict(X)

    compare({"spy": Spy()}, {"toy": dataset(20_000, 3, K=(2,))}, importance=True)
    assert len(fitted) == 10 and sum(predicted) == 20_000 + (1 + 3) * 5000


@pytest.mark.parametrize("m", [1000, 40_000])
def test_a_leak_into_a_rare_class_stands_out_in_balanced_accuracy(m):
    class Reads(Nearest):
        def predict(self, X):
            return X[:, [1]].astype(int)

    rare = np.arange(m) % (m // 4) == 7  # so few that an even sample of a large table misses them
    X = np.c_[np.random.default_rng(0).random(m), rare]
    report = compare({"mine": Reads()}, {"toy": (X, rare * 1, 2)}, importance=True)
    (result,) = report.results
    assert result["balanced_importance"] == {
        "x1": {"y1": 0},
        "x2": {"y1": pytest.approx(0.5, 0.02)},
    }
    assert 3 / m < result["importance"]["x2"]["y1"] < 20 / m  # 8 / m, with their donors
    assert re.search(r"y1 +x2 0\.0\d\d / 0\.[45]", report.text())


def test_a_files_importances_are_those_of_its_arrays():
    X, Y = dataset(60, 3, K=(2,))
    write(text_of([["x1", "x2", "x3", "y1"], *np.c_[X, Y].tolist()]))
    data = {"file": load("a.csv", "y1", folds=2, scale="none"), "arrays": (X, Y, 2)}
    file, arrays = compare({"br": BR(CART())}, data, importance=True).results
    assert file["importance"] == arrays["importance"]
    assert max(losses["y1"] for losses in file["importance"].values()) > 0.1
