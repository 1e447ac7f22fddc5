"""Approve and Close month. The interpreter takes minutes over a real plan, so a small sheet has the same names."""

import re

import pytest
from openpyxl.utils import range_boundaries

from chinchilla_xl.workbooks.templates import TEMPLATES
from support.ribbon import NO, YES, Ribbon
from support.vba import built_modules, run

NAMES = {
    "to_approve": "D1:E3",
    "approved": "A1:B3",
    "to_record": "A5:B5",
    "history": "A6:B9",
    "inputs_ok": "G1",
    "master_check": "G2",
}
CELLS = {
    "G1": "=G3>0",
    "G2": '=IF(G1,"Over budget.","Budget is needed.")',
    "G3": "100",
    "G4": "0",
    "D1": '="007"',
    "E1": "=G3/3",
    "D2": '="=1+1"',
    "E2": '=""',
    "A5": '=IF(G4=0,"Approval","Close")',
    "B5": "=B1+G4",
    "A6": "Event",
}


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    return built_modules(tmp_path_factory.mktemp("addin"))


@pytest.fixture
def ribbon(modules):
    ribbon = Ribbon(modules)
    ribbon.excel.add_workbook()
    for name, place in NAMES.items():
        point(ribbon, name, place)
    enter(ribbon, **CELLS)
    return ribbon


def point(ribbon, name, place):
    anchored = re.sub(r"([A-Z])(\d)", r"$\1$\2", place)
    run(ribbon.excel, f'ActiveWorkbook.Names.Add "{name}", "=Sheet1!{anchored}"', "1")


def enter(ribbon, **cells):
    lines = (f"""Range("{at}").Formula = "{text.replace('"', '""')}\"""" for at, text in cells.items())
    run(ribbon.excel, *lines, "1")


def held(ribbon, place):
    """Column by column."""
    return run(ribbon.excel, f'Range("{place}").Formula')


def test_approve_asks_then_pastes_values_and_records_them(ribbon):
    asked = ribbon.press("Approve", NO)
    assert "Over budget." in asked and "replaces" not in asked and not any(held(ribbon, "A1:B3"))
    assert ribbon.press("Approve", YES).endswith("Save the workbook to keep it.")
    enter(ribbon, G3="600")
    assert run(ribbon.excel, 'Array(Range("A1").Value2, Range("A2").Value2, Range("B1").Value2)') == [
        "007",
        "=1+1",
        100 / 3,
    ]
    assert run(ribbon.excel, 'IsEmpty(Range("B2").Value2)') and held(ribbon, "A7:A8") == ["Approval", ""]


def test_approving_again_recalculates_first_and_adds_a_row_only_for_a_change(ribbon):
    ribbon.press("Approve", YES)
    assert "replaces its approval" in ribbon.press("Approve", YES)
    run(ribbon.excel, "Application.Calculation = xlCalculationManual", "1")
    enter(ribbon, G3="600")
    ribbon.press("Approve", YES)
    assert held(ribbon, "B8:B9") == ["200", ""]


def test_close_month_adds_one_row_until_the_history_is_full(ribbon):
    assert "Approve it before" in ribbon.press("Close month")
    ribbon.press("Approve", YES)
    assert "Nothing has changed" in ribbon.press("Close month")
    enter(ribbon, G4="5")
    ribbon.press("Close month", NO)
    assert held(ribbon, "A8:A9") == ["", ""]
    for spent in ("5", "9"):
        enter(ribbon, G4=spent)
        ribbon.press("Close month", YES)
    enter(ribbon, G4="12")
    assert "history is full" in ribbon.press("Close month") and "history is full" in ribbon.press("Approve")
    assert held(ribbon, "A7:A10") == ["Approval", "Close", "Close", ""]


@pytest.mark.parametrize(
    ("spoil", "replies", "words"),
    [
        (lambda ribbon: enter(ribbon, G3="0"), [], "Mend this first: Budget is needed."),
        (lambda ribbon: enter(ribbon, E3="=1/0"), [YES], "Mend the error in Sheet1!E3"),
        (lambda ribbon: point(ribbon, "approved", "A1:B4"), [YES], "no longer fit"),
        (lambda ribbon: run(ribbon.excel, 'ActiveWorkbook.Names("to_approve").Delete', "1"), [], "named to_approve"),
        (lambda ribbon: run(ribbon.excel, 'ActiveWorkbook.Names("to_record").Delete', "1"), [], "named to_record"),
    ],
)
def test_a_refusal_keeps_the_approval(ribbon, spoil, replies, words):
    ribbon.press("Approve", YES)
    before = held(ribbon, "A1:B9")
    enter(ribbon, G3="600")
    spoil(ribbon)
    assert words in ribbon.press("Approve", *replies) and held(ribbon, "A1:B9") == before


@pytest.mark.parametrize("kind", ["plan", "portfolio"])
def test_the_real_workbooks_have_these_names_in_shapes_that_fit(kind):
    defined = TEMPLATES[kind].build().workbook.defined_names
    corners = {name: range_boundaries(next(defined[name].destinations)[1]) for name in NAMES if name in defined}
    sizes = {name: (right - left + 1, bottom - top + 1) for name, (left, top, right, bottom) in corners.items()}
    assert sizes["to_approve"] == sizes["approved"] and sizes["inputs_ok"] == sizes["master_check"] == (1, 1)
    assert sizes["to_record"] == (sizes["history"][0], 1)
