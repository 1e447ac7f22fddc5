"""All that a portfolio keeps from one close to the next."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from chinchilla_xl.core.close.entries import Entry


class Records(NamedTuple):
    # A row of APPROVAL_COLUMNS for each request that is approved.
    approval: Sequence[Mapping[str, Any]] = ()
    journal: Sequence[Entry] = ()
    # A day in the last closed month, as Excel counts days, or NaN.
    closed_through: float = math.nan
    # The map and the answers that the importer of bills remembers.
    answers: Mapping[str, str] = {}
