"""Numeric features that scaling by range would spoil."""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array

from seem_io.columns import Columns
from seem_io.features import Features

_RANKED = "scaled by rank, since far-out cells would flatten the rest: {}; see --missing, --scale"
_FLAT = "far-out cells flatten the rest of {}; correct them, or leave out --scale range"
_CONSTANT = "{} is almost constant; if only rounding varies it, --drop it"
_BULK = 0.9  # the share of a column's values that shows its usual range
_FLATTENED = 50  # far-out cells squeeze that range by this factor, or more
_ROUNDING = 1e-6  # of a sum in float32


def features_to_rank(file: Columns, features: Features, scale: str | None) -> set[str]:
    """Those that far-out cells would flatten, unless a scale was chosen. Odd ones get a note."""
    ranked = set()
    for (name, categories), x in zip(features.values.items(), features.cells.T, strict=True):
        values = np.unique(x[~np.isnan(x)])
        if categories or len(values) < 2:
            continue
        if np.ptp(values) < min(1, _ROUNDING * abs(values).max()):
            file.table.notes.add(_CONSTANT, repr(name))
        elif scale in (None, "range") and (far := _far_out(values)) is not None:
            instance = f"{name!r} ({far:g} in {file.place(x == far)})"
            file.table.notes.add(_FLAT if scale else _RANKED, instance)
            if scale is None:
                ranked.add(name)
    return ranked


def _far_out(values: Array) -> float | None:
    """The first or last of these sorted values, if it flattens the bulk of them."""
    n = len(values)
    bulk = max(2, min(n - 2, int(_BULK * n)))
    ranges = values[bulk - 1 :] - values[: n - bulk + 1]  # of each run of that many values
    if ranges.min() * _FLATTENED >= np.ptp(values):
        return None
    bulk_is_high = values[ranges.argmin()] - values[0] > np.ptp(values) / 2
    return values[0] if bulk_is_high else values[-1]
