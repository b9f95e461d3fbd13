"""The metrics, cross-validation and the significance tests."""

import numpy as np
import pytest
from helpers import dataset, peak_bytes, slow_even_folds, slow_folds

import metrics
from baselines import BR, Majority
from kram import KRAM
from seem import SEEM
from seem_io import load
from seem_report import compare


def test_metrics():
    true = [["a", 1, True]] * 5
    predicted = [["a", 1, True], ["b", 1, True], ["b", 2, True], ["b", 2, False], ["a", 3, True]]
    scores = [metric(true, predicted) for metric in metrics.METRICS.values()]
    assert scores == pytest.approx([8 / 15, 1 / 5, 3 / 5])


def test_target_scores():
    true, predicted = [["a", 1]] * 3 + [["b", 1]], [["a", 1], ["a", 2], ["c", 2], ["b", 2]]
    assert metrics.target_scores(true, predicted) == {
        "accuracy": [0.75, 0.25],
        "balanced_accuracy": [pytest.approx(5 / 6), 0.25],
    }


@pytest.mark.parametrize("metric", [*metrics.METRICS.values(), metrics.target_scores])
def test_labels_that_cannot_be_compared(metric):
    Y = dataset()[1]
    for other, words in [
        (Y[:1], "shape"),
        (Y[:, :1], "shape"),
        (Y.astype(str), "text with numbers"),
        (np.where(Y == 3, np.nan, Y), "missing"),
        (np.ma.masked_equal(Y, 3), "missing"),
    ]:
        for pair in [(Y, other), (other, Y)]:
            with pytest.raises(ValueError, match=words):
                metric(*pair)


def test_frames_and_sparse_labels():
    frame = pytest.importorskip("pandas").DataFrame(dataset()[1], columns=list("abcd"))
    assert metrics.hamming_score(frame, frame) == 1
    with pytest.raises(ValueError, match="in that order"):
        metrics.hamming_score(frame, frame[list("bacd")])
    with pytest.raises(ValueError, match=r"Y_pred\[0, 'c'\] is missing"):
        metrics.hamming_score(frame, frame.assign(c=None))
    with pytest.raises(ValueError, match="toarray.*sparse_output=False"):
        metrics.hamming_score(pytest.importorskip("scipy.sparse").csr_matrix(frame), frame)


def test_cross_validation_holds_each_row_out_once():
    folds = []

    class Spy(Majority):
        def fit(self, X, Y):
            self.train = X[:, 0].tolist()
            return super().fit(X, Y)

        def predict(self, X):
            folds.append((self.train, X[:, 0].tolist()))
            return super().predict(X)

    metrics.cross_validate(Spy(), np.arange(23)[:, None], [0] * 23, 5)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(23))
    assert all(sorted([*a, *b]) == list(range(23)) and len(b) in (4, 5) for a, b in folds)
    scores = metrics.cross_validate(Majority(), [[0]] * 4, ["a", "a", "a", "b"], 4)
    assert sorted(scores["exact_match"]) == [0, 1, 1, 1]


def test_cross_validation_holds_one_fold_at_a_time():
    class Zero:
        def fit(self, X, Y):
            pass

        def predict(self, X):
            return [[0]] * len(X)

    X, Y = dataset(500, 1, K=(2,))
    assert peak_bytes(lambda: metrics.cross_validate(Zero(), X, Y, 500)) < 500 * 500 * 8 / 4


def test_a_splitter_gives_its_folds():
    splitters = pytest.importorskip("sklearn.model_selection")
    X, Y = dataset(noise=1)
    for splitter, labels in [(splitters.KFold(3), Y), (splitters.StratifiedKFold(4), Y[:, 0])]:
        expected = metrics.cross_validate(BR(), X, labels, list(splitter.split(X, labels)))
        assert metrics.cross_validate(BR(), X, labels, splitter) == expected


def test_cross_validation_in_plain_loops():
    (X, Y), model = dataset(noise=1), BR()
    folds = slow_even_folds(Y, 3, 5)
    answers = [(Y[test], BR().fit(X[train], Y[train]).predict(X[test])) for train, test in folds]
    expected = {name: [f(*pair) for pair in answers] for name, f in metrics.METRICS.items()}
    masks = [[np.isin(np.arange(120), rows) for rows in fold] for fold in folds]
    for given in (3, folds, masks, np.array(masks, int), [[m.tolist() for m in f] for f in masks]):
        assert metrics.cross_validate(model, X.tolist(), Y, given, 5) == expected
    assert metrics.cross_validate(model, X, Y, 3) != expected
    assert not hasattr(model, "n_features_in_")
    for bad in (1, 121, [([0], [200])], [[0]], "3", [(["a"] * 120, [0])]):
        with pytest.raises(ValueError, match="fold"):
            metrics.cross_validate(model, X, Y, bad)


@pytest.mark.parametrize("n", [2, 3, 6, 10, 20, 51])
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


def test_rounding_makes_and_breaks_no_tie():
    a, b = np.array([84, 70, 60, 93, 84, 93, 89]), np.array([82, 67, 59, 94, 82, 91, 88])
    assert metrics.wilcoxon(a / 100, b / 100) == metrics.wilcoxon(a, b)
    for test in (metrics.wilcoxon, metrics.paired_t_test):
        assert test([0.1 + 0.2] * 9, [0.3] * 9) == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"groups": [0] * 29}, "each of 30 rows"),
        ({"groups": [*range(29), None]}, r"groups\[29, 0\] is missing"),
        ({"groups": [0, 1] * 15}, "2 groups into 10 folds"),
        ({"groups": range(30), "folds": slow_folds(30, 3, 0)}, "given"),
        ({"shuffle": False, "folds": slow_folds(30, 3, 0)}, "given"),
    ],
)
def test_mistakes_with_groups(options, words):
    with pytest.raises(ValueError, match=words):
        metrics.cross_validate(Majority(), *dataset(30), **options)


@pytest.mark.parametrize(("model", "seed"), [("br", 0), (BR, 0), (BR(), 1.5)])
def test_a_bad_model_or_seed_is_a_value_error(model, seed):
    with pytest.raises(ValueError, match="model must|seed must"):
        metrics.cross_validate(model, *dataset(30), seed=seed)


def test_cross_validating_seem_holds_under_five_copies_of_a_wide_x():
    X = np.eye(40)[np.random.default_rng(0).integers(40, size=(3000, 15))].reshape(3000, -1)
    Y = X[:, [0, 40]]
    folds = slow_folds(3000, 10, 0)[:2]
    assert peak_bytes(lambda: metrics.cross_validate(SEEM(), X, Y, folds)) < 4.5 * X.nbytes


def test_a_pipeline_without_a_predictor_is_told_what_it_lacks():
    pytest.importorskip("sklearn")
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    X, Y = dataset(30)
    pipeline = make_pipeline(StandardScaler())
    for job in (
        lambda: metrics.cross_validate(pipeline, X, Y),
        lambda: compare({"mine": pipeline}, load({"x": X[:, 0], "y_a": Y[:, 0]})),
        lambda: BR(pipeline).fit(X, Y),
        lambda: KRAM(pipeline).fit(X, Y),
    ):
        with pytest.raises(
            ValueError, match="Pipeline has no predict.*classifier as its last step"
        ):
            job()


def test_a_splitter_gets_groups_of_any_kind():
    class Halves:
        def split(self, X, Y, groups):
            is_early = np.array([site == 0 for site, _ in groups])
            yield is_early, ~is_early

    X, Y = dataset()
    groups = np.fromiter(((i % 2, i % 5) for i in range(len(X))), object)
    assert len(metrics.cross_validate(SEEM(), X, Y, Halves(), groups=groups)["exact_match"]) == 1
