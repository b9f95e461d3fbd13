"""Later rows, and codes for no answer: neither may spoil a linear method's answers."""

import pickle

import numpy as np
import pytest
from helpers import one_column
from numpy.testing import assert_allclose

from seem import BR
from seem_io import load
from seem_report import compare

A_DAY = np.timedelta64(1, "D")


def table(x):
    return {"x": x, "y_a": np.arange(len(x)) % 2}


@pytest.mark.filterwarnings("ignore:the new rows")
@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        (None, [-0.25, -0.25, -0.1, 0.5, 1.2, 1.25, 1.25]),
        ("range", [-0.25, -0.25, -0.1, 0.5, 1.2, 1.25, 1.25]),
        ("rank", [0, 0, 0, 0.5, 1, 1, 1]),
        ("none", [-999, -5, -2, 10, 24, 25, 999]),
    ],
)
def test_a_new_number_is_held_within_a_quarter_of_the_range(scale, expected):
    new = table([-999, -5, -2, 10, 24, 25, 999])
    data = load(table(np.arange(21)), scale=scale, test=new)
    stored = pickle.loads(pickle.dumps(data))
    for X in (data.test[0], data.encode(new), stored.encode(new)):
        assert_allclose(X[:, 0], expected)


@pytest.mark.filterwarnings("ignore:the new rows")
def test_a_date_that_says_nothing_does_not_decide_the_answers_years_later():
    rng = np.random.default_rng(0)
    x = rng.random(600)
    y = x + rng.normal(0, 0.2, 600) > 0.5
    days = np.datetime64("2024-01-01") + rng.integers(30, size=600) * A_DAY
    data = load({"x": x[:300], "day": days[:300], "y_a": y[:300]})
    X_later = data.encode({"x": x[300:], "day": days[300:] + 3000 * A_DAY})
    assert BR().fit(data.X, data.Y).score(X_later, y[300:, None]) > 0.75


DAYS = ["2024-03-01", "2024-03-05"]


@pytest.mark.parametrize(
    ("training", "new", "scale", "said"),
    [
        (DAYS, "2025-01-01", None, "2025-01-01, against 2024-03-01 to 2024-03-05, so we held it"),
        (DAYS, "2025-01-01", None, "held it at 2024-03-06)"),
        (DAYS, "1900-01-01 09:30", None, "(1900-01-01 09:30:00, against"),
        (DAYS, "1900-01-01", None, "held it at 2024-02-29)"),
        (DAYS, "2025-01-01", "rank", "held it at 2024-03-05)"),
        (DAYS, "2025-01-01", "none", "to 2024-03-05) lie far outside"),
        (["09:00", "10:00"], "23:00", None, "to 10:00:00, so we held it at 10:15:00)"),
        ([1506120000, 1506120400], 1506129999, None, "held it at 1506120500)"),
    ],
)
def test_the_note_writes_a_far_value_as_its_column_does_and_says_what_became_of_it(
    training, new, scale, said
):
    with pytest.warns(UserWarning) as warnings:
        load(table(training), scale=scale).encode({"x": [new]})
    (note,) = (str(warning.message) for warning in warnings)
    assert said in note and ("units" in note) == isinstance(new, int)


def test_the_note_on_ranks_writes_a_date_as_a_date():
    days = [f"2024-03-{day:02}" for day in range(1, 29)]
    assert "(9999-12-31 in row 29" in str(load(one_column([*days, "9999-12-31"])).notes)


@pytest.mark.parametrize("code", [-999, 999])
def test_a_code_for_no_answer_does_not_make_br_guess(code):
    rng = np.random.default_rng(0)
    age = rng.normal(50, 15, 600).round()
    data = load({"age": np.where(rng.random(600) < 0.05, code, age), "y_old": age > 50})
    assert f"'age' ({code} in row" in data.notes[0]
    assert BR().fit(data.X, data.Y).score(data.X, data.Y) > 0.9


@pytest.mark.parametrize(("far", "is_ranked"), [(8 * 17, False), (8 * 17 + 1, True)])
def test_a_column_is_ranked_if_its_bulk_is_squeezed_over_eightfold(far, is_ranked):
    data = load(table([*range(19), far]))  # the bulk is 18 of the 20 values
    assert data.X[18, 0] == pytest.approx(18 / 19 if is_ranked else 18 / far)


def sensor(high):
    """It reads about 2, and about `high` on the 2% of the rows that are faults."""
    rng = np.random.default_rng(0)
    is_a_fault = np.arange(1000) % 50 == 0
    reading = np.where(is_a_fault, rng.normal(high, high / 4, 1000), rng.normal(2, 0.6, 1000))
    return {"reading": reading, "y_a": np.where(is_a_fault, "fault", "ok")}


@pytest.mark.parametrize("high", [60, 6000])
def test_a_rare_class_that_far_out_cells_mark_is_learnt(high):
    data = load(sensor(high))
    encode = pickle.loads(pickle.dumps(data)).encode
    answers = BR().fit(data.X, data.Y).predict(encode({"reading": [2, 1.5 * high]}))
    assert answers.tolist() == [["ok"], ["fault"]]


def test_the_second_column_is_held_as_any_range_is_and_a_gap_is_flagged_once():
    data = load(table([*range(19), 1000, np.nan]))
    assert data.feature_names == ["x", "x by range", "x missing"]
    assert_allclose(data.X[-1], [0.5, (171 + 1000) / 20 / 1000, 1])
    with pytest.warns(UserWarning, match="held it at 1250"):
        X = data.encode({"x": [-900, 1100, 99999]})
    assert_allclose(X, [[0, -0.25, 0], [1, 1.1, 0], [1, 1.25, 0]])


def test_importance_shuffles_both_columns_together():
    class Together(BR):
        def predict(self, X):
            by_rank, by_range = X[np.lexsort(X.T)].T
            assert (np.diff(by_rank) >= 0).all() and (np.diff(by_range) >= 0).all()
            return super().predict(X)

    (result,) = compare({"br": Together()}, load(sensor(60), folds=2), importance=True).results
    assert list(result["importance"]) == ["reading"]


def test_the_limit_on_x_counts_both_columns(monkeypatch):
    monkeypatch.setattr("seem_io.table.MAX_CELLS", 1999)
    with pytest.raises(ValueError, match="1,000 rows by 2 columns"):
        load(sensor(60))
