"""Evaluation: the three metrics of Section 4.1.2, cross-validation and two significance tests."""

from __future__ import annotations

import copy
import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

__all__ = [
    "cross_validate",
    "exact_match",
    "hamming_score",
    "paired_t_test",
    "sub_exact_match",
    "wilcoxon",
]

_Fold = tuple[np.ndarray, np.ndarray]  # the training rows and the test rows


def hamming_score(Y_true: ArrayLike, Y_pred: ArrayLike) -> float:
    """The share of all labels that are right."""
    return float(1 - _wrong(Y_true, Y_pred).mean())


def exact_match(Y_true: ArrayLike, Y_pred: ArrayLike) -> float:
    """The share of rows that are right in every dimension."""
    return float((_wrong(Y_true, Y_pred).sum(axis=1) == 0).mean())


def sub_exact_match(Y_true: ArrayLike, Y_pred: ArrayLike) -> float:
    """The share of rows that are wrong in at most one dimension."""
    return float((_wrong(Y_true, Y_pred).sum(axis=1) <= 1).mean())


_METRICS = {metric.__name__: metric for metric in (hamming_score, exact_match, sub_exact_match)}


def _wrong(Y_true: ArrayLike, Y_pred: ArrayLike) -> np.ndarray:
    true, predicted = np.asarray(Y_true, object), np.asarray(Y_pred, object)
    if true.shape != predicted.shape:
        raise ValueError(f"Y_true has shape {true.shape}, but Y_pred has shape {predicted.shape}")
    if true.ndim not in (1, 2) or not true.size:
        raise ValueError(f"a score needs a table of labels, but the shape is {true.shape}")
    return (true != predicted).reshape(len(true), -1)


def cross_validate(
    model: Any, X: Any, Y: Any, folds: int | Iterable[_Fold] = 10, seed: int = 0
) -> dict[str, list[float]]:
    """Each metric's value on each fold, from a fresh copy of the model.

    `folds` is a count, for rows shuffled with `seed`, or pairs of training and test indices.
    """
    if len(X) != len(Y):
        raise ValueError(f"X has {len(X)} rows, but Y has {len(Y)}")
    scores: dict[str, list[float]] = {name: [] for name in _METRICS}
    for train, test in folds if isinstance(folds, Iterable) else _k_fold(len(X), folds, seed):
        fitted = copy.deepcopy(model)
        fitted.fit(_rows(X, train), _rows(Y, train))
        predicted = fitted.predict(_rows(X, test))
        for name, metric in _METRICS.items():
            scores[name].append(metric(_rows(Y, test), predicted))
    return scores


def _rows(table: Any, rows: np.ndarray) -> Any:
    """Some rows of a frame, an array or a list, with no label changed in type."""
    if hasattr(table, "iloc"):
        return table.iloc[rows]
    return table[rows] if isinstance(table, np.ndarray) else [table[i] for i in rows]


def _k_fold(m: int, folds: int, seed: int) -> list[_Fold]:
    if not (isinstance(folds, numbers.Integral) and 2 <= folds <= m):
        raise ValueError(f"cannot split {m} rows into {folds} folds; use from 2 to one per row")
    fold = np.random.default_rng(seed).permutation(m) % folds
    return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in range(folds)]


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
    """The two-sided p-value of the signed-ranks test, equal pairs left out; 1 if all are equal.

    As in SciPy, it is exact up to 50 pairs, or 13 if there are ties, and normal beyond.
    """
    difference = _differences(a, b, at_least=1)
    ranks = _signed_ranks(difference)
    if not len(ranks):
        return 1.0
    tied = len(np.unique(abs(ranks))) < len(difference)
    if len(difference) > (13 if tied else 50):
        return math.erfc(abs(ranks.sum()) / math.sqrt(2 * (ranks**2).sum()))
    chance = np.ones(1)  # of each doubled sum of the positive ranks, if the signs are random
    for rank in (2 * abs(ranks)).astype(int):
        chance = (np.pad(chance, (0, rank)) + np.pad(chance, (rank, 0))) / 2
    smaller_sum = int(abs(ranks).sum() - abs(ranks.sum()))
    return min(1.0, 2 * float(chance[: smaller_sum + 1].sum()))


def _signed_ranks(difference: np.ndarray) -> np.ndarray:
    """The ranks of the nonzero differences by size, ties sharing their mean, with their signs."""
    difference = difference[difference != 0]
    _, place, count = np.unique(abs(difference), return_inverse=True, return_counts=True)
    return np.sign(difference) * (count.cumsum() - (count - 1) / 2)[place]


def _differences(a: ArrayLike, b: ArrayLike, at_least: int) -> np.ndarray:
    a, b = np.asarray(a, float), np.asarray(b, float)
    if a.shape != b.shape or a.ndim != 1 or len(a) < at_least or not np.isfinite([a, b]).all():
        raise ValueError(
            f"the test needs two equally long lists of {at_least} or more finite scores"
        )
    return a - b
