"""The encoding, and a second file read in the light of the first."""

import pickle
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    CLEAN,
    changed,
    slow_folds,
    text_of,
    write,
)
from numpy.testing import assert_allclose

from seem_io import load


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


def test_x_follows_the_fold_that_is_set():
    data = load(write(CLEAN))
    whole = data.X
    data.folds = [(np.arange(12), np.arange(12, 24))]
    assert_allclose(data.X[:, 0], np.arange(24) / 11)
    data.folds = slow_folds(24, 3, 0)
    assert_allclose(data.X, whole)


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
