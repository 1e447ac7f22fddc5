"""What the sheets of a plan share, and what each hands back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.decision.comparison import Costing
from chinchilla_xl.core.decision.risks import Risk, risks
from chinchilla_xl.core.errors import Alert
from chinchilla_xl.core.finance.lines import LINE_LABELS
from chinchilla_xl.core.finance.monthly import Months
from chinchilla_xl.core.finance.statements import flows
from chinchilla_xl.core.finance.totals import TOTALS, months_of
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.plans.brief import Brief
from chinchilla_xl.core.plans.solve import Solution
from chinchilla_xl.core.tracing.cases import to_cents
from chinchilla_xl.core.tracing.display import Text, join, money, signed_money
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.periods import in_period
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import Place
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import if_error, text_function
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.charts import MONEY, Axis
from chinchilla_xl.workbooks.layout.places import Places
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.common.reference import Reference
from chinchilla_xl.workbooks.templates.common.summary import byline
from chinchilla_xl.workbooks.templates.plan.shape import Shape

_LARGE_PLAN = 1e8
NOT_APPLICABLE = "n/a"


class Note(NamedTuple):
    """A sentence for the Summary."""

    topic: str
    shown: Any
    sentence: Any


class Findings(NamedTuple):
    notes: Sequence[Note] = ()
    balances: Sequence[Balance] = ()
    alerts: Sequence[Alert] = ()


def board_sheet(
    book: Book, cover: Mapping[str, Any], name: str, widths: Sequence[float], landscape: bool = False
) -> Sheet:
    """A page of the board pack, under the plan's title."""
    title = cover["title"]
    heading = if_error(where(title == "", name, title if name == "Summary" else join(title, f": {name}")), name)
    return book.sheet(name, heading, byline(cover), widths, landscape)


@dataclass
class Model:
    book: Book
    # Outside a section, its lines go with the figures for sentences and charts.
    workings: Places
    reference: Reference
    inputs_ok: Formula
    brief: Brief
    shape: Shape
    cover: Mapping[str, Any]
    solution: Solution
    # Each of RESULTS, as its defined name.
    results: Mapping[str, Any]
    # What the close's sheets share.
    close: Any = None
    is_approved: Any = False

    @property
    def a(self) -> Assumptions:
        return self.solution.a

    @property
    def has_period(self) -> Any:
        return np.isfinite(self.a.budget_end)

    @property
    def has_revenue(self) -> Any:
        return self.results["revenue"] > 0

    @cached_property
    def has_actuals(self) -> Any:
        """Whether any month is closed."""
        closed = self.solution.project.closed
        return self.cell("A month is closed", in_period(closed.is_open, 1) == 0, Unit.NONE) if closed else False

    @property
    def as_at_the_start(self) -> Any:
        """For a sentence that compares choices."""
        return where(self.has_actuals, " Each is costed from the start, without the actuals.", "")

    @cached_property
    def months(self) -> Months:
        """The rows of the Model sheet."""
        with self.workings.section("Totals", place=Place.MODEL):
            return months_of(self.solution.project)

    @cached_property
    def flows(self) -> dict[str, Any]:
        """Those of its rows that statements add up."""
        months = self.months
        with self.workings.section("For the statements", place=Place.MODEL):
            return flows(self.solution.project, months)

    @cached_property
    def risks(self) -> dict[str, Risk]:
        with self.workings.section(""):
            return risks(self.solution.project, self.solution.capacity)

    @cached_property
    def cost_axis(self) -> Axis:
        return Axis(self.cell("Title of a chart's axis", join(self.a.currency, " "), Unit.NONE), MONEY)

    def page(self, sheet: Sheet) -> Sheet:
        """It prints on one page, and is empty while the inputs are unusable."""
        sheet.gate, sheet.one_page = self.inputs_ok, True
        sheet.in_millions = self.results["total_cost"] >= _LARGE_PLAN
        return sheet

    def sheet(self, name: str, title: str, purpose: Any, widths: Sequence[float], landscape: bool = False) -> Sheet:
        return self.page(self.book.sheet(name, title, purpose, widths, landscape))

    def board_page(self, name: str, widths: Sequence[float], landscape: bool = False) -> Sheet:
        return self.page(board_sheet(self.book, self.cover, name, widths, landscape))

    def money(self, amount: Any) -> Text:
        return money(amount, self.book.sign)

    def signed(self, amount: Any) -> Any:
        """In brackets if it is negative, and a dash if it is nothing."""
        return where(abs(amount) < 0.5, "–", signed_money(amount, self.book.sign))

    def cell(self, label: str, figure: Any, unit: Unit = Unit.MONEY) -> Formula:
        """A figure for a sentence, which would otherwise repeat its formula."""
        return self.workings.line(label, figure, unit)

    def in_words(self, title: str, parts: Iterable[Alert]) -> Formula:
        """Those that are raised, as one paragraph."""

        def worded(part: Alert) -> Formula:
            raised = self.cell(f"{part.topic}: it is said", part.raised, Unit.NONE)
            figures = (Figure(self.cell(part.topic, where(raised, it, ""), unit), unit) for it, unit in part.figures)
            words = part._replace(figures=tuple(figures)).text(self.book.sign)
            return self.cell(f"{part.topic}, in words", where(raised, join(words, " "), ""), Unit.NONE)

        with self.workings.section(title):
            return text_function("TRIM", str.strip)(join(*map(worded, parts)))

    def flag(self, name: str, label: str, condition: Any) -> Formula:
        """A named condition, which is FALSE while the inputs are unusable."""
        return self.book.define(name, self.workings.switch(label, condition))


def limits_in_words(costs: Costing) -> Any:
    is_over = otherwise(costs["over_budget"], 0.0) > 0
    in_time = where(is_over, "Over budget", where(costs["is_over_cap"], "Uses contingency", "Kept"))
    return where(costs["is_late"], where(is_over, "Late, over budget", "Late"), in_time)


def compared_lines(sheet: Sheet, costs: Costing) -> Formula:
    """The lines that set cases side by side. Returns the last."""

    def amounts(label: str, figures: Any, role: str = "value") -> Formula:
        return sheet.line(label, otherwise(to_cents(figures), NOT_APPLICABLE), Unit.MONEY, role=role)

    sheet.line("Launch", costs["launch_date"], Unit.DATE)
    for name, label in LINE_LABELS.items():
        amounts(label, costs[name])
    amounts(TOTALS["total_cost"], costs["total_cost"], "total")
    amounts(TOTALS["revenue"], costs["revenue"])
    amounts(TOTALS["budget_cash"], costs["budget_cash"])
    amounts("Over or (under) the budget", costs["over_budget"])
    sheet.make_room(sheet.row, "", 1, 1, "wrapped", lines=2)
    sheet.line("Budget and deadline", limits_in_words(costs), role="wrapped")
    return amounts(TOTALS["npv"], costs["npv"], "total")
