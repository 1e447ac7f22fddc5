"""A portfolio's approval, journal, forecast and history, in Python."""

import math
import random
from datetime import date, timedelta

import pytest

from chinchilla_xl.core import InputError, portfolio
from support import close, picked
from support.portfolios import (
    API,
    CHARGE,
    COMPANY_COST,
    DIFFERENCE,
    IDLE,
    JOURNALS,
    MARCH_TO_APRIL,
    STAFF,
    on_one_chip,
    run,
    serving,
    shared_portfolio,
    staff,
    two_runs,
)

START = {"start_date": "2027-02-01"}
CHANGED = "Staff: Its amount or its dates are not in the approval. Check what it has still to come, and approve again."
AT_CHARGE = JOURNALS["at their prices"]


def test_an_approval_holds_the_money_and_the_design():
    asks = [{"name": "A", "budget": 4e6}, {"name": "B", "budget": 4e6}]
    first = portfolio(asks, budget=6e6, price=2, approve=True, **START)
    late = {"name": "C", "budget": 5e6, "priority": 1}
    now = portfolio([late, *reversed(asks)], budget=7e6, price=2.5, records=first.records, **START)
    c, b, _ = now.projects
    assert (c["approved"], b["approved"], b["params"]) == close((1e6, 3e6, first.projects[1]["params"]))
    assert (b["forecast"], b["left"]) == close((3.75e6, -0.75e6))
    assert CHANGED.replace("Staff", "C") in now.alerts
    assert (
        "names an unknown request in 1 of its rows"
        in portfolio(asks[:1], budget=6e6, records=first.records).problems[0]
    )
    with pytest.raises(InputError, match="Two requests are named 'a'"):
        portfolio([asks[0], asks[0] | {"name": "a"}], budget=6e6, approve=True)


def closed(*entries, **inputs):
    """A runs 100 GPUs at 2 an hour through March and April. Staff has 305,000 a month, and 924 GPUs are idle."""
    requests = [run("A", 100, 61, "2027-03-01"), {"name": "Staff", "budget": 61e4, "kind": "amount"}]
    actuals = [
        dict(zip(("request", "line", "amount", "month"), (*entry, "2027-03"), strict=False)) for entry in entries
    ]
    year = {"start_date": "2027-03-01", "budget_end": "2027-04-30", "contracts": {"Main": MARCH_TO_APRIL}}
    return on_one_chip(requests, **year, **{"approve": True, "actuals": actuals, **inputs}).as_dict()


RUN, MARCH_RUN, MARCH_IDLE, APRIL_IDLE = 100 * 1464 * 2, 100 * 744 * 2, 924 * 744 * 2, 924 * 720 * 2
AS_PLANNED = [("A", "train_cost", MARCH_RUN), ("staff", "fixed_cost", STAFF), ("", "idle_cost", MARCH_IDLE)]


def test_a_month_as_planned_changes_no_forecast():
    found = closed(*AS_PLANNED)
    assert [(row["spent"], row["left"]) for row in found["projects"]] == [(MARCH_RUN, 0), (STAFF, 0)]
    assert (found["no_request"]["spent"], found["no_request"]["to_come"]) == close((MARCH_IDLE, APRIL_IDLE))
    assert (found["forecast"], found["closed_through_date"], found["problems"]) == (
        close(1024 * 1464 * 2 + 61e4),
        "2027-03-31",
        [],
    )


@pytest.mark.parametrize(
    ("entries", "forecasts"),
    [
        # April has no room for building that is behind, and a team with no entry is still expected.
        ([("A", "train_cost", 1e4)], [1e4 + RUN - MARCH_RUN, 61e4]),
        ([("A", "not_split", 1e4), ("Staff", "not_split", 315e3)], [1e4 + RUN - MARCH_RUN, 62e4]),
        ([("A", "train_cost", MARCH_RUN + 5e3), ("Staff", "fixed_cost", 0)], [RUN + 5e3, STAFF]),
        ([("A", "train_cost", 1e5), ("A", "tokens", 4.392e12)], [1e5, 61e4]),
    ],
)
def test_each_teams_forecast(entries, forecasts):
    found = closed(*entries)
    assert [row["forecast"] for row in found["projects"]] == close(forecasts)
    # April's contract is owed, whether or not A still uses it.
    released = RUN - MARCH_RUN - found["projects"][0]["to_come"]
    assert found["forecast"] == close(sum(forecasts) + MARCH_IDLE + APRIL_IDLE + released)


@pytest.mark.parametrize(
    ("entry", "inputs", "problem"),
    [
        (("A", "serve_cost", 5e3), {}, "A: Its forecast is $5.00K over its approval."),
        (("Nobody", "serve_cost", 5e3), {}, "The journal names an unknown request in 1 of its entries"),
        (("A", "Lunch", 5e3), {}, "The journal has an unknown line in 1"),
        (("", "other_cost", 5e3, "2026-12"), {}, "The journal dates 1 of its entries outside"),
        (("", "other_cost", 5e6), {}, "The journal is far from the company's plan in Mar 2027"),
        (
            ("", "other_cost", 5e5),
            {"budget": 4e6},
            "The company's forecast for the budget period is $4.11M in cash, which is $108K over the cap.",
        ),
        (("", "other_cost", 0), {"approve": False}, "Actuals need an approved plan"),
    ],
)
def test_what_is_doubtful_is_a_problem(entry, inputs, problem):
    (found,) = closed(*AS_PLANNED, entry, **inputs)["problems"]
    assert found.startswith(problem)


def each(made, name):
    return pytest.approx([row[name] for row in made.projects], abs=0.02)


def doubts(made):
    """Its only problems may be price differences that could be an overspend."""
    assert all("It may be an overspend" in problem for problem in made.problems)
    return len(made.problems)


@pytest.mark.parametrize(("name", "entries"), JOURNALS.items(), ids=JOURNALS)
def test_a_company_that_ran_to_plan_has_one_forecast_however_it_is_booked(name, entries):
    made = two_runs(entries)
    found, spent = made.as_dict(), sum(amount for *_, amount in entries)
    expected = {"spent": spent, "forecast": COMPANY_COST, "left": 6e6 - COMPANY_COST}
    assert picked(found, expected) == close(expected) and doubts(made) == name.startswith("at real cost")
    assert found["spent"] + found["accrued"] == close(2 * CHARGE + STAFF + IDLE + DIFFERENCE)
    assert each(made, "left") == [0, 0, 0]


@pytest.mark.parametrize(
    "entries",
    [
        [("A", "Final run", CHARGE * 1.25), ("B", "Final run", CHARGE)],
        [("A", "Final run", CHARGE * 1.25), ("B", "Final run", CHARGE), ("", "Not split", DIFFERENCE - CHARGE / 4)],
        [("A", "Final run", CHARGE), ("B", "Final run", CHARGE + DIFFERENCE)],
        [("A", "Final run", CHARGE + DIFFERENCE), ("B", "Final run", CHARGE), ("", "Not split", IDLE)],
    ],
)
def test_so_it_has_when_a_team_is_charged_more_than_its_hours_cost(entries):
    made = two_runs([*entries, AT_CHARGE[2]], a={"price": 2.5})
    assert (made.as_dict()["forecast"], doubts(made)) == (close(COMPANY_COST), entries[0][2] != CHARGE * 1.25)
    assert each(made, "left") == [0, 0, 0]


@pytest.mark.parametrize("seed", range(8))
def test_so_it_has_on_random_portfolios(seed):
    requests, cap = shared_portfolio(seed)
    made = portfolio(requests, **cap, approve=True)
    planned = made.as_dict()
    months = planned["months"][:9]
    teams = [
        {"month": month["start"], "request": name, "line": "not_split", "amount": float(charge)}
        for month, use in zip(months, made.split.uses, strict=False)
        for name, charge in zip(made.names, use.charge, strict=True)
    ]
    rest = [{"month": month["start"], "line": "not_split", "amount": month["unrecovered"]} for month in months]
    for actuals in (teams, teams + rest):
        now = portfolio(requests, **cap, records=made.records, actuals=actuals)
        assert now.as_dict()["forecast"] == close(planned["plan"]["budget_period"]["total_cost"], 1e-7)
        assert each(now, "left") == [row["left"] for row in planned["projects"]]


@pytest.mark.parametrize(
    ("entries", "over", "extra"),
    [
        # More than was approved for price differences.
        ([("B", "Final run", DIFFERENCE + 5e4)], [0, 5e4, 0], 5e4),
        # They are entered already.
        ([("B", "Final run", 5e4), ("", "Price differences", DIFFERENCE)], [0, 5e4, 0], 5e4),
        # No price of an hour explains these.
        ([("Staff", "Not split", 5e4)], [0, 0, 5e4], 5e4),
        ([("A", "API", 5e4)], [5e4, 0, 0], 5e4),
        ([("", "Fixed costs", 5e4)], [0, 0, 0], 5e4),
        # An entry takes the place of its accrual.
        ([("", "Price differences", 0), ("", "Idle capacity", 1e5)], [0, 0, 0], 1e5 - IDLE - DIFFERENCE),
        ([("A", "Price differences", 1e5)], [0, 0, 0], 1e5 - DIFFERENCE),
    ],
)
def test_price_differences_excuse_no_other_spend(entries, over, extra):
    made = two_runs([*AT_CHARGE, *entries])
    assert each(made, "left") == [-amount for amount in over]
    assert made.as_dict()["forecast"] == close(COMPANY_COST + extra)


def test_a_small_team_can_hold_only_what_its_own_hours_would_cost_on_demand():
    entries = [("A", "Final run", 1190 * 744 * 2), ("B", "Final run", 10 * 744 * 2 + 5e4)]
    made = two_runs(entries, run("A", 1190, 61, "2027-03-01"), run("B", 10, 61, "2027-03-01"))
    assert each(made, "left") == [0, 10 * 744 * (3 - 2) - 5e4, 0]
    assert made.problems[0].startswith("$7.44K of the teams' variances is taken as the price differences")


@pytest.mark.parametrize(("line", "last", "days"), [("API", 1, 31 + 30 + 31), ("Not split", 3, 31), ("API", 4, 0)])
def test_the_months_since_a_teams_last_entry_are_accrued(line, last, days):
    """It has 1.2M for 365 days from February, and May is closed."""
    bills = [12e5 * length / 365 for length in (28, 31, 30, 31)[:last]]
    actuals = [
        {"month": f"2027-0{month}", "request": "Chat", "line": line, "amount": bill}
        for month, bill in enumerate(bills, 2)
    ]
    rows = [{"name": "Chat", "approach": "api", "api_bill": 1e5, **API}]
    year = START | {"budget_end": "2028-01-31", "closed_through": "2027-05"}
    made = portfolio(rows, budget=9e6, **year, approve=True, actuals=actuals)
    assert each(made, "accrued") == [12e5 * days / 365] and each(made, "forecast") == [12e5]


def chat(bills, start=1, more=(), **inputs):
    """It is approved 100,000 a month for a year. `bills` begin with its first month."""
    row = {"name": "Chat", "approach": "api", "api_bill": 1e5, "start_date": f"2027-{start:02}-01", **API}
    entries = [*((month, "API", bill) for month, bill in enumerate(bills, start)), *more]
    actuals = [
        {"month": f"2027-{at:02}", "request": "Chat", "line": line, "amount": bill} for at, line, bill in entries
    ]
    made = portfolio([row], **{"budget": 9e6, "budget_end": "2027-12-31", **inputs}, approve=True, actuals=actuals)
    return [problem for problem in made.problems if problem.startswith("Chat")]


@pytest.mark.parametrize(("start", "months"), [(1, 1), (1, 2), (1, 4), (1, 12), (2, 1), (4, 3)])
def test_even_bills_for_an_api_are_no_overspend_after_short_months(start, months):
    assert chat([1e5] * months, start) == []


def test_short_months_excuse_nothing_else():
    """January and February are 59 days of 365, so their budget is 193,973."""
    said = "Chat: Its forecast is {} over its approval.".format
    assert chat([1e5, 1e5], closed_through="2027-03") == []
    assert chat([1e5, 100_100]) == [said("$6.13K")]
    assert chat([1e5, 1e5], budget_end="2027-02-28") == [said("$6.03K")]
    assert chat([12e5 * days / 365 for days in (31, 28)], more=[(2, "Other costs", 5e3)]) == [said("$5.00K")]


def test_a_run_that_is_over_accrues_nothing_more():
    tokens = run("A", 600, 61, "2027-03-01")["tokens"]
    made = two_runs([*AT_CHARGE, ("A", "tokens", tokens)], closed_through="2027-04")
    assert each(made, "accrued") == [0, 600 * 720 * 2, STAFF] and made.projects[0]["forecast"] == close(CHARGE)
    assert each(two_runs(a={"tokens": 2 * tokens}, records=made.records), "accrued") == [0, 600 * 720 * 2, STAFF]


def test_a_closed_month_that_holds_the_budgets_end_is_no_overspend():
    made = two_runs([*AT_CHARGE[:2], ("Staff", "Fixed costs", 61e4)], budget_end="2027-03-10")
    assert each(made, "left") == [0, 0, 0]
    assert made.as_dict()["forecast"] == close((1024 * 2 + 176 * 3 + 100 * 4) * 240 + 61e4)


@pytest.mark.parametrize(
    "edit",
    [
        {"price": 5},
        {"mfu": 0.3},
        {"a": {"gpus": 1200}, "b": {"price": 3}},
        {"a": {"price": 4}, "b": {"price": 1, "gpus": 300}},
        {"a": {"start_date": "2027-04-05"}, "b": {"start_date": "2027-04-05"}, "start_date": "2027-04-01"},
        {"contracts": {"Main": MARCH_TO_APRIL | {"gpus": 2000, "price": 2.4}}},
    ],
)
@pytest.mark.parametrize("approvals", [0, 1, 2])
def test_no_input_restates_a_closed_month(edit, approvals):
    """B's bill is at real cost. A and Staff have none, nor have the idle hours."""
    first = two_runs([("B", "Final run", CHARGE + 1e5)])
    made = two_runs(records=first.records, **edit)
    for _ in range(approvals):
        made = made.approved()
    assert each(made, "spent") == [0, CHARGE + 1e5, 0] and each(made, "moved") == [0, -1e5, 0]
    assert each(made, "accrued") == [CHARGE, 0, STAFF]
    assert made.as_dict()["no_request"]["accrued"] == close(IDLE + DIFFERENCE - 1e5)


@pytest.mark.parametrize("done", [1, 0.6])
def test_a_new_price_moves_only_the_work_that_is_left_even_after_approving_again(done):
    first = two_runs([("A", "Final run", CHARGE * done)])
    expected = [CHARGE * done + 600 * 720 * 2.5, CHARGE + 600 * 720 * 2.5, 61e4]
    for approve in (False, True):
        made = two_runs(a={"price": 2.5}, b={"price": 2.5}, records=first.records, approve=approve)
        assert each(made, "forecast") == expected and each(made, "accrued") == [0, CHARGE, STAFF]
        assert each(made, "later_cost") == [600 * 744 * (1 - done) * 2.5, 0, 0]
        assert made.as_dict()["no_request"]["accrued"] == close(IDLE + DIFFERENCE)


def test_a_dearer_api_is_accrued_at_its_approved_bill():
    def chat(bill, **more):
        row = {"name": "Chat", "approach": "api", "api_bill": bill, **API}
        return portfolio([row], budget=9e6, **START, budget_end="2028-01-31", closed_through="2027-03", **more)

    made = chat(2e5, records=chat(1e5, approve=True).records)
    assert each(made, "accrued") == [12e5 * 59 / 365] and each(made, "to_come") == [24e5 * 306 / 365]
    with pytest.raises(InputError, match="currency cannot change"):
        chat(2e5, records=made.records, currency="EUR")


def test_the_history_has_a_row_for_each_approval_and_close():
    march = two_runs([*AT_CHARGE, ("Staff", "Fixed costs", 2e4)])
    assert march.news == "Since the approval, the lifetime forecast is $20.0K higher."
    corrected = two_runs([("Staff", "Fixed costs", 1e4)], records=march.records)
    entries = [(name, "Final run", CHARGE / 31 * 30, "2027-04") for name in "AB"]
    april = two_runs([*entries, ("Staff", "Fixed costs", STAFF - 5e3, "2027-04")], records=corrected.records)
    assert april.news == "Since the close of Mar 2027, the lifetime forecast is $5.00K lower."
    assert april.as_dict()["since_last"] == {
        "as_of_date": "2027-03-31",
        "budget_cash": close(-5e3),
        "total_cost": close(-5e3),
    }
    rows = two_runs(records=april.records, approve=True).as_dict()["history"]
    assert [(row["event"], row["as_of_date"], row["budget_cash"]) for row in rows] == [
        ("Approval", "2027-03-01", close(COMPANY_COST)),
        ("Close", "2027-03-31", close(COMPANY_COST + 3e4)),
        ("Close", "2027-04-30", close(COMPANY_COST + 2.5e4)),
        ("Approval", "2027-04-30", close(COMPANY_COST + 2.5e4)),
    ]


def test_the_history_has_cash_in_the_period_and_cost_over_the_whole_life():
    """The contract runs 61 days, and 31 are in the period."""
    paid = {"Main": MARCH_TO_APRIL | {"price": 0, "upfront": 1024 * 1464 * 2}}
    found = two_runs(contracts=paid, budget_end="2027-03-31").as_dict()
    cash = 1024 * 1464 * 2 + 176 * 744 * 3 + 61e4
    assert picked(found["history"][0], ("budget_cash", "total_cost")) == close(
        {"budget_cash": cash, "total_cost": cash + 176 * 720 * 3}
    )
    assert found["left"] == close(6e6 - cash)


@pytest.mark.parametrize("end", ["2027-02-28", "2027-04-30", "2027-12-31"])
@pytest.mark.parametrize("edit", [{"price": 1.5}, {"price": 6}, {"own": {"start_date": "2027-02-20"}}])
def test_approving_again_keeps_the_accruals_and_a_late_bill_releases_its_own(end, edit):
    """It is billed through March, and June is closed: that leaves 91 days."""
    first = serving([31, 28, 31], closed_through="2027-06", budget_end=end)
    again = serving(records=first.records, approve=True, budget_end=end, **edit)
    days = {"2027-02-28": (0, 0), "2027-04-30": (30, 0), "2027-12-31": (91, 61)}[end]
    assert each(first, "accrued") == [288 * days[0]] == each(again, "accrued")
    late = serving([None, None, None, 45], records=again.records, budget_end=end, **edit)
    assert each(late, "accrued") == [288 * days[1]]
    assert late.close.forecast.life.company.accrued == close(288 * 61)


def test_each_closed_month_is_accrued_at_the_price_that_was_approved_for_it():
    made = serving([31], closed_through="2027-02")
    for price, month in ((6, "2027-03"), (1.5, "2027-04")):
        made = serving(price=price, records=made.records, approve=True, own={"budget": 3e5, "approved": 3e5})
        made = serving(price=price, records=made.records, closed_through=month, own={"budget": 3e5})
    assert each(made, "accrued") == [96 * (28 * 3 + 31 * 6 + 30 * 1.5)]


@pytest.mark.parametrize(
    ("share", "edit", "later"), [(0.8, {}, 0.2 * 600 * 1464 * 2), (1, {"mfu": 0.25}, 600 * 1464 * 2), (1, {}, 0)]
)
def test_nothing_is_still_to_come_in_a_period_that_is_over(share, edit, later):
    bills = [("A", "Final run", CHARGE * share), ("A", "Final run", 600 * 720 * 2 * share, "2027-04")]
    made = two_runs(a=edit, records=two_runs(bills).records)
    expected = {"to_come": 0, "forecast": 600 * 1464 * 2 * share, "later_cost": later}
    assert picked(made.projects[0], expected) == close(expected)
    assert any(alert.startswith("A: Its forecast after the budget period is") for alert in made.alerts) == (share < 1)


def test_building_that_is_behind_takes_the_days_that_the_period_has_left():
    """A is 15.5 days behind, and the period ends 10 days after its run was due to."""
    made = two_runs([("A", "Final run", CHARGE / 2)], budget_end="2027-05-10")
    assert (made.projects[0]["to_come"], made.projects[0]["later_cost"]) == close((28_800 * 40, 28_800 * 5.5))


def test_work_that_slipped_is_not_counted_again_when_it_is_billed():
    bills = [("A", "Final run", CHARGE), ("A", "Final run", 0, "2027-04"), ("A", "Final run", 5e5, "2027-05")]
    found = two_runs(bills).as_dict()
    # The contract is over, so what May left is bought at 3 and not 2.
    dearer = (600 * 720 * 2 - 5e5) / 2
    assert (found["later_cost"], found["total_cost"]) == close((600 * 720 * 2 + dearer, COMPANY_COST + dearer))


@pytest.mark.parametrize("seed", range(20))
def test_the_open_months_cost_what_a_count_of_their_days_gives(seed):
    """A team has done some of January's work, and may change its cluster. The contract's last day varies."""
    pick = random.Random(seed)
    held, gpus, now = (pick.choice([200, 400, 600]) for _ in range(3))
    done, reused, post = pick.choice([7, 19, 31]), pick.choice([0, 0.5]), pick.choice([0, 0.2])
    contract_days, period_days = pick.randint(60, 300), pick.randint(150, 300)
    ends = {days: date(2026, 12, 31) + timedelta(days) for days in (contract_days, period_days)}
    inputs = {"start_date": "2027-01-01", "budget_end": ends[period_days], "idle_reused": reused}
    inputs["contracts"] = {"Main": {"gpus": held, "price": 2, "end": ends[contract_days]}}
    team = run("A", gpus, 120, "2027-01-01", post_training=post)
    bill = {"month": "2027-01", "request": "A", "line": "Final run", "amount": done * gpus * 48}
    others = [{"month": "2027-01", "line": line, "amount": 0} for line in ("Idle capacity", "Price differences")]
    first = on_one_chip([team], approve=True, actuals=[bill, *others], **inputs)
    found = on_one_chip([team | {"gpus": now}], records=first.records, **inputs).as_dict()

    left, costs = gpus * (120 * (1 + post) - done), []
    for day in range(31, 500):
        supplied, busy = held * (day < contract_days), min(max(left / now, 0), 1)
        covered, left = busy * min(now, supplied), left - now
        costs.append(24 * (2 * covered + 2 * (supplied - covered) * (1 - reused) + 3 * (busy * now - covered)))
    assert found["total_cost"] - bill["amount"] == close(sum(costs))
    assert found["forecast"] - bill["amount"] == close(sum(costs[: period_days - 31]))


def test_no_input_restates_a_closed_month_that_holds_the_budgets_end():
    made = serving(price=6, budget_end="2027-02-10", records=serving([31, 28], budget_end="2027-02-10").records)
    assert each(made, "to_come") == [-288 * 18] and each(made, "forecast") == [288 * 41]


@pytest.mark.parametrize("line", ["Fixed costs", "Other costs", "Serving", "API", "Final run", "Not split"])
def test_a_plain_amount_is_spent_under_any_line(line):
    staff = two_runs([("Staff", line, 30e4)]).projects[2]
    assert (staff["spent"], staff["accrued"], staff["forecast"]) == close((30e4, 0, 30e4 + STAFF))


@pytest.mark.parametrize("end", [{}, {"budget_end": "2027-12-31"}])
@pytest.mark.parametrize("months", [1, 2, 3, 8, 12])
def test_even_bills_for_a_plain_amount_are_on_budget(months, end):
    made = staff(12e5, [1e5] * months, **end)
    assert (each(made, "to_come"), each(made, "left"), made.problems) == ([(12 - months) * 1e5], [0], [])


def test_a_part_of_a_month_has_its_share_of_a_plain_amount():
    """Half of February, March, and a third of April: 11/6 of a month."""
    made = staff(11e5, start_date="2027-02-15", budget_end="2027-04-10")
    assert [row["cash"] for row in made.as_dict()["months"]] == close([3e5, 6e5, 2e5])


@pytest.mark.parametrize(
    ("amount", "bill", "monthly"),
    [(18e5, 1e5, 2e5), (9e5, 1e5, 5e4), (125e4, 11e4, 1e5), (5e5, 1e5, 0)],
    ids=["raised", "cut", "raised to cover an overspend", "cut below its cost"],
)
def test_a_changed_amount_falls_on_the_open_months(amount, bill, monthly):
    """It had 100K a month. Five months are billed, June is accrued, and six are open."""
    typed = staff(amount, records=staff(12e5, [bill] * 5, closed_through="2027-06").records)
    for made in (typed, typed.approved(), typed.approved().approved()):
        assert [made.projects[0][name] for name in ("spent", "accrued", "to_come")] == close(
            [5 * bill, 1e5, 6 * monthly]
        )
    assert [row["cash"] for row in made.as_dict()["months"][6:]] == close([monthly] * 6 if monthly else [])
    july = staff(amount, [None] * 5 + [1e5, monthly + 7e3], records=made.records, closed_through="2027-07")
    assert each(july, "forecast") == [5 * bill + 1e5 + 6 * monthly + 7e3]


@pytest.mark.parametrize(
    "dates", [{"budget_end": "2027-12-30"}, {"budget_end": "2028-03-31"}, {"start_date": "2027-01-02"}]
)
def test_new_dates_keep_a_plain_amounts_overspend(dates):
    year = {"budget_end": "2027-12-31"}
    moved = staff(12e5, records=staff(12e5, [13e4] * 6, **year).records, **year | dates)
    over = "Staff: Its forecast is $180K over its approval."
    assert (moved.problems, moved.approved().problems) == ([CHANGED, over], [over])
    assert each(moved, "forecast") == [6 * 13e4 + 6 * 1e5] == each(moved.approved(), "forecast")


def test_a_plain_amount_that_is_extended_after_its_end_has_what_it_did_not_spend():
    longer = staff(12e5, records=staff(12e5, [9e4] * 12).records, budget_end="2028-02-29")
    assert each(longer, "to_come") == [12e4] == each(longer.approved(), "to_come")


@pytest.mark.parametrize("amount", [125e4, 11e5])
def test_a_changed_amount_is_a_problem_from_the_first_close_until_it_is_approved(amount):
    assert staff(amount, records=staff(12e5).records).problems == []
    typed = staff(amount, records=staff(12e5, [13e4] * 6).records)
    assert (typed.problems, typed.approved().problems) == ([CHANGED], [])
    july = staff(amount, [None] * 6 + [13e4], records=typed.approved().records)
    assert each(july, "left") == [(amount - 78e4) / 6 - 13e4]


def test_a_new_plain_amount_accrues_nothing_for_months_that_are_closed():
    new = {"name": "Legal", "kind": "amount", "budget": 6e5}
    made = staff(12e5, records=staff(12e5, [1e5] * 6).records, others=[new], approve=True)
    assert each(made, "accrued") == [0, 0] and each(made, "to_come") == [6e5, 6e5]
    assert list(made.projects[1]["quarters"].values()) == close([0, 0, 3e5, 3e5])


def test_nor_does_a_new_api_before_or_after_it_is_approved():
    new = {"name": "Chat", "approach": "api", "api_bill": 1e5, "service_months": 12, **API}
    made = staff(12e5, records=staff(12e5, [1e5] * 6).records, others=[new])
    assert made.problems == [CHANGED.replace("Staff", "Chat")] and made.approved().problems == []
    for found in (made, made.approved()):
        assert each(found, "accrued") == [0, 0] and each(found, "to_come") == [6e5, 12e5 * 184 / 365]


@pytest.mark.parametrize("line", ["Other costs", "Not split", "API"])
def test_one_entry_accrues_no_other_month_for_a_new_request(line):
    new = {"name": "Chat", "approach": "api", "api_bill": 1e5, "service_months": 12, **API}
    bill = {"month": "2027-06", "request": "Chat", "line": line, "amount": 2000}
    made = staff(12e5, records=staff(12e5, [1e5] * 6).records, others=[new], actuals=[bill], approve=True)
    assert each(made, "forecast") == [12e5, 2000 + 12e5 * 184 / 365]


def test_a_request_that_was_approved_nothing_spends_what_it_is_then_given():
    made = two_runs(a={"approved": 1e6}, records=two_runs(a={"approved": 0}).records)
    assert made.projects[0]["forecast"] == close(1e6)


def test_an_approval_that_has_lost_its_funded_share_keeps_its_forecast():
    records = two_runs(AT_CHARGE).records
    rows = [row | {"share": math.nan} for row in records.requests]
    assert two_runs(records=records._replace(requests=rows)).as_dict()["forecast"] == close(COMPANY_COST)


def test_a_new_run_on_idle_hours_costs_the_company_nothing():
    year = {"start_date": "2027-03-01", "budget_end": "2027-04-30", "contracts": {"Main": MARCH_TO_APRIL}}
    old, new = run("A", 100, 61, "2027-03-01"), run("New", 500, 20, "2027-03-01")
    bill = {"month": "2027-03", "request": "A", "line": "Final run", "amount": MARCH_RUN}
    first = on_one_chip([old], approve=True, actuals=[bill], **year)
    found = on_one_chip([old, new], records=first.records, approve=True, **year).as_dict()
    assert (found["forecast"], found["projects"][1]["to_come"]) == close((1024 * 1464 * 2, 500 * 480 * 2))


def test_more_money_for_any_request_is_a_problem_until_it_is_approved():
    raised = serving(own={"budget": 2e5, "approved": 2e5}, records=serving([45]).records)
    assert (raised.problems, raised.approved().problems) == ([CHANGED.replace("Staff", "S")], [])


def test_a_dearer_request_can_be_approved_at_its_forecast():
    needed = 288 * 59 + 576 * 306
    made = serving(price=6, own={"budget": needed, "approved": needed}, records=serving([31, 28]).records, approve=True)
    assert (made.problems, made.projects[0]["left"]) == ([], 0)


def test_a_cut_does_not_make_a_run_that_is_under_way_any_cheaper():
    made = two_runs(a={"approved": 1e6}, records=two_runs(AT_CHARGE).records, approve=True)
    assert made.projects[0]["forecast"] == close(600 * 1464 * 2)
    assert made.problems == ["A: Its forecast is $757K over its approval."]


def slipped(days, post_training=0, differences=(), more=()):
    """600 GPUs lose January. Their contract ends when the work was due to, so a late day costs 3 an hour and not 2."""
    end = date(2027, 4, 30) if post_training else date(2027, 3, 31)
    rows = [(month, "A", "Final run", 28_800 * count) for month, count in enumerate(days, 1)]
    rows += [(month, "", "Idle capacity", 28_800 * 31 * (month == 1)) for month in range(1, len(days) + 1)]
    rows += [*((month, "", "Price differences", amount) for month, amount in differences), *more]
    return on_one_chip(
        [run("A", 600, 90, "2027-01-01", post_training=post_training)],
        start_date="2027-01-01",
        budget_end="2027-12-31",
        contracts={"Main": {"gpus": 600, "price": 2, "end": end}},
        approve=True,
        actuals=[
            {"month": f"2027-{month:02}", "request": name, "line": line, "amount": amount, "note": "Checked"}
            for month, name, line, amount in rows
        ],
    )


def test_late_hours_on_demand_need_their_price_difference():
    cost = 28_800 * 90 + 43_200 * 31
    assert (slipped([0, 28, 31]).as_dict()["forecast"], slipped([0, 28, 31]).problems) == (close(cost), [])
    (problem,) = slipped([0, 28, 31, 30]).problems
    assert problem.startswith("More or fewer hours were bought on demand") and "$432K" in problem
    made = slipped([0, 28, 31, 30], differences=[(4, 14_400 * 30)])
    assert (made.as_dict()["forecast"], made.problems) == (close(cost), [])
    assert slipped([0, 28, 31, 30], differences=[(month, 0) for month in range(1, 5)]).problems == []


@pytest.mark.parametrize("tokens", [0, 600 * 90 * 86_400 * 5e14 / 6e10])
def test_post_training_that_a_late_run_puts_back_is_no_saving(tokens):
    april = slipped([0, 28, 31, 30], 1 / 3, more=[(4, "A", "Post-training", 0)])
    more = [(5, "A", "Post-training", 28_800 * 10), (5, "A", "tokens", tokens)]
    may = slipped([0, 28, 31, 30, 1], 1 / 3, [(5, 14_400 * 11)], more)
    for made in (april, may):
        assert (made.as_dict()["forecast"], made.problems) == (close(28_800 * 120 + 43_200 * 31), [])


def test_a_teams_other_costs_are_no_gpu_hours():
    bills = [("A", "Final run", CHARGE - 4e5), ("A", "Other costs", 4e5), *AT_CHARGE[1:]]
    assert two_runs(bills).problems[0].startswith("GPU charges and idle capacity are $400K under")


def test_months_that_are_closed_after_the_budgets_end_are_in_the_lifetime_forecast():
    """April and May cost three times their plan, and June is accrued."""
    made = serving([31, 28, 31, 90, 93], budget_end="2027-03-31", closed_through="2027-06")
    found = made.as_dict()
    expected = {"budget_cash": 288 * 90, "total_cost": 288 * (365 + 2 * 61)}
    assert picked(found, expected) == picked(found["history"][-1], expected) == close(expected)
    assert (found["later_cost"], found["plan"]["whole_life"]["total_cost"]) == close((288 * (275 + 122), 288 * 365))
    assert made.position == (
        "In the budget period, which ended in Mar 2027, the company has spent $25.9K. Its forecast for the budget"
        " period is $25.9K, against a cap of $1.00M. The months since, through Jun 2027, cost $61.3K."
    )


def test_the_totals_are_the_forecast_and_the_plans_are_named_so():
    found = two_runs([*AT_CHARGE, ("Staff", "Fixed costs", 2e4)]).as_dict()
    assert (found["total_cost"], found["budget_cash"]) == close((COMPANY_COST + 2e4,) * 2)
    assert found["plan"]["budget_period"]["cash"] == close(COMPANY_COST)


def skipped(made):
    return [problem for problem in made.problems if "with no entry in" in problem]


@pytest.mark.parametrize(
    ("days", "months"),
    [([31, None, 31], 1), ([None, None, 31], 2), ([31, 0, 31], 0), ([None, None, 90], 0), ([20, 20, 20], 0)],
)
def test_a_skipped_bill_is_a_problem_if_it_would_pass_for_a_saving(days, months):
    said = f"S: It is under its budget for Serving, with no entry in {months} of the months."
    assert skipped(serving(days)) == [f"{said} Enter each month's cost, or 0."] * (months > 0)


def test_so_is_a_line_that_is_billed_later_than_the_others_or_a_plain_amounts():
    support = [{"month": f"2027-0{at}", "request": "S", "line": "Service costs", "amount": 1e3} for at in (1, 2, 3)]
    (problem,) = skipped(serving([31], own={"service_costs": 900}, more=support))
    assert "for Serving, with no entry in 2 of" in problem
    april = ("Staff", "Other costs", 30e4, "2027-04")
    assert skipped(two_runs([april]))[0].startswith("Staff: It is under its budget for a plain amount")
    assert skipped(two_runs([april, ("Staff", "API", 0)])) == []


@pytest.mark.parametrize("answer", [{"line": "Price differences"}, {"line": "Other costs", "note": "At real cost"}])
def test_an_overspend_that_looks_like_a_price_difference_needs_an_answer(answer):
    first = two_runs(JOURNALS["at real cost"])
    made = two_runs(records=first.records, actuals=[{"month": "2027-03", "amount": 0, **answer}])
    assert (doubts(first), doubts(made), made.as_dict()["forecast"]) == (1, 0, close(COMPANY_COST))
    assert "$131K of the teams' variances is taken as the price differences that were approved." in made.alerts


def test_approving_again_does_not_turn_an_overspend_into_progress():
    """At twice the GPUs the run would have ended in March, but 30 days of 600 are left."""
    first = two_runs([("A", "Final run", CHARGE + 5e4), ("", "Price differences", DIFFERENCE)])
    for approve in (False, True):
        made = two_runs(a={"gpus": 1200}, records=first.records, approve=approve)
        assert made.projects[0]["forecast"] == close(CHARGE + 5e4 + 600 * 720 * 2)


@pytest.mark.parametrize("line", ["Other costs", "Fixed costs", "Not split", "Final run"])
def test_a_stray_cost_adds_to_the_forecast_while_idle_hours_are_accrued(line):
    found = closed(*AS_PLANNED[:2], ("", line, 25_000))
    assert (found["no_request"]["accrued"], found["forecast"]) == close((MARCH_IDLE, 1024 * 1464 * 2 + 61e4 + 25_000))


@pytest.mark.parametrize(
    ("entries", "taken", "extra"),
    [
        ([("", "Final run", MARCH_RUN), *AS_PLANNED[1:]], "$149K", 0),
        # What is beyond A's accrual is too little to be the idle hours.
        ([("", "Not split", MARCH_RUN + 9e3), AS_PLANNED[1]], "$149K", 9e3),
        ([("", "Fixed costs", STAFF), AS_PLANNED[0]], "$305K", 0),
        ([("", "Not split", MARCH_RUN + STAFF + MARCH_IDLE + 4e3)], "$454K", 4e3),
        # Neither of these can be A's run.
        ([("", "Fixed costs", 5e4), AS_PLANNED[1]], "", 5e4),
        ([("", "Other costs", 5e4), AS_PLANNED[1]], "", 5e4),
        # Nor can a cost of March be A's bill for April.
        ([*AS_PLANNED, ("", "Not split", 5e4), ("Staff", "Fixed costs", STAFF, "2027-04")], "", 5e4),
    ],
)
def test_a_teams_bill_with_no_request_is_counted_once(entries, taken, extra):
    found = closed(*entries)
    assert found["forecast"] == close(1024 * 1464 * 2 + 61e4 + extra)
    assert [row["left"] for row in found["projects"]] == [0, 0]
    assert [each.split()[0] for each in found["problems"] if "with no request is taken" in each] == taken.split()


def under_contract(*entries, march=800, staff_months=(1, 2, 3), others=()):
    """1,000 GPUs at 2 an hour are owed for 2027. Core is approved 800, and Staff 1.2M. Three months are closed."""
    requests = [run("Core", 800, 365, "2027-01-01"), {"name": "Staff", "budget": 12e5, "kind": "amount"}, *others]
    bills = [(month, "Core", "Final run", gpus * GPU_MONTH[month]) for month, gpus in ((1, 800), (2, 800), (3, march))]
    bills += [(month, "Staff", "Not split", 1e5) for month in staff_months]
    fields = ("month", "request", "line", "amount")
    actuals = [dict(zip(fields, (f"2027-0{month}", *entry), strict=True)) for month, *entry in (*bills, *entries)]
    year = {"start_date": "2027-01-01", "budget_end": "2027-12-31"}
    contracts = {"Main": {"gpus": 1000, "price": 2, "start": "2027-01-01", "end": "2027-12-31"}}
    made = on_one_chip(requests, **year, contracts=contracts, approve=True, actuals=actuals)
    return made.as_dict()["forecast"], made.problems


GPU_MONTH, OWED = {1: 744 * 2, 2: 672 * 2, 3: 744 * 2}, 1000 * 8760 * 2 + 12e5


def idle(line, gpus=(200, 200, 200)):
    return [(month, "", line, count * GPU_MONTH[month]) for month, count in enumerate(gpus, 1) if count is not None]


@pytest.mark.parametrize("entries", [[], idle("Not split"), idle("Idle capacity", (200, 200))])
def test_hours_that_a_team_left_are_a_problem_until_idle_capacity_is_entered(entries):
    (problem,) = under_contract(*entries, march=500)[1]
    assert problem.startswith("GPU charges and idle capacity are $446K under their approval")
    assert under_contract(*idle("Idle capacity", (None, None, 500)), march=500) == (close(OWED), [])


def test_hours_on_another_chip_do_not_hide_them():
    other = run("Vision", 400, 365, "2027-01-01", gpu="2000 TFLOP/s", price=2)
    bills = [(month, "Vision", "Final run", 400 * cost) for month, cost in GPU_MONTH.items()]
    (problem,) = under_contract(*bills, march=500, others=[other])[1]
    assert "$446K under" in problem


@pytest.mark.parametrize(("march", "count"), [(751, 0), (749, 1)])
def test_charges_may_be_short_by_a_twentieth_of_a_months_contracts(march, count):
    assert len(under_contract(march=march)[1]) == count


def test_entries_for_every_month_settle_what_was_idle():
    assert under_contract(*idle("Idle capacity"), march=500) == (close(OWED - 300 * GPU_MONTH[3]), [])


@pytest.mark.parametrize(
    ("line", "amount", "said"),
    [
        ("Not split", 864e3, "$864K with no request may be idle capacity that is accrued."),
        ("Not split", 2e5, "$200K with no request may be idle capacity that is accrued."),
        ("Final run", 25e3, "$25.0K with no request may be idle capacity that is accrued."),
        ("Idle capacity", 864e3, "GPU charges and idle capacity are $566K over their approval"),
    ],
)
def test_spend_that_may_be_an_accrual_of_idle_capacity_is_a_problem(line, amount, said):
    """864K is the quarter's idle capacity."""
    (problem,) = under_contract((3, "", line, amount))[1]
    assert problem.startswith(said)
    assert under_contract((3, "", "Other costs", amount)) == (close(OWED + amount), [])


def test_so_it_is_no_longer_once_the_other_months_have_entries():
    assert under_contract((3, "", "Idle capacity", 864e3), *idle("Idle capacity", (0, 0))) == (close(OWED), [])


@pytest.mark.parametrize("staff_months", [(1, 2), ()])
def test_idle_capacity_as_it_was_accrued_is_no_teams_late_bill(staff_months):
    assert under_contract(*idle("Not split"), staff_months=staff_months) == (close(OWED), [])


def test_the_largest_overspend_is_named_first():
    found = closed(("A", "train_cost", MARCH_RUN + 2_000), ("staff", "fixed_cost", 40e4), AS_PLANNED[2])
    assert "Staff: Its forecast is $95.0K over its approval. Likewise, by less: A." in found["problems"]
