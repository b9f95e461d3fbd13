"""Which line of a CSV file is its header."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from seem_io.table import NUMBER, trim

HASH = re.compile(r"#\s*(?=\S)")  # before a comment or a name; a lone # is a name itself


class _Merit(NamedTuple):
    """How good a header a line would make. Each field counts only if those before it tie."""

    wanted_names: int
    spans_the_table: bool
    names: int
    lowness: int  # a title stands above the header, but so does the header above a row of words


def find_header(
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
    mark = HASH.match(name)
    return name[mark.end() :] if mark else name
