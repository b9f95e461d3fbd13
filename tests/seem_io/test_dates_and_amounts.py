"""Dates, clock times and amounts are numbers, in a second file too."""

import _strptime
import datetime
import re

import numpy as np
import pytest
from helpers import one_column, text_of, write
from numpy.testing import assert_allclose

from seem_io import load

EPOCH = datetime.datetime(1970, 1, 1)
NEW_YEAR = datetime.datetime(2024, 1, 1)
DAYS = [NEW_YEAR + datetime.timedelta(7 * i % 366) for i in range(60)]
MOMENTS = [day + datetime.timedelta(minutes=97 * i % 1440) for i, day in enumerate(DAYS)]
AMOUNTS = np.random.default_rng(0).uniform(-9000, 9000, 60).round(2).tolist()


def numbers(cells, **options):
    return load(one_column(cells), scale="none", **options).X.ravel().tolist()


def seconds(moments):
    return [(moment - EPOCH).total_seconds() for moment in moments]


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d. %m. %Y", "%d-%b-%Y"]
    + ["%b %d, %Y", "%A, %d %B %Y", "%d%b%Y", "%d-%b-%y", "%d/%m/%y", "%m/%d/%y"]
    + ["%B %dth, %Y", "%Y年%m月%d日"],
)
def test_days(spelling):
    assert numbers(day.strftime(spelling) for day in DAYS) == seconds(DAYS)


@pytest.mark.parametrize(
    ("spelling", "shift"),
    [
        ("%Y-%m-%d %H:%M", 0),
        ("%Y-%m-%dT%H:%M:%SZ", 0),
        ("%Y-%m-%dT%H:%M:%S.500000000", 0.5),
        ("%Y-%m-%d %H:%M:%S+02:00", -7200),
        ("%Y-%m-%d %H:%M:%S+00", 0),
        ("%Y-%m-%d %H:%M:%S-05", 18000),
        ("%Y/%m/%d %I:%M:%S %p GMT+1", -3600),
        ("%Y/%m/%d %I:%M:%S %p GMT+5:30", -19800),
        ("%Y/%m/%d %I:%M:%S %p GMT-0:30", 1800),
        ("%Y%m%dT%H%M%S", 0),
        ("%m/%d/%Y %I:%M %p", 0),
        ("%a %b %d %H:%M:%S UTC %Y", 0),
        ("%m/%d/%Y, %I:%M:%S\u202f%p", 0),
        ("%d\xa0%b\xa0%Y\xa0%I:%M\xa0%p\xa0GMT+1", -3600),
        ("%Y-%m-%d %H:%M:%S,250", 0.25),
        ("%b %d %H:%M:%S,%Y", 0),
    ],
)
def test_moments(spelling, shift):
    expected = [x + shift for x in seconds(MOMENTS)]
    assert numbers(moment.strftime(spelling) for moment in MOMENTS) == expected


def test_clock_times_and_months():
    assert numbers(["0:05", "16:29", "1:30pm"]) == [300, 59340, 48600]
    assert numbers(["0:05:00", "12:00:30 AM"]) == [300, 30]
    assert numbers(["1970-02", "3/1970", "April 1970"]) == [86400 * n for n in (31, 59, 90)]


def test_minutes_and_seconds_beside_hours_are_gaps():
    data = load(one_column(["10:52", *(f"1:{i:02}:03" for i in range(20))]))
    assert_allclose(data.cells[:3, 0], [np.nan, 3603, 3663])
    with pytest.raises(ValueError, match="'11:52' is not a clock time, h:m:s"):
        data.encode({"x": ["11:52"]})
    with pytest.raises(ValueError, match="'1:02:03' is not a clock time, h:m"):
        load(one_column(["10:52", "23:10"])).encode({"x": ["1:02:03"]})


@pytest.mark.parametrize(
    ("first", "last"), [(1931, 1999), (1925, 2005), (1931, 1945), (1995, 2005), (2027, 2040)]
)
def test_the_century_is_cut_at_the_widest_gap_and_is_kept_for_new_rows(first, last):
    days = [datetime.datetime(year, 3, 15) for year in range(first, last + 1)]
    cells = [day.strftime("%d-%b-%y") for day in days]
    assert numbers(cells) == seconds(days)
    encode = load("a.csv", scale="none").encode
    assert [encode({"x": [cell]}).item() for cell in cells[:: len(cells) - 1]] == seconds(
        [days[0], days[-1]]
    )


@pytest.mark.parametrize(
    ("first", "last"), [(2030, 2055), (1850, 1875), (1890, 1960), (2070, 2070)]
)
def test_years_of_four_digits_set_the_century(first, last):
    days = [datetime.datetime(year, 3, 25) for year in range(first, last + 1)]
    encode = load(one_column([f"{day:%d/%m/%Y}" for day in days] * 2), scale="none").encode
    assert encode({"x": [f"{day:%d/%m/%y}" for day in days]}).ravel().tolist() == seconds(days)


def test_a_placeholder_among_years_of_two_digits_sets_no_century():
    assert numbers(["31/12/9999", *(f"{day:%d/%m/%y}" for day in DAYS)])[1:] == seconds(DAYS)


@pytest.mark.parametrize(
    ("spelling", "reason"),
    [
        ("{0}/{1}/2024", "dates or times"),
        ("{0} de marzo de 20{1:02}", "dates or times"),
        ("2024-{0:02}-{1:02} 09:30 CET", "dates or times"),
        ("INV-2024-{0:02}{1:02}", "naming the rows"),
        ("10.{0}.{1}.77", "naming the rows"),
        ("00:{0:02}:{1:02}:11:22:33", "naming the rows"),
    ],
)
def test_the_note_says_why_a_column_is_left_out(spelling, reason):
    rows = [[spelling.format(1 + i % 12, 1 + i // 12), i * 7 % 11, i % 2] for i in range(60)]
    notes = load(write(text_of([["x", "other", "y_a"], *rows])), shuffle=False).notes
    (note,) = [note for note in notes if "left out 'x'" in note]
    assert reason in note
    with pytest.raises(ValueError, match=f"no feature is left: .*'x', as {reason}"):
        load("a.csv", drop="other")


@pytest.mark.parametrize("spelling", ["{},- €", "CHF {}.-", "€ {},-", "{}.-", "{},-€"])
def test_a_dash_after_the_decimal_mark_means_no_cents(spelling):
    cells = [spelling.format(n) for n in (10, 7, -3)]
    assert numbers(cells) == [10, 7, -3]
    assert load("a.csv", scale="none").encode({"x": cells[:1]}).tolist() == [[10]]


def test_a_dash_after_a_digit_is_a_minus_and_two_dashes_are_no_number():
    assert numbers(["10.50-", "3.-", "1'200.-"]) == [-10.5, 3, 1200]
    assert numbers(["1.200,- €", "12,50 €"]) == [1200, 12.5]
    assert load(one_column(["10,-- €", "12,-- €"])).features["x"] == ["10,-- €", "12,-- €"]


def test_one_impossible_day_does_not_put_the_year_first():
    data = load(one_column(["31/02/24", *(day.strftime("%d/%m/%y") for day in DAYS)]))
    assert_allclose(data.cells[:, 0], [np.nan, *seconds(DAYS)])


def test_names_are_english_in_any_locale(monkeypatch):
    """strptime takes its names from this table, which we make as it is in another language."""
    foreign = _strptime.TimeRE()
    foreign.update(dict.fromkeys("aAbBp", "(?!)"))
    monkeypatch.setattr(_strptime, "_TimeRE_cache", foreign)
    monkeypatch.setattr(_strptime, "_regex_cache", {})
    with pytest.raises(ValueError):
        datetime.datetime.strptime("Jan", "%b")
    assert numbers(["Fri, 2 Jan 1970 1:00 PM"]) == [37 * 3600]


@pytest.mark.parametrize(
    "spelling",
    ["{} kg", "{}°C", "{}%", "${}", "₹{}", "{} zł", "USD {}", "{} km/h", "{} m2", "{:,.2f}"]
    + ["${:,.2f}", "{:,.2f} €"],
)
@pytest.mark.parametrize("marks", [",.", ".,", " ,", "\u202f,", "'."])
def test_amounts(spelling, marks):
    cells = [spelling.format(x).translate(str.maketrans(",.", marks)) for x in AMOUNTS]
    assert numbers(cells) == AMOUNTS
    assert load("a.csv", scale="none").encode({"x": cells[::-1]}).ravel().tolist() == AMOUNTS[::-1]


def test_signs_lakhs_and_bare_numbers():
    cells = ["($1,200.50)", "-$3", "$−4", "5-", "$(6)", "$1,23,456", "7"]
    assert numbers(cells) == [-1200.5, -3, -4, -5, -6, 123456, 7]
    assert numbers([" $ -   ", "$-", "$1.50"]) == numbers(["- €", "€ -", "1,50 €"]) == [0, 0, 1.5]
    assert numbers(["1 year", "2 years", "0", "3.5 years"]) == [1, 2, 0, 3.5]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('x,z,y_a\n"1,200",0.5,p\n', 1200),
        ("x;z;y_a\n1.200;0,5;p\n", 1200),
        ("x;z;y_a\n1,200;5;p\n", 1.2),
        ("x,z,y_a\n1.200,5,p\n", 1.2),
        ('x,z,y_a\n"$1,200",5,p\n', 1200),
        ("x;z;y_a\n1.200 €;5;p\n", 1200),
        ("x,z,y_a\n$1.200,0.5,p\n", 1.2),
        ("x\tz\ty_a\n1.334\t12,50 €\tp\n", 1334),
        ('x,z,y_a\n1.334,"12,50 €",p\n', 1334),
        ('x,z,y_a\n1.334,"1,2",p\n', 1.334),
        ("x;z;y_a\n1,334;1. Agree;p\n", 1.334),
        ("x;z;y_a\n1,334;a;p\n1;b;p\n2;1.5 m;p\n", 1.334),
        ("x,z,y_a\n" + '"5,239",1,p\n' * 20 + "950,1,p\n", 5239),
        ("x,z,y_a\n" + '"5,239",1,p\n' * 20 + '950,"0,5",p\n', 5.239),
        ("x,z,y_a\n" + '"5,239",1,p\n' * 19 + "950,1,p\n", None),
        ("x,z,y_a\n" + '"5,239",1,p\n' * 20, 5239),
        ("x,z,y_a\n" + '"5,239",1,p\n' * 19, None),
        ("x,z,y_a\n1.200 €,5,p\n", None),
        ("x;z;y_a\n1.200;5;p\n", None),
        ("x;z;w;y_a\n1.200;0,5;0.5;p\n", None),
    ],
)
def test_a_mark_before_three_digits_is_settled_by_the_file_or_not_read(text, value):
    if value:
        assert load(write(text)).cells[0, 0] == value
    else:
        data = load(write(text))
        assert data.features["x"] and "decimals or thousands" in str(data.notes)


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["01/02/2024", "03/02/2024"], "row 1 .*which is the day, the month"),
        (["13/02/2024", "14/02/2024", "02/15/2024"], "row 3 .*'02/15/2024' is not a date"),
        ([f"15/{1 + i % 12:02}/{1 + i // 12:02}" for i in range(288)], "which is the day"),
        ([day.strftime("%y-%m-%d") for day in DAYS], "which is the day"),
        (["01/06/2000", "01/03/2020"], "which is the day"),
        (["20240301T0930", "20240302T0930"], ""),
        (["2024-02-27", "2024-02-28", "2024-02-30"], "row 3 .*not a date"),
        (["2024-02-28", "2024-02-27", "16:29"], "row 3 .*not a date"),
        (["2024-02-28", "2024-02-27", *["never"] * 9], "'never' is not a date.*--numeric"),
        (["Mar-24", "Apr-24"], ""),
        ([f"{x} {'kg' if i % 9 else 'lb'}" for i, x in enumerate(AMOUNTS)], "lb' is not a number"),
        ([f"{x} {('B', 'KB', 'MB')[i % 3]}" for i, x in enumerate(AMOUNTS)], "KB' is not a number"),
        ([*(f"{i}.5k" for i in range(13)), "950", "980"], "'950' is not a number in 'k'"),
        (["1,200 kg", "3,400 kg"], "decimals or thousands"),
        (["$1", "$2", "€3"], "'€3' is not a number in '\\$'"),
        (["1.5", "2.5", "3,5"], "'3,5' is not a"),
    ],
)
def test_what_has_no_one_reading_is_categories(cells, words):
    data = load(one_column(cells * 2))
    assert sorted(data.features["x"]) == sorted(set(cells))
    assert [data.features["x"][int(code)] for code in data.cells[:, 0]] == cells * 2
    assert data.X.shape[1] == min(len(set(cells)), 100)
    assert re.search(words, " ".join(data.notes))


def test_a_year_of_two_digits_comes_first_if_it_can_be_no_day():
    assert numbers(["70-01-02", "70-02-01"]) == [86400, 31 * 86400]


@pytest.mark.parametrize(
    "values",
    [
        [f"Ward {i}" for i in range(30)],
        [f"E{i}.9" for i in range(30)],
        ["18-24", "25-34", "65+"],
        ["< 1 year", "1 year", *(f"{i} years" for i in range(2, 10)), "10+ years"],
        ["36 months", "60 months"],
        ["09:00-12:00", "12:00-17:00"],
        ["Jan 1 - Jan 28", "Jan 29 - Feb 25"],
        ["March", "May"],
    ],
)
def test_bands_and_codes_stay_categories(values):
    assert load(one_column(values * 5)).X.shape[1] == len(values)


def test_numeric_makes_numbers_of_bands():
    assert numbers(["36 months", "60 months"] * 5, numeric="x") == [36, 60] * 5


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        (["13/01/1970", "1/1/1970"], "01/02/1970", 31 * 86400),
        (["01/13/1970", "1/1/1970"], "01/02/1970", 86400),
        (["13/01/1970", "1/1/1970"], "1970-01-02", 86400),
        (["13/01/1970", "1/1/1970"], "01/13/1970", "not a date, day first"),
        (["1970-01-13", "1970-01-01"], "01/02/1970", "which is the day"),
        (["1.000,5", "2.000"], "1.200", 1200),
        (["1,000.5", "2,000"], "1.200", 1.2),
        (["1,000.5", "2,000"], "1,200", 1200),
        (["1.5 kg", "9 kg"], "3", 3),
        (["1.5 kg", "9 kg"], "3 lb", "not a number in 'kg'"),
        (["1.5%", "9%"], "0.03", "not a number in '%'"),
        (["1.5", "9"], "3 kg", "not a plain"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*outside the training range")
def test_new_rows_are_read_as_the_training_column_was(training, new, expected):
    encode = load(one_column(training), scale="none").encode
    for rows in ({"x": [new]}, write(text_of([["x"], [new]]), "b.csv")):
        if isinstance(expected, str):
            with pytest.raises(ValueError, match=expected):
                encode(rows)
        else:
            assert_allclose(encode(rows), [[expected]])
