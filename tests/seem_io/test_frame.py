"""`load` on a frame: the X and the folds of its file, and labels in their own type."""

import datetime
import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from baselines import BR
from seem_io import load
from seem_report import compare


@pytest.fixture
def frame():
    pd = pytest.importorskip("pandas")
    rng = np.random.default_rng(0)
    columns = {
        "id": np.arange(60),
        "real": np.r_[np.nan, rng.random(59)],
        "count": pd.array([None, *rng.integers(9, size=59)], "Int64"),
        "town": pd.Categorical(rng.choice(["Ayr", "Ely", None], 60)),
        "open": rng.random(60) < 0.5,
        "when": pd.to_datetime(rng.integers(10**9, size=60), unit="s", utc=True),
        "price": [f"${x:,.2f}" for x in rng.uniform(0, 9000, 60)],
        "y_size": pd.array([*rng.integers(3, size=59), None], "Int64"),
        "y_kind": pd.Categorical(rng.choice(["p", "q"], 60)),
    }
    return pd.DataFrame(columns, index=rng.integers(5, size=60))


def test_a_frame_gives_the_x_and_the_folds_of_its_file(frame):
    frame.to_csv("a.csv", index=False)
    of_file = load("a.csv")
    polars = pytest.importorskip("polars").read_csv("a.csv", try_parse_dates=True)
    for source in (frame, frame.convert_dtypes(), frame.to_dict("list"), polars):
        data = pickle.loads(pickle.dumps(load(source)))
        assert_allclose(data.X, of_file.X)
        assert_allclose(data.encode("a.csv")[:59], data.X)
        assert_allclose(data.encode(source)[:59], data.X)
        assert repr(data.folds) == repr(of_file.folds)
        assert data.Y.tolist() == [[int(size), kind] for size, kind in of_file.Y]
        assert "frame: 59 rows" in str(compare({"br": BR()}, data))


def test_a_test_frame_or_file_goes_with_either(frame):
    old, new = frame[:50], frame[50:59].assign(y_size=7)
    old.to_csv("a.csv", index=False), new.to_csv("b.csv", index=False)
    expected, _ = load("a.csv", test="b.csv").test
    for source, test, label in [(old, new, 7), (old, "b.csv", 7), ("a.csv", new, "7")]:
        X, Y = load(source, test=test).test
        assert_allclose(X, expected)
        assert Y[:, 0].tolist() == [label] * 9


@pytest.mark.parametrize(
    "labels",
    [[True, False], [3, 10], [1.0, 2.0], ["007", "8"], [b"a", b"b"]]
    + [[datetime.date(2024, 1, 1), datetime.date(2024, 2, 1)]],
)
def test_labels_keep_their_type(labels):
    data = load({"x": np.arange(21) % 2, "y": [*labels * 10, None]}, "y")
    answers = BR().fit(data.X, data.Y).predict(data.X[:2]).ravel().tolist()
    assert answers == labels and type(answers[0]) is type(labels[0])


def test_fractions_and_blanks_as_labels_can_be_learnt():
    columns = {"x": np.arange(21) % 3, "y_a": [0.5, 1.5, 0.5] * 7, "y_b": [1, 2, None] * 7}
    data = load(columns, blank=0)
    assert data.Y[:3].tolist() == [["0.5", 1], ["1.5", 2], ["0.5", 0]]
    assert compare({"br": BR()}, data).results


def test_scikit_learn_can_be_compared_on_whole_floats_beside_integers():
    neighbors = pytest.importorskip("sklearn.neighbors")
    data = load({"x": np.arange(30) % 2, "y_a": [0, 1] * 15, "y_b": [0.0, 1.0] * 15})
    (result,) = compare({"knn": neighbors.KNeighborsClassifier()}, data).results
    assert result["hamming_score"] == [1] * 10


def test_durations_are_seconds_and_a_categorical_is_never_a_number(frame):
    hours = np.array([*range(59), "NaT"], "timedelta64[h]")
    frame = frame.assign(took=hours, code=np.arange(60) % 3).astype({"code": "category"})
    frame = frame[["took", "code", "y_kind"]]
    for source in (frame, {"took": hours, "code": frame["code"], "y_kind": frame["y_kind"]}):
        data = load(source, scale="none")
        assert data.feature_names == ["took", "took missing", "code=0", "code=1", "code=2"]
        assert_array_equal(data.X[:59, 0], 3600 * np.arange(59))
        assert_array_equal(data.encode(source), data.X)


@pytest.mark.filterwarnings("ignore:the new rows")
@pytest.mark.parametrize("dtype", [float, "float32", int, bool, str, "M8[D]", "m8[s]", object])
def test_a_masked_cell_is_a_gap(dtype):
    cells = (np.arange(30) % 4).astype(dtype)
    x = np.ma.array(cells, mask=np.arange(30) == 7)
    y = np.ma.masked_equal(np.arange(30) % 29, 28) % 2
    data = load({"x": x, "y_a": y})
    with_none = [None if i == 7 else cell for i, cell in enumerate(cells)]
    expected = load({"x": with_none, "y_a": y.tolist()})
    assert_array_equal(data.X, expected.X)
    assert data.Y.tolist() == expected.Y.tolist() and len(data.Y) == 29
    for lone in (x[7:8], [x[7]]):
        assert_array_equal(data.encode({"x": lone}), data.X[7:8])


def test_messages_name_a_row_and_an_argument(frame):
    said = " ".join(load(frame.assign(stray=["-", *np.arange(59) / 7])).notes)
    assert all(words in said for words in ["row 60", "blank=WORD", "nominal=", "row 1, column"])
    for source, options, words in [
        (frame, {"targets": "absent"}, "targets=: there is no column 'absent'"),
        (frame, {"folds": 99}, "with folds=$"),
        (frame, {"groups": "town"}, r"row \d+, column 'town'"),
        (frame, {"numeric": "town"}, "drop='town'"),
        (frame.assign(y_size=None), {}, "blank=WORD"),
        (frame[55:], {}, "labelled_only=True"),
        (frame, {"test": frame[["real"]]}, "the test frame: the columns"),
        (frame[:0], {}, "no rows"),
        (None, {}, "give a path, a frame"),
    ]:
        with pytest.raises(ValueError, match=words) as refusal:
            load(source, **options)
        said += str(refusal.value)
    assert not re.search("--|line", said)


@pytest.mark.parametrize("text", ["--shuffle", "a --drop b", "it's --no-shuffle", "\"x' --predict"])
def test_a_message_for_a_caller_leaves_the_users_text_as_it_is(text):
    columns = {text: [text, *np.arange(59) / 7], "y_a": [0, 1] * 30}
    (note,) = load(columns, shuffle=False).notes
    assert f"column {text!r}: {text!r} is not" in note
    with pytest.raises(ValueError) as refusal:
        load(columns | {text: [text, "b"] * 30}, numeric=text)
    assert str(refusal.value).endswith(f"give drop={text!r}")
    lacking = {"x": range(200), text: [text] * 12 + ["b"] * 188, "y": [None] * 12 + [1] * 188}
    with pytest.raises(ValueError, match=re.escape(f"most of {text!r} = {text!r}; if")):
        load(lacking, [text, "y"])
