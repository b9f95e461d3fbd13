"""The targets: which rows have their labels, and those labels' limits and checks."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import replace

import numpy as np
from numpy import ndarray as Array

from seem_io.columns import Categories, Columns
from seem_io.matching import matched
from seem_io.messages import listed, quoted_if_odd
from seem_io.table import DIGIT, NUMBER, number

_MAX_CLASSES = 100  # a target with more is a measure
_MOST_LEFT_OUT = 0.1  # of the rows: more blanks are no accident, and the rest are no fair sample
_SMALLEST_CLASS = 10  # rows: a smaller one can lose half of them to a few stray blanks
_CLASH = "{}; they are read as two values"
_LEADING_ZEROS = re.compile(r"^0+(?=\d+$)")  # of a code, such as 007; not the last one of 000
_ODD_LABEL = (
    "read {} as a class, though the rest are numbers; if it means a gap, list it in --missing"
)
_SINGLE = "a class has one row only; if that row is not data, delete it or see --header: {}"


def labelled(file: Columns, targets: list[str], blank: str | None, labelled_only: bool) -> Columns:
    """The rows that have all these labels. With `blank`, a missing label is that class."""
    columns = {name: file.as_written(name) for name in targets}
    gaps = {name: column.is_gap() for name, column in columns.items()}
    lacking = np.any(list(gaps.values()), axis=0)
    if not lacking.any():
        return file
    counts = [f"{own.sum():,} in {name!r}" for name, own in gaps.items() if own.any()]
    by_target = listed(counts, show=str)
    if blank is not None:
        file.table.notes.add(f"read missing labels as the class {blank!r}: {by_target}")
        return replace(file, blank=dict.fromkeys(targets, blank))

    if lacking.all():
        raise ValueError(
            f"all {len(lacking)} rows have a missing label in {listed(targets)}; if a gap is a "
            "class, give --blank WORD; rows without labels go to --predict"
        )
    rows = f"{lacking.sum()} of {len(lacking)} rows with a missing label ({by_target})"
    lost = _lost_classes(columns, lacking)
    if not labelled_only and (lost or lacking.mean() > _MOST_LEFT_OUT):
        cost = f"most of {listed(lost, 6, str)}" if lost else "too many"
        raise ValueError(
            f"leaving out the {rows} would lose {cost}; if a gap is a class, such as none, give "
            "--blank WORD; to use the other rows alone, give --labelled-only"
        )
    file.table.notes.add(
        f"left out {rows}, from {file.place(lacking)}; if a gap is a class, give --blank WORD"
    )
    return replace(file, rows=file.rows[~lacking])


def _lost_classes(columns: dict[str, Categories], lacking: Array) -> list[str]:
    """Those that have over half of their rows among the ones that lack a label."""
    lost = []
    for name, (classes, codes) in columns.items():
        sizes = np.bincount(codes)
        losses = np.bincount(codes, weights=lacking)
        is_lost = (sizes >= _SMALLEST_CLASS) & (losses > sizes / 2)
        for c in np.flatnonzero(is_lost):
            if classes[c] is not None:
                lost.append(f"{quoted_if_odd(name)} = {classes[c]!r}")
    return lost


def read_labels(file: Columns, targets: list[str]) -> Array:
    """The (m, q) labels, as text."""
    Y = []
    lone_labels = defaultdict(list)  # by row: it may be units, totals or a slip
    for name in targets:
        column = file.categories(name)
        _check_target(file, name, column)
        Y.append(column.as_text())
        if file.table.may_hold_totals:
            sizes = np.bincount(column.codes)
            for c in np.flatnonzero(sizes == 1):
                (row,) = file.rows[column.codes == c]
                lone_labels[row].append(f"{name} = {column.values[c]!r}")
    oddest_first = sorted(lone_labels, key=lambda row: (-len(lone_labels[row]), row))
    for row in oddest_first:
        labels = listed(lone_labels[row], 4, str)
        file.table.notes.add(_SINGLE, f"{file.table.place(row)} has {labels}")
    return np.column_stack(Y)


def read_labels_like(file: Columns, targets: list[str]) -> Array:
    """A second file's labels, in the first one's spellings."""
    Y = []
    for name in targets:
        column = matched(file, name)
        if not file.is_said_to_be_nominal(name):
            check_look_alikes(file, name, column, is_target=True)
        Y.append(column.as_text())
    return np.column_stack(Y)


def _check_target(file: Columns, name: str, column: Categories) -> None:
    classes, codes = column
    if len(classes) > _MAX_CLASSES:
        raise ValueError(
            f"the target {name!r} has {len(classes):,} classes, over the limit of "
            f"{_MAX_CLASSES}; it is probably continuous: bin it, or choose other --targets"
        )
    if file.is_said_to_be_nominal(name):
        return
    check_look_alikes(file, name, column, is_target=True)
    if word := _only_word_among_numbers(classes, file.blank.get(name)):
        file.table.notes.add(_ODD_LABEL, f"{word!r} in {name!r}")
    is_fraction = np.array([number(label) % 1 > 0 for label in classes])
    if is_fraction.any() and len(classes) > len(codes) / 2:
        raise ValueError(
            f"{file.place(is_fraction[codes], name)}: the labels look continuous; bin them, "
            f"or keep them as they are with --nominal {name!r}"
        )


def _only_word_among_numbers(classes: list[str], blank: str | None) -> str | None:
    """Or sign: SAS and Stata write . for a gap. But 3+ is a class, and so is the user's `blank`."""
    written = set(classes) - {blank}
    numbers = set(filter(NUMBER.fullmatch, written))
    others = written - numbers
    if len(others) != 1 or not numbers:
        return None
    (other,) = others
    return None if DIGIT.search(other) else other


def check_look_alikes(file: Columns, name: str, column: Categories, is_target: bool) -> None:
    """Values that may be one, typed in two ways. Labels are refused, unless they are codes."""
    values, codes = column
    counts = np.bincount(codes, minlength=len(values))
    first_row = np.full(len(values), len(codes))
    np.minimum.at(first_row, codes, np.arange(len(codes)))
    first_with_look: dict[str, int] = {}
    for i, value in enumerate(filter(None, values)):  # a gap is last
        other = first_with_look.setdefault(_look_of(value), i)
        if other == i or not counts[[i, other]].any():  # then both are another file's
            continue
        rare, common = sorted([i, other], key=counts.item)
        if not counts[rare]:
            rare, common = common, rare  # so that the place is in this file
        a, b = values[rare], values[common]
        how = "letter case" if a.casefold() == b.casefold() else "how they are typed"
        place = file.table.place(file.rows[first_row[rare]], name)
        clash = f"{place}: {a!r} and {b!r} differ only in {how}"
        if is_target and not value.isdecimal():
            raise ValueError(f"{clash}; spell them alike, or keep them with --nominal {name!r}")
        file.table.notes.add(_CLASH, clash)


def _look_of(value: str) -> str:
    """Without its letter case, extra spaces and last full stop; or a code's leading zeros."""
    words = unicodedata.normalize("NFKC", value).casefold().split()
    look = " ".join(words).rstrip(".")
    return _LEADING_ZEROS.sub("", look)
