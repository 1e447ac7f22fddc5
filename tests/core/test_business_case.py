"""Plans against brute-force answers, SciPy, and a day-by-day simulation."""

from datetime import date, timedelta

import numpy as np
import pytest
from scipy.optimize import brentq

from chinchilla_xl.core import InputError, plan
from support import CONTRACT_EXAMPLE, SERVED, close, oracle, random_plans
from support.answers import APPROVED, COSTED, DESIGN, FINANCED, QUARTER_FIELDS, QUARTERS


def picked(row, names):
    return {name: row[name] for name in names}


def made_from(inputs):
    """Some random contracts pass their budget, and some budgets buy no model."""
    try:
        return plan(**inputs)
    except InputError as error:
        assert "alone take" in str(error) or "too small" in str(error), inputs


def simulated(inputs, design=DESIGN, **settings):
    return oracle.simulate(oracle.inputs(inputs), *design, **settings)


@pytest.mark.parametrize(("inputs", "expected"), COSTED)
def test_the_cost_models_answers(inputs, expected):
    assert picked(plan(**inputs).results, expected) == close(expected, 1e-7)


@pytest.mark.parametrize(("inputs", "expected"), FINANCED)
def test_the_ledgers_answers(inputs, expected):
    assert picked(plan(**inputs).results, expected) == close(expected, 1e-6)


def test_the_contract_example():
    made = plan(**CONTRACT_EXAMPLE).as_dict()
    expected = {
        "input_tokens": 3.65537057e13,
        "output_tokens": 9.74765485e12,
        "revenue": 45_326_595,
        "gross_margin": 0.294285,
    }
    expected |= {"cost_per_million_input": 0.265514, "cost_per_million_output": 2.039684}
    assert picked(made, expected) == close(expected, 2e-6)
    assert (made["payback_date"], made["finish_date"]) == (None, "2027-09-30") and "never pays back" in " ".join(
        made["alerts"]
    )
    for quarter, (start, figures) in zip(made["quarters"], QUARTERS.items(), strict=False):
        assert quarter["start"] == start and [quarter[name] for name in QUARTER_FIELDS] == pytest.approx(
            figures, abs=0.6
        )
    assert picked(made["quarters"][3], ("label", "end")) == {"label": "Q4 FY2027/28", "end": "2028-01-31"}
    assert made["years"][0]["cash"] == close(41_082_679, 1e-7) and len(made["quarters"]) == 11
    assert plan(**APPROVED, mfu="22%").finish_date == date(2027, 11, 23)


@pytest.mark.parametrize(
    ("changes", "gpus"),
    [({"budget_end": "2028-01-31"}, 1576), ({"deadline": "2027-06-01"}, 2360), ({"budget": 5e8}, 39_240)],
)
def test_the_cluster_is_sized_to_the_job(changes, gpus):
    assert plan(**SERVED | changes).inputs["gpus"] == gpus


def test_more_growth_costs_more_in_the_year():
    drivers = APPROVED | {"contract_end": "2027-09-30"}
    assert plan(**drivers | {"growth": 0.15}).result.budget_cash > plan(**drivers).result.budget_cash


@pytest.mark.parametrize("inputs", [SERVED | {"gpus": 1024, "deadline": "2027-06-01"}, CONTRACT_EXAMPLE])
def test_when_time_binds_it_gives_the_gpus_that_would_use_the_money(inputs):
    (words,) = (alert for alert in plan(**inputs).alerts if "Time limits" in alert)
    gpus = int(words.split("which ")[1].split()[0].replace(",", ""))
    assert [plan(**inputs | {"gpus": each}).limited_by for each in (gpus - 8, gpus)] == ["deadline", "budget"]
    assert ("$1.67M" if inputs is CONTRACT_EXAMPLE else "$6.49M") in words


def test_the_optimum_spends_its_budget_and_scipy_cannot_beat_it():
    solved = 0
    for inputs in map(random_plans.costs, range(150)):
        if made := made_from(inputs):
            x, result, solved = oracle.inputs(inputs), made.result, solved + 1
            spend = x.budget * (1 - x.contingency) - x.fixed_costs
            assert oracle.on_demand(x, *result.design) == close(spend, 1e-11), inputs
            assert result.loss == close(oracle.loss(x, *result.design), 1e-12)
            assert result.loss <= oracle.loss(x, *oracle.best(x, spend)) * (1 + 1e-12), inputs
    assert solved > 130


def test_the_ledger_matches_a_day_by_day_simulation():
    paid_back = 0
    for inputs in map(random_plans.business, range(80)):
        if not (made := made_from(inputs)):
            continue
        days = simulated(inputs | {"gpus": made.inputs["gpus"]}, made.result.design, slices=24)
        near = {"rel": 1e-5, "abs": made.result.total_cost * 1e-6}
        for name in ("train_cost", "experiments_cost", "serve_cost", "idle_cost", "total_cost", "revenue"):
            assert made.results[name] == pytest.approx(getattr(days, name).sum(), **near), (name, inputs)
        assert made.result.npv == pytest.approx(days.npv.sum(), abs=made.result.total_cost * 1e-5)
        for quarter in made.quarters:
            first, last = ((date.fromisoformat(quarter[end]) - random_plans.START).days for end in ("start", "end"))
            for name in QUARTER_FIELDS:
                assert quarter[name] == pytest.approx(getattr(days, name)[max(first, 0) : last + 1].sum(), **near), (
                    name,
                    inputs,
                )
        balance = np.cumsum(days.revenue - days.cash)
        payback = (
            (random_plans.START + timedelta(days=int(np.argmax(balance >= 0)))).isoformat()
            if balance[-1] >= 0
            else None
        )
        assert made.results["payback_date"] == payback, inputs
        paid_back += bool(payback)
    assert paid_back > 5


def test_periods_hours_and_cash_reconcile():
    for made in filter(None, map(made_from, map(random_plans.business, range(40)))):
        result, inputs = made.result, made.inputs
        for periods in (made.months, made.quarters, made.years):
            added = {
                name: sum(row[name] for row in periods) for name in ("total_cost", "cash", "used_hours", "idle_hours")
            }
            assert (added["total_cost"], added["cash"]) == close((result.total_cost,) * 2)
            assert [row["cash"] - row["prepaid"] + row["amortised"] for row in periods] == pytest.approx(
                [row["total_cost"] for row in periods], abs=result.total_cost / 1e9
            )
        if inputs["contract_gpus"]:
            term = (date.fromisoformat(inputs["contract_end"]) - random_plans.START).days + 1
            assert added["used_hours"] + added["idle_hours"] == close(inputs["contract_gpus"] * term * 24)


def test_a_plan_never_breaks_its_limits_and_one_of_them_binds():
    seen = []
    for inputs in map(random_plans.business, range(600)):
        if not (made := made_from(inputs)):
            continue
        x, result = oracle.inputs(inputs | {"gpus": made.inputs["gpus"]}), made.result
        cap, days = (
            x.budget * (1 - x.contingency),
            oracle.run_hours(x, *result.design) * (1 + x.experiments) / x.gpus / 24,
        )
        limit = min(
            oracle.days_to(x, x.deadline) if x.deadline else np.inf,
            oracle.days_to(x, x.budget_end) + 1 if x.budget_end else np.inf,
        )
        assert result.budget_cash <= cap * (1 + 2e-12) and days <= limit * (1 + 1e-10), inputs
        assert (result.budget_cash / cap if made.limited_by == "budget" else days / limit) == close(1, 1e-7), inputs
        if len(seen) < 60:
            rival = oracle.best(x, oracle.on_demand(x, *result.design))
            assert result.loss <= oracle.loss(x, *rival) * (1 + 1e-11), inputs
        seen.append(made.limited_by)
    assert min(seen.count("budget"), seen.count("deadline")) > 100


def test_a_budget_that_is_just_the_contract_fills_it():
    made = plan(
        budget=512 * 2 * 24 * 365,
        start_date="2027-01-01",
        contract_gpus=512,
        contract_price=2,
        contract_end="2027-12-31",
    )
    assert made.result.gpu_hours == close(512 * 24 * 365, 1e-8)


def test_alternatives():
    inputs = CONTRACT_EXAMPLE | {"open_params": 7e10, "tuning_tokens": 1e11, "api_price_in": 0.75, "api_price_out": 4.5}
    train, adapt, api = plan(**inputs).alternatives

    def days(name, multiple=1):
        bill = (3.65537057e7 * 0.75 + 9.74765485e6 * 4.5) * multiple * (name == "api")
        design = {"train": DESIGN, "adapt": (7e10, 1e11), "api": (0, 0)}[name]
        return simulated(
            CONTRACT_EXAMPLE | {"users": 400_000 * multiple, "list_price_in": 0, "list_price_out": 0},
            design,
            api_bill=bill,
        )

    assert [row["total_cost"] for row in (train, adapt, api)] == close(
        [79_004_690, 64_960_982, days("api").total_cost.sum()], 1e-6
    )
    assert [row["present_value"] for row in (train, adapt, api)] == close(
        [-days(name).npv.sum() for name in ("train", "adapt", "api")], 1e-5
    )
    assert [(row["rank"], row["finish_date"]) for row in (train, adapt, api)] == [
        (2, "2027-09-30"),
        (1, "2027-02-02"),
        (3, "2027-02-01"),
    ]
    assert train["cost_per_million_tokens"] == close(79_004_690 / 46_301_360.55, 1e-6)
    assert set(train["break_even_tokens"].values()) == {None}
    assert [row["name"] for row in plan(**SERVED).alternatives] == ["train"]


def test_break_even_against_an_api():
    train, api = plan(**SERVED, api_price_in=0.75, api_price_out=4.5).alternatives
    # Building costs $13.3M once. Serving costs $6.69M where the API costs $15M.
    assert train["break_even_tokens"] == {"api": close(1e13 * (20e6 - 6_685_400.42) / (15e6 - 6_685_400.42), 1e-7)}
    assert (train["rank"], api["rank"], api["total_cost"]) == (2, 1, close(15e6))


def test_break_even_under_a_contract():
    inputs = CONTRACT_EXAMPLE | {
        "contract_end": "2027-03-31",
        "gpus": 2048,
        "budget": 9e7,
        "api_price_in": 0.75,
        "api_price_out": 4.5,
    }
    made = plan(**inputs)

    def gap(multiple):
        scaled = inputs | {"users": 400_000 * multiple}
        bought = simulated(scaled, (0, 0), api_bill=(3.65537057e7 * 0.75 + 9.74765485e6 * 4.5) * multiple)
        return simulated(scaled, made.result.design).total_cost.sum() - bought.total_cost.sum()

    assert made.alternatives[0]["break_even_tokens"]["api"] == close(4.630136055e13 * brentq(gap, 0.01, 10), 1e-6)


def test_quotes():
    quotes = {
        "Same": {"price": 2.10, "months": 15},
        "Euro": {"price": "€1.70", "exchange_rate": 1.1, "months": 9, "upfront": "€1M"},
        "Blackwell": {"gpu": "B200", "price": 4, "gpus": 1024, "months": 12, "on_demand_price": 6},
        "Small": {"price": 0.5, "gpus": 1024},
    }
    same, euro, blackwell, small = plan(**CONTRACT_EXAMPLE, quotes=quotes).quotes
    assert (same["total_cost"], same["idle_cost"]) == close((79_004_690, 19_141_207), 1e-7)
    expected = [
        {"contract_price": 1.87, "contract_end": "2027-10-31", "contract_upfront": 1.1e6},
        {"gpu": "B200", "price": 6, "contract_price": 4, "contract_gpus": 1024, "contract_end": "2028-01-31"},
        {"price": 0.5, "contract_gpus": 0, "gpus": 1024},
    ]
    days = [simulated(CONTRACT_EXAMPLE | changes) for changes in expected]
    for row, each in zip((euro, blackwell, small), days, strict=True):
        assert (row["total_cost"], row["idle_cost"]) == pytest.approx(
            (each.total_cost.sum(), each.idle_cost.sum()), rel=1e-6, abs=1e-3
        )
        assert row["finish_date"] == (date(2027, 2, 1) + timedelta(days=int(each.launch + 1e-4))).isoformat()
    assert euro["hourly_cost"] == close(1.87 + 1.1e6 / (2048 * 273 * 24))
    assert days[2].total_cost.sum() < days[1].total_cost.sum() < days[0].total_cost.sum() < 79e6
    assert [row["rank"] for row in (same, euro, blackwell, small)] == [3, 2, 1, None]


def test_the_opening_quotes():
    rent, commit, buy = plan(budget=2e7, gpus=1024, start_date="2027-02-01", committed_price=2.35).quotes
    owning = 1024 * 2.95 * (13_000 + 0.15 * 1461 * 24)
    assert [row["total_cost"] for row in (rent, commit, buy)] == close([2e7, 1024 * 8760 * 2.35, owning])


def test_scenarios_keep_the_design():
    scenarios = {"Slow": {"mfu": "22%"}, "Viral": {"users": "1.2M"}, "Dear": {"price": 4, "growth": "2%"}}
    slow, viral, dear = plan(**CONTRACT_EXAMPLE, scenarios=scenarios).scenarios
    assert (slow["total_cost"], viral["total_cost"]) == close((80_286_361, 132_284_599), 1e-7)
    assert (slow["finish_date"], slow["is_late"], viral["is_late"]) == ("2027-11-23", True, False)
    days = simulated(CONTRACT_EXAMPLE | {"price": 4, "growth": 0.02})
    assert (dear["total_cost"], dear["revenue"], dear["npv"]) == close(
        (days.total_cost.sum(), days.revenue.sum(), days.npv.sum()), 1e-6
    )


def test_risks():
    made = plan(**CONTRACT_EXAMPLE)
    decode = 2 * DESIGN[0] / (1979e12 * oracle.token_seconds(oracle.inputs(CONTRACT_EXAMPLE), DESIGN[0])[1])
    ends = {"price": (2.95 * 0.7, 2.95 * 1.4), "mfu": (0.27 * 1.67, 0.27 * 0.5), "users": (200_000, 1_200_000)}
    ends |= {"decode_mfu": (decode * 2, decode * 0.33), "experiments": (0.25, 1), "fixed_costs": (2.7e6, 3.75e6)}
    rows = {row["name"]: row for row in made.risks}
    assert [(rows[name]["best_factor"], rows[name]["worst_factor"]) for name in ("price", "mfu")] == [
        (0.7, 1.4),
        (1.67, 0.5),
    ]
    assert sum(row["research_cost"] for row in made.quarters) == close(1.5 * 16_583_884 + 3e6, 1e-6)
    for name, values in ends.items():
        best, worst = (simulated(CONTRACT_EXAMPLE | {name: value}) for value in values)
        row = rows["demand" if name == "users" else name]
        expected = (
            79_004_690 - best.total_cost.sum(),
            worst.total_cost.sum() - 79_004_690,
            worst.cash[:365].sum() - 41_082_679,
        )
        assert (row["saving"], row["extra_cost"], row["extra_budget_cash"]) == pytest.approx(expected, abs=60), name
        assert row["delay"] == int(worst.launch + 1e-4) - 241
    assert made.risks[0]["name"] == "demand" and made.risks[0]["extra_revenue"] == close(2 * 45_326_595, 1e-7)


def test_options_and_other_laws():
    inputs = SERVED | {"growth": 0.05, "experiments": 1, "gpus": 1024}
    made, x = plan(**inputs), oracle.inputs(inputs)
    params, tokens, loss = made.result.params, made.result.tokens, made.result.loss

    def needed(size, target=loss, under=x):
        return brentq(lambda amount: oracle.loss(under, size, amount) - target, 1e10, 1e17, rtol=1e-14)

    for edge in (made.options["band_low"], made.options["band_high"]):
        assert oracle.on_demand(x, edge, needed(edge)) == close(20e6 * 1.03, 5e-4)
    larger = made.options["sizes"][4]
    assert (larger["params"], larger["total_cost"]) == close(
        (1.2 * params, oracle.on_demand(x, 1.2 * params, needed(1.2 * params))), 1e-8
    )
    share = (made.result.train_cost * 2 - larger["build_cost"]) / (larger["serve_cost"] - made.result.serve_cost)
    assert larger["break_even_tokens"] == close(share * 1e13, 1e-7)
    assert (1.05 ** larger["break_even_months"] - 1) / (1.05**24 - 1) == close(share, 1e-7)
    assert [row["loss"] for row in made.options["budgets"]] == close(
        [oracle.loss(x, *oracle.best(x, money)) for money in (15e6, 25e6)]
    )

    paper, theirs = made.other_laws[1], oracle.inputs(inputs | {"law": "paper"})
    best = oracle.best(theirs, 20e6)
    longer = needed(params, oracle.loss(theirs, *best), theirs)
    assert (paper["params"], paper["extra_cost"]) == close(
        (best[0], oracle.on_demand(x, params, longer) - oracle.on_demand(x, params, tokens)), 1e-4
    )


def test_what_an_ml_lead_asks():
    found = plan(**SERVED, approved_params=7e10, approved_tokens=1e12, speed=50, growth=0.05).results
    request = 1000 * 1.48721865e-4 + 250 * 1.80824795e-3
    mean_fleet = 8e9 * request / 3600 / 0.6 / (730 * 24)
    at_launch = mean_fleet * 24 * np.log(1.05) / (1.05**24 - 1)
    expected = {"requests_an_hour": 3600 / request, "tokens_a_second": 250 / request, "replica_gpus": 2}
    expected |= {
        "decode_mfu": 14e10 / 1979e12 / 1.80824795e-3,
        "launch_fleet": np.ceil(at_launch),
        "final_fleet": np.ceil(at_launch * 1.05**24),
    }
    expected |= {
        "gpu_hours_high": 2 * 42e22 / (989e12 * 3600 * 0.27),
        "serve_cost_low": 0.5 * mean_fleet * 730 * 24 * 2.95,
    }
    assert picked(found, expected) == close(expected, 1e-7)
    own = plan(**SERVED, mfu=0.3, prefill_mfu=0.4, decode_mfu=0.1).results
    assert (own["gpu_hours_low"], own["serve_cost_high"], own["decode_mfu"]) == (None, None, close(0.1))


def test_the_interval_allows_for_the_new_costs():
    inputs = SERVED | {"sparsity": 8, "context_length": 32_768, "unique_tokens": 2e12}
    made = plan(**inputs)
    law = made.assumptions.law

    def log_size(shift):
        A, B, E = np.array([law.A, law.B, law.E]) * np.exp(shift[:3])
        return np.log(plan(**inputs, law=[E, A, B, law.alpha + shift[3], law.beta + shift[4]]).result.params)

    gradient = np.array([(log_size(step) - log_size(-step)) / 2e-5 for step in np.eye(5) * 1e-5])
    spread = np.exp(1.2815515655 * np.sqrt(gradient @ np.array(law.covariance) @ gradient))
    assert made.interval == close((made.result.params / spread, made.result.params * spread), 1e-6)


def test_a_plan_that_serves_nothing_ends_with_its_training():
    made = plan(budget=1000 * 24 * 100 * 2, price=2, gpus=1000, start_date="2027-02-01")
    assert [row["cash"] for row in made.quarters] == close([59 * 48_000, 41 * 48_000])
