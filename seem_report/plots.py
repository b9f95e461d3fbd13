"""The scores as a picture."""

import io
import textwrap
from typing import Any

import numpy as np

from metrics import METRICS
from seem_io.messages import printable
from seem_report.results import TITLES, Outcome, Run, deviation_of, settings_text

PICTURES = ".png", ".svg", ".pdf"
_SETTINGS: Any = {
    "svg.fonttype": "none",  # names stay text
    "text.parse_math": False,
    "pdf.fonttype": 42,  # TrueType: publishers refuse Matplotlib's usual Type 3
}
_PANEL = 36  # characters that fit across a panel of a plot
_COLOURS = 10  # in Matplotlib's cycle


def picture(outcomes: list[Outcome], suffix: str) -> bytes:
    """A row of panels for each data set, one panel for each metric."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    content = io.BytesIO()
    with rc_context(_SETTINGS):
        figure = Figure(figsize=(11, 3.2 * len(outcomes) + 0.3), layout="constrained")
        grid = figure.subplots(len(outcomes), len(METRICS), squeeze=False)
        for panels, outcome in zip(grid, outcomes, strict=True):
            runs = [run for run in outcome.runs if not run.refusal]
            sweeps_k = len({run.entry.method for run in runs}) < len(runs)
            draw = _against_k if sweeps_k else _side_by_side
            for axes, (metric, title) in zip(panels, TITLES.items(), strict=True):
                draw(axes, runs, metric)
                axes.set(title=textwrap.fill(printable(outcome.name), _PANEL), ylabel=title)
                axes.grid(axis="y", alpha=0.3)
            if sweeps_k:
                panels[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        has_folds = any(outcome.folds > 1 for outcome in outcomes)
        shown = "Mean and standard deviation over the folds" if has_folds else "Scores on one fold"
        caption = [shown, *settings_text(outcomes[0].runs)]
        figure.supxlabel("; ".join(caption), fontsize="medium")
        figure.savefig(content, format=suffix.removeprefix("."), dpi=110)
    return content.getvalue()


def _side_by_side(axes: Any, runs: list[Run], metric: str) -> None:
    """Figure 1, with a dot for each fold."""
    for i, run in enumerate(runs):
        scores = run.scores[metric]
        offsets = np.linspace(-0.2, 0.2, len(scores)) if len(scores) > 1 else np.zeros(1)
        axes.plot(i + offsets, scores, ".", color=f"C{i}", alpha=0.4)
        mean = run.mean(metric)
        axes.errorbar(i, mean, deviation_of(scores), fmt="o", color=f"C{i}", capsize=4)
    names = [printable(run.entry.method) for run in runs]
    crowded = len(names) * max(map(len, names), default=0) > _PANEL
    axes.set_xticks(range(len(runs)), names, rotation=90 if crowded else 0)


def _against_k(axes: Any, runs: list[Run], metric: str) -> None:
    """Figure 2. A method that has no k is a level line."""
    by_k = sorted(runs, key=lambda run: run.entry.settings.k)
    for i, method in enumerate(dict.fromkeys(run.entry.method for run in runs)):
        own = [run for run in by_k if run.entry.method == method]
        ks = [run.entry.settings.k for run in own]
        means = [run.mean(metric) for run in own]
        deviations = [deviation_of(run.scores[metric]) for run in own]
        level, curve = ("--", "o-") if i < _COLOURS else (":", "s-.")  # the colours come again
        if len(own) == 1:
            axes.axhline(means[0], linestyle=level, color=f"C{i}", label=method)
        else:
            axes.errorbar(ks, means, deviations, fmt=curve, color=f"C{i}", capsize=3, label=method)
    axes.set(xticks=sorted({run.entry.settings.k for run in runs}), xlabel="k")
