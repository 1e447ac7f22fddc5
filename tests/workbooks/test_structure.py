"""Free text changes no number and stops no run. A table's structure raises questions, which are records."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter

from chinchilla_xl.workbooks.batch import batch
from chinchilla_xl.workbooks.tables.questions import Unanswered
from support import close, shared
from support.answers import YEARS
from support.office import Values, convert


def table(name):
    """A shared file, or one with this text."""
    if "\n" not in name:
        return shared(f"inputs/tables/{name}")
    Path("table.csv").write_text(name, "utf-8")
    return Path("table.csv")


@pytest.mark.parametrize(
    ("name", "total", "currency"),
    [
        ("footnote.csv", 26e6, "USD"),
        ("cadence.csv", 28e6, "USD"),
        ("size-words.csv", 28e6, "USD"),
        ("chip-in-note.csv", 28e6, "USD"),
        ("scale-in-tab.xlsx", 26e6, "USD"),
        ("thousands-with-dot.csv", 7.5e6, "CHF"),
        ('Project,Budget\nA,5M\n\n"Headcount, in thousands, is from HR"\nThe vendor bills in EUR\n', 5e6, "USD"),
        ("Project,Budget\nA,5M\nThese figures were checked by finance\n", 5e6, "USD"),
        ("Project,Budget,Notes\nA,5M,cancelled\nB,1M,Hire MoE experts\nC,2M,Overall\nD,4M,H100\n", 12e6, "USD"),
        ("Project,Budget,Experts consulted\nA,5M,2\nB,1M,3\n", 6e6, "USD"),
        ("Project,Budget,Status\nA,5M,Approved\nB,1M,approved\n", 6e6, "USD"),
    ],
)
def test_no_question_and_the_right_total(planned, name, total, currency):
    rows = planned(table(name))
    assert (rows.budget.sum(), set(rows.currency)) == (total, {currency})


@pytest.mark.parametrize(
    ("name", "answer", "total"),
    [
        ("include.csv", '--where "Include?=Y"', 26e6),
        ("status.csv", "--where Status=Approved", 26e6),
        ("struck-through.xlsx", "--ignore 4", 26e6),
        ("struck-through.xlsx", "--keep 4", 35e6),
        ("Project,Budget,In scope\nA,5M,x\nB,1M,\n", '--where "In scope=x"', 5e6),
        ("Project,Budget,Approval status\nA,5M,Ja\nB,1M,Nein\n", '--ignore "Approval status"', 6e6),
        ("Project,Budget,Phase\nA,5M,Live\nB,1M,Cancelled\n", "--where Phase=Live", 5e6),
        ("Project,Budget,Count in total\nA,5M,Y\nB,1M,N\n", '--where "Count in total=Y"', 5e6),
        ("AI compute (in thousands)\nProject,Budget\nA,5000000\n", "--unit budget=1", 5e6),
        ("Amounts per month\nProject,Budget\nA,5M\n", "--unit budget=1", 5e6),
    ],
)
def test_a_question_and_its_answer(command, planned, name, answer, total):
    status, _, said = command("batch", table(name), "-o", "report.csv")
    assert status == 2 and answer in said
    assert planned(table(name), *shlex.split(answer)).budget.sum() == total


def test_one_message_asks_everything_as_records():
    frame = pd.DataFrame({"name": ["A", "B"], "budget": [5e6, 1e6], "Status": ["Go", "Hold"], "pirce": [2, 3]})
    with pytest.raises(Unanswered) as raised:
        batch(frame)
    status, price = raised.value.questions
    assert list(status.details) == ["Go: 1 row, 5.00M", "Hold: 1 row, 1.00M"]
    assert [each.words for each in status.answers] == [
        ("--where", "Status=Go"),
        ("--where", "Status=Hold"),
        ("--ignore", "Status"),
    ]
    assert price.answers[0].words == ("--column", "price=pirce")


@pytest.mark.parametrize("extension", ["xlsx", "xls", "ods"])
def test_a_struck_amount_is_a_question_and_a_struck_comment_is_not(command, tmp_path, extension):
    with xlsxwriter.Workbook("book.xlsx") as book:
        sheet, struck = book.add_worksheet(), book.add_format({"font_strikeout": True})
        for row, cells in enumerate([("name", "budget", "note"), ("A", 5e6), ("B",), ("C", 1e6)]):
            sheet.write_row(row, 0, cells)
        sheet.write("C2", "old", struck)
        sheet.write("B3", 3e6, struck)
    path = "book.xlsx" if extension == "xlsx" else convert([tmp_path / "book.xlsx"], extension, tmp_path)[0]
    assert "strikes through row 3." in command("batch", path, "-o", "report.csv")[2]


def test_subtotals_with_names_are_not_planned(command, planned):
    status, _, said = command("batch", table("named-subtotals.csv"), "-o", "report.csv")
    assert status == 1 and "--ignore 4" in said and pd.read_csv("report.csv").budget.sum() == 33e6
    assert planned(table("named-subtotals.csv"), "--ignore", "4", "--ignore", "7").budget.sum() == 33e6
    assert planned(table("named-subtotals.csv"), "--keep", "4", "--keep", "7").budget.sum() == 66e6


def test_repeated_names_add_up_only_within_a_date(command):
    assert "no total" in command("batch", table("snapshots.csv"), "-o", "report.xlsx")[2]
    values = Values("report.xlsx")
    assert not [cell for cell in values.cells("Summary").values() if cell == close(49e6)]
    assert values.row("Summary", "2026-12-01")[:2] == close((2, 26e6))
    assert "no total" not in command("batch", table("snapshots.csv"), "-o", "kept.xlsx", "--keep", "2-5")[2]


def test_reports_total_by_each_column_with_few_values(command):
    path = table("Project,Budget,Owner,Ticket\nA,5M,<b>Lab,1\nB,1M,Product,2\nC,2M,<b>Lab,3\nD,4M,,4\n")
    assert command("batch", path, "-o", "report.html")[0] == command("batch", path, "-o", "report.xlsx")[0] == 0
    page, values = Path("report.html").read_text("utf-8"), Values("report.xlsx")
    assert "by Owner" in page and "by Ticket" not in page and "$7.00M" in page and "<b>Lab" not in page
    assert [values.row("Summary", owner)[1] for owner in ("<b>Lab", "Product", "(blank)")] == close([7e6, 1e6, 4e6])


def test_empty_rows_do_not_count_towards_the_limit(planned):
    rows = planned(table("name,budget\nA,1M\n" + ",\n" * 1_048_000 + "B,3M\n"))
    assert list(rows.source_row) == [2, 1_048_003]


def test_portfolios(command):
    def asked(name, *words):
        status, printed, said = command("portfolio", table(name), "--budget", "30M", "--json", *words)
        return said if status else json.loads(printed)["asked"]

    assert asked("billing.csv") == 28e6
    assert "Denied: 1 row, 12.0M" in asked("denied.csv") and asked("denied.csv", "--where", "Status=Open") == 26e6
    assert "repeated" in asked("snapshots.csv") and asked("snapshots.csv", "--where", "As of=2026-12-01") == 26e6


def test_a_price_for_a_thousand_tokens(planned):
    assert planned(table("price-unit.csv")).revenue[0] == close(54e6)


@pytest.mark.parametrize(
    ("unit", "price"), [("$/token", 3e-6), ("$ per 1,000 tokens", 3e-3), ("$/MTok", 3), ("per 1M tokens", 3)]
)
def test_token_prices_in_any_unit(unit, price):
    frame = pd.DataFrame({"budget": [2e7], f"List price in ({unit})": [price]})
    rows = batch(frame, input_tokens="8T", list_price_out=15)
    assert rows.list_price_in[0] == close(3)


def test_reasoning_tokens_are_a_question(command, planned):
    assert "in the output tokens already?" in command("batch", table("reasoning.csv"), "-o", "report.csv")[2]
    answers = ("--ignore", "reasoning_tokens"), ("--column", "reasoning_tokens=reasoning_tokens")
    assert [planned(table("reasoning.csv"), *each).output_tokens[0] for each in answers] == [0.5e12, 3.5e12]


def test_cached_and_reasoning_tokens_reach_the_cost(planned):
    head = "budget,Input tokens (T per year),Cached tokens (T per year),output_tokens,Thinking tokens"
    path = table(f"{head}\n20M,4,3.6,0.5T,1.5T\n20M,4,,2T,\n")
    rows = planned(path, "--column", "reasoning_tokens=Thinking tokens")
    assert list(rows.serve_cost) == close([YEARS["caching"][1]["serve_cost"], 6_685_400.42], 1e-6)


def test_cached_tokens_give_the_cached_share(command, planned):
    assert planned(table("cached.csv")).cached_share[0] == close(0.9)
    too_many = table("budget,input_tokens,cached tokens\n1M,1T,2T\n")
    assert "cannot be more" in command("batch", too_many, "-o", "other.csv")[2]


@pytest.mark.parametrize(
    ("name", "words", "note"),
    [
        ("checkpoints.csv", [], "last checkpoint"),
        ("where-number.csv", ["--where", "epochs=1"], "Left out by epochs"),
        ("unrun-rows.csv", [], "Left out as not run: rows 2, 6, 10, 14."),
    ],
)
def test_twelve_runs(command, name, words, note):
    _, printed, said = command("fit", table(name), "--json", *words)
    assert note in said and json.loads(printed)["runs"] == 12


def test_every_unreadable_run_is_listed_at_once(command):
    said = command("fit", table("N,D,loss\n1e8,soon,3\n1e8,2e9,3\n,4e9,2.9\n"))[2]
    assert "Row 2" in said and "Row 4" in said and "--ignore 2 --ignore 4" in said
