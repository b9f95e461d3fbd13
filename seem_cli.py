"""The command line: arguments in, library calls, text out."""

from __future__ import annotations

import argparse
import importlib.util
import inspect
import io
import json
import os
import re
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from baselines import BR, CP, ECC, ESC, GMML, PAIR, STACK, VOTE, Majority
from kram import KRAM
from mdknn import MDKNN
from seem import SEEM, __version__
from seem_forest import StackedForest
from seem_io import SCALES, Data, about, as_csv, check_output, load, load_queries, write_whole
from seem_report import LEARNERS, PICTURES, Entry, Fitted, Report, explain, printable

__all__ = ["main"]

METHODS: dict[str, Any] = {
    method.__name__.lower(): method
    for method in (SEEM, MDKNN, BR, CP, ECC, ESC, GMML, PAIR, VOTE, STACK, KRAM, Majority)
} | {"forest": StackedForest}
_USE_K = "seem", "mdknn", "kram"
_PREFIXES = {
    "--j": "--json",
    "--m": "--method",
    "--pr": "--predict",
    "--s": "--seed",
    "--t": "--targets",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            _run(_arguments(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except ValueError as error:
        _say(f"error: {error}")
        return 2
    except MemoryError:
        _say("error: out of memory; use fewer rows, or --drop columns")
        return 2
    except KeyboardInterrupt:
        _say("interrupted")
        return 130
    except OSError as error:  # from standard output, since `about` has handled the files
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit would flush again
        if isinstance(error, BrokenPipeError):
            return 141
        _say(f"error: cannot write the results: {error.strerror}")
        return 2
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see --help)")


def _arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="seem", description="Multi-dimensional classification: SEEM and its rivals."
    )
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+", type=Path, help="CSV, TSV, ARFF or a PALM .mat")
    add("--targets", help="a,b,c or first:N or last:N (default: y_... columns, or an ARFF's -C)")
    add(
        "--method",
        type=_methods,
        help=f"all, or a list from {' '.join(METHODS)} (default: seem,br,majority)",
    )
    add("--learner", choices=LEARNERS, default="lr", help="the multi-class learner (default: lr)")
    add("-k", type=counts, default="10", help="neighbours; 5,10,15 sweeps them (default: 10)")
    add("--partners", metavar="P", type=_count, help="pair each dimension with only P others")
    add("--joint", action="store_true", help="the forest answers with a label vector it has seen")
    add("--test", metavar="FILE", type=Path, help="train on the first file, and score on this one")
    add("--folds", help="a count, or a column of folds (default: a .mat's own, else 10)")
    add("--seed", type=int, default=0, help="for the folds and the randomised methods (default: 0)")
    add("--nominal", metavar="COLUMNS", default="", help="columns to read as categories")
    add("--drop", metavar="COLUMNS", default="", help="columns to ignore")
    add("--missing", metavar="LIST", help="the cells that mean a gap, in place of ?, NA and so on")
    add("--scale", choices=SCALES, default="range", help="of numeric features (default: range)")
    add("--encoding", default="utf-8", help="of the text files (default: utf-8)")
    add("--json", action="store_true", help="print the report as JSON")
    add("--per-target", action="store_true", help="add each target's scores to the report")
    add("--plot", metavar="FILE", type=Path, help="also draw the report, as .png, .svg or .pdf")
    add("--predict", metavar="NEW", type=Path, help="fit the first method, and label NEW's rows")
    add("-o", dest="output", metavar="OUT", type=Path, help="where --predict writes its CSV")
    add("--keep", metavar="COLUMNS", help="columns of NEW to copy to the output; not features")
    add("--proba", action="store_true", help="add each class's probability to the output")
    add("--explain", metavar="ROW", type=_count, help="trace SEEM on a held-out row, or NEW's")
    add("--version", action="version", version=f"seem-mdc {__version__}")
    args = parser.parse_intermixed_args(_spelled_out(argv))
    args.named, args.method = args.method or [], args.method or ["seem", "br", "majority"]

    if args.seed < 0:
        parser.error("--seed must be 0 or more")
    if (args.output or args.keep or args.proba) and not args.predict:
        parser.error("-o, --keep and --proba go with --predict; to save a report, use > FILE")
    reporting = args.plot or args.json or args.per_target or args.test or len(args.k) > 1
    if (args.predict or args.explain) and (len(args.files) > 1 or reporting):
        parser.error(
            "--predict and --explain take one FILE, one -k, "
            "and no --plot, --json, --per-target or --test"
        )
    if args.test and len(args.files) > 1:
        parser.error("--test takes one FILE to train on")
    if args.joint and "forest" not in args.method:
        parser.error("--joint goes with --method forest")
    if args.explain and (args.keep or args.proba) and not args.output:
        parser.error("--explain prints its trace, so --keep and --proba need -o FILE")
    if args.explain and args.method[0] != "seem":
        parser.error("--explain traces SEEM; leave out --method")
    if args.plot and args.plot.suffix.lower() not in PICTURES:
        parser.error(f"--plot {args.plot} must end in .png, .svg or .pdf")
    if args.plot and not importlib.util.find_spec("matplotlib"):
        parser.error("--plot needs Matplotlib: pip install matplotlib")
    return args


def _spelled_out(argv: Sequence[str]) -> list[str]:
    """Settle what argparse cannot: a prefix that two options share, and `--missing -999,-1`."""
    words: list[str] = []
    for word in map(str, argv):
        flag, equals, value = word.partition("=")
        if words[-1:] == ["--missing"] and not re.match("--[a-z]", word):
            words[-1] += f"={word}"
        else:
            words.append(_PREFIXES.get(flag, flag) + equals + value)
    return words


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
    _show_progress("")
    print(f"seem: {printable(message)}", file=sys.stderr)


def _show_progress(message: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{printable(message)[-79:]:79}\r", end="", file=sys.stderr, flush=True)


def _run(args: argparse.Namespace) -> None:
    """All that can be refused is refused before any long run."""
    for output in filter(None, [args.output, args.plot]):
        check_output(output, filter(None, [*args.files, args.predict, args.test]))
    entries = [
        _entry(m, k, args) for m in args.method for k in args.k[: None if m in _USE_K else 1]
    ]
    if args.proba and not hasattr(entries[0].model, "predict_proba"):
        raise ValueError(
            f"--proba: {args.method[0]} with --learner {args.learner} has no probabilities; "
            "use forest, or seem, stack, br or kram with lr, softmax or cart"
        )
    names = "targets nominal drop folds missing scale encoding seed test keep".split()
    options = {name: getattr(args, name) for name in names}
    if args.predict and str(args.folds).isdecimal():
        options["folds"] = None
    sets = [load(path, **options) for path in args.files]
    for data in sets:
        for note in data.notes:
            _say(f"{data.path}: {note}")
    if args.predict:
        _predict(entries[0], sets[0], args)
    elif args.explain:
        _explain(entries[0], sets[0], args.explain)
    else:
        _compare(entries, sets, args)


def _entry(method: str, k: int, args: argparse.Namespace) -> Entry:
    def build(kind: type, **options: Any) -> Any:
        """An instance with those of the options that its class takes."""
        return kind(**{n: v for n, v in options.items() if n in inspect.signature(kind).parameters})

    learner = build(LEARNERS[args.learner], seed=args.seed)
    model = build(
        METHODS[method], **vars(args) | {"k": k, "learner": learner, "method": BR(learner)}
    )
    label = f"{method} k={k}" if len(args.k) > 1 and method in _USE_K else method
    return Entry(label, model, method, args.learner, k)


def _compare(entries: list[Entry], sets: list[Data], args: argparse.Namespace) -> None:
    report = Report(entries, sets)  # as `compare` does, but each file is shown when it is done
    for i, data in enumerate(sets):
        said = len(report.refused)
        report.run(data, _show_progress)
        _show_progress("")
        for refusal in report.refused[said:]:
            _say(f"{data.path}: {refusal['method']} was not run: {refusal['reason']}")
        if not args.json:
            print(report.table(i, args.per_target), flush=True)
    if not report.results:
        raise ValueError("no method could be run")
    if args.json:
        print(json.dumps({"results": report.results, "refused": report.refused}))
    elif summary := report.summary():
        print(summary)
    if args.plot:
        report.plot(args.plot)


def _predict(entry: Entry, data: Data, args: argparse.Namespace) -> None:
    cells, kept, notes = load_queries(data, args.predict, args.keep)
    if args.explain and args.explain > len(cells):
        raise ValueError(f"{args.predict}: --explain takes a row from 1 to {len(cells)}")
    for note in notes:
        _say(f"{args.predict}: {note}")
    if len(args.named) > 1:
        _say(f"predicting with {entry.method}, the first of the methods named")
    with about(data.path):
        _show_progress(f"{data.name}: fitting {entry.method}")
        fitted = Fitted(entry.model, data)
        columns = [*kept.items(), *zip(data.target_names, fitted.predict(cells).T, strict=True)]
        if args.proba:
            P = np.vstack([np.hstack(P) for P in fitted.each("predict_proba", cells)])
            classes = zip(data.target_names, fitted.model.classes_, strict=True)
            names = [f"{name}={label}" for name, labels in classes for label in labels]
            columns += [(name, map("{:.9g}".format, p)) for name, p in zip(names, P.T, strict=True)]
        _show_progress("")
    if args.output:
        write_whole(args.output, as_csv(columns))
    if args.explain:
        title = f"Row {args.explain} of {printable(args.predict.name)}."
        print(explain(data, fitted, np.arange(len(data.Y)), cells[args.explain - 1], title, None))
    elif not args.output:
        sys.stdout.buffer.write(as_csv(columns))


def _explain(entry: Entry, data: Data, row: int) -> None:
    held_out = [train for train, test in data.folds if row in data.rows[test]]
    with about(data.path):
        if not held_out:
            tested = data.rows[np.concatenate([test for _, test in data.folds])]
            raise ValueError(
                f"--explain {row}: choose a labelled row from {tested.min()} to {tested.max()}"
            )
        fitted, i = Fitted(entry.model, data, held_out[0]), data.rows.searchsorted(row)
    print(explain(data, fitted, held_out[0], data.cells[i], f"Row {row} is held out.", data.Y[i]))
