"""All that is written out: the printed report, JSON, tables for a paper, plots and predictions.

Names come from users' files, so each format is careful to keep them text.
"""

from __future__ import annotations

import csv
import io
import itertools
import os
import re
import sys
import tempfile
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from metrics import METRICS, paired_t_test, signed_ranks, wilcoxon
from seem import SEEM, blocks, cramers_v
from seem_formats import NUMBER
from seem_io import Data, about

__all__: list[str] = []

PICTURES = ".png", ".svg", ".pdf"
_TITLES = dict(zip(METRICS, ["Hamming score", "Exact match", "Sub-exact match"], strict=True))
_LEVEL = 0.05  # of significance, as in the paper
_WIDTH = 100  # characters in a line of text
_PANEL = 36  # characters that fit across a panel of a plot
_SHOWN = 3  # partners or columns, for each target: all of them would not fit a line


# ------------------------------------------------------------------------------ What was measured


class Entry(NamedTuple):
    """A method to run. `label` heads its row, and the last three describe it in the JSON."""

    label: str
    model: Any
    method: str
    learner: str
    k: int


@dataclass
class Run:
    """One entry on one data set. A method that was refused has a reason and no scores."""

    entry: Entry
    settings: dict[str, Any]  # those of a learner, a k and partners that the method has
    scores: dict[str, list[float]] = field(default_factory=dict)  # by metric, for each fold
    targets: list[dict[str, list[float]]] = field(default_factory=list)  # each fold's target_scores
    pooled: dict[str, list[float]] = field(default_factory=dict)  # those of all folds together
    importance: dict[str, dict[str, float]] = field(default_factory=dict)  # by feature and target
    seconds: float = 0.0
    refusal: str = ""


class _Cell(NamedTuple):
    """A score, as the paper's tables give it."""

    mean: float
    deviation: float | None  # over the folds, if there are several
    first_method: str  # "win", "tie" or "loss" against this one; "" if there was no test
    is_best: bool

    def text(self, plus_minus: str) -> str:
        if self.deviation is None:
            return f"{self.mean:.3f}"
        return f"{self.mean:.3f}{plus_minus}{self.deviation:.3f}"


@dataclass
class Outcome:
    """All the entries on one data set."""

    name: str
    summary: str
    target_names: list[str]
    Y: Array
    folds: int
    first_fold_sizes: tuple[int, int]
    runs: list[Run]
    majority: Callable[[], Run]  # runs the majority class on the same folds

    def verdict(self, run: Run, metric: str) -> str:
        """Whether the first method wins, ties or loses against this one, by the paired t-test."""
        first = self.runs[0]
        if run is first or first.refusal or run.refusal or self.folds < 2:
            return ""
        a = first.scores[metric]
        b = run.scores[metric]
        return _verdict(paired_t_test(a, b), lead=sum(a) - sum(b))

    def cell(self, run: Run, metric: str) -> _Cell | None:
        """None if the method was refused. Scores that print the same are best together."""
        if run.refusal:
            return None
        mean = float(np.mean(run.scores[metric]))
        rivals = [other for other in self.runs if other is not run and not other.refusal]
        rival_means = [round(float(np.mean(other.scores[metric])), 3) for other in rivals]
        is_best = bool(rivals) and round(mean, 3) >= max(rival_means)
        deviation = _deviation(run.scores[metric]) if self.folds > 1 else None
        return _Cell(mean, deviation, self.verdict(run, metric), is_best)

    def as_json(self, run: Run) -> dict[str, Any]:
        entry = run.entry
        result: dict[str, Any] = {
            "data": self.name,
            "method": entry.method,
            "learner": entry.learner,
            "k": entry.k,
        }
        if run.refusal:
            return result | {"reason": run.refusal}
        verdicts = {metric: self.verdict(run, metric) for metric in METRICS}
        result["seconds"] = run.seconds
        result |= run.scores
        result["first_method"] = verdicts if all(verdicts.values()) else {}
        result["targets"] = {
            name: {
                "accuracy": [fold["accuracy"][j] for fold in run.targets],
                "balanced_accuracy": [fold["balanced_accuracy"][j] for fold in run.targets],
                "pooled_balanced_accuracy": run.pooled["balanced_accuracy"][j],
            }
            for j, name in enumerate(self.target_names)
        }
        if run.importance:
            result["importance"] = run.importance
        return result


def _verdict(p: float, lead: float) -> str:
    if p >= _LEVEL:
        return "tie"
    return "win" if lead > 0 else "loss"


def _deviation(scores: list[float]) -> float:
    return float(np.std(scores, ddof=1)) if len(scores) > 1 else 0.0


def _legend(first: str, win: str, loss: str) -> str:
    return f"{win} {first} is significantly better, {loss} worse (paired t-test, {_LEVEL})"


def _settings_text(runs: list[Run]) -> list[str]:
    """The learners, ks and numbers of partners, of only the methods that use them."""
    with_k = [run for run in runs if getattr(run.entry.model, "uses_k", True)]
    parts = []
    for name, users, form in [
        ("learner", runs, "learner {}"),
        ("k", with_k, "k = {}"),
        ("partners", runs, "{} partners"),
    ]:
        if values := _distinct(run.settings[name] for run in users if name in run.settings):
            parts.append(form.format(values))
    return parts


def _distinct(values: Iterable[Any]) -> str:
    return ", ".join(map(str, dict.fromkeys(values)))


# ----------------------------------------------------------------------------------------- Text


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
    yield ", ".join([folds, *_settings_text(outcome.runs)]) + "\n"

    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    plus_minus = " ± " if "±".encode(encoding, "ignore") else " +/- "
    marks = {"win": " *", "loss": " o"}

    def shown(cell: _Cell | None) -> str:
        if cell is None:
            return "N/A"
        best = " best" if cell.is_best else ""
        return cell.text(plus_minus) + marks.get(cell.first_method, "") + best

    rows = [["Method", *_TITLES.values(), "Seconds"]]
    for run in outcome.runs:
        cells = [shown(outcome.cell(run, metric)) for metric in METRICS]
        seconds = "" if run.refusal else f"{run.seconds:7.2f}"
        rows.append([run.entry.label, *cells, seconds])
    yield from _grid(rows)
    if len(outcome.runs) > 1 and outcome.folds > 1:
        yield "\n" + _legend(printable(outcome.runs[0].entry.label), "*", "o")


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
    counts = [["Against", *_TITLES.values(), "In total"]]
    ranked = [["Against", *_TITLES.values()]]
    for i, rival in enumerate(rivals, 1):
        tallies = [Counter(o.verdict(o.runs[i], metric) for o in outcomes) for metric in METRICS]
        tallies.append(sum(tallies, Counter()))
        counts.append([rival, *(f"{t['win']}/{t['tie']}/{t['loss']}" for t in tallies)])
        ranked.append([rival, *(_signed_rank_text(outcomes, i, metric) for metric in METRICS)])

    lines = []
    if tested := sum(outcome.folds > 1 for outcome in outcomes):
        lines += [f"Win/tie/loss of {first} over {tested} files (paired t-test, {_LEVEL})", ""]
        lines += [*_grid(counts), ""]
    lines.append(
        f"Wilcoxon signed-ranks test over the files ({_LEVEL}, which takes six files or more)"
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
    return f"{_verdict(p, lead=signed_ranks(a, b).sum())} [p = {p:.2e}]"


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
        lines.append("\n" + _wrap(f"== {name}, with classes {_distinct(seem.classes_[j])}"))
        if trace.partners[j]:
            answers = zip(trace.partners[j], trace.labels[j][0], trace.eta[j][0], strict=True)
            rows = [[names[partner], str(y), f"{eta:.2f}"] for partner, y, eta in answers]
            lines += _grid([["Paired with", "Answer, Eq. (2)", "eta, Eq. (4)"], *rows])
            Z_j = ", ".join(f"{z + 0:+.2f}" for z in trace.Z[j][0])  # + 0: no -0.00
            lines.append(_wrap(f"Z, Eq. (6): [{Z_j}]"))
        true = "" if truth is None else f"   True: {truth[j]}"
        lines.append(_wrap(f"Predicted: {predicted[j]}{true}"))
    return "\n".join(lines)


# ---------------------------------------------------------------------------- Tables for a paper


class _Markup(NamedTuple):
    """How a format writes the parts of a table."""

    escape: Callable[[str], str]
    plus_minus: str
    marks: dict[str, str]  # for the first method's win and loss
    bold: str  # with %s for the text

    def rows(self, outcomes: list[Outcome], metric: str) -> list[list[str]]:
        """The methods' names, and then a row for each data set."""
        rows = [["Data set", *(self.escape(run.entry.label) for run in outcomes[0].runs)]]
        for outcome in outcomes:
            cells = [self.cell(outcome.cell(run, metric)) for run in outcome.runs]
            rows.append([self.escape(outcome.name), *cells])
        return rows

    def cell(self, cell: _Cell | None) -> str:
        if cell is None:
            return "N/A"
        text = cell.text(self.plus_minus)
        if cell.is_best:
            text = self.bold % text
        mark = self.marks.get(cell.first_method)
        return f"{text} {mark}" if mark else text

    def caption(self, outcomes: list[Outcome]) -> str:
        """What the figures and marks in these tables mean."""
        runs = outcomes[0].runs
        has_folds = any(outcome.folds > 1 for outcome in outcomes)
        sentences = []
        if has_folds:
            sentences.append(f"Mean{self.plus_minus}standard deviation over the folds.")
        if len(runs) > 1:
            sentences.append("The best is in bold.")
        if has_folds and len(runs) > 1:
            first = self.escape(runs[0].entry.label)
            sentences.append(_legend(first, self.marks["win"], self.marks["loss"]) + ".")
        return " ".join(sentences)


_LATEX_COMMANDS = {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    "-": "{-}{}",  # two would make a dash
    "[": "{[}",  # at the start of a row, this and * would be read as options of the row above
    "*": "{*}",
} | {character: "\\" + character for character in "#$%&_{}"}


def _latex_text(name: str) -> str:
    return printable(name).translate(str.maketrans(_LATEX_COMMANDS))


def _latex(outcomes: list[Outcome]) -> bytes:
    markup = _Markup(
        _latex_text, r"\,$\pm$\,", {"win": r"$\bullet$", "loss": r"$\circ$"}, r"\textbf{%s}"
    )
    lines = [r"% For \input, in a document that has \usepackage{booktabs}."]
    for metric, title in _TITLES.items():
        header, *rows = (" & ".join(row) + r" \\" for row in markup.rows(outcomes, metric))
        caption = f"{title}. {markup.caption(outcomes)}".strip()
        lines += [
            "",
            r"\begin{table}",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            r"\caption{" + caption + r"}\smallskip",
            r"\begin{tabular}{l" + "l" * len(outcomes[0].runs) + "}",
            r"\toprule",
            header,
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
    return "\n".join([*lines, ""]).encode()


def _markdown_text(name: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(name))


def _markdown(outcomes: list[Outcome]) -> bytes:
    markup = _Markup(_markdown_text, " ± ", {"win": "•", "loss": "◦"}, "**%s**")
    lines = []
    for metric, title in _TITLES.items():
        header, *rows = markup.rows(outcomes, metric)
        lines += [f"### {title}", ""]
        lines += ["| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]]
        lines.append("")
    return "\n".join([*lines, markup.caption(outcomes), ""]).encode()


def _long_table(outcomes: list[Outcome]) -> bytes:
    """A row for each data set, method and metric, for a spreadsheet or another program."""
    rows = []
    for outcome in outcomes:
        for run, metric in itertools.product(outcome.runs, METRICS):
            figures: list[Any] = ["", "", "", False]
            if cell := outcome.cell(run, metric):
                deviation = "" if cell.deviation is None else cell.deviation
                figures = [cell.mean, deviation, cell.first_method, cell.is_best]
            rows.append([outcome.name, run.entry.label, metric, *figures])
    names = "data", "method", "metric", "mean", "std", "first_method", "best"
    columns = zip(*rows, strict=True)
    return as_csv(list(zip(names, columns, strict=True)))


TABLES = {".tex": _latex, ".md": _markdown, ".csv": _long_table}


# ------------------------------------------------------------------------------------- Pictures


def picture(outcomes: list[Outcome], suffix: str) -> bytes:
    """A row of panels for each data set, one panel for each metric."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    content = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "text.parse_math": False}):  # names stay text
        figure = Figure(figsize=(11, 3.2 * len(outcomes) + 0.3), layout="constrained")
        grid = figure.subplots(len(outcomes), len(METRICS), squeeze=False)
        for panels, outcome in zip(grid, outcomes, strict=True):
            runs = [run for run in outcome.runs if not run.refusal]
            sweeps_k = len({run.entry.method for run in runs}) < len(runs)
            draw = _against_k if sweeps_k else _side_by_side
            for axes, (metric, title) in zip(panels, _TITLES.items(), strict=True):
                draw(axes, runs, metric)
                axes.set(title=textwrap.fill(printable(outcome.name), _PANEL), ylabel=title)
                axes.grid(axis="y", alpha=0.3)
            if sweeps_k:
                panels[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        caption = ["Mean and standard deviation over the folds", *_settings_text(outcomes[0].runs)]
        figure.supxlabel("; ".join(caption), fontsize="medium")
        figure.savefig(content, format=suffix.removeprefix("."), dpi=110)
    return content.getvalue()


def _side_by_side(axes: Any, runs: list[Run], metric: str) -> None:
    """Figure 1, with a dot for each fold."""
    for i, run in enumerate(runs):
        scores = run.scores[metric]
        offsets = np.linspace(-0.2, 0.2, len(scores)) if len(scores) > 1 else np.zeros(1)
        axes.plot(i + offsets, scores, ".", color=f"C{i}", alpha=0.4)
        axes.errorbar(i, np.mean(scores), _deviation(scores), fmt="o", color=f"C{i}", capsize=4)
    names = [printable(run.entry.method) for run in runs]
    crowded = len(names) * max(map(len, names), default=0) > _PANEL
    axes.set_xticks(range(len(runs)), names, rotation=90 if crowded else 0)


def _against_k(axes: Any, runs: list[Run], metric: str) -> None:
    """Figure 2. A method that has no k is a dashed line."""
    by_k = sorted(runs, key=lambda run: run.entry.k)
    for i, method in enumerate(dict.fromkeys(run.entry.method for run in runs)):
        own = [run for run in by_k if run.entry.method == method]
        ks = [run.entry.k for run in own]
        means = [np.mean(run.scores[metric]) for run in own]
        deviations = [_deviation(run.scores[metric]) for run in own]
        if len(own) == 1:
            axes.axhline(means[0], linestyle="--", color=f"C{i}", label=method)
        else:
            axes.errorbar(ks, means, deviations, fmt="o-", color=f"C{i}", capsize=3, label=method)
    axes.set(xticks=sorted({run.entry.k for run in runs}), xlabel="k")


# ---------------------------------------------------------------------------------------- Files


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


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse now what `write_whole` would refuse after a long run."""
    with about(path):
        folder = path.resolve().parent
        if (path.exists() and not path.is_file()) or not folder.is_dir():
            raise ValueError("cannot write here; name a file in a folder that exists")
        if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
            raise ValueError("this is an input, and would be overwritten; choose another name")
        try:
            tempfile.TemporaryFile(dir=folder).close()  # only a trial tells, whatever the cause
        except OSError as error:
            reason = error.strerror
            raise ValueError(f"cannot write in this folder ({reason}); choose another") from None


def write_whole(path: Path, content: bytes) -> None:
    """Write beside the file, then move into place: a failure leaves what was there before."""
    with about(path):
        path = path.resolve()
        unfinished = path.with_name(f".seem-{os.getpid()}.partial")
        try:
            unfinished.write_bytes(content)
            if path.exists():
                unfinished.chmod(path.stat().st_mode)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
