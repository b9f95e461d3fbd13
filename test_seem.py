"""The papers as tests: their worked examples, and each method beside its plainest form.

That is textbook.py for SEEM and MD-KNN, and plain loops for the others.
"""

import itertools
from unittest import mock

import numpy as np
import pytest
from helpers import LEARNERS, Centroid, commonest, dataset
from numpy.testing import assert_allclose, assert_array_equal

import seem
import textbook
from baselines import BR, CP, ECC, ESC, GMML, PAIR, STACK, VOTE, Majority
from kram import KRAM
from mdknn import MDKNN, ThreeSteps
from seem import SEEM, LogisticRegression
from seem_cart import CART

# ------------------------------------------------------------------------------ SEEM and MD-KNN


def test_example_1():
    phi = seem.Phi(np.array(list(itertools.product(range(3), range(2)))))
    assert (phi.codes + 1).tolist() == [1, 2, 3, 4, 5, 6]
    assert (phi.inverse[6 - 1] + 1).tolist() == [3, 2]
    assert SEEM().fit(*dataset()).pairs_ == [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]


def test_example_2():
    X, Y = dataset()
    algorithm = seem.Algorithm1(X, Y, each_with(Centroid), 10, [(0, 1), (2, 3)])
    Z = next(algorithm.Z(X[:1], [np.array([[0, 2, 0]])], [np.array([[0.8, 0.9, 0.6]])]))
    assert Z.tolist() == [[+0.8, -0.8, -0.8, -0.9, -0.9, +0.9, +0.6, -0.6, -0.6]]


def each_with(learner):
    """The paper's L."""
    return lambda X, targets: [learner().fit(X, y) for y in targets]


def test_phi_numbers_only_observed_combinations_without_overflow():
    Y = np.random.default_rng(0).integers(50, size=(30, 40))[[*range(30), 0, 1]]
    phi = seem.Phi(Y)
    assert len(phi.inverse) == 30
    assert_array_equal(phi.inverse[phi.codes], Y)


def as_a_function(learner):
    """One of our learners, as the textbook takes one."""
    return lambda X, y: learner().fit(X, y).predict


def random_problem(seed):
    """Training rows, labels, new rows and k. Odd seeds give tied distances."""
    rng = np.random.default_rng(seed)
    K = rng.integers(2, 5, size=rng.integers(2, 5))
    X, Y = dataset(140, rng.integers(2, 7), K, noise=0.7, seed=seed)
    X = np.round(X) if seed % 2 else X
    return X[:90], Y[:90], X[90:], int(rng.integers(1, 12))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("learner", [*LEARNERS, Centroid])
@pytest.mark.parametrize(("method", "plain"), [(SEEM, textbook.seem), (MDKNN, textbook.mdknn)])
def test_the_methods_give_the_textbooks_labels(method, plain, learner, seed):
    X, Y, X_new, k = random_problem(seed)
    expected = plain(X, Y, X_new, as_a_function(learner), k)
    assert_array_equal(method(learner(), k).fit(X, Y).predict(X_new), expected)


def test_br_gives_the_textbooks_labels():
    X, Y, X_new, _ = random_problem(0)
    expected = textbook.br(X, Y, X_new, as_a_function(Centroid))
    assert_array_equal(BR(Centroid()).fit(X, Y).predict(X_new), expected)


def test_the_trace_has_what_the_textbook_gives_its_second_level():
    X, Y = dataset(100)
    X, T, Y = X[:90], X[90:], Y[:90] * 10 + 5
    asked = []

    def learner(X, y):
        def classifier(rows):
            asked.append(rows)
            return Centroid().fit(X, y).predict(rows)

        return classifier

    textbook.seem(X, Y, T, learner, k=7)
    trace = SEEM(Centroid(), k=7).fit(X, Y).trace(T)
    N = textbook.neighbors(X, 7, T)
    assert_array_equal(trace.neighbors, N)
    assert_allclose(trace.distances, np.linalg.norm(X[N] - T[:, None], axis=2))
    assert trace.partners == [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]]
    for j, Z in enumerate(asked[6:]):  # the first six classifiers are the pairs'
        zeta = Z.reshape(len(T), 3, -1)
        assert_array_equal(trace.Z[j], Z)
        assert_array_equal(trace.eta[j], zeta.max(axis=2))
        assert_array_equal(trace.labels[j], np.unique(Y[:, j])[zeta.argmax(axis=2)])


def test_stack_and_vote_answer_from_the_pairs_labels_alone():
    X, Y = dataset(140)
    labels = SEEM(Centroid()).fit(X[:90], Y[:90]).trace(X).labels
    stack, vote = (M(Centroid()).fit(X[:90], Y[:90]).predict(X[90:]) for M in (STACK, VOTE))
    for j, y in enumerate(Y[:90].T):
        Z = np.where(labels[j][:, :, None] == np.unique(y), 1, -1).reshape(140, -1)
        assert_array_equal(stack[:, j], Centroid().fit(Z[:90], y).predict(Z[90:]))
        assert vote[:, j].tolist() == [commonest(votes, y) for votes in labels[j][90:]]


def test_seems_probabilities_are_those_of_its_second_level():
    X, Y = dataset()
    second = []

    class Spy(LogisticRegression):
        def fit(self, X, y):
            second.append(self)
            return super().fit(X, y)

    model = SEEM(Spy()).fit(X, Y)
    for P, g, Z in zip(model.predict_proba(X), second[6:], model.trace(X).Z, strict=True):
        assert_allclose(P, g.predict_proba(Z))


def test_a_variant_replaces_one_step():
    class Scaled(seem.Algorithm1):
        def __init__(self, *arguments, factor):
            self.factor = factor
            super().__init__(*arguments)

        def delta(self, y_hat_j, K_j):
            return self.factor * super().delta(y_hat_j, K_j)

    class Mine(SEEM):
        def algorithm(self, *arguments):
            return Scaled(*arguments, factor=3)

    X, Y = dataset()
    assert_allclose(Mine().fit(X, Y).trace(X).Z[0], 3 * SEEM().fit(X, Y).trace(X).Z[0])


@pytest.mark.parametrize(("method", "steps"), [(SEEM, seem.Algorithm1), (MDKNN, ThreeSteps)])
def test_a_variant_replaces_the_search(method, steps):
    class FirstColumn:
        def __init__(self, X, k):
            self.X, self.k = X, k

        def of(self, queries=None):
            return first_column(self.X, self.k, queries)

    def first_column(X, k, queries=None):
        return seem.nearest_neighbors(X[:, :1], k, None if queries is None else queries[:, :1])

    class Steps(steps):
        def neighbors_in(self, X, Y, k):
            return FirstColumn(X, k)

    class Mine(method):
        algorithm = Steps

    X, Y, X_new, k = random_problem(0)
    plain = getattr(textbook, method.__name__.lower())
    usual = plain(X, Y, X_new, as_a_function(Centroid), k)
    with mock.patch.object(textbook, "neighbors", first_column):
        expected = plain(X, Y, X_new, as_a_function(Centroid), k)
    assert_array_equal(Mine(Centroid(), k).fit(X, Y).predict(X_new), expected)
    assert (expected != usual).any()


def test_eta_and_the_second_level_learn_from_training_y_hat():
    class Oracle(seem.Algorithm1):
        def training_y_hat(self, X, Y):
            return [np.tile(y[:, None], 3) for y in Y.T]

        def train_g(self, Z_j, y_j):
            assert_array_equal(Z_j, np.tile(2 * np.eye(y_j.max() + 1)[y_j] - 1, 3))
            return super().train_g(Z_j, y_j)

    class Mine(SEEM):
        algorithm = Oracle

    X, Y = dataset()
    assert (np.array(Mine().fit(X, Y).trace(X).eta) == 1).all()


def test_one_dimension_is_plain_multi_class():
    X, Y = dataset()
    plain = LogisticRegression().fit(X, Y[:, 0]).predict(X)
    for method in (SEEM, STACK, VOTE, BR, CP, PAIR):
        assert_array_equal(method().fit(X, Y[:, 0]).predict(X), plain)


# ------------------------------------------------------------------------------------ Baselines


def test_br_cp_pair_and_majority():
    X, Y = dataset()
    each = [Centroid().fit(X, y).predict(X) for y in Y.T]
    assert_array_equal(BR(Centroid()).fit(X, Y).predict(X).T, each)
    digits = [1000, 100, 10, 1]
    assert_array_equal(
        CP(Centroid()).fit(X, Y).predict(X) @ digits, Centroid().fit(X, Y @ digits).predict(X)
    )
    assert Majority().fit(X[:3], [[1, 5], [2, 5], [2, 6]]).predict(X[:1]).tolist() == [[2, 5]]


@pytest.mark.parametrize("seed", range(4))
def test_pair_is_cp_on_each_of_the_most_dependent_pairs(seed):
    rng = np.random.default_rng(seed)
    X = rng.random((120, 3))
    Y = rng.integers(4, size=(120, 3))[:, [0, 1, 2, 1, 0]]
    Y = np.where(rng.random(Y.shape) < 0.4, rng.integers(4, size=Y.shape), Y)
    predicted = PAIR(CART()).fit(X, Y).predict(X)
    for group in ([0, 4], [1, 3], [2]):
        assert_array_equal(predicted[:, group], CP(CART()).fit(X, Y[:, group]).predict(X))


@pytest.mark.parametrize("method", [STACK, VOTE])
def test_the_ablations_need_no_neighbours(method):
    X, Y = dataset(40)
    few = method(k=10).fit(X[:8], Y[:8])
    assert_array_equal(few.predict(X), method(k=1).fit(X[:8], Y[:8]).predict(X))
    trace = method(k=3).fit(X[:30], Y[:30]).trace(X[30:])
    assert trace.neighbors.shape == (10, 0)
    assert (np.array(trace.eta) == 1).all()


def chains_of(model, X, Y):
    """Fit the model; and for each of its classifiers, its inputs, its labels and itself."""
    fits = []

    class Spy(Centroid):
        def fit(self, X, y):
            fits.append((X, y, super().fit(X, y)))

    model.set_params(learner=Spy()).fit(X, Y)
    return fits


@pytest.mark.parametrize("members", [4, 10])
def test_ecc_in_plain_loops(members):
    X, Y = dataset(100, K=(2, 3, 4), noise=1)
    model, T = ECC(members=members), dataset(80, seed=1)[0]
    fits, votes, orders, samples = chains_of(model, X, Y), [], set(), set()
    assert len(fits) == 3 * members
    for member in range(members):
        chain = fits[3 * member : 3 * member + 3]
        rows = [X.tolist().index(x) for x in chain[0][0].tolist()]
        assert len(set(rows)) == len(rows) == 67
        order, said = [len(h.classes) - 2 for _, _, h in chain], {}
        for link, (inputs, y, h) in enumerate(chain):
            assert_array_equal(y, Y[rows, order[link]])
            assert_array_equal(inputs, np.c_[X[rows], Y[rows][:, order[:link]] + 1])
            said[order[link]] = h.predict(np.column_stack([T, *(y + 1 for y in said.values())]))
        votes.append([said[j] for j in range(3)])
        orders.add(tuple(order)), samples.add(frozenset(rows))
    assert len(orders) > 1 and len(samples) == members
    expected = [
        [commonest(v, y) for v, y in zip(row, Y.T, strict=True)] for row in np.array(votes).T
    ]
    assert model.predict(T).tolist() == expected


def test_esc_tests_errors_on_unseen_rows_and_chains_one_hot_predictions():
    X, Y = dataset(100, K=(3, 3), noise=0.2)
    fits = chains_of(ESC(members=1), X, Y)
    assert [inputs.shape for inputs, _, _ in fits] == [(45, 5), (45, 5), (67, 5), (67, 8)]
    (first, true, h), (second, _, _) = fits[2:]
    assert (h.predict(first) != true).any()
    assert_array_equal(second[:, 5:], np.eye(3)[h.predict(first)])


def groups_of_esc(wrong):
    """ESC's groups, as sets of dimensions, if BR errs where `wrong` says, each row in turn."""
    m, q = wrong.shape
    X = np.arange(m)[:, None]
    Y = np.random.default_rng(0).integers(2, size=(m, q))
    links, unseen = [], []

    class Erring:
        def fit(self, X, y):
            rows = X[:, 0].astype(int)
            self.dimensions = [
                j for j in range(q) if len({*zip(y, Y[rows, j], strict=True)}) == len({*y})
            ]
            links.append(self.dimensions)

        def predict(self, X):
            rows = X[:, 0].astype(int)
            unseen.append(rows)
            return (Y ^ wrong)[rows, self.dimensions[0]]

    ESC(Erring(), members=1).fit(X, Y)
    return sorted(links[q:]), wrong[unseen[0]]  # the first q classifiers are BR's


@pytest.mark.parametrize("seed", range(8))
def test_esc_takes_the_partition_with_most_dependence_within_groups(seed):
    rng = np.random.default_rng(seed)
    causes = rng.random((400, 4)) < 0.2
    wrong = (causes @ (rng.random((4, 5)) < 0.35)) ^ (rng.random((400, 5)) < 0.1)
    groups, seen = groups_of_esc(wrong)

    def dependence(r, s):
        a, b = seen[:, [r, s]].mean(axis=0)
        expected = len(seen) * np.array([(1 - a) * (1 - b), a * (1 - b) + b * (1 - a), a * b])
        counts = np.bincount(seen[:, [r, s]].sum(axis=1), minlength=3)
        return ((counts - expected) ** 2 / expected).sum() - 4.605

    pairs = {pair: dependence(*pair) for pair in itertools.combinations(range(5), 2)}

    def score(group):
        return sum(d if group[r] == group[s] else -d for (r, s), d in pairs.items())

    found = {j: g for g, group in enumerate(groups) for j in group}
    best = max(map(score, itertools.product(range(5), repeat=5)))
    assert score(found) == pytest.approx(best)


@pytest.mark.parametrize(
    ("model", "settings"),
    [(GMML(), (0.6, 0.5, 600, 20, 1)), (GMML(10, 0.7, 0.1, 4, 3), (10, 0.7, 0.1, 4, 3))],
)
def test_gmml_in_plain_loops(model, settings):
    linalg = pytest.importorskip("scipy.linalg")
    ridge, t, gamma, rivals, rounds = settings
    X, Y = dataset(60, K=(3, 3, 4), noise=1)
    A, Z = np.c_[X, np.ones(60)], np.hstack([np.eye(y.max() + 1)[y] for y in Y.T])
    W = np.linalg.solve(A.T @ A + ridge * np.eye(6), A.T @ Z)
    for _ in range(rounds):
        S, D = gamma * np.eye(10), gamma * np.eye(10)
        for p, z in zip(A @ W, Z, strict=True):
            S += np.outer(p - z, p - z)
            others = [v for v in np.unique(Z, axis=0) if (v != z).any()]
            for v in sorted(others, key=lambda v, p=p: ((p - v) ** 2).sum())[:rivals]:
                D += np.outer(p - v, p - v)
        M = np.linalg.inv(S) @ linalg.fractional_matrix_power(S @ D, t).real
        W = linalg.solve_sylvester(A.T @ A, ridge * np.linalg.inv(M), A.T @ Z)
    T = dataset(5000, seed=1)[0]  # so many that a small change in W changes some answer
    scores = np.hsplit(T @ W[:-1] + W[-1], [3, 6])
    assert_array_equal(model.fit(X, Y).predict(T).T, [P.argmax(axis=1) for P in scores])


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
        assert seem.cramers_v(Y)[r, s] == pytest.approx(contingency.association(table))


def test_cramers_v_takes_any_labels():
    V = seem.cramers_v([["a", 1, "x", 0], ["a", 2, "x", 0], ["b", 1, "y", 0], ["b", 2, "y", 0]])
    assert V.tolist() == [[1, 0, 1, 0], [0, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1]]


@pytest.mark.parametrize("weighted", [True, False])
def test_kram_in_plain_loops(weighted):
    X, Y = dataset(110, 3, K=(3, 2))
    X, T, Y = np.round(X[:80]), np.round(X[80:] * 2) / 2, Y[:80]  # many duplicate rows

    def augmented(rows, neighbors):
        for x, N in zip(rows, neighbors, strict=True):
            squared = ((X[N] - x) ** 2).sum(axis=1)
            w = 1 / squared if squared.all() else squared == 0
            w = w / w.sum() if weighted else np.ones(5)
            yield [*x, *(w[Y[N, j] == c].sum() for j in (0, 1) for c in range(3 - j))]

    plain = BR(LogisticRegression(3)).fit(list(augmented(X, textbook.neighbors(X, 5))), Y)
    model = KRAM(BR(LogisticRegression(3)), 5, weighted).fit(X, Y)
    queries = list(augmented(T, textbook.neighbors(X, 5, T)))
    assert_array_equal(model.predict(T), plain.predict(queries))
    assert_allclose(
        np.hstack(model.predict_proba(T)), np.hstack(plain.predict_proba(queries)), atol=1e-4
    )


def test_cp_breaks_ties_towards_the_combination_of_commoner_labels():
    Y = np.array([["c", "x"], ["a", "y"], ["b", "z"], ["b", "x"], ["b", "w"]])
    X = np.zeros((5, 1))  # one leaf, in which every combination is seen once
    assert CP(CART()).fit(X, Y).predict(X[:1]).tolist() == [["b", "x"]]
