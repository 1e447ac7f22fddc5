"""A saved plan is read back whole, or says what it lost."""

import json
from datetime import datetime
from pathlib import Path

import pytest
from openpyxl import load_workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.workbook.defined_name import DefinedName

from chinchilla_xl.core import InputError, plan
from chinchilla_xl.core.costs.api_prices import API_PRICES
from chinchilla_xl.workbooks.templates.plan import plan_workbook
from support import CONTRACT_EXAMPLE, ROOT, SERVED, close, random_plans
from support.office import Values, convert, differences, edited, named_cell, recalculate, table_cell

FIXTURES = ROOT / "tests/fixtures"
SCENARIOS = {"Busy": {"growth": 0.02, "utilisation": 0.4}, "Dear": {"price": 9.5}}
QUOTES = {"Paris": {"price": 1.85, "currency": "EUR", "exchange_rate": 1.08, "months": 12, "gpu": "H200"}}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "plan.xlsx"
    plan_workbook(plan(**SERVED)).save(path)
    return path


@pytest.fixture
def read_back(command, served, tmp_path):
    def run(changes, *words):
        status, printed, said = command("plan", edited(served, changes, tmp_path / "old.xlsx"), "--json", *words)
        return status, json.loads(printed or "{}"), said

    return run


@pytest.mark.parametrize("seed", range(8))
def test_what_was_written_reads_back_as_the_same_json(command, seed):
    extras = [{}, {"scenarios": SCENARIOS}, {"quotes": QUOTES}, {"approve": True}][seed % 4]
    for attempt in range(seed * 100, seed * 100 + 100):
        try:
            made = plan(**random_plans.business(attempt), **extras)
            break
        except InputError:
            continue
    plan_workbook(made).save(Path("plan.xlsx"))
    status, printed, said = command("plan", "plan.xlsx", "--json")
    assert (status, json.loads(printed)) == (0, made.as_dict()) and "No headline figure has moved" in said


def test_a_fitted_law_and_the_cover_come_along(command):
    command("fit", ROOT / "examples/synthetic-runs.csv", "-o", "law.json")
    first = command("plan", "--budget", "5M", "--law", "law.json", "--title", "=Atlas", "-o", "a.xlsx", "--json")[1]
    assert command("plan", "a.xlsx", "-o", "b.xlsx", "--json")[:2] == (0, first)
    assert differences(Values("a.xlsx"), Values("b.xlsx")) == {}


def test_options_override_and_the_moves_are_explained(command, served):
    before = served.read_bytes()
    status, printed, said = command("plan", served, "--budget", "30M", "--json")
    assert (status, json.loads(printed)) == (0, plan(**SERVED | {"budget": 30e6}).as_dict())
    assert "Total cost went from $20.0M to $30.0M, because of --budget" in said
    assert "never overwritten" in command("plan", served, "-o", served, "--force")[2] and served.read_bytes() == before


def own_sheet(workbook):
    sheet = workbook.create_sheet("My staff")
    for row in (["Heads", 4], ["Each", 250_000], ["Size", "=params"], ["Share", "=B1*B2/budget"], ["=text"]):
        sheet.append(row)
    sheet["A5"].data_type = "s"
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 1, 2, 2))
    sheet.add_chart(chart)
    workbook.defined_names["heads"] = DefinedName("heads", attr_text="'My staff'!$B$1")
    workbook["Inputs"]["L8"] = "Agreed with the CFO"
    workbook["Workings"]["Z9"] = "Looked at this"
    named_cell(workbook, "budget").comment = Comment("From the minutes", "Finance")


def test_formulas_notes_and_own_sheets_come_along(read_back, tmp_path):
    changes = {"own": own_sheet, "fixed_costs": "=heads*'My staff'!B2+budget*1%", "price": "=ROUND(2.5,1)"}
    assert "no stored value" in read_back(changes)[2]
    status, made, _ = read_back(changes | {"price": "=-(1-3)^2/2+5"}, "--budget", "30M", "-o", "new.xlsx")
    # In Excel the minus binds before the power.
    assert (status, made["fixed_costs"], made["price"]) == (0, 1.3e6, 7)
    new = load_workbook("new.xlsx")
    assert named_cell(new, "fixed_costs").value == "=heads*'My staff'!B2+budget*1%"
    assert named_cell(new, "budget").comment.text == "From the minutes" and len(new["My staff"]._charts) == 1
    assert (new["Inputs"]["L8"].value, new["Workings"]["Z9"].value) == ("Agreed with the CFO", "Looked at this")
    (again,) = recalculate([("new.xlsx", {})], tmp_path)
    assert [again[f"My staff!{at}"] for at in ("B3", "B4", "A5")] == [close(made["params"]), close(1 / 30), "=text"]


def test_a_formula_that_only_excel_can_work_out(command, served, tmp_path):
    old = edited(served, {"fixed_costs": "=ROUND(budget/7,-5)"}, tmp_path / "old.xlsx")
    (old,) = convert([old], "xlsx", tmp_path / "again")
    status, printed, _ = command("plan", old, "--price", "3", "--json")
    assert (status, json.loads(printed)["fixed_costs"]) == (0, 2.9e6)
    status, _, said = command("plan", old, "--budget", "30M")
    assert status == 1 and "only Excel can work it out" in said


def test_edited_chips_scenarios_and_quotes(read_back, served):
    book, values = load_workbook(served), Values(served)
    chip = {values.address("Reference", "H100-SXM", "H"): 2.0, values.address("Reference", "refit", "B"): 1.9}
    cases = {table_cell(book, "scenario_table", "price", 2): 4, table_cell(book, "quote_table", "price", 4): 1.5}
    status, made, _ = read_back(chip | cases, "-o", "new.xlsx", "--budget", "21M")
    assert (status, made["price"], made["coefficients"]["E"]) == (0, 2, 1.9)
    assert [row["name"] for row in made["scenarios"]] == ["Scenario 3"]
    assert [row["name"] for row in made["quotes"]] == ["Rent on demand", "Commit", "Buy", "Quote 5"]
    assert made["quotes"][0]["total_cost"] == close(21e6)
    new = load_workbook("new.xlsx")
    assert "price_in_use" in named_cell(new, table_cell(new, "quote_table", "price", 0)).value


@pytest.mark.parametrize(
    ("changes", "loss"),
    [({"token_decay": 12}, "The constant token_decay was 12"), ({"tokens": 5e12}, "was typed over")],
)
def test_what_cannot_come_along_is_listed(read_back, changes, loss):
    status, _, said = read_back(changes, "-o", "new.xlsx")
    assert status == 1 and loss in said and Values("new.xlsx")["total_cost"] == close(20e6)


def renamed(name, text):
    return lambda workbook: workbook.defined_names.__setitem__(name, DefinedName(name, attr_text=text))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (renamed("workbook_kind", '"portfolio"'), "another kind (portfolio)"),
        (renamed("workbook_format", "9"), "format 9, which is newer"),
        (lambda workbook: workbook.defined_names.clear(), "names were deleted"),
        (lambda workbook: workbook.defined_names.pop("growth"), "name growth"),
        (renamed("price", "Inputs!#REF!"), "name price"),
    ],
)
def test_workbooks_that_are_refused(read_back, change, cause):
    status, _, said = read_back({"change": change})
    assert status == 2 and cause in said


def test_an_approval_and_its_actuals_survive_libreoffice(command, tmp_path):
    months = [
        {"month": "2027-02", "experiments_cost": 4e6, "note": "Ablations"},
        {"month": "2027-03", "other_cost": 5e6},
    ]
    made = plan(**CONTRACT_EXAMPLE, approve=True, actuals=months, scenarios=SCENARIOS)
    plan_workbook(made).save(tmp_path / "plan.xlsx")
    (again,) = convert(["plan.xlsx"], "xlsx", tmp_path / "again")
    status, printed, _ = command("plan", again, "--json", "-o", "new.xlsx")
    keys = ("params", "approved_cost", "spent_to_date", "forecast_cost", "contingency_left")
    assert status == 0 and [json.loads(printed)[key] for key in keys] == close([made.as_dict()[key] for key in keys])
    assert Values("new.xlsx").workbook.sheetnames == Values("plan.xlsx").workbook.sheetnames
    assert "Ablations" in Values("new.xlsx").text("Actuals")


def test_format_1_upgrades_with_nothing_lost(command, tmp_path):
    old = Values(FIXTURES / "plan-format-1.xlsx")
    status, printed, said = command("plan", FIXTURES / "plan-format-1.xlsx", "-o", "new.xlsx", "--json")
    made = json.loads(printed)
    assert status == 0 and "estimate" in said
    assert [made[name] for name in ("params", "tokens")] == close([old["params"], old["tokens"]])
    assert [made[name] for name in ("gpus", "mfu", "prefill_mfu", "decode_mfu")] == close([1024, 0.27, 0.4, 0.07])
    assert (made["approved_cost"], made["spent_to_date"]) == close((10.8e6, 4.2e6))
    (new,) = recalculate([("new.xlsx", {})], tmp_path)
    assert new["forecast_cost"] == close(made["forecast_cost"]) and not new.errors()
    assert [new[f"Staff!B{row}"] for row in (3, 4, 5)] == close([made["train_cost"], old["params"], 0.1])
    assert (new.row("Reference", "Falcon")[0], new.row("Reference", "H200")[6]) == (1200, 3.5)
    assert "Agreed with the CFO" in new.row("Inputs", "Budget") and "Run began" in new.text("Actuals")
    formulas = load_workbook("new.xlsx")
    assert "heads" in named_cell(formulas, "fixed_costs").value
    assert named_cell(formulas, "budget").comment.text == "From the board minutes"


def test_format_1s_inserted_and_repeated_months(command, tmp_path):
    def retype(workbook):
        sheet = workbook["Actuals"]
        for column in "ABCDEF":
            sheet[f"{column}22"] = sheet[f"{column}21"].value
        sheet["A23"], sheet["E23"] = datetime(2027, 3, 15), 50_000

    old = edited(FIXTURES / "plan-format-1.xlsx", {"rows": retype}, tmp_path / "old.xlsx")
    status, printed, said = command("plan", old, "--json")
    assert (status, json.loads(printed)["spent_to_date"]) == (
        1,
        close(4.25e6),
    ) and "same row twice for Mar 2027" in said


def test_formulas_and_notes_follow_the_months(command, tmp_path):
    plan_workbook(plan(**SERVED, approve=True)).save(tmp_path / "plan.xlsx")
    top = int(Values("plan.xlsx").address("Actuals", "Month", "A").rpartition("A")[2]) + 1
    changes = {f"Actuals!A{top}": "2027-02-01", f"Actuals!B{top}": 100, f"Actuals!E{top}": f"=B{top}*0.2"}
    changes |= {f"Actuals!A{top + 3}": "2027-03-01", f"Actuals!B{top + 3}": 7, f"Actuals!K{top + 3}": "Late bill"}
    changes["own"] = lambda book: book.create_sheet("Mine").append([f"=SUM(Actuals!B{top}:B{top + 2})"])
    Path("bill.csv").write_text("date,amount\n2027-02-01,500\n")
    old = edited("plan.xlsx", changes, tmp_path / "old.xlsx")
    status, printed, said = command("plan", old, "--actuals", "bill.csv", "--use", "run", "-o", "new.xlsx", "--json")
    assert (status, json.loads(printed)["spent_to_date"]) == (0, 607) and "saved with no figures" in said
    new = load_workbook("new.xlsx")
    assert (new["Mine"]["A1"].value, new["Actuals"][f"K{top + 1}"].value) == (
        f"=SUM(Actuals!B{top}:B{top})",
        "Late bill",
    )


def test_an_edited_formula_in_an_opening_quote_stays(read_back, served):
    place = table_cell(load_workbook(served), "quote_table", "price", 1)
    status, _, _ = read_back({place: "=committed_price_in_use*0.7"}, "-o", "new.xlsx")
    assert status == 0 and named_cell(load_workbook("new.xlsx"), place).value == "=committed_price_in_use*0.7"


def test_a_row_of_ones_own_in_our_look_comes_along(read_back):
    def add_row(book):
        sheet = book["Plan"]
        for column, value in zip("ACD", ("Legal fees", 424242, "=total_cost*0.777"), strict=True):
            sheet[f"{column}60"], sheet[f"{column}60"]._style = value, sheet[f"{column}8"]._style

    assert read_back({"row": add_row}, "-o", "new.xlsx")[0] == 0
    assert [cell.value for cell in load_workbook("new.xlsx")["Plan"][60]][:4] == [
        "Legal fees",
        None,
        424242,
        "=total_cost*0.777",
    ]


def test_a_note_alone_on_its_row_survives_another_release(read_back, served):
    row = int(Values(served).address("Actuals", "Month", "A").rpartition("A")[2]) + 2
    changes = {f"Actuals!I{row}": "Invoice is late", "version": renamed("workbook_written_by", '"0.1.9"')}
    assert read_back(changes, "-o", "new.xlsx")[0] == 0 and Values("new.xlsx")[f"Actuals!I{row}"] == "Invoice is late"


def test_an_edited_api_price_is_listed(read_back, served):
    place = Values(served).address("Reference", API_PRICES[0][0], "D")
    status, _, said = read_back({place: 7.77}, "-o", "new.xlsx")
    assert status == 1 and f"{place} was typed over with 7.77" in said


def test_a_row_inserted_on_reference_is_no_edit_of_what_follows(read_back, served):
    row = int(Values(served).address("Reference", "API list prices", "A").rpartition("A")[2])

    def insert(book):
        book["Reference"].merged_cells.ranges.clear()
        book["Reference"].insert_rows(row)

    status, _, said = read_back({"insert": insert}, "-o", "new.xlsx")
    assert status == 0, said
