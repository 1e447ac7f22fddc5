"""What a user would write instead, with the default law typed in.

Run as a script, it is the batch baseline: baselines.py TABLE.csv REPORT.xlsx COLUMNS.
"""

import itertools
import sys

import numpy as np

E, A, B, ALPHA, BETA = 1.8172, 482.01, 2085.43, 0.3478, 0.3658
SIZES = np.geomspace(1e7, 1e13, 20_000)
DELTA = 1e-3

# Hoffmann et al.'s 4,500 starts, as ln A, ln B, ln E, alpha and beta.
HOFFMANN_STARTS = list(
    itertools.product(range(0, 30, 5), range(0, 30, 5), np.linspace(-1, 1, 5), *[np.linspace(0, 2, 5)] * 2)
)


def sweep(flops, served=0.0):
    tokens = np.maximum((flops - 2 * SIZES * served) / (6 * SIZES), 1)
    losses = E + A / SIZES**ALPHA + B / tokens**BETA
    best = losses.argmin()
    return SIZES[best], tokens[best], losses[best]


def closed_form(flops):
    params = (ALPHA * A / (BETA * B)) ** (1 / (ALPHA + BETA)) * (flops / 6) ** (BETA / (ALPHA + BETA))
    tokens = flops / (6 * params)
    return params, tokens, E + A / params**ALPHA + B / tokens**BETA


def scipy_fit(method, start, params, tokens, losses):
    """One run on Hoffmann's objective, with SciPy's own gradient estimate."""
    from scipy.optimize import least_squares, minimize
    from scipy.special import huber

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
