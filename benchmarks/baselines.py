"""What a user would write instead, with the default law typed in.

Run as a script, it is the batch baseline: baselines.py TABLE.csv REPORT.xlsx COLUMNS.
"""

import itertools
import math
import sys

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


def _serving_hours(row, params):
    """The default estimate on an H100."""
    matmul, power = 2 * params / (0.48 * 1979e12), params ** (2 / 3)
    cache = 3.6 * power * 70_000 * 1125 / (80e9 * 1e10) ** (1 / 3) / 3.35e12
    reading = matmul + 0.075 * power * 1000 / (0.48 * 1979e12)
    writing = matmul + cache + 0.0014 * (30 * params / 3.35e12) ** (5 / 3)
    return (row.input_tokens * reading + row.output_tokens * writing) / (3600 * 0.6)


def _best(row, money):
    """The size and the run's hours with the least loss for this much on demand."""

    def run_hours(params):
        return money / row.price - _serving_hours(row, params)

    def loss(log_params):
        params = math.exp(log_params)
        hours = run_hours(params)
        return _loss(params, hours * 3600 * 989e12 * row.mfu / (6 * params)) if hours > 0 else 1e3 + log_params

    params = math.exp(minimize_scalar(loss, bounds=(12, 32), method="bounded", options={"xatol": 1e-6}).x)
    return params, run_hours(params)


def _replica(params):
    """H100s, for 8-bit weights at 30 tokens a second."""
    scale = (params / 1e10) ** (1 / 3)
    to_fit = (params + 70_000 * scale * 1250) / (0.9 * 80e9)
    for_speed = 30 * params / 3.35e12 / max(1 - 30 * 0.003 * scale, 1e-9)
    return 2 ** math.ceil(math.log2(max(to_fit, min(for_speed, 8), 1)))


def search(row):
    """With level demand over two years. A fleet under one replica costs more, and then takes a second search."""

    def over(money):
        params, hours = _best(row, money)
        return (hours + max(_serving_hours(row, params), _replica(params) * 24 * 730)) * row.price / row.budget - 1

    params = _best(row, row.budget)[0]
    if _serving_hours(row, params) >= _replica(params) * 24 * 730:
        return params
    return _best(row, brentq(over, row.budget / 1000, row.budget, rtol=1e-9))[0]


def nested_search(row):
    """The monthly model, for a year's contract, level demand over two years and a deadline after 333 days."""

    def days_of(first, last):
        return np.maximum(np.minimum(EDGES[1:], last) - np.maximum(EDGES[:-1], first), 0)

    def over(money):
        params, hours = _best(row, money)
        days, room = hours / row.gpus / 24, row.contract_gpus * 24 * (EDGES[1:] <= 365)
        serving = max(_serving_hours(row, params) / 730, _replica(params) * 24)
        bought = days_of(0, days) @ np.maximum(row.gpus * 24 - room, 0)
        bought += days_of(days, days + 730) @ np.maximum(serving - room, 0)
        cash = row.contract_gpus * 24 * 365 * row.contract_price + bought * row.price
        return max(cash / row.budget, days / 333) - 1

    return _best(row, brentq(over, row.budget / 1000, row.budget * 3, rtol=1e-9))[0]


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
