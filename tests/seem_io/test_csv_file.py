"""Each form of a CSV file gives the right values, or a clear error."""

import csv
import gzip
import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    ARFF,
    CLEAN,
    EXPECTED,
    FLARE,
    FORMS,
    HEADER,
    ROWS,
    changed,
    peak_bytes,
    random_table,
    read,
    table_of,
    text_of,
    write,
)

import seem_cli
from seem_io import load


@pytest.mark.parametrize("form", FORMS)
def test_csv_as_people_save_it(form):
    assert read(write(FORMS[form])) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "gb18030"])
def test_other_encodings(encoding, refused):
    refused(write(CLEAN, encoding=encoding), saying=["a.csv", "--encoding"])
    assert read("a.csv", encoding=encoding) == EXPECTED


AMBIGUOUS = {
    "short row": (changed("1.25,東京,", "1.25,"), "row 2 (line 3)", "'y_level'", "write ?"),
    "long row": (changed("New York", "New York, NY"), "row 3", "'y_level'", "quote"),
    "open quote": (changed("New York", '"New York'), "line 4", "quote"),
    "two stray quotes": (
        changed("New York", '"New').replace("3.25,Zürich", '3.25,York"'),
        "line 4",
        "quote",
    ),
    "spaces as separators": ("x y_a\n1 p\n2 q\n", "one column", "separate"),
    "a target's name twice": (changed("city", "y_kind"), "'y_kind'", "columns 2, 3", "rename"),
    "repeated header": (CLEAN + CLEAN, "line 26", "repeats the header"),
    "no header": (text_of(ROWS), "line 1", "header"),
    "letter case": (changed("None", "NONE"), "row 1", "'y_kind'", "letter case", "--nominal"),
    "full stop": (changed("<=50K", "<=50K."), "row 13", "'y_kind'", "'<=50K.'"),
    "continuous": (table_of(lambda i: ["a", i / 7], 30), "'y_a'", "continuous"),
    "101 classes": (table_of(lambda i: ["a", i % 101], 300), "'y_a'", "limit of 100"),
    "no targets": (CLEAN.replace("y_", ""), "'size', 'city', 'kind', 'level'", "--targets"),
    "no labels": ("x,y_a\n1,?\n2,?\n", "missing label", "--predict", "--blank"),
    "too few rows": (text_of([HEADER, *ROWS[:5]]), "5 rows", "folds"),
    "header only": (text_of([HEADER]), "no rows"),
    "empty": ("", "empty"),
    "blank": ("\ufeff\n,,\n", "empty"),
}


@pytest.mark.parametrize("case", AMBIGUOUS)
def test_csv_refusals(case, refused):
    text, *words = AMBIGUOUS[case]
    refused(write(text), saying=["a.csv", *words])


def test_long_cells_and_line_breaks_in_quotes():
    cells = ["x" * 200_000, "two\nlines, quoted"]
    table = read(write(text_of([["c", "y_a"], *([cells[i % 2], cells[i % 2]] for i in range(4))])))
    assert table[1:3] == [[cell, cell] for cell in cells]


def test_reading_holds_no_string_for_each_cell():
    X = np.random.default_rng(0).random((30_000, 10)).round(6)
    write(text_of([[*range(10), "y_a"], *([*x, i % 2] for i, x in enumerate(X.tolist()))]))
    load(FLARE)  # what NumPy imports on first use is not the file's
    assert peak_bytes(lambda: load("a.csv")) < 6 * X.nbytes


@pytest.mark.parametrize("seed", range(40))
def test_csv_round_trip(seed):
    rng = random.Random(seed)
    header, rows = random_table(rng)
    delimiter, quoting = rng.choice(",;\t"), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    mark = rng.choice(".,")
    cells = [[str(c).replace(".", mark) if isinstance(c, float) else c for c in r] for r in rows]
    write(text_of([header, *cells], delimiter=delimiter, quoting=quoting, lineterminator="\r\n"))
    assert read("a.csv") == [header, *rows]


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
            [
                [],
                [],
                ["--targets", "last:2"],
                ["--missing", "0,?", "--scale", "rank", "--labelled-only"],
            ]
        )
        statuses.add(status := seem_cli.main([*argv, "--method", "br"]))
        out, err = capsys.readouterr()
        assert bool(out) == (status == 0)
        if status:  # ours name a remedy or say what is expected; NumPy's and Python's do not
            assert err.splitlines()[-1].startswith(f"seem: error: {name}: "), err
            clear = [";", "expected @relation", "must", "is empty", "no rows", "never", "is not"]
            assert any(words in err.splitlines()[-1] for words in clear), err
    assert statuses == {0, 2}


def test_threads_can_read_long_cells_together():
    write(text_of([["c", "y_a"], *(["ab"[i % 2] * 200_000, i % 2] for i in range(8))]))
    with ThreadPoolExecutor(4) as threads:
        assert {data.X.shape for data in threads.map(load, ["a.csv"] * 8)} == {(8, 2)}


@pytest.mark.parametrize("place", range(5))
@pytest.mark.parametrize("commas", [(9, 9), (0, 4), (4, 4), (2, 2), (0, 4, 4, 1)])
def test_a_remark_over_several_lines_is_one_cell(place, commas):
    remark = "\n".join(", ".join(["hail"] * (n + 1)) for n in commas)
    rows = [[*row[:place], "fine", *row[place:]] for row in [HEADER, *ROWS]]
    rows[0][place], rows[4][place] = "remark", remark
    data = load(write(text_of(rows)))
    assert len(data.Y) == 24 and data.features["remark"] == ["fine", remark]


@pytest.mark.parametrize(
    "rows", ['1,p,"big\n2,q,a\n3,p,small"\n', '1,p,"big\n?,q,small"\n', '1,p,"big\n2,q,"a b"\n']
)
def test_stray_quotes_merge_no_rows(rows):
    with pytest.raises(ValueError, match="quote on line 3"):
        load(write("x,y_a,c\n0,q,a\n" + rows + "4,q,a\n"))


def test_an_open_quote_does_not_end_at_the_next_quoted_cell():
    with pytest.raises(ValueError, match="quote on line 3"):
        load(write('x,c,d,y_a\n0,a,a,q\n1,"big,a,p\n2,a,"b, c",q\n4,a,a,p\n'))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    ("name", "remedy"),
    [("a.csv.gz", "unpack"), ("a.ZIP", "unpack"), ("a.parquet", "as CSV"), ("a.xlsx", "as CSV")],
)
def test_a_file_that_is_no_text_is_told_what_to_do_by_its_ending(name, remedy, encoding):
    Path(name).write_bytes(gzip.compress(CLEAN.encode()))
    with pytest.raises(ValueError, match=remedy) as refusal:
        load(name, encoding=encoding)
    assert "encoding" not in str(refusal.value)
    assert read(write(CLEAN, name)) == EXPECTED  # text is read, whatever its ending


def test_the_refusal_of_a_name_that_was_cut_at_its_comma_shows_how_to_give_it():
    write(CLEAN.replace("y_kind", '"Kind, ""coded"""'))
    with pytest.raises(ValueError, match="in double quotes") as refusal:
        load("a.csv", 'kind, "coded",y_level')
    shown = re.search("'(.*),other'", str(refusal.value).split("quotes")[1])[1]
    assert load("a.csv", f"{shown},y_level").target_names == ['Kind, "coded"', "y_level"]
    with pytest.raises(ValueError, match="no column 'colour'; the columns"):
        load("a.csv", "colour")
    with pytest.raises(ValueError, match="no column 'City'; the columns"):
        load(write(CLEAN.replace("size", "CITY")), drop="City")
