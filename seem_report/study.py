"""`compare`, which runs methods on data sets, and the `Report` that it returns."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from metrics import METRICS, rows_of, target_scores
from seem import (
    LinearSVM,
    LogisticRegression,
    Majority,
    SoftmaxRegression,
    TooLarge,
    check_trainable,
)
from seem_cart import CART
from seem_io.loading import Data
from seem_io.messages import about
from seem_report.files import check_output, write_whole
from seem_report.importance import importance_in_fold
from seem_report.plots import PICTURES, picture
from seem_report.results import Entry, Outcome, Run
from seem_report.sources import Fitted, Source
from seem_report.tables import TABLES
from seem_report.text import outcome_text, show_progress, summary_text

LEARNERS = {"lr": LogisticRegression, "softmax": SoftmaxRegression, "svm": LinearSVM, "cart": CART}


def compare(
    methods: Mapping[str, Any],
    data: Data | Iterable[Data] | Mapping[str, Data | tuple[Any, Any]],
    importance: bool = False,
) -> Report:
    """Cross-validate any objects with `fit` and `predict`, on one data set or several.

    data        what `seem_io.load` returns; a list of those; or a dict of names to those or (X, Y)
    importance  also measure the accuracy that each target loses when a column is shuffled
    """
    sources = _sources(data)
    entries = _entries(methods)
    report = Report(entries, sources, with_importance=entries if importance else [])
    for source in sources:
        report.run(source)
    return report


def _sources(data: Any) -> list[Source]:
    if isinstance(data, Mapping) and data:
        return [Source.named(str(name), one) for name, one in data.items()]
    sets = list(data) if isinstance(data, Iterable) else [data]
    if not sets or not all(isinstance(one, Data) for one in sets):
        raise ValueError(
            'data must be what seem_io.load returns, a list of those, or a dict: {"name": (X, Y)}'
        )
    return Source.of_files(sets)


def _entries(methods: Any) -> list[Entry]:
    if not isinstance(methods, Mapping) or not methods:
        raise ValueError('methods must be a dict of names and methods, such as {"seem": SEEM()}')
    # The JSON gives every method a learner and a k, as the command line's options do.
    # One that has none repeats the first that another has.
    shared: dict[str, Any] = {"learner": "lr", "k": 10}
    for name, model in reversed(list(methods.items())):
        check_trainable(repr(name), model)
        shared |= settings_of(model)
    entries = []
    for name, model in methods.items():
        settings = shared | settings_of(model)
        entries.append(Entry(str(name), model, str(name), settings["learner"], settings["k"]))
    return entries


def settings_of(model: Any) -> dict[str, Any]:
    """Those of a learner, a k and a number of partners that the model has."""
    settings: dict[str, Any] = {}
    inner = getattr(model, "method", model)  # KRAM's learner is its method's, or BR's if it is None
    for part in (inner, model):
        if part is None or hasattr(part, "learner"):
            learner = getattr(part, "learner", None)
            kind = LogisticRegression if learner is None else type(learner)
            names = {kind: name for name, kind in LEARNERS.items()}
            settings["learner"] = names.get(kind, kind.__name__)
    for name in ("k", "partners"):
        if isinstance(getattr(model, name, None), int | np.integer):
            settings[name] = int(getattr(model, name))
    return settings


def _run(entry: Entry, source: Source, with_importance: bool) -> Run:
    """Cross-validate one method."""
    tested = np.concatenate([test for _, test in source.folds])
    run = Run(entry, settings_of(entry.model))
    rng = np.random.default_rng(0)
    predictions = []
    losses = np.zeros((len(source.feature_names), len(source.target_names)))
    for i, (train, test) in enumerate(source.folds, 1):
        show_progress(f"{source.name}: {entry.label}, fold {i} of {len(source.folds)}")
        start = time.perf_counter()
        fitted = Fitted(entry.model, source, train)
        Y_hat = fitted.predict(rows_of(source.cells, test))
        run.seconds += time.perf_counter() - start

        predictions.append(Y_hat)
        for name, metric in METRICS.items():
            run.scores.setdefault(name, []).append(metric(source.Y[test], Y_hat))
        run.targets.append(target_scores(source.Y[test], Y_hat))
        if with_importance:
            losses += (
                len(test) / len(tested) * importance_in_fold(fitted, source, test, tested, rng)
            )

    # A fold may lack a rare class, which flatters its balanced accuracy. All the folds do not.
    run.pooled = target_scores(source.Y[tested], np.concatenate(predictions))
    if with_importance:
        run.importance = {
            feature: dict(zip(source.target_names, loss.tolist(), strict=True))
            for feature, loss in zip(source.feature_names, losses, strict=True)
        }
    return run


def run_or_refusal(entry: Entry, source: Source, with_importance: bool) -> Run:
    """A method for which the data is too large does not stop the others."""
    with about(source.place):
        try:
            return _run(entry, source, with_importance)
        except TooLarge as error:
            refusal = str(error)
        except MemoryError:
            refusal = "out of memory; use fewer rows, or --drop columns"
        except ValueError as error:
            raise ValueError(f"{entry.label}: {error}") from error
        finally:
            show_progress("")
    return Run(entry, settings_of(entry.model), refusal=refusal)


class Report:
    """Scores by data set and method. Printed, it is the command line's report."""

    def __init__(
        self, entries: list[Entry], sources: list[Source], with_importance: Collection[Entry]
    ) -> None:
        for source in sources:  # refused before any long run
            if not all(len(train) and len(test) for train, test in source.folds):
                raise ValueError(
                    f"{source.place}: a fold has no labelled rows; give --folds a count"
                )
        self._entries = entries
        self._with_importance = {entry.label for entry in with_importance}
        self._inputs = [source.file.path for source in sources if source.file is not None]
        self._outcomes: list[Outcome] = []

    def run(self, source: Source) -> Outcome:
        """Add a data set's scores."""
        runs = [
            run_or_refusal(entry, source, entry.label in self._with_importance)
            for entry in self._entries
        ]
        train, test = source.folds[0]
        outcome = Outcome(
            name=source.name,
            summary=source.summary(),
            target_names=source.target_names,
            Y=source.Y,
            folds=len(source.folds),
            first_fold_sizes=(len(train), len(test)),
            runs=runs,
            majority=partial(majority_run, source),
        )
        self._outcomes.append(outcome)
        return outcome

    @property
    def results(self) -> list[dict[str, Any]]:
        """An entry for each data set and method that was run, as in the JSON."""
        return [o.as_json(run) for o in self._outcomes for run in o.runs if not run.refusal]

    @property
    def refused(self) -> list[dict[str, Any]]:
        """The same for those that were too large to run."""
        return [o.as_json(run) for o in self._outcomes for run in o.runs if run.refusal]

    def text(self, per_target: bool = False) -> str:
        """The whole report, with what `--per-target` adds if that is asked for."""
        parts = [outcome_text(outcome, per_target) for outcome in self._outcomes]
        return "\n".join([*parts, self.summary()]).rstrip("\n")

    __str__ = __repr__ = text

    def summary(self) -> str:
        return summary_text(self._outcomes)

    def write(self, path: str | os.PathLike) -> None:
        """Save the table of data sets by methods, as .tex, .md or .csv."""
        suffix = self._checked_suffix(Path(path), "table", TABLES)
        write_whole(Path(path), TABLES[suffix](self._outcomes))

    def plot(self, path: str | os.PathLike) -> None:
        """Draw the scores, as .png, .svg or .pdf. Needs Matplotlib."""
        suffix = self._checked_suffix(Path(path), "plot", PICTURES)
        write_whole(Path(path), picture(self._outcomes, suffix))

    def _checked_suffix(self, path: Path, kind: str, suffixes: Collection[str]) -> str:
        suffix = path.suffix.lower()
        if suffix not in suffixes:
            raise ValueError(f"{path}: the name of a {kind} must end in {' or '.join(suffixes)}")
        check_output(path, self._inputs)
        return suffix


def majority_run(source: Source) -> Run:
    """The score to beat. It reads no feature, so it is given none to encode or to refuse."""
    featureless = replace(source, cells=np.zeros((len(source.Y), 1)), file=None)
    featureless.folds = source.folds
    entry = Entry("majority", Majority(), "majority", "", 0)
    return run_or_refusal(entry, featureless, with_importance=False)
