"""A file of figures by month gives the right plan, or a question."""

import json
import shlex
from datetime import date
from pathlib import Path

import pytest
from openpyxl import Workbook

from support import close, options, picked
from support.answers import APPROVED, YEARS

CLEAN = "month,demand_factor,price_factor,other_costs\n2027-12,2,,500000\n2028-06,,1.3,\n"
EXPECTED = YEARS["typed months"][1]


@pytest.fixture
def planned(command):
    """The plan's figures, or else what the command said."""

    def run(text, *answers, name="months.csv"):
        if text:
            Path(name).write_text(text, "utf-8")
        status, printed, said = command("plan", *options(APPROVED), "--by-month", name, "--json", *answers)
        return said if status else picked(json.loads(printed), EXPECTED)

    return run


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Month;Demand factor;Price factor;Other costs ($k)\n01.12.2027;2,0;;500,0\n01.06.2028;;1,3;\n",
        "Period,Demand factor (%),Price factor,Other costs per month,Notes\nDec 2027,200,,$0.5M,Peak\nJun-28,,130%,,\n",
        "Date,Price factor,Demand factor,Other costs\n30/06/2028,1.3,,\n31/12/2027,,2,500K\n31/01/2028,,,\n",
        "Amounts in USD thousands\n\nMonth,Demand factor,Price factor,Other costs\n2027-12,2,,500\n2028-06,,1.3,\n",
        CLEAN + "Total,,,500000\n",
        CLEAN + "Total,2,1.3,500000\n\nSource: the finance team\n",
    ],
)
def test_files_that_are_understood(planned, text):
    assert planned(text) == close(EXPECTED, 1e-6)


def test_an_answer_is_never_applied_to_two_files(planned):
    assert "read one file in each run" in planned(CLEAN, "--actuals", "bill.csv", "--ignore", "3")


def test_a_workbook(planned):
    book = Workbook()
    for row in (CLEAN.split()[0].split(","), (date(2027, 12, 1), 2, None, 5e5), (date(2028, 6, 1), None, 1.3)):
        book.active.append(row)
    book.active["C3"].number_format = "0%"
    book.save("months.xlsx")
    assert planned("", name="months.xlsx") == close(EXPECTED, 1e-6)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (CLEAN.replace("2027-12", "01/12/2027").replace("2028-06", "01/06/2028"), "--dates dmy"),
        (CLEAN.replace("demand_factor", "Seasonality"), "--column demand_factor=Seasonality"),
        (CLEAN.replace("costs", "costs,Headcount").replace("500000", "500000,12"), "--ignore Headcount"),
        (CLEAN + "Total,,,900000\n", "--ignore 4"),
        (CLEAN + ",,,500000\n", "--ignore 4"),
        (CLEAN + "Q4 2027,,,500000\n", "--ignore 4"),
    ],
)
def test_a_question_and_its_answer(planned, text, answer):
    assert answer in planned(text)
    assert planned(text, *shlex.split(answer)) == close(EXPECTED, 1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("month,Other costs (€k)\n2027-12,500\n", "two currencies"),
        ("month,other_costs,Currency\n2027-12,500000,EUR\n", "Column Currency is not used"),
        ("month,demand_factor\n2027-12,+10%\n", "write +10% as 1.1"),
        ("month,demand_factor\n2027-12,high\n", "Row 2, column demand_factor: 'high' is not a number"),
        ("month,demand_factor\n2027-12,2\n2027-12-15,3\n", "Dec 2027 are typed twice"),
        ("month,demand_factor\n2026-12,2\n", "outside the plan"),
        ("month,demand_factor\n2027-12,\n", "No month in the table has a figure"),
        ("when,demand_factor\n2027-12,2\n", "--column month=HEADER"),
        ("Month,Dec 2027,Jan 2028\nDemand factor,2,1.5\n", "a row for each month"),
        ("month;other_costs\n2027-12;1,500\n", "--decimal"),
    ],
)
def test_files_that_are_refused(planned, text, cause):
    assert cause in planned(text)
