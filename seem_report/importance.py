"""What each target loses when a column is shuffled."""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array

from metrics import rows_of
from seem_report.sources import Fitted, Source

_SHUFFLED_ROWS = 5000  # for each column, in all the folds: an importance is then good to about .01
_MOST_SHUFFLES = 10  # of one row: after that, the few rows limit the precision


def importance_in_fold(
    fitted: Fitted, source: Source, test: Array, tested: Array, rng: np.random.Generator
) -> Array:
    """(features, targets): the accuracy lost on one fold's test rows when a column is shuffled.

    The shuffled cells come from the test rows of every fold, as one fold may have too few.
    """
    shuffles = min(_SHUFFLED_ROWS / len(tested), _MOST_SHUFFLES)  # below 1, it is a sample
    n = int(np.ceil(shuffles * len(test)))
    rows = np.resize(rng.permutation(test), n)  # round and round
    cells = rows_of(source.cells, rows)
    truth = source.Y[rows].astype(object)
    accuracy = (fitted.predict(cells) == truth).mean(axis=0)
    losses = []
    for j in range(len(source.feature_names)):
        shuffled = cells.copy()
        donors = rng.choice(tested, n)
        if isinstance(cells, np.ndarray):
            shuffled[:, j] = source.cells[donors, j]
        else:
            shuffled[cells.columns[j]] = source.cells.iloc[donors, j].array
        losses.append(accuracy - (fitted.predict(shuffled) == truth).mean(axis=0))
    return np.array(losses)
