"""An Arrow table is treated as the pandas frame that it came from."""

import io
import pickle
from decimal import Decimal

import numpy as np
import pytest
from helpers import Nearest, dataset, peak_bytes, share_a_fold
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


class Wrapped:
    """As Hugging Face's tables are. Like the RecordBatch of pyarrow 15, they lack some methods."""

    def __init__(self, frame):
        self.table = pa.table(frame)
        self.column_names = self.table.column_names
        self.itercolumns = self.table.itercolumns
        self.schema = self.table.schema

    def __len__(self):
        return len(self.table)

    def __getitem__(self, name):
        return self.table[name]


def frames(index, m=90):
    X, Y = dataset(m, d=3, K=(2, 3, 2))
    x = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": X[:, 2] > 0})
    y = pd.DataFrame({"p": Y[:, 0], "q": np.array(list("uvw"))[Y[:, 1]], "r": Y[:, 2] > 0})
    if index != "plain":
        rows = pd.Index(np.random.default_rng(0).permutation(m), name=index)
        x.index = y.index = rows
    return x, y


each_way = pytest.mark.parametrize("convert", [pa.table, pa.record_batch, through_parquet, Wrapped])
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


@each_way
@each_index
def test_a_study_scores_as_on_the_frame(convert, index):
    x, y = frames(index)
    X, Y = convert(x), convert(y)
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
    for cells in (
        [None] * 90,
        ["red"] * 90,
        [[1.0]] * 90,
        *map(np.arange(90).astype, ["M8[s]", "m8[s]"]),
    ):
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
    with pytest.raises(ValueError, match="no column 'absent'.*'r', 'patient', 'visit'$"):
        load(table, "last:3", drop="absent")  # which takes the index as it is
    without_a_level = pa.table(frame.set_index(["patient", "visit"])).drop_columns(["visit"])
    assert load(without_a_level, "last:3").target_names == ["p", "q", "r"]


def test_new_rows_may_have_a_feature_in_their_index():
    """As they do for an encoder of 0.8.0, which took an Arrow table's index for a column."""
    x, y = frames("plain")
    data = load(x.assign(y_p=y["p"]))
    for new in (x.set_index("a"), pa.table(x.set_index("a"))):
        assert_array_equal(data.encode(new), data.X)


def test_floats_do_not_become_objects():
    x = np.random.default_rng(0).random((20_000, 10))
    table = pa.table(pd.DataFrame(x))
    table = table.set_column(0, "0", pa.array(x[:, 0] > 0.5).dictionary_encode())
    table = table.set_column(1, "1", pa.array(2**60 + np.arange(len(x))))
    model = BR().fit(x[:100], x[:100, 0] > 0.5)
    assert peak_bytes(lambda: model.predict(table)) < 2 * x.nbytes


@pytest.mark.parametrize(
    "column",
    [
        pa.array([0, 2**60 + 1, 3]),
        pa.array([0.5, 0.1, 3], pa.float32()),
        pa.array([True, False, True]),
        pa.array(map(Decimal, ["0.50", "1.25", "3"])),
        pa.array(["0.5", " 1e3", "3"]),
        pa.array([7, 5, 7]).dictionary_encode(),
    ],
    ids=lambda column: str(column.type),
)
def test_each_type_of_number_is_read_as_python_reads_it_and_a_null_is_refused(column):
    class Keeps(BR):
        def _fit(self, X, Y):
            self.X = X

    X = Keeps().fit(pa.table({"a": [1, 2, 3], "b": column}), [0, 1, 0]).X
    assert X[:, 1].tolist() == list(map(float, column.to_pylist()))
    with_a_null = pa.table({"a": [1, 2, 3], "b": column.take([0, None, 2])})
    with pytest.raises(ValueError, match=r"X\[1, 'b'\] is missing"):
        BR().fit(with_a_null, [0, 1, 0])


def test_a_null_in_one_column_of_categories_is_missing():
    selection = pytest.importorskip("sklearn.model_selection")
    x, y = frames("plain")
    words = y["q"].astype("category")
    column = through_parquet(pd.DataFrame({"q": words.mask(words.index == 7)}))["q"]
    for job in (
        lambda: BR().fit(x, column),
        lambda: BR().fit(x, words).score(x, column),
        lambda: hamming_score(column, words),
        lambda: hamming_score(words, column),
        lambda: cross_validate(BR(), x, column, 3),
        lambda: cross_validate(BR(), x, y, 3, groups=column),
        lambda: cross_validate(BR(), x, y, selection.GroupKFold(3), groups=column),
        lambda: compare({"br": BR()}, {"set": (x, column)}),
    ):
        with pytest.raises(ValueError, match=r"\[7, 0\] is missing"):
            job()


def test_an_unnamed_index_is_known_without_pandas_metadata():
    x, y = frames(None)
    X, Y = (pa.table(own).replace_schema_metadata() for own in (x, y))
    assert "__index_level_0__" in X.column_names
    model = BR().fit(X, Y)
    assert model.feature_names_in_.tolist() == ["a", "b", "c"] and len(model.classes_) == 3
    assert cross_validate(BR(), X, Y, 3) == cross_validate(BR(), x, y, 3)


def test_a_step_of_scikit_learn_sees_the_index_unless_it_is_not_preserved():
    pipeline = pytest.importorskip("sklearn.pipeline")
    scaler = pytest.importorskip("sklearn.preprocessing").MinMaxScaler()
    x, y = frames(None)
    for preserve, width in [(None, 4), (False, 3)]:
        X = pa.Table.from_pandas(x, preserve_index=preserve)
        assert pipeline.make_pipeline(scaler, BR()).fit(X, y)[-1].n_features_in_ == width


@pytest.mark.parametrize("kind", ["String", "Categorical"])
def test_text_labels_from_polars_are_cross_validated(kind):
    pl = pytest.importorskip("polars")
    x, y = frames("plain")
    Y = pa.table(pl.from_pandas(y).cast({"q": getattr(pl, kind)}))
    assert "string_view" in str(Y["q"].type)
    assert cross_validate(BR(), x, Y, 3) == cross_validate(BR(), x, y, 3)
    assert cross_validate(BR(), x, Y["q"], 3) == cross_validate(BR(), x, y["q"], 3)


def test_a_refusal_that_names_an_index_of_evenly_spaced_numbers_says_to_reset_it():
    x, y = frames("plain")
    frame = x.assign(y_p=y["p"]).rename_axis("day")
    table = pa.table(frame)
    assert "day" not in table.column_names
    encode = load(frame.reset_index(), numeric="day").encode
    for job in (
        lambda: load(table, groups="day"),
        lambda: load(table, drop="day"),
        lambda: load(table, "day"),
        lambda: encode(table),
    ):
        with pytest.raises(ValueError, match=r"'day' of pandas' index.*reset_index\(\) first"):
            job()
    assert len(load(pa.table(frame.reset_index()), groups="day").folds) == 10
    with pytest.raises(ValueError, match="'y_p'$"):
        load(pa.table(frame.rename_axis(None)), groups="day")
