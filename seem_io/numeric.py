"""A column as numbers, and the one rule for whether it holds them.

Its distinct values are read in their commonest form: plain, with one unit, or as dates or clock
times of one kind. If nine tenths read, it holds numbers, and the other cells, its strays, are gaps.
"""

import random
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import LARGEST
from seem_io.amounts import PLAIN, Amounts, has_a_fraction, parts_of
from seem_io.columns import MOST_VALUES, Categories, Columns
from seem_io.dates import Dates
from seem_io.messages import listed
from seem_io.table import trim

Form = Amounts | Dates  # how the numbers of a column are written

_STRAY_SHARE = 0.1  # more are no slips, but a second unit or a kind of value of their own
_SAMPLE = 1000  # distinct values: they show a form's share to about 0.02
_STRAYS = "read some cells as gaps: {}"
_NO_NUMBERS = "read no numbers from a column: {}"
_DOUBTS = {
    Amounts: "is unclear: the mark may separate decimals or thousands; use no thousands separator",
    Dates: "is unclear: no cell shows which is the day and which the month; write 2024-03-01",
}


class Numbers(NamedTuple):
    x: Array  # NaN for a gap or a stray
    form: Form
    strays: Counter[str]  # with the rows that have each
    doubtful: str = ""  # one of them that reads in two ways

    def has_few_strays(self) -> bool:
        values = len(np.unique(self.x[np.isfinite(self.x)])) if self.strays else 0
        return len(self.strays) <= _STRAY_SHARE * (values + len(self.strays))

    def problem(self, file: Columns, name: str) -> str:
        """Where a stray is, why it does not read, and which others there are."""
        stray = self.doubtful or next(iter(self.strays))
        place = file.place(np.array([trim(cell) == stray for cell in file.cells(name)]), name)
        why = _DOUBTS[type(self.form)] if self.doubtful else f"is not a {self.form}"
        others = listed((other for other in self.strays if other != stray), 4)
        return f"{place}: {stray!r} {why}" + (f" (likewise {others})" if others else "")


def numbers_unless_categories(file: Columns, name: str) -> Numbers | None:
    """A training column. The user's option decides, or else the file's type, or else the rule."""
    kind = "number" if name in file.numeric else file.table.kind(name)
    if file.is_said_to_be_nominal(name) or kind == "text":
        return None
    pattern = file.table.patterns.get(name, "")
    numbers = None if pattern else _plain_numbers(file, name)
    if numbers and numbers.has_few_strays():
        return _with_a_note(numbers, file, name)

    column = file.as_written(name)
    values = list(filter(None, column.values))
    sample = random.Random(0).sample(values, min(len(values), _SAMPLE))  # so that text is quick
    dates = Dates.like(sample, pattern)
    as_dates = np.isfinite(dates.read(sample)[0]).sum()
    as_amounts = np.isfinite(Amounts.like(sample).read(sample, None)[0]).sum()
    is_a_measure = sum(map(has_a_fraction, sample)) > len(sample) / 2
    if not kind and not is_a_measure and max(as_dates, as_amounts) <= len(sample) / 2:
        return None
    form = dates if pattern or as_dates > as_amounts else Amounts.like(values)
    numbers = _numbers_in(form, file, name, column)

    read = numbers.x[np.isfinite(numbers.x)]
    if not kind and not numbers.doubtful and isinstance(form, Amounts) and form.are_bands(read):
        return None
    mostly_reads = len(read) > numbers.strays.total() or len(set(read)) > len(numbers.strays)
    if numbers.has_few_strays() or (kind and mostly_reads):
        return _with_a_note(numbers, file, name)
    problem = numbers.problem(file, name)
    if mostly_reads:
        problem += f"; --numeric {name!r} makes gaps of such cells"
    if kind or (is_a_measure and len(values) > MOST_VALUES):
        raise ValueError(f"{problem}; they are many, so correct them, or give --drop {name!r}")
    file.table.notes.add(_NO_NUMBERS, problem)
    return None


def numbers_as_trained(file: Columns, name: str, form: Form) -> Array:
    """A column of new rows. Here the strays may be a tenth of the filled cells."""
    if isinstance(form, Dates):
        form = form._replace(declared=file.table.patterns.get(name, form.declared))
    numbers = _plain_numbers(file, name) if form == PLAIN else None
    numbers = numbers or _numbers_in(form, file, name, file.as_written(name))
    if numbers.strays and numbers.strays.total() > _STRAY_SHARE * sum(map(bool, file.cells(name))):
        raise ValueError(f"{numbers.problem(file, name)}; correct such cells, or leave them empty")
    return _with_a_note(numbers, file, name).x


def _with_a_note(numbers: Numbers, file: Columns, name: str) -> Numbers:
    if numbers.strays:
        file.table.notes.add(_STRAYS, numbers.problem(file, name))
    return numbers


def _plain_numbers(file: Columns, name: str) -> Numbers | None:
    """The quick way, for numbers as programs write them, and a few words; else None."""
    is_text = file.table.is_text(name)
    if is_text and not file.marks.are_decimal(name):
        return None
    gap_words, gap_numbers = file.gaps(name)
    x = file.table.floats(name, file.rows)
    unread = np.flatnonzero(~(abs(x) <= LARGEST))
    cells = file.table.cells(name, file.rows[unread]) if len(unread) else []
    if is_text and (len(set(cells)) > MOST_VALUES or any(parts_of(trim(c)) for c in set(cells))):
        return None
    x[unread] = np.nan
    x[np.isin(x, list(gap_numbers))] = np.nan
    return Numbers(x, PLAIN, Counter(cell for cell in map(trim, cells) if cell not in gap_words))


def _numbers_in(form: Form, file: Columns, name: str, column: Categories) -> Numbers:
    cells = [value or "" for value in column.values]  # no form reads a gap
    counts = np.bincount(column.codes)
    if isinstance(form, Dates):
        x, is_doubtful, form = form.read(cells)
    else:
        marks = file.marks if file.table.is_text(name) else None
        x, is_doubtful, form = form.read(cells, marks, counts)
    x[is_doubtful | (abs(x) > LARGEST)] = np.nan
    strays = Counter({cells[i]: counts[i] for i in np.flatnonzero(np.isnan(x)) if cells[i]})
    doubtful = cells[is_doubtful.argmax()] if is_doubtful.any() else ""
    return Numbers(x[column.codes], form, strays, doubtful)
