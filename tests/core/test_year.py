"""The monthly model against brute-force answers, a simulation by day, and its own terms."""

from datetime import date
from functools import cache

import numpy as np
import pytest

from chinchilla_xl.core import InputError, plan
from chinchilla_xl.core.finance.lines import LINES
from support import CONTRACT_EXAMPLE, SERVED, close, oracle, picked, random_plans
from support.answers import APPROVED, BLACKWELL, DESIGN, SCENARIOS, YEARS

TOTALS = (*LINES, "total_cost", "revenue", "budget_cash", "present_value", "npv")


@cache
def plans(draw, count=60, **settings):
    """Each with its inputs. A few random budgets buy no model."""
    found = []
    for inputs in (draw(seed, **settings) for seed in range(count)):
        try:
            made = plan(**inputs)
        except InputError as error:
            assert "alone take" in str(error) or "too small" in str(error), inputs
        else:
            found.append((inputs | {"gpus": made.inputs["gpus"]}, made))
    assert len(found) > count * 0.85
    return found


@pytest.mark.parametrize("name", YEARS)
def test_the_right_answers(name):
    inputs, expected = YEARS[name]
    assert picked(plan(**inputs).results, expected) == close(expected, 1e-6)


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_delay_in_a_scenario_adds_fixed_costs(name):
    changes, expected = SCENARIOS[name]
    (row,) = plan(**CONTRACT_EXAMPLE, scenarios={name: changes}).scenarios
    assert picked(row, expected) == close(expected, 1e-6)
    assert row["fixed_cost"] == close(3e6 * 0.27 / 0.22)


@pytest.mark.parametrize("draw", [random_plans.year, random_plans.single_values, random_plans.business])
def test_every_total_matches_a_simulation_that_is_levelled_by_month(draw):
    for inputs, made in plans(draw):
        expected = picked(oracle.totals(inputs, made.result.design), TOTALS)
        assert picked(made.results, TOTALS) == pytest.approx(expected, rel=2e-6, abs=made.result.total_cost / 5e5), (
            inputs
        )


@pytest.mark.parametrize(("whole_months", "costs", "values"), [(True, 2e-4, 1e-3), (False, 6e-3, 6e-3)])
def test_months_are_close_to_days(whole_months, costs, values):
    """These contracts last over a year. A month levels demand, and a contract that covers only part of it."""
    for inputs, made in plans(random_plans.year, whole_months=whole_months):
        x, whole = oracle.inputs(inputs), made.result.total_cost
        days = oracle.simulate(x, *made.result.design)
        for name in (*LINES, "total_cost", "revenue", "present_value", "npv"):
            allowed = whole * (values if name in ("present_value", "npv") else costs)
            assert made.results[name] == pytest.approx(getattr(days, name).sum(), abs=allowed), (name, inputs)
        assert made.result.budget_cash == pytest.approx(oracle.budget_cash(x, days), abs=whole * costs), inputs


def test_each_month_and_the_payback_match_the_simulation():
    paid_back = 0
    for inputs, made in plans(random_plans.year):
        days = oracle.simulate(oracle.inputs(inputs), *made.result.design, by_month=True)
        for month in made.months:
            first, last = ((date.fromisoformat(month[end]) - random_plans.START).days for end in ("start", "end"))
            for name in (*LINES, "cash", "revenue", "used_hours", "idle_hours"):
                expected = getattr(days, name)[max(first, 0) : None if " on" in month["label"] else last + 1].sum()
                assert month[name] == pytest.approx(expected, rel=1e-5, abs=inputs["budget"] / 1e7), (name, inputs)
        owing = [
            row
            for row, so_far in zip(made.months, np.cumsum([row["net_cash"] for row in made.months]), strict=True)
            if so_far < 0
        ]
        if days.revenue.sum() < days.cash.sum():
            assert made.results["payback_date"] is None
        elif owing:
            assert (
                0
                <= (date.fromisoformat(made.results["payback_date"]) - date.fromisoformat(owing[-1]["end"])).days
                <= 32
            )
            paid_back += 1
    assert paid_back > 1


def test_months_quarters_years_and_totals_agree():
    for inputs, made in plans(random_plans.year) + plans(random_plans.business):
        expected = picked(made.results, (*LINES, "total_cost", "revenue", "budget_cash", "idle_hours"))
        noise = made.result.total_cost / 1e9
        for periods in (made.months, made.quarters, made.years):
            added = {name: sum(row[name] for row in periods) for name in expected}
            assert added == pytest.approx(expected, rel=1e-9, abs=noise), inputs
            assert [row["cash"] - row["prepaid"] + row["amortised"] for row in periods] == pytest.approx(
                [sum(row[name] for name in LINES) for row in periods], abs=noise
            )


def test_each_contracts_payments_add_up_to_its_terms():
    """With nothing to build or serve on them, all the cash that a contract adds is its own."""
    bare = {
        "approach": "api",
        "api_bill": 1000,
        "api_price_in": 1,
        "api_price_out": 4,
        "start_date": random_plans.START,
    }
    signed = [terms for seed in range(40) for terms in random_plans.year(seed)["contracts"].values()]
    for terms in signed:
        start, end, paid = (date.fromisoformat(terms.get(name, terms["start"])) for name in ("start", "end", "paid"))
        days = (end - max(start, random_plans.START)).days + 1
        hours, upfront = terms["gpus"] * 24 * days, terms.get("upfront", 0)
        prepaid, amortised = upfront * (paid >= random_plans.START), upfront * days / ((end - start).days + 1)
        is_owned = terms.get("owned") == "yes"
        expected = {
            "cash": 24_000 + hours * terms["price"] + prepaid,
            "idle_cost": hours * terms["price"] + amortised,
            "idle_hours": hours,
            "prepaid": prepaid,
            "amortised": amortised,
            "capex": prepaid * is_owned,
            "depreciation": amortised * is_owned,
        }
        months = plan(**bare, gpu=terms["gpu"], contracts={"Only": terms}).months
        assert {name: sum(row[name] for row in months) for name in expected} == close(expected), terms
        assert [row["start"][:7] for row in months if row["prepaid"]] == [paid.isoformat()[:7]] * bool(prepaid)
    assert len(signed) > 60


@pytest.mark.parametrize(("draw", "count"), [(random_plans.year, 200), (random_plans.business, 300)])
def test_a_plan_keeps_its_limits_and_no_larger_model_does(draw, count):
    seen = []
    for inputs, made in plans(draw, count):
        x, result = oracle.inputs(inputs), made.result
        cap = x.budget * (1 - x.contingency)
        days = oracle.run_hours(x, *result.design) * (1 + x.experiments + x.post_training) / x.gpus / 24
        limit = min(
            oracle.days_to(x, x.deadline) - x.launch_days if x.deadline else np.inf,
            oracle.days_to(x, x.budget_end) + 1 if x.budget_end else np.inf,
        )
        assert result.budget_cash <= cap * (1 + 2e-12) and days <= limit * (1 + 1e-10) and not made.problems, inputs
        used = result.budget_cash / cap if made.limited_by == "budget" else days / limit
        # Money is left if a slightly larger model needs a replica of twice the GPUs.
        is_at_a_step = oracle.replica(x, result.params * 1.01) > oracle.replica(x, result.params)
        assert used == close(1, 1e-7) or is_at_a_step, inputs
        if len(seen) < 30:
            rival = oracle.best(x, oracle.on_demand(x, *result.design))
            assert result.loss <= oracle.loss(x, *rival) * (1 + 1e-11), inputs
        seen.append(made.limited_by)
    assert min(seen.count("budget"), seen.count("deadline")) > count / 8


def test_a_small_service_pays_for_a_whole_replica():
    design = {"approved_params": 2e11, "approved_tokens": 1e12, "input_tokens": 8e9, "output_tokens": 2e9}
    made = plan(**SERVED | design, list_price_in=1, list_price_out=8)
    assert made.result.serve_cost == close(4 * 730 * 24 * 2.95)
    assert made.result.gross_margin == close(1 - 206_736 / 24_000)
    offline = SERVED | design | {"speed": 0}
    assert plan(**offline).result.serve_cost == close(oracle.serve_hours(oracle.inputs(offline), 2e11) * 2.95)


def test_a_plan_says_when_the_size_of_a_replica_leaves_money():
    inputs = SERVED | {"budget": 1.85e6, "input_tokens": 8e9, "output_tokens": 2e9}
    made, x = plan(**inputs), oracle.inputs(inputs)
    params, tokens = made.result.design
    assert (oracle.replica(x, params), oracle.replica(x, params * 1.01)) == (1, 2)
    assert made.result.ask == close(oracle.run_hours(x, params, tokens) * 2.95 + 51_684)
    assert f"needs ${(1.85e6 - made.result.ask) / 1e3:.1f}K less than the budget" in " ".join(made.alerts)


def test_the_cluster_is_the_contracts_in_force_at_the_start():
    assert plan(**YEARS["three contracts"][0]).inputs["gpus"] == 2048 + 128


def test_owning_changes_only_the_words():
    rented, owned = (
        plan(**APPROVED, serve_gpu="B200", contracts={"Blackwell": BLACKWELL | {"owned": word}})
        for word in ("no", "yes")
    )
    assert rented.results == owned.results
    assert [sum(row["capex"] for row in made.years) for made in (rented, owned)] == [0, 1e6]


def test_demand_before_launch_is_bought_or_lost():
    early = APPROVED | {"demand_start": "2027-07-02", "growth": 0}
    lost, bought = plan(**early), plan(**early, api_price_in=1, api_price_out=4)
    a_day = 400_000 * 30 / 1e6
    assert (lost.result.revenue, lost.result.api_cost) == close((a_day * 1860 * 640, 0), 1e-7)
    assert (bought.result.revenue, bought.result.api_cost) == close((a_day * 1860 * 730, a_day * 3100 * 90), 1e-7)
    assert "90 days before launch" in " ".join(lost.alerts) and "before launch" not in " ".join(bought.alerts)


def test_fewer_requests_for_the_same_seats_is_a_gain():
    (light,) = plan(**YEARS["seats"][0], scenarios={"Light": {"daily_requests": 15}}).scenarios
    assert (light["revenue"], light["serve_cost"]) == close((106_823_615, 29_587_656 / 2), 1e-6)


def test_a_design_is_the_same_after_it_is_approved():
    assert picked(plan(**APPROVED).results, TOTALS) == close(picked(oracle.totals(APPROVED, DESIGN), TOTALS), 2e-6)


TERMS = {"gpus": 8, "price": 2, "end": "2028-01-31"}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"contracts": {"A": TERMS | {"start": "2028-02-01"}}}, "end is before the contract starts"),
        ({"contracts": {"A": TERMS, "B": TERMS | {"start": "2028-02-01"}}}, "Contract 2: end is before"),
        ({"contracts": {"A": TERMS | {"gpu": "B200"}}}, "nothing would use it"),
        ({"contracts": dict.fromkeys("ABCDE", TERMS)}, "holds 4 contracts, and this has 5"),
        ({"contracts": dict.fromkeys("BCDE", TERMS), "contract_gpus": 8}, "holds 4 contracts, and this has 5"),
        ({"contracts": {"A": {"gpu": "H100"}}}, "'A': It needs gpus, price and end"),
        ({"contracts": {"A": TERMS | {"price": "€2"}, "B": TERMS | {"price": "£2"}}}, "two currencies"),
        ({"by_month": [{"month": "2027-01", "other_costs": 5e4}]}, "outside the plan, whose 60 months begin with Feb"),
        ({"by_month": [{"month": "2032-02", "demand_factor": 2}]}, "outside the plan"),
        ({"by_month": [{"month": day, "other_costs": 5e4} for day in ("2027-03", "2027-03-15")]}, "typed twice"),
        ({"by_month": [{"other_costs": 5e4}]}, "needs its month"),
        ({"api_price_in": 0.000003, "api_price_out": 15}, "api_price_in .* the price of one token"),
        ({"list_price_in": 3, "list_price_out": 0.000015}, "list_price_out .* the price of one token"),
        ({"user_price": 4}, "needs users"),
        ({"demand_start": "2027-01-31"}, "must not be before start_date"),
    ],
)
def test_bad_input_gets_one_sentence(changes, cause):
    with pytest.raises(InputError, match=cause) as raised:
        plan(**SERVED | changes)
    assert ". " not in str(raised.value) and str(raised.value).endswith(".")


def test_an_empty_contract_takes_no_other_contracts_name():
    (only,) = plan(**SERVED, gpus=1024, contracts={"Spare": {}, "Signed": TERMS}).contracts
    assert (only["name"], only["gpus"]) == ("Signed", 8)


@pytest.mark.parametrize("growth", [0, 0.25, -0.2])
@pytest.mark.parametrize("terms", [{}, {"contract_gpus": 2, "contract_price": 0.5, "contract_end": "2031-01-31"}])
def test_the_likely_cost_of_serving_keeps_one_replica_and_outgrows_a_contract(growth, terms):
    inputs = {"budget": 5e6, "approved_params": 3e10, "approved_tokens": 1e12, "growth": growth, "gpus": 500}
    inputs |= {"start_date": "2027-02-01", **terms}
    found = plan(**inputs, input_tokens=1e11, output_tokens=2.5e10).results
    for end, factor in (("low", 0.5), ("high", 3)):
        scaled = plan(**inputs, input_tokens=1e11 * factor, output_tokens=2.5e10 * factor).results
        assert found[f"serve_cost_{end}"] == close(scaled["serve_cost"], 1e-9)
