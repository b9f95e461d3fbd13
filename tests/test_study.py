"""`compare` and its report."""

import csv
import itertools
import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import CLEAN, FLARE, dataset, learnable, text_of, write
from numpy.testing import assert_allclose

import metrics
import seem
import textbook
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
        return self.Y[textbook.neighbors(self.X, 1, X)[:, 0]].tolist()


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
        pooled = [result["targets"][name]["pooled_balanced_accuracy"] for result in results]
        assert re.search(rf"{name} .* / {pooled[0]:.3f} .* / {pooled[1]:.3f}\n", out)
    majority = [target["pooled_balanced_accuracy"] for target in results[1]["targets"].values()]
    assert majority == pytest.approx([1 / 3, 1 / 4, 1 / 2])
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


def test_the_header_names_only_the_settings_in_use(run):
    for methods, settings in [
        ("forest,majority,gmml", ""),
        ("br,stack,vote", ", learner lr"),
        ("forest,kram", ", learner lr, k = 10"),
    ]:
        out = run(write(CLEAN), "--folds", "2", "--method", methods).out
        assert out.splitlines()[2] == "2-fold cross-validation" + settings
    assert "cross-validation\n" in str(compare({"mine": Nearest()}, load("a.csv")))
    assert "learner lr, k = 3\n" in str(compare({"kram": KRAM(k=3)}, load("a.csv")))


def test_a_dict_names_files_and_pairs_and_x_is_used_as_given():
    X, Y = dataset(60)
    X *= [1, 1000, 1, 1, 1]  # scaling would change the neighbours
    data = load(learnable("a.csv"))
    report = compare({"mine": Nearest()}, {"toy": (X, Y), "flat": (X, Y[:, 0]), "file": data})
    toy, flat, file = report.results
    assert [result["data"] for result in report.results] == ["toy", "flat", "file"]
    assert toy.items() >= metrics.cross_validate(Nearest(), X, Y).items()
    assert flat["targets"]["y1"] == toy["targets"]["y1"]
    assert file["exact_match"] == compare({"mine": Nearest()}, data).results[0]["exact_match"]
    assert "toy: 60 rows, 5 features, 4 targets" in report.text(per_target=True)
    for bad, words in [(X, "pair"), ((X[1:], Y), "60 rows"), ((X[:5], Y[:5]), "too few")]:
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


# ----------------------------------------------------------------------------------- Importance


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


# --------------------------------------------------------------------------- Tables for a paper


def test_the_tables_hold_the_reports_figures_marks_and_best(run):
    argv = [learnable("a.csv"), learnable("b.csv", 1), "--method", "br,majority", "--folds", "4"]
    results = json.loads(run(*argv, "--json", "-o", "t.csv").out)["results"]
    printed = run(*argv, "-o", "t.tex").out
    run(*argv, "-o", "t.MD")
    latex, markdown = Path("t.tex").read_text("utf-8"), Path("t.MD").read_text("utf-8")
    with open("t.csv", newline="") as file:
        rows = {(r["data"], r["method"], r["metric"]): r for r in csv.DictReader(file)}
    assert len(rows) == 2 * 2 * 3 and latex.count(r"\toprule") == markdown.count("| Data set") == 3
    for metric, pair in itertools.product(metrics.METRICS, [results[:2], results[2:]]):
        name = pair[0]["data"]
        figures = [(np.mean(r[metric]), np.std(r[metric], ddof=1)) for r in pair]
        br, majority = (f"{mean:.3f} ± {std:.3f}" for mean, std in figures)
        assert f"| {name} | **{br}** | {majority} • |" in markdown
        assert (
            rf"{name} & \textbf{{{br}}} & {majority} $\bullet$ \\".replace(" ± ", r"\,$\pm$\,")
            in latex
        )
        assert f"{br} best" in printed and f"{majority} *  " in printed
        for method, own, marks in zip(
            ("br", "majority"), figures, (["", "True"], ["win", "False"]), strict=True
        ):
            row = list(rows[name, method, metric].values())
            assert (tuple(map(float, row[3:5])), row[5:]) == (own, marks)


def test_names_stay_text_in_each_table():
    name = "=a_b|c&d%*[x]\\<i>--\n"
    report = compare({name: Majority(), "br": BR()}, {name: dataset(30)})
    for suffix in (".tex", ".md", ".csv"):
        report.write("t" + suffix)
    latex = r"=a\_b\textbar{}c\&d\%{*}{[}x]\textbackslash{}\textless{}i\textgreater{}{-}{}{-}{}"
    assert Path("t.tex").read_text("utf-8").count(latex + r"\textbackslash{}n") == 9
    assert Path("t.md").read_text("utf-8").count(r"=a\_b\|c\&d%\*\[x\]\\\<i\>--\\n") == 7
    with open("t.csv", newline="") as file:
        assert list(csv.reader(file))[1][:2] == ["'" + name] * 2
    with pytest.raises(ValueError, match=".tex or .md or .csv"):
        report.write("t.docx")


def test_a_table_of_one_fold_claims_no_deviation_and_shows_a_refusal():
    class Greedy(Nearest):
        def fit(self, X, Y):
            raise MemoryError

    report = compare({"br": BR(), "greedy": Greedy()}, load(write(CLEAN), test="a.csv"))
    report.write("t.md"), report.write("t.csv")
    assert re.search(r"\| a \| \d\.\d{3} \| N/A \|", Path("t.md").read_text("utf-8"))
    assert "a,greedy,exact_match,,,,False" in Path("t.csv").read_text()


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
