"""The head of the Model sheet: its months, and the rows that are typed by month. The model's own rows follow.

The typed rows are the named ranges `demand_factor`, `price_factor` and `other_costs`. Each figure is for the month
above it in `typed_months`, so it stays with its date if the start date moves.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.finance.calendar import PART, Timeline, timeline_of
from chinchilla_xl.core.finance.drivers import signed
from chinchilla_xl.core.inputs.assumptions import BY_MONTH_COLUMNS, Assumptions
from chinchilla_xl.core.inputs.tables import ByMonth
from chinchilla_xl.core.tracing.dates import month_start, months_between
from chinchilla_xl.core.tracing.formula import COLUMN, Formula, call, where
from chinchilla_xl.core.tracing.periods import FIRST_MONTHS, MONTHS, PERIODS
from chinchilla_xl.core.tracing.steps import Place
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import count, filled, if_error, least, local_range, most
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.places import Places
from chinchilla_xl.workbooks.layout.sheet import FIRST_PERIOD_COLUMN, FIRST_VALUE_COLUMN, STATUS_ROW, Sheet
from chinchilla_xl.workbooks.templates.common.reference import Reference
from chinchilla_xl.workbooks.templates.common.typed import allowed, validate

TYPED_MONTHS = "typed_months"
_HEADER_ROW = STATUS_ROW + 1
_CALENDAR, _TERMS = "The calendar", "The contracts' terms"
_PURPOSES = {
    "Model": (
        "The monthly model",
        "Every money figure comes from here. Each row is one formula, copied across, and a + in the margin opens a"
        " section. After five years the periods are"
        " longer, and the last column is the part of a month that the budget covers.",
    ),
    "Cases": (
        "What-ifs",
        "The monthly model again for each risk, scenario, quote and alternative. Nothing here needs changing.",
    ),
    "Solver": ("Searches", "How the model's size and each break-even are found. Nothing here needs changing."),
}


def sheet_of_months(book: Book, name: str) -> Sheet:
    """None of it is printed."""
    sheet = book.sheet(name, *_PURPOSES[name], [46, 14, *[13] * 8], landscape=True)
    sheet.widen([13] * (FIRST_PERIOD_COLUMN + PERIODS - 1 - len(sheet.widths)))
    sheet.frozen, sheet.row, sheet.is_rough = f"D{_HEADER_ROW + 1}", _HEADER_ROW + 1, name != "Model"
    sheet.printed_rows = STATUS_ROW
    # Thousands of ruled cells are slow to open and save.
    sheet.roles = {"value": "small", "label": "small label", "unit": "small label"}
    return sheet


def typed_rows(sheet: Sheet, reference: Reference, given: Assumptions, start_date: Any) -> tuple[ByMonth, list[Rule]]:
    """Until a figure is typed here by the command, their months follow the start date."""
    book, typed, numbers = sheet.book, given.by_month, np.arange(float(MONTHS))
    columns = range(FIRST_PERIOD_COLUMN, FIRST_PERIOD_COLUMN + MONTHS)
    sheet.heading("Typed by month")
    sheet.put(sheet.row, 1, "For the month of", "label")
    months: Any = (
        month_start(given.start_date, numbers) if typed else if_error(month_start(start_date, numbers), "").terms
    )
    cells = Formula(
        sheet.put(sheet.row, at, month, "quiet", Unit.MONTH) for at, month in zip(columns, months, strict=True)
    )
    rows, rules = {"month": book.define(TYPED_MONTHS, cells)}, []
    for name in ByMonth._fields[1:]:
        sheet.row += 1
        spec, figures = BY_MONTH_COLUMNS[name], np.full(MONTHS, np.nan)
        if typed:
            figures[np.asarray(months_between(given.start_date, typed.month), int)] = getattr(typed, name)
        sheet.put(sheet.row, 1, f"{spec.label} ({spec.default:g} if empty)", "label")
        sheet.put(sheet.row, 2, book.unit_name(spec.unit), "unit")
        pairs = enumerate(zip(columns, figures, strict=True), 1)
        cells = Formula(
            sheet.entry(f"{name} {number}", sheet.row, at, figure, spec.unit) for number, (at, figure) in pairs
        )
        validate(sheet, local_range(cells), spec, reference)
        row = rows[name] = book.define(name, cells)
        is_bad = (filled(row) > count(row)) | (least(spec.low, row) < spec.low) | (most(row) > spec.high)
        rules.append(Rule(is_bad, f"{spec.label}, typed by month on the Model sheet, must be {allowed(spec)}."))
        cut = f"An end cell of the row {spec.label}, on Model, was cut or deleted. Undo that, and copy it instead."
        rules.append(Rule(call("COLUMNS", len, row) != call("COLUMNS", len, rows["month"]), cut))
    sheet.row += 1
    return ByMonth(**rows), rules


def calendar_rows(workings: Places, a: Assumptions) -> Timeline:
    """With the contracts' terms, which no design changes."""
    with workings.section(_CALENDAR, place=Place.MODEL):
        sheet, numbers = workings.sheet, np.append(FIRST_MONTHS, PART)
        sheet.put(sheet.row, 1, "Period, by its first month", "label")
        for column, number in enumerate(numbers, FIRST_PERIOD_COLUMN):
            sheet.put(sheet.row, column, number, "value", Unit.COUNT)
        number = Formula.of(f"{sheet.name}!{COLUMN}${sheet.row}", numbers)
        sheet.row += 1
        timeline = timeline_of(a)
        calendar = timeline.laid_out(number)
    for each in (workings.sheets[place] for place in (Place.MODEL, Place.CASES, Place.SOLVER)):
        _header(each, number, calendar.month, workings.gate)
    with workings.section(_TERMS, place=Place.MODEL):
        signed(a, a.contracts)
    return timeline._replace(calendar=calendar)


def fold_sections(workings: Places) -> None:
    """Model opens on its days, hours and money. Cases and Solver open as lists of what they hold."""
    workings.fold(
        workings.sheets[Place.MODEL],
        lambda title, place: place is Place.MODEL and title not in (_CALENDAR, _TERMS, "Contracts"),
    )
    for place in (Place.CASES, Place.SOLVER):
        workings.fold(workings.sheets[place], lambda *_: False)


def _header(sheet: Sheet, number: Formula, month: Any, gate: Formula | None) -> None:
    row, sheet.row, sheet.gate = sheet.row, _HEADER_ROW, gate
    sheet.over_periods("", where(number == PART, "Part month", month), Unit.MONTH, "small header")
    for column, title in enumerate(("", "Unit", "Value or total"), 1):
        sheet.put(_HEADER_ROW, column, title, "small header" if column == FIRST_VALUE_COLUMN else "header label")
    sheet.row = row
