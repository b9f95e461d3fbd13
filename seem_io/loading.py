"""`load`, which takes the other modules in turn."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from seem import check_count
from seem_io.columns import Columns
from seem_io.data import Data, Reading
from seem_io.encoding import SCALES
from seem_io.features import read_features, read_labels
from seem_io.folds import FOLDS, Folds, assigned_folds, counted_folds, grouped_folds, own_folds
from seem_io.mat_file import MatTable
from seem_io.messages import about, listed
from seem_io.notes import note_odd_numbers, note_order, note_repeats, unseen_labels
from seem_io.options import Names, Roles, choose_roles, find, is_whole, split, wanted_by


def load(
    path: str | os.PathLike,
    targets: Names = None,
    *,
    nominal: Names = None,
    drop: Names = None,
    folds: int | str | None = None,
    missing: Names = None,
    scale: str = "range",
    encoding: str = "utf-8",
    seed: int = 0,
    test: str | os.PathLike | None = None,
    keep: Names = None,
    header: int | None = None,
    groups: str | None = None,
    shuffle: bool = True,
) -> Data:
    """Read a CSV, ARFF or .mat file. The arguments are the command line's options."""
    path = Path(path)
    reading = Reading(encoding, None if missing is None else split(missing), header)
    with about(path):
        if scale not in SCALES:
            raise ValueError(f"scale must be one of {listed(SCALES)}, not {scale!r}")
        if header is not None:
            check_count("header", header)
        if test is not None and folds is not None:
            raise ValueError("--test gives the one fold; leave out --folds, and --drop its column")
        file = reading.open(path, wanted_by(targets, [nominal, drop, keep, groups]))
        table = file.table

        roles = choose_roles(table, targets, drop, keep, folds, groups)
        if (test is not None or roles.fold) and (roles.group or not shuffle):
            giver = "--folds" if roles.fold else "--test"
            raise ValueError(f"{giver} gives the folds; leave out --groups and --no-shuffle")
        file = replace(file, nominal=find(table, "--nominal", nominal))
        file = file.labelled(roles.targets)
        Y = read_labels(file, roles.targets)
        features = read_features(file, roles.features)
        made_folds = _folds(file, roles, folds, seed, shuffle)

        if isinstance(table, MatTable) and table.scaled and scale == "range":
            scale = "none"
        note_odd_numbers(file, features, scaled_by_range=scale == "range")
        if not roles.group:
            note_repeats(file, features.cells, Y)
        if shuffle and not roles.group and test is None:
            note_order(file, features, made_folds)

    data = Data(
        path=path,
        name=path.stem,
        inputs=[path.resolve()],
        cells=features.cells,
        features=features.values,
        Y=Y,
        target_names=roles.targets,
        rows=file.rows + 1,
        scale=scale,
        notes=list(table.notes),
        reading=reading,
        seed=seed,
        shuffle=shuffle,
        made_folds=made_folds,
    )
    if test is not None:
        as_written = [name for name in roles.targets if file.is_said_to_be_nominal(name)]
        data = data.with_test_rows(Path(test), as_written)
    if data.only_fold is not None:
        data.notes += unseen_labels(data.Y, data.target_names, *data.only_fold)
    if isinstance(table, MatTable) and all(map(is_whole, np.unique(data.Y))):
        data.Y = data.Y.astype(np.int64)  # a .mat file holds numbers, not text
    return data


def _folds(
    file: Columns, roles: Roles, folds: int | str | None, seed: int, shuffle: bool
) -> Folds | None:
    """Those that the options or the file ask for; None for the usual ten."""
    count = int(str(folds)) if is_whole(folds) else FOLDS
    if roles.fold:
        return assigned_folds(file, roles.fold)
    if roles.group:
        return grouped_folds(file, roles.group, count, seed, shuffle)
    if is_whole(folds):
        return counted_folds(len(file.rows), count, seed, shuffle)
    if isinstance(file.table, MatTable) and file.table.folds and shuffle:
        return own_folds(file, file.table.folds)
    return None
