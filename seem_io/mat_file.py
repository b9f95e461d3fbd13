"""MATLAB files, as the papers' authors distribute them."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from seem_io.table import Table, is_whole


class _Matrices(NamedTuple):
    X: Array
    Y: Array
    folds: list[tuple[Array, Array]]
    is_scaled: bool


@dataclass(frozen=True)
class MatTable(Table):
    """Its columns are arrays of numbers, and its rows have no lines."""

    targets: list[str]

    is_written = False

    def own_targets(self) -> list[str]:
        return self.targets

    def typed_labels(self, Y: Array, targets: list[str]) -> Array:
        return Y.astype(np.int64) if all(map(is_whole, np.unique(Y))) else Y

    def kind(self, name: str) -> str:
        return "number"

    def cells(self, name: str, rows: Array) -> list[str]:
        numbers = self.floats(name, rows).tolist()
        return ["" if np.isnan(x) else repr(x).removesuffix(".0") for x in numbers]

    def floats(self, name: str, rows: Array) -> Array:
        return self.columns[name][rows]


def read_mat(path: Path) -> MatTable:
    """The features are named x1, x2, ... and the targets y1, y2, ..."""
    try:
        from scipy.io import loadmat
    except ImportError:
        raise ValueError("reading a .mat file needs SciPy: pip install scipy") from None

    with path.open("rb") as file, warnings.catch_warnings():
        # SciPy 1.18 warns that it will return another kind of sparse matrix. We take either.
        warnings.filterwarnings("ignore", ".*spmatrix")
        try:
            mat = loadmat(file)
            is_a_split = "X_train" in mat and "data" not in mat
            X, Y, folds, scaled = _one_split(mat) if is_a_split else _palm(mat)
        except MemoryError:
            raise
        except Exception as error:  # SciPy raises many kinds on a damaged file
            raise ValueError(
                f"not a PALM file ({error!r}); save it with -v7, holding data.norm and target, "
                "or X_train, y_train, X_test and y_test"
            ) from None
    if X.ndim != 2 or Y.ndim != 2 or len(X) != len(Y) or not X.size:
        raise ValueError(f"the features are {X.shape} and labels {Y.shape}; the rows must match")
    for i, (train, test) in enumerate(folds, 1):
        in_range = np.isin(np.concatenate([train, test]), np.arange(len(X))).all()
        if not in_range or np.isin(test, train).any():
            raise ValueError(
                f"idx_folds{{{i}}} must split the rows 1 to {len(X)}, with none on both sides"
            )
    features = {f"x{j}": x for j, x in enumerate(X.T, 1)}
    targets = {f"y{j}": y for j, y in enumerate(Y.T, 1)}
    row_numbers = np.arange(len(X)) + 1
    return MatTable(features | targets, row_numbers, list(targets), folds=folds, is_scaled=scaled)


def _palm(mat: dict[str, Any]) -> _Matrices:
    """A file of the authors' collection. One that is only to be predicted needs no `target`."""
    X = _dense(mat["data"]["norm"].item())
    Y = _dense(mat.get("target", X[:, :0]))
    folds = []
    for cell in np.ravel(mat.get("idx_folds", [])):
        fold = np.ravel(cell)[0]
        folds.append((_from_0(fold["train"]), _from_0(fold["test"])))
    return _Matrices(X, Y, folds, is_scaled=True)


def _from_0(rows: Array) -> Array:
    """MATLAB counts from 1."""
    return rows.ravel().astype(np.int64) - 1


def _one_split(mat: dict[str, Any]) -> _Matrices:
    """The sample that comes with the authors' code. It is scaled if it lies in [0, 1]."""
    names = "X_train", "y_train", "X_test", "y_test"
    X_train, Y_train, X_test, Y_test = (_dense(mat[name]) for name in names)
    m = len(X_train)
    if len(Y_train) != m:
        raise ValueError(f"X_train has {m} rows, but y_train has {len(Y_train)}")
    fold = np.arange(m), m + np.arange(len(X_test))
    outside = (X_train < 0) | (X_train > 1)
    X = np.vstack([X_train, X_test])
    Y = np.vstack([Y_train, Y_test])
    return _Matrices(X, Y, [fold], is_scaled=not outside.any())


def _dense(A: Any) -> Array:
    return np.asarray(A.toarray() if hasattr(A, "toarray") else A, float)
