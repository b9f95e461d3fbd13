"""Numbers as people write them: with a unit, a currency sign or separators of thousands."""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_io.table import Parsed, Table

_CURRENCY = r"[A-Z]{0,3}[$¢-¥฿\u20a0-\u20bf]|USD|EUR|GBP|CHF|INR|JPY|Rs\.?|kr\.?|zł"
_AMOUNT = re.compile(
    rf"""(?P<sign_1>[-−+(]?) \s? (?P<currency>{_CURRENCY})? \s* (?P<sign_2>[-−+(]?)
         (?P<digits> [.,]?\d ([\d.,'’\s]*\d)? [.,]? ([eE][-+]?\d+)? )
         ( (?<=[.,])- | (?P<sign_3>[-)]?) ) \s*  # 10,- has no cents, but 10.50- is negative
         (?P<unit> {_CURRENCY} | ([^\W\d_]|[%‰°℃]) [^\d\s()]* [23]? (\ [^\W\d]+)? )?  # km/h, sq ft
         (?P<sign_4>\)?)""",
    re.VERBOSE,
)
_ZERO_AS_A_DASH = re.compile(rf"({_CURRENCY})\s*-|-\s*({_CURRENCY})")  # Excel's accounting format
_SIGNS = {"": 1, "+": 1, "-": -1, "−": -1, "()": -1}
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?P<mark>[.,'’\s])(\d{2,3}(?P=mark))*\d{3}")  # or lakhs
_MANY_COMMAS = 20  # cells such as 5,239: of so many with decimals, one would hardly have just three
_MOST_BANDS = 12  # values with one word after them: more are a measure
_FIRST_CELLS = 1000  # of a column: they show whether it holds amounts, and their decimal mark


class _Parts(NamedTuple):
    sign: int
    digits: str
    unit: str


def parts_of(cell: str) -> _Parts | None:
    """None if the cell is no amount."""
    match = _AMOUNT.fullmatch(cell)
    if not match:
        zero = _ZERO_AS_A_DASH.fullmatch(cell)
        return _Parts(1, "0", zero[1] or zero[2]) if zero else None
    part = match.groupdict("")
    sign = part["sign_1"] + part["sign_2"] + part["sign_3"] + part["sign_4"]
    if sign not in _SIGNS:
        return None
    unit = part["currency"] + part["unit"]
    if len(unit) > 3:
        unit = unit.removesuffix("s")  # years is year, but ms is not m
    return _Parts(_SIGNS[sign], part["digits"], unit)


def with_the_dash_as_a_minus(cell: str) -> str:
    """10,- as 10,0-, which is minus ten."""
    return re.sub(r"(?<=\d[.,])-", "0-", cell)


def _is_money(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


def has_a_fraction(cell: str) -> bool:
    """Whether it is an amount, in any unit, and no whole one with some decimal mark."""
    amount = parts_of(cell)
    return amount is not None and any(_value(amount, mark) % 1 > 0 for mark in ".,")


class Amounts(NamedTuple):
    """How a column's numbers are written. Users store these, so a new field needs a default."""

    unit: str = ""
    decimal_mark: str = ""  # if the other mark separates thousands
    seen_mark: str = ""  # the decimal mark that its cells have, with thousands or without

    @classmethod
    def like(cls, cells: Collection[str]) -> Amounts:
        """With the commonest unit of these cells. A bare number counts for a currency too."""
        uses = Counter(parts.unit for parts in map(parts_of, cells) if parts)
        for currency in filter(_is_money, list(uses)):
            uses[currency] += uses[""]
        return cls(max(uses, key=uses.__getitem__, default=""))

    @property
    def is_plain(self) -> bool:
        """Whether they are written as programs write them."""
        return not self.unit and not self.decimal_mark

    def are_bands(self, x: Array) -> bool:
        """Whether these numbers are few, recur, and have a word for a unit, as "2 years" has."""
        is_a_word = self.unit not in ("", "%") and not _is_money(self.unit)
        return is_a_word and len(np.unique(x)) <= min(_MOST_BANDS, len(x) / 2)

    def read(self, cells: list[str], marks: Marks | None, rows: Any = 1) -> Parsed:
        """A cell in another unit is NaN.

        `rows` has each cell's count. Without `marks`, a doubtful decimal mark is the point.
        """
        amounts = self._in_the_unit(cells)
        digits = np.array([own.digits for own in amounts], object)
        with_point = np.array([_value(own, ".") for own in amounts])
        with_comma = np.array([_value(own, ",") for own in amounts])
        lead_of_comma = np.isnan(with_point).sum() - np.isnan(with_comma).sum()  # in cells read
        differ = ~np.isclose(with_point, with_comma, rtol=0, atol=0, equal_nan=True)

        mark = "," if lead_of_comma > 0 else "."
        if marks and differ.any() and not lead_of_comma:
            doubtful = "," if "," in digits[differ][0] else "."
            are_many = (rows * differ).sum() >= _MANY_COMMAS
            mark = marks.decimal_mark(doubtful, self, are_many)
        if not mark:
            return Parsed(with_point, differ, self)

        x, other_mark = (with_point, ",") if mark == "." else (with_comma, ".")
        written = "".join(digits[np.isfinite(x)])
        decimal_mark = mark if other_mark in written else ""
        seen_mark = mark if mark in written else ""
        return Parsed(x, np.zeros(len(x), bool), Amounts(self.unit, decimal_mark, seen_mark))

    def _in_the_unit(self, cells: list[str]) -> list[_Parts]:
        """The others get no digits. A bare 950 is another unit beside 1.2k, and 0.5 may be 50%."""
        nothing = _Parts(1, "", "")
        amounts = [parts_of(cell) or nothing for cell in cells]
        all_are_bare = not any(own.unit for own in amounts)
        may_be_bare = _is_money(self.unit) or (all_are_bare and self.unit != "%")
        for i, (_, digits, unit) in enumerate(amounts):
            is_zero = not digits.strip("0.,")  # which is the same in any unit
            needs_no_unit = not unit and (may_be_bare or is_zero)
            if unit != self.unit and not needs_no_unit:
                amounts[i] = nothing
        return amounts

    def written(self, x: float) -> str:
        """For a message. Ten digits show a time in seconds in full."""
        return f"{x:.10g}"

    def __str__(self) -> str:
        if self.is_plain:
            return "plain, finite number"
        unit = f" in {self.unit!r}" if self.unit else ""
        mark = f" whose decimal mark is {self.decimal_mark!r}" if self.decimal_mark else ""
        return f"number{unit}{mark}"


PLAIN = Amounts()


def _value(amount: _Parts, decimal_mark: str) -> float:
    whole, mark, fraction = amount.digits.partition(decimal_mark)
    if _IN_THOUSANDS.fullmatch(whole):
        whole = re.sub(r"\D", "", whole)
    if "." in whole:
        return math.nan
    try:
        return amount.sign * float(f"{whole}.{fraction}" if mark else whole)
    except ValueError:
        return math.nan


class Marks:
    """What the rest of a table says of the decimal mark, for a cell such as 1,200."""

    def __init__(self, table: Table) -> None:
        self.delimiter = table.delimiter
        self.columns = table.columns if table.is_written else {}  # a frame's are each on its own
        self._units_showing = cache(self._find_units_showing)

    def _find_units_showing(self, mark: str) -> set[str]:
        """The units of the amounts that show this to be the decimal mark; "" for a bare one."""
        return {unit for column in self.columns.values() for unit in _showing(mark, column)}

    def in_column(self, name: str) -> str:
        """Which of the point and the comma a column has."""
        text = self.columns.get(name, "")
        return "".join(mark for mark in ".," if mark in text)

    def may_part_a_list(self, form: Any) -> bool:
        """Whether a column's decimal comma may be none: "2,5" can be two ticked options."""
        return self.delimiter == "," and form.seen_mark == ","

    def are_decimal(self, name: str) -> bool:
        """Whether each point or comma in the column is sure to be a decimal mark."""
        mark = self.in_column(name)
        if name not in self.columns or mark == ".,":
            return False
        return not mark or self.decimal_mark(mark, PLAIN, are_many=False) == mark

    def decimal_mark(self, doubtful: str, form: Amounts, are_many: bool) -> str:
        """That of a column whose own cells leave it open; or "" if the table does too.

        In 1,200 the doubtful mark is ",". The result "," makes it 1.2, and "." makes it 1200.
        A 0.5 or a 0,5 in another column decides. Failing that, it is 1200 if it is money, 1.2 in a
        file with semicolons, and 1200 in a file with commas if such cells `are_many`.
        """
        usual = "," if self.delimiter == ";" else "."
        is_money = _is_money(form.unit)  # three decimals are rare in that
        has_commas = self.delimiter == ","
        if has_commas and doubtful == "." and not is_money and not form.decimal_mark:
            # Here a bare 1,2 may be a list, so only an amount with a unit shows otherwise.
            a_unit_shows_commas = any(self._units_showing(","))
            return "," if a_unit_shows_commas and not self._units_showing(".") else "."

        shown = set(filter(self._units_showing, ".,")) | set(form.decimal_mark)
        if shown:
            return shown.pop() if len(shown) == 1 else ""
        if doubtful == form.seen_mark:
            return doubtful
        if doubtful == usual:
            return "" if is_money else usual
        are_thousands = is_money or (are_many and has_commas)
        return usual if are_thousands else ""


def _showing(mark: str, column: str) -> Iterator[str]:
    """In a column of amounts, the units of those that read with this decimal mark alone."""
    if mark not in column:
        return
    cells = column.split("\0")
    filled = filter(None, cells)
    first = set(map(str.strip, itertools.islice(filled, _FIRST_CELLS)))
    amounts = list(filter(parts_of, first))
    if len(amounts) < len(first) / 2:
        return
    marked = (cell.strip() for cell in cells if mark in cell)
    first_marked = itertools.islice(marked, _FIRST_CELLS)
    for amount in filter(None, map(parts_of, first_marked)):
        readable = [own for own in ".," if not math.isnan(_value(amount, own))]
        if readable == [mark] and mark in amount.digits[:-1]:  # "1. Agree" has no decimals
            yield amount.unit
