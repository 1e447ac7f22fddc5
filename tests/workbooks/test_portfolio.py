"""One cap across many requests."""

import json
import re
from pathlib import Path

import pytest
from openpyxl import load_workbook

from chinchilla_xl.core import portfolio
from chinchilla_xl.core.inputs.defaults import first_of_next_month
from chinchilla_xl.core.portfolios.inputs import MOST_REQUESTS
from chinchilla_xl.workbooks.templates import TEMPLATES
from chinchilla_xl.workbooks.templates.portfolio import portfolio_workbook
from support import ROOT, close, shared
from support.excel_file import ExcelFile
from support.office import Values, by_hand, convert, differences, edited, recalculate, typed_in
from support.portfolios import (
    API,
    CHARGE,
    COMPANY_COST,
    DIFFERENCE,
    IDLE,
    JOURNALS,
    STAFF,
    followed,
    on_one_chip,
    portfolio_of,
    run,
    serving,
    shared_portfolio,
    staff,
    two_runs,
)

PAGES = ("Summary", "Results", "Charges", "Timeline", "Spend", "Approval", "Checks")
POSITION = ("spent", "accrued", "moved", "to_come", "forecast", "left")
START = {"start_date": "2027-02-01"}


@pytest.mark.parametrize("seeds", [range(2), range(2, 4)])
def test_the_workbook_agrees_on_random_portfolios(tmp_path, seeds):
    made = [followed(seed) if seed % 2 else portfolio_of(seed) for seed in seeds]
    paths = [tmp_path / f"{number}.xlsx" for number in range(len(made))]
    for each, path in zip(made, paths, strict=True):
        portfolio_workbook(each).save(path)
    for each, path, book in zip(made, paths, recalculate([(path, {}) for path in paths], tmp_path), strict=True):
        assert (differences(Values(path), book, PAGES), book.errors()) == ({}, {})
        assert_shows(book, each)


def test_the_workbook_closes_each_stage_and_bills_that_are_not_split(tmp_path):
    """A day of 100 GPUs is 4,800. Each run was to take January to March, and its post-training April to June."""
    teams = [run(name, 100, 90, "2027-01-01", post_training=91 / 90) for name in ("Long", "Late", "Slow")]
    chat = {"name": "Chat", "approach": "api", "api_bill": 1e5, "api_service_costs": 2e4, **API}
    bills = [("Long", "Final run", [31, 28, 31, 20]), ("Long", "Post-training", [0, 0, 0, 10])]
    bills += [("Late", "Not split", [31, 28, 31, 20]), ("Chat", "Not split", [10] * 4)]
    bills += [("Slow", "Not split", [31, 28, 31, 30]), ("Slow", "tokens", [teams[2]["tokens"] / 90 * 20 / 4_800] * 4)]
    actuals = [
        {"month": f"2027-0{month}", "request": name, "line": line, "amount": 4_800 * count}
        for name, line, days in bills
        for month, count in enumerate(days, 1)
    ]
    made = on_one_chip([*teams, chat], price=2, start_date="2027-01-01", approve=True, actuals=actuals)
    portfolio_workbook(made).save(tmp_path / "p.xlsx")
    (book,) = recalculate([(tmp_path / "p.xlsx", {})], tmp_path)
    assert_shows(book, made)
    assert book.row("Spend", "Long")[1:5] == nearly([4_800 * 120, 0, 0, 4_800 * 81])
    assert book.row("Spend", "Late")[1:5] == nearly([4_800 * 110, 0, 0, 4_800 * 71])
    assert book.row("Spend", "Slow")[1:5] == nearly([4_800 * 120, 0, 0, 4_800 * (10 + 91)])
    assert book.row("Spend", "Chat")[1:3] == nearly([4_800 * 40, 24e4 * 120 / 365])


def test_the_workbook_doubts_a_run_that_may_be_cheaper_or_late(tmp_path):
    """A lower price is typed after January was billed a fifth under its 31 days of 4,800."""
    bill = {"month": "2027-01", "request": "A", "line": "Final run", "amount": 4_800 * 31 * 0.8}
    team = run("A", 100, 90, "2027-01-01", budget=4_800 * 90)
    made = on_one_chip([team], price=2, start_date="2027-01-01", approve=True, actuals=[bill])
    portfolio_workbook(made).save(tmp_path / "p.xlsx")
    same, cheaper = recalculate([(tmp_path / "p.xlsx", {"price": price}) for price in (2, 1.6)], tmp_path)
    assert (same["problem_count"], cheaper["problem_count"]) == (0, 1)
    assert "A: $29.8K that it has not spent on building counts as late" in cheaper["alerts"]


def assert_shows(book, made):
    found = made.as_dict()
    assert book["alerts"].strip() == " ".join(found["alerts"]) and book["problem_count"] == len(found["problems"])
    names = ("total_cost", "budget_cash", "later_cost")
    assert [book[name] for name in names] == nearly(found[name] for name in names)
    names = ("charges", "idle_cost", "price_difference", "idle_hours")
    assert [book[name] for name in names] == nearly(found["plan"]["whole_life"][name] for name in names)
    assert [book["spent_to_date"], book["forecast_cost"]] == nearly([found["spent"], found["forecast"]])
    for label, row in (("The company, against its cap", found), ("Belongs to no request", found["no_request"])):
        assert book.row("Spend", label)[1:7] == nearly(row[name] for name in POSITION)
    for row in found["projects"]:
        cells = book.row("Results", row["name"])
        names = ("asked", "approved", "cut", "asked_params", "asked_tokens", "params", "tokens")
        assert [cell or 0 for cell in cells[1:8]] == nearly(row[name] or 0 for name in names)
        assert cells[-1] == row["buys"]
        quarters = [*row["quarters"].values(), *[0] * 5][:5]
        assert book.row("Charges", row["name"])[:5] == nearly(quarters)
        assert [book.row("Charges", row["name"])[-1]] == nearly([row["saving"]])
        names = ("approved", *POSITION, "approved_hours", "share_of_idle_hours")
        assert book.row("Spend", row["name"])[:9] == nearly(row[name] for name in names)
    for table, figure in (("quarters", "cash"), ("months", "gpus")):
        shown = [book.row("Timeline", row["label"])[0] for row in found[table]]
        assert shown == nearly(row[figure] for row in found[table])


def nearly(figures):
    return pytest.approx(list(figures), 1e-8, 0.02)


def test_a_contract_and_a_year_typed_into_the_workbook(tmp_path):
    requests, cap = shared_portfolio(7)
    contract = {"gpus": 300, "price": 2.2, "start": "2027-03-10", "end": "2028-06-20", "upfront": 5e5}
    plain = {name: value for name, value in cap.items() if name not in ("contracts", "budget_end")}
    portfolio_workbook(portfolio(requests, **plain)).save(tmp_path / "p.xlsx")
    changes = {f"contract_{field}": value for field, value in contract.items()} | {"budget_end": "2028-02-14"}
    (book,) = recalculate([(tmp_path / "p.xlsx", changes)], tmp_path)
    assert not book.errors()
    assert_shows(book, portfolio(requests, **plain, contracts={"Typed": contract}, budget_end="2028-02-14"))


def test_gpus_that_the_calendar_drops_fail_a_check(tmp_path):
    path, chat = tmp_path / "p.xlsx", {"name": "Chat", "kind": "serve", "params": 8e9, "output_tokens": 1e12}
    portfolio_workbook(portfolio([chat], budget=1e7, **START)).save(path)
    rows = [cell.row for cell in Values(path).workbook["Workings"]["A"] if cell.value == "GPU-hours needed"]
    (book,) = recalculate([(path, {f"Workings!D{rows[0]}": 0})], tmp_path)
    assert book.row("Checks", "The months have every request's GPU-hours")[2] == 1
    assert "Do not rely" in book["Summary!A3"]


def test_the_summary_has_no_rule_that_a_condition_must_hide(tmp_path):
    """LibreOffice saves such a condition with a black rule."""
    portfolio_workbook(portfolio([{"name": "A", "budget": 2e6}], budget=9e6)).save(tmp_path / "p.xlsx")
    sheet = load_workbook(convert([tmp_path / "p.xlsx"], "xlsx", tmp_path / "saved")[0])["Summary"]
    borders = [rule.dxf.border for rules in sheet.conditional_formatting for rule in rules.rules]
    assert not any(border and (border.top or border.bottom) for border in borders)
    last_alert = max(cell.row for cell in sheet["A"] if "more on the Checks sheet" in str(cell.value))
    assert int(sheet.print_area.rpartition("$")[2]) >= last_alert and sheet.row_dimensions[last_alert].height > 26


def test_the_summary_advises_approval_only_if_the_status_line_is_not_red(tmp_path):
    """The teams are charged 4.12M, and the company pays 4.97M."""
    portfolio_workbook(two_runs(approve=False)).save(path := tmp_path / "p.xlsx")
    (tight,) = recalculate([(path, {"budget": 4.5e6})], tmp_path)
    assert Values(path)["checks_ok"] and Values(path)["Summary!A4"].startswith("Approve $4.12M of")
    assert "over the cap" in tight["Summary!A3"] and tight["Summary!A4"].startswith("Do not approve yet")
    assert [cell.value for cell in tight.workbook["Results"]["A"][3:7:2]] == ["Project", "All requests"]


def test_no_formula_holds_the_day_that_it_was_written():
    package = TEMPLATES["portfolio"].build().package()
    formulas = (re.findall(rb"<f[^<]*</f>", package[part]) for part in package.sheets().values())
    day = f"{first_of_next_month():.0f}".encode()
    assert [formula for each in formulas for formula in each if day in formula] == []


def test_the_shared_asks(command):
    status, printed, _ = command("portfolio", shared("inputs/faults/asks.csv"), "--budget", "45M", "--json")
    rows = json.loads(printed)["projects"]
    # The fixed design takes 6 N D FLOPs at 27% of 989 TFLOP/s. That frees the rest.
    cost = 6 * 8e9 * 1e12 / (0.27 * 989e12) / 3600 * 2.1
    assert status == 0 and [row["approved"] for row in rows] == close([24e6, 14e6, cost, 6e6], 1e-6)
    assert rows[2]["params"] == 8e9


def test_a_file_with_every_kind_of_row(command):
    Path("asks.csv").write_text(
        "Team,Ask (€k),Priority,Approved,Kind,Params,Tokens,Output tokens,Price,Owner\n"
        "Evals,500,P0,,,,0,,,Ana\nOps,300,P0,200,amount,,,,,\nChat,,P1,,serve,8B,,1T,2,\nBig,9000,P2,,,70B,15T,,2,\n",
        "utf-8",
    )
    status, printed, _ = command("portfolio", "asks.csv", "--budget", "5M", "--json", "-o", "book.xlsx")
    found = json.loads(printed)
    evals, ops, chat, big = found["projects"]
    assert (status, found["currency"], evals["params"], ops["approved"]) == (0, "EUR", None, 2e5)
    assert (chat["train_cost"], chat["cut"]) == (0, 0) and chat["asked"] == close(chat["serve_cost"])
    assert "no longer fits" in big["buys"] and Values("book.xlsx")["master_check"].startswith("Big: It needs €8.87M")
    assert command("portfolio", "book.xlsx", "--json", "-o", "again.xlsx")[:2] == (0, printed)
    assert "Owner: Ana" in Values("again.xlsx").text("Projects")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,budget\nA,1M\nB,TBD\n", "Nothing is allocated"),
        ("name,budget,price\nA,$1M,2\nB,€1M,2\n", "one currency"),
        ("name,budget,approved\nA,1M,2M\n", "A: Its typed approval is more"),
        ("name,budget,approved\nA,9M,6M\n", "over the cap"),
        ("name,budget,budget_end\nA,1M,2030-01-01\nB,1M,2031-01-01\n", "one budget_end"),
        ("name,budget,list_price_in,list_price_out\nA,1M,1,2\n", "Use 'plan'"),
        ("name,budget,contract_gpus,contract_price,contract_end\nA,1M,8,2,2030-01-01\n", "all the requests share it"),
        ("name,ask,approved\nA,$5M,€4M\n", "EUR"),
        ("name,ask,Priority (5 = highest)\nA,5M,5\n", "--unit priority=-1"),
        ("scenario,budget\nLow,1M\nHigh,2M\n", "alternatives"),
        ("name,budget\n" + "".join(f"P{row},1M\n" for row in range(MOST_REQUESTS + 1)), "at most 300"),
    ],
)
def test_files_that_are_refused(command, text, cause):
    Path("asks.csv").write_text(text, "utf-8")
    status, _, said = command("portfolio", "asks.csv", "--budget", "5M")
    assert status == 2 and cause in said


def test_format_1_upgrades_with_nothing_lost(command, tmp_path):
    path = ROOT / "tests/fixtures/portfolio-format-1.xlsx"
    status, printed, _ = command("portfolio", path, "--json", "-o", "new.xlsx")
    old, rows = Values(path), json.loads(printed)["projects"]
    assert status == 0 and len(rows) == 5
    for row in rows:
        assert [row[name] for name in ("approved", "params", "tokens")] == close(old.row("Results", row["name"])[:3])
    assert load_workbook("new.xlsx")["Projects"]["B9"].value == "=Staff!B1*2"
    (new,) = recalculate([("new.xlsx", {"budget": 40e6})], tmp_path)
    assert new.row("Results", "Code model")[1] == close(0.2 * 36e6) and new["Staff!B2"] == close(new["total_approved"])
    assert "Board priority" in new.row("Projects", "Flagship")


def test_format_2_still_opens(command):
    status, printed, said = command(
        "portfolio", ROOT / "tests/fixtures/portfolio-format-2.xlsx", "--json", "-o", "n.xlsx"
    )
    assert (status, json.loads(printed)["approved"]) == (0, close(27e6)), said
    assert "another kind (plan)" in command("portfolio", ROOT / "tests/fixtures/plan-format-2.xlsx")[2]


def test_priorities_and_approvals_as_people_write_them(command):
    def approved(text, *words):
        Path("asks.csv").write_text(text, "utf-8")
        printed, said = command("portfolio", "asks.csv", "--budget", "6M", "--json", *words)[1:]
        return [row["approved"] / 1e6 for row in json.loads(printed)["projects"]] if printed else said

    assert approved("name,ask,priority\nA,4M,2 - Medium\nB,5M,1 - High\n") == [1, 5]
    assert approved("name,ask,Priority (5 = highest)\nA,4M,5\nB,5M,1\n", "--unit", "priority=-1") == [4, 2]
    assert approved("name,Ask ($M),Approved ($)\nA,4,3000000\nB,5,\n") == [3, 3]
    assert "Nothing is converted" in approved("name,ask,currency\nA,4M,EUR\n", "--currency", "USD", "--price", "2")


def test_a_formula_over_other_asks_is_no_total(command, tmp_path):
    portfolio_workbook(portfolio([{"name": "A", "budget": 2e6}, {"name": "B", "budget": 3e6}], budget=9e6)).save(
        tmp_path / "p.xlsx"
    )
    for formula, asked in (("=SUM(B5:B6)*0.1", 5.5e6), ("=SUM(B5:B6)", 5e6)):
        old = edited("p.xlsx", {"Projects!A7": "Extra", "Projects!B7": formula}, tmp_path / "old.xlsx")
        assert json.loads(command("portfolio", old, "--json")[1])["asked"] == asked


def test_a_share_of_the_cap_that_equals_the_other_asks_is_no_total(command, tmp_path):
    asks = [{"name": name, "budget": ask} for name, ask in (("Core", 1e6), ("Code", 6e6), ("Vision", 4e6))]
    portfolio_workbook(portfolio(asks, budget=20e6)).save(tmp_path / "p.xlsx")
    changes = {"Projects!B5": "=budget_in_use*0.5"}
    assert (
        json.loads(command("portfolio", edited("p.xlsx", changes, tmp_path / "old.xlsx"), "--json")[1])["asked"] == 20e6
    )
    share, total = recalculate([("p.xlsx", changes), ("p.xlsx", {"Projects!B5": "=B6+B7"})], tmp_path)
    assert share["total_asked"] == 20e6 and "looks like a total" in total["master_check"]


def test_a_reference_follows_its_project_when_the_rows_close_up(command, tmp_path):
    asks = [{"name": name, "budget": ask} for name, ask in (("A", 1e6), ("B", 2e6), ("C", 3e6))]
    portfolio_workbook(portfolio(asks, budget=9e6)).save(tmp_path / "p.xlsx")
    place = Values("p.xlsx").address("Results", "B", "D")
    formulas = [f"={place}", f"=SUM({place}:D{int(place.rpartition('D')[2]) + 4})"]
    changes = {"Projects!A5": None, "Projects!B5": None, "own": lambda book: book.create_sheet("Mine").append(formulas)}
    (old,) = convert([edited("p.xlsx", changes, tmp_path / "old.xlsx")], "xlsx", tmp_path / "saved")
    status, _, said = command("portfolio", old, "-o", "new.xlsx")
    (new,) = recalculate([("new.xlsx", {})], tmp_path)
    assert (status, new["Mine!A1"], new["Mine!B1"]) == (0, 2e6, 5e6), said


def test_a_plain_amount_with_no_price_still_has_its_cells_checked(command):
    Path("asks.csv").write_text("Team,Ask (EUR m),Priority,Kind,Price\nA,10,1,,3\nB,5,urgent!,amount,\n")
    status, _, said = command("portfolio", "asks.csv", "--budget", "12M", "--currency", "EUR")
    assert status == 2 and "'urgent!' is not a number" in said


def test_repeated_names_and_shifted_priorities_are_told(command):
    Path("asks.csv").write_text("name,ask,priority\nSearch,1M,P0\nAds,2M,P1\nsearch,4M,P1\n")
    assert "A name is repeated in rows 2, 4" in command("portfolio", "asks.csv", "--budget", "12M")[2]
    status, _, said = command("portfolio", "asks.csv", "--budget", "12M", "--keep", "2-4")
    assert status == 0 and "P0 is shown as 1" in said


def test_a_saved_portfolio_keeps_its_contracts_approval_and_journal(command):
    made = followed(5)
    portfolio_workbook(made).save(Path("p.xlsx"))
    status, printed, said = command("portfolio", "p.xlsx", "--json", "-o", "again.xlsx")
    assert (status, json.loads(printed)) == (0, json.loads(json.dumps(made.as_dict()))), said
    assert differences(Values("p.xlsx"), Values("again.xlsx"), (*PAGES, "Sourcing", "Actuals")) == {}
    assert "Carried notes" not in Values("again.xlsx").workbook.sheetnames
    terms = "One: gpus=8, price=2, end=2029-01-31"
    found = json.loads(command("portfolio", "again.xlsx", "--json", "--contract", terms)[1])
    assert [(row["name"], row["gpus"] == 8) for row in found["contracts"]] == [
        ("One", True),
        ("Two", False),
        ("Three", False),
    ]


def test_one_paste_approves_and_the_journal_can_be_typed(command, tmp_path):
    asks = [
        {"name": "A", "budget": 4e6},
        {"name": "B?", "budget": 4e6},
        {"name": "Bo", "budget": 1e6, "kind": "amount"},
    ]
    portfolio_workbook(portfolio(asks, budget=6e6, price=2, **START)).save(tmp_path / "p.xlsx")
    top = int(Values(tmp_path / "p.xlsx").address("Actuals", "Month", "A").rpartition("A")[2]) + 1
    rows = [("B?", "Final run", 5e5), ("Bo", "Fixed costs", 9e4), ("", "Other costs", 2e4)]
    steps = [["paste_values", "to_approve", "approved"]]
    history = Values(tmp_path / "p.xlsx").address("Approval", "Event", "A").rpartition("A")[2]
    steps += [["go_to", "Approval"], ["paste_values", "to_record", f"A{int(history) + 1}:D{int(history) + 1}"]]
    steps += [["go_to", "Actuals"]]
    steps += [["type", f"A{top + 20 * place}", "=DATE(2027;2;1)", *row] for place, row in enumerate(rows)]
    (path,) = by_hand(tmp_path / "p.xlsx", "Actuals", {"typed": steps}, tmp_path).values()
    actuals = [{"month": "2027-02", "request": name, "line": line, "amount": amount} for name, line, amount in rows]
    book = Values(path)
    assert not book.errors() and book.row("Spend", "B?")[1] == 5e5
    made = portfolio(asks, budget=6e6, price=2, **START, approve=True, actuals=actuals)
    assert_shows(book, made)
    assert made.news.startswith("Since the approval, the lifetime forecast is") and made.news in book.text("Summary")
    status, printed, said = command("portfolio", path, "--json")
    assert (status, [row["event"] for row in json.loads(printed)["history"]]) == (0, ["Approval", "Close"]), said
    assert json.loads(printed)["forecast"] == close(book["forecast_cost"])


def test_a_month_that_ran_to_plan_has_one_forecast_and_no_input_restates_it(tmp_path):
    portfolio_workbook(two_runs()).save(path := tmp_path / "p.xlsx")
    top = int(Values(path).address("Actuals", "Month", "A").rpartition("A")[2]) + 1

    def typed(entries):
        rows = [("2027-03-01", *entry) for entry in entries] + [("",) * 4] * (5 - len(entries))
        return {
            f"Actuals!{column}{at}": value or None
            for at, row in enumerate(rows, top)
            for column, value in zip("ABCD", row, strict=True)
        }

    edit = typed([("B", "Final run", CHARGE + 1e5)]) | {"price": 5, "contract_price": 2.4}
    unbilled = typed(JOURNALS["at real cost"]) | {"closed_through": "2027-04-30"}
    unowned = typed([("A", "Final run", CHARGE), ("", "Not split", CHARGE), ("", "Fixed costs", STAFF)])
    stray = typed([*JOURNALS["at their prices"], ("", "Not split", 25e3)])
    short = typed([("A", "Final run", CHARGE - 4e5), ("B", "Final run", CHARGE), ("", "Not split", IDLE)])
    jobs = [(path, cells) for cells in (*map(typed, JOURNALS.values()), edit, unbilled, unowned, stray, short)]
    *books, dearer, april, unowned, stray, short = typed_in(jobs, tmp_path)
    assert short["master_check"].startswith("GPU charges and idle capacity are $400K under")
    assert short["problem_count"] == 1 and stray["master_check"].startswith("$25.0K with no request may be idle")
    assert [unowned["forecast_cost"], stray["forecast_cost"]] == close([COMPANY_COST, COMPANY_COST + 25e3])
    assert unowned["master_check"].startswith("$1.20M with no request is taken")
    assert [april["forecast_cost"], april["spent_to_date"] + april["accrued_to_date"]] == close([COMPANY_COST] * 2)
    for name, book in zip(JOURNALS, books, strict=True):
        doubts = name.startswith("at real cost")
        assert (book["forecast_cost"], book["problem_count"], book.errors()) == (close(COMPANY_COST), doubts, {})
        assert book["spent_to_date"] + book["accrued_to_date"] == close(2 * CHARGE + STAFF + IDLE + DIFFERENCE)
        assert [book.row("Spend", name)[6] for name in ("A", "B", "Staff")] == [0, 0, 0]
    assert dearer["accrued_to_date"] == close(CHARGE + STAFF + IDLE + DIFFERENCE - 1e5)
    march = 2 * CHARGE + STAFF + IDLE + DIFFERENCE
    assert dearer["forecast_cost"] == close(march + (1024 * 2.4 + 176 * 5 + 100 * 4) * 720 + STAFF)


def test_cells_keep_closed_months_and_follow_those_after_the_budgets_end(tmp_path):
    """S skips February, and is approved again at twice the price. Then its bill for April comes."""
    first = serving([31, None, 31], closed_through="2027-06", budget_end="2027-05-31")
    again = serving(price=6, records=first.records, approve=True, budget_end="2027-05-31")
    late = serving([None, None, None, 45], price=6, records=again.records, budget_end="2027-05-31")
    slipped = two_runs([("A", "Final run", CHARGE / 2), ("Staff", "Other costs", 30e4, "2027-04")])
    paths = [tmp_path / "late.xlsx", tmp_path / "slipped.xlsx"]
    for made, path in zip((late, slipped), paths, strict=True):
        portfolio_workbook(made).save(path)
    books = recalculate([(path, {}) for path in paths], tmp_path)
    for made, path, book in zip((late, slipped), paths, books, strict=True):
        assert (differences(Values(path), book, PAGES), book.errors()) == ({}, {})
        assert_shows(book, made)
        assert made.position in book.text("Spend") and "with no entry in 1 of the months" in book["alerts"]
    assert books[0].row("Spend", "S")[1:5] == nearly([288 * 107, 288 * 31, 0, 0])
    assert books[0]["later_cost"] == close(288 * 30 + 576 * 184)
    # A's late hours follow the contract, so they cost 3 and not 2.
    assert books[1].row("Spend", "Staff")[1:3] == (30e4, 0) and books[1]["later_cost"] == close(CHARGE / 2 * 1.5)


def test_cells_give_a_changed_amount_to_the_open_months(tmp_path):
    """Six months of 100K are closed, and the last has no bill. The other six share the 1.2M that is left."""
    first = staff(12e5, [1e5] * 5, closed_through="2027-06")
    again = staff(18e5, records=first.records, approve=True)
    for made, name in ((first, "first.xlsx"), (again, "again.xlsx")):
        portfolio_workbook(made).save(tmp_path / name)
    raised = {Values(tmp_path / "first.xlsx").address("Projects", "Staff", column): 18e5 for column in "BD"}
    typed, approved = recalculate([(tmp_path / "first.xlsx", raised), (tmp_path / "again.xlsx", {})], tmp_path)
    for book in (typed, approved):
        assert book.row("Spend", "Staff")[:7] == nearly([18e5, 5e5, 1e5, 0, 12e5, 18e5, 0])
        assert "The journal is far from the company's plan in Jun" in book["master_check"] and not book.errors()
    assert (typed["problem_count"], approved["problem_count"]) == (2, 1)
    assert ["Staff: Its amount or its dates are not" in book["alerts"] for book in (typed, approved)] == [True, False]
    assert typed["Summary!A4"].startswith("Changed since the approval") and approved["Summary!A4"][:9] == "Approved:"
    assert approved.row("Charges", "Staff")[:4] == nearly([3e5, 3e5, 6e5, 6e5])


def test_cells_allow_for_short_months_in_even_api_bills(tmp_path):
    rows = [{"name": name, "approach": "api", "api_bill": 1e5, **API} for name in ("Even", "Over")]
    bills = [{"month": "2027-02", "request": "Even", "line": "API", "amount": 1e5}]
    bills.append(bills[0] | {"request": "Over", "amount": 101e3})
    made = portfolio(rows, budget=9e6, **START, budget_end="2028-01-31", approve=True, actuals=bills)
    portfolio_workbook(made).save(path := tmp_path / "p.xlsx")
    (book,) = recalculate([(path, {})], tmp_path)
    assert_shows(book, made)
    assert made.problems == ["Over: Its forecast is $8.95K over its approval."] and not book.errors()


def test_a_bill_is_given_to_requests_by_cost_centre_and_by_tag(command):
    Path("asks.csv").write_text("name,ask\nSearch,2M\nAds,1M\n")
    command("portfolio", "asks.csv", "--budget", "5M", "--start-date", "2027-02-01", "--approve", "-o", "a.xlsx")

    def spent(book, *words):
        status, printed, said = command("portfolio", book, "--json", *words)
        assert status == 0, said
        found = json.loads(printed)
        return [*(row["spent"] for row in found["projects"]), found["no_request"]["spent"]], said

    for month, file in (("02-28", "feb.csv"), ("03-31", "mar.csv")):
        rows = (f"2027-{month},{centre},{amount}\n" for centre, amount in (("search", 3e5), (4100, 2e5), ("IT", 1e4)))
        Path(file).write_text("Date,Cost centre,Amount\n" + "".join(rows))
    owners = ("--request", "Cost centre", "--request", "Cost centre=4100=ads")
    found, said = spent("a.xlsx", "--actuals", "feb.csv", *owners, "-o", "b.xlsx")
    assert found == [3e5, 2e5, 1e4] and "10,000.00 belongs to no request. Under Cost centre, it has IT." in said
    # The map is remembered, and a bill that comes again takes its own place.
    assert spent("b.xlsx", "--actuals", "mar.csv", "--actuals", "feb.csv")[0] == [6e5, 4e5, 2e4]

    header = "BillingPeriodStart,ChargePeriodStart,ChargePeriodEnd,BilledCost,EffectiveCost,BillingCurrency,Tags\n"
    tags = ('"{""team"": ""search""}"', '"{""team"": ""growth"", ""env"": ""prod""}"', "{}")
    rows = (
        f"2027-02-01,2027-02-01,2027-03-01,{cost},{cost},USD,{tag}\n"
        for cost, tag in zip((7, 20, 100), tags, strict=True)
    )
    Path("focus.csv").write_text(header + "".join(rows))
    owners = ("--request", "Tags=team", "--request", "Tags=team:growth=Ads")
    assert spent("a.xlsx", "--actuals", "focus.csv", *owners)[0] == [7, 20, 100]
    assert (
        "is no request; the nearest is Ads"
        in command("portfolio", "a.xlsx", "--actuals", "feb.csv", "--request", "A=b=Adds")[2]
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--actuals", "asks.csv"), "--actuals is for a saved portfolio"),
        (("--request", "Team"), "--request is for a bill"),
        (("--contract", "Main: gpus=8, price=2"), "contract_end is missing"),
    ],
)
def test_options_that_are_refused(command, words, cause):
    Path("asks.csv").write_text("name,ask\nSearch,2M\n")
    status, _, said = command("portfolio", "asks.csv", "--budget", "5M", *words)
    assert status == 2 and cause in said


def test_references_to_the_timeline_of_format_2_are_followed(command, tmp_path):
    path = ROOT / "tests/fixtures/portfolio-format-2.xlsx"
    places = [Values(path).address("Timeline", label, "B") for label in ("In the quarters below", "Approved")]
    file = ExcelFile(path)
    file.add_sheet("Mine", *(f'<c r="A{row}"><f>{place}</f></c>' for row, place in enumerate(places, 1)))
    status, _, said = command("portfolio", file.save(tmp_path / "old.xlsx"), "-o", "new.xlsx")
    assert status == 0, said
    shown = [Values("new.xlsx")[cell.value[1:].replace("$", "")] for cell in load_workbook("new.xlsx")["Mine"]["A"]]
    assert shown == close([27e6, 27e6])


@pytest.mark.parametrize("has_gap", [False, True])
def test_format_2_with_no_stored_values_keeps_references_to_results(command, tmp_path, has_gap):
    path = ROOT / "tests/fixtures/portfolio-format-2.xlsx"
    stored = Values(path)
    names = [cell.value for cell in stored.workbook["Projects"]["A"][5:7]]
    places = [stored.address("Results", name, "C") for name in names]
    places += [] if has_gap else [stored.address("Timeline", "Q2 FY2027", "A")]
    changes = {"own": lambda book: book.create_sheet("Mine").append([f"={place}" for place in places])}
    changes |= {f"Projects!{cell.coordinate}": None for cell in stored.workbook["Projects"][5] if has_gap}
    status, _, said = command("portfolio", edited(path, changes, tmp_path / "old.xlsx"), "-o", "new.xlsx")
    formulas = [cell.value for cell in load_workbook("new.xlsx")["Mine"][1]]
    if has_gap:
        # The rows have closed up, and nothing says whose each one was.
        assert (status, formulas) == (1, ["=#REF!"] * 2) and "Mine!A1 referred to" in said
    else:
        assert status == 0, said
        assert [Values("new.xlsx")[formula[1:]] for formula in formulas] == [stored[at] for at in places]


def test_slow_growth_that_would_take_decades_to_fill_a_replica(command, tmp_path):
    (tmp_path / "table.csv").write_text("name,budget,output_tokens,growth\nA,5M,100M,0.1%\nB,5M,100M,0\n")
    assert command("portfolio", "table.csv", "--budget", "20M", "-o", "split.xlsx")[0] == 0
    values = Values("split.xlsx")
    assert values["checks_ok"] and values.row("Results", "A")[6] == close(values.row("Results", "B")[6])
