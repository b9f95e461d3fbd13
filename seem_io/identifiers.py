"""IDs: the columns that name the rows or their subjects. They are no features.

People are often numbered arm by arm or site by site, so an ID can give a target away. And the
answer for a new patient must not depend on the number that they were given.
"""

import re

import numpy as np
from numpy import ndarray as Array

from seem_io.columns import Categories, Columns
from seem_io.table import Table

# -------------------------------------------------------------------------------- By its header

FEWEST_SUBJECTS = 20  # a column with fewer values is an ordinary category, such as type_id
LARGEST_SUBJECT = 0.2  # of the rows: and so is one that has a commoner value

_BEFORE_A_CAPITAL = re.compile("(?<![A-Z])(?=[A-Z])|(?=[A-Z][a-z])")  # customer|Id, ID|Number
_WORD = re.compile(r"[^\W\d_]+")
_A_PERSON = re.compile(
    """( subject | subj | patient | participant | person | individual | respondent
       | user | customer | client | employee )
       ( id | no | nr | nbr | num | number | name | code )?""",
    re.VERBOSE,
)


def is_named_as_an_id(table: Table, name: str) -> bool:
    """As customerId, id_cliente and "Employee No." are, but not paid, customers or id_02."""
    header = table.twins.get(name, name)
    spaced = _BEFORE_A_CAPITAL.sub(" ", header)
    words = _WORD.findall(spaced.lower())
    if not words or any(map(str.isdigit, header)):
        return False
    says_id = words[0] == "id" or words[-1] in ("id", "identifier")
    return says_id or bool(_A_PERSON.fullmatch("".join(words)))


def is_a_named_id(file: Columns, name: str) -> bool:
    """Whether it is named as an ID, and has many values, of which none is common."""
    if not is_named_as_an_id(file.table, name):
        return False
    column = file.as_written(name)
    _, sizes = np.unique(column.codes[~column.is_gap()], return_counts=True)
    return len(sizes) >= FEWEST_SUBJECTS and sizes.max() <= LARGEST_SUBJECT * len(file.rows)


# --------------------------------------------------------------------------------- By its cells

IDENTIFIER_SHARE = 0.9  # of the rows: with so many different values, a column names its rows
_FEWEST_NAMES = 10  # fewer words can all differ by chance
_FEWEST_SERIALS = 50  # and fewer numbers can be the settings of an experiment, in order
_CROWDED = 10  # ties that chance would give: a measurement then lacks them once in 20,000 tables


def differs_on_most_rows(column: Categories) -> bool:
    distinct = len(column.values) - column.values.count(None)
    filled = (~column.is_gap()).sum()
    return distinct >= _FEWEST_NAMES and distinct > IDENTIFIER_SHARE * filled


def are_distinct_and_whole(x: Array) -> bool:
    x = x[~np.isnan(x)]
    return bool((x == x.round()).all()) and len(np.unique(x)) == len(x)


def is_a_serial_number(x: Array) -> bool:
    """Whether these are whole numbers that all differ, and that only rise, or crowd as counts do.

    Among n numbers, chance gives about n² / (4 × the steps between their quartiles) equal pairs.
    """
    x = x[~np.isnan(x)]
    if len(x) < _FEWEST_SERIALS or not are_distinct_and_whole(x):
        return False
    only_rises = (np.diff(x) > 0).all()
    low, high = np.quantile(x, [0.25, 0.75])
    smallest_step = np.diff(np.sort(x)).min()
    steps = (high - low) / smallest_step
    ties_by_chance = len(x) ** 2 / (4 * steps)
    return only_rises or ties_by_chance >= _CROWDED
