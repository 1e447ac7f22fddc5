"""The Alternatives sheet: train, adapt an open model, or pay an API."""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.finance.alternatives import ALTERNATIVE_LABELS, MOST_DEMAND, PAIRS, Alternatives, alternatives
from chinchilla_xl.core.finance.costing import Costing
from chinchilla_xl.core.tracing.cases import stack, to_cents
from chinchilla_xl.core.tracing.display import Text, fill, fixed, join, more_or_less, percent, short
from chinchilla_xl.core.tracing.formula import Formula, where
from chinchilla_xl.core.tracing.steps import kept
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import if_error, live
from chinchilla_xl.workbooks.layout.charts import bars
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.common.shortlist import Shortlist
from chinchilla_xl.workbooks.templates.plan.model import Findings, Model, Note

_DOING = ("training our own", "adapting an open model", "paying an API")
_PROMPT = "To compare, give an open model's size or an API's prices on the Inputs sheet. Reference lists some prices."
_CAVEAT = (
    "Quality is not compared: these are different models. Each owes the same fixed and service costs, and serves the"
    " same demand from its own launch."
)


def write(model: Model) -> Findings:
    workings, solution = model.workings, model.solution
    with workings.section("Train, adapt or buy"):
        found = alternatives(solution.planned, solution.result, solution.drift)
        costs = kept("Alternative", found.costs)
        even = workings.line("Break-even demand", found.break_even_tokens, Unit.TOKENS)
    listed = Shortlist(workings, "The alternatives that are given", [found.is_given])
    names = listed.column("Alternative", list(ALTERNATIVE_LABELS.values()))
    is_compared = model.cell("There is one to compare", listed.count > 1, Unit.NONE)
    verdict = _verdict(model, found, costs)

    sheet = model.board_page("Alternatives", [30, 13, 21, 21, 21])
    verdict = sheet.paragraph(where(is_compared, verdict, _PROMPT), "lead", lines=3)
    sheet.row += 1
    first = sheet.header(*(names[slot] for slot in range(3)))

    def line(label: str, figure: Any, unit: Unit, **settings: Any) -> Formula:
        return sheet.line(label, listed.column(label, figure, unit), unit, **settings)

    line("Ready on", costs.finish_date, Unit.DATE)
    line("Model size", where(found.params > 0, found.params, "–"), Unit.PARAMS)
    line("Final run and experiments", costs.build_cost, Unit.MONEY)
    line("Serving, or the API's bill", costs.serve_cost, Unit.MONEY)
    line("All other costs", to_cents(costs.idle_cost + costs.other_cost), Unit.MONEY)
    totals = line("Total cost", costs.total_cost, Unit.MONEY, role="total")
    line("Present value", found.present_value, Unit.MONEY)
    line("Rank, cheapest first", found.rank, Unit.COUNT, shown=is_compared)
    line(
        "All costs, for a million tokens",
        found.cost_per_million_tokens,
        Unit.UNIT_COST,
        shown=model.a.served_tokens > 0,
    )
    line("Cash that the budget covers", costs.budget_cash, Unit.MONEY, shown=model.has_period)
    line("Idle contract, in other costs", to_cents(costs.idle_cost), Unit.MONEY, shown=model.has_contract)
    drift = to_cents(stack(*[solution.drift.total_cost] * len(_DOING)))
    last = line("Re-forecast, in other costs", drift, Unit.MONEY, shown=model.has_actuals)
    sheet.fade_unused_cases(first, last)

    totals = model.cell("Total cost, for a chart", totals, Unit.SHORT_MONEY)
    sheet.chart(bars("Total cost", first, {"Total cost": totals}, model.cost_axis, sideways=True), 11)
    sheet.heading(where(is_compared & (model.a.served_tokens > 0), "When the ranking changes", ""))
    pairs = Shortlist(
        workings,
        "The pairs that are compared",
        [found.is_given[one] & found.is_given[other] & (model.a.served_tokens > 0) for one, other in PAIRS],
    )
    sentences = pairs.column(
        "Sentence", [if_error(_break_even(model, found, even, place), "") for place in range(len(PAIRS))]
    )
    for slot in range(len(PAIRS)):
        sheet.paragraph(sentences[slot], lines=2)
    sheet.paragraph(
        where(
            is_compared, join(_CAVEAT, where(model.has_contract, " The signed contract is owed under each.", "")), ""
        ),
        "aside",
        lines=2,
    )
    balance = Balance("Training our own is the plan", costs.total_cost[0], model.results["total_cost"])
    return Findings([Note("Alternatives", is_compared, verdict)], [balance])


def _verdict(model: Model, found: Alternatives, costs: Costing) -> Text:
    gaps = model.cell("Over training our own", to_cents(costs.total_cost - costs.total_cost[0]))
    parts = (
        where(
            found.is_given[place],
            join(f"{_capital(_DOING[place])} costs ", more_or_less(gaps[place], model.book.sign), ". "),
            "",
        )
        for place in (1, 2)
    )
    return join(
        fill("Training our own costs {}. ", model.money(costs.total_cost[0])),
        *parts,
        "Quality is not compared.",
        model.as_at_the_start,
    )


def _break_even(model: Model, found: Alternatives, even: Formula, place: int) -> Text:
    one, other = (_DOING[at] for at in PAIRS[place])
    is_first, tokens = found.first_is_cheaper[place], even[place]
    dearer = where(is_first, other, one)
    multiple = tokens / model.a.served_tokens
    turn = fill(
        "until demand {} to {} tokens, which is {} the plan's",
        where(multiple > 1, "rises", "falls"),
        short(tokens),
        where(multiple > 1, join(fixed(multiple, 2), " times"), join(percent(multiple), " of")),
    )
    always_so = fill("at any demand up to {} times the plan's", fixed(live(MOST_DEMAND)))
    return fill(
        "• {} costs less than {} {}.",
        where(is_first, _capital(one), _capital(other)),
        dearer,
        where(np.isfinite(tokens), turn, always_so),
    )


def _capital(words: str) -> str:
    return words[0].upper() + words[1:]
