"""Typed columns to arrays: `load`, the folds and the encoding.

What is left out gets a note, and every refusal is a ValueError that names place and remedy.
"""

from __future__ import annotations

import csv
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_columns import (
    MAX_VALUES,
    Columns,
    Features,
    note_odd_numbers,
    note_repeats,
    number,
    read_cells_like,
    read_features,
    read_labels,
)
from seem_formats import UNNAMED, Fold, Table, listed, mulan_targets, read_table, trim, unhashed

__all__ = ["load"]

Names = str | Iterable[Any] | None  # "a,b", as on the command line, or a list
SCALES = "range", "rank", "none"
FOLDS = 10  # unless others are given, as in the paper
_ROUNDING = 1e-12  # of a sum in float64


class _Reading(NamedTuple):
    """How to read a text file."""

    encoding: str
    missing: list[str] | None

    def open(self, path: Path, wanted: Callable[[str], bool]) -> Columns:
        table = read_table(path, self.encoding, wanted)
        return Columns(table, np.arange(len(table)), self.missing)


@dataclass(repr=False, eq=False)
class Data:
    """The labelled rows of a file."""

    path: Path
    name: str
    cells: Array  # (m, features): a number or NaN; for a category, an index into its values
    features: dict[str, Any]  # each feature's values, or None if it is numeric
    Y: Array
    target_names: list[str]
    rows: Array  # each row's number in the file, from 1
    scale: str
    notes: list[str]
    reading: _Reading
    seed: int
    given_folds: Sequence[Fold] | None  # by the user or the file

    @property
    def folds(self) -> Sequence[Fold]:
        """Those that were given, or else ten. A file too short for ten can still be learnt from."""
        if self.given_folds is not None:
            return self.given_folds
        with about(self.path):
            return shuffled_folds(len(self.Y), FOLDS, self.seed)

    @folds.setter
    def folds(self, folds: Sequence[Fold]) -> None:
        self.given_folds = folds

    @property
    def only_fold(self) -> Fold | None:
        """The training and test rows, if there is just one split."""
        if self.given_folds is not None and len(self.given_folds) == 1:
            return self.given_folds[0]
        return None

    @cached_property
    def X(self) -> Array:
        return self._encoding.of(self.cells)

    @cached_property
    def feature_names(self) -> list[str]:
        return self._encoding.names

    @cached_property
    def _encoding(self) -> Encoding:
        if self.only_fold is None:
            return Encoding(self, slice(None))
        train, _ = self.only_fold
        return Encoding(self, train)

    def summary(self) -> str:
        nominal = sum(values is not None for values in self.features.values())
        return (
            f"{len(self.Y)} rows, {len(self.features) - nominal} numeric and "
            f"{nominal} nominal features, {len(self.target_names)} targets"
        )

    def __repr__(self) -> str:
        return f"{self.name}: {self.summary()}"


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
) -> Data:
    """Read a CSV, ARFF or .mat file. The arguments are the command line's options."""
    path = Path(path)
    reading = _Reading(encoding, None if missing is None else _split(missing))
    with about(path):
        if scale not in SCALES:
            raise ValueError(f"scale must be one of {listed(SCALES)}, not {scale!r}")
        if test is not None and folds is not None:
            raise ValueError("--test gives the one fold; leave out --folds, and --drop its column")
        file = reading.open(path, _wanted(targets, [nominal, drop, keep]))
        table = file.table

        fold_column = _fold_column(table, folds)
        unused = _find(table, "--drop", drop) + fold_column
        kept = _names(table, keep)
        target_names = _choose_targets(path, table, targets, unused, kept)
        feature_names = _choose_features(table, target_names + unused + kept)

        file = replace(file, nominal=_find(table, "--nominal", nominal))
        file = file.labelled(target_names)
        Y = read_labels(file, target_names)
        features = read_features(file, feature_names)
        if table.scaled and scale == "range":
            scale = "none"
        note_odd_numbers(file, features, scaled_by_range=scale == "range")
        note_repeats(file, features.cells, Y)
        given_folds = _given_folds(file, folds, fold_column, seed)

    data = Data(
        path=path,
        name=path.stem,
        cells=features.cells,
        features=features.values,
        Y=Y,
        target_names=target_names,
        rows=file.rows + 1,
        scale=scale,
        notes=list(table.notes),
        reading=reading,
        seed=seed,
        given_folds=given_folds,
    )
    if test is not None:
        data = _with_test_rows(data, Path(test))
    data = replace(data, notes=data.notes + _unseen_labels(data))
    if table.format == "mat" and all(map(_is_whole, np.unique(data.Y))):
        return replace(data, Y=data.Y.astype(np.int64))  # a .mat file holds numbers, not text
    return data


@contextmanager
def about(subject: Path | str) -> Iterator[None]:
    """Put the file's name on whatever goes wrong."""
    try:
        yield
    except (ValueError, OSError) as error:
        raise ValueError(f"{subject}: {getattr(error, 'strerror', None) or error}") from error
    except MemoryError:
        raise ValueError(f"{subject}: out of memory; use fewer rows, or --drop columns") from None


# ---------------------------------------------------------------------- The columns in an option


def _split(option: Names) -> list[str]:
    """The distinct items of an option."""
    if option is None:
        return []
    if isinstance(option, str):
        one_line = re.sub("[\r\n]", " ", option)
        option = next(csv.reader([one_line], skipinitialspace=True))
    if not isinstance(option, Iterable):
        option = [option]
    items = [trim(str(item)) for item in option]
    return list(dict.fromkeys(filter(None, items)))


def _names(table: Table, option: Names) -> list[str]:
    """The names in an option. One that is a column's whole name may hold commas."""
    if isinstance(option, str) and option in table.columns:
        return [option]
    return _split(option)


def _find(table: Table, flag: str, option: Any) -> list[str]:
    """The same, if all are columns of the table."""
    names = _names(table, option)
    for name in names:
        if name not in table.columns:
            raise ValueError(f"{flag}: there is no column {name!r}; {_columns_are(table)}")
    return names


def _columns_are(table: Table) -> str:
    header = f" in the header (line {table.header_line})" if table.format == "csv" else ""
    return f"the columns{header} are {listed(table.columns)}"


def _by_position(targets: Names) -> re.Match[str] | None:
    return re.fullmatch(r"(?P<end>first|last):(?P<count>\d+)", str(targets))


def _is_whole(value: Any) -> bool:
    return str(value).removeprefix("-").isdecimal()


def _wanted(targets: Names, other_options: list[Names]) -> Callable[[str], bool]:
    """Whether the options lead us to expect a column of some name."""
    named = {name for option in [targets, *other_options] for name in _split(option)}
    if targets is None or _by_position(targets):
        return lambda name: name in named or name.lower().startswith("y_")
    return lambda name: name in named or name == targets


# ------------------------------------------------------------------------- Targets and features


def _choose_targets(
    path: Path, table: Table, targets: Names, unused: list[str], kept: list[str]
) -> list[str]:
    if len(table.columns) == 1:
        raise ValueError("there is one column only; separate them by commas, semicolons, tabs or |")
    if position := _by_position(targets):
        passed_over = unused + kept + _index_columns(table)
        names = [name for name in table.columns if name not in passed_over]
        q = int(position["count"])
        if not 0 < q < len(names):
            raise ValueError(f"--targets {targets} must take from 1 to {len(names) - 1} columns")
        chosen = names[:q] if position["end"] == "first" else names[-q:]
        _check_header(table, chosen)
    elif targets is None:
        chosen = mulan_targets(path, table) or table.targets
    else:
        chosen = _find(table, "--targets", targets)

    chosen = [name for name in chosen if name not in unused]
    if not chosen:
        raise ValueError(
            f"no targets; {_columns_are(table)}; name them with --targets a,b,c or last:N"
        )
    for name in kept:
        if name in chosen:
            raise ValueError(f"--keep: {name!r} is a target, which the output has; leave it out")
    return chosen


def _check_header(table: Table, targets: list[str]) -> None:
    """No name vouches for the header under first:N and last:N, so it must not be a row of data."""
    names = [name for name in table.columns if not UNNAMED.fullmatch(name)]
    if names == [str(i) for i in range(len(names))]:  # as pandas names the columns of an array
        return
    like_a_row = len(table.names_like_cells) > len(names) / 2
    like_labels = any(name in table.names_like_cells for name in targets)
    if like_a_row and like_labels:
        raise ValueError(
            f"line {table.header_line} looks like data, not a header; add column names"
        )
    if like_a_row or like_labels:
        table.notes.add(
            f"took line {table.header_line} as the header, though it resembles the rows"
        )


def _index_columns(table: Table) -> list[str]:
    """The unnamed columns at the left, where pandas and R write the row numbers."""
    return list(itertools.takewhile(UNNAMED.fullmatch, table.columns))


def _choose_features(table: Table, taken: list[str]) -> list[str]:
    features = [name for name in table.columns if name not in taken]
    if not features:
        raise ValueError("no column is left as a feature; choose fewer with --targets")
    index = _index_columns(table)
    without_index = [name for name in features if name not in index]
    if 0 < len(without_index) < len(features):
        table.notes.add("left out an unnamed first column, taking it for a row index")
        features = without_index
    if "fold" in features:
        table.notes.add("the column 'fold' is a feature; if it assigns folds, add --folds fold")
    return features


# ---------------------------------------------------------------------------------------- Folds


class Folds(Sequence[Fold]):
    """Row i is tested in the fold `fold_of[i]`. Each fold is made only when it is asked for."""

    def __init__(self, fold_of: Array) -> None:
        self.fold_of = fold_of
        self.numbers = range(fold_of.max() + 1)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[number] for number in self.numbers[index]]
        is_tested = self.fold_of == self.numbers[index]
        return np.flatnonzero(~is_tested), np.flatnonzero(is_tested)

    def __repr__(self) -> str:
        return repr(list(self))


def shuffled_folds(m: int, count: int, seed: int) -> Folds:
    if not 2 <= count <= m:
        raise ValueError(f"cannot split {m} rows into {count} folds; give --folds from 2 to {m}")
    return Folds(np.random.default_rng(seed).permutation(m) % count)


def _fold_column(table: Table, folds: int | str | None) -> list[str]:
    """The column that `--folds` names, if it names one. A .mat without it uses its own folds."""
    if _is_whole(folds) or (table.format == "mat" and folds not in table.columns):
        return []
    return _find(table, "--folds", folds)


def _given_folds(
    file: Columns, folds: int | str | None, fold_column: list[str], seed: int
) -> Sequence[Fold] | None:
    if fold_column:
        return _assigned_folds(file, fold_column[0])
    if _is_whole(folds):
        return shuffled_folds(len(file.rows), int(str(folds)), seed)

    def among_the_labelled(rows: Array) -> Array:
        return file.rows.searchsorted(rows[np.isin(rows, file.rows)])

    own = [(among_the_labelled(a), among_the_labelled(b)) for a, b in file.table.folds]
    return own or None


def _assigned_folds(file: Columns, name: str) -> Folds:
    column = file.categories(name)
    if None in column.values:
        where = file.place(column.is_gap(), name)
        raise ValueError(f"{where}: the fold is missing; give every row one")
    if not 2 <= len(column.values) <= MAX_VALUES:
        raise ValueError(f"--folds: column {name!r} must hold from 2 to {MAX_VALUES:,} values")
    order = np.argsort([number(value) for value in column.values], kind="stable")  # 2 before 10
    return Folds(order.argsort()[column.codes])


# ---------------------------------------------------------------------------------- A second file


def load_queries(data: Data, path: Path, keep: Names) -> tuple[Array, dict[str, Any], list[str]]:
    """The rows to predict, the columns to copy as they are written, and notes."""
    training = Features(data.features, data.cells)
    with about(path):
        file, column_of = _open_like(data, path, training.in_use(), _split(keep))
        kept = {name: file.cells(name) for name in _find(file.table, "--keep", keep)}
        cells = read_cells_like(file, training, column_of)
    return cells, kept, list(file.table.notes)


def _with_test_rows(data: Data, path: Path) -> Data:
    """The data followed by the rows of another file, as one fold."""
    training = Features(data.features, data.cells)
    with about(path):
        file, column_of = _open_like(data, path, training.in_use() + data.target_names, [])
        file = file.labelled([column_of[name] for name in data.target_names])
        labels = [
            file.matched(column_of[name], np.unique(y).tolist()).as_text()
            for name, y in zip(data.target_names, data.Y.T, strict=True)
        ]
        cells = read_cells_like(file, training, column_of)
    m = len(data.Y)
    return replace(
        data,
        cells=np.vstack([data.cells, cells]),
        Y=np.vstack([data.Y, np.column_stack(labels)]),
        rows=np.concatenate([data.rows, file.rows + 1]),
        notes=data.notes + [f"in {path}, {note}" for note in file.table.notes],
        given_folds=[(np.arange(m), m + np.arange(len(cells)))],
    )


def _open_like(
    data: Data, path: Path, needed: list[str], also_wanted: list[str]
) -> tuple[Columns, dict[str, str]]:
    """The file, and its column for each needed name. Only one of the two may start with a #."""
    wanted = {*data.features, *data.target_names, *also_wanted}
    file = data.reading.open(path, wanted.__contains__)
    columns = file.table.columns
    spare = {unhashed(name): name for name in columns if name not in wanted}
    column_of = {
        name: name if name in columns else spare.get(unhashed(name), "") for name in needed
    }
    if absent := [name for name in needed if not column_of[name]]:
        raise ValueError(f"the columns {listed(absent)} are missing; add them, or --drop them")
    return file, column_of


def _unseen_labels(data: Data) -> list[str]:
    """A note on the labels that only the test rows have, if there is just one fold."""
    if data.only_fold is None:
        return []
    train, test = data.only_fold
    found = []
    for name, y in zip(data.target_names, data.Y.T, strict=True):
        if unseen := np.setdiff1d(y[test], y[train]).tolist():
            found.append(f"{listed(unseen, 6)} in {name!r}")
    note = f"test labels that training never saw count as wrong: {listed(found, 6, str, '; ')}"
    return [note] if found else []


# --------------------------------------------------------------------------------- The encoding


class _Numeric(NamedTuple):
    column: int
    scaled: Callable[[Array], Array]
    mean: float  # after scaling


class Encoding:
    """Cells to finite floats, fitted on the given rows alone.

    A numeric feature is scaled, and a gap takes the mean. A nominal one becomes one-hot: missing
    is a category, and one that those rows lack is all zeros. With ranks, or `flag_gaps`, a numeric
    feature that has gaps gets a 0/1 column for them.
    """

    def __init__(self, data: Data, rows: Array | slice, flag_gaps: bool = False) -> None:
        self.numeric: list[_Numeric] = []
        self.flagged: list[int] = []
        self.seen: dict[int, Array] = {}  # the codes in each nominal column
        numeric_names, flag_names, one_hot_names = [], [], []
        for j, (name, values) in enumerate(data.features.items()):
            x = data.cells[rows, j]
            if values is not None:
                self.seen[j] = np.unique(x)
                one_hot_names += [f"{name}={values[int(code)] or '?'}" for code in self.seen[j]]
                continue
            known = x[~np.isnan(x)]
            scaled = _scaler(known, data.scale)
            self.numeric.append(_Numeric(j, scaled, scaled(known).mean() if len(known) else 0))
            numeric_names.append(name)
            if (flag_gaps or data.scale == "rank") and len(known) < len(x):
                self.flagged.append(j)
                flag_names.append(f"{name} missing")
        self.names = numeric_names + flag_names + one_hot_names

    def of(self, cells: Array) -> Array:
        X = np.empty((len(cells), len(self.names)))
        start = 0
        for block in self._blocks(cells):
            stop = start + block.shape[1]
            X[:, start:stop] = block
            start = stop
        return X

    def _blocks(self, cells: Array) -> Iterator[Array]:
        """The columns of X, a feature at a time, so that X is never held twice."""
        for j, scaled, mean in self.numeric:
            x = cells[:, [j]]
            yield np.where(np.isnan(x), mean, scaled(x))
        yield np.isnan(cells[:, self.flagged])
        for j, seen in self.seen.items():
            yield cells[:, [j]] == seen


def _scaler(known: Array, scale: str) -> Callable[[Array], Array]:
    """A function that takes the known values of a feature onto [0, 1], unless `scale` is none."""
    if scale == "none":
        return np.asarray
    span = np.ptp(known) if len(known) else 0
    if span == 0 or span < min(1, _ROUNDING * abs(known).max()):
        return np.zeros_like  # rounding noise is not stretched to [0, 1]
    if scale == "range":
        return partial(_by_range, known.min(), span)
    values, counts = np.unique(known, return_counts=True)
    mean_rank = counts.cumsum(dtype=np.int64) - counts / 2
    return partial(_by_rank, values, _by_range(mean_rank[0], np.ptp(mean_rank), mean_rank))


def _by_rank(values: Array, ranks: Array, x: Array) -> Array:
    return np.interp(x, values, ranks)


def _by_range(low: float, span: float, x: Array) -> Array:
    return (x - low) / span
