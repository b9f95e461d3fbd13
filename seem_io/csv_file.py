"""CSV files."""

import csv
import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from seem_io.header import Expected, Line, find_header, is_numbering, look_at
from seem_io.messages import listed
from seem_io.names import HASH, unhashed
from seem_io.table import NUMBER, UNNAMED, Row, Table, gather, read_lines, told_apart, trim

CSV_GAPS = ["?", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "<NA>"]
_HEAD = 1000  # lines in which the separator and the header are sought

csv.field_size_limit(2**31 - 1)  # it belongs to the whole process, so it is set once


@dataclass(frozen=True)
class CsvTable(Table):
    header: Line
    header_was_given: bool
    rival: int | None  # a skipped line that is as full as the header

    usual_gaps = CSV_GAPS
    may_hold_totals = True

    def columns_are(self) -> str:
        not_rival = f", and not line {self.rival}" if self.rival else ""
        where = f"line {self.header.row.line}{not_rival}; --header names another"
        return f"the columns in the header ({where}) are {listed(self.columns)}"

    def check_header(self, targets: list[str]) -> None:
        """Under first:N and last:N no name vouches for the header, so it must not be like data."""
        header = self.header
        if self.header_was_given or is_numbering(header.row.cells):
            return
        like_labels = any(header.row.cells[j] in targets for j in header.fitting)
        all_cells_fit = header.fitting == header.filled
        a_number_fits = bool(header.fitting & header.numbers)
        is_a_row = header.mostly_fits and (all_cells_fit or a_number_fits)
        if like_labels and is_a_row:
            raise _not_a_header(header)

        lacks_a_name = any(map(UNNAMED.fullmatch, targets))
        may_be_labels = like_labels and not header.over_numbers
        if header.mostly_fits or lacks_a_name or may_be_labels:
            self.notes.add(
                f"took line {header.row.line} as the header, though it resembles the rows or a "
                "title; --header LINE settles it"
            )


def _not_a_header(line: Line) -> ValueError:
    return ValueError(
        f"line {line.row.line} looks like data, not a header; add column names, or give --header"
    )


def read_csv(
    path: Path,
    encoding: str,
    expected: Expected,
    missing: list[str] | None,
    header_line: int | None,
    every_row: bool,
) -> CsvTable:
    """Find the separator, then the header, and then gather the rows below it."""
    layout, rows = _split_into_rows(path, encoding, header_line or 1, with_spaces=every_row)
    first_rows = list(itertools.islice(rows, _HEAD))
    gap_words = CSV_GAPS if missing is None else missing
    top = _find_top(first_rows, layout.width, expected, gap_words, header_line)

    below: Iterator[Row] = itertools.chain(first_rows[first_rows.index(top.row) + 1 :], rows)
    if not top.a_row_may_equal_it:
        below = _without_another(top.row.cells, below)
    skipped = _Skipped()
    apart, twins = told_apart(top.names)
    columns, row_lines = gather(apart, _body(below, top.names, every_row, skipped))
    for name, written in zip(apart, top.names, strict=True):
        if not written and not _filled(columns[name].split("\0")):
            del columns[name]  # only separators at the ends of the lines

    table = CsvTable(
        columns,
        row_lines,
        top.header,
        header_was_given=bool(header_line),
        rival=top.rival(),
        twins=twins,
        delimiter=layout.delimiter,
    )
    if top.above:
        _note_the_title(table)
    _account_for(skipped, table)
    return table


class _Top(NamedTuple):
    """The header, and what lies above it."""

    above: list[Line]
    header: Line
    row: Row  # the header as it is written
    names: list[str]  # one for each cell of a row
    a_row_may_equal_it: bool

    def rival(self) -> int | None:
        """The last skipped line that is as full as the header."""
        as_full = [line for line in self.above if len(line.filled) >= len(self.header.filled)]
        return as_full[-1].row.line if as_full else None


def _find_top(
    first_rows: list[Row], width: int, expected: Expected, gap_words: list[str], given: int | None
) -> _Top:
    """`given` is the header's line, if the user has said it. The rows then start there."""
    head = [row for row in first_rows if _filled(row.cells)]
    if given and not (head and head[0].line == given):
        raise ValueError(f"--header: line {given} is empty; count lines as an editor does")
    if not head:
        raise ValueError("the file is empty")

    wanted = expected.test_for(head)
    lines = look_at(head, width, wanted, gap_words)
    if given:
        above, header = [], next(lines)
    else:
        *above, header = find_header(lines)
        if header.repeats_a_name and header.is_plainly_a_row:
            raise _not_a_header(header)
    row, *below = head[len(above) :]
    names = _column_names(row.cells, below, wanted)
    return _Top(above, header, row, names, _a_row_may_equal(row.cells, below))


def _note_the_title(table: CsvTable) -> None:
    skipped = "the text above it"
    if table.rival:
        skipped = f"line {table.rival}, which is as full; if that is wrong, give --header LINE"
    table.notes.add(f"took line {table.header.row.line} as the header, and skipped {skipped}")


@dataclass
class _Skipped:
    """The numbers of the lines below the header that are no rows."""

    blank: list[int] = field(default_factory=list)  # they have no separator
    empty: list[int] = field(default_factory=list)  # they have only separators
    comments: list[int] = field(default_factory=list)


def _account_for(skipped: _Skipped, table: CsvTable) -> None:
    first_blank = min(skipped.blank, default=math.inf)
    if len(table.columns) == 1 and first_blank < table.lines[-1]:
        raise ValueError(
            f"line {first_blank} is blank, and in a lone column that may be a row with a "
            'gap; write "" there, or delete the line'
        )
    for kind, lines in [("empty", skipped.empty), ("comment", skipped.comments)]:
        if lines:
            table.notes.add(f"skipped {len(lines)} {kind} rows, the first on line {lines[0]}")


class _Layout(NamedTuple):
    delimiter: str
    width: int  # the commonest number of cells in a row
    alike: int  # the rows that have so many


def _split_into_rows(
    path: Path, encoding: str, start: int, with_spaces: bool
) -> tuple[_Layout, Iterator[Row]]:
    """From the line `start` on, by the separator that splits the first lines most regularly."""
    lines = itertools.islice(read_lines(path, encoding), start - 1, None)
    first_lines = list(itertools.islice(lines, _HEAD))
    layouts = [_layout(first_lines, delimiter) for delimiter in ",\t;|"]
    layout = max(layouts, key=lambda layout: (layout.alike, layout.width))
    return layout, _csv_rows(itertools.chain(first_lines, lines), start, layout, with_spaces)


def _layout(lines: list[str], delimiter: str) -> _Layout:
    """How regularly this delimiter splits the lines."""
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    return _Layout(delimiter, width, widths[width])


def _csv_rows(
    lines: Iterator[str], start: int, layout: _Layout, with_spaces: bool
) -> Iterator[Row]:
    """A quote may follow spaces, so the reader skips them. `with_spaces` puts the others back."""
    lines, as_written = itertools.tee(lines)
    reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True)
    line = start
    for cells in reader:
        next_line = start + reader.line_num
        own_lines = list(itertools.islice(as_written, next_line - line))
        if len(own_lines) > 1 and _swallows_rows(own_lines, layout):
            raise ValueError(f"a quote on line {line} swallows the rows after it; close it")
        if with_spaces and " " in own_lines[0]:
            spaced = next(csv.reader(own_lines[:1], delimiter=layout.delimiter))
            for j, (cell, own) in enumerate(zip(cells, spaced, strict=False)):
                cells[j] = own if own.lstrip(" ") == cell else cell
        yield Row(line, cells)
        line = next_line


def _swallows_rows(lines: list[str], layout: _Layout) -> bool:
    """Whether a cell over these lines comes of a stray quote, and is not a remark.

    It does if the quote is never rightly closed. Two stray quotes can close each other, but then
    the lines are rows: of the table's width, with numbers or gaps where the first has numbers.
    """
    try:
        tidied = (re.sub(r'" +(?=\W|$)', '"', line) for line in lines)
        list(csv.reader(tidied, delimiter=layout.delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    first, *later = (line.replace('"', "").split(layout.delimiter) for line in lines)
    numeric = [j for j, cell in enumerate(first) if NUMBER.fullmatch(cell.strip())]

    def is_a_row(cells: list[str]) -> bool:
        if len(cells) != layout.width:
            return False
        under_numbers = (cells[j].strip() for j in numeric)
        return all(NUMBER.fullmatch(cell) or cell in ["", *CSV_GAPS] for cell in under_numbers)

    starts_as_a_row = len(first) >= layout.width > 1
    goes_on_as_rows = sum(map(is_a_row, later)) >= len(later) / 2
    return starts_as_a_row and goes_on_as_rows


def _column_names(header: list[str], rows: list[Row], wanted: Callable[[str], bool]) -> list[str]:
    """A name for each cell of a row. Some may be blank."""
    names = [trim(cell) for cell in header]
    first = names[0]
    marks_the_line = first.startswith("# ") or wanted(unhashed(first))  # as NumPy's does
    if marks_the_line and not wanted(first):
        names[0] = unhashed(first)

    # R's write.table starts each row with its number, and gives that column no header cell.
    one_longer = [row.cells for row in rows if len(row.cells) == len(names) + 1]
    row_numbers = {cells[0] for cells in one_longer if cells[0].strip().isdigit()}
    ends_are_filled = names[-1] and _filled([cells[-1] for cells in one_longer])
    if len(row_numbers) == len(rows) and ends_are_filled:
        names.insert(0, "")
    return names


def _a_row_may_equal(header: list[str], rows: list[Row]) -> bool:
    """Whether each name is also a value of its column. If not, an equal row is a second header."""
    others = [row.cells for row in rows if row.cells != header]
    values = itertools.zip_longest(*others, fillvalue="")
    is_a_value = [name in column for name, column in zip(header, values, strict=False)]
    only_numbers = all(NUMBER.fullmatch(name) for name in header if name)
    all_are_values = bool(others) and all(is_a_value)
    return len(header) == 1 or only_numbers or all_are_values


def _without_another(header: list[str], rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        if row.cells == header:
            raise ValueError(
                f"line {row.line} repeats the header; delete it, or add a header if there is none"
            )
        yield row


def _body(
    rows: Iterator[Row], names: list[str], every_row: bool, skipped: _Skipped
) -> Iterator[Row]:
    """The rows of data, without blank lines and comments. Empty rows stay only with `every_row`."""
    width = len(names)
    up_to_last_name = max((i + 1 for i, name in enumerate(names) if name), default=0)
    for row in rows:
        is_short = len(row.cells) < up_to_last_name
        if not _filled(row.cells):
            if len(row.cells) < min(width, 2):  # it has no separator
                skipped.blank.append(row.line)
            elif every_row:
                yield Row(row.line, [""] * width)
            else:
                skipped.empty.append(row.line)
        elif is_short and HASH.match(row.cells[0].lstrip()):
            skipped.comments.append(row.line)
        elif len(row.cells) == width or is_short or _filled(row.cells[width:]):
            yield row
        else:  # the row and the header differ only in empty cells at their ends
            padded = row.cells + [""] * width
            yield Row(row.line, padded[:width])


def _filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))
