"""Bills that are shared as budgeted, against the days that the cluster worked."""

import random
from collections import Counter
from datetime import date, timedelta

import pytest

from chinchilla_xl.core import plan
from support.closing import STAGED, STAGED_DAY, shared_as_budgeted

START = date(2027, 2, 1)
CONTRACT = {"gpus": 1200, "price": 3, "start": "2027-02-01", "end": "2028-01-31"}
WITH_IDLE = STAGED | {"contracts": {"Main": CONTRACT}, "budget": 90e6}


@pytest.mark.parametrize("seed", range(24))
def test_days_that_are_lost_delay_the_launch_and_are_paid_for_once(seed):
    """Experiments take 40 days, the run 100 and post-training 30. Some days are lost before the run ends."""
    pick = random.Random(seed)
    stop, lost = pick.randint(0, 130), pick.choice([0, 5, 12])
    worked = [day + lost * (day >= stop) for day in range(170)]
    months = [f"{START + timedelta(day):%Y-%m}" for day in worked]
    bills, tokens = Counter(months), Counter(months[40:140] if pick.random() < 0.5 else [])
    is_imported, rows = pick.random() < 0.5, []
    for month, days in bills.items():
        bill = [{"month": month, "line": "Not split", "amount": days * STAGED_DAY}]
        rows += shared_as_budgeted(month, days * STAGED_DAY, pick.choice(["", ". Late"])) if is_imported else bill
        if tokens[month]:
            rows.append({"month": month, "line": "tokens", "amount": tokens[month] / 100 * STAGED["approved_tokens"]})
        made = plan(**STAGED, approve=True, actuals=rows)
        assert made.results["total_cost"] == pytest.approx(170 * STAGED_DAY, abs=1)
        if month < months[-1]:
            late = sum(f"{START + timedelta(day):%Y-%m}" <= month for day in range(stop, stop + lost))
            # Tokens put a run's days at the start of its last month, so they do not show a pause in that month.
            if not (tokens and month == months[139]):
                assert made.results["launch_date"] == str(START + timedelta(170 + late))
                again = made.approved()
                assert again.results["launch_date"] == made.results["launch_date"]
                assert set(again.problems) <= set(made.problems)


def entry(month, line, days, note=""):
    return {"month": f"2027-{month:02}", "line": line, "amount": days * STAGED_DAY, "note": note}


def tokens_of(month, days):
    return entry(month, "tokens", 0) | {"amount": days / 100 * STAGED["approved_tokens"]}


def imported(days, first=2, inputs=STAGED):
    bills = [(f"2027-{month:02}", count * STAGED_DAY) for month, count in enumerate(days, first)]
    return [row for month, amount in bills for row in shared_as_budgeted(month, amount, inputs=inputs)]


def outcome(rows, inputs=STAGED):
    made = plan(**inputs, approve=True, actuals=rows)
    return round(made.results["total_cost"] / STAGED_DAY, 5), made.results["launch_date"], made.problems


@pytest.mark.parametrize("days", [0, 0.7])
@pytest.mark.parametrize(
    ("month", "line"), [(2, "Experiments"), (3, "Experiments"), (4, "Final run"), (6, "Post-training")]
)
def test_a_further_invoice_adds_only_itself(month, line, days):
    rows = [*imported([28, 31, 30, 31, 30][: month - 1]), entry(month, line, days)]
    assert outcome(rows) == (170 + days, "2027-07-21", [])


@pytest.mark.parametrize("later", [imported([31, 30], 3), [entry(3, "Not split", 31), entry(4, "Not split", 30)]])
def test_shared_bills_first_pay_for_experiments_that_were_entered_short(later):
    assert outcome([entry(2, "Experiments", 16), *later]) == (170, "2027-08-02", [])


def test_experiments_under_not_split_are_not_paid_for_again_by_the_next_bill():
    rows = [entry(month, "Not split", days) for month, days in ((2, 28), (3, 12), (4, 30))]
    assert outcome([*rows, entry(3, "Final run", 19)]) == (170, "2027-07-21", [])


@pytest.mark.parametrize("last", [6, 7])
def test_bills_on_budget_keep_the_launch_when_the_hourly_rate_changes(last):
    """Until June the cluster costs 4 an hour and not 3, which is 40 days' money more."""
    contract = {"gpus": 1000, "price": 4, "start": "2027-02-01", "end": "2027-05-31"}
    inputs = STAGED | {"contracts": {"Main": contract}, "budget": 60e6}
    days = [28 * 4 / 3, 31 * 4 / 3, 40, 31 * 4 / 3, 30, 20][: last - 1]
    assert outcome(imported(days, inputs=inputs), inputs) == (210, "2027-07-21", [])


def test_a_share_for_serving_is_no_sign_of_a_launch():
    inputs = STAGED | {"input_tokens": 4e13, "output_tokens": 1e13, "budget": 90e6}
    assert outcome(imported([16, 31, 30, 31, 30, 31], inputs=inputs), inputs)[1:] == ("2027-08-02", [])


@pytest.mark.parametrize(("month", "staff"), [(3, 0), (4, 0), (4, 0.1)])
def test_a_small_entry_that_takes_a_line_out_of_not_split_needs_a_note_and_loses_no_work(month, staff):
    inputs = STAGED | {"fixed_costs": 170 * staff * STAGED_DAY}
    rows = [entry(each, "Not split", count * (1 + staff)) for each, count in ((2, 28), (3, 31), (4, 30))]
    (problem,) = outcome([*rows, entry(month, "Final run", 0.7)], inputs)[2]
    assert "goes only to the lines with no entry" in problem
    noted = outcome([*rows, entry(month, "Final run", 0.7, "Checked")], inputs)
    assert noted == (round(170 * (1 + staff) + 0.7, 5), "2027-07-21", [])


def test_a_zero_beside_not_split_changes_no_work():
    rows = [entry(month, "Not split", days) for month, days in enumerate([16, 31, 30, 31, 30], 2)]
    assert outcome([*rows, entry(6, "Experiments", 0)]) == outcome(rows) == (170, "2027-08-02", [])


@pytest.mark.parametrize("later", [[30, 31, 30], [30, 31, 30, 20]])
def test_experiments_that_ended_cheaply_take_nothing_from_later_bills(later):
    rows = [entry(2, "Experiments", 18), entry(3, "Experiments", 12), entry(3, "Final run", 19)]
    assert outcome(rows + imported(later, 4)) == (160, "2027-07-21", [])


@pytest.mark.parametrize(("true_up", "launch"), [(0, "2027-08-02"), (0.1, "2027-08-01")])
def test_idle_capacity_in_earlier_bills_does_not_hide_an_outage(true_up, launch):
    """The contract has a fifth more GPUs than the cluster, and the run loses 12 days in May.

    An entry for idle capacity frees only its own amount of a bill, which here moves the launch back over midnight.
    """
    may = [entry(5, "Final run", 19), entry(5, "Idle capacity", 31 * 1.2 - 19)]
    rows = imported([28 * 1.2, 31 * 1.2, 30 * 1.2], inputs=WITH_IDLE)
    assert outcome([*rows, *may, entry(2, "Idle capacity", true_up)], WITH_IDLE)[1:] == (launch, [])


@pytest.mark.parametrize(("lost", "launch"), [(7, "2027-07-28"), (12, "2027-08-02")])
def test_an_outage_that_is_moved_from_the_run_to_idle_capacity_delays_the_launch(lost, launch):
    rows = imported([days * 1.2 for days in (28, 31, 30, 31)], inputs=WITH_IDLE)
    rows += [entry(5, "Final run", -lost), entry(5, "Idle capacity", lost)]
    assert outcome(rows, WITH_IDLE)[1:] == (launch, [])


def test_storage_that_is_moved_from_the_run_to_other_costs_is_no_outage():
    rows = imported([28 * 1.2, 31 * 1.2, 30 * 1.2, 31 + 5], inputs=WITH_IDLE)
    rows += [entry(5, "Idle capacity", 31 * 0.2), entry(5, "Final run", -5), entry(5, "Other costs", 5)]
    assert outcome(rows, WITH_IDLE)[1:] == ("2027-07-21", [])


@pytest.mark.parametrize(("month", "days"), [(2, [27]), (3, [16, 15])])
def test_a_trial_run_does_not_quietly_write_off_the_experiments(month, days):
    rows = [entry(each, "Experiments", count) for each, count in enumerate(days, 2)]
    rows += [entry(month, "Final run", 1), tokens_of(month, 1)]
    (problem,) = outcome(rows)[2]
    assert "the unspent budget for experiments counts as saved" in problem
    cost, _, problems = outcome([*rows, entry(month, "Final run", 0, "Experiments are over")])
    assert (cost, problems) == (sum(days) + 100 + 30, [])


def test_a_trial_run_stays_a_problem_when_the_next_month_closes():
    rows = [entry(2, "Experiments", 27), entry(2, "Final run", 1), tokens_of(2, 1), entry(3, "Experiments", 31, "Paid")]
    (problem,) = outcome(rows, STAGED | {"experiments": 1, "budget": 90e6})[2]
    assert problem.startswith("The final run has begun in Feb 2027")


@pytest.mark.parametrize("april", [imported([30], 4), [entry(4, "Not split", 30)]])
def test_a_trial_run_stays_a_problem_under_a_shared_bill(april):
    """Experiments start late, so April is theirs though its budget is the run's."""
    rows = [entry(2, "Experiments", 0, "Late"), entry(3, "Experiments", 2), entry(3, "Final run", 1), tokens_of(3, 1)]
    problems = outcome([*rows, *april, tokens_of(4, 0)])[2]
    assert any(problem.startswith("The final run has begun in Mar 2027") for problem in problems)


def test_a_small_early_charge_to_the_run_does_not_end_the_experiments():
    assert outcome([*imported([28, 31, 30]), entry(2, "Final run", 0.1, "Storage")]) == (170.1, "2027-07-21", [])


def test_an_extra_cost_beside_a_late_start_is_no_progress():
    assert outcome([entry(2, "Experiments", 20), entry(2, "Other costs", 3)]) == (173, "2027-07-29", [])


def test_not_split_beside_a_line_that_is_on_budget_is_no_progress():
    rows = [entry(2, "Experiments", 20), entry(3, "Experiments", 12), entry(3, "Final run", 19)]
    assert outcome([*rows, entry(3, "Not split", 3)])[0] == outcome(rows)[0] + 3


@pytest.mark.parametrize(
    ("named", "rest", "launch", "is_doubted"),
    [
        (27, 1, "2027-07-21", False),
        (15, 13, "2027-07-21", True),
        (13, 15, "2027-07-21", True),
        (20, 3, "2027-07-26", True),
        (2, 12, "2027-08-04", True),
    ],
)
def test_the_rest_of_a_bill_under_not_split_is_paid_for_once(named, rest, launch, is_doubted):
    """February was to have 28 days of experiments."""
    cost, day, problems = outcome([entry(2, "Experiments", named), entry(2, "Not split", rest)])
    assert (cost, day) == (170, launch)
    assert any(problem.startswith("Not split in Feb 2027 goes only") for problem in problems) == is_doubted
    assert outcome([entry(2, "Experiments", named), entry(2, "Not split", rest, "Untagged")]) == (170, launch, [])


def test_an_early_run_is_doubted_only_until_a_month_shows_that_it_goes_on():
    inputs = STAGED | {"experiments": 1, "budget": 90e6}
    rows = [entry(2, "Experiments", 13), entry(2, "Final run", 15), tokens_of(2, 15)]
    assert len(outcome(rows, inputs)[2]) == 1
    march = [entry(3, "Experiments", 0), entry(3, "Final run", 31), tokens_of(3, 31)]
    assert outcome(rows + march, inputs) == (13 + 100 + 30, "2027-06-24", [])
