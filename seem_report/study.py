"""`compare`, which runs methods on data sets, and the `Report` that it returns."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seem import check_trainable
from seem_io.data import Data
from seem_io.messages import about
from seem_report.csv_file import scores_as_csv
from seem_report.files import check_output, write_whole
from seem_report.markup import as_latex, as_markdown
from seem_report.plots import PICTURES, picture
from seem_report.results import Entry, Outcome
from seem_report.running import check_sizes, run_all
from seem_report.settings import Settings, settings_of
from seem_report.sources import Source, sources_of
from seem_report.text import notes_text, outcome_text, summary_text

TABLES = ".tex", ".md", ".csv"


def compare(
    methods: Mapping[str, Any],
    data: Data | Iterable[Data] | Mapping[str, Data | tuple[Any, ...]],
    importance: bool = False,
) -> Report:
    """Cross-validate any objects with `fit` and `predict`, on one data set or several.

    data        what `seem_io.load` returns; a list of those; or a dict of names to those, to
                (X, Y), or to (X, Y, folds) with any folds that `cross_validate` takes
    importance  also measure what each target loses when a column is shuffled

    A method's `fit` gets its labels as an (m, q) array, but a frame that mixes integer and float
    columns stays a frame. `cross_validate` differs: it passes Y on as it is.
    """
    sources = sources_of(data)
    entries = _entries(methods)
    labels = [entry.label for entry in entries] if importance else []
    return run_study(entries, sources, labels, with_majority=True)


def run_study(
    entries: list[Entry],
    sources: list[Source],
    with_importance: Collection[str],
    with_majority: bool,
    when_done: Callable[[Source, Outcome], None] = lambda source, outcome: None,
) -> Report:
    """The loop over the data sets. The command line shows each one when it is done."""
    for source in sources:  # bad folds and sizes are refused now, before any long run
        with about(source.place):
            fewest_rows = min(len(train) for train, _ in source.splits())
        check_sizes(entries, source.place, fewest_rows, len(source.target_names))
    outcomes = []
    for source in sources:
        outcomes.append(run_all(entries, source, with_importance, with_majority))
        when_done(source, outcomes[-1])
    inputs = [path for source in sources if source.file for path in source.file.inputs]
    return Report(outcomes, inputs)


def _entries(methods: Any) -> list[Entry]:
    if not isinstance(methods, Mapping) or not methods:
        raise ValueError('methods must be a dict of names and methods, such as {"seem": SEEM()}')
    entries = []
    for name, model in methods.items():
        check_trainable(repr(name), model)
        entries.append(Entry(str(name), model, str(name), settings_of(model, Settings())))
    return entries


@dataclass(repr=False, eq=False)
class Report:
    """Scores by data set and method. Printed, it is the command line's report and notes."""

    _outcomes: list[Outcome]
    _inputs: list[Path]

    @property
    def results(self) -> list[dict[str, Any]]:
        """An entry for each data set and method that was run, as in the JSON."""
        return [o.as_json(run) for o in self._outcomes for run in o.runs if not run.refusal]

    @property
    def refused(self) -> list[dict[str, Any]]:
        """The same for those that were too large to run."""
        return [o.as_json(run) for o in self._outcomes for run in o.runs if run.refusal]

    @property
    def notes(self) -> list[dict[str, str]]:
        """What was done to each data set, as in the JSON."""
        return [{"data": o.name, "note": note} for o in self._outcomes for note in o.notes]

    def text(self, per_target: bool = False) -> str:
        """The whole report, with what `--per-target` adds if that is asked for."""
        parts = [outcome_text(o, per_target) + notes_text(o) for o in self._outcomes]
        return "\n".join([*parts, summary_text(self._outcomes)]).rstrip("\n")

    __str__ = __repr__ = text

    def write(self, path: str | os.PathLike, per_target: bool = False) -> None:
        """Save the whole report as .tex or .md, or its scores as .csv."""
        check_output(Path(path), self._inputs, TABLES)
        suffix = Path(path).suffix.lower()
        if suffix == ".csv":
            content = scores_as_csv(self._outcomes)
        else:
            markup = as_latex if suffix == ".tex" else as_markdown
            content = markup(self._outcomes, per_target)
        write_whole(Path(path), content.encode())
        if suffix == ".csv" and (per_target or self._outcomes[0].runs[0].importance):
            left_out = "no per-target scores and no importances; .md, .tex and the JSON have them"
            warnings.warn(f"{path} has {left_out}", stacklevel=2)

    def plot(self, path: str | os.PathLike) -> None:
        """Draw the scores, as .png, .svg or .pdf. Needs Matplotlib."""
        check_output(Path(path), self._inputs, PICTURES)
        write_whole(Path(path), picture(self._outcomes, Path(path).suffix.lower()))
