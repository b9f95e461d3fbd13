"""The command line: arguments in, library calls, text out."""

import argparse
import errno
import glob
import importlib.util
import inspect
import io
import itertools
import json
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, NoReturn

from baselines import BR, CP, ECC, ESC, GMML, PAIR, STACK, VOTE, Majority
from kram import KRAM
from mdknn import MDKNN
from seem import SEEM, LinearSVM, LogisticRegression, SoftmaxRegression, __version__
from seem_cart import CART
from seem_forest import StackedForest
from seem_io.data import Data
from seem_io.encoding import SCALES
from seem_io.formats import inputs_of
from seem_io.loading import load_with
from seem_io.messages import OUT_OF_MEMORY, is_closed, listed, printable
from seem_io.options import Options
from seem_report.answers import Request, held_out_trace, predictions
from seem_report.csv_file import as_csv
from seem_report.files import check_output, write_whole
from seem_report.plots import PICTURES
from seem_report.results import Entry, Outcome
from seem_report.running import show_progress
from seem_report.settings import Settings, learner_name, settings_of
from seem_report.sources import Source, sources_of
from seem_report.study import TABLES, run_study
from seem_report.text import outcome_text, summary_text

__all__ = ["main"]

METHODS: dict[str, Any] = {
    method.__name__.lower(): method
    for method in (SEEM, MDKNN, BR, CP, ECC, ESC, GMML, PAIR, VOTE, STACK, KRAM, Majority)
} | {"forest": StackedForest}
LEARNERS = {
    learner_name(kind): kind for kind in (LogisticRegression, SoftmaxRegression, LinearSVM, CART)
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    try:
        with _checked_output(), warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            _run(_arguments(sys.argv[1:] if argv is None else argv))
    except ValueError as error:
        _say(f"error: {error}")
        return 2
    except MemoryError:
        _say(f"error: {OUT_OF_MEMORY}")
        return 2
    except SystemExit:  # argparse has printed the help or the version
        return 0
    except KeyboardInterrupt:
        _say("interrupted")
        return 130
    except OSError as error:  # from standard output, since `about` has handled the files
        if isinstance(error, BrokenPipeError):
            return 141
        _say(f"error: cannot write the results: {error.strerror or error}")
        return 2
    return 0


@contextmanager
def _checked_output() -> Iterator[None]:
    """Standard output that raises an error if some of the text is not written.

    The process's own stream would drop what a full disk does not take, as under `python -u`, or
    keep it and fail again at the exit. So we write through a buffer of ours.
    """
    with ExitStack() as stack:
        if is_closed(sys.stdout):
            stack.enter_context(redirect_stdout(_Closed()))
        elif sys.__stdout__ and sys.stdout is sys.__stdout__:
            sys.stdout.flush()
            ours = open(sys.stdout.fileno(), "w", encoding=sys.stdout.encoding, closefd=False)
            stack.enter_context(ours)
            stack.enter_context(redirect_stdout(ours))
        stack.callback(sys.stdout.flush)
        yield


def _print(text: str) -> None:
    """With an escape for each character that the output's encoding lacks."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


class _Closed(io.StringIO):
    """Stands for a closed standard output, which matters only if there is something to print."""

    def write(self, text: str) -> int:
        raise OSError(errno.EBADF, "standard output is closed")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see --help)")


def _arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="seem",
        description="Multi-dimensional classification: SEEM and its rivals.",
        allow_abbrev=False,
    )
    _add_the_files_options(parser.add_argument)
    _add_the_methods_options(parser.add_argument)
    _add_the_folds_options(parser.add_argument)
    _add_the_outputs_options(parser.add_argument)
    args = parser.parse_intermixed_args(_spelled_out(argv))

    args.files = list(itertools.chain.from_iterable(args.files))  # a pattern gives several
    args.named = args.method
    args.method = args.named or ["seem", "br", "majority"]
    for mistake in _mistakes(args):
        parser.error(mistake)
    return args


def _add_the_files_options(add: Callable) -> None:
    add("files", metavar="FILE", nargs="+", type=_files, help="CSV, TSV, ARFF or a PALM .mat")
    add("--targets", help="a,b,c or first:N or last:N (default: y_... columns, or an ARFF's -C)")
    add("--header", metavar="LINE", type=_count, help="the line of a CSV file that has the names")
    add("--nominal", metavar="COLUMNS", action="append", help="columns to read as categories")
    add("--numeric", metavar="COLUMNS", action="append", help="columns to read as numbers")
    add("--drop", metavar="COLUMNS", action="append", help="columns not to learn from")
    add("--missing", metavar="LIST", help="the cells that mean a gap, in place of ?, NA and so on")
    add("--blank", metavar="WORD", help="read a missing label as this class, and keep its row")
    add("--labelled-only", action="store_true", help="leave out every row that lacks a label")
    add("--scale", choices=SCALES, help="of numbers (default: range; far-out ones by rank too)")
    add("--encoding", default="utf-8", help="of the text files (default: utf-8)")


def _add_the_methods_options(add: Callable) -> None:
    add(
        "--method",
        type=_methods,
        default=[],
        help=f"all, or a list from {' '.join(METHODS)} (default: seem,br,majority)",
    )
    add("--learner", choices=LEARNERS, default="lr", help="the multi-class learner (default: lr)")
    add("-k", type=counts, default="10", help="neighbours; 5,10,15 sweeps them (default: 10)")
    add("--partners", metavar="P", type=_count, help="pair each dimension with only P others")
    add("--joint", action="store_true", help="the forest answers with a label vector it has seen")


def _add_the_folds_options(add: Callable) -> None:
    add("--test", metavar="FILE", type=Path, help="train on the first file, and score on this one")
    add("--folds", help="a count, or a column of folds (default: a .mat's own, else 10)")
    add("--groups", metavar="COLUMN", help="keep the rows that share a value in one fold")
    add(
        "--shuffle",
        action=argparse.BooleanOptionalAction,
        help="make plain shuffled folds, or runs of consecutive rows "
        "(default: shuffled, but related rows share a fold)",
    )
    add("--seed", type=int, default=0, help="for the folds and the randomised methods (default: 0)")


def _add_the_outputs_options(add: Callable) -> None:
    add("--json", action="store_true", help="print the report as JSON")
    add("--per-target", action="store_true", help="add each target's scores to the report")
    add("--importance", action="store_true", help="add the columns that each target rests on")
    add("--plot", metavar="FILE", type=Path, help="also draw the report, as .png, .svg or .pdf")
    add("--predict", metavar="NEW", type=Path, help="fit the first method, and label NEW's rows")
    add(
        "-o",
        dest="output",
        metavar="OUT",
        type=Path,
        help="the report as .tex or .md, or its scores as .csv; or the predictions",
    )
    add("--keep", metavar="COLUMNS", help="columns of NEW to copy to the output")
    add("--proba", action="store_true", help="add each class's probability to the output")
    add("--explain", metavar="ROW", type=_count, help="trace SEEM on a held-out row, or NEW's")
    add("--version", action="version", version=f"seem-mdc {__version__}")


def _mistakes(args: argparse.Namespace) -> Iterator[str]:
    """Options that do not go together, or that need another."""
    adds_columns = args.keep or args.proba
    gives_answers = args.predict or args.explain
    for_a_report = args.plot or args.json or args.per_target or args.importance or args.test
    several_runs = len(args.files) > 1 or len(args.k) > 1

    if args.seed < 0:
        yield "--seed must be 0 or more"
    if adds_columns and not args.predict:
        yield "--keep and --proba go with --predict"
    if gives_answers and (several_runs or for_a_report):
        yield (
            "--predict and --explain take one FILE, one -k, "
            "and no --plot, --json, --per-target, --importance or --test"
        )
    if args.test and len(args.files) > 1:
        yield "--test takes one FILE to train on"
    if args.joint and "forest" not in args.method:
        yield "--joint goes with --method forest"
    if args.explain:
        if args.output and not args.predict:
            yield "--explain prints its trace; to save it, use > FILE"
        if adds_columns and not args.output:
            yield "--explain prints its trace, so --keep and --proba need -o FILE"
        if args.method[0] != "seem":
            yield "--explain traces SEEM; leave out --method"


def _spelled_out(argv: Sequence[str]) -> list[str]:
    """argparse would take the list in `--missing -999,-1` for an option."""
    words: list[str] = []
    for word in map(str, argv):
        if words[-1:] == ["--missing"] and not re.match("--[a-z]", word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words


def _files(name: str) -> list[Path]:
    """Windows' shells pass *.csv on as it is. To them, a bracket is part of a name."""
    matches = [] if os.path.exists(name) else sorted(glob.glob(name.replace("[", "[[]")))
    return [Path(match) for match in matches or [name]]


def _count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number, 1 or more, not {text!r}")
    return int(text)


def counts(text: str) -> list[int]:
    return list(dict.fromkeys(map(_count, text.split(","))))


def _methods(text: str) -> list[str]:
    names = []
    for name in text.lower().replace(" ", "").split(","):
        if name != "all" and name not in METHODS:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of all, {', '.join(METHODS)}")
        names += list(METHODS) if name == "all" else [name]
    return list(dict.fromkeys(names))


def _say(message: str) -> None:
    show_progress("")
    if not is_closed(sys.stderr):
        print(f"seem: {printable(message)}", file=sys.stderr)


def _run(args: argparse.Namespace) -> None:
    """All that can be refused is refused before any long run."""
    named = filter(None, [*args.files, args.predict, args.test])
    inputs = [own for path in named for own in inputs_of(path)]
    if args.output:
        check_output(args.output, inputs, () if args.predict else TABLES)
    if args.plot:
        check_output(args.plot, inputs, PICTURES)
        if not importlib.util.find_spec("matplotlib"):
            raise ValueError("--plot needs Matplotlib: pip install matplotlib")
    entries = [entry for method in args.method for entry in _entries(method, args)]
    if args.proba and not hasattr(entries[0].model, "predict_proba"):
        raise ValueError(
            f"--proba: {args.method[0]} with --learner {args.learner} has no probabilities; "
            "use forest, or seem, stack, br or kram with lr, softmax or cart"
        )
    options = Options(**{name: vars(args)[name] for name in Options._fields})
    sets = [load_with(path, options, to_score=not args.predict) for path in args.files]
    for data in sets:
        for note in data.notes:
            _say(f"{data.path}: {note}")
    if args.predict:
        _predict(entries[0], sets[0], args)
    elif args.explain:
        _print(held_out_trace(entries[0], sets[0], args.explain))
    else:
        _compare(entries, sets, args)


def _entries(method: str, args: argparse.Namespace) -> Iterator[Entry]:
    """One for each k, if the method uses it."""

    def build(kind: type, **options: Any) -> Any:
        """An instance with those of the options that its class takes."""
        return kind(**{n: v for n, v in options.items() if n in inspect.signature(kind).parameters})

    learner = build(LEARNERS[args.learner], seed=args.seed)
    for k in args.k:
        options = vars(args) | {"k": k, "learner": learner, "method": BR(learner)}
        model = build(METHODS[method], **options)
        settings = settings_of(model, Settings(args.learner, k))
        sweeps_k = len(args.k) > 1 and "k" in settings.in_use
        yield Entry(f"{method} k={k}" if sweeps_k else method, model, method, settings)
        if not sweeps_k:
            break


def _compare(entries: list[Entry], sets: list[Data], args: argparse.Namespace) -> None:
    outcomes = []
    failures: list[OSError] = []

    def show(source: Source, outcome: Outcome) -> None:
        outcomes.append(outcome)
        try:
            for run in outcome.runs:
                if run.refusal:
                    _say(f"{source.place}: {run.entry.method} was not run: {run.refusal}")
            if not args.json and not failures:
                _print(outcome_text(outcome, args.per_target))
        except OSError as error:
            if not (args.output or args.plot):
                raise
            failures.append(error)  # the files can still be saved

    shown = entries if args.json else entries[:1]  # the text has the first method's importances
    with_importance = [entry.label for entry in shown if args.importance]
    report = run_study(entries, sources_of(sets), with_importance, args.per_target, show)
    if not report.results:
        raise ValueError("no method could be run")
    with ExitStack() as afterwards:  # each output is tried, even if another has failed
        if args.plot:
            afterwards.callback(report.plot, args.plot)
        if args.output:
            afterwards.callback(report.write, args.output, args.per_target)
        if failures:
            raise failures[0]
        if args.json:
            parts = {"results": report.results, "refused": report.refused, "notes": report.notes}
            print(json.dumps(parts))
        elif summary := summary_text(outcomes):
            _print(summary)


def _predict(entry: Entry, data: Data, args: argparse.Namespace) -> None:
    if len(args.named) > 1:
        _say(f"predicting with {entry.method}, the first of the methods named")
    request = Request(args.predict, args.keep, args.proba, args.explain)
    columns, trace = predictions(entry, data, request, _say)
    if args.output or not trace:
        _write_columns(columns, args.output)
    if trace:
        _print(trace)


def _write_columns(columns: list[Any], output: Path | None) -> None:
    names, cells = zip(*columns, strict=True)
    text, guarded = as_csv(itertools.chain([names], zip(*cells, strict=True)))
    if guarded:
        _say(
            f"put an apostrophe before {listed(guarded, 6)}, "
            "which a spreadsheet would run as a formula"
        )
    if output:
        write_whole(output, text.encode())
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(text.encode())  # UTF-8, whatever the console's encoding
    else:
        sys.stdout.write(text)
