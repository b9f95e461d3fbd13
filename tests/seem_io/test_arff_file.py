"""ARFF files and their dates."""

import random
from datetime import datetime, timezone

import pytest
from helpers import (
    ARFF,
    EXPECTED,
    HEADER,
    WORDS,
    random_table,
    read,
    write,
)

from seem_io import load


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


@pytest.mark.parametrize("pattern", ["yyyy ww", "yyyy yyyy", "EEE HH:mm"])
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
    ("pattern", "cell", "seconds"),
    [  # what OpenJDK 17's SimpleDateFormat gives, in UTC and not lenient; None: it refuses
        ("ss.SSS", "01.050", 1.05),
        ("HH Z", "03 +0200", 3600),
        ("HH XX", "03 Z", 10800),
        ("hh:mm", "12:30", 1800),
        ("yyyyMMdd", "20210111", 1610323200),
        ("MM-dd", "02-29", None),
        ("dd/MM/yyyy", "03/25/2024", None),
    ]
    + [  # where the manual says that we differ
        ("ss.SSS", "01.5", 1.5),
        ("yy", "2021", None),
        ("y", "21", None),
        ("HH Z", "03 GMT-2:30", None),
        ("EEE yyyy-MM-dd", "Mon 1970-01-02", 86400),
        ("dd/MM/yyyy", "1970-01-02", 86400),
    ],
)
def test_dates_in_a_declared_pattern(pattern, cell, seconds):
    arff_of(f'date "{pattern}"', f'"{cell}"')
    if seconds is None:
        with pytest.raises(ValueError, match=f"not a date in the pattern '{pattern}'"):
            load("a.arff")
    else:
        assert read("a.arff")[1] == [seconds, "p"]


@pytest.mark.parametrize("year", [1936, 1999, 2035])
def test_a_lone_year_of_two_digits_is_near_1985(year):
    expected = datetime(year, 1, 1, tzinfo=timezone.utc).timestamp()
    assert read(arff_of("date yy", f"{year % 100:02}"))[1] == [expected, "p"]


def test_a_date_omitted_from_a_sparse_row_is_0():
    text = "@relation 'r: -C -1'\n@attribute x date yyyy\n@attribute y {p}\n@data\n{}\n{0 ?}\n"
    assert read(write(text, "a.arff"))[1:] == [[0, "p"], [None, "p"]]


def test_a_sparse_file_over_the_limit_is_refused_before_it_is_expanded(monkeypatch):
    monkeypatch.setattr("seem_io.table.MAX_CELLS", 100)
    attributes = "".join(f"@attribute a{j} numeric\n" for j in range(10))
    rows = "{99 1}\n" + " {0 1}\n" * 10  # the first would be refused if it were expanded
    with pytest.raises(ValueError, match="11 rows by 10 columns pass the limit"):
        load(write(f"@relation 'r: -C 1'\n{attributes}@data\n{rows}", "a.arff"))
