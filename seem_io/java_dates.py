"""Dates in the patterns of Java's SimpleDateFormat, which ARFF files use."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime, timezone

import numpy as np

_JAVA_DATE_PART = re.compile(r"(?P<letter>[A-Za-z])(?P=letter)*|'(?P<quoted>(''|[^'])*)'|.")
_JAVA_DATE_FIELDS = {  # Python's directive for each run of letters
    "%Y": ["y", "yyy", "yyyy"],
    "%y": ["yy"],
    "%m": ["M", "MM"],
    "%b": ["MMM"],
    "%B": ["MMMM"],
    "%d": ["d", "dd"],
    "%j": ["D", "DD", "DDD"],
    "%a": ["E", "EE", "EEE"],
    "%A": ["EEEE"],
    "%H": ["H", "HH"],
    "%I": ["h", "hh"],
    "%p": ["a", "aa", "aaa"],
    "%M": ["m", "mm"],
    "%S": ["s", "ss"],
    "%f": ["SSS"],
    "%z": ["Z", "ZZ", "ZZZ", "ZZZZ", "XX", "XXX"],
}


def date_reader(java_pattern: str) -> Callable[[str], float]:
    """A function from a cell in this pattern to its time in seconds, or NaN if it does not fit."""
    directives = {run: own for own, runs in _JAVA_DATE_FIELDS.items() for run in runs}
    parts = []
    for part in _JAVA_DATE_PART.finditer(java_pattern):
        if part["letter"]:
            directive = directives.get(part[0])
            if directive is None or directive in parts:  # Python takes each only once
                raise ValueError(f"we cannot read {part[0]!r} in the date pattern {java_pattern!r}")
            parts.append(directive)
        else:
            text = part["quoted"] or part[0]
            parts.append(text.replace("''", "'").replace("%", "%%"))
    pattern = "".join(parts)

    def seconds(cell: str) -> float:
        try:
            date = datetime.strptime(cell, pattern)
        except ValueError:
            return np.nan
        return date.replace(tzinfo=date.tzinfo or timezone.utc).timestamp()

    return seconds
