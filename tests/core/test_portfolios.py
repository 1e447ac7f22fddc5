"""A portfolio in Python: the rule, the shared contracts and the fiscal year."""

import pytest

from chinchilla_xl.core import InputError, plan, portfolio
from support import close, picked
from support.answers import API_BILL, APPROVED, BLACKWELL, DESIGN
from support.portfolios import API, MARCH_TO_APRIL, on_one_chip, portfolio_of, random_portfolio, run

START = {"start_date": "2027-02-01"}
YEAR = START | {"budget_end": "2028-01-31"}
CLOSE_CALL = API | {"api_bill": 1e5, "open_params": 7e10, "adapt_fixed_costs": 1.62e6, "launch_days": 30}


def by_hand(requests, needs, money):
    """The rule, a priority at a time."""
    approved = {place: row["approved"] for place, row in enumerate(requests) if "approved" in row}
    money -= sum(approved.values())
    for rank in (1, 2, 3, None):
        level = {at: needs[at] for at, row in enumerate(requests) if row.get("priority") == rank and at not in approved}
        spent = min(money, sum(level.values()))
        approved |= {at: ask * spent / sum(level.values()) for at, ask in level.items()}
        money -= spent
    return [approved[place] for place in range(len(requests))]


def as_plan(request, **changes):
    own = {name: value for name, value in request.items() if name not in ("name", "priority", "approved")}
    return plan(**own | changes)


def need(request):
    """A fixed design's cost, as a plan has it. One that only serves is an open model that is hosted."""
    if "params" not in request:
        return request["budget"]
    own = {name: value for name, value in request.items() if name not in ("params", "tokens")}
    fixed = {"approved_params": request["params"], "approved_tokens": request["tokens"]}
    design = fixed if request["tokens"] else {"approach": "adapt", "open_params": request["params"]}
    return min(request["budget"], as_plan(own, **design).result.total_cost)


@pytest.mark.parametrize("seed", range(30))
def test_approvals_follow_the_rule_and_buy_what_plan_buys(seed):
    requests, cap = random_portfolio(seed)
    found = portfolio(requests, **cap).as_dict()
    rows, expected = found["projects"], by_hand(requests, list(map(need, requests)), cap["budget"] * 0.9)
    assert [row["approved"] for row in rows] == pytest.approx(expected, abs=1e-5)
    cash = sum(row["cash"] for row in found["quarters"]) + found["plan"]["cash_after_quarters"]
    assert cash == close(found["total_cost"], 1e-8)
    unfunded = sum(row["shortfall"] for row in rows if row["kind"] == "serve")
    assert found["total_cost"] <= found["approved"] + unfunded + 1e-3
    for request, row in zip(requests, rows, strict=True):
        if not request.keys() & {"params", "kind"} and row["params"]:
            assert row["params"] == close(as_plan(request, budget=row["approved"]).result.params, 1e-7)
            assert row["asked_params"] == close(as_plan(request).result.params, 1e-7)
        assert row["params"] is None or "kind" not in request


def test_gpus_and_cash_in_time():
    requests = [
        {"name": "Run", "budget": 1000 * 24 * 59 * 2, "price": 2, "gpus": 1000},
        {"name": "Later", "budget": 500 * 24 * 31 * 2, "price": 2, "gpus": 500, "start_date": "2027-03-01"},
    ]
    found = portfolio(requests, budget=1e7, cluster=1200, fiscal_year_start="March", **START).as_dict()
    assert [(row["label"], round(row["gpus"])) for row in found["months"]] == [("Feb 2027", 1000), ("Mar 2027", 1500)]
    assert [row["label"] for row in found["quarters"]] == ["Q4 FY2026/27", "Q1 FY2027/28"]
    assert [row["cash"] for row in found["quarters"]] == close([28 * 48_000, 31 * 72_000])
    assert list(found["projects"][0]["quarters"].values()) == close([28 * 48_000, 31 * 48_000])
    assert found["problems"] == ["The projects need more than the company's 1,200 GPUs in Mar 2027."]


def test_serving_gpus_are_in_the_calendar():
    """A model that is hardly used still has its replica. 200B in 8 bits needs four GPUs of 80 GB."""
    thin = {"name": "Chat", "kind": "serve", "params": 2e11, "output_tokens": 1e6, "service_months": 12, "price": 2}
    found = portfolio([thin], budget=1e6, **START).as_dict()
    assert [row["gpus"] for row in found["months"]] == close([4] * 12)
    assert (found["asked"], found["total_cost"]) == close((4 * 8760 * 2,) * 2)


def test_two_runs_in_one_month_buy_the_rest_on_demand():
    requests = [run(name, 600, 31, "2027-03-01") for name in "AB"]
    found = on_one_chip(requests, contracts={"Main": MARCH_TO_APRIL}).as_dict()
    march, april = found["months"]
    assert (march["bought_gpus"], march["idle_gpus"], april["idle_gpus"]) == pytest.approx((176, 0, 1024), abs=1e-6)
    assert [row["charges"] for row in found["projects"]] == close([600 * 744 * 2] * 2)
    expected = {
        "total_cost": 1024 * 1464 * 2 + 176 * 744 * 3,
        "idle_cost": 1024 * 720 * 2,
        "price_difference": 176 * 744,
    }
    assert picked(found["plan"]["whole_life"], expected) == close(expected)


def test_in_different_months_each_leaves_the_rest_idle():
    requests = [run("A", 600, 31, "2027-03-01"), run("B", 600, 30, "2027-04-01", price=2.5)]
    found = on_one_chip(requests, contracts={"Main": MARCH_TO_APRIL}).as_dict()
    assert [(row["idle_gpus"], row["bought_gpus"]) for row in found["months"]] == [
        pytest.approx((424, 0), abs=1e-6)
    ] * 2
    life = found["plan"]["whole_life"]
    assert (found["total_cost"], life["price_difference"]) == close((1024 * 1464 * 2, -600 * 720 * 0.5))
    shares = [row["share_of_idle_hours"] for row in found["projects"]]
    assert shares == close([424 * 744, 424 * 720])


def test_a_contract_covers_only_its_own_chip_and_its_spend_is_held_to_the_cap():
    other = {"gpu": "B200", **MARCH_TO_APRIL}
    found = on_one_chip([run("A", 600, 31, "2027-03-01")], contracts={"Other": other}, budget=4e6).as_dict()
    life = found["plan"]["whole_life"]
    assert (life["charges"], found["total_cost"]) == close((600 * 744 * 3, 600 * 744 * 3 + 1024 * 1464 * 2))
    assert found["problems"] == [
        "The company's forecast for the budget period is $4.34M in cash, which is $337K over the cap."
    ]


def test_a_request_is_sized_at_the_contracts_mean_cost():
    contracts = {
        "A": {"gpus": 100, "price": 1, "end": "2028-01-31"},
        "B": {"gpus": 300, "price": 1, "end": "2028-01-31"},
    }
    contracts["B"]["upfront"] = 300 * 8760
    asks = [{"name": "Run", "budget": 2e6}, {"name": "Staff", "budget": 1e6, "kind": "amount"}]
    row = portfolio(asks, budget=1e7, contracts=contracts, **START).projects[0]
    assert (row["price"], row["params"]) == close((1.75, plan(budget=2e6, price=1.75).result.params))


_OF_THE_CAP = ("budget_end", "fiscal_year_start", "start_date", "price")
_NOT_A_REQUESTS = (*_OF_THE_CAP, "budget", "contingency", "list_price_in", "list_price_out")


@pytest.mark.parametrize(
    ("own", "shared", "total_cost", "budget_cash"),
    [
        ({}, {}, 79_004_690, 41_082_679),
        ({}, {"idle_reused": 0.5}, 69_434_087, 35_439_051),
        (
            {"serve_gpu": "B200", "serve_price": 5.5},
            {"contracts": {"B200": BLACKWELL | {"upfront": 1e6, "paid": "2027-06-15"}}},
            70_507_040,
            43_678_659,
        ),
    ],
)
def test_one_fixed_design_has_the_cost_of_its_plan(own, shared, total_cost, budget_cash):
    signed = {name: value for name, value in APPROVED.items() if name.startswith("contract_") or name in _OF_THE_CAP}
    request = {name: APPROVED[name] for name in APPROVED if name not in (*signed, *_NOT_A_REQUESTS)}
    request |= {"params": request.pop("approved_params"), "tokens": request.pop("approved_tokens")} | own
    found = portfolio([request], budget=45e6, **signed, **shared).as_dict()
    assert request["params"] == DESIGN[0]
    assert (found["total_cost"], found["budget_cash"]) == close((total_cost, budget_cash), 1e-6)


@pytest.mark.parametrize("gpus", [300, 700])
def test_so_it_has_when_nothing_ends_with_a_month(gpus):
    contracts = {
        "A": {"gpus": 400, "price": 2, "start": "2027-02-20", "end": "2027-09-11", "upfront": 1e5},
        "B": {"gpus": 64, "price": 1.5, "start": "2027-06-17", "end": "2028-03-09"},
    }
    inputs = {"start_date": "2027-02-10", "budget_end": "2027-11-18", "contracts": contracts, "price": 3.1}
    own = {"gpus": gpus, "output_tokens": 4e11, "growth": 0.1, "launch_days": 9, "fixed_costs": 2e5}
    alone = plan(budget=1e8, approved_params=3e10, approved_tokens=4e12, **own, **inputs).results
    found = portfolio([{"params": 3e10, "tokens": 4e12, **own}], budget=1e8, **inputs).as_dict()
    names = ("total_cost", "budget_cash", "idle_cost", "idle_hours")
    assert picked(found["plan"]["whole_life"] | found, names) == close(picked(alone, names))


@pytest.mark.parametrize("seed", range(20))
def test_charges_and_what_they_do_not_recover_are_the_companys_cost(seed):
    found = portfolio_of(seed).as_dict()
    charged = sum(row["charges"] for row in found["projects"])
    life = found["plan"]["whole_life"]
    assert charged + life["unrecovered"] == close(found["total_cost"], 1e-8)
    assert life["contract_cost"] + life["on_demand_cost"] + life["other_costs"] == close(found["total_cost"], 1e-8)
    assert found["forecast"] == close(found["plan"]["budget_period"]["total_cost"], 1e-8)
    for month in found["months"]:
        assert min(month["bought_gpus"], month["idle_gpus"]) > -1e-6
        assert month["gpus"] == pytest.approx(
            month["committed_gpus"] - month["idle_gpus"] + month["bought_gpus"], abs=1e-6
        )


def test_a_fiscal_year_covers_its_own_months():
    feature = {"name": "Chat", "approach": "api", "api_bill": 1e5, **API}
    rows = [feature, {"name": "Staff", "budget": 3e5, "kind": "amount", "start_date": "2027-11-01"}]
    found = portfolio(rows, budget=2e6, **YEAR).as_dict()
    assert [(row["approved"], row["later_cost"]) for row in found["projects"]] == [close((1.2e6, 1.2e6)), (3e5, 0)]
    assert (found["budget_cash"], found["later_cost"], found["problems"]) == (close(1.5e6), close(1.2e6), [])
    with pytest.raises(InputError, match="Staff: It starts after the budget ends"):
        portfolio(rows, budget=2e6, **START, budget_end="2027-10-31")


@pytest.mark.parametrize(
    ("row", "cost"),
    [
        ({"approach": "api", "api_bill": 1e5, **API}, 12 * 1e5),
        ({"kind": "serve", "params": 2e11, "output_tokens": 1e6, "price": 3}, 4 * 8760 * 3),
    ],
)
def test_a_cut_does_not_lower_a_bill_that_follows_demand(row, cost):
    for approve in (False, True):
        found = portfolio([row], budget=1e5, approve=approve, **YEAR).as_dict()
        assert (found["approved"], found["budget_cash"], found["projects"][0]["left"]) == close((1e5, cost, 1e5 - cost))
        assert found["problems"][0].endswith("over the cap.")


def test_a_run_that_does_not_fit_stops_at_its_approval():
    found = on_one_chip([run("Fixed", 100, 10, "2027-02-01")], budget=5e4).as_dict()
    assert (found["budget_cash"], found["projects"][0]["shortfall"]) == close((5e4, 100 * 240 * 3 - 5e4))


def test_a_model_is_sized_to_its_year_as_a_plan_is():
    own = {"input_tokens": 8e12, "output_tokens": 2e12, "budget": 20e6}
    (row,) = portfolio([own], budget=3e7, price=2.95, **START, budget_end="2027-08-14").projects
    assert (row["params"], row["later_cost"]) == close((1.27731391e11, 8_889_179), 1e-6)


def test_each_feature_has_its_cheaper_approach():
    feature = {name: value for name, value in API_BILL.items() if name != "approach"}
    rows = [feature | {"approach": approach, "gpus": 64} for approach in ("api", "adapt")]
    made = portfolio(rows, budget=3e7)
    api, adapt = made.projects
    assert (api["asked"], adapt["asked"], api["saving"]) == close((15_633_042, 7_782_197, 14_024_607 - 7_123_865), 1e-6)
    assert (api["cheapest_approach"], adapt["cheapest_approach"], adapt["saving"]) == ("adapt", "adapt", 0)
    assert "Request 1: An open model would cost $6.90M less, at present value. Quality is not compared." in made.alerts


@pytest.mark.parametrize(("rate", "cheapest"), [(0.1, "api"), (0, "adapt")])
def test_a_close_call_is_ranked_by_present_value_as_in_a_plan(rate, cheapest):
    """Adapting costs a little less in all, but pays most of it at the start."""
    row = CLOSE_CALL | {"start_date": "2027-04-17"}
    api, adapt = (plan(**row, approach=each, discount_rate=rate).results for each in ("api", "adapt"))
    rows = [{"budget": 1e6, "kind": "amount", **START}, row | {"approach": "api"}, row | {"approach": "adapt"}]
    _, *found = portfolio(rows, budget=3e7, discount_rate=rate).projects
    assert adapt["total_cost"] < api["total_cost"] and api["recommended"] == cheapest
    assert [each["cheapest_approach"] for each in found] == [cheapest] * 2
    assert sum(each["saving"] for each in found) == close(abs(api["present_value"] - adapt["present_value"]), 1e-6)


def test_a_fixed_design_leaves_the_rest_to_the_next_request():
    cost = 100 * 240 * 3
    requests = [run("Fixed", 100, 10, "2027-02-01", budget=1e6, priority=1), {"budget": 1e6, "kind": "amount"}]
    fixed, other = on_one_chip(requests, budget=1.05e6).projects
    assert (fixed["approved"], fixed["not_needed"], other["approved"]) == close((cost, 1e6 - cost, 1.05e6 - cost))
    assert fixed["buys"].endswith("for $928K less than it asked")


@pytest.mark.parametrize("typed", [72_000.04, 72_001, 72_300])
def test_a_typed_approval_may_round_its_ask_up(typed):
    made = on_one_chip([run("Fixed", 100, 10, "2027-02-01", approved=typed)], budget=72_000)
    assert (made.projects[0]["approved"], made.problems) == (close(72_000), [])


def test_money_too_little_for_a_model_says_so():
    found = portfolio([{"name": "A", "budget": 2e6, "fixed_costs": 1.5e6}], budget=1e6)
    assert found.projects[0]["params"] is None and found.alerts[0].startswith("A: What is approved is too little")
    with pytest.raises(InputError, match="the cap"):
        portfolio([{"budget": 1e6}])
