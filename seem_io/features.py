"""The features, and what is odd in each. A column that only names the rows is not one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array

from seem import precedence
from seem_io.amounts import PLAIN, Amounts
from seem_io.columns import MOST_VALUES, Categories, Columns
from seem_io.labels import check_look_alikes
from seem_io.messages import listed
from seem_io.numeric import Form, Numbers, numbers_unless_categories
from seem_io.table import check_size

MAX_VALUES = 1000  # in place of MOST_VALUES, for a feature that is said to be nominal
_CONVERTED = "read as numbers, unless --nominal names them: {}"
_COMMONEST = "kept only the commonest values of {}; --nominal keeps up to 1,000"
_NUMBERS_ROWS = "left out {}, as numbering the rows; if it is a measurement, give it to --numeric"
_NAMES_ROWS = "left out {}, as naming the rows; to learn from it, give it to --nominal"


@dataclass(repr=False, eq=False)
class Features:
    features: dict[str, Any]  # each feature's values, or None if it is numeric
    cells: Array  # (m, features): a number or NaN; for a category, an index into its values
    forms: dict[str, Form]  # of the numeric ones that are not plain numbers
    strays: dict[str, list[str]]  # of the numeric ones: the commonest words that were gaps
    most_values: dict[str, int]  # of the nominal ones: how many values may get a one-hot column
    ranked: set[str]  # those that are scaled by rank, whatever `scale` is
    scale: str
    is_older: bool  # than 0.6.0: only ranks bring flags for gaps, and letter case counts


def read_features(file: Columns, names: list[str], scale: str | None) -> Features:
    cells = np.empty((len(file.rows), len(names)), order="F")
    found = Features({}, cells, {}, {}, {}, set(), scale or "range", is_older=False)
    for name in names:
        if numbers := numbers_unless_categories(file, name):
            _add_numbers(found, file, name, numbers, scale)
        else:
            _add_categories(found, file, name)
    if not found.features:
        raise ValueError(
            f"no feature is left, since {listed(names)} can only name the rows; "
            "to learn from it, give it to --nominal"
        )
    widths = [len((own or [0])[: found.most_values.get(n)]) for n, own in found.features.items()]
    check_size(len(cells), sum(widths))  # of X
    found.cells = cells[:, : len(found.features)]
    return found


def _add_numbers(to: Features, file: Columns, name: str, numbers: Numbers, scale: Any) -> None:
    x, form, strays, _ = numbers
    is_a_measure = name in file.numeric or file.table.kind(name) == "duration"
    if isinstance(form, Amounts) and not form.unit and not is_a_measure and _is_a_serial_number(x):
        return file.table.notes.add(_NUMBERS_ROWS, repr(name))
    if form != PLAIN:
        to.forms[name] = form
        file.table.notes.add(_CONVERTED, f"{name!r} (a {form})")
    if _needs_ranks(file, name, x, scale):
        to.ranked.add(name)
    to.strays[name] = [word for word, _ in strays.most_common(MOST_VALUES)]
    to.cells[:, len(to.features)] = x
    to.features[name] = None


def _add_categories(to: Features, file: Columns, name: str) -> None:
    values, codes = column = file.categories(name)
    is_said = file.is_said_to_be_nominal(name)
    if not is_said:
        if _differs_on_most_rows(column):
            return file.table.notes.add(_NAMES_ROWS, repr(name))
        check_look_alikes(file, name, column, is_target=False)
    most = MAX_VALUES if is_said else MOST_VALUES
    if len(values) > most:
        file.table.notes.add(_COMMONEST, f"{name!r} ({most:,} of {len(values):,})")
        order = commonest_first(codes)  # so that an encoder can store just the start of the list
        values = [values[code] for code in order]
        codes = order.argsort()[codes]
    to.most_values[name] = most
    to.cells[:, len(to.features)] = codes
    to.features[name] = values


def commonest_first(codes: Array) -> Array:
    """The distinct codes. Of equally common ones, the first seen comes first."""
    distinct = np.unique(codes)
    return distinct[np.argsort(-precedence(codes)[distinct])]


# ------------------------------------------------------------------- Columns that name the rows

IDENTIFIER_SHARE = 0.9  # of the rows: with so many different values, a column names its rows
_FEWEST_NAMES = 10  # fewer words can all differ by chance
_FEWEST_SERIALS = 50  # and fewer numbers can be the settings of an experiment, in order
_CROWDED = 10  # ties that chance would give: a measurement then lacks them once in 20,000 tables


def _differs_on_most_rows(column: Categories) -> bool:
    distinct = len(column.values) - (None in column.values)
    filled = (~column.is_gap()).sum()
    return distinct >= _FEWEST_NAMES and distinct > IDENTIFIER_SHARE * filled


def are_distinct_and_whole(x: Array) -> bool:
    x = x[~np.isnan(x)]
    return bool((x == x.round()).all()) and len(np.unique(x)) == len(x)


def _is_a_serial_number(x: Array) -> bool:
    """Whether these are whole numbers that all differ, and that only rise, or crowd as counts do.

    Among n numbers, chance gives about n² / (4 × the steps between their quartiles) equal pairs.
    """
    x = x[~np.isnan(x)]
    if len(x) < _FEWEST_SERIALS or not are_distinct_and_whole(x):
        return False
    only_rises = (np.diff(x) > 0).all()
    low, high = np.quantile(x, [0.25, 0.75])
    steps = (high - low) / np.diff(np.sort(x)).min()
    return only_rises or len(x) ** 2 / (4 * steps) >= _CROWDED


# --------------------------------------------------- Numbers that scaling by range would spoil

_RANKED = "scaled by rank, since far-out cells would flatten the rest: {}; see --missing, --scale"
_FLAT = "far-out cells flatten the rest of {}; correct them, or leave out --scale range"
_CONSTANT = "{} is almost constant; if only rounding varies it, give it to --drop"
_BULK = 0.9  # the share of a column's values that shows its usual range
_FLATTENED = 50  # far-out cells squeeze that range by this factor, or more
_ROUNDING = 1e-6  # of a sum in float32


def _needs_ranks(file: Columns, name: str, x: Array, scale: str | None) -> bool:
    """Whether far-out cells would flatten it, unless a scale was chosen. An odd one gets a note."""
    values = np.unique(x[~np.isnan(x)])
    if len(values) < 2:
        return False
    if np.ptp(values) < min(1, _ROUNDING * abs(values).max()):
        file.table.notes.add(_CONSTANT, repr(name))
    elif scale in (None, "range") and (far := _far_out(values)) is not None:
        instance = f"{name!r} ({far:g} in {file.place(x == far)})"
        file.table.notes.add(_FLAT if scale else _RANKED, instance)
        return scale is None
    return False


def _far_out(values: Array) -> float | None:
    """The first or last of these sorted values, if it flattens the bulk of them."""
    n = len(values)
    bulk = max(2, min(n - 2, int(_BULK * n)))
    ranges = values[bulk - 1 :] - values[: n - bulk + 1]  # of each run of that many values
    if ranges.min() * _FLATTENED >= np.ptp(values):
        return None
    bulk_is_high = values[ranges.argmin()] - values[0] > np.ptp(values) / 2
    return values[0] if bulk_is_high else values[-1]
