"""A column as numbers, and the one rule for whether it holds them.

Its distinct values are read in their commonest form: plain, with one unit, or as dates or clock
times of one kind. If nine tenths read, it holds numbers, and the other cells, its strays, are gaps.
Only then is a stray that gives a limit, such as <1, read as that number.
"""

import math
import random
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import LARGEST
from seem_io.amounts import Amounts, has_a_fraction, parts_of, with_the_dash_as_a_minus
from seem_io.columns import MOST_VALUES, STORED_BEFORE_0_7, Categories, Columns
from seem_io.dates import Dates
from seem_io.messages import listed
from seem_io.table import DIGIT, PADDED, number, trim

Form = Amounts | Dates  # how the numbers of a column are written

_STRAY_SHARE = 0.1  # more are no slips, but a second unit or a kind of value of their own
_DEVIATIONS = 3  # standard ones, by which a count of strays hardly ever passes its mean
_SAMPLE = 1000  # distinct values: they show a form's share to about 0.02
_LETTER = re.compile(r"[^\W\d_]")
_CODE = re.compile(r"[\w ./-]+")  # a code's characters: not the signs in #DIV/0! or Err:502
_LIMIT = re.compile(r"^([<>]=?|[≤≥])\s*(?=\S)")  # the sign that starts a limit, such as <= in <=5
_LIMITS = "read a limit as its number: {}"
_STRAYS = "read some cells as gaps: {}"
_NO_NUMBERS = "read no numbers from a column: {}"
_DOUBTS = {
    Amounts: "is unclear: the mark may separate decimals or thousands; use no thousands separator",
    Dates: "is unclear: no cell shows which is the day, the month or the year; write 2024-03-01",
}


class Numbers(NamedTuple):
    x: Array  # NaN for a gap or a stray
    form: Form
    strays: Counter[str]  # with the rows that have each
    doubtful: str = ""  # one of them that reads in two ways
    limits: Sequence[str] = ()  # the cells such as <1 that were read

    @property
    def read(self) -> Array:
        return self.x[np.isfinite(self.x)]

    def are_bare(self) -> bool:
        """Whether they are no dates, and have no unit."""
        return isinstance(self.form, Amounts) and not self.form.unit

    def has_fractions(self) -> bool:
        return bool((self.read % 1).any())

    def has_few_strays(self) -> bool:
        if not self.strays:
            return True
        distinct = len(np.unique(self.read)) + len(self.strays)
        return len(self.strays) <= _STRAY_SHARE * distinct

    def mostly_reads(self) -> bool:
        """Counted by rows, or by distinct values."""
        return len(self.read) > self.strays.total() or len(np.unique(self.read)) > len(self.strays)

    def problem(self, file: Columns, name: str) -> str:
        """Where a stray is, why it does not read, and which others there are."""
        stray = self.doubtful or next(iter(self.strays))
        is_the_stray = np.array([trim(cell) == stray for cell in file.cells(name)])
        why = _DOUBTS[type(self.form)] if self.doubtful else f"is not a {self.form}"
        problem = f"{file.place(is_the_stray, name)}: {stray!r} {why}"
        if others := [other for other in self.strays if other != stray]:
            problem += f" (likewise {listed(others, 4)})"
        return problem


def numbers_unless_categories(file: Columns, name: str) -> Numbers | None:
    """A training column: find its form, and then decide by how much of it reads."""
    numbers = _in_the_commonest_form(file, name)
    if numbers is None:
        return None
    if _holds_numbers(numbers, file, name):
        return _with_its_limits(numbers, numbers.form, file, name)

    problem = numbers.problem(file, name)
    if not any(map(DIGIT.search, numbers.strays)):
        problem += "; if it means a gap, list it in --missing"
    if numbers.mostly_reads():
        problem += f"; --numeric {name!r} reads it as numbers all the same"
    if _cannot_be_categories(file, name):
        raise ValueError(f"{problem}; they are many, so correct them, or give --drop {name!r}")
    file.table.notes.add(_NO_NUMBERS, problem)
    return None


# ----------------------------------------------------------------------------- Finding the form


def _in_the_commonest_form(file: Columns, name: str) -> Numbers | None:
    """None for a column that is plainly categories: it is said to be, or is words or bands."""
    is_said = file.is_said_to_be_numeric(name)
    is_said_to_be_words = file.table.kind(name) == "text" and not is_said
    if file.is_said_to_be_nominal(name) or is_said_to_be_words:
        return None
    pattern = file.table.patterns.get(name, "")
    plain = None if pattern else _plain_numbers(file, name)
    if plain and plain.has_few_strays():
        return plain

    column = file.as_written(name)
    values = list(filter(None, column.values))
    sample = _sample_of(values)
    dates = Dates.like(sample, pattern)
    as_dates = _count_read(dates.read(sample).x)
    as_amounts = _count_read(Amounts.like(sample).read(sample, marks=None).x)
    most_of_it_reads = max(as_dates, as_amounts) > len(sample) / 2
    if not (is_said or most_of_it_reads or _most_have_a_fraction(sample)):
        return None
    if pattern or as_dates > as_amounts:
        return _numbers_in(dates, file, name, column)

    amounts = Amounts.like(values)
    numbers = _numbers_in(amounts, file, name, column)
    may_be_bands = not is_said and not numbers.doubtful
    return None if may_be_bands and amounts.are_bands(numbers.read) else numbers


def _sample_of(values: list[str]) -> list[str]:
    """So that a long column of text is quickly done with."""
    return random.Random(0).sample(values, min(len(values), _SAMPLE))


def _count_read(x: Array) -> int:
    return int(np.isfinite(x).sum())


def _most_have_a_fraction(values: list[str]) -> bool:
    """Whether most are numbers with a fraction, in whatever unit, as those of a measure are."""
    return sum(map(has_a_fraction, values)) > len(values) / 2


# ------------------------------------------------------------------------------------- Deciding


def _holds_numbers(numbers: Numbers, file: Columns, name: str) -> bool:
    if file.is_said_to_be_numeric(name):
        return numbers.has_few_strays() or numbers.mostly_reads()
    return numbers.has_few_strays() and not _are_codes(numbers, file, name)


def _are_codes(numbers: Numbers, file: Columns, name: str) -> bool:
    """Whether they are whole numbers with both leading zeros and codes among them: 027 and V45."""
    has_codes = any(map(_is_a_code, numbers.strays))
    if not has_codes or numbers.has_fractions():
        return False
    cells_read = set(map(str.strip, file.cells(name))).difference(numbers.strays)
    return any(map(PADDED.fullmatch, cells_read))


def _is_a_code(cell: str) -> bool:
    """As V45 is. A plain word, such as NULL, is a gap."""
    return bool(_CODE.fullmatch(cell) and _LETTER.search(cell) and DIGIT.search(cell))


def _cannot_be_categories(file: Columns, name: str) -> bool:
    """Whether it is said to hold numbers, or is a measure, of which categories would lose most."""
    values = list(filter(None, file.as_written(name).values))
    is_a_large_measure = len(values) > MOST_VALUES and _most_have_a_fraction(_sample_of(values))
    return file.is_said_to_be_numeric(name) or is_a_large_measure


def note_odd_cells(numbers: Numbers, file: Columns, name: str) -> None:
    if numbers.limits:
        file.table.notes.add(_LIMITS, f"{listed(numbers.limits, 4)} in {name!r}")
    if numbers.strays:
        file.table.notes.add(_STRAYS, numbers.problem(file, name))


# ------------------------------------------------------------------------------------- New rows


def numbers_as_trained(file: Columns, name: str, form: Form, rare_strays: float) -> Array:
    """A column of new rows. Here the strays may be a tenth of the filled cells.

    rare_strays  the share of the filled training cells that were strays too rare to be stored.
                 So many more are allowed, or the training rows themselves could be refused
    """
    if isinstance(form, Dates):
        form = form._replace(declared=file.table.patterns.get(name, form.declared))
    numbers = _plain_numbers(file, name) if form.is_plain else None
    if numbers is None:
        numbers = _numbers_in(form, file, name, file.as_written(name))
    if not numbers.strays:
        return numbers.x
    numbers = _with_its_limits(numbers, form, file, name)
    numbers = _without_known_gaps(numbers, file, name)

    filled = filled_cells(file, name)
    expected = rare_strays * filled
    as_in_training = math.ceil(expected + _DEVIATIONS * expected**0.5)
    if numbers.strays.total() > _STRAY_SHARE * filled + as_in_training:
        raise ValueError(f"{numbers.problem(file, name)}; correct such cells, or leave them empty")
    note_odd_cells(numbers, file, name)
    return numbers.x


def _without_known_gaps(numbers: Numbers, file: Columns, name: str) -> Numbers:
    """A word that was a gap in training is no stray, though a program has respelled it."""
    gap_words, _ = file.gaps(name)
    known = set(map(_in_any_spelling, gap_words))
    strays = numbers.strays.copy()
    for cell in numbers.strays:
        if _in_any_spelling(cell) in known:
            del strays[cell]
    return numbers._replace(strays=strays)


def _in_any_spelling(cell: str) -> float | str:
    """It is the same for -Inf, -inf and -Infinity; and for NULL and null."""
    value = number(cell)
    return cell.casefold() if math.isnan(value) else value


def filled_cells(file: Columns, name: str) -> int:
    return sum(map(bool, file.cells(name)))


# ------------------------------------------------------------------------------ Reading the cells


def _plain_numbers(file: Columns, name: str) -> Numbers | None:
    """The quick way, for numbers as programs write them, and a few words; else None."""
    is_text = file.table.is_text(name)
    if is_text and not file.marks.are_decimal(name):
        return None
    x = file.table.floats(name, file.rows)
    is_unread = ~(abs(x) <= LARGEST)
    unread = Counter(file.table.cells(name, file.rows[is_unread]) if is_unread.any() else [])
    has_another_form = len(unread) > MOST_VALUES or any(map(parts_of, map(trim, unread)))
    if is_text and has_another_form:
        return None

    gap_words, gap_numbers = file.gaps(name)
    x[is_unread | np.isin(x, list(gap_numbers))] = np.nan
    strays: Counter[str] = Counter()
    for cell, rows in unread.items():
        if trim(cell) not in gap_words:
            strays[trim(cell)] += rows
    has_fractions = (x % 1 > 0).any()
    seen_mark = file.marks.in_column(name) if has_fractions else ""
    return Numbers(x, Amounts(seen_mark=seen_mark), strays)


def _with_its_limits(numbers: Numbers, form: Form, file: Columns, name: str) -> Numbers:
    """If some strays are limits, such as <1, read the column again as if they had no sign."""
    limits = list(filter(_LIMIT.match, numbers.strays))
    if not limits or not file.reads_limits:
        return numbers
    again = _numbers_in(form, file, name, file.as_written(name), with_limits=True)
    others = np.isfinite(numbers.x)
    if not np.array_equal(again.x[others], numbers.x[others]):
        return numbers  # a limit such as <0,5 must not turn the 1.200 beside it into 1200
    return again._replace(limits=[cell for cell in limits if cell not in again.strays])


def _numbers_in(
    form: Form, file: Columns, name: str, column: Categories, with_limits: bool = False
) -> Numbers:
    cells = [value or "" for value in column.values]  # no form reads a gap
    rows = np.bincount(column.codes)
    to_read = cells if isinstance(form, Dates) else _respelled(file, name, cells)
    if with_limits:
        to_read = [_LIMIT.sub("", cell) for cell in to_read]
    if isinstance(form, Dates):
        x, is_doubtful, form = form.read(to_read)
    else:
        marks = file.marks if file.table.is_text(name) else None
        x, is_doubtful, form = form.read(to_read, marks, rows)
    x[is_doubtful | (abs(x) > LARGEST)] = np.nan

    strays: Counter[str] = Counter()
    for i in np.flatnonzero(np.isnan(x)):
        strays[cells[i]] += rows[i]
    del strays[""]
    doubtful = cells[is_doubtful.argmax()] if is_doubtful.any() else ""
    return Numbers(x[column.codes], form, strays, doubtful)


def _respelled(file: Columns, name: str, cells: list[str]) -> list[str]:
    """The cells as they are to be read.

    A frame may hold the number 1.234 among text such as 3,50. The point is then only ours, so it
    must neither separate thousands nor show the decimal mark. Older models learnt otherwise.
    """
    if file.dash_is_minus:
        cells = list(map(with_the_dash_as_a_minus, cells))
    if file.trained_on == STORED_BEFORE_0_7:
        return cells
    without_marks = file.table.numbers_without_marks(name)
    return [without_marks.get(cell, cell) for cell in cells]
