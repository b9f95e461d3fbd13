"""Each surprise gets one note, and a clean file none."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    ARFF,
    CLEAN,
    FLARE,
    NOTES,
    learnable,
    table_of,
    text_of,
    with_column,
    write,
)

from seem_io import load


@pytest.mark.parametrize("case", NOTES)
def test_one_note_names_each_surprise(case):
    text, *words = NOTES[case]
    (note,) = load(write(text)).notes
    assert all(word in note for word in words), note


def test_notes_are_rare():
    for path in (FLARE, write(CLEAN), write(ARFF, "a.arff"), learnable("b.csv")):
        assert load(path).notes == []
    assert load(write(NOTES["far cell"][0]), scale="rank").notes == []
    rows = [[i / 7 + 1e6 * (i == 0)] * 50 + [i % 2] for i in range(30)]
    (note,) = load(write(text_of([[*range(50), "y_a"], *rows]))).notes
    assert len(note) < 400


def test_copies_of_rows_get_a_note_and_natural_repeats_do_not():
    def notes(X, copies):
        rows = np.column_stack([X, rng.integers(2, size=(len(X), 2))]).tolist()
        rows += rows[:copies]
        return load(write(text_of([[*range(X.shape[1]), "y_a", "y_b"], *rows]))).notes

    rng = np.random.default_rng(0)
    for X in (rng.random((150, 5)), rng.integers(4, size=(150, 10)), rng.random((150, 2))):
        assert notes(X, 5) == []
        assert "150 of 300 rows repeat" in notes(X, 150)[0]
    assert "50 of 200 rows repeat" in notes(rng.random((150, 5)), 50)[0]
    assert notes(rng.integers(3, size=(300, 4)), 0) == []
    header, *rows = Path(FLARE).read_text().splitlines(keepends=True)
    assert "repeat" in load(write(header + "".join(rows * 2))).notes[0]


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-0%d",
        "2024/3/%d",
        "0%d/03/2024",
        "3/%d/24 09:30",
        "2024-03-0%dT09:30:00Z",
        "2024-0%d",
    ]
    + ["%d March 2024", "Mar %d, 2024", "0%d-Mar-24", "0%dMAR2024", "Fri, %d Mar 2024", "Mar-2%d"]
    + ["0%d.03.2024 09:30", "2024年3月%d日", "March %dth"],
)
def test_dates_get_a_note(spelling):
    (note,) = load(write(with_column("visit", lambda i: spelling % (1 + i % 4)))).notes
    assert "dates in 'visit'" in note
    assert load("a.csv", nominal="visit").notes == []


@pytest.mark.parametrize("spelling", ["A-%d", "%d-20 years", "market %d", "%d marks", "v1.%d.2"])
def test_other_codes_are_not_dates(spelling):
    assert load(write(with_column("c", lambda i: spelling % (1 + i % 4)))).notes == []


def test_a_target_of_one_class_gets_a_note():
    (note,) = load(write(with_column("y_same", lambda i: "s"))).notes
    assert "'y_same' has one class" in note


def drifting(order=slice(None)):
    walks = np.random.default_rng(0).normal(size=(300, 3)).cumsum(axis=0)
    rows = [[*x, i // 30, i % 3, "pq"[i % 2]] for i, x in enumerate(walks[order].tolist())]
    return write(text_of([[*"abc", "month", "dealt", "y_a"], *rows]))


def test_rows_in_order_get_a_note_only_if_the_folds_are_shuffled():
    def is_noted(path, **options):
        notes = load(path, **options).notes
        return any("--no-shuffle" in note and "--groups" in note for note in notes)

    for options in ({}, {"folds": 2}, {"folds": "dealt"}):
        assert is_noted(drifting(), **options)
    for options in ({"shuffle": False}, {"groups": "month"}, {"folds": "month"}, {"test": "a.csv"}):
        assert not is_noted(drifting(), **options)
    assert not is_noted(drifting(np.random.default_rng(0).permutation(300)))
    assert is_noted(write(table_of(lambda i: ["uvw"[i // 20 % 3], i % 2], 300)))


def test_predicting_uses_no_folds_and_so_gets_no_note_on_them(run):
    assert run(drifting(), "--predict", "a.csv", "--method", "br").err == ""
    assert run("a.csv", "--predict", "a.csv", "--method", "br", "--groups", "dealt").err == ""


def test_ids_and_repeats_point_to_groups():
    with pytest.raises(ValueError, match="identifies rows.*--groups"):
        load(write(table_of(lambda i: [f"id{i}", i % 2], 30)))
    with pytest.raises(ValueError, match="limit of 1,000.*--groups"):
        load(write(table_of(lambda i: [f"id{i % 1001}", i % 2], 3000)))
    header, *rows = Path(learnable("a.csv")).read_text().splitlines(keepends=True)
    assert "--groups" in load(write(header + "".join(rows * 2))).notes[0]
