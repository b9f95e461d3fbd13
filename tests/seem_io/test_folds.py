"""A file's folds: by count, by column, by group and in order."""

import numpy as np
import pytest
from helpers import (
    CLEAN,
    dataset,
    peak_bytes,
    slow_even_folds,
    slow_folds,
    table_of,
    text_of,
    write,
    write_mat,
)

import metrics
from baselines import BR
from kram import KRAM
from seem_io import load
from seem_report import compare


def test_folds_are_made_one_at_a_time():
    write(table_of(lambda i: ["a", i % 2], 3000))
    load("a.csv")
    assert peak_bytes(lambda: all(load("a.csv", folds=3000, shuffle=True).folds)) < 3000 * 3000
    folds = load("a.csv", folds=3000, shuffle=True).folds
    assert len(folds) == 3000 and repr(folds[-2:]) == repr([folds[2998], folds[-1]])


def test_counted_folds_are_those_of_cross_validate():
    for options, folds, seed in [
        ({}, 10, 0),
        ({"seed": 2}, 10, 2),
        ({"folds": 3, "seed": 1}, 3, 1),
    ]:
        data = load(write(CLEAN), **options)
        assert repr(data.folds) == repr(slow_even_folds(data.Y, folds, seed))


def visits(names, labels=None):
    rng = np.random.default_rng(0)
    labels = labels or ["pq"[i % 2] for i in range(len(names))]
    rows = [[name, rng.random(), label] for name, label in zip(names, labels, strict=True)]
    return write(text_of([["patient", "x", "y_a"], *rows]))


@pytest.mark.parametrize("shuffle", [True, False])
def test_no_group_is_on_both_sides_and_each_row_is_tested_once(shuffle):
    rng = np.random.default_rng(0)
    for seed in range(60):
        sizes = rng.choice([1, 1, 2, 3, 40], size=rng.integers(2, 14))
        groups = np.arange(len(sizes)).repeat(sizes)
        groups = rng.permutation(groups) if seed % 2 else groups
        labels = ["?" if sizes[g] > 3 and i % 5 == 0 else "pq"[i % 2] for i, g in enumerate(groups)]
        count = rng.integers(2, len(sizes) + 1)
        path = visits([f"p{g}" for g in groups], labels)
        data = load(
            path, groups="patient", folds=count, seed=seed, shuffle=shuffle, labelled_only=True
        )
        kept = groups[data.rows - 1]
        assert list(data.features) == ["x"] and len(data.folds) == count
        for train, test in data.folds:
            assert len(test) and not set(kept[train]) & set(kept[test])
            assert sorted([*train, *test]) == list(range(len(kept)))
        tests = [test for _, test in data.folds]
        assert sorted(np.concatenate(tests)) == list(range(len(kept)))
        if shuffle:
            assert np.ptp([len(test) for test in tests]) <= sizes.max()
        elif not seed % 2:
            assert np.concatenate(tests).tolist() == list(range(len(kept)))


def test_runs_of_equal_groups_are_equal():
    data = load(visits(np.arange(60) // 5), groups="patient", folds=4, shuffle=False)
    assert [test.tolist() for _, test in data.folds] == np.arange(60).reshape(4, 15).tolist()


def test_scores_agree_with_scikit_learns_on_the_same_folds():
    selection = pytest.importorskip("sklearn.model_selection")
    X, Y = dataset(103, noise=1)
    groups = np.random.default_rng(0).integers(25, size=103)
    rows = [[f"p{g}", *x, *y] for g, x, y in zip(groups, X.tolist(), Y.tolist(), strict=True)]
    write(text_of([["patient", *"abcde", "y_1", "y_2", "y_3", "y_4"], *rows]))
    for in_file, in_code in [
        ({"groups": "patient"}, {"groups": groups}),
        ({"drop": "patient", "shuffle": False}, {"shuffle": False}),
    ]:
        data = load("a.csv", folds=5, seed=3, scale="none", **in_file)
        cv = data.folds if "groups" in in_code else selection.KFold(5)
        expected = pytest.approx(selection.cross_val_score(BR(), X, Y, cv=cv))
        assert compare({"br": BR()}, data).results[0]["hamming_score"] == expected
        assert metrics.cross_validate(BR(), X, Y, 5, 3, **in_code)["hamming_score"] == expected
    splitter = selection.GroupKFold(4)
    expected = pytest.approx(selection.cross_val_score(BR(), X, Y, groups=groups, cv=splitter))
    assert metrics.cross_validate(BR(), X, Y, splitter, groups=groups)["hamming_score"] == expected


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        ("--groups patient --folds 10", ["4 groups into 10 folds", "--folds"]),
        ("--groups absent", ["--groups", "'absent'"]),
        ("--groups y_a", ["--groups", "target"]),
        ("--groups patient,x", ["one column"]),
        ("--groups patient --missing p2", ["row 3 (line 4)", "group is missing"]),
        ("--groups patient --test a.csv", ["--test", "--groups"]),
        ("--no-shuffle --folds patient", ["--folds", "--no-shuffle"]),
    ],
)
def test_mistakes_with_groups(argv, words, refused):
    refused(visits([f"p{i % 4}" for i in range(24)]), *argv.split(), saying=words)


@pytest.mark.parametrize(
    ("argv", "how"),
    [
        ("--folds 4", "shuffled rows with even classes"),
        ("--folds 4 --shuffle", "shuffled rows"),
        ("--folds 4 --no-shuffle", "runs of consecutive rows"),
        ("--folds 4 --groups patient", "groups by patient"),
        ("--folds 4 --groups patient --no-shuffle", "runs of consecutive groups by patient"),
        ("--folds patient", "the folds in column patient"),
    ],
)
def test_the_heading_says_how_the_folds_were_made(argv, how, run):
    out = run(visits([f"p{i % 4}" for i in range(24)]), "--method", "majority", *argv.split()).out
    assert out.splitlines()[2] == f"4-fold cross-validation on {how}"


def test_either_option_replaces_a_mat_files_folds():
    X, Y = dataset(60)
    write_mat(np.c_[np.arange(60) % 12, X], Y, slow_folds(60, 3, 0))
    assert load("a.mat", shuffle=False).folds[9][1].tolist() == list(range(54, 60))
    folds = load("a.mat", groups="x1").folds
    assert len(folds) == 10 and sum(len(set(test % 12)) for _, test in folds) == 12


def test_the_folds_are_a_list_that_the_data_keeps():
    data = load(write(CLEAN))
    assert len(data.folds + data.folds) == 20 and isinstance(data.folds, list)
    del data.folds[3:]
    assert len(compare({"br": BR()}, data).results[0]["exact_match"]) == 3


def test_groups_show_that_coin_flips_cannot_be_learnt():
    rng = np.random.default_rng(1)  # with 0, the folds' own shuffle would group the rows
    patient = rng.permutation(1000) % 200
    X = rng.random((200, 6))[patient] + 0.01 * rng.normal(size=(1000, 6))
    Y = rng.integers(2, size=(200, 2))[patient]
    shuffled, grouped = (metrics.cross_validate(KRAM(), X, Y, 5, groups=g) for g in (None, patient))
    assert np.mean(shuffled["hamming_score"]) > 0.9
    assert np.mean(grouped["hamming_score"]) < 0.55


def sizes_of(data):
    return [len(test) for _, test in data.folds]


def test_groups_are_dealt_largest_first():
    data = load(visits(list("abcd" + "e" * 4)), groups="patient", folds=2)
    assert sizes_of(data) == [4, 4]


def test_the_seed_moves_only_groups_of_equal_size():
    def folds(names, seed):
        return repr(load(visits(names), groups="patient", folds=3, seed=seed).folds)

    equal, unequal = np.arange(12).repeat(2), np.arange(6).repeat(range(1, 7))
    assert folds(equal, 0) == folds(equal, 0) != folds(equal, 1)
    assert folds(unequal, 0) == folds(unequal, 1)


def test_a_run_joins_the_fold_that_holds_most_of_it():
    data = load(visits(list("aaaa" + "b" * 5 + "c")), groups="patient", folds=2, shuffle=False)
    assert sizes_of(data) == [4, 6]


def test_a_column_of_folds_is_in_the_order_of_its_numbers():
    data = load(visits([10] * 3 + [9] * 2 + [2] * 2), folds="patient")
    assert [test.tolist() for _, test in data.folds] == [[5, 6], [3, 4], [0, 1, 2]]


def test_a_second_column_of_folds_is_not_left_out_in_silence(refused):
    write(text_of([["x", "a", "b", "y_a"], *([i / 7, i % 3, i % 4, i % 2] for i in range(24))]))
    refused("a.csv", "--folds", "a,b", saying=["--folds takes a count, or the name of one column"])
