"""Which line is the header: the search, and `--header`."""

import csv
import random
import re

import pytest
from helpers import (
    CLEAN,
    EXPECTED,
    FORMS,
    HEADER,
    ROWS,
    changed,
    read,
    text_of,
    write,
)

from seem_io import load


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


@pytest.mark.parametrize("names", [["side", "tag"], ["400", "410"]])
@pytest.mark.parametrize("targets", ["last:1", "y_kind", None])
def test_a_line_that_repeats_a_name_loses_to_one_that_names_a_target(names, targets):
    cells = [0.5, 1.5, 2.5] if names[0].isdigit() else ["red", "blue", "green"]
    rows = [[cells[i % 3], cells[i % 2], "pq"[i % 2]] for i in range(12)]
    table = [[*names, "y_kind"], *rows]
    assert read(write("feature,feature,label\n" + text_of(table)), targets=targets) == table


@pytest.mark.parametrize("first", [["mauve", "teal", "y_axis"], ["mauve", "teal", "odd"]])
def test_a_header_that_repeats_a_name_does_not_lose_to_a_row(first):
    rows = [first, *[["red", "blue", "y_axis"], ["blue", "red", "x_axis"]] * 6]
    write("shade,shade,side\n" + text_of(rows))
    assert read("a.csv", targets="last:1") == [["shade", "shade.1", "side"], *rows]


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


def clean_table(rng, cells):
    """Distinct names, and rows of numbers and words. The words are drawn from `cells`."""
    kinds = rng.choices("nw", k=rng.randint(1, 4)) + ["y"] * rng.randint(1, 2)
    header = rng.sample(["weight", "smoker", "#items", "site", "grade", "shape", "day"], len(kinds))
    columns = []
    for kind, name in zip(kinds, header, strict=True):
        if kind == "n":
            own = [None, *(rng.randrange(900) / 4 for _ in range(3))]
        else:
            own = [*rng.sample(cells, 3), *[None] * (kind == "w")]
            own += [name] * (name in header[1:] and rng.random() < 0.5)
        first = rng.choice([*own, *rng.sample(cells, 2 * (kind != "n"))])  # it may be rare
        columns.append([first, *rng.sample(own * 3, 3 * len(own)), *own * 4][:16])
    return header, [list(row) for row in zip(*columns, strict=True)], kinds.count("y")


def as_text(lines, gap="NA"):
    return text_of([[gap if cell is None else cell for cell in line] for line in lines])


@pytest.mark.parametrize("seed", range(3))
def test_a_clean_file_reads_from_line_1_whatever_its_cells_hold(seed):
    rng = random.Random(seed)
    cells = ["y_axis", "y_1", "low", "Total", "name", "#1", "mm", "x y", "Survey", "kind"]
    for _ in range(150):
        header, rows, q = clean_table(rng, cells)
        text = as_text([header, *rows], rng.choice(["NA", "", "?"]))
        targets = rng.choice([f"last:{q}", header[-q:]])
        assert read(write(text), targets=targets) == [header, *rows], text


@pytest.mark.parametrize("seed", range(3))
def test_a_padded_line_loses_to_a_full_one_unless_it_names_a_target(seed):
    rng = random.Random(seed)
    for _ in range(100):
        d = rng.randint(2, 5)
        names = rng.choice([[400 + 10 * j for j in range(d)], range(1, d + 1), "abcde"[:d]])
        header = [*map(str, names), "grade", "shape"]
        rows = [[*(rng.randrange(9) for _ in names), "pq"[i % 2], "uv"[i % 2]] for i in range(12)]
        title = ["Spectra", "May", "2024", "north", "2", "late"][: rng.randint(1, d + 1)]
        text = text_of([title + [""] * (d + 2 - len(title)), header, *rows])
        targets = rng.choice(["last:2", "grade,shape"])
        assert read(write(text), targets=targets) == [header, *rows], text

        rows[0][-2:] = "rare", "rarer"
        write(text_of([["a", *[""] * (d - 1), "y_1", "y_2"], *rows]))
        assert len(load("a.csv", rng.choice([None, "last:2", "y_1,y_2"])).Y) == 12


@pytest.mark.parametrize("seed", range(3))
def test_a_line_below_rows_of_the_table_is_never_the_header(seed):
    rng = random.Random(seed)
    for _ in range(100):
        numeric = rng.sample([True, False, False, False], rng.randint(1, 3))
        rows = [
            [
                *(i / 7 if is_number else f"w{j}-{i}" for j, is_number in enumerate(numeric)),
                "pq"[i % 2],
            ]
            for i in range(9)
        ]
        rows.insert(rng.randint(2, 8), [*"tuv"[: len(numeric)], "y_late"])
        above = rng.choice([[], [[*"abc"[: len(numeric)], "kind"]]])
        write(text_of([*above, *rows]))
        with pytest.raises(ValueError, match=r"header \(line 1;"):
            load("a.csv", rng.choice([None, "y_late"]))


@pytest.mark.parametrize("seed", range(3))
def test_a_skipped_line_as_full_as_the_header_is_named_with_it(seed):
    rng = random.Random(seed)
    for _ in range(30):
        blanks = rng.randint(0, 3)
        full = rng.sample(["mm", "name", "class", "maker", "site", "day"], 4)
        write("\n" * blanks + text_of([full, ["size", "city", "kind", "level"], *ROWS]))
        both = f"line {blanks + 2}.*line {blanks + 1}.*--header"
        (note,) = load("a.csv", rng.choice(["last:2", "kind,level"])).notes
        assert re.search(both, note)
        with pytest.raises(ValueError, match=both):
            load("a.csv", "absent")


def test_header_counts_lines_as_an_editor_does(refused):
    words = [["colour", "kind"], *[["red", "p"], ["blue", "q"]] * 6]
    write('"Two\nlines";x;y\n\n,\nan "open quote\nmaker,site\n' + text_of(words))
    assert read("a.csv", targets="last:1", header=7) == words
    assert load("a.csv", "last:1", header=7).notes == []
    assert load("a.csv", "last:1", header=7).encode(write("colour\nred\n", "b.csv")).shape == (1, 2)
    for line in ("3", "4", "99"):
        refused("a.csv", "--header", line, saying=["--header", f"line {line} is empty"])
    assert "row 1 (line 3)" in load(write("title\n" + changed("0.25", "big")), header=2).notes[0]


def test_a_line_like_a_row_is_the_header_only_if_the_user_says_so(refused):
    write(text_of([["no", "no", "yes"], *[["no", "yes", "no"], ["yes", "no", "yes"]] * 6]))
    refused("a.csv", "--targets", "last:1", saying=["line 1", "looks like data"])
    rows = [["red", "p"], *[["red", "p"], ["blue", "q"], ["red", "q"], ["blue", "p"]] * 3]
    refused(write(text_of(rows)), "--targets", "last:1", saying=["looks like data", "--header"])
    assert read("a.csv", targets="last:1", header=1) == rows


def test_a_plain_row_does_not_take_over_from_a_header_with_a_blank():
    rows = [[i % 3, "uv"[i % 2], i % 4, "pq"[i // 6]] for i in range(12)]
    table = read(write("a,b,,kind\n" + text_of(rows)), targets="last:1")
    assert table == [["a", "b", "Unnamed: 2", "kind"], *rows]


def test_the_named_target_above_numbers_takes_over_from_a_title_like_a_row():
    rows = [[i % 5, ["red", "blue"][i % 2], i % 4, i % 2 + 2] for i in range(12)]
    table = read(write("3,red,3,3\na,b,c,kind\n" + text_of(rows)), targets="kind")
    assert table[0] == ["a", "b", "c", "kind"] and len(table) == 13
