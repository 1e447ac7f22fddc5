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
    "contract_gpus": 0,
    "contract_price": 0,
    "contract_upfront": 0,
    "list_price_in": 0,
    "list_price_out": 0,
    "start_date": "2027-02-01",
} | dict.fromkeys(("unique_tokens", "prefill_mfu", "decode_mfu", "deadline", "budget_end", "contract_end", "users"))


def inputs(given):
    x = SimpleNamespace(**DEFAULTS | given)
    fill, x.chip = vars(x).setdefault, CHIPS[x.gpu]
    x.server = CHIPS[fill("serve_gpu", x.gpu)]
    fill("price", x.chip.price)
    fill("serve_price", x.price if x.server is x.chip else x.server.price)
    gain = 1.25 if x.precision == "fp8" and x.chip.fp8_tflops > 0 else 1
    fill("mfu", x.chip.mfu * gain / x.sparsity**0.17)
    fill("weight_bits", 8 if x.server.fp8_tflops > 0 else 16)
    if x.users:
        requests = sum(
            x.users * x.daily_requests * MONTH * (1 + x.growth) ** month for month in range(x.service_months)
        )
        x.input_tokens, x.output_tokens = requests * x.input_length, requests * x.output_length
    if x.contract_gpus:
        fill("gpus", x.contract_gpus)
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
    return (
        2 * N / (F * x.prefill_mfu) if x.prefill_mfu else factor * (matmul + attention),
        2 * N / (F * x.decode_mfu) if x.decode_mfu else factor * (matmul + cache + haste),
    )


def serve_hours(x, params):
    reading, writing = token_seconds(x, params)
    return (x.input_tokens * reading + x.output_tokens * writing) / (3600 * x.utilisation)


def on_demand(x, params, tokens):
    serving = serve_hours(x, params)
    return run_hours(x, params, tokens) * (1 + x.experiments) * x.price + (serving and serving * x.serve_price)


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


def simulate(x, params, tokens, api_bill=0, slices=8):
    """Each amount for each day, by cutting the days into slices and filling the contract in each."""
    run = run_hours(x, params, tokens) / x.gpus / 24 if params else 0
    experiments, launch = run * x.experiments, run * (1 + x.experiments)
    closing, term = launch + x.service_months * MONTH, days_to(x, x.contract_end) + 1 if x.contract_gpus else 0
    count = math.ceil(max(closing, term))
    edges = np.unique([*np.arange(count * slices + 1) / slices, experiments, launch, closing])
    middle, width = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    in_service = (middle > launch) & (middle < closing)
    demand = np.where(in_service, (1 + x.growth) ** (np.where(in_service, middle - launch, 0) / MONTH), 0) * width
    demand /= demand.sum()
    hours = {
        "experiments": (middle < experiments) * x.gpus * 24 * width,
        "train": ((middle > experiments) & (middle < launch)) * x.gpus * 24 * width,
        "serve": demand * (serve_hours(x, params) if params else 0),
    }
    room = (middle < term) * x.contract_gpus * 24 * width
    hourly = x.contract_price + (term and x.contract_upfront / room.sum())
    amounts, idle, bought = {}, room, 0
    for use, needed in hours.items():
        used = np.minimum(needed, room) * (use != "serve" or x.server is x.chip)
        extra = (needed - used) * (x.price if use != "serve" else np.nan_to_num(x.serve_price))
        amounts[f"{use}_cost"], idle, bought = used * hourly + extra, idle - used, bought + extra
    first = np.arange(len(width)) == 0
    amounts["serve_cost"] = amounts["serve_cost"] + demand * api_bill
    other = (
        x.fixed_costs * ((middle < launch) * width / launch if launch else first)
        + in_service * width / MONTH * x.service_costs
    )
    amounts["idle_cost"] = idle * hourly
    amounts["total_cost"] = sum(amounts.values()) + other
    amounts["cash"] = bought + demand * api_bill + room * x.contract_price + first * x.contract_upfront + other
    amounts["revenue"] = demand * (x.input_tokens * x.list_price_in + x.output_tokens * x.list_price_out) / 1e6
    amounts["idle_hours"] = idle
    amounts["npv"] = (amounts["revenue"] - amounts["cash"]) / (1 + x.discount_rate) ** (middle / 365)
    return SimpleNamespace(
        launch=launch, **{name: np.bincount(middle.astype(int), each) for name, each in amounts.items()}
    )


def budget_cash(x, days):
    return days.cash[: days_to(x, x.budget_end) + 1 if x.budget_end else None].sum()
