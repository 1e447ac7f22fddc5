"""The Sourcing sheet: the same model under other offers of GPUs."""

from __future__ import annotations

import operator
from functools import reduce
from typing import Any

from chinchilla_xl.core.finance.costing import Costing, costing
from chinchilla_xl.core.finance.quotes import MOST_QUOTES, Quote, Quotes, opening_quotes, quote_rules, quotes
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.plans.brief import Named
from chinchilla_xl.core.tracing.cases import each_field, stack, to_cents
from chinchilla_xl.core.tracing.display import fill, join
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import if_error, index, match, span
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.templates.common.typed import Entries
from chinchilla_xl.workbooks.templates.plan.cases import NAME, case_table, problem_alert
from chinchilla_xl.workbooks.templates.plan.model import Findings, Model, Note

_PURPOSE = (
    "Each quote takes the place of the plan's own cluster and contract. A term is paid for in full, with no other use"
    " and no resale. Serving moves to the quote's chip if the plan serves on the chip that it trains on."
)
_RESULT_ROWS = 15
_IF_EMPTY = {"price": "needed", "months": "on demand", "on_demand_price": "the usual", "upfront": "none"}


def write(model: Model) -> Findings:
    workings, solution, a = model.workings, model.solution, model.a
    sheet = model.sheet("Sourcing", "Which quote wins", _PURPOSE, [30, 15, *[15.5] * (MOST_QUOTES + 1)], landscape=True)
    sheet.widen([17])
    page = sheet.reserve(_RESULT_ROWS)
    sheet.heading(
        "The quotes",
        "Amounts are in each quote's own currency. Type over the opening three, which follow the Inputs sheet.",
    )
    given = opening_quotes(a) if model.plan.brief.quotes is None else model.plan.brief.quotes
    defaults = ("If empty", lambda name: _IF_EMPTY.get(name, Quote.definitions[name].default_text))
    cells = case_table(
        sheet, "quote_table", Quote.definitions, quote_entries(given), MOST_QUOTES, defaults, model.reference
    )

    workings.heading("The quotes, as typed")
    numbered = stack(*(f"Quote {number}" for number in range(1, MOST_QUOTES + 1)))
    names = workings.line("Name", if_error(where(cells[NAME] == "", numbered, cells[NAME]), numbered))
    entries = Entries(workings, model.reference)
    values = {name: entries.read(cells[name], spec) for name, spec in Quote.definitions.items()}
    is_filled = workings.line("It is filled in", join(*values.values()) != "")
    quote = Quote(
        values
        | {
            "gpu": model.reference.chip(workings, "Quoted chip", values["gpu"]),
            "upfront": otherwise(values["upfront"], 0.0),
        }
    )
    entries.require(rule._replace(broken=where(is_filled, rule.broken, False)) for rule in quote_rules(quote, a))
    in_use = workings.switch("It can be used", is_filled & (entries.problem == ""))
    with workings.section(""):
        found = quotes(solution.planned, quote, in_use, MOST_QUOTES, solution.drift)
        planned = costing(solution.project)

    with page:
        verdict = sheet.paragraph(_verdict(model, names, found), "lead", lines=2)
        header = sheet.header("As planned", *(where(in_use, names, "")[place] for place in range(MOST_QUOTES)))
        sheet.gate = where(model.inputs_ok, stack(True, in_use), False)
        last = _results(model, sheet, found, planned)
        sheet.fade_unused_cases(header, last)
    sheet.gate = model.inputs_ok
    return Findings(
        [Note("Quotes", _has_real_quote(a, values["price"]), verdict)],
        alerts=[problem_alert("quote", names, entries.problem, workings)],
    )


def _has_real_quote(a: Assumptions, prices: Formula) -> Any:
    """The opening quotes are assumptions, which have no place on the Summary."""
    assumed = [fields["price"] for fields in opening_quotes(a).values()]
    differs = (prices != "") & (prices != stack(*assumed, *[""] * (MOST_QUOTES - len(assumed))))
    return reduce(
        operator.or_,
        (differs[place] for place in range(MOST_QUOTES)),
        a.is_typed("committed_price") | a.is_typed("purchase_price"),
    )


def quote_entries(given: Named) -> list[dict[str, Any]]:
    """Only a sheet of sound inputs has figures to follow."""
    return [
        {NAME: name}
        | {field: if_error(value, "") if isinstance(value, Formula) else value for field, value in fields.items()}
        for name, fields in given.items()
    ]


def _results(model: Model, sheet: Sheet, found: Quotes, planned: Costing) -> Formula:
    a, basis = model.a, model.solution.project.basis
    sheet.line("Chip", stack(a.gpu.name, found.gpu))
    sheet.line("Cluster", stack(a.gpus, found.gpus), Unit.GPUS)
    sheet.line("An hour, with any up-front payment", stack(basis.hourly_cost, found.hourly_cost), Unit.PRICE)
    sheet.line("An hour on demand", stack(a.price, found.on_demand_price), Unit.PRICE)
    costs = each_field(stack, planned, found.costs)
    model.costs(sheet, costs)
    sheet.line("Idle hours, in other costs", to_cents(costs.idle_cost), Unit.MONEY)
    sheet.line("Over or (under) the budget", costs.over_budget, Unit.MONEY)
    return sheet.line("Rank, of those on time", stack("", otherwise(found.rank, "Late")), Unit.COUNT, role="total")


def _verdict(model: Model, names: Formula, found: Quotes) -> Any:
    best = match(1, span(found.rank))
    cost = model.cell("The cheapest quote's cost", if_error(index(span(found.costs.total_cost), best), ""))
    gap = model.cell("Over the plan", if_error(to_cents(cost - model.results["total_cost"]), ""))
    over = model.cell("Over the budget", if_error(index(span(found.costs.over_budget), best), ""))
    against = where(
        gap == 0,
        "the same as the plan",
        fill(
            "{} {} than {}",
            model.money(abs(gap)),
            where(gap < 0, "less", "more"),
            where(model.has_contract, "with the plan's contract, which it would replace", "the plan"),
        ),
    )
    verdict = fill(
        "Of the quotes that are on time, '{}' is cheapest, at {}: {}.{}{}",
        index(span(names), best),
        model.money(cost),
        against,
        where(over > 0, fill(" But it needs {} more than the budget.", model.money(over)), ""),
        model.as_at_the_start,
    )
    return if_error(verdict, "No quote is filled in that finishes on time.")
