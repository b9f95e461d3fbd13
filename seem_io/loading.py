"""`load`, which takes the other modules in turn."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from seem import check_count
from seem_io.columns import Columns
from seem_io.data import Data
from seem_io.encoding import SCALES
from seem_io.features import read_features
from seem_io.folds import chosen_folds, count_of_folds
from seem_io.formats import Reading, inputs_of
from seem_io.labels import labelled, read_labels
from seem_io.messages import about, listed
from seem_io.odd_numbers import features_to_rank
from seem_io.options import Names, Options, Roles, choose_roles, find, split, wanted_by
from seem_io.related import folds_for_related_rows, notes_on_folds
from seem_io.table import trim

_ONE_CLASS = "the target {} has one class, so it is always right and lifts every score; --drop it"


def load(
    path: str | os.PathLike,
    targets: Names = None,
    *,
    nominal: Names = None,
    drop: Names = None,
    folds: int | str | None = None,
    missing: Names = None,
    scale: str | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    test: str | os.PathLike | None = None,
    keep: Names = None,
    header: int | None = None,
    groups: str | None = None,
    shuffle: bool | None = None,
    blank: str | None = None,
    numeric: Names = None,
    labelled_only: bool = False,
) -> Data:
    """Read a CSV, ARFF or .mat file. The arguments are the command line's options."""
    arguments = locals()
    options = Options(*(arguments[name] for name in Options._fields))
    return load_to_score(Path(path), options)


def load_to_fit(path: Path, options: Options) -> Data:
    """The rows alone, without folds or the notes that concern a score."""
    with about(path):
        data, file, _ = _read(path, options)
    data.labels = file.table.typed_labels(data.labels)
    return data


def load_to_score(path: Path, options: Options) -> Data:
    with about(path):
        if options.test is not None and options.folds is not None:
            raise ValueError("--test gives the one fold; leave out --folds, and --drop its column")
        data, file, roles = _read(path, options)
        if (options.test is not None or roles.fold) and (roles.group or not data.shuffle):
            giver = "--folds" if roles.fold else "--test"
            raise ValueError(f"{giver} gives the folds; leave out --groups and --no-shuffle")
        data.made_folds = chosen_folds(file, roles, options)
    for name, y in zip(roles.targets, data.labels.T, strict=True):
        if (y == y[0]).all():
            file.table.notes.add(_ONE_CLASS, repr(name))
    data.notes = list(file.table.notes)

    if options.test is not None:
        as_written = [name for name in roles.targets if file.is_said_to_be_nominal(name)]
        data = data.with_test_rows(Path(options.test), as_written)
    if data.made_folds is not None:
        data.notes += notes_on_folds(data)
    elif (count := count_of_folds(file, options)) is not None:
        with about(path):
            data.made_folds, notes = folds_for_related_rows(data, count)
        data.notes += notes
    data.labels = file.table.typed_labels(data.labels)
    return data


def _read(path: Path, options: Options) -> tuple[Data, Columns, Roles]:
    reading = _reading(options)
    file = reading.open(path, wanted_by(options))
    table = file.table
    nominal = find(table, "--nominal", options.nominal)
    numeric = find(table, "--numeric", options.numeric)
    if both := sorted(set(nominal) & set(numeric)):
        raise ValueError(f"--nominal and --numeric both name {listed(both)}; choose one")
    roles = choose_roles(table, options, nominal + numeric)

    file = replace(file, nominal=set(nominal), numeric=set(numeric))
    file = labelled(file, roles.targets, reading.blank, reading.labelled_only)
    labels = read_labels(file, roles.targets)
    features = read_features(file, roles, labels)
    scale = "none" if table.is_scaled and options.scale != "rank" else options.scale
    ranked = features_to_rank(file, features, scale)
    data = Data(
        path=path,
        name=path.stem,
        inputs=inputs_of(path),
        cells=features.cells,
        features=features.values,
        labels=labels,
        target_names=roles.targets,
        rows=file.rows + 1,
        scale=scale or "range",
        notes=list(table.notes),
        reading=reading,
        seed=options.seed,
        shuffle=options.shuffle is None or options.shuffle,
        ranked=ranked,
        forms=features.forms,
    )
    return data, file, roles


def _reading(options: Options) -> Reading:
    """From the options that can be checked before the file is opened."""
    if options.scale not in (None, *SCALES):
        raise ValueError(f"scale must be one of {listed(SCALES)}, not {options.scale!r}")
    if options.header is not None:
        check_count("header", options.header)
    blank = None if options.blank is None else trim(str(options.blank))
    if blank == "":
        raise ValueError("--blank needs a word for the class, such as none")
    if blank and options.labelled_only:
        raise ValueError("--blank keeps the rows that --labelled-only leaves out; choose one")
    missing = None if options.missing is None else split(options.missing)
    return Reading(options.encoding, missing, options.header, blank, options.labelled_only)
