"""A portfolio's figures as plain values, for JSON and Python."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from chinchilla_xl.core.inputs.assumptions import API, APPROACHES
from chinchilla_xl.core.plans.results import results
from chinchilla_xl.core.plans.rows import Row, plain_row, rows_of
from chinchilla_xl.core.plans.solve import Solution, solve
from chinchilla_xl.core.portfolios.alerts import is_over
from chinchilla_xl.core.portfolios.approval import HISTORY, Records
from chinchilla_xl.core.portfolios.calendar import Periods, charges_by_quarter
from chinchilla_xl.core.portfolios.inputs import (
    AMOUNT,
    CAP_INPUTS,
    REQUEST_INPUTS,
)
from chinchilla_xl.core.portfolios.pooling import Spend
from chinchilla_xl.core.portfolios.review import Review
from chinchilla_xl.core.portfolios.split import Split
from chinchilla_xl.core.tracing.cases import HALF_CENT, case, stack, to_cents
from chinchilla_xl.core.tracing.display import currency_sign
from chinchilla_xl.core.tracing.formula import where

# Each month's average, from these hours.
_GPUS = {"gpus": "hours", "committed_gpus": "committed_hours", "bought_gpus": "bought_hours", "idle_gpus": "idle_hours"}


def project_rows(found: Split, close: Review, names: Sequence[str], currency: str) -> list[Row]:
    outlook, sign = close.forecast, currency_sign(currency)
    bought, asks, paid_for, a = found.bought, found.asks, found.funded, found.requests.a
    figures = {
        name: np.where(bought.has_model, figure, math.nan)
        for name, figure in results(_in_full(bought.solution)).items()
        if name not in ("limited_by", "recommended")
    }
    has_gpus = bought.has_model & (a.approach != API)
    of_gpus = {"gpus": bought.solution.inputs.gpus, "price": a.price, "serve_price": a.serve_price}
    approaches = np.array([None, *APPROACHES], object)
    words = (str(case(found.effect, place).in_words(sign)) for place in range(len(names)))
    rows = rows_of(
        names,
        {
            "priority": found.requests.priority,
            "kind": REQUEST_INPUTS["kind"].by_name(found.requests.kind),
            "approach": approaches[np.where(found.requests.kind == AMOUNT, 0, a.approach).astype(int)],
            **found.each._asdict(),
            "buys": stack(*words),
            "shortfall": found.effect.shortfall,
            "not_needed": found.effect.not_needed,
            "charges": paid_for.charge,
            "later_cost": outlook.later,
            "cheapest_approach": approaches[np.nan_to_num(asks.cheapest).astype(int)],
            "saving": asks.saving,
            "asked_params": asks.design.params,
            "asked_tokens": asks.design.tokens,
            "start_date": a.start_date,
            **outlook.period.each._asdict(),
            "approved_hours": outlook.hours,
            "share_of_idle_hours": outlook.idle_hours,
            "share_of_idle_cost": outlook.idle_cost,
            **{name: np.where(has_gpus, figure, math.nan) for name, figure in of_gpus.items()},
            **figures,
        },
    )
    quarters = found.times.quarters
    labels = list(compress(quarters.label, quarters.is_live))
    charges = charges_by_quarter(found.uses, quarters, found.company, len(labels))
    for place, row in enumerate(rows):
        row["quarters"] = {label: float(case(each, place)) for label, each in zip(labels, charges, strict=True)}
    return rows


def company_row(found: Split, close: Review, common: Mapping[str, Any], records: Records) -> Row:
    times, outlook = found.times, close.forecast.period
    change = close.change
    moves = {name: move for name, move in change.moves.items() if name in HISTORY}
    gpus = {name: times.gpus(hours) for name, hours in _GPUS.items()}
    totals = {
        "available": found.available,
        **found.totals._asdict(),
        "unallocated": max(to_cents(found.available - found.totals.approved), 0.0),
        **{name: close.figures[name] for name in ("total_cost", "budget_cash")},
        "later_cost": close.forecast.company_later,
        "closed_through_date": open_from - 1 if (open_from := close.ledger.open_from) else math.nan,
        **outlook.company._asdict(),
        "prepaid": outlook.prepaid,
    }
    return {
        **{name: spec.plain(common[name]) for name, spec in CAP_INPUTS.items()},
        **plain_row(totals),
        "is_approved": bool(records.requests),
        "no_request": plain_row(outlook.unassigned._asdict()),
        "history": [plain_row({name: row[name] for name in HISTORY}) for row in records.history],
        "since_last": plain_row({"as_of_date": change.as_of_date, **moves}) if change.exists else None,
        "plan": {
            "whole_life": plain_row(_figures(times.life)),
            "budget_period": plain_row(_figures(times.budget)),
            **plain_row({"cash_after_quarters": to_cents(times.beyond.cash)}),
        },
        "quarters": _periods(times.quarters),
        "months": _periods(times.months, **gpus, is_over=is_over(gpus["gpus"], common["cluster"])),
    }


def _figures(spend: Spend) -> dict[str, Any]:
    """What is left of two large figures is rounded, so that nothing is nothing."""
    figures = spend._asdict() | {"unrecovered": spend.unrecovered}
    return {name: where(np.abs(figure) < HALF_CENT, 0.0, figure) for name, figure in figures.items()}


def _periods(periods: Periods, **more: Any) -> list[Row]:
    figures = {"start": periods.start, **_figures(periods.spend), **more}
    return list(compress(rows_of(periods.label, figures, "label"), periods.is_live))


def _in_full(solution: Solution) -> Solution:
    """With the results that only the months give, such as a present value."""
    design, timeline = solution.sizing.design, solution.project.basis.timeline.in_full()
    fixed = solution.inputs.varied(approved_params=design.params, approved_tokens=design.tokens)
    return solve(fixed, lambda rules: None, None, timeline)
