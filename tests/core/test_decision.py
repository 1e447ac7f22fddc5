"""Approaches, quotes, risks and advice. Each figure is worked out here, or by the tests' own simulation."""

import math
from datetime import date, timedelta

import pytest

from chinchilla_xl.core import CHIPS, InputError, plan
from chinchilla_xl.core.finance.lines import LINES
from support import CONTRACT_EXAMPLE, SERVED, close, oracle, picked, random_plans
from support.answers import API_BILL, API_BILL_TOKENS_IN, APPROACHES, APPROVED, BREAK_EVEN_BILL, BY_SEAT, DESIGN

API_PRICES = {"api_price_in": 0.75, "api_price_out": 4.5}
LOSING = {
    "budget": 28e6,
    "start_date": "2027-02-01",
    "users": 50_000,
    "daily_requests": 10,
    "list_price_in": 0.5,
    "list_price_out": 2,
    "api_price_in": 0.4,
    "api_price_out": 1.6,
}


def by_name(rows):
    return {row["name"]: row for row in rows}


def simulated(inputs, row, multiple=1):
    """One of a plan's alternatives, at a multiple of its demand."""
    demand = {
        name: inputs[name] * multiple for name in inputs.keys() & {"users", "api_bill", "input_tokens", "output_tokens"}
    }
    return oracle.totals(inputs | demand | {"approach": row["name"]}, (row["params"], row["tokens"]), slices=2)


def compared_plans(count):
    """Each can take all three approaches."""
    for seed in range(count):
        inputs = {"open_params": 7e10, "api_price_in": 0.5, "api_price_out": 2} | random_plans.year(seed)
        try:
            yield inputs, plan(**inputs)
        except InputError as error:
            assert "too small" in str(error), inputs


@pytest.mark.parametrize("name", APPROACHES)
def test_a_company_with_an_api_bill(name):
    inputs, expected = APPROACHES[name]
    made = plan(**inputs)
    assert picked(made.results, expected) == close(expected, 1e-6)
    assert (made.inputs["input_tokens"], made.results["recommended"]) == (close(API_BILL_TOKENS_IN, 1e-8), "adapt")
    assert (made.results["loss"] is None, made.options == {}, made.other_laws == []) == (name != "train",) * 3


def test_the_bill_at_which_adapting_breaks_even():
    adapt, api = plan(**APPROACHES["adapt"][0]).alternatives
    assert adapt["break_even_bill"]["api"] == api["break_even_bill"]["adapt"] == pytest.approx(BREAK_EVEN_BILL, abs=0.5)


def test_an_api_bill_is_paid_from_the_start():
    inputs = APPROACHES["train"][0] | {"demand_start": None}
    assert plan(**inputs).result.api_cost == close(3_156_687, 1e-6)


def test_the_approach_moves_no_figure_among_the_alternatives():
    for inputs, made in compared_plans(25):
        assert len(made.alternatives) == 3
        for row in made.alternatives:
            other = plan(**inputs, approach=row["name"])
            assert other.alternatives == made.alternatives, inputs
            names = (*LINES, "total_cost", "budget_cash", "npv", "launch_date")
            assert picked(other.results, (*names, "recommended")) == picked(row, names) | picked(
                made.results, ["recommended"]
            )


def test_the_best_approach_is_worth_most_of_those_that_keep_the_limits():
    seen = set()
    for inputs, made in compared_plans(40):
        x, worths = oracle.inputs(inputs), {}
        for row in made.alternatives:
            found = simulated(inputs, row)
            assert row["npv"] == pytest.approx(found["npv"], abs=row["total_cost"] / 1e5), inputs
            is_late = x.deadline and found["launch"] > oracle.days_to(x, x.deadline) + 1e-6
            if not is_late and found["budget_cash"] < x.budget * (1 - x.contingency) * (1 + 1e-5):
                worths[row["name"]] = found["npv"]
        assert made.results["recommended"] == max(worths, key=worths.get), inputs
        seen.add(made.results["recommended"])
    assert seen >= {"adapt", "api"}


def test_break_even_is_even():
    checked = 0
    for inputs, made in compared_plans(40):
        rows, served = by_name(made.alternatives), made.inputs["input_tokens"] + made.inputs["output_tokens"]
        for first, second in (("train", "adapt"), ("train", "api"), ("adapt", "api")):

            def lead(multiple, pair=(rows[first], rows[second]), inputs=inputs):
                ours, theirs = (simulated(inputs, row, multiple)["npv"] for row in pair)
                return ours - theirs

            if (tokens := rows[first]["break_even_tokens"][second]) is None:
                assert lead(1e-9) * lead(1) > 0 and lead(1) * lead(100) > 0, (first, second, inputs)
            else:
                within = 0.01 if inputs["contracts"] else 1e-4
                below, above = (lead(tokens / served * (1 + side * within)) for side in (-1, 1))
                assert below * above < 0, (first, second, inputs)
                checked += 1
    assert checked > 20


def test_alternatives_owe_the_signed_contract():
    inputs = CONTRACT_EXAMPLE | API_PRICES | {"open_params": 7e10, "tuning_tokens": 1e11}
    train, adapt, api = plan(**inputs).alternatives
    bill, contract = 3.65537057e7 * 0.75 + 9.74765485e6 * 4.5, 2048 * 24 * 455 * 2.10
    assert [row["total_cost"] for row in (train, adapt, api)] == close([79_004_690, 64_960_982, bill + contract], 1e-6)
    assert [(row["rank"], row["launch_date"]) for row in (train, adapt, api)] == [
        (2, "2027-09-30"),
        (1, "2027-02-02"),
        (3, "2027-02-01"),
    ]
    assert train["cost_per_million_tokens"] == close(79_004_690 / 46_301_360.55, 1e-6)
    assert [row["name"] for row in plan(**SERVED).alternatives] == ["train"]


def test_break_even_against_an_api():
    train, api = plan(**SERVED, **API_PRICES, discount_rate=0).alternatives
    # Building costs $13.3M once. Serving costs $6.69M where the API costs $15M.
    assert train["break_even_tokens"] == {"api": close(1e13 * (20e6 - 6_685_400.42) / (15e6 - 6_685_400.42), 1e-7)}
    assert (train["rank"], api["rank"], api["total_cost"]) == (2, 1, close(15e6))


def test_each_approach_has_only_its_own_staff():
    inputs = APPROACHES["train"][0] | {"adapt_fixed_costs": 2e5, "api_service_costs": 1e4}
    train, adapt, api = plan(**inputs).alternatives
    assert [row["fixed_cost"] for row in (train, adapt, api)] == close([6e5, 2e5, 0])
    assert (api["service_cost"], api["total_cost"]) == close((24e4, 15_633_042 + 24e4), 1e-7)
    assert adapt["service_cost"] == close(simulated(inputs, adapt)["service_cost"])


def test_a_plan_that_loses_money_says_so_first_and_asks_for_nothing():
    made = plan(**LOSING)
    requests = 50_000 * 10 * 730
    train, api = (simulated(LOSING | picked(made.inputs, ["gpus"]), row)["npv"] for row in made.alternatives)
    assert (made.result.revenue, made.alternatives[1]["total_cost"]) == close((requests * 1e-3, requests * 8e-4))
    assert made.advice.startswith(f"This plan loses ${-train / 1e6:.1f}M at present value")
    assert f"We advise paying an API: at present value it is ${(api - train) / 1e6:.1f}M better" in made.advice
    assert "Quality is not compared" in made.advice and "We ask" not in made.advice
    assert made.results["recommended"] == "api"


def test_the_ask_is_what_the_plan_needs():
    made = plan(**SERVED, gpus=1024, deadline="2027-06-01", contingency=0.1)
    assert made.result.ask == close(13_514_221 / 0.9, 1e-7) and made.advice.startswith("We ask for $15.0M to train")
    (words,) = (alert for alert in made.alerts if "Time limits" in alert)
    assert "$4.98M less than the budget" in words and "GPUs" not in words


@pytest.mark.parametrize(
    ("inputs", "opening"),
    [
        (BY_SEAT, "We ask for $43.2M through 31 Jan 2028, to train a model of 94.9B parameters"),
        (APPROACHES["train"][0], "We advise adapting an open model: at present value it is $"),
        (APPROACHES["api"][0], "We advise adapting an open model"),
        (APPROACHES["adapt"][0], "We ask for $7.78M to adapt an open model of 70.0B parameters on 20.0B tokens"),
        (
            APPROACHES["adapt"][0] | {"deadline": "2027-03-01"},
            "We advise paying an API, because adapting an open model misses the deadline.",
        ),
        (
            APPROACHES["adapt"][0] | {"budget": 1e6},
            "This plan is $6.78M over budget. The plan needs $7.78M",
        ),
        ({"budget": 6e4}, "This assumes no serving: with demand, a smaller model is better. We ask for $60.0K"),
        (
            {"budget": 2e7, "open_params": 8e9},
            "This assumes no serving: with demand, a smaller model is better. We ask",
        ),
        ({"approach": "api", "api_bill": "£40K", **API_PRICES}, "We ask for £960K to buy 640B tokens from an API."),
        (
            {
                "approach": "api",
                "api_bill": 73_000,
                "start_date": "2027-02-01",
                "budget_end": "2027-03-02",
                **API_PRICES,
            },
            "We ask for $72.0K through 2 Mar 2027, to pay for an API.",
        ),
    ],
)
def test_how_the_advice_opens(inputs, opening):
    assert plan(**inputs).advice.startswith(opening)


def test_once_a_month_is_closed_the_advice_is_about_the_plan_as_it_stands():
    inputs = APPROACHES["train"][0] | {"contingency": 0.1, "approve": True}
    assert plan(**inputs).advice.startswith("We advise adapting")
    february = plan(**inputs).as_dict()["months"][0]["train_cost"]
    # The contingency is $1.2M.
    for extra, opening in (
        (1e6, "The approved plan is"),
        (1.5e6, "This plan is $300K over budget."),
    ):
        journal = [{"month": "2027-02", "line": "Final run", "amount": february + extra}]
        made = plan(**inputs, actuals=journal)
        assert made.advice.startswith(opening) and "adapting" not in made.advice


def test_the_advice_says_when_an_approach_wins_only_by_earning_sooner():
    inputs = {"budget": 6e6, "gpus": 256, "users": 1e5, "daily_requests": 5, "user_price": 30, "open_params": 8e9}
    inputs |= {"start_date": "2027-02-01"}
    made = plan(**inputs, adapt_fixed_costs=5.9e6)
    train, adapt = made.alternatives[:2]
    assert adapt["present_value"] > train["present_value"] and adapt["revenue"] == close(train["revenue"])
    assert "We advise hosting" in made.advice and "It costs more, but its revenue starts sooner." in made.advice
    assert "sooner" not in plan(**inputs).advice


def test_a_quote_for_a_faster_chip_is_for_fewer_gpus():
    (quote,) = plan(budget=2e7, gpus=1000, quotes={"Fast": {"gpu": "B200", "price": 4.6, "months": 9}}).quotes
    assert quote["gpus"] == math.ceil(1000 * CHIPS["H100-SXM"].bf16_tflops / CHIPS["B200"].bf16_tflops)


def test_with_only_a_budget_it_shows_the_size_for_some_demand():
    made = plan(budget=2e7)
    for row, multiple in zip(made.options["demands"], (1, 10), strict=True):
        served = made.result.tokens * multiple
        x = oracle.inputs({"input_tokens": served * 0.8, "output_tokens": served * 0.2})
        assert (row["served_tokens"], row["params"]) == close((served, oracle.best(x, 2e7)[0]), 1e-5)
        assert row["params"] < made.result.params / 1.5


def test_the_margin_is_given_after_idle_capacity_too():
    year = plan(**BY_SEAT).years[0]
    days = oracle.simulate(oracle.inputs(BY_SEAT), *DESIGN)
    revenue, serving, support, idle = (
        getattr(days, name)[:365].sum() for name in ("revenue", "serve_cost", "service_cost", "idle_cost")
    )
    assert year["gross_margin"] == close(1 - (serving + support) / revenue, 1e-6) and year["gross_margin"] > 0.7
    assert year["gross_margin_after_idle"] == close(1 - (serving + support + idle) / revenue, 1e-6)
    assert year["gross_margin_after_idle"] < 0


def test_losing_half_the_customers_is_the_worst_of_the_largest_risk():
    largest = plan(**BY_SEAT).risks[0]
    half = oracle.totals(BY_SEAT | {"users": 200_000}, DESIGN)["npv"]
    assert (largest["name"], largest["worst_factor"], largest["best_factor"]) == ("demand", 0.5, 3)
    assert half < 0 and largest["value_at_risk"] == close(17_749_111 - half, 1e-6)


def test_each_risk_at_both_ends():
    inputs = CONTRACT_EXAMPLE | API_PRICES | {"demand_start": "2027-08-01"}
    made, x = plan(**inputs), oracle.inputs(inputs)
    design, risks = made.result.design, made.risks
    prefill, decode = (2 * design.params / (1979e12 * seconds) for seconds in oracle.token_seconds(x, design.params))
    planned = oracle.totals(inputs, design)
    changes = {
        "price": (0.7, 1.4, lambda factor: {"price": 2.95 * factor}),
        "mfu": (0.5, 1.67, lambda factor: {"mfu": 0.27 * factor}),
        "demand": (0.5, 3, lambda factor: {"users": 400_000 * factor}),
        "decode_mfu": (0.33, 2, lambda factor: {"decode_mfu": decode * factor}),
        "prefill_mfu": (0.33, 2, lambda factor: {"prefill_mfu": prefill * factor}),
        "utilisation": (0.5, 1.3, lambda factor: {"utilisation": 0.6 * factor}),
        "experiments": (0.5, 2, lambda factor: {"experiments": 0.5 * factor}),
        "fixed_costs": (0.9, 1.25, lambda factor: {"fixed_costs": 3e6 * factor}),
        "launch": (1, 1.25, lambda factor: {"launch_days": planned["launch"] * (factor - 1)}),
        "api_price": (0.5, 1.25, lambda factor: {name: price * factor for name, price in API_PRICES.items()}),
    }
    assert by_name(risks).keys() == changes.keys()
    for row in risks:
        *factors, change = changes[row["name"]]
        ends = [oracle.totals(inputs | change(factor), design, pace=planned["launch"]) for factor in factors]
        low, high = (end["npv"] - planned["npv"] for end in ends)
        expected = {
            "low_value": low,
            "high_value": high,
            "value_at_risk": -min(low, high),
            "most_budget_cash": max(end["budget_cash"] for end in ends) - planned["budget_cash"],
        }
        assert picked(row, expected) == pytest.approx(expected, abs=100), row["name"]
        assert row["worst_factor"] == factors[int(high < low)]
        assert row["longest_delay"] == int(max(end["launch"] for end in ends) + 1e-4) - int(planned["launch"] + 1e-4)
    assert [row["value_at_risk"] for row in risks] == sorted((row["value_at_risk"] for row in risks), reverse=True)


def test_scenarios_keep_the_design():
    scenarios = {"Slow": {"mfu": "22%"}, "Viral": {"users": "1.2M"}, "Dear": {"price": 4, "growth": "2%"}}
    slow, viral, dear = plan(**CONTRACT_EXAMPLE, scenarios=scenarios).scenarios
    assert (slow["launch_date"], slow["is_late"], viral["is_late"]) == ("2027-11-23", True, False)
    assert viral["total_cost"] == close(132_284_599, 1e-7)
    expected = picked(oracle.totals(CONTRACT_EXAMPLE | {"price": 4, "growth": 0.02}, DESIGN), ("total_cost", "npv"))
    assert picked(dear, expected) == close(expected, 1e-6)


def test_a_dearer_api_in_a_scenario_is_the_same_requests():
    (dear,) = plan(**APPROACHES["api"][0], scenarios={"Dear": {"api_price_in": 1.5, "api_price_out": 9}}).scenarios
    assert dear["total_cost"] == close(2 * 15_633_042, 1e-7)


def test_quotes():
    inputs = {name: value for name, value in CONTRACT_EXAMPLE.items() if "contract" not in name}
    inputs |= {"gpus": 2048, "approved_params": DESIGN[0], "approved_tokens": DESIGN[1]}
    quotes = {
        "Term": {"price": 2.10, "months": 15},
        "Euro": {"price": "€1.70", "exchange_rate": 1.1, "months": 9, "upfront": "€1M"},
        "Blackwell": {"gpu": "B200", "price": 4, "gpus": 1024, "months": 12, "on_demand_price": 6},
        "Small": {"price": 0.5, "gpus": 1000},
    }
    rows = term, euro, *_ = plan(**inputs, quotes=quotes).quotes
    assert (term["total_cost"], term["idle_cost"]) == close((79_004_690, 19_141_207), 1e-7)
    signed = [
        {"contract_gpus": 2048, "contract_price": 2.1, "contract_end": "2028-04-30"},
        {"contract_gpus": 2048, "contract_price": 1.87, "contract_end": "2027-10-31", "contract_upfront": 1.1e6},
        {
            "gpu": "B200",
            "price": 6,
            "gpus": 1024,
            "contract_gpus": 1024,
            "contract_price": 4,
            "contract_end": "2028-01-31",
        },
        # A quote for fewer GPUs than the cluster leaves the rest to be rented.
        {"price": 0.5},
    ]
    found = [oracle.totals(inputs | changes, DESIGN) for changes in signed]
    for row, each in zip(rows, found, strict=True):
        names = ("total_cost", "idle_cost", "budget_cash", "npv")
        assert picked(row, names) == pytest.approx(picked(each, names), rel=1e-6, abs=1e-3)
        assert row["launch_date"] == (date(2027, 2, 1) + timedelta(days=int(each["launch"] + 1e-4))).isoformat()
    assert euro["hourly_cost"] == close(1.87 + 1.1e6 / (2048 * 273 * 24))
    assert found[3]["npv"] > found[2]["npv"] > found[1]["npv"] > found[0]["npv"]
    assert [row["rank"] for row in rows] == [4, 3, 2, 1]
    (late,) = plan(**inputs | {"deadline": "2027-09-01"}, quotes={"Term": quotes["Term"]}).quotes
    assert (late["rank"], late["unranked"]) == (None, "It misses the deadline")


def test_a_quote_cannot_cancel_a_signed_contract():
    quotes = {"Spot": {"price": 1}, "Later": {"price": 1.8, "gpus": 256, "months": 12, "start": "2028-05-01"}}
    spot, later = plan(**CONTRACT_EXAMPLE, quotes=quotes).quotes
    assert picked(spot, ("idle_cost", "budget_cash")) == close(
        {"idle_cost": 19_141_207, "budget_cash": 41_082_679}, 1e-7
    )
    both = {"contracts": {"Later": {"price": 1.8, "gpus": 256, "start": "2028-05-01", "end": "2029-04-30"}}}
    expected = [oracle.totals(CONTRACT_EXAMPLE | changes, DESIGN)["total_cost"] for changes in ({"price": 1}, both)]
    assert [spot["total_cost"], later["total_cost"]] == close(expected, 1e-6)


def test_a_purchase_does_not_rent_more_gpus_at_its_running_cost():
    inputs = SERVED | {"currency": "GBP", "price": 2.3, "gpus": 1024}
    purchase = {"gpu": "H200", "gpus": 64, "price": 0.38, "months": 36, "upfront": 1.6e6}
    made = plan(**inputs, quotes={"Buy": purchase, "Priced": purchase | {"on_demand_price": 3}, "Rent": {"price": 2}})
    buy, priced, rent = made.quotes
    assert (buy["rank"], buy["total_cost"]) == (None, None) and "no on-demand price" in buy["unranked"]
    bought = {"gpu": "H200", "price": 3, "contract_gpus": 64, "contract_price": 0.38}
    bought |= {"contract_end": "2030-01-31", "contract_upfront": 1.6e6}
    assert priced["total_cost"] == close(oracle.totals(inputs | bought, made.result.design)["total_cost"], 1e-6)
    assert rent["total_cost"] == close(20e6 * 2 / 2.3)


@pytest.mark.parametrize("own", [{"price": "£2"}, {"price": 2, "currency": "GBP"}, {"price": 2}])
def test_a_quote_in_the_plans_currency_is_never_converted(own):
    inputs = {"budget": "£23M", "price": 2.3}
    quotes = {"Own": own, "Foreign": {"price": "€2", "exchange_rate": 0.85}}
    assert [row["total_cost"] for row in plan(**inputs, quotes=quotes).quotes] == close([20e6, 17e6])
    with pytest.raises(InputError, match="exchange_rate needs a currency other than the plan's"):
        plan(**inputs, quotes={"Own": own | {"exchange_rate": 0.85}})


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        (API_BILL, "budget is needed to train"),
        ({"approach": "adapt", "input_tokens": 1e12}, "open_params is needed"),
        ({"approach": "adapt", "open_params": 8e9}, "needs demand to serve, or tuning_tokens"),
        ({"approach": "api", "input_tokens": 1e12}, "needs api_price_in"),
        ({"approach": "api", "api_bill": 1e4}, "api_bill needs api_price_in"),
        (API_BILL | {"approach": "api", "users": 10, "daily_requests": 5}, "give one"),
        ({"approach": "buy"}, "not one of train, adapt, api"),
    ],
)
def test_refusals(inputs, cause):
    with pytest.raises(InputError, match=cause):
        plan(**inputs)


def test_a_quote_for_the_serving_chip_leaves_training_where_it_is():
    inputs = APPROVED | {"serve_gpu": "B200", "serve_price": 5.5}
    terms = {"gpu": "B200", "gpus": 128, "price": 4.2, "start": "2027-10-01"}
    (quote,) = plan(**inputs, quotes={"Blackwell": terms | {"months": 24}}).quotes
    signed = oracle.totals(inputs | {"contracts": {"Blackwell": terms | {"end": "2029-09-30"}}}, DESIGN)
    assert (quote["gpus"], quote["launch_date"], quote["rank"]) == (2048, "2027-09-30", 1)
    assert (quote["total_cost"], quote["npv"]) == close((signed["total_cost"], signed["npv"]), 1e-6)


def test_a_contract_that_ends_inside_a_month_is_used_to_its_last_day():
    contract = {"contract_gpus": 1000, "contract_price": 2, "contract_end": "2027-04-15"}
    made = plan(budget=1000 * 74 * 24 * 2, start_date="2027-02-01", **contract)
    assert (made.result.days, made.result.idle_cost) == pytest.approx((74, 0), abs=0.01)


def test_an_approved_plan_gives_its_forecast_and_asks_for_nothing():
    made = plan(**SERVED, contingency=0.1, approve=True)
    assert made.advice.startswith("The approved plan is forecast to spend $18.0M to train")


def test_a_small_quote_cannot_win_by_putting_the_launch_off():
    made = plan(**SERVED, price=2.95, quotes={"Small": {"price": 2.1, "gpus": 128, "months": 24}})
    (quote,) = made.quotes
    # The cluster and then the fleet use all of its 731 days, and each hour saves 0.85.
    assert quote["launch_date"] == made.results["launch_date"]
    assert quote["total_cost"] == close(20e6 - 128 * 24 * 731 * 0.85, 1e-9)


def test_a_build_of_years_is_not_asked_for():
    advice = plan(**SERVED, contracts={"Small": {"gpus": 64, "price": 2, "end": "2028-01-31"}}).advice
    assert advice.startswith("Experiments and training take") and "We ask" not in advice


def test_advice_to_host_gives_the_size_and_says_that_no_staff_are_costed():
    inputs = {"api_bill": 5e4, "api_price_in": 3, "api_price_out": 15, "open_params": 70e9}
    words = "Its model has 70.0B parameters. No staff are costed to run the model."
    assert words in plan(approach="api", **inputs).advice
    assert "No staff" not in plan(approach="api", service_costs=1000, **inputs).advice
