"""The Summary: what the board is asked to approve."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from chinchilla_xl.core.finance.ledger import USES
from chinchilla_xl.core.finance.periods import QUARTER
from chinchilla_xl.core.plans.alerts import has_thin_demand
from chinchilla_xl.core.plans.sizing import APPROVAL, BUDGET
from chinchilla_xl.core.tracing.cases import either, stack, to_cents
from chinchilla_xl.core.tracing.display import (
    Text,
    date_text,
    fill,
    fixed,
    hourly,
    join,
    month_text,
    percent,
    short,
    signed_money,
    unit_cost,
)
from chinchilla_xl.core.tracing.formula import Formula, Term, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import substitute
from chinchilla_xl.workbooks.layout.charts import bars
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.layout.styles import NAVY, SKY
from chinchilla_xl.workbooks.templates.common.checks import Alerts
from chinchilla_xl.workbooks.templates.common.shortlist import Shortlist
from chinchilla_xl.workbooks.templates.common.summary import Tile, tiles
from chinchilla_xl.workbooks.templates.plan import risk
from chinchilla_xl.workbooks.templates.plan.model import Model, Note

_TOP_RISKS = 3
_REMARKS = 10
_GLOSSARY = (
    "Parameters are a model's size. A token is about three quarters of a word. A GPU-hour is one chip for one hour."
)


def write(model: Model, notes: Sequence[Note], alerts: Alerts) -> None:
    sheet = model.board_page("Summary", [12.7] * 9)
    sheet.paragraph(_ask(model), "lead", lines=2)
    doubts = model.a.law.doubts
    # For a law that is chosen later, in the workbook, they are the first alert.
    if doubts.value:
        sheet.warn(
            sheet.paragraph(where(doubts == "", "", join("The scaling law is in doubt. ", doubts)), "remark"), '{}<>""'
        )
    tiles(sheet, *_headlines(model))
    tiles(sheet, *_returns(model))
    _uses(model, sheet)
    _cash_chart(model, sheet)
    _risks(model, sheet)
    _remarks(model, sheet, notes, alerts)
    sheet.paragraph(_GLOSSARY, "aside")


def _is_as_approved(model: Model) -> Any:
    return model.approval.exists & (model.approval.figures["budget"] == model.a.budget)


def _ask(model: Model) -> Text:
    a, result, money = model.a, model.solution.result, model.money
    design = fill("a model of {} parameters on {} tokens", short(result.params), short(result.tokens))
    period = where(model.has_period, fill(" to {}", date_text(a.budget_end)), "")
    approved = model.approval.figures["budget"]
    in_place = where(model.approval.exists, fill(", in place of the approved {}", money(approved)), "")
    opening = where(
        _is_as_approved(model),
        fill("The approved {}{} trains ", money(a.budget), period),
        fill("We ask for {}{}{}, to train ", money(a.budget), period, in_place),
    )
    serves = fill(" It then serves {} tokens over {} months.", short(a.served_tokens), fixed(a.service_months))
    later = model.cell("Cost after the budget's end", to_cents(result.total_cost - result.budget_cash))
    beyond = fill(" A further {} falls after the budget's end.", money(later))
    return join(
        opening,
        design,
        ", ready on ",
        date_text(result.finish_date),
        ".",
        where(a.served_tokens > 0, serves, ""),
        where(later > 0, beyond, ""),
    )


def _headlines(model: Model) -> list[Tile]:
    a, result, money = model.a, model.solution.result, model.money
    left = model.cell("Budget that is not planned", to_cents(a.cap - result.budget_cash))
    reserve = model.cell("Contingency", a.reserve)
    covers = join(
        fill("{} is planned", money(result.budget_cash)),
        where(
            reserve > 0,
            fill(
                ", {}{}",
                where(left < -a.budget / 1e6, "drawing on contingency of ", "with contingency of "),
                money(reserve),
            ),
            "",
        ),
        where(left > a.budget / 1e6, fill(", and {} is spare.", money(left)), "."),
    )
    experts = where(a.sparsity > 1, fill("Active, of {} in all", short(result.total_params)), "Parameters")
    return [
        Tile(where(_is_as_approved(model), "The budget", "The ask"), money(a.budget), covers),
        Tile(
            where(model.has_actuals, "Forecast cost, whole life", "Cost over the whole life"),
            money(result.total_cost),
            fill("Its present value is {}, at {} a year.", money(result.present_value), percent(a.discount_rate)),
        ),
        Tile("The model", short(result.params), fill("{}, trained on {} tokens.", experts, short(result.tokens))),
    ]


def _returns(model: Model) -> list[Tile]:
    """Without revenue, the last two give unit costs instead."""
    a, result, money, sign = model.a, model.solution.result, model.money, model.book.sign
    limit = model.results["limited_by"]
    limited = where(
        limit == APPROVAL,
        "The design is fixed",
        where(limit == BUDGET, "Money limits the size", "Time limits the size"),
    )
    chips = fill("{} {}", fixed(a.gpus), where(np.isfinite(a.gpu.name), "GPUs", a.gpu.name))
    ready = Tile("Ready on", date_text(result.finish_date), fill("{}. It trains on {}.", limited, chips))

    per_input, per_output = (
        unit_cost(cost, sign) for cost in (result.cost_per_million_input, result.cost_per_million_output)
    )
    is_thin = model.cell("Demand is thin", has_thin_demand(model.solution), Unit.NONE)
    shared = " It assumes shared GPUs: demand is under one replica."
    costs = where(is_thin, shared, fill(" A million tokens cost {} in and {} out.", per_input, per_output))
    margin = Tile(
        "Gross margin", percent(result.gross_margin), fill("On {} of revenue.{}", money(result.revenue), costs)
    )
    costs = fill("And {} for a million in.{}", per_input, where(is_thin, shared, ""))
    serving = Tile("Serving a million tokens", fill("{} out", per_output), costs)
    hours = Tile("The final run", short(result.gpu_hours), fill("GPU-hours, over {} days.", fixed(result.days)))

    worth = join("The net present value is ", signed_money(result.npv, sign), ".")
    payback = Tile(
        "Pays back", where(np.isfinite(result.payback_date), month_text(result.payback_date), "Never"), worth
    )
    source = where(a.is_typed("mfu"), "your own", "an estimated")
    rate, upfront = (
        model.solution.project.basis.hourly_cost,
        where(a.contract_upfront > 0, "With the up-front payment. ", ""),
    )
    price = Tile(
        where(model.has_contract, "A contract GPU-hour", "A GPU-hour"),
        hourly(model.cell("Price of an hour", rate, Unit.PRICE), sign),
        fill("{}At {} {} training efficiency.", upfront, source, percent(a.mfu)),
    )
    return [
        ready,
        either(model.has_revenue, margin, either(a.served_tokens > 0, serving, hours)),
        either(model.has_revenue, payback, price),
    ]


def _uses(model: Model, sheet: Sheet) -> None:
    labels = USES | {"overspend": "Other actuals", "total_cost": "Total"}
    amounts = [to_cents(model.results[name]) for name in labels]
    listed = Shortlist(model.workings, "The uses of the money", list(map(model.is_material, amounts)))
    names, cells = (
        listed.column("Use", list(labels.values())),
        listed.table.column("Amount", stack(*amounts), Unit.MONEY),
    )
    in_words = listed.column("In words", signed_money(cells, model.book.sign))
    shares = listed.column("Share", cells / model.results["total_cost"], Unit.SHARE)
    sheet.heading("Where the money goes, over the whole life")
    table = sheet.table(2, units=False)
    table.column("", ["Amount", "Share"], Unit.TEXT)
    for slot in range(len(labels)):
        last = table.column(names[slot], stack(in_words[slot], shares[slot]), Unit.SHARE)
    sheet.make_room(table.header_row, "", 1, 1, "header", lines=2)
    sheet.fade(Formula([table.headers[1], last.terms[-1]]))


def _cash_chart(model: Model, sheet: Sheet) -> None:
    _, labels, in_life, flow = model.quarters
    series = {
        "Covered by the budget": flow["budget_cash"],
        "After the budget's end": flow["cash"] - flow["budget_cash"],
    }
    names, cells = model.charted(QUARTER, substitute(labels, "FY20", "FY"), in_life, series)
    title = join("Cash by fiscal quarter", where(model.has_period, " (pale bars fall after the budget's end)", ""))
    title = model.cell("Title of a chart", title, Unit.NONE)
    chart = bars(title, names, cells, model.cost_axis, colours=(NAVY, SKY))
    # A legend would keep a key for the second series, which most plans lack.
    chart.legend = None
    sheet.chart(chart, 11)


def _risks(model: Model, sheet: Sheet) -> None:
    listed = risk.ranked_risks(model, _TOP_RISKS)
    sheet.heading("The largest risks, with the design frozen")
    table = sheet.table(_TOP_RISKS, units=False)
    table.column("Risk", listed.names, Unit.TEXT, width=2)
    table.column("If it turns out at", listed.in_words, width=2)
    extra, over = model.risks.extra_cost, model.risks.over_budget
    table.column("Extra cost", listed.of(where(extra == 0, "–", signed_money(extra, model.book.sign))))
    table.column("Over the budget by", listed.of(where(over > 0, model.money(over), "–")), width=2)
    delay = where(model.risks.delay > 0, fill("{} days", fixed(model.risks.delay)), "–")
    last = table.column("Launch is later by", listed.of(delay), width=2)
    sheet.fade(
        Formula([Term(f"Summary!A{table.first_row}", ""), last.terms[-1]]), f'$A{table.first_row}=""', len(sheet.widths)
    )


def _remarks(model: Model, sheet: Sheet, notes: Sequence[Note], alerts: Alerts) -> None:
    """The sheets' answers, then as many alerts as there is room for."""
    numbers = range(1, _REMARKS + 1)
    remarks = [*notes, *(Note("Alert", alerts.raised >= number, alerts.numbered(number)) for number in numbers)]
    listed = Shortlist(model.workings, "The Summary's remarks", [note.shown for note in remarks], _REMARKS)
    topics = listed.column("Topic", [note.topic for note in remarks])
    sentences = listed.column("Sentence", [where(note.shown, note.sentence, "") for note in remarks])
    more = sum(where(note.shown, 1, 0) for note in notes) + alerts.raised - _REMARKS
    sheet.heading("Also worth knowing")
    for slot in range(_REMARKS):
        sentence: Any = sentences[slot]
        if slot == _REMARKS - 1:
            sentence = where(more > 0, fill("And {} more on the Checks sheet.", fixed(more + 1)), sentence)
        sheet.put(sheet.row, 1, sheet.gated(topics[slot]), "topic")
        sheet.put(sheet.row, 2, sheet.gated(sentence), "remark", width=len(sheet.widths) - 1)
        sheet.grid.heights[sheet.row] = 23 if slot < _REMARKS - 3 else 14
        sheet.row += 1
