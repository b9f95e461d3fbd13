"""What each target loses when a column is shuffled among the test rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy import ndarray as Array

from metrics import Trial, in_order, rows_of
from seem import is_arrow_table
from seem_report.sources import Encoded, Source

_SHUFFLED_ROWS = 5000  # for each column, in all the folds: an importance is then good to about .01
_MOST_SHUFFLES = 10  # of one row: after that, the few rows limit the precision

Losses = dict[str, dict[str, float]]  # by feature and target


class Importance:
    """Adds up, fold by fold, the right answers that each class loses to each shuffled column.

    It samples the test rows, rare classes more often, and weighs each by the rows it stands for.
    """

    def __init__(self, source: Source, tested: Array) -> None:
        """`tested` is the test rows of every fold. One fold may have too few to shuffle among."""
        self.source = source
        self.tested = tested
        self.rng = np.random.default_rng(0)
        self.codes = source.codes.T
        self.class_sizes = [np.bincount(y[tested], minlength=y.max() + 1) for y in self.codes]
        d = len(source.feature_names)
        self.seen = [np.zeros(len(sizes)) for sizes in self.class_sizes]  # each (K_j,)
        self.lost = [np.zeros((d, len(sizes))) for sizes in self.class_sizes]  # each (d, K_j)

    def add(self, trial: Trial) -> None:
        rows, weight = self._sample(trial.test)
        truth = self.source.Y[rows].astype(object)
        answers = self._answers(trial.model, rows, self.rng.choice(self.tested, len(rows)))
        right_before = (next(answers) == truth).astype(float)
        classes = [y[rows] for y in self.codes]
        for y, seen in zip(classes, self.seen, strict=True):
            seen += np.bincount(y, weight, len(seen))
        for feature, Y_hat in enumerate(answers):
            losses = weight[:, None] * (right_before - (Y_hat == truth))  # (n, q)
            for y, loss, lost in zip(classes, losses.T, self.lost, strict=True):
                lost[feature] += np.bincount(y, loss, lost.shape[1])

    def in_accuracy(self) -> Losses:
        pairs = zip(self.lost, self.seen, strict=True)
        return self._named([lost.sum(axis=1) / seen.sum() for lost, seen in pairs])

    def in_balanced_accuracy(self) -> Losses:
        losses = []
        for lost, seen in zip(self.lost, self.seen, strict=True):
            recall_lost = lost[:, seen > 0] / seen[seen > 0]  # (d, classes)
            losses.append(recall_lost.mean(axis=1))
        return self._named(losses)

    def _named(self, by_target: list[Array]) -> Losses:
        by_feature = np.transpose(by_target).tolist()
        return {
            feature: dict(zip(self.source.target_names, losses, strict=True))
            for feature, losses in zip(self.source.feature_names, by_feature, strict=True)
        }

    def _sample(self, test: Array) -> tuple[Array, Array]:
        """Some test rows, and their weights. Half the draws go evenly by row, and half by class."""
        shuffles = min(_SHUFFLED_ROWS / len(self.tested), _MOST_SHUFFLES)
        n = int(np.ceil(shuffles * len(test)))
        test = self.rng.permutation(test)
        pairs = zip(self.codes, self.class_sizes, strict=True)
        rarity = sum(1 / sizes[y[test]] for y, sizes in pairs)
        chance = (1 / len(test) + rarity / np.sum(rarity)) / 2
        evenly_spaced = (np.arange(n) + 0.5) / n
        drawn = chance.cumsum().searchsorted(evenly_spaced)
        return test[drawn], 1 / (n * chance[drawn])

    def _answers(self, model: Any, rows: Array, donors: Array) -> Iterator[Array]:
        """For the rows as they are; and then with each feature in turn taken from the donors."""
        X = rows_of(self.source.X, rows)
        X_of_donors = rows_of(self.source.X, donors)
        feature_of = np.arange(X.shape[1])
        if isinstance(model, Encoded):  # encode once, and not again for each feature
            X = model.encoding.of(X)
            X_of_donors = model.encoding.of(X_of_donors)
            feature_of = model.encoding.feature_of
            model = model.model
        for feature in [None, *range(len(self.source.feature_names))]:
            mixed = _with_columns(X, X_of_donors, np.flatnonzero(feature_of == feature))
            yield in_order(model.predict(mixed), self.source.answer_names)


def _with_columns(X: Any, other: Any, columns: Array) -> Any:
    """A copy of an array or a frame, with those columns from the other."""
    if isinstance(X, np.ndarray):
        mixed = X.copy()
        mixed[:, columns] = other[:, columns]
        return mixed
    if is_arrow_table(X):
        for j in columns.tolist():
            X = X.set_column(j, X.field(j), other.column(j))
        return X
    names = [X.columns[j] for j in columns]
    if not hasattr(X, "iloc"):  # polars
        return X.with_columns([other[name] for name in names])
    frame = X.copy()
    for name in names:
        frame[name] = other[name].array
    return frame
