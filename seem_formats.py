"""A CSV, ARFF or .mat file to named columns of cells. What the cells mean is left to `seem_io`.

Every refusal is a ValueError that names the place and the remedy.
"""

from __future__ import annotations

import csv
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy import ndarray as Array

__all__: list[str] = []

NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
MAX_CELLS = 2**30  # in a table: 8 GB as float64
_HEAD = 1000  # lines in which the separator and the header are sought
_CHUNK = 2**16  # cells held as separate strings, which take ten times the room of their text
_Row = tuple[int, list[str]]  # a line number and its cells


@dataclass
class Table:
    """A file's columns. Each is its cells as written, joined by NUL, or a .mat file's numbers."""

    columns: dict[str, Any]
    lines: Array | None = None  # where each row is in a text file
    header: int = 0  # the line of a CSV file's header
    delimiter: str = ","
    gaps: Sequence[str] = ()  # the format's words for a missing cell, beside the empty one
    kinds: dict[str, str] = field(default_factory=dict)  # declared: number, category, text or date
    values: dict[str, list[str]] = field(default_factory=dict)  # a category's; a date's pattern
    targets: list[str] = field(default_factory=list)  # as the file itself marks them
    folds: list[tuple[Array, Array]] = field(default_factory=list)
    scaled: bool = False
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())) if self.lines is None else self.lines)

    def cells(self, name: str) -> list[str]:
        if isinstance(column := self.columns[name], str):
            return column.split("\0")
        return ["" if np.isnan(x) else repr(x).removesuffix(".0") for x in column.tolist()]

    def place(self, i: int, name: str = "") -> str:
        line = "" if self.lines is None else f" (line {self.lines[i]})"
        return f"row {i + 1}{line}" + (f", column {name!r}" if name else "")


def read_table(path: Path, encoding: str, wanted: Callable[[str], bool]) -> Table:
    """`wanted` tells the column names that the caller expects: a line with one is the header."""
    if path.suffix.lower() == ".mat":
        return _read_mat(path)
    lines = _lines(path, encoding)
    return _read_arff(lines) if path.suffix.lower() == ".arff" else _read_csv(lines, wanted)


def trim(cell: str) -> str:
    """Without spaces round it, and with accents spelled in one way."""
    return unicodedata.normalize("NFC", cell.strip())


def listed(items: Iterable[Any], most: int = 40, show: Callable = repr, comma: str = ", ") -> str:
    shown = list(map(show, items))
    if len(shown) > most:
        shown[most // 2 : -most // 2] = [f"... {len(shown) - most:,} more ..."]
    return comma.join(shown)


def _lines(path: Path, encoding: str) -> Iterator[str]:
    remedy = "save it as UTF-8 CSV, or give its --encoding (such as cp1252 or utf-16)"
    try:
        with path.open(encoding=encoding) as file:
            for line in itertools.chain([file.readline().removeprefix("\ufeff")], file):
                if "\0" in line:
                    raise ValueError(f"the file holds NUL characters; {remedy}")
                yield line
    except UnicodeError:
        raise ValueError(f"the file is not {encoding} text; {remedy}") from None
    except LookupError:
        raise ValueError(f"--encoding {encoding} is unknown; try cp1252 or utf-16") from None


def _table(names: list[str], rows: Iterator[_Row], **facts: Any) -> Table:
    for name, count in Counter(names).items():
        if count > 1:
            places = listed(i for i, other in enumerate(names, 1) if other == name)
            raise ValueError(f"the name {name!r} stands over columns {places}; rename one")
    parts, lines = {name: list[str]() for name in names}, list[int]()
    while chunk := list(itertools.islice(rows, _CHUNK // len(names) + 1)):
        for line, cells in chunk:
            lines.append(line)
            if (n := len(cells)) != len(names):
                where = f"ends before {names[n]!r}" if n < len(names) else f"passes {names[-1]!r}"
                raise ValueError(
                    f"row {len(lines)} (line {line}) has {n} cells, not {len(names)}, and {where}; "
                    "write ? for a missing cell, and quote a cell that holds the separator"
                )
        if len(lines) * len(names) > MAX_CELLS:
            raise ValueError(f"line {line} passes the limit of 2^30 cells; use fewer rows")
        for name, column in zip(names, zip(*(row[1] for row in chunk), strict=True), strict=True):
            parts[name].append("\0".join(column))
    if not lines:
        raise ValueError("the file has no rows of data")
    return Table({name: "\0".join(parts.pop(name)) for name in names}, np.array(lines), **facts)


# ------------------------------------------------------------------------------------------ CSV

_CSV_GAPS = "?", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "<NA>"
_COMMENT = re.compile(r"#\s*(?=\S)")  # a lone # is a column's name


def _read_csv(lines: Iterator[str], wanted: Callable[[str], bool]) -> Table:
    csv.field_size_limit(2**31 - 1)
    start = list(itertools.islice(lines, _HEAD))
    delimiter = max("\t;,|", key=lambda delimiter: _regularity(start, delimiter))
    width, skipped = _regularity(start, delimiter)[1], {"empty": list[int](), "comment": []}
    rows = _csv_rows(itertools.chain(start, lines), delimiter, width, skipped["empty"])
    head = list(itertools.islice(rows, _HEAD))
    if not head:
        raise ValueError("the file is empty")
    top = _find_header(head, wanted)
    (header, written), notes = head[top], []
    names = list(map(trim, written))
    if (mark := _COMMENT.match(names[0])) and not wanted(names[0]):  # as NumPy writes a header
        names[0] = names[0][mark.end() :]
    if top:
        notes.append(f"took line {header} as the header, and skipped the text above it")
    if _has_row_names(names, [cells for _, cells in head[top + 1 :]]):
        names.insert(0, "")
    named = max((i + 1 for i, name in enumerate(names) if name), default=0)

    def body() -> Iterator[_Row]:
        for line, cells in itertools.chain(head[top + 1 :], rows):
            if cells == written and any(map(wanted, names)):
                raise ValueError(f"line {line} repeats the header; delete it")
            if len(cells) < named and _COMMENT.match(cells[0]):
                skipped["comment"].append(line)
            elif len(cells) == len(names) or len(cells) < named or _filled(cells[len(names) :]):
                yield line, cells
            else:  # the row and the header differ only in empty cells at their ends
                yield line, (cells + [""] * len(names))[: len(names)]

    # Named as pandas would. A frame that was saved, read and saved again has an "Unnamed: 0".
    blank = {i: f"Unnamed: {i}" for i, name in enumerate(names) if not name}
    blank = {i: f"{name}.{len(names)}" if name in names else name for i, name in blank.items()}
    labels = [blank.get(i, name) for i, name in enumerate(names)]
    table = _table(labels, body(), header=header, delimiter=delimiter, gaps=_CSV_GAPS, notes=notes)
    hashed = [
        i for i, cell in enumerate(table.cells(labels[0])) if cell[:1] == "#" and cell != "#N/A"
    ]
    if 0 < len(hashed) < len(table) / 2:
        notes.append(f"{table.place(hashed[0])} starts with #, but is whole, so is read as data")
    for name in blank.values():
        if not _filled(table.cells(name)):
            del table.columns[name]
    for kind, found in skipped.items():
        if found := [line for line in found if line > header]:
            notes.append(f"skipped {len(found)} {kind} rows, the first on line {found[0]}")
    table.targets = [name for name in table.columns if name.lower().startswith("y_")]
    return table


def _regularity(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How many of the lines the delimiter splits alike, and into how many cells."""
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    alone = (next(csv.reader([line], rows.dialect), []) for line in lines)  # a quote may be stray
    widths = Counter(len(cells) for cells in itertools.chain(rows, alone) if len(cells) > 1)
    return max(((n, width) for width, n in widths.items()), default=(0, int(delimiter == ",")))


def _csv_rows(lines: Iterator[str], delimiter: str, width: int, empty: list[int]) -> Iterator[_Row]:
    """The rows that hold something. The lines of those with only separators go to `empty`."""
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    for cells in reader:
        if reader.line_num > line and width > 1:
            first, *rest = (part.count(delimiter) + 1 for part in delimiter.join(cells).split("\n"))
            if min(first, max(rest, default=0)) >= width:  # each would be a whole row
                raise ValueError(f"a quote on line {line} swallows the rows after it; close it")
        if "".join(cells).strip():
            yield line, cells
        elif cells:
            empty.append(line)
        line = reader.line_num + 1


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _find_header(head: list[_Row], wanted: Callable[[str], bool]) -> int:
    """The first line with a wanted name, or else the first full one. A comment is a last resort."""
    rows = [list(map(trim, cells)) for _, cells in head]
    most = max(map(_filled, rows))
    lines = [i for i, cells in enumerate(rows) if _filled(cells) >= min(most, 2)]  # no titles
    plain = [i for i in lines if not _COMMENT.match(rows[i][0])]
    for i in plain + lines:
        if any(wanted(name) or wanted(name.lstrip("# ")) for name in rows[i]):
            if i in plain or not plain or len(rows[i]) >= most and resembles(rows[plain[0] :]):
                return i
    full = [i for i in lines if _filled(rows[i]) > most / 2 or _filled(rows[i][most - 1 :])]
    top = min(set(full) & set(plain), default=full[0])
    return top - 1 if top - 1 in full and resembles(rows[top:]) else top


def resembles(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row looks like data: most cells are numbers, or come again below."""
    alike = [bool(NUMBER.fullmatch(c[0])) or c[0] in c[1:] for c in zip(*rows, strict=False)]
    return sum(alike) > len(alike) / 2


def _has_row_names(names: list[str], rows: list[list[str]]) -> bool:
    """R's write.table starts each row with its number, and gives that column no header cell."""
    starts = {cells[0] for cells in rows if len(cells) == len(names) + 1 and cells[0].isdigit()}
    return len(starts) == len(rows) and bool(names[-1] and _filled([cells[-1] for cells in rows]))


# ----------------------------------------------------------------------------------------- ARFF

_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}]|[^\s,{}%]+""")
_KINDS = {"numeric": "number", "real": "number", "integer": "number", "string": "text"}
_KINDS |= {"date": "date", "{": "category"}
_NO_WEIGHTS = "weights such as {2} are not supported; delete them"
_DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_DATE_PARTS |= {"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "mm": "%M", "ss": "%S", "SSS": "%f"}


def _read_arff(lines: Iterator[str]) -> Table:
    split = ([t for t in _TOKEN.findall(line) if t[0] != "%"] for line in lines)
    rows = ((line, tokens) for line, tokens in enumerate(split, 1) if tokens)
    names, kinds, values, relation = list[str](), {}, dict[str, list[str]](), ""
    for line, tokens in rows:
        if (keyword := tokens[0].lower()) == "@data" and names:
            break
        while (len(tokens) < 3 or "{" in tokens and "}" not in tokens) and keyword == "@attribute":
            if (more := next(rows, (0, ["@data"]))[1])[0].lower() in ("@attribute", "@data"):
                raise ValueError(f"line {line}: the @attribute is unfinished; give its whole type")
            tokens += more
        if keyword == "@attribute":
            names.append(name := trim(_unquote(tokens[1], line)))
            kinds[name], values[name] = _arff_type(tokens[2:], line)
        elif keyword == "@relation" or relation == "@relation" and not names:
            relation = " ".join([relation, *tokens]).strip().replace(tokens[0], keyword, 1)
        else:
            raise ValueError(f"line {line}: expected @relation, @attribute NAME TYPE or @data")
    else:
        raise ValueError("the file has no rows of data; they must follow a line @data")
    data = itertools.chain([(line, tokens[1:])] if tokens[1:] else [], rows)  # as Weka does
    omitted = [{"number": ["0"], "category": values[n]}.get(kinds[n], [""])[0] for n in names]
    body = ((line, _arff_row(tokens, omitted, line)) for line, tokens in data)
    table = _table(names, body, kinds=kinds, values=values)
    if option := re.search(r"(?<!\w)-[Cc]\s+(-?\d+)", relation):
        q = int(option[1])
        table.targets = names[:q] if q >= 0 else names[q:]
    return table


def _arff_type(tokens: list[str], line: int) -> tuple[str, list[str]]:
    if "{" in tokens[1:]:
        raise ValueError(f"line {line}: {_NO_WEIGHTS}")
    kind = _KINDS.get(tokens[0].lower())
    if not kind or kind == "category" and (tokens[-1] != "}" or len(tokens) < 3):
        raise ValueError(
            f"line {line}: the type {' '.join(tokens)!r} is not numeric, string, date or {{a, b}}"
        )
    return kind, [_unquote(token, line) for token in tokens[1:] if token != "}"]


def _arff_row(tokens: list[str], omitted: list[str], line: int) -> list[str]:
    if "{" in tokens[1:]:
        raise ValueError(f"line {line}: row {_NO_WEIGHTS}")
    cells = ["" if token == "?" else _unquote(token, line) for token in tokens]
    if tokens[0] != "{":
        return cells
    row, given = list(omitted), tokens[1:-1:2]
    if tokens[-1] != "}" or len(tokens) % 2 or len(set(given)) < len(given):
        raise ValueError(f"line {line}: a sparse row must read {{index value, ...}}, each once")
    for index, cell in zip(given, cells[2:-1:2], strict=True):
        if not index.isdecimal() or int(index) >= len(row):
            raise ValueError(f"line {line}: the index {index!r} must be from 0 to {len(row) - 1}")
        row[int(index)] = cell
    return row


def _unquote(token: str, line: int) -> str:
    if token[0] not in "'\"":
        return token
    if len(token) < 2 or token[-1] != token[0]:
        raise ValueError(f"line {line}: the quote in {token!r} is never closed")
    escapes = {"n": "\n", "r": "\r", "t": "\t"}
    text = re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[1]), token[1:-1])
    return text or "''"  # a value, and so not an empty cell


def seconds(cell: str, patterns: list[str]) -> float:
    """A date, written in an ARFF attribute's Java pattern, as a time; NaN if it does not fit."""
    java = " ".join(patterns) or "yyyy-MM-dd'T'HH:mm:ss"
    parts = re.finditer(r"'([^']*)'|([A-Za-z])\2*|.", java)
    try:
        date = datetime.strptime(cell, "".join(p[1] or _DATE_PARTS.get(p[0], p[0]) for p in parts))
    except (ValueError, re.error):
        return np.nan
    return date.replace(tzinfo=timezone.utc).timestamp()


def mulan_targets(path: Path, table: Table) -> list[str]:
    """The labels that an XML file beside an ARFF file names: a.xml, for a.arff or a-train.arff."""
    for stem in (path.stem, re.sub(r"[-_](train|test)$", "", path.stem)):
        if path.suffix.lower() == ".arff" and (xml := path.with_name(f"{stem}.xml")).is_file():
            try:
                labels = ElementTree.parse(xml).iterfind(".//{*}label")
            except (ElementTree.ParseError, LookupError) as error:
                raise ValueError(f"{xml.name}: {error}; mend it, or give --targets") from None
            names = {trim(label.get("name", "")) for label in labels}
            if absent := sorted(names - set(table.columns)):
                raise ValueError(f"{xml.name} names {listed(absent)}, not here; give --targets")
            if names and table.targets and names != set(table.targets):
                table.notes.append(f"took the targets from {xml.name}, and not from -C")
            return [name for name in table.columns if name in names]
    return []


# ----------------------------------------------------------------------------------------- .mat


def _read_mat(path: Path) -> Table:
    """The features are named x1, x2, ... and the targets y1, y2, ..."""
    try:
        from scipy.io import loadmat
    except ImportError:
        raise ValueError("reading a .mat file needs SciPy: pip install scipy") from None

    def dense(A: Any) -> Array:
        return np.asarray(A.toarray() if hasattr(A, "toarray") else A, float)

    with path.open("rb") as file:
        try:
            mat = loadmat(file)
            if "data" in mat or "X_train" not in mat:
                X = dense(mat["data"]["norm"].item())
                parts = [(X, dense(mat.get("target", X[:, :0])))]
                cells = [np.ravel(cell)[0] for cell in np.ravel(mat.get("idx_folds", []))]
                folds = [(c["train"].astype(int) - 1, c["test"].astype(int) - 1) for c in cells]
            else:
                parts = [(dense(mat[f"X_{s}"]), dense(mat[f"y_{s}"])) for s in ("train", "test")]
                m, n = (len(X) for X, _ in parts)
                folds = [(np.arange(m), m + np.arange(n))]
            X, Y = map(np.vstack, zip(*parts, strict=True))
        except MemoryError:
            raise
        except Exception as error:  # SciPy raises many kinds on a damaged file
            raise ValueError(
                f"not a PALM file ({error!r}); save it with -v7, holding data.norm and target, "
                "or X_train, y_train, X_test and y_test"
            ) from None
    for A, B in parts:
        if A.ndim != 2 or B.ndim != 2 or len(A) != len(B) or not A.size:
            raise ValueError(
                f"the features are {A.shape} and labels {B.shape}; the rows must match"
            )
    folds = [(train.ravel(), test.ravel()) for train, test in folds]
    for i, (train, test) in enumerate(folds, 1):
        if not np.isin(np.r_[train, test], np.arange(len(X))).all() or np.isin(test, train).any():
            raise ValueError(
                f"idx_folds{{{i}}} must split the rows 1 to {len(X)}, with none on both sides"
            )
    targets = {f"y{j}": y for j, y in enumerate(Y.T, 1)}
    columns = {f"x{j}": x for j, x in enumerate(X.T, 1)} | targets
    scaled = "data" in mat or not ((parts[0][0] < 0) | (parts[0][0] > 1)).any()
    return Table(columns, targets=list(targets), folds=folds, scaled=scaled)
