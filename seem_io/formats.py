"""Which reader a file gets."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from seem_io.amounts import Marks
from seem_io.arff_file import mulan_file, read_arff
from seem_io.columns import STORED_BEFORE_0_7, Columns
from seem_io.csv_file import read_csv
from seem_io.frame import read_frame
from seem_io.header import Expected
from seem_io.mat_file import read_mat
from seem_io.table import Table


class Reading(NamedTuple):
    """How to read a file. Users store these, so a field's default is what older releases did."""

    encoding: str
    missing: list[str] | None  # the user's words for a gap, in place of the format's
    header: int | None = None
    blank: str | None = None  # the class of a missing label
    labelled_only: bool = False
    twins: Collection[str] = ()  # the names that the training file used twice
    trained_on: str = STORED_BEFORE_0_7  # or "file" or "frame"
    dash_is_minus: bool = True  # in "10,-": a model from before 0.7.0 has learnt minus ten
    reads_limits: bool = False  # "<1" as 1: a model from before 0.8.0 has learnt a gap

    def open(self, source: Any, expected: Expected, every_row: bool = False) -> Columns:
        """The source's columns. The names that are expected help to find a header.

        every_row  keep a row whose cells are all empty, since it is owed an answer
        """
        table: Table
        if not isinstance(source, Path):
            table = read_frame(source)
        elif source.suffix.lower() == ".mat":
            table = read_mat(source)
        elif source.suffix.lower() == ".arff":
            table = read_arff(source, self.encoding)
        else:
            table = read_csv(source, self.encoding, expected, self.missing, self.header, every_row)
        if not len(table) and not every_row:
            raise ValueError("there are no rows")
        return Columns(table, np.arange(len(table)), self.missing, Marks(table))


def as_source(source: Any) -> Any:
    """A Path, unless the rows are in memory."""
    return Path(source) if isinstance(source, str | os.PathLike) else source


def inputs_of(path: Any) -> list[Path]:
    """The files that reading this source may open, in full."""
    if not isinstance(path, Path):
        return []
    paths = [path]
    if path.suffix.lower() == ".arff" and (xml := mulan_file(path)):
        paths.append(xml)
    return [Path(os.path.realpath(own)) for own in paths]
