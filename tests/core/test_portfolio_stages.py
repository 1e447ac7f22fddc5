"""A team's final run and its post-training in a close, counted in days of its cluster."""

import random
from collections import Counter
from datetime import date, timedelta

import pytest

from chinchilla_xl.core import portfolio
from support.portfolios import on_one_chip, run

# 100 GPUs at 2 an hour. The run is January to March, and post-training is April to June.
DAY, RUN, POST = 4_800, "Final run", "Post-training"
TEAM = run("A", 100, 90, "2027-01-01", post_training=91 / 90)
YEAR = {"start_date": "2027-01-01", "budget_end": "2027-12-31", "price": 2}


def bills(line, days, first=1):
    return [
        {"month": f"2027-{month:02}", "request": "A", "line": line, "amount": DAY * count}
        for month, count in enumerate(days, first)
    ]


def trained(month):
    return [{"month": f"2027-{month:02}", "request": "A", "line": "tokens", "amount": TEAM["tokens"]}]


def closed(actuals, team=TEAM, **inputs):
    return on_one_chip([team], **YEAR | inputs, approve=True, actuals=actuals)


def days(made, *names):
    return [round(made.projects[0][name] / DAY, 5) for name in names]


ON_PLAN = bills(RUN, [31, 28, 31])
CHEAPER = YEAR | {"price": 1.6}
CHEAP_RUN = bills(RUN, [31 * 0.8, 28 * 0.8])


@pytest.mark.parametrize(
    ("actuals", "forecast"),
    [
        (bills(RUN, [31, 28, 31, 30, 31]) + trained(5), 151 + 91),
        (bills(RUN, [31, 28, 31, 30, 31]), 151 + 91),
        (bills(RUN, [31, 28, 31, 20]) + bills(POST, [10], 4) + trained(4), 110 + 91),
        (ON_PLAN + bills(POST, [45], 4) + trained(3), 90 + 45 + 61),
    ],
)
def test_an_overspend_is_no_progress(actuals, forecast):
    made = closed(actuals)
    assert days(made, "forecast") == [forecast] and "over its approval" in made.problems[0]


@pytest.mark.parametrize("tokens", [[], trained(3)])
@pytest.mark.parametrize("approve", [False, True])
def test_a_new_price_moves_only_the_post_training_that_is_left(tokens, approve):
    records = closed(ON_PLAN + bills(POST, [30, 21], 4) + tokens).records
    cheaper = on_one_chip([TEAM], **YEAR | {"price": 1}, records=records, approve=approve)
    reopened = on_one_chip([TEAM], **YEAR | {"price": 1}, records=cheaper.records)
    assert days(reopened, "spent", "to_come") == [141, 40 / 2]


@pytest.mark.parametrize("tokens", [[], trained(3)])
def test_post_training_with_no_bill_is_accrued(tokens):
    made = closed(ON_PLAN + bills(POST, [30], 4) + tokens, closed_through="2027-05")
    assert days(made, "accrued", "to_come") == [31, 30]


@pytest.mark.parametrize("line", [POST, "Not split"])
def test_a_cheap_run_stays_a_saving_through_post_training(line):
    made = closed(bills(RUN, [20, 20, 20]) + trained(3) + bills(line, [30, 31, 30], 4))
    assert days(made, "accrued", "to_come", "forecast") == [0, 0, 60 + 91]


def test_building_that_is_short_under_not_split_is_behind_once():
    made = closed(bills("Not split", [31, 28, 31, 20]))
    assert days(made, "accrued", "to_come", "forecast") == [0, 71, 181]


def test_a_late_run_accrues_no_post_training():
    made = closed(bills(RUN, [0, 0, 31, 30, 29]), budget_end="2027-06-30")
    assert days(made, "accrued", "to_come", "later_cost") == [0, 30, 61]


def test_a_dear_run_under_not_split_is_an_overspend():
    """Only May's bill could hold any post-training."""
    made = closed(bills("Not split", [31, 28, 31, 30, 31]) + trained(5))
    assert days(made, "to_come") == [91 - 31] and "over its approval" in made.problems[0]


def test_no_tokens_after_the_run_do_not_lengthen_it():
    actuals = bills("Not split", [20, 20, 20, 30, 31, 30]) + trained(3) + bills("tokens", [0, 0, 0], 4)
    assert days(closed(actuals), "forecast") == [60 + 91]


@pytest.mark.parametrize("line", [RUN, "Not split"])
def test_a_late_run_that_is_approved_at_a_new_price_keeps_its_days(line):
    """It has done 30 days by April, and does 60 more at 3 an hour. May has one day for post-training."""
    dearer = YEAR | {"price": 3}
    records = on_one_chip([TEAM], **dearer, records=closed(bills(line, [10] * 3)).records, approve=True).records
    actuals = bills(line, [45, 45], 4) + bills(POST if line == RUN else line, [1.5], 5) + trained(5)
    assert days(on_one_chip([TEAM], **dearer, records=records, actuals=actuals), "forecast") == [30 + 1.5 * (60 + 91)]


@pytest.mark.parametrize("seed", range(12))
def test_each_close_after_the_run_knows_the_whole_cost_however_it_is_booked(seed):
    """The team starts late, and its run takes more or fewer days. The days are counted one by one."""
    pick = random.Random(seed)
    start, length = date(2027, 1, 1) + timedelta(pick.choice([0, 20, 45])), pick.choice([90, 90, 70, 105])
    worked = Counter(((start + timedelta(day)).month, RUN if day < length else POST) for day in range(length + 91))
    ended = max(month for month, line in worked if line == RUN)
    actuals = bills(RUN, [0]) + trained(ended)
    for month in range(1, max(month for month, _ in worked) + 1):
        # Nothing tells the stages apart in the run's last month, unless it took its planned days.
        is_named = pick.random() < 0.5 or (month == ended and length != 90)
        for line in (RUN, POST):
            actuals += bills(line if is_named else "Not split", [worked[month, line]], month)
        if month >= ended:
            assert days(closed(actuals), "accrued", "forecast") == [0, length + 91]


def tokens_of(days):
    return [entry | {"amount": entry["amount"] / DAY / 90 * TEAM["tokens"]} for entry in bills("tokens", days)]


@pytest.mark.parametrize("line", [RUN, "Not split"])
@pytest.mark.parametrize("approve", [False, True])
@pytest.mark.parametrize(
    ("billed", "done", "to_come"),
    [
        pytest.param([31, 28], [31, 28], 31, id="on plan"),
        pytest.param([31, 28], [20, 20], 50, id="slow"),
        pytest.param([31, 10], [31, 28], 49, id="part of an invoice"),
        pytest.param([20, 20], [20, 20], 50, id="late"),
        pytest.param([31, 28, 31, 30], [20] * 4, 10, id="slow, and past its planned end"),
        pytest.param([31, 28], [31, 57], 31, id="a running total"),
    ],
)
def test_a_run_is_no_further_on_than_its_tokens_or_its_cost(line, approve, billed, done, to_come):
    records = closed(bills(line, billed) + tokens_of(done)).records
    records = on_one_chip([TEAM], **YEAR, records=records, approve=approve).records
    assert days(on_one_chip([TEAM], **YEAR, records=records), "spent", "to_come") == [sum(billed), to_come + 91]


@pytest.mark.parametrize("price", [2, 1, 3])
def test_a_month_that_is_accrued_is_progress_too(price):
    records = closed(bills(RUN, [31]) + tokens_of([31]), closed_through="2027-02").records
    records = on_one_chip([TEAM], **YEAR | {"price": price}, records=records, approve=True).records
    made = on_one_chip([TEAM], **YEAR | {"price": price}, records=records)
    assert days(made, "accrued", "to_come") == [28, (31 + 91) * price / 2]


def test_tokens_that_come_before_their_invoice_are_no_saving():
    assert days(closed(bills(RUN, [31]) + tokens_of([31, 28]), closed_through="2027-02"), "forecast") == [90 + 91]


def test_a_run_that_stops_just_short_is_followed_by_its_post_training():
    made = closed(bills("Not split", [31, 28, 31, 30, 31, 30]) + tokens_of([31, 28, 30]))
    assert days(made, "to_come") == [1]


def test_a_stalled_runs_bills_are_no_post_training():
    made = closed(bills("Not split", [31, 28, 31, 30, 31]) + tokens_of([20, 20, 20, 0, 0]))
    assert days(made, "spent", "to_come") == [151, 30 + 91]


@pytest.mark.parametrize("line", [RUN, "Not split"])
@pytest.mark.parametrize("approve", [False, True])
@pytest.mark.parametrize("paid", [0.8, 1])
def test_tokens_on_plan_at_a_lower_price_leave_only_the_planned_days(line, approve, paid):
    """The price fell by a fifth, before the closed months or after them."""
    records = closed(bills(line, [31 * paid, 28 * paid]) + tokens_of([31, 28])).records
    records = on_one_chip([TEAM], **CHEAPER, records=records, approve=approve).records
    assert days(on_one_chip([TEAM], **CHEAPER, records=records), "to_come") == [(31 + 91) * 8 / 10]


@pytest.mark.parametrize(
    ("actuals", "unspent"),
    [
        (CHEAP_RUN, "$56.6K"),
        (bills("Not split", [31 * 0.8, 28 * 0.8]), "$56.6K"),
        (bills(RUN, [31, 28 * 0.8]), "$26.9K"),
        (bills(RUN, [31, 15]), "$56.6K"),
        (ON_PLAN + trained(3) + bills(POST, [30 * 0.8], 4), "$28.8K"),
    ],
)
def test_building_that_may_be_cheaper_or_late_needs_a_note_in_the_last_month(actuals, unspent):
    """A fifth of 59 days is $56.6K, of 28 days $26.9K, and of 30 days $28.8K."""

    def problems(rows, inputs=CHEAPER):
        return on_one_chip([TEAM], **inputs, records=closed(rows).records).problems

    (problem,) = problems(actuals)
    assert problem.startswith(f"A: {unspent} that it has not spent on building counts as late")
    assert problems([actuals[0] | {"note": "Late"}, *actuals[1:]]) == [problem]
    assert problems([*actuals[:-1], actuals[-1] | {"note": "Late"}]) == problems(actuals, YEAR) == []


@pytest.mark.parametrize("actuals", [bills(RUN, [31, 28]), CHEAP_RUN + tokens_of([31, 28])])
def test_a_lower_price_is_no_doubt_with_full_bills_or_with_tokens(actuals):
    assert on_one_chip([TEAM], **CHEAPER, records=closed(actuals).records).problems == []


@pytest.mark.parametrize("paid", [0.8, 1])
@pytest.mark.parametrize("pace", [0.7, 1])
def test_tokens_that_come_after_a_lower_price_is_approved_set_the_progress(paid, pace):
    records = closed(bills(RUN, [31 * paid, 28 * paid])).records
    records = on_one_chip([TEAM], **CHEAPER, records=records, approve=True).records
    made = on_one_chip([TEAM], **CHEAPER, records=records, actuals=tokens_of([31 * pace, 28 * pace]))
    assert days(made, "to_come") == pytest.approx([(181 - 59 * pace) * 0.8])


@pytest.mark.parametrize(("paid", "pace", "inputs"), [(0.8, 1, CHEAPER), (1, 0.75, YEAR)])
def test_approving_again_leaves_an_accrued_month_as_planned(paid, pace, inputs):
    """March is accrued, and counts as its 31 days."""
    rows = bills(RUN, [31 * paid, 28 * paid]) + tokens_of([31 * pace, 28 * pace])
    records = closed(rows, closed_through="2027-03").records
    for _ in range(3):
        made = on_one_chip([TEAM], **inputs, records=records)
        assert days(made, "to_come") == pytest.approx([(181 - 31 - 59 * pace) * inputs["price"] / 2])
        records = on_one_chip([TEAM], **inputs, records=records, approve=True).records


@pytest.mark.parametrize("seed", range(20))
def test_approving_again_never_moves_the_forecast(seed):
    pick = random.Random(seed)
    team, inputs = TEAM | {"experiments": pick.choice([0, 0.5])}, YEAR | {"price": pick.choice([1.6, 2, 2.4])}
    paid, pace = pick.choice([0.8, 1, 1.2]), pick.choice([0.02, 0.7, 1, 1.2])
    rows = bills(RUN, [31 * paid, 28 * paid]) + pick.choice([[], *[tokens_of([31 * pace, 28 * pace])] * 3])
    records, forecasts = closed(rows, team, closed_through=pick.choice(["2027-02", "2027-03"])).records, []
    for _ in range(3):
        forecasts += days(on_one_chip([team], **inputs, records=records), "forecast")
        records = on_one_chip([team], **inputs, records=records, approve=True).records
    assert forecasts == pytest.approx([forecasts[0]] * 3)


def test_a_slow_runs_last_month_is_not_all_post_training():
    made = closed(bills("Not split", [31, 28, 31, 30, 31]) + tokens_of([15, 15, 15, 20, 25]))
    assert days(made, "to_come") == [91 - (31 - 25)]


@pytest.mark.parametrize("last", range(3, 7))
def test_staff_in_the_same_bills_take_nothing_from_post_training(last):
    team = TEAM | {"fixed_costs": 181 * DAY}
    made = closed(bills("Not split", [62, 56, 62, 60, 62, 60][:last]) + tokens_of([31, 28, 31]), team)
    assert (days(made, "forecast"), made.problems) == ([2 * 181], [])


def test_tokens_that_skip_a_month_are_a_problem():
    said = "A: Its run is unfinished, and has no tokens in 1 of its months. Enter each month's own, or 0."
    assert said in closed(bills(RUN, [31, 28]) + tokens_of([31])).problems
    assert closed(bills(RUN, [31, 28]) + tokens_of([31, 28])).problems == []


def test_fewer_experiments_take_nothing_from_the_work_that_is_done():
    team = run("A", 100, 90, "2027-01-01", experiments=59 / 90)
    records = closed(bills("Experiments", [31]), team).records
    assert days(on_one_chip([team | {"experiments": 31 / 90}], **YEAR, records=records), "to_come") == [90]


@pytest.mark.parametrize("journal", [bills(RUN, [30, 31, 30], 4), bills("Not split", [30, 31, 30], 4)])
@pytest.mark.parametrize("staff", [[], bills("Fixed costs", [0, 0, 0], 4)])
def test_a_new_requests_run_is_as_far_on_as_its_bills(journal, staff):
    """It runs for 240 days from April, and its staff cost as much again."""
    old = {"name": "Old", "kind": "amount", "budget": 12e6}
    records = portfolio([old], budget=1e8, **YEAR, approve=True, closed_through="2027-06").records
    new = run("A", 100, 240, "2027-04-01", fixed_costs=240 * DAY)
    made = on_one_chip([new, old], **YEAR, records=records, actuals=journal + staff, approve=True)
    assert days(made, "accrued", "to_come", "later_cost") == [0, 2 * (240 - 91), 0]
