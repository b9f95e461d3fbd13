"""The methods on one data set."""

import sys
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from metrics import target_scores, trials
from seem import Majority, Method, TooLarge, check_pairs
from seem_io.messages import OUT_OF_MEMORY, about, is_closed, printable
from seem_report.importance import Importance
from seem_report.results import Entry, Outcome, Run
from seem_report.settings import Settings
from seem_report.sources import Encoded, Source


def check_sizes(entries: list[Entry], place: str, m: int, q: int) -> None:
    """Refuse now what would be refused after some fitting: m is the fewest training rows."""
    for label, model, _, settings in entries:
        if not isinstance(model, Method):
            continue
        with about(f"{place}: {label}"):
            k = settings.k
            if "k" in settings.in_use and k >= m:
                raise ValueError(f"k = {k} needs {k + 1} training rows, but has only {m}; lower k")
            if hasattr(model, "partners"):
                check_pairs(q, settings.partners)


def run_all(
    entries: list[Entry], source: Source, with_importance: Collection[str], with_majority: bool
) -> Outcome:
    """`with_importance` holds labels. The majority class is the score to beat on each target."""
    runs = [_run_or_refusal(entry, source, entry.label in with_importance) for entry in entries]
    has_majority = any(entry.label == "majority" for entry in entries)
    count = len(source.folds.pairs)
    folding = f"{count}-fold cross-validation on {source.folds.how}"
    if count == 1:
        ((train, test),) = source.splits()
        folding = f"One fold: {len(train)} training rows and {len(test)} test rows"
    return Outcome(
        name=source.name,
        summary=source.summary,
        target_names=source.target_names,
        Y=source.codes,
        notes=list(source.file.notes) if source.file else [],
        folds=count,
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
    return Run(entry, refusal=refusal)


def _run(entry: Entry, source: Source, with_importance: bool) -> Run:
    def announced_folds() -> Any:
        for i, fold in enumerate(source.splits(), 1):
            show_progress(f"{source.name}: {entry.label}, fold {i} of {len(source.folds.pairs)}")
            yield fold

    model = entry.model if source.file is None else Encoded(entry.model, source.file)
    tested = np.concatenate([test for _, test in source.splits()])
    importance = Importance(source, tested) if with_importance else None
    run = Run(entry)
    predictions = []
    for trial in trials(model, source.X, source.Y_to_fit, announced_folds(), source.answer_names):
        run.seconds += trial.seconds
        run.test_rows.append(len(trial.test))
        for name, score in trial.scores.items():
            run.scores.setdefault(name, []).append(score)
        run.targets.append(target_scores(source.Y[trial.test], trial.Y_hat))
        predictions.append(trial.Y_hat)
        if importance:
            importance.add(trial)
        del trial  # or its model would be held while the next is fitted

    # A fold may lack a rare class, which flatters its balanced accuracy. All the folds do not.
    run.pooled = target_scores(source.Y[tested], np.concatenate(predictions))
    if importance:
        run.importance = importance.in_accuracy()
        run.balanced_importance = importance.in_balanced_accuracy()
    return run


def _majority_run(source: Source) -> Run:
    """It is given no features and only the codes of the labels, so it has nothing to refuse."""
    codes = source.codes
    plain = replace(source, X=np.zeros((len(codes), 1)), Y=codes, Y_to_fit=codes, file=None)
    entry = Entry("majority", Majority(), "majority", Settings())
    return _run_or_refusal(entry, plain, with_importance=False)


def show_progress(message: str) -> None:
    """On a terminal, a line that the next one overwrites. An empty message clears it."""
    if not is_closed(sys.stderr) and sys.stderr.isatty():
        print(f"\r{printable(message)[-79:]:79}\r", end="", file=sys.stderr, flush=True)
