"""Numbers as people write them: with a unit, a currency sign or separators of thousands."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_io.messages import Unclear

_CURRENCY = r"[A-Z]{0,3}[$¢-¥฿\u20a0-\u20bf]|USD|EUR|GBP|CHF|INR|JPY|Rs\.?|kr\.?|zł"
_AMOUNT = re.compile(
    rf"""(?P<sign_1>[-−+(]?) \s? (?P<currency>{_CURRENCY})? \s* (?P<sign_2>[-−+(]?)
         (?P<digits> [.,]?\d ([\d.,'’\s]*\d)? [.,]? ([eE][-+]?\d+)? )
         (?P<sign_3>[-)]?) \s*
         (?P<unit> {_CURRENCY} | ([^\W\d_]|[%‰°℃]) [^\d\s()]* [23]? (\ [^\W\d]+)? )?  # km/h, sq ft
         (?P<sign_4>\)?)""",
    re.VERBOSE,
)
_SIGNS = {"": 1, "+": 1, "-": -1, "−": -1, "()": -1}
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?P<mark>[.,'’\s])(\d{2,3}(?P=mark))*\d{3}")  # or lakhs
_MOST_BANDS = 12  # values with one word after them: so few may be bands, such as "2 years"


class _Parts(NamedTuple):
    sign: int
    digits: str
    unit: str


def _parts(cell: str) -> _Parts | None:
    """None if the cell is no amount."""
    match = _AMOUNT.fullmatch(cell)
    if not match:
        return None
    sign = "".join(match.group("sign_1", "sign_2", "sign_3", "sign_4"))
    unit = (match["currency"] or "") + (match["unit"] or "")
    if len(unit) > 3:
        unit = unit.removesuffix("s")  # years is year, but ms is not m
    return _Parts(_SIGNS[sign], match["digits"], unit) if sign in _SIGNS else None


def _is_money(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


def words_among(cells: Collection[str], rows: int) -> list[str]:
    """Those of a column's distinct cells that are not numbers, with or without a unit."""
    units = {cell: parts.unit for cell in cells if (parts := _parts(cell))}
    in_words = {cell: own for cell, own in units.items() if own.strip("%") and not _is_money(own)}
    most_with_one_word = max(Counter(in_words.values()).values(), default=0)
    are_bands = most_with_one_word <= min(_MOST_BANDS, rows / 2)
    return [cell for cell in cells if cell not in units or (are_bands and cell in in_words)]


class Amounts(NamedTuple):
    """How a column's numbers are written."""

    unit: str = ""
    decimal_mark: str = ""  # if the other mark separates thousands

    @classmethod
    def like(cls, cells: Collection[str]) -> Amounts:
        """With the commonest unit of these cells. A currency sign need not be on most of them."""
        uses = Counter(parts.unit for parts in map(_parts, cells) if parts)
        if any(map(_is_money, uses)):
            del uses[""]
        return cls(max(uses, key=uses.__getitem__, default=""))

    def read(self, cells: list[str], settle: Callable[..., str]) -> tuple[Array, Amounts]:
        """The numbers, with NaN for a cell that is none or has another unit; and their form.

        `settle` gives the decimal mark where the cells do not show it, or else "".
        """
        amounts = [_parts(cell) or _Parts(1, "", self.unit) for cell in cells]
        readings = {mark: np.array([_value(own, mark) for own in amounts]) for mark in ".,"}
        unread = {mark: np.isnan(x).sum() for mark, x in readings.items()}
        mark = min(unread, key=unread.__getitem__)
        differ = readings["."] != readings[","]
        if differ.any() and not any(unread.values()):
            i = differ.argmax()
            doubtful = "," if "," in amounts[i].digits else "."
            mark = settle(doubtful, self.decimal_mark, _is_money(self.unit))
            if not mark:
                question = "the mark may separate decimals or thousands; use no thousands separator"
                raise Unclear(cells[i], question)

        # A bare 950 is another unit beside 1.2k, and a bare 0.5 may mean 50%.
        x = readings[mark]
        is_bare = np.array([not own.unit for own in amounts], bool)
        may_be_bare = _is_money(self.unit) or (is_bare.all() and self.unit != "%")
        has_the_unit = np.array([own.unit == self.unit for own in amounts], bool)
        fits = has_the_unit | (is_bare & (may_be_bare | (x == 0)))

        other_mark = "," if mark == "." else "."
        has_thousands = any(other_mark in own.digits for own in amounts)
        return np.where(fits, x, np.nan), Amounts(self.unit, mark if has_thousands else "")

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
