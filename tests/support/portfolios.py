"""Random portfolios."""

import random

from chinchilla_xl.core import portfolio
from support.random_plans import later

API = {"api_price_in": 0.75, "api_price_out": 4.5}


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
