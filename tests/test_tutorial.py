"""The tutorial's figures, on its own data; and its claims, on several fresh tables.

The claims use seem.py's classes, which are quick, and which test_seem.py holds to the textbook.
"""

import contextlib
import io
import re

import numpy as np
import pytest
from helpers import ROOT
from numpy.testing import assert_allclose

import metrics
from baselines import BR, CP, STACK
from mdknn import MDKNN
from seem import SEEM, cramers_v
from seem_cart import CART
from seem_io import load

PAGE = (ROOT / "docs/tutorial.md").read_text("utf-8")
CODE = "".join(re.findall("```python\n(.*?)```", PAGE, re.S))
SEEDS = range(8)
CENTRES = (np.arange(60) + 0.5) / 60
GRID = np.array(np.meshgrid(CENTRES, CENTRES)).reshape(2, -1).T


@pytest.fixture(scope="module")
def page():
    """The names that the page's code defines, and what it prints."""
    names = {}
    with contextlib.redirect_stdout(io.StringIO()) as out:
        exec(CODE.replace('"data/cross.csv"', repr(str(ROOT / "data/cross.csv"))), names)
    return names | {"printed": out.getvalue().split()}


def labels(X):
    return np.c_[X > 0.5, (abs(X - 0.5) < 0.15).any(axis=1)].astype(int)


def cross(seed):
    X = np.random.default_rng(seed).random((600, 2)).round(3)
    return X, labels(X)


def accuracies(model, change=lambda X, Y, rng: (X, Y)):
    """On y_cross, for each seed."""
    scores = []
    for seed in SEEDS:
        X, Y = change(*cross(seed), np.random.default_rng(100 + seed))
        scores.append((model.fit(X[:400], Y[:400]).predict(X[400:]) == Y[400:])[:, 2].mean())
    return np.array(scores)


def test_the_code_prints_the_figures_beside_it(page):
    expected = re.findall(r"[\d.]+", " ".join(re.findall(r"print.*# (.*)", CODE)))
    assert_allclose(np.array(page["printed"], float), np.array(expected, float), atol=0.011)


def test_the_commands_print_the_row_by_hand_and_the_table(run, monkeypatch):
    monkeypatch.chdir(ROOT)
    explain, *reports = (run(*line.split()).out for line in re.findall("python seem.py (.*)", PAGE))
    assert load("data/cross.csv").cells[107].tolist() == [0.088, 0.395]
    assert re.search(r"y_side +off +0.20\ny_half +on +0.80\n", explain)
    assert explain.endswith("[+0.20, -0.20, -0.80, +0.80]\nPredicted: on   True: on\n")
    table = re.findall(r"\| `(\w+)`.*\| a (line|tree) \| (0\.\d{3}) \|", PAGE)
    assert len(table) == 6
    for name, learner, shown in table:
        printed = re.search(rf"\n{name} .*?± .*?(\d\.\d+) ±", reports[learner == "tree"])[1]
        assert float(printed) == pytest.approx(float(shown), abs=0.002)


@pytest.mark.parametrize("seed", SEEDS)
def test_each_pair_finds_its_own_bar_and_its_eta_is_low_on_the_other(seed):
    trace = SEEM().fit(*cross(seed)).trace(GRID)
    upright, level = (abs(GRID - 0.5) < 0.15).T
    bars = upright & ~level, level & ~upright
    for said, eta, own, other in zip(
        trace.labels[2].T, trace.eta[2].T, bars, bars[::-1], strict=True
    ):
        assert said[own].mean() > said[other].mean() + 0.3
        assert eta[own].mean() > eta[other].mean() + 0.3


def test_the_gain_is_from_bending_a_line_and_not_from_dependence(page):
    assert (accuracies(SEEM()) > accuracies(BR()) + 0.1).all()
    assert (accuracies(BR(CART())) > 0.95).all() and (accuracies(MDKNN()) > 0.9).all()
    assert (accuracies(SEEM(CART())) - accuracies(BR(CART()))).mean() < 0.01
    leads = []
    for X, Y in map(cross, SEEDS):
        assert (cramers_v(Y) - np.eye(3)).max() < 0.13
        answers = page["plain_vote"](X, Y, GRID[::7], None), SEEM().fit(X, Y).predict(GRID[::7])
        by_vote, by_seem = (metrics.exact_match(labels(GRID[::7]), own) for own in answers)
        leads.append(by_vote - by_seem)
    assert np.mean(leads) > 0.02 and np.count_nonzero(np.array(leads) < 0) <= 1


def test_the_table_of_three_pairs_by_hand(page):
    rows = re.findall(r"\| \((\w), (\w)\) \| (.*) \|", PAGE)
    assert len(rows) == 3
    for first, second, shown in rows:
        right = page["pairs"] == [first, second]
        expected = [*right.mean(axis=0), right.mean(), right.all(axis=1).mean()]
        assert_allclose(np.array(re.findall(r"\.\d+", shown), float), expected)


@pytest.mark.parametrize("seed", range(4))
def test_the_second_level_gives_up_the_pair_that_the_first_found(seed, page):
    X, T = np.random.default_rng(seed).random((2, 900, 2))
    br, seem, cp = (model.fit(X, page["pairs"]) for model in (BR(), SEEM(), CP()))
    first_level = np.hstack(seem.trace(T).labels)
    for answers, usual in [(br.predict(T), "bu"), (first_level, "au"), (seem.predict(T), "bu")]:
        assert (answers == list(usual)).all(axis=1).mean() > 0.85
    assert (cp.predict(T) == first_level).all()


def test_adults_figures_are_those_of_the_results():
    results = (ROOT / "docs/results.csv").read_text("utf-8")
    shown = re.findall(r"\.\d{3}", PAGE.split("[Adult]")[1])[:6]
    rows = [re.search(rf"Adult,{name},lr,0(.*?),0(.*?),", results) for name in ("br", "seem", "cp")]
    assert shown == [figure for row in rows for figure in row.groups()]


def test_answer_1_the_pairs_alone_give_much_of_the_gain():
    br, without_eta, seem = map(accuracies, [BR(), SEEM(k=399), SEEM()])
    assert (without_eta > br).all() and without_eta.mean() < seem.mean()
    assert (without_eta - br).mean() > (seem - br).mean() / 2
    assert abs(without_eta - accuracies(STACK())).mean() < 0.02


def test_answer_2_eta_alone_usually_gains_by_an_amount_that_varies():
    def coins(X, Y, rng):
        return X, np.c_[rng.integers(2, size=(600, 2)), Y[:, 2]]

    br, without_eta, seem = (accuracies(model, coins) for model in (BR(), SEEM(k=399), SEEM()))
    assert abs((without_eta - br).mean()) < 0.05
    assert (seem > br + 0.1).mean() >= 0.75 and np.ptp(seem) > 0.1


def turned_round(model):
    """How often both pairs say off and the answer is on; and the reverse."""
    said, answer = model.trace(GRID).labels[2], model.predict(GRID)[:, 2]
    return [((said == label).all(axis=1) & (answer != label)).sum() for label in (0, 1)]


def test_answer_3_the_island_and_turning_in_one_direction():
    model = SEEM().fit(*cross(0))
    island = model.trace([[0.12, 0.58]])
    assert not island.labels[2].any() and not island.eta[2].any() and not island.Z[2].any()
    assert model.predict([[0.12, 0.58]])[0, 2] == 1 and turned_round(model)[0]
    turns = np.array([turned_round(SEEM().fit(*cross(seed))) for seed in SEEDS])
    assert not turns.all(axis=1).any() and turns.any(axis=1).sum() > 2


def test_answer_4_centred_eta_is_usually_better_and_turns_both_ways(page):
    centred = page["CentredSEEM"]()
    assert (accuracies(centred) > accuracies(SEEM())).mean() >= 0.75
    assert sum(all(turned_round(centred.fit(*cross(seed)))) for seed in SEEDS) > 2
