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

from seem_io.table import Table

_CURRENCY = r"[A-Z]{0,3}[$¢-¥฿\u20a0-\u20bf]|USD|EUR|GBP|CHF|INR|JPY|Rs\.?|kr\.?|zł"
_AMOUNT = re.compile(
    rf"""(?P<sign_1>[-−+(]?) \s? (?P<currency>{_CURRENCY})? \s* (?P<sign_2>[-−+(]?)
         (?P<digits> [.,]?\d ([\d.,'’\s]*\d)? [.,]? ([eE][-+]?\d+)? )
         (?P<sign_3>[-)]?) \s*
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
    sign = "".join(match.group("sign_1", "sign_2", "sign_3", "sign_4"))
    unit = (match["currency"] or "") + (match["unit"] or "")
    if len(unit) > 3:
        unit = unit.removesuffix("s")  # years is year, but ms is not m
    return _Parts(_SIGNS[sign], match["digits"], unit) if sign in _SIGNS else None


def _is_money(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


def has_a_fraction(cell: str) -> bool:
    """Whether it is an amount, in any unit, and no whole one with some decimal mark."""
    amount = parts_of(cell)
    return amount is not None and any(_value(amount, mark) % 1 > 0 for mark in ".,")


class Amounts(NamedTuple):
    """How a column's numbers are written."""

    unit: str = ""
    decimal_mark: str = ""  # if the other mark separates thousands

    @classmethod
    def like(cls, cells: Collection[str]) -> Amounts:
        """With the commonest unit of these cells. A currency sign need not be on most of them."""
        uses = Counter(parts.unit for parts in map(parts_of, cells) if parts)
        if any(map(_is_money, uses)):
            del uses[""]
        return cls(max(uses, key=uses.__getitem__, default=""))

    def are_bands(self, x: Array) -> bool:
        """Whether these numbers are few, recur, and have a word for a unit, as "2 years" has."""
        is_a_word = self.unit.strip("%") and not _is_money(self.unit)
        return bool(is_a_word) and len(np.unique(x)) <= min(_MOST_BANDS, len(x) / 2)

    def read(
        self, cells: list[str], marks: Marks | None, rows: Any = 1
    ) -> tuple[Array, Array, Any]:
        """The numbers, or NaN for none in this unit; which cells read in two ways; their form.

        `rows` has each cell's count. Without `marks`, a doubtful decimal mark is the point.
        """
        amounts = self._in_the_unit(cells)
        readings = {mark: np.array([_value(own, mark) for own in amounts]) for mark in ".,"}
        unread = {mark: np.isnan(x).sum() for mark, x in readings.items()}
        mark = min(unread, key=unread.__getitem__)
        differ = ~np.isclose(readings["."], readings[","], rtol=0, atol=0, equal_nan=True)
        if differ.any() and unread["."] == unread[","]:
            doubtful = "," if "," in amounts[differ.argmax()].digits else "."
            beside_bare_ones = np.isfinite(readings[mark][~differ]).any()
            are_many = beside_bare_ones and (rows * differ).sum() >= _MANY_COMMAS
            mark = marks.settle(doubtful, self, are_many) if marks else "."
            if not mark:
                return readings["."], differ, self

        other_mark = "," if mark == "." else "."
        x = readings[mark]
        has_thousands = any(other_mark in amounts[i].digits for i in np.flatnonzero(np.isfinite(x)))
        return x, np.zeros(len(x), bool), Amounts(self.unit, mark if has_thousands else "")

    def _in_the_unit(self, cells: list[str]) -> list[_Parts]:
        """The others get no digits. A bare 950 is another unit beside 1.2k, and 0.5 may be 50%."""
        nothing = _Parts(1, "", "")
        amounts = [parts_of(cell) or nothing for cell in cells]
        all_are_bare = not any(own.unit for own in amounts)
        may_be_bare = _is_money(self.unit) or (all_are_bare and self.unit != "%")
        for i, (_, digits, unit) in enumerate(amounts):
            is_zero = not digits.strip("0.,")
            if unit != self.unit and (unit or not (may_be_bare or is_zero)):
                amounts[i] = nothing
        return amounts

    def __str__(self) -> str:
        unit = f" in {self.unit!r}" if self.unit else ""
        mark = f" whose decimal mark is {self.decimal_mark!r}" if self.decimal_mark else ""
        return f"number{unit}{mark}" if unit or mark else "plain, finite number"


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
        texts = self.columns.values()
        self.showing = cache(lambda mark: {unit for own in texts for unit in _showing(mark, own)})

    def are_decimal(self, name: str) -> bool:
        """Whether each point or comma in the column is sure to be a decimal mark."""
        if name not in self.columns:
            return False
        marks = [mark for mark in ".," if mark in self.columns[name]]
        return len(marks) < 2 and all(self.settle(mark, PLAIN, False) == mark for mark in marks)

    def settle(self, doubtful: str, form: Amounts, are_many: bool) -> str:
        """The decimal mark of a column whose cells have the mark `doubtful`, or "" if unclear."""
        usual = "," if self.delimiter == ";" else "."
        is_money = _is_money(form.unit)  # three decimals are rare in that
        if self.delimiter == "," and doubtful == "." and not is_money and not form.decimal_mark:
            # Here a bare 1,2 may be a list, so only an amount with a unit shows otherwise.
            return "," if any(self.showing(",")) and not self.showing(".") else "."
        if shown := set(filter(self.showing, ".,")) | set(form.decimal_mark):
            return min(shown) if len(shown) == 1 else ""
        if doubtful == usual:
            return "" if is_money else usual
        return usual if is_money or (are_many and self.delimiter == ",") else ""


def _showing(mark: str, column: str) -> Iterator[str]:
    """In a column of amounts, the units of those that read with this decimal mark alone."""
    if mark not in column:
        return
    cells = column.split("\0")
    first = {cell.strip() for cell in itertools.islice(filter(None, cells), _FIRST_CELLS)}
    if sum(bool(parts_of(cell)) for cell in first) < len(first) / 2:
        return
    marked = itertools.islice((cell.strip() for cell in cells if mark in cell), _FIRST_CELLS)
    for amount in filter(None, map(parts_of, marked)):
        readable = [own for own in ".," if not math.isnan(_value(amount, own))]
        if readable == [mark] and mark in amount.digits[:-1]:  # "1. Agree" has no decimals
            yield amount.unit
