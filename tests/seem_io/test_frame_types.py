"""A frame's types are believed, and `encode` gives the training rows their X in any batch."""

import datetime
import io
import pickle
from decimal import Decimal

import numpy as np
import pytest
from helpers import one_column
from numpy.testing import assert_array_equal

from seem_io import load

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

pytestmark = pytest.mark.filterwarnings("ignore:the new rows")

START = datetime.datetime(2024, 3, 1, 9, 30)
VALUES = {
    "whole": [0, 1, -3, 100],
    "long codes": [-(2**60), -(2**60) - 1, 2**60, 2**60 + 1],
    "real": [0.1, 1.234, -2.0, 1e-7, 1000.5],
    "near": [51.5, 51.50000001, 0.25],
    "decimal": [Decimal("1.200"), Decimal("0.125"), Decimal("7.000")],
    "truth": [True, False],
    "words": ["None", "NA", "null", "Mild", "mild", " blü", "", "007", "7", "1.0", "1"],
    "decimal commas": ["1,5", "1,200", "0,25"],
    "fuel prices": ["$3.45", "$3.459", "$2"],
    "bytes": [b"red", b"blue"],
    "days": [START.date() + datetime.timedelta(n) for n in (0, 1, 40, -40_000)],
    "moments": [START + datetime.timedelta(seconds=n) for n in (0, 0.25, 86400, 52200)],
    "zoned": [START.replace(hour=n, tzinfo=datetime.timezone.utc) for n in (0, 5, 23)],
    "clock": [datetime.time(9, 5), datetime.time(0, 0), datetime.time(16, 29, 3)],
    "durations": [datetime.timedelta(seconds=n) for n in (0, 1.5, -60, 90_000)],
}
HOLDERS = {
    "list": list,
    "pandas": pd.Series,
    "objects": lambda cells: pd.Series(cells, dtype=object),
    "nullable": lambda cells: pd.Series(pd.array(cells)),
    "categorical": lambda cells: pd.Series(cells, dtype=object).astype("category"),
    "pandas on Arrow": lambda cells: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(cells))),
    "Arrow": pa.array,
    "dictionary": lambda cells: pa.array(cells).dictionary_encode(),
    "Arrow table": lambda cells: pa.chunked_array([pa.array(cells)]),
    "polars": pl.Series,
}
NARROW = {
    "Int8": lambda cells: pl.Series(cells, dtype=pl.Int8),
    "Int128": lambda cells: pl.Series(cells, dtype=pl.Int128),
    "Float32": lambda cells: pl.Series(cells, dtype=pl.Float32),
    "Enum": lambda cells: pl.Series(cells, dtype=pl.Int8).cast(str).cast(pl.Enum(list("0123"))),
    "Categorical": lambda cells: pl.Series(cells, dtype=pl.Int8).cast(str).cast(pl.Categorical),
    "masked float32": lambda cells: pd.Series(cells, dtype="Float32") / 10,
    "bands": lambda cells: pd.cut(pd.Series(cells, dtype=float), [-1, 1, 2, 9]),
    "bare bands": lambda cells: list(pd.cut(pd.Series(cells, dtype=float), [-1, 1, 2, 9])),
    "bands of days": lambda cells: pd.cut(
        pd.Series(pd.to_datetime(cells, unit="D")), pd.to_datetime([-1, 1, 9], unit="D")
    ),
}


def as_a_frame(column, **others):
    """In the library that the column is from."""
    kind = {pd.Series: pd.DataFrame, pl.Series: pl.DataFrame, pa.ChunkedArray: pa.table}.get(
        type(column), dict
    )
    return kind({"x": column, **others})


def check_the_property(values, hold, rng, **options):
    """A lone row is cut from the column, and is also made anew, as a request would be."""
    cells = [values[i] for i in rng.permutation(3 * len(values)) % len(values)]
    column = hold(cells)
    frame = as_a_frame(column, y_a=np.arange(len(cells)) % 2)
    data = load(frame, shuffle=False, folds=2, **options)
    encode = pickle.loads(pickle.dumps(data.encode))
    assert_array_equal(encode(frame), data.X)
    for i in map(cells.index, values):
        assert_array_equal(encode(as_a_frame(column[i : i + 1])), data.X[i : i + 1])
        assert_array_equal(encode(as_a_frame(hold([cells[i]]))), data.X[i : i + 1])


@pytest.mark.parametrize("holder", HOLDERS)
def test_encode_gives_the_training_rows_their_x_together_or_alone(holder):
    rng = np.random.default_rng(0)
    for name, values in VALUES.items():
        check_the_property(values, HOLDERS[holder], rng)
        nominal = None if name == "long codes" and holder == "pandas" else "x"  # a null rounds them
        check_the_property([*values, None], HOLDERS[holder], rng, nominal=nominal)
        check_the_property([*values, None], HOLDERS[holder], rng)


@pytest.mark.parametrize("holder", NARROW)
@pytest.mark.parametrize("nominal", [None, "x"])
def test_the_same_for_narrow_types_and_bands(holder, nominal):
    rng = np.random.default_rng(0)
    for values in ([0, 1, 2, 3], [0, 1, 2, 3, None]):
        check_the_property(values, NARROW[holder], rng, nominal=nominal)


def test_the_same_for_a_value_that_is_too_rare_to_be_stored():
    cells = [f"c{i}" for i in range(998)] * 2 + ["007", None] * 3 + ["7", "NA", "C1"]
    frame = pd.DataFrame({"x": pd.Categorical(cells), "y_a": np.arange(len(cells)) % 2})
    data = load(frame, shuffle=False)
    assert data.X[-5:].sum(axis=1).tolist() == [1, 1, 0, 0, 0]
    assert_array_equal(data.encode(frame[-5:]), data.X[-5:])
    assert not data.encode({"x": [7.0]}).any() and data.encode({"x": ["007"]}).any()


@pytest.mark.parametrize("text", ["{},50", "{}.50", "{},50 €", "${}.50"])
@pytest.mark.parametrize("texts", [1, 10, 100])
def test_a_number_among_text_is_itself_and_shows_no_decimal_mark(text, texts):
    """So a spreadsheet gives a column of which only some cells were typed as numbers."""
    held = [1.234, -4.25, 1e-7, 7, np.float32(0.125), Decimal("2.500"), 1000.5, 0.0, 3e20, 0.3]
    cells = [*held, *map(text.format, range(texts))]
    frame = pd.DataFrame({"x": cells, "y_a": np.arange(len(cells)) % 2})
    data = load(frame, shuffle=False)
    assert data.cells[:, 0].tolist() == [*map(float, held), *(np.arange(texts) + 0.5)]
    for i in range(len(held) + 1):
        assert_array_equal(data.encode(frame[i : i + 1]), data.X[i : i + 1])


@pytest.mark.parametrize("zero", [0, 0.0, Decimal("0.00")], ids=str)
def test_a_zero_among_text_needs_no_unit(zero):
    data = load({"x": [zero, *(f"{n}%" for n in range(1, 20))], "y_a": [0, 1] * 10})
    assert data.cells[:, 0].tolist() == list(range(20))
    assert data.encode({"x": [zero]}).tolist() == [[0]]


def test_a_bands_name_does_not_depend_on_a_gap():
    bands = NARROW["bands"]([0, 2, 3, None] * 3)
    data = load({"x": bands, "y_a": [0, 1] * 6})
    assert data.feature_names == ["x=(-1, 1]", "x=(1, 2]", "x=(2, 9]", "x=?"]


DECLARING = {
    "pandas": HOLDERS["categorical"],
    "dictionary": HOLDERS["dictionary"],
    "in pandas": lambda cells: pd.arrays.ArrowExtensionArray(HOLDERS["dictionary"](cells)),
    "polars": lambda cells: pl.Series(cells).cast(str).cast(pl.Categorical),
}


@pytest.mark.parametrize("holder", DECLARING)
def test_declared_categories_are_no_numbers_no_id_and_no_gaps(holder):
    def names(cells, **options):
        columns = {"x": DECLARING[holder](cells), "y_a": np.arange(len(cells)) % 2}
        return load(columns, shuffle=False, **options).feature_names

    assert len(names(list(range(300)))) == 300 and len(names(list(range(1001)))) == 1000
    assert names(["NA", "EU", None]) == ["x=EU", "x=NA", "x=?"]
    assert names(["NA", "EU", None], missing="NA") == ["x=EU", "x=?"]
    assert names([1, 2, 3], numeric="x") == ["x"]


def test_a_declared_class_named_na_keeps_its_rows():
    data = load({"x": [0.5, 1.5] * 6, "y_a": pd.Categorical(["NA", "EU"] * 6)})
    assert data.Y[:, 0].tolist() == ["NA", "EU"] * 6 and data.notes == []


def test_a_word_that_was_a_gap_in_training_is_one_in_a_categorical():
    data = load(one_column(["NA", "EU"] * 5))
    assert_array_equal(data.encode({"x": pd.Categorical(["NA", "EU"])}), data.X[:2])


def test_only_pandas_after_a_file_can_have_made_a_null_of_a_word():
    words = ["None", "Mild"] * 5
    of_a_file = load(one_column(words)).encode
    of_a_frame = load(pd.DataFrame({"x": words, "y_a": [0, 1] * 5})).encode
    assert of_a_file(pd.DataFrame({"x": [None]})).tolist() == [[0, 1]]
    assert not of_a_file(pl.DataFrame({"x": [None]})).any()
    assert not of_a_file({"x": [None]}).any()
    assert not of_a_frame(pd.DataFrame({"x": [None]})).any()


@pytest.mark.parametrize("word", ["None", "NULL", "null", "#NA", "-nan", "1.#IND", "#N/A N/A"])
def test_each_word_that_pandas_takes_for_a_null_is_found_again(word):
    data = load(one_column([word, "Mild"] * 5))
    frame = pd.read_csv("a.csv")
    assert frame["x"].isna().sum() == 5
    assert_array_equal(data.encode(frame), data.X)


@pytest.mark.parametrize(
    ("written", "held", "words"),
    [(["None", ""], np.nan, "a gap could be 'None' or ''"), (["None", "null"], np.nan, "'null'")],
)
def test_a_null_that_pandas_may_have_made_of_two_cells_is_refused(written, held, words):
    with pytest.raises(ValueError, match=f"row 1, column 'x': .*{words}"):
        load(one_column(written * 5)).encode(pd.DataFrame({"x": [held]}))


VECTORS = np.random.default_rng(0).random((12, 3))


@pytest.mark.parametrize(
    "column",
    [VECTORS, VECTORS.tolist(), pd.Series(list(VECTORS)), pd.Series(VECTORS.tolist())]
    + [pl.Series(VECTORS), pl.Series(VECTORS.tolist()), pa.array(VECTORS.tolist())]
    + [[None, *([1] * n for n in range(11))], [{"a": 1}] * 12, [(1, 2)] * 12],
    ids=range(10),
)
def test_lists_in_cells_are_refused_by_name_unless_they_are_dropped(column):
    frame = as_a_frame(column, other=VECTORS[:, 0], y_a=[0, 1] * 6)
    refusal = "column 'x' holds several values; spread them over columns, or give drop='x'"
    for targets in ("y_a", "x"):
        with pytest.raises(ValueError, match=refusal):
            load(frame, targets)
    data = load(frame, drop="x")
    assert data.feature_names == ["other"]
    assert_array_equal(data.encode(frame), data.X)
    with pytest.raises(ValueError, match=refusal):
        load({"x": ["a", "b"] * 6, "y_a": [0, 1] * 6}).encode(frame)


@pytest.mark.parametrize(
    "hold",
    [NARROW["Int8"], HOLDERS["nullable"], HOLDERS["pandas on Arrow"], HOLDERS["categorical"]]
    + [lambda cells: pd.Series(cells, dtype="UInt8"), HOLDERS["dictionary"]],
    ids=range(6),
)
def test_whole_labels_stay_whole(hold):
    labels = [None, *[0, 1, 2] * 5]
    columns = {"x": np.arange(16) / 7, "y_a": hold(labels), "y_b": np.arange(16, dtype="int16") % 2}
    Y = load(columns).Y
    assert Y.dtype.kind == "i" and Y[:, 0].tolist() == labels[1:]


def test_an_arrow_table_loads_as_the_dict_of_its_columns():
    kinds = pa.array(["new", None, "NA"] * 8).dictionary_encode()
    columns = {"x": pa.array(np.arange(24) / 7, "float32"), "kind": kinds, "y_a": [0, 1] * 12}
    expected = load(columns)
    table = pa.table(columns)
    for source in (table, pa.concat_tables([table[:5], table[5:]]), *table.to_batches()):
        data = load(source)
        assert data.feature_names == expected.feature_names and data.Y.dtype == expected.Y.dtype
        assert_array_equal(data.X, expected.X)
        assert_array_equal(expected.encode(source), expected.X)
        assert_array_equal(load(columns, test=source).test[0], expected.X)
    assert list(load(table.rename_columns(["x", "x", "y_a"])).features) == ["x", "x.1"]


def test_the_index_that_arrow_keeps_from_pandas_is_no_feature_and_no_target():
    frame = pd.DataFrame({"x": np.arange(40) / 7, "y": np.arange(40) // 20})
    frame = frame.sample(20, random_state=0)
    table = pa.Table.from_pandas(frame)
    assert table.num_columns == 3
    for source in (table, pl.from_arrow(table)):
        data = load(source, "last:1")
        assert (data.feature_names, data.target_names) == (["x"], ["y"])
        assert_array_equal(data.encode(frame), data.X)


def test_polars_unnamed_index_is_left_out():
    text = pd.DataFrame({"x": np.arange(12) / 7, "y_a": [0, 1] * 6}).to_csv()
    frame = pl.read_csv(io.StringIO(text))
    data = load(frame)
    assert frame.columns[0] == "" and data.feature_names == ["x"] and "index" in data.notes[0]


def test_groups_takes_a_name():
    frame = pd.DataFrame({"x": np.arange(12) / 7, "who": list("abc") * 4, "y_a": [0, 1] * 6})
    for groups in (frame["who"], np.arange(12) // 4, pl.Series(list("abc") * 4)):
        with pytest.raises(ValueError, match="groups= takes the name of one column"):
            load(frame, groups=groups)
