"""Evaluation: the three metrics of Section 4.1.2, cross-validation and two significance tests."""

from __future__ import annotations

import copy
import math
import numbers
from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

__all__ = [
    "cross_validate",
    "exact_match",
    "hamming_score",
    "paired_t_test",
    "sub_exact_match",
    "target_scores",
    "wilcoxon",
]

Fold = tuple[np.ndarray, np.ndarray]  # the training rows and the test rows
_ROUNDING = 1e-12  # scores that differ by less than this share are equal but for rounding
_EXACT = 50  # the most pairs for which Wilcoxon's test is exact, as in SciPy
_EXACT_WITH_TIES = 13  # and the most if some are tied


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
    true = _labels("Y_true", Y_true).reshape(right.shape)
    balanced = []
    for y, is_right in zip(true.T, right.T, strict=True):
        code = {label: c for c, label in enumerate(dict.fromkeys(y))}
        codes = np.fromiter(map(code.get, y), np.int64, len(y))
        recalls = np.bincount(codes, weights=is_right) / np.bincount(codes)
        balanced.append(float(recalls.mean()))
    return {"accuracy": right.mean(axis=0).tolist(), "balanced_accuracy": balanced}


def _wrong(Y_true: Any, Y_pred: Any) -> np.ndarray:
    """(n, q): where the labels differ, once it is sure that they can be compared."""
    true = _labels("Y_true", Y_true)
    predicted = _labels("Y_pred", Y_pred)
    if true.shape != predicted.shape:
        raise ValueError(f"Y_true has shape {true.shape}, but Y_pred has shape {predicted.shape}")
    a, b = (list(getattr(Y, "columns", [])) for Y in (Y_true, Y_pred))
    if any(name in b and name != other for name, other in zip(a, b, strict=False)):
        raise ValueError(f"Y_true has the columns {a}, but Y_pred has {b}; put them in one order")
    true = true.reshape(len(true), -1)
    predicted = predicted.reshape(true.shape)
    for j in range(true.shape[1]):
        column = repr((a or b)[j]) if a or b else str(j)
        if not _kinds("Y_true", true[:, j], column) & _kinds("Y_pred", predicted[:, j], column):
            raise ValueError(
                f"column {column} would compare text with numbers, such as {true[0, j]!r} with "
                f"{predicted[0, j]!r}; convert one side"
            )
    return true != predicted


def _check_dense(name: str, table: Any) -> None:
    if hasattr(table, "toarray"):
        raise ValueError(
            f"{name} is sparse; pass {name}.toarray(), or give its encoder sparse_output=False"
        )


def _labels(name: str, Y: Any) -> np.ndarray:
    _check_dense(name, Y)
    labels = np.array(Y.astype(object) if hasattr(Y, "astype") else Y, object)
    if labels.ndim not in (1, 2) or not labels.size or np.ndim(labels.flat[0]):
        raise ValueError(f"a score needs a table of labels, but {name} has shape {labels.shape}")
    if isinstance(Y, np.ma.MaskedArray):
        labels[np.ma.getmaskarray(Y)] = None
    return labels


def _kinds(name: str, y: np.ndarray, column: str) -> set[tuple[bool, bool]]:
    """Which of text, bytes and other values a column holds. None of them may be missing."""
    distinct = set(y)
    for label in distinct:
        if label is None or str(label == label) != "True":  # NaN, and pandas' NA and NaT
            i = [other is label for other in y].index(True)
            raise ValueError(f"{name}[{i}, {column}] is missing ({label}); leave that row out")
    return {(isinstance(label, str), isinstance(label, bytes)) for label in distinct}


class _Splitter(Protocol):
    def split(self, X: Any, Y: Any, /) -> Iterable[Any]: ...


def cross_validate(
    model: Any, X: Any, Y: Any, folds: int | Iterable[Fold] | _Splitter = 10, seed: int = 0
) -> dict[str, list[float]]:
    """Each metric's value on each fold, from a fresh copy of the model.

    `folds` is a count, for rows shuffled with `seed`; or a scikit-learn splitter; or (train, test)
    pairs of indices or masks.
    """
    _check_dense("X", X)
    if len(X) != len(_labels("Y", Y)):
        raise ValueError(f"X has {len(X)} rows, but Y has {len(Y)}")
    scores: dict[str, list[float]] = {name: [] for name in METRICS}
    for fold in _folds(folds, X, Y, seed):
        if not hasattr(fold, "__len__") or len(fold) != 2:
            raise ValueError("each fold must be a pair: its training rows, and its test rows")
        train, test = (_indices(rows, len(X)) for rows in fold)
        if hasattr(model, "__sklearn_clone__"):  # this copy forgets what the model had learnt
            fitted = model.__sklearn_clone__()
        else:
            fitted = copy.deepcopy(model)
        fitted.fit(rows_of(X, train), rows_of(Y, train))
        predicted = fitted.predict(rows_of(X, test))
        for name, metric in METRICS.items():
            scores[name].append(metric(rows_of(Y, test), predicted))
    return scores


def _folds(folds: Any, X: Any, Y: Any, seed: int) -> Iterable[Any]:
    if isinstance(folds, Iterable):
        return folds
    if hasattr(folds, "split"):
        return folds.split(X, Y)
    m = len(X)
    if not (isinstance(folds, numbers.Integral) and 2 <= int(folds) <= m):
        raise ValueError(f"cannot split {m} rows into {folds} folds; use from 2 to one per row")
    fold_of = np.random.default_rng(seed).permutation(m) % int(folds)
    return ((fold_of != number, fold_of == number) for number in range(folds))


def _indices(rows: Any, m: int) -> np.ndarray:
    """Row numbers from row numbers, a slice or a mask."""
    if not isinstance(rows, slice):
        rows = np.asarray(rows)
        if m > 2 and rows.shape == (m,) and set(rows.tolist()) <= {0, 1}:
            rows = rows.astype(bool)
    try:
        return np.arange(m)[rows]
    except IndexError as error:
        raise ValueError(f"a fold must be indices or a mask of the {m} rows ({error})") from None


def rows_of(table: Any, rows: np.ndarray) -> Any:
    """Some rows of a frame, an array or a list, with no label changed in type."""
    if hasattr(table, "iloc"):
        return table.iloc[rows]
    return table[rows] if isinstance(table, np.ndarray) else [table[i] for i in rows]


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


def signed_ranks(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """The ranks of the nonzero differences by size, ties sharing their mean, with their signs."""
    difference = _differences(a, b, at_least=1)
    difference = difference[difference != 0]
    _, place, count = np.unique(abs(difference), return_inverse=True, return_counts=True)
    return np.sign(difference) * (count.cumsum() - (count - 1) / 2)[place]


def _differences(a: ArrayLike, b: ArrayLike, at_least: int) -> np.ndarray:
    """a - b, with sizes that only rounding parts from zero or from each other made equal."""
    a, b = np.asarray(a, float), np.asarray(b, float)
    if a.shape != b.shape or a.ndim != 1 or len(a) < at_least or not np.isfinite([a, b]).all():
        raise ValueError(
            f"the test needs two equally long lists of {at_least} or more finite scores"
        )
    sizes = np.sort(np.r_[0, abs(a - b)])
    sizes = sizes[np.diff(sizes, prepend=-np.inf) > _ROUNDING * np.abs([a, b]).max()]
    return np.sign(a - b) * sizes[sizes.searchsorted(abs(a - b), "right") - 1]
