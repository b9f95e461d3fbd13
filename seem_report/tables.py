"""The results as tables, in no format yet. Printed and saved reports are made of the same ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from metrics import METRICS, ranks_of, signed_ranks, wilcoxon
from seem import cramers_v
from seem_report.results import LEVEL, TITLES, Outcome, Run, settings_text, verdict_of

_SHOWN = 3  # partners or columns, for each target: all of them would not fit a line


class ResultTable(NamedTuple):
    title: str
    rows: list[list[Any]]  # the first is the header. A cell is text, or a `results.Score`
    ends_in_prose: bool = False  # whether the last column may be wrapped
    legend: str = ""

    def in_blocks(self, widths: Sequence[float], room: float) -> Iterator[list[int]]:
        """Its columns, as many at a time as fit the room. Each block starts with the first."""
        block = [0]
        for column in range(1, len(widths)):
            if len(block) > 1 and sum(widths[j] for j in block) + widths[column] > room:
                yield block
                block = [0]
            block.append(column)
        yield block


def targets_text(target_names: list[str], Y: Array) -> str:
    """A data set's part of the paper's Table 1."""
    K = [len(set(y.tolist())) for y in Y.T]
    targets = [f"{target} ({K_j})" for target, K_j in zip(target_names, K, strict=True)]
    return "Targets (classes): " + ", ".join(targets)


def protocol_text(outcome: Outcome) -> str:
    return ", ".join([outcome.folding, *settings_text(outcome.runs)])


# ------------------------------------------------------------------------------ Of one data set


def details(outcome: Outcome, per_target: bool) -> Iterator[ResultTable]:
    """What `--per-target` and `--importance` add."""
    if per_target:
        yield _per_target(outcome)
    if per_target and len(outcome.target_names) > 1:
        yield _dependence(outcome)
    if outcome.runs[0].importance:
        yield _importance(outcome.runs[0], outcome.target_names)


def _per_target(outcome: Outcome) -> ResultTable:
    """Each target's scores over all the test rows, beside the majority class's."""
    columns = [["Target", *outcome.target_names]]
    for run in [*outcome.runs, outcome.majority]:
        if run and not run.refusal:
            scores = zip(run.pooled["accuracy"], run.pooled["balanced_accuracy"], strict=True)
            columns.append([run.entry.label, *(f"{a:.3f} / {b:.3f}" for a, b in scores)])
    rows = [list(row) for row in zip(*columns, strict=True)]
    return ResultTable("Accuracy / balanced accuracy of each target", rows)


def _dependence(outcome: Outcome) -> ResultTable:
    names = outcome.target_names
    rows = [["Target", "Depends most on"]]
    for name, V in zip(names, cramers_v(outcome.Y), strict=True):
        others = {other: [v] for other, v in zip(names, V, strict=True) if other != name}
        rows.append([name, _largest(others)])
    title = "Dependence between the targets (Cramer's V: 0 is none, 1 is complete)"
    return ResultTable(title, rows, ends_in_prose=True)


def _importance(run: Run, target_names: list[str]) -> ResultTable:
    rows = [["Target", "Most important columns"]]
    for target in target_names:
        visible = {}
        for feature, losses in run.importance.items():
            both = [losses[target], run.balanced_importance[feature][target]]
            if round(max(both), 3) > 0:
                visible[feature] = both
        rows.append([target, _largest(visible) or "none"])
    title = f"Accuracy / balanced accuracy that {run.entry.label} loses when a column is shuffled"
    return ResultTable(title, rows, ends_in_prose=True)


def _largest(figures: dict[str, list[float]]) -> str:
    """The names that have the largest figure, each with all its figures."""
    shown = []
    for name in sorted(figures, key=lambda name: -max(figures[name]))[:_SHOWN]:
        shown.append(name + " " + " / ".join(f"{figure:.3f}" for figure in figures[name]))
    return ", ".join(shown)


# ---------------------------------------------------------------------------- Of all the data sets


def saved_report(outcomes: list[Outcome], per_target: bool, legend: str) -> Iterator[ResultTable]:
    """All that is printed, but with a table for each metric, as in the paper's Tables 2 to 4."""
    header = ["Data set", *(run.entry.label for run in outcomes[0].runs)]
    for metric, title in TITLES.items():
        rows = [[o.name, *(o.score(run, metric) or "N/A" for run in o.runs)] for o in outcomes]
        yield ResultTable(title, [header, *rows], legend=legend)
    if notes := [[o.name, note] for o in outcomes for note in o.notes]:
        yield ResultTable("Notes", [["Data set", "Note"], *notes], ends_in_prose=True)
    yield from comparisons(outcomes)
    if len(outcomes[0].runs) > 1:
        yield mean_ranks(outcomes)

    times = [[o.name, *(run.seconds_text() for run in o.runs)] for o in outcomes]
    yield ResultTable("Seconds to fit and predict, over all the folds", [header, *times])
    rows = [["Data set", "Description"]]
    for o in outcomes:
        sentences = [o.summary, targets_text(o.target_names, o.Y), protocol_text(o)]
        rows.append([o.name, ". ".join(sentences)])
    yield ResultTable("The data sets and their folds", rows, ends_in_prose=True)
    for outcome in outcomes:
        for table in details(outcome, per_target):
            yield table._replace(title=f"{outcome.name}: {table.title}")


def comparisons(outcomes: list[Outcome]) -> Iterator[ResultTable]:
    """The first method against each other one, over several data sets: Tables 5 and 6."""
    first, *rivals = (run.entry.label for run in outcomes[0].runs)
    if len(outcomes) < 2 or not rivals:
        return
    counts = [["Against", *TITLES.values(), "In total"]]
    ranked = [["Against", *TITLES.values()]]
    for i, rival in enumerate(rivals, 1):
        tallies = [Counter(o.verdict(o.runs[i], metric) for o in outcomes) for metric in METRICS]
        tallies.append(sum(tallies, Counter()))
        counts.append([rival, *(f"{t['win']}/{t['tie']}/{t['loss']}" for t in tallies)])
        ranked.append([rival, *(_signed_rank_text(outcomes, i, metric) for metric in METRICS)])
    if tested := sum(outcome.folds > 1 for outcome in outcomes):
        title = f"Win/tie/loss of {first} over {tested} files (paired t-test, {LEVEL})"
        yield ResultTable(title, counts)
    title = f"Wilcoxon signed-ranks test over the files ({LEVEL}, which takes six files or more)"
    yield ResultTable(title, ranked)


def _signed_rank_text(outcomes: list[Outcome], rival: int, metric: str) -> str:
    both_ran = [o for o in outcomes if not (o.runs[0].refusal or o.runs[rival].refusal)]
    if not both_ran:
        return "N/A"
    a = [o.runs[0].mean(metric) for o in both_ran]
    b = [o.runs[rival].mean(metric) for o in both_ran]
    p = wilcoxon(a, b)
    return f"{verdict_of(p, lead=signed_ranks(a, b).sum())} [p = {p:.2e}]"


def mean_ranks(outcomes: list[Outcome]) -> ResultTable:
    """A method that was refused comes last."""
    columns = []
    for metric in METRICS:
        means = [[-1 if run.refusal else run.mean(metric) for run in o.runs] for o in outcomes]
        ranks = [ranks_of(-row) for row in np.round(means, 12)]  # so that rounding parts no tie
        columns.append(np.mean(ranks, axis=0))
    rows = [["Method", *TITLES.values()]]
    for run, *own in zip(outcomes[0].runs, *columns, strict=True):
        rows.append([run.entry.label, *(f"{rank:.2f}" for rank in own)])
    return ResultTable("Mean rank over the data sets (1 is the best)", rows)
