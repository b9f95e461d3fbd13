"""Which line of a CSV file is its header.

The first line is, until a line below shows that it was only a title. The search ends at the first
row of data. A cell fits its column if it comes again there, or is a gap or a number among numbers.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from seem_io.names import unhashed
from seem_io.table import NUMBER, Row, is_a_target, trim


class Expected(NamedTuple):
    """The column names that the caller expects to find."""

    names: Collection[str]
    y_names: bool = False  # any name that marks a target, too

    def test_for(self, rows: list[Row]) -> Callable[[str], bool]:
        """Whether a cell is such a name. One that these rows lack may be in another letter case."""
        cells = itertools.chain.from_iterable(row.cells for row in rows)
        absent = set(self.names).difference(map(str.strip, cells))
        in_any_case = set(map(str.casefold, absent))

        def is_expected(cell: str) -> bool:
            is_named = cell in self.names or cell.casefold() in in_any_case
            return is_named or (self.y_names and is_a_target(cell))

        return is_expected


class Line(NamedTuple):
    """What one of the first lines looks like. Each set holds the places of some of its cells."""

    row: Row
    filled: set[int]
    numbers: set[int]
    recurring: set[int]
    fitting: set[int]
    wanted: set[int]  # the names that the options lead us to expect
    over_numbers: bool  # whether a word of it heads a numeric column, which no row's could
    spans: bool  # whether it has about as many cells as the table has columns
    unnamed: int  # the columns that it leaves without a name

    @property
    def is_full(self) -> bool:
        return self.spans and not self.unnamed

    @property
    def names_a_target(self) -> bool:
        return bool(self.wanted) or any(map(is_a_target, self.row.cells))

    @property
    def repeats_a_name(self) -> bool:
        names = {self.row.cells[j] for j in self.filled}
        return len(names) < len(self.filled)

    @property
    def mostly_fits(self) -> bool:
        return len(self.fitting) > (len(self.filled) + self.unnamed) / 2

    @property
    def is_plainly_a_row(self) -> bool:
        """Numbers can name columns, but then the words beside them are new."""
        if is_numbering(self.row.cells) or not self.recurring:
            return False
        words = self.filled - self.numbers
        most_cells_fit = len(self.fitting) > len(self.filled) / 2
        half_the_words_fit = len(words & self.fitting) >= len(words) / 2
        return most_cells_fit and half_the_words_fit


def find_header(lines: Iterator[Line]) -> list[Line]:
    """The lines down to the header, which is the last of them."""
    seen = [next(lines)]
    top = 0
    for line in lines:
        seen.append(line)
        if _is_a_better_header(line, seen[top]):
            top = len(seen) - 1
        elif seen[top].is_full and line.spans and line.recurring:
            break  # a row of that header's table
        if line.mostly_fits:
            break
    return seen[: top + 1]


def _is_a_better_header(lower: Line, upper: Line) -> bool:
    """Whether the lower line shows that the upper one is only a title. Here line 2 does:

        Survey,,2024
        size,town,y_kind
        1.5,Ayr,p

    It has a name that we expect, y_kind, and its word "size" stands over numbers. Of the tests
    below, the first that applies decides.
    """
    wants_more = len(lower.wanted) > len(upper.wanted)
    if len(lower.wanted) < len(upper.wanted):
        return False
    if not upper.spans:
        return lower.spans or wants_more
    if wants_more and lower.over_numbers:
        return True
    if lower.is_plainly_a_row or (upper.is_full and upper.is_plainly_a_row):
        return False

    # It has the names that were asked for, and they are not just the values of a row.
    only_they_recur = lower.recurring <= lower.wanted
    if wants_more and (not upper.is_full or (only_they_recur and not upper.wanted)):
        return True

    # Any one of these signs can occur in a clean file, but hardly two.
    only_names = lower.unnamed <= upper.unnamed and not lower.fitting
    is_a_comment = upper.row.cells[0].startswith("# ")
    signs = [only_names, lower.over_numbers, is_a_comment]
    if lower.spans and sum(signs) >= 2:
        return True

    # It names more of the columns: the upper line leaves some blank, or gives several one name.
    fills_more = lower.unnamed < upper.unnamed
    tells_them_apart = upper.repeats_a_name and lower.names_a_target and not lower.recurring
    return lower.spans and (fills_more or tells_them_apart) and not upper.names_a_target


def look_at(
    rows: list[Row], width: int, wanted: Callable[[str], bool], gap_words: Collection[str]
) -> Iterator[Line]:
    """The first rows of a file whose table is about `width` cells wide."""
    rows = [Row(line, list(map(trim, cells))) for line, cells in rows]
    columns = itertools.zip_longest(*(row.cells for row in rows), fillvalue="")
    counts = [Counter(column) for column in columns]
    is_numeric = [_is_numeric(column, gap_words) for column in counts]
    in_use = {j for j, column in enumerate(counts[:width]) if any(column)}
    return (_line(row, counts, is_numeric, in_use, wanted, gap_words) for row in rows)


def _is_numeric(column: Counter[str], gap_words: Collection[str]) -> bool:
    """Whether it has two numbers or more, and no word twice: a title's or a header's comes once."""
    numbers = set(filter(NUMBER.fullmatch, column))
    words = set(column) - numbers - {"", *gap_words}
    count_of_numbers = sum(column[cell] for cell in numbers)
    return count_of_numbers > 1 and all(column[word] == 1 for word in words)


def _line(
    row: Row,
    counts: list[Counter[str]],
    is_numeric: list[bool],
    in_use: set[int],
    wanted: Callable[[str], bool],
    gap_words: Collection[str],
) -> Line:
    cells = {j: cell for j, cell in enumerate(row.cells) if cell}
    numbers = {j for j, cell in cells.items() if NUMBER.fullmatch(cell)}
    recurring = {j for j, cell in cells.items() if counts[j][cell] > 1}
    gap_cells = {j for j, cell in cells.items() if cell in gap_words}
    fitting = recurring | gap_cells | {j for j in numbers if is_numeric[j]}

    # pandas leaves the cell above its row numbers empty, and R leaves it out.
    unnamed = in_use - set(cells)
    is_one_short = len(row.cells) == len(in_use) - 1
    heads_row_numbers = counts[0]["1"] == 1 and (is_one_short or 0 in unnamed)

    is_long_enough = len(row.cells) >= len(in_use) - 1
    new_words = set(cells) - fitting
    return Line(
        row,
        filled=set(cells),
        numbers=numbers,
        recurring=recurring,
        fitting=fitting,
        wanted={j for j, cell in cells.items() if wanted(cell) or wanted(unhashed(cell))},
        over_numbers=any(is_numeric[j] for j in new_words),
        spans=is_long_enough and 1 < len(cells) <= len(in_use),
        unnamed=max(len(unnamed) - heads_row_numbers, 0),
    )


def is_numbering(names: list[str]) -> bool:
    """Whether these are 0, 1, 2 and so on, as pandas names the columns of an array."""
    written = list(filter(None, names))
    return written == [str(i) for i in range(len(written))]
