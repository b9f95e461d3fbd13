"""`compare` runs methods on data sets. `seem_output` makes its report into tables and figures."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray as Array

from metrics import METRICS, Fold, rows_of, target_scores
from seem import (
    ROWS,
    LinearSVM,
    LogisticRegression,
    Majority,
    SoftmaxRegression,
    TooLarge,
    as_labels,
    blocks,
    check_trainable,
    column_names,
    unfitted,
)
from seem_cart import CART
from seem_io import FOLDS, Data, Encoding, about, shuffled_folds
from seem_output import (
    PICTURES,
    TABLES,
    Entry,
    Outcome,
    Run,
    check_output,
    outcome_text,
    picture,
    show_progress,
    summary_text,
    write_whole,
)

__all__ = ["compare"]

LEARNERS = {"lr": LogisticRegression, "softmax": SoftmaxRegression, "svm": LinearSVM, "cart": CART}
_SHUFFLED_ROWS = 5000  # for each column, in all the folds: an importance is then good to about .01
_MOST_SHUFFLES = 10  # of one row: after that, the few rows limit the precision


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
        shared |= _settings(model)
    entries = []
    for name, model in methods.items():
        settings = shared | _settings(model)
        entries.append(Entry(str(name), model, str(name), settings["learner"], settings["k"]))
    return entries


def _settings(model: Any) -> dict[str, Any]:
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


# -------------------------------------------------------------------------------------- The data


@dataclass
class Source:
    """A data set to run on: a loaded file, or a caller's X and Y."""

    name: str
    cells: Any  # an array, or the caller's frame
    Y: Array
    feature_names: list[str]  # one for each column of `cells`
    target_names: list[str]
    file: Data | None

    @classmethod
    def of_file(cls, data: Data, name: str) -> Source:
        return cls(name, data.cells, data.Y, list(data.features), data.target_names, data)

    @classmethod
    def of_files(cls, sets: list[Data]) -> list[Source]:
        """Each under its name or, where two files have the same, under its path."""
        uses = Counter(data.name for data in sets)
        names = [data.name if uses[data.name] == 1 else str(data.path) for data in sets]
        return [cls.of_file(data, name) for data, name in zip(sets, names, strict=True)]

    @classmethod
    def named(cls, name: str, data: Any) -> Source:
        if isinstance(data, Data):
            return cls.of_file(data, name)
        with about(name):
            if not isinstance(data, tuple | list) or len(data) != 2:
                raise ValueError("this must be what seem_io.load returns, or a pair (X, Y)")
            X, Y = data
            cells = X if hasattr(X, "iloc") else np.asanyarray(X)
            labels = as_labels(Y)
            labels = labels.reshape(len(labels), -1)
            if cells.ndim != 2 or len(cells) != len(labels):
                raise ValueError(
                    f"X must be a dense table with Y's {len(labels)} rows, not {np.shape(X)}"
                )
            features = _names(X, "x", cells.shape[1])
            return cls(name, cells, labels, features, _names(Y, "y", labels.shape[1]), None)

    @property
    def place(self) -> str:
        """How a message refers to it."""
        return self.name if self.file is None else str(self.file.path)

    @cached_property
    def folds(self) -> Sequence[Fold]:
        if self.file is not None:
            return self.file.folds
        if len(self.Y) < FOLDS:
            raise ValueError(f"{self.name}: {len(self.Y)} rows are too few for {FOLDS} folds")
        return shuffled_folds(len(self.Y), FOLDS, seed=0)

    def summary(self) -> str:
        if self.file is not None:
            return self.file.summary()
        m, q = self.Y.shape
        return f"{m} rows, {len(self.feature_names)} features, {q} targets"


def _names(table: Any, letter: str, count: int) -> list[str]:
    """A frame's column names, or else x1, x2 and so on."""
    names = [str(name) for name in column_names(table)]
    if len(set(names)) < len(names):
        raise ValueError(f"two columns of {letter.upper()} have the same name; rename one")
    return names or [f"{letter}{j + 1}" for j in range(count)]


class Fitted:
    """A fresh copy of a method, behind an encoding that is fitted on the same rows."""

    def __init__(self, model: Any, source: Source, rows: Array) -> None:
        self.encode: Callable[[Any], Any] = _as_given
        if source.file is not None:
            flag_gaps = getattr(model, "wants_gap_flags", False)
            self.encode = Encoding(source.file, rows, flag_gaps).of
        self.model = unfitted(model)
        self.model.fit(self.encode(rows_of(source.cells, rows)), source.Y[rows])

    def predict(self, cells: Any) -> Array:
        """The (n, q) labels."""
        answers = [as_labels(self.model.predict(X)) for X in self._encoded(cells)]
        Y = np.concatenate(answers)
        return Y[:, None] if Y.ndim == 1 else Y

    def predict_proba(self, cells: Any) -> Array:
        """The (n, sum of K_j) probabilities."""
        return np.vstack([np.hstack(self.model.predict_proba(X)) for X in self._encoded(cells)])

    def _encoded(self, cells: Any) -> Iterator[Any]:
        """A block at a time, so that memory does not grow with the number of rows."""
        rows = np.arange(len(cells))
        return (self.encode(rows_of(cells, rows[part])) for part in blocks(len(rows), ROWS))


def _as_given(X: Any) -> Any:
    return X


# --------------------------------------------------------------------------------------- Running


def _run(entry: Entry, source: Source, with_importance: bool) -> Run:
    """Cross-validate one method."""
    tested = np.concatenate([test for _, test in source.folds])
    run = Run(entry, _settings(entry.model))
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
            losses += len(test) / len(tested) * _importance(fitted, source, test, tested, rng)

    # A fold may lack a rare class, which flatters its balanced accuracy. All the folds do not.
    run.pooled = target_scores(source.Y[tested], np.concatenate(predictions))
    if with_importance:
        run.importance = {
            feature: dict(zip(source.target_names, loss.tolist(), strict=True))
            for feature, loss in zip(source.feature_names, losses, strict=True)
        }
    return run


def _importance(
    fitted: Fitted, source: Source, test: Array, tested: Array, rng: np.random.Generator
) -> Array:
    """(features, targets): the accuracy lost on one fold's test rows when a column is shuffled.

    The shuffled cells come from the test rows of every fold, as one fold may have too few.
    """
    shuffles = min(_SHUFFLED_ROWS / len(tested), _MOST_SHUFFLES)  # below 1, it is a sample
    n = int(np.ceil(shuffles * len(test)))
    rows = np.resize(rng.permutation(test), n)  # round and round
    cells = rows_of(source.cells, rows)
    truth = source.Y[rows].astype(object)
    accuracy = (fitted.predict(cells) == truth).mean(axis=0)
    losses = []
    for j in range(len(source.feature_names)):
        shuffled = cells.copy()
        donors = rng.choice(tested, n)
        if isinstance(cells, np.ndarray):
            shuffled[:, j] = source.cells[donors, j]
        else:
            shuffled[cells.columns[j]] = source.cells.iloc[donors, j].array
        losses.append(accuracy - (fitted.predict(shuffled) == truth).mean(axis=0))
    return np.array(losses)


def _run_or_refusal(entry: Entry, source: Source, with_importance: bool) -> Run:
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
    return Run(entry, _settings(entry.model), refusal=refusal)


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
            _run_or_refusal(entry, source, entry.label in self._with_importance)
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
            majority=partial(_majority_run, source),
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


def _majority_run(source: Source) -> Run:
    """The score to beat. It reads no feature, so it is given none to encode or to refuse."""
    featureless = replace(source, cells=np.zeros((len(source.Y), 1)), file=None)
    featureless.folds = source.folds
    entry = Entry("majority", Majority(), "majority", "", 0)
    return _run_or_refusal(entry, featureless, with_importance=False)
