"""ARFF files, as Weka, MEKA and Mulan write them."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from seem_io.messages import listed
from seem_io.names import columns_named
from seem_io.table import Row, Table, check_size, gather, read_lines, told_apart, trim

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
_OMITTED_DATE = "1970-01-01T00:00Z"  # to Weka an omitted date is 0, as an omitted number is
_ISO_DATE = "yyyy-MM-dd'T'HH:mm:ss"  # a date's pattern, unless it declares another


class _Attribute(NamedTuple):
    name: str
    kind: str
    arguments: list[str]  # a category's values, or the words of a date's pattern

    def omitted(self) -> str:
        """The cell that a sparse row leaves out."""
        if self.kind == "category":
            return self.arguments[0]
        return {"number": "0", "date": _OMITTED_DATE}.get(self.kind, "")


@dataclass(frozen=True)
class ArffTable(Table):
    path: Path
    relation: str
    kinds: dict[str, str]

    def own_targets(self) -> list[str]:
        """Mulan's, or else MEKA's."""
        meka = _meka_targets(self.relation, list(self.columns))
        xml = mulan_file(self.path)
        mulan = _mulan_targets(xml, list(self.columns)) if xml else []
        if xml and mulan and meka and mulan != meka:
            self.notes.add(f"took the targets from {xml.name}, and not from -C")
        return mulan or meka

    def kind(self, name: str) -> str:
        return self.kinds[name]


def read_arff(path: Path, encoding: str) -> ArffTable:
    relation, attributes, rows = _declarations(_arff_tokens(read_lines(path, encoding)))
    if path.is_file():  # a pipe cannot be read twice
        sparse_rows = sum(text.lstrip().startswith("{") for text in read_lines(path, encoding))
        check_size(sparse_rows, len(attributes))  # now, since expanding them would take minutes

    names, twins = told_apart([a.name for a in attributes])
    omitted = [a.omitted() for a in attributes]
    body = (Row(line, _arff_row(tokens, omitted, line)) for line, tokens in rows)
    columns, row_lines = gather(names, body)
    kinds = {name: a.kind for name, a in zip(names, attributes, strict=True)}
    table = ArffTable(columns, row_lines, path, relation, kinds, twins=twins)
    for name, (_, kind, arguments) in zip(names, attributes, strict=True):
        if kind == "category":
            table.declared[name] = arguments
        elif kind == "date":
            table.patterns[name] = " ".join(arguments) or _ISO_DATE
    return table


def _declarations(rows: Iterator[Row]) -> tuple[str, list[_Attribute], Iterator[Row]]:
    """The relation's name and the attributes; and the rows that follow @data."""
    relation = ""
    attributes: list[_Attribute] = []
    for line, tokens in rows:
        keyword = tokens[0].lower()
        if keyword == "@relation":
            relation = " ".join(tokens[1:])
        elif keyword == "@attribute":
            attributes.append(_arff_attribute(tokens, rows, line))
        elif keyword == "@data" and attributes:
            if tokens[1:]:  # as in Weka, the first row may share this line
                rows = itertools.chain([Row(line, tokens[1:])], rows)
            return relation, attributes, rows
        else:
            raise ValueError(f"line {line}: expected @relation NAME, @attribute NAME TYPE or @data")
    raise ValueError("the file has no rows of data; they must follow a line @data")


def _arff_tokens(lines: Iterator[str]) -> Iterator[Row]:
    """The lines that hold more than a comment, as tokens."""
    for line, text in enumerate(lines, 1):
        tokens = [token for token in _TOKEN.findall(text) if not token.startswith("%")]
        if tokens:
            yield Row(line, tokens)


def _arff_attribute(tokens: list[str], rows: Iterator[Row], line: int) -> _Attribute:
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

    indices = tokens[1:-1:2]  # between the braces, indices and values take turns
    values = cells[2:-1:2]
    are_pairs = tokens[-1] == "}" and len(indices) == len(values)
    if not are_pairs or len(set(indices)) < len(indices):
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


def mulan_file(path: Path) -> Path | None:
    """The XML file beside an ARFF file: a.xml, for a.arff or a-train.arff."""
    stems = path.stem, re.sub(r"[-_](train|test)$", "", path.stem)
    beside = [path.with_name(f"{stem}.xml") for stem in stems]
    return next(filter(Path.is_file, beside), None)


def _mulan_targets(xml: Path, columns: list[str]) -> list[str]:
    try:
        labels = ElementTree.parse(xml).iterfind(".//{*}label")
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"{xml.name}: {error}; mend it, or give --targets") from None
    names = {trim(label.get("name", "")) for label in labels}
    column_of = columns_named(names, columns)
    if absent := sorted(names - set(column_of)):
        raise ValueError(f"{xml.name} names {listed(absent)}, not here; give --targets")
    targets = set(column_of.values())
    return [name for name in columns if name in targets]
