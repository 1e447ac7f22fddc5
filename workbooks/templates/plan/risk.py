"""The Risk sheet: what the plan is worth if one assumption is wrong, and how wrong each is taken to be.

Each end is a cell with its input's name, such as `price_low_factor`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.decision.risks import RISK_LABELS, RISKS, Risk
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.inputs.assumptions import RISK, Assumptions, grouped
from chinchilla_xl.core.tracing.cases import each_field, largest, stack
from chinchilla_xl.core.tracing.display import fill, fixed
from chinchilla_xl.core.tracing.formula import Formula, negated, where
from chinchilla_xl.core.tracing.later import when_known
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import local_range
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.charts import SIGNED_MILLIONS, SIGNED_MONEY, bars
from chinchilla_xl.workbooks.layout.sheet import STATUS_ROW
from chinchilla_xl.workbooks.layout.styles import NAVY, SKY
from chinchilla_xl.workbooks.templates.common.reference import Reference
from chinchilla_xl.workbooks.templates.common.shortlist import Shortlist
from chinchilla_xl.workbooks.templates.common.typed import allowed, validate
from chinchilla_xl.workbooks.templates.plan.model import Findings, Model, board_sheet

FACTORS = grouped(RISK)
_PURPOSE = (
    "One thing moves at a time, to a multiple of the plan, with the model's size and the cluster held."
    " Value is the net present value. A delay adds to the fixed costs."
)
_PRINTED_ROWS, _CHARTED = 33, 6
_LARGE_COST = 5e6


def factor_table(
    book: Book, cover: Mapping[str, Any], reference: Reference, given: Assumptions
) -> tuple[dict[str, Any], list[Rule]]:
    """Below the page. Returns each factor in use, and what makes one unusable."""
    sheet = board_sheet(book, cover, "Risk", [27, 8, 8, 15, 15, 15, 13])
    sheet.printed_rows, sheet.row = _PRINTED_ROWS, _PRINTED_ROWS + 1
    sheet.heading(
        "The ends of each risk", "As multiples of the plan. An empty cell means its default. This table is not printed."
    )
    table = sheet.table(len(RISKS), units=False)
    table.column("Risk", list(RISK_LABELS.values()), Unit.TEXT)
    in_use, rules = {}, []
    for side in ("low", "high"):
        specs = [FACTORS[f"{risk}_{side}_factor"] for risk in RISKS]
        names = [spec.name for spec in specs]
        cells = table.column(
            f"{side.capitalize()} end", [getattr(given, name) for name in names], Unit.TIMES, "input", keys=names
        )
        for place, spec in enumerate(specs):
            validate(sheet, local_range(cells[place]), spec, reference)
            cell = book.define(spec.name, cells[place])
            in_use[spec.name] = where(cell == "", spec.default, cell)
            is_bad = where(np.isfinite(cell), negated(spec.allows(cell)), cell != "")
            rules.append(Rule(is_bad, f"{spec.label}, on the Risk sheet, must be {allowed(spec)}."))
    table.column(
        "Where the default comes from", [spec.help.partition(". ")[2] for spec in specs], Unit.TEXT, "note", width=4
    )
    return in_use, rules


class RankedRisks(NamedTuple):
    """Those that matter to this plan. The one that takes most from its value is first."""

    listed: Shortlist
    names: Formula
    # A case for each risk, in no order.
    each: Risk

    def of(self, figures: Any, unit: Unit = Unit.NONE) -> Any:
        return self.listed.column("Figure", figures, unit)


def ranked_risks(model: Model, slots: int, only_harmful: bool = False) -> RankedRisks:
    each: Any = each_field(stack, *model.risks.values())
    matters = (abs(each.low_value) + abs(each.high_value) >= 1) | (each.longest_delay > 0)
    matters = each.value_at_risk >= 1 if only_harmful else matters
    listed = Shortlist(model.workings, "The risks in order", [matters], slots, -each.value_at_risk)
    return RankedRisks(listed, listed.column("Risk", list(RISK_LABELS.values())), each)


def write(model: Model) -> Findings:
    ranked, sheet = ranked_risks(model, len(RISKS)), model.page(model.book["Risk"])
    each = ranked.each
    with sheet.back_at(STATUS_ROW + 1, _PRINTED_ROWS):
        harm = model.money(model.cell("The value that it takes", ranked.of(each.value_at_risk)[0]))
        worst = fill(
            "The largest risk is {}: at {} times the plan, it {} at present value.",
            model.cell("The largest risk", ranked.of(stack(*map(_in_a_sentence, RISK_LABELS.values())))[0], Unit.NONE),
            fixed(ranked.of(each.worst_factor)[0], 2),
            where(model.has_revenue, fill("takes {} from the plan", harm), fill("adds {} to the cost", harm)),
        )
        sheet.paragraph(where(ranked.listed.count > 0, worst, "None of these risks moves this plan."), "lead", lines=2)
        sheet.paragraph(_PURPOSE, "aside")
        table = sheet.table(len(RISKS))
        names = table.column("Risk", ranked.names, Unit.TEXT)
        table.column("Low end", ranked.of(each.low_factor), Unit.TIMES)
        table.column("High end", ranked.of(each.high_factor), Unit.TIMES)
        series = {
            f"At the {side} end": table.column(f"Change in value at the {side} end", ranked.of(change), Unit.MONEY)[
                :_CHARTED
            ]
            for side, change in (("low", each.low_value), ("high", each.high_value))
        }
        extra = ranked.of(largest(each.most_budget_cash, 0))
        table.column("Most extra spend in the budget period", extra, Unit.MONEY)
        last = table.column(
            "Longest delay to launch",
            ranked.of(where(each.longest_delay > 0, each.longest_delay, "–")),
            Unit.WHOLE_DAYS,
        )
        sheet.make_room(table.header_row, "", 1, 1, "header", lines=3)
        sheet.fade(Formula([names.terms[0], last.terms[-1]]), f'$A{table.first_row}=""')
        title = "Change in the plan's value"
        chart = bars(title, names[:_CHARTED], series, model.cost_axis, sideways=True, colours=(NAVY, SKY))
        style = where(model.results["total_cost"] > _LARGE_COST, SIGNED_MILLIONS, SIGNED_MONEY)
        when_known(setattr, chart.y_axis, "number_format", style.value)
        sheet.chart(chart, 16)
    return Findings()


def _in_a_sentence(label: str) -> str:
    return label if label.split()[0].isupper() else label.lower()
