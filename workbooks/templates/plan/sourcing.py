"""The Sourcing sheet: the signed contracts, and the same model under other offers of GPUs.

The quotes are the named table `quote_table`, with one in each column.
"""

from __future__ import annotations

from typing import Any

from chinchilla_xl.core.decision.comparison import Costing, costing, side_by_side
from chinchilla_xl.core.decision.quotes import MOST_QUOTES, UNPRICED, Quote, quote_ranks, quote_rules, quoted_plan
from chinchilla_xl.core.finance.totals import TOTALS
from chinchilla_xl.core.inputs.assumptions import CONTRACT_FIELDS
from chinchilla_xl.core.tracing.cases import HALF_CENT, stack, to_cents
from chinchilla_xl.core.tracing.display import fill, join
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.steps import Place
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import if_error, index, match, span
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.sheet import FIRST_VALUE_COLUMN, Sheet
from chinchilla_xl.workbooks.templates.common.typed import Entries
from chinchilla_xl.workbooks.templates.plan.cases import NAME, case_names, case_table, problem_alert
from chinchilla_xl.workbooks.templates.plan.model import NOT_APPLICABLE, Findings, Model, Note, limits_in_words

CONTRACT_INPUTS = tuple(f"contract_{field}" for field in CONTRACT_FIELDS)
KEY_COLUMN = FIRST_VALUE_COLUMN + MOST_QUOTES + 1
_HOW = (
    "Each is one more contract beside the signed ones, in its own currency. A term is paid for in full, with no resale."
    " One for the serving chip is only served on. Any other is trained on, and serving follows if it shared that chip."
)
_IF_EMPTY = {
    "price": "needed",
    "months": "on demand",
    "on_demand_price": "the usual",
    "upfront": "none",
    "gpus": "as needed",
}
_TOTALS = ("build_cost", "serve_cost", "idle_cost", "total_cost", "npv")


def new_sheet(book: Book) -> Sheet:
    purpose = "The GPUs that are signed for, and which quote for more is best."
    return book.sheet(
        "Sourcing", "Contracts and quotes", purpose, [37, 16, *[15.5] * (MOST_QUOTES + 1)], landscape=True
    )


def write(model: Model) -> Findings:
    workings, sheet = model.workings, model.page(model.book["Sourcing"])
    sheet.one_page, gate, sheet.gate = False, sheet.gate, None
    sheet.heading("Quotes", _HOW)
    given = [{NAME: name, **fields} for name, fields in model.brief.quotes.items()]
    beside = ("If empty", lambda name: _IF_EMPTY.get(name, Quote.definitions[name].default_text))
    cells = case_table(sheet, "quote_table", Quote.definitions, given, MOST_QUOTES, beside, model.reference)
    sheet.gate = gate

    with workings.section("The quotes, as typed", place=Place.CASES):
        names, entries = case_names(workings, cells[NAME], "Quote"), Entries(workings, model.reference)
        values = {name: entries.read(cells[name], spec) for name, spec in Quote.definitions.items()}
        is_filled = workings.line("It is filled in", join(*values.values()) != "")
        values |= {
            "gpu": model.reference.chip(workings, "Quoted chip", values["gpu"]),
            "upfront": otherwise(values["upfront"], 0.0),
        }
        quote = Quote(values)
        entries.require(
            rule._replace(broken=where(is_filled, rule.broken, False)) for rule in quote_rules(quote, model.a)
        )
        in_use = workings.switch("It can be used", is_filled & (entries.problem == ""))
    costings = [_costed(model, quote.row(place), in_use[place], place + 1) for place in range(MOST_QUOTES)]
    has_quotes = model.flag(
        "has_quotes", "There is a quote", sum(where(in_use[place], 1, 0) for place in range(MOST_QUOTES)) > 0
    )
    with workings.section("The quotes in order", has_quotes, Place.CASES):
        ranks = stack(*quote_ranks(costings, [in_use[place] for place in range(MOST_QUOTES)]))
        planned = costing(model.solution.planned, _TOTALS)

    sheet.heading("Which quote is best", new_page=True)
    verdict = sheet.reserve(1)
    first = sheet.row
    header = sheet.header("As planned", *(where(in_use, names, "")[place] for place in range(MOST_QUOTES)))
    sheet.gate = where(has_quotes, stack(True, in_use), False)
    gains, ranks = _results(model, sheet, side_by_side(costings), planned, ranks)
    sheet.fade_unused_cases(header, ranks)
    sheet.fade_unless(first, has_quotes)
    sheet.gate = gate
    with verdict:
        sentence = sheet.paragraph(
            where(
                has_quotes,
                _verdict(model, names, gains[1:], ranks[1:]),
                "Type a quote above to compare it with the plan.",
            ),
            "lead",
            lines=2,
        )
    return Findings(
        [Note("Quotes", has_quotes, sentence)], alerts=[problem_alert("quote", names, entries.problem, workings)]
    )


def _costed(model: Model, quote: Quote, in_use: Formula, number: int) -> Costing:
    with model.workings.section(f"Quote {number}", in_use, Place.CASES):
        return quoted_plan(model.solution.planned, quote, _TOTALS)


def _results(model: Model, sheet: Sheet, found: Costing, planned: Costing, ranks: Any) -> tuple[Formula, Formula]:
    """Returns each one's gain over the plan, and its rank."""
    a, costs = model.a, {name: stack(figure, found[name]) for name, figure in planned.items()}

    def amounts(label: str, figures: Any, role: str = "value") -> Formula:
        return sheet.line(label, otherwise(to_cents(figures), NOT_APPLICABLE), Unit.MONEY, role=role)

    sheet.line("Chip", stack(a.gpu.name, found["gpu"]))
    sheet.line("Cluster", stack(a.gpus, found["gpus"]), Unit.GPUS)
    sheet.line("A quoted hour, with any up-front payment", stack("", found["hourly_cost"]), Unit.PRICE)
    sheet.line("An hour on demand", otherwise(stack(a.price, found["on_demand_price"]), "none"), Unit.PRICE)
    sheet.line("Launch", costs["launch_date"], Unit.DATE)
    for name in ("build_cost", "serve_cost", "idle_cost"):
        amounts(TOTALS[name], costs[name])
    amounts("Total, with the plan's other costs", costs["total_cost"], "total")
    amounts(TOTALS["budget_cash"], costs["budget_cash"])
    sheet.line(
        "Budget and deadline",
        where(stack(False, found["unranked"] == UNPRICED), NOT_APPLICABLE, limits_in_words(costs)),
    )
    gains = amounts("Gain or (loss), at present value", costs["npv"] - planned["npv"], "total")
    sheet.make_room(sheet.row, "", 1, 1, "remark", lines=4)
    return gains, sheet.line(
        "Rank, or why it has none", stack("", otherwise(ranks, found["unranked"])), Unit.COUNT, role="wrapped"
    )


def _verdict(model: Model, names: Formula, gains: Formula, ranks: Formula) -> Any:
    best = match(1, span(ranks))
    gain = model.cell("The best quote's gain", if_error(index(span(gains), best), ""))
    name = index(span(names), best)
    verdict = where(
        gain > HALF_CENT,
        fill("'{}' is the best quote: at present value it is {} better than the plan.", name, model.money(gain)),
        fill("No quote improves on the plan. The best, '{}', is {} worse at present value.", name, model.money(-gain)),
    )
    return if_error(
        join(verdict, model.as_at_the_start), "No quote can be ranked: each is late, or lacks an on-demand price."
    )
