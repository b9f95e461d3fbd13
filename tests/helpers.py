"""Data, files and routines that several test files share."""

import csv
import io
import os
import tracemalloc
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import textbook
from seem import LinearSVM, LogisticRegression, SoftmaxRegression
from seem_cart import CART
from seem_io import load

ROOT = Path(__file__).parents[1]
FLARE = str(ROOT / "data" / "flare1.csv")

not_on_windows = pytest.mark.skipif(os.name == "nt", reason="Windows' files and pipes differ")


LEARNERS = [LogisticRegression, SoftmaxRegression, LinearSVM, CART]


def dataset(m=120, d=5, K=(3, 2, 4, 3), noise=0.4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(m, d))
    level = X @ rng.normal(size=(d, len(K))) / d**0.5 + noise * rng.normal(size=(m, len(K)))
    return X, level.argsort(axis=0).argsort(axis=0) * np.array(K) // m


def slow_folds(m, count, seed):
    fold_of = np.random.default_rng(seed).permutation(m) % count
    return [(np.flatnonzero(fold_of != f), np.flatnonzero(fold_of == f)) for f in range(count)]


def share_a_fold(data, groups):
    return all(not set(groups[train]) & set(groups[test]) for train, test in data.folds)


def slow_even_folds(Y, count, seed, groups=None):
    groups = np.arange(len(Y)) if groups is None else groups
    shuffled = np.random.default_rng(seed).permutation(groups.max() + 1)
    classes = [y == label for y in np.transpose(Y) for label in set(y)]
    fold_of = np.full(len(Y), -1)

    def cost(group, fold):
        """The sum of F G / N, with no rounding; then the fold's rows."""
        in_fold, in_group = fold_of == fold, groups == group
        terms = [(c[in_fold].sum() * c[in_group].sum(), c.sum()) for c in classes]
        return sum(Fraction(int(FG), int(N)) for FG, N in terms), in_fold.sum()

    for group in sorted(shuffled, key=lambda group: -(groups == group).sum()):
        fold_of[groups == group] = min(range(count), key=lambda fold: cost(group, fold))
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

    def __repr__(self):
        return "Centroid()"  # with no address, so that a test has the same name in each run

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


FORMS = {
    "clean": CLEAN,
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR and no last line end": CLEAN.replace("\n", "\r")[:-1],
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": text_of([HEADER, *([f"{int(r[0])},25", *r[1:]] for r in ROWS)]),
    "semicolons and points": CLEAN.replace(",", ";"),
    "quoted": text_of([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace(",", ", "),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\xa0\n "),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "title": "Towns; by size\n\n" + CLEAN,
    "padded title": '"Towns, 2026",,,\n,,,\n' + CLEAN,
    "pandas index": text_of([["", *HEADER], *([i, *r] for i, r in enumerate(ROWS))]),
    "index saved twice": text_of(
        [["", "Unnamed: 0", *HEADER], *([i, i, *r] for i, r in enumerate(ROWS))]
    ),
    "R row names": text_of([HEADER, *([i, *r] for i, r in enumerate(ROWS, 1))], delimiter="\t"),
    "1.0 beside 1": CLEAN.replace(",1\n", ",1.0\n", 3).replace(",-1\n", ",-1.00\n", 2),
    "bars": CLEAN.replace(",", "|"),
    "comment with as many commas": "# site 4, spring, v2, draft\n" + CLEAN,
    "comment among the rows": CLEAN.replace("\n5.25", "\n# checked, twice\n5.25"),
    "header as NumPy writes it": "# " + CLEAN,
    "wide title": "Survey,,,2024\n" + CLEAN,
    "wide title with three cells": "Survey,,spring,2024\n" + CLEAN,
    "title wider than the table": "Towns, by size, in 2026, all, of, them\n" + CLEAN,
    "wide title above NumPy's header": "Survey,,,2024\n# " + CLEAN,
    "comment above an index": "# a,b,c,d,e\n"
    + text_of([["", *HEADER], *([i, *r] for i, r in enumerate(ROWS))]),
    "comment without a space": "#site 4,spring,v2,draft\n" + CLEAN,
    "comment that names the targets": "# y_kind, y_level\n" + CLEAN,
    "full title": "Towns,by,their,size\n" + CLEAN,
    "exponents": CLEAN.replace(".25", "25e-2").replace(",1\n", ",1e0\n", 2),
    "decomposed accents": CLEAN.replace("ü", "u\u0308", 2),
}


def changed(old, new):
    assert old in CLEAN
    return CLEAN.replace(old, new, 1)


def table_of(column, n):
    return text_of([["x", "c", "y_a"], *([i + 0.5, *column(i)] for i in range(n))])


def one_column(cells, name="a.csv"):
    """A file whose only feature is x."""
    return write(text_of([["x", "y_a"], *([c, "pq"[i % 2]] for i, c in enumerate(cells))]), name)


def with_column(name, cell):
    return text_of([[name, *HEADER], *([cell(i), *row] for i, row in enumerate(ROWS))])


NOTES = {
    "far cell": (changed("2.25", "999999"), "'size'", "line 4", "by rank"),
    "far cells below": (
        with_column("t", lambda i: -9999 if i % 5 == 1 else i % 7),
        "'t'",
        "-9999",
        "line 3",
    ),
    "almost constant": (with_column("t", lambda i: 0.3 + 1e-8 * (i == 3)), "'t'", "constant"),
    "totals": (CLEAN + "99,all,total,24\n", "line 26", "y_kind = 'total', y_level = '24'"),
    "descriptions": ("c,y_a\nits colour,its grade\n" + "a,p\nb,q\n" * 3, "line 2", "'its grade'"),
    "comment": (FORMS["comment among the rows"], "comment", "line 7"),
    "stray": (changed("2.25", "big"), "row 3 (line 4)", "'size'", "'big'", "gaps"),
    "name used twice": (changed("city", "size"), "'size.1'"),
    "typing": (changed("New York", "new york"), "line 4", "letter case"),
    "unlabelled": (changed("None", "?"), "1 of 24", "line 2"),
    "title": (FORMS["title"], "line 3"),
    "index": (FORMS["pandas index"], "index"),
    "fold": (with_column("fold", lambda i: i % 3), "--folds fold"),
}


WORDS = ["a b", "c,d", "e;f", 'g"h', "i'j", "k\\l", "{m}", "50% off", "né", "語", "None", "o\tp"]


def random_table(rng):
    """A header, rows, and each column's kind: a number, a word or, last, a label."""
    kinds = rng.choices("nw", k=rng.randint(1, 4)) + ["y"] * rng.randint(1, 3)
    header = [f"{kind}_{rng.choice(WORDS)}{i}" for i, kind in enumerate(kinds)]

    def cell(kind, row):
        if kind != "y" and row > 0 and rng.random() < 0.1:
            return None
        return rng.gauss(0, 1) * 10 ** rng.randint(-9, 9) if kind == "n" else rng.choice(WORDS)

    return header, [[cell(kind, row) for kind in kinds] for row in range(rng.randint(15, 30))]


class Nearest:
    """A user's method: only `fit`, which returns nothing, and `predict`."""

    def fit(self, X, Y):
        self.X, self.Y = X, Y

    def predict(self, X):
        return self.Y[textbook.neighbors(self.X, 1, X)[:, 0]].tolist()
