"""Results as text and pictures: the paper's tables and figures, and one prediction explained."""

from __future__ import annotations

import io
import itertools
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from metrics import _METRICS, _signed_ranks, paired_t_test, wilcoxon
from seem_io import _Data, _Encoded

_TITLES = dict(zip(_METRICS, ["Hamming score", "Exact match", "Sub-exact match"], strict=True))
_MARKS = {"win": " *", "tie": "", "loss": " o"}


@dataclass
class _Run:
    """One method, at one k, on one file. A method that was refused has a reason and no scores."""

    method: str
    k: int
    label: str
    scores: dict[str, list[float]] = field(default_factory=dict)
    seconds: float = 0.0
    refusal: str = ""


def _outcome(p: float, lead: float) -> str:
    return "tie" if p >= 0.05 else "win" if lead > 0 else "loss"


def _versus(first: _Run, other: _Run) -> dict[str, str]:
    """Per metric, whether `first` wins, ties or loses by the paired t-test, if it can be run."""
    if first is other or first.refusal or other.refusal:
        return {}
    both = {metric: (first.scores[metric], other.scores[metric]) for metric in _METRICS}
    return {
        m: _outcome(paired_t_test(a, b), sum(a) - sum(b))
        for m, (a, b) in both.items()
        if len(a) > 1
    }


def _spread(scores: list[float]) -> float:
    return float(np.std(scores, ddof=1)) if len(scores) > 1 else 0.0


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _wrap(text: str, indent: str = "  ") -> str:
    return textwrap.fill(_printable(text), 100, subsequent_indent=indent, break_on_hyphens=False)


def _grid(rows: Iterable[list[str]]) -> Iterator[str]:
    """Aligned columns. A last column that would pass 100 characters is wrapped."""
    cells = [[_printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) + 3 for column in itertools.zip_longest(*cells, fillvalue="")]
    for row in cells:
        line = "".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False))
        yield _wrap(line.rstrip(), " " * min(sum(widths[:-1]), 60))


def _describe(data: _Data) -> Iterator[str]:
    nominal = sum(values is not None for values in data.features.values())
    yield _wrap(
        f"{data.name}: {len(data.X)} rows, {len(data.features) - nominal} numeric and "
        f"{nominal} nominal features, {len(data.targets)} targets"
    )
    counts = ", ".join(f"{name} ({len(classes)})" for name, classes in data.targets.items())
    yield _wrap(f"Targets (classes): {counts}")


def _table(data: _Data, runs: list[_Run], settings: str) -> Iterator[str]:
    """One file's part of Tables 2 to 4, with the times of Table 7."""
    plus_minus = "±" if "±".encode(sys.stdout.encoding or "utf-8", "ignore") else "+/-"
    yield from _describe(data)
    yield f"{len(data.folds)}-fold cross-validation, {settings}\n"
    rows = [["Method", *_TITLES.values(), "Seconds"]]
    for run in runs:
        versus = _versus(runs[0], run)
        cells = [
            f"{np.mean(s):.3f} {plus_minus} {_spread(s):.3f}{_MARKS[versus.get(metric, 'tie')]}"
            for metric, s in run.scores.items()
        ]
        rows.append([run.label, *([*cells, f"{run.seconds:7.2f}"] if cells else ["N/A"] * 3)])
    yield from _grid(rows)
    if len(runs) > 1:
        yield f"\n* {runs[0].label} is significantly better, o worse (paired t-test, 0.05)"


def _summary(files: list[list[_Run]]) -> Iterator[str]:
    """The first method against each other one over several files: Tables 5 and 6."""
    counts, ranked = [["Against", *_TITLES.values(), "In total"]], [["Against", *_TITLES.values()]]
    for i, rival in enumerate(files[0][1:], 1):
        pairs = [(runs[0], runs[i]) for runs in files if not (runs[0].refusal or runs[i].refusal)]
        tallies = [Counter(_versus(*pair).get(metric) for pair in pairs) for metric in _METRICS]
        tallies.append(sum(tallies, Counter()))
        counts.append([rival.label, *(f"{t['win']}/{t['tie']}/{t['loss']}" for t in tallies)])
        ranked.append([rival.label, *(_signed_rank_cell(pairs, metric) for metric in _METRICS)])
    yield f"Win/tie/loss of {files[0][0].label} over {len(files)} files (paired t-test, 0.05)\n"
    yield from _grid(counts)
    yield "\nWilcoxon signed-ranks test over the files (0.05, which takes six files or more)\n"
    yield from _grid(ranked)


def _signed_rank_cell(pairs: list[tuple[_Run, _Run]], metric: str) -> str:
    if not pairs:
        return "N/A"
    lead = np.round([np.mean(a.scores[metric]) - np.mean(b.scores[metric]) for a, b in pairs], 12)
    p = wilcoxon(lead, np.zeros(len(lead)))
    return f"{_outcome(p, _signed_ranks(lead).sum())} [p = {p:.2e}]"


def _explain(data: _Data, model: _Encoded, train: np.ndarray, row: int) -> Iterator[str]:
    """Example 2 for a held-out row, from the steps that SEEM's `predict` itself takes."""
    seem, x = model.method, model.encode(data.X[[row]])
    N, y_hat, eta = seem._neighbors.of(x)[0], seem._first_level(x), seem._eta(x)
    distances = np.sqrt(seem._neighbors.distances(x, np.zeros_like(N), N))
    names, classes = list(data.targets), list(data.targets.values())
    predicted = model.predict(data.X[[row]])[0]

    yield from _describe(data)
    yield f"\nRow {data.rows[row]} is held out. Its nearest of {len(train)} training rows:\n"
    neighbors = [["Row", "Distance", ", ".join(names)]]
    for i, distance in zip(train[N], distances, strict=True):
        truth = ", ".join(c[y] for c, y in zip(classes, data.Y[i], strict=True))
        neighbors.append([str(data.rows[i]), f"{distance:.3f}", truth])
    yield from _grid(neighbors)
    for j, (name, labels) in enumerate(data.targets.items()):
        known = [labels[c] for c in seem.classes_[j]]
        yield "\n" + _wrap(f"== {name}, with classes {', '.join(known)}")
        if partners := [r + s - j for r, s in seem.pairs_ if j in (r, s)]:
            answers = zip(partners, y_hat[j][0], eta[j][0], strict=True)
            rows = [[names[partner], known[y], f"{e:.2f}"] for partner, y, e in answers]
            yield from _grid([["Paired with", "Answer, Eq. (2)", "eta, Eq. (4)"], *rows])
            Z_j = ", ".join(f"{z + 0:+.2f}" for z in seem._Z(x, j, y_hat, eta)[0])  # + 0: no -0.00
            yield _wrap(f"Z, Eq. (6): [{Z_j}]")
        yield _wrap(f"Predicted: {labels[predicted[j]]}   True: {labels[data.Y[row, j]]}")


def _plot(files: list[tuple[_Data, list[_Run]]], learner: str, suffix: str) -> bytes:
    """A picture with a row of panels for each file, one panel for each metric."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.2 * len(files) + 0.3), layout="constrained")
    grid = figure.subplots(len(files), 3, squeeze=False)
    for panels, (data, runs) in zip(grid, files, strict=True):
        runs = [run for run in runs if run.scores]
        sweep = len({run.k for run in runs}) > 1
        for axes, (metric, title) in zip(panels, _TITLES.items(), strict=True):
            (_against_k if sweep else _side_by_side)(axes, runs, metric)
            axes.set_title(textwrap.fill(_printable(data.name), 36), parse_math=False)
            axes.set_ylabel(title)
            axes.grid(axis="y", alpha=0.3)
        if sweep:
            panels[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    caption = f"Mean and standard deviation over the folds; learner {learner}"
    figure.supxlabel(caption, fontsize="medium")
    picture = io.BytesIO()
    with rc_context({"svg.fonttype": "none"}):  # text, not outlines
        figure.savefig(picture, format=suffix, dpi=110)
    return picture.getvalue()


def _side_by_side(axes: Any, runs: list[_Run], metric: str) -> None:
    """Figure 1, with a dot for each fold."""
    for i, scores in enumerate(run.scores[metric] for run in runs):
        axes.plot(i + np.linspace(-0.2, 0.2, len(scores)), scores, ".", color=f"C{i}", alpha=0.4)
        axes.errorbar(i, np.mean(scores), _spread(scores), fmt="o", color=f"C{i}", capsize=4)
    axes.set_xticks(range(len(runs)), [run.method for run in runs], rotation=90 * (len(runs) > 6))


def _against_k(axes: Any, runs: list[_Run], metric: str) -> None:
    """Figure 2. A method that has no k is a dashed line."""
    for i, method in enumerate(dict.fromkeys(run.method for run in runs)):
        own = sorted((run.k, run.scores[metric]) for run in runs if run.method == method)
        ks, scores = zip(*own, strict=True)
        mean, spread = np.mean(scores, axis=1), list(map(_spread, scores))
        if len(ks) == 1:
            axes.axhline(mean[0], linestyle="--", color=f"C{i}", label=method)
        else:
            axes.errorbar(ks, mean, spread, fmt="o-", color=f"C{i}", capsize=3, label=method)
    axes.set(xticks=sorted({run.k for run in runs}), xlabel="k")
