"""Files to arrays and back: CSV, ARFF and PALM .mat in, predictions out.

A file becomes a `_Table` of cells, then a `_Data` of typed columns. `_Encoded` makes those
numeric from the training rows alone. Every refusal is a ValueError that names place and remedy.
"""

from __future__ import annotations

import csv
import io
import itertools
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

_MAX_CLASSES, _MAX_VALUES, _MAX_CELLS = 100, 1000, 2**30
_MISSING = {"", "?", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "<NA>"}
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_DECORATED_NUMBER = re.compile(r"[-−+($€£¥\s]*\d[\d.,'’\s]*[%$€£¥)-]?")  # 12%, $1,200.50, (3)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass
class _Table:
    """A file's cells by column: text or None (missing), or an array where they are numbers."""

    columns: dict[str, Any]
    lines: Sequence[int]  # where each row is in the file
    delimiter: str = ","
    declared: dict[str, list[str] | None] = field(default_factory=dict)  # values; None: numeric
    targets: list[str] = field(default_factory=list)  # as the file itself marks them
    folds: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    scaled: bool = False
    notes: list[str] = field(default_factory=list)

    def place(self, name: str, cell: Any) -> str:
        """Where that cell first stands."""
        i = list(self.columns[name]).index(cell)
        return f"row {i + 1} (line {self.lines[i]}), column {name!r}"

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that the file uses beyond doubt, or else the delimiter's usual one."""
        cells = {cell for column in self.columns.values() for cell in column if cell}
        plain = "".join(
            c for c in cells if _NUMBER.fullmatch(c) and not _MAYBE_THOUSANDS.fullmatch(c)
        )
        return set(plain) & {".", ","} or {"," if self.delimiter == ";" else "."}


def _read_table(path: Path, encoding: str, known: Collection[str]) -> _Table:
    """`known` are column names that the caller expects: a row that holds one is a header."""
    if not path.stat().st_size and path.is_file():
        raise ValueError("the file is empty")
    if path.suffix.lower() == ".mat":
        return _read_mat(path)
    remedy = "save it as UTF-8 CSV, or give its --encoding (such as cp1252 or utf-16)"
    try:
        text = path.read_text(encoding)
    except UnicodeError:
        raise ValueError(f"the file is not {encoding} text; {remedy}") from None
    except LookupError:
        raise ValueError(f"--encoding {encoding} is unknown; try cp1252 or utf-16") from None
    if "\0" in text:
        raise ValueError(f"the file holds NUL characters; {remedy}")
    text = unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
    try:
        return _read_arff(text) if path.suffix.lower() == ".arff" else _read_csv(text, known)
    except csv.Error as error:
        raise ValueError(f"{error}; look for a quote that is never closed") from None


def _columns(names: list[str], rows: list[tuple[int, list[Any]]]) -> dict[str, Any]:
    """Rows, each with its line number, as named columns."""
    if not rows:
        raise ValueError("the file has no rows of data")
    for i, (line, cells) in enumerate(rows, 1):
        if len(cells) != len(names):
            where = (
                f"ends before column {names[len(cells)]!r}"
                if len(cells) < len(names)
                else f"runs past column {names[-1]!r}"
            )
            raise ValueError(
                f"row {i} (line {line}) has {len(cells)} cells, not {len(names)}, and {where}; "
                "write ? for a missing cell, and quote a cell that holds the delimiter"
            )
    for name, count in Counter(names).items():
        if count > 1:
            places = _listed(i for i, other in enumerate(names, 1) if other == name)
            raise ValueError(
                f"the header repeats the name {name!r} in columns {places}; rename one"
            )
    return dict(zip(names, zip(*(cells for _, cells in rows), strict=True), strict=True))


def _listed(items: Iterable[Any]) -> str:
    shown = [repr(item) for item in items]
    return ", ".join(shown if len(shown) <= 40 else [*shown[:20], "...", *shown[-20:]])


# ------------------------------------------------------------------------------------------ CSV


def _read_csv(text: str, known: Collection[str]) -> _Table:
    delimiter = max("\t;,|", key=lambda delimiter: _regularity(text, delimiter))
    rows, notes = _csv_rows(text, delimiter), []
    filled = [sum(map(bool, cells)) for _, cells in rows]
    if not any(filled):
        raise ValueError("the file is empty")
    most = max(filled)
    top = next(i for i, n in enumerate(filled) if n > most / 2)  # a title fills few cells
    if any(filled[:top]):
        notes.append(f"took line {rows[top][0]} as the header, and skipped the text above it")
    if blank := sum(len(cells) > 0 and not any(cells) for _, cells in rows[top:]):
        notes.append(f"skipped {blank} rows of empty cells")
    (header_line, names), *rows = [row for row in rows[top:] if any(row[1])]

    while not names[-1]:
        names.pop()
    if _has_row_names(names, [cells for _, cells in rows]):
        names.insert(0, "")
    for line, cells in rows:
        while len(cells) > len(names) and not cells[-1]:
            cells.pop()
        if cells == names and not _is_data(names, rows, known):
            raise ValueError(f"line {line} repeats the header; delete it")
    if _is_data(names, rows, known):
        raise ValueError(
            f"line {header_line} looks like data, not a header; add a row of column names"
        )

    # Named as pandas would. A frame that was saved, read and saved again has an "Unnamed: 0".
    unnamed = {i: f"Unnamed: {i}" for i, name in enumerate(names) if not name}
    unnamed = {i: f"{name}.{len(names)}" if name in names else name for i, name in unnamed.items()}
    columns = _columns([unnamed.get(i, name) for i, name in enumerate(names)], rows)
    columns = {n: cells for n, cells in columns.items() if any(cells) or n not in unnamed.values()}
    for name in list(itertools.takewhile(re.compile(r"Unnamed: [\d.]+").fullmatch, columns)):
        notes.append("left out an unnamed first column, taking it for a row index")
        del columns[name]
    columns = {
        name: [None if c in _MISSING else c for c in cells] for name, cells in columns.items()
    }
    targets = [name for name in columns if name.lower().startswith("y_")]
    return _Table(columns, [line for line, _ in rows], delimiter, targets=targets, notes=notes)


def _regularity(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first lines the delimiter splits alike, and into how many cells."""
    rows = csv.reader(text[:100_000].split("\n")[:200], delimiter=delimiter, skipinitialspace=True)
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(((n, width) for width, n in widths.items()), default=(0, delimiter == ","))


def _csv_rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """Each row's first line and its trimmed cells."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    for cells in reader:
        if reader.line_num > line and len(cells) > 1:
            inside = [part for cell in cells for part in cell.split("\n")[1:]]
            if any(part.count(delimiter) >= len(cells) - 1 for part in inside):
                raise ValueError(f"a quote on line {line} swallows the rows after it; close it")
        rows.append((line, [cell.strip() for cell in cells]))
        line = reader.line_num + 1
    return rows


def _has_row_names(names: list[str], rows: list[list[str]]) -> bool:
    """R's write.table starts each row with a name, and gives that column no header cell."""
    return (
        all(len(cells) == len(names) + 1 for cells in rows)
        and any(cells[-1] for cells in rows)
        and all(cells[0].isdigit() for cells in rows)
        and len({cells[0] for cells in rows}) == len(rows)
    )


def _is_data(names: list[str], rows: list[tuple[int, list[str]]], known: Collection[str]) -> bool:
    """Whether the first row resembles those below it, and so is no header."""
    counting = [name for name in names if name] == [str(i) for i in range(sum(map(bool, names)))]
    if counting or any(name in known or name.lower().startswith("y_") for name in names):
        return False
    below = zip(*(cells for _, cells in rows[:1000]), strict=False)
    alike = [
        bool(_NUMBER.fullmatch(n)) or n in cells for n, cells in zip(names, below, strict=False)
    ]
    return sum(alike) > len(names) / 2


# ----------------------------------------------------------------------------------------- ARFF

_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}]|[^\s,{}%]+""")


def _read_arff(text: str) -> _Table:
    names: list[str] = []
    kinds: list[Any] = []  # per attribute: its values, None if numeric, or [] if free text
    relation, rows, in_data = "", list[tuple[int, list[Any]]](), False
    lines = text.split("\n")
    for line, content in enumerate(lines, 1):
        tokens = [token for token in _TOKEN.findall(content) if token[0] != "%"]
        if not tokens:
            continue
        try:
            keyword = tokens[0].lower()
            if in_data:
                rows.append((line, _arff_row(tokens, kinds)))
            elif keyword == "@relation":
                relation = " ".join(tokens[1:])
            elif keyword == "@attribute" and len(tokens) > 2:
                names.append(_unquote(tokens[1]))
                kinds.append(_arff_kind(tokens[2:]))
            elif keyword == "@data" and names:
                in_data = True
                _check_cells(len(lines) - line, dict.fromkeys(names, 1))
            else:
                raise ValueError("expected @relation, @attribute NAME TYPE or, after those, @data")
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
    declared = {name: kind for name, kind in zip(names, kinds, strict=True) if kind != []}
    table = _Table(_columns(names, rows), [line for line, _ in rows], declared=declared)
    for name, values in declared.items():
        if values and (strays := set(table.columns[name]) - {None, *values}):
            stray = min(strays)
            raise ValueError(
                f"{table.place(name, stray)}: {stray!r} is not declared; add it to the @attribute"
            )
    if option := re.search(r"(?<!\w)-[Cc]\s+(-?\d+)", relation):
        q = int(option[1])
        table.targets = names[:q] if q >= 0 else names[q:]
    return table


def _arff_kind(tokens: list[str]) -> list[str] | None:
    if tokens[0] == "{" and tokens[-1] == "}" and len(tokens) > 2:
        return [_unquote(token) for token in tokens[1:-1]]
    if tokens[0].lower() in ("numeric", "real", "integer"):
        return None
    if tokens[0].lower() in ("string", "date"):
        return []
    raise ValueError(f"the type {' '.join(tokens)!r} is not numeric, string, date or {{a, b}}")


def _arff_row(tokens: list[str], kinds: list[Any]) -> list[str | None]:
    cells = [None if token == "?" else _unquote(token) for token in tokens]
    if tokens[0] != "{":
        return cells
    if tokens[-1] != "}" or len(tokens) % 2:
        raise ValueError("a sparse row must read {index value, index value}")
    row = ["0" if kind is None else kind[0] if kind else None for kind in kinds]
    for index, cell in zip(tokens[1:-1:2], cells[2:-1:2], strict=True):
        if not index.isdecimal() or int(index) >= len(row):
            raise ValueError(f"the sparse index {index!r} must be from 0 to {len(row) - 1}")
        row[int(index)] = cell
    return row


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    if len(token) < 2 or token[-1] != token[0]:
        raise ValueError(f"the quote in {token!r} is never closed")
    escapes = {"n": "\n", "r": "\r", "t": "\t"}
    return re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[1]), token[1:-1])


# ------------------------------------------------------------------------------------ PALM .mat


def _read_mat(path: Path) -> _Table:
    """The columns of `data.norm` are named x1, x2, ... and those of `target` y1, y2, ..."""
    try:
        from scipy.io import loadmat
    except ImportError:
        raise ValueError("reading a .mat file needs SciPy: pip install scipy") from None
    try:
        mat = loadmat(path)
        X = mat["data"]["norm"].item()
        X = np.asarray(X.toarray() if hasattr(X, "toarray") else X, float)
        Y = np.asarray(mat.get("target", X[:, :0]), float)
        folds = [np.ravel(fold)[0] for fold in np.ravel(mat.get("idx_folds", []))]
        folds = [
            tuple(f[part].ravel().astype(int) - 1 for part in ("train", "test")) for f in folds
        ]
    except Exception as error:  # SciPy raises many kinds on a damaged file
        raise ValueError(
            f"not a PALM file, saved with -v7 and holding data.norm and target ({error!r})"
        ) from None
    if X.ndim != 2 or Y.ndim != 2 or len(X) != len(Y) or not X.size:
        raise ValueError(
            f"data.norm is {X.shape} and target {Y.shape}; each needs a row per example"
        )
    if (abs(X) > 1e100).any():
        row, column = np.argwhere(abs(X) > 1e100)[0] + 1
        raise ValueError(f"row {row}, column 'x{column}' is not finite; write NaN if it is missing")
    for i, (train, test) in enumerate(folds, 1):
        if not np.isin(np.r_[train, test], np.arange(len(X))).all() or np.isin(test, train).any():
            raise ValueError(
                f"idx_folds{{{i}}} must split the rows 1 to {len(X)}, with none on both sides"
            )
    features = {f"x{j}": x for j, x in enumerate(X.T, 1)}
    targets = {f"y{j}": _as_text(y) for j, y in enumerate(Y.T, 1)}
    return _Table(
        features | targets, range(1, len(X) + 1), targets=list(targets), folds=folds, scaled=True
    )


def _as_text(column: Any) -> Sequence[str | None]:
    if isinstance(column, np.ndarray):
        return [None if np.isnan(x) else repr(x).removesuffix(".0") for x in column.tolist()]
    return column


# ---------------------------------------------------------------------------- Columns to arrays


@dataclass
class _Data:
    """The labelled rows of a file."""

    name: str
    X: np.ndarray  # a number or NaN; in a nominal column, an index into its values
    Y: np.ndarray  # indices into each target's classes
    features: dict[str, list[Any] | None]  # each feature's values, or None if it is numeric
    targets: dict[str, list[str]]  # each target's classes
    rows: np.ndarray  # each row's number in the file, from 1
    folds: list[tuple[np.ndarray, np.ndarray]]  # the file's own, if it has any
    scaled: bool
    notes: list[str]


def _load(
    path: Path,
    encoding: str = "utf-8",
    targets: str | None = None,
    nominal: str = "",
    drop: str = "",
    fold_column: str | None = None,
) -> _Data:
    """Read a file. The arguments are the command line's options."""
    table = _read_table(path, encoding, _names(f"{targets or ''},{nominal},{drop}"))
    as_nominal, unused = _find(table, "--nominal", nominal), _find(table, "--drop", drop)
    if fold_column is not None:
        unused += _find(table, "--folds", fold_column)
    names = [name for name in table.columns if name not in unused]
    chosen = _choose_targets(table, targets, names)
    if len(chosen) == len(names):
        raise ValueError("no column is left as a feature; choose fewer with --targets")
    if "fold" in names and "fold" not in chosen:
        table.notes.append(
            "the column 'fold' is read as a feature; if it assigns folds, add --folds fold"
        )

    labelled = np.all([[c is not None for c in _as_text(table.columns[n])] for n in chosen], axis=0)
    if not labelled.any():
        raise ValueError(
            f"all {len(labelled)} rows have a missing label in {_listed(chosen)}, so there is "
            "nothing to learn from; give this file to --predict, after one that has labels"
        )
    if not labelled.all():
        table.notes.append(
            f"left out {(~labelled).sum()} of {len(labelled)} rows with a missing label"
        )
    rows = np.flatnonzero(labelled)

    classes, codes, features, columns = {}, [], dict[str, Any](), []
    for name in chosen:
        classes[name], code = _target(table, name, rows, name in as_nominal)
        codes.append(code)
    for name in (name for name in names if name not in chosen):
        features[name], column = _feature(table, name, rows, name in as_nominal)
        columns.append(column)
    _check_cells(len(rows), {name: len(values or [0]) for name, values in features.items()})

    position = labelled.cumsum() - 1
    folds = [(position[a[labelled[a]]], position[b[labelled[b]]]) for a, b in table.folds]
    if fold_column is not None:
        folds = _folds(table, unused[-1], rows)
    X, Y = np.column_stack(columns).astype(float), np.column_stack(codes)
    return _Data(path.stem, X, Y, features, classes, rows + 1, folds, table.scaled, table.notes)


def _load_queries(path: Path, encoding: str, data: _Data) -> tuple[np.ndarray, list[str]]:
    """A file's rows in the form of `data.X`, its columns matched by name, and notes on them."""
    table = _read_table(path, encoding, data.features)
    if absent := [name for name in data.features if name not in table.columns]:
        raise ValueError(
            f"the feature columns {_listed(absent)} are missing; add them, or --drop them"
        )
    rows, columns = np.arange(len(table.lines)), []
    for name, values in data.features.items():
        if values is None:
            columns.append(_numbers(table, name, rows))
            continue
        code = {value: i for i, value in enumerate(values)}
        code = {_key(value): i for value, i in code.items()} | code
        cells = _as_text(table.columns[name])
        columns.append(np.array([code.get(c, code.get(_key(c), -1)) for c in cells]))
        if unseen := sorted({c for c, i in zip(cells, columns[-1], strict=True) if c and i < 0}):
            table.notes.append(
                f"column {name!r} has values never seen in training: {_listed(unseen)}"
            )
    return np.column_stack(columns).astype(float), table.notes


def _names(option: str) -> list[str]:
    (cells,) = csv.reader(
        [unicodedata.normalize("NFC", option.replace("\n", " "))], skipinitialspace=True
    )
    return list(dict.fromkeys(cell.strip() for cell in cells if cell.strip()))


def _find(table: _Table, flag: str, option: str) -> list[str]:
    """The columns that an option names."""
    names = [option] if option in table.columns else _names(option)
    for name in names:
        if name not in table.columns:
            raise ValueError(
                f"{flag}: there is no column {name!r}; the columns are {_listed(table.columns)}"
            )
    return names


def _choose_targets(table: _Table, option: str | None, names: list[str]) -> list[str]:
    if ends := re.fullmatch(r"(first|last):(\d+)", option or ""):
        q = int(ends[2])
        if not 0 < q < len(names):
            raise ValueError(
                f"--targets {option} must take from 1 to {len(names) - 1} of the columns"
            )
        return names[:q] if ends[1] == "first" else names[-q:]
    chosen = table.targets if option is None else _find(table, "--targets", option)
    if not (chosen := [name for name in chosen if name in names]):
        raise ValueError(
            f"no targets among the columns {_listed(names)}; "
            "name them with --targets a,b,c or --targets last:N"
        )
    return chosen


def _key(cell: str | None) -> str | None:
    """What a category is compared by: 1, 1.0 and 1,0 are one."""
    whole = cell and re.fullmatch(r"(-?\d+)(\.0+|,00?)", cell)
    return whole[1] if whole else cell


def _categories(table: _Table, name: str, rows: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """A column's sorted values, each in its shortest spelling, and the rows' indices into them."""
    column = _as_text(table.columns[name])
    cells = [column[i] for i in rows.tolist()]
    keys = {cell: cell if table.declared.get(name) else _key(cell) for cell in set(cells)}
    spelling = {
        keys[c]: c for c in sorted(keys, key=lambda c: (len(c or ""), c or ""), reverse=True)
    }
    code = {key: i for i, key in enumerate(sorted(spelling, key=lambda key: (key is None, key)))}
    return [spelling[key] for key in code], np.array([code[keys[cell]] for cell in cells])


def _clash(table: _Table, name: str, values: list[Any]) -> str | None:
    """A description of two values that look like spellings of one, if there are any."""
    seen: dict[str, str] = {}
    for value in filter(None, values):
        plain = " ".join(unicodedata.normalize("NFKC", value).casefold().split()).rstrip(".")
        if (other := seen.setdefault(plain, value)) != value:
            rare, common = sorted([value, other], key=table.columns[name].count)
            how = "letter case" if rare.casefold() == common.casefold() else "how they are typed"
            return f"{table.place(name, rare)}: {rare!r} and {common!r} differ only in {how}"
    return None


def _target(
    table: _Table, name: str, rows: np.ndarray, nominal: bool
) -> tuple[list[str], np.ndarray]:
    classes, codes = _categories(table, name, rows)
    if len(classes) > _MAX_CLASSES:
        raise ValueError(
            f"the target {name!r} has {len(classes):,} classes, over the limit of {_MAX_CLASSES}; "
            "it is probably continuous: bin it, or choose other --targets"
        )
    if not (nominal or table.declared.get(name)):
        keep = f"or keep them as they are with --nominal {name!r}"
        if clash := _clash(table, name, classes):
            raise ValueError(f"{clash}; spell them alike, {keep}")
        fractions = [c for c in classes if _NUMBER.fullmatch(c) and float(c.replace(",", ".")) % 1]
        if fractions and len(classes) > len(rows) / 2:
            raise ValueError(
                f"{table.place(name, fractions[0])}: the labels look continuous; bin them, {keep}"
            )
    return classes, codes


def _feature(table: _Table, name: str, rows: np.ndarray, nominal: bool) -> tuple[Any, np.ndarray]:
    """A nominal feature's values and codes, or None and a numeric one's numbers."""
    sure = nominal or bool(table.declared.get(name))
    if not sure and (name in table.declared or _looks_numeric(table.columns[name])):
        return None, _numbers(table, name, rows)
    values, codes = _categories(table, name, rows)
    distinct = len(values) - (None in values)
    if distinct > _MAX_VALUES:
        raise ValueError(
            f"the nominal feature {name!r} has {distinct:,} values, over the limit of "
            f"{_MAX_VALUES:,}; if it identifies rows, leave it out with --drop {name!r}"
        )
    if not sure and distinct >= 10 and distinct > 0.9 * (codes < distinct).sum():
        raise ValueError(
            f"column {name!r} is text that differs on almost every row, such as {values[0]!r}, "
            f"so it identifies rows; leave it out with --drop {name!r}, or keep it with --nominal"
        )
    if not sure and (clash := _clash(table, name, values)):
        table.notes.append(f"{clash}; they are read as two categories")
    return values, codes


def _looks_numeric(column: Any) -> bool:
    """Whether numbers make up half of a column's cells, or half of its distinct values."""
    if isinstance(column, np.ndarray):
        return True
    counts = Counter(filter(None, column))
    numbers = [
        n for c, n in counts.items() if _NUMBER.fullmatch(c) or _DECORATED_NUMBER.fullmatch(c)
    ]
    return 2 * len(numbers) >= len(counts) or 2 * sum(numbers) >= counts.total()


def _numbers(table: _Table, name: str, rows: np.ndarray) -> np.ndarray:
    column = table.columns[name]
    if isinstance(column, np.ndarray):
        return column[rows]
    cells = [column[i] for i in rows.tolist()]
    value: dict[str | None, float] = {None: np.nan}
    marked: dict[str, list[str]] = {".": [], ",": []}
    for cell in filter(lambda cell: cell is not None, dict.fromkeys(cells)):
        value[cell] = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else np.inf
        if abs(value[cell]) > 1e100:
            raise ValueError(
                f"{table.place(name, cell)}: {cell!r} is not a plain, finite number; correct it, "
                f"write ? if it is missing, or read categories with --nominal {name!r}"
            )
        if mark := "," if "," in cell else "." if "." in cell else "":
            marked[mark].append(cell)
    for mark, other in (",.", ".,"):
        if not marked[mark] or (mark, table.delimiter) == (".", ","):
            continue
        thousands = all(map(_MAYBE_THOUSANDS.fullmatch, marked[mark]))
        if marked[other] or thousands and table.decimal_marks != {mark}:
            cell = min(filter(None, marked.values()), key=len)[0]
            raise ValueError(
                f"{table.place(name, cell)}: the mark in {cell!r} may separate decimals or "
                "thousands; save the file with one decimal mark and no thousands separator"
            )
    return np.array([value[cell] for cell in cells])


def _folds(table: _Table, name: str, rows: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    values, codes = _categories(table, name, rows)
    if None in values:
        raise ValueError(f"{table.place(name, None)}: the fold is missing; give every row one")
    if not 2 <= len(values) <= _MAX_VALUES:
        raise ValueError(f"--folds: column {name!r} must hold from 2 to {_MAX_VALUES:,} values")
    order = sorted(range(len(values)), key=lambda f: len(_key(values[f]) or ""))  # 2 before 10
    return [(np.flatnonzero(codes != f), np.flatnonzero(codes == f)) for f in order]


def _check_cells(m: int, widths: dict[str, int]) -> None:
    if m * sum(widths.values()) > _MAX_CELLS:
        widest = max(widths, key=lambda name: widths[name])
        raise ValueError(
            f"{m:,} rows by {sum(widths.values()):,} encoded columns is over the limit of 2^30 "
            f"cells; use fewer rows, or --drop columns (the widest is {widest!r})"
        )


class _Encoded:
    """A method behind an encoding that is fitted on the same rows as the method is.

    A numeric feature has its gaps filled with the mean and is scaled to [0, 1]. A nominal one
    becomes one-hot: missing is a category, and one that training never saw is all zeros.
    """

    def __init__(self, method: Any, data: _Data) -> None:
        self.method, self.scaled = method, data.scaled
        self.nominal = np.array([values is not None for values in data.features.values()])

    def fit(self, X: np.ndarray, Y: np.ndarray) -> _Encoded:
        numbers = X.compress(~self.nominal, axis=1)
        self.mean = np.nansum(numbers, axis=0) / np.maximum((~np.isnan(numbers)).sum(axis=0), 1)
        self.low = np.nan_to_num(np.fmin.reduce(numbers))
        span = np.fmax.reduce(numbers) - self.low
        self.span = np.where(span > 0, span, np.inf)  # a constant feature stays 0 on every row
        self.seen = [np.unique(x) for x in X.T[self.nominal]]
        self.method.fit(self.encode(X), Y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        blocks = np.array_split(X, len(X) // 4096 + 1)
        return np.vstack([self.method.predict(self.encode(block)) for block in blocks])

    def encode(self, X: np.ndarray) -> np.ndarray:
        numbers = X.compress(~self.nominal, axis=1)
        numbers = np.where(np.isnan(numbers), self.mean, numbers)
        if not self.scaled:
            numbers = (numbers - self.low) / self.span
        one_hot = [x[:, None] == seen for x, seen in zip(X.T[self.nominal], self.seen, strict=True)]
        return np.hstack([numbers, *one_hot])


# --------------------------------------------------------------------------------------- Output


def _predictions_csv(data: _Data, Y: np.ndarray) -> bytes:
    classes = [np.array([_inert(c) for c in labels], object) for labels in data.targets.values()]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_inert, data.targets))
    writer.writerows(zip(*(labels[y] for labels, y in zip(classes, Y.T, strict=True)), strict=True))
    return text.getvalue().encode()


def _inert(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would run it as a formula."""
    formula = re.match(r"\s*[-+=@].|[\t\r]", text, re.DOTALL) and not _NUMBER.fullmatch(text)
    return "'" + text if formula else text


def _check_output(path: Path, inputs: Iterable[Path]) -> None:
    if path.exists() and not path.is_file() or not path.parent.is_dir():
        raise ValueError("cannot write here; name a file in a folder that exists")
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise ValueError("this is an input, and would be overwritten; choose another name")


def _write_whole(path: Path, content: bytes) -> None:
    """Write beside the file, then move into place: a failure leaves what was there before."""
    path = path.resolve()
    partial = path.with_name(f".seem-{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
