"""The column that names subjects, such as patients, if there is one.

Who a row belongs to does not depend on what we learn from. So every column but the targets is
searched, as it is written: the features, the dropped columns and a frame's named index.

There are three signs of such a column:

1. It fixes other columns, as a patient fixes a sex and a year of birth.
2. It is named as an ID.
3. It keys a panel: a state has one row for each year.

A sign is weak if columns that name no subjects often have it too. `Search.best_first` gives their
order, and `related` lets copies and runs come before a weak one.

Two rows of one subject agree in some columns. Cohen's kappa says how far beyond chance:
(agreement - chance) / (1 - chance), which is 1 if they always agree.
"""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import codes_of
from seem_folds import class_codes
from seem_io.columns import Columns, Spelling, canonical
from seem_io.identifiers import (
    FEWEST_SUBJECTS,
    IDS_OF_SUBJECTS,
    LARGEST_SUBJECT,
    Id,
    named_id,
    names_people,
)
from seem_io.numeric import numbers_unless_categories
from seem_io.table import trim

_GAP = -1  # the code of a cell that names nobody
_LEAST_FILLED = 0.5  # of the rows: an emptier column is about a few of them, as a claim number is
_ROWS_PER_SUBJECT = 1.5  # on average, at least
_LEAST_REPEATS = 0.25  # of the filled cells: 1.5 rows make it a third, and a sample may show less
_ONE_FOLD = 0.1  # of the rows: under sign 1, a subject must fit one of ten folds
_FIXED = 0.98  # the kappa of a column that does not change within a subject, but for slips
_FIXED_COLUMNS = 2  # besides its own. One is not enough: an age fixes an age band
_LEAKING = 0.6  # the kappa of a target that a subject's other rows give away
_SHARED = 0.2  # and of one that they share in part. With no such limit, calendars pass for panels
_MANY_PAIRS = 15  # that should agree by chance: that none does has odds of 1 in 3 million
_NEARLY_ALWAYS = 0.9  # a column that agrees so often by chance is no evidence for signs 1 and 3
_MOST_COMPARED = 100  # candidates, with every column: that takes less time than reading the table
_MOST_PAIRS = 2000  # of rows: they give a kappa near 1 to about 0.005
_ROWS_PER_ROOT = 45  # of a table's rows, in the sample: subjects then leave 300 pairs or more in it
_OF_PEOPLE_OR_THINGS = *IDS_OF_SUBJECTS, Id.IN_DOUBT


class Subjects(NamedTuple):
    column: str
    of_row: Array  # numbered as first seen
    sign_is_weak: bool
    are_few: bool  # as in a small study
    has_gaps: bool

    @property
    def lie_together(self) -> bool:
        """Whether the rows of each are consecutive."""
        return bool((np.diff(self.of_row) >= 0).all())


class _Candidate(NamedTuple):
    """A column that could name subjects, as the sample shows it."""

    name: str
    j: int  # its place among the codes
    subjects: int  # with one for each gap
    largest: float  # the share of the rows that its commonest value has
    kappa: float  # of the target that its rows share most, among those that vary enough
    shares_a_label: bool  # even a rare one
    an_id: Id | None  # what it is, if it is named as an ID
    has_few_values: bool  # which only a person's or a thing's ID may


class Search:
    """A table's candidates, and a method for each sign. Y holds the labels.

    To compare each candidate with all the other columns would take time in the square of their
    number. So signs 1 and 3 look at the targets first, and compare only the likeliest candidates.
    """

    def __init__(self, file: Columns, targets: list[str], dropped: list[str], Y: Array) -> None:
        # What is odd in a column that we do not learn from gets no note, so none is kept.
        self.file = file.with_its_index().without_notes()
        self.dropped = set(dropped)
        m, self.q = Y.shape

        size = int(_ROWS_PER_ROOT * m**0.5)  # reading all the rows of each column would be slow
        drawn = np.sort(np.random.default_rng(0).permutation(m)[:size])
        self.sample = replace(self.file, rows=file.rows[drawn])
        self.shuffled = np.random.default_rng(0).permutation(len(drawn))

        names = [name for name in self.file.table.columns if name not in targets]
        labels = class_codes(Y[drawn]).astype(np.int32)
        written = [_codes_as_written(self.sample, name) for name in names]
        self.codes = np.column_stack([labels, *written])  # the targets are first
        self.chance = _chance(self.codes[self.shuffled[:_MOST_PAIRS]])
        self.varies = self.chance < _NEARLY_ALWAYS
        self.recurring = sorted(self._recurring(names), key=_fewest_subjects)
        self.candidates = [own for own in self.recurring if own.an_id is not Id.IN_DOUBT]
        highest_kappa_first = sorted(self.candidates, key=lambda own: -own.kappa)
        self.likeliest = highest_kappa_first[:_MOST_COMPARED]

    def finds_a_small_study(self, name: str) -> bool:
        """Whether this ID of a few people is the first answer, and no column names many people.

        Beside many pupils, subject_id numbers their courses, however little the pupils differ.
        """
        with_many_values = [own.name for own in self.candidates if not own.has_few_values]
        if any(map(names_people, with_many_values)):
            return False
        first = next(self.best_first(), None)
        return first is not None and first.column == name

    def leaking_ids(self, features: Collection[str]) -> Iterator[Subjects]:
        """The features that are IDs of people or things, and whose rows give a label away."""
        ids = [own for own in self.recurring if own.an_id in _OF_PEOPLE_OR_THINGS]
        leaking = [own for own in ids if own.name in features and own.kappa >= _LEAKING]
        return self._confirmed(leaking, sign_is_weak=True)

    # ------------------------------------------------------------------------- The three signs

    def best_first(self) -> Iterator[Subjects]:
        """Each is sought only when it is asked for."""
        yield from self._confirmed(self._by_fixed_columns(), sign_is_weak=False)
        yield from self._confirmed(self._by_name(is_strong=True), sign_is_weak=False)

        # The day of the year keys a panel too.
        yield from self._confirmed(self._by_panel(_SHARED), sign_is_weak=True)
        # An ID whose rows share no label may only number each person's trials.
        yield from self._confirmed(self._by_name(is_strong=False), sign_is_weak=True)
        # Users drop their schools, but also the column that they cut their targets from.
        yield from self._confirmed(self._by_fixed_targets(), sign_is_weak=True)

    def _by_fixed_columns(self) -> Iterator[_Candidate]:
        """Sign 1. For a dropped column, the targets do not count among the fixed ones."""
        for candidate in self._leaking():
            is_fixed = self._is_fixed_by(candidate)
            if candidate.name in self.dropped:
                is_fixed[: self.q] = False
            if is_fixed.sum() >= _FIXED_COLUMNS:
                yield candidate

    def _by_fixed_targets(self) -> Iterator[_Candidate]:
        """Sign 1 again, for a dropped column. Now the targets count."""
        for candidate in self._leaking():
            is_dropped = candidate.name in self.dropped
            if is_dropped and self._is_fixed_by(candidate).sum() >= _FIXED_COLUMNS:
                yield candidate

    def _by_name(self, is_strong: bool) -> list[_Candidate]:
        """Sign 2. Those with few values come last, and else the fewest subjects first."""
        named = [own for own in self.candidates if own.an_id in IDS_OF_SUBJECTS]
        chosen = [own for own in named if self._name_is_a_strong_sign(own) == is_strong]
        return sorted(chosen, key=lambda own: (own.has_few_values, own.subjects))

    def _by_panel(self, kappa_over: float) -> Iterator[_Candidate]:
        """Sign 3. The one whose rows share a label most comes first."""
        sharing = [own for own in self.likeliest if own.kappa > kappa_over]
        return filter(self._keys_a_panel, sharing)

    def _name_is_a_strong_sign(self, named: _Candidate) -> bool:
        """It is if the ID's rows share a label.

        With few values, subject_id may be a school's subjects, and the pupils may key a panel. So
        such an ID gives way to a key whose rows give a label away, and more than its own do.
        """
        if named.has_few_values:
            keys = self._by_panel(max(named.kappa, _LEAKING))
            if any(self._confirmed(keys, sign_is_weak=True)):
                return False
        return named.shares_a_label

    def _leaking(self) -> list[_Candidate]:
        """Those that may have sign 1. The one with the fewest subjects comes first."""
        leaking = [
            own for own in self.likeliest if own.kappa >= _LEAKING and own.largest <= _ONE_FOLD
        ]
        return sorted(leaking, key=_fewest_subjects)

    def _is_fixed_by(self, candidate: _Candidate) -> Array:
        """For each column, whether it varies, but not within this candidate's subjects."""
        agreement = _agreement(self.codes, self._pairs(candidate.j))
        is_fixed = self.varies & (_kappa(agreement, self.chance) > _FIXED)
        is_fixed[candidate.j] = False
        return is_fixed

    def _keys_a_panel(self, candidate: _Candidate) -> bool:
        """Whether another column, such as the year, never agrees within a subject."""
        x = self.codes[:, candidate.j]
        is_filled = x != _GAP
        sizes = _sizes(x)
        pairs_within_subjects = sizes @ (sizes - 1) / 2
        least_chance = _MANY_PAIRS / pairs_within_subjects

        # Two quick tests rule out most columns: a bound on the chance below, and a few pairs.
        could_agree = self.chance / is_filled.mean() ** 2 >= least_chance
        may_never_agree = _agreement(self.codes, self._pairs(candidate.j)) == 0
        others = self.codes[:, could_agree & may_never_agree]
        never_agreeing = others[:, _never_agree_within(x, others)]

        # Only the subjects' rows count. Among the rest, columns that are missing together agree.
        chance = _chance(never_agreeing[is_filled])
        return bool((chance >= least_chance).any())

    # ---------------------------------------------------------- What a column needs for any sign

    def _recurring(self, names: list[str]) -> Iterator[_Candidate]:
        """The columns that are half filled, have values that recur, and repeat no target.

        The values must be many, and none common, unless the column is a person's or a thing's ID.
        """
        m = len(self.codes)
        share_drawn = m / len(self.file.rows)  # a sample shows this share of the repeats, or more
        Y = self.codes[:, : self.q]
        K = np.array([len(np.unique(y)) for y in Y.T])
        for j, name in enumerate(names, self.q):
            sizes = _sizes(self.codes[:, j])
            filled = sizes.sum()
            if filled < _LEAST_FILLED * m:
                continue
            repeats = 1 - len(sizes) / filled
            if repeats < _LEAST_REPEATS * share_drawn:
                continue
            largest = sizes.max() / m
            has_few_values = len(sizes) < FEWEST_SUBJECTS
            is_a_category = has_few_values or largest > LARGEST_SUBJECT
            an_id = _id_if_readable(self.file, name)
            if is_a_category and an_id not in _OF_PEOPLE_OR_THINGS:
                continue

            agreement = _agreement(Y, self._pairs(j))
            kappa_of_any_target = _kappa(agreement, self.chance[: self.q])
            shares_a_label = kappa_of_any_target.max() >= _SHARED
            kappa = np.where(self.varies[: self.q], kappa_of_any_target, 0)
            # A code for each class is that target again. Its groups would hide whole classes.
            is_that_target = (kappa > _FIXED) & (K >= len(sizes))
            if not is_that_target.any():
                yield _Candidate(
                    name=name,
                    j=j,
                    subjects=len(sizes) + (m - filled),
                    largest=largest,
                    kappa=kappa.max(),
                    shares_a_label=shares_a_label,
                    an_id=an_id,
                    has_few_values=has_few_values,
                )

    def _confirmed(
        self, candidates: Iterable[_Candidate], sign_is_weak: bool
    ) -> Iterator[Subjects]:
        """Those that are no measure, and have enough rows to a subject."""
        for candidate in candidates:
            name = candidate.name
            if _holds_fractions(self.sample, name):
                continue
            codes = _codes_as_written(self.file, name)
            sizes = _sizes(codes)
            if len(sizes) and sizes.mean() >= _ROWS_PER_SUBJECT:  # which a sample shows roughly
                is_gap = codes == _GAP
                yield Subjects(
                    column=name,
                    of_row=_subject_of_each_row(self.file, name, is_gap),
                    sign_is_weak=sign_is_weak,
                    are_few=candidate.has_few_values,
                    has_gaps=bool(is_gap.any()),
                )

    def _pairs(self, j: int) -> Array:
        """(2, pairs): random pairs of the sample's rows that are equal in column j, and no gaps."""
        x = self.codes[:, j]
        filled = self.shuffled[x[self.shuffled] != _GAP]
        rows = filled[np.argsort(x[filled], kind="stable")]
        firsts = np.flatnonzero(np.diff(x[rows]) == 0)
        stride = len(firsts) // _MOST_PAIRS + 1
        firsts = firsts[::stride]
        return rows[[firsts, firsts + 1]]


LazySearch = Callable[[], Search]  # it is made on the first call, since many runs need none


def _fewest_subjects(candidate: _Candidate) -> tuple[int, str]:
    """An order that does not depend on that of the columns."""
    return candidate.subjects, candidate.name


def _codes_as_written(file: Columns, name: str) -> Array:
    """For each cell, the first row that has the same one; or _GAP."""
    try:
        file.table.check_cells(name)
        gap_words, gap_numbers = file.gaps(name)
        cells = map(str.strip, file.cells(name))
    except Exception:  # a dropped column may hold any object, and must stop no run
        return np.full(len(file.rows), _GAP)
    gap_cells = [*gap_words, *map(str, gap_numbers)]
    first_row = dict.fromkeys(gap_cells, _GAP)
    row_numbers = itertools.count()
    codes = map(first_row.setdefault, cells, row_numbers)  # a new cell gets its own row's number
    return np.fromiter(codes, np.int32)


def _sizes(x: Array) -> Array:
    """The rows that have each of these codes, but for gaps."""
    _, sizes = np.unique(x[x != _GAP], return_counts=True)
    return sizes


def _chance(codes: Array) -> Array:
    """How often two random rows agree, in each column."""
    m = len(codes)
    sizes = (np.unique(column, return_counts=True)[1] for column in codes.T)
    return np.array([own @ (own - 1) for own in sizes]) / (m * (m - 1))


def _agreement(codes: Array, pairs: Array) -> Array:
    """How often the two rows of these pairs agree, in each column."""
    first, second = codes[pairs]
    return (first == second).mean(axis=0)


def _never_agree_within(x: Array, others: Array) -> Array:
    """For each of the other columns, whether no two rows have both the same x and the same cell."""
    step = len(x) + 1  # more than any two codes differ by
    both = step * x[:, None].astype(np.int64) + others  # one number for the two cells
    in_order = np.sort(both[x != _GAP], axis=0)
    return (np.diff(in_order, axis=0) != 0).all(axis=0)


def _kappa(agreement: Array, chance: Array) -> Array:
    kappa = np.zeros(len(chance))
    return np.divide(agreement - chance, 1 - chance, out=kappa, where=chance < 1)


def _holds_fractions(file: Columns, name: str) -> bool:
    """Whether the column holds numbers with a fraction, which name nobody."""
    try:
        numbers = numbers_unless_categories(file, name)
    except Exception:  # a dropped one may be a measure in two units, say, which is refused
        return True
    return numbers is not None and numbers.has_fractions()


def _id_if_readable(file: Columns, name: str) -> Id | None:
    try:
        return named_id(file, name)
    except Exception:  # a dropped column may be unreadable, and must stop no run
        return None


def _subject_of_each_row(file: Columns, name: str, is_gap: Array) -> Array:
    """Numbered as first seen. 17 and 17.0 are one, and a row with a gap is a subject of its own."""
    spellings = [canonical(trim(cell), Spelling.NOMINAL) for cell in file.cells(name)]
    subjects = codes_of(spellings)
    subjects[is_gap] = len(subjects) + np.flatnonzero(is_gap)  # codes that no other row has
    return codes_of(subjects.tolist())
