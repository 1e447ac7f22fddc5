"""What a user would write instead, with the default law typed in.

Run as a script, it is the batch baseline: baselines.py TABLE.csv REPORT.xlsx COLUMNS.
"""

import functools
import itertools
import math
import sys
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, least_squares, minimize, minimize_scalar
from scipy.special import huber

E, A, B, ALPHA, BETA = 1.8172, 482.01, 2085.43, 0.3478, 0.3658
SIZES = np.geomspace(1e7, 1e13, 20_000)
DELTA = 1e-3
# The days from 1 February 2027 to the start of each of 61 months.
EDGES = (np.arange("2027-02", "2032-03", dtype="datetime64[M]") - np.datetime64("2027-02-01")).astype(float)

# Hoffmann et al.'s 4,500 starts, as ln A, ln B, ln E, alpha and beta.
HOFFMANN_STARTS = list(
    itertools.product(range(0, 30, 5), range(0, 30, 5), np.linspace(-1, 1, 5), *[np.linspace(0, 2, 5)] * 2)
)


class Chip(NamedTuple):
    # In FLOP/s, bytes and bytes a second.
    peak: float
    serving_peak: float
    weight_bytes: int
    memory: float
    bandwidth: float


CHIPS = {
    "A100-80GB": Chip(312e12, 312e12, 2, 80e9, 2e12),
    "H100": (H100 := Chip(989e12, 1979e12, 1, 80e9, 3.35e12)),
    "H200": Chip(989e12, 1979e12, 1, 141e9, 4.8e12),
    "B200": Chip(2250e12, 4500e12, 1, 180e9, 8e12),
    "TPU-v5p": Chip(459e12, 459e12, 2, 95e9, 2.765e12),
}


def sweep(flops, served=0.0):
    tokens = np.maximum((flops - 2 * SIZES * served) / (6 * SIZES), 1)
    losses = _loss(SIZES, tokens)
    best = losses.argmin()
    return SIZES[best], tokens[best], losses[best]


def closed_form(flops):
    params = (ALPHA * A / (BETA * B)) ** (1 / (ALPHA + BETA)) * (flops / 6) ** (BETA / (ALPHA + BETA))
    tokens = flops / (6 * params)
    return params, tokens, E + A / params**ALPHA + B / tokens**BETA


def _loss(params, tokens):
    return E + A / params**ALPHA + B / tokens**BETA


def _serving_hours(row, params, chip=H100):
    """The default estimate."""
    power, rate = params ** (2 / 3), 0.48 * chip.serving_peak
    cache = 3.6 * power * 70_000 * 1125 * chip.weight_bytes ** (4 / 3) / (chip.memory * 1e10) ** (1 / 3)
    haste = 0.0014 * (30 * params * chip.weight_bytes / chip.bandwidth) ** (5 / 3)
    reading = (2 * params + 0.075 * power * 1000) / rate
    writing = 2 * params / rate + cache / chip.bandwidth + haste
    return (row.input_tokens * reading + row.output_tokens * writing) / (3600 * 0.6)


def _best(row, money, chip=H100):
    """The size and the run's hours with the least loss for this much on demand."""

    def run_hours(params):
        return money / row.price - _serving_hours(row, params, chip)

    def loss(log_params):
        params = math.exp(log_params)
        hours = run_hours(params)
        return _loss(params, hours * 3600 * chip.peak * row.mfu / (6 * params)) if hours > 0 else 1e3 + log_params

    params = math.exp(minimize_scalar(loss, bounds=(12, 32), method="bounded", options={"xatol": 1e-6}).x)
    return params, run_hours(params)


def _replica(params, chip=H100):
    """GPUs, at 30 tokens a second."""
    scale = (params / 1e10) ** (1 / 3)
    to_fit = (params + 70_000 * scale * 1250) * chip.weight_bytes / (0.9 * chip.memory)
    for_speed = 30 * params * chip.weight_bytes / chip.bandwidth / max(1 - 30 * 0.003 * scale, 1e-9)
    return 2 ** math.ceil(math.log2(max(to_fit, min(for_speed, 8), 1)))


def _overlap(edges, first, last):
    """The days of each month that lie from `first` to `last`."""
    return np.maximum(np.minimum(edges[1:], last) - np.maximum(edges[:-1], first), 0)


def search(row):
    """With level demand over two years. A fleet under one replica costs more, and then takes a second search."""

    def over(money):
        params, hours = _best(row, money)
        return (hours + max(_serving_hours(row, params), _replica(params) * 24 * 730)) * row.price / row.budget - 1

    params = _best(row, row.budget)[0]
    if _serving_hours(row, params) >= _replica(params) * 24 * 730:
        return {"params": params}
    return {"params": _best(row, brentq(over, row.budget / 1000, row.budget, rtol=1e-9))[0]}


def nested_search(row):
    """The monthly model, for a year's contract, level demand over two years and a deadline after 333 days."""

    def over(money):
        params, hours = _best(row, money)
        days, room = hours / row.gpus / 24, row.contract_gpus * 24 * (EDGES[1:] <= 365)
        serving = max(_serving_hours(row, params) / 730, _replica(params) * 24)
        bought = _overlap(EDGES, 0, days) @ np.maximum(row.gpus * 24 - room, 0)
        bought += _overlap(EDGES, days, days + 730) @ np.maximum(serving - room, 0)
        cash = row.contract_gpus * 24 * 365 * row.contract_price + bought * row.price
        return max(cash / row.budget, days / 333) - 1

    return {"params": _best(row, brentq(over, row.budget / 1000, row.budget * 3, rtol=1e-9))[0]}


def mixed_plan(row):
    """The monthly model, for a row with its own chip, dates and growth, and perhaps a contract and revenue."""
    chip, start = CHIPS[row.gpu], np.datetime64(row.start_date, "D")

    def day(date, otherwise):
        return (date - row.start_date).days if date == date else otherwise

    months = np.maximum(((start.astype("datetime64[M]") + np.arange(61)) - start).astype(float), 0)
    budget_days = day(row.budget_end, math.inf) + 1
    budget_months, most_days = np.minimum(months, budget_days), min(day(row.deadline, math.inf), budget_days)
    has_contract, opens, closes = row.contract_gpus > 0, day(row.contract_start, 0), day(row.contract_end, 0) + 1
    rise = math.log1p(row.growth) * 12 / 365

    def by_month(params, hours, edges):
        """The cash, and the share of all demand that is served."""
        launch = hours / row.gpus / 24
        building, in_service = np.diff(np.minimum(edges, launch)), np.clip(edges - launch, 0, 730)
        served = np.diff(np.expm1(rise * in_service) / math.expm1(rise * 730) if rise else in_service / 730)
        days = np.diff(in_service)
        serving = np.maximum(served * _serving_hours(row, params, chip), days * (_replica(params, chip) * 24))
        cash = (building * (row.gpus * 24) + serving) * row.price
        if has_contract:
            room = row.contract_gpus * 24
            covered = _overlap(edges, opens, min(closes, launch)) * min(room, row.gpus * 24)
            daily = np.minimum(serving / np.maximum(days, 1e-6), room)
            covered += _overlap(edges, max(opens, launch), min(closes, launch + 730)) * daily
            cash += _overlap(edges, opens, closes) * (room * row.contract_price) - covered * row.price
            cash += ((edges[:-1] <= opens) & (opens < edges[1:])) * row.contract_upfront
        return cash, served

    @functools.cache
    def over(money):
        params, hours = _best(row, money, chip)
        cash = by_month(params, hours, budget_months)[0].sum()
        return max(cash / row.budget, hours / row.gpus / 24 / most_days) - 1

    # The simplest plans cost just their budget on demand, and need no second search.
    money = row.budget
    if abs(over(money)) > 1e-9:
        low = money / 1000
        while over(money) < 0:
            low, money = money, money * 2
        money = brentq(over, low, money, rtol=1e-9)
    params, hours = _best(row, money, chip)
    cash, served = by_month(params, hours, months)
    revenue = np.nan_to_num(row.input_tokens * row.list_price_in + row.output_tokens * row.list_price_out) / 1e6
    discount = 1.1 ** -((months[1:] + months[:-1]) / 2 / 365)
    return {"params": params, "total_cost": cash.sum(), "npv": (served * revenue - cash) @ discount}


def scipy_fit(method, start, params, tokens, losses):
    """One run on Hoffmann's objective, with SciPy's own gradient estimate."""
    x, y, observed = np.log(params), np.log(tokens), np.log(losses)

    def misses(p):
        return np.logaddexp(np.logaddexp(p[0] - p[3] * x, p[1] - p[4] * y), p[2]) - observed

    if method == "least_squares":
        return least_squares(misses, start, loss="huber", f_scale=DELTA).x
    return minimize(lambda p: huber(DELTA, misses(p)).sum(), start, method=method).x


def batch_script(source, target, columns):
    import pandas as pd

    table = pd.read_csv(source)
    flop = table.price / (3600 * 989e12 * table.mfu)
    parameter = 2 * table.price * (table.input_tokens / 0.4 + table.output_tokens / 0.07) / (3600 * 1979e12 * 0.6)
    table[["params", "tokens", "loss"]] = list(map(sweep, table.budget / flop, parameter / flop / 2))
    # Stand-ins for the report's other columns, which cost little to work out but must be written.
    for number in range(int(columns) - table.shape[1]):
        table[f"column {number}"] = table.params * flop if number % 2 else 1.0
    table.to_excel(target, index=False)


if __name__ == "__main__":
    batch_script(*sys.argv[1:])
