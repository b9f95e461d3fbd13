"""MATLAB files."""

import json

import numpy as np
import pytest
from helpers import (
    CLEAN,
    dataset,
    read,
    slow_folds,
    write,
    write_mat,
)

import metrics
from seem import SEEM
from seem_io import load


@pytest.mark.parametrize("seed", range(3))
def test_mat_round_trip(seed, run):
    rng = np.random.default_rng(seed)
    X, Y = rng.random((30, 1 + seed)), rng.integers(1, 4, (30, 1 + seed % 3), np.uint8)
    folds = slow_folds(30, 3, seed + 1)
    rows = [[*x, *y] for x, y in zip(X, Y, strict=True)]
    assert read(write_mat(X, Y, folds))[1:] == rows
    (result,) = json.loads(run("a.mat", "--json", "--method", "seem").out)["results"]
    assert result["hamming_score"] == metrics.cross_validate(SEEM(), X, Y, folds)["hamming_score"]


def test_mat_refusals(refused):
    rows = np.arange(20)
    X, Y = np.ones((20, 2)), np.ones((20, 2))
    refused(write_mat(X, Y, [(rows, rows[:3])]), saying=["idx_folds{1}", "both sides"])
    refused(write_mat(X, Y[1:], [(rows[3:], rows[:3])]), saying=["(20, 2)", "(19, 2)"])
    refused(write(CLEAN, "a.mat"), saying=["a.mat", "not a PALM file"])
    X[4, 1] = np.inf
    assert "row 5, column 'x2'" in load(write_mat(X, Y, [(rows[3:], rows[:3])])).notes[0]


def test_the_authors_split_is_one_fold(run):
    X, Y = dataset()
    X = (X - X.min()) / np.ptp(X)
    parts = {"X_train": X[:90], "y_train": Y[:90], "X_test": X[90:], "y_test": Y[90:]}
    pytest.importorskip("scipy.io").savemat("a.mat", parts)
    result = json.loads(run("a.mat", "--json").out)["results"][0]
    assert result["hamming_score"] == pytest.approx(
        [SEEM().fit(X[:90], Y[:90]).score(X[90:], Y[90:])]
    )


@pytest.mark.parametrize(("top", "scaled_top"), [(0.5, 0.5), (50, 1)])
def test_a_split_is_scaled_unless_it_lies_in_the_unit_range(top, scaled_top):
    X, Y = np.linspace(0, top, 20)[:, None], np.ones((20, 2))
    parts = {"X_train": X, "y_train": Y, "X_test": X, "y_test": Y}
    pytest.importorskip("scipy.io").savemat("a.mat", parts)
    assert load("a.mat").X.max() == scaled_top


def test_a_slip_in_folds_is_refused(refused):
    refused(write_mat(*dataset(), slow_folds(120, 4, 0)), "--folds", "5x", saying=["'5x'"])


def test_a_files_folds_keep_their_rows_when_one_is_left_out():
    X, Y = np.arange(12.0)[:, None], np.ones((12, 1))
    Y[2] = np.nan
    data = load(write_mat(X, Y, [(np.arange(6), np.arange(6, 12))]))
    assert data.X[:, 0].tolist() == [0, 1, 3, 4, 5] and len(data.Y) == 5
    assert data.test[0][:, 0].tolist() == [6, 7, 8, 9, 10, 11]


def test_a_scaled_file_can_still_be_ranked():
    write_mat(np.array([[0], [0.1], [0.9]]), np.ones((3, 1)), [])
    assert load("a.mat", scale="rank").X.ravel().tolist() == [0, 0.5, 1]


def test_sparse_variables_load_without_a_warning():
    """SciPy 1.18 gives one, and in these tests a warning is an error."""
    sparse = pytest.importorskip("scipy.sparse").csc_matrix
    X, Y = np.eye(4), np.array([[1.0], [0], [2], [0]])
    data = load(write_mat(sparse(X), sparse(Y), []))
    assert data.X.tolist() == X.tolist() and data.Y.tolist() == Y.tolist()
