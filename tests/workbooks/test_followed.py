"""A reference to one of our figures follows it, through edits in a live LibreOffice, a rebuild and an upgrade."""

import json

import pytest
from openpyxl import load_workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table

from chinchilla_xl.core import plan, portfolio
from chinchilla_xl.core.tracing.formula import CONSTANTS, Formula
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.record import stored_record
from chinchilla_xl.workbooks.parts import Package
from chinchilla_xl.workbooks.saved import portfolio as saved_portfolio
from chinchilla_xl.workbooks.saved.carry import carried
from chinchilla_xl.workbooks.saved.formulas import filled, rewritten, shape_of
from chinchilla_xl.workbooks.saved.mark import FORMATS, mark
from chinchilla_xl.workbooks.saved.migration import GONE, Format
from chinchilla_xl.workbooks.saved.opened import Saved
from chinchilla_xl.workbooks.templates.common.checks import PASSED
from chinchilla_xl.workbooks.templates.plan import plan_workbook
from chinchilla_xl.workbooks.templates.portfolio import portfolio_workbook
from support import ROOT, SERVED, close
from support.excel_file import ExcelFile, audit, text
from support.office import Values, by_hand, convert, edited, named_cell, recalculate

FIXTURES = ROOT / "tests/fixtures"
ASKS = [
    {"name": name, "budget": ask * 1e6, "priority": rank} for name, ask, rank in (("A", 5, 2), ("B", 3, 1), ("C", 4, 1))
]


def own_sheet(*formulas):
    return {"own": lambda workbook: workbook.create_sheet("Mine").append(formulas)}


def row_of(values, sheet, label):
    return int(values.address(sheet, label, "A").rpartition("!A")[2])


@pytest.fixture
def split(tmp_path):
    portfolio_workbook(portfolio(ASKS, budget=10e6, start_date="2027-02-01")).save(tmp_path / "split.xlsx")
    return tmp_path / "split.xlsx"


@pytest.mark.parametrize(("saved", "now"), [(2.3, 1.5), (1.9, 1.9)])
def test_an_upgrade_corrects_only_the_chip_that_was_left_alone(command, tmp_path, saved, now):
    path = FIXTURES / "portfolio-format-2.xlsx"
    file, place = ExcelFile(path), Values(path).address("Reference", "MI355X", "G")
    file.put("Reference", f'<c r="{place.partition("!")[2]}"><v>{saved}</v></c>')
    assert command("portfolio", file.save(tmp_path / "old.xlsx"), "-o", "new.xlsx")[0] == 0
    assert Values("new.xlsx")[place] == now


def test_a_constant_that_a_release_has_changed_is_no_edit(command, split, monkeypatch):
    monkeypatch.setitem(CONSTANTS, "token_decay", 99.0)
    status, _, said = command("portfolio", split)
    assert status == 0, said


def test_a_migration_says_what_an_old_range_now_is(command, split, tmp_path, monkeypatch):
    def moved(old, new):
        if old.sheet == "Projects" and old.function == "SUM":
            sheet, area = new.area("project_table")
            places = {line.label: at for at, line in new.layouts[sheet].columns(area.top).items()}
            asked, priority = (
                area._replace(left=places[title], right=places[title]) for title in ("Asked", "Priority")
            )
            return f"SUMIFS({sheet}!{asked.text()},{sheet}!{priority.text()},1)"
        row, column = old.layout.labels(old.area.first)
        return new.figure("Results", row, "Asked").text if column == "Cut" else None

    restated = {"Results": lambda old, spot, new: GONE if old.labels(spot)[1] == "Priority" else None}
    monkeypatch.setitem(saved_portfolio.FORMATS, 3, saved_portfolio.FORMATS[3]._replace(moved=moved, restated=restated))
    cut, approved, priority = (Values(split).address("Results", "A", column) for column in "EDB")
    formulas = own_sheet("=SUM(Projects!B5:B7)", f"={cut}", f"={approved}", f"={priority}")
    (old,) = convert([edited(split, formulas, tmp_path / "old.xlsx")], "xlsx", tmp_path / "saved")
    status, _, said = command("portfolio", old, "-o", "new.xlsx")
    (new,) = recalculate([("new.xlsx", {})], tmp_path)
    assert list(new.cells("Mine").values()) == [7e6, 5e6, 3e6, "#REF!"]
    assert status == 1 and f"Mine!D1 referred to {priority}, which is gone" in said and "last value was 2" in said


def test_renamed_sheets_and_inserted_rows_and_columns(command, tmp_path):
    plan_workbook(plan(**SERVED, fixed_costs=1e6)).save(tmp_path / "plan.xlsx")
    values = Values(tmp_path / "plan.xlsx")
    budget, costs = (named_cell(values.workbook, name) for name in ("budget", "fixed_costs"))
    serving = values.address("Financials", "Serving", "F").replace("!", ".")
    mine = [["add_sheet", "Mine"], ["type", "A1", f"=Inputs.{costs.coordinate}", f"={serving}"], ["go_to", "Inputs"]]
    renames = [["rename", "Our inputs"], ["go_to", "Actuals"], ["rename", "Spend"], ["go_to", "Financials"]]
    row = [["insert", budget.row + 1], ["type", f"A{budget.row + 1}", "Half of it", f"={budget.coordinate}/2"]]
    edits = {
        "renamed": [*mine, *renames, ["rename", "P&L"], ["insert", 5], ["insert_column", 3]],
        "row": [*mine, *row, ["go_to", "Mine"], ["type", "C1", f"=Inputs.B{budget.row + 1}"]],
        "column": [*mine, ["insert_column", 3], ["type", f"C{budget.row}", "Board paper 7"], ["insert_column", 1]],
        "no actuals": [["go_to", "Actuals"], ["remove"]],
        "no inputs": [["remove"]],
        "no reference": [["go_to", "Reference"], ["remove"]],
        "no summary": [["go_to", "Summary"], ["remove"]],
    }
    paths = by_hand(tmp_path / "plan.xlsx", "Inputs", edits, tmp_path)
    for name in ("actuals", "inputs", "reference"):
        status, _, said = command("plan", paths[f"no {name}"])
        assert status == 2 and f"its sheet {name.title()} was deleted" in said
    kept = ("renamed", "row", "column", "no summary")
    for name in kept:
        status, _, said = command("plan", paths[name], "-o", f"new {name}.xlsx")
        assert status == 0, (name, said)
    renamed, row, column, whole = recalculate([(f"new {name}.xlsx", {"fixed_costs": 2e6}) for name in kept], tmp_path)
    titles = {"Inputs": "Our inputs", "Actuals": "Spend", "Financials": "P&L"}
    assert renamed.workbook.sheetnames == [*(titles.get(name, name) for name in values.workbook.sheetnames), "Mine"]
    assert whole.workbook.sheetnames == values.workbook.sheetnames and "Summary had been deleted" in said
    for new in (renamed, row, column):
        assert (new["Mine!A1"], new["Mine!B1"]) == (2e6, whole.row("Financials", "Serving")[4]) and not new.errors()
    assert row["Mine!C1"] == 10e6 and "Half of it" in row.text("Carried notes")
    assert "Board paper 7" in [cell.value for cell in column.workbook["Inputs"][budget.row]]


def test_the_portfolios_headers_and_a_users_column(command, split, tmp_path):
    owners = [["type", f"B{row}", owner] for row, owner in enumerate(("Owner", "Ana", "Ben", "Cy"), 4)]
    edits = {
        "retitled": [["type", "C4", "Rank"]],
        "added": [["insert_column", 4], ["type", "D4", "Demand growth"], ["type", "D5", 0.05]],
        "own": [["insert_column", 2], *owners, ["cut", "A5:T5", "A9"]],
    }
    paths = by_hand(split, "Projects", edits, tmp_path)
    assert "still taken as Priority" in Values(paths["retitled"])["master_check"]
    status, printed, said = command("portfolio", paths["retitled"], "--json")
    assert [row["approved"] for row in json.loads(printed)["projects"]] == [3e6, 3e6, 4e6]
    assert status == 1 and "Projects!C4 was typed over with Rank" in said

    assert "does not read" in Values(paths["added"])["master_check"]
    assert command("portfolio", paths["added"], "-o", "added again.xlsx")[0] == 0
    assert Values("added again.xlsx")["master_check"] == PASSED and 0.05 in Values("added again.xlsx").row(
        "Projects", "A"
    )

    assert (
        Values(paths["own"])["master_check"] == PASSED and command("portfolio", paths["own"], "-o", "new.xlsx")[0] == 0
    )
    new = Values("new.xlsx")
    assert [new.row("Projects", name)[-1] for name in ("Project", *"ABC")] == ["Owner", "Ana", "Ben", "Cy"]


def test_a_retyped_header_and_an_extra_column_as_excel_saves_them(command, split, tmp_path):
    file = ExcelFile(split)
    file.put("Projects", *(f'<c r="{column}5"/>' for column in "ABC"))
    words = {"C4": "Rank", "Z4": "Owner", "Z6": "Ben", "Z7": "Cy"}
    file.put("Projects", *(text(address, word) for address, word in words.items()))
    status, printed, said = command("portfolio", file.save(tmp_path / "old.xlsx"), "--json", "-o", "new.xlsx")
    assert status == 1 and "Projects!C4 was typed over with Rank" in said
    assert [row["priority"] for row in json.loads(printed)["projects"]] == [1, 1]
    new = Values("new.xlsx")
    assert [new.row("Projects", name)[-1] for name in ("Project", *"BC")] == ["Owner", "Ben", "Cy"]
    assert audit("new.xlsx") == []


def test_a_table_and_a_comment_follow_the_rows_that_close_up(command, split, tmp_path):
    def work(workbook):
        sheet = workbook["Projects"]
        sheet.add_table(Table(displayName="Asks", ref="A4:C8"))
        sheet["B7"].comment = Comment("Agreed", "Finance")

    changes = {f"Projects!{column}5": None for column in "ABC"} | {"work": work} | own_sheet("=SUM(Asks[Asked])")
    assert command("portfolio", edited(split, changes, tmp_path / "old.xlsx"), "-o", "new.xlsx")[0] == 0
    sheet = load_workbook("new.xlsx")["Projects"]
    assert (sheet["A6"].value, sheet["B6"].comment.text, sheet.tables["Asks"].ref) == ("C", "Agreed", "A4:C8")
    assert recalculate([("new.xlsx", {})], tmp_path)[0]["Mine!A1"] == 7e6


def test_a_table_that_no_longer_fits_is_listed_with_what_used_it(command, split, tmp_path):
    table = {"table": lambda workbook: workbook["Projects"].add_table(Table(displayName="Asks", ref="A4:C8"))}
    old = edited(split, {"Projects!C4": "Rank"} | table | own_sheet("=SUM(Asks[Asked])"), tmp_path / "old.xlsx")
    status, _, said = command("portfolio", old, "-o", "new.xlsx")
    assert status == 1 and "The table Asks on Projects" in said and "Mine!A1 referred to the table Asks" in said
    assert load_workbook("new.xlsx")["Mine"]["A1"].value == "=SUM(#REF!)" and audit("new.xlsx") == []


def test_a_quarter_is_followed_by_its_label_and_all_quarters_stay_all(command, split, tmp_path):
    values = Values(split)
    first, third = (row_of(values, "Timeline", f"Q{number} FY2027") for number in (1, 3))
    formulas = own_sheet(f"=Timeline!A{third}", f"=SUM(Timeline!B{first}:B{first + 19})", f"=Timeline!B{first}")
    (old,) = convert([edited(split, formulas, tmp_path / "old.xlsx")], "xlsx", tmp_path / "saved")
    status, _, said = command("portfolio", old, "--start-date", "2027-05-01", "-o", "new.xlsx")
    (new,) = recalculate([("new.xlsx", {})], tmp_path)
    assert list(new.cells("Mine").values()) == ["Q3 FY2027", close(10e6), "#REF!"]
    assert status == 1 and said.count("referred to") == 1


def test_cells_that_shared_a_formula_each_follow_their_own_figure(command, split, tmp_path):
    file = ExcelFile(split)
    file.put("Projects", *(f'<c r="{column}6"/>' for column in "ABC"))
    shared = ['<f t="shared" ref="A1:A3" si="0">Projects!B5</f>', *['<f t="shared" si="0"/>'] * 2]
    file.add_sheet("Mine", *(f'<c r="A{row}">{formula}</c>' for row, formula in enumerate(shared, 1)))
    assert command("portfolio", file.save(tmp_path / "old.xlsx"), "-o", "new.xlsx")[0] == 0
    assert [cell.value for cell in load_workbook("new.xlsx")["Mine"]["A"]] == [f"=Projects!B{row}" for row in (5, 7, 6)]


def test_a_total_row_goes_to_the_notes_and_is_still_followed(command, split, tmp_path):
    changes = {"Projects!A8": "Total", "Projects!B8": "=SUM(B5:B7)"} | own_sheet("=Projects!B8")
    assert command("portfolio", edited(split, changes, tmp_path / "old.xlsx"), "-o", "new.xlsx")[0] == 0
    (new,) = recalculate([("new.xlsx", {})], tmp_path)
    assert (new["Mine!A1"], new["master_check"]) == (12e6, PASSED)


def small_book(rate_on, lines, spare_sheets):
    """A template of its own, with one input and a line for each multiple of it."""
    book = Book("Small")
    mark(book, "plan")
    sheets = {name: book.sheet(name, name, f"All about {name}", [12] * 4) for name in ("Costs", rate_on, *spare_sheets)}
    sheets[rate_on].put(5, 1, "Rate", "label")
    rate = book.define("rate", Formula([sheets[rate_on].entry("rate", 5, 2, 10, Unit.MONEY)]))
    sheets["Costs"].header("Amount")
    for label, times in lines.items():
        sheets["Costs"].line(label, rate * times, Unit.MONEY, name=label.lower())
    return book


def test_a_layout_that_is_wholly_another(tmp_path):
    def work(workbook):
        chart = BarChart()
        chart.add_data(Reference(workbook["Costs"], 3, 6, 3, 7))
        workbook["Mine"].add_chart(chart)
        workbook["Costs"]["F7"], workbook["Diary"]["B9"] = "Beside Tax", "=Costs!C6"
        workbook["Costs"]["C6"].comment = Comment("On Staff", "Finance")
        workbook["Costs"]["C5"].comment = Comment("On Rent", "Finance")
        workbook.defined_names["power"] = DefinedName("power", attr_text="Costs!$C$7")

    small_book("Inputs", {"Rent": 2, "Staff": 3, "Tax": 4}, ["Diary", "Empty"]).save(tmp_path / "first.xlsx")
    specimen = stored_record(Package(ExcelFile(tmp_path / "first.xlsx")))
    formulas = own_sheet("=Inputs!B5", "=SUM(Costs!C6:C7)", "=power", "=rent", "=SUM(Costs!C5:C7)", "=Diary!B9")
    old = edited(tmp_path / "first.xlsx", formulas | {"work": work, "rate": "=5+5"}, tmp_path / "old.xlsx")
    # openpyxl has dropped the record.
    saved = Saved(old, "plan", {FORMATS["plan"]: Format(lambda: specimen)})
    saved.claim(saved.cell("rate"), "rate")
    new_book = small_book("Sourcing", {"Legal": 7, "Power": 9, "Staff": 3, "Tax": 4}, [])
    carried(saved, new_book).save(tmp_path / "new.xlsx")

    (new,) = recalculate([(tmp_path / "new.xlsx", {"rate": 100})], tmp_path)
    assert list(new.cells("Mine").values()) == [100, 700, 400, "#REF!", "#REF!", 300]
    assert [loss.split()[0].rstrip(",") for loss in saved.losses] == ["Mine!D1", "Mine!E1"]
    assert new.workbook.sheetnames == ["Costs", "Sourcing", "Diary", "Mine", "Carried notes"]
    assert new.row("Costs", "Tax")[-1] == "Beside Tax" and "On Rent" in new.text("Carried notes")
    written = load_workbook(tmp_path / "new.xlsx")
    assert (named_cell(written, "staff").comment.text, named_cell(written, "rate").value) == ("On Staff", "=5+5")
    assert b"Costs!$C$7:$C$8" in ExcelFile(tmp_path / "new.xlsx")["xl/charts/chart1.xml"]
    assert audit(tmp_path / "new.xlsx") == audit(old)


def test_only_references_are_rewritten():
    formula = """LOG10(A1)&"B2"&'It''s A1'!$C$3:D4&[1]Inputs!E5&T[[#This Row],[F6]]&SUM(G:G,1E5,#REF!,7:8)&tax_1"""
    seen = []
    assert rewritten(formula, lambda reference: seen.append(reference[1:]) or reference.text) == formula
    assert seen == [
        ("", "A1", "", "LOG10"),
        ("It's A1", "$C$3:D4", "", ""),
        ("[1]Inputs", "E5", "", ""),
        ("", "", "T", ""),
        ("", "G:G", "", "SUM"),
        ("", "7:8", "", "SUM"),
        ("", "", "tax_1", ""),
    ]
    assert filled('A1+$B$2+C$3:$D4+E:E+"A1"', 2, 1) == 'B3+$B$2+D$3:$D6+F:F+"A1"'
    assert shape_of("IF(A1<1E-09,TRUE,30.416666666666668)") == shape_of(
        "IF(S!B2 < 0.000000001,TRUE(),30.4166666666667)"
    )
