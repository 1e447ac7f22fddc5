"""The Approval sheet: the plan as approved, beside a live copy to approve; then the history, and the bills' answers.

To read it back:

- `approved` is one block. Its first column has the figures that `approved_names` names, row by row. Its other columns
  are those of APPROVED_MONTHS, in that order, with a row for each whole period. Empty text is a blank.
- `history` has a header, and then rows with the columns of HISTORY_COLUMNS. A row with no date is none.
- `bill_answers` has a header, and then a key and an answer on each row, as text.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from operator import getitem
from typing import Any

from chinchilla_xl.core.close.approval import (
    APPROVED_FIGURES,
    APPROVED_MONTHS,
    BUDGET_LINES,
    ESSENTIAL_FIGURES,
    Approval,
    Heading,
)
from chinchilla_xl.core.close.approving import figures_to_approve, months_to_approve
from chinchilla_xl.core.close.history import HISTORY_COLUMNS
from chinchilla_xl.core.close.records import Records
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.tracing.formula import COLUMN, Formula, Term, where
from chinchilla_xl.core.tracing.later import later
from chinchilla_xl.core.tracing.periods import PERIODS, each_period
from chinchilla_xl.core.tracing.steps import Place, step
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import anchored, count, is_formula, span
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.grid import LETTERS
from chinchilla_xl.workbooks.layout.sheet import FIRST_PERIOD_COLUMN, STATUS_ROW, Sheet
from chinchilla_xl.workbooks.templates.common.history import History
from chinchilla_xl.workbooks.templates.plan.model import Findings, Model

PARTIAL = "The approved block on the Approval sheet must be whole, and pasted as values: paste it again, or clear it."
_HOW = (
    "To approve: type to_approve in the Name Box and copy. Then type approved, and use Paste Special, Values."
    " To withdraw it, clear that block. The history is below it."
)
_ANSWERS_NOTE = "The command remembers these when it imports bills. Edit or clear a row to change it."
_WHOLE_PERIODS = PERIODS - 1
_ROWS = max(len(APPROVED_FIGURES), _WHOLE_PERIODS)
_HEADER_ROW, _PASTED = STATUS_ROW + 3, 2
_LIVE = _PASTED + len(APPROVED_MONTHS) + 2
_KEYS = _LIVE + len(APPROVED_MONTHS) + 1
_SPARE_ANSWERS = 3
_WIDTHS = [17, *[10.7] * len(APPROVED_MONTHS)]


def _brief(unit: Unit) -> Unit:
    """A narrow column has no room for every digit."""
    return {Unit.MONEY: Unit.THOUSANDS, Unit.TOKENS: Unit.SCIENTIFIC}.get(unit, unit)


def _keys(name: str, count: int) -> list[str]:
    """A saved workbook's formulas find their cells by these."""
    return [f"{name} {place}" for place in range(1, count + 1)]


def _block(
    sheet: Sheet, column: int, role: str, figures: Mapping[str, Any], months: Mapping[str, Sequence[Any]]
) -> tuple[Approval, Formula]:
    """Returns its cells, and its corners."""

    def down(at: int, title: str, entries: Sequence[Any], units: Mapping[str, Unit]) -> Formula:
        sheet.put(_HEADER_ROW, at, title, "small header")
        rows = enumerate(zip_longest(units, entries), _HEADER_ROW + 1)
        return Formula(
            sheet.entry(f"approved {key}", row, at, entry, units[key], "input apart" if at == _PASTED + 1 else role)
            if role == "input"
            else sheet.put(row, at, entry, role, units[key])
            for row, (key, entry) in rows
        )

    units = {name: unit for name, (_, unit) in APPROVED_FIGURES.items()}
    values = down(column, "Value", [sheet.gated(figures.get(name)) for name in APPROVED_FIGURES], units)
    columns = {
        name: span(down(at, label, months.get(name, ()), dict.fromkeys(_keys(name, _WHOLE_PERIODS), _brief(unit))))
        for at, (name, (label, unit)) in enumerate(APPROVED_MONTHS.items(), column + 1)
    }
    corner = Term(f"{sheet.name}!{LETTERS[column + len(columns)]}{_HEADER_ROW + _ROWS}", None)
    cells = {name: anchored(values[place]) for place, name in enumerate(APPROVED_FIGURES)}
    return Approval(cells, columns), Formula([values.terms[0], corner])


def new_sheet(book: Book, records: Records) -> tuple[Approval, History, list[Rule]]:
    """It is written before the inputs, whose defaults it holds. Returns the approval's cells and the history's."""
    printed = len(HISTORY_COLUMNS) - 1
    sheet = book.sheet("Approval", "Approval", _HOW, [33, *_WIDTHS[:printed]], landscape=True)
    sheet.widen([*_WIDTHS[printed:], 3, *_WIDTHS, 20])
    sheet.frozen, sheet.grid.heights[_HEADER_ROW] = f"B{STATUS_ROW + 1}", 50
    sheet.put(_HEADER_ROW - 1, 1, "The approved results and inputs", "heading")
    sheet.put(_HEADER_ROW - 1, _PASTED + 1, "The approved budget by month, with money in thousands", "heading")
    sheet.put(_HEADER_ROW - 1, _LIVE, "The plan as it stands, to copy", "heading")
    sheet.put(_HEADER_ROW, 1, "", "header")
    rows = list(enumerate(APPROVED_FIGURES.items(), _HEADER_ROW + 1))
    for row, (_, (label, _)) in rows:
        sheet.put(row, 1, label, "label")
    book.define("approved_names", Formula(sheet.put(row, _KEYS, name, "note") for row, (name, _) in rows))
    sheet.hide_column(_KEYS)
    cells, corners = _block(sheet, _PASTED, "input", *(records.approval or ({}, {})))
    book.define("approved", corners)
    first, last = (LETTERS[_PASTED + 1 + place] for place in (1, len(BUDGET_LINES)))
    sheet.hide_dust(f"{first}{_HEADER_ROW + 1}:{last}{_HEADER_ROW + _WHOLE_PERIODS}")

    essentials = [cells.figures[name] for name in ESSENTIAL_FIGURES]
    numbers, whole = count(*essentials, *cells.months.values()), len(essentials) + len(cells.months) * _WHOLE_PERIODS
    is_partial = ((numbers > 0) & (numbers < whole)) | is_formula(cells.figures["total_cost"], False)
    sheet.row = _HEADER_ROW + _ROWS + 2
    headings = {name: Heading(label, _brief(unit)) for name, (label, unit) in HISTORY_COLUMNS.items()}
    history = History(sheet, headings, records.history, " Money is in thousands.")
    answers_table(sheet, records.answers)
    return cells, history, [Rule(is_partial, PARTIAL)]


def answers_table(sheet: Sheet, answers: Mapping[str, str]) -> None:
    sheet.heading("Answers about bills", _ANSWERS_NOTE)
    table = sheet.table(len(answers) + _SPARE_ANSWERS, units=False)
    for title, texts in (("Key", answers.keys()), ("Answer", answers.values())):
        keys = _keys(f"bill_answers {title}", table.rows)
        cells = table.column(title, [*texts, *[None] * _SPARE_ANSWERS], Unit.TEXT, "input prose", keys=keys)
        for row, text in enumerate(texts, table.first_row):
            sheet.make_room(row, text, len(table.headers), 1, "input prose")
    sheet.book.define("bill_answers", Formula([table.headers[0], cells.terms[-1]]))


def _down(row: Formula) -> list[Term]:
    """The cells of a row of periods, one by one."""
    values = each_period(row)
    return [
        Term(row.text.replace(COLUMN, LETTERS[FIRST_PERIOD_COLUMN + place]), later(getitem, values, place))
        for place in range(_WHOLE_PERIODS)
    ]


def write(model: Model) -> Findings:
    sheet, solution, standing, months = model.book["Approval"], model.solution, model.close.standing, model.months
    with model.workings.section("To approve", place=Place.CASES):
        figures = figures_to_approve(solution.project, months, solution.result, solution.sizing.design, standing)
        rows: dict[str, Any] = {
            name: step(APPROVED_MONTHS[name].label, row, APPROVED_MONTHS[name].unit)
            for name, row in months_to_approve(solution.project, months, standing).items()
        }
    sheet.gate = model.inputs_ok
    _, corners = _block(sheet, _LIVE, "value", figures, {name: _down(row) for name, row in rows.items()})
    model.book.define("to_approve", corners)
    state = where(
        model.is_approved, "This plan is approved, so its model is no longer sized.", "This plan is not approved yet."
    )
    sheet.put(STATUS_ROW + 1, 1, sheet.gated(state), "lead", width=len(sheet.widths))

    sheet.gate = model.is_approved
    model.close.history.show(model.close.review.now)
    return Findings()
