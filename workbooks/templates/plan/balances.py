"""The Model sheet's totals against the same figures worked out without it, from the inputs and the design."""

from __future__ import annotations

from typing import Any

from chinchilla_xl.core.finance.totals import TOTALS, total_of, totals
from chinchilla_xl.core.tracing.cases import HALF_CENT, largest
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, months_in
from chinchilla_xl.core.tracing.formula import choose, where
from chinchilla_xl.core.tracing.periods import added_up, whole_row
from chinchilla_xl.core.tracing.steps import Place
from chinchilla_xl.core.tracing.worksheet import count, least
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.plan.model import Findings, Model


def write(model: Model) -> Findings:
    months, a = model.months, model.a
    with model.workings.section("Figures for the checks"):
        found = _of_contracts(model) + [_until_approved(model, each) for each in _of_work(model)]
        idle = least(0, whole_row(months.figures["idle_hours"]))
    worths = (each.costs["npv"] for each in model.solution.comparison.approaches)
    same = Balance(
        "The plan's column on Alternatives has the plan's value",
        choose(a.approach, *worths),
        model.results["npv"],
        HALF_CENT,
    )
    spare = Balance("No month uses more committed hours than it has", idle, 0.0, 1e-3)
    return Findings(balances=[*found, spare, *_worked_again(model), _until_approved(model, same)])


def _worked_again(model: Model) -> list[Balance]:
    """From the same drivers and closed months, so it holds after an approval too."""
    with model.workings.afresh(), model.workings.section("The plan again, to check Model", place=Place.CASES):
        again = totals(model.solution.project, ("total_cost", "npv"))
    return [
        Balance(f"Cases gives the same {TOTALS[name].lower()} as Model", model.results[name], figure, HALF_CENT)
        for name, figure in again.items()
    ]


def _until_approved(model: Model, balance: Balance) -> Balance:
    """Once approved, the totals follow the journal and the approved pace of fixed costs, and not only the inputs."""
    found, expected = (where(model.is_approved, 0.0, figure) for figure in (balance.found, balance.expected))
    return balance._replace(found=found, expected=expected)


def _of_contracts(model: Model) -> list[Balance]:
    months, terms = model.months, model.solution.project.basis.contracts
    hours = [each.gpus * HOURS_A_DAY * largest(each.end - largest(each.start, 0), 0) for each in terms]
    cost: Any = sum(count * each.hourly_cost for count, each in zip(hours, terms, strict=True))
    amortised: Any = sum(count * each.amortisation for count, each in zip(hours, terms, strict=True))
    paid: Any = sum(where(each.paid >= 0, each.upfront, 0.0) for each in terms)
    used = total_of(months, "used_hours") + total_of(months, "idle_hours")
    cash = model.results["total_cost"] - amortised + paid
    return [
        _until_approved(model, each)
        for each in (
            Balance("Committed hours, used and idle, are those of the contracts' terms", used, sum(hours)),
            Balance("The contracts cost what their terms say", added_up(months.contracts.cost), cost),
            Balance("Cash differs from cost only by the up-front payments", total_of(months, "cash"), cash),
        )
    ]


def _of_work(model: Model) -> list[Balance]:
    months, project, a = model.months, model.solution.project, model.a
    d, results = project.drivers, model.results
    worked = total_of(months, "used_hours") + total_of(months, "bought_hours")
    needed = project.run_hours * project.basis.rates.runs + added_up(months.serve_hours)
    lost = d.demand.paced(d.api_until - d.demand_from, d.hosted_from - d.api_until) / d.demand.paced_days
    met = added_up(months.served) + added_up(months.on_api) + lost
    support = (
        months_in(d.demand_until - d.hosted_from) * a.service_costs
        + months_in(d.api_until - d.demand_from) * a.api_service_costs
    )
    has_factors = count(a.by_month.demand_factor) > 0 if a.by_month else False
    return [
        Balance("The hours that are worked are those that the model needs", worked, needed, 1e-3),
        Balance("All demand is served, bought from the API, or lost", where(has_factors, 1.0, met), 1.0, 1e-7),
        Balance("The months' fixed costs add up to the input", results["fixed_cost"], a.fixed_costs),
        Balance("Service costs are those of the months of service", results["service_cost"], support),
    ]
