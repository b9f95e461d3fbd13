"""The columns that the options name, and so which are the features."""

import csv
import itertools
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from seem import INDEX_IN_ARROW
from seem_folds import Dealing
from seem_io.header import Expected
from seem_io.names import columns_named
from seem_io.table import UNNAMED, Table, is_whole, trim

Names = str | Iterable[Any] | None  # "a,b", as on the command line, or a list
_BY_POSITION = re.compile(r"(?P<end>first|last):(?P<count>\d+)")
_DEALINGS = {None: Dealing.EVEN, True: Dealing.PLAIN, False: Dealing.RUNS}  # by `shuffle`


class Options(NamedTuple):
    """The arguments of `load`, which are the command line's options for reading a file."""

    targets: Names
    nominal: Names
    numeric: Names
    drop: Names
    folds: int | str | None
    groups: str | None
    shuffle: bool | None
    seed: int
    test: Any
    missing: Names
    blank: str | None
    labelled_only: bool
    scale: str | None
    encoding: str
    header: int | None

    @property
    def dealing(self) -> Dealing:
        return _DEALINGS[self.shuffle]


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


def _items(option: Names) -> list[str]:
    """Each may be a column's whole name, which can hold commas, or else a list of names."""
    return [option] if isinstance(option, str) else split(option)


def _names(table: Table, option: Names) -> list[str]:
    items = _items(option)
    whole_names = columns_named(items, table.columns)
    names = []
    for item in items:
        names += [item] if item in whole_names else split(item)
    return list(dict.fromkeys(names))


def possible_names(option: Names) -> set[str]:
    """What an option may name, before we have seen the columns."""
    items = _items(option)
    return set(items).union(*map(split, items))


def find(table: Table, flag: str, option: Any) -> list[str]:
    """The columns that an option names. Of two that are called a, the second is a.1."""
    names = _names(table, option)
    column_of = columns_named(names, table.columns)
    for name in names:
        if name not in column_of:
            advice = _advice_on_commas(table, name)
            raise ValueError(f"{flag}: there is no column {name!r}; {advice}{table.columns_are()}")
    return [column_of[name] for name in names]


def _advice_on_commas(table: Table, part: str) -> str:
    """For what may be a part of a name, which was cut at its comma."""
    for name in table.columns:
        parts = set(split(name.casefold()))
        is_one_of_several = {part.casefold()} < parts
        if is_one_of_several:
            quoted = name.replace('"', '""')
            return f"""in a list, put a name with a comma in double quotes: '"{quoted}",other'; """
    return ""


def expected_by(options: Options) -> Expected:
    naming = options.targets, options.nominal, options.numeric, options.drop, options.groups
    names: set[str] = set()
    for option in naming:
        names |= possible_names(option)
    return Expected(names, y_names=options.targets is None)


class Roles(NamedTuple):
    """What the columns are for."""

    targets: list[str]
    features: list[str]
    dropped: list[str]
    fold: str | None
    group: str | None


def choose_roles(table: Table, options: Options, typed: list[str]) -> Roles:
    """`typed` are the columns that the user has called nominal or numeric."""
    with_index = table.with_its_index()
    if options.groups is not None and len(_names(with_index, options.groups)) != 1:
        raise ValueError(
            "--groups takes the name of one column; put the groups in a column, or join several"
        )
    # Each of these two lists has one column, or none.
    group = find(with_index, "--groups", options.groups)
    fold = [] if is_whole(options.folds) else find(with_index, "--folds", options.folds)
    if len(fold) > 1:
        raise ValueError("--folds takes a count, or the name of one column")

    dropped = find(with_index, "--drop", options.drop)
    unused = dropped + fold
    targets = _choose_targets(table, options.targets, unused, group)
    check_no_target("--groups", group, targets)
    features = _choose_features(table, {*targets, *unused, *group}, typed)
    for name in [*targets, *features, *fold, *group]:
        with_index.check_cells(name)
    return Roles(targets, features, dropped, _first_of(fold), _first_of(group))


def check_no_target(flag: str, names: list[str], targets: list[str]) -> None:
    for name in names:
        if name in targets:
            raise ValueError(f"{flag}: {name!r} is a target; name another, or --drop {name!r}")


def _first_of(names: list[str]) -> str | None:
    return next(iter(names), None)


def _choose_targets(table: Table, targets: Names, unused: list[str], group: list[str]) -> list[str]:
    if len(table.columns) == 1:
        remedy = "separate them by commas, semicolons, tabs or |" if table.is_written else "add one"
        raise ValueError(f"there is one column only; {remedy}")
    if position := _BY_POSITION.fullmatch(str(targets)):
        chosen = _at_one_end(table, position, passed_over={*unused, *group})
    elif targets is None:
        chosen = table.own_targets()
    else:
        chosen = find(table, "--targets", targets)

    chosen = [name for name in chosen if name not in unused]
    if not chosen:
        raise ValueError(
            f"no targets; {table.columns_are()}; name them with --targets a,b,c or last:N"
        )
    table.check_single(chosen)
    return chosen


def _at_one_end(table: Table, position: re.Match[str], passed_over: set[str]) -> list[str]:
    """The targets first:N or last:N."""
    passed_over = passed_over.union(_index_columns(table))
    names = [name for name in table.columns if name not in passed_over]
    q = int(position["count"])
    if not 0 < q < len(names):
        raise ValueError(f"--targets {position[0]} must take from 1 to {len(names) - 1} columns")
    chosen = names[:q] if position["end"] == "first" else names[-q:]
    table.check_header(chosen)
    return chosen


def _index_columns(table: Table) -> list[str]:
    """Those that hold the row numbers: pandas and R write them at the left, with no name."""
    at_the_left = itertools.takewhile(UNNAMED.fullmatch, table.columns)
    from_arrow = filter(INDEX_IN_ARROW.fullmatch, table.columns)
    return [*at_the_left, *from_arrow]


def _choose_features(table: Table, taken: set[str], typed: list[str]) -> list[str]:
    features = [name for name in table.columns if name not in taken]
    if not features:
        raise ValueError("no column is left as a feature; choose fewer with --targets")
    index = set(_index_columns(table)) - set(typed)
    without_index = [name for name in features if name not in index]
    if 0 < len(without_index) < len(features):
        table.notes.add("left out an unnamed column, taking it for a row index")
        features = without_index
    if "fold" in features:
        table.notes.add("the column 'fold' is a feature; if it assigns folds, add --folds fold")
    return features
