"""The Projects sheet: a request on each row.

Its ranges run from the header to far below, and no formula refers to one row, so any edit of rows is safe.
"""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from openpyxl.utils import get_column_letter

from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.inputs.definition import Input, named
from chinchilla_xl.core.portfolios.across import flagged, in_all, one_by_one, whole
from chinchilla_xl.core.portfolios.inputs import MOST_REQUESTS, REQUEST_INPUTS
from chinchilla_xl.core.portfolios.whole import NAME, NOTE
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.display import join
from chinchilla_xl.core.tracing.formula import Formula, Term, literal, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import (
    contains,
    count,
    filled,
    formula_text,
    if_error,
    index,
    span,
    text_function,
)
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.templates.common.reference import Reference, chip_rule
from chinchilla_xl.workbooks.templates.common.typed import Entries, as_typed, validate
from chinchilla_xl.workbooks.templates.portfolio.workings import RequestWorkings

TABLE, TOTAL_ENDING = "project_table", " total"
COLUMNS = named(name=Input("Project", Unit.TEXT, "")) | REQUEST_INPUTS | named(note=Input("Note", Unit.TEXT, ""))
_PRINTED = (NAME, "budget", "priority", "approved", "kind", "start_date", "gpu", "price", "params", "tokens")
_USUAL = (
    *(*_PRINTED, "gpus", "mfu", "experiments", "fixed_costs", "input_tokens", "output_tokens", "unique_tokens"),
    *("approach", "api_bill", "api_price_in", "api_price_out", "open_params"),
)
_SPARE_ROWS, _RANGE_ROWS = 8, 2 * MOST_REQUESTS
_WIDTHS = {Unit.TEXT: 24, Unit.TOKENS: 20, Unit.PARAMS: 17, Unit.MONEY: 14, Unit.COUNT: 9}
_PURPOSE = (
    "One request a row, with no totals. An empty cell takes its default from Inputs."
    " You can insert, delete, move and sort rows. More columns lie to the right of the page."
)
_right = text_function("RIGHT", lambda text, length: text[-int(length) :])


class Projects(NamedTuple):
    # The range of the names, and each request's name.
    typed_names: Formula
    names: Formula
    in_use: Formula
    own: dict[str, Any]
    entries: Entries
    # Those on the table as a whole.
    rules: list[Rule]


def _entry_table(book: Book, requests: Sequence[Mapping[str, Any]], reference: Reference) -> dict[str, Formula]:
    """Each column's range, with its header."""
    names = [
        *_USUAL,
        *(name for name in REQUEST_INPUTS if name not in _USUAL and any(name in row for row in requests)),
        NOTE,
    ]
    widths = [_WIDTHS.get(COLUMNS[name].unit, 12) for name in names]
    sheet = book.sheet("Projects", "The requests", _PURPOSE, widths[: len(_PRINTED)], landscape=True)
    sheet.widen(widths[len(_PRINTED) :])
    top, rows, ranges = sheet.row, [*requests, *[{}] * _SPARE_ROWS], {}
    for column, name in enumerate(names, 1):
        spec, letter = COLUMNS[name], get_column_letter(column)
        is_text = spec.unit is Unit.TEXT
        header = sheet.put(top, column, spec.label, "header label" if is_text else "header")
        cells = [
            sheet.entry(
                f"project {name} {place}",
                top + place,
                column,
                as_typed(row.get(name), spec),
                spec.unit,
                "input label" if is_text else "input",
            )
            for place, row in enumerate(rows, 1)
        ]
        end = Term(f"Projects!{letter}{top + _RANGE_ROWS}", None)
        ranges[name] = Formula.of(span(Formula([header, end])).text, tuple(cell.value for cell in (header, *cells)))
        if not is_text:
            validate(sheet, f"{letter}{top + 1}:{letter}{top + _RANGE_ROWS}", spec, reference)
    book.define(TABLE, Formula([Term(f"Projects!A{top}", None), end]))
    sheet.grid.heights[top], sheet.frozen, sheet.row = 42, f"B{top + 1}", top + len(rows)
    sheet.worksheet.print_title_rows = f"{top}:{top}"
    del ranges[NOTE]
    return ranges


def looks_like_total(name: Any, ending: Any, formula: Any, ask: Any, all_asks: Any, requests: Any) -> Any:
    """By its name, or because it is a sum or nameless, and as large as all the others together."""
    is_derived = reduce(operator.or_, (contains(formula, sign) for sign in (":", "+", "SUM")))
    adds_up = (abs(2 * ask - all_asks) < HALF_CENT) & (requests > 2)
    return (ending == TOTAL_ENDING) | (name == "subtotal") | (adds_up & (is_derived | (name == "")))


def _header_rules(workings: RequestWorkings, ranges: Mapping[str, Formula]) -> list[Rule]:
    """Formulas take a column by its place, whatever its header says, and cannot take one that was added."""
    retitled: Any = ""
    for name, cells in ranges.items():
        retitled = where(index(cells, 1) == COLUMNS[name].label, retitled, COLUMNS[name].label)
    retitled = workings.line("A column whose header was changed", retitled)
    unread = ",".join(literal(spec.label).text for name, spec in REQUEST_INPUTS.items() if name not in ranges)
    added = Formula.of(f"SUMPRODUCT(COUNTIF(INDEX({TABLE},1,0),{{{unread}}}))", 0.0) if unread else 0.0
    return [
        Rule(
            retitled != "",
            "A header on the Projects sheet was changed, and its column is still taken as {}: type that header back.",
            figures=(Figure(retitled, Unit.TEXT),),
        ),
        Rule(
            added > 0,
            "The Projects sheet has a new column for an input, which this workbook does not read."
            " Take it in by running chinchilla-xl portfolio on this file.",
        ),
    ]


def slots(requests: Sequence[Any]) -> int:
    return len(requests) + _SPARE_ROWS


def write(
    book: Book, workings: RequestWorkings, reference: Reference, requests: Sequence[Mapping[str, Any]]
) -> Projects:
    ranges, room = _entry_table(book, requests, reference), slots(requests)
    workings.heading("The requests, as typed")
    places = workings.numbered("Place in the table, after its header", room)
    cells = {name: index(cells, places + 1) for name, cells in ranges.items()}
    used = workings.line("Cells that are filled in", filled(*cells.values()), Unit.COUNT)
    typed_names = cells.pop(NAME)
    names = workings.line(
        "Project", if_error(where(typed_names == "", join("Request ", places), join(typed_names, "")), "?")
    )
    in_use = workings.line("The row is in use", filled(*cells.values()) > 0)
    entries = Entries(workings, reference)
    own = {name: entries.read(cell, REQUEST_INPUTS[name]) for name, cell in cells.items()}
    for name in [name for name in own if REQUEST_INPUTS[name].unit is Unit.CHIP]:
        chip_name, own[name] = own[name], reference.chip(workings, REQUEST_INPUTS[name].label, own[name])
        rule = chip_rule(own[name])
        entries.require([rule._replace(broken=where(chip_name == "", False, rule.broken))])

    asks = own["budget"]
    ending = workings.line("The end of its name", _right(join(" ", names), len(TOTAL_ENDING)))
    formula = workings.line("The formula of its ask", formula_text(cells["budget"]))
    is_total = looks_like_total(typed_names, ending, formula, otherwise(asks, 0.0), in_all(asks), count(whole(asks)))
    entries.require([Rule(in_use & is_total, "It looks like a total of other rows: delete it.")])
    too_many = (
        f"The Projects sheet has a row past the {room} that this workbook calculates."
        " Delete empty rows, or make room by running chinchilla-xl portfolio on this file."
    )
    rules = [
        *_header_rules(workings, ranges),
        Rule(filled(*ranges.values()) - len(ranges) != in_all(used), too_many),
        Rule(in_all(used) == filled(ranges[NAME]) - 1, "Fill in at least one request on the Projects sheet."),
    ]
    return Projects(ranges[NAME], names, in_use, own, entries, rules)


def first_problem(projects: Projects) -> Rule:
    """Of those that have been required so far."""
    problems = projects.entries.problem
    with projects.entries.workings.section(""):
        rows = flagged("The row has a problem", problems != "")
    figures = (Figure(rows.pick(one_by_one(cells)), Unit.TEXT) for cells in (projects.names, problems))
    return Rule(rows.count > 0, "On the Projects sheet, {}: {}", figures=tuple(figures))
