"""Closing months with the command: from bills, and from one saved workbook to the next."""

import json
from pathlib import Path

import pytest

from support import ROOT, SERVED, options, shared
from support.office import Values, edited, recalculate

PLAN = ["plan", *options(SERVED | {"price": 2.95}), "--approve"]
BILL = ROOT / "examples/bill.csv"


@pytest.fixture
def figures(command):
    def run(*words):
        status, out, said = command(*words, "--json")
        assert status == 0, said
        return json.loads(out)

    return run


def case(name):
    return "--actuals", shared(f"inputs/close/{name}.csv")


def test_a_pilots_serving_does_not_end_the_run(figures):
    found = figures(*PLAN, *case("pilot-serving"))
    assert found["run_share"] == pytest.approx(1.69 / 7.17002148) and found["total_cost"] > 23e6
    assert found["problems"][0].startswith("The final run has a cost in Mar 2027 but no tokens")


def test_a_late_start_is_a_delay_and_moves_no_alternative(figures):
    words = [*PLAN, "--api-price-in", 0.5, "--api-price-out", 2]
    found = figures(*words, *case("late-start"), "--use", "run")
    # 89 days are closed, and 100,000 pays for 0.9 of a day.
    assert (found["total_cost"], found["finish_date"]) == (pytest.approx(20e6), "2027-08-27")
    assert found["alternatives"] == figures(*words)["alternatives"]
    assert found["alternatives"][-1]["total_cost"] == pytest.approx(8e6)


def test_a_deposit_before_the_start_is_a_question(command, figures):
    status, _, said = command(*PLAN, *case("deposit-before-start"))
    assert status == 2 and "--outside move" in said
    assert figures(*PLAN, *case("deposit-before-start"), "--outside", "move")["spent_to_date"] == 8_140_000


def test_spending_the_budget_is_no_variance(figures):
    found = figures(*PLAN, "--start-date", "2027-02-15", "--budget-end", "2027-08-14", *case("own-budget"))
    assert found["budget_cash"] == pytest.approx(20e6, abs=1) and found["problems"] == []
    assert [row["total_cost_variance"] for row in found["actuals"]] == pytest.approx([0] * 7, abs=1)


def test_the_importers_note_explains_nothing(figures):
    Path("bill.csv").write_text("Date,Amount\n2027-02-28,3125\n")
    found = figures(*PLAN, "--actuals", "bill.csv")
    assert found["journal"][0]["note"] == "Shared as budgeted" and "under half" in found["problems"][0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--actuals", BILL], "approve it first, with --approve"),
        (["--approve", "--use", "run"], "--use is for a bill"),
        (["--approve", "--closed-through", "soon"], "closed_through: 'soon' is not a date"),
    ],
)
def test_refusals(command, words, cause):
    status, _, said = command("plan", "--budget", "20M", *words)
    assert status == 2 and cause in said


def test_one_close_after_another(command, figures):
    first = figures(
        *PLAN, "--actuals", BILL, "--map", "Project=atlas=run", "--map", "Project=website=skip", "-o", "a.xlsx"
    )
    assert first["spent_to_date"] == 6_690_000 and "Map: Project = atlas" in Values("a.xlsx").text("Approval")

    # The workbook remembers the map. April's budget is 30 days of 1,576 GPUs, which is 3,347,424.
    Path("april.csv").write_text("Date,Amount,Project\n2027-04-30,4737424,atlas\n2027-04-30,50000,website\n")
    status, out, _ = command("plan", "a.xlsx", "--actuals", "april.csv", "-o", "b.xlsx")
    assert status == 0 and "Since the close of Mar 2027, the lifetime forecast is $1.39M higher." in out

    status, out, said = command("plan", "b.xlsx")
    assert "$1.39M higher" in out and "No headline figure has moved" not in said
    again = figures("plan", "b.xlsx", "--approve", "--trained-on", "2027-04-30", "-o", "c.xlsx")
    assert [row["event"] for row in again["history"]] == ["Approval", "Close", "Close", "Approval"]
    assert again["bridge"] == pytest.approx(dict.fromkeys(again["bridge"], 0), abs=0.005)
    kept = figures("plan", "c.xlsx")
    assert (kept["trained_on"], kept["journal"]) == ("2027-04-30", again["journal"])
    assert [row["total_cost"] for row in kept["history"]] == pytest.approx(
        [row["total_cost"] for row in again["history"]]
    )


def test_a_month_that_was_typed_in_excel_gets_its_row(command, figures, tmp_path):
    command(*PLAN, "-o", "a.xlsx")
    row = int(Values("a.xlsx").address("Actuals", "Month", "A").rpartition("A")[2]) + 1
    cells = {f"Actuals!A{row}": "2027-02-01", f"Actuals!B{row}": "Final run", f"Actuals!C{row}": 3_124_262.40 + 1.39e6}
    recalculate([(tmp_path / "a.xlsx", cells)], tmp_path)
    _, out, said = command("plan", tmp_path / "recalculated/stripped0.xlsx")
    assert "Since the approval, the lifetime forecast is $1.39M higher." in out and "No headline" not in said
    history = figures("plan", edited("a.xlsx", cells, "b.xlsx"))["history"]
    assert [(row["event"], row["total_cost"]) for row in history] == [
        ("Approval", pytest.approx(20e6)),
        ("Close", pytest.approx(21.39e6)),
    ]


def test_approving_again_says_which_doubts_it_takes_into_the_budget(command):
    command(*PLAN, "-o", "a.xlsx")
    Path("february.csv").write_text("Month,Line,Amount\n2027-02,Final run,9000000\n")
    status, _, said = command("plan", "a.xlsx", "--actuals", "february.csv", "--approve")
    assert status == 0 and "no longer doubts them:\nThe cost of Feb 2027 is under half or over twice" in said
