"""Dates and clock times, as seconds since 1970. Names are English, and no zone means UTC."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_io.messages import Unclear

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"

# strptime would look for names in the program's locale. So it gets a mark in place of each name,
# and a spelling has <%m> for a month's name, <day> for a weekday's, and <half> for AM or PM.
_MARKS = {name: f"<{number}>" for number, name in enumerate(_MONTHS.split(), 1)}
_MARKS |= dict.fromkeys(_WEEKDAYS.split(), "<day>")
_MARKS |= {name[:3]: mark for name, mark in _MARKS.items()}
_MARKS |= {"sept": "<9>", "am": "<half>", "pm": "<half>", "utc": "Z", "gmt": "Z"}

# The spellings of a day, with spaces for its separators. A column keeps to one order.
_ANY_ORDER = ["%Y %m %d", "%d <%m> %Y", "<%m> %d %Y", "%d <%m> %y", "%Y <%m> %d"]
_ANY_ORDER += ["%Y %m", "%m %Y", "<%m> %Y"]
_DAYS = {
    "day first": [*_ANY_ORDER, "%d %m %Y", "%d %m %y"],
    "month first": [*_ANY_ORDER, "%m %d %Y", "%m %d %y"],
    "year first": [*_ANY_ORDER, "%y %m %d"],
    "no day": [""],
    "ISO": ["%Y %m %d"],
}
_CLOCKS = ["", "%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M<half>", "%I:%M:%S<half>"]
_YEARS_AHEAD = 20  # at most, for a year of two digits, as in Java: 55 is a birth in 1955
_LONG_SPAN = 20 * 365 * 86400  # 20 years: the days of a month, taken for years, span more

_MONTH = "|".join(name for name, mark in _MARKS.items() if re.search(r"\d", mark))
_WEEKDAY = "(" + "|".join(name for name, mark in _MARKS.items() if mark == "<day>") + r")\W+"
_TIME = r"\d+:\d\d(:\d\d(\.\d{1,6})?)?"
_LIKE_A_DATE = re.compile(
    rf"""(?!.*\ -\ ) ({_WEEKDAY})?                              # not a range, as Jan 1 - Jan 28 is
       ( \d{{4}} [-/.年]\ ? \d\d? [-/.月]\ ? \d\d? (?![-\d])       # 2024-03-01
       | \d\d? [-/.]\ ? \d\d? [-/.]\ ? (\d\d){{1,2}} (?![-/.\d])  # 1/3/24
       | (19|20)\d\d [-/] (0?\d|1[012]) $ | \d\d? [-/] (19|20)\d\d $  # 2024-03, 3/2024
       | \d+ (st|nd|rd|th)? \W* ({_MONTH}) (?![a-z])              # 1 March, 01MAR2024
       | ({_MONTH}) \W+ \d                                        # March 1, Mar-24
       | \d{{8}} T \d                                             # 20240301T0930
       | {_TIME} \d* (\ ?[ap]m)? $ )                              # 16:29""",
    re.VERBOSE | re.IGNORECASE,
)
_CLOCK = re.compile(
    rf"T?(?P<time>{_TIME})\d* ?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|GMT|[-+]\d\d:?\d\d)?",
    re.IGNORECASE,
)


def are_dates(cells: Collection[str]) -> bool:
    """Whether most of these look like dates or clock times. They need not be valid ones."""
    return sum(bool(_LIKE_A_DATE.match(cell)) for cell in cells) > len(cells) / 2


class Dates(NamedTuple):
    """How a column's dates may be written."""

    orders: tuple[str, ...] = ("day first", "month first", "year first", "no day")
    declared: str = ""  # an ARFF file's pattern, which is tried first

    def read(self, cells: list[str]) -> tuple[Array, Dates]:
        """The seconds, with NaN for a cell that is no date; and the orders that give them."""
        readings = _readings(cells, self.orders)
        if self.declared:
            spelling = _spelling_of(self.declared)
            as_declared = np.array([_seconds(cell, spelling) for cell in cells])
            for x in readings.values():
                np.copyto(x, as_declared, where=~np.isnan(as_declared))

        fewest_unread = min(np.isnan(x).sum() for x in readings.values())
        best = {order: x for order, x in readings.items() if np.isnan(x).sum() == fewest_unread}
        if _takes_days_for_years(best):
            del best["year first"]
        x, *others = best.values()
        for other in others:
            if not fewest_unread and (other != x).any():
                question = "no cell shows which is the day and which the month; write 2024-03-01"
                raise Unclear(cells[(other != x).argmax()], question)
        return x, Dates(tuple(best), self.declared)

    def __str__(self) -> str:
        if self.declared:
            return f"date in the pattern {self.declared!r}"
        if self.orders == ("no day",):
            return "clock time"
        return f"date, {self.orders[0]}" if len(self.orders) == 1 else "date"


def _takes_days_for_years(readings: dict[str, Array]) -> bool:
    """Whether 25/03/24 and its like span decades with the year first, and not in the other orders.

    The span is evidence against that rare order alone: a monthly series can well span decades.
    """
    is_long = {order: len(x) and np.ptp(x) >= _LONG_SPAN for order, x in readings.items()}
    long_orders = [order for order in readings if is_long[order]]
    return long_orders == ["year first"] and len(readings) > 1


def _readings(cells: list[str], orders: tuple[str, ...]) -> dict[str, Array]:
    """The seconds in each order. Days and clock times recur, so each is read only once."""
    days = []
    clocks = []
    for cell in cells:
        clock = _CLOCK.search(cell)
        days.append(cell.replace(clock[0], " ") if clock else cell)
        clocks.append(clock.group("time", "half", "zone") if clock else ())
    of_clock = {clock: _clock_seconds(*clock) for clock in set(clocks)}
    since_midnight = np.array([of_clock[clock] for clock in clocks])

    readings = {}
    for order in orders:
        of_day = {day: _first_reading(_spaced(day), _DAYS[order]) for day in set(days)}
        readings[order] = np.array([of_day[day] for day in days]) + since_midnight
    return readings


def _clock_seconds(time: str = "", half: str | None = None, zone: str | None = None) -> float:
    midnight = _seconds(zone, "%z") if zone else 0  # in that zone
    return midnight + _first_reading(time + (half or ""), _CLOCKS)


def _spaced(day: str) -> str:
    """Friday, March 1st, 2024 as March 1 2024, and 01MAR2024 as 01 MAR 2024."""
    day = re.sub(rf"^{_WEEKDAY}|(?<=\d)(st|nd|rd|th)", "", day, flags=re.IGNORECASE)
    return " ".join(re.findall(r"\d+|[^-/.,\s\d年月日]+", day))


def _first_reading(text: str, spellings: list[str]) -> float:
    readings = (_seconds(text, spelling) for spelling in spellings)
    return next((x for x in readings if not math.isnan(x)), math.nan)


def _seconds(text: str, spelling: str) -> float:
    """NaN if the text is not spelled so. What it leaves out is taken from the start of 1970."""
    marked = re.sub("[A-Za-z]+", lambda word: _MARKS.get(word[0].lower(), word[0]), text)
    if "%y" not in spelling.lower():
        marked = f"1970|{marked}"
        spelling = f"%Y|{spelling}"
    try:
        moment = datetime.strptime(marked, spelling)
    except ValueError:
        return math.nan
    if "<half>" in spelling and "pm" in text.lower() and moment.hour < 12:
        moment += timedelta(hours=12)
    if "%y" in spelling and moment.year > datetime.now().year + _YEARS_AHEAD:
        moment = moment.replace(year=moment.year - 100)
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()


# The letters of Java's SimpleDateFormat. Only for these runs does the length change the meaning.
_JAVA_RUNS = {"yy": "%y", "MMM": "<%m>", "MMMM": "<%m>"}
_JAVA_LETTERS = {"y": "%Y", "M": "%m", "d": "%d", "D": "%j", "E": "<day>", "a": "<half>"}
_JAVA_LETTERS |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "Z": "%z", "X": "%z"}


def _spelling_of(pattern: str) -> str:
    """A Java pattern as strptime's. Text in quotes stands for itself, and '' for a quote."""
    parts: list[str] = []
    for part in re.finditer(r"(?P<letter>[A-Za-z])(?P=letter)*|'(?P<text>(''|[^'])*)'|.", pattern):
        if part["letter"]:
            field = _JAVA_RUNS.get(part[0]) or _JAVA_LETTERS.get(part["letter"])
            if not field or field.strip("<>") in "".join(parts):
                raise ValueError(
                    f"we cannot read {part[0]!r} in the date pattern {pattern!r}; "
                    "change it, or --drop its column"
                )
            parts.append(field)
        else:
            text = part["text"] or part[0]
            parts.append(text.replace("''", "'").replace("%", "%%"))
    return "".join(parts)
