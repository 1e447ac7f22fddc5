"""Approval and the re-forecast, against sums done by hand and a day-by-day simulation."""

import random
from datetime import date

import numpy as np
import pytest

from chinchilla_xl.core import InputError, plan
from chinchilla_xl.core.plans.brief import read_brief
from chinchilla_xl.core.plans.one import plan_for
from support import CONTRACT_EXAMPLE, SERVED, WORKED_EXAMPLE, close, oracle, random_plans
from support.answers import DESIGN

EXAMPLE = SERVED | WORKED_EXAMPLE | {"gpus": 1024}
PARAMS, TOKENS, SERVING = 7.99117762e10, 4.99974575e12, 4_965_296.39
RUN = (16e6 - SERVING) / 2
DAILY = 1024 * 24 * 2.95
# Experiments take 76.1 days, and the final run as many again.
LAUNCH = 2 * RUN / DAILY


def reforecast(actuals, base=EXAMPLE, **changes):
    return plan_for(read_brief(base | changes, actuals=actuals, approval=plan(**base, approve=True).brief.approval))


def as_budgeted(months, base=EXAMPLE):
    return [{"month": row["start"], "other_cost": row["cash"]} for row in plan(**base).months[:months]]


def test_an_approved_design_is_never_sized_again():
    made = reforecast([], mfu=0.3, budget=3e7, gpus=None)
    assert (*made.result.design, made.inputs["gpus"]) == close(
        (PARAMS, TOKENS, 1024), 1e-8
    ) and made.limited_by == "approval"
    assert made.forecast["forecast_cost"] == made.result.total_cost == close(18e6 + 2 * RUN * 0.2, 1e-8)
    assert made.finish_date == date(2027, 8, 2) and made.forecast["approved_cost"] == close(18e6)
    assert made.forecast["bridge"]["efficiency"] == close(2 * RUN * 0.2, 1e-7)


def test_overspent_experiments_use_the_contingency_and_more():
    fixed = [2e6 * days / LAUNCH for days in (28, 31, 30)]
    rows = [
        {"month": f"2027-0{2 + at}", "experiments_cost": (RUN + 6e6) / 3, "other_cost": fixed[at]} for at in range(3)
    ]
    rows[2]["train_cost"] = 89 * DAILY - RUN
    made = reforecast(rows)
    assert (made.forecast["forecast_cost"], made.forecast["contingency_left"]) == close((24e6, -4e6), 1e-7)
    assert made.result.experiments_cost == close(RUN + 6e6, 1e-7) and made.result.overspend == pytest.approx(0, abs=0.1)
    assert made.alerts[0].startswith("The plan is over budget by $4.00M")
    assert made.forecast["actuals"][0]["experiments_cost_variance"] == close((RUN + 6e6) / 3 - 28 * DAILY, 1e-7)


def test_cash_as_budgeted_changes_nothing():
    made, before = reforecast(as_budgeted(5, CONTRACT_EXAMPLE), CONTRACT_EXAMPLE), plan(**CONTRACT_EXAMPLE)
    names = ("total_cost", "budget_cash", "train_cost", "serve_cost", "npv", "finish_date")
    assert {name: made.results[name] for name in names} == close({name: before.results[name] for name in names})
    assert made.forecast["contingency_left"] == 2.25e6 and max(map(abs, made.forecast["bridge"].values())) < 0.1


def test_the_rest_of_the_run_goes_at_the_rate_achieved():
    rows = as_budgeted(4)
    rows[2] |= {"gpu_hours": 3e5, "tokens": 0.6e12}
    rows[3] |= {"gpu_hours": 7e5, "tokens": 1.4e12}
    made = reforecast(rows, mfu=0.5)
    hours_left = (TOKENS - 2e12) / 2e12 * 1e6
    launch = 120 + hours_left / 1024 / 24
    assert made.forecast["achieved_mfu"] == close(6 * PARAMS * 2e12 / (1e6 * 3600 * 989e12), 1e-8)
    remaining = hours_left * 2.95 + 2e6 * (launch - 120) / launch + SERVING
    assert made.forecast["forecast_cost"] == close(120 * (DAILY + 2e6 / LAUNCH) + remaining, 1e-7)
    assert made.finish_date == (np.datetime64("2027-02-01") + int(launch)).item()
    assert [row["total_cost"] for row in (made.alternatives[0], made.options["sizes"][3])] == close(
        [made.result.total_cost] * 2
    )
    assert made.alternatives[0]["finish_date"] == made.quotes[0]["finish_date"] == made.results["finish_date"]


def test_the_bridge_moves_only_what_is_still_to_go():
    rows = as_budgeted(12, CONTRACT_EXAMPLE)
    rows[0]["other_cost"] += 5e5
    steps = [{"price": 3.5}, {"utilisation": 0.5}, {"users": 5e5}, {"service_costs": 2e5}]
    changes, left = {}, []
    for step in ({}, *steps):
        changes |= step
        left.append(oracle.simulate(oracle.inputs(CONTRACT_EXAMPLE | changes), *DESIGN).cash[365:].sum())
    made = reforecast(rows, CONTRACT_EXAMPLE, **changes)
    assert list(made.forecast["bridge"].values()) == close([*np.diff(left), 5e5], 1e-5)
    assert made.forecast["forecast_cost"] == close(41_082_679 + 5e5 + left[-1], 1e-6)
    assert made.forecast["contingency_left"] == 2.25e6 and made.result.budget_cash == close(41_582_679, 1e-7)


def test_the_bridge_and_the_periods_add_up():
    for seed in range(25):
        pick, base = random.Random(seed), random_plans.business(seed)
        rows = [
            row | {"other_cost": row["other_cost"] * pick.uniform(0.5, 2), "serve_cost": 10}
            for row in as_budgeted(pick.randint(0, 9), base)
        ]
        made = reforecast(rows, base, price=base["price"] * 1.2, utilisation=0.4, experiments=1.5, growth=0.01)
        found, near = made.forecast, {"rel": 1e-9, "abs": 0.5}
        assert found["approved_cost"] + sum(found["bridge"].values()) == close(found["forecast_cost"], 1e-12)
        assert sum(row["forecast"] for row in found["uses"]) == pytest.approx(found["forecast_cost"], **near)
        assert sum(row["cash"] for row in made.quarters) == pytest.approx(found["forecast_cost"], **near)
        assert [row["cash"] for row in made.months[: len(rows)]] == pytest.approx(
            [row["other_cost"] + 10 for row in rows], **near
        )


def test_a_missing_month_is_never_zero():
    made = reforecast([row for at, row in enumerate(as_budgeted(4)) if at != 1])
    assert made.forecast["forecast_cost"] == close(18e6, 1e-8) and "no cash for Mar 2027" in made.alerts[0]
    assert made.forecast["actuals"][1]["cash"] is None


def test_reported_revenue_replaces_the_plans():
    rows = as_budgeted(9, CONTRACT_EXAMPLE)
    rows[8]["revenue"] = 0
    october = oracle.simulate(oracle.inputs(CONTRACT_EXAMPLE), *DESIGN).revenue[242:273].sum()
    assert reforecast(rows, CONTRACT_EXAMPLE).result.revenue == close(45_326_595 - october, 1e-7)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"month": "2027-02-01", "other_cost": 1}, {"month": "2027-02-28", "other_cost": 1}], "Feb 2027 twice"),
        ([{"month": "2026-12", "other_cost": 1}], "60 months from Feb 2027"),
        ([{"other_cost": 1}], "needs a date"),
        ([{"month": "2027-02", "other_cost": "TBD"}], "not a number"),
        ([{"month": "2027-02", "other_cost": "€5"}], "two currencies"),
        ([{"month": "2027-02", "tokens": "1T"}], "tokens but no cash"),
        ([{"month": "2027-02", "other_cost": 1, "tokens": "1T", "gpu_hours": 300}], "Check their units"),
        ([{"month": "2027-02", "other_cost": 1, "tokens": "9T"}], "not running totals"),
    ],
)
def test_refusals(rows, cause):
    with pytest.raises(InputError, match=cause):
        reforecast(rows)


def test_actuals_need_an_approval():
    with pytest.raises(InputError, match="approve it first"):
        plan(**EXAMPLE, actuals=as_budgeted(1))


def test_a_run_that_reports_no_tokens_is_all_still_to_go():
    months = [{"month": f"2027-0{month}", "experiments_cost": 1.8e6, "other_cost": 4e5} for month in (2, 3, 4, 5)]
    silent = reforecast(months)
    assert "leave empty" in " ".join(silent.alerts)
    months[-1] |= {"train_cost": 0, "tokens": 0}
    made = reforecast(months)
    assert made.result.train_cost == close(RUN, 1e-8) and made.result.days == close(LAUNCH / 2, 1e-8)
    assert (made.finish_date - date(2027, 6, 1)).days == int(LAUNCH / 2) and "leave empty" not in " ".join(made.alerts)
    assert sum(made.forecast["bridge"].values()) == close(made.result.total_cost - 18e6, 1e-8)


def test_an_approved_plan_keeps_its_currency():
    with pytest.raises(InputError, match="relabelled"):
        reforecast([], currency="EUR")


def by_use(months):
    """The example's budget, with the run's hours and tokens."""
    return [
        {"month": row["start"], "other_cost": row["fixed_cost"]}
        | {use: row[use] for use in ("train_cost", "experiments_cost", "serve_cost")}
        | {"gpu_hours": row["train_cost"] / 2.95, "tokens": row["train_cost"] / RUN * TOKENS}
        for row in plan(**EXAMPLE).months[:months]
    ]


@pytest.mark.parametrize(("months", "share"), [(6, 0.997), (9, 0.997), (9, 0.9)])
def test_a_run_is_done_when_its_tokens_round_to_the_design_or_it_stops_and_serves(months, share):
    rows = [row | {"tokens": row["tokens"] * share, "gpu_hours": row["gpu_hours"] * share} for row in by_use(months)]
    made = reforecast(rows)
    assert made.finish_date == date(2027, 7, 3) and made.result.total_cost == close(18e6, 1e-6)
    training = [row for row in made.risks if row["name"] in ("mfu", "experiments")]
    assert [(row["extra_cost"], row["delay"]) for row in training] == [(0, 0)] * 2


def test_a_late_start_keeps_the_experiments_to_go():
    made = reforecast([{"month": "2027-02", "experiments_cost": 0, "train_cost": 0, "other_cost": 0, "tokens": 0}])
    assert (made.result.experiments_cost, made.result.train_cost) == close((RUN, RUN), 1e-7)
    assert (made.finish_date - date(2027, 2, 1)).days == int(LAUNCH + 28)


def test_hours_with_no_tokens_beside_them_count_at_the_rate_achieved():
    rows = by_use(5)
    del rows[3]["tokens"], rows[4]["tokens"]
    made = reforecast(rows)
    assert made.forecast["run_share"] == close((150 - LAUNCH / 2) / (LAUNCH / 2), 1e-7)
    assert made.result.total_cost == close(18e6, 1e-6) and "idle" not in " ".join(made.alerts)
    del rows[4]["gpu_hours"]
    assert "Jun 2027 have neither the run's tokens nor its hours" in " ".join(reforecast(rows).alerts)


def test_cash_well_under_its_budget_is_questioned():
    rows = as_budgeted(2)
    assert "takes that as saved" not in " ".join(reforecast(rows).alerts)
    rows[1]["other_cost"] -= 1e6
    assert "Cash to date is $1.00M under its budget" in " ".join(reforecast(rows).alerts)


def test_a_slip_leaves_a_reported_quarter_as_it_was():
    rows = by_use(4)
    rows[3] |= {"tokens": rows[3]["tokens"] / 2}
    slipped = reforecast(rows)
    assert slipped.finish_date > date(2027, 7, 20)
    first = slipped.quarters[0]
    assert (first["fixed_cost"], first["overspend"]) == pytest.approx((2e6 * 59 / LAUNCH, 0), abs=0.1)


def test_a_plan_that_runs_as_approved_is_forecast_as_approved():
    for seed in range(60):
        base = random_plans.business(seed)
        try:
            before = plan(**base, approve=True)
        except InputError:
            continue
        result, budget, gpus = before.result, before.brief.approval.budget, before.inputs["gpus"]
        run_begins, rows, hours_so_far = result.days * before.inputs["experiments"], [], 0
        for at, month in enumerate(before.months[: random.Random(seed).randint(1, 14)]):
            days = (date.fromisoformat(month["end"]) - random_plans.START).days + 1
            hours = np.clip(days - run_begins, 0, result.days) * 24 * gpus - hours_so_far
            hours_so_far += hours
            hours, tokens = round(hours, 3), round(hours / result.gpu_hours * result.tokens)
            rows.append(
                {"month": month["start"], "gpu_hours": hours, "tokens": tokens}
                | {use: budget[use][at] for use in budget}
            )
        after = reforecast(rows, base)
        # A run within half a percent of its end counts as done.
        is_rounded = 0.995 <= hours_so_far / result.gpu_hours < 1 - 1e-9
        assert is_rounded or after.result.total_cost == close(result.total_cost, 1e-5), seed
        assert is_rounded or abs((after.finish_date - before.finish_date).days) <= 1, seed
