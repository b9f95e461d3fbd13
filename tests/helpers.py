"""Data, files and slow, obvious routines that several test files share."""

import csv
import io
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from seem import LinearSVM, LogisticRegression, SoftmaxRegression
from seem_cart import CART
from seem_io import load

ROOT = Path(__file__).parents[1]
FLARE = str(ROOT / "data" / "flare1.csv")


LEARNERS = [LogisticRegression, SoftmaxRegression, LinearSVM, CART]


def dataset(m=120, d=5, K=(3, 2, 4, 3), noise=0.4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(m, d))
    level = X @ rng.normal(size=(d, len(K))) / d**0.5 + noise * rng.normal(size=(m, len(K)))
    return X, level.argsort(axis=0).argsort(axis=0) * np.array(K) // m


def slow_folds(m, count, seed):
    fold_of = np.random.default_rng(seed).permutation(m) % count
    return [(np.flatnonzero(fold_of != f), np.flatnonzero(fold_of == f)) for f in range(count)]


def commonest(votes, y):
    """The class with the most votes; then the one that is commoner in y; then the first in y."""
    votes, y = list(votes), list(y)
    return max(set(votes), key=lambda c: (votes.count(c), y.count(c), -y.index(c)))


def peak_bytes(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


class Centroid:
    """A learner that is not ours, and that refuses a single class, as many do."""

    def fit(self, X, y):
        self.classes = np.unique(y)
        assert len(self.classes) > 1
        self.means = np.array([X[y == c].mean(axis=0) for c in self.classes])
        return self

    def predict(self, X):
        return self.classes[((X[:, None] - self.means) ** 2).sum(axis=2).argmin(axis=1)]


HEADER = ["size", "city", "y_kind", "y_level"]


ROWS = [
    [i + 0.25, ["Zürich", "東京", "New York"][i % 3], "None" if i < 12 else "<=50K", i % 3 - 1]
    for i in range(24)
]


def text_of(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


CLEAN = text_of([HEADER, *ROWS])


ARFF = """% a comment
@RELATION 'towns: -C -2'
@Attribute size REAL % another
@attribute "city" { 'New York', "東京" , Zürich }
@attribute 'y_kind'{None,<=50K}
@attribute\ty_level {-1,0,1}

@DATA
""" + "".join(f"{size}, '{city}',{kind},{level}\n" for size, city, kind, level in ROWS)


EXPECTED = [HEADER, *([*row[:3], str(row[3])] for row in ROWS)]


def write(text, name="a.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def learnable(name, seed=0):
    X = np.random.default_rng(seed).normal(size=(80, 3))
    rows = np.column_stack([X, X[:, :2] > 0, X[:, 2] + X[:, 0] > 0])
    return write(text_of([["a", "b", "c", "y_a", "y_b", "y_c"], *rows.tolist()]), name)


def write_mat(X, Y, folds):
    cells = np.empty((len(folds), 1), object)
    cells[:, 0] = [{"train": train + 1, "test": test + 1} for train, test in folds]
    content = {"data": {"norm": X}, "target": Y, "idx_folds": cells}
    pytest.importorskip("scipy.io").savemat("a.mat", content)
    return "a.mat"


def read(name, **options):
    """The header and rows that were understood: features, then targets; None where missing."""
    data = load(name, **options)
    columns = [
        [(None if np.isnan(x) else x) if values is None else values[int(x)] for x in column]
        for values, column in zip(data.features.values(), data.cells.T, strict=True)
    ]
    rows = zip(*columns, *data.Y.T.tolist(), strict=True)
    return [[*data.features, *data.target_names], *map(list, rows)]
