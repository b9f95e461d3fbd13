"""The printed report."""

import json
import re

import pytest
from helpers import CLEAN, FLARE, Nearest, dataset, learnable, write

import seem
from baselines import BR
from kram import KRAM
from seem_io import load
from seem_report import compare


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


def test_marks_counts_and_wilcoxon(run):
    files = [learnable(f"{seed}.csv", seed) for seed in range(6)]
    lines = run(*files, "--method", "br,majority", "--folds", "5").out.splitlines()
    rivals = [line for line in lines if line.startswith("majority")]
    assert [line.count("*") for line in rivals[:6]] == [3] * 6
    assert rivals[6].split() == ["majority", "6/0/0", "6/0/0", "6/0/0", "18/0/0"]
    assert rivals[7].count("win [p = 3.12e-02]") == 3
    assert run(files[0], "--method", "majority,br").out.splitlines()[6].count(" o ") == 3


def test_the_header_names_only_the_settings_in_use(run):
    for methods, settings in [
        ("forest,majority,gmml", ""),
        ("br,stack,vote", ", learner lr"),
        ("forest,kram", ", learner lr, k = 10"),
    ]:
        out = run(write(CLEAN), "--folds", "2", "--method", methods).out
        assert (
            out.splitlines()[2]
            == f"2-fold cross-validation on shuffled rows with even classes{settings}"
        )
    assert "with even classes\n" in str(compare({"mine": Nearest()}, load("a.csv")))
    assert "learner lr, k = 3\n" in str(compare({"kram": KRAM(k=3)}, load("a.csv")))


@pytest.mark.parametrize("length", [30, 70, 130])
def test_a_long_name_breaks_no_row(length):
    name = ("my own method " * 10)[:length].strip()
    text = compare({name: BR(), "br": BR()}, {"toy": dataset(30)}).text(per_target=True)
    header, mine, br = text.splitlines()[4:7]
    assert mine.startswith(name) and len(header) == len(mine) == len(br)
    assert header.index("Hamming") == mine.index("0.") == br.index("0.")
    assert re.search(f"\nTarget +{name}", text)


def test_equal_scores_are_best_together():
    rows = str(compare({"a": BR(), "b": BR()}, {"toy": dataset(30)})).splitlines()[5:7]
    assert [row.count("best") for row in rows] == [3, 3]


def test_the_summary_counts_only_tested_files_and_can_show_a_loss():
    sets = {seed: (*dataset(seed=seed), 3) for seed in range(6)}
    sets["one fold"] = *dataset(), [(range(90), range(90, 120))]
    text = str(compare({"majority": seem.Majority(), "br": BR()}, sets))
    assert "Win/tie/loss of majority over 6 files" in text and text.count("loss [p = ") == 3
