"""Today's formula for each cell of the old Financials, Timeline, Actuals and Approval."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import reduce
from typing import Any, cast

import numpy as np

from chinchilla_xl.core.close.approval import APPROVED_MONTHS
from chinchilla_xl.core.close.bridge import BRIDGE
from chinchilla_xl.core.close.entries import JOURNAL_LINES
from chinchilla_xl.core.finance.lines import LINE_LABELS, RESEARCH, lines_in
from chinchilla_xl.core.finance.monthly import HOURS
from chinchilla_xl.core.finance.totals import TOTALS
from chinchilla_xl.core.inputs.parsing import as_month
from chinchilla_xl.core.tracing.dates import calendar_date, first_of_month, month_start, serial
from chinchilla_xl.core.tracing.display import month_text
from chinchilla_xl.core.tracing.formula import Formula
from chinchilla_xl.core.tracing.periods import MONTHS, PERIODS
from chinchilla_xl.workbooks.saved.figures import Layout
from chinchilla_xl.workbooks.saved.format_2.actuals import COLUMNS, COMPUTE_USES
from chinchilla_xl.workbooks.saved.format_2.approval import OTHER_LINES
from chinchilla_xl.workbooks.saved.format_2.upfront import SPREAD
from chinchilla_xl.workbooks.saved.formulas import Area, Spot, prefix
from chinchilla_xl.workbooks.saved.migration import EMPTY, GONE, NewBook, OldRange, Restated
from chinchilla_xl.workbooks.saved.survey import INPUT
from chinchilla_xl.workbooks.templates.plan.actuals import JOURNAL_COLUMNS

# The rows of today's Financials that add up to each old one, where the label is not the same.
_STATEMENT_ROWS = {
    "Gross profit": ["Gross profit, before idle capacity"],
    "Gross margin": ["Gross margin, before idle capacity"],
    RESEARCH: [LINE_LABELS[line] for line in lines_in(RESEARCH)],
    "Other actuals over plan": [LINE_LABELS["other_cost"]],
    "Amortisation, not cash": ["Amortisation of prepayments", "Depreciation of owned GPUs"],
    "Up-front payment": ["Up-front payments", "Capex"],
    "Covered by the budget": [TOTALS["budget_cash"]],
    "Contract, used": [HOURS["used_hours"]],
    "Contract, idle": [HOURS["idle_hours"]],
    "Bought on top": [HOURS["bought_hours"]],
}
_SCALES = {"in thousands": 1e3, "in millions": 1e6}
# The rows of Model that multiply to each use's committed hours.
_BUILDING = "Committed hours in a day of building"
_COMMITTED = {
    "train_cost": ["Days of the final run, under contract", _BUILDING],
    "experiments_cost": ["Days of experiments, under contract", _BUILDING],
    "serve_cost": ["Committed hours that serve"],
}
_USE_NAMED = {LINE_LABELS[use]: use for use in COMPUTE_USES}
_OPTION_TITLES = {"Final run and experiments": "Experiments and training", "Total, with all other costs": "Total cost"}
_VARIANCE_ROWS = {
    **{label: [label] for label in _USE_NAMED},
    "Other": [LINE_LABELS[line] for line in OTHER_LINES],
    "Total": [TOTALS["total_cost"]],
}
# Today's title for each column, and which of those with that title it is.
_VARIANCE_COLUMNS = {
    "Budget to date": ("Budget", 1),
    "Actual to date": ("Actual", 1),
    "Variance to date": ("Variance", 1),
    "Approved": ("Approved", 0),
    "Forecast": ("Forecast", 0),
    "Over or (under)": ("Variance", 2),
}
_STEPS = {label: [cause] for cause, label in BRIDGE.items()} | {"Efficiency and progress": ["efficiency", "schedule"]}
_NAMED = {"Approved": "approved_cost", "Forecast": "forecast_cost", "Contingency left, or (short)": "contingency_left"}


def _sum(figures: Iterable[Formula]) -> Any:
    """With no 0 in front."""
    return reduce(operator.add, figures)


def on_financials(old: Layout, spot: Spot, new: NewBook) -> Restated | None:
    """Its cells held thousands, or millions, and its rows and columns came and went with the inputs."""
    header, (row, column), cell = old.header_of(spot[0]), old.labels(spot), old.page.cells.get(spot)
    if not header or spot[0] == header or spot[1] == old.our_columns[0] or not cell or cell.value is None:
        return None
    if not (row and column and cell.shown):
        return EMPTY
    period = (
        "Whole life" if column == "Total" else column.replace("FY20", "FY") if len(column) > len("FY20") else column
    )
    figures: list[Any] = [new.figure("Financials", label, period) for label in _STATEMENT_ROWS.get(row, [row])]
    if any(figure is None for figure in figures):
        return GONE
    lead = " ".join(cell.shown for (at, _), cell in old.page.cells.items() if at == header - 1)
    scale = next((scale for words, scale in _SCALES.items() if words in lead), 1)
    return Restated.of(_sum(figures) if scale == 1 or row == "Gross margin" else _sum(figures) / scale)


class Periods:
    """Some columns of today's Model, side by side."""

    def __init__(self, new: NewBook, first: int, last: int) -> None:
        """Each counts from 0."""
        self.new, self.first, self.last = new, first, last
        self._left = new.area("typed_months")[1].left

    @classmethod
    def between(cls, new: NewBook, first_day: float, last_day: float) -> Periods | None:
        """The months that start on or between these days."""
        sheet, area = new.area("typed_months")
        cells = new.layouts[sheet].page.cells
        days = [cells[spot].value for spot in area.spots()]
        places = [at for at, day in enumerate(days) if isinstance(day, float) and first_day <= day <= last_day]
        return cls(new, places[0], places[-1]) if places else None

    def _area(self, label: str) -> Area:
        row = next(row for row, line in self.new.layouts["Model"].rows.items() if line.label == label)
        return Area(row, self._left + self.first, row, self._left + self.last)

    def row(self, label: str) -> Formula:
        return self.new.total("Model", self._area(label))

    def product(self, *labels: str) -> Formula:
        """Of these rows, added up over the periods."""
        areas, cells = [self._area(label) for label in labels], self.new.layouts["Model"].page.cells
        figures = np.array([[cells[spot].value for spot in area.spots()] for area in areas], float)
        ranges = ",".join(prefix("Model") + area.text() for area in areas)
        return Formula.of(f"SUMPRODUCT({ranges})", float(figures.prod(axis=0).sum()))

    def so_far(self, label: str) -> Formula:
        return Periods(self.new, 0, self.last).row(label)

    def approved(self, block: str, name: str) -> Formula:
        """From one of the two blocks on Approval."""
        sheet, area = self.new.area(block)
        column = area.left + 1 + list(APPROVED_MONTHS).index(name)
        return self.new.total(sheet, Area(area.top + self.first, column, area.top + self.last, column))

    def paid(self, use: str) -> Any:
        """Its cost, less its share of what was paid up front."""
        cost = self.row(LINE_LABELS[use])
        share = self.new.figure("Model", "Contract 1: up-front payment for each hour", "Value or total")
        return cost - share * self.product(*_COMMITTED[use]) if share is not None and share.value else cost


def timeline_periods(old: Layout, row: int, new: NewBook) -> Periods | None:
    """A row of a table with one for each of MONTHS, and then one for all that is later."""
    header = old.header_of(row)
    # The row of units comes first.
    rows = [at for at in old.rows if at > header][1:]
    if (place := rows.index(row)) >= MONTHS:
        return Periods(new, MONTHS, PERIODS - 2)
    if (first := _day(old.page.cells[rows[0], old.our_columns[0]].value)) is None:
        return None
    month = cast(float, month_start(first, place))
    return Periods.between(new, month, month)


def is_in_a_table(old: Layout, spot: Spot) -> bool:
    """Whether it is one of our formulas, under a header and its units."""
    own, header = old.page.ours.get(spot), old.header_of(spot[0])
    return bool(own and own.cell.original and header and spot[0] > header + 1)


def on_timeline(old: Layout, spot: Spot, new: NewBook) -> Restated | None:
    """Its months ran down the page, and held cash."""
    if not is_in_a_table(old, spot):
        return None
    if not (periods := timeline_periods(old, spot[0], new)):
        return EMPTY if old.page.cells[spot].value == "" else GONE
    title, cash = old.labels(spot)[1], TOTALS["cash"]
    if title in _USE_NAMED:
        return Restated.of(periods.paid(_USE_NAMED[title]))
    is_month = periods.first < MONTHS
    figures: dict[str, Callable[[], Any]] = {
        "Month": lambda: month_text(periods.row("First day")) if is_month else "Later",
        "Other": lambda: periods.row(cash) - sum(map(periods.paid, COMPUTE_USES)),
        "Cash": lambda: periods.row(cash),
        "Cumulative": lambda: periods.so_far(cash),
        "Serving fleet": lambda: Periods(new, periods.first, periods.first).approved("to_approve", "fleet"),
    }
    # The last column had no title in a plan with no revenue.
    return Restated.of(figures.get(title, lambda: periods.row(TOTALS["revenue"]))())


def on_approval(old: Layout, spot: Spot, new: NewBook) -> Restated | None:
    """Each block's months stood beside its inputs, whose labels say nothing of them."""
    header, title = old.header_of(spot[0]), old.labels(spot)[1]
    names = {"Month": ["month"], "Other": OTHER_LINES, "Revenue": ["revenue"]} | {
        title: [use] for title, use in _USE_NAMED.items()
    }
    rows = [at for at in old.rows if at > header][: MONTHS + 1]
    if not header or title not in names or spot[0] not in rows or spot not in old.page.ours:
        return None
    place = rows.index(spot[0])
    periods = Periods(new, place, place if place < MONTHS or title == "Month" else PERIODS - 2)
    block = "approved" if old.page.ours[spot].role == INPUT else "to_approve"
    return Restated.of(_sum(periods.approved(block, name) for name in names[title]))


class OldActuals:
    """The references to a table of actuals with these `columns`, as the journal's fields and lines by their titles."""

    def __init__(self, columns: Mapping[str, str]) -> None:
        self.columns = columns

    def _rows(self, old: Layout, row: int) -> tuple[dict[int, float | None], dict[int, str]]:
        """The month in each row of the table that this row is under, and the field of each column."""
        header = old.header_of(row)
        fields = {
            at: self.columns[line.label] for at, line in old.columns(header).items() if line.label in self.columns
        }
        months = [at for at, field in fields.items() if field == "month"]
        if not (months and set(fields.values()) == set(self.columns.values())):
            return {}, {}
        rows = [at for at, line in old.rows.items() if line.shape == INPUT and old.header_of(at) == header]
        rows += [at for at, column in old.page.cells if column == months[0] and at > max(old.rows) and rows]
        cells = {at: old.page.cells.get((at, months[0])) for at in rows}
        return {at: _day(cell and cell.value) for at, cell in cells.items()}, fields

    def whole_column(self, old: OldRange, new: NewBook) -> str | None:
        """Its sum is that of the journal's line, however many months are entered, less what the upgrade added."""
        if old.sheet != "Actuals" or old.function != "SUM" or old.area.left != old.area.right:
            return None
        header = min(old.area.bottom, max(row for row, line in old.layout.rows.items() if line.shape == INPUT))
        months, fields = self._rows(old.layout, header)
        entered = [row for row, month in months.items() if month] or list(months)[:1]
        is_whole = entered and old.area.top <= min(months) and max(entered) < old.area.bottom
        line = fields.get(old.area.left, "")
        typed = f'INDEX(journal,0,{list(JOURNAL_COLUMNS).index("source") + 1}),"<>{SPREAD}"'
        return f"SUMIFS({_of_line(line)},{typed})" if is_whole and line in JOURNAL_LINES else None

    def later_month(self, old: Layout, spot: Spot, new: NewBook) -> Restated | None:
        """The empty rows at its foot take the months that follow, as those are entered in the journal."""
        months, fields = self._rows(old, spot[0])
        field, cell = fields.get(spot[1], ""), old.page.cells.get(spot)
        is_at_the_foot = months and old.header_of(max(old.rows)) == old.header_of(spot[0])
        if (
            not field
            or not (spot[0] in months or (is_at_the_foot and spot[0] > max(months)))
            or (cell and cell.is_filled)
        ):
            return None
        entered = {row: month for row, month in months.items() if month}
        ahead = spot[0] - max(entered, default=min(months) - 1)
        if not (0 < ahead <= MONTHS) or field == "note":
            return EMPTY
        start = Periods(new, 0, 0).row("First day").value
        last = max(entered.values(), default=month_start(start, -1))
        days = (calendar_date(cast(float, month_start(last, ahead + step))) for step in (0, 1))
        first, after = (f"DATE({day.year},{day.month},1)" for day in days)
        in_month = f'journal_month,">="&{first},journal_month,"<"&{after}'
        if field == "month":
            return Restated(f'IF(COUNTIFS({in_month}),{first},"")', "")
        entries = f"{_of_line(field)},{in_month}"
        return Restated(f'IF(COUNTIFS({entries.partition(",")[2]}),SUMIFS({entries}),"")', "")


def _of_line(line: str) -> str:
    return f'journal_amount,journal_line,"{JOURNAL_LINES[line]}"'


def _day(value: object) -> float | None:
    """The first of the month that a cell gives."""
    day = serial(month) if isinstance(month := as_month(value), date) else month
    return float(first_of_month(day)) if isinstance(day, int | float) else None


def on_options(old: Layout, spot: Spot, new: NewBook) -> Restated | None:
    """Its tables are now on Plan."""
    row, title = old.labels(spot)
    figure = new.figure("Plan", row, _OPTION_TITLES.get(title, title)) if is_in_a_table(old, spot) else None
    return None if figure is None else Restated.of(figure)


ACTUALS = OldActuals(COLUMNS)


def _variance(new: NewBook, label: str, title: str, occurrence: int) -> Formula:
    layout = new.layouts["Variance"]
    row = next(row for row, line in layout.rows.items() if line.label == label)
    column = [at for at, line in layout.columns(layout.header_of(row)).items() if line.label == title][occurrence]
    return new.total("Variance", Area(row, column, row, column))


def on_actuals(old: Layout, spot: Spot, new: NewBook) -> Restated | None:
    """Its tables of uses and of the bridge are now on Variance."""
    (row, title), own = old.labels(spot), old.page.ours.get(spot)
    if not (own and own.cell.original) or spot[1] == old.our_columns[0]:
        return ACTUALS.later_month(old, spot, new)
    if title in _VARIANCE_COLUMNS and row in _VARIANCE_ROWS:
        return Restated.of(_sum(_variance(new, label, *_VARIANCE_COLUMNS[title]) for label in _VARIANCE_ROWS[row]))
    if title == "Amount" and row in _STEPS:
        return Restated.of(_sum(_variance(new, BRIDGE[cause], "Since the approval", 0) for cause in _STEPS[row]))
    return Restated.of(new.total(*new.area(_NAMED[row]))) if title == "Amount" and row in _NAMED else None
