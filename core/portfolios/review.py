"""A portfolio's close, put together once for Python and for cells, and what an approval would hold now."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.close.history import Change, HistoryRow, change_since, event_of
from chinchilla_xl.core.finance.calendar import INSTANT
from chinchilla_xl.core.inputs.assumptions import API
from chinchilla_xl.core.portfolios.across import for_each
from chinchilla_xl.core.portfolios.approval import (
    APPROVAL_COLUMNS,
    COMPANY_MONTHS,
    MARKS,
    PARTS,
    RUN,
    STAGES,
    Frozen,
    is_as_approved,
)
from chinchilla_xl.core.portfolios.budgets import Budgets, budgets
from chinchilla_xl.core.portfolios.forecast import Forecast, forecast
from chinchilla_xl.core.portfolios.journal import Books, as_pattern
from chinchilla_xl.core.portfolios.ledger import Ledger, ledger_of
from chinchilla_xl.core.portfolios.split import Split
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.formula import Value, negated, where
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit


class Review(NamedTuple):
    # It counts every closed month. Those of the budget period are before `period_until`.
    ledger: Ledger
    period_until: Value
    budgets: Budgets
    forecast: Forecast
    # For each request, 1 if the approval lacks it, its money or a plain amount's dates.
    is_changed: Any
    # Each of COMPANY_FIGURES, as it stands.
    figures: dict[str, Any]
    # The row that the history would get now, and the change from its last.
    now: HistoryRow
    change: Change


def _is_changed(found: Split, frozen: Frozen, held: Mapping[str, Any], approval: Approval) -> Any:
    in_use, live = found.requests.in_use, found.funded.terms
    with section("Changes since the approval", in_use):
        is_moved = sum(abs(held[name] - live[name]) for name in ("start_date", "fixed_end")) > INSTANT
        is_moved = is_moved & negated(found.bought.has_model) & (found.each.approved > 0)
        differs = approval.exists & (negated(is_as_approved(found.each.approved, frozen)) | is_moved)
        return for_each("It differs from its approval", where(differs, 1.0, 0.0), Unit.FLAG, in_use)


def review(
    found: Split, books: Books, names: Any, frozen: Frozen, approval: Approval, history: Mapping[str, Any]
) -> Review:
    ledger = ledger_of(found, books, approval)
    with section("The budget period's closed months"):
        period = ledger.through(found.company.a.budget_end)
    with section("Each request's name", found.requests.in_use):
        pattern = step("Its name, as a pattern", as_pattern(names), Unit.NONE)
    so_far = budgets(found, books, pattern, frozen, ledger, period, approval.exists)
    outlook = forecast(found, so_far, frozen, ledger, period)
    is_changed = _is_changed(found, frozen, so_far.held, approval)
    with section("Since the last close"):
        cash, start = outlook.period.company.forecast + outlook.period.prepaid, ledger.start_date
        today = step("Days that are closed", largest(ledger.open_from - start, 0), Unit.COUNT)
        totals = {
            "budget_cash": step("Forecast, in cash", cash, Unit.MONEY),
            "total_cost": outlook.life.company.forecast,
        }
        event = event_of(approval, today, totals["total_cost"])
        now = {"event": event, "as_of_date": start + largest(today - 1, 0), **totals}
        figures = totals | {"start_date": start, "today": today, "currency": found.company.a.currency}
        return Review(ledger, period.until, so_far, outlook, is_changed, figures, now, change_since(history, now))


def _carried(close: Review) -> dict[str, Any]:
    """Each of CARRIED."""
    so_far, outlook, until = close.budgets, close.forecast, close.period_until
    life = so_far.life

    def marks(billed: Any, in_period: Any, closed: Any) -> Any:
        return zip(MARKS, (smallest(billed, in_period), largest(billed, in_period), closed), strict=True)

    paid, by_cost, done, run_bought = outlook.building
    due = {stage: paid[stage] + largest(so_far.planned[stage] - done[stage], 0) for stage in STAGES}
    return {
        **{f"mark_{mark}": day for mark, day in marks(so_far.billed_until, until, close.ledger.until)},
        **{
            f"{part}_{mark}": amount
            for part in PARTS
            for mark, amount in marks(so_far.billed[part], so_far.period.budget[part], life.budget[part])
        },
        "premium_before": life.premium,
        "discount_before": life.discount,
        **{f"{stage}_catch_up": due[stage] - life.budget[stage] for stage in STAGES},
        **{f"{stage}_repriced": paid[stage] - by_cost[stage] for stage in STAGES},
        "run_headroom": run_bought - by_cost[RUN],
        "monthly_amount": outlook.monthly_amount,
    }


def to_approve(found: Split, close: Review) -> tuple[Frozen, Approval]:
    """As it stands. Closed months keep the budget that they had."""
    has_model, effect, in_use = found.bought.has_model, found.effect, found.requests.in_use
    with section("What an approval would hold for each request", in_use):
        is_sized = has_model & found.requests.is_sized
        held = {
            "approved": found.each.approved,
            "params": where(is_sized, effect.params, math.nan),
            "tokens": where(is_sized, effect.tokens, math.nan),
            "cluster": where(has_model & (effect.approach != API), found.bought.solution.inputs.gpus, math.nan),
            "share": found.funded.share,
            "hours": found.funded.budget_hours,
            **found.funded.terms,
            **_carried(close),
        }
        held = {
            name: step(label, where(in_use, held[name], 0.0), unit)
            for name, (label, unit) in APPROVAL_COLUMNS.items()
            if name in held
        }
    with section("What an approval would hold for the company"):
        ledger = close.ledger
        months = {
            line: step(COMPANY_MONTHS[line].label, where(ledger.month < ledger.open_from, ledger.approved[line], row))
            for line, row in ledger.planned.items()
        }
    return held, Approval(close.figures, {"month": ledger.month, **months})
