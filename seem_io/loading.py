"""`load`, which takes the other modules in turn."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from seem import check_count
from seem_io.columns import Columns
from seem_io.data import Data
from seem_io.encoding import SCALES
from seem_io.features import read_features
from seem_io.folds import chosen_folds, is_too_short
from seem_io.formats import Reading, as_source, inputs_of
from seem_io.labels import labelled, read_labels
from seem_io.messages import about, listed, name_of, worded_for
from seem_io.options import Names, Options, Roles, choose_roles, expected_by, find, split
from seem_io.related import folds_for_related_rows, notes_on_folds, notes_on_parted_ids
from seem_io.subjects import LazySearch, Search
from seem_io.table import trim

_ONE_CLASS = "the target {} has one class, which lifts every score; give it to --drop"
_TWICE = "a name is used twice, so {}"


def load(
    path: Any,
    targets: Names = None,
    *,
    nominal: Names = None,
    drop: Names = None,
    folds: int | str | None = None,
    missing: Names = None,
    scale: str | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    test: Any = None,
    header: int | None = None,
    groups: str | None = None,
    shuffle: bool | None = None,
    blank: str | None = None,
    numeric: Names = None,
    labelled_only: bool = False,
) -> Data:
    """Read a CSV, ARFF or .mat file; or a pandas, polars or Arrow table, or a dict of columns.

    `test` is any of those too. The arguments are the command line's options.
    """
    options = Options(
        targets=targets,
        nominal=nominal,
        numeric=numeric,
        drop=drop,
        folds=folds,
        groups=groups,
        shuffle=shuffle,
        seed=seed,
        test=test,
        missing=missing,
        blank=blank,
        labelled_only=labelled_only,
        scale=scale,
        encoding=encoding,
        header=header,
    )
    return load_with(as_source(path), options)


def load_with(source: Any, options: Options, to_score: bool = True) -> Data:
    """Unless it is `to_score`, the data gets no folds, and no notes that concern a score."""
    with about(source):
        data, file, roles, search = _read(source, options)
    if to_score:
        data = _with_folds(data, file, roles, search, source, options)
    data.notes = [worded_for(source, note) for note in data.notes]
    data.labels = file.table.typed_labels(data.labels, data.target_names)
    return data


def _with_folds(
    data: Data, file: Columns, roles: Roles, search: LazySearch, source: Any, options: Options
) -> Data:
    with about(source):
        data.made_folds = chosen_folds(file, roles, options, data.labels)
    for name, y in zip(roles.targets, data.labels.T, strict=True):
        if (y == y[0]).all():
            file.table.notes.add(_ONE_CLASS, repr(name))
    data.notes = list(file.table.notes)

    if options.test is not None:
        nominal_targets = list(filter(file.is_said_to_be_nominal, roles.targets))
        data = data.with_test_rows(as_source(options.test), nominal_targets)
    if data.made_folds is not None:
        data.notes += notes_on_folds(data)
    elif not is_too_short(file, options):
        with about(source):
            data.made_folds, notes = folds_for_related_rows(data, search(), options)
        data.notes += notes
        data.notes += notes_on_parted_ids(data, search())
    return data


def _read(source: Any, options: Options) -> tuple[Data, Columns, Roles, LazySearch]:
    reading = _reading(source, options)
    file = reading.open(source, expected_by(options))
    table = file.table
    nominal = find(table, "--nominal", options.nominal)
    numeric = find(table, "--numeric", options.numeric)
    if both := sorted(set(nominal) & set(numeric)):
        raise ValueError(f"--nominal and --numeric both name {listed(both)}; choose one")
    roles = choose_roles(table, options, nominal + numeric)

    for name in roles.features:
        written = table.twins.get(name, name)
        if written != name:
            table.notes.add(_TWICE, f"a later {written!r} is {name!r}")

    file = replace(file, nominal=set(nominal), numeric=set(numeric))
    file = labelled(file, roles.targets, reading.blank, reading.labelled_only)
    labels = read_labels(file, roles.targets)
    scale = "none" if table.is_scaled and options.scale != "rank" else options.scale
    search = cache(partial(Search, file, roles.targets, roles.dropped, labels))
    features = read_features(file, roles.features, scale, search)
    data = Data(
        path=Path(name_of(source)),
        name=source.stem if isinstance(source, Path) else "frame",
        inputs=inputs_of(source),
        labels=labels,
        target_names=roles.targets,
        rows=file.rows + 1,
        notes=list(table.notes),
        reading=reading._replace(twins=list(table.twins)),
        seed=options.seed,
        dealing=options.dealing,
        **vars(features),
    )
    return data, file, roles, search


def _reading(source: Any, options: Options) -> Reading:
    """From the options that can be checked before the file is opened."""
    if options.scale not in (None, *SCALES):
        raise ValueError(f"scale must be one of {listed(SCALES)}, not {options.scale!r}")
    if options.shuffle not in (None, True, False):
        raise ValueError(f"shuffle must be True, False or None, not {options.shuffle!r}")
    if options.header is not None:
        check_count("header", options.header)
    blank = None if options.blank is None else trim(str(options.blank))
    if blank == "":
        raise ValueError("--blank needs a word for the class, such as none")
    if blank and options.labelled_only:
        raise ValueError("--blank keeps the rows that --labelled-only leaves out; choose one")
    missing = None if options.missing is None else split(options.missing)
    return Reading(
        options.encoding,
        missing,
        options.header,
        blank,
        options.labelled_only,
        trained_on="file" if isinstance(source, Path) else "frame",
        dash_is_minus=False,
        reads_limits=True,
    )
