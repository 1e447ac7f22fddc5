"""Turn a large frame into text quickly: each different value of a column is formatted once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

_CHUNK = 25_000


def formatted_rows(frame: pd.DataFrame, formats: Sequence[Callable[[Any], str]]) -> Iterator[Iterator[tuple[str, ...]]]:
    """Rows of text, a chunk at a time. A missing value reaches its format as empty text."""
    for first in range(0, len(frame), _CHUNK):
        columns = []
        for (_, column), format_cell in zip(frame.iloc[first : first + _CHUNK].items(), formats, strict=True):
            places, values = pd.factorize(column.to_numpy())
            # factorize gives a missing value the place -1.
            texts = [*map(format_cell, values.tolist()), format_cell("")]
            columns.append(np.fromiter(texts, object, len(texts))[places].tolist())
        yield zip(*columns, strict=True)
