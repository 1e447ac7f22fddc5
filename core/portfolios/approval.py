"""A portfolio's approval: for each request by its name, its money, design and hours, frozen and not rounded."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import about, quoted
from chinchilla_xl.core.inputs.assumptions import MOST_MONEY, MOST_TOKENS
from chinchilla_xl.core.inputs.definition import Input, named
from chinchilla_xl.core.inputs.reading import read_amount
from chinchilla_xl.core.portfolios.journal import as_pattern
from chinchilla_xl.core.tracing.display import join
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import if_error, index, match


class Frozen(NamedTuple):
    """Each figure has a value for each request, and is NaN for one that the approval lacks."""

    approved: Any = math.nan
    # Of the model that it trains. NaN if it trains none.
    params: Any = math.nan
    tokens: Any = math.nan
    gpus: Any = math.nan
    # Of its design's cost. It is under 1 only if a fixed design did not fit.
    share: Any = math.nan
    # In the budget period.
    hours: Any = math.nan


APPROVAL_COLUMNS = named(
    name=Input("Project", Unit.TEXT, ""),
    approved=Input("Approved", Unit.MONEY, "", 0, MOST_MONEY),
    params=Input("Size", Unit.PARAMS, "", 0, MOST_TOKENS),
    tokens=Input("Tokens", Unit.TOKENS, "", 0, MOST_TOKENS),
    gpus=Input("Cluster size", Unit.GPUS, "", 0, MOST_TOKENS),
    share=Input("Share of its design that is funded", Unit.SHARE, "", 0, 1),
    hours=Input("Approved hours", Unit.HOURS, "", 0, MOST_TOKENS),
)


def read_approval(row: Mapping[str, object]) -> dict[str, Any]:
    """One row, as it was typed or pasted."""
    with about(f"The approval of {quoted(row['name'])}"):
        figures = {name: read_amount(row.get(name), APPROVAL_COLUMNS[name])[0] for name in Frozen._fields}
    return {"name": str(join(row["name"])), **figures}


def _whole(frozen: Frozen) -> Frozen:
    """Half a design is none."""
    has_design = np.isfinite(frozen.params) & np.isfinite(frozen.tokens)
    return frozen._replace(
        params=step("Approved size", where(has_design, frozen.params, math.nan), Unit.PARAMS),
        tokens=step("Approved tokens", where(has_design, frozen.tokens, math.nan), Unit.TOKENS),
    )


def frozen_in(rows: Sequence[Mapping[str, Any]], names: Sequence[str]) -> Frozen:
    """The first row with a request's name is its own, whatever the case."""
    by_name = {row["name"].lower(): row for row in reversed(rows)}
    own = [by_name.get(name.lower(), {}) for name in names]
    return _whole(Frozen._make(np.array([row.get(field, math.nan) for row in own], float) for field in Frozen._fields))


def frozen_in_cells(ranges: Mapping[str, Formula], names: Formula, in_use: Formula) -> Frozen:
    """The same, from each column's range."""
    with section("Each request's approval", in_use):
        place = step("Its row", if_error(match(as_pattern(names), ranges["name"]), ""), Unit.COUNT)
        figures = (
            step(spec.label, otherwise(index(ranges[name], place), math.nan), spec.unit)
            for name, spec in APPROVAL_COLUMNS.items()
            if name in Frozen._fields
        )
        return _whole(Frozen._make(figures))
