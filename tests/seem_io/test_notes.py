"""Each surprise gets one note, and a clean file none."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    ARFF,
    CLEAN,
    FLARE,
    HEADER,
    NOTES,
    ROWS,
    changed,
    learnable,
    one_column,
    slow_folds,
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
    (note,) = load(write(text_of([[*range(50), "y_a"], *rows])), shuffle=False).notes
    assert len(note) < 400


def test_copies_of_rows_get_a_note_and_natural_repeats_do_not():
    def notes(X, copies):
        rows = np.column_stack([X, rng.integers(2, size=(len(X), 2))]).tolist()
        rows += rows[:copies]
        return load(write(text_of([[*range(X.shape[1]), "y_a", "y_b"], *rows])), shuffle=True).notes

    def parted(m, copies):
        tests = [set(test) for _, test in slow_folds(m + copies, 10, 0)]
        return 2 * sum(i in test and m + i not in test for test in tests for i in range(copies))

    rng = np.random.default_rng(0)
    for X in (rng.random((150, 5)), rng.integers(4, size=(150, 10)), rng.random((150, 2))):
        assert notes(X, 5) == []
        assert f"{parted(150, 150)} of 300 test rows repeat" in notes(X, 150)[0]
    assert f"{parted(150, 50)} of 200 test rows repeat" in notes(rng.random((150, 5)), 50)[0]
    assert notes(rng.integers(3, size=(300, 4)), 0) == []
    header, *rows = Path(FLARE).read_text().splitlines(keepends=True)
    assert "repeat" in load(write(header + "".join(rows * 2)), shuffle=True).notes[0]


@pytest.mark.parametrize(
    "spelling",
    ["A-%d", "%d-20 years", "market %d", "%d marks", "PM%d", "UTC-%d", "DEC%d", "v1.%d.2"],
)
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

    for options in (
        {"shuffle": True},
        {"folds": 2, "shuffle": True},
        {"folds": "dealt"},
        {"groups": "a"},
    ):
        assert is_noted(drifting(), drop="dealt", **options)
    for options in ({"shuffle": False}, {"groups": "month"}, {"folds": "month"}, {"test": "a.csv"}):
        assert not is_noted(drifting(), drop="dealt", **options)
    assert not is_noted(drifting(np.random.default_rng(0).permutation(300)), drop="dealt")
    assert is_noted(write(table_of(lambda i: ["uvw"[i // 12 % 3], i % 2], 300)))


def test_predicting_gets_no_note_on_scores_and_needs_no_groups(run):
    header, *rows = Path(drifting()).read_text().splitlines()
    lines = [f"{header},site,y_same", *(f"{row},s{i},x" for i, row in enumerate(rows * 2))]
    argv = [write("\n".join(lines)), "--method", "br", "--drop", "dealt", "--groups", "site"]
    err = run(*argv).err
    assert all(words in err for words in ["600 groups", "one class", "repeat", "--no-shuffle"])
    write("\n".join(lines).replace(",s7,", ",,"))
    assert run(*argv, "--predict", "a.csv").err == ""


def test_noisy_visits_in_order_get_a_note_unless_they_are_grouped():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 8)).repeat(7, axis=0) + 0.5 * rng.normal(size=(420, 8))
    write(text_of([["who", *"abcdefgh", "y_a"], *([i // 7, *x, i % 2] for i, x in enumerate(X))]))
    (note,) = load("a.csv", drop="who").notes
    assert "much alike" in note and load("a.csv", groups="who").notes == []


def test_tables_of_independent_rows_rarely_get_a_note():
    rng = np.random.default_rng(0)
    kinds = [
        lambda m: rng.normal(size=m).round(3),
        lambda m: rng.integers(5, size=m),
        lambda m: rng.choice(list("abc"), m, p=[0.8, 0.15, 0.05]),
        lambda m: np.sort(rng.random(m)),
        lambda m: np.sort(rng.choice(list("abc"), m))[::-1],
    ]
    noted = 0
    for _ in range(200):
        m = rng.choice([30, 60, 200])
        columns = [kinds[kind](m) for kind in rng.integers(4, size=rng.integers(1, 7))]
        columns += [kinds[4](m)] * (rng.random() < 0.2) + [rng.permutation(m) % 2]
        header = [*(f"x{j}" for j in range(len(columns) - 1)), "y_a"]
        rows = list(zip(*(column.tolist() for column in columns), strict=True))
        if rng.random() < 0.7:
            noted += bool(load(write(text_of([header, *rows]))).notes)
        else:
            rows = [rows[i] for i in rng.permutation(m)]
            write(text_of([header, *rows[:10]]), "b.csv")
            notes = load(write(text_of([header, *rows[10:]])), test="b.csv").notes
            noted += any("repeat" in note for note in notes)
    assert noted <= 4


def test_test_rows_that_are_training_rows_get_a_note():
    header, *rows = Path(learnable("a.csv")).read_text().splitlines(keepends=True)
    write(header + "".join(rows[:50]))
    assert load("a.csv", test=write(header + "".join(rows[50:]), "b.csv")).notes == []
    (note,) = load("a.csv", test=write(header + "".join(rows[35:]), "b.csv")).notes
    assert "15 of 45 test rows" in note and "--groups" not in note


def test_a_usual_gap_that_missing_has_made_a_value_gets_a_note():
    write(CLEAN.replace("New York", "NA").replace("None", "?"))
    (note,) = load("a.csv", missing="Unknown").notes
    assert "'?' in 'y_kind'; 'NA' in 'city'" in note
    assert load(write(ARFF.replace("None", "NA"), "a.arff")).notes == []


def events():
    rows = [[*row[:3], "" if i % 3 else "rain"] for i, row in enumerate(ROWS)]
    return write(text_of([HEADER, *rows]))


@pytest.mark.parametrize("word", ["dry", "NA", 0])
def test_blank_makes_a_missing_label_a_class_in_both_files(word):
    data = load(events(), blank=word, test=write("size,city,y_kind,y_level\n1,?,?,\n", "b.csv"))
    word = str(word)
    X_test, Y_test = data.test
    assert data.Y[:, 1].tolist() == ["rain", word, word] * 8
    assert (
        Y_test.tolist() == [[word, word]] and X_test[0, 1:].sum() == 0
    )  # a feature's gap is still one
    assert data.notes[0] == f"read missing labels as the class {word!r}: 16 in 'y_level'"
    assert "b.csv" in data.notes[1] and "1 in 'y_kind', 1 in 'y_level'" in data.notes[1]


def test_blank_in_other_formats_and_its_mistakes(run, refused):
    arff = write(ARFF.replace(",None,-1", ",?,-1"), "a.arff")
    assert sorted(set(load(arff, blank="none of these").Y[:, 0])) == [
        "<=50K",
        "None",
        "none of these",
    ]
    assert "dry" in run(events(), "--blank", "dry", "--predict", "a.csv").out
    refused("a.csv", "--blank", " ", saying=["--blank needs a word"])
    refused(write(changed("None", "")), "--blank", "none", saying=["'none' and 'None'"])


def test_repeats_point_to_groups():
    header, *rows = Path(learnable("a.csv")).read_text().splitlines(keepends=True)
    assert "--groups" in load(write(header + "".join(rows * 2)), shuffle=True).notes[0]


def test_a_column_in_large_units_does_not_hide_the_order():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(300, 8)).cumsum(axis=0), 1e6 * rng.random(300), np.arange(300) % 2]
    (note,) = load(write(text_of([[*"abcdefghi", "y_a"], *X.tolist()]))).notes
    assert "much alike" in note


def test_one_copy_in_a_small_test_file_may_be_chance():
    header, *rows = Path(learnable("a.csv")).read_text().splitlines(keepends=True)
    write(header + "".join(rows[:76])), write(header + "".join(rows[75:]), "b.csv")
    assert load("a.csv", test="b.csv").notes == []


def test_rows_that_differ_in_a_label_are_no_copies():
    X = np.random.default_rng(0).random((60, 4)).tolist()
    rows = [[*x, label] for label in "pq" for x in X]
    assert load(write(text_of([[*"abcd", "y_a"], *rows]))).notes == []


TICKS = ["1", "2,5", "3", "1,4", "2", "4,6"]


def test_a_decimal_comma_gets_a_note_where_commas_separate():
    rows = [["uses", "y_a"], *([TICKS[i % 6], i % 5] for i in range(30))]
    beside_points = [[*row, f"{i}.5" if i else "x"] for i, row in enumerate(rows)]
    for source in (write(text_of(rows)), write(text_of(beside_points), "b.csv")):
        (note,) = load(source, shuffle=False).notes
        assert "--nominal" in note and "'uses'" in note and "2,5 is 2.5" in note
        assert load(source, shuffle=False, nominal="uses").notes == []
    assert "'uses'" in load({"uses": TICKS * 5, "y_a": [0, 1] * 15}, shuffle=False).notes[0]
    assert load(write(text_of(rows, delimiter=";")), shuffle=False).notes == []


@pytest.mark.parametrize(
    "spelling", ["Nov-%02d", "%d-Nov", "SEPT %d", "March/%02d", "%d de marzo de 2024", "1/2/%02d"]
)
def test_dates_that_stay_categories_get_one_note_on_how_to_write_them(spelling):
    path = write(with_column("when", lambda i: spelling % (1 + i % 12)))
    (note,) = load(path).notes
    assert "'when'" in note and "write 2024-03-01" in note
    assert load(path, nominal="when").notes == []


def test_months_that_all_differ_are_left_out_as_dates():
    (note,) = load(write(with_column("when", lambda i: f"Nov-{i:02}"))).notes
    assert "left out 'when', as dates" in note


def with_labels(labels):
    return write(text_of([["x", "y_a"], *([i / 7, y] for i, y in enumerate(labels))]))


@pytest.mark.parametrize("word", [".", "-", "NULL", "not asked"])
@pytest.mark.parametrize("numbers", [[1, 2, 3], [0, 1], [-0.5, 0, 0.5], [0]], ids=str)
def test_one_word_among_numbered_labels_gets_a_note_that_offers_missing(numbers, word):
    path = with_labels([word, word, *numbers * 20])
    (note,) = load(path).notes
    assert f"{word!r} in 'y_a' as a class" in note and "--missing" in note
    assert sorted(set(load(path, missing=word).Y.ravel())) == list(map(str, numbers))
    assert not load(path, nominal="y_a").notes


@pytest.mark.parametrize("classes", [[0, 1, "3+"], [1, 2, "a", "b"], ["other"], [1, 2, ""]])
def test_other_mixed_labels_get_no_such_note(classes):
    assert "--missing" not in str(load(with_labels(classes * 9), blank="none").notes)


def test_a_dot_among_a_few_numbers_gets_a_note_that_offers_missing_and_is_not_like_0():
    path = one_column([0, 1, 2, "."] * 6 + [3])
    note = load(path, shuffle=False).notes[0]
    assert "'.' is not a plain" in note and "--missing" in note
    assert "differ only" not in str(load(path).notes)
    assert load(path, missing=".").feature_names == ["x", "x missing"]
    assert "--missing" not in str(load(one_column([0, 1, 2, "3+"] * 6)).notes)


def test_zeros_are_still_alike():
    assert "'0' differ only" in str(load(with_labels(["000"] * 4 + ["0", "1"] * 9)).notes)
