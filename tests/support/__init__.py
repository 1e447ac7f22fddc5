import os
import shutil
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = ("core", "addin", "workbooks", "cli")

WORKED_EXAMPLE = {
    "budget": 20e6,
    "contingency": 0.1,
    "fixed_costs": 2e6,
    "experiments": 1,
    "gpu": "H100-SXM",
    "price": 2.95,
    "mfu": 0.36,
    "input_tokens": 8e12,
    "output_tokens": 2e12,
}
# The flat efficiencies and the cluster for which the older brute-force answers were worked out.
FLAT = {"prefill_mfu": 0.4, "decode_mfu": 0.07, "gpus": 1024}
SERVED = {"budget": 20e6, "input_tokens": 8e12, "output_tokens": 2e12, "start_date": "2027-02-01"}
CONTRACT_EXAMPLE = {
    "budget": 45e6,
    "budget_end": "2028-01-31",
    "fiscal_year_start": "February",
    "start_date": "2027-02-01",
    "deadline": "2027-09-30",
    "contingency": 0.05,
    "fixed_costs": 3e6,
    "experiments": 0.5,
    "price": 2.95,
    "contract_gpus": 2048,
    "contract_price": 2.10,
    "contract_end": "2028-04-30",
    "users": 400_000,
    "daily_requests": 30,
    "input_length": 1500,
    "output_length": 400,
    "growth": 0.08,
    "list_price_in": 0.6,
    "list_price_out": 2.4,
    "service_costs": 100_000,
}


def close(expected, rel=1e-9):
    if isinstance(expected, dict):
        return {name: value if isinstance(value, str) else close(value, rel) for name, value in expected.items()}
    return pytest.approx(expected, rel=rel, abs=0)


def picked(row, names):
    return {name: row[name] for name in names}


def missing(what):
    """Skip, but never in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def program(name):
    return shutil.which(name) or missing(name)


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs {path}")
    return path


def options(inputs):
    return [word for name, value in inputs.items() for word in (f"--{name.replace('_', '-')}", str(value))]


def synthetic_runs(count, seed, noise=0.005):
    """Params, tokens and losses from the default law, written out here."""
    random = np.random.default_rng(seed)
    params = 10 ** random.uniform(7.8, 10, count)
    tokens = params * 10 ** random.uniform(0.3, 2.5, count)
    losses = 1.8172 + 482.01 / params**0.3478 + 2085.43 / tokens**0.3658
    return params, tokens, losses * np.exp(random.normal(0, noise, count))
