"""What an approval would hold if it were made now. Closed months become their own budget."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from chinchilla_xl.core.close.approval import (
    APPROVED_FIGURES,
    APPROVED_INPUTS,
    APPROVED_MONTHS,
    BUDGET_LINES,
    FACTORS,
    Approval,
    contract_key,
)
from chinchilla_xl.core.close.standing import Standing
from chinchilla_xl.core.costs.training import run_days
from chinchilla_xl.core.finance.contracts import PAYMENTS
from chinchilla_xl.core.finance.drivers import Progress, Project
from chinchilla_xl.core.finance.monthly import HOURS, Months
from chinchilla_xl.core.finance.outcome import Outcome, ask_for
from chinchilla_xl.core.finance.statements import fleet
from chinchilla_xl.core.inputs.assumptions import CONTRACT_FIELDS
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.tracing.cases import smallest
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY
from chinchilla_xl.core.tracing.formula import Value, where
from chinchilla_xl.core.tracing.periods import PERIODS, added_up, in_period, is_over_periods, running_total
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit


def _payments(months: Months, standing: Standing | None) -> dict[str, Any]:
    """The contracts' own, even in closed months, so that approving again brings them up to date."""
    return standing.months.payments if standing else {name: getattr(months.contracts, name) for name in PAYMENTS}


def _cash_figures(result: Outcome, contingency: Value, standing: Standing | None) -> dict[str, Any]:
    """As they will be once the closed months have those payments."""
    budget_cash, npv = result.budget_cash, result.npv
    if standing:
        now, then, calendar = standing.months.payments, standing.months.closed.figures, standing.months.calendar
        more = (now["prepaid"] - now["amortised"]) * standing.months.is_closed - (then["prepaid"] - then["amortised"])
        more = step("Cash that closed months lack", more, Unit.MONEY)
        budget_cash, npv = budget_cash + added_up(more, calendar.in_budget), npv - added_up(more, calendar.discount)
    return {"ask": ask_for(budget_cash, contingency), "budget_cash": budget_cash, "npv": npv}


def figures_to_approve(
    project: Project, months: Months, result: Outcome, trained: Design, standing: Standing | None
) -> dict[str, Any]:
    """Each of APPROVED_FIGURES. `trained` is the design for training a model, whichever approach the plan takes."""
    a, d = project.basis.a, project.drivers
    figures = dict.fromkeys(APPROVED_FIGURES, math.nan)
    figures |= {name: spec.by_name(getattr(a, name)) for name, spec in APPROVED_INPUTS.items()}
    for number, contract in enumerate(a.contracts, 1):
        for field, spec in CONTRACT_FIELDS.items():
            term = spec.by_name(getattr(contract, field))
            figures[contract_key(number, field)] = where(np.isfinite(contract.gpus), term, math.nan)

    payments, part_cash = _payments(months, standing), in_period(months.figures["cash"], PERIODS)
    part_cost = part_cash - in_period(payments["prepaid"], PERIODS) + in_period(payments["amortised"], PERIODS)
    return figures | {
        "total_cost": result.total_cost,
        "revenue": result.revenue,
        **_cash_figures(result, a.contingency, standing),
        "budget": standing.typed_budget if standing else a.budget,
        **(project.progress or Progress())._asdict(),
        "finish_date": result.finish_date,
        "launch_date": result.launch_date,
        "approved_params": where(trained.tokens > 0, trained.params, math.nan),
        "approved_tokens": where(trained.tokens > 0, trained.tokens, math.nan),
        "part_cost": part_cost,
        "part_cash": part_cash,
        "pace_days": project.pace_days,
        "run_start": d.experiments_end,
        "run_end": d.run_end,
    }


def _work(project: Project, months: Months, standing: Standing | None) -> dict[str, Any]:
    d, progress, tokens = project.drivers, project.progress or Progress(), project.design.tokens
    run = step("Days of the final run", run_days(project.run_hours, d.gpus), Unit.DAYS)

    def so_far(days: Any) -> Any:
        """In final runs."""
        return where(run > 0, running_total(days) / run, 0.0) if is_over_periods(days) else 0.0

    work = {
        "gpu_hours": months.days.run * (d.gpus * HOURS_A_DAY),
        "tokens_so_far": (progress.run_done + so_far(months.days.run)) * tokens,
        "experiments_so_far": progress.experiments_done + so_far(months.days.experiments),
    }
    if not standing:
        return work
    found = standing.run
    closed = {
        "gpu_hours": where(found.reports.any_hours, standing.months.entered["gpu_hours"], found.budget_hours),
        "tokens_so_far": found.tokens_so_far,
        "experiments_so_far": smallest(found.experiments_scheduled, progress.experiments_done),
    }
    return {name: where(standing.months.is_closed == 1, closed[name], row) for name, row in work.items()}


def months_to_approve(project: Project, months: Months, standing: Standing | None) -> dict[str, Any]:
    """Each of APPROVED_MONTHS, over periods."""
    rows = {
        "month": months.calendar.month,
        **{name: months.figures[name] for name in (*BUDGET_LINES, *HOURS)},
        **_payments(months, standing),
        "contract_cost": standing.months.contract_cost if standing else months.contracts.cost,
        "fleet": fleet(project, months),
        "served": months.served,
        "on_api": months.on_api,
        **_work(project, months, standing),
        **{name: getattr(months.calendar, name) for name in FACTORS},
    }
    return {name: rows[name] for name in APPROVED_MONTHS}


def approval_of(
    project: Project, months: Months, result: Outcome, trained: Design, standing: Standing | None
) -> Approval:
    """Of plain numbers."""
    rows = months_to_approve(project, months, standing)
    return Approval(
        figures_to_approve(project, months, result, trained, standing),
        {name: np.broadcast_to(row, (PERIODS, 1))[:-1, 0].astype(float) for name, row in rows.items()},
    )
