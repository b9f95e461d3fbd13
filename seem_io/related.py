"""Related rows: those of one subject, consecutive ones that are alike, and copies.

A fold that parts them trains on a near copy of a test row, and a method can pass off memory as
skill. So by default they share a fold. Folds that were chosen are kept, and get a note instead.
`subjects` finds the first kind, and the other two are found here.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import codes_of
from seem_folds import Dealing, Folds, class_codes, folds_of_groups, folds_of_rows
from seem_io.data import Data
from seem_io.folds import count_of_folds
from seem_io.identifiers import are_distinct_and_whole
from seem_io.messages import listed, quoted_if_odd
from seem_io.options import Options
from seem_io.subjects import Search, Subjects

_FOR_NEW_SUBJECTS = (
    "the scores are for new subjects, --shuffle scores new rows of known ones, "
    "and --groups names another column"
)
_FOR_KNOWN_ONES = (
    "the rows of each {!r} give a label away, and the folds part them, so the scores are for "
    "known ones; {} scores new ones"
)
_OTHER_FOLDS = "--groups, --no-shuffle and --shuffle make others"
_RUNS_PER_FOLD = 5  # with fewer, a file that is merely sorted by class loses whole classes


class _Groups(NamedTuple):
    of_row: Array  # numbered as first seen
    how: str  # what they are, for the report's heading; "" if no rows are related
    advice: str = _OTHER_FOLDS


def folds_for_related_rows(data: Data, search: Search, options: Options) -> tuple[Folds, list[str]]:
    """Folds in which each row is with its group, and a note on what the groups are."""
    count = count_of_folds(options)
    plain_folds = folds_of_rows(data.labels, count, data.seed, Dealing.PLAIN)
    groups, how, advice = _groups_of_related_rows(data, search, plain_folds)
    if not how:
        return folds_of_rows(data.labels, count, data.seed, Dealing.EVEN), []

    distinct = groups.max() + 1
    count = count_of_folds(options, distinct)
    if count > distinct:
        raise ValueError(
            f"the rows form only {distinct} {how}; ask for no more --folds than that, "
            "or give --shuffle for plain ones"
        )
    pairs, _ = folds_of_groups(data.labels, count, data.seed, Dealing.EVEN, groups)
    return Folds(pairs, how), [f"the folds are {how}; {advice}"]


def _groups_of_related_rows(data: Data, search: Search, plain_folds: Folds) -> _Groups:
    """Subjects come first, unless their sign is weak.

    Then runs that cannot be made of whole subjects come before them. So do copies, unless they
    are the trials of a small study.
    """
    found = search.best_first()
    subjects = next(found, None)
    if subjects and not subjects.sign_is_weak:
        return _groups_by(subjects, data)

    m = len(data.labels)
    fold_of = _fold_of(plain_folds, m)
    fingerprints, copies = _parted_copies(data, fold_of)
    are_in_order = _parts_rows_in_order(data, fold_of)
    while are_in_order and subjects and not subjects.lie_together:
        subjects = next(found, None)

    if copies and not _are_trials(fingerprints, subjects):
        of_row = codes_of(fingerprints.tolist())
        groups = _Groups(of_row, "groups of equal rows, since many are copies")
        runs_of = "rows with their copies"
    elif subjects:
        groups = _groups_by(subjects, data)
        runs_of = f"whole groups by {quoted_if_odd(subjects.column)}"
    else:
        groups = _Groups(np.arange(m), how="")
        runs_of = "rows"
    if not are_in_order:
        return groups

    distinct = groups.of_row.max() + 1
    runs = min(_RUNS_PER_FOLD * len(plain_folds.pairs), distinct)
    run_of = groups.of_row * runs // distinct
    how = f"short runs of {runs_of}, since consecutive rows are much alike"
    return _Groups(run_of, how, groups.advice)


def _are_trials(fingerprints: Array, subjects: Subjects | None) -> bool:
    """Whether a few people take the same trials, which look like copies once their ID is left out.

    The table then has no more distinct rows than one person has.
    """
    if subjects is None or not subjects.are_few:
        return False
    most_rows_of_one = np.bincount(subjects.of_row).max()
    return bool(len(np.unique(fingerprints)) <= most_rows_of_one)


def _groups_by(subjects: Subjects, data: Data) -> _Groups:
    name = subjects.column
    how = f"groups by {quoted_if_odd(name)}, which seems to name subjects"
    advice = _FOR_NEW_SUBJECTS
    if name in data.features:  # where it can only mislead about a new subject
        advice += f"; {_groups_option(subjects)} scores new ones without that feature"
    return _Groups(subjects.of_row, how, advice)


def _groups_option(subjects: Subjects) -> str:
    """For a note. Unlike the default folds, that option takes no gaps."""
    option = f"--groups {subjects.column!r}"
    return f"{option}, once you fill its gaps," if subjects.has_gaps else option


def notes_on_parted_ids(data: Data, search: Search) -> Iterator[str]:
    """For the default folds, which part twelve mice, since those could be twelve warehouses."""
    fold_of = _fold_of(data.folding, len(data.labels))
    for an_id in search.leaking_ids(data.features):
        is_parted = _tested_and_trained_on(an_id.of_row, fold_of) > 0
        if is_parted:
            yield _FOR_KNOWN_ONES.format(an_id.column, _groups_option(an_id))


def notes_on_folds(data: Data) -> Iterator[str]:
    """On folds that were chosen."""
    fold_of = _fold_of(data.folding, len(data.labels))
    _, copies = _parted_copies(data, fold_of)
    if copies:
        or_group = "" if data.only_fold else ", or keep them in one fold with --groups"
        yield (
            f"{copies:,} of {np.count_nonzero(fold_of >= 0):,} test rows repeat a training row, "
            f"more than chance explains, so the scores will be too good; delete them{or_group}"
        )
    if _parts_rows_in_order(data, fold_of):
        yield (
            "consecutive rows are much alike, and the folds part them, so the scores may be too "
            "good; use --no-shuffle for rows in time order, or --groups for rows of one subject"
        )
    if data.only_fold is not None:
        yield from _on_unseen_labels(data, *data.only_fold)


def _fold_of(folds: Folds, m: int) -> Array:
    fold_of = np.full(m, -1)  # of a row that is never tested
    for number, (_, test) in enumerate(folds.pairs):
        fold_of[test] = number
    return fold_of


def _on_unseen_labels(data: Data, train: Array, test: Array) -> Iterator[str]:
    found = []
    for name, y in zip(data.target_names, data.labels.T, strict=True):
        if unseen := np.setdiff1d(y[test], y[train]).tolist():
            found.append(f"{listed(unseen, 6)} in {name!r}")
    if found:
        yield f"test labels that training never saw count as wrong: {listed(found, 6, str, '; ')}"


# --------------------------------------------------------------------------------------- Copies

_SURPLUS_COPIES = 0.1  # of the test rows: fewer can flatter a score by little
_DEVIATIONS = 2  # standard ones, by which two counts often differ by chance
_MOST_SETTINGS = 50  # of an experiment: more distinct rows are copies, however many the folds


def _parted_copies(data: Data, fold_of: Array) -> tuple[Array, int]:
    """A fingerprint of each row's features; and the test rows that training has too, or else 0.

    A copy has the same labels too. Whole numbers that all differ may be an ID, and do not count.
    Rows of a few categories repeat by chance. To see how often, pair the left half of each row's
    features with the right half of another row's.
    """
    rng = np.random.default_rng(0)
    m = len(fold_of)
    columns = [x for x in data.cells.T if not are_distinct_and_whole(x)]
    half = (len(columns) + 1) // 2
    left = _fingerprints(columns[:half], m, rng)
    right = _fingerprints(columns[half:], m, rng)
    with_labels = left + right + _fingerprints(data.labels.T, m, rng)
    copies = _tested_and_trained_on(with_labels, fold_of)
    by_chance = _tested_and_trained_on(left + rng.permutation(right), fold_of)
    tested = np.count_nonzero(fold_of >= 0)
    noise = _DEVIATIONS * (copies + by_chance) ** 0.5
    is_beyond_chance = copies - by_chance > max(_SURPLUS_COPIES * tested, noise)

    # Fewer distinct rows than folds are the settings of an experiment, each tried many times.
    count = fold_of.max() + 1
    are_settings = len(np.unique(left + right)) < min(count, _MOST_SETTINGS)
    are_copies = is_beyond_chance and not are_settings
    return left + right, copies if are_copies else 0


def _fingerprints(columns: Iterable[Array], m: int, rng: np.random.Generator) -> Array:
    """A number for each row, which only equal rows share: the sum of a random one for each cell."""
    total = np.zeros(m, np.uint64)
    for column in columns:
        values, codes = np.unique(column, return_inverse=True)
        total += rng.integers(2**64, size=len(values), dtype=np.uint64)[codes]
    return total


def _tested_and_trained_on(fingerprints: Array, fold_of: Array) -> int:
    """How many test rows have an equal outside their fold."""
    _, first, kind = np.unique(fingerprints, return_index=True, return_inverse=True)
    fold_of_first_equal = fold_of[first[kind]]
    kinds_in_two_folds = kind[fold_of != fold_of_first_equal]
    tested = kind[fold_of >= 0]
    return int(np.isin(tested, kinds_in_two_folds).sum())


# -------------------------------------------------------------------------------- Rows in order

# By lag, in rows: the share of them that must be nearer to the next. Independent rows give 0.5.
# The first did best on 475 real tables. The second finds subjects of more than ten rows.
_NEARER = {10: 0.75, 30: 0.88}
_LEAST_LAG = 10  # rows: a later row that is closer than this may be of the same subject
_RUNS_PER_CLASS = 3  # at most, of a target that sorts the file: it may be sorted within another
_CHANGING = 1 / 3  # of the rows: a target that changes on so many sorts nothing
_PARTED = 0.25  # of the rows, from the next: folds that part fewer are made of runs already
_FEWEST_COMPARED = 20  # rows: fewer can be nearer by chance
_MOST_COMPARED = 10_000  # rows: they give the share to about 0.01


def _parts_rows_in_order(data: Data, fold_of: Array) -> bool:
    """Whether most rows that the folds part from the next are nearer to it than to a later one.

    In a file that is sorted by class, the next row is nearer merely because it is of the same
    class. So the later row is taken from the same block.
    """
    parted = np.flatnonzero(np.diff(fold_of))
    if len(parted) < _PARTED * len(fold_of):
        return False
    block_ends = _ends_of_blocks(data.labels)
    last_of_block = block_ends[block_ends.searchsorted(parted)]
    has_room = last_of_block - parted >= _LEAST_LAG
    compared = np.flatnonzero(has_room)
    if len(compared) < _FEWEST_COMPARED:
        return False

    stride = len(compared) // _MOST_COMPARED + 1
    compared = compared[::stride]
    rows = parted[compared]
    for lag, enough in _NEARER.items():
        later = np.minimum(rows + lag, last_of_block[compared])
        if _share_nearer_to_the_next(data, rows, later) > enough:
            return True
    return False


def _ends_of_blocks(Y: Array) -> Array:
    """The last row of each block. A block ends where a target that sorts the file changes."""
    m = len(Y)
    codes = class_codes(Y)
    changes = np.diff(codes, axis=0) != 0  # (m - 1, q): from each row to the next
    runs = changes.sum(axis=0) + 1
    K = codes.max(axis=0) + 1
    has_few_runs = runs <= _RUNS_PER_CLASS * K
    changes_seldom = changes.sum(axis=0) < _CHANGING * m
    sorts_the_file = has_few_runs & changes_seldom
    ends = np.flatnonzero(changes[:, sorts_the_file].any(axis=1))
    return np.append(ends, m - 1)


def _share_nearer_to_the_next(data: Data, rows: Array, later: Array) -> float:
    """The share of these rows that are nearer to the next row than to their later one."""
    distances = np.zeros((2, len(rows)))
    for values, x in zip(data.features.values(), data.cells.T, strict=True):
        is_nominal = values is not None
        if is_nominal:
            x = codes_of(x.tolist())  # as first seen, so that a sorted category rises
        steps = np.nan_to_num(x[[rows + 1, later]] - x[rows])  # a gap is no step
        if (steps >= 0).all() or (steps <= 0).all():
            continue  # a column by which the file is sorted says nothing of the others
        if is_nominal:
            distances += steps != 0
        else:
            distances += abs(steps) / (np.nanmax(x) - np.nanmin(x))
    to_the_next, to_the_later = distances
    nearer = np.mean(to_the_next < to_the_later)
    tied = np.mean(to_the_next == to_the_later)
    return float(nearer + tied / 2)
