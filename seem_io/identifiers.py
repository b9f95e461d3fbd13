"""IDs: what a column's name and cells make it. `features` and `subjects` both ask here.

An ID is never a measure. People are often numbered arm by arm or site by site, so the number can
give a target away. But in a shop's table, an ID may be all that says what was sold. So a name can
be of three kinds:

    the ID of     such as               in X                                 names subjects
    a person      id, patient_id        left out                             yes
    a kind        product_id, store_id  categories                           no
    another thing meal_id, mouse_id     categories, with 20 rows to a value  yes

An ID with few values, or with one that is common, is categories and names no subjects: twelve mice
look like twelve warehouses. But a small study numbers its people, so a person's ID with few values
still names subjects if they all have digits. `subjects` says whether it is then left out.
"""

import enum
import re

import numpy as np
from numpy import ndarray as Array

from seem_io.columns import Categories, Columns
from seem_io.numeric import Numbers, numbers_unless_categories
from seem_io.table import DIGIT, UNNAMED

# ---------------------------------------------------------------------------------- By its name

FEWEST_SUBJECTS = 20  # a column with fewer values is an ordinary category, such as colour_id
LARGEST_SUBJECT = 0.2  # of the rows: and so is one that has a commoner value
_ROWS_TO_LEARN_FROM = 20  # to a value, on average: with fewer, new rows seldom have a known one

_BEFORE_A_CAPITAL = re.compile("(?<![A-Z])(?=[A-Z])|(?=[A-Z][a-z])")  # customer|Id, ID|Number
_WORD = re.compile(r"[^\W\d_]+")
_ID_WORDS = "id", "identifier"
_AFTER_A_PERSON = "id|no|nr|nbr|num|number|name|code"
_A_PERSON = re.compile(
    f"""id | identifier |
       ( subject | subj | patient | participant | person | individual | respondent
       | user | customer | client | employee )
       ( {_AFTER_A_PERSON} )?""",
    re.VERBOSE,
)
_A_PUPIL = re.compile(f"(student|pupil)({_AFTER_A_PERSON})?")
_A_KIND = re.compile(
    """category | type | status | product | item | sku | brand | store | shop | outlet
       | department | region | country | state | city""",
    re.VERBOSE,
)


class _IdOf(enum.Enum):
    A_PERSON = enum.auto()
    A_KIND = enum.auto()
    ANOTHER_THING = enum.auto()


class Id(enum.Enum):
    """What a column that is named as an ID is. If it is in X, it is read as categories."""

    OF_A_KIND = enum.auto()  # in X
    IN_DOUBT = enum.auto()  # in X: a person's or a thing's, but with few values or a common one
    OF_A_SMALL_STUDY = enum.auto()  # left out, if the search for subjects agrees
    TO_LEARN_FROM = enum.auto()  # in X: a thing's, with many rows to a value
    TO_LEAVE_OUT = enum.auto()


IDS_OF_SUBJECTS = Id.OF_A_SMALL_STUDY, Id.TO_LEARN_FROM, Id.TO_LEAVE_OUT  # sign 2 in `subjects`


def named_id(file: Columns, name: str) -> Id | None:
    """None unless the column is named as an ID, and holds words or bare whole numbers."""
    id_of = _id_of(file.table.twins.get(name, name))
    if id_of is None:
        return None
    numbers = numbers_unless_categories(file.without_notes(), name)
    if numbers and not _are_bare_and_whole(numbers, file, name):
        return None
    if id_of is _IdOf.A_KIND:
        return Id.OF_A_KIND

    column = file.as_written(name)
    _, sizes = np.unique(column.codes[~column.is_gap()], return_counts=True)
    has_a_common_value = sizes.max(initial=0) > LARGEST_SUBJECT * len(file.rows)
    if has_a_common_value or not len(sizes):
        return Id.IN_DOUBT

    is_a_persons = id_of is _IdOf.A_PERSON
    if len(sizes) < FEWEST_SUBJECTS:
        all_have_digits = all(map(DIGIT.search, filter(None, column.values)))
        return Id.OF_A_SMALL_STUDY if is_a_persons and all_have_digits else Id.IN_DOUBT
    has_few_rows_to_a_value = sizes.mean() < _ROWS_TO_LEARN_FROM
    return Id.TO_LEAVE_OUT if is_a_persons or has_few_rows_to_a_value else Id.TO_LEARN_FROM


def _id_of(header: str) -> _IdOf | None:
    """customerId, id_cliente and "Employee No." are IDs, but not paid, customers or id_02."""
    words = _words(header)
    if not words or any(map(str.isdigit, header)):
        return None
    if _A_PERSON.fullmatch("".join(words)):
        return _IdOf.A_PERSON
    says_id = words[0] == "id" or words[-1] in _ID_WORDS
    if not says_id:
        return None

    thing = words[-2] if words[-1] in _ID_WORDS else words[-1]
    if _A_PERSON.fullmatch(thing):
        return _IdOf.A_PERSON
    return _IdOf.A_KIND if _A_KIND.fullmatch(thing) else _IdOf.ANOTHER_THING


def names_people(header: str) -> bool:
    """As a person's ID does, and a column such as student_id or pupil."""
    letters = "".join(_words(header))
    return _id_of(header) is _IdOf.A_PERSON or bool(_A_PUPIL.fullmatch(letters))


def _words(header: str) -> list[str]:
    spaced = _BEFORE_A_CAPITAL.sub(" ", header)
    return _WORD.findall(spaced.lower())


def _are_bare_and_whole(numbers: Numbers, file: Columns, name: str) -> bool:
    """Fractions, dates and amounts are not, such as 21 mm under "ID" for an inner diameter."""
    is_a_duration = file.table.kind(name) == "duration"
    return numbers.are_bare() and not is_a_duration and not numbers.has_fractions()


# --------------------------------------------------------------------------------- By its cells

IDENTIFIER_SHARE = 0.9  # of the rows: with so many different values, a column names its rows
_FEWEST_NAMES = 10  # fewer words can all differ by chance
_FEWEST_SERIALS = 50  # and fewer numbers can be the settings of an experiment, in order
_CROWDED = 10  # ties that chance would give: a measurement then lacks them once in 20,000 tables
_OLD_INDEX = re.compile(rf"index|level_\d+|{UNNAMED.pattern}")  # what pandas calls row numbers


def differs_on_most_rows(column: Categories) -> bool:
    distinct = len(column.values) - column.values.count(None)
    filled = (~column.is_gap()).sum()
    return distinct >= _FEWEST_NAMES and distinct > IDENTIFIER_SHARE * filled


def are_distinct_and_whole(x: Array) -> bool:
    x = x[~np.isnan(x)]
    return bool((x == x.round()).all()) and len(np.unique(x)) == len(x)


def are_row_numbers(numbers: Numbers, file: Columns, name: str) -> bool:
    if not _are_bare_and_whole(numbers, file, name):
        return False
    if _OLD_INDEX.fullmatch(name):  # in a sample of the rows, it neither rises nor crowds
        return are_distinct_and_whole(numbers.x)
    return _is_a_serial_number(numbers.x)


def _is_a_serial_number(x: Array) -> bool:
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
