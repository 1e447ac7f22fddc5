"""What an auditor meets on the way from a figure on Financials to an input."""

import re
from functools import cache

import pytest
from openpyxl import load_workbook
from openpyxl.formula.translate import Translator
from openpyxl.utils.cell import range_boundaries

from chinchilla_xl.core import plan
from chinchilla_xl.workbooks.templates.plan import plan_workbook
from support import CONTRACT_EXAMPLE
from support.office import Values, without_machinery

# Plan has the design, and the inputs as they were understood.
SOURCES = ("Inputs", "Sourcing", "Reference", "Plan", "Actuals", "Approval")
# These only empty a cell while an input is unusable.
GATES = re.compile(r"inputs_ok|usable_\d+")
REFERENCE = re.compile(r"(?:(\w+)!)?(\$?[A-Z]+\$?\d+(?::\$?[A-Z]+\$?\d+)?)(?![\w(])|\b([a-z]\w*)")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("audit") / "plan.xlsx"
    plan_workbook(plan(**CONTRACT_EXAMPLE)).save(path)
    return path


@pytest.fixture(scope="module")
def workbook(path):
    return load_workbook(without_machinery(path)[0])


def formulas(sheet, first_row=5):
    return [cell for row in sheet.iter_rows(min_row=first_row) for cell in row if cell.data_type == "f"]


def test_every_figure_on_financials_leads_to_an_input_through_labelled_rows(workbook, path):
    labels = Values(path).workbook

    @cache
    def precedents(sheet, row):
        """Of a row: the rows that its formulas read."""
        found = set()
        for cell in (cell for cell in workbook[sheet][row][1:5] if cell.data_type == "f"):
            for other, place, name in REFERENCE.findall(re.sub(r'"[^"]*"', "", cell.value)):
                if name and not GATES.fullmatch(name):
                    other, place = next(workbook.defined_names[name].destinations)
                if place:
                    found.add((other or sheet, range_boundaries(place.replace("$", ""))[1]))
        return found - {(sheet, row)}

    def is_source(sheet, row):
        return sheet in SOURCES or not precedents(sheet, row)

    @cache
    def hops(sheet, row):
        return 0 if is_source(sheet, row) else 1 + min(hops(*each) for each in precedents(sheet, row))

    reached, waiting = set(), {("Financials", cell.row) for cell in formulas(workbook["Financials"], 8)}
    assert len(waiting) > 25
    while waiting:
        sheet, row = place = waiting.pop()
        reached.add(place)
        assert sheet not in ("Cases", "Solver"), place
        if sheet not in SOURCES:
            assert labels[sheet].cell(row, 1).value and hops(sheet, row) <= 10, place
            waiting |= precedents(sheet, row) - reached
    assert {"Inputs", "Plan", "Model", "Actuals"} <= {sheet for sheet, _ in reached}


def test_no_formula_on_model_or_financials_is_long_or_hides_an_error(workbook):
    # Above the calendar are the months of the typed rows, which the inputs' checks need whatever the inputs.
    for cell in (*formulas(workbook["Model"], 10), *formulas(workbook["Financials"])):
        assert len(cell.value) <= 200 and "IFERROR" not in cell.value, (cell, cell.value)


def test_each_row_is_one_formula_copied_across(workbook):
    for sheet, first_row, first, last in (("Model", 10, 4, 73), ("Financials", 8, 2, 19)):
        rows = [row[first - 1 : last] for row in workbook[sheet].iter_rows(min_row=first_row)]
        rows = [row for row in rows if row[-1].data_type == "f"]
        assert len(rows) > 25
        for row in rows:
            copied = Translator(row[0].value, row[0].coordinate).translate_formula(row[-1].coordinate)
            assert row[-1].value == copied, row[-1]


def test_no_row_of_financials_moves_with_the_inputs(workbook, tmp_path):
    plan_workbook(plan(approach="api", api_bill=1e4, api_price_in=1, api_price_out=4)).save(tmp_path / "other.xlsx")
    other = load_workbook(without_machinery(tmp_path / "other.xlsx")[0])
    assert list(other["Financials"].values) == list(workbook["Financials"].values)
