"""Random portfolios, and some that are small enough to work out by hand."""

import random

from chinchilla_xl.core import portfolio
from support.random_plans import later

API = {"api_price_in": 0.75, "api_price_out": 4.5}
MARCH_TO_APRIL = {"gpus": 1024, "price": 2, "start": "2027-03-01", "end": "2027-04-30"}


def random_portfolio(seed, count=9):
    """Each request has an ask, and there is no contract."""
    pick, requests = random.Random(seed), []
    for number in range(count):
        ask = 10 ** pick.uniform(5.5, 7.5)
        demand = {"input_tokens": ask * 3e5, "output_tokens": ask * 1e5}
        kinds = [
            {},
            demand | {"growth": 0.05, "experiments": 1, "fixed_costs": ask / 3},
            {"output_tokens": ask * 3e3, "growth": 0.2, "launch_days": 20},
            {"gpu": "B200", "unique_tokens": 1e12, "deadline": later(400), "gpus": 64},
            {"params": 3e10, "tokens": ask * 2e6},
            demand | {"params": 8e9, "tokens": 0},
            {"kind": "amount"},
        ]
        request = {"name": f"Team {number}", "budget": ask, "start_date": later(pick.uniform(0, 300))}
        request |= pick.choice([{}, *[{"priority": rank} for rank in (1, 2, 3)]])
        requests.append(request | pick.choice(kinds) | pick.choice([{}, {}, {}, {"approved": ask / 10}]))
    cap = sum(request["budget"] for request in requests) * pick.uniform(0.2, 1.3)
    return requests, {"budget": cap, "contingency": 0.1, "cluster": 2000, "fiscal_year_start": pick.randint(1, 12)}


def shared_portfolio(seed):
    """With contracts on two chips, rows that do not train, and often a budget period."""
    pick, (requests, cap) = random.Random(-seed), random_portfolio(seed, 6)
    bill = API | {"api_bill": 10 ** pick.uniform(3, 5.5), "open_params": 7e10, "growth": 0.03, "priority": 1}
    requests += [
        bill | {"name": "Chat*", "approach": "api"},
        bill | {"name": "Chat 2", "approach": "adapt", "tuning_tokens": 2e10, "serve_gpu": "B200", "price": 2.5},
    ]

    def contract(**terms):
        start = pick.uniform(-50, 200)
        dates = {"start": later(start), "end": later(start + pick.uniform(100, 700))}
        return {"gpus": pick.randint(8, 900), "price": pick.uniform(1, 4), **dates, **terms}

    contracts = {"One": contract(), "Two": contract(gpu="B200", upfront=2e5), "Three": contract(upfront=1e6)}
    cap |= {"contracts": contracts, "start_date": later(0), "idle_reused": pick.choice([0, 0.3])}
    return requests, cap | pick.choice([{}, *[{"budget_end": later(pick.uniform(340, 500))}] * 2])


def portfolio_of(seed):
    requests, cap = shared_portfolio(seed)
    return portfolio(requests, **cap)


def followed(seed):
    """Approved, with four closed months."""
    pick, (requests, cap) = random.Random(seed), shared_portfolio(seed)
    names, lines = ["", *(request["name"] for request in requests)], ["train_cost", "serve_cost", "not_split", "tokens"]
    actuals = [
        {"month": later(30 * month + 5), "request": name, "line": pick.choice(lines), "amount": pick.uniform(0, 4e5)}
        for month in range(4)
        for name in pick.sample(names, 5)
    ]
    return portfolio(requests, **cap, approve=True, actuals=actuals)


def run(name, gpus, days, start, **more):
    """A fixed design that takes just these days: 6 N D FLOPs, at half of 1,000 TFLOP/s."""
    tokens = gpus * days * 86_400 * 5e14 / 6e10
    return {"name": name, "params": 1e10, "tokens": tokens, "gpus": gpus, "start_date": start, **more}


def on_one_chip(requests, **inputs):
    return portfolio(requests, **{"budget": 1e8, "gpu": "1000 TFLOP/s", "mfu": 0.5, "price": 3, **inputs})


# A and B each run 600 GPUs through March and April, charged at the contract's 2 an hour. So the company buys 176 at 3.
# 100 B200 at 4 are idle, and Staff has 305,000 a month. March has 744 hours, and the two months 1,464.
CHARGE, DIFFERENCE, IDLE, STAFF = 600 * 744 * 2, 176 * 744 * (3 - 2), 100 * 744 * 4, 305e3
COMPANY_COST = (1024 * 2 + 176 * 3 + 100 * 4) * 1464 + 61e4
# Each is March exactly as planned.
_AT_CHARGE = [("A", "Final run", CHARGE), ("B", "Final run", CHARGE), ("Staff", "Fixed costs", STAFF)]
JOURNALS = {
    "at their prices": _AT_CHARGE,
    "with the idle hours": [*_AT_CHARGE, ("", "Idle capacity", IDLE)],
    "with the difference": [*_AT_CHARGE, ("", "Price differences", DIFFERENCE)],
    "with the difference under another line": [*_AT_CHARGE, ("", "Final run", DIFFERENCE)],
    "with both, not split": [*_AT_CHARGE, ("", "Not split", IDLE + DIFFERENCE)],
    "at real cost": [*_AT_CHARGE, ("A", "Final run", DIFFERENCE / 2), ("B", "Final run", DIFFERENCE / 2)],
    "at real cost, all on one team": [*_AT_CHARGE, ("B", "Final run", DIFFERENCE), ("", "Not split", IDLE)],
    "at real cost, not split": [("A", "Not split", CHARGE), ("B", "Not split", CHARGE + DIFFERENCE)],
}


def two_runs(entries=(), a={}, b={}, **inputs):  # noqa: B006
    """`a` and `b` change those requests. An entry is for March, unless it has a month too."""
    requests = [run("A", 600, 61, "2027-03-01") | a, run("B", 600, 61, "2027-03-01") | b]
    requests.append({"name": "Staff", "budget": 61e4, "kind": "amount"})
    fields = ("request", "line", "amount", "month")
    actuals = [dict(zip(fields, (*entry, "2027-03"), strict=False)) for entry in entries]
    contracts = {"Main": MARCH_TO_APRIL, "Spare": MARCH_TO_APRIL | {"gpu": "B200", "gpus": 100, "price": 4}}
    usual = {"budget": 6e6, "start_date": "2027-03-01", "budget_end": "2027-04-30", "contracts": contracts}
    return on_one_chip(requests, **usual | {"approve": "records" not in inputs, "actuals": actuals} | inputs)


def serving(days=(), price=3, own={}, **inputs):  # noqa: B006
    """Four GPUs serve through 2027, for 288 a day at 3 an hour. `days` has what each month is billed for, or None."""
    thin = {"name": "S", "kind": "serve", "params": 2e11, "output_tokens": 1e6, "service_months": 12, "price": price}
    actuals = [
        {"month": f"2027-{month:02}", "request": "S", "line": "Serving", "amount": 288 * length}
        for month, length in enumerate(days, 1)
        if length is not None
    ]
    year = {"budget": 1e6, "start_date": "2027-01-01", "budget_end": "2027-12-31", "approve": "records" not in inputs}
    return portfolio([thin | own], **year | {"actuals": [*actuals, *inputs.pop("more", ())]} | inputs)


def staff(amount, bills=(), others=(), **inputs):
    """A plain amount from January 2027. `bills` has each month's, or None."""
    row = {"name": "Staff", "kind": "amount", "budget": amount} | ({"approved": amount} if "records" in inputs else {})
    actuals = [
        {"month": f"2027-{month:02}", "request": "Staff", "line": "Fixed costs", "amount": bill}
        for month, bill in enumerate(bills, 1)
        if bill is not None
    ]
    usual = {"budget": 3e6, "start_date": "2027-01-01", "approve": "records" not in inputs, "actuals": actuals}
    return portfolio([row, *others], **usual | inputs)
