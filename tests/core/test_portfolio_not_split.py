"""A team's bills under Not split, which is where an import with no map puts them."""

import random
from collections import Counter
from datetime import date, timedelta

import pytest

from chinchilla_xl.core import portfolio
from support import close, picked
from support.portfolios import API, CHARGE, JOURNALS, on_one_chip, run, two_runs

YEAR = {"budget": 9e6, "start_date": "2027-01-01", "budget_end": "2027-12-31", "approve": True}
FIGURES = ("spent", "accrued", "to_come", "forecast")


def journal(request, line, bills):
    return [
        {"month": f"2027-{month:02}", "request": request, "line": line, "amount": bill} for month, bill in bills.items()
    ]


def chat(bills, more=(), **inputs):
    """It is approved 100,000 a month for a year."""
    row = {"name": "Chat", "approach": "api", "api_bill": 1e5, **API, **inputs}
    return portfolio([row], **YEAR, actuals=[*journal("Chat", "Not split", bills), *more])


def test_bills_under_budget_leave_nothing_accrued():
    made = chat(dict.fromkeys(range(1, 13), 6e4))
    assert [made.projects[0][name] for name in FIGURES] == pytest.approx([72e4, 0, 0, 72e4], abs=0.01)
    assert made.problems == []


@pytest.mark.parametrize(("bill", "accrued"), [(6e4, 24e4), (1e5, 24e4), (11e4, 12e4), (12e4, 0), (13e4, 0)])
def test_staff_are_accrued_until_the_bills_are_large_enough_to_hold_them(bill, accrued):
    made = chat(dict.fromkeys(range(1, 13), bill), api_service_costs=2e4)
    assert (made.projects[0]["accrued"], made.projects[0]["forecast"]) == close((accrued, 12 * bill + accrued))


@pytest.mark.parametrize(
    ("bill", "is_doubted"), [(6e4, False), (1e5, False), (11e4, True), (12e4, False), (13e4, True)]
)
@pytest.mark.parametrize("last", [1, 2, 12])
def test_an_overspend_does_not_pass_for_staff_unnoticed(bill, is_doubted, last):
    """The API is approved at 100,000 a month and staff at 20,000, so only those two sums are plainly on plan."""
    bills = dict.fromkeys(range(1, last + 1), bill)
    staff = journal("Chat", "Service costs", dict.fromkeys(bills, 0))
    said = "of its Not split is taken for staff or an API, but may be an overspend"
    assert (said in " ".join(chat(bills, api_service_costs=2e4).problems)) == is_doubted
    assert said not in " ".join(chat(bills, staff, api_service_costs=2e4).problems)


def test_a_month_with_no_bill_is_no_saving():
    said = "Chat: It is under its budget for API, with no entry in 1 of the months. Enter each month's cost, or 0."
    other = journal("Chat", "Other costs", {2: 6e4})
    assert chat({1: 1e5, 3: 1e5}, other).problems == [said]
    assert chat({1: 1e5, 2: 0, 3: 1e5}, other).problems == []


def test_a_bill_under_its_own_line_leaves_staff_accrued():
    made = chat(dict.fromkeys(range(1, 12), 1e5), journal("Chat", "API", {12: 1e5}), api_service_costs=2e4)
    assert (made.projects[0]["accrued"], made.problems) == (close(24e4), [])


@pytest.mark.parametrize(("bill", "is_skipped"), [(1e5, True), (12e4, False)])
def test_staff_that_are_entered_from_july_need_their_earlier_months(bill, is_skipped):
    staff = journal("Chat", "Service costs", dict.fromkeys(range(7, 13), 2e4))
    made = chat({month: bill if month < 7 else 1e5 for month in range(1, 13)}, staff, api_service_costs=2e4)
    assert ["Service costs, with no entry in 6" in problem for problem in made.problems] == [True] * is_skipped


def test_a_small_entry_does_not_pass_for_the_whole_bill():
    other = journal("Chat", "Other costs", {1: 6e4})
    said = "Chat: Its Not split leaves under half of its budget for serving or an API. Enter that line, or 0."
    assert chat({1: 500}, other).problems == [said]
    assert chat({1: 500}, other + journal("Chat", "API", {1: 0})).problems == []


def test_what_a_run_has_not_spent_is_still_to_come():
    """It runs 100 GPUs at 3 an hour through March and April, and then serves."""
    row = run("A", 100, 61, "2027-03-01", input_tokens=4e12, output_tokens=1e12)
    planned = on_one_chip([row], start_date="2027-03-01").as_dict()["total_cost"]
    bills = journal("A", "Not split", {3: 100 * 744 * 3 - 5e4})
    found = on_one_chip([row], start_date="2027-03-01", approve=True, actuals=bills).as_dict()
    assert (found["accrued"], found["total_cost"]) == close((0, planned))


def test_a_credit_is_a_saving():
    made = chat({3: -3e4}, journal("Chat", "API", dict.fromkeys(range(1, 13), 1e5)))
    assert (made.projects[0]["forecast"], made.problems) == (close(117e4), [])


def trains_and_serves(bills, **inputs):
    """It runs 100 GPUs at 3 an hour for January to March, post-trains in April, and serves from May."""
    row = run("A", 100, 90, "2027-01-01", post_training=1 / 3, input_tokens=4e13, output_tokens=1e13, **inputs)
    planned = on_one_chip([row], start_date="2027-01-01").as_dict()
    building = {month: 7_200 * days for month, days in enumerate((31, 28, 31, 30), 1)}
    serving = {month: planned["months"][month - 1]["total_cost"] * share for month, share in bills.items()}
    actuals = [*journal("A", "Not split", building | serving), *journal("A", "tokens", {3: row["tokens"]})]
    return planned, on_one_chip([row], start_date="2027-01-01", approve=True, actuals=actuals)


def test_cheap_serving_undoes_no_building():
    planned, made = trains_and_serves({5: 0.7, 6: 0.7})
    saving = 0.3 * sum(month["total_cost"] for month in planned["months"][4:6])
    assert (made.as_dict()["total_cost"], made.problems) == (close(planned["total_cost"] - saving), [])


def test_the_runs_bills_do_not_pass_for_serving():
    assert "Not split leaves under half" in " ".join(trains_and_serves({5: 0.01, 6: 0.01})[1].problems)


def test_nor_for_an_api_that_is_paid_meanwhile():
    planned, made = trains_and_serves({}, demand_start="2027-01-01", **API)
    found, api = made.as_dict(), planned["projects"][0]["api_cost"]
    assert api > 1e6 and (found["accrued"], found["total_cost"]) == close((api, planned["total_cost"]))


def test_nor_do_they_show_that_its_invoice_has_come():
    row = run("A", 100, 90, "2027-01-01", input_tokens=4e13, output_tokens=1e13, demand_start="2027-01-01", **API)
    actuals = journal("A", "Not split", {1: 223_200, 2: 201_600, 3: 223_200}) + journal("A", "API", {1: 1e6, 2: 1e6})
    made = on_one_chip([row], start_date="2027-01-01", approve=True, actuals=actuals)
    assert "under its budget for API, with no entry in 1 of the months" in " ".join(made.problems)


@pytest.mark.parametrize(("on_api", "hosted"), [(0.7, 1), (1, 0.7), (0.7, 0.7)])
@pytest.mark.parametrize("last", [3, 4, 12])
def test_savings_stay_when_a_team_moves_from_an_api_to_hosting(on_api, hosted, last):
    row = {"name": "A", "approach": "adapt", "open_params": 7e10, "api_bill": 4e5, "launch_days": 90, **API}
    plan = portfolio([row], budget=9e7, start_date="2027-01-01").as_dict()
    planned = {month: each["total_cost"] for month, each in enumerate(plan["months"][:last], 1)}
    bills = {month: cost * (on_api if month <= 3 else hosted) for month, cost in planned.items()}
    made = portfolio([row], budget=9e7, start_date="2027-01-01", approve=True, actuals=journal("A", "Not split", bills))
    expected = plan["total_cost"] - sum(planned.values()) + sum(bills.values())
    assert (made.as_dict()["total_cost"], made.projects[0]["accrued"]) == close((expected, 0))


@pytest.mark.parametrize("seed", range(20))
def test_no_building_is_still_to_come_after_months_of_serving(seed):
    """Each stage starts in mid-month, perhaps late, and costs more or less than its plan. Each day is counted."""
    pick = random.Random(seed)
    run_days, post_days, late = pick.randint(50, 100), pick.choice([0, 20, 45]), pick.choice([0, 10, 35])
    row = run("A", 100, run_days, "2027-01-01", post_training=post_days / run_days, output_tokens=2e13)
    serving = on_one_chip([row], start_date="2027-01-01").projects[0]["serve_cost"] / 730
    building, served = (pick.choice([0.8, 1, 1.2]) for _ in range(2))
    launch, bills = late + run_days + post_days, Counter({1: 0})
    for day in range(late, 365):
        bills[(date(2027, 1, 1) + timedelta(day)).month] += 7_200 * building if day < launch else serving * served
    ended = (date(2027, 1, 1) + timedelta(late + run_days - 1)).month
    actuals = journal("A", "Not split", bills) + journal("A", "tokens", {ended: row["tokens"]}) * pick.randint(0, 1)
    found = on_one_chip([row], start_date="2027-01-01", approve=True, actuals=actuals).as_dict()
    assert found["total_cost"] == close(bills.total() + serving * (run_days + post_days + 730 - 365))


@pytest.mark.parametrize("seed", range(6))
def test_a_run_has_the_same_close_as_under_its_own_line(seed):
    pick = random.Random(seed)
    bills = {name: CHARGE * pick.uniform(0.5, 1.2) for name in "AB"}
    named, not_split = (
        two_runs([*((name, line, bill) for name, bill in bills.items()), JOURNALS["at their prices"][2]])
        for line in ("Final run", "Not split")
    )
    assert not_split.problems == named.problems
    for ours, theirs in zip(
        (not_split.as_dict(), *not_split.projects), (named.as_dict(), *named.projects), strict=True
    ):
        assert picked(ours, FIGURES) == close(picked(theirs, FIGURES))
