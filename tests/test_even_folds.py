"""Dealing groups to folds, beside a slow and obvious version."""

import re

import numpy as np
import pytest
from helpers import ROOT, peak_bytes, slow_even_folds, slow_folds, text_of, write

import metrics
from baselines import Majority
from seem import codes_of
from seem_folds import Dealing, folds_of_groups, folds_of_rows
from seem_io import load
from seem_report import compare

GROUPINGS = {
    "single rows": lambda rng, m: np.arange(m),
    "any": lambda rng, m: rng.integers(m // 3, size=m),
    "one huge group": lambda rng, m: np.where(rng.random(m) < 0.6, -1, np.arange(m)),
}


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_the_dealing_is_that_of_the_slow_version(grouping):
    rng = np.random.default_rng(0)
    for seed in range(10):
        m = rng.integers(15, 30)
        Y = rng.choice(list("abcde"), (m, rng.integers(1, 4)), p=[0.6, 0.25, 0.1, 0.03, 0.02])
        groups = codes_of(GROUPINGS[grouping](rng, m).tolist())
        for count in (2, rng.integers(2, groups.max() + 2), groups.max() + 1):
            pairs, _ = folds_of_groups(Y, count, seed, Dealing.EVEN, groups)
            if grouping == "single rows":
                assert repr(folds_of_rows(Y, count, seed, Dealing.EVEN).pairs) == repr(pairs)
            assert repr(pairs) == repr(slow_even_folds(Y, count, seed, groups))
            assert len(pairs) == count and all(len(test) for _, test in pairs)


def test_the_two_rows_of_a_rare_class_lie_in_two_folds():
    rng = np.random.default_rng(0)
    together = []
    for seed in range(20):
        rare = [rng.permutation(200) < 2 for _ in range(6)]
        Y = np.column_stack([rng.integers(3, size=200), rng.integers(2, size=200), *rare])
        pairs, _ = folds_of_rows(Y, 3, seed, Dealing.EVEN)
        together += [any(y[test].sum() == 2 for _, test in pairs) for y in rare]
    assert sum(together) <= 2


def test_the_majority_scores_chance_wherever_folds_are_made_from_a_count():
    rng = np.random.default_rng(1)
    X, y = rng.random((300, 2)), rng.permutation(150).repeat(2) % 3
    who = np.arange(300) // 2
    write(text_of([["who", "a", "b", "y_a"], *zip(who, *X.T, y, strict=True)]))
    sets = {"arrays": (X, y), "rows": load("a.csv", drop="who"), "who": load("a.csv", groups="who")}
    results = compare({"majority": Majority()}, sets).results
    results += [metrics.cross_validate(Majority(), X, y, groups=own) for own in (None, who)]
    for result in results:
        assert result["hamming_score"] == pytest.approx([1 / 3] * 10)
    (plain,) = compare({"majority": Majority()}, load("a.csv", shuffle=True)).results
    assert np.mean(plain["hamming_score"]) < 0.3


def test_shuffle_keeps_the_plain_folds_of_rows_and_of_groups():
    who = np.arange(40) % 13
    write(text_of([["who", "a", "y_a"], *([g, i / 7, g % 3] for i, g in enumerate(who))]))
    assert repr(load("a.csv", shuffle=True, seed=3).folds) == repr(slow_folds(40, 10, 3))
    by_size_alone = slow_even_folds(np.zeros((40, 0)), 4, 3, who)
    assert repr(load("a.csv", groups="who", shuffle=True, seed=3, folds=4).folds) == repr(
        by_size_alone
    )


def test_memory_does_not_grow_as_rows_times_classes():
    Y = np.arange(4000)[:, None] // 2
    assert peak_bytes(lambda: folds_of_rows(Y, 10, 0, Dealing.EVEN)) < 4000 * 2000 / 4


def test_predicting_makes_no_folds(run, monkeypatch):
    monkeypatch.setattr("seem_folds.numbered_folds", None)
    write(text_of([["a", "y_a"], *([i / 7, i % 3] for i in range(30))]))
    assert len(run("a.csv", "--method", "br", "--predict", "a.csv").out.split()) == 31


def test_the_changelogs_step_gives_the_plain_folds():
    names = {"np": np, "m": 40}
    exec(
        re.search("```python\n(.*?)```", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.S)[1], names
    )
    as_rows = [tuple(map(np.flatnonzero, fold)) for fold in names["folds"]]
    assert repr(as_rows) == repr(slow_folds(40, 10, 0))
