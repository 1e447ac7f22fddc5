"""A portfolio from its requests to its alerts, in Python or in cells."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import Alert, alert
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.inputs.defaults import after_contingency
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.plans.solve import Check
from chinchilla_xl.core.portfolios.across import flagged, in_all, one_by_one, whole
from chinchilla_xl.core.portfolios.allocation import Allocation, allocate, typed_rule
from chinchilla_xl.core.portfolios.calendar import Times, calendar_from, times
from chinchilla_xl.core.portfolios.designs import Bought, bought
from chinchilla_xl.core.portfolios.inputs import AMOUNT
from chinchilla_xl.core.portfolios.requests import Requests, asks, over_ask_rule, requests_of
from chinchilla_xl.core.portfolios.spending import Funded, funded, uses
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.columns import Flagged, column_least
from chinchilla_xl.core.tracing.display import Text, fill, join, money, short
from chinchilla_xl.core.tracing.formula import Constant, Value, negated, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

_LITTLE_SPARE = Constant(0.05, "little_spare", "Alert when a fixed design leaves more than this share of its approval")
_MOST_NAMED, _MOST_MONTHS_NAMED = 4, 12


class Split(NamedTuple):
    requests: Requests
    available: Value
    each: Allocation
    totals: Allocation
    bought: Bought
    # What a fixed design costs beyond its approval, or 0.
    shortfall: Any
    funded: Funded
    calendar: Times
    alerts: list[Alert]


def is_over(gpus: Any, cluster: Value) -> Any:
    return gpus > otherwise(cluster, NO_LIMIT) + 1e-6


def _naming(each: Alert, names: Any) -> Alert:
    """An alert about some rows, in the words of the first."""
    rows = flagged(each.topic, each.raised)
    lead = " Likewise, with other figures: " if each.figures else " Likewise: "
    others = where(rows.count > 1, join(lead, rows.listed(names, _MOST_NAMED, first=2), "."), "")
    figures = (
        Figure(rows.pick(names), Unit.TEXT),
        *(Figure(rows.pick(one_by_one(value)), unit) for value, unit in each.figures),
        Figure(others, Unit.TEXT),
    )
    return Alert(each.topic, rows.count > 0, f"{{}}: {each.template}{{}}", figures, each.is_breach)


def split(
    own: Mapping[str, Any], common: Mapping[str, Any], names: Any, in_use: Any, check: Check, check_rows: Check
) -> Split:
    """`check_rows` is given rules with a case for each request."""
    requests = requests_of(own, common, in_use)
    check_rows(requests.rules)
    asked = asks(requests)
    check_rows([over_ask_rule(requests, asked)])
    available = step(
        "The cap, after contingency", after_contingency(common["budget"], common["contingency"]), Unit.MONEY
    )
    check([typed_rule(available, requests.typed_approval)])
    each = allocate(available, asked, requests.priority, requests.typed_approval, in_use)
    with section("Each request's start", in_use):
        starts = step("Start", requests.a.start_date, Unit.DATE)
    origin = step("The first start", column_least(whole(starts)), Unit.DATE)
    found, cluster = bought(requests, each, origin), common["cluster"]
    with section("What the cuts do", in_use):
        gap = where(found.has_model & requests.is_fixed, found.solution.result.total_cost - each.approved, 0.0)
        shortfall = step("Short of the design's cost", where(gap > HALF_CENT, gap, 0.0), Unit.MONEY)
        spare = step("Approved, and not needed", where(-gap > each.approved * _LITTLE_SPARE, -gap, 0.0), Unit.MONEY)
        gpus = step(
            "Its cluster",
            where(
                found.has_model & (found.solution.project.drivers.training_end > 0),
                found.solution.project.drivers.gpus,
                0.0,
            ),
            Unit.GPUS,
        )
    paid_for, calendar = funded(requests, each.approved, found), calendar_from(origin, math.nan)
    company = Assumptions({"start_date": origin, "fiscal_year_start": common["fiscal_year_start"]})
    in_time = times(uses(requests, paid_for.drivers, calendar, origin), calendar, company)
    buys_nothing = (requests.kind != AMOUNT) & (each.approved > 0) & negated(found.has_model)
    misfit = "Its fixed design no longer fits: it costs {} more than is approved."
    too_large = "It trains on {} GPUs, which is more than the company has."
    of_rows = [
        alert("Design does not fit", shortfall > 0, misfit, Figure(shortfall, Unit.MONEY), is_breach=True),
        alert(
            "No model",
            buys_nothing,
            "What is approved is too little for any model, after its fixed costs and serving.",
            is_breach=True,
        ),
        alert("Large cluster", is_over(gpus, cluster), too_large, Figure(gpus, Unit.GPUS)),
        alert("Spare money", spare > 0, "It is approved {} more than its design costs.", Figure(spare, Unit.MONEY)),
        alert("Not funded", each.approved == 0, "It gets nothing."),
        *found.alerts,
    ]
    with section("Who each alert is about"):
        months = Flagged("Months that are over", is_over(in_time.months.figure, cluster))
        over = Figure(months.listed(in_time.months.label, _MOST_MONTHS_NAMED), Unit.TEXT)
        words = "The projects need more than the company's {} GPUs in {}."
        alerts = [
            alert("Too few GPUs", months.count > 0, words, Figure(cluster, Unit.GPUS), over, is_breach=True),
            *(_naming(row._replace(raised=where(in_use, row.raised, False)), one_by_one(names)) for row in of_rows),
        ]
        totals = Allocation(
            *(step(f"In all: {name}", in_all(cells), Unit.MONEY) for name, cells in each._asdict().items())
        )
    return Split(
        requests,
        available,
        each,
        totals,
        found,
        shortfall,
        paid_for,
        in_time,
        sorted(alerts, key=lambda each: not each.is_breach),
    )


def effect(kind: Any, asked: Design, got: Design, approved: Any, shortfall: Any, sign: Text) -> Any:
    """What the approval does to a request, in a few words. NaN is no model."""

    def model(design: Design) -> Any:
        size, tokens = (short(otherwise(part, 0.0)) for part in design)
        return where(design.tokens > 0, fill("{} on {} tokens", size, tokens), fill("serving {}", size))

    instead = where(np.isfinite(asked.params), join(", not ", model(asked)), "")
    resized = join(model(got), where(np.abs(got.params / otherwise(asked.params, got.params) - 1) > 1e-9, instead, ""))
    modelled = where(shortfall > 0, fill("{} no longer fits: {} short", model(got), money(shortfall, sign)), resized)
    words = where(
        kind == AMOUNT, "no model: a plain amount", where(np.isfinite(got.params), modelled, join("no model", instead))
    )
    return where(
        approved > 0,
        words,
        join("not funded", where(np.isfinite(asked.params), join(": it asked for ", model(asked)), "")),
    )
