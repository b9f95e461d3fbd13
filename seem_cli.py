"""The command line: arguments in, report out."""

from __future__ import annotations

import argparse
import importlib.util
import inspect
import io
import json
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from baselines import BR, CP, ECC, ESC, GMML, PAIR, STACK, VOTE, Majority
from kram import KRAM
from mdknn import MDKNN
from metrics import _Fold, _k_fold, cross_validate
from seem import SEEM, LinearSVM, LogisticRegression, SoftmaxRegression, __version__, _TooLarge
from seem_cart import CART
from seem_io import (
    _check_output,
    _Data,
    _Encoded,
    _load,
    _load_queries,
    _predictions_csv,
    _write_whole,
)
from seem_report import _explain, _plot, _printable, _Run, _summary, _table, _versus

__all__ = ["main"]

_METHODS = {
    method.__name__.lower(): method
    for method in (SEEM, MDKNN, BR, CP, ECC, ESC, GMML, PAIR, VOTE, STACK, KRAM, Majority)
}
_USE_K = ("seem", "mdknn", "kram")
_LEARNERS = {"lr": LogisticRegression, "softmax": SoftmaxRegression, "svm": LinearSVM, "cart": CART}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = _arguments(argv)
        for output in filter(None, [args.output, args.plot]):
            with _about(output):
                _check_output(output, filter(None, [*args.files, args.predict]))
        files = [(path, _read(path, args)) for path in args.files]  # refuse before any long run
        if args.predict:
            _predict(*files[0], args)
        elif args.explain:
            _explain_row(*files[0], args)
        else:
            _compare(files, args)
        sys.stdout.flush()
    except ValueError as error:
        _say(f"error: {error}")
        return 2
    except KeyboardInterrupt:
        _say("interrupted")
        return 130
    except OSError as error:  # from standard output, since `_about` has handled the files
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit would flush again
        if isinstance(error, BrokenPipeError):
            return 141
        _say(f"error: cannot write the results: {error.strerror}")
        return 2
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see --help)")


def _arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="seem", description="Multi-dimensional classification: SEEM and its rivals."
    )
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+", type=Path, help="CSV, TSV, ARFF or a PALM .mat")
    add("--targets", help="a,b,c or first:N or last:N (default: y_... columns, or an ARFF's -C)")
    add(
        "--method",
        type=_methods,
        default="seem,br,majority",
        help=f"all, or a list from {' '.join(_METHODS)} (default: %(default)s)",
    )
    add("--learner", choices=_LEARNERS, default="lr", help="the multi-class learner (default: lr)")
    add("-k", type=_counts, default="10", help="neighbours; 5,10,15 sweeps them (default: 10)")
    add("--partners", metavar="P", type=_count, help="pair each dimension with only P others")
    add("--folds", help="a count, or a column of folds (default: a .mat's own, else 10)")
    add("--seed", type=int, default=0, help="for the folds and the randomised methods (default: 0)")
    add("--nominal", metavar="COLUMNS", default="", help="columns to read as categories")
    add("--drop", metavar="COLUMNS", default="", help="columns to ignore")
    add("--encoding", default="utf-8", help="of the text files (default: utf-8)")
    add("--plot", metavar="FILE", type=Path, help="also draw the report, as .png, .svg or .pdf")
    add("-o", dest="output", metavar="OUT", type=Path, help="where --predict writes its CSV")
    add("--version", action="version", version=f"seem-mdc {__version__}")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print the report as JSON")
    add("--predict", metavar="NEW", type=Path, help="fit the first method, and label NEW's rows")
    add("--explain", metavar="ROW", type=_count, help="trace SEEM on one held-out row (from 1)")
    args = parser.parse_intermixed_args(argv)

    if args.seed < 0:
        parser.error("--seed must be 0 or more")
    if args.output and not args.predict:
        parser.error("-o goes with --predict; to save a report, use > FILE")
    if (args.predict or args.explain) and (len(args.files) > 1 or len(args.k) > 1 or args.plot):
        parser.error("--predict and --explain take one FILE, one -k and no --plot")
    if args.explain and args.method[0] != "seem":
        parser.error("--explain traces SEEM; leave out --method")
    if args.plot and args.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        parser.error(f"--plot {args.plot} must end in .png, .svg or .pdf")
    if args.plot and not importlib.util.find_spec("matplotlib"):
        parser.error("--plot needs Matplotlib: pip install matplotlib")
    return args


def _count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number, 1 or more, not {text!r}")
    return int(text)


def _counts(text: str) -> list[int]:
    return list(dict.fromkeys(map(_count, text.split(","))))


def _methods(text: str) -> list[str]:
    names = []
    for name in text.lower().replace(" ", "").split(","):
        if name != "all" and name not in _METHODS:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of all, {', '.join(_METHODS)}")
        names += list(_METHODS) if name == "all" else [name]
    return list(dict.fromkeys(names))


def _say(message: str) -> None:
    _show_progress("")
    print(f"seem: {_printable(message)}", file=sys.stderr)


def _show_progress(message: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{_printable(message)[-79:]:79}\r", end="", file=sys.stderr, flush=True)


@contextmanager
def _about(path: Path) -> Iterator[None]:
    """Put the file's name on whatever goes wrong."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror or error}") from None
    except MemoryError:
        raise ValueError(
            f"{path}: out of memory; use fewer rows or columns, or --partners"
        ) from None


def _read(path: Path, args: argparse.Namespace) -> _Data:
    counted = args.folds is None or args.folds.removeprefix("-").isdecimal()
    fold_column = None if counted else args.folds
    with _about(path):
        data = _load(path, args.encoding, args.targets, args.nominal, args.drop, fold_column)
        for note in data.notes:
            _say(f"{path}: {note}")
        if counted and (args.folds or not data.folds) and not args.predict:
            data.folds = _k_fold(len(data.X), int(args.folds or 10), args.seed)
    if sum(other.stem == path.stem for other in args.files) > 1:
        data.name = str(path)
    return data


def _model(method: str, k: int, data: _Data, args: argparse.Namespace) -> _Encoded:
    def build(kind: type, **options: Any) -> Any:
        """An instance with those of the options that its class takes."""
        return kind(**{n: v for n, v in options.items() if n in inspect.signature(kind).parameters})

    learner = build(_LEARNERS[args.learner], seed=args.seed)
    options = {"learner": learner, "method": BR(learner), "partners": args.partners}
    return _Encoded(build(_METHODS[method], k=k, seed=args.seed, **options), data)


def _run(method: str, k: int, path: Path, data: _Data, args: argparse.Namespace) -> _Run:
    run = _Run(method, k, f"{method} k={k}" if len(args.k) > 1 and method in _USE_K else method)

    def folds() -> Iterator[_Fold]:
        for i, fold in enumerate(data.folds, 1):
            _show_progress(f"{data.name}: {run.label}, fold {i} of {len(data.folds)}")
            yield fold
        _show_progress("")

    start = time.perf_counter()
    with _about(path):
        try:
            run.scores = cross_validate(_model(method, k, data, args), data.X, data.Y, folds())
        except (_TooLarge, MemoryError) as error:
            run.refusal = str(error) or "out of memory"
            _say(f"{path}: {run.label} was not run: {run.refusal}")
    run.seconds = time.perf_counter() - start
    return run


def _compare(files: list[tuple[Path, _Data]], args: argparse.Namespace) -> None:
    jobs = [(m, k) for m in args.method for k in (args.k if m in _USE_K else args.k[:1])]
    settings = f"learner {args.learner}, k = {', '.join(map(str, args.k))}"
    settings += f", {args.partners} partners" if args.partners else ""
    done = []
    for path, data in files:
        done.append((data, [_run(method, k, path, data, args) for method, k in jobs]))
        if not args.json:
            print(*_table(*done[-1], settings), "", sep="\n", flush=True)
    if all(run.refusal for _, runs in done for run in runs):
        raise ValueError("no method could be run")
    if args.json:
        print(json.dumps(_as_json(done, args.learner)))
    elif len(files) > 1 and len(jobs) > 1:
        print(*_summary([runs for _, runs in done]), sep="\n")
    if args.plot:
        with _about(args.plot):
            _write_whole(args.plot, _plot(done, args.learner, args.plot.suffix[1:].lower()))


def _as_json(done: list[tuple[_Data, list[_Run]]], learner: str) -> dict[str, list[Any]]:
    report: dict[str, list[Any]] = {"results": [], "refused": []}
    for data, runs in done:
        for run in runs:
            entry = {"data": data.name, "method": run.method, "learner": learner, "k": run.k}
            if run.refusal:
                report["refused"].append({**entry, "reason": run.refusal})
            else:
                entry |= {"seconds": run.seconds, **run.scores}
                report["results"].append({**entry, "first_method": _versus(runs[0], run)})
    return report


def _predict(path: Path, data: _Data, args: argparse.Namespace) -> None:
    with _about(args.predict):
        X, notes = _load_queries(args.predict, args.encoding, data)
    for note in notes:
        _say(f"{args.predict}: {note}")
    with _about(path):
        _show_progress(f"{data.name}: fitting {args.method[0]}")
        Y = _model(args.method[0], args.k[0], data, args).fit(data.X, data.Y).predict(X)
        _show_progress("")
    if args.output:
        with _about(args.output):
            _write_whole(args.output, _predictions_csv(data, Y))
    else:
        sys.stdout.buffer.write(_predictions_csv(data, Y))


def _explain_row(path: Path, data: _Data, args: argparse.Namespace) -> None:
    with _about(path):
        held_out = [train for train, test in data.folds if args.explain in data.rows[test]]
        if not held_out:
            raise ValueError(
                f"--explain {args.explain}: choose a labelled row from 1 to {data.rows[-1]}"
            )
        train = held_out[0]
        model = _model("seem", args.k[0], data, args).fit(data.X[train], data.Y[train])
    print(*_explain(data, model, train, int(np.searchsorted(data.rows, args.explain))), sep="\n")
