"""Print how far the estimates miss published measurements, beside flat efficiencies.

    python benchmarks/accuracy.py [RUNS.csv SERVING.csv]

Without files it uses the measurements on the plan's Reference sheet. RUNS.csv has the columns run, params_active,
params_total, tokens, hardware, seq_len, precision and chip_hours. SERVING.csv has model, active_params, total_params,
chip, weight_bits, input_length, output_length, speed and gpu_seconds. If it also has split and speculative, only plain
deployments on NVIDIA's chips count, since the estimate covers no others.
"""

import sys
from itertools import chain

import numpy as np
import pandas as pd

from chinchilla_xl.core.costs.chip_names import find_chip
from chinchilla_xl.core.costs.measured import BILLED_RUNS, SERVING_POINTS, Point, Run
from chinchilla_xl.core.costs.serving import FLAT_DECODE, FLAT_PREFILL, SERVING_HIGH, SERVING_LOW
from chinchilla_xl.core.costs.training import HOURS_HIGH, HOURS_LOW, gpu_hours

RANGES = {"Training hours": (HOURS_LOW, HOURS_HIGH), "Serving time": (SERVING_LOW, SERVING_HIGH)}


def read(runs_file, serving_file):
    runs, points = pd.read_csv(runs_file), pd.read_csv(serving_file)
    runs["fp8"] = runs.precision.str.lower() == "fp8"
    runs = runs[["run", "params_active", "tokens", "hardware", "seq_len", "chip_hours", "params_total", "fp8"]]
    if "split" in points:
        is_nvidia = points.chip.map(lambda name: getattr(find_chip(name), "serve_factor", None) == 1)
        points = points[is_nvidia & ~points.split & ~points.speculative]
    points = points[["model", "active_params", "total_params", "chip", *Point._fields[4:]]]
    return [Run(*row) for row in runs.to_numpy().tolist()], [Point(*row) for row in points.to_numpy().tolist()]


def ratios(runs, points):
    """Estimated over measured, for each kind of work: ours, then flat."""

    def run_ratios(run):
        chip = find_chip(run.gpu)
        return np.array([run.estimate(chip), gpu_hours(6 * run.params * run.tokens, chip, chip.mfu)]) / run.gpu_hours

    def point_ratios(point):
        chip = find_chip(point.gpu)
        return np.array([point.estimate(chip), point.estimate(chip, FLAT_PREFILL, FLAT_DECODE)]) / point.gpu_seconds

    return {
        "Training hours": np.transpose([run_ratios(run) for run in runs]),
        "Serving time": np.transpose([point_ratios(point) for point in points]),
    }


def median_error(ratio):
    return np.median(np.abs(ratio - 1))


def share_within(ratio, low, high):
    """Of the measurements, those that took from `low` to `high` times the estimate."""
    return np.mean((1 / ratio >= low) & (1 / ratio <= high))


if __name__ == "__main__":
    built_in = (list(chain(*table.values())) for table in (BILLED_RUNS, SERVING_POINTS))
    titles = "Estimate | Measurements | Estimate over measured | Median error | With flat efficiencies | In our range"
    print(f"| {titles} |\n" + "|---" * 6 + "|")
    for work, (ours, flat) in ratios(*(read(*sys.argv[1:]) if sys.argv[1:] else built_in)).items():
        errors = f"{median_error(ours):.0%} | {median_error(flat):.0%} | {share_within(ours, *RANGES[work]):.0%}"
        print(f"| {work} | {len(ours)} | {np.median(ours):.2f} | {errors} |")
