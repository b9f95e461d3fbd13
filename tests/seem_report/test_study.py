"""`compare`."""

import itertools
import json
import re
import sys

import numpy as np
import pytest
from helpers import CLEAN, Centroid, Nearest, dataset, learnable, slow_folds, text_of, write

import metrics
import textbook
from baselines import BR, ECC, Majority
from kram import KRAM
from mdknn import MDKNN
from seem import SEEM, LinearSVM
from seem_forest import StackedForest
from seem_io import load
from seem_report import compare


def untimed(results):
    return [result | {"seconds": 0} for result in results]


def test_compare_in_plain_loops():
    data, mine = load(learnable("a.csv"), folds=4), Nearest()
    (result,) = compare({"mine": mine}, data).results
    answers = np.empty_like(data.Y)
    for i, (train, test) in enumerate(data.folds):
        X = (data.cells - data.cells[train].min(axis=0)) / np.ptp(data.cells[train], axis=0)
        predicted = data.Y[train][textbook.neighbors(X[train], 1, X[test])[:, 0]]
        for name, metric in metrics.METRICS.items():
            assert result[name][i] == metric(data.Y[test], predicted)
        for score, values in metrics.target_scores(data.Y[test], predicted).items():
            assert [result["targets"][name][score][i] for name in ("y_a", "y_b", "y_c")] == values
        answers[test] = predicted
    pooled = [target["pooled_balanced_accuracy"] for target in result["targets"].values()]
    assert pooled == pytest.approx(metrics.target_scores(data.Y, answers)["balanced_accuracy"])
    assert not vars(mine)


def test_the_encoding_never_sees_a_test_row():
    ranges = []

    class Spy(Majority):
        def fit(self, X, Y):
            ranges.append([*X.min(axis=0), *X.max(axis=0)])
            return super().fit(X, Y)

    compare({"spy": Spy()}, load(learnable("a.csv")))
    assert ranges == [[0, 0, 0, 1, 1, 1]] * 10


def test_the_forest_is_told_of_gaps():
    x = np.r_[[np.nan] * 30, [0] * 30, [-1, 1] * 30]  # the mean, which fills a gap, is a value too
    write(text_of([["x", "y_a"], *([a, np.isnan(a)] for a in x)]))
    data = load("a.csv", test="a.csv")
    assert compare({"forest": StackedForest(10)}, data).results[0]["exact_match"] == [1]


def test_python_and_the_command_line_agree(run):
    files, svm = [learnable("a.csv"), learnable("b.csv", 1)], LinearSVM(seed=4)
    methods = {"mdknn": MDKNN(svm, 7, 1), "ecc": ECC(svm, seed=4), "kram": KRAM(BR(svm), 7)}
    methods["forest"] = StackedForest(seed=4, joint=True)
    report = compare(methods, [load(name, folds=2, seed=4, scale="rank") for name in files])
    argv = "-k 7 --partners 1 --learner svm --folds 2 --seed 4 --scale rank --joint --method"
    argv = [*files, *argv.split(), ",".join(methods)]
    results = json.loads(run(*argv, "--json").out)["results"]
    for result, own in zip(untimed(results), untimed(report.results), strict=True):
        assert result == own | {"learner": "svm", "k": 7}  # the command line repeats its options
    printed = [re.sub(r" +\d+\.\d\d\n", "\n", text) for text in (run(*argv).out, f"{report}\n")]
    assert printed[0] == printed[1] and "learner svm, k = 7, 1 partner\n" in printed[0]


def test_compare_refuses_what_it_cannot_run():
    class Short(Nearest):
        def predict(self, X):
            return self.Y[: len(X), :1]

    data = load(learnable("a.csv"))
    for methods, sets, words in [
        ({"a": SEEM}, data, "object with fit"),
        ([SEEM()], data, "dict"),
        ({"a": SEEM()}, "a.csv", "load"),
        ({"short": Short()}, data, "a.csv: short: .*shape"),
    ]:
        with pytest.raises(ValueError, match=words):
            compare(methods, sets)
    for options, words in [({"scale": "log"}, "scale"), ({"folds": 2, "test": "a.csv"}, "--folds")]:
        with pytest.raises(ValueError, match=words):
            load("a.csv", **options)


def test_a_test_file_is_one_fold_and_claims_no_significance(run):
    write(CLEAN)
    write("y_level;city;y_kind;size\n-1,0;Zürich;None;1\n0;東京;new;2\n?;東京;None;3\n", "b.csv")
    out, err = run("a.csv", "--labelled-only", "--test", "b.csv")
    assert "24 training rows and 2 test rows" in out and not re.search("±|\\*|signif", out)
    assert "count as wrong: 'new' in 'y_kind'" in err and "b.csv, left out 1 of 3" in err
    results = json.loads(run("a.csv", "--labelled-only", "--test", "b.csv", "--json").out)[
        "results"
    ]
    assert (results[1]["hamming_score"], results[1]["first_method"]) == ([0.75], {})


class Errs(Nearest):
    """Answers 0, but for the rows that one column of X marks."""

    def __init__(self, column):
        self.column = column

    def predict(self, X):
        return X[:, [self.column]].astype(int).astype(str)


@pytest.mark.parametrize(("lead", "outcome"), [(15, "tie"), (16, "win"), (-16, "loss")])
def test_the_level_of_significance(lead, outcome):
    errors = [(50, 50 + lead + swing) for swing in [20, -20] * 5]  # t = 0.15 lead, against 2.262
    rows = [[f, int(i < a), int(i < b), 0] for f, (a, b) in enumerate(errors) for i in range(100)]
    data = load(write(text_of([["fold", "a", "b", "y_a"], *rows])), folds="fold")
    results = compare({"a": Errs(0), "b": Errs(1)}, data).results
    assert results[1]["first_method"]["hamming_score"] == outcome


def test_a_dict_names_files_and_pairs_and_x_is_used_as_given():
    X, Y = dataset(60)
    X *= [1, 1000, 1, 1, 1]  # scaling would change the neighbours
    data = load(learnable("a.csv"))
    report = compare({"mine": Nearest()}, {"toy": (X, Y), "flat": (X, Y[:, 0]), "file": data})
    toy, flat, file = report.results
    assert [result["data"] for result in report.results] == ["toy", "flat", "file"]
    assert toy.items() >= metrics.cross_validate(Nearest(), X, Y).items()
    assert flat.items() >= metrics.cross_validate(Nearest(), X, Y[:, 0]).items()
    assert "flat: 60 rows, 5 features, 1 target\n" in str(report)
    assert file["exact_match"] == compare({"mine": Nearest()}, data).results[0]["exact_match"]
    assert "toy: 60 rows, 5 features, 4 targets" in report.text(per_target=True)
    for bad, words in [(X, "pair"), ((X[1:], Y), "60 rows"), ((X[:5], Y[:5]), "5 rows into 10")]:
        with pytest.raises(ValueError, match=f"toy: .*{words}"):
            compare({"mine": Nearest()}, {"toy": bad})


def test_frames_reach_a_method_as_frames_and_lend_their_names():
    pd = pytest.importorskip("pandas")

    class ByName(Nearest):
        def predict(self, X):
            return (X[["side"]] == "left").to_numpy()

    X = pd.DataFrame({"side": ["left", "right"] * 30, "gaps": np.nan}, index=range(60, 0, -1))
    Y = pd.DataFrame({"is_left": X.side == "left"})
    report = compare({"mine": ByName()}, {"toy": (X, Y)}, importance=True)
    importance = report.results[0]["importance"]
    assert importance == {"side": {"is_left": pytest.approx(0.5, abs=0.06)}, "gaps": {"is_left": 0}}
    assert "majority" in report.text(per_target=True)


def test_compare_shows_progress_on_a_terminal(capsys, monkeypatch):
    compare({"br": BR()}, {"toy": dataset(30)})
    assert not capsys.readouterr().err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    compare({"br": BR()}, {"toy": dataset(30)})
    err = capsys.readouterr().err
    assert "toy: br, fold 10 of 10" in err and err.endswith(" " * 79 + "\r")


def test_a_refused_method_lets_the_others_finish(run):
    X = np.random.default_rng(0).integers(90, size=(5000, 5))
    write(text_of([["a", "b", "c", "y_a", "y_b"], *X.tolist()]))
    argv = ["a.csv", "--learner", "svm", "--folds", "5", "--method"]
    out, err = run(*argv, "cp,majority", "--json")
    assert "cp was not run" in err and "memory" in err
    assert [[r["method"] for r in part] for part in json.loads(out).values()] == [
        ["majority"],
        ["cp"],
        [],
    ]
    assert "N/A" in run(*argv, "cp", status=2).out


def both_loops(model, X, Y, folds=3):
    """The Hamming scores of `cross_validate` and of `compare`, as two jobs."""
    return [
        lambda: metrics.cross_validate(model, X, Y, folds)["hamming_score"],
        lambda: compare({"mine": model}, {"toy": (X, Y, folds)}).results[0]["hamming_score"],
    ]


def test_both_loops_forget_what_a_model_had_learnt():
    class Stubborn(Nearest):
        def get_params(self, deep=True):
            return {}

        def fit(self, X, Y):
            return self if hasattr(self, "X") else super().fit(X, Y)

    X, Y = dataset()
    model = Stubborn()
    model.fit(X, Y)
    for job in both_loops(model, X, Y):
        assert job() == metrics.cross_validate(Nearest(), X, Y, 3)["hamming_score"]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_both_loops_keep_types_and_match_answers_by_name(library):
    frame = pytest.importorskip(library).DataFrame
    big = 2**60 + 1  # no float holds it

    class Backwards:
        def fit(self, X, Y):
            assert [str(kind).lower() for kind in Y.dtypes] == ["int64", "float64"]

        def predict(self, X):
            return frame({"v": (X["b"].to_numpy() > 0) * 1.0, "u": (X["a"].to_numpy() > 0) * big})

    a, b = dataset(30, 2)[0].T
    X, Y = frame({"a": a, "b": b}), frame({"u": (a > 0) * big, "v": (b > 0) * 1.0})
    assert [job() for job in both_loops(Backwards(), X, Y)] == [[1, 1, 1]] * 2
    assert BR().fit(X, Y).classes_[0].tolist() == [0, big]
    (result,) = compare({"mine": Backwards()}, {"toy": (X, Y)}, importance=True).results
    assert result["importance"]["a"] == {"u": pytest.approx(0.5, abs=0.1), "v": 0}


def test_compare_gives_other_labels_as_an_array():
    pd = pytest.importorskip("pandas")
    X, Y = dataset(30, K=(2, 2))
    for labels in (pd.DataFrame(Y), pd.DataFrame({"u": Y[:, 0], "v": Y[:, 1].astype(str)})):
        assert both_loops(Nearest(), X, labels)[1]() == both_loops(Nearest(), X, Y)[0]()


@pytest.mark.parametrize("row", [0, 17, 29])
def test_both_loops_name_a_bad_row_by_its_number_in_x(row):
    X, Y = dataset(30)
    gap = np.where(np.arange(30) == row, np.nan, 0)[:, None]
    for name, jobs in [("X", both_loops(BR(), X + gap, Y)), ("Y", both_loops(BR(), X, Y + gap))]:
        for job in jobs:
            with pytest.raises(ValueError, match=rf"{name}\[{row}, 0\] is missing"):
                job()


@pytest.mark.parametrize("folds", [[], iter([]), [([0, 1], [])], [([], [0, 1])]])
def test_both_loops_refuse_folds_that_are_empty_or_used_up(folds):
    for job in both_loops(Majority(), *dataset(30), folds):
        with pytest.raises(ValueError, match="used up|both to train on and to test"):
            job()


def test_every_method_gets_the_folds_of_one_generator():
    X, Y = dataset(30)
    report = compare({"a": BR(), "b": BR()}, {"toy": (X, Y, iter(slow_folds(30, 3, 1)))})
    expected = metrics.cross_validate(BR(), X, Y, slow_folds(30, 3, 1))["exact_match"]
    assert [result["exact_match"] for result in report.results] == [expected] * 2


def test_no_method_is_given_anothers_settings():
    methods = {"seem": SEEM(LinearSVM(), k=3), "br": BR(), "mine": Nearest()}
    results = compare(methods, {"toy": (*dataset(30), 2)}).results
    assert [(r["learner"], r["k"]) for r in results] == [("svm", 3), ("lr", 10), ("lr", 10)]


def test_writing_a_report_fits_nothing(monkeypatch):
    report = compare({"br": BR()}, {"toy": dataset(30)})
    monkeypatch.setattr(Majority, "fit", lambda *_: pytest.fail("it was fitted"))
    assert "majority" in report.text(per_target=True)


def test_with_a_test_file_the_heading_counts_each_files_rows():
    data = load(write(CLEAN), test=write("".join(CLEAN.splitlines(True)[:3]), "b.csv"))
    heading = str(compare({"br": BR()}, data)).splitlines()[0]
    assert heading.startswith("a: 24 rows,") and heading.endswith("2 more rows from a test file")


def test_fractions_as_labels_can_be_reported_for_each_target():
    X, Y = dataset(30, K=(2, 3))
    halves, whole = (compare({"m": Nearest()}, {"toy": (X, y, 2)}) for y in (Y / 2, Y))
    assert halves.text(True).split("Accuracy")[1] == whole.text(True).split("Accuracy")[1]


def test_numbers_in_a_list_stay_numbers_beside_text():
    class ByNumber(Nearest):
        def predict(self, X):
            return [[int(row[0] > 0)] for row in X]

    X = [[x, "word"] for x in dataset(30)[0][:, 0].tolist()]
    Y = [[int(row[0] > 0)] for row in X]
    assert [job() for job in both_loops(ByNumber(), X, Y)] == [[1, 1, 1]] * 2


def test_each_fold_weighs_as_much_as_its_rows():
    """Three wrong rows of 603, all in a fold of their own."""
    fold_of = np.arange(4).repeat([300, 200, 100, 3])
    folds = [(fold_of != f, fold_of == f) for f in range(4)]
    report = compare({"m": Majority()}, {"toy": (np.zeros((603, 1)), fold_of == 3, folds)})
    assert report.results[0]["test_rows"] == [300, 200, 100, 3]
    assert re.search(r"\nm +0\.995 ", str(report))


def test_the_marks_weigh_the_folds_as_the_means_do():
    """b is right on each of nine lone rows, and a on the fold that holds nearly all of them."""
    fold_of = np.r_[np.arange(9), [9] * 500]
    X = np.c_[fold_of < 9, fold_of == 9]
    folds = [(fold_of != f, fold_of == f) for f in range(10)]
    report = compare({"a": Errs(0), "b": Errs(1)}, {"toy": (X, ["0"] * 509, folds)})
    assert report.results[1]["first_method"]["hamming_score"] == "tie"


def test_both_loops_refuse_a_fold_that_trains_on_its_test_rows():
    for job in both_loops(BR(), *dataset(30), [(range(20), range(20, 30)), (range(21), [20])]):
        with pytest.raises(ValueError, match="fold 2 trains on some of its test rows"):
            job()


def test_impossible_sizes_are_refused_before_any_fit(monkeypatch):
    monkeypatch.setattr(BR, "fit", lambda *_: pytest.fail("it was fitted"))
    X, Y = dataset(30)
    small = X, Y, slow_folds(30, 10, 0)
    for method in (SEEM(k=27), MDKNN(k=27), KRAM(k=27)):
        with pytest.raises(ValueError, match="small: late: k = 27 needs 28 .* only 27"):
            compare({"br": BR(), "late": method}, {"large": dataset(), "small": small})
    with pytest.raises(ValueError, match="100,128 pairs.*--partners"):
        compare({"br": BR(), "late": MDKNN()}, {"wide": (X, np.tile(Y, 112))})


def test_a_forest_inside_a_pipeline_is_told_of_gaps_too():
    make_pipeline = pytest.importorskip("sklearn.pipeline").make_pipeline
    x = np.r_[[np.nan] * 30, [0] * 30, [-1, 1] * 30]
    data = load(write(text_of([["x", "y_a"], *([a, np.isnan(a)] for a in x)])), test="a.csv")
    (result,) = compare({"piped": make_pipeline(StackedForest(10))}, data).results
    assert result["exact_match"] == [1]


def test_the_seconds_are_those_of_all_the_folds(monkeypatch):
    monkeypatch.setattr("metrics.time.perf_counter", itertools.count().__next__)
    assert compare({"m": Majority()}, {"toy": (*dataset(30), 3)}).results[0]["seconds"] == 3


def test_another_librarys_learner_does_not_go_by_our_name():
    theirs = type("LogisticRegression", (Centroid,), {})
    (result,) = compare({"br": BR(theirs())}, {"toy": (*dataset(), 2)}).results
    assert result["learner"] == "LogisticRegression"


@pytest.mark.filterwarnings("ignore:A column-vector y")
def test_a_model_that_has_predict_only_after_fit_is_taken():
    ensemble = pytest.importorskip("sklearn.ensemble")
    X, Y = dataset(60, noise=0)
    model = ensemble.StackingClassifier(
        [("nearest", ensemble.ExtraTreesClassifier(3, random_state=0))], cv=2
    )
    assert not hasattr(model, "predict")
    assert min(metrics.cross_validate(model, X, Y[:, 1], 2)["hamming_score"]) > 0.3
    assert len(compare({"stack": model}, {"toy": (X, Y[:, 1], 2)}).results) == 1
