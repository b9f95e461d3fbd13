"""What a table gets with no options: its folds, its features, its rows and its scales."""

import pickle

import numpy as np
import pytest
from helpers import ARFF, one_column, share_a_fold, slow_folds, text_of, write

from baselines import BR
from kram import KRAM
from seem_io import load
from seem_report import compare


def saved(name="a.csv", **columns):
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    return write(text_of([list(columns), *rows]), name)


def hamming(model, data):
    (result,) = compare({"model": model}, data).results
    return np.average(result["hamming_score"], weights=result["test_rows"])


def noise(rng, m):
    return dict(zip("abcd", rng.random((4, m)).round(4), strict=True))


# --------------------------------------------------------------------------------- Related rows


def panel(rng, patient):
    """Visits, whose label is a coin flip for each patient."""
    columns = {
        name: x[patient] + rng.random(len(patient)) / 99 for name, x in noise(rng, 99).items()
    }
    return columns | {
        "sex": patient % 2,
        "town": patient % 3,
        "y_a": rng.integers(2, size=99)[patient],
    }


@pytest.mark.parametrize("seed", [1, 2])  # with 0, the folds' own shuffle would group the rows
@pytest.mark.parametrize("name", ["p{}", "{}"])
def test_subjects_share_a_fold(seed, name):
    rng = np.random.default_rng(seed)
    patient = rng.permutation(400) % 80
    names = [name.format(p) for p in patient]
    data = load(saved(who=names, **panel(rng, patient)), folds=5)
    assert share_a_fold(data, patient) and len(data.folds) == 5 and "who" in data.features
    assert "5-fold cross-validation on groups by who" in str(compare({"br": BR()}, data))
    assert hamming(KRAM(), data) < 0.7 < 0.9 < hamming(KRAM(), load("a.csv", shuffle=True, folds=5))
    assert repr(load("a.csv", shuffle=True).folds) == repr(slow_folds(400, 10, 0))
    with pytest.raises(ValueError, match="only 80 groups by who.*--shuffle"):
        load("a.csv", folds=81)


def test_of_nested_subjects_the_larger_are_kept_and_a_gap_names_nobody():
    rng = np.random.default_rng(0)
    patient = rng.permutation(600) % 90
    family = patient // 3
    columns = panel(rng, family)
    names = np.where(np.arange(600) < 50, "", np.char.add("f", family.astype(str)))
    data = load(saved(who=patient, family=names, **columns))
    assert "groups by family" in data.notes[0]
    assert share_a_fold(data, np.where(names == "", -1 - np.arange(600), family))
    assert sum((test < 50).any() for _, test in data.folds) > 1


def visits(seed=1):
    """The columns of 80 patients' scattered visits, and whose each is. No header says ID."""
    rng = np.random.default_rng(seed)
    patient = rng.permutation(400) % 80
    return {"who": [f"id{p}x" for p in patient], **panel(rng, patient)}, patient


@pytest.mark.parametrize("drop", ["who", "sex", "who,sex"])
def test_the_subjects_do_not_depend_on_what_is_dropped(drop):
    columns, patient = visits()
    data = load(saved(**columns), drop=drop)
    assert share_a_fold(data, patient) and repr(data.folds) == repr(load("a.csv").folds)
    assert not set(drop.split(",")) & set(data.features)
    assert (b"id17x" in pickle.dumps(data)) == (drop == "sex")
    assert repr(load("a.csv", drop=drop, shuffle=True).folds) == repr(slow_folds(400, 10, 0))


def test_each_named_level_of_an_index_can_name_subjects():
    pd = pytest.importorskip("pandas")
    columns, patient = visits()
    frame = pd.DataFrame(columns).assign(visit=np.arange(400))
    for levels in (["who"], ["visit", "who"], ["who", "visit"]):
        data = load(frame.set_index(levels))
        assert share_a_fold(data, patient) and "who" not in data.features
    assert not share_a_fold(load(frame.set_index("who").rename_axis(None)), patient)
    for names in (["sex", None], ["level", "level"]):  # a name that is used twice hides nothing
        assert share_a_fold(load(frame.set_index(["who", "visit"]).rename_axis(names)), patient)


@pytest.mark.parametrize(
    "spelled",
    [
        lambda p, i: f"{200 + p}{'a' * (p % 15 == 7)}",
        lambda p, i: f"{p}{'.0' * (i % 9 == 0)}",
        lambda p, i: f"p{p}{' ' * (i % 2)}",
        lambda p, i: f"{960 + p:,}",
    ],
    ids=["207a", "17.0", "spaces", "thousands"],
)
def test_subjects_are_found_as_they_are_written(spelled):
    columns, patient = visits()
    columns["who"] = [spelled(p, i) for i, p in enumerate(patient.tolist())]
    assert share_a_fold(load(saved(**columns)), patient)


@pytest.mark.parametrize("drop", [None, "code"])
def test_a_code_for_each_class_of_a_target_names_no_subjects(drop):
    rng = np.random.default_rng(1)
    species = rng.integers(30, size=400)
    saved(code=100 + species, **noise(rng, 400), y_species=species, y_genus=species // 5)
    assert load("a.csv", drop=drop).notes == []


def test_a_measure_names_no_subjects_unless_it_is_said_to_be_nominal():
    columns, patient = visits()
    saved(**columns | {"who": patient + 0.5})
    assert load("a.csv").notes == load("a.csv", drop="who").notes == []
    assert share_a_fold(load("a.csv", nominal="who"), patient)


@pytest.mark.parametrize(("families", "winner"), [(10, "who"), (25, "who"), (39, "family")])
def test_a_row_with_a_gap_counts_as_a_subject(families, winner):
    rng = np.random.default_rng(1)
    patient = rng.permutation(400) % 80
    family = patient // 2
    named = np.where(family < families, family.astype(str), "NA")
    claim = np.where(patient < 25, patient.astype(str), "")
    data = load(saved(claim=claim, family=named, who=patient, **panel(rng, family)))
    assert f"groups by {winner}" in str(data.notes) and share_a_fold(data, patient)


@pytest.mark.parametrize("filled", [39, 40])
def test_a_column_that_names_subjects_is_at_least_half_filled(filled):
    columns, patient = visits()
    columns["who"] = np.where(patient < filled, columns["who"], "")
    assert ("groups by who" in str(load(saved(**columns)).notes)) == (filled == 40)


@pytest.mark.parametrize(("subjects", "are_found"), [(4000, True), (4100, False)])
def test_subjects_of_two_rows_are_found_in_a_sample_of_a_long_table(subjects, are_found):
    rng = np.random.default_rng(1)
    patient = rng.permutation(6000) % subjects
    y = rng.integers(2, size=subjects)[patient]
    data = load(saved(who=patient, sex=patient % 2, a=rng.random(6000), y_a=y), folds=2)
    assert share_a_fold(data, patient) == are_found


class Unprintable:
    def __str__(self):
        raise RuntimeError


def test_a_dropped_column_stops_no_run_and_gets_no_note():
    columns, patient = visits()
    odd = {
        "bytes": [b"\xff"] * 400,
        "objects": [Unprintable()] * 400,
        "two units": [f"{i}.5 {['kg', 'lb'][i % 2]}" for i in range(400)],
        "strays": [p + 0.5 if p else "n.d." for p in patient],
    }
    assert load(columns | odd, drop=list(odd)).notes == load(columns).notes
    header = "@relation 'r: -C -1'\n@attribute day date G\n@attribute c {u}\n"
    header += "@attribute a real\n@attribute b real\n@attribute y {0,1}\n@data\n"
    rows = [[p, f"v{p}", i / 7, p % 3, p % 2] for i, p in enumerate(patient)]
    assert share_a_fold(load(write(header + text_of(rows), "a.arff"), drop="day,c"), patient)


@pytest.mark.parametrize(("each", "targets"), [(8, 2), (12, 1), (12, 3), (20, 5), (30, 3)])
def test_subjects_that_lie_together_are_runs_whatever_the_count_of_targets(each, targets):
    rng = np.random.default_rng(0)
    X = rng.random((6, 50)).repeat(each, axis=1) + 0.05 * rng.normal(size=(6, 50 * each))
    Y = rng.integers(2, size=(targets, 50)).repeat(each, axis=1)
    columns = dict(zip("abcdef", X, strict=True)) | {f"y_{j}": y for j, y in enumerate(Y)}
    assert share_a_fold(load(saved(**columns)), np.arange(50).repeat(each))


def test_an_age_that_decides_a_band_or_subjects_that_leak_nothing_are_no_groups():
    rng = np.random.default_rng(0)
    age = rng.integers(20, 70, 400)
    assert load(saved(age=age, **noise(rng, 400), y_a=age // 10)).notes == []
    fixed = {"u": age % 2, "v": age % 3}
    assert load(saved(age=age, **fixed, **noise(rng, 400), y_a=rng.random(400) > 0.5)).notes == []


@pytest.mark.parametrize("times", [1, 2, 12])
def test_rows_in_order_share_a_fold_in_short_runs_with_their_copies(times):
    walks = np.random.default_rng(0).normal(size=(4, 500)).cumsum(axis=1).round(3)
    columns = dict(zip("abcd", np.tile(walks, times), strict=True))
    data = load(saved(**columns, y_a=np.tile(np.arange(500) // 7 % 2, times)))
    assert "short runs" in data.notes[0]
    assert share_a_fold(data, np.tile(np.arange(500) // 10, times))
    assert not share_a_fold(data, np.tile(np.arange(500) // 20, times))


def test_copies_share_a_fold_even_behind_an_id():
    rng = np.random.default_rng(1)
    first = rng.permutation(300) % 150
    columns = {name: x[first] for name, x in noise(rng, 150).items()}
    data = load(saved(nr=np.arange(300), **columns, y_a=rng.integers(2, size=150)[first]))
    assert share_a_fold(data, first) and "copies" in data.notes[1]
    assert hamming(KRAM(), data) < 0.65


@pytest.mark.parametrize("span", [3000, 10**9])
def test_copies_share_a_fold_behind_a_scattered_id_and_whatever_their_labels(span):
    rng = np.random.default_rng(1)
    first = np.arange(400) % 100
    columns = {name: x[first] for name, x in noise(rng, 100).items()}
    data = load(
        saved(nr=rng.choice(span, 400, replace=False), **columns, y_a=np.arange(400) // 200)
    )
    assert share_a_fold(data, first) and ("nr" in data.features) == (span > 3000)


def test_a_few_settings_that_are_each_tried_several_times_are_no_copies():
    dose = np.random.default_rng(1).permutation(32) % 8
    data = load(saved(dose=2.0**dose, log_dose=dose, y_a=dose > 3))
    assert data.notes == [] and len(data.folds) == 10
    assert share_a_fold(load("a.csv", folds=8), dose)


def test_the_settings_are_counted_against_the_folds_that_were_asked_for():
    rng = np.random.default_rng(1)
    for distinct in (15, 50):
        first = rng.permutation(200) % distinct
        saved(**{name: x[first] for name, x in noise(rng, 50).items()}, y_a=first % 2)
        assert share_a_fold(load("a.csv", folds=distinct), first)
        if distinct == 15:
            assert len(load("a.csv", folds=16).folds) == 16
        else:
            with pytest.raises(ValueError, match="only 50 groups of equal rows"):
                load("a.csv", folds=200)


@pytest.mark.parametrize("seed", range(3))
def test_many_small_classes_of_independent_rows_are_no_runs_when_sorted(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(450) // 15
    X = rng.normal(size=(30, 4))[y] + 0.4 * rng.normal(size=(450, 4))
    assert load(saved(**dict(zip("abcd", X.T, strict=True)), y_a=y)).notes == []


def test_a_feature_that_is_sorted_within_each_class_makes_no_runs():
    rng = np.random.default_rng(0)
    x = np.sort(rng.random((6, 50))).ravel()
    word = np.array([f"w{i * 7 % 30}" for i in np.arange(300) // 10])  # sorted, but not by letter
    assert load(saved(x=x, word=word, y_a=np.arange(300) // 50)).notes == []


def test_independent_rows_rarely_lose_their_shuffled_folds():
    rng = np.random.default_rng(0)
    kinds = [
        lambda m: rng.normal(size=m).round(2),
        lambda m: rng.integers(rng.integers(2, m), size=m),
        lambda m: rng.poisson(30, m),
        lambda m: rng.choice(list("abc"), m, p=[0.9, 0.07, 0.03]),
        lambda m: np.char.add("w", rng.integers(m // 3, size=m).astype(str)),
    ]
    regrouped = 0
    for _ in range(120):
        m = rng.choice([40, 100, 400])
        columns = {f"x{j}": kinds[kind](m) for j, kind in enumerate(rng.integers(5, size=6))}
        order = columns["x0"].argsort().argsort()
        path = saved(**columns, y_a=order * 3 // m, y_b=rng.integers(2, size=m))
        regrouped += "the folds are" in str(load(path).notes)
    assert regrouped <= 2


# ------------------------------------------------------------------ Columns that name the rows


@pytest.mark.parametrize(
    "ids",
    [
        np.arange(60),
        1000 + 10 * np.random.default_rng(0).permutation(80)[:60],
        np.random.default_rng(0).integers(1, 500, 60).cumsum(),
        np.random.default_rng(0).choice(4000, 800, replace=False),
        ["", *range(59)],
        [f"{i:,}" for i in range(980, 1040)],
        [f"R{i * 7 % 60}" for i in range(60)],
        [f"R{i}" for i in range(1200)],
    ],
)
def test_a_column_that_names_the_rows_is_no_feature(ids):
    rng = np.random.default_rng(1)
    data = load(saved(ref=ids, a=rng.random(len(ids)), y_a=rng.integers(2, size=len(ids))))
    assert data.feature_names == ["a"] and "left out 'ref'" in data.notes[0]
    assert data.encode({"a": data.cells[:1, 0]}).tolist() == data.X[:1].tolist()
    with pytest.raises(ValueError, match="no feature is left"):
        load("a.csv", drop="a")


def test_a_row_number_that_a_target_follows_is_left_out_unless_the_user_wants_it():
    saved(nr=np.arange(90), a=np.random.default_rng(0).random(90), y_a=np.arange(90) // 30)
    assert load("a.csv").feature_names == ["a"]
    assert load("a.csv", numeric="nr").feature_names == ["nr", "a"]
    assert len(load("a.csv", nominal="nr").feature_names) == 91


@pytest.mark.parametrize("name", ["index", "level_0", "Unnamed: 0", "price"])
def test_pandas_row_numbers_are_left_out_of_a_sample_of_the_rows(name):
    rng = np.random.default_rng(0)
    rows = rng.choice(10**6, 40, replace=False)
    for cells, is_kept in [(rows, name == "price"), (rows % 7, True), (rows / 7, True)]:
        columns = {"a": rng.random(40), name: cells, "y_a": rows > 500_000}
        assert (name in load(columns).features) == is_kept
        assert name in load(columns, numeric=name).features


def test_no_quantity_in_random_order_is_taken_for_an_id():
    rng = np.random.default_rng(0)
    for m in rng.integers(12, 200, 25):
        columns = {f"u{power}": rng.integers(3**power, size=m) for power in range(2, 20)}
        columns |= {f"l{mean}": rng.lognormal(mean, 1, m).round() for mean in range(3, 15)}
        columns |= {"distinct": rng.choice(m**2, m, replace=False), "real": rng.random(m)}
        assert len(load(saved(**columns, y_a=np.arange(m) % 2)).features) == len(columns)


@pytest.mark.parametrize(
    "cells",
    [range(49), np.arange(60) / 4, np.arange("2024-01", "2024-03", dtype="datetime64[D]")]
    + [[f"${i}" for i in range(60)]],
)
def test_a_few_settings_fractions_dates_and_amounts_are_no_ids(cells):
    assert load(one_column(cells)).feature_names == ["x"]


# --------------------------------------------------------------------------------- Blank labels


def survey(blanks, name="a.csv"):
    """200 people, of whom the first 20 do not smoke."""
    what = ["" if i in blanks else "pipe" for i in range(200)]
    ages = np.random.default_rng(0).random(200)
    return saved(name, age=ages, y_smokes=np.arange(200) >= 20, y_what=what)


@pytest.mark.parametrize(
    ("blanks", "cost"),
    [
        (range(10), ""),
        (range(11), "y_smokes = 'False'"),
        (range(50, 70), ""),
        (range(50, 71), "many"),
    ],
)
def test_blank_labels_may_cost_a_tenth_of_the_rows_and_half_of_a_class(blanks, cost):
    survey(blanks), survey([], "whole.csv")
    for path, test in [("a.csv", None), ("whole.csv", "a.csv")]:
        if cost:
            with pytest.raises(ValueError, match=f"a.csv: .*{cost}.*--blank.*--labelled-only"):
                load(path, test=test)
        data = load(path, test=test, labelled_only=bool(cost))
        assert len(data.test[1] if test else data.Y) == 200 - len(blanks)
    assert len(load("a.csv", blank="none").Y) == 200


def test_if_every_row_lacks_a_label_the_refusal_names_blank():
    with pytest.raises(ValueError, match="all 200 rows.*--blank"):
        load(survey(range(200)), labelled_only=True)
    with pytest.raises(ValueError, match="all 2 rows.*--blank"):
        load(write(ARFF.split("@DATA")[0] + "@data\n1,?,None,?\n2,?,?,0\n", "a.arff"))


# -------------------------------------------------------------------------------- Far-out cells


def test_only_a_column_that_far_cells_would_flatten_is_ranked():
    x, z = np.random.default_rng(0).random((2, 200))
    saved(x=np.r_[999999, x[1:]], z=z, y_a=x > 0.5)
    data, by_range, by_rank = (load("a.csv", scale=scale) for scale in (None, "range", "rank"))
    assert (data.X == np.c_[by_rank.X[:, 0], by_range.X]).all()
    assert data.feature_names == ["x", "x by range", "z"]
    assert by_rank.feature_names == by_range.feature_names == ["x", "z"]
    assert (data.encode("a.csv") == data.X).all()
    assert hamming(BR(), by_range) < 0.8 < 0.9 < hamming(BR(), data)
    assert "flatten the rest of 'x'" in by_range.notes[0]
    assert "--missing" in by_range.notes[0] and "if they are right" in by_range.notes[0]
