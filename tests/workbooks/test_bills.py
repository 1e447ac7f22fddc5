"""Bills become actuals, to the cent."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

from support import close, shared

PLAN = ("plan", "--budget", "1M", "--start-date", "2024-09-01", "--json")


@pytest.fixture
def imported(command):
    """The cash, or one use of it, by month."""

    def run(bill, *words, use="cash", start=(*PLAN, "--approve")):
        if "\n" in str(bill):
            Path("bill.csv").write_text(bill, "utf-8")
            bill = "bill.csv"
        status, printed, said = command(*start, "--actuals", bill, *words)
        return said if status else {row["label"]: row[use] for row in json.loads(printed)["actuals"]}

    return run


def by_month(rows):
    sums = rows.groupby(pd.to_datetime(rows.BillingPeriodStart).dt.strftime("%b %Y")).BilledCost.sum()
    return sums.round(2).to_dict()


def test_the_focus_sample_matches_a_pandas_sum(imported, tmp_path):
    path = shared("data/focus_sample.csv")
    rows = pd.read_csv(path)
    assert (rows.BilledCost < 0).any() and imported(path) == by_month(rows)
    (tmp_path / "bill.csv.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert imported("bill.csv.gz") == by_month(rows)
    account = rows.SubAccountName.mode()[0]
    assert imported(path, "--where", f"SubAccountName={account}") == by_month(rows[rows.SubAccountName == account])
    tagged = rows[[isinstance(tags, str) and json.loads(tags).get("environment") == "dev" for tags in rows.Tags]]
    assert imported(path, "--where", "Tags=environment:dev", "--use", "serving", use="serve_cost") == by_month(tagged)


@pytest.mark.parametrize(
    "text",
    [
        "Date,Amount\n2024-09-03,1000\n2024-09-28,(250.50)\n2024-10-01,40\n",
        "Cloud invoices\n\nInvoice date;Cost ($);Vendor\n2024-09-03;749,50;A\n2024-10-01;40;B\nTotal;789,50;\n",
        "Date,Item,Amount\n28/09/2024,GPU,700\n28/09/2024,Disk,49.5\n28/09/2024,Total due,749.5\n01/10/2024,GPU,40\n",
        "Period,Amount\nSep-24,749.5\n202410,40\n",
        "Month,Spend ($k)\nSep 2024,0.7495\nOct 2024,0.04\n",
        "Month,Experiments,Other\n2024-09,700,49.5\n2024-10,,40\n",
    ],
)
def test_plain_tables(imported, text):
    assert imported(text) == {"Sep 2024": close(749.5), "Oct 2024": 40}


def test_the_same_months_are_replaced(imported):
    imported("date,amount\n2024-09-01,100\n2024-10-01,200\n", "--use", "run", "-o", "first.xlsx")
    again = {"start": ("plan", "first.xlsx", "--json")}
    bill = "date,amount\n2024-10-09,250\n2024-11-01,5\n"
    assert imported(bill, "--use", "run", **again) == {"Sep 2024": 100, "Oct 2024": 250, "Nov 2024": 5}
    assert imported(bill, "--use", "serving", **again)["Oct 2024"] == 450
    assert "give its --use" in imported(bill, **again)


@pytest.mark.parametrize(
    "text",
    ["date,amount\n2024-09-01,€100\n", "BilledCost,BillingPeriodStart,BillingCurrency\n100,2024-09-01T00:00:00Z,EUR\n"],
)
def test_another_currency_needs_a_rate(imported, text):
    assert "--exchange-rate" in imported(text)
    assert imported(text, "--exchange-rate", "1.08") == {"Sep 2024": 108}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("date,amount\n01/02/2025,5\n", "--dates dmy"),
        ("Date,Item,Amount\n2024-09-28,Brought forward,90\n2024-09-28,GPU,10\n", "no charge"),
        ("Month,Scenario,Amount\n2024-09,Actual,100\n2024-09,Budget,120\n", "--where Scenario"),
        ("Date,Amount,Dr/Cr\n2024-09-28,100,Dr\n2024-09-28,20,Cr\n", "no charge"),
        ("Date,Cost,Credits\n2024-09-28,100,-30\n", "Column Credits may change"),
        ("Date,Amount\n2024-09-28,-100\n", "--unit amount=-1"),
        ("date,amount\n2024-09-01,TBD\n", "not a number"),
        ("date,amount\n2023-01-01,5\n", "No month of the bill is in the plan"),
        ("date,amount,currency\n2024-09-01,5,EUR\n2024-09-01,5,GBP\n", "EUR and GBP"),
        ("BilledCost,BillingPeriodStart,BillingCurrency\n5,2024-09-01,USD\n7,2024-\n", "Row 3"),
        ("BilledCost,BillingPeriodStart,BillingCurrency\nfive,2024-09-01,USD\n", "plain numbers"),
        ("when,amount\n2024-09-01,5\n", "--column month=HEADER"),
    ],
)
def test_bills_that_are_refused(imported, text, cause):
    assert cause in imported(text)


def test_it_says_what_it_took_and_left_out(command):
    Path("bill.csv").write_text("date,amount\n2024-08-01,7\n2024-09-01,5\n")
    assert "add --approve" in command(*PLAN, "--actuals", "bill.csv")[2]
    said = command(*PLAN, "--approve", "--actuals", "bill.csv")[2]
    assert "Sep 2024: Other 5.00" in said and "Aug 2024: Other 7.00, left out" in said


def test_answers_and_several_bills(imported):
    assert imported("Date,Amount\n09/10/2024,-100\n", "--unit", "amount=-1", "--dates", "mdy") == {"Sep 2024": 100}
    Path("other.csv").write_text("date,amount\n2024-09-01,5\n")
    assert imported("date,amount\n2024-09-02,7\n", "--actuals", "other.csv") == {"Sep 2024": 12}


@pytest.mark.parametrize(
    ("bill", "words", "question"),
    [
        ("Date,Text,Amount\n2024-09-01,Invoice,900\n2024-09-09,Payment received,-500\n", (), "no charge"),
        (
            "Date,Name,Amount,Project\n2024-09-01,Balance forward,5,a\n2024-09-09,GPUs,1,a\n",
            ("--where", "Project=a"),
            "no charge",
        ),
        ("Date,Amount,Currency\n2024-09-01,5,EUR\n2024-09-02,5,\n", ("--exchange-rate", "2"), "some has no currency"),
        ("Month,Serving\n2024-09,5\n", ("--use", "run"), "takes no --use"),
        (
            "BilledCost,BillingPeriodStart,BillingCurrency\n1,2024-09-01,USD\n",
            ("--column", "cost=BilledCost"),
            "not 'cost'",
        ),
    ],
)
def test_what_would_be_added_up_wrongly_is_a_question(imported, bill, words, question):
    assert question in imported(bill, *words)


def test_a_credit_note_is_taken_off(imported):
    assert imported("Date,Text,Amount\n2024-09-01,Invoice,900\n2024-09-09,Credit note,-500\n") == {"Sep 2024": 400}


def test_a_row_with_no_amount_is_named(command):
    Path("bill.csv").write_text("Date,Amount\n2024-09-01,900\n2024-09-09,\n")
    assert "Left out as having no amount: row 3." in command(*PLAN, "--approve", "--actuals", "bill.csv")[2]
