"""Files and the command line: each form of a file gives the right values, or a clear error."""

import csv
import io
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import metrics
import seem_cli
import seem_io
from baselines import Majority
from seem import SEEM

ROOT = Path(__file__).parent
FLARE = str(ROOT / "data" / "flare1.csv")

HEADER = ["size", "city", "y_kind", "y_level"]
ROWS = [
    [i + 0.25, ["Zürich", "東京", "New York"][i % 3], "None" if i < 12 else "<=50K", i % 3 - 1]
    for i in range(24)
]


def text_of(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


CLEAN = text_of([HEADER, *ROWS])
ARFF = """% a comment
@RELATION 'towns: -C -2'
@Attribute size REAL % another
@attribute "city" { 'New York', "東京" , Zürich }
@attribute 'y_kind'{None,<=50K}
@attribute\ty_level {-1,0,1}

@DATA
""" + "".join(f"{size}, '{city}',{kind},{level}\n" for size, city, kind, level in ROWS)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(text, name="a.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def read(name, **options):
    """The header and rows that were understood: features, then targets; None where missing."""
    data = seem_io._load(Path(name), **options)
    columns = [
        [(None if np.isnan(x) else x) if values is None else values[int(x)] for x in column]
        for values, column in zip(
            [*data.features.values(), *data.targets.values()], [*data.X.T, *data.Y.T], strict=True
        )
    ]
    return [[*data.features, *data.targets], *map(list, zip(*columns, strict=True))]


EXPECTED = [HEADER, *([*row[:3], str(row[3])] for row in ROWS)]


@pytest.fixture
def run(capsys):
    def run(*argv, status=0):
        code, printed = seem_cli.main(argv), capsys.readouterr()
        assert code == status, printed.err
        return printed

    return run


@pytest.fixture
def refused(run):
    def refused(*argv, saying):
        out, err = run(*argv, status=2)
        assert not out and err.count("seem: error: ") == 1
        assert all(words in err.splitlines()[-1] for words in saying), err

    return refused


def process(*argv, **options):
    return subprocess.run([sys.executable, ROOT / "seem.py", *argv], **options)


# ------------------------------------------------------------------------------------------ CSV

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
    "decomposed accents": CLEAN.replace("ü", "u\u0308", 2),
}


@pytest.mark.parametrize("form", FORMS)
def test_csv_as_people_save_it(form):
    assert read(write(FORMS[form])) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "gb18030"])
def test_other_encodings(encoding, refused):
    refused(write(CLEAN, encoding=encoding), saying=["a.csv", "--encoding"])
    assert read("a.csv", encoding=encoding) == EXPECTED


@pytest.mark.parametrize("missing", ["", "?", "NA", "NaN"])
def test_missing_cells(missing, run):
    rows = [list(row) for row in ROWS]
    rows[0][0] = rows[1][1] = rows[2][2] = rows[3][3] = missing
    table = read(write(text_of([HEADER, *rows])))
    assert (table[1][0], table[2][1], table[3:]) == (None, None, EXPECTED[5:])
    out, err = run("a.csv")
    assert "left out 2 of 24 rows" in err and "y_kind (2), y_level (3)" in out


def test_encoding_is_fitted_on_the_training_rows():
    data = seem_io._load(Path(write("x,same,c,y_a\n0,3,a,p\n4,3,?,q\n?,3,a,p\n?,3,?,q\n8,9,b,p\n")))
    encoded = seem_io._Encoded(Majority(), data).fit(data.X[:3], data.Y[:3]).encode(data.X[3:])
    assert encoded.tolist() == [[0.5, 0, 0, 1], [2, 0, 0, 0]]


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


def test_limits_are_inclusive(monkeypatch, refused):
    write(table_of(lambda i: [f"v{i % 1000}", i % 100], 2000))
    monkeypatch.setattr(seem_io, "_MAX_CELLS", 2000 * 1001)
    assert len(read("a.csv")) == 2001
    monkeypatch.setattr(seem_io, "_MAX_CELLS", 2000 * 1001 - 1)
    refused("a.csv", saying=["2,000 rows by 1,001", "'c'", "--drop"])


def test_options_choose_and_type_columns():
    write(changed("None", "NONE"))
    assert read("a.csv", nominal="size, y_kind")[1] == ["0.25", "Zürich", "NONE", "-1"]
    assert read("a.csv", targets="city", drop="y_kind")[0] == ["size", "y_level", "city"]
    assert read("a.csv", targets="first:1", drop="size")[0] == ["y_kind", "y_level", "city"]
    data = seem_io._load(Path("a.csv"), targets="last:1", fold_column="y_level", nominal="y_kind")
    assert (list(data.features), list(data.targets)) == (["size", "city"], ["y_kind"])
    assert [test.tolist() for _, test in data.folds][0] == list(range(1, 24, 3))


# --------------------------------------------------------------------------------- ARFF and .mat


def test_arff():
    assert read(write(ARFF, "a.arff")) == EXPECTED
    assert read(write("\ufeff" + ARFF.replace("\n", "\r\n"), "A.ARFF")) == EXPECTED
    assert read("a.arff", targets="last:3")[0] == HEADER
    assert read("a.arff", targets="city")[0] == ["size", "y_kind", "y_level", "city"]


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
        ("REAL", "relational", ["line 3", "'relational'"]),
        ("@DATA", "", ["line 9", "@data"]),
        ("-C -2", "", ["--targets"]),
        ("-C -2", "-C 9", ["--targets"]),
    ],
)
def test_arff_refusals(old, new, words, refused):
    refused(write(ARFF.replace(old, new, 1), "a.arff"), saying=words)


def write_mat(X, Y, folds):
    cells = np.empty((len(folds), 1), object)
    cells[:, 0] = [{"train": train + 1, "test": test + 1} for train, test in folds]
    content = {"data": {"norm": X}, "target": Y, "idx_folds": cells}
    pytest.importorskip("scipy.io").savemat("a.mat", content)
    return "a.mat"


@pytest.mark.parametrize("seed", range(6))
def test_mat_round_trip(seed, run):
    rng = np.random.default_rng(seed)
    X, Y = rng.random((30, 1 + seed)), rng.integers(1, 4, (30, 1 + seed % 3), np.uint8)
    folds = metrics._k_fold(30, 3, seed + 1)
    rows = [[*x, *map(str, y)] for x, y in zip(X, Y, strict=True)]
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


@pytest.mark.parametrize("seed", range(60))
def test_csv_round_trip(seed):
    rng = random.Random(seed)
    header, rows = random_table(rng)
    delimiter, quoting = rng.choice(",;\t"), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    mark = rng.choice(".,")
    cells = [[str(c).replace(".", mark) if isinstance(c, float) else c for c in r] for r in rows]
    write(text_of([header, *cells], delimiter=delimiter, quoting=quoting, lineterminator="\r\n"))
    assert read("a.csv") == [header, *rows]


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
    for _ in range(400):
        content = bytearray(text.encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(rng.choice([40, 200, len(content) + 1]))
            content[at : at + rng.choice([0, 1, 1, 5, 30, 9999])] = rng.choice(pieces)
        Path(name).write_bytes(content)
        argv = rng.choice([[name, "--folds", "2"], [write(CLEAN, "clean.csv"), "--predict", name]])
        statuses.add(status := seem_cli.main([*argv, "--method", "br"]))
        out, err = capsys.readouterr()
        assert bool(out) == (status == 0)
        if status:  # ours name a remedy or say what is expected; NumPy's and Python's do not
            assert err.splitlines()[-1].startswith(f"seem: error: {name}: "), err
            clear = [";", "expected @relation", "must", "is empty", "no rows", "never", "is not"]
            assert any(words in err.splitlines()[-1] for words in clear), err
    assert statuses == {0, 2}


# ----------------------------------------------------------------------------------- The report


def test_flare1(run):
    out = run(FLARE).out
    assert "323 rows, 0 numeric and 10 nominal features, 3 targets" in out
    assert "y_c_class (3), y_m_class (4), y_x_class (2)" in out
    first, again, other = (
        json.loads(run(FLARE, "--json", "--seed", seed).out)["results"] for seed in "001"
    )
    assert [r["method"] for r in first] == ["seem", "br", "majority"]
    assert {"data": "flare1", "learner": "lr", "k": 10}.items() <= first[0].items()
    for result, repeat in zip(first, again, strict=True):
        assert result | {"seconds": 0} == repeat | {"seconds": 0} and result["seconds"] > 0
        for metric in metrics._METRICS:
            scores = result[metric]
            assert len(scores) == 10
            assert f"{np.mean(scores):.3f} ± {np.std(scores, ddof=1):.3f}" in out
    assert first[0]["exact_match"] != other[0]["exact_match"]


def learnable(name, seed=0):
    X = np.random.default_rng(seed).normal(size=(80, 3))
    rows = np.column_stack([X, X[:, :2] > 0, X[:, 2] + X[:, 0] > 0])
    return write(text_of([["a", "b", "c", "y_a", "y_b", "y_c"], *rows.tolist()]), name)


@pytest.mark.parametrize("learner", seem_cli._LEARNERS)
def test_all_methods_in_100_columns(learner, run):
    out = run(learnable("a.csv"), "--method", "all", "--learner", learner, "--folds", "2").out
    assert [line.split()[0] for line in out.splitlines()[5:17]] == list(seem_cli._METHODS)
    assert max(map(len, out.splitlines())) <= 100


def test_marks_counts_and_wilcoxon(run):
    files = [learnable(f"{seed}.csv", seed) for seed in range(6)]
    lines = run(*files, "--method", "br,majority", "--folds", "5").out.splitlines()
    rivals = [line for line in lines if line.startswith("majority")]
    assert [line.count("*") for line in rivals[:6]] == [3] * 6
    assert rivals[6].split() == ["majority", "6/0/0", "6/0/0", "6/0/0", "18/0/0"]
    assert rivals[7].count("win [p = 3.12e-02]") == 3
    assert run(files[0], "--method", "majority,br").out.splitlines()[6].count(" o ") == 3


def test_options_reach_the_methods(run):
    learnable("a.csv")
    argv = ["--json", "-k", "3,7", "--method", "mdknn,br", "--partners", "1", "--learner", "svm"]
    results = json.loads(run("a.csv", *argv, "--folds", "3", "--seed", "4").out)["results"]
    assert [(r["method"], r["k"]) for r in results] == [("mdknn", 3), ("mdknn", 7), ("br", 3)]
    data = seem_io._load(Path("a.csv"))
    model = seem_io._Encoded(seem_cli.MDKNN(seem_cli.LinearSVM(seed=4), 7, 1), data)
    assert metrics.cross_validate(model, data.X, data.Y, 3, 4).items() <= results[1].items()


def test_a_refused_method_lets_the_others_finish(run):
    X = np.random.default_rng(0).integers(90, size=(5000, 5))
    write(text_of([["a", "b", "c", "y_a", "y_b"], *X.tolist()]))
    argv = ["a.csv", "--learner", "svm", "--folds", "5", "--method"]
    out, err = run(*argv, "cp,majority", "--json")
    assert "cp was not run" in err and "memory" in err
    assert [[r["method"] for r in part] for part in json.loads(out).values()] == [
        ["majority"],
        ["cp"],
    ]
    assert "N/A" in run(*argv, "cp", status=2).out


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        ("absent.csv", ["absent.csv", "No such file"]),
        (".", ["directory"]),
        ("a.csv -k 0", ["-k", "1 or more"]),
        ("a.csv -k 24", ["k = 24", "lower k"]),
        ("a.csv --method svm", ["'svm'", "mdknn"]),
        ("a.csv --folds 1", ["1 folds"]),
        ("a.csv --folds batch", ["--folds", "'batch'", "'city'"]),
        ("a.csv --targets last:4", ["--targets", "1 to 3"]),
        ("a.csv --drop size,city", ["no column is left"]),
        ("a.csv --encoding nope", ["--encoding nope"]),
        ("a.csv -o out.csv", ["--predict"]),
        ("a.csv --explain 25", ["1 to 24"]),
        ("a.csv --plot a.txt", [".png"]),
        ("a.csv --predict a.csv -o absent/out.csv", ["folder that exists"]),
    ],
)
def test_mistakes(argv, words, refused):
    write(CLEAN)
    refused(*argv.split(), saying=words)


def test_a_console_that_is_not_utf8():
    write(CLEAN.replace("y_kind", "y_種類"))
    done = process("a.csv", env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"+/-" in done.stdout and rb"y_\u7a2e\u985e (2)" in done.stdout


def test_progress_shows_on_a_terminal(run, monkeypatch):
    assert not run(write(CLEAN)).err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "a: br, fold 3 of 10" in run("a.csv").err


def test_explain_shows_what_predicts(run):
    out = run(learnable("a.csv"), "--explain", "17", "-k", "5").out
    data = seem_io._load(Path("a.csv"))
    (train,) = (train for train, test in metrics._k_fold(80, 10, 0) if 16 in test)
    model = seem_io._Encoded(SEEM(k=5), data).fit(data.X[train], data.Y[train])
    X = model.encode(data.X)
    nearest = train[((X[train] - X[16]) ** 2).sum(axis=1).argsort()[:5]]
    lines = out.splitlines()
    assert [int(line.split()[0]) for line in lines[6:11]] == (nearest + 1).tolist()
    shown = [line.split("[")[1][:-1].split(",") for line in lines if line.startswith("Z,")]
    assert_allclose(np.array(shown, float), [Z[0] for _, Z in model.method._second_level(X[[16]])])
    both = zip(model.predict(data.X[[16]])[0], data.Y[16], strict=True)
    assert [line for line in lines if line.startswith("Predicted")] == [
        f"Predicted: {predicted}.0   True: {true}.0" for predicted, true in both
    ]


@pytest.mark.parametrize(("k", "label"), [("10", "majority"), ("3,5", "k")])
def test_plot_keeps_names_as_text(k, label, run):
    pytest.importorskip("matplotlib")
    run(write(CLEAN, "$x_{^$ <é>.csv"), "-k", k, "--folds", "2", "--plot", "a.svg")
    picture = Path("a.svg").read_text("utf-8")
    assert ">$x_{^$ &lt;é&gt;</text>" in picture and f">{label}</text>" in picture


# ----------------------------------------------------------------------------------- Prediction


def test_predict_matches_columns_by_name(run, refused):
    write(CLEAN)
    write("note;city;size\nx;東京;0,5\ny;Zürich;23\nz;Oslo;?\n", "new.csv")
    out, err = run("a.csv", "--predict", "new.csv", "--learner", "cart", "--method", "br")
    assert out.splitlines()[:3] == ["y_kind,y_level", "None,0", "<=50K,-1"]
    assert len(out.splitlines()) == 4 and "'Oslo'" in err
    refused("a.csv", "--predict", write("size\n1\n", "new.csv"), saying=["new.csv", "'city'"])


def test_predict_labels_every_row_in_order(run):
    write(CLEAN.replace("None", "?", 2))
    run("a.csv", "--predict", "a.csv", "-o", "out.csv", "--learner", "cart", "--method", "br")
    assert Path("out.csv").read_text("utf-8") == text_of(row[2:] for row in EXPECTED)


def test_predict_reads_codes_as_training_did():
    data = seem_io._load(Path(write("c,y_a\n1,p\n2,q\n?,p\n")), nominal="c")
    X, notes = seem_io._load_queries(Path(write("c\n2.0\nNA\n1\n", "new.csv")), "utf-8", data)
    assert_array_equal(X, data.X[[1, 2, 0]])
    assert not notes


@pytest.mark.parametrize(
    ("label", "escaped"),
    [("=1+1", True), ("@SUM(A1)", True), ("+x", True), ("-2+3", True)]
    + [("-1", False), ("-1.5e3", False), ("<=50K", False), ("-", False), ('a,"b"', False)],
)
def test_labels_stay_text_in_a_spreadsheet(label, escaped, run):
    write(text_of([["x", "=y"], *([i, label] for i in range(12))]))
    header, row, *_ = csv.reader(run("a.csv", "--targets", "=y", "--predict", "a.csv").out.split())
    assert (header, row) == (["'=y"], ["'" * escaped + label])


def test_output_never_replaces_an_input(refused):
    write(CLEAN), write(CLEAN, "new.csv"), os.link("a.csv", "link.csv")
    for name in ("a.csv", "./new.csv", "link.csv"):
        refused("a.csv", "--predict", "new.csv", "-o", name, saying=["input"])
        assert Path(name).read_text("utf-8") == CLEAN


@pytest.mark.parametrize(
    ("fault", "status"), [(KeyboardInterrupt(), 130), (OSError(28, "Full"), 2)]
)
def test_a_failed_write_leaves_the_old_file(fault, status, run, monkeypatch):
    def write_half(path, content):
        path.write_text("half")
        raise fault

    write(CLEAN), write("old", "out.csv")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    assert run("a.csv", "--predict", "a.csv", "-o", "out.csv", status=status).err.count("\n") == 1
    assert sorted(os.listdir()) == ["a.csv", "out.csv"] and Path("out.csv").read_text() == "old"


@pytest.mark.parametrize("argv", [[], ["--predict", FLARE]])
def test_a_closed_pipe_is_quiet(argv):
    reader, writer = os.pipe()
    os.close(reader)
    done = process(FLARE, "--method", "majority", *argv, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
