"""A saved plan is read back whole, or says what it lost."""

import json
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.workbook.defined_name import DefinedName

from chinchilla_xl.core import InputError, plan
from chinchilla_xl.core.costs.api_prices import API_PRICES
from chinchilla_xl.workbooks.saved.plan import SavedPlan
from chinchilla_xl.workbooks.templates.plan import plan_workbook
from support import ROOT, SERVED, close, random_plans
from support.office import Values, convert, differences, edited, named_cell, recalculate, table_cell
from support.saved import formulas_of

ANSWERS = {"Map: Account = 6120": "Final run", "Bill 1": "Date, Amount", "Bill 1: dates": "dmy"}
SCENARIOS = {"Busy": {"growth": 0.02, "utilisation": 0.4}, "Dear": {"price": 9.5}}
QUOTES = {"Paris": {"price": 1.85, "currency": "EUR", "exchange_rate": 1.08, "months": 12, "gpu": "H200"}}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "plan.xlsx"
    plan_workbook(plan(**SERVED)).save(path)
    return path


@pytest.fixture(scope="module")
def year(tmp_path_factory):
    """A plan with something in every table, and its workbook."""
    made = plan(
        **SERVED,
        experiments=1,
        gpus=2048,
        demand_high_factor=2.5,
        contracts={
            "First": {"gpus": 512, "price": 2.0, "end": "2028-01-31", "upfront": 1e6},
            "Second": {"gpus": 256, "price": 1.9, "start": "2027-06-01", "end": "2028-05-31", "owned": "yes"},
        },
        by_month=[{"month": "2027-06-01", "demand_factor": 1.2}, {"month": "2027-08-01", "other_costs": 5e4}],
        scenarios=SCENARIOS,
        quotes=QUOTES,
        approve=True,
        actuals=[
            {"month": "2027-02", "line": "Experiments", "amount": 3e6, "note": "Ablations", "source": "feb.csv"},
            {"month": "2027-03", "line": "Not split", "amount": 4e6},
        ],
        closed_through="2027-03-31",
    )
    made, path = (
        replace(made, brief=made.brief.with_records(answers=ANSWERS)),
        tmp_path_factory.mktemp("year") / "year.xlsx",
    )
    plan_workbook(made).save(path)
    return made, path


@pytest.fixture
def read_back(command, served, tmp_path):
    def run(changes, *words):
        status, printed, said = command("plan", edited(served, changes, tmp_path / "old.xlsx"), "--json", *words)
        return status, json.loads(printed or "{}"), said

    return run


@pytest.mark.parametrize("seed", range(4))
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
    workbook["Model"]["CA19"] = "Looked at this"
    named_cell(workbook, "budget").comment = Comment("From the minutes", "Finance")


def test_formulas_notes_and_own_sheets_come_along(read_back, tmp_path):
    changes = {"own": own_sheet, "fixed_costs": "=heads*'My staff'!B2+budget*1%", "price": "=ROUND(2.5,1)"}
    assert "no stored value" in read_back(changes)[2]
    status, made, _ = read_back(changes | {"price": "=-(1-3)^2/2+5"}, "--budget", "30M", "-o", "new.xlsx")
    # In Excel the minus binds before the power.
    assert (status, made["fixed_costs"], made["price"]) == (0, 1.3e6, 7)
    new = formulas_of("new.xlsx")
    assert named_cell(new, "fixed_costs").value == "=heads*'My staff'!B2+budget*1%"
    assert named_cell(new, "budget").comment.text == "From the minutes" and len(new["My staff"]._charts) == 1
    assert (new["Inputs"]["L8"].value, new["Model"]["CA19"].value) == ("Agreed with the CFO", "Looked at this")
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
    book, values = formulas_of(served), Values(served)
    chip = {values.address("Reference", "H100-SXM", "H"): 2.0, values.address("Reference", "refit", "B"): 1.9}
    cases = {table_cell(book, "scenario_table", "price", 2): 4, table_cell(book, "quote_table", "price", 4): 1.5}
    status, made, _ = read_back(chip | cases, "-o", "new.xlsx", "--budget", "21M")
    assert (status, made["price"], made["coefficients"]["E"]) == (0, 2, 1.9)
    assert [row["name"] for row in made["scenarios"]] == ["Scenario 3"]
    assert [row["name"] for row in made["quotes"]] == ["Quote 5"]
    assert Values("new.xlsx")[table_cell(book, "quote_table", "price", 0)] == 1.5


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


def test_a_whole_year_survives_libreoffice(command, year, tmp_path):
    made, path = year
    (again,) = convert([path], "xlsx", tmp_path / "again")
    status, printed, said = command("plan", again, "--json", "-o", "new.xlsx")
    assert status == 0, said
    # LibreOffice keeps fifteen digits.
    found, expected = json.loads(printed), made.as_dict()
    for name in ("params", "approved_cost", "spent_to_date", "forecast_cost", "contingency_left"):
        assert found[name] == close(expected[name]), name
    for name in ("contracts", "by_month", "problems", "closed_date"):
        assert found[name] == expected[name], name
    assert [len(found[name]) for name in ("history", "scenarios", "quotes")] == [2, 2, 1]
    new = Values("new.xlsx")
    assert new.workbook.sheetnames == Values(path).workbook.sheetnames
    assert "Ablations" in new.text("Actuals") and "Map: Account = 6120" in new.text("Approval")


def test_a_whole_year_reads_back_exactly(command, year):
    made, path = year
    status, printed, said = command("plan", path, "--json")
    assert (status, json.loads(printed)) == (0, made.as_dict()), said
    assert SavedPlan(path).brief({}).records.answers == ANSWERS


def test_options_change_one_contract_and_some_months(command, year):
    Path("months.csv").write_text("month,price_factor\n2027-06,1.3\n2027-09,0.9\n")
    words = ["--contract", "Second: gpus=64, price=2, end=2028-01-31", "--contract-price", "2.1"]
    words += ["--contract", "Third: gpus=8, price=1, end=2027-12-31", "--by-month", "months.csv"]
    status, printed, said = command("plan", year[1], *words, "--json")
    made = json.loads(printed)
    assert status == 0 and "without its start" in said and "Jun 2027 is as you now give it, without its demand" in said
    assert [(row["name"], row["gpus"], row["price"]) for row in made["contracts"]] == [
        ("First", 512, 2.1),
        ("Second", 64, 2),
        ("Third", 8, 1),
    ]
    assert {row.pop("month"): list(row.values()) for row in made["by_month"]} == {
        "2027-06-01": [None, 1.3, None],
        "2027-08-01": [None, None, 5e4],
        "2027-09-01": [None, 0.9, None],
    }
    assert "because of --contract-price, --contract and --by-month" in said


def test_a_contract_that_is_given_nothing_goes(command, year):
    status, printed, _ = command("plan", year[1], "--contract", "First: gpus=-", "--json")
    assert (status, [row["name"] for row in json.loads(printed)["contracts"]]) == (0, ["Second"])


def cell_in(workbook, table, row, column):
    """The address of a cell in a named range, counting from 0."""
    ((sheet, place),) = workbook.defined_names[table].destinations
    left, top, *_ = range_boundaries(place)
    return f"{sheet}!{get_column_letter(left + column)}{top + row}"


def test_formulas_stay_in_every_table(command, year, tmp_path):
    made, path = year
    book = Values(path).workbook
    formulas = {
        table_cell(book, "contract_table", "price", 1): "=price*0.5",
        table_cell(book, "scenario_table", "price", 1): "=price*2",
        table_cell(book, "quote_table", "price", 0): "=1+1",
        cell_in(book, "other_costs", 0, 9): "=contract_gpus*10",
        cell_in(book, "journal", 1, 2): "=3000000+1",
        cell_in(book, "approved", 0, 3): "=1000*1000",
        cell_in(book, "history", 1, 4): "=2+2",
        "demand_high_factor": "=2*2",
        "closed_through": "=start_date+30",
    }
    old = edited(path, formulas, tmp_path / "old.xlsx")
    status, printed, said = command("plan", old, "--price", "4", "--contract-gpus", "600", "-o", "new.xlsx", "--json")
    assert status == 0, said
    written, new = formulas_of("new.xlsx"), Values("new.xlsx")
    assert {at: named_cell(written, at).value for at in formulas} == formulas
    assert [new[at] for at in formulas] == [2, 8, 2, 6000, 3000001, 1e6, 4, 4, datetime(2027, 3, 3)]
    assert json.loads(printed)["spent_to_date"] == close(made.as_dict()["spent_to_date"] + 1)


def test_a_typed_month_stays_with_its_date_when_the_start_moves(read_back, served):
    book = Values(served).workbook
    changes = {cell_in(book, "demand_factor", 0, 5): "=1+1"}
    status, made, _ = read_back(changes, "--start-date", "2027-04-01", "-o", "new.xlsx")
    assert (status, [(row["month"], row["demand_factor"]) for row in made["by_month"]]) == (0, [("2027-07-01", 2)])
    assert named_cell(formulas_of("new.xlsx"), cell_in(book, "demand_factor", 0, 3)).value == "=1+1"


@pytest.mark.parametrize(
    ("table", "row", "column", "typed", "cause"),
    [
        ("journal", 1, 0, None, "Row 12 of Actuals: Each row of the actuals needs a date"),
        ("history", 1, 3, "lots", "in the history, must be a number, not 'lots'"),
        ("approved", 7, 4, None, "must be whole"),
    ],
)
def test_a_record_that_cannot_be_read_gets_a_sentence(command, year, tmp_path, table, row, column, typed, cause):
    changes = {cell_in(Values(year[1]).workbook, table, row, column): typed}
    status, _, said = command("plan", edited(year[1], changes, tmp_path / "old.xlsx"))
    assert status == 2 and cause in said


def test_formulas_and_notes_follow_the_journals_entries(command, tmp_path):
    plan_workbook(plan(**SERVED, approve=True)).save(tmp_path / "plan.xlsx")
    top = int(Values("plan.xlsx").address("Actuals", "Month", "A").rpartition("A")[2]) + 1
    rows = {
        top: ("2027-02-01", "Final run", 100),
        top + 1: ("2027-02-01", "Other costs", f"=C{top}*0.2"),
        top + 4: ("2027-03-01", "Final run", 7, *[None] * 4, "Late bill"),
    }
    changes = {
        f"Actuals!{column}{row}": cell
        for row, cells in rows.items()
        for column, cell in zip("ABCDEFGH", cells, strict=False)
    }
    changes["own"] = lambda book: book.create_sheet("Mine").append([f"=Actuals!C{top}", f"=Actuals!C{top + 4}"])
    Path("bill.csv").write_text("date,amount\n2027-02-01,500\n")
    words = "--actuals", "bill.csv", "--use", "run", "--replace", "-o", "new.xlsx", "--json"
    status, printed, said = command("plan", edited("plan.xlsx", changes, tmp_path / "old.xlsx"), *words)
    assert status == 0 and "saved with no figures" in said, said
    assert json.loads(printed)["spent_to_date"] == 607
    written, new = formulas_of("new.xlsx"), Values("new.xlsx")
    bill, late = (cell.value[1:] for cell in written["Mine"][1])
    assert [new[at] for at in (bill, late, late.replace("!C", "!H"))] == [500, 7, "Late bill"]
    assert f"={bill.partition('!')[2]}*0.2" in [cell.value for cell in written["Actuals"]["C"]]


def test_a_row_of_ones_own_in_our_look_comes_along(read_back, served):
    row = Values(served).workbook["Plan"].max_row + 3

    def add_row(book):
        sheet = book["Plan"]
        for column, value in zip("ACD", ("Legal fees", 424242, "=total_cost*0.777"), strict=True):
            sheet[f"{column}{row}"], sheet[f"{column}{row}"]._style = value, sheet[f"{column}8"]._style

    assert read_back({"row": add_row}, "-o", "new.xlsx")[0] == 0
    assert [cell.value for cell in formulas_of("new.xlsx")["Plan"][row]][:4] == [
        "Legal fees",
        None,
        424242,
        "=total_cost*0.777",
    ]


def test_a_note_alone_on_its_row_survives_another_release(read_back, served):
    row = int(Values(served).address("Actuals", "Month", "A").rpartition("A")[2]) + 2
    changes = {f"Actuals!E{row}": "Invoice is late", "version": renamed("workbook_written_by", '"0.1.9"')}
    assert read_back(changes, "-o", "new.xlsx")[0] == 0 and Values("new.xlsx")[f"Actuals!E{row}"] == "Invoice is late"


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
