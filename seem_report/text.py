"""The report as it is printed."""

from __future__ import annotations

import itertools
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy import ndarray as Array

from metrics import METRICS, signed_ranks, wilcoxon
from seem import SEEM, blocks, cramers_v
from seem_io.loading import Data
from seem_report.results import (
    LEVEL,
    TITLES,
    Cell,
    Outcome,
    Run,
    distinct,
    legend,
    settings_text,
    verdict_of,
)

_WIDTH = 100  # characters in a line of text
_SHOWN = 3  # partners or columns, for each target: all of them would not fit a line


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def show_progress(message: str) -> None:
    """On a terminal, a line that the next one overwrites. An empty message clears it."""
    if sys.stderr and sys.stderr.isatty():
        print(f"\r{printable(message)[-79:]:79}\r", end="", file=sys.stderr, flush=True)


def _wrap(text: str, indent: str = "  ") -> str:
    return textwrap.fill(printable(text), _WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def _grid(rows: Iterable[Iterable[str]]) -> Iterator[str]:
    """Aligned columns. A last column that would pass the end of the line is wrapped."""
    cells = [[printable(cell) for cell in row] for row in rows]
    columns = itertools.zip_longest(*cells, fillvalue="")
    widths = [max(map(len, column)) + 3 for column in columns]
    indent = " " * min(sum(widths[:-1]), 60)
    for row in cells:
        line = "".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False))
        yield _wrap(line.rstrip(), indent)


def outcome_text(outcome: Outcome, per_target: bool) -> str:
    lines = list(_heading(outcome.name, outcome.summary, outcome.target_names, outcome.Y))
    lines += _scores_text(outcome)
    if per_target:
        lines += _per_target_text(outcome)
        lines += _dependence_text(outcome)
    if outcome.runs[0].importance:
        lines += _importance_text(outcome.runs[0], outcome.target_names)
    return "\n".join(lines) + "\n"


def _heading(name: str, summary: str, target_names: list[str], Y: Array) -> Iterator[str]:
    """A data set's part of Table 1."""
    yield _wrap(f"{name}: {summary}")
    K = [len(set(y.tolist())) for y in Y.T]
    targets = [f"{target} ({K_j})" for target, K_j in zip(target_names, K, strict=True)]
    yield _wrap("Targets (classes): " + ", ".join(targets))


def _scores_text(outcome: Outcome) -> Iterator[str]:
    """Its part of Tables 2 to 4, with the times of Table 7."""
    folds = f"{outcome.folds}-fold cross-validation"
    if outcome.folds == 1:
        folds = "One fold: {} training rows and {} test rows".format(*outcome.first_fold_sizes)
    yield ", ".join([folds, *settings_text(outcome.runs)]) + "\n"

    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    plus_minus = " ± " if "±".encode(encoding, "ignore") else " +/- "
    marks = {"win": " *", "loss": " o"}

    def shown(cell: Cell | None) -> str:
        if cell is None:
            return "N/A"
        best = " best" if cell.is_best else ""
        return cell.text(plus_minus) + marks.get(cell.first_method, "") + best

    rows = [["Method", *TITLES.values(), "Seconds"]]
    for run in outcome.runs:
        cells = [shown(outcome.cell(run, metric)) for metric in METRICS]
        seconds = "" if run.refusal else f"{run.seconds:7.2f}"
        rows.append([run.entry.label, *cells, seconds])
    yield from _grid(rows)
    if len(outcome.runs) > 1 and outcome.folds > 1:
        yield "\n" + legend(printable(outcome.runs[0].entry.label), "*", "o")


def _per_target_text(outcome: Outcome) -> Iterator[str]:
    """Each target's scores over all the test rows, beside the majority class's."""
    runs = [run for run in outcome.runs if not run.refusal]
    if "majority" not in [run.entry.label for run in runs]:
        runs.append(outcome.majority())
    columns = []
    for run in runs:
        scores = zip(run.pooled["accuracy"], run.pooled["balanced_accuracy"], strict=True)
        columns.append([run.entry.label, *(f"{a:.3f} / {b:.3f}" for a, b in scores)])

    yield "\nAccuracy / balanced accuracy of each target"
    names = ["Target", *outcome.target_names]
    room = _WIDTH - max(map(len, names))
    for part in blocks(len(columns), room // len("   0.000 / 0.000")):
        yield ""
        yield from _grid(zip(names, *columns[part], strict=True))


def _dependence_text(outcome: Outcome) -> Iterator[str]:
    names = outcome.target_names
    if len(names) < 2:
        return
    yield "\nDependence between the targets (Cramer's V: 0 is none, 1 is complete)\n"
    rows = [["Target", "Depends most on"]]
    for name, V in zip(names, cramers_v(outcome.Y), strict=True):
        others = {other: v for other, v in zip(names, V, strict=True) if other != name}
        rows.append([name, _largest(others)])
    yield from _grid(rows)


def _importance_text(run: Run, target_names: list[str]) -> Iterator[str]:
    yield f"\nAccuracy that {printable(run.entry.label)} loses when one column is shuffled\n"
    rows = [["Target", "Most important columns"]]
    for target in target_names:
        losses = {feature: own[target] for feature, own in run.importance.items()}
        visible = {feature: loss for feature, loss in losses.items() if round(loss, 3) > 0}
        rows.append([target, _largest(visible) or "none"])
    yield from _grid(rows)


def _largest(values: dict[str, float]) -> str:
    names = sorted(values, key=lambda name: -values[name])[:_SHOWN]
    return ", ".join(f"{name} {values[name]:.3f}" for name in names)


def summary_text(outcomes: list[Outcome]) -> str:
    """The first method against each other one, over several data sets: Tables 5 and 6."""
    if len(outcomes) < 2 or len(outcomes[0].runs) < 2:
        return ""
    first, *rivals = (run.entry.label for run in outcomes[0].runs)
    counts = [["Against", *TITLES.values(), "In total"]]
    ranked = [["Against", *TITLES.values()]]
    for i, rival in enumerate(rivals, 1):
        tallies = [Counter(o.verdict(o.runs[i], metric) for o in outcomes) for metric in METRICS]
        tallies.append(sum(tallies, Counter()))
        counts.append([rival, *(f"{t['win']}/{t['tie']}/{t['loss']}" for t in tallies)])
        ranked.append([rival, *(_signed_rank_text(outcomes, i, metric) for metric in METRICS)])

    lines = []
    if tested := sum(outcome.folds > 1 for outcome in outcomes):
        lines += [f"Win/tie/loss of {first} over {tested} files (paired t-test, {LEVEL})", ""]
        lines += [*_grid(counts), ""]
    lines.append(
        f"Wilcoxon signed-ranks test over the files ({LEVEL}, which takes six files or more)"
    )
    lines += ["", *_grid(ranked)]
    return "\n".join(lines)


def _signed_rank_text(outcomes: list[Outcome], rival: int, metric: str) -> str:
    both_ran = [o for o in outcomes if not (o.runs[0].refusal or o.runs[rival].refusal)]
    if not both_ran:
        return "N/A"
    a = [np.mean(o.runs[0].scores[metric]) for o in both_ran]
    b = [np.mean(o.runs[rival].scores[metric]) for o in both_ran]
    p = wilcoxon(a, b)
    return f"{verdict_of(p, lead=signed_ranks(a, b).sum())} [p = {p:.2e}]"


def explanation(data: Data, seem: SEEM, train: Array, x: Array, title: str, truth: Any) -> str:
    """The paper's Example 2 for the one row of x, whose labels are `truth` if they are known."""
    names = data.target_names
    trace = seem.trace(x)
    predicted = seem.predict(x)[0]
    lines = list(_heading(data.name, data.summary(), names, data.Y))
    lines.append(f"\n{title} Its nearest of {len(train)} training rows:\n")
    rows = [["Row", "Distance", ", ".join(names)]]
    for i, distance in zip(train[trace.neighbors[0]], trace.distances[0], strict=True):
        rows.append([str(data.rows[i]), f"{distance:.3f}", ", ".join(map(str, data.Y[i]))])
    lines += _grid(rows)
    for j, name in enumerate(names):
        lines.append("\n" + _wrap(f"== {name}, with classes {distinct(seem.classes_[j])}"))
        if trace.partners[j]:
            answers = zip(trace.partners[j], trace.labels[j][0], trace.eta[j][0], strict=True)
            rows = [[names[partner], str(y), f"{eta:.2f}"] for partner, y, eta in answers]
            lines += _grid([["Paired with", "Answer, Eq. (2)", "eta, Eq. (4)"], *rows])
            Z_j = ", ".join(f"{z + 0:+.2f}" for z in trace.Z[j][0])  # + 0: no -0.00
            lines.append(_wrap(f"Z, Eq. (6): [{Z_j}]"))
        true = "" if truth is None else f"   True: {truth[j]}"
        lines.append(_wrap(f"Predicted: {predicted[j]}{true}"))
    return "\n".join(lines)
