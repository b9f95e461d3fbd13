"""The column that names subjects, such as patients, if there is one.

Who a row belongs to does not depend on what we learn from. So every column but the targets is
searched, as it is written: the features, the dropped columns and a frame's named index.

Two rows of one subject agree in some columns, such as the sex of a patient. Cohen's kappa says
how far beyond chance: (agreement - chance) / (1 - chance), which is 1 if they always agree.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy import ndarray as Array

from seem import codes_of
from seem_io.columns import Columns, Spelling, canonical
from seem_io.messages import Notes
from seem_io.numeric import numbers_unless_categories
from seem_io.table import trim

_GAP = -1  # the code of a cell that names nobody
_LEAST_FILLED = 0.5  # of the rows: an emptier column is about a few of them, as a claim number is
_FEWEST_SUBJECTS = 20  # a column with fewer values is an ordinary category
_ROWS_PER_SUBJECT = 1.5  # on average, at least
_LARGEST_SUBJECT = 0.1  # of the rows: it must fit one of ten folds
_FIXED = 0.98  # the kappa of a column that does not change within a subject, but for slips
_FIXED_COLUMNS = 2  # besides its own. One is not enough: an age fixes an age band
_LEAKING = 0.6  # the kappa of a target that a subject's other rows give away
_NEARLY_ALWAYS = 0.9  # a column that agrees so often by chance says nothing
_MOST_PAIRS = 2000  # of rows: they give a kappa near 1 to about 0.005
_ROWS_PER_ROOT = 45  # of a table's rows, in the sample: subjects then leave 300 pairs or more in it


def find_subjects(file: Columns, targets: list[str], Y: Array) -> tuple[str, Array] | None:
    """The column that names subjects, and each row's. Of several, the one with the fewest.

    Y holds the targets' class codes.
    """
    # What is odd in a column that we do not learn from gets no note, so these notes are not kept.
    table = replace(file.table, columns=file.table.columns | file.table.index, notes=Notes())
    file = replace(file, table=table)
    names = [name for name in table.columns if name not in targets]
    m = len(Y)

    size = int(_ROWS_PER_ROOT * m**0.5)  # reading all the rows of each column would be slow
    drawn = np.sort(np.random.default_rng(0).permutation(m)[:size])
    sample = replace(file, rows=file.rows[drawn])

    for name in _candidates(sample, names, Y[drawn]):
        codes = _codes_as_written(file, name)
        sizes = _sizes(codes)
        if len(sizes) and sizes.mean() >= _ROWS_PER_SUBJECT:  # which a sample does not show
            return name, _subject_of_each_row(file, name, codes == _GAP)
    return None


def _candidates(sample: Columns, names: list[str], Y: Array) -> Iterator[str]:
    """The columns that behave as a subject's name does, those with the fewest subjects first."""
    m, q = Y.shape
    written = [_codes_as_written(sample, name) for name in names]
    codes = np.column_stack([Y.astype(np.int32), *written])  # the targets are the first q
    shuffled = np.random.default_rng(0).permutation(m)
    chance = _chance(codes[shuffled[:_MOST_PAIRS]])

    K = np.array([len(np.unique(y)) for y in Y.T])
    column_of = {name: j for j, name in enumerate(names, q)}
    count_of = {name: _count_of_subjects(x) for name, x in zip(names, written, strict=True)}
    possible = [name for name in names if count_of[name]]
    for name in sorted(possible, key=lambda name: (count_of[name], name)):
        j = column_of[name]
        pairs = _pairs_with_one_value(codes[:, j], shuffled)
        kappa = _kappa(codes, pairs, chance)
        is_fixed = kappa > _FIXED
        gives_a_target_away = kappa[:q].max() >= _LEAKING
        fixes_others = np.delete(is_fixed, j).sum() >= _FIXED_COLUMNS
        # A code for each class is that target again. Its groups would hide whole classes.
        values = len(_sizes(codes[:, j]))
        is_a_target = (is_fixed[:q] & (K >= values)).any()
        behaves_so = gives_a_target_away and fixes_others and not is_a_target
        if behaves_so and not _is_a_measure(sample, name):
            yield name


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


def _count_of_subjects(x: Array) -> int:
    """How many subjects these codes would name, with one for each gap; 0 if they can name none."""
    m = len(x)
    sizes = _sizes(x)
    filled = sizes.sum()
    if filled < _LEAST_FILLED * m or len(sizes) < _FEWEST_SUBJECTS:
        return 0
    if not 1 < sizes.max() <= _LARGEST_SUBJECT * m:
        return 0
    return len(sizes) + (m - filled)


def _pairs_with_one_value(x: Array, shuffled: Array) -> Array:
    """(2, pairs): random pairs of rows that are equal in x, and no gaps."""
    filled = shuffled[x[shuffled] != _GAP]
    rows = filled[np.argsort(x[filled], kind="stable")]
    firsts = np.flatnonzero(np.diff(x[rows]) == 0)
    stride = len(firsts) // _MOST_PAIRS + 1
    firsts = firsts[::stride]
    return rows[[firsts, firsts + 1]]


def _chance(codes: Array) -> Array:
    """How often two random rows agree, in each column."""
    m = len(codes)
    sizes = (np.unique(column, return_counts=True)[1] for column in codes.T)
    return np.array([own @ (own - 1) for own in sizes]) / (m * (m - 1))


def _kappa(codes: Array, pairs: Array, chance: Array) -> Array:
    first, second = codes[pairs]
    agreement = (first == second).mean(axis=0)
    kappa = np.zeros(len(chance))
    return np.divide(agreement - chance, 1 - chance, out=kappa, where=chance < _NEARLY_ALWAYS)


def _is_a_measure(file: Columns, name: str) -> bool:
    """Whether the column holds numbers with a fraction, which name nobody."""
    try:
        numbers = numbers_unless_categories(file, name)
    except Exception:  # a dropped one may be a measure in two units, say, which is refused
        return True
    return numbers is not None and bool((numbers.x % 1 > 0).any())


def _subject_of_each_row(file: Columns, name: str, is_gap: Array) -> Array:
    """Numbered as first seen. 17 and 17.0 are one, and a row with a gap is a subject of its own."""
    spellings = [canonical(trim(cell), Spelling.NOMINAL) for cell in file.cells(name)]
    subjects = codes_of(spellings)
    subjects[is_gap] = len(subjects) + np.flatnonzero(is_gap)  # codes that no other row has
    return codes_of(subjects.tolist())
