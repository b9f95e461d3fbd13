"""CSV files."""

from __future__ import annotations

import csv
import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from seem_io.header import HASH, find_header, unhashed
from seem_io.table import NUMBER, Row, Table, gather, trim

_HEAD = 1000  # lines in which the separator and the header are sought


@contextmanager
def cells_of_any_length() -> Iterator[None]:
    """The limit belongs to the whole process, so it is put back."""
    limit = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(limit)


def read_csv(lines: Iterator[str], wanted: Callable[[str], bool]) -> Table:
    first_lines = list(itertools.islice(lines, _HEAD))
    layouts = [_layout(first_lines, delimiter) for delimiter in ",\t;|"]
    layout = max(layouts, key=lambda layout: (layout.alike, layout.width))

    empty_lines: list[int] = []
    rows = _csv_rows(itertools.chain(first_lines, lines), layout, empty_lines)
    head = list(itertools.islice(rows, _HEAD))
    if not head:
        raise ValueError("the file is empty")
    top, fitting = find_header([row.cells for row in head], layout.width, wanted)
    header = head[top]
    below = head[top + 1 :]
    names = _column_names(header.cells, below, wanted)

    comment_lines: list[int] = []
    body = _body(itertools.chain(below, rows), header.cells, names, comment_lines)
    columns, row_lines = gather(_with_blanks_named(names), body)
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


def _csv_rows(lines: Iterator[str], layout: _Layout, empty_lines: list[int]) -> Iterator[Row]:
    """The rows that hold something. The lines of those with only separators go to `empty_lines`."""
    reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True)
    line = 1
    for cells in reader:
        if reader.line_num > line and _holds_whole_rows(cells, layout):
            raise ValueError(f"a quote on line {line} swallows the rows after it; close it")
        if "".join(cells).strip():
            yield Row(line, cells)
        elif cells:
            empty_lines.append(line)
        line = reader.line_num + 1


def _holds_whole_rows(cells: list[str], layout: _Layout) -> bool:
    """Whether, but for its quotes, this row's first line and a later one would each be a row."""
    lines = layout.delimiter.join(cells).split("\n")
    whole = [line.count(layout.delimiter) + 1 >= layout.width for line in lines]
    return layout.width > 1 and whole[0] and any(whole[1:])


def _column_names(header: list[str], rows: list[Row], wanted: Callable[[str], bool]) -> list[str]:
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
    rows: Iterator[Row], header: list[str], names: list[str], comment_lines: list[int]
) -> Iterator[Row]:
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
        if is_short and HASH.match(row.cells[0]):
            comment_lines.append(row.line)
        elif len(row.cells) == width or is_short or _filled(row.cells[width:]):
            yield row
        else:  # the row and the header differ only in empty cells at their ends
            padded = row.cells + [""] * width
            yield Row(row.line, padded[:width])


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
