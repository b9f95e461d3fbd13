"""The encoding, and a second file read in the light of the first."""

import pickle
from contextlib import nullcontext
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pytest
from helpers import (
    CLEAN,
    changed,
    text_of,
    write,
)
from numpy.testing import assert_allclose

from seem_forest import StackedForest
from seem_io import load
from seem_report import compare


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        ("range", [[0.4, 0, 1, 0, 1], [1.25, 0, 0, 0, 0], [0.1, 0, 0, 1, 0]]),
        ("rank", [[0.5, 0, 1, 0, 1], [1, 0, 0, 0, 0], [0.25, 0, 0, 1, 0]]),
        ("none", [[5, 3, 1, 0, 1], [21, 9, 0, 0, 0], [2, 3, 0, 1, 0]]),
    ],
)
def test_the_encoding_is_fitted_on_the_training_rows(scale, expected):
    write("x,same,c,y_a\n1,3,a,p\n3,3,?,q\n?,3,a,p\n11,3.0000000000000004,a,q\n")
    write("x,same,c,y_a\n?,3,?,q\n21,9,b,p\n2,3,a,p\n", "b.csv")
    data = load("a.csv", scale=scale, test="b.csv")
    assert data.feature_names == ["x", "same", "x missing", "c=a", "c=?"]
    assert_allclose(data.test[0], expected)


@pytest.mark.parametrize("scale", ["range", "rank", "none"])
def test_new_rows_are_encoded_as_x_was(scale):
    data = load(write(changed("4.25", "?")), scale=scale)
    assert data.X.size
    Path("a.csv").unlink()
    write("note;city;size\nx;東京;?\ny;Zürich;3,25\n", "new.csv")
    for own in (data, pickle.loads(pickle.dumps(data))):
        assert_allclose(own.encode("new.csv"), data.X[[4, 3]])
    with pytest.raises(ValueError, match="new.csv: the columns 'size' are missing"):
        data.encode(write("city\n東京\n", "new.csv"))


@pytest.mark.parametrize(
    ("heights", "is_noted"),
    [([1.6, 1.8], True), ([1600, 1800], True), ([160, 170, 9999], True), ([140, 160, 210], False)],
)
def test_numbers_in_other_units_get_a_note(heights, is_noted, run):
    write(text_of([["height", "y_a"], *([150 + i * 7 % 40, i % 2] for i in range(20))]))
    write(text_of([["height", "y_a"], *([height, 0] for height in heights)]), "new.csv")
    for option in ("--predict", "--test"):
        err = run("a.csv", option, "new.csv", "--method", "br").err
        assert ("'height'" in err and "units" in err) == is_noted
    with pytest.warns(UserWarning, match="'height'.*units") if is_noted else nullcontext():
        load("a.csv").encode("new.csv")


@pytest.mark.parametrize("spelling", ["NONE", "None."])
def test_a_test_file_that_spells_a_label_otherwise_is_refused(spelling):
    write(CLEAN), write(CLEAN.replace("None", spelling), "b.csv")
    with pytest.raises(ValueError, match=f"b.csv: row 1 .*'{spelling}' and 'None'.*--nominal"):
        load("a.csv", test="b.csv")
    assert "count as wrong" in load("a.csv", test="b.csv", nominal="y_kind").notes[0]


def test_new_rows_are_scaled_by_the_training_rows_and_not_the_test_rows():
    write("x,y_a\n0,p\n10,q\n"), write("x,y_a\n14,p\n", "b.csv")
    assert load("a.csv", test="b.csv").encode({"x": [5]}).tolist() == [[0.5]]


@pytest.mark.parametrize("library", [None, "pandas", "polars"])
def test_rows_in_memory_are_encoded_as_the_same_rows_in_a_file(library):
    write("size,code,flag,y_a\n" + "1,7,TRUE,p\n3,8,FALSE,q\n?,?,TRUE,q\n" * 2)
    data = load("a.csv", nominal="code", scale="rank")
    columns = {" flag": [True, False, True], "code": [8.0, None, 7.0], "size": ["2,5", "NA", None]}
    frame = pytest.importorskip(library).DataFrame(columns) if library else columns
    expected = data.encode(write("flag,code,size\ntrue,8,2.5\nfalse,,\ntrue,7,\n", "b.csv"))
    assert_allclose(data.encode(frame), expected)


def test_no_row_in_memory_is_skipped_or_shifted():
    data = load(write(changed("Zürich", "?")))
    with pytest.warns(UserWarning, match="the new rows: values never seen"):
        X = data.encode({"size": [None, 0.25, 23.25], "city": [None, "a\0b", "東京"]})
    assert_allclose(X, [[0.5, 0, 0, 0, 1], [0, 0, 0, 0, 0], [1, 0, 0, 1, 0]])


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ({"size": [1, 2], "city": "東京"}, "equally long lists"),
        ({"size": 1, "city": iter(["東京"])}, "equally long lists"),
        ({"size": 1}, "'city' are missing"),
        ({"size": {0: 1}, "city": {0: "東京"}}, "equally long lists"),
        ({"size": [1, 2], "city": ["東京"]}, "equally long lists"),
        ([{"size": 1, "city": "東京"}], "give a path, a frame"),
        ({"size": [1]}, "'city' are missing"),
        ({"size": [1, "big"], "city": ["東京"] * 2}, "row 2, column 'size'"),
        ({"size": ["1,200"], "city": ["東京"]}, "thousands"),
    ],
)
def test_mistakes_in_rows_in_memory(rows, words):
    with pytest.raises(ValueError, match=f"the new rows: .*{words}"):
        load(write(CLEAN)).encode(rows)


def test_the_forest_that_is_fitted_on_x_is_the_one_that_compare_scores():
    given = []

    class Spy(StackedForest):
        def fit(self, X, Y):
            given.append(X)
            return super().fit(X, Y)

    data = load(write(changed("4.25", "?")), test="a.csv")
    compare({"forest": Spy(2)}, data)
    assert_allclose(given[0], data.X)


def test_each_row_has_its_number_in_its_own_file():
    write("x,y_a\n0,p\n1,?\n2,q\n"), write("x,y_a\n1,?\n1,p\n", "b.csv")
    assert load("a.csv", test="b.csv", labelled_only=True).rows.tolist() == [1, 3, 2]


@pytest.mark.filterwarnings("ignore:the new rows")
@pytest.mark.parametrize("size", [3.25, "3.25", np.float32(3.25), np.array(3.25), 0, None, ""])
def test_a_dict_of_single_values_is_one_row(size):
    encode = load(write(CLEAN)).encode
    row = {"size": size, "city": "東京"}
    expected = encode({"size": [size], "city": ["東京"]})
    for own in (row, MappingProxyType(row), row | {"tags": ["a", "b"], "sender": {}}):
        assert encode(own).tolist() == expected.tolist()
