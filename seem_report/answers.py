"""One method's answers: its labels for the rows of a new file, or its trace of one row."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_io.data import Data
from seem_io.messages import about, printable
from seem_io.options import Names, check_no_target, find, possible_names
from seem_report.results import Entry
from seem_report.running import check_sizes, show_progress
from seem_report.sources import Encoded
from seem_report.text import explanation


class Request(NamedTuple):
    """What --predict asks for."""

    path: Path  # of the new rows
    keep: Names  # their columns that are copied to the output
    proba: bool
    row: int | None  # the one to explain, counted from 1


def predictions(entry: Entry, data: Data, request: Request, say: Callable) -> tuple[list, str]:
    """The output of --predict, as a name and the cells for each column; and --explain's trace."""
    path, keep, with_probabilities, row = request
    with about(path):  # first, since this may be refused
        file, column_of = data.encode.open(path, targets=[], kept=possible_names(keep))
        kept = find(file.table, "--keep", keep)
        check_no_target("--keep", kept, data.target_names)
        cells = data.encode.cells(file, column_of)
        if row and row > len(cells):
            raise ValueError(f"--explain takes a row from 1 to {len(cells)}")
    for note in file.table.notes:
        say(f"{path}: {note}")

    train = np.arange(len(data.labels))
    fitted = _fitted(entry, data, train)
    columns = [(name, file.cells(name)) for name in kept]
    columns += zip(data.target_names, fitted.predict(cells).T, strict=True)
    if with_probabilities:
        columns += _probability_columns(fitted, cells)
    if row is None:
        return columns, ""
    title = f"Row {row} of {printable(path.name)}."
    return columns, _trace(fitted, train, cells[row - 1], title, truth=None)


def held_out_trace(entry: Entry, data: Data, row: int) -> str:
    """Of the row with that number, by a model that was fitted without its fold."""
    for train, test in data.folds:
        if row in data.rows[test]:
            i = data.rows.searchsorted(row)
            title = f"Row {row} is held out."
            return _trace(_fitted(entry, data, train), train, data.cells[i], title, data.labels[i])
    tested = data.rows[np.concatenate([test for _, test in data.folds])]
    rows = f"a labelled row from {tested.min()} to {tested.max()}"
    raise ValueError(f"{data.path}: --explain {row}: choose {rows}")


def _fitted(entry: Entry, data: Data, train: Array) -> Encoded:
    check_sizes([entry], str(data.path), len(train), len(data.target_names))
    show_progress(f"{data.name}: fitting {entry.method}")
    with about(data.path):
        fitted = Encoded(entry.model, data).fit(data.cells[train], data.labels[train])
    show_progress("")
    return fitted


def _probability_columns(fitted: Encoded, cells: Array) -> list[Any]:
    names = []
    for target, classes in zip(fitted.data.target_names, fitted.model.classes_, strict=True):
        names += [f"{target}={label}" for label in classes]
    P = fitted.predict_proba(cells)
    return [(name, map("{:.9g}".format, p)) for name, p in zip(names, P.T, strict=True)]


def _trace(fitted: Encoded, train: Array, cells: Array, title: str, truth: Any) -> str:
    x = fitted.encoding.of(cells[None])
    (predicted,) = fitted.model.predict(x)
    return explanation(fitted.data, train, fitted.model.trace(x), predicted, title, truth)
