"""What the sheets of a plan share, and what each hands back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import Alert
from chinchilla_xl.core.finance.actuals import Months
from chinchilla_xl.core.finance.approval import MONTHS, Approval, approval_of
from chinchilla_xl.core.finance.costing import Costing
from chinchilla_xl.core.finance.history import History
from chinchilla_xl.core.finance.ledger import Ledger
from chinchilla_xl.core.finance.periods import (
    MONTH,
    QUARTER,
    average_fleet,
    flows,
    last_day,
    ledger_between,
    period_count,
    period_starts,
    quarter_label,
)
from chinchilla_xl.core.finance.risk import Risks, risks
from chinchilla_xl.core.finance.schedule import INSTANT
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.plans.one import Plan
from chinchilla_xl.core.plans.solve import Solution
from chinchilla_xl.core.tracing.cases import HALF_CENT, largest, stack, to_cents
from chinchilla_xl.core.tracing.display import Text, join, money
from chinchilla_xl.core.tracing.formula import Formula, Value, where
from chinchilla_xl.core.tracing.steps import kept
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import if_error, total
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.charts import MONEY, Axis
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.common.reference import Reference
from chinchilla_xl.workbooks.templates.common.summary import byline

QUARTERS = 12
_FEWEST_BARS = 4
_LARGE_PLAN = 1e8


class Periods(NamedTuple):
    starts: Formula
    labels: Formula
    in_life: Formula
    flows: dict[str, Any]


class Note(NamedTuple):
    """A sentence for the Summary."""

    topic: str
    shown: Any
    sentence: Any


class Findings(NamedTuple):
    notes: Sequence[Note] = ()
    balances: Sequence[Balance] = ()
    alerts: Sequence[Alert] = ()


@dataclass
class Model:
    book: Book
    workings: Sheet
    reference: Reference
    inputs_ok: Formula
    # The plan in Python, for what its user gave and for how many periods to chart.
    plan: Plan
    cover: Mapping[str, Any]
    solution: Solution
    # Each of RESULTS, as its defined name.
    results: Mapping[str, Any]
    approval: Approval
    reported: Months
    history: History

    @property
    def a(self) -> Assumptions:
        return self.solution.a

    @property
    def has_contract(self) -> Any:
        return np.isfinite(self.a.contract_gpus)

    @property
    def has_period(self) -> Any:
        return np.isfinite(self.a.budget_end)

    @property
    def has_revenue(self) -> Any:
        return self.results["revenue"] > 0

    @property
    def has_actuals(self) -> Any:
        return self.history.past.end > 0

    def is_material(self, amount: Any) -> Any:
        """Actuals that are rounded to whole units differ from their budget by less."""
        return abs(amount) >= where(self.has_actuals, largest(self.results["total_cost"] / 1e5, 1), HALF_CENT)

    @property
    def as_at_the_start(self) -> Any:
        """For a sentence that compares choices."""
        return where(self.has_actuals, " Each is costed as if it had been chosen at the start.", "")

    @cached_property
    def months(self) -> tuple[Any, Approval, Any]:
        """The first day of each month, the plan as it would be approved now, and each month's serving fleet."""
        self.workings.heading("The ledger at the start of each month, and at the end")
        with self.workings.table(MONTHS + 2) as table:
            starts = table.column("Month", stack(period_starts(self.a, MONTH, MONTHS + 1), ""), Unit.MONTH)[:-1]
            ledger = ledger_between(self.solution.project, starts)
            return starts, approval_of(self.a, self.solution.result, ledger), average_fleet(ledger)

    def periods(self, length: int, count: int, label: Callable[[Value, Assumptions], Text]) -> Periods:
        """The last takes all that is later."""
        self.workings.heading(f"The ledger every {length} months, and at the end")
        with self.workings.table(count + 1) as table:
            starts = table.column("From", stack(period_starts(self.a, length, count), ""), Unit.DATE)[:-1]
            labels = table.column("Period", stack(label(starts, self.a), ""))[:-1]
            found = flows(ledger_between(self.solution.project, starts), self.results["budget_cash"])
        return Periods(starts, labels, starts < self.end_date, found)

    @cached_property
    def quarters(self) -> Periods:
        return self.periods(QUARTER, QUARTERS + 1, quarter_label)

    @cached_property
    def end_date(self) -> Formula:
        return self.cell(
            "Service and the contract end", self.a.start_date + last_day(self.solution.project) - INSTANT, Unit.NUMBER
        )

    def charted(
        self, length: int, labels: Formula, in_life: Any, series: Mapping[str, Formula]
    ) -> tuple[Formula, dict[str, Formula]]:
        """A chart's range is fixed, so it has the plan's periods as written. Its last bar takes any more."""
        count = max(period_count(self.plan.solution.project, length, len(labels.terms)), _FEWEST_BARS)
        self.workings.heading("A chart's figures")
        table = self.workings.table(count, units=False)
        is_more = in_life[min(count, len(labels.terms) - 1)]
        last = join(labels[count - 1], where(is_more, " on", ""))
        names = table.column("Period", where(in_life[:count], stack(labels[: count - 1], last), ""))
        return names, {
            title: table.column(
                title,
                stack(amounts[: count - 1], total(*(amounts[at] for at in range(count - 1, len(amounts.terms))))),
                Unit.MONEY,
            )
            for title, amounts in series.items()
        }

    @cached_property
    def risks(self) -> Risks:
        with self.workings.section("Each risk at its best, then at its worst"):
            return kept("Risk", risks(self.solution.project, self.solution.result, self.solution.capacity))

    @cached_property
    def scale(self) -> Formula:
        """The unit of the statements: thousands, unless the plan is too small or too large for them."""
        widest = largest(
            self.results["total_cost"], self.results["revenue"], Ledger(self.solution.project).contract_hours
        )
        return self.cell("The statements' unit", where(widest < 1e6, 1, where(widest < 999e6, 1e3, 1e6)), Unit.COUNT)

    @property
    def scale_in_words(self) -> Any:
        return where(self.scale == 1, ".", where(self.scale == 1e3, ", in thousands.", ", in millions."))

    @cached_property
    def cost_axis(self) -> Axis:
        return Axis(self.cell("Title of a chart's axis", join(self.a.currency, " "), Unit.NONE), MONEY)

    def sheet(self, name: str, title: str, purpose: Any, widths: Sequence[float], landscape: bool = False) -> Sheet:
        sheet = self.book.sheet(name, title, purpose, widths, landscape)
        sheet.gate, sheet.one_page = self.inputs_ok, True
        return sheet

    def board_page(self, name: str, widths: Sequence[float], landscape: bool = False) -> Sheet:
        title = self.cover["title"]
        heading = if_error(where(title == "", name, title if name == "Summary" else join(title, f": {name}")), name)
        sheet = self.book.sheet(name, heading, byline(self.cover), widths, landscape)
        sheet.gate, sheet.one_page = self.inputs_ok, True
        sheet.in_millions = self.results["total_cost"] >= _LARGE_PLAN
        return sheet

    def money(self, amount: Any) -> Text:
        return money(amount, self.book.sign)

    def cell(self, label: str, figure: Any, unit: Unit = Unit.MONEY) -> Formula:
        """A figure for a sentence, which would otherwise repeat its formula."""
        return self.workings.line(label, figure, unit)

    def costs(self, sheet: Sheet, costs: Costing) -> Formula:
        """The lines that set cases side by side. Returns their totals."""
        sheet.line("Ready on", costs.finish_date, Unit.DATE)
        sheet.line("Final run and experiments", costs.build_cost, Unit.MONEY)
        sheet.line("Serving", costs.serve_cost, Unit.MONEY)
        sheet.line("All other costs", to_cents(costs.idle_cost + costs.other_cost), Unit.MONEY)
        totals = sheet.line("Total cost", costs.total_cost, Unit.MONEY, role="total")
        sheet.line("Over or (under) the plan", to_cents(totals - self.results["total_cost"]), Unit.MONEY)
        return totals
