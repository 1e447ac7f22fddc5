"""Each rule of the close, against sums done by hand."""

from dataclasses import replace

import pytest

from chinchilla_xl.core import InputError, plan
from chinchilla_xl.core.plans.one import plan_for
from support.closing import as_budgeted, reforecast

DAILY, DAY_OF_TOKENS = 1000 * 24 * 3, 1000 * 86400 * 989e12 * 0.4 / (6 * 50e9)
# The run takes 100 days, to 12 May, and fixed costs are 10,000 a day.
RUN = {
    "budget": 12e6,
    "start_date": "2027-02-01",
    "approved_params": 50e9,
    "approved_tokens": 100 * DAY_OF_TOKENS,
    "gpus": 1000,
    "price": 3,
    "mfu": 0.4,
    "fixed_costs": 1e6,
}
SOLD = RUN | {"input_tokens": 7.3e12, "list_price_in": 1, "list_price_out": 1, "service_costs": 30_000}
DAYS = {"2027-02": 28, "2027-03": 31, "2027-04": 30, "2027-05": 31, "2027-06": 30, "2027-07": 31, "2027-08": 31}


def near(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-3)


def closed(rows, inputs=RUN, **dates):
    return plan(**inputs, **dates, approve=True, actuals=rows)


def ran(*days, pace=None, hours=False, **more):
    """The run's cost for these days of each month, and its tokens at this share of the planned pace."""
    return [
        {"month": month, "train_cost": count * DAILY, "fixed_cost": DAYS[month] * 1e4, **more}
        | ({"tokens": count * DAY_OF_TOKENS * pace} if pace else {})
        | ({"gpu_hours": count * 24_000} if hours else {})
        for month, count in zip(DAYS, days, strict=False)
    ]


def overspend(made):
    return made.forecast["forecast_cost"] - made.forecast["approved_cost"]


def only_problem(made):
    (problem,) = made.problems
    return problem


def test_an_approved_design_is_never_sized_again():
    inputs = {"budget": 20e6, "start_date": "2027-02-01", "fixed_costs": 1e6}
    before = plan(**inputs, approve=True)
    made = reforecast(before, inputs, budget=40e6, mfu=0.27 / 2)
    assert (made.result.design, made.inputs["gpus"]) == (before.result.design, before.inputs["gpus"])
    # The run takes twice as long, and fixed costs keep their pace.
    assert made.forecast["bridge"]["efficiency"] == near(20e6) and made.limited_by == "approval"


def test_rows_add_up_in_any_order_and_a_line_with_no_entry_is_accrued():
    rows = [("2027-03-09", "Final run", "2M"), ("2027-02", "train_cost", 2.1e6), ("2027-03-31", "final run", 232_000)]
    made = closed([dict(zip(("month", "line", "amount"), row, strict=True)) for row in rows])
    assert [row["total_cost"] for row in made.months[:2]] == near([2.38e6, 2.542e6])
    assert (made.forecast["spent_to_date"], made.forecast["accrued_to_date"]) == near((4.332e6, 590_000))
    assert [(row["month"], row["line"]) for row in made.forecast["accruals"]] == [
        ("2027-02-01", "fixed_cost"),
        ("2027-03-01", "fixed_cost"),
    ]
    assert made.results["total_cost"] == near(8.2e6 + 84_000) and made.problems == []


def test_a_zero_stops_an_accrual():
    made = closed([{"month": "2027-02", "train_cost": 28 * DAILY, "fixed_cost": 0}])
    assert made.forecast["accruals"] == [] and made.results["fixed_cost"] == near(720_000)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"not_split": 1.1 * 2_296_000}, (2_217_600, 308_000, 0)),
        ({"other_cost": 1.1 * 2_296_000}, (2_217_600, 308_000, 0)),
        ({"not_split": 300_000, "train_cost": 2e6}, (2e6, 300_000, 0)),
        ({"not_split": 5000, "train_cost": 2e6, "fixed_cost": 3e5}, (2e6, 3e5, 5000)),
    ],
)
def test_not_split_is_shared_among_the_lines_with_no_entry(row, expected):
    first = closed([{"month": "2027-02", **row}]).months[0]
    assert (first["train_cost"], first["fixed_cost"], first["other_cost"]) == near(expected)


def test_revenue_with_no_entry_is_none():
    approved = plan(**SOLD, approve=True)
    made = reforecast(approved, SOLD, [row for row in as_budgeted(approved, 6) if row["line"] != "revenue"])
    # It earns 10,000 a day, for the 81 days from 12 May to the end of July.
    assert made.results["revenue"] == near(7.3e6 - 810_000) and made.forecast["actuals"][5]["revenue"] == 0
    assert "Revenue to date is $0.00, which is $810K under its budget." in made.alerts


def test_a_held_launch_is_a_problem_until_the_inputs_have_it():
    approved = plan(**(inputs := SOLD | {"service_costs": 1e6, "budget": 1e8}), approve=True)
    rows = [row | {"amount": 0} if row["line"] == "serve_cost" else row for row in as_budgeted(approved, 5)]
    assert only_problem(reforecast(approved, inputs, rows)).startswith("The forecast has launched by Jun 2027")
    held = reforecast(approved, inputs, rows, launch_days=50)
    assert held.problems == [] and held.results["serve_cost"] == near(approved.results["serve_cost"])


def test_a_part_month_of_serving_is_no_saving():
    approved = plan(**(inputs := SOLD | {"service_costs": 1e6, "budget": 1e8}), approve=True)
    rows = as_budgeted(approved, 5)
    rows[-7]["amount"] *= 10 / 30
    assert "Jun 2027, which has under half of its budget for serving" in only_problem(
        reforecast(approved, inputs, rows)
    )


def test_a_bill_under_the_wrong_line_is_not_accrued_again_in_silence():
    # Experiments take the first 20 days, and the run the other 8.
    inputs, row = RUN | {"experiments": 0.2}, {"month": "2027-02", "train_cost": 28 * DAILY}
    assert "may be counted twice" in only_problem(closed([row], inputs))
    assert closed([row | {"experiments_cost": 0}], inputs).problems == []
    assert closed([row | {"train_cost": 9 * DAILY}], inputs).problems == []


def test_a_run_that_starts_early_needs_its_tokens():
    rows = [{"month": "2027-02", "experiments_cost": 20 * DAILY, "train_cost": 8 * DAILY}]
    inputs = RUN | {"experiments": 0.3, "budget": 2e7}
    assert only_problem(closed(rows, inputs)).startswith("The final run has a cost in Feb 2027 but no tokens")
    made = closed([rows[0] | {"tokens": 8 * DAY_OF_TOKENS, "note": "Experiments ended early"}], inputs)
    assert made.problems == [] and made.results["train_cost"] == near(100 * DAILY)


def test_serving_does_not_end_a_run():
    made = closed([*ran(28, pace=1), {"month": "2027-03", "train_cost": 31 * DAILY, "serve_cost": 500}], SOLD)
    assert made.forecast["run_share"] == near(0.28) and made.results["train_cost"] == near(131 * DAILY)
    assert made.problems[0].startswith("The final run has a cost in Mar 2027 but no tokens")


@pytest.mark.parametrize("measure", [{}, {"hours": True}, {"pace": 1}])
def test_money_not_yet_spent_on_the_run_is_a_delay(measure):
    made = closed(ran(18, 21, **measure))
    assert made.results["train_cost"] == near(100 * DAILY) and made.results["finish_date"] == "2027-06-01"
    assert made.forecast["bridge"] == near(dict.fromkeys(made.forecast["bridge"], 0) | {"schedule": 200_000})
    assert made.problems == []


def test_an_overspend_is_no_progress():
    made = closed(ran(28 * 1.2))
    assert made.results["finish_date"] == "2027-05-12" and made.forecast["bridge"]["spend_to_date"] == near(5.6 * DAILY)


def test_a_late_start_keeps_the_experiments_to_do():
    made = closed([{"month": "2027-02", "experiments_cost": 18 * DAILY}], RUN | {"experiments": 0.5})
    assert made.results["experiments_cost"] == near(50 * DAILY) and made.results["finish_date"] == "2027-07-11"


def test_experiments_that_are_unspent_once_the_run_has_begun_are_saved():
    rows = [{"month": "2027-02", "experiments_cost": 10 * DAILY, "train_cost": 18 * DAILY, "gpu_hours": 18 * 24_000}]
    made = closed([rows[0] | {"tokens": 18 * DAY_OF_TOKENS}], RUN | {"experiments": 0.2})
    assert made.results["experiments_cost"] == near(10 * DAILY) and made.results["finish_date"] == "2027-05-22"


def test_a_slow_run_keeps_its_finish_once_its_last_month_is_entered():
    inputs, days = RUN | {"deadline": "2027-08-05", "budget": 20e6}, [28, 31, 30, 31, 30, 31, 10.5]
    for months in (3, 6, 7):
        made = closed(ran(*days[:months], pace=100 / 191.5, hours=True), inputs)
        assert made.forecast["achieved_mfu"] == near(0.4 * 100 / 191.5)
        assert "The plan launches on 11 Aug 2027, which misses its deadline." in made.problems
        assert made.forecast["bridge"]["efficiency"] == near(91.5 * (DAILY + 1e4))


def test_a_run_ends_at_nearly_all_its_tokens_or_on_the_typed_day():
    assert closed(ran(28, 31, 30, 10.6, pace=1)).results["finish_date"] == "2027-05-11"
    short = ran(28, 31, 30, 9, pace=1)
    assert closed(short).results["finish_date"] == "2027-06-03"
    made = closed(short, trained_on="2027-05-10")
    assert made.results["finish_date"] == "2027-05-10" and made.results["train_cost"] == near(98 * DAILY)


@pytest.mark.parametrize("amount", [-5e5, 2e4])
def test_a_later_credit_or_charge_does_not_move_a_run_that_has_ended(amount):
    made = closed([*ran(28, 31, 30, 10.7), {"month": "2027-06", "train_cost": amount, "note": "Corrected"}])
    assert made.results["finish_date"] == "2027-05-11"


def test_only_what_is_still_to_go_takes_a_new_input():
    approved = closed(ran(28, 31))
    for change, cause, amount in (({"price": 3.3}, "price", 4.1 * DAILY), ({"mfu": 0.2}, "efficiency", 41 * 82_000)):
        bridge = reforecast(approved, RUN, **change).forecast["bridge"]
        assert bridge == near(dict.fromkeys(bridge, 0) | {cause: amount})
    bridge = reforecast(approved, RUN, launch_days=30, fixed_costs=2e6).forecast["bridge"]
    assert (bridge["schedule"], bridge["other_inputs"], bridge["spend_to_date"]) == near((600_000, 410_000, 0))


def test_payments_change_no_forecast():
    rows = ran(28, 31)
    made = closed([*rows, {"month": "2027-03", "paid": 2_296_000}])
    assert made.results == closed(rows).results and made.forecast["unpaid_to_date"] == near(31 * 82_000)
    assert closed(rows).forecast["unpaid_to_date"] is None


def test_the_last_closed_month_can_be_typed():
    made = closed(ran(28, 3), closed_through="2027-02")
    assert made.results["total_cost"] == near(8.2e6) and made.forecast["closed_date"] == "2027-02-28"
    assert made.problems == [] and any("still open hold 2 of the journal's entries" in each for each in made.alerts)


def test_a_closed_month_that_holds_the_budgets_end_is_split_as_approved():
    inputs = RUN | {"budget_end": "2027-05-05"}
    made = closed([*ran(28, 31, 30), {"month": "2027-05", "not_split": 1.1 * 11 * 82_000}], inputs)
    assert made.results["budget_cash"] == near((89 + 1.1 * 5) * 82_000)
    moved = reforecast(made, inputs, budget_end="2027-05-20")
    assert moved.results["budget_cash"] == near((89 + 1.1 * 11 * 20 / 31) * 82_000)


def scaled(rows, factor, *lines):
    return [row | {line: row[line] * factor for line in lines} for row in rows]


FAR = "is under half or over twice its budget"
DOUBTFUL = {
    "thousands": (scaled(ran(28), 1e-3, "train_cost", "fixed_cost"), FAR),
    "one line in thousands": (scaled(ran(28), 1e-3, "fixed_cost"), "a tiny part of its budget"),
    "the ledger's sign": (scaled(ran(28), -1, "train_cost", "fixed_cost"), FAR),
    "revenue as a credit": (ran(28, revenue=-5000), "is negative"),
    "a quarter in advance": (ran(89), FAR),
    "a small line in advance": (scaled(ran(28), 3, "fixed_cost"), "over twice its budget for any month"),
    "a last month under budget": (ran(28, 31, 30, 9), "was due to end in May 2027 and is under budget"),
    "paid a month late": (ran(0, 28), FAR),
    "a skipped month": (ran(28, 31)[1:], "No cost is entered for Feb 2027"),
    "running totals": (ran(28, 31, pace=1)[:1] + scaled(ran(28, 31, pace=1)[1:], 59 / 31, "tokens"), "running total"),
    "tokens in billions": (scaled(ran(28, pace=1), 1e-9, "tokens"), "Enter the month's own in full"),
    "a run that stopped": ([*ran(28, 31, 30, 9), {"month": "2027-06", "fixed_cost": 0.75}], "did nothing in Jun 2027"),
}


@pytest.mark.parametrize("case", DOUBTFUL)
def test_a_doubtful_month_is_a_problem_until_it_has_a_note(case):
    rows, words = DOUBTFUL[case]
    inputs = RUN | {"budget": 1e8}
    assert any(words in problem for problem in closed(rows, inputs).problems)
    for note, is_explained in (("Shared as budgeted", False), ("Checked", True)):
        notes = [{"month": month, "line": "paid", "amount": 0, "note": note} for month in DAYS]
        assert (closed(rows + notes, inputs).problems == []) == is_explained


def entry(month, line, amount=5e6):
    return [*ran(28), {"month": month, "line": line, "amount": amount, "note": "Checked"}]


@pytest.mark.parametrize(
    ("rows", "dates", "words"),
    [
        (entry("2027-02", "GPUs"), {}, "an unknown line in 1 of its entries"),
        (entry("2027-01-20", "Final run"), {}, "dates 1 of its entries outside the plan's 60 months from Feb 2027"),
        (entry("2032-02", "Final run"), {}, "outside the plan's"),
        (ran(28, hours=True) + ran(28, 31)[1:], {}, "a cost in Mar 2027 but no hours"),
        (ran(28, 31, 30, 11, 20, note="Slow"), {}, "a cost in Jun 2027, after it had spent its budget"),
        (scaled(ran(28, pace=1, hours=True), 0.1, "gpu_hours"), {}, "a training efficiency of 400.0%"),
        (ran(28), {"trained_on": "2027-03-05"}, "5 Mar 2027, is not in a closed month"),
    ],
)
def test_problems_that_no_note_answers(rows, dates, words):
    assert words in only_problem(closed(rows, **dates))


def test_every_problem_is_listed():
    made = closed([*ran(0, 0, 1), {"month": "2027-04", "line": "?", "amount": 1}], RUN | {"deadline": "2027-06-01"})
    assert len(made.problems) == 3 and made.as_dict()["problems"] == made.problems == made.alerts[:3]
    assert made.problems[1].endswith("Earlier months like it: 2.")


def test_an_approval_must_add_up():
    brief = closed([]).brief
    approval = brief.records.approval
    edited = approval._replace(months={**approval.months, "fixed_cost": approval.months["fixed_cost"] * 1.5})
    made = plan_for(replace(brief, records=brief.records._replace(approval=edited)))
    assert only_problem(made).startswith("The approval's totals are $500K from the sum of its months")
    assert sum(made.forecast["bridge"].values()) == near(0)


def test_a_payment_that_is_added_to_a_closed_month_needs_a_new_approval():
    terms = {"contract_gpus": 10, "contract_price": 0, "contract_upfront": 365_000, "contract_end": "2028-01-31"}
    made = reforecast(closed(ran(28)), RUN, **terms)
    assert only_problem(made).startswith("A contract's up-front payment has changed")
    assert made.months[0]["cash"] == near(28 * 82_000)
    again = made.approved()
    assert again.problems == [] and again.months[0]["cash"] == near(28 * 82_000 + 365_000 - 28_000)


def test_an_api_can_be_approved_with_no_budget():
    inputs = {"approach": "api", "start_date": "2027-02-01", "api_bill": 365_000, "api_price_in": 1, "api_price_out": 4}
    made = closed([{"month": "2027-02", "api_cost": 400_000}], inputs)
    assert made.forecast["bridge"]["spend_to_date"] == near(400_000 - 28 * 12_000) and made.problems == []
    assert (made.forecast["contingency_left"], made.forecast["run_share"]) == (None, None)


@pytest.mark.parametrize(
    ("rows", "changes", "words"),
    [
        ([{"line": "Serving", "amount": 1}], {}, "needs a date"),
        ([{"month": "soon", "train_cost": 1}], {}, "'soon' is not a date"),
        ([{"month": "2027-02", "train_cost": "lots"}], {}, "The actuals for '2027-02': train_cost"),
        ([{"month": "2027-02", "train_cots": 1}], {}, "the nearest is train_cost"),
        ([{"month": "2027-02", "train_cost": "€5M"}], {}, "EUR"),
        ([], {"currency": "EUR"}, "currency cannot change"),
        (ran(28), {"start_date": "2027-02-15"}, "start_date cannot change"),
        (ran(28), {"approach": "adapt", "open_params": 8e9, "tuning_tokens": 1e10}, "approach cannot change"),
        ([], {"closed_through": "2026-12"}, "one of the 60 from Feb 2027"),
    ],
)
def test_refusals(rows, changes, words):
    with pytest.raises(InputError, match=words):
        reforecast(closed([]), RUN, rows, **changes)


@pytest.mark.parametrize("given", [{"actuals": ran(28)}, {"closed_through": "2027-02"}])
def test_actuals_need_an_approval(given):
    with pytest.raises(InputError, match="approve it first"):
        plan(**RUN, **given)


def test_a_new_api_price_moves_an_approved_plans_cost_and_not_its_demand():
    inputs = {"approach": "api", "start_date": "2027-02-01", "api_bill": 1e5, "api_price_in": 1, "api_price_out": 4}
    made = plan(**inputs, approve=True)
    # Half of each request's price is for its 1,000 tokens in, so halving that price takes a quarter off 24 bills.
    for change in (-6e5, 0):
        made = reforecast(made, inputs, api_price_in=0.5)
        bridge = made.as_dict()["bridge"]
        assert (made.result.total_cost, bridge["price"], bridge["demand"]) == pytest.approx((1.8e6, change, 0), abs=1)
        made = made.approved()


def test_the_approved_ask_is_the_limit_until_the_budget_is_raised():
    # The plan spends 8.2M of a budget of 12M, so it asks for 10M.
    inputs = RUN | {"contingency": 0.18}
    approved = plan(**inputs, approve=True)

    def overspent(extra, **changes):
        return reforecast(approved, inputs, ran(28, other_cost=extra), **changes)

    assert (overspent(1e6).forecast["contingency_left"], overspent(1e6).problems) == (near(0.8e6), [])
    assert (
        only_problem(overspent(2e6)) == "The plan is over budget by $200K: its limit is $10.0M, with any contingency."
    )
    assert overspent(2e6).months[-1]["budget_left"] == near(-2e5)
    assert [overspent(2e6, budget=each).forecast["contingency_left"] for each in (11e6, 12.2e6)] == near([-2e5, 2e6])
    # Approving again asks for the new spend with its contingency, up to the budget.
    assert overspent(2e6).approved().forecast["contingency_left"] == near(1.8e6)


def test_the_advice_gives_the_value_lost_since_the_approval():
    inputs = SOLD | {"discount_rate": 0, "list_price_in": 3}
    made = reforecast(plan(**inputs, approve=True), inputs, ran(28), list_price_in=2)
    assert made.advice.endswith("Its value has fallen by $7.30M since the approval.")
    assert "Lifetime revenue is $14.6M, $7.30M under the approval." in made.position


def test_no_risk_or_scenario_moves_work_that_has_ended():
    inputs = SOLD | {"budget": 20e6, "experiments": 0.2, "post_training": 0.1, "launch_days": 5}
    scenarios = {"Slow": {"mfu": 0.2, "experiments": 1, "launch_days": 60}}

    def after(months):
        rows = as_budgeted(plan(**inputs), months)
        made = plan(**inputs, scenarios=scenarios, approve=True, actuals=rows)
        return made, {risk["name"] for risk in made.risks if risk["value_at_risk"] or risk["longest_delay"]}

    # Experiments end on day 20, and the launch is on day 135.
    assert {"experiments", "mfu", "launch"} <= after(0)[1]
    assert {"experiments", "mfu", "launch"} & after(1)[1] == {"mfu", "launch"}
    launched, risks = after(5)
    assert not {"experiments", "mfu", "launch"} & risks
    (slow,) = launched.scenarios
    assert (slow["launch_date"], slow["total_cost"]) == ("2027-06-16", near(launched.results["total_cost"]))


def test_a_late_invoice_for_staff_leaves_the_price_of_gpus_its_cause():
    approved = plan(**RUN, approve=True)
    rows = [{"month": "2027-02", "train_cost": 28 * DAILY * 1.1, "fixed_cost": 0}]
    bridge = reforecast(approved, RUN, rows, price=3.3).forecast["bridge"]
    assert (bridge["price"], bridge["spend_to_date"]) == near((100 * DAILY * 0.1, -280_000))


def test_a_scenario_cannot_launch_in_a_closed_month():
    inputs = SOLD | {"budget": 20e6, "launch_days": 60}
    rows = as_budgeted(plan(**inputs), 5)
    made = plan(**inputs, scenarios={"At once": {"launch_days": 0}}, approve=True, actuals=rows)
    (sooner,) = made.scenarios
    assert (sooner["launch_date"], sooner["revenue"]) == ("2027-07-01", near(7.3e6))


def test_after_approving_again_the_change_is_from_the_earlier_approval():
    again = reforecast(plan(**RUN, approve=True), RUN, price=3.3).approved()
    assert again.news.startswith("Since the earlier approval, the lifetime forecast is $720K higher.")


HELD = RUN | {"contract_gpus": 1000, "contract_price": 3, "contract_end": "2027-05-31", "budget": 13e6}


@pytest.mark.parametrize(("reused", "idle_days"), [(0, 10), (0.25, 7.5)])
def test_a_late_start_on_a_contract_accrues_its_idle_days(reused, idle_days):
    made = closed(ran(18), HELD | {"idle_reused": reused})
    assert [(row["line"], row["amount"]) for row in made.forecast["accruals"]] == [
        ("idle_cost", near(idle_days * DAILY))
    ]
    # The contract has 20 days to spare, so only the fixed costs of ten days' delay are new.
    assert overspend(made) == near(100_000) and made.problems == []
    assert made.approved().months[0]["idle_cost"] == near(idle_days * DAILY)


def test_a_contract_that_is_billed_evenly_has_no_idle_capacity():
    made = closed(ran(365 / 12, 365 / 12), HELD)
    assert made.forecast["accruals"] == [] and made.problems == []


def test_a_small_credit_on_a_contract_is_no_idle_capacity():
    credit = {"month": "2027-02", "line": "Final run", "amount": -50_000}
    assert overspend(closed([*ran(28, pace=1), credit], HELD)) == near(-50_000)


LATE = [*ran(18, 31, 30), {"month": "2027-05", "train_cost": 21 * DAILY, "fixed_cost": 210_000}]
REVERSED = [{"month": "2027-02", "line": "Final run", "amount": amount} for amount in (7e5, -7e5)]
ONE_BILL = [{"month": "2027-02", "train_cost": 18 * DAILY, "not_split": 10 * DAILY + 280_000}]


@pytest.mark.parametrize(
    "rows",
    [LATE, ONE_BILL],
)
def test_ten_days_delay_on_a_contract_costs_only_its_fixed_costs(rows):
    made = closed(rows, HELD)
    assert overspend(made) == near(100_000) and made.problems == []


@pytest.mark.parametrize(
    ("rows", "approved", "changes"),
    [
        (ran(18), {"contract_gpus": 500}, {}),
        ([*ran(18), *REVERSED], {}, {}),
        (ran(18), {}, {"contract_start": "2027-02-11"}),
        (ran(28, 31, 30), {"contract_end": "2027-03-31"}, {"contract_end": "2027-12-31", "budget": 30e6}),
    ],
)
def test_idle_capacity_that_cannot_be_worked_out_is_asked_for(rows, approved, changes):
    made, noted = plan(**HELD | approved, approve=True), [row | {"note": "Checked"} for row in rows]
    assert "does not reconcile" in only_problem(reforecast(made, HELD | approved, noted, **changes))
    idle = [{"month": row["month"], "line": "Idle capacity", "amount": 0} for row in rows]
    assert reforecast(made, HELD | approved, [*noted, *idle], **changes).problems == []


def test_a_late_bill_takes_the_place_of_idle_capacity_that_was_approved():
    made = reforecast(closed(ran(18), HELD).approved(), HELD, ran(25))
    assert made.months[0]["idle_cost"] == near(3 * DAILY)


def test_idle_hours_on_one_chip_pay_for_no_overspend_on_another():
    contracts = {
        "Train": {"gpus": 1000, "price": 3, "end": "2027-12-31"},
        "Serve": {"gpu": "B200", "gpus": 256, "price": 4, "end": "2029-12-31"},
    }
    inputs = SOLD | {"serve_gpu": "B200", "input_tokens": 1e14, "budget": 90e6, "contracts": contracts}
    approved = plan(**inputs, approve=True)
    rows = [*as_budgeted(approved, 4), {"month": "2027-06", "line": "Serving", "amount": 1.1e6, "note": "Checked"}]
    assert "does not reconcile" in only_problem(reforecast(approved, inputs, rows))


def test_a_large_credit_on_a_contract_is_not_accrued_again():
    credit = {"month": "2027-02", "line": "Final run", "amount": -500_000}
    assert overspend(closed([*ran(28, pace=1), credit], HELD)) == near(-500_000)


@pytest.mark.parametrize("share", [0.5, 1.3])
def test_serving_inside_a_contract_changes_no_total(share):
    inputs = SOLD | HELD | {"contract_end": "2027-12-31", "input_tokens": 2e14, "budget": 90e6}
    approved = plan(**inputs, approve=True)
    rows = [row for row in as_budgeted(approved, 5) if row["line"] != "idle_cost"]
    served = [row | {"amount": row["amount"] * share} if row["line"] == "serve_cost" else row for row in rows]
    assert overspend(reforecast(approved, inputs, served)) == near(0)


def test_a_note_on_a_small_bill_does_not_answer_for_the_contracts():
    fee = {"month": "2027-02", "line": "Not split", "amount": 500, "note": "Bank fee"}
    assert only_problem(closed([*ran(18), fee], HELD)).startswith("Compute in Feb 2027 does not reconcile with")


def test_a_contract_that_has_become_cheaper_is_not_doubted():
    rows = ran(28 * 0.8, pace=1.25, idle_cost=0)
    assert reforecast(plan(**HELD, approve=True), HELD, rows, contract_price=2.4).problems == []


def test_compute_under_the_contracts_cost_is_a_problem():
    assert only_problem(closed(ran(18, idle_cost=0), HELD)).startswith("Compute in Feb 2027 does not reconcile with")
    assert closed(ran(18, idle_cost=10 * DAILY), HELD).problems == []


def test_a_shorter_life_needs_its_depreciation_in_the_journal():
    # It is written off over 120 days, and then over 89.
    owned = HELD | {"contract_price": 0, "contract_upfront": 120 * DAILY, "budget": 20e6}
    made = closed(ran(28), owned)
    shorter = reforecast(made, owned, contract_end="2027-04-30")
    assert only_problem(shorter.approved()).startswith("Compute in Feb 2027 does not reconcile with")
    corrected = reforecast(made, owned, ran(28 * 120 / 89, pace=89 / 120), contract_end="2027-04-30").approved()
    assert corrected.problems == [] and corrected.months[0]["cash"] == near(120 * DAILY + 280_000)
    assert corrected.brief.records.approval.figures["budget_cash"] == near(corrected.results["budget_cash"])


# Post-training takes 40 days, from 12 May to 21 June.
TUNED = RUN | {"post_training": 0.4, "fixed_costs": 1.4e6, "budget": 20e6}


def tuned(*days):
    """The run on plan, and then post-training for these days of May and later months."""
    rows = ran(28, 31, 30, 11, *[0] * (len(days) - 1))
    return rows[:3] + [row | {"post_training_cost": count * DAILY} for row, count in zip(rows[3:], days, strict=True)]


@pytest.mark.parametrize("days", [(5,), (5, 30), (5, 30, 5)])
def test_post_training_that_is_not_done_is_a_delay(days):
    made = closed(tuned(*days), TUNED)
    assert made.results["launch_date"] == "2027-07-06" and made.results["post_training_cost"] == near(40 * DAILY)
    assert made.approved().results["launch_date"] == "2027-07-06"
    if len(days) < 3:
        assert overspend(made) == near(150_000)
        assert made.forecast["bridge"]["schedule"] == pytest.approx(150_000)


def test_post_training_that_is_paused_is_still_to_do():
    assert closed(tuned(20, 0), TUNED).results["launch_date"] == "2027-07-21"


def test_post_training_is_due_once_an_early_run_has_ended():
    made = closed(ran(28, 31, 14, post_training_cost=0), TUNED, trained_on="2027-04-15")
    assert made.results["post_training_cost"] == near(40 * DAILY) and made.results["launch_date"] == "2027-06-10"


def test_a_later_credit_does_not_undo_post_training():
    assert closed(tuned(20, 20, -6, 0.01), TUNED).results["launch_date"] == "2027-06-21"


@pytest.mark.parametrize("note", ["", "Shared as budgeted"])
@pytest.mark.parametrize(("days", "launch"), [(20, "2027-06-21"), (12, "2027-06-29")])
def test_a_shared_bill_shows_post_training_as_its_own_line_would(note, days, launch):
    line = "post_training_cost" if note else "not_split"
    rows = [*ran(28, 31, 30, 11), {"month": "2027-05", "line": line, "amount": days * DAILY, "note": note}]
    assert closed(rows, TUNED).results["launch_date"] == launch


def test_post_training_with_an_unfinished_run_is_a_problem():
    rows = [*ran(28, 31, 20), {"month": "2027-04", "post_training_cost": 10 * DAILY}]
    assert only_problem(closed(rows, TUNED)).startswith("Post-training has a cost in Apr 2027, but the final run is")
    made = closed(rows, TUNED, trained_on="2027-04-21")
    assert made.problems == [] and made.results["post_training_cost"] == near(40 * DAILY)


def test_experiments_are_over_once_the_run_has_tokens():
    """They were to take 50 days, and took 20."""
    rows = [ran(8, pace=1)[0] | {"experiments_cost": 20 * DAILY}]
    made = closed(rows, RUN | {"experiments": 0.5, "budget": 20e6})
    assert (made.results["experiments_cost"], made.results["launch_date"]) == (near(20 * DAILY), "2027-06-01")


@pytest.mark.parametrize(
    ("staff", "note", "is_doubted"), [(0, "", True), (280_000, "", False), (0, "All of it", False)]
)
def test_a_gpu_bill_under_not_split_does_not_pass_for_staff_too(staff, note, is_doubted):
    made = closed([{"month": "2027-02", "line": "Not split", "amount": 28 * DAILY + staff, "note": note}])
    assert ["about its budget for compute alone" in problem for problem in made.problems] == [True] * is_doubted


def test_post_training_that_is_posted_and_reversed_is_still_to_do():
    reversal = [{"month": "2027-05", "line": "Post-training", "amount": amount} for amount in (2e6, -2e6)]
    assert closed([*tuned(5), *reversal], TUNED).results["launch_date"] == "2027-07-06"


def test_a_lower_price_hides_no_late_post_training_under_contract():
    inputs = TUNED | HELD | {"contract_end": "2027-12-31", "fixed_costs": 1.4e6, "budget": 40e6}
    assert reforecast(plan(**inputs, approve=True), inputs, tuned(14), price=2).results["launch_date"] == "2027-06-27"


def test_a_lower_price_does_not_make_post_training_late():
    cheaper = reforecast(closed(tuned(20), TUNED), TUNED, tuned(20 * 0.85), price=2.55)
    assert cheaper.results["launch_date"] == "2027-06-21"


def test_post_training_that_keeps_to_a_new_approval_is_not_doubted():
    again = closed(tuned(5), TUNED).approved()
    assert reforecast(again, TUNED, tuned(5, 30)).problems == []


@pytest.mark.parametrize(("share", "changes"), [(0.85, {}), (1, {"demand_start": "2027-10-01"})])
def test_demand_that_is_booked_is_never_forecast_again_in_silence(share, changes):
    inputs = SOLD | TUNED
    approved = plan(**inputs, approve=True)
    rows = [
        row | {"amount": row["amount"] * (share if row["line"] == "post_training_cost" else 1), "note": "Checked"}
        for row in as_budgeted(approved, 8)
    ]
    assert "but the forecast has not launched by then" in only_problem(reforecast(approved, inputs, rows, **changes))


def test_post_training_a_little_under_budget_is_a_saving():
    made = closed(tuned(19, 19), TUNED)
    assert made.results["launch_date"] == "2027-06-21" and made.results["post_training_cost"] == near(38 * DAILY)


def test_post_training_a_little_under_budget_in_its_first_month_is_not_late():
    assert closed(tuned(19), TUNED).results["launch_date"] == "2027-06-21"


def test_post_training_that_ended_early_is_asked_about():
    made = closed(tuned(20, 12), TUNED)
    assert only_problem(made).startswith("Post-training was due to end by the close of Jun 2027")
    assert "on the inputs to 0.320." in made.problems[0] and reforecast(made, TUNED, post_training=0.33).problems == []
    ended = reforecast(made, TUNED, post_training=0.32)
    assert ended.results["launch_date"] == "2027-06-13" and ended.problems == []


def test_no_note_explains_serving_while_the_run_is_unfinished():
    approved = plan(**SOLD, approve=True)
    credit = {"month": "2027-04", "line": "Final run", "amount": -150_000}
    fee = {"month": "2027-07", "line": "Other costs", "amount": 1000, "note": "Legal fee"}
    made = reforecast(approved, SOLD, [*as_budgeted(approved, 6), credit, fee])
    assert any("the forecast has not launched by then" in problem for problem in made.problems)
    ended = reforecast(approved, SOLD, [*as_budgeted(approved, 6), credit, fee], trained_on="2027-05-12")
    assert ended.problems == [] and ended.results["total_cost"] == near(approved.results["total_cost"] - 149_000)


def test_a_lower_price_needs_hours_to_tell_it_from_a_delay():
    bills = [{"month": "2027-02", "train_cost": 28 * 60_000, "fixed_cost": 280_000}]
    made = reforecast(plan(**RUN, approve=True), RUN, bills, price=2.5)
    assert only_problem(made).startswith("The final run is under budget in Feb 2027, and the price is under")
    timed = reforecast(made, RUN, [bills[0] | {"gpu_hours": 28 * 24_000}], price=2.5)
    assert timed.problems == [] and timed.results["total_cost"] == near(7e6)


def test_a_launch_that_is_missed_in_its_own_month_is_a_problem():
    approved = plan(**SOLD, approve=True)
    rows = [row for row in as_budgeted(approved, 4) if row["line"] not in ("serve_cost", "revenue")]
    made = reforecast(approved, SOLD, [*rows, {"month": "2027-05", "line": "Serving", "amount": 0}])
    assert only_problem(made).startswith("The forecast has launched by May 2027")


def test_bills_that_are_rounded_do_not_miss_a_deadline():
    inputs = RUN | {"deadline": "2027-05-12"}
    assert closed(ran(28 - 1e-5), inputs).problems == []
    assert "misses its deadline" in only_problem(closed(ran(27), inputs))


def test_the_approved_ask_outlasts_a_change_of_period():
    inputs = RUN | {"contingency": 0.18, "budget_end": "2028-01-31"}
    made = reforecast(plan(**inputs, approve=True), inputs, ran(28, other_cost=2e6), budget_end="2028-01-30")
    assert made.forecast["contingency_left"] == near(-2e5)


def test_the_risk_in_experiments_is_in_those_that_are_left():
    # They take 50 days, of which 28 are done.
    made = closed([{"month": "2027-02", "experiments_cost": 28 * DAILY}], RUN | {"experiments": 0.5, "budget": 20e6})
    (risk,) = (row for row in made.risks if row["name"] == "experiments")
    assert risk["extra_cost"] == pytest.approx((risk["high_factor"] - 1) * 22 * (DAILY + 1e6 / 150), abs=0.01)


def test_a_scenario_does_not_move_demand_that_has_begun():
    approved = plan(**SOLD, approve=True)
    later = {"Later": {"demand_start": "2027-10-01"}}
    made = plan(**SOLD, approve=True, actuals=as_budgeted(approved, 6), scenarios=later)
    assert made.scenarios[-1]["revenue"] == near(approved.results["revenue"])


def test_a_forecast_that_falls_back_from_the_last_bill_is_an_alert():
    inputs = {"approach": "api", "start_date": "2027-02-01", "api_bill": 365_000, "api_price_in": 1, "api_price_out": 4}
    made = closed([{"month": "2027-02", "api_cost": 28 * 12_000 * 1.6}], inputs)
    assert any(each.startswith("API was at 160% of its budget in Feb 2027, but") for each in made.alerts)
    assert not any("of its budget in" in each for each in reforecast(made, inputs, api_bill=365_000 * 1.5).alerts)


def test_an_efficiency_that_the_journal_overrides_is_an_alert():
    made = closed(ran(28, pace=0.5, hours=True))
    assert not any("is not used" in each for each in made.alerts)
    assert any(
        each.startswith("The training efficiency of 30% is not") for each in reforecast(made, RUN, mfu=0.3).alerts
    )


def test_a_plan_does_not_pay_back_before_it_earns():
    # A week's training, and then a million a day.
    made = plan(**SOLD | {"approved_tokens": 7 * DAY_OF_TOKENS, "fixed_costs": 0, "list_price_in": 100})
    assert made.results["payback_date"] == made.results["launch_date"] == "2027-02-08"


def test_the_likely_cost_of_serving_leaves_closed_months_as_they_are():
    approved = plan(**SOLD, approve=True)
    made = reforecast(approved, SOLD, as_budgeted(approved, 12)).results
    booked = sum(row["serve_cost"] for row in approved.months[:12])
    assert made["serve_cost_high"] == near(booked + 3 * (made["serve_cost"] - booked))
