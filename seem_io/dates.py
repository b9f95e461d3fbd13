"""Dates and clock times, as seconds since 1970. Names are English, and no zone means UTC."""

from __future__ import annotations

import math
import re
import statistics
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import codes_of
from seem_io.table import Parsed

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"

# strptime would look for names in the program's locale. So it gets a mark in place of each name,
# and a spelling has <%m> for a month's name, <day> for a weekday's, and <half> for AM or PM.
_MARKS = {name: f"<{number}>" for number, name in enumerate(_MONTHS.split(), 1)}
_MARKS |= dict.fromkeys(_WEEKDAYS.split(), "<day>")
_MARKS |= {name[:3]: mark for name, mark in _MARKS.items()}
_MARKS |= {"sept": "<9>", "am": "<half>", "pm": "<half>", "utc": "Z", "gmt": "Z"}

# The spelling of a day, by its shape: N for four digits, n for one or two, and W for a word.
_ANY_ORDER = {"Nnn": "%Y %m %d", "NWn": "%Y <%m> %d", "nWN": "%d <%m> %Y", "nWn": "%d <%m> %y"}
_ANY_ORDER |= {"WnN": "<%m> %d %Y", "Nn": "%Y %m", "nN": "%m %Y", "WN": "<%m> %Y"}
_DAYS = {
    "day first": _ANY_ORDER | {"nnN": "%d %m %Y", "nnn": "%d %m %y"},
    "month first": _ANY_ORDER | {"nnN": "%m %d %Y", "nnn": "%m %d %y"},
    "year first": _ANY_ORDER | {"nnn": "%y %m %d"},
    "ISO": {"Nnn": "%Y %m %d"},
}
_COLONS = {"h:m": [1], "h:m:s": [2], "no day": [1, 2]}  # of a clock time. Old pickles have the last
_CLOCKS = ["", "%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M<half>", "%I:%M:%S<half>"]
_USUAL_YEAR = 1985  # births in 31 to 45 then lie before 2000, and expiries in 27 to 40 after it
_USUAL_VOTES = 3  # for it, by years of two digits: they outvote a placeholder such as 31/12/9999
_LONG_SPAN = 20 * 365 * 86400  # 20 years: the days of a month, taken for years, span more
_RIVAL = 0.9  # of the cells that the best order reads: a few slips do not rule another out

_WEEKDAY = "(" + "|".join(name for name, mark in _MARKS.items() if mark == "<day>") + r")\W+"
_WITHOUT_DASHES = re.compile(r"(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)(.*)")
_ODD_SPACE = re.compile("[\u00a0\u202f]")  # no-break, and narrow: browsers put that before AM
_COMMA_BEFORE_MILLISECONDS = re.compile(r"(?<=:\d\d:\d\d),(?=\d{3}(?!\d))")  # as in Python's logs
_ZERO_SECONDS = re.compile(r"\d+:\d\d:00")
_MONTH = _MONTHS.replace(" ", "|") + "|jan|feb|mar|apr|jun|jul|aug|sep|sept|oct|nov|dec"
_MONTH_AND_NUMBER = re.compile(  # as a spreadsheet's Nov-11 and 11-Nov
    rf"({_MONTH})[-/. ']+\d\d?|\d\d?[-/. ]+({_MONTH})", re.IGNORECASE
)
_LIKE_A_DATE = re.compile(
    r"""(?<![-/.:\d])
        ( \d{4} [-/.] \d\d? [-/.] \d\d?                       # 2024-03-01
        | \d\d? [-/.] \d\d? [-/.] (\d\d){1,2}                 # 01/03/24
        | \d\d? \W+ ([^\W\d]+ \W+){1,3} (19|20)\d\d           # 1 de marzo de 2024
        | \d\d? : \d\d (:\d\d ([.,]\d+)?)?                    # 09:30
        ) (?![-/.:]?\d)""",
    re.VERBOSE,
)
_CLOCK = re.compile(
    r"""T? (?P<time> \d\d?:\d\d (:\d\d (\.\d{1,6})?)? ) \d* \ ? (?P<half> [ap]m )? \ ?
        (?P<zone> GMT[-+]\d\d?(:\d\d)? | [-+]\d\d(:?\d\d|$) | Z | UTC | GMT )?""",
    re.VERBOSE | re.IGNORECASE,
)


class Dates(NamedTuple):
    """How a column's dates may be written. Users store these, so a new field needs a default."""

    orders: tuple[str, ...] = ("day first", "month first", "year first", "h:m", "h:m:s")
    declared: str = ""  # an ARFF file's pattern, which is tried first
    first_year: int = 1947  # of the hundred in which a year of two digits lies

    @classmethod
    def like(cls, cells: list[str], pattern: str) -> Dates:
        """With the century of these cells. `pattern` is an ARFF file's, or empty.

        Under a pattern, ISO dates are read too: an omitted cell is one, and a frame's timestamp.
        """
        spelling = _spelling_of(pattern)
        if "<day>" in spelling and not re.search("%[dj]", spelling):
            raise _unreadable("a weekday without a day", pattern)
        form = cls(("ISO",), pattern) if pattern else cls()
        return form._replace(first_year=_first_year(cells, form))

    @property
    def is_plain(self) -> bool:
        return False

    def read(self, cells: list[str]) -> Parsed:
        """The seconds. The form that comes with them has only the orders that read the most."""
        readings = _readings(cells, self)
        if self.declared:
            spelling = _spelling_of(self.declared)
            as_declared = np.array([_seconds(cell, spelling, self.first_year) for cell in cells])
            for x in readings.values():
                np.copyto(x, as_declared, where=~np.isnan(as_declared))

        read = {order: x[np.isfinite(x)] for order, x in readings.items()}
        if _takes_days_for_years(read):
            del read["year first"]
        most = max(map(len, read.values()))
        best = tuple(order for order in read if len(read[order]) == most)
        x = readings[best[0]]
        in_each_order = [readings[order] for order in best]
        agree = np.isclose(in_each_order, x, rtol=0, equal_nan=True)
        return Parsed(x, ~np.all(agree, axis=0), self._replace(orders=best))

    def written(self, seconds: float) -> str:
        """For a message: 2024-03-01, 2024-03-01 09:30:00 or 9:30:00."""
        whole_seconds = math.floor(seconds)
        if self.orders[0] not in _DAYS:
            return str(timedelta(seconds=whole_seconds))
        day, _, time = str(np.datetime64(whole_seconds, "s")).partition("T")
        return f"{day} {time}".removesuffix(" 00:00:00")

    def __str__(self) -> str:
        if self.declared:
            return f"date in the pattern {self.declared!r}"
        kind = "date" if self.orders[0] in _DAYS else "clock time"
        return f"{kind}, {self.orders[0]}" if len(self.orders) == 1 else kind


def looks_like_a_date(cell: str) -> bool:
    """Whether it has a day, a month or a clock time in it, even if we cannot read the whole."""
    return bool(_LIKE_A_DATE.search(cell) or _MONTH_AND_NUMBER.fullmatch(cell))


def _first_year(cells: list[str], form: Dates) -> int:
    """The first of the hundred years in which this column's years of two digits lie.

    Bend a century into a ring, and cut it in the widest gap among the column's years. Then lay it
    over the middle one of the years that have four digits, or else over the usual year.
    """
    seconds = form.read(cells).x
    is_read = np.isfinite(seconds)
    if not is_read.any():
        return form.first_year
    since_1970 = seconds[is_read].astype("datetime64[s]").astype("datetime64[Y]")
    years = 1970 + since_1970.astype(np.int64)
    ring = np.unique(years % 100)
    gaps = np.diff(ring, append=ring[0] + 100)
    cut = ring[gaps.argmax()] + (gaps.max() + 1) // 2

    much_later = form._replace(first_year=form.first_year + 400)  # the calendar repeats then
    has_four_digits = (much_later.read(cells).x == seconds)[is_read]
    with_two_digits = int(np.count_nonzero(~has_four_digits))
    votes = years[has_four_digits].tolist()
    votes += [_USUAL_YEAR] * min(with_two_digits, _USUAL_VOTES)
    middle = statistics.median_low(votes)
    return int(middle - (middle - cut) % 100)


def _takes_days_for_years(read: dict[str, Array]) -> bool:
    """Whether 25/03/24 and its like span decades with the year first, and not in the other orders.

    The span is evidence against that rare order alone: a monthly series can well span decades.
    """
    most = max(map(len, read.values()))
    rivals = [order for order, x in read.items() if len(x) > _RIVAL * most]
    long_orders = [order for order in rivals if np.ptp(read[order]) >= _LONG_SPAN]
    return long_orders == ["year first"] and len(rivals) > 1


def _readings(cells: list[str], form: Dates) -> dict[str, Array]:
    """The seconds in each order. Days and clock times recur, so each is read only once."""
    parted = list(map(_day_and_clock, cells))
    days = [day for day, _ in parted]
    clocks = [clock for _, clock in parted]
    shaped_days = list(map(_shaped, dict.fromkeys(days)))
    day_of = codes_of(days)
    of_each_clock = np.array([_clock_seconds(*clock) for clock in dict.fromkeys(clocks)])
    since_midnight = of_each_clock[codes_of(clocks)]

    lone_times = list(map(_lone_time, days, clocks))
    colons = np.array([time.count(":") for time in lone_times])
    # Beside 1:02:03, a 10:52 may be minutes and seconds. But a program pads 9:05 to 09:05:00.
    are_padded = all(map(_ZERO_SECONDS.fullmatch, filter(None, lone_times)))

    readings = {}
    for order in form.orders:
        if order in _COLONS:
            fits = np.isin(colons, [1, 2] if are_padded else _COLONS[order])
            readings[order] = np.where(fits, since_midnight, np.nan)
        else:
            spellings = _DAYS[order]
            x = [_seconds(day, spellings.get(shape), form.first_year) for shape, day in shaped_days]
            readings[order] = np.array(x)[day_of] + since_midnight
    return readings


class _Clock(NamedTuple):
    time: str = ""
    half: str = ""  # AM or PM
    zone: str = ""


def _day_and_clock(cell: str) -> tuple[str, _Clock]:
    """The cell with a space in place of its clock time; and that time."""
    cell = _ODD_SPACE.sub(" ", cell)
    cell = _COMMA_BEFORE_MILLISECONDS.sub(".", cell)
    if short := _WITHOUT_DASHES.fullmatch(cell):
        cell = "{}-{}-{}T{}:{}:{}{}".format(*short.groups())
    clock = _CLOCK.search(cell)
    if not clock:
        return cell, _Clock()
    return cell.replace(clock[0], " "), _Clock(**clock.groupdict(""))


def _lone_time(day: str, clock: _Clock) -> str:
    """The time of a cell that has nothing else. In 09:00-12:00, the end would pass for a zone."""
    return clock.time if day == " " and not clock.zone else ""


def _clock_seconds(time: str, half: str, zone: str) -> float:
    readings = (_seconds(time + half, spelling) for spelling in _CLOCKS)
    seconds = next((x for x in readings if not math.isnan(x)), math.nan)
    if offset := re.search(r"([-+])(\d\d?):?(\d\d)?", zone):
        sign, hours, minutes = offset.groups("0")
        seconds -= 3600 * int(sign + hours) + 60 * int(sign + minutes)
    return seconds


def _shaped(day: str) -> tuple[str, str]:
    """A day's shape and parts: Friday, March 1st, 2024 gives WnN and march 1 2024."""
    day = re.sub(rf"^{_WEEKDAY}|(?<=\d)(st|nd|rd|th)", "", day.lower())
    parts = re.findall(r"\d+|[^-/.,\s\d年月日]+", day)
    is_a_list = not re.search("[-/.年a-z]", day)  # as 1,2,10 is
    is_a_code = len(parts) == 2 and not re.search(r"(1[5-9]|2[01])\d\d", day)  # as 4711-3 is
    if is_a_list or is_a_code:
        return "", ""
    return "".join(map(_letter_for, parts)), " ".join(parts)


def _letter_for(part: str) -> str:
    if part in _MARKS:
        return "W"
    return {1: "n", 2: "n", 4: "N"}.get(len(part), "?")


def _seconds(text: str, spelling: str | None, first_year: int = 0) -> float:
    """NaN if the text is not spelled so. What it leaves out is taken from the start of 1970."""
    if spelling is None:
        return math.nan
    marked = re.sub("[A-Za-z]+", lambda word: _MARKS.get(word[0].lower(), word[0]), text)
    if "%y" not in spelling.lower():
        marked = f"1970|{marked}"
        spelling = f"%Y|{spelling}"
    try:
        moment = datetime.strptime(marked, spelling)
        if "%y" in spelling:
            moment = moment.replace(year=first_year + (moment.year - first_year) % 100)
    except ValueError:
        return math.nan
    if "<half>" in spelling and "pm" in text.lower() and moment.hour < 12:
        moment += timedelta(hours=12)
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()


# The letters of Java's SimpleDateFormat. Only for these runs does the length change the meaning.
_JAVA_RUNS = {"yy": "%y", "MMM": "<%m>", "MMMM": "<%m>"}
_JAVA_LETTERS = {"y": "%Y", "M": "%m", "d": "%d", "D": "%j", "E": "<day>", "a": "<half>"}
_JAVA_LETTERS |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "Z": "%z", "X": "%z"}


def _spelling_of(pattern: str) -> str:
    """A Java pattern as strptime's. Text in quotes stands for itself, and '' for a quote.

    Unlike in Java:

    - S is a fraction: 01.5 under ss.SSS is 1.5 seconds.
    - Fields that touch, as in yyyyMd, take all the digits that they can.
    - yy takes only two digits, other years only four, and a zone no GMT+1. All years are Gregorian.
    - A weekday needs a day beside it, and is not checked.
    - A day 366 passes, as does an ISO date under any pattern.
    """
    parts: list[str] = []
    for part in re.finditer(r"(?P<letter>[A-Za-z])(?P=letter)*|'(?P<text>(''|[^'])*)'|.", pattern):
        if part["letter"]:
            field = _JAVA_RUNS.get(part[0]) or _JAVA_LETTERS.get(part["letter"])
            if not field or field.strip("<>") in "".join(parts):
                raise _unreadable(repr(part[0]), pattern)
            parts.append(field)
        else:
            text = part["text"] or part[0]
            parts.append(text.replace("''", "'").replace("%", "%%"))
    return "".join(parts)


def _unreadable(part: str, pattern: str) -> ValueError:
    remedy = "change it, or give its column to --drop"
    return ValueError(f"we cannot read {part} in the date pattern {pattern!r}; {remedy}")
