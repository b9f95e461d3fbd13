"""The neighbour search: exact on any data, and small."""

import numpy as np
import pytest
from helpers import peak_bytes
from numpy.testing import assert_allclose, assert_array_equal

import seem
import textbook
from kram import KRAM
from mdknn import MDKNN
from seem import SEEM, nearest_neighbors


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
    "one-hot pairs": lambda X: (
        np.hstack(
            [
                A == A.max(axis=1, keepdims=True)
                for A in np.array_split(X, min(2, X.shape[1]), axis=1)
            ]
        )
        * 1.0
    ),
    "large whole numbers": lambda X: np.round(X) + 2**40 * (X[:, :1] > 0),
    "far from 0": lambda X: X + 1.7e9,
    "far clusters": lambda X: X + 1e9 * (X[:, :1] > 0),
    "near copies": lambda X: np.round(X) + 1e-9 * X,
    "mixed scales": lambda X: X * 10.0 ** np.linspace(-8, 8, X.shape[1]),
    "outliers": lambda X: X * np.where(X > 2, 1e60, 1),
    "tight clusters": lambda X: 1e-3 * X + 100 * np.round(X[:, :1]),
    "postcodes": lambda X: np.c_[X[:, 1:], 10_000 + 7919 * np.round(3 * X[:, 0])],
    "one huge cell": lambda X: X + 1e9 * (X == X.max()),
    "tiny for float32": lambda X: X * 1e-22,
    "tiny": lambda X: X * 1e-162,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_neighbors_are_exact(shape):
    rng = np.random.default_rng(0)
    for m, d in [(2, 1), (12, 3), (70, 150), (300, 2), (1100, 9)]:
        X, Q = np.split(SHAPES[shape](rng.normal(size=(m + 20, d))), [m])
        k, Q[0], Q[1] = rng.integers(1, min(m, 20)), 1e30, 1e4
        assert_array_equal(nearest_neighbors(np.asfortranarray(X), k), textbook.neighbors(X, k))
        assert_array_equal(nearest_neighbors(X, k, Q), textbook.neighbors(X, k, Q))
    for few in (Q, Q[1:]):  # with and without the query that is too large for float32
        many = np.vstack([few] * 7)  # enough for float32 to be tried
        assert_array_equal(nearest_neighbors(X, k, many), textbook.neighbors(X, k, many))


@pytest.mark.parametrize("shape", ["tight clusters", "postcodes", "one huge cell", "one-hot pairs"])
def test_untidy_data_keeps_the_shortlists_short(shape):
    """Ranking a long shortlist takes memory, which unlike time is the same in every run."""
    X = np.random.default_rng(0).normal(size=(2000, 120))
    untidy = SHAPES[shape](X)
    assert peak_bytes(lambda: nearest_neighbors(untidy, 3)) < 6 * X.nbytes  # tidy rows take 3.5


def test_neighbors_come_with_their_distances():
    X = np.random.default_rng(0).integers(3, size=(60, 3)) / 2
    for queries in (None, X[:9] + 0.1):
        N, distances = seem.Neighbors(X, 4).with_distances(queries)
        assert_array_equal(N, textbook.neighbors(X, 4, queries))
        rows = X if queries is None else queries
        assert_allclose(distances, np.linalg.norm(X[N] - rows[:, None], axis=2))


def test_the_order_in_memory_decides_no_tie():
    rng = np.random.default_rng(0)
    cells = rng.random(40)
    X = np.array([rng.permutation(cells) for _ in range(50)])  # only rounding parts their lengths
    queries = np.zeros((3, 40))
    for order in (np.ascontiguousarray, np.asfortranarray):
        found = nearest_neighbors(order(X), 20, order(queries))
        assert_array_equal(found, textbook.neighbors(X, 20, queries))


def test_sum_over_truncates_nothing():
    N = np.array([[0, 1]])
    assert seem.sum_over(N, np.array([[0.6], [0.7]])) == pytest.approx(1.3)
    assert seem.sum_over(N, np.array([[True], [True]])) == 2
    assert seem.sum_over(N, np.array([[2**40], [1]])) == 2**40 + 1


def test_whole_rows_and_fractional_queries():
    X = np.random.default_rng(0).integers(4, size=(300, 3))
    queries = X[:50] + 0.499
    assert_array_equal(nearest_neighbors(X, 9, queries), textbook.neighbors(X, 9, queries))


def test_tied_rows_keep_the_search_small():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(50, 20))[rng.integers(50, size=20_000)].astype(float) / 3
    assert peak_bytes(lambda: nearest_neighbors(X, 10)) < 10 * X.nbytes


@pytest.mark.parametrize("method", [MDKNN, KRAM, SEEM])
def test_repeated_rows_in_a_file_sorted_by_label(method):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(600, 2))
    Y = np.where(rng.random((600, 2)) < 0.25, 1 - X, X)
    order = np.lexsort(Y.T)
    assert method().fit(X[order], Y[order]).score(X, Y) > 0.7


@pytest.mark.parametrize(("k", "queries"), [(0, None), (3, None), (4, [[0]]), (1, [[0, 0]])])
def test_refusals(k, queries):
    with pytest.raises(ValueError, match="^k |features"):
        nearest_neighbors([[0], [1], [2]], k, queries)
