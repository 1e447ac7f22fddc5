"""The Risk sheet: what the frozen design costs if an assumption, or the law, is wrong."""

from __future__ import annotations

from typing import Any, NamedTuple

from chinchilla_xl.core.finance.risk import RISK_LABELS, RISKS, other_laws, risk_unit
from chinchilla_xl.core.model.laws import COEFFICIENTS, LAWS
from chinchilla_xl.core.tracing.cases import stack
from chinchilla_xl.core.tracing.display import fill, fixed, join
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.sentences import in_words
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import index, match, most, span
from chinchilla_xl.workbooks.layout.charts import Axis, bars
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.layout.styles import AMBER, TEAL
from chinchilla_xl.workbooks.templates.common.shortlist import Shortlist
from chinchilla_xl.workbooks.templates.plan.model import Findings, Model, Note

_PURPOSE = (
    "One thing moves at a time, to a multiple of the plan that is set on Inputs. The design and the cluster are frozen:"
    " optimising again would always spend the budget exactly, and hide the risk. Fixed costs do not grow with a delay."
)


class RankedRisks(NamedTuple):
    """Those that matter to this plan, the costliest first."""

    listed: Shortlist
    names: Formula
    # What each turns out at.
    in_words: Formula

    def of(self, figures: Any, unit: Unit = Unit.NONE) -> Any:
        return self.listed.column("Figure", figures, unit)


def ranked_risks(model: Model, slots: int) -> RankedRisks:
    found = model.risks
    matters = (found.extra_cost != 0) | (found.saving != 0) | (found.delay > 0)
    listed = Shortlist(model.workings, "The risks in order", [matters], slots, -found.extra_cost)
    suffixes = {"price": " an hour", "demand": " tokens", "experiments": " × the run"}
    words = [
        join(
            in_words(
                found.worst[place],
                Unit.FINE_SHARE if risk_unit(name) is Unit.SHARE else risk_unit(name),
                model.book.sign,
            ),
            suffixes.get(name, ""),
        )
        for place, name in enumerate(RISKS)
    ]
    return RankedRisks(listed, listed.column("Risk", RISK_LABELS), listed.column("It turns out at", words))


def write(model: Model) -> Findings:
    found, ranked = model.risks, ranked_risks(model, len(RISKS))
    sheet = model.board_page("Risk", [21, 8, 8, 15, 13.5, 13.5, 13.5, 13.5])
    sheet.paragraph(_PURPOSE)
    table = sheet.table(len(RISKS))
    names = table.column("Risk", ranked.names, Unit.TEXT)
    table.column("At best", ranked.of(found.best_factor), Unit.TIMES)
    table.column("At worst", ranked.of(found.worst_factor), Unit.TIMES)
    table.column("Which is", ranked.in_words)
    table.column("Saving at best", ranked.of(found.saving), Unit.MONEY)
    table.column("Extra cost at worst", ranked.of(found.extra_cost), Unit.MONEY)
    table.column("Of it, in the budget's cash", ranked.of(found.extra_budget_cash), Unit.MONEY)
    last = table.column("Days that launch slips", ranked.of(where(found.delay > 0, found.delay, "–")), Unit.COUNT)
    sheet.fade(Formula([names.terms[0], last.terms[-1]]), f'$A{table.first_row}=""')
    demand = model.cell("Revenue that more demand brings", found.extra_revenue[list(RISKS).index("demand")])
    brings = fill("Demand at its high end would also bring {} more revenue.", model.money(demand))
    is_absorbed = model.has_contract & (most(span(found.extra_cost)) == 0)
    absorbed = where(is_absorbed, "No risk adds to the cost, because the contract has idle hours to absorb it. ", "")
    sheet.paragraph(join(absorbed, where(demand > 0, brings, "")), "aside")

    model.workings.heading("The tornado's figures")
    shares = model.workings.table(len(RISKS))
    series = {
        title: shares.column(title, ranked.of(figures / model.results["total_cost"]), Unit.SHARE)
        for title, figures in (("At best", -found.saving), ("At worst", found.extra_cost))
    }
    axis = Axis("Share of the total cost", "0%;(0%)")
    sheet.chart(bars("Extra cost, or (saving)", names, series, axis, sideways=True, colours=(TEAL, AMBER)), 16)
    _laws(model, sheet)
    delays = model.cell("Days that launch slips", found.delay, Unit.COUNT)
    longest = model.cell("The longest slip", most(span(delays)), Unit.COUNT)
    cause = index(span(model.cell("Risk", stack(*RISK_LABELS), Unit.NONE)), match(longest, span(delays)))
    slip = fill("{} at its worst would delay the launch by {} days.", cause, fixed(longest))
    return Findings([Note("Launch", longest > 0, slip), Note("Demand", demand > 0, brings)])


def _laws(model: Model, sheet: Sheet) -> None:
    solution = model.solution
    with model.workings.section("Under each published law"):
        laws = model.reference.published_laws()
        cells: dict[str, Any] = {name: model.cell(name, getattr(laws, name), Unit.COEFFICIENT) for name in COEFFICIENTS}
        laws = laws._replace(**cells)
        found = other_laws(solution.result.design, solution.bill, model.a, laws)
    note = (
        "Each law's best design for the same money, and the cost of training our size for longer until it is as good."
    )
    sheet.heading("If another published scaling law is the true one", note)
    table = sheet.table(len(LAWS))
    table.column(
        "Law",
        [law.source.partition(", arXiv")[0] + ", as printed" * law.source.endswith("printed") for law in LAWS.values()],
        Unit.TEXT,
        width=4,
    )
    table.column("Its best size", found.params, Unit.PARAMS)
    table.column("Its tokens", found.tokens, Unit.TOKENS)
    table.column("Cost of matching it", otherwise(found.extra_cost, "Out of reach"), Unit.MONEY, width=2)
