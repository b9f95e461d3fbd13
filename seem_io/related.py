"""Related rows: those of one subject, consecutive ones that are alike, and copies.

A fold that parts them trains on a near copy of a test row, and a method can pass off memory as
skill. So by default they share a fold. Folds that were chosen are kept, and get a note instead.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy import ndarray as Array

from seem import codes_of
from seem_folds import FOLDS, Folds, class_codes, counted_folds
from seem_io.data import Data
from seem_io.features import are_distinct_and_whole
from seem_io.messages import listed

_RUNS_PER_FOLD = 5  # with fewer, a file that is merely sorted by class loses whole classes


def folds_for_related_rows(data: Data, count: int) -> tuple[Folds, list[str]]:
    """Folds in which each row is with its group, and a note on what the groups are."""
    m = len(data.labels)
    fold_of = _fold_of(counted_folds(data.labels, count, data.seed, shuffle=True), m)
    if subjects := _subjects(data):
        name, groups = subjects
        how = f"groups by {name}, which seems to name subjects"
    else:
        fingerprints, copies = _parted_copies(data, fold_of)
        groups = codes_of(fingerprints.tolist()) if copies else np.arange(m)
        how = "groups of equal rows, since many are copies" if copies else ""
        if _parts_rows_in_order(data, fold_of):
            distinct = groups.max() + 1
            groups = groups * min(_RUNS_PER_FOLD * count, distinct) // distinct
            with_copies = " with their copies" if copies else ""
            how = f"short runs of rows{with_copies}, since consecutive rows are much alike"
    if not how:
        return counted_folds(data.labels, count, data.seed, shuffle=None), []

    if count > groups.max() + 1:
        raise ValueError(
            f"the rows form only {groups.max() + 1} {how}; ask for no more --folds than that, "
            "or give --shuffle for plain ones"
        )
    pairs, _ = counted_folds(data.labels, count, data.seed, shuffle=None, groups=groups)
    note = f"the folds are {how}; --groups, --no-shuffle and --shuffle make others"
    return Folds(pairs, how), [note]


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


# ------------------------------------------------------------------------------------- Subjects
#
# Two rows of one subject agree in some columns, such as the sex of a patient. Cohen's kappa says
# how far beyond chance: (agreement - chance) / (1 - chance), which is 1 if they always agree.

_FEWEST_SUBJECTS = 20  # a column with fewer values is an ordinary category
_ROWS_PER_SUBJECT = 1.5  # on average, at least
_LARGEST_SUBJECT = 0.1  # of the rows: it must fit one of ten folds
_FIXED = 0.98  # the kappa of a column that does not change within a subject, but for slips
_FIXED_COLUMNS = 2  # one is not enough: an age fixes an age band
_LEAKING = 0.6  # the kappa of a target that a subject's other rows give away
_NEARLY_ALWAYS = 0.9  # a column that agrees so often by chance says nothing
_MOST_PAIRS = 2000  # of rows: they give a kappa near 1 to about 0.005


def _subjects(data: Data) -> tuple[str, Array] | None:
    """The column that names subjects, and each row's. Of several, the one with the fewest."""
    shuffled = np.random.default_rng(0).permutation(len(data.cells))
    codes = class_codes(data.labels)
    chance_of_targets = _chance(codes[shuffled[:_MOST_PAIRS]])
    chance_of_features = _chance(data.cells[shuffled[:_MOST_PAIRS]])

    found = []
    for j, (name, values) in enumerate(data.features.items()):
        x = data.cells[:, j]
        if values and None in values:
            x = np.where(x == values.index(None), np.nan, x)  # a gap names nobody
        if not (subjects := _count_of_subjects(x)):
            continue
        pairs = _pairs_with_one_value(x, shuffled)
        of_targets = _kappa(codes, pairs, chance_of_targets)
        if of_targets.max() < _LEAKING:
            continue
        of_others = np.delete(_kappa(data.cells, pairs, chance_of_features), j)
        if np.count_nonzero(np.r_[of_targets, of_others] > _FIXED) >= _FIXED_COLUMNS:
            found.append((subjects, name, x))
    if not found:
        return None
    _, name, x = min(found)
    alone = np.arange(len(x)) + 0.5  # for a row with a gap, a value that no other row has
    return name, codes_of(np.where(np.isnan(x), alone, x).tolist())


def _count_of_subjects(x: Array) -> int:
    """The column's distinct values, if they are such as could name subjects; else 0."""
    known = x[~np.isnan(x)]
    if (known != known.round()).any():
        return 0
    _, sizes = np.unique(known, return_counts=True)
    if len(sizes) < _FEWEST_SUBJECTS or sizes.mean() < _ROWS_PER_SUBJECT:
        return 0
    return len(sizes) if sizes.max() <= _LARGEST_SUBJECT * len(x) else 0


def _pairs_with_one_value(x: Array, shuffled: Array) -> Array:
    """(2, pairs): random pairs of rows that are equal in x."""
    rows = shuffled[np.argsort(x[shuffled])]
    firsts = np.flatnonzero(np.diff(x[rows]) == 0)
    firsts = firsts[:: len(firsts) // _MOST_PAIRS + 1]
    return rows[[firsts, firsts + 1]]


def _chance(table: Array) -> Array:
    """How often two random rows agree, in each column."""
    m = len(table)
    sizes = (np.unique(column, return_counts=True)[1] for column in table.T)
    return np.array([own @ (own - 1) for own in sizes]) / (m * (m - 1))


def _kappa(table: Array, pairs: Array, chance: Array) -> Array:
    first, second = table[pairs]
    agreement = ((first == second) | (np.isnan(first) & np.isnan(second))).mean(axis=0)
    kappa = np.zeros(len(chance))
    return np.divide(agreement - chance, 1 - chance, out=kappa, where=chance < _NEARLY_ALWAYS)


# --------------------------------------------------------------------------------------- Copies

_SURPLUS_COPIES = 0.1  # of the test rows: fewer can flatter a score by little
_DEVIATIONS = 2  # standard ones, by which two counts often differ by chance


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
    are_copies = is_beyond_chance and len(np.unique(left + right)) >= FOLDS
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
    kinds_in_two_folds = kind[fold_of != fold_of[first][kind]]
    return int(np.isin(kind[fold_of >= 0], kinds_in_two_folds).sum())


# -------------------------------------------------------------------------------- Rows in order

_LAG = 10  # rows: within a small class, but further than one subject's rows often run
_NEARER = 0.75  # of the rows: independent ones give 0.5. This and the lag did best on 475 tables
_CHANGING = 1 / 3  # of the rows: a target that changes on fewer may be what the file is sorted by
_PARTED = 0.25  # of the rows, from the next: folds that part fewer are made of runs already
_FEWEST_COMPARED = 20  # rows: fewer can be nearer by chance
_MOST_COMPARED = 10_000  # rows: they give the share to about 0.01


def _parts_rows_in_order(data: Data, fold_of: Array) -> bool:
    """Whether most rows that the folds part from the next are nearer to it than to a later one.

    In a file that is sorted by class, the next row is nearer merely because it is of the same
    class. So the later row must be of that class too.
    """
    m = len(fold_of)
    rows = np.flatnonzero(np.diff(fold_of[:-_LAG]))
    if len(rows) < _PARTED * m:
        return False
    for y in data.labels.T:
        if np.count_nonzero(y[1:] != y[:-1]) < _CHANGING * m:
            rows = rows[y[rows] == y[rows + _LAG]]
    if len(rows) < _FEWEST_COMPARED:
        return False

    rows = rows[:: len(rows) // _MOST_COMPARED + 1]
    distances = np.zeros((2, len(rows)))
    for values, x in zip(data.features.values(), data.cells.T, strict=True):
        if values is not None:
            x = codes_of(x.tolist())  # as first seen, so that a sorted category rises
        steps = np.nan_to_num(x[[rows + 1, rows + _LAG]] - x[rows])
        if (steps >= 0).all() or (steps <= 0).all():
            continue  # a column by which the file is sorted says nothing of the others
        distances += abs(steps) / (np.nanmax(x) - np.nanmin(x)) if values is None else steps != 0
    to_the_next, further_on = distances
    nearer = (np.sign(further_on - to_the_next) + 1) / 2  # a tie counts as half
    return nearer.mean() > _NEARER
