"""Turn long columns into text quickly."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
import orjson
import pandas as pd

Columns: TypeAlias = Mapping[str, Any]


def formatted(column: Any, format_cell: Callable[[Any], Any]) -> list[Any]:
    """Each different value is formatted once. A missing value reaches the format as empty text."""
    if len(column) > 1 and column.strides == (0,):
        return formatted(column[:1], format_cell) * len(column)
    places, values = pd.factorize(column)
    # factorize gives a missing value the place -1.
    texts = [*map(format_cell, values.tolist()), format_cell("")]
    cells: list[Any] = np.fromiter(texts, object, len(texts))[places].tolist()
    return cells


def numbers_text(numbers: Any) -> bytes:
    """As a JSON list, where NaN is null. orjson writes exact numbers twenty times as fast as repr does."""
    return orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)
