"""What a study measured."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from metrics import METRICS, paired_t_test
from seem_io.messages import counted
from seem_report.settings import Settings

TITLES = dict(zip(METRICS, ["Hamming score", "Exact match", "Sub-exact match"], strict=True))
LEVEL = 0.05  # of significance, as in the paper


class Entry(NamedTuple):
    """A method to run. `label` heads its row, and `method` names it in the JSON."""

    label: str
    model: Any
    method: str
    settings: Settings


@dataclass
class Run:
    """One entry on one data set. A method that was refused has a reason and no scores."""

    entry: Entry
    scores: dict[str, list[float]] = field(default_factory=dict)  # by metric, for each fold
    test_rows: list[int] = field(default_factory=list)  # in each fold
    targets: list[dict[str, list[float]]] = field(default_factory=list)  # each fold's target_scores
    pooled: dict[str, list[float]] = field(default_factory=dict)  # those of all folds together
    importance: dict[str, dict[str, float]] = field(default_factory=dict)  # by feature and target
    balanced_importance: dict[str, dict[str, float]] = field(default_factory=dict)
    seconds: float = 0.0
    refusal: str = ""

    def mean(self, metric: str) -> float:
        """Each fold weighs as much as its rows, so every test row counts alike."""
        return float(np.average(self.scores[metric], weights=self.test_rows))

    def seconds_text(self) -> str:
        return "N/A" if self.refusal else f"{self.seconds:.2f}"


class Score(NamedTuple):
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
    Y: Array  # as codes
    notes: list[str]
    folds: int
    folding: str  # how they were made
    runs: list[Run]
    majority: Run | None  # the majority class on the same folds, if it is not among the runs

    def verdict(self, run: Run, metric: str) -> str:
        """Whether the first method wins, ties or loses against this one, by the paired t-test."""
        first = self.runs[0]
        if run is first or first.refusal or run.refusal or self.folds < 2:
            return ""
        a = np.multiply(first.scores[metric], run.test_rows)  # weighted, as the means are
        b = np.multiply(run.scores[metric], run.test_rows)
        return verdict_of(paired_t_test(a, b), lead=a.sum() - b.sum())

    def score(self, run: Run, metric: str) -> Score | None:
        """None if the method was refused. Scores that print the same are best together."""
        if run.refusal:
            return None
        mean = run.mean(metric)
        rivals = [other for other in self.runs if other is not run and not other.refusal]
        rival_means = [round(other.mean(metric), 3) for other in rivals]
        is_best = bool(rivals) and round(mean, 3) >= max(rival_means)
        deviation = deviation_of(run.scores[metric]) if self.folds > 1 else None
        return Score(mean, deviation, self.verdict(run, metric), is_best)

    def as_json(self, run: Run) -> dict[str, Any]:
        entry = run.entry
        result: dict[str, Any] = {
            "data": self.name,
            "method": entry.method,
            "learner": entry.settings.learner,
            "k": entry.settings.k,
        }
        if run.refusal:
            return result | {"reason": run.refusal}
        verdicts = {metric: self.verdict(run, metric) for metric in METRICS}
        result["seconds"] = run.seconds
        result["test_rows"] = run.test_rows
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
            result["balanced_importance"] = run.balanced_importance
        return result


def verdict_of(p: float, lead: float) -> str:
    if p >= LEVEL:
        return "tie"
    return "win" if lead > 0 else "loss"


def deviation_of(scores: list[float]) -> float:
    return float(np.std(scores, ddof=1)) if len(scores) > 1 else 0.0


def legend(first: str, win: str, loss: str) -> str:
    marks = f"{win} significantly worse than {first}, {loss} significantly better than {first}"
    return f"{marks} (paired t-test, {LEVEL})"


def settings_text(runs: list[Run]) -> list[str]:
    """The learners, ks and numbers of partners, of only the methods that use them."""
    parts = []
    if learners := _in_use("learner", runs):
        parts.append(f"learner {learners}")
    if ks := _in_use("k", runs):
        parts.append(f"k = {ks}")
    if partners := _in_use("partners", runs):
        parts.append(counted(partners, "partner"))
    return parts


def _in_use(name: str, runs: list[Run]) -> str:
    """The values of one setting."""
    settings = [run.entry.settings for run in runs]
    return distinct(getattr(own, name) for own in settings if name in own.in_use)


def distinct(values: Iterable[Any]) -> str:
    return ", ".join(map(str, dict.fromkeys(values)))
