"""The folds that the user, the file or a column of it gives. `seem_folds` makes them."""

import numpy as np
from numpy import ndarray as Array

from seem import codes_of
from seem_folds import FOLDS, Dealing, Folds, folds_of_groups, folds_of_rows, numbered_folds
from seem_folds import Fold as Fold  # stored pickles look for `Fold` and `Folds` in this module
from seem_io.columns import Categories, Columns
from seem_io.features import MAX_VALUES
from seem_io.identifiers import IDENTIFIER_SHARE
from seem_io.labels import check_look_alikes
from seem_io.options import Options, Roles
from seem_io.table import is_whole, number


def chosen_folds(file: Columns, roles: Roles, options: Options, Y: Array) -> Folds | None:
    """None if nothing but their count was chosen."""
    _check_that_they_agree(roles, options)
    if roles.fold:
        return _assigned_folds(file.with_its_index(), roles.fold)
    if roles.group:
        groups = _groups(file.with_its_index(), roles.group)
        count = count_of_folds(options, groups.max() + 1)
        return folds_of_groups(Y, count, options.seed, options.dealing, groups, roles.group)
    asks_for_others = options.dealing is Dealing.RUNS or is_whole(options.folds)
    if file.table.folds and not asks_for_others:
        return _own_folds(file)
    if options.dealing is Dealing.EVEN or is_too_short(file, options):
        return None
    return folds_of_rows(Y, count_of_folds(options), options.seed, options.dealing)


def _check_that_they_agree(roles: Roles, options: Options) -> None:
    has_test_rows = options.test is not None
    if has_test_rows and options.folds is not None:
        raise ValueError("--test gives the one fold; leave out --folds (a column goes to --drop)")
    are_given = has_test_rows or roles.fold
    are_to_be_made = roles.group or options.dealing is Dealing.RUNS
    if are_given and are_to_be_made:
        giver = "--folds" if roles.fold else "--test"
        raise ValueError(f"{giver} gives the folds; leave out --groups and --no-shuffle")


def count_of_folds(options: Options, groups: int = FOLDS) -> int:
    """As given; or else ten, or one for each of fewer groups."""
    if is_whole(options.folds):
        return int(str(options.folds))
    return int(np.clip(groups, 2, FOLDS))  # a lone group is then refused, as too few for two folds


def is_too_short(file: Columns, options: Options) -> bool:
    """For the usual ten folds, if no count was given. It can still be learnt from."""
    return len(file.rows) < FOLDS and not is_whole(options.folds)


def _groups(file: Columns, name: str) -> Array:
    column = _without_gaps(file, name, "group")
    check_look_alikes(file, name, column, is_target=False)
    if len(column.values) > IDENTIFIER_SHARE * len(column.codes):
        file.table.notes.add(
            f"{name!r} makes {len(column.values):,} groups of {len(column.codes):,} rows, so it "
            "keeps hardly any together; give --groups the column that a subject's rows share"
        )
    return codes_of(column.codes.tolist())


def _assigned_folds(file: Columns, column: str) -> Folds:
    values, codes = _without_gaps(file, column, "fold")
    if not 2 <= len(values) <= MAX_VALUES:
        raise ValueError(f"--folds: column {column!r} must hold from 2 to {MAX_VALUES:,} values")
    order = np.argsort([number(value) for value in values], kind="stable")  # 2 before 10
    fold_of_value = order.argsort()
    return numbered_folds(fold_of_value[codes], f"the folds in column {column}")


def _own_folds(file: Columns) -> Folds:
    """The file's pairs, without the rows that were left out."""

    def labelled(rows: Array) -> Array:
        kept = rows[np.isin(rows, file.rows)]
        return file.rows.searchsorted(kept)  # numbered among those that are left

    pairs = [(labelled(train), labelled(test)) for train, test in file.table.folds]
    return Folds(pairs, "the file's own folds")


def _without_gaps(file: Columns, name: str, meaning: str) -> Categories:
    column = file.categories(name)
    if None in column.values:
        where = file.place(column.is_gap(), name)
        raise ValueError(f"{where}: the {meaning} is missing; give every row one")
    return column
