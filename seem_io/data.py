"""What `load` returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray as Array

from seem_folds import FOLDS, Dealing, Folds, folds_of_rows
from seem_io.encoding import Encoding
from seem_io.features import Features
from seem_io.formats import Reading, inputs_of  # stored pickles look for `Reading` in this module
from seem_io.labels import labelled, read_labels_like
from seem_io.messages import about, counted, worded_for
from seem_io.new_rows import Encoder


@dataclass(repr=False, eq=False)
class Data(Features):
    """The labelled rows of a table. Users store these, so `__setstate__` fills new fields.

    `cells`, `labels`, `rows` and the folds cover a test file's rows too. `X` and `Y` do not.
    """

    path: Path  # for a frame, only a name for messages
    name: str
    inputs: list[Path]  # every file that was read, in full, so that no report replaces one
    labels: Array
    target_names: list[str]
    rows: Array  # each row's number in the file, from 1
    notes: list[str]
    reading: Reading
    seed: int
    dealing: Dealing
    made_folds: Folds | None = None  # None: ten, which are made when asked for
    test_rows: int = 0  # the last so many are from a test file

    def __getstate__(self) -> dict[str, Any]:
        """Paths are stored as text, since one system's kind of Path does not open on another."""
        return vars(self) | {"path": str(self.path), "inputs": list(map(str, self.inputs))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(forms={}, strays={}, rare_strays={}, most_values={}, ranked=set())
        self.holds_numbers = False  # before 0.9.0
        self.keeps_range = False  # before 0.10.0
        vars(self).update(state)
        self.path = Path(state["path"])
        self.inputs = list(map(Path, state["inputs"]))
        if "dealing" not in state:  # stored before 0.7.0
            was_shuffled = vars(self).pop("shuffle")
            self.dealing = Dealing.PLAIN if was_shuffled else Dealing.RUNS
            is_from_0_6 = not vars(self).pop("is_older", True)
            self.flags_gaps = is_from_0_6 or self.scale == "rank"
            self.ignores_case = is_from_0_6
        if "labels" not in state:  # stored before 0.5.0, when X and Y held the test rows too
            self.labels = vars(self).pop("Y")
            if "X" in state:
                self.X = state["X"][self._training_rows]

    @property
    def folding(self) -> Folds:
        """The folds, and how they were made. A file too short for ten can still be learnt from."""
        if self.made_folds is None:
            with about(self.path):
                self.made_folds = folds_of_rows(self.labels, FOLDS, self.seed, self.dealing)
        return self.made_folds

    @property
    def folds(self) -> list[Any]:
        return self.folding.pairs

    @property
    def only_fold(self) -> Any:
        """The training and test rows, if there is just one split; or None."""
        if self.made_folds is not None and len(self.made_folds.pairs) == 1:
            return self.made_folds.pairs[0]
        return None

    @cached_property
    def _training_rows(self) -> Any:
        return slice(None) if self.only_fold is None else self.only_fold[0]

    @cached_property
    def X(self) -> Array:
        return self._encoding.of(self.cells[self._training_rows])

    @property
    def Y(self) -> Array:
        return self.labels[self._training_rows]

    @property
    def test(self) -> tuple[Array, Array] | None:
        """The X and Y of the test rows, if there is just one split."""
        if self.only_fold is None:
            return None
        _, test = self.only_fold
        return self._encoding.of(self.cells[test]), self.labels[test]

    @property
    def feature_names(self) -> list[str]:
        return self._encoding.names

    @cached_property
    def encode(self) -> Encoder:
        """A function from new rows to their X, which can be stored without this data."""
        training = replace(self, cells=self.cells[self._training_rows])
        return Encoder(self.reading, training, self._encoding)

    @cached_property
    def _encoding(self) -> Encoding:
        return self.encoding_for(self.cells[self._training_rows])

    def encoding_for(self, cells: Array) -> Encoding:
        """Fitted on these rows alone."""
        return Encoding(replace(self, cells=cells))

    def with_test_rows(self, source: Any, nominal: list[str]) -> Data:
        """These rows followed by those of another file or frame, as one fold."""
        with about(source, "the test frame") as name:
            file, column_of = self.encode.open(source, self.target_names)
            targets = [column_of[own] for own in self.target_names]
            known = {}
            for own in self.encode.known:  # with the rare values too, so that copies can be seen
                known[column_of[own]] = self.features[own] or []
            for target, y in zip(targets, self.labels.T, strict=True):
                known[target] = np.unique(y).tolist()
            file = replace(file, nominal=[column_of[own] for own in nominal], known=known)
            file = labelled(file, targets, self.reading.blank, self.reading.labelled_only)
            labels = read_labels_like(file, targets)
            cells = self.encode.cells(file, column_of)
        notes = [f"in {name}, {worded_for(source, note)}" for note in file.table.notes]
        train = np.arange(len(self.labels))
        test = len(train) + np.arange(len(labels))
        return replace(
            self,
            inputs=self.inputs + inputs_of(source),
            cells=np.vstack([self.cells, cells]),
            labels=np.vstack([self.labels, labels]),
            rows=np.concatenate([self.rows, file.rows + 1]),
            notes=self.notes + notes,
            made_folds=Folds([(train, test)], "a test file"),
            test_rows=len(cells),
        )

    def summary(self) -> str:
        nominal = sum(values is not None for values in self.features.values())
        numeric = len(self.features) - nominal
        rows = len(self.labels) - self.test_rows
        targets = counted(len(self.target_names), "target")
        summary = f"{rows} rows, {numeric} numeric and {nominal} nominal features, {targets}"
        if self.test_rows:
            summary += f"; {self.test_rows} more rows from a test file"
        return summary

    def __repr__(self) -> str:
        return f"{self.name}: {self.summary()}"
