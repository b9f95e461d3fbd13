"""The scores, or predicted labels, as CSV that a spreadsheet will not run."""

import csv
import io
import itertools
import re
from collections.abc import Iterable
from typing import Any

from metrics import METRICS
from seem_io.table import NUMBER
from seem_report.results import Outcome


def scores_as_csv(outcomes: list[Outcome]) -> str:
    """A row for each data set, method and metric, for a spreadsheet or another program."""
    rows: list[list[Any]] = [["data", "method", "metric", "mean", "std", "first_method", "best"]]
    for outcome in outcomes:
        for run, metric in itertools.product(outcome.runs, METRICS):
            figures: list[Any] = ["", "", "", False]
            if score := outcome.score(run, metric):
                deviation = "" if score.deviation is None else score.deviation
                figures = [score.mean, deviation, score.first_method, score.is_best]
            rows.append([outcome.name, run.entry.label, metric, *figures])
    text, _ = as_csv(rows)
    return text


def as_csv(rows: Iterable[Iterable[Any]]) -> tuple[str, list[str]]:
    """The text, and the distinct cells in it that were put behind an apostrophe."""
    guarded: dict[str, None] = {}

    def inert(cell: str) -> str:
        is_a_number = NUMBER.fullmatch(cell.strip(" "))
        if re.match(r"\s*[-+=@].|[\t\r]", cell, re.DOTALL) and not is_a_number:
            guarded[cell] = None
            return "'" + cell
        return cell

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([inert(str(cell)) for cell in row] for row in rows)
    return text.getvalue(), list(guarded)
