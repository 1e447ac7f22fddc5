"""Seeded inputs over the range that a plan allows."""

import random
from datetime import date, timedelta

from chinchilla_xl.core import CHIPS, LAWS

START = date(2027, 3, 17)


def later(days):
    return (START + timedelta(days=int(days))).isoformat()


def costs(seed):
    """A budget with no contract and no dates."""
    pick = random.Random(seed)

    def sometimes(**draws):
        return draws if pick.random() < 0.5 else {}

    budget = 10 ** pick.uniform(4.7, 9.7)
    return {
        "budget": budget,
        "gpu": pick.choice(list(CHIPS)),
        "price": round(pick.uniform(1, 9), 2),
        "law": pick.choice(list(LAWS)),
        "start_date": later(0),
        **sometimes(contingency=0.15, fixed_costs=budget / 5),
        **sometimes(experiments=pick.uniform(0, 4)),
        **sometimes(input_tokens=budget * 10 ** pick.uniform(3, 7), output_tokens=budget * 10 ** pick.uniform(3, 6)),
        **sometimes(sparsity=64 ** pick.random(), precision=pick.choice(["bf16", "fp8"])),
        **sometimes(context_length=10 ** pick.uniform(0, 7)),
        **sometimes(input_length=10 ** pick.uniform(0, 7), output_length=10 ** pick.uniform(0, 6)),
        **sometimes(speed=pick.choice([0, 10 ** pick.uniform(0, 4)]), weight_bits=pick.choice([4, 8, 16])),
        **sometimes(unique_tokens=10 ** pick.uniform(9, 13.5)),
        **pick.choice([{}, {}, {"prefill_mfu": 0.3}, {"decode_mfu": 0.05, "mfu": 0.4}]),
    }


def business(seed):
    """With contracts, dates, growth and revenue."""
    pick, inputs = random.Random(-seed), costs(seed)
    budget, price = inputs["budget"], inputs["price"]
    inputs |= {"growth": pick.choice([0, 0.08, 0.3, -0.03, -0.2]), "service_months": pick.choice([3, 24, 40])}
    inputs |= {"fiscal_year_start": pick.randint(1, 12), "input_length": 1500, "output_length": 300}
    gpus = max(round(budget / price / 24 / 10 ** pick.uniform(1.7, 2.8)), 1)
    if pick.random() < 0.7:
        term, share = pick.uniform(20, 900), pick.choice([0.2, 0.5, 0.6])
        held = max(round(budget * share / (price * 0.7 * 24 * term)), 1)
        inputs |= {"contract_gpus": held, "contract_price": price * 0.6, "contract_end": later(term)}
        inputs["contract_upfront"] = pick.choice([0, budget / 20])
    if pick.random() < 0.6:
        inputs["gpus"] = gpus
    if pick.random() < 0.5:
        inputs["deadline"] = later(pick.uniform(20, 500))
    if pick.random() < 0.5:
        inputs["budget_end"] = later(pick.uniform(30, 800))
    if pick.random() < 0.2:
        inputs |= {"serve_gpu": "H200", "serve_price": 3.5}
    if "input_tokens" in inputs and pick.random() < 0.7:
        each = budget * 10 ** pick.uniform(5.5, 7) / (inputs["input_tokens"] + 4 * inputs["output_tokens"])
        inputs |= {"list_price_in": each, "list_price_out": 4 * each, "service_costs": budget / 1000}
    return inputs


def month_start(months):
    years, month = divmod(START.month - 1 + months, 12)
    return date(START.year + years, month + 1, 1)


def _contract(pick, budget, gpu, whole_months):
    """It may have begun before the plan, and may be paid for before or after it begins."""
    first, months = pick.choice([-12, 0, 0, pick.randint(1, 14)]), pick.randint(14, 30)
    start, end = month_start(first), month_start(first + months) - timedelta(days=1)
    if not whole_months:
        start, end = (day + timedelta(days=pick.randint(0, 27)) for day in (start, end))
    price = round(pick.uniform(1.2, 2.6), 2)
    gpus = max(round(budget * pick.uniform(0.03, 0.15) / (price * 730 * months)), 1)
    terms = {"gpu": gpu, "gpus": gpus, "price": price, "start": start.isoformat(), "end": end.isoformat()}
    if pick.random() < 0.5:
        terms |= {"upfront": round(budget / 30), "owned": pick.choice(["yes", "no"])}
        terms |= pick.choice([{}, {"paid": (start + timedelta(days=pick.randint(-60, 200))).isoformat()}])
    return terms


def single_values(seed):
    """A real year, in the inputs that a row of a table can hold, under any approach."""
    inputs = year(seed)
    del inputs["by_month"]
    first = next(iter(inputs.pop("contracts").values()), {})
    inputs |= {f"contract_{field}": term for field, term in first.items()}
    if (approach := random.Random(seed).choice(["train", "train", "adapt", "api"])) != "train":
        inputs = {"open_params": 8e9, "api_price_in": 0.5, "api_price_out": 2} | inputs | {"approach": approach}
        if seed % 2:
            del inputs["budget"], inputs["gpus"]
    return inputs


def year(seed, whole_months=False):
    """With up to four contracts, a launch, typed months, demand given in each way, and the other approaches."""
    pick = random.Random(f"year {seed}")

    def sometimes(**draws):
        return draws if pick.random() < 0.5 else {}

    budget = 10 ** pick.uniform(6, 8.5)
    inputs = {
        "budget": budget,
        "price": 2.95,
        "start_date": later(0),
        "gpus": round(budget / 2.95 / 24 / pick.uniform(100, 500)),
        "fiscal_year_start": pick.randint(1, 12),
        "growth": pick.choice([0, 0.04, 0.12, -0.05]),
        "service_months": pick.choice([6, 24, 36]),
        **sometimes(contingency=0.1, fixed_costs=budget / 20, service_costs=budget / 2000),
        **sometimes(experiments=pick.uniform(0, 2)),
        **sometimes(post_training=pick.uniform(0, 1.2), launch_days=pick.randint(0, 90)),
        **sometimes(deadline=later(pick.uniform(150, 500))),
        **sometimes(budget_end=later(pick.uniform(100, 700))),
        **sometimes(demand_start=later(pick.uniform(0, 400))),
        **sometimes(idle_reused=pick.random()),
        **sometimes(cached_share=pick.uniform(0, 0.95)),
        **sometimes(sparsity=8, tuned_fleet=pick.choice(["yes", "no"])),
        **sometimes(list_price_in=0.8, list_price_out=3.2),
        **sometimes(serve_gpu="B200", serve_price=5.5),
        **sometimes(open_params=pick.choice([8e9, 70e9]), tuning_tokens=pick.choice([0, 2e10])),
    }
    api = {"api_price_in": 0.5, "api_price_out": 2, "api_service_costs": budget / 5000}
    scale = budget * 10 ** pick.uniform(-2.5, 0)
    inputs |= pick.choice(
        [
            {"input_tokens": scale * 2e5, "output_tokens": scale * 5e4, **sometimes(**api)},
            {"users": round(scale / 200) + 1, "daily_requests": 20, "user_price": 9, **sometimes(**api)},
            {"api_bill": scale / 300, **api},
        ]
    )
    chips = ["H100-SXM", inputs.get("serve_gpu", "H100-SXM")]
    inputs["contracts"] = {
        name: _contract(pick, budget, pick.choice(chips), whole_months) for name in "ABCD"[: pick.randint(0, 4)]
    }
    inputs["by_month"] = [
        {
            "month": max(month_start(month), START).isoformat(),
            **sometimes(demand_factor=pick.choice([0, 0.5, 1.5, 3])),
            **sometimes(price_factor=pick.uniform(0.5, 1.6)),
            **sometimes(other_costs=round(budget / 100)),
        }
        for month in pick.sample(range(40), pick.choice([0, 0, 3, 12]))
    ]
    return inputs
