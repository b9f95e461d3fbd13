"""A CSV, ARFF or .mat file to named columns of cells. What they mean is left to `seem_columns`.

Every refusal is a ValueError that names the place and the remedy.
"""

from __future__ import annotations

import csv
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Literal, NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy import ndarray as Array

__all__: list[str] = []

NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
UNNAMED = re.compile(r"Unnamed: [\d.]+")  # pandas' name, and ours, for a column that has none
MAX_CELLS = 2**30  # in a table: 8 GB as float64
_HEAD = 1000  # lines in which the separator and the header are sought
_CHUNK = 2**15  # cells held as separate strings, which take ten times the room of their text

Fold = tuple[Array, Array]  # the training rows and the test rows


class _Row(NamedTuple):
    line: int
    cells: list[str]


class Notes:
    """What a user should know about how a file was read: one list, in the order found."""

    def __init__(self) -> None:
        self._instances: dict[str, list[str]] = {}

    def add(self, note: str, instance: str = "") -> None:
        """A note with `{}` in it is said once, with its first instances in that place."""
        instances = self._instances.setdefault(note, [])
        if instance:
            instances.append(instance)

    def __iter__(self) -> Iterator[str]:
        for note, instances in self._instances.items():
            yield note.format(listed(instances, 6, str, "; ")) if instances else note


@dataclass(frozen=True)
class Table:
    """A file's columns. Each is its cells as written, joined by NUL, or a .mat file's numbers."""

    format: Literal["csv", "arff", "mat"]
    columns: dict[str, Any]
    lines: Array  # the line on which each row starts; in a .mat file, its number
    targets: list[str]  # as the file itself marks them
    notes: Notes = field(default_factory=Notes)
    # CSV
    header_line: int = 0
    names_like_cells: Sequence[str] = ()  # the names that could be cells of their own columns
    delimiter: str = ","
    # ARFF
    kinds: dict[str, str] = field(default_factory=dict)  # number, category, text or date
    categories: dict[str, list[str]] = field(default_factory=dict)
    date_patterns: dict[str, str] = field(default_factory=dict)
    # .mat
    folds: list[Fold] = field(default_factory=list)
    scaled: bool = False

    def __len__(self) -> int:
        return len(self.lines)

    def cells(self, name: str) -> list[str]:
        column = self.columns[name]
        if self.format != "mat":
            return column.split("\0")
        return ["" if np.isnan(x) else repr(x).removesuffix(".0") for x in column.tolist()]

    def place(self, i: int, name: str = "") -> str:
        """How a message refers to row i, or to one of its cells."""
        line = "" if self.format == "mat" else f" (line {self.lines[i]})"
        column = f", column {name!r}" if name else ""
        return f"row {i + 1}{line}{column}"


def read_table(path: Path, encoding: str, wanted: Callable[[str], bool]) -> Table:
    """`wanted` tells the column names that the caller expects, which help to find a header."""
    suffix = path.suffix.lower()
    if suffix == ".mat":
        return _read_mat(path)
    if suffix == ".arff":
        return _read_arff(_lines(path, encoding))
    with _cells_of_any_length():
        return _read_csv(_lines(path, encoding), wanted)


def trim(cell: str) -> str:
    """Without spaces round it, and with accents spelled in one way."""
    return unicodedata.normalize("NFC", cell.strip())


def listed(items: Iterable[Any], most: int = 40, show: Callable = repr, comma: str = ", ") -> str:
    """The items for a message, with the middle left out if there are too many."""
    shown = list(map(show, items))
    if len(shown) > most:
        shown[most // 2 : -most // 2] = [f"... {len(shown) - most:,} more ..."]
    return comma.join(shown)


def _lines(path: Path, encoding: str) -> Iterator[str]:
    remedy = "save it as UTF-8 CSV, or give its --encoding (such as cp1252 or utf-16)"
    try:
        with path.open(encoding=encoding) as file:
            first_line = file.readline().removeprefix("\ufeff")
            for line in itertools.chain([first_line], file):
                if "\0" in line:
                    raise ValueError(f"the file holds NUL characters; {remedy}")
                yield line
    except UnicodeError:
        raise ValueError(f"the file is not {encoding} text; {remedy}") from None
    except LookupError:
        raise ValueError(f"--encoding {encoding} is unknown; try cp1252 or utf-16") from None


def _gather(names: list[str], rows: Iterator[_Row]) -> tuple[dict[str, str], Array]:
    """Rows to columns, and each row's line."""
    for name, count in Counter(names).items():
        if count > 1:
            places = listed(i for i, other in enumerate(names, 1) if other == name)
            raise ValueError(f"the name {name!r} stands over columns {places}; rename one")
    parts: dict[str, list[str]] = {name: [] for name in names}
    lines: list[int] = []
    while chunk := list(itertools.islice(rows, _CHUNK // len(names) + 1)):
        for line, cells in chunk:
            lines.append(line)
            n = len(cells)
            if n != len(names):
                where = f"ends before {names[n]!r}" if n < len(names) else f"passes {names[-1]!r}"
                raise ValueError(
                    f"row {len(lines)} (line {line}) has {n} cells, not {len(names)}, and {where}; "
                    "write ? for a missing cell, and quote a cell that holds the separator"
                )
        if len(lines) * len(names) > MAX_CELLS:
            raise ValueError(f"line {line} passes the limit of 2^30 cells; use fewer rows")
        columns = zip(*(row.cells for row in chunk), strict=True)
        for name, column in zip(names, columns, strict=True):
            parts[name].append("\0".join(column))
    if not lines:
        raise ValueError("the file has no rows of data")
    return {name: "\0".join(parts.pop(name)) for name in names}, np.array(lines)


# ------------------------------------------------------------------------------------------ CSV

_HASH = re.compile(r"#\s*(?=\S)")  # before a comment or a name; a lone # is a name itself


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    """The limit belongs to the whole process, so it is put back."""
    limit = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(limit)


def _read_csv(lines: Iterator[str], wanted: Callable[[str], bool]) -> Table:
    first_lines = list(itertools.islice(lines, _HEAD))
    layouts = [_layout(first_lines, delimiter) for delimiter in ",\t;|"]
    layout = max(layouts, key=lambda layout: (layout.alike, layout.width))

    empty_lines: list[int] = []
    rows = _csv_rows(itertools.chain(first_lines, lines), layout, empty_lines)
    head = list(itertools.islice(rows, _HEAD))
    if not head:
        raise ValueError("the file is empty")
    top, fitting = _find_header([row.cells for row in head], layout.width, wanted)
    header = head[top]
    below = head[top + 1 :]
    names = _column_names(header.cells, below, wanted)

    comment_lines: list[int] = []
    body = _body(itertools.chain(below, rows), header.cells, names, comment_lines)
    columns, row_lines = _gather(_with_blanks_named(names), body)
    for name, written in zip(list(columns), names, strict=True):
        if not written and not _filled(columns[name].split("\0")):
            del columns[name]  # only separators at the ends of the lines

    targets = [name for name in columns if name.lower().startswith("y_")]
    table = Table(
        "csv",
        columns,
        row_lines,
        targets,
        header_line=header.line,
        names_like_cells=fitting,
        delimiter=layout.delimiter,
    )
    if top:
        table.notes.add(f"took line {header.line} as the header, and skipped the text above it")
    _note_skipped(table, "empty", [line for line in empty_lines if line > header.line])
    _note_skipped(table, "comment", comment_lines)
    _note_rows_with_a_hash(table)
    return table


class _Layout(NamedTuple):
    delimiter: str
    width: int  # the commonest number of cells in a row
    alike: int  # the rows that have so many


def _layout(lines: list[str], delimiter: str) -> _Layout:
    """How regularly this delimiter splits the lines."""
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    return _Layout(delimiter, width, widths[width])


def _csv_rows(lines: Iterator[str], layout: _Layout, empty_lines: list[int]) -> Iterator[_Row]:
    """The rows that hold something. The lines of those with only separators go to `empty_lines`."""
    reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True)
    line = 1
    for cells in reader:
        if reader.line_num > line and _holds_whole_rows(cells, layout):
            raise ValueError(f"a quote on line {line} swallows the rows after it; close it")
        if "".join(cells).strip():
            yield _Row(line, cells)
        elif cells:
            empty_lines.append(line)
        line = reader.line_num + 1


def _holds_whole_rows(cells: list[str], layout: _Layout) -> bool:
    """Whether, but for its quotes, this row's first line and a later one would each be a row."""
    lines = layout.delimiter.join(cells).split("\n")
    whole = [line.count(layout.delimiter) + 1 >= layout.width for line in lines]
    return layout.width > 1 and whole[0] and any(whole[1:])


class _Merit(NamedTuple):
    """How good a header a line would make. Each field counts only if those before it tie."""

    wanted_names: int
    spans_the_table: bool
    names: int
    lowness: int  # a title stands above the header, but so does the header above a row of words


def _find_header(
    lines: list[list[str]], width: int, wanted: Callable[[str], bool]
) -> tuple[int, list[str]]:
    """Which line is the header, and those of its cells that fit their columns.

    A cell fits its column if it comes again there, or is one of several numbers; else it is a name.
    The search stops at the first row of data, a line in which most cells fit. Down to there, the
    header is the line with the most wanted names, and then with the most names.
    """
    lines = [[trim(cell) for cell in cells] for cells in lines]
    columns = [Counter(column) for column in itertools.zip_longest(*lines, fillvalue="")]
    has_numbers = [len(list(filter(NUMBER.fullmatch, column))) > 1 for column in columns]
    width = sum(any(column) for column in columns[:width])  # empty columns are no part of it

    merits: list[_Merit] = []
    for i, cells in enumerate(lines):
        filled = {j for j, cell in enumerate(cells) if cell}
        recurring = {j for j in filled if columns[j][cells[j]] > 1}
        fitting = recurring | {j for j in filled if has_numbers[j] and NUMBER.fullmatch(cells[j])}
        names = filled - fitting
        wanted_names = [
            j for j in filled - recurring if wanted(cells[j]) or wanted(unhashed(cells[j]))
        ]
        if recurring and any(above.names > width / 2 for above in merits):
            wanted_names = []  # below a line of names and beside a label, y_axis is only a value
        may_be_a_comment = cells[0].startswith("#")
        cannot_be_data = any(has_numbers[j] for j in names)
        merit = _Merit(
            wanted_names=len(wanted_names),
            spans_the_table=len(cells) >= width - 1 and 1 < len(filled) <= width,  # R omits a cell
            names=len(names) - may_be_a_comment,
            lowness=i if cannot_be_data else 0,
        )
        if not merits or merit > max(merits):
            header = i, [cells[j] for j in fitting]
        merits.append(merit)
        if len(fitting) > width / 2:
            break
    return header


def unhashed(name: str) -> str:
    """Without the # that may open a header line."""
    mark = _HASH.match(name)
    return name[mark.end() :] if mark else name


def _column_names(header: list[str], rows: list[_Row], wanted: Callable[[str], bool]) -> list[str]:
    """A name for each cell of a row. Some may be blank."""
    names = [trim(cell) for cell in header]
    first = names[0]
    marks_the_line = first.startswith("# ") or wanted(unhashed(first))  # as NumPy's does
    if marks_the_line and not wanted(first):
        names[0] = unhashed(first)

    # R's write.table starts each row with its number, and gives that column no header cell.
    one_longer = [row.cells for row in rows if len(row.cells) == len(names) + 1]
    row_numbers = {cells[0] for cells in one_longer if cells[0].isdigit()}
    ends_are_filled = names[-1] and _filled([cells[-1] for cells in one_longer])
    if len(row_numbers) == len(rows) and ends_are_filled:
        names.insert(0, "")
    return names


def _with_blanks_named(names: list[str]) -> list[str]:
    """As pandas would. A frame that was saved, read and saved again has an "Unnamed: 0" already."""
    named = []
    for i, name in enumerate(names):
        stand_in = f"Unnamed: {i}"
        if stand_in in names:
            stand_in += f".{len(names)}"
        named.append(name or stand_in)
    return named


def _body(
    rows: Iterator[_Row], header: list[str], names: list[str], comment_lines: list[int]
) -> Iterator[_Row]:
    """The rows of data. The lines of the comments among them go to `comment_lines`."""
    width = len(names)
    up_to_last_name = max((i + 1 for i, name in enumerate(names) if name), default=0)
    has_words = not all(NUMBER.fullmatch(name) for name in names if name)
    for row in rows:
        if row.cells == header and has_words:
            raise ValueError(
                f"line {row.line} repeats the header; delete it, or add a header if there is none"
            )
        is_short = len(row.cells) < up_to_last_name
        if is_short and _HASH.match(row.cells[0]):
            comment_lines.append(row.line)
        elif len(row.cells) == width or is_short or _filled(row.cells[width:]):
            yield row
        else:  # the row and the header differ only in empty cells at their ends
            padded = row.cells + [""] * width
            yield _Row(row.line, padded[:width])


def _filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def _note_skipped(table: Table, kind: str, lines: list[int]) -> None:
    if lines:
        table.notes.add(f"skipped {len(lines)} {kind} rows, the first on line {lines[0]}")


def _note_rows_with_a_hash(table: Table) -> None:
    """A few rows that start with # may have been commented out. Most would be codes or colours."""
    first_cells = table.cells(next(iter(table.columns)))
    hashed = [i for i, cell in enumerate(first_cells) if cell.startswith("#") and cell != "#N/A"]
    if 0 < len(hashed) < len(table) / 2:
        table.notes.add(f"{table.place(hashed[0])} starts with #, but is whole, so is read as data")


# ----------------------------------------------------------------------------------------- ARFF

_TOKEN = re.compile(
    r"""  '(?:\\.|[^'\\])*'  |  "(?:\\.|[^"\\])*"   # a quoted value
        | %.*                                     # a comment
        | [{}]
        | [^\s,{}%]+                              # a bare value""",
    re.VERBOSE | re.ASCII,  # as in Weka, only ASCII spaces split values
)
_KINDS = {
    "numeric": "number",
    "real": "number",
    "integer": "number",
    "string": "text",
    "date": "date",
    "{": "category",
}
_NO_WEIGHTS = "weights such as {2} are not supported; delete them"
_ISO_DATE = "yyyy-MM-dd'T'HH:mm:ss"  # a date's pattern, unless it declares another


class _Attribute(NamedTuple):
    name: str
    kind: str
    arguments: list[str]  # a category's values, or the words of a date's pattern

    def omitted(self) -> str:
        """The cell that a sparse row leaves out."""
        if self.kind == "category":
            return self.arguments[0]
        return "0" if self.kind == "number" else ""


def _read_arff(lines: Iterator[str]) -> Table:
    rows = _arff_tokens(lines)
    relation = ""
    attributes: list[_Attribute] = []
    for line, tokens in rows:
        keyword = tokens[0].lower()
        if keyword == "@relation":
            relation = " ".join(tokens[1:])
        elif keyword == "@attribute":
            attributes.append(_arff_attribute(tokens, rows, line))
        elif keyword == "@data" and attributes:
            break
        else:
            raise ValueError(f"line {line}: expected @relation NAME, @attribute NAME TYPE or @data")
    else:
        raise ValueError("the file has no rows of data; they must follow a line @data")
    if tokens[1:]:  # as in Weka, the first row may share the line of @data
        rows = itertools.chain([_Row(line, tokens[1:])], rows)

    names = [a.name for a in attributes]
    omitted = [a.omitted() for a in attributes]
    body = (_Row(line, _arff_row(tokens, omitted, line)) for line, tokens in rows)
    columns, row_lines = _gather(names, body)
    return Table(
        "arff",
        columns,
        row_lines,
        _meka_targets(relation, names),
        kinds={a.name: a.kind for a in attributes},
        categories={a.name: a.arguments for a in attributes if a.kind == "category"},
        date_patterns={
            a.name: " ".join(a.arguments) or _ISO_DATE for a in attributes if a.kind == "date"
        },
    )


def _arff_tokens(lines: Iterator[str]) -> Iterator[_Row]:
    """The lines that hold more than a comment, as tokens."""
    for line, text in enumerate(lines, 1):
        tokens = [token for token in _TOKEN.findall(text) if not token.startswith("%")]
        if tokens:
            yield _Row(line, tokens)


def _arff_attribute(tokens: list[str], rows: Iterator[_Row], line: int) -> _Attribute:
    """The declaration that starts with these tokens. It may run on over the next rows."""
    while len(tokens) < 3 or ("{" in tokens and "}" not in tokens):
        more = next(rows, None)
        if more is None or more.cells[0].lower() in ("@attribute", "@data"):
            raise ValueError(f"line {line}: the @attribute is unfinished; give its whole type")
        tokens = tokens + more.cells
    _, name, type_, *arguments = tokens
    if "{" in arguments:
        raise ValueError(f"line {line}: {_NO_WEIGHTS}")
    kind = _KINDS.get(type_.lower())
    is_a_list = len(arguments) > 1 and arguments[-1] == "}" and arguments[0] != "}"
    if kind is None or (kind == "category" and not is_a_list):
        written = " ".join(tokens[2:])
        raise ValueError(
            f"line {line}: the type {written!r} is not numeric, string, date or {{a, b}}"
        )
    arguments = [_unquote(token, line) for token in arguments if token != "}"]
    return _Attribute(trim(_unquote(name, line)), kind, arguments)


def _meka_targets(relation: str, names: list[str]) -> list[str]:
    """MEKA's options follow the colon in the relation's name: -C 3 is the first three columns."""
    options = relation.split(":", 1)[-1]
    for flag in ("-C", "-c"):
        if option := re.search(rf"(?<!\w){flag}\s+(-?\d+)", options):
            q = int(option[1])
            return names[:q] if q >= 0 else names[q:]
    return []


def _arff_row(tokens: list[str], omitted: list[str], line: int) -> list[str]:
    if "{" in tokens[1:]:
        raise ValueError(f"line {line}: row {_NO_WEIGHTS}")
    cells = ["" if token == "?" else _unquote(token, line) for token in tokens]
    if tokens[0] != "{":
        return cells
    indices = tokens[1:-1:2]
    values = cells[2:-1:2]
    if tokens[-1] != "}" or len(indices) != len(values) or len(set(indices)) < len(indices):
        raise ValueError(f"line {line}: a sparse row must read {{index value, ...}}, each once")
    row = list(omitted)
    for index, cell in zip(indices, values, strict=True):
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


_JAVA_DATE_PART = re.compile(r"(?P<letter>[A-Za-z])(?P=letter)*|'(?P<quoted>(''|[^'])*)'|.")
_JAVA_DATE_FIELDS = {  # Python's directive for each run of letters
    "%Y": ["y", "yyy", "yyyy"],
    "%y": ["yy"],
    "%m": ["M", "MM"],
    "%b": ["MMM"],
    "%B": ["MMMM"],
    "%d": ["d", "dd"],
    "%j": ["D", "DD", "DDD"],
    "%a": ["E", "EE", "EEE"],
    "%A": ["EEEE"],
    "%H": ["H", "HH"],
    "%I": ["h", "hh"],
    "%p": ["a", "aa", "aaa"],
    "%M": ["m", "mm"],
    "%S": ["s", "ss"],
    "%f": ["SSS"],
    "%z": ["Z", "ZZ", "ZZZ", "ZZZZ", "XX", "XXX"],
}


def date_reader(java_pattern: str) -> Callable[[str], float]:
    """A function from a cell in this pattern to its time in seconds, or NaN if it does not fit."""
    directives = {run: own for own, runs in _JAVA_DATE_FIELDS.items() for run in runs}
    parts = []
    for part in _JAVA_DATE_PART.finditer(java_pattern):
        if part["letter"]:
            directive = directives.get(part[0])
            if directive is None or directive in parts:  # Python takes each only once
                raise ValueError(f"we cannot read {part[0]!r} in the date pattern {java_pattern!r}")
            parts.append(directive)
        else:
            text = part["quoted"] or part[0]
            parts.append(text.replace("''", "'").replace("%", "%%"))
    pattern = "".join(parts)

    def seconds(cell: str) -> float:
        try:
            date = datetime.strptime(cell, pattern)
        except ValueError:
            return np.nan
        return date.replace(tzinfo=date.tzinfo or timezone.utc).timestamp()

    return seconds


def mulan_targets(path: Path, table: Table) -> list[str]:
    """The labels that an XML file beside an ARFF file names: a.xml, for a.arff or a-train.arff."""
    stems = path.stem, re.sub(r"[-_](train|test)$", "", path.stem)
    beside = [path.with_name(f"{stem}.xml") for stem in stems]
    xml = next(filter(Path.is_file, beside), None)
    if table.format != "arff" or xml is None:
        return []
    try:
        labels = ElementTree.parse(xml).iterfind(".//{*}label")
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"{xml.name}: {error}; mend it, or give --targets") from None
    names = {trim(label.get("name", "")) for label in labels}
    if absent := sorted(names - set(table.columns)):
        raise ValueError(f"{xml.name} names {listed(absent)}, not here; give --targets")
    if names and table.targets and names != set(table.targets):
        table.notes.add(f"took the targets from {xml.name}, and not from -C")
    return [name for name in table.columns if name in names]


# ----------------------------------------------------------------------------------------- .mat


class _Matrices(NamedTuple):
    X: Array
    Y: Array
    folds: list[Fold]
    scaled: bool


def _read_mat(path: Path) -> Table:
    """The features are named x1, x2, ... and the targets y1, y2, ..."""
    try:
        from scipy.io import loadmat
    except ImportError:
        raise ValueError("reading a .mat file needs SciPy: pip install scipy") from None

    with path.open("rb") as file:
        try:
            mat = loadmat(file)
            is_a_split = "X_train" in mat and "data" not in mat
            X, Y, folds, scaled = _one_split(mat) if is_a_split else _palm(mat)
        except MemoryError:
            raise
        except Exception as error:  # SciPy raises many kinds on a damaged file
            raise ValueError(
                f"not a PALM file ({error!r}); save it with -v7, holding data.norm and target, "
                "or X_train, y_train, X_test and y_test"
            ) from None
    if X.ndim != 2 or Y.ndim != 2 or len(X) != len(Y) or not X.size:
        raise ValueError(f"the features are {X.shape} and labels {Y.shape}; the rows must match")
    for i, (train, test) in enumerate(folds, 1):
        in_range = np.isin(np.concatenate([train, test]), np.arange(len(X))).all()
        if not in_range or np.isin(test, train).any():
            raise ValueError(
                f"idx_folds{{{i}}} must split the rows 1 to {len(X)}, with none on both sides"
            )
    features = {f"x{j}": x for j, x in enumerate(X.T, 1)}
    targets = {f"y{j}": y for j, y in enumerate(Y.T, 1)}
    row_numbers = np.arange(len(X)) + 1
    return Table("mat", features | targets, row_numbers, list(targets), folds=folds, scaled=scaled)


def _palm(mat: dict[str, Any]) -> _Matrices:
    """A file of the authors' collection. One that is only to be predicted needs no `target`."""
    X = _dense(mat["data"]["norm"].item())
    Y = _dense(mat.get("target", X[:, :0]))
    folds = []
    for cell in np.ravel(mat.get("idx_folds", [])):
        fold = np.ravel(cell)[0]
        train, test = (fold[side].ravel().astype(np.int64) - 1 for side in ("train", "test"))
        folds.append((train, test))
    return _Matrices(X, Y, folds, scaled=True)


def _one_split(mat: dict[str, Any]) -> _Matrices:
    """The sample that comes with the authors' code. It is scaled if it lies in [0, 1]."""
    names = "X_train", "y_train", "X_test", "y_test"
    X_train, Y_train, X_test, Y_test = (_dense(mat[name]) for name in names)
    m = len(X_train)
    if len(Y_train) != m:
        raise ValueError(f"X_train has {m} rows, but y_train has {len(Y_train)}")
    fold = np.arange(m), m + np.arange(len(X_test))
    outside = (X_train < 0) | (X_train > 1)
    X = np.vstack([X_train, X_test])
    Y = np.vstack([Y_train, Y_test])
    return _Matrices(X, Y, [fold], scaled=not outside.any())


def _dense(A: Any) -> Array:
    return np.asarray(A.toarray() if hasattr(A, "toarray") else A, float)
