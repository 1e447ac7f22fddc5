"""Plans against brute-force answers, SciPy and closed forms."""

from datetime import date

import numpy as np
import pytest
from scipy.optimize import brentq

from chinchilla_xl.core import InputError, plan
from support import CONTRACT_EXAMPLE, SERVED, close, oracle, picked, random_plans
from support.answers import APPROVED, COSTED, FINANCED, QUARTER_FIELDS, QUARTERS


def made_from(inputs):
    """Some random budgets buy no model."""
    try:
        return plan(**inputs)
    except InputError as error:
        assert "too small" in str(error), inputs


@pytest.mark.parametrize(("inputs", "expected"), COSTED)
def test_the_cost_models_answers(inputs, expected):
    assert picked(plan(**inputs).results, expected) == close(expected, 1e-7)


@pytest.mark.parametrize(("inputs", "expected"), FINANCED)
def test_the_answers_with_contracts_and_dates(inputs, expected):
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
    assert (made["payback_date"], made["finish_date"]) == (None, "2027-09-30")
    assert made["advice"].startswith("This plan loses $33.4M")
    assert sum(row["research_cost"] for row in made["quarters"]) == close(1.5 * 16_583_884 + 3e6, 1e-6)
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


def test_the_optimum_spends_its_budget_and_scipy_cannot_beat_it():
    filled = 0
    for inputs in map(random_plans.costs, range(150)):
        if made := made_from(inputs):
            x, result = oracle.inputs(inputs), made.result
            spend = x.budget * (1 - x.contingency) - x.fixed_costs
            cost, fleet = oracle.on_demand(x, *result.design), oracle.replica(x, result.params * 1.01)
            if oracle.serve_hours(x, result.params) >= fleet * 730 * 24:
                assert cost == close(spend, 1e-10), inputs
                filled += 1
            assert result.loss == close(oracle.loss(x, *result.design), 1e-12)
            assert result.loss <= oracle.loss(x, *oracle.best(x, cost)) * (1 + 1e-11), inputs
    assert filled > 100


def test_a_budget_that_is_just_the_contract_fills_it():
    made = plan(
        budget=512 * 2 * 24 * 365,
        start_date="2027-01-01",
        contract_gpus=512,
        contract_price=2,
        contract_end="2027-12-31",
    )
    assert made.result.gpu_hours == close(512 * 24 * 365, 1e-8)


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
