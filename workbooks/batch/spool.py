"""A report's pieces, set aside in a file until the summary that stands before them is known."""

from __future__ import annotations

import pickle
from collections.abc import Iterator
from typing import IO

import numpy as np

from chinchilla_xl.workbooks.batch.report import Report
from chinchilla_xl.workbooks.batch.rows import Columns


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        """The file must be a temporary one of our own, since it is unpickled."""
        self._file = file
        self._counts: list[int] = []

    def kept(self, piece: Report) -> Report:
        """A column that is the same throughout takes one cell."""
        columns = {name: column[:1] if column.strides == (0,) else column for name, column in piece.columns.items()}
        pickle.dump(columns, self._file, pickle.HIGHEST_PROTOCOL)
        self._counts.append(len(piece.table.rows))
        return piece

    def between(self, first: int, end: int) -> Iterator[Columns]:
        """The rows from `first` up to `end`, a piece at a time."""
        self._file.seek(0)
        for count in self._counts:
            rows = slice(max(first, 0), max(end, 0))
            yield {name: np.broadcast_to(column, count)[rows] for name, column in pickle.load(self._file).items()}
            first, end = first - count, end - count
