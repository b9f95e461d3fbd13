"""The report as it is printed."""

import sys
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy import ndarray as Array

from metrics import METRICS
from seem import Trace
from seem_io.data import Data
from seem_io.messages import printable
from seem_report.results import TITLES, Outcome, Score, distinct, legend
from seem_report.tables import (
    ResultTable,
    comparisons,
    details,
    mean_ranks,
    protocol_text,
    targets_text,
)

_WIDTH = 100  # characters in a line of text
_GAP = 3  # spaces between columns
_LEAST_PROSE = 40  # characters that a wrapped column may take, however long the names before it


def _wrap(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def _widths(rows: list[list[str]]) -> list[int]:
    return [
        max(len(printable(cell)) for cell in column) + _GAP for column in zip(*rows, strict=True)
    ]


def _grid(rows: list[list[str]], ends_in_prose: bool = False) -> Iterator[str]:
    """Aligned columns. Only prose is wrapped, so a long name makes a long line, and breaks none."""
    *widths, _ = _widths(rows)
    indent = " " * sum(widths)
    room = max(_WIDTH - len(indent), _LEAST_PROSE)
    for row in rows:
        *cells, last = map(printable, row)
        if ends_in_prose:
            last = f"\n{indent}".join(textwrap.wrap(last, room, break_on_hyphens=False))
        start = "".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
        yield (start + last).rstrip()


def _table_text(table: ResultTable) -> Iterator[str]:
    yield printable(table.title)
    room = float("inf") if table.ends_in_prose else _WIDTH + _GAP
    for block in table.in_blocks(_widths(table.rows), room):
        yield ""
        yield from _grid([[row[j] for j in block] for row in table.rows], table.ends_in_prose)


def outcome_text(outcome: Outcome, per_target: bool) -> str:
    lines = list(_heading(outcome.name, outcome.summary, outcome.target_names, outcome.Y))
    lines += _scores_text(outcome)
    for table in details(outcome, per_target):
        lines += ["", *_table_text(table)]
    return "\n".join(lines) + "\n"


def notes_text(outcome: Outcome) -> str:
    return "".join("\n" + _wrap(f"Note: {note}") + "\n" for note in outcome.notes)


def summary_text(outcomes: list[Outcome]) -> str:
    tables = list(comparisons(outcomes))
    if tables:
        tables.append(mean_ranks(outcomes))
    return "\n\n".join("\n".join(_table_text(table)) for table in tables)


def _heading(name: str, summary: str, target_names: list[str], Y: Array) -> Iterator[str]:
    yield _wrap(f"{name}: {summary}")
    yield _wrap(targets_text(target_names, Y))


def _scores_text(outcome: Outcome) -> Iterator[str]:
    """A data set's part of the paper's Tables 2 to 4, with the times of Table 7."""
    yield _wrap(protocol_text(outcome)) + "\n"

    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    plus_minus = " ± " if "±".encode(encoding, "ignore") else " +/- "
    marks = {"win": " *", "loss": " o"}

    def shown(score: Score | None) -> str:
        if score is None:
            return "N/A"
        best = " best" if score.is_best else ""
        return score.text(plus_minus) + marks.get(score.first_method, "") + best

    rows = [["Method", *TITLES.values(), "Seconds"]]
    for run in outcome.runs:
        cells = [shown(outcome.score(run, metric)) for metric in METRICS]
        rows.append([run.entry.label, *cells, run.seconds_text().rjust(len("Seconds"))])
    yield from _grid(rows)
    if len(outcome.runs) > 1 and outcome.folds > 1:
        yield "\n" + legend(printable(outcome.runs[0].entry.label), "*", "o")


def explanation(
    data: Data, train: Array, trace: Trace, predicted: Array, title: str, truth: Any
) -> str:
    """The paper's Example 2 for the one row of a trace, whose labels are `truth` if known."""
    names = data.target_names
    lines = list(_heading(data.name, data.summary(), names, data.labels))
    lines.append(f"\n{title} Its nearest of {len(train)} training rows:\n")
    rows = [["Row", "Distance", ", ".join(names)]]
    for i, distance in zip(train[trace.neighbors[0]], trace.distances[0], strict=True):
        rows.append([str(data.rows[i]), f"{distance:.3f}", ", ".join(map(str, data.labels[i]))])
    lines += _grid(rows, ends_in_prose=True)
    for j, name in enumerate(names):
        lines.append(
            "\n" + _wrap(f"== {name}, with classes {distinct(np.unique(data.labels[train, j]))}")
        )
        if trace.partners[j]:
            answers = zip(trace.partners[j], trace.labels[j][0], trace.eta[j][0], strict=True)
            rows = [[names[partner], str(y), f"{eta:.2f}"] for partner, y, eta in answers]
            lines += _grid([["Paired with", "Answer, Eq. (2)", "eta, Eq. (4)"], *rows])
            Z_j = ", ".join(f"{z + 0:+.2f}" for z in trace.Z[j][0])  # + 0: no -0.00
            lines.append(_wrap(f"Z, Eq. (6): [{Z_j}]"))
        true = "" if truth is None else f"   True: {truth[j]}"
        lines.append(_wrap(f"Predicted: {predicted[j]}{true}"))
    return "\n".join(lines)
