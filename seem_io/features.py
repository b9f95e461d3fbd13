"""The features, and what is odd in each. `identifiers` says which columns are left out."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array

from seem import precedence
from seem_io.columns import MOST_VALUES, Categories, Columns
from seem_io.dates import Dates, looks_like_a_date
from seem_io.identifiers import Id, are_row_numbers, differs_on_most_rows, named_id
from seem_io.labels import check_look_alikes
from seem_io.messages import listed
from seem_io.numeric import Form, Numbers, filled_cells, note_odd_cells, numbers_unless_categories
from seem_io.subjects import LazySearch
from seem_io.table import are_too_many

MAX_VALUES = 1000  # in place of MOST_VALUES, for a feature that is said to be nominal
_CONVERTED = "read as numbers, unless --nominal names them: {}"
_COMMONEST = "kept only the commonest values of {}; --nominal keeps up to 1,000"
_NUMBERS_ROWS = (
    "left out {}, as numbering the rows or subjects; if it is a measurement, give it to --numeric"
)
_NAMES_ROWS = "left out {}, as naming the rows or subjects; to learn from it, give it to --nominal"
_DATES_LEFT_OUT = "left out {}, as dates or times that we cannot read; write 2024-03-01 09:30"
_DATES_AS_CATEGORIES = (
    "made categories of {}; if they are dates or times that we cannot read, write 2024-03-01 09:30"
)


@dataclass(repr=False, eq=False)
class Features:
    features: dict[str, Any]  # each feature's values, or None if it is numeric
    cells: Array  # (m, features): a number or NaN; for a category, an index into its values
    forms: dict[str, Form]  # of the numeric ones: how they are written
    strays: dict[str, list[str]]  # the commonest words that were gaps among them
    rare_strays: dict[str, float]  # and the share of their filled cells that had other strays
    most_values: dict[str, int]  # of the nominal ones: how many values may get a one-hot column
    ranked: set[str]  # those that are scaled by rank, whatever `scale` is
    keeps_range: bool  # whether each of those is in X a second time, by range
    scale: str
    holds_numbers: bool  # whether a number that is scaled by range is held near that range
    flags_gaps: bool  # whether a numeric one that has gaps gets a 0/1 column for them
    ignores_case: bool  # whether a new cell may have a known value in another letter case


def read_features(
    file: Columns, names: list[str], scale: str | None, search: LazySearch
) -> Features:
    m = len(file.rows)
    found = Features(
        features={},
        cells=np.empty((m, len(names)), order="F"),
        forms={},
        strays={},
        rare_strays={},
        most_values={},
        ranked=set(),
        keeps_range=True,
        scale=scale or "range",
        holds_numbers=True,
        flags_gaps=True,
        ignores_case=True,
    )
    widths: Counter[str] = Counter()  # each feature's columns in X
    width_of_X = 0
    for name in names:
        widths[name] = _add(found, file, name, scale, search)
        width_of_X += widths[name]
        if are_too_many(m * width_of_X):
            raise _too_wide(m, widths)
    if not found.features:
        reasons = "; ".join(file.table.notes)
        raise ValueError(f"no feature is left: {reasons}")
    found.cells = found.cells[:, : len(found.features)]
    return found


def _too_wide(m: int, widths: Counter[str]) -> ValueError:
    widest = [f"{name!r} ({width:,})" for name, width in widths.most_common(5)]
    return ValueError(
        f"X would have {m:,} rows by {widths.total():,} columns or more, over the limit of 2^30 "
        f"cells; the widest features so far are {listed(widest, show=str)}; give such ones to "
        "--drop, or use fewer rows"
    )


def _add(to: Features, file: Columns, name: str, scale: str | None, search: LazySearch) -> int:
    """Add a feature, unless it is left out. The result is its width in X."""
    has_a_given_type = name in file.numeric or file.is_said_to_be_nominal(name)
    an_id = None if has_a_given_type else named_id(file, name)
    is_a_small_study = an_id is Id.OF_A_SMALL_STUDY and search().finds_a_small_study(name)
    if an_id is None:
        if numbers := numbers_unless_categories(file, name):
            return _add_numbers(to, file, name, numbers, scale)
    elif an_id is Id.TO_LEAVE_OUT or is_a_small_study:
        file.table.notes.add(_NAMES_ROWS, repr(name))
        return 0
    return _add_categories(to, file, name)


def _add_numbers(to: Features, file: Columns, name: str, numbers: Numbers, scale: Any) -> int:
    if name not in file.numeric and are_row_numbers(numbers, file, name):
        file.table.notes.add(_NUMBERS_ROWS, repr(name))
        return 0
    x, form, strays, *_ = numbers
    note_odd_cells(numbers, file, name)
    if not form.is_plain:
        file.table.notes.add(_CONVERTED, f"{name!r} (a {form})")
    elif file.marks.may_part_a_list(form):
        file.table.notes.add(_CONVERTED, f"{name!r} (a number with a decimal comma: 2,5 is 2.5)")
    needs_ranks = _needs_ranks(file, name, numbers, scale)
    if needs_ranks:
        to.ranked.add(name)

    commonest = dict(strays.most_common(MOST_VALUES))
    if rare := strays.total() - sum(commonest.values()):
        to.rare_strays[name] = float(rare / filled_cells(file, name))
    to.strays[name] = list(commonest)
    to.forms[name] = form
    to.cells[:, len(to.features)] = x
    to.features[name] = None
    flags = int(np.isnan(x).any())
    return 1 + int(needs_ranks) + flags


def _add_categories(to: Features, file: Columns, name: str) -> int:
    column = file.categories(name)
    if file.is_said_to_be_nominal(name):
        most = MAX_VALUES
    elif differs_on_most_rows(column):
        why = _DATES_LEFT_OUT if _look_like_dates(column) else _NAMES_ROWS
        file.table.notes.add(why, repr(name))
        return 0
    else:
        most = MOST_VALUES
        check_look_alikes(file, name, column, is_target=False)
        if _are_dates_in_no_known_form(column):
            file.table.notes.add(_DATES_AS_CATEGORIES, repr(name))

    values, codes = column
    if len(values) > most:
        file.table.notes.add(_COMMONEST, f"{name!r} ({most:,} of {len(values):,})")
        order = commonest_first(codes)  # so that an encoder can store just the start of the list
        values = [values[code] for code in order]
        codes = order.argsort()[codes]
    to.most_values[name] = most
    to.cells[:, len(to.features)] = codes
    to.features[name] = values
    return min(len(values), most)


def _look_like_dates(column: Categories) -> bool:
    values = list(filter(None, column.values))
    return sum(map(looks_like_a_date, values)) > len(values) / 2


def _are_dates_in_no_known_form(column: Categories) -> bool:
    """Those that mostly do read, if only in two orders, have had their note from `numeric`."""
    if not _look_like_dates(column):
        return False
    values = list(filter(None, column.values))
    seconds = Dates().read(values).x
    return bool(np.isnan(seconds).mean() >= 0.5)


def commonest_first(codes: Array) -> Array:
    """The distinct codes. Of equally common ones, the first seen comes first."""
    distinct = np.unique(codes)
    return distinct[np.argsort(-precedence(codes)[distinct])]


# --------------------------------------------------- Numbers that scaling by range would spoil

_RANKED = (
    "scaled by rank as well as by range, since far-out cells would flatten the rest: {}; "
    "see --missing, --scale"
)
_FLAT = (
    "far-out cells flatten the rest of {}; if they mean a gap, list them in --missing; "
    "if they are right, the default scaling keeps them far out, and adds ranks for the rest"
)
_CONSTANT = "{} is almost constant; if only rounding varies it, give it to --drop"
_BULK = 0.9  # the share of a column's values that shows its usual range
_FLATTENED = 8  # a greater squeeze of that range gets ranks; -999 squeezes ages about 15-fold
_ROUNDING = 1e-6  # of a sum in float32


def _needs_ranks(file: Columns, name: str, numbers: Numbers, scale: str | None) -> bool:
    """Whether far-out cells would flatten it, unless a scale was chosen. An odd one gets a note."""
    values = np.unique(numbers.read)
    if len(values) < 2:
        return False
    if np.ptp(values) < min(1, _ROUNDING * abs(values).max()):
        file.table.notes.add(_CONSTANT, repr(name))
        return False
    far = _far_out(values)
    if far is None or scale not in (None, "range"):
        return False
    instance = f"{name!r} ({numbers.form.written(far)} in {file.place(numbers.x == far)})"
    file.table.notes.add(_FLAT if scale else _RANKED, instance)
    return scale is None


def _far_out(values: Array) -> float | None:
    """The first or last of these sorted values, if it flattens the bulk of them."""
    n = len(values)
    bulk = min(int(_BULK * n), n - 2)  # so that two values can lie outside it
    bulk = max(bulk, 2)
    ranges = values[bulk - 1 :] - values[: n - bulk + 1]  # of each run of that many values
    if ranges.min() * _FLATTENED >= np.ptp(values):
        return None
    bulk_is_high = values[ranges.argmin()] - values[0] > np.ptp(values) / 2
    return values[0] if bulk_is_high else values[-1]
