"""The three signs of a subject, their order, and what becomes of an ID."""

import numpy as np
import pytest
from helpers import ROOT, share_a_fold, slow_folds, text_of, write
from numpy.testing import assert_array_equal

from seem import SEEM
from seem_io import load, subjects

SHUFFLED = "shuffled rows with even classes"


def visits(who, slips=0.2, seed=1):
    """Nothing is fixed within a subject. Its label is a coin flip, but for that share of slips."""
    rng = np.random.default_rng(seed)
    usual = rng.integers(2, size=who.max() + 1)[who]
    y = usual ^ (rng.random(len(who)) < slips)
    return {"a": rng.random(len(who)), "b": rng.random(len(who)), "y_a": y}


def mixed(columns):
    order = np.random.default_rng(2).permutation(len(columns["y_a"]))
    return {name: x[order] for name, x in columns.items()}


WHO = np.random.default_rng(3).permutation(360) % 60

# ------------------------------------------------------------------------- Sign 2: a named ID

IDS = "id ID patient_id customerId PatientID IDNumber id_cliente Meal_Identifier 客户ID".split()
IDS += ["Subject", "SUBJ", "userid", "Employee No.", "patient #", "client-name", "person_nbr"]
NO_IDS = "paid VALID idea idő customers id_02 patient2 identifier_type user_age my_id_card".split()


@pytest.mark.parametrize("spelled", [int, "p{}".format, "{:03}".format], ids=["7", "p7", "007"])
def test_a_named_id_makes_the_folds_and_is_no_feature(spelled):
    for name in [*IDS, *NO_IDS, "#"]:
        data = load({name: list(map(spelled, WHO))} | visits(WHO, slips=0.5), folds=3)
        assert share_a_fold(data, WHO) == (name in IDS), name
        assert (name in data.features) == (name not in IDS), name
        assert (f"left out {name!r}" in str(data.notes)) == (name in IDS), name


def test_a_named_id_is_left_out_whatever_the_folds_and_new_rows_need_none():
    columns = {"id": WHO, "site": WHO % 3, **visits(WHO)}
    for options in [{}, {"shuffle": True}, {"shuffle": False}, {"test": columns}]:
        data = load(columns, **options)
        assert data.feature_names == ["site", "a", "b"]
        assert_array_equal(data.encode({name: columns[name] for name in data.features}), data.X)
    for options in [{"groups": "site", "folds": 3}, {"folds": "site"}]:
        assert load(columns, **options).feature_names == ["a", "b"]
    assert repr(load(columns, shuffle=True).folds) == repr(slow_folds(360, 10, 0))


def test_an_option_or_a_declared_category_keeps_a_named_id_and_its_folds():
    columns = {"id": WHO, **visits(WHO)}
    rows = text_of(zip(*(x.tolist() for x in columns.values()), strict=True))

    def arff(kind):
        header = f"@relation 'r: -C -1'\n@attribute id {kind}\n@attribute a real\n"
        return write(header + "@attribute b real\n@attribute y {0,1}\n@data\n" + rows, "a.arff")

    declared = load(arff("{" + ",".join(map(str, range(60))) + "}"))
    for data in [load(columns, numeric="id"), load(columns, nominal="id"), declared]:
        assert "id" in data.features and share_a_fold(data, WHO)
    assert "id" not in load(arff("numeric")).features
    assert "id" not in load(arff("string")).features


ROWS = np.arange(400)


@pytest.mark.parametrize(
    ("ids", "is_left_out", "names_subjects"),
    [
        (ROWS % 20, True, True),
        (ROWS % 19, True, True),
        (np.where(ROWS < 80, -1, ROWS % 40), True, True),
        (np.where(ROWS < 81, -1, ROWS % 40), False, False),
        (ROWS % 40 / 8, False, False),
        (ROWS % 266, True, True),
        (ROWS % 267, True, False),
        (np.where(ROWS < 150, ROWS % 40, np.nan), True, False),
    ],
    ids=range(8),
)
def test_what_a_named_id_must_hold(ids, is_left_out, names_subjects):
    data = load(mixed({"id": ids, **visits(ROWS)}))
    assert ("id" not in data.features) == is_left_out
    assert ("groups by id" in data.folding.how) == names_subjects


@pytest.mark.parametrize("spelling", ["{} mm", "{}%", "${}", "19{:02}-03-25"])
def test_amounts_and_dates_are_no_ids_whatever_their_name(spelling):
    data = load({"ID": list(map(spelling.format, WHO)), **visits(WHO)})
    assert data.feature_names == ["ID", "a", "b"] and data.folding.how == SHUFFLED


def test_an_id_that_is_left_out_gets_no_note_on_its_cells_and_its_twin_goes_too():
    ids = [f"{n}{'a' * (n == 7)}" for n in (WHO % 20).tolist()]
    rows = zip(ids, ids, *(x.tolist() for x in visits(WHO).values()), strict=True)
    data = load(write(text_of([["id", "id", "a", "b", "y_a"], *rows])))
    assert data.feature_names == ["a", "b"] and "gaps" not in str(data.notes)


def test_of_several_named_ids_the_labels_decide_and_then_the_fewest_subjects():
    shop = np.random.default_rng(4).integers(25, size=360)
    order = 2 * WHO + np.arange(360) % 2
    ids = {"till_id": shop, "order_id": order, "customer_id": WHO}
    assert "by customer_id" in load(ids | visits(WHO, slips=0.1)).folding.how
    assert "by till_id" in load(ids | visits(np.arange(360))).folding.how


def test_groups_takes_the_level_of_an_index_that_the_heading_names():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"id": WHO, "visit": np.arange(360), **visits(WHO)})
    for indexed in (frame.set_index("id"), frame.set_index(["visit", "id"])):
        assert "by id" in load(indexed).folding.how
        assert repr(load(indexed, groups="ID").folds) == repr(load(indexed).folds)
    with pytest.raises(ValueError, match="no column 'who'.*'id'"):
        load(indexed, groups="who")
    with pytest.raises(ValueError, match="row 1, column 'id': the group is missing"):
        load(frame.assign(id=[None, *WHO[1:]]).set_index("id"), groups="id")


# ------------------------------------------------------------------- The three kinds of name

PEOPLE = "id identifier patient_id id_patient ward_patient_id CustomerNo user".split()
KINDS = "category_id product_id StoreID Item_Identifier id_city user_type_id SKU_ID".split()
OTHERS = "meal_id mouse_id order_id id_article store_visit_id products_id".split()


def sales(name, values, rows, spelled=int):
    """Only the code says what was sold, and so what the label is."""
    sold = np.random.default_rng(5).permutation(rows) % values
    return {name: list(map(spelled, sold)), **visits(sold, slips=0)}, sold


@pytest.mark.parametrize("spelled", [int, "M{}".format], ids=["7", "M7"])
@pytest.mark.parametrize("name", [*PEOPLE, *KINDS, *OTHERS])
def test_what_each_kind_of_id_becomes(name, spelled):
    for rows in (400, 399):  # 20 rows to a value, and just under
        columns, sold = sales(name, 20, rows, spelled)
        data = load(columns)
        is_a_feature = name in KINDS or (name in OTHERS and rows == 400)
        assert len(data.feature_names) == 2 + 20 * is_a_feature
        assert share_a_fold(data, sold) == (name not in KINDS)


@pytest.mark.parametrize("name", ["product_id", "meal_id"])
def test_a_model_knows_what_was_sold(name):
    columns, _ = sales(name, 30, 900)
    data = load({own: x[:700] for own, x in columns.items()})
    X_new = data.encode({own: x[700:] for own, x in columns.items()})
    assert SEEM().fit(data.X, data.Y).score(X_new, columns["y_a"][700:, None]) == 1
    assert load(columns, numeric=name).feature_names == [name, "a", "b"]


@pytest.mark.parametrize("name", ["id", "store_id", "meal_id"])
def test_whole_numbers_under_the_name_of_an_id_are_never_a_measure(name):
    common = np.where(ROWS < 200, 0, ROWS % 40)
    for codes, width in [(ROWS % 4, 4), (common, 40), (ROWS**2 % 9973, 0), (ROWS[:15], 0)]:
        data = load({name: codes, **visits(ROWS[: len(codes)])}, shuffle=True)
        assert len(data.feature_names) == 2 + width
        assert ("nominal=" in str(data.notes)) == (width == 0)
        assert "numeric" not in str(data.notes)


def test_an_id_with_a_few_words_gets_no_advice_to_read_it_as_numbers():
    ids = [f"{n}{'a' * (n < 12)}" for n in WHO.tolist()]
    left_out, on_folds = load(
        write(text_of([["id", "a", "y_a"], *zip(ids, ROWS / 7, WHO % 2, strict=False)]))
    ).notes
    assert "--nominal" in left_out and "--numeric" not in left_out
    assert "scores are for new subjects, --shuffle scores new rows of known ones" in on_folds


@pytest.mark.parametrize("spelled", [int, "S{:02}".format], ids=["7", "S07"])
@pytest.mark.parametrize(("people", "rows"), [(5, 60), (5, 5000), (7, 70), (10, 60), (19, 57)])
def test_a_small_study_is_kept_apart(people, rows, spelled):
    columns, who = sales("Subject", people, rows, spelled)
    data = load(columns)
    assert share_a_fold(data, who) and len(data.folds) == min(people, 10)
    assert repr(load(columns, groups="Subject").folds) == repr(data.folds)
    assert len(load(columns, folds=4).folds) == 4
    with pytest.raises(ValueError, match=f"only {people} groups by Subject"):
        load(columns, folds=max(people + 1, 10))


def test_a_few_values_name_no_subjects_unless_they_number_people():
    for name, values, spelled in [("id", 4, int), ("meal_id", 8, int), ("subject", 8, chr)]:
        columns, _ = sales(name, values, 160, lambda n, spelled=spelled: spelled(65 + n))
        assert load(columns).folding.how == SHUFFLED


def test_the_pupils_come_before_their_school_subjects():
    pupil, subject = np.divmod(np.arange(50 * 8), 8)
    columns = {"subject_id": subject, "pupil_id": pupil, "y_b": subject < 4, **visits(pupil)}
    assert "by pupil_id" in load(mixed(columns)).folding.how


def test_a_few_named_subjects_give_way_only_to_a_panel_that_leaks_more():
    many, few = np.divmod(np.arange(60 * 8), 8)
    for by_many, by_few, winner in [(0, 0.1, "pupil"), (0, 0, "subject"), (0.16, 0.2, "subject")]:
        columns = {"pupil": many, "subject": few, **visits(many, by_many)}
        columns["y_b"] = (few < 4) ^ (np.random.default_rng(5).random(len(few)) < by_few)
        assert f"groups by {winner}" in load(mixed(columns)).folding.how


@pytest.mark.parametrize("slips", [0, 0.5])
def test_a_small_studys_id_is_left_out_whatever_the_folds(slips):
    who = ROWS % 12
    columns = {"subject": who, "site": ROWS % 5, **visits(who, slips)}
    chosen = [{"shuffle": True}, {"shuffle": False}, {"test": columns}, {"folds": 3}]
    for options in [{}, *chosen, {"groups": "site"}, {"folds": "site"}]:
        data = load(columns, **options)
        assert "subject" not in data.features and "left out 'subject'" in data.notes[0]
        assert_array_equal(data.encode({name: columns[name] for name in data.features}), data.X)
    for options in [{"nominal": "subject"}, {"numeric": "subject"}]:
        data = load(columns, **options)
        assert "subject" in data.features and share_a_fold(data, who)


def test_rows_to_predict_need_no_id_of_a_small_study(run):
    rows = [[n % 12, n % 2 + n / 1000, "pq"[n % 2]] for n in range(120)]
    write(text_of([["subject", "x", "y_arm"], *rows]))
    assert run("a.csv", "--predict", write("x\n0.1\n1.1\n", "b.csv")).out.split() == [
        "y_arm",
        *"pq",
    ]


@pytest.mark.parametrize("options", [{}, {"shuffle": True}, {"drop": "pupil"}])
def test_a_school_subject_stays_a_feature_beside_its_pupils(options):
    pupil, subject = np.divmod(np.arange(50 * 8), 8)
    columns = mixed({"subject_id": subject, "pupil": pupil, **visits(pupil, slips=0)})
    assert "subject_id" in load(columns, **options).features
    del columns["pupil"]
    assert "subject_id" not in load(columns).features


@pytest.mark.parametrize("other", ["student_id", "Pupil", "user_id", "trial_id", "pupil_size"])
def test_courses_stay_a_feature_beside_many_people_who_differ_less_than_they_do(other):
    many, course = np.divmod(np.arange(60 * 8), 8)
    columns = mixed({"subject_id": course, other: many, **visits(course, slips=0.05)})
    for options in [{}, {"groups": other}, {"shuffle": True}]:
        is_a_feature = "subject_id" in load(columns, **options).features
        assert is_a_feature == (other not in ("trial_id", "pupil_size"))


@pytest.mark.parametrize("drop", [None, "user_id"])
def test_copies_that_a_few_clerks_entered_share_a_fold(drop):
    record = np.arange(450) % 150
    columns = {name: x[record] for name, x in visits(np.arange(150)).items()}
    clerk = np.random.default_rng(4).integers(8, size=450)
    assert share_a_fold(load(columns | {"user_id": clerk}, drop=drop), record)


@pytest.mark.parametrize(("name", "values"), [("mouse_id", 12), ("meal_id", 20)])
def test_a_note_that_offers_groups_says_if_gaps_must_be_filled(name, values):
    columns, _ = sales(name, values, 600)
    columns[name][5] = None
    (note,) = load(columns).notes
    assert f"groups={name!r}, once you fill its gaps, scores new ones" in note


def test_the_search_is_made_once_and_only_if_it_is_needed(monkeypatch):
    made = []
    start = subjects.Search.__init__
    monkeypatch.setattr(subjects.Search, "__init__", lambda *own: made.append(start(*own)))
    for name, values, shuffle, searches in [
        ("subject", 12, None, 1),
        ("subject", 12, True, 1),
        ("subject", 40, True, 0),
        ("mouse_id", 12, True, 0),
    ]:
        made.clear()
        load(sales(name, values, 240)[0], shuffle=shuffle)
        assert len(made) == searches


def test_an_empty_id_in_a_table_of_one_row_is_no_study():
    assert "id" in load(write("id,x,y_a\n,1.5,p\n")).features


def test_trials_that_all_the_people_of_a_small_study_take_are_no_copies():
    who, trial = np.divmod(np.arange(12 * 16), 16)
    columns = {"subject": who, "size": trial, "tone": trial * 7 % 16, "y_a": trial % 3}
    assert "groups by subject" in load(mixed(columns)).folding.how
    del columns["subject"]
    assert "copies" in load(mixed(columns)).folding.how


def on_known_ones(data):
    return [note for note in data.notes if "scores are for known ones" in note]


@pytest.mark.parametrize(
    ("name", "who", "spelled"),
    [
        ("mouse_id", ROWS % 12, int),
        ("patient_id", np.minimum(ROWS % 6, 4), int),
        ("subject", ROWS % 8, "ABCDEFGH".__getitem__),
        ("meal_id", np.where(ROWS < 100, 40, ROWS % 40), int),
    ],
    ids=["mice", "unequal rows", "letters", "a common value"],
)
def test_an_id_that_makes_no_folds_but_gives_a_label_away_gets_a_note(name, who, spelled):
    def table(header, slips):
        return mixed({header: np.array(list(map(spelled, who))), **visits(who, slips)})

    data = load(table(name, slips=0.03))
    (note,) = on_known_ones(data)
    assert f"groups={name!r} scores new ones" in note
    assert data.folding.how == SHUFFLED and name in data.features
    assert not load(table(name, slips=0.2)).notes
    assert not load(table(name, slips=0.03), drop=name).notes
    assert not load(table(name, slips=0.03), groups=name).notes
    assert not load(table("store_id", slips=0.03)).notes


def test_the_note_on_known_ones_goes_by_whether_the_folds_part_them():
    meal, person = ROWS % 20, ROWS // 20
    columns = {"meal_id": meal, "y_b": meal % 2, **visits(person, slips=0)}
    assert not on_known_ones(load(columns))
    data = load(columns | {"id": person})
    assert "by id" in data.folding.how and "'meal_id'" in on_known_ones(data)[0]

    cage = ROWS % 10  # the folds keep each whole, since they go by the same groups
    data = load({"subject": cage, "cage_id": cage, **visits(cage, slips=0)})
    assert "cage_id" in data.features and not on_known_ones(data)


def test_the_note_on_subjects_offers_to_leave_out_their_feature():
    offer = "groups='meal_id' scores new ones without that feature"
    columns, _ = sales("meal_id", 20, 400)
    data, without = load(columns), load(columns, groups="meal_id")
    assert offer in data.notes[0]
    assert repr(without.folds) == repr(data.folds) and list(without.features) == ["a", "b"]
    assert "that feature" not in str(load(columns, drop="meal_id").notes)


def test_a_few_ids_name_people_only_if_all_have_digits():
    courses = ["art", "drama", "french", "history", "latin", "maths", "music", "physics 2"]
    data = load(sales("subject", 8, 160, courses.__getitem__)[0])
    assert data.folding.how == SHUFFLED and "subject" in data.features


def test_a_few_named_subjects_come_before_a_panel_that_leaks_much_but_less():
    many, few = np.divmod(np.arange(60 * 8), 8)
    columns = {"pupil": many, "subject": few} | visits(many, 0.03) | drifting(len(few))
    assert "runs of whole groups by pupil" in load(columns).folding.how
    assert "groups by subject" in load(columns | {"y_b": few < 4}).folding.how


def test_a_dropped_id_that_cannot_be_read_stops_no_run():
    two_units = [f"{n}.5 {['kg', 'lb'][n % 2]}" for n in (ROWS % 150).tolist()]
    assert load({"id": two_units, **visits(ROWS)}, drop="id").notes == []


# ---------------------------------------------------------------------------- Sign 3: a panel

STATE, YEAR = np.divmod(np.arange(48 * 7), 7)


def states(slips=0.15):
    return {"state": STATE, "year": YEAR, **visits(STATE, slips)}


@pytest.mark.parametrize("drop", [None, "state", "year"])
def test_a_panel_is_found_in_any_order(drop):
    by_year = {name: x[YEAR.argsort(kind="stable")] for name, x in states().items()}
    for columns in (states(), by_year, mixed(states())):
        data = load(columns, drop=drop)
        assert "groups by state" in data.folding.how and share_a_fold(data, columns["state"])
        assert ("state" in data.features) == (drop != "state")


def test_a_panel_needs_a_shared_label_and_a_column_that_never_agrees():
    assert load(mixed(states(slips=0.4))).folding.how == SHUFFLED
    for year in (np.minimum(YEAR, 5), np.arange(len(YEAR)) // 2 % 100 + 100 * (YEAR % 2)):
        assert load(mixed(states() | {"year": year})).folding.how == SHUFFLED


def test_a_panel_of_many_days_is_found_but_not_with_a_day_twice():
    station, day = np.divmod(np.arange(20 * 100), 100)
    columns = {"station": station, "day": day + 100 * (station % 4), **visits(station)}
    assert "by station" in load(mixed(columns), folds=2).folding.how
    columns["day"][1] = 0
    assert load(mixed(columns), folds=2).folding.how == SHUFFLED


def test_of_two_keys_of_a_panel_the_one_that_shares_a_label_more_wins():
    state, year = np.divmod(np.arange(30 * 25), 25)
    for by_state, by_year, winner in [(0.05, 0.2, "state"), (0.2, 0.05, "year")]:
        columns = {"state": state, "year": year, **visits(state, by_state)}
        columns["y_b"] = visits(year, by_year, seed=5)["y_a"]
        assert f"groups by {winner}" in load(mixed(columns)).folding.how


@pytest.mark.parametrize("absent", ["", "not done"])
def test_columns_that_are_missing_together_make_no_panel(absent):
    level = ROWS % 70
    columns = {"copper": np.where(ROWS < 280, level.astype(str), "")} | visits(level)
    columns["sample"] = np.where(ROWS < 280, (ROWS / 7).astype(str), absent)
    assert load(mixed(columns), drop="sample").folding.how == SHUFFLED


def test_a_panel_is_found_among_many_rows_of_no_subject_and_other_years():
    rows = ROWS[:150]
    state = np.where(rows < 80, rows // 2, np.nan)
    year = np.where(rows < 80, rows % 2, rows)
    columns = {"state": state, "year": year, **visits(rows // 2, slips=0)}
    assert "by state" in load(mixed(columns)).folding.how


def test_rows_of_no_subject_may_repeat_a_year():
    state = np.where(STATE < 8, np.nan, STATE)
    assert "by state" in load(mixed(states() | {"state": state})).folding.how


def drifting(m):
    walks = np.random.default_rng(0).normal(size=(4, m)).cumsum(axis=1)
    return dict(zip("abcd", walks, strict=True))


def test_runs_are_made_of_whole_subjects_that_lie_together():
    state, year = np.divmod(np.arange(77 * 7), 7)
    data = load({"state": state, "year": year} | visits(state, 0.15) | drifting(len(state)))
    assert "short runs of whole groups by state" in data.folding.how
    assert share_a_fold(data, state) and share_a_fold(data, state * 50 // 77)


def test_a_calendar_does_not_take_the_place_of_runs():
    year, week = np.divmod(np.arange(12 * 52), 52)
    columns = {"year": year, "week": week, "y_a": abs(week - 26) < 13} | drifting(len(week))
    assert "short runs of rows" in load(columns).folding.how
    assert "groups by week" in load(mixed(columns)).folding.how  # so it has the sign


def test_runs_pass_over_every_weak_sign_whose_rows_are_scattered():
    state, year = np.divmod(np.arange(30 * 25), 25)
    phase = (state + year) % 25
    columns = {"year": year, "phase": phase, "y_b": year < 12, "y_c": phase < 12}
    columns |= visits(state, 0.15) | drifting(len(state))
    assert "short runs of rows" in load(columns).folding.how
    data = load(columns | {"state": state})
    assert "short runs of whole groups by state" in data.folding.how
    assert "new subjects" in data.notes[0]


def test_copies_come_before_a_panel():
    twin = np.arange(len(STATE)) % 168
    columns = {name: x[twin] for name, x in visits(STATE).items()}
    columns |= {"state": STATE, "year": YEAR}
    assert "copies" in load(mixed(columns), drop="state,year").folding.how
    assert "by state" in load(mixed(columns)).folding.how


# -------------------------------------------------------------------------------- Their order


def test_fixed_columns_come_before_a_name_and_a_name_before_a_panel():
    person = 2 * STATE + YEAR % 2
    columns = mixed(states(slips=0.05) | {"person": person})
    assert "by person" in load(columns).folding.how
    fixed = {"u": columns["state"] % 2, "v": columns["state"] % 3}
    assert "by state" in load(columns | fixed).folding.how


@pytest.mark.parametrize(("largest", "are_found"), [(40, True), (41, False)])
def test_a_subject_that_only_fixes_other_columns_must_fit_one_of_ten_folds(largest, are_found):
    who = np.where(ROWS < largest, 40, ROWS % 40)
    columns = {"who": who, "u": who % 2, "v": who % 3, **visits(who, slips=0)}
    assert ("by who" in load(mixed(columns)).folding.how) == are_found


def test_of_two_columns_that_fix_others_the_fewer_subjects_win_over_the_higher_kappa():
    family = WHO // 2
    y = visits(family, slips=0)["y_a"] ^ (WHO < 2) & (WHO % 2)
    columns = {"who": WHO, "family": family, "u": family % 2, "v": family % 3}
    assert "by family" in load(columns | visits(WHO) | {"y_a": y}).folding.how


def test_an_id_that_shares_no_label_parts_no_runs_and_no_copies():
    person, trial = np.divmod(np.arange(30 * 25), 25)
    series = visits(person, slips=0) | drifting(len(person))
    assert "short runs of rows" in load(series | {"trial_id": trial}).folding.how
    unshared = series | {"y_a": trial % 2, "id": person}
    assert "short runs of whole groups by id" in load(unshared).folding.how

    copies = {name: x[WHO] for name, x in visits(np.arange(60)).items()}
    assert "copies" in load(copies | {"rater_id": np.arange(360) % 25}).folding.how
    assert "by person_id" in load(copies | {"person_id": WHO // 2}).folding.how


def test_an_id_that_shares_no_label_comes_after_a_panel():
    coder = np.random.default_rng(4).integers(30, size=len(STATE))
    assert "by state" in load(mixed(states() | {"coder_id": coder})).folding.how
    assert "by coder_id" in load(mixed(visits(STATE) | {"coder_id": coder})).folding.how


def test_an_id_whose_rows_share_only_a_rare_label_comes_before_runs():
    assert "by id" in load({"id": WHO, "y_a": WHO < 2} | drifting(360)).folding.how


def test_a_dropped_column_that_fixes_only_targets_comes_last():
    level = np.random.default_rng(4).integers(30, size=360)
    cut = {"level": level, "y_a": level // 10, "y_b": level < 15}
    assert "by level" in load(visits(WHO) | cut, drop="level").folding.how
    assert load(visits(WHO) | {"level": level, "y_a": level < 9}, drop="level").notes == []
    copies = {name: x[WHO] for name, x in (visits(WHO) | cut).items()}
    assert "copies" in load(copies, drop="level").folding.how
    state, year = np.divmod(np.arange(360), 6)
    panel = {"state": state, "year": year, "y_c": visits(state)["y_a"]}
    assert "by state" in load(visits(WHO) | cut | panel, drop="level").folding.how
    assert "short runs" in load(drifting(360) | cut, drop="level").folding.how
    assert "by id" in load({"id": WHO} | visits(WHO) | cut, drop="level").folding.how
    assert "by level" in load(visits(WHO) | cut).folding.how  # a feature may fix only targets


@pytest.mark.parametrize(("shift", "most"), [(0, 0), (25, 100), (45, 200)])
def test_few_columns_of_a_wide_table_are_compared_with_all_the_others(shift, most, monkeypatch):
    widths = []
    agreement = subjects._agreement

    def counted(codes, pairs):
        widths.append(codes.shape[1])
        return agreement(codes, pairs)

    monkeypatch.setattr(subjects, "_agreement", counted)
    rng = np.random.default_rng(1)
    y = np.arange(400) % 2
    columns = {f"x{j}": rng.integers(50, size=400) + shift * y for j in range(250)}
    assert load(columns | {"y_a": y}).folding.how == SHUFFLED
    assert widths.count(1) == 250 and widths.count(251) == most


def test_columns_with_a_few_ties_do_not_crowd_out_the_subjects():
    rng = np.random.default_rng(1)
    columns = mixed(states())
    columns |= {f"x{j}": rng.integers(40_000, size=len(STATE)) for j in range(600)}
    assert "by state" in load(columns).folding.how


# ------------------------------------------------------------------------ The manual's examples


def test_the_manuals_tables_get_the_folds_and_the_ids_that_it_says():
    survey = visits(np.arange(200))
    tables = [
        sales("customer_id", 500, 500)[0],
        sales("patient_id", 80, 400)[0],
        sales("subject", 8, 240)[0],
        sales("meal_id", 40, 2000)[0],
        sales("product_id", 40, 2000)[0],
        mixed(states() | {"state": np.char.add("s", STATE.astype(str))}),
        drifting(400) | {"y_a": ROWS // 7 % 2},
        {name: np.tile(x, 2) for name, x in survey.items()},
    ]
    page = (ROOT / "docs/command-line.md").read_text("utf-8")
    rows = page.split("| your table |")[1].split("\n\n")[0].splitlines()[2:]
    for row, columns in zip(rows, tables, strict=True):
        _, _, heading, fate, *_ = map(str.strip, row.split("|"))
        data = load(columns)
        assert data.folding.how.startswith(heading.split("`")[1]), row
        first = data.features.get(next(iter(columns)), "left out")
        assert fate == ("categories" if isinstance(first, list) else first or ""), row
