"""An Arrow table is treated as the pandas frame that it came from."""

import io
import pickle

import numpy as np
import pytest
from helpers import Nearest, dataset, share_a_fold
from numpy.testing import assert_array_equal

from metrics import cross_validate, hamming_score
from seem import BR, SEEM, cramers_v
from seem_io import load
from seem_report import compare

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")


def through_parquet(frame):
    stream = io.BytesIO()
    frame.to_parquet(stream)
    return pq.read_table(stream)


def frames(index, m=90):
    X, Y = dataset(m, d=3, K=(2, 3, 2))
    x = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": X[:, 2] > 0})
    y = pd.DataFrame({"p": Y[:, 0], "q": np.array(list("uvw"))[Y[:, 1]], "r": Y[:, 2] > 0})
    if index != "plain":
        rows = pd.Index(np.random.default_rng(0).permutation(m), name=index)
        x.index = y.index = rows
    return x, y


each_way = pytest.mark.parametrize("convert", [pa.table, pa.record_batch, through_parquet])
each_index = pytest.mark.parametrize("index", ["plain", None, "site"])


@each_way
@each_index
def test_a_method_answers_as_for_the_frame(convert, index):
    x, y = frames(index)
    expected = SEEM().fit(x[:60], y[:60])
    model = SEEM().fit(convert(x[:60]), convert(y[:60]))
    assert model.feature_names_in_.tolist() == ["a", "b", "c"]
    for new in (x[60:], convert(x[60:])):
        assert repr(model.predict(new).tolist()) == repr(expected.predict(x[60:]).tolist())
    assert model.score(convert(x), convert(y)) == expected.score(x, y)
    assert_array_equal(cramers_v(convert(y)), cramers_v(y))


@each_index
def test_a_study_scores_as_on_the_frame(index):
    x, y = frames(index)
    X, Y = pa.table(x), pa.table(y)
    assert cross_validate(BR(), X, Y, 3) == cross_validate(BR(), x, y, 3)
    assert cross_validate(BR(), X, Y["q"], 3) == cross_validate(BR(), x, y["q"], 3)

    def result(X, Y):
        report = compare({"br": BR()}, {"set": (X, Y, 3)}, importance=True)
        assert "3 features, 3 targets" in str(report)
        (found,) = report.results
        return found | {"seconds": 0}

    assert result(X, Y) == result(x, y)


def test_a_method_that_is_not_ours_gets_no_index():
    class OfTheCells(Nearest):
        def fit(self, X, Y):
            assert X.column_names == ["a", "b"] and Y.column_names == ["p"]
            super().fit(np.asarray(X), np.asarray(Y))

        def predict(self, X):
            return super().predict(np.asarray(X))

    x, y = frames("site")
    scores = cross_validate(OfTheCells(), pa.table(x[["a", "b"]]), pa.table(y[["p"]]), 3)
    assert len(scores["hamming_score"]) == 3


def test_scikit_learns_search_scores_it():
    selection = pytest.importorskip("sklearn.model_selection")
    x, y = frames("plain")
    search = selection.GridSearchCV(SEEM(), {"k": [3, 9]}, cv=selection.KFold(3))
    assert search.fit(pa.table(x), pa.table(y)).best_score_ == search.fit(x, y).best_score_


def test_columns_in_another_order_and_cells_that_are_no_numbers_are_refused():
    X, Y = map(pa.table, frames("plain"))
    model = BR().fit(X, Y)
    turned = Y.select(["r", "q", "p"])
    for wrong in (
        lambda: model.predict(X.select(["b", "a", "c"])),
        lambda: model.score(X, turned),
        lambda: hamming_score(Y, turned),
    ):
        with pytest.raises(ValueError, match="in that order"):
            wrong()
    for cells in ([None] * 90, ["red"] * 90, np.arange(90).astype("datetime64[s]")):
        with pytest.raises(ValueError, match=r"X\[0, 'b'\]"):
            model.predict(X.set_column(1, "b", pa.array(cells)))


def test_a_model_of_the_last_release_still_takes_its_table():
    X, Y = map(pa.table, frames("plain"))
    model = BR().fit(X, Y)
    expected = model.score(X, Y)
    vars(model).update(_feature_names=X.columns, _label_names=Y.columns)  # as 0.8.0 stored them
    assert pickle.loads(pickle.dumps(model)).score(X, Y) == expected


def test_a_pickled_br_holds_no_rows():
    few, many = (BR().fit(*map(pa.table, frames("site", m))) for m in (90, 3000))
    assert len(pickle.dumps(many)) - len(pickle.dumps(few)) < 1000


@each_way
def test_load_takes_a_named_index_for_the_index(convert):
    x, y = frames("plain", 300)
    who = np.arange(300) % 30
    frame = pd.concat([x, y], axis=1).assign(patient=who, visit=np.arange(300) // 30)
    table = convert(frame.set_index(["patient", "visit"]))
    data = load(table, "last:3")
    assert data.target_names == ["p", "q", "r"] and list(data.features) == ["a", "b", "c"]
    assert share_a_fold(data, who)
    assert share_a_fold(load(table, "last:3", groups="visit"), frame["visit"].to_numpy())
    assert load(table, "last:3", drop="visit").feature_names == data.feature_names
    assert load(table, "last:3", folds="visit").folds[0][1].tolist() == list(range(30))
    with pytest.raises(ValueError, match=r"no column 'visit'.*reset_index\(\)"):
        load(table, "last:3", nominal="visit")
    with pytest.raises(ValueError, match="no column 'absent'.*'patient', 'visit'$"):
        load(table, "last:3", drop="absent")  # which takes the index as it is
    assert load(table.drop_columns(["visit"]), "last:3").target_names == ["p", "q", "r"]


def test_new_rows_may_have_a_feature_in_their_index():
    """As they do for an encoder of 0.8.0, which took an Arrow table's index for a column."""
    x, y = frames("plain")
    data = load(x.assign(y_p=y["p"]))
    for new in (x.set_index("a"), pa.table(x.set_index("a"))):
        assert_array_equal(data.encode(new), data.X)
