"""The CART learner and the stacked forest."""

import itertools
import os
import pickle
import threading

import numpy as np
import pytest
from helpers import commonest, dataset
from numpy.testing import assert_allclose, assert_array_equal

import seem_forest
from baselines import BR
from seem import RankScale
from seem_cart import CART, Trees
from seem_forest import StackedForest


def slow_tree(X, y, x):
    def gini(side):
        return len(side) - (np.bincount(side) ** 2).sum() / len(side)

    cuts = [
        (round(gini(y[X[:, f] <= low]) + gini(y[X[:, f] > low]), 9), f, (low + high) / 2)
        for f in range(X.shape[1])
        for low, high in itertools.pairwise(np.unique(X[:, f]))
    ]
    if len(y) < 10 or len(set(y)) == 1 or not cuts:
        return y
    _, f, threshold = min(cuts)
    side = (X[:, f] <= threshold) == (x[f] <= threshold)
    return slow_tree(X[side], y[side], x)


@pytest.mark.parametrize("seed", range(4))
def test_cart_in_plain_loops(seed):
    X, Y = dataset(100, 3, K=(2 + 4 * seed,), seed=seed)
    X, T, y = np.round(X[:70] * 2), X[70:] * 2, Y[:70, 0]
    if seed % 2:
        X, T = np.c_[X > 0, X], np.c_[T > 0, T]  # columns of two values are counted, not sorted
    model, leaves = CART().fit(X, y), [slow_tree(X, y, x) for x in T]
    assert model.predict(T).tolist() == [commonest(leaf, y) for leaf in leaves]
    shares = [[(leaf == c).mean() for c in model.classes_] for leaf in leaves]
    assert_allclose(model.predict_proba(T), shares)


def test_cart_matches_scikit_learns_splits():
    tree = pytest.importorskip("sklearn.tree")
    X, Y = dataset(3000, 14)
    peer = tree.DecisionTreeClassifier(min_samples_split=200).fit(X, Y[:, 2])
    assert_array_equal(CART(200).fit(X, Y[:, 2]).predict(X), peer.predict(X))


def test_cart_has_no_limit_on_depth_or_classes():
    X = np.arange(1200.0)[:, None]
    for y in (np.arange(1200) % 2, np.arange(1200) // 2):
        assert CART(2).fit(X, y).score(X, y) == 1
    close = [[np.nextafter(1, 0)], [1]]
    assert CART(2).fit(close, [0, 1]).predict(close).tolist() == [0, 1]


def test_a_tree_does_not_depend_on_those_that_grow_with_it():
    X, Y = dataset(3000, 30)  # together, they are searched in several pieces
    alone = [CART().fit(X[:2500], y[:2500]).predict(X) for y in Y.T]
    assert_array_equal(BR(CART()).fit(X[:2500], Y[:2500]).predict(X).T, alone)


def test_a_large_node_is_searched_in_all_its_features():
    X = np.random.default_rng(0).random((20_000, 40))
    for feature in (0, 20, 39):
        y = X[:, feature] > 0.5
        assert CART(len(X)).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("m", [300, 90_000])
def test_of_equally_good_cuts_the_first_feature_wins_in_a_large_node(m):
    rng = np.random.default_rng(0)
    for _ in range(6):
        x = rng.random(m) < 0.3
        y = np.where(rng.random(m) < 0.2, rng.integers(3, size=m), x)
        for first, second in [(x, ~x), (~x, x)]:  # one cut, seen from its two sides
            model = CART(m).fit(np.c_[first, second], y)
            assert model.predict([[first[0], first[0]]]) == x[0]


def checkerboard(m):
    X = np.random.default_rng(0).uniform(-1, 1, (m, 5))
    return X, np.c_[X[:, 0] * X[:, 1] > 0, abs(X[:, 2]) > 0.5].astype(int)


def test_the_forest_learns_what_no_plane_can_and_needs_no_scaling():
    X, Y = checkerboard(900)
    model = StackedForest(30).fit(X[:600], Y[:600])
    assert model.score(X[600:], Y[600:]) > 0.93
    skewed = np.exp(20 * X[:600])
    assert_array_equal(
        StackedForest(30).fit(skewed, Y[:600]).predict(skewed), model.predict(X[:600])
    )


def test_the_forest_learns_nothing_from_shuffled_labels():
    X, _ = dataset(2400)
    Y = np.random.default_rng(1).random((2400, 3)) < 0.25
    model = StackedForest(30).fit(X[:800], Y[:800])
    assert abs(model.score(X[800:], Y[800:]) - (~Y[800:]).mean()) < 0.01
    # A second level that saw in-bag probabilities would be sure of this noise.
    assert max(P[:, 1].std() for P in model.predict_proba(X[800:])) < 0.09


def test_the_forest_uses_the_cores_that_it_may_and_does_not_depend_on_them(monkeypatch):
    X, Y = dataset(300)
    answers = []
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    for cores in (1, 2):
        together = threading.Barrier(cores, timeout=20)
        running = []

        def grow(*arguments, together=together, running=running):
            running.append(threading.current_thread())
            together.wait()
            trees = Trees(*arguments)
            assert len(running) == together.parties
            together.wait()
            running.remove(threading.current_thread())
            return trees

        monkeypatch.setattr(seem_forest, "Trees", grow)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _, n=cores: range(n), raising=False)
        answers.append(np.hstack(StackedForest(9).fit(X, Y).predict_proba(X)).tolist())
    assert answers[0] == answers[1]


def test_after_ctrl_c_the_batches_that_are_waiting_are_not_grown(monkeypatch):
    begun = []

    def grow(grower, rows, y):
        begun.append(rows)
        if len(begun) == 1:
            raise KeyboardInterrupt
        return Trees(grower, rows, y)

    monkeypatch.setattr(seem_forest, "Trees", grow)
    monkeypatch.setattr(seem_forest, "BATCH", 1)  # a batch for each tree
    monkeypatch.setattr(seem_forest, "_THREADS", 1)
    with pytest.raises(KeyboardInterrupt):
        StackedForest(500).fit(*dataset())
    assert len(begun) < 500


def test_a_stored_forest_has_no_mask_of_trees_by_rows():
    X = np.arange(2000)[:, None] % 2
    assert len(pickle.dumps(StackedForest().fit(X, X))) < 100 * 2000 / 4


def test_the_forest_in_plain_loops(monkeypatch):
    monkeypatch.setattr("seem_forest._Forest.forget_rows", lambda forest: None)
    X, Y = dataset(80, K=(2, 3))
    X, T, Y = X[:60], X[60:], Y[:60]
    model = StackedForest(7).fit(X, Y)
    R, Q = (
        np.array(
            [np.interp(a, np.sort(x), np.arange(60) / 59) for a, x in zip(A.T, X.T, strict=True)]
        ).T
        for A in (X, T)
    )
    labels, votes, unseen_votes = np.c_[np.eye(2)[Y[:, 0]], np.eye(3)[Y[:, 1]]], [], []
    for trees, unseen in model._forest.batches:
        for root, out in enumerate(unseen):

            def leaf(x, node=root, trees=trees):
                while trees.feature[node] >= 0:
                    node = trees.children[node, int(x[trees.feature[node]] > trees.threshold[node])]
                return node

            leaves = np.array([leaf(x) for x in np.vstack([R, Q])])
            inside = [(leaves[:60] == own) & ~out for own in leaves]
            assert (~out).sum() == 38 and min(map(sum, inside)) == 2
            votes.append([labels[rows].mean(axis=0) for rows in inside])
            unseen_votes.append(out)
    votes, out = np.array(votes), np.array(unseen_votes)
    assert len(votes) == 7
    first = [
        votes[o, i].mean(axis=0) if o.any() else labels.mean(axis=0) for i, o in enumerate(out.T)
    ]
    P = votes[:, 60:].mean(axis=0)
    second = np.hstack(BR().fit(np.c_[R, first], Y).predict_proba(np.c_[Q, P]))
    assert_allclose(np.hstack(model.predict_proba(T)), (P + second) / 2, atol=1e-3)


def test_joint_answers_are_the_likeliest_vectors_seen():
    X, Y = dataset(300, K=(3,), noise=3)
    Y = np.eye(3, dtype=int)[Y[:, 0]] + [0, 5, 7]
    model, seen = StackedForest(10, joint=True).fit(X[:200], Y[:200]), np.unique(Y, axis=0)
    P = model.predict_proba(X[200:])
    chance = [np.prod([P[j][:, v[j] - Y[:, j].min()] for j in range(3)], axis=0) for v in seen]
    assert_array_equal(model.predict(X[200:]), seen[np.argmax(chance, axis=0)])
    assert (
        StackedForest(10).fit(X[:200], Y[:200]).predict(X[200:]) != model.predict(X[200:])
    ).any()


def test_joint_answers_among_thousands_of_vectors():
    X, Y = dataset(2500, K=(4,) * 8, noise=3)
    model, seen = StackedForest(2, joint=True).fit(X, Y), np.unique(Y, axis=0)
    log_p = [np.log(P)[:, y] for P, y in zip(model.predict_proba(-X), seen.T, strict=True)]
    assert_array_equal(model.predict(-X), seen[sum(log_p).argmax(axis=1)])


@pytest.mark.parametrize("trees", [1, 5])
@pytest.mark.parametrize("m", [1, 2, 3, 5])
def test_the_forest_takes_a_handful_of_rows(m, trees):
    X, Y = dataset()
    model = StackedForest(trees).fit(X[:m], Y[:m])
    assert all(set(y) <= set(seen) for y, seen in zip(model.predict(X).T, Y[:m].T, strict=True))


def test_ranks():
    assert_allclose(RankScale([1, 1, 3, 1000])([0, 2, 3, 1e9]), [0, 0.3, 0.6, 1])
    assert RankScale([7, 7])([0, 7, 8]).tolist() == [0, 0, 0]
