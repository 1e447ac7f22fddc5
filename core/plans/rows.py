"""Figures as plain Python values, ready for JSON."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from chinchilla_xl.core.tracing.cases import case
from chinchilla_xl.core.tracing.dates import LAST_DATE, calendar_date

Row: TypeAlias = dict[str, Any]


def _plain(name: str, value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic | np.ndarray) else value
    if not isinstance(value, float):
        return value
    if name in ("start", "end") or (name.endswith("_date") and not name.endswith("_to_date")):
        return calendar_date(value).isoformat() if value < LAST_DATE else None
    return value if math.isfinite(value) else None


def plain_row(figures: Mapping[str, Any]) -> Row:
    """None stands for what does not apply, and dates are ISO text."""
    return {name: _plain(name, value) for name, value in figures.items()}


def rows_of(names: Iterable[Any], figures: Mapping[str, Any], key: str = "name") -> list[Row]:
    """A row for each case. A costing among the figures gives its own."""
    flat: dict[str, Any] = {}
    for name, figure in figures.items():
        flat |= figure if isinstance(figure, dict) else {name: figure}
    return [
        {key: label, **plain_row({name: case(figure, place) for name, figure in flat.items()})}
        for place, label in enumerate(names)
    ]
