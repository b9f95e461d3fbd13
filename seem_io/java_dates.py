"""Dates in the patterns of Java's SimpleDateFormat, read strictly, as Weka reads an ARFF file's.

What we do not read as Java does, we refuse. A date with no zone is in UTC, and names are English.
"""

from __future__ import annotations

import math
import re
from datetime import datetime, timedelta, timezone

_PART = re.compile(r"(?P<letters>(?P<first>[A-Za-z])(?P=first)*)|'(?P<quoted>(''|[^'])*)'|.")
_MONTHS = "january february march april may june july august september october november december"
_NAMES = {  # each may also be cut to its first three letters
    "M": _MONTHS.split(),
    "E": "monday tuesday wednesday thursday friday saturday sunday".split(),
    "a": ["am", "pm"],
}
_ZONES = {
    "Z": r"[-+]\d{4}|GMT[-+]\d\d?:\d\d|GMT|UTC",
    "XX": r"[-+]\d{4}|Z",
    "XXX": r"[-+]\d\d:\d\d|Z",
}
_YEARS_BACK = 80  # a year of two digits lies in the century that began so long ago
_FIRST_GREGORIAN = 1583  # before it, Java counts in the Julian calendar


class DatePattern:
    def __init__(self, pattern: str) -> None:
        parts = list(_PART.finditer(pattern))
        self.letters: dict[str, str] = {}  # each field's run of letters
        expression = ""
        for part, following in zip(parts, [*parts[1:], None], strict=True):
            if not part["letters"]:
                text = part["quoted"] or part[0]
                expression += re.escape(text.replace("''", "'"))
                continue
            abuts_a_number = following is not None and _is_numeric(following["letters"] or "")
            field = _field(part["letters"], abuts_a_number)
            if not field or part["first"] in self.letters:
                raise ValueError(f"we cannot read {part[0]!r} in the date pattern {pattern!r}")
            self.letters[part["first"]] = part["letters"]
            expression += f" *(?P<{part['first']}>{field})"
        self.expression = re.compile(expression, re.ASCII)

    def seconds(self, cell: str) -> float:
        """Since 1970; or NaN, if the cell is not a date in this pattern."""
        match = self.expression.fullmatch(cell)
        try:
            return self._read(match.groupdict()).timestamp() if match else math.nan
        except (ValueError, OverflowError):
            return math.nan

    def _read(self, written: dict[str, str]) -> datetime:
        zone = _zone(written.pop("Z", "") or written.pop("X", ""))
        fields = {letter: _value(letter, text) for letter, text in written.items()}
        if self.letters.get("y") not in ("y", "yy") or len(written["y"]) != 2:
            return _date(fields, zone)
        now = datetime.now(zone)
        first_year = now.year - _YEARS_BACK
        year = first_year + (fields["y"] - first_year) % 100
        date = _date(fields | {"y": year}, zone, check=False)
        is_too_early = date.timetuple() < (first_year, *now.timetuple()[1:])
        return _date(fields | {"y": year + 100 * is_too_early}, zone)


def _is_numeric(letters: str) -> bool:
    return bool(re.fullmatch(r"[ydDHhmsS]+|MM?", letters))


def _field(letters: str, abuts_a_number: bool) -> str:
    """A regular expression for the field that these letters stand for; "" if we do not read it."""
    if _is_numeric(letters):
        return rf"\d{{{len(letters)}}}" if abuts_a_number else r"\d+"
    if letters[0] in _NAMES:
        spellings = [spelling for name in _NAMES[letters[0]] for spelling in (name, name[:3])]
        return "(?i:" + "|".join(spellings) + ")"
    return _ZONES.get("Z" if letters[0] == "Z" else letters, "")


def _value(letter: str, text: str) -> int:
    """A name counts from 1, as January does."""
    if text.isdigit():
        return int(text)
    return [name[:3] for name in _NAMES[letter]].index(text[:3].lower()) + 1


def _zone(text: str) -> timezone:
    digits = re.sub(r"\D", "", text).zfill(4)
    offset = datetime.strptime(digits, "%H%M") - datetime.strptime("0000", "%H%M")
    offset = -offset if "-" in text else offset
    if not timedelta(hours=-13) <= offset <= timedelta(hours=14):
        raise ValueError("Java has no such zone")
    return timezone(offset)


def _date(fields: dict[str, int], zone: timezone, check: bool = True) -> datetime:
    """What the fields leave out is taken from the first moment of 1970. They must all agree."""
    hour_of_the_day = fields.get("h", 0) % 12 + 12 * (fields.get("a", 1) - 1)
    day = datetime(fields.get("y", 1970), fields.get("M", 1), fields.get("d", 1), tzinfo=zone)
    if "D" in fields:
        day = day.replace(month=1, day=1) + timedelta(fields["D"] - 1)
    date = day.replace(
        hour=fields.get("H", hour_of_the_day),
        minute=fields.get("m", 0),
        second=fields.get("s", 0),
        microsecond=1000 * fields.get("S", 0),  # a count: 1.5 is 1 second and 5 milliseconds
    )
    implied = {
        "y": date.year,
        "M": date.month,
        "d": date.day,
        "E": date.isoweekday(),
        "a": date.hour // 12 + 1,
        "h": date.hour % 12 or 12,
    }
    agree = all(fields.get(letter, value) == value for letter, value in implied.items())
    if check and (not agree or date.year < _FIRST_GREGORIAN):
        raise ValueError("the fields name no date")
    return date
