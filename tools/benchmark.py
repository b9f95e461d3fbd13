"""Speed and memory beside the same algorithms on scikit-learn's LIBLINEAR, LIBSVM and trees.

The stacked forest, on up to four cores, is timed beside a random forest on its default one.
Dealing rows to even folds is timed beside `StratifiedKFold`, which evens only the first target.

    pip install -e ".[dev]"
    python tools/benchmark.py                              seeded synthetic data
    python tools/benchmark.py Rf1.mat --learner lr,svm     your files, on their first fold
    python tools/benchmark.py --rows 20000,200000 --no-peer

A time is for fit plus predict, and is the median of runs in which the two sides take turns.
Peak memory is all that we allocate beyond the input, traced in a run of its own.
"""

from __future__ import annotations

import argparse
import itertools
import statistics
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from baselines import CP
from mdknn import MDKNN
from metrics import hamming_score
from seem import SEEM, nearest_neighbors
from seem_cli import LEARNERS, counts
from seem_folds import FOLDS, Dealing, folds_of_rows
from seem_forest import StackedForest
from seem_io import load

_Split = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # X, Y, and the test rows' X, Y
_K = 10
_METHODS = {"seem": SEEM, "mdknn": MDKNN, "cp": CP}  # those that take a learner
_OTHERS = "neighbors", "forest", "folds"


def _synthetic(m: int, d: int, q: int, K: int) -> tuple[np.ndarray, np.ndarray]:
    """Features in [0, 1] and dimensions of K classes, all noisy views of eight factors."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(m, 8))
    X = factors @ rng.normal(size=(8, d)) + rng.normal(size=(m, d))
    level = factors @ rng.normal(size=(8, q)) + 0.5 * rng.normal(size=(m, q))
    Y = (level[:, :, None] > np.quantile(level, np.arange(1, K) / K, axis=0).T).sum(axis=2)
    return (X - X.min(axis=0)) / np.ptp(X, axis=0), Y


def _splits(args: argparse.Namespace) -> Iterator[tuple[str, _Split]]:
    for path in args.files:
        data = load(path, args.targets, folds=args.folds, scale="range")
        train, test = data.folds[0]
        X = data.encoding_for(data.cells[train]).of(data.cells)
        Y = np.column_stack([np.unique(y, return_inverse=True)[1] for y in data.labels.T])
        yield data.name, (X[train], Y[train], X[test], Y[test])
    for m in [] if args.files else args.rows:
        X, Y = _synthetic(
            m + (args.queries or m // 10), args.features, args.dimensions, args.classes
        )
        yield f"{m}x{args.features}x{args.dimensions}", (X[:m], Y[:m], X[m:], Y[m:])


def _ours(method: str, learner: str, X: np.ndarray, Y: np.ndarray, T: np.ndarray) -> np.ndarray:
    if method == "neighbors":
        return np.vstack([nearest_neighbors(X, _K), nearest_neighbors(X, _K, T)])
    if method == "folds":
        pairs = folds_of_rows(Y, FOLDS, 0, Dealing.EVEN).pairs
        return np.concatenate([test for _, test in pairs])
    model = StackedForest() if method == "forest" else _METHODS[method](LEARNERS[learner]())
    return model.fit(X, Y).predict(T)


def _peer_learner(name: str) -> Any:
    from sklearn import linear_model, multiclass, svm, tree

    liblinear = linear_model.LogisticRegression(solver="liblinear", tol=0.01)  # its own default
    return {
        "lr": multiclass.OneVsRestClassifier(liblinear),
        "softmax": linear_model.LogisticRegression(max_iter=1000),
        "svm": svm.SVC(kernel="linear"),
        "cart": tree.DecisionTreeClassifier(min_samples_split=10, random_state=0),
    }[name]


def _peer(method: str, learner: str, X: np.ndarray, Y: np.ndarray, T: np.ndarray) -> np.ndarray:
    """The method as one would wire it up from scikit-learn, with no code of ours in it."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import StratifiedKFold
    from sklearn.neighbors import NearestNeighbors

    if method == "folds":
        pairs = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, Y[:, 0])
        return np.concatenate([test for _, test in pairs])
    if method == "forest":
        forest = RandomForestClassifier(random_state=0).fit(X, Y.squeeze())
        return forest.predict(T).reshape(len(T), -1)
    if method == "cp":
        vectors, y = np.unique(Y, axis=0, return_inverse=True)
        return vectors[_peer_learner(learner).fit(X, y.ravel()).predict(T)]
    search = NearestNeighbors(n_neighbors=_K, algorithm="brute").fit(X)
    N = np.vstack([search.kneighbors(rows, return_distance=False) for rows in (None, T)])
    if method == "neighbors":
        return N
    (m, q), K, both = Y.shape, Y.max() + 1, np.vstack([X, T])
    counts = np.eye(K)[Y][N].sum(axis=1) if method == "mdknn" else np.empty(0)
    said = np.empty((q, q, len(both)), int)  # [r, s]: the label for r from the pair of r and s
    for r, s in itertools.combinations(range(q), 2):
        inputs = both if method == "seem" else counts[:, [r, s]].reshape(len(both), -1)
        h = _peer_learner(learner).fit(inputs[:m], Y[:, r] * K + Y[:, s])
        said[r, s], said[s, r] = np.divmod(h.predict(inputs), K)
    result = np.empty((len(T), q), int)
    for j in range(q):
        y_hat = np.delete(said[j], j, axis=0).T
        right = y_hat[:m] == Y[:, [j]]
        eta = right[N].mean(axis=1)
        if method == "seem":
            delta = np.where(y_hat[:, :, None] == np.unique(Y[:, j]), 1, -1)
            Z = (eta[:, :, None] * delta).reshape(len(both), -1)
            result[:, j] = _peer_learner(learner).fit(Z[:m], Y[:, j]).predict(Z[m:])
        else:
            best = (eta[m:] + right.mean(axis=0) / (2 * _K)).argmax(axis=1)
            result[:, j] = y_hat[m + np.arange(len(T)), best]
    return result


def _peak_megabytes(job: Callable[[], Any]) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def _measure(method: str, learner: str, split: _Split, args: argparse.Namespace) -> list[str]:
    X, Y, T, truth = split
    sides = [_ours] if args.no_peer else [_ours, _peer]
    jobs = [partial(side, method, learner, X, Y, T) for side in sides]
    peak, scores, times = _peak_megabytes(jobs[0]), ["-", "-"], [list[float]() for _ in jobs]
    for _, (i, job) in itertools.product(range(args.repeat), enumerate(jobs)):
        time.sleep(0.3)  # let the other side's idle threads stop spinning
        start = time.perf_counter()
        result = job()
        times[i].append(time.perf_counter() - start)
        if method not in ("neighbors", "folds"):
            scores[i] = f"{hamming_score(truth, result):.3f}"
    ours, *peer = map(statistics.median, times)
    versus = [f"{peer[0]:.3f}", f"{peer[0] / ours:.2f}x"] if peer else ["-", "-"]
    return [f"{ours:.3f}", *versus, *scores, f"{peak:.0f}"]


def _main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("files", nargs="*", type=Path)
    add("--method", default="seem,mdknn,neighbors", help=f"a list from {[*_METHODS, *_OTHERS]}")
    add("--learner", default="lr,svm", help=f"a list from {', '.join(LEARNERS)}")
    add("--targets", help="as for seem.py")
    add("--folds", help="a column that assigns rows to folds")
    add("--rows", type=counts, default="3000", help="synthetic training rows; a list runs each")
    add("--features", type=int, default=60)
    add("--dimensions", type=int, default=8)
    add("--classes", type=int, default=4, help="in each dimension")
    add("--queries", type=int, help="synthetic rows to predict (default: a tenth of --rows)")
    add("--repeat", type=int, default=3)
    add("--no-peer", action="store_true", help="time only our side")
    args = parser.parse_args()
    methods, learners = args.method.split(","), args.learner.split(",")
    if unknown := {*methods} - {*_METHODS, *_OTHERS} | {*learners} - {*LEARNERS}:
        parser.error(f"unknown method or learner: {', '.join(sorted(unknown))}")
    if not args.no_peer:
        warnings.filterwarnings("ignore", "The solver 'liblinear' was deprecated")
        warnings.filterwarnings("ignore", "The number of unique classes")
        _peer("neighbors", "lr", *[np.eye(2 * _K)] * 3)  # imports are not part of any timing
        _peer_learner("lr")

    line = "{:15}{:10}{:8}" + "{:>10}" * 6
    print(line.format(*"data,method,learner,our s,peer s,ratio,our HS,peer HS,peak MB".split(",")))
    for name, split in _splits(args):
        for method in methods:
            for learner in ["-"] if method in _OTHERS else learners:
                cells = _measure(method, learner, split, args)
                print(line.format(name, method, learner, *cells), flush=True)


if __name__ == "__main__":
    _main()
