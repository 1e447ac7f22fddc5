"""The Summary: the advice, the ask, the result and the cash, the alternatives, and the risks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from chinchilla_xl.core.decision.approaches import APPROACH_LABELS
from chinchilla_xl.core.decision.risks import RISK_LABELS
from chinchilla_xl.core.finance.lines import BUILDING, LINES
from chinchilla_xl.core.finance.totals import TOTALS
from chinchilla_xl.core.inputs.assumptions import API
from chinchilla_xl.core.plans.advice import advice
from chinchilla_xl.core.tracing.cases import either, largest, stack, to_cents
from chinchilla_xl.core.tracing.display import date_text, fill, fixed, join, month_text, percent, short
from chinchilla_xl.core.tracing.formula import Formula, Term, negated, otherwise, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import span, total
from chinchilla_xl.workbooks.layout.charts import bars
from chinchilla_xl.workbooks.layout.sheet import Sheet, Table
from chinchilla_xl.workbooks.layout.styles import NAVY, QUIET, SKY, SUBTOTAL
from chinchilla_xl.workbooks.templates.common.checks import Alerts
from chinchilla_xl.workbooks.templates.common.shortlist import Shortlist
from chinchilla_xl.workbooks.templates.common.summary import Tile, tiles
from chinchilla_xl.workbooks.templates.plan import alternatives, risk
from chinchilla_xl.workbooks.templates.plan.financials import QUARTERS, WHOLE_LIFE, Statements
from chinchilla_xl.workbooks.templates.plan.model import Model, Note, limits_in_words

_TOP_RISKS, _REMARKS, _FEWEST_BARS = 3, 6, 4
_USES = {
    TOTALS["build_cost"]: BUILDING,
    "Serving and API": ("serve_cost", "api_cost"),
    TOTALS["idle_cost"]: ("idle_cost",),
}
_USES["Staff and other costs"] = tuple(name for name in LINES if not any(name in lines for lines in _USES.values()))
_GLOSSARY = (
    "Parameters are a model's size. A token is about three quarters of a word."
    " Present value discounts money that comes later."
)


def write(model: Model, statements: Statements, notes: Sequence[Note], alerts: Alerts) -> None:
    sheet = model.board_page("Summary", [11.3] * 9)
    words = model.in_words("The advice", advice(model.solution, model.close.standing.approval))
    sheet.paragraph(words, "lead", lines=5, name="advice")
    tiles(sheet, _ask(model), _worth(model), _launch(model))
    _by_year(model, sheet, statements)
    _cash_chart(model, sheet, statements)
    _alternatives(model, sheet)
    _risks(model, sheet)
    _remarks(model, sheet, notes, alerts)
    sheet.paragraph(_GLOSSARY, "aside")


def _ask(model: Model) -> Tile:
    """Once the plan is approved, it is the forecast spend."""
    a, results, money = model.solution.project.basis.a, model.results, model.money
    amount = model.cell(
        "The ask, or the forecast spend", where(model.is_approved, results["budget_cash"], results["ask"])
    )
    reserve = model.cell("Contingency in it", amount - results["budget_cash"])
    spare = model.cell("Budget that is not needed", otherwise(to_cents(a.budget - amount), 0.0))
    limit = where(otherwise(a.budget, 0.0) == otherwise(model.a.budget, 0.0), "budget", "approved ask")
    note = join(
        where(model.has_period, fill("Through {}. ", date_text(a.budget_end)), "For the whole life. "),
        where(reserve > 0, fill("With {} of contingency. ", money(reserve)), ""),
        where(
            abs(spare) > amount / 1e4,
            fill("{} {} the {} of {}.", money(abs(spare)), where(spare > 0, "under", "over"), limit, money(a.budget)),
            "",
        ),
    )
    return Tile(where(model.is_approved, "Forecast spend", "The ask"), money(amount), note)


def _worth(model: Model) -> Tile:
    results, rate = model.results, percent(model.a.discount_rate)
    pays = where(
        np.isfinite(results["payback_date"]),
        fill("It pays back in {}.", month_text(results["payback_date"])),
        "It never pays back.",
    )
    idle = where(results["idle_cost"] > 0.5, " after idle capacity", "")
    margin = fill(" Gross margin is {}{}.", percent(results["gross_margin_after_idle"]), idle)
    earns = Tile(TOTALS["npv"], model.signed(results["npv"]), join(pays, margin))
    costs = Tile(
        "Cost over the whole life",
        model.money(results["total_cost"]),
        fill("Its present value is {}, at {} a year.", model.money(results["present_value"]), rate),
    )
    return either(model.has_revenue, earns, costs)


def _launch(model: Model) -> Tile:
    a, result = model.a, model.solution.result
    chips = fill(" on {} {}", fixed(a.gpus), where(np.isfinite(a.gpu.name), "GPUs", a.gpu.name))
    size = fill("{}{} parameters", short(result.params), where(a.sparsity > 1, " active", ""))
    built = join(size, where(result.tokens > 0, join(", trained", chips), ""), ".")
    bought = fill("{} tokens over {} months, from an API.", short(a.served_tokens), fixed(a.service_months))
    return Tile("Launch", date_text(result.launch_date), where(a.approach == API, bought, built))


def _by_year(model: Model, sheet: Sheet, statements: Statements) -> None:
    rows = statements.rows
    lines = {
        TOTALS["revenue"]: rows["revenue"],
        **{label: sum(rows[name] for name in names) for label, names in _USES.items()},
        "Operating result": rows["operating_result"],
        "Net cash flow": rows["net_cash"],
    }
    model.workings.heading("The Summary's table")
    amounts = [model.cell(label, figures[: WHOLE_LIFE + 1]) for label, figures in lines.items()]  # type: ignore[index]
    table = sheet.table(len(lines), units=False)
    table.column("By fiscal year", list(lines), Unit.TEXT, width=3)
    for place in range(WHOLE_LIFE + 1):
        table.column(statements.labels[place], model.signed(stack(*(row[place] for row in amounts))))
    sheet.restyle(f"A{sheet.row - 2}:I{sheet.row - 1}", "TRUE", SUBTOTAL)
    sheet.restyle(f"A{table.first_row}:I{sheet.row - 3}", f'$I{table.first_row}="–"', QUIET)


def _cash_chart(model: Model, sheet: Sheet, statements: Statements) -> None:
    """A chart's range is fixed, so it has the plan's quarters as written. Its last bar takes any more."""
    count, first = min(max(model.shape.quarters, _FEWEST_BARS), QUARTERS), WHOLE_LIFE + 1
    cash, covered = statements.rows["cash"], statements.rows["budget_cash"]
    model.workings.heading("The Summary's chart")
    series = {}
    for title, amounts in (("In the budget period", covered), ("After it", cash - covered)):
        before = model.cell(f"{title}, by quarter", amounts[first : first + count - 1])
        series[title] = model.cell(title, stack(before, to_cents(amounts[WHOLE_LIFE] - total(span(before)))))
    labels = statements.labels[first : first + count]
    is_more = cash[WHOLE_LIFE] - total(span(cash[first : first + count])) > 0.5
    names = model.cell("Quarter", stack(labels[:-1], join(labels[-1], where(is_more, " on", ""))), Unit.NONE)
    words = join(
        "Cash spent by fiscal quarter", where(model.has_period, " (pale bars are after the budget period)", "")
    )
    chart = bars(model.cell("Title of a chart", words, Unit.NONE), names, series, model.cost_axis, colours=(NAVY, SKY))
    # A legend would keep a key for the second series, which most plans lack.
    chart.legend = None
    sheet.chart(chart, 9)


def _fade_empty_rows(sheet: Sheet, table: Table) -> None:
    corners = Formula(Term(f"{sheet.name}!A{row}", "") for row in (table.first_row, sheet.row - 1))
    sheet.fade(corners, f'$A{table.first_row}=""', len(sheet.widths))


def _gap(sheet: Sheet) -> None:
    sheet.grid.heights[sheet.row] = 6
    sheet.row += 1


def _alternatives(model: Model, sheet: Sheet) -> None:
    with model.workings.section(""):
        costs = alternatives.costings(model)
    # They are costed from the start and against the whole budget, which an approved plan is not.
    is_shown = costs["is_given"] & negated(model.is_approved)
    listed = Shortlist(model.workings, "The approaches that are given", [is_shown])

    def of(title: str, figures: Any, unit: Unit = Unit.NONE) -> Any:
        return listed.column(title, where(is_shown, figures, ""), unit)

    numbers, best = np.array(list(APPROACH_LABELS)), model.solution.comparison.recommended
    role = where(numbers == model.a.approach, " (this plan)", where(best == numbers, " (advised)", ""))
    _gap(sheet)
    table = sheet.table(len(APPROACH_LABELS), units=False)
    table.column(
        "Approach",
        of("Approach", join(stack(*APPROACH_LABELS.values()), role)),
        Unit.TEXT,
        width=3,
    )
    table.column(TOTALS["total_cost"], of("Total cost", model.money(costs["total_cost"])))
    table.column(TOTALS["npv"], of("Value", model.signed(costs["npv"])), width=2)
    table.column("Launch", of("Launch", costs["launch_date"], Unit.DATE), Unit.DATE)
    table.column("Budget and deadline", of("Limits", limits_in_words(costs)), width=2)
    _fade_empty_rows(sheet, table)
    sheet.fade_unless(
        table.header_row, model.flag("is_undecided", "It is not approved yet", negated(model.is_approved))
    )


def _risks(model: Model, sheet: Sheet) -> None:
    listed = risk.ranked_risks(model, _TOP_RISKS, only_harmful=True)
    each = listed.each
    _gap(sheet)
    table = sheet.table(_TOP_RISKS, units=False)
    cases = fill("{} at {} of plan", stack(*RISK_LABELS.values()), percent(each.worst_factor))
    table.column(
        where(model.has_revenue, "The largest risks to value", "The largest risks to the cost"),
        listed.of(cases),
        Unit.TEXT,
        width=3,
    )
    table.column("Change in value", listed.of(model.signed(-each.value_at_risk)), width=2)
    table.column("More of the budget", listed.of(model.signed(largest(each.extra_budget_cash, 0))), width=2)
    table.column(
        "Launch is later by", listed.of(where(each.delay > 0, fill("{} days", fixed(each.delay)), "–")), width=2
    )
    _fade_empty_rows(sheet, table)


def _remarks(model: Model, sheet: Sheet, notes: Sequence[Note], alerts: Alerts) -> None:
    """The sheets' answers, then as many alerts as there is room for."""
    numbers = range(1, _REMARKS + 1)
    remarks = [*notes, *(Note("Alert", alerts.raised >= number, alerts.numbered(number)) for number in numbers)]
    listed = Shortlist(model.workings, "The Summary's remarks", [note.shown for note in remarks], _REMARKS)
    topics = listed.column("Topic", [note.topic for note in remarks])
    sentences = listed.column("Sentence", [where(note.shown, note.sentence, "") for note in remarks])
    more = sum(where(note.shown, 1, 0) for note in notes) + alerts.raised - _REMARKS
    sheet.heading(where(listed.count > 0, "Also worth knowing", ""))
    for slot in range(_REMARKS):
        sheet.put(sheet.row, 1, sheet.gated(topics[slot]), "topic")
        sheet.put(sheet.row, 2, sheet.gated(sentences[slot]), "remark", width=len(sheet.widths) - 1)
        sheet.grid.heights[sheet.row] = 24
        sheet.row += 1
    sheet.paragraph(where(more > 0, fill("More alerts, on the Checks sheet: {}.", fixed(more)), ""), "aside")
