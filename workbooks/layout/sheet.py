"""A sheet that is written from the top down.

A line is a label, a unit, and a value for each case. A table has a case on each row instead.
Whatever is written comes back as a Formula that refers to its cells.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.formatting.rule import Rule
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.utils import get_column_letter
from openpyxl.utils.cell import coordinate_from_string
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.page import PageMargins
from openpyxl.worksheet.pagebreak import Break
from openpyxl.worksheet.properties import Outline, PageSetupProperties

from chinchilla_xl.core.tracing.formula import ATOM, COLUMN, Formula, Term, quick_term, where
from chinchilla_xl.core.tracing.later import branch, when_known
from chinchilla_xl.core.tracing.periods import FIRST_COLUMN, each_period, is_over_periods
from chinchilla_xl.core.tracing.steps import Place, recording
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import anchored, if_error, is_reference, local_range
from chinchilla_xl.workbooks.layout.document import Document, Entry
from chinchilla_xl.workbooks.layout.grid import LETTERS, Grid
from chinchilla_xl.workbooks.layout.saved_xml import storable
from chinchilla_xl.workbooks.layout.styles import AS_NOTHING, FADED, IN_MILLIONS, ROLES, UNSEEN, WARNING

STATUS_ROW = 3
FIRST_VALUE_COLUMN = 3
FIRST_PERIOD_COLUMN = LETTERS.index(FIRST_COLUMN)
_LINE_HEIGHT = 13.5
_LOOSE_CELL = re.compile(r"!([A-Z]+)(\d+)")


def _entries(content: Any) -> Sequence[Any]:
    if isinstance(content, Formula):
        return content.terms
    return content if isinstance(content, list | np.ndarray) else [content]  # type: ignore[return-value]


def _either(holds: Any, yes: Any, no: Any) -> Any:
    return yes if holds else no


class Sheet:
    def __init__(
        self, book: Document, name: str, title: Any, purpose: Any, widths: Sequence[float], landscape: bool
    ) -> None:
        self.book, self.name, self.widths, self.grid = book, name, widths, Grid()
        self._prefix = f"{name}!"
        worksheet = self.worksheet = book.workbook.create_sheet(name)
        # While this is false, formulas show nothing rather than a wall of errors.
        self.gate: Formula | None = None
        self._steps: dict[tuple[str, ...], Formula] = {}
        self.frozen = f"A{STATUS_ROW + 1}"
        self.one_page, self.shows_units, self._is_finished = False, True, False
        # A rough sheet saves cells: its units name no currency, and an empty one is left out.
        self.is_rough = False
        # Looks that this sheet uses in place of the usual ones.
        self.roles: Mapping[str, str] = {}
        # While this holds, amounts of money show in millions.
        self.in_millions: Formula | None = None
        self._amounts: list[str] = []
        self.printed_columns, self.printed_rows = len(widths), 0
        for column, width in enumerate(widths, 1):
            worksheet.column_dimensions[get_column_letter(column)].width = width
        worksheet.page_setup.orientation = "landscape" if landscape else "portrait"
        self.put(1, 1, title, "title")
        self.grid.heights[1] = 26
        self.row = 2
        self.paragraph(purpose, "aside")
        self.row = STATUS_ROW + 1

    def widen(self, widths: Sequence[float]) -> None:
        """Add columns that are not printed."""
        for column, width in enumerate(widths, len(self.widths) + 1):
            self.worksheet.column_dimensions[get_column_letter(column)].width = width

    def put(
        self, row: int, column: int, entry: Any, role: str = "value", unit: Unit = Unit.NONE, width: int = 1
    ) -> Term:
        """Write a Term as a formula, and anything else as it is. `width` merges that many cells."""
        style, place = self.book.style(self.roles.get(role, role), unit), f"{LETTERS[column]}{row}"
        if type(entry) is Formula:
            (entry,) = entry.terms
        if type(entry) is Term:
            value = when_known(self.grid.formula, row, column, style, entry[0].replace(self._prefix, ""), entry[1])
        else:
            value = when_known(self._constant, row, column, style, entry)
        if self.in_millions is not None and unit is Unit.MONEY and role in ("value", "total"):
            self._amounts.append(place)
        if width > 1:
            self.worksheet.merged_cells.ranges.add(CellRange(None, column, row, column + width - 1, row))
            for offset in range(1, width):
                self.grid.constant(row, column + offset, style, None)
        return quick_term((self._prefix + place, value, ATOM))

    def _constant(self, row: int, column: int, style: int, entry: Any) -> Any:
        is_blank = entry is None or entry == "" or entry != entry
        value = None if is_blank else storable(entry) if isinstance(entry, str) else float(entry)
        self.grid.constant(row, column, style, value)
        return value

    def array(self, row: int, column: int, formula: Formula, role: str, units: Sequence[Unit]) -> None:
        """One formula that spills its results, the values of its cases, along a row."""
        placed = enumerate(zip(formula.terms, units, strict=True), column)
        extent = local_range(Formula(self.put(row, at, term.value, role, unit) for at, (term, unit) in placed))
        text, value, _ = formula.terms[0]
        self.grid.formula(row, column, self.book.style(role, units[0]), text.replace(self._prefix, ""), value, extent)
        self.book.spills = True

    def gated(self, content: Any) -> Any:
        return where(self.gate, content, "") if self.gate is not None and isinstance(content, Formula) else content

    def make_room(self, row: int, text: Any, first_column: int, columns: int, role: str, lines: int = 1) -> None:
        """Excel does not fit a row to merged or calculated text, so estimate the lines that it takes."""
        shown = text.value if isinstance(text, Formula | Term) else text
        size = ROLES[role]["font"].sz
        room = sum(self.widths[first_column - 1 : first_column - 1 + columns]) * 11.5 / size - 2

        def fit(words: Any) -> None:
            height = max(lines, math.ceil(len(str(words)) / room)) * _LINE_HEIGHT * size / 10 + 2
            self.grid.needs[row][first_column, lines] = height

        when_known(fit, shown)

    def paragraph(self, text: Any, role: str = "prose", lines: int = 1, name: str = "") -> Formula:
        """Text across the page. Live text may grow, so give it its most `lines`."""
        text = self.gated(text)
        cell = Formula([self.put(self.row, 1, text, role, width=len(self.widths))])
        self.make_room(self.row, text, 1, len(self.widths), role, lines)
        self.row += 1
        return self.book.define(name, cell) if name else cell

    def heading(self, text: Any, note: Any = "", new_page: bool = False) -> None:
        if new_page:
            self.worksheet.row_breaks.append(Break(id=self.row - 1))
        self.put(self.row, 1, self.gated(text), "heading")
        self.grid.heights[self.row] = 24
        self.row += 1
        if isinstance(note, Formula) or note:
            self.paragraph(note, "aside")

    def header(self, *titles: Any, note: str = "") -> Formula:
        """Titles for the cases of the lines that follow."""
        cells = []
        for column, title in enumerate(("", "Unit", *titles), 1):
            role = "header" if column >= FIRST_VALUE_COLUMN else "header label"
            cells.append(self.put(self.row, column, self.gated(title), role))
            self.make_room(self.row, title, column, 1, "header")
        if note:
            self._note(len(titles), note, "header note")
        self.row += 1
        return Formula(cells[FIRST_VALUE_COLUMN - 1 :])

    def line(
        self,
        label: Any,
        content: Any,
        unit: Unit = Unit.NONE,
        name: str = "",
        note: Any = "",
        role: str = "value",
        shown: Any = True,
    ) -> Formula:
        """With a `name`, the first case gets that defined name. The line is empty unless it is `shown`."""
        remark = note if shown is True else if_error(where(shown, note, ""), "")
        entries = _entries(self.gated(content if shown is True else where(shown, content, "")))
        first = self._labelled(label, unit, role, shown)
        placed = enumerate(entries, FIRST_VALUE_COLUMN)
        cells = Formula([self.put(self.row, column, entry, role, unit) for column, entry in placed])
        if isinstance(note, Formula) or note:
            self._note(len(entries), remark, "note")
        if shown is not True:
            self.fade(Formula([first]), f'$A{self.row}=""', len(self.widths))
        self.row += 1
        if name:
            named = self.book.define(name, cells[0])
            return named if len(entries) == 1 else cells
        return anchored(cells) if len(entries) == 1 else cells

    def over_periods(self, label: str, formula: Formula, unit: Unit, role: str = "value") -> Formula:
        """A line with one formula, copied across the periods."""
        self._labelled(label, unit, role)
        # Only the references to periods move as it is copied.
        text, value = _LOOSE_CELL.sub(r"!$\1$\2", formula.text), formula.value
        if self.gate is not None:
            text, value = f'IF({self.gate.text},{text},"")', branch(_either, self.gate.value, value, "")
        text = text.replace(self._prefix, "").replace(COLUMN, FIRST_COLUMN)
        cells = Formula.of(f"{self._prefix}{COLUMN}${self.row}", value)
        style = self.book.style(self.roles.get(role, role), unit)
        when_known(self.grid.copied_across, self.row, FIRST_PERIOD_COLUMN, style, text, each_period(cells))
        self.row += 1
        return cells

    def _labelled(self, label: Any, unit: Unit, role: str, shown: Any = True) -> Term:
        unit = unit if self.shows_units else Unit.NONE
        unit_name = unit.label.format("money") if self.is_rough else self.book.unit_name(unit)
        if shown is not True:
            label, unit_name = (if_error(where(shown, text, ""), "") for text in (label, unit_name))
        first = self.put(self.row, 1, label, "total label" if role == "total" else "label")
        if not self.is_rough or unit.label:
            self.put(self.row, 2, unit_name, "total label" if role == "total" else "unit")
        return first

    def entry(self, key: str, row: int, column: int, value: Any, unit: Unit, role: str = "input") -> Term:
        """A cell to type in."""
        cell = self.put(row, column, self.book.calculation.cells.get(key, value), role, unit)
        self.book.entries[key] = Entry(self.name, row, column, self.book.style(role, unit), cell.value)
        return cell

    def switch(self, label: str, condition: Any) -> Formula:
        """A line that is TRUE or FALSE whatever the inputs, and so can gate other cells."""
        gate, self.gate = self.gate, None
        cells = self.line(label, condition if gate is None else where(gate, condition, False))
        self.gate = gate
        return cells

    def _note(self, after_cases: int, text: Any, role: str) -> None:
        column = FIRST_VALUE_COLUMN + after_cases
        width = len(self.widths) - column + 1
        self.put(self.row, column, text, role, width=width)
        self.make_room(self.row, text, column, width, role)

    def step(self, label: str, formula: Formula, unit: Unit) -> Formula:
        """What is one cell already, or was worked out above, needs no line."""
        if len(formula.terms) == 1 and is_reference(formula.terms[0]):
            return formula
        if (cells := self._steps.get(key := self._step_key(formula))) is None:
            cells = (self.over_periods if is_over_periods(formula) else self.line)(label, formula, unit)
            self._steps[key] = self._steps[self._step_key(cells)] = cells
        return cells

    def detail(self, label: str, formula: Formula, unit: Unit) -> Formula:
        return formula

    def _step_key(self, formula: Formula) -> tuple[str, ...]:
        return tuple([term[0] for each in (formula, self.gate) if each is not None for term in each.terms])

    def routine(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        return function(*arguments)

    @contextmanager
    def section(self, title: str, condition: Any = True, place: Place | None = None) -> Iterator[None]:
        """Within this, each step of the model becomes a line."""
        usual = self.gate
        if title:
            self.heading(title)
        if narrows := isinstance(condition, Formula):
            self.gate = self.switch("These steps apply", condition)
        with recording(self):
            yield
        if narrows:
            self.gate = usual

    def reserve(self, rows: int) -> AbstractContextManager[None]:
        """Leave rows free for something that depends on what is below. Write it within the result."""
        self.row += rows
        return self.back_at(self.row - rows, self.row - 1)

    @contextmanager
    def back_at(self, first: int, last: int) -> Iterator[None]:
        """Write in rows that were left free."""
        bottom, self.row = self.row, first
        yield
        assert self.row <= last + 1, f"{self.name} needs rows to {self.row - 1}, and has them to {last}"
        self.row = bottom

    def group(self, rows: range, is_open: bool = False) -> None:
        self.worksheet.sheet_properties.outlinePr = Outline(summaryBelow=False)
        self.grid.group(rows, is_open)

    def hide_column(self, column: int) -> None:
        self.worksheet.column_dimensions[LETTERS[column]].hidden = True

    def numbers_only(self, cells: Formula) -> None:
        rule = DataValidation(
            type="decimal", formula1="0", operator="greaterThanOrEqual", allow_blank=True, showErrorMessage=True
        )
        rule.error = "Type a number, zero or more. For 500B, type 500E9."
        rule.add(local_range(cells))
        self.worksheet.add_data_validation(rule)

    def table(self, rows: int, gate: Any = None, units: bool = True) -> Table:
        table = Table(self, rows, gate, units)
        self.row = table.first_row + rows
        return table

    def chart(self, chart: Any, rows: int = 16, first_column: int = 1) -> None:
        """Over empty cells, so that it never covers a figure."""
        top, bottom = (
            AnchorMarker(first_column - 1, 0, self.row - 1, 90_000),
            AnchorMarker(len(self.widths), 0, self.row - 1 + rows, 0),
        )
        chart.anchor = TwoCellAnchor(_from=top, to=bottom)
        self.worksheet.add_chart(chart)
        self.row += rows

    def restyle(self, place: str, test: str, look: DifferentialStyle) -> None:
        """When `test`, in which {} is the first cell of the range, holds."""
        rule = Rule("expression", dxf=look, formula=[test.format(place.partition(":")[0])])
        self.worksheet.conditional_formatting.add(place, rule)

    def warn(self, cells: Formula, test: str) -> None:
        self.restyle(local_range(cells), test, WARNING)

    def fade(self, cells: Formula, test: str = '{}=""', width: int = 0) -> None:
        """Take the fill and the rule from cells that have nothing to show. `width` widens them to that column."""
        place = local_range(cells)
        if width:
            _, last_row = coordinate_from_string(place.rpartition(":")[2])
            place = f"{place.partition(':')[0]}:{get_column_letter(width)}{last_row}"
        self.restyle(place, test, FADED)

    def hide_dust(self, place: str) -> None:
        """An amount that rounds to nothing shows as a dash, and not as (0)."""
        self.restyle(place, "IF(ISNUMBER({0}),AND({0}<>0,ABS({0})<0.5),FALSE)", AS_NOTHING)

    def fade_unless(self, first_row: int, shown: Formula) -> None:
        """The rows from this one to the last that was written look empty, unless `shown`, a defined name, holds."""
        self.restyle(f"A{first_row}:{LETTERS[len(self.widths)]}{self.row - 1}", f"{shown.text}<>TRUE", UNSEEN)

    def fade_unused_cases(self, header: Formula, last_line: Formula) -> None:
        """The columns whose header is empty."""
        column, row = coordinate_from_string(local_range(header[0]))
        self.fade(Formula([header.terms[0], last_line.terms[-1]]), f'{column}${row}=""')

    def show_status(self, status: Formula, passed: Formula) -> None:
        cell = self.put(STATUS_ROW, 1, status, "status", width=len(self.widths))
        self.make_room(STATUS_ROW, "x" * 150, 1, len(self.widths), "status")
        self.warn(Formula([cell]), f"NOT({passed.text})")

    def finish(self) -> None:
        if self._is_finished:
            return
        self._is_finished = True
        if self.in_millions is not None and self._amounts:
            self.restyle(" ".join(self._amounts), self.in_millions.text, IN_MILLIONS)
        page = self.worksheet
        page.sheet_view.showGridLines = False
        page.freeze_panes = self.frozen
        page.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
        page.page_setup.paperSize, page.page_setup.fitToHeight = 9, int(self.one_page)
        page.page_margins = PageMargins(0.4, 0.4, 0.45, 0.6, 0.3, 0.3)
        page.print_area = f"A1:{get_column_letter(self.printed_columns)}{self.printed_rows or self.row}"
        page.oddFooter.left.text, page.oddFooter.right.text = "&F, &A", "Page &P of &N"


class Table:
    """Columns are added from the left. Within `with`, each step of the model becomes one."""

    def __init__(self, sheet: Sheet, rows: int, gate: Formula | None, units: bool) -> None:
        self.sheet, self.rows, self.gate, self.units = sheet, rows, gate, units
        self.headers: list[Term] = []
        self.header_row = sheet.row
        self.first_row = sheet.row + 1 + units
        self._columns: list[tuple[str, Unit]] = []
        self._next = 1

    def column(
        self, title: Any, content: Any, unit: Unit = Unit.NONE, role: str = "", width: int = 1, keys: Sequence[str] = ()
    ) -> Formula:
        """With `keys`, its cells are entries."""
        sheet, column = self.sheet, self._next
        role = role or ("label" if unit is Unit.TEXT else "value")
        heading = {
            "label": "header label",
            "input label": "header label",
            "note": "header note",
            "sentence": "header note",
        }
        self.headers.append(
            sheet.put(self.header_row, column, sheet.gated(title), heading.get(role, "header"), width=width)
        )
        sheet.make_room(self.header_row, title, column, width, "header")
        if self.units:
            sheet.put(self.header_row + 1, column, sheet.book.unit_name(unit), "header unit", width=width)
        if isinstance(content, Formula):
            entries = list(sheet.gated(content if self.gate is None else where(self.gate, content, "")).terms)
            entries *= self.rows // len(entries)
        else:
            entries = content
        cells = Formula(
            sheet.entry(keys[row - self.first_row], row, column, entry, unit, role)
            if keys
            else sheet.put(row, column, entry, role, unit, width)
            for row, entry in enumerate(entries, self.first_row)
        )
        if role in ("note", "sentence"):
            for row, entry in enumerate(entries, self.first_row):
                sheet.make_room(row, entry, column, width, role)
        self._columns.append((title, unit))
        self._next += width
        return cells

    def foot(self, label: str, values: Mapping[str, Any], role: str = "total") -> dict[str, Formula]:
        """A row below, with values for some of the columns, by title."""
        sheet, cells = self.sheet, {}
        sheet.put(sheet.row, 1, label, "total label" if role == "total" else "label")
        for column, (title, unit) in enumerate(self._columns[1:], 2):
            cells[title] = Formula([sheet.put(sheet.row, column, sheet.gated(values.get(title)), role, unit)])
        sheet.row += 1
        return {title: cells[title] for title in values}

    def step(self, label: str, formula: Formula, unit: Unit) -> Formula:
        """What is the same on every row needs no column. A rough sheet gives it a line below."""
        if len(formula.terms) > 1:
            return self.column(label, formula, unit)
        return self.sheet.step(label, formula, unit) if self.sheet.is_rough else formula

    def routine(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        return function(*arguments)

    def section(self, title: str, condition: Any, place: Place | None) -> AbstractContextManager[None]:
        raise NotImplementedError("A table has a column for each step, and no room for sections.")

    def __enter__(self) -> Table:
        self._recording = recording(self)
        self._recording.__enter__()
        return self

    def __exit__(self, *error: Any) -> None:
        self._recording.__exit__(*error)
