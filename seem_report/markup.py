"""The report in Markdown and in LaTeX."""

import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from seem_io.messages import printable
from seem_report.results import Outcome, Score, legend
from seem_report.tables import ResultTable, saved_report

_MARKS = {"win": "•", "loss": "◦"}  # for the first method's win and loss


def _tables(outcomes: list[Outcome], per_target: bool) -> Iterator[ResultTable]:
    runs = outcomes[0].runs
    has_folds = any(outcome.folds > 1 for outcome in outcomes)
    sentences = []
    if has_folds:
        sentences.append("Mean ± standard deviation over the folds.")
    if len(runs) > 1:
        sentences.append("The best is in bold.")
    if has_folds and len(runs) > 1:
        sentences.append(legend(runs[0].entry.label, *_MARKS.values()) + ".")
    return saved_report(outcomes, per_target, " ".join(sentences))


class _Markup(NamedTuple):
    """How a format writes a cell."""

    escape: Callable[[str], str]
    plus_minus: str
    bold: str  # with %s for the text

    def cell(self, cell: str | Score) -> str:
        if isinstance(cell, str):
            return self.escape(cell)
        text = cell.text(self.plus_minus)
        if cell.is_best:
            text = self.bold % text
        mark = _MARKS.get(cell.first_method)
        return f"{text} {self.escape(mark)}" if mark else text


# ------------------------------------------------------------------------------------- Markdown


_ADDRESS = re.compile(r"([\w.+-]*(?:://|www\.|@)[\w./:?=&%#@~+-]+)", re.IGNORECASE)


def _markdown_text(name: str) -> str:
    """A web or mail address goes in a code span, since no escape keeps all from being links."""
    parts = _ADDRESS.split(printable(name))
    parts[::2] = [re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text) for text in parts[::2]]
    parts[1::2] = [f"`{address}`" for address in parts[1::2]]
    return "".join(parts)


_MARKDOWN = _Markup(_markdown_text, " ± ", "**%s**")


def as_markdown(outcomes: list[Outcome], per_target: bool) -> str:
    lines = []
    for table in _tables(outcomes, per_target):
        header, *rows = ([_MARKDOWN.cell(cell) for cell in row] for row in table.rows)
        lines += [f"### {_markdown_text(table.title)}", ""]
        lines += ["| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]]
        lines += ["", _markdown_text(table.legend), ""] if table.legend else [""]
    return "\n".join(lines)


# ---------------------------------------------------------------------------------------- LaTeX
#
# Lengths are in points, for a 10-point article, whose text is 345 wide and 550 high.

_ROOM = 345
_PADDING = 6  # of a column
_WIDEST = 110  # of a column: longer names are wrapped
_SCORE = 66  # a score in bold, with its deviation and its mark
_LINES = 40  # of the rows in one float, which leaves room for the rules and the caption
_FLOATS = 12  # on hold at once, of the 18 that an older LaTeX can hold
_UNBROKEN = 12  # characters: a longer word may be broken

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
    "[": "{[}",  # at the start of a row, this and * would be read as options of the row above
    "*": "{*}",
    "±": r"$\pm$",
    "•": r"$\bullet$",
    "◦": r"$\circ$",
} | {character: "\\" + character for character in "#$%&_{}"}


def _latex_text(name: str) -> str:
    text = printable(name).translate(str.maketrans(_LATEX_COMMANDS))
    return re.sub(r"([-,])(?=\1)", r"\1{\\kern0pt}", text)  # or -- is a dash, and ,, a quote


def _breakable(name: str) -> str:
    """For a paragraph: the same, but a word that is too long for any line can be broken."""
    words = []
    for word in name.split(" "):
        length = _UNBROKEN if _width(word) > _WIDEST else len(word) + 1
        pieces = [word[start : start + length] for start in range(0, len(word), length)]
        words.append(r"\hspace{0pt}".join(map(_latex_text, pieces)))
    return " ".join(words)


def _width(cell: str | Score) -> float:
    """No less than the cell takes at the size of a footnote."""
    if isinstance(cell, Score):
        return _SCORE
    text = printable(cell)
    narrow = len(re.findall(r"[ .,:;/()\[\]fijlrt-]", text))
    usual = len(re.findall(r"[0-9abcdeghknopqsuvxyz]", text))
    return 3.5 * narrow + 4.8 * usual + 9 * (len(text) - narrow - usual)


_LATEX = _Markup(_latex_text, r"\,$\pm$\,", r"\textbf{%s}")


def as_latex(outcomes: list[Outcome], per_target: bool) -> str:
    lines = [r"% For \input, in a document that has \usepackage{booktabs}."]
    floats = [part for table in _tables(outcomes, per_target) for part in _floats(table)]
    for i, (caption, tabulars) in enumerate(floats):
        lines += [
            r"\clearpage" if i and i % _FLOATS == 0 else "",
            r"\begin{table}",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}\sloppy",
            r"\caption{" + _breakable(caption) + r"}\smallskip",
            "\n\\par\\medskip\n".join(tabulars),
            r"\end{table}",
        ]
    return "\n".join([*lines, ""])


def _floats(table: ResultTable) -> Iterator[tuple[str, list[str]]]:
    """A caption and its tabulars, for each page that the table takes."""
    caption = f"{table.title}. {table.legend}".strip()
    tabulars: list[str] = []
    height = 0
    for tabular, own_height in _tabulars(table):
        if tabulars and height + own_height > _LINES:
            yield caption, tabulars
            caption = f"{table.title}, continued."
            tabulars = []
            height = 0
        tabulars.append(tabular)
        height += own_height + 2  # its rules, and the space below
    yield caption, tabulars


def _tabulars(table: ResultTable) -> Iterator[tuple[str, int]]:
    """The table in blocks that fit a page, each with its height in lines."""
    natural = [max(map(_width, column)) for column in zip(*table.rows, strict=True)]
    widths = [min(width, _WIDEST) for width in natural]
    if table.ends_in_prose:
        widths[-1] = min(natural[-1], math.floor(_ROOM - sum(widths[:-1]) - _PADDING * len(widths)))

    def cell(row: list[str | Score], j: int) -> str:
        if widths[j] == natural[j]:
            return _LATEX.cell(row[j])
        content = row[j]
        text = _breakable(content) if isinstance(content, str) else _LATEX.cell(content)
        return rf"\parbox[t]{{{widths[j]:.0f}pt}}{{\raggedright {text}\strut}}"

    def height(row: list[str | Score], block: list[int]) -> int:
        return max(math.ceil(_width(row[j]) / widths[j]) for j in block)

    header, *rows = table.rows
    for block in table.in_blocks([width + _PADDING for width in widths], _ROOM):
        parts: list[list] = [[header]]
        for row in rows:
            is_full = sum(height(own, block) for own in [*parts[-1], row]) > _LINES
            if is_full and len(parts[-1]) > 1:
                parts.append([header])
            parts[-1].append(row)
        for part in parts:
            top, *body = (" & ".join(cell(row, j) for j in block) + r" \\" for row in part)
            begin = r"\begin{tabular}{" + "l" * len(block) + "}"
            lines = [begin, r"\toprule", top, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
            yield "\n".join(lines), sum(height(row, block) for row in part)
