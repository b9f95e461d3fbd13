"""`compare` and its report."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import CLEAN, FLARE, learnable, slow_neighbors, text_of, write
from numpy.testing import assert_allclose

import metrics
import seem
import seem_report
from baselines import BR, ECC, Majority
from kram import KRAM
from mdknn import MDKNN
from seem import SEEM, LinearSVM
from seem_forest import StackedForest
from seem_io import load
from seem_report import compare


class Nearest:
    """A user's method: only `fit`, which returns nothing, and `predict`."""

    def fit(self, X, Y):
        self.X, self.Y = X, Y

    def predict(self, X):
        return self.Y[slow_neighbors(self.X, 1, X)[:, 0]].tolist()


def untimed(results):
    return [result | {"seconds": 0} for result in results]


def test_compare_in_plain_loops():
    data, mine = load(learnable("a.csv"), folds=4), Nearest()
    (result,) = compare({"mine": mine}, data).results
    for i, (train, test) in enumerate(data.folds):
        X = (data.cells - data.cells[train].min(axis=0)) / np.ptp(data.cells[train], axis=0)
        predicted = data.Y[train][slow_neighbors(X[train], 1, X[test])[:, 0]]
        for name, metric in metrics.METRICS.items():
            assert result[name][i] == metric(data.Y[test], predicted)
        for score, values in metrics.target_scores(data.Y[test], predicted).items():
            assert [result["targets"][name][score][i] for name in ("y_a", "y_b", "y_c")] == values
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
    assert untimed(json.loads(run(*argv, "--json").out)["results"]) == untimed(report.results)
    printed = [re.sub(r" +\d+\.\d\d\n", "\n", text) for text in (run(*argv).out, f"{report}\n")]
    assert printed[0] == printed[1] and "learner svm, k = 7, 1 partners" in printed[0]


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


def test_per_target(run):
    argv = [FLARE, "--method", "seem", "--folds", "3"]
    out, V = run(*argv, "--per-target").out, seem.cramers_v(load(FLARE).Y)
    results = json.loads(run(*argv, "--json", "--method", "seem,majority").out)["results"]
    for name in results[0]["targets"]:
        means = [np.mean(list(result["targets"][name].values()), axis=1) for result in results]
        assert "   ".join([name, *(f"{a:.3f} / {b:.3f}" for a, b in means)]) in out
    assert f"y_x_class   y_m_class {V[1, 2]:.3f}, y_c_class {V[0, 2]:.3f}" in out
    assert "balanced" not in run(*argv).out


def test_a_test_file_is_one_fold_and_claims_no_significance(run):
    write(CLEAN)
    write("y_level;city;y_kind;size\n-1,0;Zürich;None;1\n0;東京;new;2\n?;東京;None;3\n", "b.csv")
    out, err = run("a.csv", "--test", "b.csv")
    assert "24 training rows and 2 test rows" in out and not re.search("±|\\*|signif", out)
    assert "count as wrong: 'new' in 'y_kind'" in err and "b.csv, left out 1 of 3" in err
    results = json.loads(run("a.csv", "--test", "b.csv", "--json").out)["results"]
    assert (results[1]["hamming_score"], results[1]["first_method"]) == ([0.75], {})


def test_marks_counts_and_wilcoxon(run):
    files = [learnable(f"{seed}.csv", seed) for seed in range(6)]
    lines = run(*files, "--method", "br,majority", "--folds", "5").out.splitlines()
    rivals = [line for line in lines if line.startswith("majority")]
    assert [line.count("*") for line in rivals[:6]] == [3] * 6
    assert rivals[6].split() == ["majority", "6/0/0", "6/0/0", "6/0/0", "18/0/0"]
    assert rivals[7].count("win [p = 3.12e-02]") == 3
    assert run(files[0], "--method", "majority,br").out.splitlines()[6].count(" o ") == 3


@pytest.mark.parametrize(("lead", "outcome"), [(0.75, "tie"), (0.76, "win"), (-0.76, "loss")])
def test_the_level_of_significance(lead, outcome):
    def scored(scores):
        return seem_report._Run(None, dict.fromkeys(metrics.METRICS, scores), [{}] * 10)

    differences = np.array([1, -1] * 5) + lead  # t = 3 lead, and 2.262 is the critical value
    assert set(seem_report._versus(scored(differences), scored([0] * 10)).values()) == {outcome}


def test_a_refused_method_lets_the_others_finish(run):
    X = np.random.default_rng(0).integers(90, size=(5000, 5))
    write(text_of([["a", "b", "c", "y_a", "y_b"], *X.tolist()]))
    argv = ["a.csv", "--learner", "svm", "--folds", "5", "--method"]
    out, err = run(*argv, "cp,majority", "--json")
    assert "cp was not run" in err and "memory" in err
    assert [[r["method"] for r in part] for part in json.loads(out).values()] == [
        ["majority"],
        ["cp"],
    ]
    assert "N/A" in run(*argv, "cp", status=2).out


@pytest.mark.parametrize(("k", "label"), [("10", "majority"), ("3,5", "k")])
def test_plot_keeps_names_as_text(k, label, run):
    pytest.importorskip("matplotlib")
    run(write(CLEAN, "$x_{^$ <é>.csv"), "-k", k, "--folds", "2", "--plot", "a.svg")
    picture = Path("a.svg").read_text("utf-8")
    assert ">$x_{^$ &lt;é&gt;</text>" in picture and f">{label}</text>" in picture


@pytest.mark.parametrize("k", ["5", "5,9"])
def test_the_plot_shows_the_reports_numbers(k, run, monkeypatch):
    axes, drawn = pytest.importorskip("matplotlib.axes").Axes, []
    monkeypatch.setattr(axes, "errorbar", lambda self, x, *bars, **style: drawn.append(bars))
    monkeypatch.setattr(axes, "legend", lambda self, **style: None)
    out = run(learnable("a.csv"), "--method", "seem", "-k", k, "--json", "--plot", "a.png").out
    for bars, metric in zip(drawn, metrics.METRICS, strict=True):
        scores = [result[metric] for result in json.loads(out)["results"]]
        assert_allclose(np.ravel(bars), np.r_[np.mean(scores, 1), np.std(scores, 1, ddof=1)])
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
