"""The one rule for a column's kind, the cap on categories, and the remedies that messages offer."""

import pickle
import re
import shlex

import numpy as np
import pytest
from helpers import ARFF, one_column, read, text_of, write
from numpy.testing import assert_array_equal

import seem_cli
from seem_io import load

AMOUNTS = np.random.default_rng(0).uniform(100, 900, 120).round(2).tolist()
DAYS = np.datetime64("2024-01-01") + np.arange(200, dtype="timedelta64[D]")
FORMS = {
    "plain": lambda i: f"{i}.5",
    "unit": lambda i: f"{i}.5 kg",
    "money": lambda i: f"${i + 1},000.50",
    "date": lambda i: DAYS[i].item().strftime("%d %b %Y"),
    "clock": lambda i: f"{i // 60}:{i % 60:02}:01",
}


def beside(cells, name="a.csv"):
    """A file with the feature x, and another that is left if x goes."""
    rows = ([i * 37 % 101 / 7, cell, "pq"[i % 2]] for i, cell in enumerate(cells))
    return write(text_of([["other", "x", "y_a"], *rows]), name)


@pytest.mark.parametrize("form", FORMS)
def test_nine_tenths_of_the_distinct_values_decide_and_their_rows_do_not(form):
    rng = np.random.default_rng(0)
    for good, bad in [(18, 2), (17, 2), (45, 5), (44, 5), (60, 1), (15, 30)]:
        numbers = [FORMS[form](i) for i in range(good)]
        cells = numbers * 2 + [f"word {i}" for i in range(bad)] * rng.choice([2, 40])
        data = load(one_column(cells), shuffle=False)
        if good >= 9 * bad:
            clean = load(one_column(numbers * 2, "b.csv")).X.ravel()
            assert data.feature_names == ["x", "x missing"] and "'word 0'" in str(data.notes)
            assert_array_equal(data.X[: 2 * good, 0], clean)
            assert_array_equal(data.X[:, 1], np.arange(len(cells)) >= 2 * good)
        else:
            assert data.X.shape[1] == good + bad
            assert ("--numeric 'x'" in str(data.notes)) == (good > bad)


@pytest.mark.parametrize("word", ["NULL", "<LOD", "#DIV/0!", "inf", "1e999", "12 lb", "2%", "2_25"])
def test_a_stray_is_a_gap_in_training_and_in_a_lone_new_row(word):
    data = load(one_column([word, *AMOUNTS]))
    assert_array_equal(data.X, load(one_column(["", *AMOUNTS], "b.csv")).X)
    assert f"row 1 (line 2), column 'x': {word!r}" in data.notes[0]
    encode = pickle.loads(pickle.dumps(data.encode))
    with pytest.warns(UserWarning, match="answered as a row with a gap"):
        assert_array_equal(encode({"x": [word]}), data.X[:1])


@pytest.mark.parametrize(
    ("written", "held"),
    [("-Inf", -np.inf), ("Inf", np.float32("inf")), ("Infinity", np.inf), ("1E999", np.inf)]
    + [("1E200", 1e200), ("-Inf", "-Infinity"), ("NULL", "null")],
)
@pytest.mark.parametrize("unit", ["", " kg"])
def test_a_stray_is_a_gap_again_however_a_program_respells_it(written, held, unit):
    one_column([written, *(f"{x}{unit}" for x in AMOUNTS)])
    for data in (load("a.csv"), load("a.csv", missing=written)):
        with pytest.warns(UserWarning, match="answered as a row with a gap"):
            assert_array_equal(data.encode({"x": [held]}), data.X[:1])
    with pytest.raises(ValueError, match="is not a"):
        load(one_column(AMOUNTS)).encode({"x": [held]})


def test_a_bare_stray_beside_a_unit_stays_a_gap_when_it_comes_alone():
    data = load(one_column(["950", *(f"{x}k" for x in AMOUNTS)]))
    assert_array_equal(data.encode({"x": ["950", "950", str(AMOUNTS[0])]})[1:], data.X[:2])


def test_an_encoder_keeps_the_commonest_hundred_strays():
    cells = [i + 0.5 for i in range(2000)] + [f"~{i}" for i in range(150)] + ["~149"]
    stored = re.findall(rb"~\d+", pickle.dumps(load(one_column(cells)).encode))
    assert len(set(stored)) == 100 and b"~149" in stored


@pytest.mark.parametrize("strays", [2, 3])
def test_new_rows_may_have_a_tenth_of_strays(strays):
    encode = load(one_column(AMOUNTS), scale="none").encode
    rows = {"x": AMOUNTS[: 20 - strays] + ["#DIV/0!"] * strays + [None] * 20}
    if strays > 2:
        with pytest.raises(ValueError, match="row 18, column 'x': '#DIV/0!'"):
            encode(rows)
    else:
        with pytest.warns(UserWarning) as caught:
            assert encode(rows).ravel() == pytest.approx(AMOUNTS[:18] + [np.mean(AMOUNTS)] * 22)
        assert "'#DIV/0!'" in str(caught[0].message)


@pytest.mark.parametrize(
    "values",
    [
        ["2", "3", "4", "5more"],
        [f"{'PC ' * (i % 4 == 0)}{17000 + i}" for i in range(60)],
        [f"{i} {['Turner St', 'Mill Rd', 'Oak Lane'][i % 3]}" for i in range(60)],
        [f"{4700 + i}-{1 + i % 9}" for i in range(30)],
        [f"{13 + i},{1 + i % 9},99" for i in range(15)],
        [f"{i:02}:00-{i + 1:02}" for i in range(20)],
    ],
)
def test_codes_are_categories(values):
    assert load(one_column(values * 3)).X.shape[1] == len(values)


@pytest.mark.parametrize("values", [100, 101])
def test_a_measure_in_two_units_is_refused_if_it_has_over_a_hundred_values(values):
    one_column([f"{x} {'kg' if i % 3 else 'lb'}" for i, x in enumerate(AMOUNTS[:values])] * 2)
    if values > 100:
        with pytest.raises(ValueError, match="lb' is not a number in 'kg'.*--drop 'x'"):
            load("a.csv")
    else:
        assert load("a.csv").X.shape[1] == 100 and "lb'" in load("a.csv").notes[0]


def test_what_is_said_to_be_a_number_is_one_if_most_of_it_reads():
    one_column(["2", "3", "4", "5more"] * 5)
    assert [row[0] for row in read("a.csv", numeric="x")[1:5]] == [2, 3, 4, None]
    assert read(write(ARFF.replace("0.25,", "tall,", 1), "a.arff"))[1][0] is None
    with pytest.raises(ValueError, match="'a' is not a plain"):
        load(one_column(["1", "a", "b"] * 5), numeric="x")


def kinds_of(argv, capsys):
    """The counts of numeric and nominal features, or None on a refusal; and the messages."""
    seem_cli.main([*argv, "--method", "majority", "--folds", "2"])
    out, err = capsys.readouterr()
    counts = re.search(r"(\d+) numeric and (\d+) nominal", out)
    return counts and (int(counts[1]), int(counts[2])), err


@pytest.mark.parametrize(
    ("cells", "flags"),
    [
        (["2", "3", "4", "5more"] * 9, ["numeric"]),
        (["n.d."] * 50 + AMOUNTS[:8], ["numeric"]),
        ([f"{i:03}" if i else "V45" for i in range(40)] * 3, ["numeric"]),
        ([f"{x} {'kg' if i % 3 else 'lb'}" for i, x in enumerate(AMOUNTS)], ["numeric", "drop"]),
        ([f"{x} {('B', 'KB', 'MB')[i % 3]}" for i, x in enumerate(AMOUNTS)], ["drop"]),
    ],
    ids=range(5),
)
@pytest.mark.parametrize("header", ["other,x", 'other,"weight, kg"', "other,it's", "a,a", "x,x,x"])
def test_each_remedy_works_when_it_is_pasted(cells, flags, header, capsys):
    """The column in question is the second. Under x,x,x it is the first, and two others follow."""
    is_first = header == "x,x,x"
    rows = [[cell, i / 7, i / 9] if is_first else [i / 7, cell] for i, cell in enumerate(cells)]
    write(f"{header},spare,y_a\n" + text_of([*row, 0, i % 2] for i, row in enumerate(rows)))
    others = len(rows[0]) - 1
    argv = ["a.csv", "--drop", "spare"]
    before, said = kinds_of(argv, capsys)
    assert before == (None if "drop" in flags else (others, 1))
    remedies = re.findall(r"""--(?:numeric|drop) (?:'.*?'|".*?")""", said)
    assert [remedy.split()[0] for remedy in remedies] == [f"--{flag}" for flag in flags]
    for flag, remedy in zip(flags, remedies, strict=True):
        after, _ = kinds_of([*argv, *shlex.split(remedy)], capsys)
        assert after == (others + (flag == "numeric"), 0)


@pytest.mark.parametrize(
    ("cells", "option", "before", "after"),
    [
        ([f"R{i}" for i in range(1200)], "nominal", 0, 1000),
        ([f"s{i % 300}" for i in range(900)], "nominal", 100, 300),
        (range(120), "numeric", 0, 1),
        (DAYS, "nominal", 1, 200),
    ],
    ids=range(4),
)
def test_the_option_that_a_note_names_changes_the_column_that_it_names(
    cells, option, before, after
):
    data = load(beside(cells), shuffle=True)
    (note,) = [note for note in data.notes if f"--{option}" in note]
    (name,) = re.findall("'(.*?)'", note)
    assert data.X.shape[1] == 1 + before
    assert load("a.csv", **{option: name}).X.shape[1] == 1 + after


def test_a_second_drop_adds_to_the_first(run):
    names = ["a", "b", "c", "d", "weight, kg", "y_a"]
    write(text_of([names, *([i / 7, i / 9, i / 3, i / 11, i / 13, i % 2] for i in range(20))]))
    drops = ["--drop", "a,b", "--drop", "weight, kg", "--drop", "c"]
    assert "1 numeric" in run("a.csv", *drops, "--method", "majority").out


def test_a_few_strays_with_units_cost_only_their_cells():
    data = load(one_column(["12%", "13%", "$5", *AMOUNTS]))
    assert_array_equal(data.cells[:, 0], [np.nan, np.nan, 5, *AMOUNTS])
    in_kg = load(one_column(["$5", "7", *(f"{x} kg" for x in AMOUNTS)]))
    assert_array_equal(in_kg.cells[:, 0], [np.nan, np.nan, *AMOUNTS])


@pytest.mark.parametrize(
    ("first", "last", "are_codes"),
    [("027", "V45", True), ("027", "28", False), ("27", "V45", False), ("027", "-", False)]
    + [("027.5", "V45", False), ("027", "V45.1", True), ("027", "E-88", True)]
    + [("0530", word, False) for word in ("NULL", "not flown", "n.d.", "#DIV/0!", "Err:502")],
)
def test_whole_numbers_with_leading_zeros_and_codes_are_categories(first, last, are_codes):
    data = load(one_column([first, *range(400, 440), last] * 2))
    assert len(data.features["x"] or []) == 42 * are_codes


def test_a_column_with_more_strays_than_are_stored_encodes_its_own_rows():
    cells = [f"~{i}" if i % 5 < 2 else i + 0.5 for i in range(1000)]
    data = load(one_column(cells), numeric="x")
    encode = pickle.loads(pickle.dumps(data.encode))
    with pytest.warns(UserWarning):
        assert_array_equal(encode("a.csv"), data.X)
        assert_array_equal(encode({"x": cells[995:997]}), data.X[995:997])
    with pytest.raises(ValueError, match="'0 lb' is not a"):
        encode({"x": [f"{i} lb" for i in range(50)]})


# --------------------------------------------------------------------------------------- Limits

SIGNS = ["<", ">", "<=", ">=", "≤", "≥", "< ", "≥\u00a0"]
LIMITED = FORMS | {
    "whole": lambda i: f"{i - 3}",
    "decimal comma": lambda i: f"{i},5",
    "thousands": lambda i: f"{i + 1},000" if i < 8 else f"{i}.5",
    "per cent": lambda i: f"{i}%",
}


@pytest.mark.filterwarnings("ignore:.*read a limit")
@pytest.mark.parametrize("form", LIMITED)
@pytest.mark.parametrize("is_a_frame", [False, True])
def test_a_limit_is_read_as_it_would_be_without_its_sign(form, is_a_frame):
    def source(cells):
        return {"x": cells, "y_a": np.arange(len(cells)) % 2} if is_a_frame else one_column(cells)

    bare = [LIMITED[form](i % 100) for i in range(101)]
    cells = [*map(str.__add__, SIGNS, bare), *bare[len(SIGNS) :]]
    data = load(source(cells), shuffle=False)
    assert_array_equal(data.cells, load(source(bare), shuffle=False).cells)
    assert data.features == {"x": None} and "x missing" not in data.feature_names
    assert f"limit as its number: {cells[0]!r}" in data.notes[0]
    encode = pickle.loads(pickle.dumps(data.encode))
    assert_array_equal(encode(source(cells)), data.X)
    for i in range(len(SIGNS)):
        assert_array_equal(encode(source(cells[i : i + 1])), data.X[i : i + 1])


def test_new_rows_may_have_any_limits_and_get_a_note():
    encode = load(one_column(AMOUNTS), scale="none").encode
    with pytest.warns(UserWarning, match="limit as its number: '<150', '>800.5' in 'x'"):
        assert encode({"x": ["<150", ">800.5", 200.25]}).tolist() == [[150], [800.5], [200.25]]
    for cell in ("<5 lb", "<", "<<5", "<>5"):
        with pytest.raises(ValueError, match=f"{cell!r} is not a plain"):
            encode({"x": [cell]})


def test_limits_do_not_help_a_column_to_count_as_numbers():
    assert load(one_column(["0", "1", "2", ">2"] * 9)).X.shape[1] == 4
    assert load("a.csv", numeric="x").cells[:4, 0].tolist() == [0, 1, 2, 2]
    assert load(one_column([*range(8), "<0"] * 3)).X.shape[1] == 9
    assert load(one_column([*range(9), "<0"] * 3)).X.shape[1] == 1


def test_a_limit_is_still_a_gap_or_a_category_if_the_user_says_so():
    one_column(["<1", ">999", "n.d.", *AMOUNTS[:40]] * 2)
    assert_array_equal(load("a.csv", missing="<1").cells[:3, 0], [np.nan, 999, np.nan])
    assert "x=<1" in load("a.csv", nominal="x").feature_names


@pytest.mark.parametrize("limit", ["<0,5", ">1,000"])
def test_a_limit_changes_no_other_cell(limit):
    data = load(one_column([limit, *(f"{n}.125" for n in range(1, 16))]))
    assert data.cells[1:, 0].tolist() == [n + 0.125 for n in range(1, 16)]


# ------------------------------------------------------------------------------ Many categories


def surnames():
    """150 of them. The rarest is a twin of the commonest but for its case."""
    names = [f"Name {i}" for i in range(1, 150) for _ in range(2 + i // 50)] + ["NAME 149"]
    return np.random.default_rng(0).permutation(names).tolist()


def test_the_commonest_hundred_values_get_a_column_and_are_stored():
    data = load(one_column(surnames()))
    kept = {f"Name {i}" for i in range(50, 150)}
    assert {name.removeprefix("x=") for name in data.feature_names} == kept
    assert data.X.sum(axis=1).tolist() == [name in kept for name in surnames()]
    assert "commonest values of 'x' (100 of 150)" in str(data.notes)
    stored = pickle.dumps(data.encode)
    assert {name.decode() for name in re.findall(rb"N\w+ \d+", stored)} == kept
    assert_array_equal(pickle.loads(stored)("a.csv"), data.X)
    assert not data.encode({"x": ["Somebody"]}).any()  # and gives no warning
    assert load("a.csv", nominal="x").X.shape[1] == 150
    assert load(one_column(range(1001)), nominal="x").X.shape[1] == 1000


def test_a_fold_chooses_the_commonest_on_its_own_training_rows():
    data = load(one_column([f"s{i // 2}" for i in range(300)]))
    assert data.encoding_for(data.cells[1:]).names[0] == "x=s1" and "x=s0" in data.feature_names


def test_a_test_file_that_repeats_rows_with_rare_values_gets_its_note():
    rows = [[f"s{i // 2}", i / 7, i / 9, i % 2] for i in range(3000)]
    write(text_of([[*"xab", "y_a"], *rows]))
    write(text_of([[*"xab", "y_a"], *rows[-100:]]), "b.csv")
    assert "100 of 100 test rows repeat" in str(load("a.csv", test="b.csv").notes)


def test_a_new_cell_has_a_known_value_in_any_case_if_only_one_fits():
    data = load(one_column(["Fibre", "DSL", "ab", "Ab"] * 5))
    assert_array_equal(data.encode({"x": ["fibre", "dsl", "ab", "Ab"]}), data.X[:4])
    with pytest.warns(UserWarning, match="never seen.*'AB'"):
        assert not data.encode({"x": ["AB"]}).any()


# ---------------------------------------------------------------------------- A name used twice


def test_two_features_may_share_a_name(refused):
    rows = [[i / 7, i % 5, i % 3, i % 2] for i in range(20)]
    data = load(write(text_of([["a", "a", "a.1", "y_a"], *rows])))
    assert data.feature_names == ["a", "a.2", "a.1"] and "'a.2'" in data.notes[0]
    assert_array_equal(data.encode("a.csv"), data.X)
    without_the_second = load("a.csv", drop="a.2")
    assert_array_equal(without_the_second.encode("a.csv"), data.X[:, [0, 2]])
    assert_array_equal(load("a.csv", drop="a").X, data.X[:, 1:])
    for argv in ("--targets a", "--targets first:1", "--targets a.2"):
        refused("a.csv", *argv.split(), saying=["'a'", "columns 1, 2", "rename"])
    single = load(write(text_of([["a", "b", "a.1", "y_a"], *rows]), "b.csv"), drop="b")
    with pytest.raises(ValueError, match="'a' stands over columns 1, 2"):
        single.encode("a.csv")
    arff = write(ARFF.replace('"city"', "size"), "a.arff")
    assert list(load(arff).features) == ["size", "size.1"]
