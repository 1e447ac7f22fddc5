"""The model written out again, plainly and slowly, as an outside answer. It shares only the chips and the laws."""

import math
from datetime import date
from types import SimpleNamespace

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from chinchilla_xl.core import CHIPS, LAWS

MONTH = 365 / 12
DEFAULTS = {
    "contingency": 0,
    "fixed_costs": 0,
    "experiments": 0,
    "gpu": "H100-SXM",
    "input_tokens": 0,
    "output_tokens": 0,
    "input_length": 1000,
    "output_length": 250,
    "growth": 0,
    "service_months": 24,
    "service_costs": 0,
    "sparsity": 1,
    "precision": "bf16",
    "context_length": 4096,
    "speed": 30,
    "utilisation": 0.6,
    "law": "refit",
    "discount_rate": 0.1,
    "post_training": 0,
    "launch_days": 0,
    "idle_reused": 0,
    "cached_share": 0,
    "tuned_fleet": "no",
    "user_price": 0,
    "approach": "train",
    "open_sparsity": 1,
    "tuning_tokens": 0,
    "api_service_costs": 0,
    "contracts": {},
    "by_month": (),
    "list_price_in": 0,
    "list_price_out": 0,
    "start_date": "2027-02-01",
}
DEFAULTS |= dict.fromkeys(("unique_tokens", "prefill_mfu", "decode_mfu", "deadline", "budget_end", "users"))
DEFAULTS |= dict.fromkeys(("api_bill", "api_price_in", "api_price_out"))


def _signed(x, given):
    first = {name.removeprefix("contract_"): value for name, value in given.items() if name.startswith("contract_")}
    for terms in filter(None, (first, *x.contracts.values())):
        terms = {"gpu": x.gpu, "start": x.start_date, "upfront": 0} | terms
        opens, paid = days_to(x, terms["start"]), days_to(x, terms.get("paid", terms["start"]))
        closes = days_to(x, terms["end"]) + 1
        yield SimpleNamespace(**terms | {"chip": CHIPS[terms["gpu"]], "opens": opens, "closes": closes, "paid": paid})


def _demand(x):
    months = sum((1 + x.growth) ** month for month in range(x.service_months))
    api_in = x.api_price_in and x.api_price_in * (1 - 0.9 * x.cached_share)
    if x.users or x.api_bill:
        if x.users:
            first_month = x.users * x.daily_requests * MONTH
        else:
            first_month = 1e6 * x.api_bill / (x.input_length * api_in + x.output_length * x.api_price_out)
        x.input_tokens, x.output_tokens = (first_month * months * each for each in (x.input_length, x.output_length))
    x.whole_bill = x.api_price_in and (x.input_tokens * api_in + x.output_tokens * x.api_price_out) / 1e6
    x.whole_revenue = (x.input_tokens * x.list_price_in + x.output_tokens * x.list_price_out) / 1e6
    x.whole_revenue += (x.users or 0) * x.user_price * months


def inputs(given):
    x = SimpleNamespace(**DEFAULTS | given)
    fill, x.chip = vars(x).setdefault, CHIPS[x.gpu]
    x.server = CHIPS[fill("serve_gpu", x.gpu)]
    fill("price", x.chip.price)
    fill("serve_price", x.price if x.server is x.chip else x.server.price)
    fill("demand_start", x.api_bill and x.start_date)
    if x.approach == "adapt":
        x.sparsity, x.fixed_costs = x.open_sparsity, fill("adapt_fixed_costs", x.fixed_costs)
    if x.approach == "api":
        x.fixed_costs = x.launch_days = 0
    gain = 1.25 if x.precision == "fp8" and x.chip.fp8_tflops > 0 else 1
    fill("mfu", x.chip.mfu * gain / x.sparsity**0.17)
    fill("weight_bits", 8 if x.server.fp8_tflops > 0 else 16)
    _demand(x)
    x.signed = list(_signed(x, given))
    fill("gpus", sum(each.gpus for each in x.signed if each.chip is x.chip and each.opens <= 0 < each.closes))
    return x


def days_to(x, day):
    return (date.fromisoformat(day) - date.fromisoformat(x.start_date)).days


def loss(x, params, tokens):
    E, A, B, alpha, beta = LAWS[x.law][:5]
    params *= math.sqrt(x.sparsity)

    def worth(amount, fresh, decay):
        return amount if amount <= fresh else fresh * (1 + decay * (1 - math.exp(-(amount / fresh - 1) / decay)))

    if unique := x.unique_tokens:
        G = (alpha * A / (beta * B)) ** (1 / (alpha + beta))
        params, tokens = worth(params, G * (unique * G) ** (beta / alpha), 5.309743), worth(tokens, unique, 15.387756)
    return E + A / params**alpha + B / tokens**beta


def run_hours(x, params, tokens):
    attention = max(x.context_length - 4096, 0) / (12 * params ** (1 / 3))
    return 6 * params * tokens * (1 + attention) / (3600 * x.chip.bf16_tflops * 1e12 * x.mfu)


def token_seconds(x, N):
    chip, S, b = x.server, x.sparsity, x.weight_bits / 8
    F = (chip.fp8_tflops if chip.fp8_tflops > 0 and b <= 1 else chip.bf16_tflops) * 1e12
    W, factor = chip.bandwidth_tb_s * 1e12, 1.5 if chip.name == "MI355X" else 2.3 if chip.name.startswith("MI") else 1
    matmul = 2 * N * S ** (1 / 3) / (0.48 * F)
    kv = 70_000 * (N / 1e10) ** (1 / 3) * max(b, 1)
    cache = 3.6 * (N * S * b / (chip.memory_gb * 1e9)) ** (1 / 3) * kv * (x.input_length + x.output_length / 2) / W
    haste = 0.0014 * (x.speed * N * b * S**0.75 / W) ** (5 / 3)
    attention = 0.075 * N ** (2 / 3) * x.input_length / (0.48 * F)
    spread = math.sqrt(S) if x.tuned_fleet == "yes" else 1
    return (
        (1 - x.cached_share) * (2 * N / (F * x.prefill_mfu) if x.prefill_mfu else factor * (matmul + attention)),
        2 * N / (F * x.decode_mfu) if x.decode_mfu else factor * (matmul + (cache + haste) / spread),
    )


def serve_hours(x, params):
    reading, writing = token_seconds(x, params)
    return (x.input_tokens * reading + x.output_tokens * writing) / (3600 * x.utilisation)


def replica(x, N):
    """The GPUs that are paid for, however little demand there is."""
    if not (N and x.speed and x.input_tokens + x.output_tokens):
        return 0
    b, memory = x.weight_bits / 8, x.server.memory_gb * 1e9
    latency, kv = 0.003 * (N / 1e10) ** (1 / 3), 70_000 * (N / 1e10) ** (1 / 3) * max(b, 1)
    read = N * b * x.sparsity**0.75 / (x.server.bandwidth_tb_s * 1e12)
    gpus = 1
    while gpus * memory * 0.9 < N * x.sparsity * b + kv * (x.input_length + x.output_length):
        gpus *= 2
    while gpus < 8 and 1 / (latency + read / gpus) < x.speed:
        gpus *= 2
    return gpus


def on_demand(x, params, tokens):
    serving = serve_hours(x, params)
    return run_hours(x, params, tokens) * (1 + x.experiments + x.post_training) * x.price + (
        serving and serving * x.serve_price
    )


def best(x, spend):
    """SciPy's design for this lifetime spend."""

    def size(log_tokens):
        return math.exp(
            brentq(lambda z: math.log(on_demand(x, math.exp(z), math.exp(log_tokens)) / spend), -90, 90, xtol=1e-14)
        )

    found = minimize_scalar(
        lambda y: loss(x, size(y), math.exp(y)), bounds=(5, 45), method="bounded", options={"xatol": 1e-10}
    )
    return size(found.x), math.exp(found.x)


def _typed(x, months, name, default):
    figures = np.full(len(months), float(default))
    for row in x.by_month:
        figures[months == np.datetime64(row["month"], "M")] = row.get(name, default)
    return figures


def simulate(x, params=None, tokens=None, *, by_month=False, until=None, pace=None, slices=8):
    """Each amount for each day, by cutting the days into slices and filling the contracts in each.

    `by_month` levels demand and contracts over each month first, as the product does. `until` stops after that many
    days. `pace` is the days over which fixed costs were planned.
    """
    if x.approach != "train":
        params, tokens = (x.open_params, x.tuning_tokens) if x.approach == "adapt" else (0, 0)
    run = run_hours(x, params, tokens) / x.gpus / 24 if tokens else 0
    phases = run * np.cumsum([0, x.experiments, 1, x.post_training])
    launch = phases[-1] + x.launch_days
    opening = days_to(x, x.demand_start) if x.demand_start else launch
    closing = opening + x.service_months * MONTH
    ends = [launch, closing, *(max(each.closes, each.paid + 1) for each in x.signed)]
    last = max(ends + [days_to(x, row["month"]) for row in x.by_month])
    # To the end of a period, so that the last one has its true length.
    count = math.ceil(last) + (32 if last < 59 * MONTH else 367 if last < 119 * MONTH else 1830)
    edges = np.unique([*np.arange(count * slices + 1) / slices, *phases, launch, opening, closing])
    middle, width = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    months = (np.datetime64(x.start_date) + middle.astype(int)).astype("datetime64[M]")
    number, is_counted = (months - months[0]).astype(int), middle < (until or math.inf)
    # After five years the product's periods are years, and then longer.
    period = np.select([number < 60, number < 120], [number, number // 12 * 12], np.minimum(number // 60 * 60, 300))

    def during(first, last):
        return (middle > first) & (middle < last) & is_counted

    def levelled(amounts, within=is_counted):
        if not by_month:
            return amounts
        totals, days = np.bincount(period, amounts * within), np.bincount(period, width * within)
        return (totals / np.maximum(days, 1e-300))[period] * width * within

    def pool(chip):
        """Its committed hours, and their mean cost."""
        own = [each for each in x.signed if each.chip.name == chip.name]
        span = during(min((each.opens for each in own), default=0), max((each.closes for each in own), default=0))
        supplied = (sum((each[part] for each in held.get(chip.name, ())), 0 * width) for part in (0, 1))
        hours, cost = (levelled(amounts, span) for amounts in supplied)
        return hours, cost / np.maximum(hours, 1e-300)

    held, owed, payments, committed = {}, 0 * width, 0 * width, 0 * width
    for each in x.signed:
        hours = during(each.opens, each.closes) * each.gpus * 24 * width
        cost = hours * (each.price + each.upfront / (each.gpus * 24 * (each.closes - each.opens)))
        held.setdefault(each.chip.name, []).append((hours, cost))
        owed, committed = owed + cost, committed + hours
        payments += hours * each.price + during(each.paid, each.paid + 1) * width * each.upfront

    has_demand = (middle > opening) & (middle < closing)
    demand = has_demand * (1 + x.growth) ** (has_demand * (middle - opening) / MONTH) * width
    demand *= _typed(x, months, "demand_factor", 1) / demand.sum()
    in_service = during(max(launch, opening), closing) & (x.approach != "api")
    on_api = during(opening, closing) & ~in_service & bool(x.api_price_in)
    serving = levelled(demand * in_service * (serve_hours(x, params) if params else 0), in_service)
    uses = {
        f"{name}_cost": (during(*phases[place : place + 2]) * x.gpus * 24 * width, x.chip, x.price)
        for place, name in enumerate(("experiments", "train", "post_training"))
    }
    uses["serve_cost"] = np.maximum(serving, in_service * replica(x, params) * 24 * width), x.server, x.serve_price

    amounts, bought, used_hours, used_cost = {}, 0, 0, 0
    for name, (needed, chip, price) in uses.items():
        room, hourly = pool(chip)
        used = np.minimum(needed, room)
        extra = (needed - used) * np.nan_to_num(price) * _typed(x, months, "price_factor", 1)
        amounts[name], bought = used * hourly + extra, bought + extra
        used_hours, used_cost = used_hours + used, used_cost + used * hourly
    amounts["idle_cost"] = (owed - used_cost) * (1 - x.idle_reused)
    unbuilt = {
        "api_cost": demand * on_api * (x.whole_bill or 0),
        "fixed_cost": x.fixed_costs * during(0, launch or 1) * width / (pace or launch or 1),
        "service_cost": (in_service * x.service_costs + on_api * x.api_service_costs) * width / MONTH,
        "other_cost": _typed(x, months, "other_costs", 0) * is_counted * width / np.bincount(number, width)[number],
    }
    amounts |= unbuilt
    amounts["total_cost"] = sum(amounts.values())
    amounts["cash"] = bought + payments + sum(unbuilt.values()) - (owed - used_cost) * x.idle_reused
    amounts["revenue"] = demand * (in_service | on_api) * x.whole_revenue
    amounts["idle_hours"], amounts["used_hours"] = committed - used_hours, used_hours
    if by_month:
        middle_of = (np.bincount(period, width * middle) / np.maximum(np.bincount(period, width), 1e-300))[period]
    discount = (1 + x.discount_rate) ** -((middle_of if by_month else middle) / 365)
    amounts["present_value"] = amounts["cash"] * discount
    amounts["npv"] = (amounts["revenue"] - amounts["cash"]) * discount
    return SimpleNamespace(
        launch=launch, **{name: np.bincount(middle.astype(int), each) for name, each in amounts.items()}
    )


def totals(given, design=(), **settings):
    """Each amount of `simulate` over the whole life, month by month, with the launch and the budget's cash."""
    x = inputs(given)
    days = simulate(x, *design, by_month=True, **settings)
    found = {name: np.sum(each) for name, each in vars(days).items()}
    if x.budget_end:
        days = simulate(x, *design, by_month=True, until=days_to(x, x.budget_end) + 1, **settings)
    return found | {"budget_cash": days.cash.sum()}


def budget_cash(x, days):
    return days.cash[: days_to(x, x.budget_end) + 1 if x.budget_end else None].sum()
