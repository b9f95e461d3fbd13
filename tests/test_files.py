"""Each form of a file gives the right values, a note, or a clear error."""

import csv
import json
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    ARFF,
    CLEAN,
    EXPECTED,
    FLARE,
    HEADER,
    ROWS,
    dataset,
    learnable,
    peak_bytes,
    read,
    slow_folds,
    text_of,
    write,
    write_mat,
)
from numpy.testing import assert_allclose

import metrics
import seem_cli
import seem_io
from seem import SEEM
from seem_io import load

# ------------------------------------------------------------------------------------ CSV layout

FORMS = {
    "clean": CLEAN,
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR and no last line end": CLEAN.replace("\n", "\r")[:-1],
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": text_of([HEADER, *([f"{int(r[0])},25", *r[1:]] for r in ROWS)]),
    "semicolons and points": CLEAN.replace(",", ";"),
    "quoted": text_of([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace(",", ", "),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\xa0\n "),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "title": "Towns; by size\n\n" + CLEAN,
    "padded title": '"Towns, 2026",,,\n,,,\n' + CLEAN,
    "pandas index": text_of([["", *HEADER], *([i, *r] for i, r in enumerate(ROWS))]),
    "index saved twice": text_of(
        [["", "Unnamed: 0", *HEADER], *([i, i, *r] for i, r in enumerate(ROWS))]
    ),
    "R row names": text_of([HEADER, *([i, *r] for i, r in enumerate(ROWS, 1))], delimiter="\t"),
    "1.0 beside 1": CLEAN.replace(",1\n", ",1.0\n", 3).replace(",-1\n", ",-1.00\n", 2),
    "bars": CLEAN.replace(",", "|"),
    "comment with as many commas": "# site 4, spring, v2, draft\n" + CLEAN,
    "comment among the rows": CLEAN.replace("\n5.25", "\n# checked, twice\n5.25"),
    "header as NumPy writes it": "# " + CLEAN,
    "wide title": "Survey,,,2024\n" + CLEAN,
    "wide title with three cells": "Survey,,spring,2024\n" + CLEAN,
    "title wider than the table": "Towns, by size, in 2026, all, of, them\n" + CLEAN,
    "wide title above NumPy's header": "Survey,,,2024\n# " + CLEAN,
    "comment above an index": "# a,b,c,d,e\n"
    + text_of([["", *HEADER], *([i, *r] for i, r in enumerate(ROWS))]),
    "comment without a space": "#site 4,spring,v2,draft\n" + CLEAN,
    "comment that names the targets": "# y_kind, y_level\n" + CLEAN,
    "full title": "Towns,by,their,size\n" + CLEAN,
    "exponents": CLEAN.replace(".25", "25e-2").replace(",1\n", ",1e0\n", 2),
    "decomposed accents": CLEAN.replace("ü", "u\u0308", 2),
}


@pytest.mark.parametrize("form", FORMS)
def test_csv_as_people_save_it(form):
    assert read(write(FORMS[form])) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "gb18030"])
def test_other_encodings(encoding, refused):
    refused(write(CLEAN, encoding=encoding), saying=["a.csv", "--encoding"])
    assert read("a.csv", encoding=encoding) == EXPECTED


def changed(old, new):
    assert old in CLEAN
    return CLEAN.replace(old, new, 1)


def table_of(column, n):
    return text_of([["x", "c", "y_a"], *([i, *column(i)] for i in range(n))])


AMBIGUOUS = {
    "stray word": (changed("2.25", "big"), "row 3 (line 4)", "'size'", "'big'", "--nominal"),
    "infinity": (changed("2.25", "1e999"), "row 3", "'size'", "finite"),
    "percentages": (CLEAN.replace(".25", "%"), "row 1", "'size'", "'0%'"),
    "thousands": (changed("2.25", '"2,250"'), "row 3", "'size'", "thousands"),
    "points in a comma file": ("x;z;y_a\n1.250;0,5;p\n7;1,5;q\n", "row 1", "'x'", "thousands"),
    "short row": (changed("1.25,東京,", "1.25,"), "row 2 (line 3)", "'y_level'", "write ?"),
    "long row": (changed("New York", "New York, NY"), "row 3", "'y_level'", "quote"),
    "open quote": (changed("New York", '"New York'), "line 4", "quote"),
    "two stray quotes": (
        changed("New York", '"New').replace("3.25,Zürich", '3.25,York"'),
        "line 4",
        "quote",
    ),
    "spaces as separators": ("x y_a\n1 p\n2 q\n", "one column", "separate"),
    "row of units": (changed("\n", "\nkm,name,kind,level\n"), "line 2", "'km'"),
    "one word on most rows": (
        table_of(lambda i: ["n.d." if i % 4 else i / 7, i % 2], 30),
        "'c'",
        "'n.d.'",
    ),
    "underscore": (changed("2.25", "2_25"), "row 3", "'2_25'"),
    "repeated name": (changed("city", "size"), "'size'", "columns 1, 2", "rename"),
    "repeated header": (CLEAN + CLEAN, "line 26", "repeats the header"),
    "no header": (text_of(ROWS), "line 1", "header"),
    "letter case": (changed("None", "NONE"), "row 1", "'y_kind'", "letter case", "--nominal"),
    "full stop": (changed("<=50K", "<=50K."), "row 13", "'y_kind'", "'<=50K.'"),
    "identifier": (table_of(lambda i: [f"id{i}", i % 2], 30), "'c'", "--drop"),
    "continuous": (table_of(lambda i: ["a", i / 7], 30), "'y_a'", "continuous"),
    "101 classes": (table_of(lambda i: ["a", i % 101], 300), "'y_a'", "limit of 100"),
    "1,001 values": (table_of(lambda i: [f"v{i % 1001}", 0], 3000), "'c'", "limit of 1,000"),
    "no targets": (CLEAN.replace("y_", ""), "'size', 'city', 'kind', 'level'", "--targets"),
    "no labels": ("x,y_a\n1,?\n2,?\n", "missing label", "--predict"),
    "too few rows": (text_of([HEADER, *ROWS[:5]]), "5 rows", "folds"),
    "header only": (text_of([HEADER]), "no rows"),
    "empty": ("", "empty"),
    "blank": ("\ufeff\n,,\n", "empty"),
}


@pytest.mark.parametrize("case", AMBIGUOUS)
def test_csv_refusals(case, refused):
    text, *words = AMBIGUOUS[case]
    refused(write(text), saying=["a.csv", *words])


@pytest.mark.parametrize("form", FORMS)
def test_the_header_when_no_name_points_to_it(form):
    table = read(write(FORMS[form].replace("y_", "")), targets="last:2")
    assert table == [["size", "city", "kind", "level"], *EXPECTED[1:]]


@pytest.mark.parametrize("row", [0, 1, 15, 23])
def test_a_cell_that_looks_like_a_target_is_not_the_header(row, refused):
    rows = [[r[0], "y_axis" if i == row else "x_axis", *r[2:]] for i, r in enumerate(ROWS)]
    write(text_of([["size", "side", "kind", "level"], *rows]))
    table = read("a.csv", targets="last:2")
    assert table[0] == ["size", "side", "kind", "level"] and len(table) == 25
    refused("a.csv", saying=["no targets", "line 1"])
    refused("a.csv", "--targets", "y_axis", saying=["no column 'y_axis'", "line 1"])


def test_numbered_columns_below_a_wide_title():
    rows = [[i % 5, i % 4, i % 3, "pq"[i % 2]] for i in range(24)]
    write("Survey,,,draft\n" + text_of([[1, 2, 3, "kind"], *rows]))
    assert read("a.csv", targets="kind") == [["1", "2", "3", "kind"], *rows]


@pytest.mark.parametrize("above", ["# exported, by version, two", "Spectra, north plant"])
def test_wavelengths_below_a_line_with_commas(above):
    rows = [[i / 7, i / 9, i / 11, i / 13, "pq"[i % 2]] for i in range(24)]
    write(above + "\n" + text_of([[400, 410, 420, 430, "kind"], *rows]))
    assert read("a.csv", targets="last:1") == [["400", "410", "420", "430", "kind"], *rows]


def test_a_first_row_of_rare_words_is_not_the_header():
    rows = [["colour", "kind"], ["mauve", "odd"], *[["red", "p"], ["blue", "q"]] * 3]
    assert read(write(text_of(rows)), targets="last:1") == rows


def test_a_first_name_keeps_its_hash_unless_it_is_asked_for_without():
    write("#" + CLEAN)
    assert read("a.csv")[0] == read("a.csv", targets="last:2")[0] == ["#size", *HEADER[1:]]
    assert read("a.csv", drop="size")[0] == HEADER[1:]


def test_a_header_that_resembles_the_rows_gets_a_note():
    rows = [[i / 7, i % 5, i % 3, row[2]] for i, row in enumerate(ROWS)]
    (note,) = load(write(text_of([[400, 410, 420, "kind"], *rows])), "last:1").notes
    assert "resembles" in note


def test_numbers_may_name_columns_but_data_may_not(refused):
    rows = [[i / 7, i % 5, *row[2:]] for i, row in enumerate(ROWS)]
    for header in (["400", "410", "kind", "level"], list("0123")):
        assert read(write(text_of([header, *rows])), targets="last:2")[0] == header
    refused(write(text_of(ROWS)), "--targets", "last:2", saying=["line 1", "looks like data"])


def test_blank_header_cells_shift_nothing():
    rows = [[i, i % 2, "pq"[i % 2], i % 5] for i in range(24)]
    table = read(write(text_of([["a", "", "y_1", ""], *rows])))
    assert table[0] == ["a", "Unnamed: 1", "Unnamed: 3", "y_1"]
    assert table[1:] == [[a, b, c, y] for a, b, y, c in rows]


def test_long_cells_and_line_breaks_in_quotes():
    cells = ["x" * 200_000, "two\nlines, quoted"]
    table = read(write(text_of([["c", "y_a"], *([cells[i % 2], cells[i % 2]] for i in range(4))])))
    assert table[1:3] == [[cell, cell] for cell in cells]


# ---------------------------------------------------------------------------------------- Cells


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
    assert read("a.csv", missing="-999,-")[1:] == [
        [None, "NA", "NA"],
        [2, None, "p"],
        [None, None, "p"],
    ]
    assert "3 rows" in run("a.csv", "--missing", "-999,-", "--folds", "3", "--method", "br").out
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
    write(table_of(lambda i: ["c", [a, b, "2"][i % 3]], 9))
    data = load("a.csv")
    assert len(set(data.Y[:, 0])) == 3 - merged
    assert len(data.notes) == 1 and repr(a) in data.notes[0] and repr(b) in data.notes[0]
    assert len(set(load("a.csv", nominal="y_a").Y[:, 0])) == 3 - if_nominal


def with_column(name, cell):
    return text_of([[name, *HEADER], *([cell(i), *row] for i, row in enumerate(ROWS))])


NOTES = {
    "far cell": (changed("2.25", "999999"), "'size'", "line 4", "--scale rank"),
    "far cells below": (
        with_column("t", lambda i: -9999 if i % 5 == 1 else i % 7),
        "'t'",
        "-9999",
        "line 3",
    ),
    "row counter": (with_column("nr", lambda i: 1001 + i * 7 % 24), "'nr'", "--drop"),
    "counter in tens": (with_column("nr", lambda i: 10 * i), "'nr'", "count"),
    "almost constant": (with_column("t", lambda i: 0.3 + 1e-8 * (i == 3)), "'t'", "constant"),
    "totals": (CLEAN + "282,all,total,24\n", "line 26", "y_kind = 'total', y_level = '24'"),
    "descriptions": ("c,y_a\nits colour,its grade\n" + "a,p\nb,q\n" * 3, "line 2", "'its grade'"),
    "comment": (FORMS["comment among the rows"], "comment", "line 7"),
    "row with a hash": ("c,y_a\n#a,p\n" + "a,p\nb,q\n" * 3, "line 2", "starts with #"),
    "typing": (changed("New York", "new york"), "line 4", "letter case"),
    "unlabelled": (changed("None", "?"), "1 of 24", "line 2"),
    "title": (FORMS["title"], "line 3"),
    "index": (FORMS["pandas index"], "index"),
    "fold": (with_column("fold", lambda i: i % 3), "--folds fold"),
}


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


@pytest.mark.parametrize(("delimiter", "mark"), [(";", "."), ("\t", ",")])
def test_another_column_can_show_that_a_mark_is_for_decimals(delimiter, mark):
    text = "x;z;y_a\n1.250;0.5;p\n7;1.5;q\n".replace(".", mark).replace(";", delimiter)
    assert read(write(text))[1] == [1.25, 0.5, "p"]


def test_a_few_one_hot_columns_have_no_limit(monkeypatch):
    monkeypatch.setattr(seem_io.features, "_MAX_ONE_HOT", 10)
    assert load(write(table_of(lambda i: [f"v{i % 100}", i % 2], 300))).X.shape == (300, 101)


def test_one_long_label_does_not_widen_the_others():
    data = load(write(table_of(lambda i: ["a", "x" * 5000 if i < 2 else "p"], 300)))
    assert data.Y[0, 0] == "x" * 5000 and data.Y.nbytes < 300 * 100


def test_folds_are_made_one_at_a_time():
    write(table_of(lambda i: ["a", i % 2], 3000))
    load("a.csv")
    assert peak_bytes(lambda: all(load("a.csv", folds=3000).folds)) < 3000 * 3000
    folds = load("a.csv", folds=3000).folds
    assert len(folds) == 3000 and repr(folds[-2:]) == repr([folds[2998], folds[-1]])


@pytest.mark.parametrize("text", [CLEAN, changed("New York", '"New York')])
def test_the_csv_modules_limit_is_left_as_it_was(text, capsys):
    limit = csv.field_size_limit(12345)
    seem_cli.main([write(text), "--method", "majority"])
    assert csv.field_size_limit(limit) == 12345


def test_limits_are_inclusive(monkeypatch, refused):
    write(table_of(lambda i: [f"v{i % 1000}", i % 100], 2000))
    monkeypatch.setattr(seem_io.features, "_MAX_ONE_HOT", 2000 * 1000)
    assert len(read("a.csv")) == 2001
    monkeypatch.setattr(seem_io.features, "_MAX_ONE_HOT", 2000 * 1000 - 1)
    refused("a.csv", saying=["2,000 rows by 1,000", "'c'", "--drop"])
    monkeypatch.setattr(seem_io.table, "MAX_CELLS", 5999)
    refused("a.csv", saying=["line 2001", "limit"])


def test_reading_holds_no_string_for_each_cell():
    X = np.random.default_rng(0).random((30_000, 10)).round(6)
    write(text_of([[*range(10), "y_a"], *([*x, i % 2] for i, x in enumerate(X.tolist()))]))
    load(FLARE)  # what NumPy imports on first use is not the file's
    assert peak_bytes(lambda: load("a.csv")) < 6 * X.nbytes


def test_options_choose_and_type_columns():
    write(changed("None", "NONE"))
    assert read("a.csv", nominal="size, y_kind")[1] == ["0.25", "Zürich", "NONE", "-1"]
    assert read("a.csv", targets=["city"], drop=["y_kind"])[0] == ["size", "y_level", "city"]
    assert read("a.csv", targets="first:1", drop="size")[0] == ["y_kind", "y_level", "city"]
    data = load("a.csv", "last:1", folds="y_level", nominal="y_kind")
    assert (list(data.features), data.target_names) == (["size", "city"], ["y_kind"])
    assert [test.tolist() for _, test in data.folds] == [list(range(f, 24, 3)) for f in range(3)]


def test_counted_folds_are_those_of_cross_validate():
    for options, folds, seed in [
        ({}, 10, 0),
        ({"seed": 2}, 10, 2),
        ({"folds": 3, "seed": 1}, 3, 1),
    ]:
        assert repr(load(write(CLEAN), **options).folds) == repr(slow_folds(24, folds, seed))


@pytest.mark.parametrize(
    ("scale", "names", "expected"),
    [
        ("range", [], [[0.4, 0, 0, 1], [2, 0, 0, 0], [0.1, 0, 1, 0]]),
        ("rank", ["x missing"], [[0.5, 0, 1, 0, 1], [1, 0, 0, 0, 0], [0.25, 0, 0, 1, 0]]),
        ("none", [], [[5, 3, 0, 1], [21, 9, 0, 0], [2, 3, 1, 0]]),
    ],
)
def test_the_encoding_is_fitted_on_the_training_rows(scale, names, expected):
    write("x,same,c,y_a\n1,3,a,p\n3,3,?,q\n?,3,a,p\n11,3.0000000000000004,a,q\n")
    write("x,same,c,y_a\n?,3,?,q\n21,9,b,p\n2,3,a,p\n", "b.csv")
    data = load("a.csv", scale=scale, test="b.csv")
    assert data.feature_names == ["x", "same", *names, "c=a", "c=?"]
    assert_allclose(data.X[4:], expected)


# --------------------------------------------------------------------------------- ARFF and .mat


def test_arff():
    assert read(write(ARFF, "a.arff")) == EXPECTED
    assert read(write("\ufeff" + ARFF.replace("\n", "\r\n"), "A.ARFF")) == EXPECTED
    assert read("a.arff", targets="last:3")[0] == HEADER
    assert read("a.arff", targets="city")[0] == ["size", "y_kind", "y_level", "city"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"東京" ,', '\n "東京" , % a city\n'),
        ("size REAL", "size\n  REAL"),
        ("@DATA\n", "@data "),
        ("@DATA", "@data % rows"),
    ],
)
def test_arff_as_weka_reads_it(old, new):
    assert read(write(ARFF.replace(old, new), "a.arff")) == EXPECTED


def test_arff_strings_and_dates():
    text = """@relation 'r -C -1'
        @attribute s string
        @attribute iso date
        @attribute day date "dd/MM/yyyy HH:mm"
        @attribute y {p}
        @data
        17,1970-01-01T00:01:05,"02/01/1970 00:00",p
        17.0,?,'01/02/1970 01:00',p"""
    rows = [["17", 65, 86400, "p"], ["17.0", None, 31 * 86400 + 3600, "p"]]
    assert read(write(text, "a.arff"))[1:] == rows


def arff_of(kind, cell, relation="'r: -C -1'"):
    text = f"@relation {relation}\n@attribute x {kind}\n@attribute y {{p}}\n@data\n{cell},p\n"
    return write(text, "a.arff")


@pytest.mark.parametrize(
    ("pattern", "cell", "hours"),
    [
        ("MM/dd/yyyy hh:mm a", "01/02/1970 01:30 PM", 37.5),
        ("M/d/yy h a", "1/1/70 12 AM", 0),
        ("EEE, d MMM yyyy HH:mm:ss Z", "Fri, 2 Jan 1970 03:00:00 +0200", 25),
        ("yyyy-MM-dd'T'HH:mmXXX", "1970-01-01T00:00-01:00", 1),
        ("EEEE MMMM d yyyy H 'o''clock' %", "Friday January 2 1970 5 o'clock %", 29),
    ],
)
def test_java_date_patterns(pattern, cell, hours):
    assert read(arff_of(f'date "{pattern}"', f'"{cell}"'))[1] == [hours * 3600, "p"]


@pytest.mark.parametrize("pattern", ["yyyy ww", "yyyy yyyy"])
def test_a_date_pattern_that_we_cannot_read_is_blamed(pattern):
    arff_of(f'date "{pattern}"', '"2021 07"')
    with pytest.raises(ValueError, match=f"cannot read .* pattern '{pattern}'") as refusal:
        load("a.arff")
    assert "2021" not in str(refusal.value)
    assert read("a.arff", nominal="x")[1] == ["2021 07", "p"]


def test_arff_nan_is_a_gap_only_among_numbers():
    assert read(arff_of("numeric", "NaN"))[1] == read("a.arff", missing="0")[1] == [None, "p"]
    assert read(arff_of("{NaN}", "NaN"))[1] == ["NaN", "p"]


@pytest.mark.parametrize("space", ["\u00a0", "\u3000", "\u2009"])
def test_only_ascii_spaces_split_arff_values(space):
    assert read(arff_of(f"{{a{space}b}}", f"a{space}b"))[1] == [f"a{space}b", "p"]


@pytest.mark.parametrize(
    "relation", ["'t -C 1: -C -1'", "'t: -c 1 -C -1'", "'t: -c -1'", "t: -C -1", "'t:-C -1 -R 3'"]
)
def test_mekas_options(relation):
    assert load(arff_of("numeric", "1", relation)).target_names == ["y"]


def test_mulans_label_file_wins_over_the_relation(refused):
    xml = '<labels xmlns="urn:mulan"><label name="city"><label name="y_level"/></label></labels>'
    write(ARFF, "a-train.arff"), write(xml, "a.xml")
    data = load("a-train.arff")
    assert data.target_names == ["city", "y_level"] and "a.xml" in data.notes[0]
    assert load("a-train.arff", "last:1").target_names == ["y_level"]
    for broken in (xml[:-3], xml.replace("city", "town")):
        write(broken, "a.xml")
        refused("a-train.arff", saying=["a.xml", "--targets"])


def test_arff_sparse_rows_and_declared_types():
    text = """@relation "r -C 1"
        @attribute c1{b,a,A}
        @attribute n numeric
        @attribute 'v w' { 7, "c,d", '?', 'it\\'s' }
        @data
        {}
        {0 A, 2 "c,d"}
        {1 2.5,2 ?}
        a,?,'?'
        a,1,'it\\'s'"""
    assert read(write(text, "a.arff")) == [
        ["n", "v w", "c1"],
        *([0, "7", "b"], [0, "c,d", "A"], [2.5, None, "b"], [None, "?", "a"], [1, "it's", "a"]),
    ]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("0.25, 'Zürich'", "0.25, Bern", ["row 1 (line 9)", "'city'", "not declared"]),
        ("0.25, 'Zürich'", "0.25, 'Zürich", ["line 9", "never closed"]),
        ("0.25, 'Zürich',None,-1", "{4 1}", ["line 9", "0 to 3"]),
        ("0.25, 'Zürich',None,-1", "{0 1", ["line 9", "sparse"]),
        ("0.25,", "tall,", ["row 1", "'size'", "'tall'"]),
        ("0.25,", "", ["row 1", "3 cells"]),
        ("None,-1\n", "None,-1,{2}\n", ["line 9", "weights"]),
        ("0.25, 'Zürich',None,-1", "{0 1}, {2}", ["line 9", "weights"]),
        ("{-1,0,1}", "{-1,0,1", ["line 6", "unfinished"]),
        ("REAL", "date", ["row 1", "'0.25'", "date"]),
        ("REAL", "relational", ["line 3", "'relational'"]),
        ("@DATA", "", ["line 9", "@data"]),
        ("-C -2", "", ["--targets"]),
        ("-C -2", "-C 9", ["--targets"]),
    ],
)
def test_arff_refusals(old, new, words, refused):
    refused(write(ARFF.replace(old, new, 1), "a.arff"), saying=words)


@pytest.mark.parametrize("seed", range(3))
def test_mat_round_trip(seed, run):
    rng = np.random.default_rng(seed)
    X, Y = rng.random((30, 1 + seed)), rng.integers(1, 4, (30, 1 + seed % 3), np.uint8)
    folds = slow_folds(30, 3, seed + 1)
    rows = [[*x, *y] for x, y in zip(X, Y, strict=True)]
    assert read(write_mat(X, Y, folds))[1:] == rows
    (result,) = json.loads(run("a.mat", "--json", "--method", "seem").out)["results"]
    assert result["hamming_score"] == metrics.cross_validate(SEEM(), X, Y, folds)["hamming_score"]


def test_mat_refusals(refused):
    rows = np.arange(20)
    X, Y = np.ones((20, 2)), np.ones((20, 2))
    refused(write_mat(X, Y, [(rows, rows[:3])]), saying=["idx_folds{1}", "both sides"])
    refused(write_mat(X, Y[1:], [(rows[3:], rows[:3])]), saying=["(20, 2)", "(19, 2)"])
    refused(write(CLEAN, "a.mat"), saying=["a.mat", "not a PALM file"])
    X[4, 1] = np.inf
    refused(write_mat(X, Y, [(rows[3:], rows[:3])]), saying=["row 5", "'x2'"])


def test_the_authors_split_is_one_fold(run):
    X, Y = dataset()
    X = (X - X.min()) / np.ptp(X)
    parts = {"X_train": X[:90], "y_train": Y[:90], "X_test": X[90:], "y_test": Y[90:]}
    pytest.importorskip("scipy.io").savemat("a.mat", parts)
    result = json.loads(run("a.mat", "--json").out)["results"][0]
    assert result["hamming_score"] == pytest.approx(
        [SEEM().fit(X[:90], Y[:90]).score(X[90:], Y[90:])]
    )


@pytest.mark.parametrize(("top", "scaled_top"), [(0.5, 0.5), (50, 1)])
def test_a_split_is_scaled_unless_it_lies_in_the_unit_range(top, scaled_top):
    X, Y = np.linspace(0, top, 20)[:, None], np.ones((20, 2))
    parts = {"X_train": X, "y_train": Y, "X_test": X, "y_test": Y}
    pytest.importorskip("scipy.io").savemat("a.mat", parts)
    assert load("a.mat").X.max() == scaled_top


def test_a_fold_column_beside_a_mat_file(run):
    write_mat(*dataset(), slow_folds(120, 4, 0)), write(NOTES["fold"][0], "b.csv")
    results = json.loads(run("a.mat", "b.csv", "--folds", "fold", "--method", "br", "--json").out)
    assert [len(result["exact_match"]) for result in results["results"]] == [4, 3]


# ----------------------------------------------------------------------------------- Properties

WORDS = ["a b", "c,d", "e;f", 'g"h', "i'j", "k\\l", "{m}", "50% off", "né", "語", "None", "o\tp"]


def random_table(rng):
    """A header, rows, and each column's kind: a number, a word or, last, a label."""
    kinds = rng.choices("nw", k=rng.randint(1, 4)) + ["y"] * rng.randint(1, 3)
    header = [f"{kind}_{rng.choice(WORDS)}{i}" for i, kind in enumerate(kinds)]

    def cell(kind, row):
        if kind != "y" and row > 0 and rng.random() < 0.1:
            return None
        return rng.gauss(0, 1) * 10 ** rng.randint(-9, 9) if kind == "n" else rng.choice(WORDS)

    return header, [[cell(kind, row) for kind in kinds] for row in range(rng.randint(15, 30))]


@pytest.mark.parametrize("seed", range(40))
def test_csv_round_trip(seed):
    rng = random.Random(seed)
    header, rows = random_table(rng)
    delimiter, quoting = rng.choice(",;\t"), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    mark = rng.choice(".,")
    cells = [[str(c).replace(".", mark) if isinstance(c, float) else c for c in r] for r in rows]
    write(text_of([header, *cells], delimiter=delimiter, quoting=quoting, lineterminator="\r\n"))
    assert read("a.csv") == [header, *rows]


ABOVE = {  # lines above the header, for a table of some width
    "title": lambda width: [["Orchard count"], []],
    "padded title": lambda width: [["Orchard count"] + [""] * (width - 1), [""] * width],
    "wide title": lambda width: [["Orchard"] + [""] * (width - 2) + ["2026"]],
    "facts": lambda width: [["Site", "North"], ["Year", "2026"]],
    "comment": lambda width: [["# plot 7", " autumn", " second visit"]],
}
HABITS = [*ABOVE, "index", "hash", "NumPy", "open ends", "empty row", "gap word", "BOM", "spaces"]


def saved(header, rows, habits, rng):
    """The table as a program or a person with those habits would save it."""
    delimiter = rng.choice(",;\t|")

    def written(cell):
        if cell is None:
            return "NA" if "gap word" in habits else ""
        return str(cell).replace(".", "," if delimiter == ";" else ".")

    lines = [list(header), *([written(cell) for cell in row] for row in rows)]
    if "index" in habits:
        lines = [[str(i - 1) if i else "", *line] for i, line in enumerate(lines)]
    elif "NumPy" in habits and "hash" not in habits:
        lines[0][0] = "# " + lines[0][0]
    if "open ends" in habits:
        lines = [[*line, ""] for line in lines]
    if "spaces" in habits:
        lines = [[line[0], *(" " + cell for cell in line[1:])] for line in lines]
    width = len(lines[0])
    if "empty row" in habits:
        lines.insert(rng.randrange(1, len(lines)), [""] * width)
    for habit in habits:
        lines = ABOVE[habit](width) + lines if habit in ABOVE else lines
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    text = text_of(
        lines, delimiter=delimiter, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"])
    )
    return "\ufeff" + text if "BOM" in habits else text


@pytest.mark.parametrize("seed", range(5))
def test_a_table_saved_in_ordinary_ways_reads_as_the_clean_one(seed):
    rng = random.Random(seed)
    for _ in range(100):
        habits = rng.sample(HABITS, rng.randint(0, 4))
        targets = rng.choice([["y_sort", "y_grade"], ["sort", "grade"]])
        header = ["#trees" if "hash" in habits else "trees", "side", "mass", *targets]
        sides = rng.choice([["x_axis"] * 20 + ["y_axis"], ["left", "right", None]])
        rows = [
            [
                rng.choice([None, *range(9)]),
                rng.choice(sides),
                rng.randrange(900) / 4,
                "pq"[i % 2],
                "123"[i % 3],
            ]
            for i in range(rng.randint(12, 40))
        ]
        option = rng.choice(["last:2", targets, None if "y_sort" in targets else targets])
        text = saved(header, rows, habits, rng)
        assert read(write(text), targets=option) == [header, *rows], text


@pytest.mark.parametrize("seed", range(30))
def test_arff_round_trip(seed):
    rng = random.Random(seed)
    header, rows = random_table(rng)

    def token(cell):
        if not isinstance(cell, str):
            return "?" if cell is None else repr(cell)
        quote = rng.choice("'\"")
        return quote + cell.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote

    lines = [f"@relation 'r: -C -{sum(name[0] == 'y' for name in header)}'"]
    for name in header:
        kind = "numeric" if name[0] == "n" else "{" + ",".join(map(token, WORDS)) + "}"
        lines.append(f"@attribute {token(name)} {kind}")
    lines.append("@data")
    for row in rows:
        sparse = ", ".join(f"{i} {token(c)}" for i, c in enumerate(row) if c != WORDS[0])
        lines.append(rng.choice(["{" + sparse + "}", ",".join(map(token, row))]))
    assert read(write("\n".join(lines), "a.arff")) == [header, *rows]


@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", CLEAN), ("a.arff", ARFF)], ids=["csv", "arff"]
)
def test_damaged_files_give_a_result_or_a_clear_error(name, text, capsys):
    rng, statuses = random.Random(0), set()
    pieces = [*(bytes([c]) for c in b",;\t\n\r\"'{}%?@ -.e0\0\xff\\"), b"", b"1e999", b"NA"]
    for _ in range(200):
        content = bytearray(text.encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(rng.choice([40, 200, len(content) + 1]))
            content[at : at + rng.choice([0, 1, 1, 5, 30, 9999])] = rng.choice(pieces)
        Path(name).write_bytes(content)
        argv = rng.choice(
            [
                [name, "--folds", "2"],
                [write(CLEAN, "clean.csv"), rng.choice(["--predict", "--test"]), name],
            ]
        )
        argv += rng.choice(
            [[], [], ["--targets", "last:2"], ["--missing", "0,?", "--scale", "rank"]]
        )
        statuses.add(status := seem_cli.main([*argv, "--method", "br"]))
        out, err = capsys.readouterr()
        assert bool(out) == (status == 0)
        if status:  # ours name a remedy or say what is expected; NumPy's and Python's do not
            assert err.splitlines()[-1].startswith(f"seem: error: {name}: "), err
            clear = [";", "expected @relation", "must", "is empty", "no rows", "never", "is not"]
            assert any(words in err.splitlines()[-1] for words in clear), err
    assert statuses == {0, 2}
