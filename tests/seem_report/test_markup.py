"""The saved report."""

import csv
import itertools
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import CLEAN, Nearest, dataset, learnable, write

import metrics
from baselines import BR, Majority
from seem_io import load
from seem_report import compare


def test_the_tables_hold_the_reports_figures_marks_and_best(run):
    argv = [learnable("a.csv"), learnable("b.csv", 1), "--method", "br,majority", "--folds", "4"]
    results = json.loads(run(*argv, "--json", "-o", "t.csv").out)["results"]
    printed = run(*argv, "-o", "t.tex").out
    run(*argv, "-o", "t.MD")
    latex, markdown = Path("t.tex").read_text("utf-8"), Path("t.MD").read_text("utf-8")
    with open("t.csv", newline="") as file:
        rows = {(r["data"], r["method"], r["metric"]): r for r in csv.DictReader(file)}
    assert (
        len(rows) == 2 * 2 * 3 and latex.count("Data set & br") == markdown.count("set | br") == 4
    )
    for metric, pair in itertools.product(metrics.METRICS, [results[:2], results[2:]]):
        name = pair[0]["data"]
        figures = [
            (np.average(r[metric], 0, r["test_rows"]), np.std(r[metric], ddof=1)) for r in pair
        ]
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
    name = "=a_b|c&d%*[x]\\<i>---,,\n"
    latex = r"=a\_b\textbar{}c\&d\%{*}{[}x]\textbackslash{}\textless{}i\textgreater{}"
    latex += r"-{\kern0pt}-{\kern0pt}-,{\kern0pt},\textbackslash{}n"
    report = compare({name: Majority(), "br": BR()}, {name: dataset(30)})
    for suffix in (".tex", ".md", ".csv"):
        report.write("t" + suffix)
    saved = Path("t.tex").read_text("utf-8")
    assert "--" not in saved and ",," not in saved
    unbroken = saved.replace(r"\hspace{0pt}", "").replace(r"{\kern0pt}", "")
    assert unbroken.count(latex.replace(r"{\kern0pt}", "")) == 16
    assert Path("t.md").read_text("utf-8").count(r"=a\_b\|c\&d%\*\[x\]\\\<i\>---,,\\n") == 16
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


def test_a_saved_report_has_every_figure_and_verdict_that_is_printed(run):
    files = [learnable(f"set{seed}.csv", seed) for seed in range(3)]
    argv = [*files, "--method", "br,cp", "--folds", "3", "--per-target", "--importance", "-o"]
    for name in ("t.md", "t.tex"):
        printed = run(*argv, name).out
        saved = re.sub(r"\\kern0pt|[{}\\]", "", Path(name).read_text("utf-8"))
        shown = re.findall(r"\d\.\d+(?:e-\d+)?|\d/\d/\d|\w+ \[p|80 rows|shuffled rows", printed)
        assert len(shown) > 150
        assert not Counter(shown) - Counter({word: saved.count(word) for word in shown})
    assert "Cramer" not in run(*files, "--method", "br", "-o", "t.md").out + Path("t.md").read_text(
        "utf-8"
    )


def test_mean_ranks_share_ties_and_put_a_refusal_last():
    class Picky(Majority):
        def fit(self, X, Y):
            raise MemoryError

    methods = {"picky": Picky(), "br": BR(), "same": BR(), "majority": Majority()}
    report = compare(methods, {seed: (*dataset(seed=seed), 2) for seed in range(2)})
    report.write("t.md")
    ranks = Path("t.md").read_text("utf-8").split("Mean rank")[1]
    for name, rank in zip(methods, ["4.00", "1.50", "1.50", "3.00"], strict=True):
        assert f"| {name} | {rank} | {rank} | {rank} |" in ranks


def test_wide_and_long_latex_tables_come_in_blocks():
    methods = {f"m{i}": Majority() for i in range(9)}
    compare(methods, {f"set{i}": (*dataset(4, K=(2,)), 2) for i in range(45)}).write("t.tex")
    floats = Path("t.tex").read_text("utf-8").split(r"\begin{table}")
    assert max(part.count(r"\\") for part in floats) <= 40
    cells = Counter()
    for part in floats:
        for tabular in part.split(r"\toprule")[1:] if "{Exact match" in part else []:
            header, *rows = re.findall(r"(.*) \\\\", tabular)
            names = header.split(" & ")[1:]
            assert len(names) <= 4
            cells.update((row.split()[0], name) for row in rows for name in names)
    assert len(cells) == cells.total() == 9 * 45


def test_names_in_other_scripts_are_written_as_they_are():
    compare({"метод": BR()}, {"東京 é": dataset(30)}).write("t.tex")
    assert "& метод " in Path("t.tex").read_text("utf-8")
    assert "\n東京 é & " in Path("t.tex").read_text("utf-8")


def test_mean_ranks_are_over_every_file_and_by_each_metric():
    class Errs(Nearest):
        """The first six columns of X say where two such methods are wrong."""

        def __init__(self, first):
            self.first = first

        def predict(self, X):
            return X[:, self.first : self.first + 3]

    def data(wrong_a, wrong_b):
        rows = [np.arange(3) < np.array(wrong)[:, None] for wrong in (wrong_a, wrong_b)]
        X = np.hstack(rows).astype(int)
        return np.vstack([X, X]), np.zeros((8, 3), int), [(range(4), range(4, 8))]

    sets = {
        "b in Hamming score and sub-exact match": data([3, 3, 0, 0], [1, 1, 1, 1]),
        "a in all": data([0, 0, 0, 0], [2, 2, 2, 2]),
        "b in sub-exact match": data([2, 0, 0, 0], [1, 1, 1, 1]),
    }
    ranks = str(compare({"a": Errs(0), "b": Errs(3)}, sets)).splitlines()[-2:]
    assert [line.split() for line in ranks] == [
        ["a", "1.33", "1.00", "1.67"],
        ["b", "1.67", "2.00", "1.33"],
    ]


def test_the_legend_explains_the_marks_and_details_name_their_file():
    sets = {"north": (*dataset(), 5), "south": (*dataset(seed=1), 5)}
    compare({"br": BR(), "majority": Majority()}, sets).write("t.md", per_target=True)
    saved = Path("t.md").read_text("utf-8")
    assert "• |" in saved and "◦ |" not in saved
    assert "• significantly worse than br, ◦ significantly better than br" in saved
    assert re.findall("### (.*): Accuracy", saved) == ["north", "south"]


def test_notes_travel_as_text_and_the_command_line_says_each_once(run):
    write(CLEAN.replace("y_kind", "y_<b>&").replace("None", "?", 1))
    report = compare({"br": BR()}, [load("a.csv"), load(write(CLEAN, "clean.csv"))])
    assert str(report).split("\nclean: ")[0].count("Note: left out 1 of 24") == 1
    assert str(report).count("Note") == 1
    for name, escaped in [("t.md", r"y\_\<b\>\&"), ("t.tex", r"\textless{}b\textgreater{}\&")]:
        out, err = run("a.csv", "clean.csv", "--method", "br", "-o", name)
        assert err.count("left out") == 1 and "left out" not in out
        (line,) = [
            line for line in Path(name).read_text("utf-8").splitlines() if "left out" in line
        ]
        assert line.lstrip("| ").startswith("a ") and escaped in line


@pytest.mark.parametrize(
    "address", ["https://example.com/a_b", "WWW.example.com", "me@example.com"]
)
def test_an_address_in_markdown_is_no_link(address):
    compare({f"see {address} *": BR()}, {address: dataset(30)}).write("t.md")
    saved = Path("t.md").read_text("utf-8")
    assert f"see `{address}` \\*" in saved and "example" not in re.sub("`.*?`", "", saved)
