"""A table's months, a block of rows at a time. They are too many to work out at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.finance.calendar import Timeline
from chinchilla_xl.core.finance.contracts import Terms
from chinchilla_xl.core.finance.drivers import Drivers
from chinchilla_xl.core.tracing.cases import case
from chinchilla_xl.core.tracing.formula import always
from chinchilla_xl.core.tracing.periods import once_if_same

# Rows times periods. This many stay in the processor's cache.
_CELLS_AT_ONCE = 60_000
# NumPy copies any row that is shorter than its buffer, which halves its speed.
_BUFFER = 256


class Block(NamedTuple):
    """What the monthly model takes of one plan, or of some rows."""

    drivers: Drivers
    timeline: Timeline
    contracts: tuple[Terms, ...]
    # The days that decide which periods each row needs.
    days: Any = 0.0

    @property
    def is_table(self) -> bool:
        """Only a single plan has figures that are typed by month."""
        return not (self.timeline.by_month or self.timeline.calendar) and _rows(self) > 1


def _rows(record: Any) -> int:
    if isinstance(record, tuple):
        return max(map(_rows, record), default=0)
    return record.shape[-1] if isinstance(record, np.ndarray) and record.ndim else 0


def _picked(record: Any, rows: Any) -> Any:
    """These rows, with one number for any figure that they share."""
    if not isinstance(record, tuple):
        return once_if_same(case(record, rows)) if isinstance(record, np.ndarray) else record
    fields = [_picked(field, rows) for field in record]
    return record._make(fields) if hasattr(record, "_make") else tuple(fields)


def _alike(periods: Any, traits: Sequence[Any]) -> Iterator[Any]:
    """The places of each block's rows. They share their traits, and have about as many periods."""
    if len(periods) * periods.max() <= _CELLS_AT_ONCE:
        yield slice(None)
        return
    kinds = sum((trait * 2**place for place, trait in enumerate(traits)), np.zeros(len(periods), int))
    for kind in np.flatnonzero(np.bincount(kinds)):
        rows = np.flatnonzero(kinds == kind)
        rows = rows[np.argsort(periods[rows].astype(np.int16), kind="stable")]
        yield from np.array_split(rows, min(math.ceil(periods[rows].sum() / _CELLS_AT_ONCE), len(rows)))


@np.errstate(all="ignore")
def in_blocks(compute: Callable[[Block], dict[str, Any]], table: Block, periods: Any, *traits: Any) -> dict[str, Any]:
    """`periods` is how many each row needs. Rows that have none of a trait are spared some work together."""
    np.setbufsize(_BUFFER)
    count, found = _rows(table), {}
    traits += tuple(each.gpus > 0 for each in table.contracts)
    for rows in _alike(np.broadcast_to(periods, count), traits):
        block = _picked(table, rows)
        signed = tuple(each for each in block.contracts if not always(each.gpus, 0))
        for name, figure in compute(block._replace(contracts=signed)).items():
            if name not in found:
                found[name] = np.empty(count)
            found[name][rows] = figure
    return found
