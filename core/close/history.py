"""A row for each approval and each close, and what has changed since the last."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from chinchilla_xl.core.close.approval import APPROVED_RESULTS, Approval, Heading
from chinchilla_xl.core.close.bridge import BRIDGE
from chinchilla_xl.core.close.forecast import Forecast
from chinchilla_xl.core.close.standing import Standing
from chinchilla_xl.core.finance.outcome import Outcome
from chinchilla_xl.core.tracing.cases import to_cents
from chinchilla_xl.core.tracing.columns import at_place, last_unlike
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

APPROVAL, CLOSE = "Approval", "Close"
HISTORY_COLUMNS = {
    "event": Heading("Event", Unit.TEXT),
    # The last closed day, or the start date if there is none.
    "as_of_date": Heading("As of", Unit.DATE),
    "budget_cash": APPROVED_RESULTS["budget_cash"],
    "total_cost": Heading("Lifetime forecast", Unit.MONEY),
    "revenue": APPROVED_RESULTS["revenue"],
    "launch_date": APPROVED_RESULTS["launch_date"],
    "approved_cost": Heading("Approved cost", Unit.MONEY),
    **{cause: Heading(label, Unit.MONEY) for cause, label in BRIDGE.items()},
}
# Each of HISTORY_COLUMNS. Dates are as Excel counts them, and NaN is a blank.
HistoryRow: TypeAlias = Mapping[str, Any]
WATCHED = ("budget_cash", "total_cost", "revenue", "launch_date")
# Less than half a day, or half a unit of money, is no change.
NO_CHANGE = 0.5


class Change(NamedTuple):
    """Since the last row of the history that differs from now. With no such row, the figures are NaN."""

    exists: Any
    # Whether that row is an approval, and whether the plan now stands as it was last approved.
    is_approval: Any
    is_as_approved: Any
    as_of_date: Value
    # Each of WATCHED.
    moves: dict[str, Value]
    # Each of BRIDGE. There are none, and they are NaN, if the plan has been approved again since.
    has_causes: Any
    causes: dict[str, Value]


def approval_row(approval: Approval) -> HistoryRow:
    figures = approval.figures
    return {
        "event": APPROVAL,
        "as_of_date": figures["start_date"] + max(figures["today"] - 1, 0),
        **{name: figures[name] for name in WATCHED if name in figures},
        "approved_cost": figures["total_cost"],
        **dict.fromkeys(BRIDGE, 0.0),
    }


def event_of(approval: Approval, today: Value, total_cost: Value) -> Any:
    figures = approval.figures
    return where(
        (today == figures["today"]) & (np.abs(total_cost - figures["total_cost"]) < NO_CHANGE), APPROVAL, CLOSE
    )


def row_now(result: Outcome, found: Forecast, standing: Standing, start_date: Value) -> HistoryRow:
    figures = standing.approval.figures
    return {
        "event": event_of(standing.approval, standing.months.today, result.total_cost),
        "as_of_date": otherwise(found.figures["closed_date"], start_date),
        **{name: getattr(result, name) for name in WATCHED},
        "approved_cost": figures["total_cost"],
        **{cause: to_cents(amount) for cause, amount in found.bridge.items()},
    }


def _is_same(row: HistoryRow, other: HistoryRow, *names: str) -> bool:
    return all(np.abs(row[name] - other[name]) < NO_CHANGE for name in names if name in other)


def with_approval(history: Sequence[HistoryRow], approval: Approval) -> list[HistoryRow]:
    """One that was pasted in Excel may have no row yet."""
    row = approval_row(approval)
    is_held = any(each["event"] == APPROVAL and _is_same(each, row, "as_of_date", "total_cost") for each in history)
    return [*history] if is_held else [*history, row]


def with_close(history: Sequence[HistoryRow], now: HistoryRow, is_corrected: bool) -> list[HistoryRow]:
    """A month has one row, which a later bill for that month corrects."""
    if not history or now["as_of_date"] > history[-1]["as_of_date"]:
        return [*history, {**now, "event": CLOSE}]
    last = history[-1]
    if not is_corrected or _is_same(last, now, "as_of_date", *WATCHED):
        return [*history]
    is_replaced = last["event"] == CLOSE and _is_same(last, now, "as_of_date")
    return [*(history[:-1] if is_replaced else history), {**now, "event": CLOSE}]


def columns_of(history: Sequence[HistoryRow], headings: Mapping[str, Heading] = HISTORY_COLUMNS) -> dict[str, Any]:
    return {
        name: np.array([row.get(name, math.nan) for row in history], object if unit is Unit.TEXT else float)
        for name, (_, unit) in headings.items()
    }


def change_since(history: Mapping[str, Any], now: HistoryRow) -> Change:
    """`history` has columns of HISTORY_COLUMNS. A portfolio's lacks some, whose moves are NaN."""
    watched = [(history[name], now[name]) for name in ("as_of_date", *WATCHED) if name in history]
    place = step("The last row of the history that differs", last_unlike(watched, NO_CHANGE), Unit.COUNT)

    def then(name: str) -> Any:
        label, unit = HISTORY_COLUMNS[name]
        return step(f"{label}, in that row", where(place > 0, at_place(history[name], place), math.nan), unit)

    def move(name: str, applies: Any = True) -> Value:
        if name not in history:
            return math.nan
        label, unit = HISTORY_COLUMNS[name]
        moved = where(applies, otherwise(now[name] - then(name), math.nan), math.nan)
        return step(f"{label}, since then", moved, Unit.COUNT if unit is Unit.DATE else unit)

    is_same_approval = np.abs(otherwise(move("approved_cost"), 1.0)) < NO_CHANGE
    return Change(
        place > 0,
        then("event") == APPROVAL,
        now["event"] == APPROVAL,
        then("as_of_date"),
        {name: move(name) for name in WATCHED},
        is_same_approval,
        {cause: move(cause, is_same_approval) for cause in BRIDGE},
    )
