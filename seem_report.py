"""`compare` runs methods on data sets. Its report gives the paper's tables and figures."""

from __future__ import annotations

import io
import itertools
import os
import sys
import textwrap
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from metrics import METRICS, paired_t_test, signed_ranks, target_scores, wilcoxon
from seem import (
    LinearSVM,
    LogisticRegression,
    SoftmaxRegression,
    TooLarge,
    blocks,
    cramers_v,
    precedence,
    unfitted,
)
from seem_cart import CART
from seem_forest import StackedForest
from seem_io import Data, Encoding, about, check_output, write_whole

__all__ = ["compare"]

LEARNERS = {"lr": LogisticRegression, "softmax": SoftmaxRegression, "svm": LinearSVM, "cart": CART}
PICTURES = ".png", ".svg", ".pdf"
_TITLES = dict(zip(METRICS, ["Hamming score", "Exact match", "Sub-exact match"], strict=True))
_MARKS = {"win": " *", "tie": "", "loss": " o"}
_LEVEL = 0.05  # of significance, as in the paper
_ROWS = 4096  # encoded and predicted at a time, so that memory does not grow with their number
_PANEL = 36  # characters that fit across a panel of a plot
_PARTNERS = 3  # shown for each target: a whole table of many targets would not fit


class Entry(NamedTuple):
    """A method to run. `label` heads its row, and the last three describe it in the JSON."""

    label: str
    model: Any
    method: str
    learner: str
    k: int


@dataclass
class _Run:
    """One entry on one data set. A method that was refused has a reason and no scores."""

    entry: Entry
    scores: dict[str, list[float]] = field(default_factory=dict)
    targets: list[dict[str, list[float]]] = field(default_factory=list)  # for each fold
    seconds: float = 0.0
    refusal: str = ""


def compare(methods: Mapping[str, Any], data: Data | Iterable[Data]) -> Report:
    """Cross-validate any objects with `fit` and `predict`, on one data set or several."""
    sets = list(data) if isinstance(data, Iterable) else [data]
    if not sets or not all(isinstance(one, Data) for one in sets):
        raise ValueError("data must be what seem_io.load returns, or a list of those")
    if not isinstance(methods, Mapping) or not methods:
        raise ValueError('methods must be a dict of names and methods, such as {"seem": SEEM()}')
    for name, model in methods.items():
        if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
            raise ValueError(f"{name!r} must be an object with fit and predict, not {model!r}")
    # A method without a learner or a k reports the others', as on the command line.
    own = [_settings(model) for model in methods.values()]
    shared: dict[str, Any] = {"learner": "lr", "k": 10} | {
        k: v for one in own[::-1] for k, v in one.items()
    }
    entries = [
        Entry(str(name), model, str(name), **(shared | settings))
        for (name, model), settings in zip(methods.items(), own, strict=True)
    ]
    report = Report(entries, sets)
    for one in sets:
        report.run(one)
    return report


def _settings(model: Any) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for part in (getattr(model, "method", None), model):  # KRAM's learner is its method's
        if (learner := getattr(part, "learner", ...)) is not ...:
            kind = LogisticRegression if learner is None else type(learner)
            names = {kind: name for name, kind in LEARNERS.items()}
            settings["learner"] = names.get(kind, kind.__name__)
    if isinstance(getattr(model, "k", None), int | np.integer):
        settings["k"] = int(model.k)
    return settings


class Fitted:
    """A fresh copy of a method, behind an encoding that is fitted on the same rows."""

    def __init__(self, model: Any, data: Data, rows: Array | slice = slice(None)) -> None:
        self.model = unfitted(model)
        self.encoding = Encoding(data, rows, isinstance(model, StackedForest))  # it works on ranks
        self.model.fit(self.encoding.of(data.cells[rows]), data.Y[rows])

    def each(self, method: str, cells: Array) -> Iterator[Any]:
        """What `predict` or `predict_proba` says of each block of rows."""
        for rows in blocks(len(cells), _ROWS):
            yield getattr(self.model, method)(self.encoding.of(cells[rows]))

    def predict(self, cells: Array) -> Array:
        Y = np.concatenate(list(self.each("predict", cells)))
        return Y[:, None] if Y.ndim == 1 else Y


class Report:
    """Scores by data set and method. Printed, it is the command line's report."""

    def __init__(self, entries: list[Entry], sets: list[Data]) -> None:
        self._entries, self._done = entries, list[tuple[Data, list[_Run]]]()
        alike = Counter(data.name for data in sets)
        self._names = {
            data: data.name if alike[data.name] == 1 else str(data.path) for data in sets
        }
        for data in sets:  # a file with too few rows is refused before any long run
            if not all(len(train) and len(test) for train, test in data.folds):
                raise ValueError(f"{data.path}: a fold has no labelled rows; give --folds a count")

    def run(self, data: Data, progress: Callable[[str], None] = lambda message: None) -> None:
        runs = [_Run(entry) for entry in self._entries]
        for run in runs:
            start, label = time.perf_counter(), run.entry.label
            with about(data.path):
                try:
                    for i, (train, test) in enumerate(data.folds, 1):
                        progress(f"{data.name}: {label}, fold {i} of {len(data.folds)}")
                        Y = Fitted(run.entry.model, data, train).predict(data.cells[test])
                        for name, metric in METRICS.items():
                            run.scores.setdefault(name, []).append(metric(data.Y[test], Y))
                        run.targets.append(target_scores(data.Y[test], Y))
                except TooLarge as error:
                    run.scores, run.refusal = {}, str(error)
                except MemoryError:
                    run.scores, run.refusal = {}, "out of memory; use fewer rows, or --drop columns"
                except ValueError as error:
                    raise ValueError(f"{label}: {error}") from error
            run.seconds = time.perf_counter() - start
        self._done.append((data, runs))

    @property
    def results(self) -> list[dict[str, Any]]:
        return [
            self._heading(data, run)
            | {"seconds": run.seconds, **run.scores, "first_method": _versus(runs[0], run)}
            | {
                "targets": {
                    name: {
                        score: [fold[score][j] for fold in run.targets] for score in run.targets[0]
                    }
                    for j, name in enumerate(data.target_names)
                }
            }
            for data, runs in self._done
            for run in runs
            if not run.refusal
        ]

    @property
    def refused(self) -> list[dict[str, Any]]:
        runs = [(data, run) for data, runs in self._done for run in runs if run.refusal]
        return [self._heading(data, run) | {"reason": run.refusal} for data, run in runs]

    def _heading(self, data: Data, run: _Run) -> dict[str, Any]:
        _, _, method, learner, k = run.entry
        return {"data": self._names[data], "method": method, "learner": learner, "k": k}

    def text(self, per_target: bool = False) -> str:
        """The whole report, with what `--per-target` adds if that is asked for."""
        tables = [self.table(i, per_target) for i in range(len(self._done))]
        return "\n".join([*tables, self.summary()]).rstrip("\n")

    __str__ = __repr__ = text

    def table(self, i: int, per_target: bool) -> str:
        data, runs = self._done[i]
        lines = [*_describe(data, self._names[data]), *_table(data, runs)]
        return "\n".join([*lines, *(_per_target(data, runs) if per_target else []), ""])

    def summary(self) -> str:
        several = len(self._done) > 1 and len(self._entries) > 1
        return "\n".join(_summary([runs for _, runs in self._done]) if several else [])

    def plot(self, path: str | os.PathLike) -> None:
        """Draw the scores, as .png, .svg or .pdf. Needs Matplotlib."""
        if (suffix := Path(path).suffix.lower()) not in PICTURES:
            raise ValueError(f"{path}: the name of a plot must end in .png, .svg or .pdf")
        check_output(Path(path), [data.path for data in self._names])
        files = [(self._names[data], runs) for data, runs in self._done]
        write_whole(Path(path), _plot(files, suffix[1:]))


def _outcome(p: float, lead: float) -> str:
    return "tie" if p >= _LEVEL else "win" if lead > 0 else "loss"


def _versus(first: _Run, other: _Run) -> dict[str, str]:
    """Per metric, whether `first` wins, ties or loses by the paired t-test, if it can be run."""
    if first is other or first.refusal or other.refusal or len(first.targets) < 2:
        return {}
    both = {metric: (first.scores[metric], other.scores[metric]) for metric in METRICS}
    return {m: _outcome(paired_t_test(a, b), sum(a) - sum(b)) for m, (a, b) in both.items()}


def _spread(scores: list[float]) -> float:
    return float(np.std(scores, ddof=1)) if len(scores) > 1 else 0.0


# ----------------------------------------------------------------------------------------- Text


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _wrap(text: str, indent: str = "  ") -> str:
    return textwrap.fill(printable(text), 100, subsequent_indent=indent, break_on_hyphens=False)


def _grid(rows: Iterable[list[str]]) -> Iterator[str]:
    """Aligned columns. A last column that would pass 100 characters is wrapped."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) + 3 for column in itertools.zip_longest(*cells, fillvalue="")]
    for row in cells:
        line = "".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False))
        yield _wrap(line.rstrip(), " " * min(sum(widths[:-1]), 60))


def _describe(data: Data, name: str) -> Iterator[str]:
    yield _wrap(name + repr(data).removeprefix(data.name))
    K = [len(set(y.tolist())) for y in data.Y.T]
    yield _wrap("Targets (classes): " + ", ".join(map("{} ({})".format, data.target_names, K)))


def _listed(values: Iterable[Any]) -> str:
    return ", ".join(map(str, dict.fromkeys(values)))


def _table(data: Data, runs: list[_Run]) -> Iterator[str]:
    """One file's part of Tables 2 to 4, with the times of Table 7."""
    entries, several = [run.entry for run in runs], len(data.folds) > 1
    how = f"{len(data.folds)}-fold cross-validation"
    if not several:
        how = "One fold: {} training rows and {} test rows".format(*map(len, data.folds[0]))
    how += f", learner {_listed(e.learner for e in entries)}, k = {_listed(e.k for e in entries)}"
    if partners := _listed(filter(None, (getattr(e.model, "partners", 0) for e in entries))):
        how += f", {partners} partners"
    yield how + "\n"
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    plus_minus = "±" if "±".encode(encoding, "ignore") else "+/-"
    rows = [["Method", *_TITLES.values(), "Seconds"]]
    for run in runs:
        versus = _versus(runs[0], run)
        cells = [
            f"{np.mean(s):.3f}"
            + several * f" {plus_minus} {_spread(s):.3f}{_MARKS[versus.get(metric, 'tie')]}"
            for metric, s in run.scores.items()
        ]
        rows.append([run.entry.label, *([*cells, f"{run.seconds:7.2f}"] if cells else ["N/A"] * 3)])
    yield from _grid(rows)
    if len(runs) > 1 and several:
        yield f"\n* {entries[0].label} is significantly better, o worse (paired t-test, {_LEVEL})"


def _per_target(data: Data, runs: list[_Run]) -> Iterator[str]:
    """Each target's scores beside the majority class's, and the targets it depends on most."""
    scores = {run.entry.label: run.targets for run in runs if not run.refusal}
    scores.setdefault("majority", [_majority(data.Y[a], data.Y[b]) for a, b in data.folds])
    means = {
        label: np.mean([[f["accuracy"], f["balanced_accuracy"]] for f in folds], axis=0).T
        for label, folds in scores.items()
    }
    names = data.target_names
    columns = [[label, *(f"{a:.3f} / {b:.3f}" for a, b in own)] for label, own in means.items()]
    yield "\nAccuracy / balanced accuracy of each target"
    for part in blocks(len(columns), (97 - max(map(len, names))) // 16):  # as many as fit a line
        yield ""
        yield from _grid(map(list, zip(["Target", *names], *columns[part], strict=True)))
    if len(names) > 1:
        yield "\nDependence between the targets (Cramer's V: 0 is none, 1 is complete)\n"
        rows = [["Target", "Depends most on"]]
        for j, V in enumerate(cramers_v(data.Y)):
            closest = [s for s in np.argsort(-V, kind="stable") if s != j][:_PARTNERS]
            rows.append([names[j], ", ".join(f"{names[s]} {V[s]:.3f}" for s in closest)])
        yield from _grid(rows)


def _majority(train: Array, test: Array) -> dict[str, list[float]]:
    found = (np.unique(y, return_inverse=True) for y in train.T)
    return target_scores(
        test, [[classes[precedence(y).argmax()] for classes, y in found]] * len(test)
    )


def _summary(files: list[list[_Run]]) -> Iterator[str]:
    """The first method against each other one over several files: Tables 5 and 6."""
    counts, ranked = [["Against", *_TITLES.values(), "In total"]], [["Against", *_TITLES.values()]]
    first, *rivals = (run.entry.label for run in files[0])
    tested = sum(any(len(run.targets) > 1 for run in runs) for runs in files)
    for i, rival in enumerate(rivals, 1):
        pairs = [(runs[0], runs[i]) for runs in files if not (runs[0].refusal or runs[i].refusal)]
        tallies = [Counter(_versus(*pair).get(metric) for pair in pairs) for metric in METRICS]
        tallies.append(sum(tallies, Counter()))
        counts.append([rival, *(f"{t['win']}/{t['tie']}/{t['loss']}" for t in tallies)])
        ranked.append([rival, *(_signed_rank_cell(pairs, metric) for metric in METRICS)])
    if tested:
        yield f"Win/tie/loss of {first} over {tested} files (paired t-test, {_LEVEL})\n"
        yield from [*_grid(counts), ""]
    yield f"Wilcoxon signed-ranks test over the files ({_LEVEL}, which takes six files or more)\n"
    yield from _grid(ranked)


def _signed_rank_cell(pairs: list[tuple[_Run, _Run]], metric: str) -> str:
    if not pairs:
        return "N/A"
    a, b = np.transpose([[np.mean(run.scores[metric]) for run in pair] for pair in pairs])
    p = wilcoxon(a, b)
    return f"{_outcome(p, signed_ranks(a, b).sum())} [p = {p:.2e}]"


def explain(data: Data, fitted: Fitted, train: Array, cells: Array, title: str, truth: Any) -> str:
    """Example 2 for one row, whose labels are `truth` if they are known."""
    seem, x, names = fitted.model, fitted.encoding.of(cells[None]), data.target_names
    trace, predicted = seem.trace(x), seem.predict(x)[0]
    lines = [*_describe(data, data.name), f"\n{title} Its nearest of {len(train)} training rows:\n"]
    rows = [["Row", "Distance", ", ".join(names)]]
    for i, distance in zip(train[trace.neighbors[0]], trace.distances[0], strict=True):
        rows.append([str(data.rows[i]), f"{distance:.3f}", ", ".join(map(str, data.Y[i]))])
    lines += _grid(rows)
    for j, name in enumerate(names):
        lines.append("\n" + _wrap(f"== {name}, with classes {_listed(seem.classes_[j])}"))
        if trace.partners[j]:
            answers = zip(trace.partners[j], trace.labels[j][0], trace.eta[j][0], strict=True)
            rows = [[names[partner], str(y), f"{eta:.2f}"] for partner, y, eta in answers]
            lines += _grid([["Paired with", "Answer, Eq. (2)", "eta, Eq. (4)"], *rows])
            Z_j = ", ".join(f"{z + 0:+.2f}" for z in trace.Z[j][0])  # + 0: no -0.00
            lines.append(_wrap(f"Z, Eq. (6): [{Z_j}]"))
        true = "" if truth is None else f"   True: {truth[j]}"
        lines.append(_wrap(f"Predicted: {predicted[j]}{true}"))
    return "\n".join(lines)


# ------------------------------------------------------------------------------------- Pictures


def _plot(files: list[tuple[str, list[_Run]]], suffix: str) -> bytes:
    """A picture with a row of panels for each file, one panel for each metric."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    picture = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "text.parse_math": False}):  # names stay text
        figure = Figure(figsize=(11, 3.2 * len(files) + 0.3), layout="constrained")
        grid = figure.subplots(len(files), 3, squeeze=False)
        for panels, (name, runs) in zip(grid, files, strict=True):
            runs = [run for run in runs if run.scores]
            sweep = len({run.entry.method for run in runs}) < len(runs)
            for axes, (metric, title) in zip(panels, _TITLES.items(), strict=True):
                (_against_k if sweep else _side_by_side)(axes, runs, metric)
                axes.set(title=textwrap.fill(printable(name), _PANEL), ylabel=title)
                axes.grid(axis="y", alpha=0.3)
            if sweep:
                panels[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        learners = _listed(run.entry.learner for run in files[0][1])
        caption = f"Mean and standard deviation over the folds; learner {learners}"
        figure.supxlabel(caption, fontsize="medium")
        figure.savefig(picture, format=suffix, dpi=110)
    return picture.getvalue()


def _side_by_side(axes: Any, runs: list[_Run], metric: str) -> None:
    """Figure 1, with a dot for each fold."""
    for i, scores in enumerate(run.scores[metric] for run in runs):
        offsets = np.linspace(-0.2, 0.2, len(scores)) * (len(scores) > 1)
        axes.plot(i + offsets, scores, ".", color=f"C{i}", alpha=0.4)
        axes.errorbar(i, np.mean(scores), _spread(scores), fmt="o", color=f"C{i}", capsize=4)
    names = [printable(run.entry.method) for run in runs]
    crowded = len(names) * max(map(len, names), default=0) > _PANEL
    axes.set_xticks(range(len(runs)), names, rotation=90 * crowded)


def _against_k(axes: Any, runs: list[_Run], metric: str) -> None:
    """Figure 2. A method that has no k is a dashed line."""
    for i, method in enumerate(dict.fromkeys(run.entry.method for run in runs)):
        own = sorted((r.entry.k, r.scores[metric]) for r in runs if r.entry.method == method)
        ks, scores = zip(*own, strict=True)
        mean, spread = np.mean(scores, axis=1), list(map(_spread, scores))
        if len(ks) == 1:
            axes.axhline(mean[0], linestyle="--", color=f"C{i}", label=method)
        else:
            axes.errorbar(ks, mean, spread, fmt="o-", color=f"C{i}", capsize=3, label=method)
    axes.set(xticks=sorted({run.entry.k for run in runs}), xlabel="k")
