"""A portfolio's close, put together once for Python and for cells, and what an approval would hold now."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.close.history import Change, HistoryRow, change_since, event_of
from chinchilla_xl.core.inputs.assumptions import API
from chinchilla_xl.core.portfolios.approval import APPROVAL_COLUMNS, BUILDING, COMPANY_MONTHS, PARTS, Frozen
from chinchilla_xl.core.portfolios.budgets import ToDate, to_date
from chinchilla_xl.core.portfolios.forecast import Forecast, forecast
from chinchilla_xl.core.portfolios.journal import Books, as_pattern
from chinchilla_xl.core.portfolios.ledger import Ledger, ledger_of
from chinchilla_xl.core.portfolios.split import Split
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.formula import where
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit


class Review(NamedTuple):
    ledger: Ledger
    so_far: ToDate
    forecast: Forecast
    # Each of COMPANY_FIGURES, as it stands.
    figures: dict[str, Any]
    # The row that the history would get now, and the change from its last.
    now: HistoryRow
    change: Change


def review(
    found: Split, books: Books, names: Any, frozen: Frozen, approval: Approval, history: Mapping[str, Any]
) -> Review:
    ledger, times = ledger_of(found, books, approval), found.times
    with section("Each request's name", found.requests.in_use):
        pattern = step("Its name, as a pattern", as_pattern(names), Unit.NONE)
    so_far = to_date(found, books, pattern, frozen, ledger)
    outlook = forecast(found, so_far, frozen, ledger)
    with section("Since the last close"):
        cost, start = outlook.company.forecast, ledger.start_date
        today = step("Days that are closed", largest(ledger.open_from - start, 0), Unit.COUNT)
        totals = {
            "budget_cash": step("Forecast, in cash", cost + outlook.prepaid, Unit.MONEY),
            "total_cost": step("Lifetime forecast", cost + times.life.total_cost - times.budget.total_cost, Unit.MONEY),
        }
        event = event_of(approval, today, totals["total_cost"])
        now = {"event": event, "as_of_date": start + largest(today - 1, 0), **totals}
        figures = totals | {"start_date": start, "today": today, "currency": found.company.a.currency}
        return Review(ledger, so_far, outlook, figures, now, change_since(history, now))


def to_approve(found: Split, close: Review) -> tuple[Frozen, Approval]:
    """As it stands. Closed months keep the budget that they had."""
    has_model, effect, so_far, outlook = found.bought.has_model, found.effect, close.so_far, close.forecast
    with section("What an approval would hold for each request", found.requests.in_use):
        is_sized = has_model & found.requests.is_sized
        carried = {part: so_far.budget[part] - so_far.planned[part] for part in PARTS}
        carried[BUILDING] = outlook.done - smallest(so_far.planned[BUILDING], outlook.done_today)
        held = {
            "approved": found.each.approved,
            "params": where(is_sized, effect.params, math.nan),
            "tokens": where(is_sized, effect.tokens, math.nan),
            "cluster": where(has_model & (effect.approach != API), found.bought.solution.inputs.gpus, math.nan),
            "share": found.funded.share,
            "hours": found.funded.budget_hours,
            **found.funded.terms,
            **{f"{part}_carried": amount for part, amount in carried.items()},
            "repriced": outlook.done - outlook.done_today,
        }
        held = {
            name: step(APPROVAL_COLUMNS[name].label, row, APPROVAL_COLUMNS[name].unit) for name, row in held.items()
        }
    with section("What an approval would hold for the company"):
        ledger = close.ledger
        months = {
            line: step(COMPANY_MONTHS[line].label, where(ledger.month < ledger.open_from, ledger.approved[line], row))
            for line, row in ledger.planned.items()
        }
    return held, Approval(close.figures, {"month": ledger.month, **months})
