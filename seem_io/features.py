"""The features, with their limits. A column that only names the rows is not one."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem import codes_of, cramers_v
from seem_io.amounts import PLAIN, Amounts
from seem_io.columns import Categories, Columns, Form
from seem_io.labels import check_look_alikes
from seem_io.messages import listed
from seem_io.options import Roles

MAX_VALUES = 1000  # a nominal feature with more is an identifier
_MAX_ONE_HOT = 60_000_000  # cells: the methods hold several copies, within 4 GB in all
_FEW_ONE_HOT = 100  # columns: so few grow with the file as numbers do, and have no such limit
_CONVERTED = "read as numbers, unless --nominal names them: {}"
_NAMES_ROWS = "left out {}, as naming the rows; to learn from it, give --numeric or --nominal"


class Features(NamedTuple):
    values: dict[str, list[Any] | None]  # each feature's values, or None if it is numeric
    cells: Array  # (m, features): a number or NaN; for a category, an index into its values
    forms: dict[str, Form]  # of the numeric ones that are not plain numbers


def read_features(file: Columns, roles: Roles, Y: Array) -> Features:
    values: dict[str, list[Any] | None] = {}
    forms: dict[str, Form] = {}
    cells = np.empty((len(file.rows), len(roles.features)), order="F")
    for name in roles.features:
        is_said = name in file.numeric or file.is_said_to_be_nominal(name)
        if numbers := file.numbers_unless_words(name):
            x, form = numbers
            is_bare = isinstance(form, Amounts) and not form.unit
            names_the_rows = not is_said and is_bare and _is_a_serial_number(x)
            if names_the_rows and name not in roles.kept:
                _check_unfollowed(name, x, roles.targets, Y)
            categories = None
            if form != PLAIN and not names_the_rows:
                forms[name] = form
                file.table.notes.add(_CONVERTED, f"{name!r} (a {form})")
        else:
            column = file.categories(name)
            categories, x = column
            names_the_rows = not is_said and _differs_on_most_rows(column)
            if not names_the_rows:
                _check_nominal(file, name, column)

        if not names_the_rows:
            cells[:, len(values)] = x
            values[name] = categories
        elif name not in roles.kept:
            file.table.notes.add(_NAMES_ROWS, repr(name))

    if not values:
        raise ValueError(
            f"no feature is left, since {listed(roles.features)} can only name the rows; "
            "to learn from it, give --numeric or --nominal"
        )
    _check_one_hot(len(cells), {name: len(own) for name, own in values.items() if own})
    return Features(values, cells[:, : len(values)], forms)


def _check_nominal(file: Columns, name: str, column: Categories) -> None:
    distinct = len(column.values) - (None in column.values)
    if distinct > MAX_VALUES:
        raise ValueError(
            f"the nominal feature {name!r} has {distinct:,} values, over the limit of "
            f"{MAX_VALUES:,}; if it is an ID, give it to --groups, or --drop {name!r}"
        )
    if not file.is_said_to_be_nominal(name):
        check_look_alikes(file, name, column, is_target=False)


def _check_one_hot(m: int, widths: dict[str, int]) -> None:
    one_hot = sum(widths.values())
    if one_hot > _FEW_ONE_HOT and m * one_hot > _MAX_ONE_HOT:
        widest = sorted(widths, key=lambda name: -widths[name])[:5]
        raise ValueError(
            f"{m:,} rows by {one_hot:,} one-hot columns is over the limit of "
            f"{_MAX_ONE_HOT:,} cells; use fewer rows, or --drop the columns with most values: "
            f"{listed(widest)}"
        )


# ------------------------------------------------------------------- Columns that name the rows

IDENTIFIER_SHARE = 0.9  # of the rows: with so many different values, a column names its rows
_FEWEST_NAMES = 10  # fewer words can all differ by chance
_FEWEST_SERIALS = 50  # and fewer numbers can be the settings of an experiment, in order
_COUNTER_SPAN = 1.5  # a counter spans up to this many times its rows, as some may have been deleted
_BANDS = 5  # into which a serial number is cut, to see whether the labels differ between them
_FOLLOWS = 0.1  # Cramér's V, squared: the bands explain so much of a target that follows them
_BEYOND_CHANCE = 4  # times what they explain by chance, which 3 tables in 1,000 reach at most


def _differs_on_most_rows(column: Categories) -> bool:
    distinct = len(column.values) - (None in column.values)
    filled = (~column.is_gap()).sum()
    return distinct >= _FEWEST_NAMES and distinct > IDENTIFIER_SHARE * filled


def _is_a_serial_number(x: Array) -> bool:
    """Whether these are whole numbers that all differ, and that count or only rise."""
    x = x[~np.isnan(x)]
    if len(x) < _FEWEST_SERIALS or (x != x.round()).any():
        return False
    only_rises = (np.diff(x) > 0).all()
    least_step = np.diff(np.sort(x)).min()
    counts = np.ptp(x) < _COUNTER_SPAN * len(x) * least_step
    return only_rises or counts


def _check_unfollowed(name: str, x: Array, targets: Collection[str], Y: Array) -> None:
    """If a target follows the column, it is a leak or a measurement. Only the user knows which."""
    band = x.argsort().argsort() * _BANDS // len(x)
    for target, y in zip(targets, Y.T, strict=True):
        codes = codes_of(y.tolist())
        V = cramers_v(np.column_stack([band, codes]))[0, 1]
        by_chance = max(_BANDS - 1, codes.max()) / len(x)
        if V**2 > max(_FOLLOWS, _BEYOND_CHANCE * by_chance):
            raise ValueError(
                f"column {name!r} looks like a row number, yet {target!r} follows it; if it is an "
                f"ID, give --drop {name!r}, and if it is a measurement, --numeric {name!r}"
            )
