"""A new cell is the value that training saw, however a program holds it."""

import datetime
import pickle
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from helpers import ARFF, CLEAN, ROOT, learnable, one_column, text_of, write
from numpy.testing import assert_array_equal

from baselines import BR
from seem_io import load
from seem_report import compare

DAYS = ["2024-01-03", "2024-02-20"]
AS_DATES = [datetime.date.fromisoformat(day) for day in DAYS]


@pytest.mark.parametrize(
    ("written", "held", "nominal"),
    [
        (["None", ""], ["None", np.nan], None),
        (["True", "False"], [1, 0], None),
        (["TRUE", "FALSE"], [np.True_, np.False_], None),
        (["1", "0"], [True, False], None),
        (["1", "0"], [True, False], "x"),
        (["red", "blü"], [b"red", "blü".encode()], None),
        (["01100", "02200"], [1100, 2200.0], "x"),
        (["01100", "02200"], ["1100", "2200"], "x"),
        (["007", "7"], ["007", "7"], "x"),
        (
            ["12345678901234567891", "12345678901234567892"],
            [12345678901234567891, Decimal(12345678901234567892)],
            "x",
        ),
        (["0.1", "0.2"], np.float32([0.1, 0.2]), None),
        (["0.1", "0.2"], np.float32([0.1, 0.2]).tolist(), "x"),
        (["1.234,00 €", "1,234 €"], [1234, 1.234], None),
        (DAYS, np.array(DAYS, "datetime64[ns]"), None),
        (DAYS, np.array(DAYS, "datetime64[ns]"), "x"),
        (["3/1/2024", "20/2/2024"], AS_DATES, None),
        (["3/1/2024", "20/2/2024"], AS_DATES, "x"),
        (["9:05", "16:29"], [datetime.time(9, 5), datetime.time(16, 29)], None),
    ],
)
def test_values_as_programs_hold_them(written, held, nominal):
    data = load(one_column(written * 5), nominal=nominal)
    assert_array_equal(data.encode({"x": held}), data.X[:2])


@pytest.mark.parametrize(
    ("written", "held", "words"),
    [
        (["007", "7"], 7, "'007' or '7'"),
        (["1.1", "1.10"], 1.1, "'1.1' or '1.10'"),
        (["07", "007"], "7", "'007' or '07'"),
    ],
)
def test_what_cannot_be_told_is_refused(written, held, words):
    with pytest.raises(ValueError, match=f"row 1, column 'x': .*{words}"):
        load(one_column(written * 5), nominal="x").encode({"x": [held]})


@pytest.mark.parametrize(("nominal", "cell"), [("x", "007"), ("x", ""), (None, "")])
def test_a_code_with_more_zeros_and_a_first_gap_are_new_values(nominal, cell):
    with pytest.warns(UserWarning, match=f"never seen in training.*{cell or 'a gap'}"):
        load(one_column([7, 8] * 5), nominal=nominal).encode({"x": [cell, "8"]})


def test_what_an_arff_file_declares_is_a_value_in_a_second_file():
    text = ARFF.replace("Zürich", "NA").replace("None", "NA")
    write(CLEAN.replace("Zürich", "NA").replace("None", "NA"))
    data = load(write(text, "a.arff"), test="a.csv")
    assert_array_equal(data.test[0], data.X)
    assert_array_equal(data.test[1], data.Y)


def test_an_arff_files_dates_come_in_its_pattern_or_as_timestamps():
    text = "@relation 'r: -C -1'\n@attribute x date yyyyMMdd\n@attribute y {p}\n@data\n"
    data = load(write(text + "20240103,p\n20240220,p\n", "a.arff"))
    for held in (AS_DATES, [20240103, 20240220]):
        assert data.encode({"x": held}).tolist() == [[0], [1]]


@pytest.mark.parametrize("seed", [0, 1, 5, 6])
def test_a_frame_of_any_usual_type_encodes_as_the_files_own_rows(seed):
    pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")
    rng = np.random.default_rng(seed)
    values = {
        "real": ["0.1", "-2.75", "1.234", ""],
        "count": ["0", "3", "12", ""],
        "digit": ["0", "1"],
        "truth": ["True", "False", *[""] * (seed % 2)],
        "word": ["red", "blü", "a, b", ""],
        "pain": ["None", "Mild"],
        "code": ["01100", "02200", "31000", *[""] * (seed % 2)],
        "dose": ["0.1", "0.25"],
        "day": [*DAYS, ""],
        "price": ["$1,200.50", "$3"],
    }
    columns = [rng.permutation(np.resize(own, 24)).tolist() for own in values.values()]
    write(text_of([[*values, "y_a"], *zip(*columns, "pq" * 12, strict=True)]))
    data = load("a.csv", nominal="code,dose", scale=["range", "rank"][seed // 5])

    plain = pd.read_csv("a.csv")
    narrow = plain.astype({"real": "float32", "dose": "float32", "digit": bool, "count": "Int8"})
    polars = pl.read_csv("a.csv", try_parse_dates=True)
    frames = [
        plain,
        plain.convert_dtypes(),
        plain.astype("category"),
        plain.astype(object),
        plain.fillna({"pain": "None"}).to_dict("list"),
        narrow,
        pd.read_csv("a.csv", parse_dates=["day"]),
        pd.read_csv("a.csv", dtype=str, keep_default_na=False),
        polars,
        polars.cast({"real": pl.Float32, "dose": pl.Float32, "word": pl.Binary}),
        polars.cast({"pain": pl.Categorical, "day": pl.Datetime}),
    ]
    for frame in frames:
        assert_array_equal(data.encode(frame), data.X)
    with pytest.warns(UserWarning, match="no row has a value"):  # a request of one row
        for i in range(24):
            assert_array_equal(data.encode(plain[i : i + 1]), data.X[i : i + 1])


@pytest.mark.parametrize(
    "rows",
    [None, 3, np.ones((2, 2)), {}, {"x": [[1], [2, 3]]}, {"x": [1], " x": [1]}]
    + [{"z": [1]}, {"x": ["big"]}, {"x": ["1,200"]}, {"x": [np.inf]}, {"x": [b"\xff"]}],
)
def test_a_refusal_of_rows_in_memory_names_no_flag_and_no_file(rows):
    with pytest.raises(ValueError, match="^the new rows: ") as refusal:
        load(one_column([1, 2])).encode(rows)
    assert not re.search("--|file", str(refusal.value))


def test_no_rows_give_no_rows():
    assert load(write(CLEAN)).encode({"size": [], "city": []}).shape == (0, 4)


def test_x_and_y_hold_no_test_row_and_give_the_score_that_compare_gives():
    data = load(learnable("a.csv"), test=learnable("b.csv", 1))
    assert_array_equal(data.X, load("a.csv").X)
    assert_array_equal(data.Y, load("a.csv").Y)
    (score,) = compare({"br": BR()}, data).results[0]["hamming_score"]
    assert BR().fit(data.X, data.Y).score(*data.test) == pytest.approx(score)


def test_a_stored_encoder_holds_no_row_label_note_or_path():
    def stored(m):
        X = np.random.default_rng(0).random((m, 2)).tolist()
        rows = [[f"secret{i}", *x, ["diabetic", ""][i % 2]] for i, x in enumerate(X)]
        path = write(text_of([["id", "a", "b", "y_ill"], *rows]), "acme.csv")
        return pickle.dumps(load(path, blank="healthy", test=path).encode)

    assert len(stored(2000)) == len(stored(20))
    assert not re.search(b"acme|secret|diabetic|healthy|y_ill|left out", stored(20))


def test_the_manuals_recipe_gives_the_answers_of_predict_from_a_pickle_alone(run):
    manual = (ROOT / "docs/library.md").read_text("utf-8")
    train, serve = re.findall(r"```python\n(.*?)```", manual, re.S)[:2]
    Path("data").mkdir()
    cross = (ROOT / "data/cross.csv").read_text().splitlines(keepends=True)
    write("".join(cross[:200]) + ",0.5,left,top,on\n", "data/cross.csv")
    write("".join(cross[:1] + cross[400:]) + ",,,,\n", "new.csv")
    argv = "data/cross.csv --method forest --predict new.csv"
    expected = run(*argv.split()).out.split()[1:]
    exec(train, {})
    Path("data/cross.csv").unlink()
    program = f"import sys\nsys.path.append({str(ROOT)!r})\n{serve}"
    program += "for row in model.predict(encode('new.csv')): print(*row, sep=',')"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.splitlines()[1:] == expected and len(expected) == 202, done.stderr


def test_a_column_is_found_in_any_letter_case_if_only_one_fits(run):
    data = load(write(CLEAN))
    header, rest = CLEAN.split("\n", 1)
    shouted = write("Towns,by,their,kind\n" + header.upper() + "\n" + rest, "b.csv")
    assert_array_equal(load("a.csv", test=shouted).test[0], data.X)
    assert_array_equal(data.encode({"Size": [0.25], "CITY": ["Zürich"]}), data.X[:1])
    assert_array_equal(data.encode({"size": [0.25], "Size": [9], "city": ["Zürich"]}), data.X[:1])
    with pytest.raises(ValueError, match="'size' are missing"):
        data.encode({"SIZE": [0.25], "Size": [9], "city": ["Zürich"]})
    two = load({"ab": [0.5, 1.5], "Ab": [2.5, 0.5], "y_a": [0, 1]})
    for rows in ({"AB": [1]}, {"ab": [1]}):
        with pytest.raises(ValueError, match="'Ab' are missing"):
            two.encode(rows)
    out = run("a.csv", "--method", "br", "--predict", shouted, "--keep", "City").out
    assert out.startswith("CITY,y_kind,y_level\nZürich,")


def test_decimal_commas_in_training_are_no_thousands_in_a_large_batch():
    cells = [f"{i + 1},{100 + i}" for i in range(30)]
    data = load(write("x;y_a\n" + "".join(f"{cell};p\n" for cell in cells)), scale="none")
    assert data.X[0, 0] == 1.1
    assert_array_equal(data.encode({"x": cells}), data.X)
