"""Which of the categories that training saw a new cell is, however a program holds it."""

import re
from collections import defaultdict
from collections.abc import Collection
from decimal import Decimal
from typing import Any

import numpy as np

from seem_io.columns import Categories, Columns, Spelling, canonical, recoded
from seem_io.dates import Dates
from seem_io.messages import listed
from seem_io.table import NUMBER, number


def matched(file: Columns, name: str, any_case: Collection[str] = ()) -> Categories:
    """The column as the values that training had, followed by its new ones.

    any_case  the known values that a cell may have in another letter case
    """
    known = file.known[name]
    written, codes = file.as_written(name)
    known_by_meaning = defaultdict(list)
    for value, meaning in _meanings(known).items():
        known_by_meaning[meaning].append(value)
    meaning_of = _meanings(written)
    is_text = file.table.is_text(name)
    exact = set(known)
    by_letters = {value.casefold(): [value] for value in any_case}

    def candidates(cell: str | None) -> list[Any]:
        if cell is None:
            hidden = file.table.words_taken_for_gaps(name)
            return [value for value in [*hidden, None] if value in exact]
        alike = known_by_meaning[meaning_of[cell]] or by_letters.get(cell.casefold(), [])
        if not is_text:
            return alike
        is_a_padded_code = re.fullmatch(r"0\d+", cell)  # programs drop zeros, but add none
        if cell in exact or is_a_padded_code:
            return [cell]
        spelling = canonical(cell, Spelling.FREE)
        return [value for value in alike if canonical(value, Spelling.FREE) == spelling] or alike

    values = []
    for i, cell in enumerate(written):
        found = candidates(cell) or [cell]
        if len(found) > 1:
            choices = listed(found, 6, lambda value: repr(value or ""), " or ")
            raise ValueError(
                f"{file.place(codes == i, name)}: {repr(cell) if cell else 'a gap'} could be "
                f"{choices} of the training rows; give it as that text"
            )
        values.append(found[0])
    return recoded(values, codes, list(dict.fromkeys([*known, *values])))


def _meanings(values: list[Any]) -> dict[str, Any]:
    """For each cell of a column, what all the ways of holding it have in common."""
    cells = [value for value in values if value is not None]
    meanings = {cell: _meaning(cell) for cell in cells}
    with_digits = [cell for cell in cells if meanings[cell] is cell and re.search(r"\d", cell)]
    seconds, is_doubtful, _ = Dates().read(with_digits)
    for i in np.flatnonzero(np.isfinite(seconds) & ~is_doubtful):
        meanings[with_digits[i]] = "seconds", seconds[i]
    return meanings


def _meaning(cell: str) -> Any:
    if cell.lower() in ("true", "false"):
        return int(cell.lower() == "true")
    if cell.isdecimal():
        return Decimal(cell)  # a long code has more digits than a float
    may_be_thousands = re.fullmatch(r"[1-9]\d*,\d{3}", cell)
    if may_be_thousands or not NUMBER.fullmatch(cell):
        return cell
    x = number(cell)
    return x if x.is_integer() else float(np.float32(x))
