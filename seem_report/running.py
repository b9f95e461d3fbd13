"""The methods on one data set."""

from __future__ import annotations

import sys
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from metrics import each_fold, target_scores, trials
from seem import LinearSVM, LogisticRegression, Majority, SoftmaxRegression, TooLarge, codes_of
from seem_cart import CART
from seem_io.messages import OUT_OF_MEMORY, about, is_closed, printable
from seem_report.importance import Importance
from seem_report.results import Entry, Outcome, Run
from seem_report.sources import Encoded, Source

LEARNERS = {"lr": LogisticRegression, "softmax": SoftmaxRegression, "svm": LinearSVM, "cart": CART}


def run_all(
    entries: list[Entry], source: Source, with_importance: Collection[str], with_majority: bool
) -> Outcome:
    """`with_importance` holds labels. The majority class is the score to beat on each target."""
    runs = [_run_or_refusal(entry, source, entry.label in with_importance) for entry in entries]
    has_majority = any(entry.label == "majority" for entry in entries)
    train, test = next(each_fold(source.folds, source.X, source.Y))
    folding = f"{len(source.folds)}-fold cross-validation on {source.how}"
    if len(source.folds) == 1:
        folding = f"One fold: {len(train)} training rows and {len(test)} test rows"
    return Outcome(
        name=source.name,
        summary=source.summary,
        target_names=source.target_names,
        Y=source.Y,
        folds=len(source.folds),
        folding=folding,
        runs=runs,
        majority=_majority_run(source) if with_majority and not has_majority else None,
    )


def _run_or_refusal(entry: Entry, source: Source, with_importance: bool) -> Run:
    """A method for which the data is too large does not stop the others."""
    with about(source.place):
        try:
            return _run(entry, source, with_importance)
        except TooLarge as error:
            refusal = str(error)
        except MemoryError:
            refusal = OUT_OF_MEMORY
        except ValueError as error:
            raise ValueError(f"{entry.label}: {error}") from error
        finally:
            show_progress("")
    return Run(entry, settings_of(entry.model), refusal=refusal)


def _run(entry: Entry, source: Source, with_importance: bool) -> Run:
    def folds() -> Any:
        return each_fold(source.folds, source.X, source.Y)

    def announced_folds() -> Any:
        for i, fold in enumerate(folds(), 1):
            show_progress(f"{source.name}: {entry.label}, fold {i} of {len(source.folds)}")
            yield fold

    model = entry.model if source.file is None else Encoded(entry.model, source.file)
    tested = np.concatenate([test for _, test in folds()])
    importance = Importance(source, tested) if with_importance else None
    run = Run(entry, settings_of(entry.model))
    predictions = []
    for trial in trials(model, source.X, source.Y_to_fit, announced_folds(), source.answer_names):
        run.seconds += trial.seconds
        for name, score in trial.scores.items():
            run.scores.setdefault(name, []).append(score)
        run.targets.append(target_scores(source.Y[trial.test], trial.Y_hat))
        predictions.append(trial.Y_hat)
        if importance:
            importance.add(trial)

    # A fold may lack a rare class, which flatters its balanced accuracy. All the folds do not.
    run.pooled = target_scores(source.Y[tested], np.concatenate(predictions))
    if importance:
        run.importance = importance.in_accuracy()
        run.balanced_importance = importance.in_balanced_accuracy()
    return run


def _majority_run(source: Source) -> Run:
    """It is given no features and only the codes of the labels, so it has nothing to refuse."""
    codes = np.column_stack([codes_of(y.tolist()) for y in source.Y.T])
    plain = replace(source, X=np.zeros((len(codes), 1)), Y=codes, Y_to_fit=codes, file=None)
    entry = Entry("majority", Majority(), "majority", "", 0)
    return _run_or_refusal(entry, plain, with_importance=False)


def settings_of(model: Any) -> dict[str, Any]:
    """Those of a learner, a k and a number of partners that the model has."""
    settings: dict[str, Any] = {}
    inner = getattr(model, "method", model)  # KRAM's learner is its method's, or BR's if it is None
    for part in (inner, model):
        if part is None or hasattr(part, "learner"):
            learner = getattr(part, "learner", None)
            kind = LogisticRegression if learner is None else type(learner)
            names = {ours: name for name, ours in LEARNERS.items()}
            settings["learner"] = names.get(kind, kind.__name__)
    for name in ("k", "partners"):
        if isinstance(getattr(model, name, None), int | np.integer):
            settings[name] = int(getattr(model, name))
    return settings


def show_progress(message: str) -> None:
    """On a terminal, a line that the next one overwrites. An empty message clears it."""
    if not is_closed(sys.stderr) and sys.stderr.isatty():
        print(f"\r{printable(message)[-79:]:79}\r", end="", file=sys.stderr, flush=True)
