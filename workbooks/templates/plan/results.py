"""The Results sheet: each figure under a name. The figures that other pages' sentences and charts need are below."""

from __future__ import annotations

from chinchilla_xl.core.functions.catalogue import FUNCTIONS
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.plans.results import RESULTS, results
from chinchilla_xl.core.plans.solve import Solution
from chinchilla_xl.core.tracing.formula import Formula
from chinchilla_xl.core.tracing.steps import Place
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.places import Places
from chinchilla_xl.workbooks.layout.sheet import STATUS_ROW, Sheet


def result_name(name: str) -> str:
    """A result that shares an input's or a function's name takes a prefix."""
    return f"plan_{name}" if name in PLAN_INPUTS or name.upper() in FUNCTIONS else name


def new_sheet(book: Book) -> Sheet:
    purpose = "Each figure has a name, to use in your own formulas. One that does not apply is empty."
    sheet = book.sheet("Results", "Results", purpose, [44, 18, 16, 26])
    sheet.widen([15] * 18)
    sheet.row += len(RESULTS) + 1
    sheet.printed_rows, sheet.one_page = sheet.row - 1, True
    return sheet


def write(workings: Places, solution: Solution) -> dict[str, Formula]:
    with workings.section(""):
        found = results(solution)
    sheet = workings.sheets[Place.PAGES]
    sheet.gate = workings.gate
    with sheet.back_at(STATUS_ROW + 1, sheet.printed_rows):
        sheet.header("Value", note="Name")
        return {
            name: sheet.line(RESULTS[name].label, figure, RESULTS[name].unit, result_name(name), result_name(name))
            for name, figure in found.items()
        }
