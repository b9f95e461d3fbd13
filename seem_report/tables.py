"""The report's tables."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from metrics import METRICS
from seem_report.csv_file import as_csv
from seem_report.results import TITLES, Cell, Outcome, legend
from seem_report.text import printable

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

    def cell(self, cell: Cell | None) -> str:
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
            sentences.append(legend(first, self.marks["win"], self.marks["loss"]) + ".")
        return " ".join(sentences)


def _latex_text(name: str) -> str:
    return printable(name).translate(str.maketrans(_LATEX_COMMANDS))


def _latex(outcomes: list[Outcome]) -> bytes:
    markup = _Markup(
        _latex_text, r"\,$\pm$\,", {"win": r"$\bullet$", "loss": r"$\circ$"}, r"\textbf{%s}"
    )
    lines = [r"% For \input, in a document that has \usepackage{booktabs}."]
    for metric, title in TITLES.items():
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
    for metric, title in TITLES.items():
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
