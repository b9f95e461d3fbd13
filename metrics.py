"""Evaluation: the three metrics of Section 4.1.2, cross-validation and two significance tests."""

import importlib
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array
from numpy.typing import ArrayLike

from seem import (
    BadRow,
    arrow_columns,
    as_labels,
    check_predicts,
    check_trainable,
    codes_of,
    column_names,
    distinct_labels,
    how_columns_differ,
    is_arrow_table,
    labels_match,
    unfitted,
)
from seem_folds import FOLDS, Split, each_fold

__all__ = [
    "cross_validate",
    "exact_match",
    "hamming_score",
    "paired_t_test",
    "sub_exact_match",
    "target_scores",
    "wilcoxon",
]

_ROUNDING = 1e-12  # scores that differ by less than this share are equal but for rounding
_EXACT = 50  # the most pairs for which Wilcoxon's test is exact, as in SciPy
_EXACT_WITH_TIES = 13  # and the most if some are tied


# -------------------------------------------------------------------------------------- Metrics


def hamming_score(Y_true: ArrayLike, Y_pred: ArrayLike) -> float:
    """The share of all labels that are right."""
    return float(1 - _wrong(Y_true, Y_pred).mean())


def exact_match(Y_true: ArrayLike, Y_pred: ArrayLike) -> float:
    """The share of rows that are right in every dimension."""
    return float((_wrong(Y_true, Y_pred).sum(axis=1) == 0).mean())


def sub_exact_match(Y_true: ArrayLike, Y_pred: ArrayLike) -> float:
    """The share of rows that are wrong in at most one dimension."""
    return float((_wrong(Y_true, Y_pred).sum(axis=1) <= 1).mean())


METRICS = {metric.__name__: metric for metric in (hamming_score, exact_match, sub_exact_match)}


def target_scores(Y_true: ArrayLike, Y_pred: ArrayLike) -> dict[str, list[float]]:
    """Each target's accuracy, and its balanced accuracy: the mean over its true classes."""
    right = ~_wrong(Y_true, Y_pred)
    true = as_labels(Y_true).reshape(right.shape)
    balanced = []
    for y, is_right in zip(true.T, right.T, strict=True):
        codes = codes_of(y.tolist())
        recalls = np.bincount(codes, weights=is_right) / np.bincount(codes)
        balanced.append(float(recalls.mean()))
    return {"accuracy": right.mean(axis=0).tolist(), "balanced_accuracy": balanced}


def _wrong(Y_true: Any, Y_pred: Any) -> Array:
    """(n, q): where the labels differ, once it is sure that they can be compared."""
    predicted = as_labels(Y_pred, "Y_pred")
    names = column_names(Y_pred)
    classes = distinct_labels("Y_pred", predicted, names)
    return ~labels_match("Y_true", Y_true, predicted, names, classes)


# ----------------------------------------------------------------------------- Cross-validation


def cross_validate(
    model: Any,
    X: Any,
    Y: Any,
    folds: Any = FOLDS,
    seed: int = 0,
    *,
    groups: ArrayLike | None = None,
    shuffle: bool = True,
) -> dict[str, list[float]]:
    """Each metric's value on each fold, from a fresh copy of the model.

    folds    a count; or a scikit-learn splitter; or (train, test) pairs of indices or masks
    groups   a value for each row. Rows that share one are in one fold; a splitter is given them
    shuffle  with a count, whether the rows are shuffled with `seed`, or cut into runs
    """
    check_trainable("model", model)
    pairs = each_fold(folds, X, Y, seed, groups, shuffle)
    scores: dict[str, list[float]] = {name: [] for name in METRICS}
    for trial in trials(model, X, Y, pairs, column_names(Y)):
        for name, score in trial.scores.items():
            scores[name].append(score)
        del trial  # or its model would be held while the next is fitted
    return scores


class Trial(NamedTuple):
    """A model on one fold."""

    model: Any  # fitted on the training rows
    test: Array
    Y_hat: Array  # its labels for the test rows
    seconds: float  # to fit and to predict
    scores: dict[str, float]


def trials(model: Any, X: Any, Y: Any, folds: Iterable[Split], names: list[Any]) -> Iterator[Trial]:
    """The loop of cross-validation. The model gets rows of X and Y in the form that they have.

    If it answers with a frame, `names` gives the order of the columns.
    """
    labels = as_labels(Y).reshape(len(Y), -1)
    distinct_labels("Y", labels, names)  # a missing label is refused now, and not some folds on
    for train, test in folds:
        start = time.perf_counter()
        fitted = unfitted(model)
        with _numbered_as(train):
            fitted.fit(rows_of(X, train), rows_of(Y, train))
        check_predicts(fitted)
        with _numbered_as(test):
            Y_hat = in_order(fitted.predict(rows_of(X, test)), names)
            seconds = time.perf_counter() - start
            scores = {name: metric(labels[test], Y_hat) for name, metric in METRICS.items()}
        yield Trial(fitted, test, Y_hat, seconds, scores)


@contextmanager
def _numbered_as(rows: Array) -> Iterator[None]:
    """Let a refusal name a row by its number in X, and not in the fold."""
    try:
        yield
    except BadRow as refusal:
        if refusal.row >= len(rows):
            raise  # it is of some other table, which the model made
        row = rows[refusal.row]
        raise BadRow(str(refusal).replace(f"[{refusal.row}", f"[{row}", 1), row) from None


def in_order(answers: Any, names: list[Any]) -> Array:
    """A model's answers as an (n, q) array. The columns of a frame are matched by name."""
    Y_hat = as_labels(answers, "Y_pred").reshape(len(answers), -1)
    own = column_names(answers)
    if all(name == other or name not in names for name, other in zip(own, names, strict=False)):
        return Y_hat
    only_numbered = own == list(range(len(own)))  # as pandas does if it is given no names
    if only_numbered or set(own) != set(names):
        raise ValueError(f"the answers have other columns than Y: {how_columns_differ(own, names)}")
    return Y_hat[:, [own.index(name) for name in names]]


def rows_of(table: Any, rows: Array) -> Any:
    """Some rows of a frame, an array or a list, with no label changed in type."""
    if hasattr(table, "iloc"):
        return table.iloc[rows]
    if is_arrow_table(table):
        return _rows_of_arrow(table, rows)
    if hasattr(table, "to_pylist"):
        return _cells_of_arrow(table, rows)
    if hasattr(table, "shape"):
        return table[rows]
    return [table[i] for i in rows]


def _rows_of_arrow(table: Any, rows: Array) -> Any:
    """As pyarrow's own table, whatever wraps this one, and without pandas' index."""
    pyarrow = importlib.import_module("pyarrow")  # the table is made of it, so it is there
    columns = [_cells_of_arrow(column, rows) for _, column in arrow_columns(table)]
    return pyarrow.table(columns, column_names(table), metadata=table.schema.metadata)


def _cells_of_arrow(column: Any, rows: Array) -> Any:
    try:
        return column.take(rows)
    except NotImplementedError:  # as for string_view, which is the text of polars
        cells = rows_of(column.to_pylist(), rows)
        return importlib.import_module("pyarrow").array(cells, column.type)


# --------------------------------------------------------------------------------- Significance


def paired_t_test(a: ArrayLike, b: ArrayLike) -> float:
    """The two-sided p-value that paired scores have the same mean; 1 if they are identical."""
    difference = _differences(a, b, at_least=2)
    if not difference.any():
        return 1.0
    df = len(difference) - 1
    # For whole degrees of freedom, P(|T| < t) is a finite series in theta = atan(t / sqrt(df)).
    theta = math.atan2(abs(difference.mean()), difference.std())
    series, term = 0.0, math.sin(theta) * math.cos(theta) ** (df % 2)
    for i in range(df % 2, df - 1, 2):
        series += term
        term *= math.cos(theta) ** 2 * (i + 1) / (i + 2)
    return max(0.0, 1 - (2 / math.pi * (theta + series) if df % 2 else series))


def wilcoxon(a: ArrayLike, b: ArrayLike) -> float:
    """The two-sided p-value of the signed-ranks test, equal pairs left out; 1 if all are equal."""
    ranks, n = signed_ranks(a, b), np.size(a)
    if not len(ranks):
        return 1.0
    tied = len(np.unique(abs(ranks))) < n
    if n > (_EXACT_WITH_TIES if tied else _EXACT):  # the normal approximation
        return math.erfc(abs(ranks.sum()) / math.sqrt(2 * (ranks**2).sum()))
    chance = np.ones(1)  # of each doubled sum of the positive ranks, if the signs are random
    for rank in (2 * abs(ranks)).astype(int):
        chance = (np.pad(chance, (0, rank)) + np.pad(chance, (rank, 0))) / 2
    smaller_sum = int(abs(ranks).sum() - abs(ranks.sum()))
    return min(1.0, 2 * float(chance[: smaller_sum + 1].sum()))


def signed_ranks(a: ArrayLike, b: ArrayLike) -> Array:
    """The ranks of the nonzero differences by size, with their signs."""
    difference = _differences(a, b, at_least=1)
    difference = difference[difference != 0]
    return np.sign(difference) * ranks_of(abs(difference))


def ranks_of(values: ArrayLike) -> Array:
    """From 1 for the smallest. Equal values share their mean rank."""
    _, place, count = np.unique(values, return_inverse=True, return_counts=True)
    return (count.cumsum() - (count - 1) / 2)[place]


def _differences(a: ArrayLike, b: ArrayLike, at_least: int) -> Array:
    """a - b, with sizes that only rounding parts from zero or from each other made equal."""
    a, b = np.asarray(a, float), np.asarray(b, float)
    if a.shape != b.shape or a.ndim != 1 or len(a) < at_least or not np.isfinite([a, b]).all():
        raise ValueError(
            f"the test needs two equally long lists of {at_least} or more finite scores"
        )
    sizes = np.sort(np.r_[0, abs(a - b)])
    sizes = sizes[np.diff(sizes, prepend=-np.inf) > _ROUNDING * np.abs([a, b]).max()]
    return np.sign(a - b) * sizes[sizes.searchsorted(abs(a - b), "right") - 1]
