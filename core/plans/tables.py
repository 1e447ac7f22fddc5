"""A plan's tables, as rows of plain values."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from chinchilla_xl.core.decision.approaches import on_the_other_fleet
from chinchilla_xl.core.decision.break_even import break_evens
from chinchilla_xl.core.decision.comparison import costing
from chinchilla_xl.core.decision.options import MULTIPLES
from chinchilla_xl.core.decision.other_laws import other_laws
from chinchilla_xl.core.decision.quotes import Quote, quote_ranks, quote_rules, quoted_plan
from chinchilla_xl.core.decision.risks import risks
from chinchilla_xl.core.decision.scenarios import scenario, scenario_inputs
from chinchilla_xl.core.errors import Faults, about, quoted
from chinchilla_xl.core.finance.calendar import INSTANT
from chinchilla_xl.core.finance.outcome import margins
from chinchilla_xl.core.finance.rules import input_rules
from chinchilla_xl.core.finance.statements import MONTH, fleet, flows, period_starts, subtotals
from chinchilla_xl.core.finance.totals import last_day, months_of
from chinchilla_xl.core.inputs.assumptions import APPROACHES
from chinchilla_xl.core.inputs.defaults import MILLION
from chinchilla_xl.core.model.laws import LAWS, Law
from chinchilla_xl.core.plans.rows import Row, plain_row, rows_of
from chinchilla_xl.core.plans.solve import Solution
from chinchilla_xl.core.tracing.cases import stack
from chinchilla_xl.core.tracing.dates import month_end
from chinchilla_xl.core.tracing.display import Text, join
from chinchilla_xl.core.tracing.periods import MONTHS, PERIODS

_Named = Mapping[str, Mapping[str, Any]]


def period_rows(solution: Solution, length: int, label: Callable[[Any], Text]) -> list[Row]:
    """Each period of `length` months in the plan's life. One last row takes all that is past the model's months."""
    a, project, months = solution.a, solution.project, months_of(solution.project)
    calendar = months.calendar

    def whole(row: Any) -> Any:
        return np.broadcast_to(row, (PERIODS, 1))[:-1, 0]

    first_days, by_period = whole(calendar.month), {name: whole(row) for name, row in flows(project, months).items()}
    is_closed = 1 - whole(project.closed.is_open if project.closed else 1.0)
    is_live = (whole(calendar.start) < last_day(project) - INSTANT) | (is_closed > 0) | (by_period["cash"] != 0)
    starts = period_starts(a, length, MONTHS + 1)
    starts = starts[(starts <= first_days[is_live].max()) & (starts <= first_days[MONTHS])]
    places = np.searchsorted(starts, first_days, "right") - 1
    added: dict[str, Any] = {name: np.bincount(places, row, len(starts)) for name, row in by_period.items()}
    added |= (
        subtotals(added) | margins(added) | {"budget_left": project.basis.a.budget - np.cumsum(added["budget_cash"])}
    )
    labels, ends = list(map(label, starts)), np.asarray(month_end(starts, length - 1))
    if is_live[MONTHS:].any():
        labels[-1], ends[-1] = join(labels[-1], " on"), np.floor(a.start_date + last_day(project) - INSTANT)
    most_gpus = np.zeros(len(starts))
    np.maximum.at(most_gpus, places, whole(fleet(project, months)))
    closed = {"is_closed": is_closed[: len(starts)] > 0} if length == MONTH else {}
    return rows_of(labels, {"start": starts, "end": ends, **added, "fleet": most_gpus, **closed}, "label")


def alternative_rows(solution: Solution) -> list[Row]:
    """Each has, by name, the demand at which it and another are worth the same."""
    a, comparison, rows = solution.inputs, solution.comparison, []
    even = break_evens(comparison, a)
    for number, (name, each, rank) in enumerate(
        zip(APPROACHES, comparison.approaches, comparison.ranks, strict=True), 1
    ):
        if not (each.is_given and each.project):
            continue
        costs = costing(each.project)
        per_million = costs["total_cost"] / a.served_tokens * MILLION if a.served_tokens else math.nan
        figures = {**each.project.design._asdict(), **costs, "cost_per_million_tokens": per_million, "rank": rank}
        figures["serve_cost_other_fleet"] = on_the_other_fleet(each.project)[1]
        multiples = {
            APPROACHES[int(sum(pair)) - number - 1]: at.multiple for pair, at in even.items() if number in pair
        }
        at_even = {
            f"break_even_{kind}": plain_row({other: multiple * planned for other, multiple in multiples.items()})
            for kind, planned in (("tokens", a.served_tokens), ("bill", a.api_bill))
        }
        rows.append({"name": name, **plain_row(figures), **at_even})
    return rows


def scenario_rows(solution: Solution, scenarios: _Named) -> list[Row]:
    rows = []
    for name, changes in scenarios.items():
        a = scenario_inputs(solution.inputs, solution.project, changes)
        with about(f"The scenario {quoted(name)}"):
            Faults(strict=True).apply(input_rules(a))
        rows.append({"name": name, **plain_row(scenario(solution.project, a))})
    return rows


def quote_rows(solution: Solution, quotes: _Named) -> list[Row]:
    costings = []
    for name, fields in quotes.items():
        with about(f"The quote {quoted(name)}"):
            Faults(strict=True).apply(quote_rules(Quote(fields), solution.a))
        costings.append(quoted_plan(solution.planned, Quote(fields)))
    ranks = quote_ranks(costings, [True] * len(quotes))
    return [
        {"name": name, **plain_row(costs | {"rank": rank})}
        for name, costs, rank in zip(quotes, costings, ranks, strict=True)
    ]


def risk_rows(solution: Solution) -> list[Row]:
    """The one that takes most from the plan's value is first."""
    found = risks(solution.project, solution.capacity)
    rows = [{"name": name, **plain_row(risk._asdict())} for name, risk in found.items()]
    return sorted(rows, key=lambda row: -row["value_at_risk"])


def law_rows(solution: Solution) -> list[Row]:
    if not solution.is_trained:
        return []
    laws = Law(*(stack(*part) for part in zip(*(law.coefficients for law in LAWS.values()), strict=True)))
    return rows_of(LAWS, other_laws(solution.result.design, solution.bill, solution.a, laws)._asdict())


def option_tables(solution: Solution) -> Row:
    """Empty unless the plan trains a model."""
    if not solution.is_trained:
        return {}
    frontier, demands = solution.frontier, []
    low, high = frontier.band_edges()
    if solution.a.served_tokens == 0:
        served, design = frontier.for_demand()
        demands = rows_of(("modest", "large"), {"served_tokens": served, **design._asdict()})
    return plain_row({"band_low": low, "band_high": high}) | {
        "sizes": rows_of(MULTIPLES, frontier.sizes()._asdict(), "multiple"),
        "budgets": rows_of(("less", "more"), frontier.other_budgets()._asdict()),
        "demands": demands,
    }
