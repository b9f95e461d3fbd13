"""Which of the categories that training saw a new cell is, however a program holds it."""

import re
from collections import defaultdict
from collections.abc import Collection
from decimal import Decimal
from typing import Any

import numpy as np

from seem_io.columns import STORED_BEFORE_0_7, Categories, Columns, Spelling, canonical, recoded
from seem_io.dates import Dates
from seem_io.messages import listed
from seem_io.table import DIGIT, NUMBER, PADDED, is_whole, number

_BAND = re.compile(r"[(\[]\S+, \S+[)\]]")  # as pandas writes one: (0, 18]


def matched(
    file: Columns, name: str, any_case: Collection[str] = (), only_exact: Collection[str] = ()
) -> Categories:
    """The column as the values that training had, followed by its new ones.

    any_case    the known values that a cell may have in another letter case
    only_exact  those that it must spell just so, but for the zero in 1.0
    """
    known = file.known[name]
    written, codes = file.as_written(name)
    known_by_meaning = defaultdict(list)
    for value, meaning in _meanings(known).items():
        known_by_meaning[meaning].append(value)
    meaning_of = _meanings(written)
    exact = set(known)
    by_letters = {value.casefold(): [value] for value in any_case}
    is_text = file.table.is_text(name)

    def candidates(cell: str | None) -> list[Any]:
        if cell is None:
            return [value for value in [*_words_behind_a_null(file, name), None] if value in exact]
        if is_text and (cell in exact or PADDED.fullmatch(cell)):  # programs add no zeros
            return [cell]
        alike = known_by_meaning[meaning_of[cell]] or by_letters.get(cell.casefold(), [])
        if set(alike).intersection(only_exact):
            return [value for value in alike if _as_nominal(value) == _as_nominal(cell)]
        # Among several, text goes by its spelling, and a number by all its digits.
        closer = _spelling if is_text else number
        return [value for value in alike if closer(value) == closer(cell)] or alike

    values = []
    for i, cell in enumerate(written):
        found = candidates(cell) or [cell]
        if len(found) > 1:
            raise _in_doubt(file.place(codes == i, name), cell, found)
        values.append(found[0])
    return recoded(values, codes, list(dict.fromkeys([*known, *values])))


def with_a_like_among(values: list[Any], others: list[Any]) -> list[str]:
    """The values that mean the same as one of the others, as 007 and 7 do."""
    meanings = set(map(_meaning, filter(None, others)))
    return [value for value in filter(None, values) if _meaning(value) in meanings]


def _as_nominal(cell: str) -> str:
    return canonical(cell, Spelling.NOMINAL)


def _spelling(cell: str) -> str:
    return canonical(cell, Spelling.FREE)


def _words_behind_a_null(file: Columns, name: str) -> list[str]:
    """A null is a gap. But pandas, reading the training file, makes nulls of words such as None.

    An encoder from before 0.7.0 does not know what it was trained on, so it doubts any null.
    """
    pandas_read_the_file = file.trained_on == "file" and file.table.is_from_pandas(name)
    if pandas_read_the_file or file.trained_on == STORED_BEFORE_0_7:
        return file.table.words_taken_for_gaps(name)
    return []


def _in_doubt(place: str, cell: str | None, values: list[Any]) -> ValueError:
    what = "a gap" if cell is None else repr(cell)
    choices = listed([value or "" for value in values], 6, comma=" or ")
    return ValueError(
        f"{place}: {what} could be {choices} of the training rows; give it as that text"
    )


def _meanings(values: list[Any]) -> dict[str, Any]:
    """For each cell of a column, what all the ways of holding it have in common."""
    meanings = {cell: _meaning(cell) for cell in filter(None, values)}
    words = [cell for cell, meaning in meanings.items() if meaning == cell]
    with_digits = list(filter(DIGIT.search, words))
    seconds, is_doubtful, _ = Dates().read(with_digits)
    for i in np.flatnonzero(np.isfinite(seconds) & ~is_doubtful):
        meanings[with_digits[i]] = "seconds", seconds[i]
    return meanings


def _meaning(cell: str) -> Any:
    if cell.lower() in ("true", "false"):
        return int(cell.lower() == "true")
    if is_whole(cell):
        return Decimal(cell)  # a long code has more digits than a float
    if _BAND.fullmatch(cell):
        return "band", re.sub(r"\.0\b", "", cell)  # beside a gap, pandas writes (0.0, 18.0]
    may_be_thousands = re.fullmatch(r"[1-9]\d*,\d{3}", cell)
    if may_be_thousands or not NUMBER.fullmatch(cell):
        return cell
    x = number(cell)
    if x.is_integer():
        return x
    return float(np.float32(x))  # a frame may hold only so many of its digits
