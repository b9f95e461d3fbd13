"""The columns that the options name: the targets, and so the features."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from seem_io.arff_file import mulan_targets
from seem_io.messages import listed
from seem_io.table import UNNAMED, Table, trim

Names = str | Iterable[Any] | None  # "a,b", as on the command line, or a list


def split(option: Names) -> list[str]:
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


def names_in(table: Table, option: Names) -> list[str]:
    """The names in an option. One that is a column's whole name may hold commas."""
    if isinstance(option, str) and option in table.columns:
        return [option]
    return split(option)


def find(table: Table, flag: str, option: Any) -> list[str]:
    """The same, if all are columns of the table."""
    names = names_in(table, option)
    for name in names:
        if name not in table.columns:
            raise ValueError(f"{flag}: there is no column {name!r}; {_columns_are(table)}")
    return names


def _columns_are(table: Table) -> str:
    header = f" in the header (line {table.header_line})" if table.format == "csv" else ""
    return f"the columns{header} are {listed(table.columns)}"


def _by_position(targets: Names) -> re.Match[str] | None:
    return re.fullmatch(r"(?P<end>first|last):(?P<count>\d+)", str(targets))


def is_whole(value: Any) -> bool:
    return str(value).removeprefix("-").isdecimal()


def wanted_by(targets: Names, other_options: list[Names]) -> Callable[[str], bool]:
    """Whether the options lead us to expect a column of some name."""
    named = {name for option in [targets, *other_options] for name in split(option)}
    if targets is None or _by_position(targets):
        return lambda name: name in named or name.lower().startswith("y_")
    return lambda name: name in named or name == targets


def choose_targets(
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
        chosen = find(table, "--targets", targets)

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


def choose_features(table: Table, taken: list[str]) -> list[str]:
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
