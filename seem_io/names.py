"""Which column a name means."""

import re
from collections import Counter
from collections.abc import Collection

HASH = re.compile(r"#\s*(?=\S)")  # before a comment or a name; a lone # is a name itself


def columns_named(names: Collection[str], columns: Collection[str]) -> dict[str, str]:
    """The column for each of the names that has one.

    A name means the column that is spelled so. Failing that, it means one that differs in letter
    case or in a # before it, if just one name and just one column are left that fit each other.
    """
    exact = set(names).intersection(columns)
    column_of = {name: name for name in exact}
    names_left = _by_letters(set(names) - exact)
    columns_left = _by_letters(set(columns) - exact)
    for letters in names_left.keys() & columns_left.keys():
        column_of[names_left[letters]] = columns_left[letters]
    return column_of


def _by_letters(names: set[str]) -> dict[str, str]:
    """Without the names that have the same letters as another."""
    letters_of = {name: unhashed(name).casefold() for name in names}
    uses = Counter(letters_of.values())
    return {letters: name for name, letters in letters_of.items() if uses[letters] == 1}


def unhashed(name: str) -> str:
    """Without the # that may open a header line."""
    mark = HASH.match(name)
    return name[mark.end() :] if mark else name
