"""What users stored in formats 1 and 2 opens whole, and their references still give their figures."""

import json
from datetime import datetime

import numpy as np
import pytest
from openpyxl import load_workbook
from openpyxl.utils.datetime import to_excel

from chinchilla_xl.core.close.approval import BUDGET_LINES, Approval
from chinchilla_xl.core.close.entries import Entry
from chinchilla_xl.core.tracing.periods import PERIODS
from chinchilla_xl.workbooks.saved.format_2.upfront import SPREAD, spread
from chinchilla_xl.workbooks.templates import TEMPLATES
from support import ROOT, close
from support.excel_file import ExcelFile, audit
from support.office import Values, convert, edited, named_cell, recalculate, table_cell
from support.saved import formulas_of

FIXTURES = ROOT / "tests/fixtures"
FIRST, SECOND = (FIXTURES / f"plan-format-{number}.xlsx" for number in (1, 2))
# Format 2 at c6a1827, as its command wrote it.
SMALL, APPROVED_TWICE = (FIXTURES / f"plan-format-2-{name}.xlsx" for name in ("small", "approved-twice"))


def new_faults(old, new):
    """LibreOffice's own XML has faults, which are not ours to mend."""
    known = {(error["part_uri"], error["description"]) for error in audit(old)}
    return [error for error in audit(new) if (error["part_uri"], error["description"]) not in known]


def leftovers(kind, path, tmp_path):
    """How many more rules and charts it has than a new workbook."""
    TEMPLATES[kind].build().save(tmp_path / "fresh.xlsx")
    files, tags = (
        (ExcelFile(path), ExcelFile(tmp_path / "fresh.xlsx")),
        (b"<cfRule", b"<dataValidation ", b"chartSpace>"),
    )
    counts = ([sum(content.count(tag) for content in file.values()) for tag in tags] for file in files)
    return [upgraded - fresh for upgraded, fresh in zip(*counts, strict=True)]


def with_cells(path, target, **cells):
    """A copy with numbers in these named cells. Its stored values stay."""
    file, names = ExcelFile(path), load_workbook(path, read_only=True).defined_names
    for name, number in cells.items():
        sheet, place = names[name].attr_text.replace("$", "").split("!")
        file.put(sheet, f'<c r="{place}"><v>{number}</v></c>')
    return file.save(target)


def test_a_filled_in_plan_of_format_2_comes_along(command, tmp_path):
    status, printed, said = command("plan", SECOND, "-o", "new.xlsx", "--json")
    made, old = json.loads(printed), Values(SECOND)
    assert (status, made["problems"]) == (0, []), said
    assert made["spent_to_date"] == close(old["spent_to_date"] + sum(spread_in(made)))
    for name in ("approved_cost", "contract_upfront", "params"):
        assert made[name] == close(old[name]), name
    assert [row["name"] for row in made["scenarios"]] == ["Dear"]
    assert [(row["name"], row["gpus"]) for row in made["quotes"]] == [("Commit", 4096)]
    assert "now one more beside it: check the GPUs of 'Commit'" in said and "paid up front is now a cost" in said
    assert "Total cost went from $78.5M to $80.4M, because of the move of the actuals into a journal" in said

    (new,) = recalculate([("new.xlsx", {})], tmp_path)
    assert new["forecast_cost"] == close(made["forecast_cost"]) and not new.errors()
    assert new.row("Actuals", datetime(2027, 2, 1), 1)[:2] == ("Not split", 4e5) and "Ablations" in new.text("Actuals")
    assert new[table_cell(new.workbook, "quote_table", "price", 0)] == 2.2
    # Cash has moved, since these actuals lack the up-front payment. Each cell that reads it is named.
    moved = [at for at, value in old.cells("Board").items() if "!B" in at and new[at] != close(value)]
    assert moved == ["Board!B2", "Board!B6", "Board!B10"]
    assert [at for at in old.cells("Board") if f"{at} reads" in said] == moved
    written = formulas_of("new.xlsx")
    budget = named_cell(written, "budget")
    assert all(cell.data_type == "f" for cell in written["Board"]["B"]) and "Carried notes" not in written.sheetnames
    assert budget.comment.text == "From the board minutes"
    assert "Agreed with the CFO" in [cell.value for cell in budget.parent[budget.row]]
    assert leftovers("plan", "new.xlsx", tmp_path) == [0, 0, 0] and new_faults(SECOND, "new.xlsx") == []


def test_a_filled_in_portfolio_of_format_2_comes_along(command, tmp_path):
    path = FIXTURES / "portfolio-format-2.xlsx"
    status, _, said = command("portfolio", path, "-o", "new.xlsx")
    assert status == 0, said
    (new,) = recalculate([("new.xlsx", {})], tmp_path)
    before = Values(path).cells("Board")
    # A quarter has three months of a plain 1M, where it had 91 days.
    before["Board!B5"] += 1e6 * (3 / 12 - 91 / 365)
    assert new.cells("Board") == close(before) and len(before) >= 12
    assert all(cell.data_type == "f" for cell in formulas_of("new.xlsx")["Board"]["B"])
    assert "Carried notes" not in new.workbook.sheetnames
    # It has one more column to validate.
    assert leftovers("portfolio", "new.xlsx", tmp_path) == [0, 1, 0] and new_faults(path, "new.xlsx") == []


def test_every_figure_of_financials_and_timeline_is_the_same_and_stays_live(command, tmp_path):
    """The fixture without its actuals, so that no rule of the close moves a figure."""
    spots = [f"Financials!{column}{row}" for row in range(6, 28) for column in "BEGP"]
    spots += [f"Timeline!{column}{row}" for row in (20, 22, 27, 33, 40) for column in "ABCDEFGHI"]
    spots += [f"Actuals!{at}" for at in ("B8", "C11", "E12", "F12", "G12", "B16", "B18", "B22", "B24")]
    ranges = ["SUM(Financials!B6:E7)", 'VLOOKUP("Serving",Financials!A6:P28,6,FALSE)', "SUM(Timeline!B20:E80)"]
    ranges += ['INDEX(Timeline!F20:F80,MATCH("Jun 2027",Timeline!A20:A80,0))', "Approval!E10", "SUM(Approval!G8:G68)"]

    def work(workbook):
        for row in workbook["Actuals"]["A31:I33"]:
            for cell in row:
                cell.value = None
        sheet = workbook.create_sheet("Mine")
        for formula in (*spots, *ranges):
            sheet.append([f"={formula}"])

    (path,) = convert([edited(SECOND, {"work": work}, tmp_path / "old.xlsx")], "xlsx", tmp_path / "saved")
    status, printed, said = command("plan", path, "-o", "new.xlsx", "--json")
    made, old = json.loads(printed), Values(path)
    assert (status, made["problems"], made["approved_cost"]) == (0, [], close(old["approved_cost"])), said
    assert made["bridge"] == pytest.approx(dict.fromkeys(made["bridge"], 0), abs=0.01)
    assert "Total cost" not in said and "because of discounting from the middle of each month" in said

    (tmp_path / "bill.csv").write_text("date,amount\n2027-02-01,2500000\n2027-03-01,3000000\n")
    assert command("plan", "new.xlsx", "--actuals", "bill.csv", "--use", "experiments", "-o", "later.xlsx")[0] == 0
    new, later = recalculate([("new.xlsx", {}), ("later.xlsx", {})], tmp_path)
    labels = {f"Mine!A{row}": formula for row, formula in enumerate((*spots, *ranges), 1)}
    before = {at: value for at, value in old.cells("Mine", "Board").items() if not str(value).endswith("%")}
    differing = {
        labels.get(at, at): (value, new[at])
        for at, value in before.items()
        if new[at] != (value if isinstance(value, str) else pytest.approx(value, abs=0.5, rel=1e-7))
    }
    # An approval now holds cost, with each month's share of the up-front payment.
    assert list(differing) == ["Approval!E10", "SUM(Approval!G8:G68)"] and len(before) > 140
    assert "reads the old Approval!E10" in said
    assert (later["Board!B7"], later["Board!B5"]) == (5.5e6, close(later.row("Model", "Cash spent")[4]))
    assert [later[f"Old Actuals!A{row}"] for row in (31, 32, 33)] == [datetime(2027, 2, 1), datetime(2027, 3, 1), None]


def test_a_fleet_under_one_replica_is_named_as_the_cause(command):
    status, printed, said = command("plan", SMALL, "--json")
    made = json.loads(printed)
    assert "Serving went from $1.47K to $51.7K, because of a serving fleet that is now at least one replica" in said
    assert (status, made["approved_cost"], made["quotes"]) == (0, close(3e5), [])
    assert made["bridge"]["other_inputs"] == close(made["serve_cost"] - Values(SMALL)["plan_serve_cost"])


def test_risk_factors_and_opening_quotes_stay_only_if_they_were_typed(command, tmp_path):
    old = with_cells(SMALL, tmp_path / "old.xlsx", mfu_low_factor=0.6, asset_months=36, purchase_price=30_000)
    status, _, said = command("plan", old, "-o", "new.xlsx")
    new = Values("new.xlsx")
    assert status == 0 and "Carried notes" not in new.workbook.sheetnames, said
    assert [new[f"{name}_factor"] for name in ("mfu_low", "mfu_high", "decode_mfu_low")] == [0.6, 1.67, 0.33]
    quotes = [
        [new[table_cell(new.workbook, "quote_table", field, place)] for field in ("name", "price", "months", "upfront")]
        for place in range(2)
    ]
    assert quotes == [["Buy", close(0.15 * new["price_in_use"]), 36, 30_000 * new["gpus_in_use"]], [None] * 4]


def test_an_edited_opening_quote_keeps_its_value(command, tmp_path):
    file, place = ExcelFile(SMALL), table_cell(Values(SMALL).workbook, "quote_table", "price", 1)
    file.put("Sourcing", f'<c r="{place.partition("!")[2]}"><f>committed_price_in_use*0.5</f></c>')
    status, _, said = command("plan", file.save(tmp_path / "old.xlsx"), "-o", "new.xlsx")
    new = formulas_of("new.xlsx")
    held = [named_cell(new, table_cell(new, "quote_table", field, 0)).value for field in ("name", "price", "months")]
    assert (status, held) == (0, ["Commit", close(2.95 * 0.8 * 0.5), 12]), said


def spread_in(made):
    return [row["amount"] for row in made["journal"] if row["source"] == SPREAD]


def test_an_up_front_payment_among_the_actuals_counts_once(command):
    old = Values(APPROVED_TWICE)
    status, printed, said = command("plan", APPROVED_TWICE, "--json", "-o", "new.xlsx")
    made = json.loads(printed)
    assert (status, made["approved_cost"], made["forecast_cost"]) == (
        0,
        close(old["approved_cost"]),
        close(old["forecast_cost"]),
    )
    assert made["bridge"] == pytest.approx(dict.fromkeys(made["bridge"], 0), abs=0.05)
    assert [row["amount"] for row in made["journal"] if not row["source"]] == [9e5, 1.1e6, 1.5e6, 1.5e5]
    assert sum(spread_in(made)) == close(-946_629.21 + 87_078.65) and "out of Not split in Feb 2027" in said
    assert json.loads(command("plan", "new.xlsx", "--json")[1])["journal"] == made["journal"]


def test_an_up_front_payment_is_found_under_another_use_and_month(command, tmp_path):
    file = ExcelFile(SECOND)
    file.put("Actuals", f'<c r="C32"><v>{2_600_000 + Values(SECOND)["contract_upfront"]}</v></c>')
    (tmp_path / "bill.csv").write_text("date,amount\n2027-05-31,3000000\n")
    words = "--json", "--actuals", "bill.csv", "--use", "run"
    paid, unpaid = (json.loads(command("plan", path, *words)[1]) for path in (file.save(tmp_path / "old.xlsx"), SECOND))
    assert min(spread_in(paid)) == -paid["contract_upfront"] and min(spread_in(unpaid)) > 0
    assert paid["forecast_cost"] == close(unpaid["forecast_cost"])


def test_an_up_front_payment_that_was_divided_among_the_uses():
    def budget(**lines):
        months = dict.fromkeys(BUDGET_LINES, np.zeros(PERIODS - 1)) | {"month": 46419.0 + 31 * np.arange(PERIODS - 1)}
        return Approval({}, months | {name: np.eye(PERIODS - 1)[0] * amount for name, amount in lines.items()})

    typed = [Entry(46419.0, "train_cost", 700.0), Entry(46419.0, "serve_cost", 700.0)]
    added = spread(typed, budget(train_cost=150, serve_cost=150, prepaid=1200), budget(train_cost=100, serve_cost=100))
    assert [entry.amount for entry in added] == [-600, -600, 50, 50]


def test_format_1_upgrades_with_nothing_lost(command, tmp_path):
    old, file = Values(FIRST), ExcelFile(FIRST)
    formulas = ["SUM(Actuals!C20:C55)", "Timeline!D7", "SUM(Timeline!B55:C114)", "Timeline!A56", "Plan!C14"]
    file.add_sheet("Mine", *(f'<c r="A{row}"><f>{formula}</f></c>' for row, formula in enumerate(formulas, 1)))
    path = file.save(tmp_path / "old.xlsx")
    (tmp_path / "bill.csv").write_text("date,amount\n2027-04-01,500\n")
    status, printed, said = command("plan", path, "--actuals", "bill.csv", "--use", "run", "-o", "new.xlsx", "--json")
    made = json.loads(printed)
    assert status == 0 and "estimate" in said and "reads the old Timeline!B55:C114" in said
    assert [made[name] for name in ("params", "tokens")] == close([old["params"], old["tokens"]])
    assert [made[name] for name in ("gpus", "mfu", "prefill_mfu", "decode_mfu")] == close([1024, 0.27, 0.4, 0.07])
    assert (made["approved_cost"], made["spent_to_date"]) == close((10.8e6, 4.2e6 + 500))
    assert (made["price_high_factor"], made["quotes"]) == (1.4, [])
    (new,) = recalculate([("new.xlsx", {})], tmp_path)
    assert new["forecast_cost"] == close(made["forecast_cost"]) and not new.errors()
    assert list(new.cells("Mine").values()) == [
        1.5e6 + 500,
        close(old["Timeline!D7"]),
        close(made["train_cost"] + made["experiments_cost"]),
        to_excel(datetime(2027, 3, 1)),
        close(old["params"]),
    ]
    assert [new[f"Staff!B{row}"] for row in (3, 4, 5)] == close([made["train_cost"], old["params"], 0.1])
    assert (new.row("Reference", "Falcon")[0], new.row("Reference", "H200")[6]) == (1200, 3.5)
    assert "Agreed with the CFO" in new.row("Inputs", "Budget") and "Run began" in new.text("Actuals")
    written = formulas_of("new.xlsx")
    assert "heads" in named_cell(written, "fixed_costs").value
    assert named_cell(written, "budget").comment.text == "From the board minutes"
    assert new_faults(path, "new.xlsx") == []


def test_format_1s_rows_for_one_month_add_up(command, tmp_path):
    def retype(workbook):
        workbook["Actuals"]["A23"], workbook["Actuals"]["E23"] = datetime(2027, 3, 15), 50_000

    status, printed, _ = command("plan", edited(FIRST, {"rows": retype}, tmp_path / "old.xlsx"), "--json")
    assert (status, json.loads(printed)["spent_to_date"]) == (0, close(4.25e6))
