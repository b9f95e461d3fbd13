"""Cells as numbers and categories, and the limits."""

import numpy as np
import pytest
from helpers import (
    ARFF,
    CLEAN,
    EXPECTED,
    HEADER,
    ROWS,
    changed,
    read,
    table_of,
    text_of,
    write,
)

import seem_io
from seem_io import load


@pytest.mark.parametrize("missing", ["", "?", "NA", "NaN"])
def test_missing_cells(missing, run):
    rows = [list(row) for row in ROWS]
    rows[0][0] = rows[1][1] = rows[2][2] = rows[3][3] = missing
    table = read(write(text_of([HEADER, *rows])))
    assert (table[1][0], table[2][1], table[3:]) == (None, None, EXPECTED[5:])
    out, err = run("a.csv")
    assert "left out 2 of 24 rows" in err and "y_kind (2), y_level (3)" in out


def test_missing_replaces_the_usual_words(run):
    write("x,c,y_a\n-999.0,NA,NA\n2,-,p\n,-999,p\n3,a,-\n")
    assert read("a.csv", missing="-999,-", labelled_only=True)[1:] == [
        [None, "NA", "NA"],
        [2, None, "p"],
        [None, None, "p"],
    ]
    argv = "a.csv --missing -999,- --folds 3 --method br --labelled-only"
    assert "3 rows" in run(*argv.split()).out
    assert read(write(ARFF, "a.arff"), missing=[0.25, "東京"])[1:3] == [
        [None, "Zürich", "None", "-1"],
        [1.25, None, "None", "0"],
    ]


@pytest.mark.parametrize(
    ("a", "b", "merged", "if_nominal"),
    [("1", "1.0", True, True), ("0.5", "0.50", True, False), ("TRUE", "True", True, False)]
    + [("1.1", "1.10", True, False)]
    + [(".5", "5e-1", True, False), ("1", "+1", True, False), ("007", "7", False, False)],
)
def test_one_value_in_two_spellings(a, b, merged, if_nominal):
    write(table_of(lambda i: ["c", [a, b, "2nd"][i % 3]], 9))
    data = load("a.csv")
    assert len(set(data.Y[:, 0])) == 3 - merged
    assert len(data.notes) == 1 and repr(a) in data.notes[0] and repr(b) in data.notes[0]
    assert len(set(load("a.csv", nominal="y_a").Y[:, 0])) == 3 - if_nominal


@pytest.mark.parametrize(("delimiter", "mark"), [(";", "."), ("\t", ",")])
def test_another_column_can_show_that_a_mark_is_for_decimals(delimiter, mark):
    text = "x;z;y_a\n1.250;0.5;p\n7;1.5;q\n".replace(".", mark).replace(";", delimiter)
    assert read(write(text))[1] == [1.25, 0.5, "p"]


def test_one_long_label_does_not_widen_the_others():
    data = load(write(table_of(lambda i: ["a", "x" * 5000 if i < 2 else "p"], 300)))
    assert data.Y[0, 0] == "x" * 5000 and data.Y.nbytes < 300 * 100


def test_the_limit_on_cells_is_inclusive_and_holds_for_x_too(monkeypatch, refused):
    write(table_of(lambda i: [f"v{i % 150}", i % 100], 2000))
    monkeypatch.setattr(seem_io.table, "MAX_CELLS", 2000 * 101)
    assert len(read("a.csv")) == 2001
    monkeypatch.setattr(seem_io.table, "MAX_CELLS", 2000 * 101 - 1)
    refused("a.csv", saying=["2,000 rows by 101", "limit", "'c' (100), 'x' (1)", "--drop"])
    monkeypatch.setattr(seem_io.table, "MAX_CELLS", 5999)
    refused("a.csv", saying=["2,000 rows by 3", "limit"])


def test_a_table_is_refused_as_soon_as_x_is_too_wide(monkeypatch):
    words = [f"w{i % 50}" for i in range(200)]
    monkeypatch.setattr(seem_io.table, "MAX_CELLS", 200 * 99)
    with pytest.raises(ValueError, match="200 rows by 100 columns.*'a' .50., 'b' .50.;"):
        load(
            {"a": words, "b": words, "refused later": words, "y_a": words}, numeric="refused later"
        )


def test_an_option_names_a_column_in_any_letter_case_if_only_one_fits():
    write("Towns,by,their,kind\n" + CLEAN)
    options = {"targets": "Y_KIND", "nominal": "SIZE", "drop": "Y_level", "groups": "City"}
    data = load("a.csv", folds=3, **options)
    assert (list(data.features), data.target_names) == (["size"], ["y_kind"])
    assert data.features["size"] and data.folding.how == "groups by city"
    write(changed("city", "Size"))
    assert list(load("a.csv", drop="Size").features) == ["size"]
    with pytest.raises(ValueError, match="no column 'SIZE'"):
        load("a.csv", drop="SIZE")


def test_a_name_as_it_is_spelled_shows_the_header_below_one_in_another_case():
    data = load(write("Table,of,Kind\nsize,city,kind\n" + "u,a,p\nv,b,q\n" * 5), "kind")
    assert data.target_names == ["kind"] and data.Y.ravel().tolist() == ["p", "q"] * 5


def test_options_choose_and_type_columns():
    write(changed("None", "NONE"))
    assert read("a.csv", nominal="size, y_kind")[1] == ["0.25", "Zürich", "NONE", "-1"]
    assert read("a.csv", targets=["city"], drop=["y_kind"])[0] == ["size", "y_level", "city"]
    assert read("a.csv", targets="first:1", drop="size")[0] == ["y_kind", "y_level", "city"]
    data = load("a.csv", "last:1", folds="y_level", nominal="y_kind")
    assert (list(data.features), data.target_names) == (["size", "city"], ["y_kind"])
    assert [test.tolist() for _, test in data.folds] == [list(range(f, 24, 3)) for f in range(3)]


def test_some_rows_of_a_column_are_those_of_the_whole():
    rng = np.random.default_rng(0)
    for m in (1, 2, 9) * 10:
        cells = rng.choice(["", "a", "Zürich", "東京 🙂", "?", "e\u0301\n"], m).tolist()
        rows = np.flatnonzero(rng.random(m) < 0.6)
        table = seem_io.table.Table({"x": "\0".join(cells)}, np.arange(m))
        assert table.cells("x", rows) == [cells[i] for i in rows]
