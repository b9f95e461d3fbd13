"""CSV files."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

from seem_io.table import NUMBER


def as_csv(columns: list[tuple[str, Iterable[Any]]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_inert(name) for name, _ in columns)
    for row in zip(*(cells for _, cells in columns), strict=True):
        writer.writerow([_inert(str(cell)) for cell in row])
    return text.getvalue().encode()


def _inert(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would run it as a formula."""
    is_formula = re.match(r"\s*[-+=@].|[\t\r]", text, re.DOTALL) and not NUMBER.fullmatch(text)
    return "'" + text if is_formula else text
