"""Columns to arrays, and predictions to a file.

What is left out gets a note, and every refusal is a ValueError that names place and remedy.
"""

from __future__ import annotations

import csv
import io
import itertools
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray as Array

from seem_columns import Columns, Names, number, split
from seem_forest import Ranks
from seem_formats import NUMBER, listed, mulan_targets, resembles, trim

__all__ = ["load"]

SCALES = "range", "rank", "none"
_MAX_CLASSES, _MAX_VALUES = 100, 1000  # beyond these, a column is a measure or an identifier
_MAX_ONE_HOT = 60_000_000  # cells: the methods hold several copies, within 4 GB in all
_FEW_ONE_HOT = 100  # columns: so few grow with the file as numbers do, and have no such limit
_Fold = tuple[Array, Array]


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
    reading: dict[str, Any]  # how to read another file like this one
    seed: int

    @cached_property
    def folds(self) -> list[_Fold]:
        with about(self.path):
            return _shuffled(len(self.Y), 10, self.seed)

    @cached_property
    def X(self) -> Array:
        return self._encoding.of(self.cells)

    @cached_property
    def feature_names(self) -> list[str]:
        return self._encoding.names

    @cached_property
    def _encoding(self) -> Encoding:
        folds = vars(self).get("folds", [])
        return Encoding(self, folds[0][0] if len(folds) == 1 else slice(None))

    def __repr__(self) -> str:
        nominal = sum(values is not None for values in self.features.values())
        return (
            f"{self.name}: {len(self.Y)} rows, {len(self.features) - nominal} numeric and "
            f"{nominal} nominal features, {len(self.target_names)} targets"
        )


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
    path, ends = Path(path), re.fullmatch(r"(first|last):(\d+)", str(targets))
    counted = str(folds).removeprefix("-").isdecimal()
    named = {*split(targets), *split(nominal), *split(drop), str(targets or "")} - {""}
    by_prefix = "y_" if targets is None or ends else ()
    with about(path):
        if scale not in SCALES:
            raise ValueError(f"scale must be one of {listed(SCALES)}, not {scale!r}")
        if test is not None and folds is not None:
            raise ValueError("--test gives the one fold; leave out --folds, and --drop its column")
        reading: dict[str, Any] = {
            "encoding": encoding,
            "missing": None if missing is None else split(missing),
        }
        file = Columns(path, lambda n: n in named or n.lower().startswith(by_prefix), **reading)
        table = file.table
        own_folds = counted or table.lines is None and folds not in table.columns
        fold_column = [] if own_folds else file.find("--folds", folds)
        unused = [*file.find("--drop", drop), *fold_column]
        chosen, others = _choose(file, targets, ends, unused, file.present(keep))
        file.nominal = file.find("--nominal", nominal)

        Y = _labels(file, chosen)
        features, cells = _features(file, others)
        scale = "none" if table.scaled and scale == "range" else scale
        _inspect(file, features, cells, scale)
        data = Data(
            path, path.stem, cells, features, Y, chosen, file.rows + 1, scale, [], reading, seed
        )
        if fold_column:
            data.folds = _assigned(file, fold_column[0])
        elif counted:
            data.folds = _shuffled(len(Y), int(str(folds)), seed)
        elif table.folds:
            data.folds = [(file.positions(a), file.positions(b)) for a, b in table.folds]
        data.notes = file.notes()
    if test is not None:
        _add_test_rows(data, Path(test))
    if len(vars(data).get("folds", [])) == 1:
        _note_unseen_labels(data)
    if table.lines is None and np.char.isdecimal(np.char.lstrip(data.Y.astype(str), "-")).all():
        data.Y = data.Y.astype(int)  # a .mat file holds numbers, not text
    return data


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Put the file's name on whatever goes wrong."""
    try:
        yield
    except (ValueError, OSError) as error:
        raise ValueError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    except MemoryError:
        raise ValueError(f"{path}: out of memory; use fewer rows, or --drop columns") from None


def _shuffled(m: int, folds: int, seed: int) -> list[_Fold]:
    if not 2 <= folds <= m:
        raise ValueError(f"cannot split {m} rows into {folds} folds; give --folds from 2 to {m}")
    return _folds_of(np.random.default_rng(seed).permutation(m) % folds, range(folds))


def _assigned(file: Columns, name: str) -> list[_Fold]:
    values, codes = file.categories(name)
    if None in values:
        where = file.place(codes == values.index(None), name)
        raise ValueError(f"{where}: the fold is missing; give every row one")
    if not 2 <= len(values) <= _MAX_VALUES:
        raise ValueError(f"--folds: column {name!r} must hold from 2 to {_MAX_VALUES:,} values")
    return _folds_of(codes, np.argsort(list(map(number, values)), kind="stable"))


def _folds_of(fold: Array, order: Iterable[int]) -> list[_Fold]:
    return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in order]


# ------------------------------------------------------------------------- Targets and features

_CLASH = "{}; they are read as two values"
_SINGLE = "a class has one row only; if that row is not data, delete it: {}"
_FAR_OUT = "far-out cells flatten the rest of {}; correct them, or use --missing or --scale rank"
_COUNTER = "{} seems to count the rows, and is read as a feature; --drop leaves it out"
_CONSTANT = "{} is almost constant; if only rounding varies it, --drop it"
_EMPTY = "no row has a value for {}; the answers are made without it"
_UNSEEN = "values never seen in training count as none of the known ones: {}"
_ONLY_WORDS = 10, 0.9  # with so many values, and that share of the rows, a column is an identifier
_BULK, _FLATTENED = 0.9, 50  # far-out cells squeeze that share of the values by this factor
_FEWEST_COUNTED, _COUNTER_SPAN = 12, 1.5  # fewer rows count by chance; some may have been deleted
_ROUNDING, _SINGLE_ROUNDING = 1e-12, 1e-6  # of sums in float64, and in float32


def _choose(
    file: Columns, targets: Names, ends: Any, unused: list[str], keep: list[str]
) -> tuple[list[str], list[str]]:
    """The names of the targets, and of the features."""
    table = file.table
    if len(table.columns) == 1:
        raise ValueError("there is one column only; separate them by commas, semicolons, tabs or |")
    names = [name for name in table.columns if name not in unused]
    index = list(itertools.takewhile(re.compile(r"Unnamed: [\d.]+").fullmatch, table.columns))
    if ends:
        names, q = [name for name in names if name not in index + keep], int(ends[2])
        if not 0 < q < len(names):
            raise ValueError(f"--targets {targets} must take from 1 to {len(names) - 1} columns")
        chosen = names[:q] if ends[1] == "first" else names[-q:]
        if table.header:
            _check_header(file, chosen)
    elif targets is None:
        chosen = mulan_targets(file.path, table) or table.targets
    else:
        chosen = file.find("--targets", targets)
    if not (chosen := [name for name in chosen if name in names]):
        raise ValueError(f"no targets; {file.columns()}; name them with --targets a,b,c or last:N")
    if both := [name for name in chosen if name in keep]:
        raise ValueError(f"--keep: {both[0]!r} is a target, which the output has; leave it out")
    features = [name for name in names if name not in chosen + keep]
    if ends or set(features) - set(index):
        features = [name for name in features if name not in index]
        if set(index) - {*unused, *chosen, *keep}:
            table.notes.append("left out an unnamed first column, taking it for a row index")
    if not features:
        raise ValueError("no column is left as a feature; choose fewer with --targets")
    if "fold" in features:
        table.notes.append("the column 'fold' is a feature; if it assigns folds, add --folds fold")
    return chosen, features


def _check_header(file: Columns, targets: list[str]) -> None:
    """No name vouches for the header under first:N and last:N, so it must not look like data."""
    table = file.table
    names = [name for name in table.columns if not name.startswith("Unnamed: ")]
    if names == [str(i) for i in range(len(names))]:  # as pandas names the columns of an array
        return
    columns = {name: [name, *set(map(trim, table.cells(name)[:1000]))] for name in names}
    as_labels = any(
        resembles([[cell] for cell in columns[name]]) for name in targets if name in names
    )
    as_row = resembles(list(itertools.zip_longest(*columns.values(), fillvalue="")))
    if as_row and as_labels:
        raise ValueError(f"line {table.header} looks like data, not a header; add column names")
    if as_row or as_labels:
        table.notes.append(f"took line {table.header} as the header, though it resembles the rows")


def _labels(file: Columns, targets: list[str]) -> Array:
    file.keep_labelled(targets)
    Y, single = [], defaultdict(list)
    for name in targets:
        classes, codes = file.categories(name)
        if len(classes) > _MAX_CLASSES:
            raise ValueError(
                f"the target {name!r} has {len(classes):,} classes, over the limit of "
                f"{_MAX_CLASSES}; it is probably continuous: bin it, or choose other --targets"
            )
        if not file.sure(name):
            _check_spellings(file, name, classes, codes, target=True)
            fractions = np.array([number(c) % 1 > 0 for c in classes])
            if fractions.any() and len(classes) > len(codes) / 2:
                raise ValueError(
                    f"{file.place(fractions[codes], name)}: the labels look continuous; bin them, "
                    f"or keep them as they are with --nominal {name!r}"
                )
        if file.table.lines is not None and file.table.kinds.get(name) != "category":
            for c in np.flatnonzero(np.bincount(codes) == 1):  # units, totals or a slip, perhaps
                single[file.rows[(codes == c).argmax()]].append(f"{name} = {classes[c]!r}")
        Y.append(_text(classes)[codes])
    for i in sorted(single, key=lambda i: (-len(single[i]), i)):
        file.found[_SINGLE].append(f"{file.table.place(i)} has {listed(single[i], 4, str)}")
    return np.column_stack(Y)


def _text(labels: list[str]) -> Array:
    """NumPy's strings all take the room of the longest, so long ones stay Python's."""
    return np.array(labels, str if max(map(len, labels)) <= 64 else object)


def _check_spellings(
    file: Columns, name: str, values: list[Any], codes: Array, target: bool
) -> None:
    """Values that may be one, typed in two ways. Labels are refused, unless they are codes."""
    seen, counts = dict[str, int](), np.bincount(codes)
    for i, value in enumerate(filter(None, values)):
        plain = " ".join(unicodedata.normalize("NFKC", value).casefold().split()).rstrip(".")
        if (other := seen.setdefault(plain.lstrip("0") if value.isdecimal() else plain, i)) != i:
            rare, common = sorted([i, other], key=counts.item)
            a, b = values[rare], values[common]
            how = "letter case" if a.casefold() == b.casefold() else "how they are typed"
            clash = f"{file.place(codes == rare, name)}: {a!r} and {b!r} differ only in {how}"
            if target and not value.isdecimal():
                raise ValueError(f"{clash}; spell them alike, or keep them with --nominal {name!r}")
            file.found[_CLASH].append(clash)


def _features(file: Columns, names: list[str]) -> tuple[dict[str, Any], Array]:
    """Each feature's values, or None if it is numeric; and the cells."""
    features, cells = dict[str, Any](), np.empty((len(file.rows), len(names)), order="F")
    for j, name in enumerate(names):
        kind = "text" if file.sure(name) else file.table.kinds.get(name)
        x = None if kind == "text" else file.numbers(name, if_likely=kind is None)
        features[name], cells[:, j] = _nominal(file, name) if x is None else (None, x)
    widths = {name: len(values) for name, values in features.items() if values}
    m, one_hot = len(cells), sum(widths.values())
    if one_hot > _FEW_ONE_HOT and m * one_hot > _MAX_ONE_HOT:
        widest = sorted(widths, key=lambda name: -widths[name])[:5]
        raise ValueError(
            f"{m:,} rows by {one_hot:,} one-hot columns is over the limit of {_MAX_ONE_HOT:,} "
            f"cells; use fewer rows, or --drop the columns with most values: {listed(widest)}"
        )
    return features, cells


def _nominal(file: Columns, name: str) -> tuple[list[Any], Array]:
    values, codes = file.categories(name)
    distinct = len(values) - (None in values)
    if distinct > _MAX_VALUES:
        raise ValueError(
            f"the nominal feature {name!r} has {distinct:,} values, over the limit of "
            f"{_MAX_VALUES:,}; if it identifies rows, leave it out with --drop {name!r}"
        )
    if file.sure(name):
        return values, codes
    if distinct >= _ONLY_WORDS[0] and distinct > _ONLY_WORDS[1] * (codes < distinct).sum():
        raise ValueError(
            f"column {name!r} is text that differs on almost every row, such as {values[0]!r}, "
            f"so it identifies rows; leave it out with --drop {name!r}, or keep it with --nominal"
        )
    _check_spellings(file, name, values, codes, target=False)
    return values, codes


def _inspect(file: Columns, features: dict[str, Any], cells: Array, scale: str) -> None:
    """Note the numeric features that would mislead a method."""
    for (name, categories), x in zip(features.items(), cells.T, strict=True):
        values = np.unique(x[~np.isnan(x)])
        if categories or (n := len(values)) < 2:
            continue
        span, bulk = values[-1] - values[0], max(2, min(n - 2, int(_BULK * n)))
        widths = values[bulk - 1 :] - values[: n - bulk + 1]  # of each run of that many values
        if span < min(1, _SINGLE_ROUNDING * abs(values).max()):
            file.found[_CONSTANT].append(repr(name))
        elif scale == "range" and widths.min() * _FLATTENED < span:
            far = values[0] if values[widths.argmin()] - values[0] > span / 2 else values[-1]
            file.found[_FAR_OUT].append(f"{name!r} ({far:g} in {file.place(x == far)})")
        elif n == len(x) >= _FEWEST_COUNTED and not (values % 1).any():
            if span < _COUNTER_SPAN * n * np.diff(values).min():
                file.found[_COUNTER].append(repr(name))


# ---------------------------------------------------------------------------------- A second file


def _open_like(data: Data, path: Path, needed: list[str]) -> Columns:
    file = Columns(path, {*data.features, *data.target_names}.__contains__, **data.reading)
    if absent := [name for name in needed if name not in file.table.columns]:
        raise ValueError(f"the columns {listed(absent)} are missing; add them, or --drop them")
    return file


def _cells_like(data: Data, file: Columns) -> Array:
    """The file's rows in the form of `data.cells`, its columns matched by name."""
    cells = np.empty((len(file.rows), len(data.features)))
    for j, (name, known) in enumerate(data.features.items()):
        if known is None:
            cells[:, j] = file.numbers(name)
            empty = np.isnan(cells[:, j]).all() and not np.isnan(data.cells[:, j]).all()
        else:
            values, cells[:, j] = file.matched(name, known)
            empty = None in values and (cells[:, j] == values.index(None)).all() and any(known)
            if unseen := list(filter(None, values[len(known) :])):
                file.found[_UNSEEN].append(f"{listed(unseen, 6)} in {name!r}")
        if empty:
            file.found[_EMPTY].append(repr(name))
    return cells


def load_queries(data: Data, path: Path, keep: Names) -> tuple[Array, dict[str, Any], list[str]]:
    """The rows to predict, the columns to copy as they are written, and notes."""
    with about(path):
        file = _open_like(data, path, list(data.features))
        kept = {name: file.cells(name) for name in file.find("--keep", keep)}
        return _cells_like(data, file), kept, file.notes()


def _add_test_rows(data: Data, path: Path) -> None:
    with about(path):
        file = _open_like(data, path, [*data.features, *data.target_names])
        file.keep_labelled(data.target_names)
        Y = []
        for name, y in zip(data.target_names, data.Y.T, strict=True):
            labels, codes = file.matched(name, np.unique(y).tolist())
            Y.append(_text([label or "" for label in labels])[codes])
        data.cells = np.vstack([data.cells, _cells_like(data, file)])
    data.folds = [(np.arange(len(data.Y)), np.arange(len(data.Y), len(data.cells)))]
    data.Y, data.rows = np.vstack([data.Y, np.column_stack(Y)]), np.r_[data.rows, file.rows + 1]
    data.notes += [f"in {path}, {note}" for note in file.notes()]


def _note_unseen_labels(data: Data) -> None:
    train, test = (data.Y[rows].T for rows in data.folds[0])
    unseen = zip(data.target_names, map(np.setdiff1d, test, train), strict=True)
    if found := [f"{listed(y.tolist(), 6)} in {name!r}" for name, y in unseen if len(y)]:
        note = "test labels that training never saw count as wrong"
        data.notes.append(f"{note}: {listed(found, 6, str, '; ')}")


# --------------------------------------------------------------------------------- The encoding


class Encoding:
    """Cells to finite floats, fitted on the given rows alone.

    A numeric feature is scaled, and a gap takes the mean. A nominal one becomes one-hot: missing
    is a category, and one that those rows lack is all zeros. With ranks, or `flag_gaps`, a numeric
    feature that has gaps gets a 0/1 column for them.
    """

    def __init__(self, data: Data, rows: Array | slice, flag_gaps: bool = False) -> None:
        self.numeric, self.seen, self.names = list[Any](), list[Any](), list[str]()
        gaps, one_hot = [], []
        for j, (name, values) in enumerate(data.features.items()):
            x = data.cells[rows, j]
            if values is not None:
                self.seen.append((j, seen := np.unique(x)))
                one_hot += [f"{name}={values[int(c)] or '?'}" for c in seen]
                continue
            known = x[~np.isnan(x)]
            scaled = _scaler(known, data.scale)
            self.numeric.append((j, scaled, scaled(known).mean() if len(known) else 0))
            self.names.append(name)
            if (flag_gaps or data.scale == "rank") and len(known) < len(x):
                gaps.append((j, f"{name} missing"))
        self.flagged = [j for j, _ in gaps]
        self.names += [name for _, name in gaps] + one_hot

    def of(self, cells: Array) -> Array:
        X = np.empty((len(cells), len(self.names)))
        for i, (j, scaled, mean) in enumerate(self.numeric):
            X[:, i] = np.where(np.isnan(cells[:, j]), mean, scaled(cells[:, j]))
        end = len(self.numeric) + len(self.flagged)
        X[:, len(self.numeric) : end] = np.isnan(cells[:, self.flagged])
        for j, seen in self.seen:
            X[:, end : (end := end + len(seen))] = cells[:, [j]] == seen
        return X


def _scaler(known: Array, scale: str) -> Callable[[Array], Array]:
    if scale == "none":
        return np.asarray
    if not len(known) or np.ptp(known) < min(1, _ROUNDING * abs(known).max()) or not np.ptp(known):
        return np.zeros_like  # rounding noise is not stretched to [0, 1]
    if scale == "rank":
        return partial(_rank, Ranks(known[:, None]))
    return partial(_range, known.min(), np.ptp(known))


def _rank(ranks: Ranks, x: Array) -> Array:
    return ranks.of(x[:, None])[:, 0]


def _range(low: float, span: float, x: Array) -> Array:
    return (x - low) / span


# --------------------------------------------------------------------------------------- Output


def as_csv(columns: list[tuple[str, Iterable[Any]]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_inert(name) for name, _ in columns)
    writer.writerows(zip(*(map(_inert, map(str, cells)) for _, cells in columns), strict=True))
    return text.getvalue().encode()


def _inert(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would run it as a formula."""
    formula = re.match(r"\s*[-+=@].|[\t\r]", text, re.DOTALL) and not NUMBER.fullmatch(text)
    return "'" + text if formula else text


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    with about(path):
        if path.exists() and not path.is_file() or not path.parent.is_dir():
            raise ValueError("cannot write here; name a file in a folder that exists")
        if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
            raise ValueError("this is an input, and would be overwritten; choose another name")


def write_whole(path: Path, content: bytes) -> None:
    """Write beside the file, then move into place: a failure leaves what was there before."""
    with about(path):
        path = path.resolve()
        unfinished = path.with_name(f".seem-{os.getpid()}.partial")
        try:
            unfinished.write_bytes(content)
            if path.exists():
                unfinished.chmod(path.stat().st_mode)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
