"""A portfolio's approval: each request's money, design and budget, by its name, and the company's plan by month."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from chinchilla_xl.core.close.approval import APPROVED_FIGURES, APPROVED_MONTHS, Approval, Heading
from chinchilla_xl.core.close.entries import Entry
from chinchilla_xl.core.close.history import HISTORY_COLUMNS, HistoryRow
from chinchilla_xl.core.finance.lines import LINE_LABELS
from chinchilla_xl.core.portfolios.journal import COMPANY_LINES, place_of
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.columns import at_place
from chinchilla_xl.core.tracing.formula import otherwise, where
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

# Each of APPROVAL_COLUMNS but the name, with a value for each request. It is NaN for one that the approval lacks.
Frozen: TypeAlias = Mapping[str, Any]

HELD = {
    "approved": Heading("Approved", Unit.MONEY),
    # These two are of the model that it trains, if its money sized it.
    "params": Heading("Size", Unit.PARAMS),
    "tokens": Heading("Tokens", Unit.TOKENS),
    "cluster": Heading("Cluster size", Unit.GPUS),
    # It is under 1 only if a fixed design did not fit.
    "share": Heading("Share of its design that is funded", Unit.SHARE),
    "hours": Heading("Approved hours", Unit.HOURS),
}
# The drivers that cost is in proportion to, and the others that the monthly model reads.
AMOUNTS = {
    "gpus": Heading("GPUs that build", Unit.GPUS),
    "least_fleet": Heading("Smallest fleet", Unit.GPUS),
    "serve_hours": Heading("GPU-hours to serve all demand", Unit.HOURS),
    "fixed_pace": Heading("Fixed costs a day", Unit.DAILY_MONEY),
    "service_costs": Heading("Service costs a month", Unit.MONEY),
    "api_service_costs": Heading("API support costs a month", Unit.MONEY),
}
DRIVERS = AMOUNTS | {
    "experiments_end": Heading("Days until experiments end", Unit.DAYS),
    "run_end": Heading("Days until the final run ends", Unit.DAYS),
    "training_end": Heading("Days until training ends", Unit.DAYS),
    "fixed_end": Heading("Days of fixed costs", Unit.DAYS),
    "demand_from": Heading("Days until demand starts", Unit.DAYS),
    "api_until": Heading("Days until the API stops", Unit.DAYS),
    "hosted_from": Heading("Days until we serve it", Unit.DAYS),
    "demand_until": Heading("Days until demand ends", Unit.DAYS),
    "price": Heading("Training price", Unit.PRICE),
    "serve_price": Heading("Serving price", Unit.PRICE),
}
# These give a request's budget in any month, in far fewer cells than its months would take.
TERMS = {
    "start_date": Heading("Start", Unit.DATE),
    **DRIVERS,
    "rise": Heading("Daily rise in demand", Unit.SCIENTIFIC),
    "paced_days": Heading("All demand, in days at its first pace", Unit.DAYS),
    "api_bill": Heading("API bill for all demand", Unit.MONEY),
    "run_tokens": Heading("Tokens of the final run", Unit.TOKENS),
    "premium": Heading("The dearest hour, over its price", Unit.SHARE),
    "discount": Heading("The cheapest hour, under its price", Unit.SHARE),
}
# The lines that a request has a budget for. Its experiments and its final run share one.
RUN, POST_TRAINING = "run", "post_training_cost"
PARTS = {RUN: "Experiments and final run"} | {
    line: LINE_LABELS[line] for line in (POST_TRAINING, "serve_cost", "api_cost", "fixed_cost", "service_cost")
}
# Money that is not spent on a stage of building is a delay. An overspend on one is no progress on the other.
STAGES = (RUN, POST_TRAINING)
# Approving again changes the terms, so the closed months' budget is kept as it stood on three days, in their order.
# They follow the request's last bill, the budget period's last closed month, and the last closed month of all.
MARKS = (1, 2, 3)
CARRIED = {
    **{f"mark_{mark}": Heading(f"Brought forward: day {mark}", Unit.COUNT) for mark in MARKS},
    **{
        f"{part}_{mark}": Heading(f"Before day {mark}: {label}", Unit.MONEY)
        for mark in MARKS
        for part, label in PARTS.items()
    },
    **{f"{name}_before": Heading(f"{TERMS[name].label}, until then", Unit.SHARE) for name in ("premium", "discount")},
    **{f"{stage}_catch_up": Heading(f"Due, over its budget: {PARTS[stage]}", Unit.MONEY) for stage in STAGES},
    **{f"{stage}_repriced": Heading(f"Paid, over today's cost: {PARTS[stage]}", Unit.MONEY) for stage in STAGES},
    "run_headroom": Heading("More work that a lower price would explain", Unit.MONEY),
    "monthly_amount": Heading("A plain amount, for each open month", Unit.MONEY),
}
APPROVAL_COLUMNS = {"name": Heading("Project", Unit.TEXT)} | HELD | TERMS | CARRIED

COMPANY_FIGURES = {
    "total_cost": Heading("The company's lifetime cost", Unit.MONEY),
    **{name: APPROVED_FIGURES[name] for name in ("budget_cash", "start_date", "today", "currency")},
}
COMPANY_MONTHS = {
    "month": APPROVED_MONTHS["month"],
    "cost": Heading("The company's cost", Unit.MONEY),
    **{line: Heading(label, Unit.MONEY) for line, label in COMPANY_LINES.items()},
}
HISTORY = {name: HISTORY_COLUMNS[name] for name in ("event", "as_of_date", "budget_cash", "total_cost")}


class Records(NamedTuple):
    """All that a portfolio keeps from one close to the next."""

    # A row of APPROVAL_COLUMNS for each request that is approved. Then COMPANY_FIGURES and COMPANY_MONTHS.
    requests: Sequence[Mapping[str, Any]] = ()
    approval: Approval = Approval(dict.fromkeys(COMPANY_FIGURES, math.nan), dict.fromkeys(COMPANY_MONTHS, np.empty(0)))
    journal: Sequence[Entry] = ()
    # A day in the last closed month, as Excel counts days, or NaN.
    closed_through: float = math.nan
    history: Sequence[HistoryRow] = ()
    # The map and the answers that the importer of bills remembers.
    answers: Mapping[str, str] = {}


def is_as_approved(money: Any, frozen: Frozen) -> Any:
    """Whether each request has a row in the approval, with this money."""
    return abs(otherwise(frozen["approved"], -1.0) - money) < HALF_CENT


def frozen_in(columns: Mapping[str, Any], names: Any, in_use: Any) -> Frozen:
    """The first row with a request's name is its own. Half a design is none."""
    with section("Each request's approval", in_use):
        place = step("Its row", place_of(names, columns["name"]), Unit.COUNT)
        found = {
            name: step(label, otherwise(at_place(columns[name], place), math.nan), unit)
            for name, (label, unit) in (HELD | TERMS | CARRIED).items()
        }
        has_design = np.isfinite(found["params"]) & np.isfinite(found["tokens"])
        return found | {
            name: step(f"{HELD[name].label}, of a whole design", where(has_design, found[name], math.nan))
            for name in ("params", "tokens")
        }
