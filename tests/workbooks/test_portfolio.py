"""One cap across many requests."""

import json
import random
from pathlib import Path

import pytest
from openpyxl import load_workbook

from chinchilla_xl.core import InputError, plan, portfolio
from chinchilla_xl.core.portfolios.inputs import MOST_REQUESTS
from chinchilla_xl.workbooks.templates.portfolio import portfolio_workbook
from support import ROOT, close, random_plans, shared
from support.office import Values, convert, differences, edited, recalculate

START = {"start_date": "2027-02-01"}


def random_portfolio(seed, count=9):
    pick, requests = random.Random(seed), []
    for number in range(count):
        ask = 10 ** pick.uniform(5.5, 7.5)
        demand = {"input_tokens": ask * 3e5, "output_tokens": ask * 1e5}
        kinds = [
            {},
            demand | {"growth": 0.05, "experiments": 1, "fixed_costs": ask / 3},
            {"gpu": "B200", "unique_tokens": 1e12, "deadline": random_plans.later(400), "gpus": 64},
            {"params": 3e10, "tokens": ask * 2e6},
            demand | {"params": 8e9, "tokens": 0},
            {"kind": "amount"},
        ]
        request = {"name": f"Team {number}", "budget": ask, "start_date": random_plans.later(pick.uniform(0, 300))}
        request |= pick.choice([{}, *[{"priority": rank} for rank in (1, 2, 3)]])
        requests.append(request | pick.choice(kinds) | pick.choice([{}, {}, {}, {"approved": ask / 10}]))
    cap = sum(request["budget"] for request in requests) * pick.uniform(0.2, 1.3)
    return requests, {"budget": cap, "contingency": 0.1, "cluster": 2000, "fiscal_year_start": pick.randint(1, 12)}


def by_hand(requests, money):
    """The rule, a priority at a time."""
    approved = {place: row["approved"] for place, row in enumerate(requests) if "approved" in row}
    money -= sum(approved.values())
    for rank in (1, 2, 3, None):
        level = {
            at: row["budget"] for at, row in enumerate(requests) if row.get("priority") == rank and at not in approved
        }
        spent = min(money, sum(level.values()))
        approved |= {at: ask * spent / sum(level.values()) for at, ask in level.items()}
        money -= spent
    return [approved[place] for place in range(len(requests))]


@pytest.mark.parametrize("seed", range(40))
def test_approvals_follow_the_rule_and_buy_what_plan_buys(seed):
    requests, cap = random_portfolio(seed)
    found = portfolio(requests, **cap).as_dict()
    rows = found["projects"]
    assert [row["approved"] for row in rows] == pytest.approx(by_hand(requests, cap["budget"] * 0.9), abs=1e-6)
    assert all(0 <= row["approved"] <= row["asked"] for row in rows) and found["approved"] <= cap["budget"] * 0.9 + 1e-6
    assert sum(row["cash"] for row in found["quarters"]) + found["later_cash"] == close(found["total_cost"], 1e-8)
    for request, row in zip(requests, rows, strict=True):
        if not request.keys() & {"params", "kind"} and row["params"]:
            own = {name: value for name, value in request.items() if name not in ("name", "priority", "approved")}
            assert row["params"] == close(plan(**own | {"budget": row["approved"]}).result.params)
            assert row["asked_params"] == close(plan(**own).result.params)
        assert row["params"] is None or "kind" not in request


def test_the_workbook_agrees_on_random_portfolios(tmp_path):
    made = [portfolio(requests, **cap) for requests, cap in map(random_portfolio, range(4))]
    paths = [tmp_path / f"{number}.xlsx" for number in range(len(made))]
    for each, path in zip(made, paths, strict=True):
        portfolio_workbook(each).save(path)
    for each, path, book in zip(made, paths, recalculate([(path, {}) for path in paths], tmp_path), strict=True):
        found = each.as_dict()
        assert (differences(Values(path), book), book.errors()) == ({}, {})
        assert book["alerts"].strip() == " ".join(found["alerts"])
        for row in found["projects"]:
            cells = book.row("Results", row["name"])
            names = ("asked", "approved", "cut", "asked_params", "asked_tokens", "params", "tokens")
            assert [cell or 0 for cell in cells[1:8]] == pytest.approx([row[name] or 0 for name in names], 1e-9, 1e-5)
            assert cells[-1] == row["buys"]
        for table, figure in (("quarters", "cash"), ("months", "gpus")):
            shown = [book.row("Timeline", row["label"])[0] for row in found[table]]
            assert shown == pytest.approx([row[figure] for row in found[table]], 1e-8, 1e-4)


def test_gpus_and_cash_in_time():
    requests = [
        {"name": "Run", "budget": 1000 * 24 * 59 * 2, "price": 2, "gpus": 1000},
        {"name": "Later", "budget": 500 * 24 * 31 * 2, "price": 2, "gpus": 500, "start_date": "2027-03-01"},
    ]
    found = portfolio(requests, budget=1e7, cluster=1200, fiscal_year_start="March", **START).as_dict()
    assert [(row["label"], round(row["gpus"])) for row in found["months"][:2]] == [
        ("Feb 2027", 1000),
        ("Mar 2027", 1500),
    ]
    assert [row["label"] for row in found["quarters"]] == ["Q4 FY2026/27", "Q1 FY2027/28"]
    assert [row["cash"] for row in found["quarters"]] == close([28 * 48_000, 31 * 72_000])
    assert found["alerts"][0] == "The projects need more than the company's 1,200 GPUs in Mar 2027."


def test_serving_gpus_are_in_the_calendar():
    """A model that is hardly used still has its replica."""
    thin = {"name": "Chat", "kind": "serve", "params": 70e9, "output_tokens": 1e6, "service_months": 12, "price": 2}
    found = portfolio([thin], budget=1e6, **START).as_dict()
    replica = found["projects"][0]["replica_gpus"]
    assert replica >= 1 and [row["gpus"] for row in found["months"]] == close([replica] * 12)
    assert found["total_cost"] == close(replica * 8760 * 2)


def test_the_shared_asks(command):
    status, printed, _ = command("portfolio", shared("inputs/faults/asks.csv"), "--budget", "45M", "--json")
    rows = json.loads(printed)["projects"]
    assert status == 0 and [row["approved"] for row in rows] == close([24e6, 21e6 * 14 / 26, 21e6 * 12 / 26, 0])
    assert (rows[2]["params"], rows[3]["params"]) == (8e9, None)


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
    assert "no longer fits" in big["buys"] and Values("book.xlsx")["master_check"].startswith("Big: Its fixed design")
    assert command("portfolio", "book.xlsx", "--json", "-o", "again.xlsx")[:2] == (0, printed)
    assert "Owner: Ana" in Values("again.xlsx").text("Projects")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,budget\nA,1M\nB,TBD\n", "Nothing is allocated"),
        ("name,budget,price\nA,$1M,2\nB,€1M,2\n", "one currency"),
        ("name,budget,approved\nA,1M,2M\n", "A: Its typed approval is more"),
        ("name,budget,approved\nA,9M,6M\n", "over the cap"),
        ("name,budget,budget_end\nA,1M,2030-01-01\n", "Use 'plan'"),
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


def test_money_too_little_for_a_model_says_so():
    found = portfolio([{"name": "A", "budget": 2e6, "fixed_costs": 1.5e6}], budget=1e6)
    assert found.projects[0]["params"] is None and found.alerts[0].startswith("A: What is approved is too little")
    with pytest.raises(InputError, match="the cap"):
        portfolio([{"budget": 1e6}])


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
