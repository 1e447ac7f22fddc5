import csv
import runpy
from math import nan

import numpy as np
import pytest

from chinchilla_xl import core
from chinchilla_xl.core.costs.chip_names import find_chip
from chinchilla_xl.core.costs.hardware import CHIPS
from chinchilla_xl.core.costs.measured import BILLED_RUNS
from chinchilla_xl.core.costs.serving import Service, replica, token_seconds
from chinchilla_xl.core.costs.training import FP8, hours_a_token, usual_mfu
from support import ROOT, close, shared


def service(chip="H100-SXM", sparsity=1.0, bits=8.0, speed=30.0):
    return Service(CHIPS[chip], sparsity, bits, 1000.0, 250.0, speed)


@pytest.mark.parametrize(
    ("params", "served", "seconds"),
    [
        (70e9, service(), (1.48721865e-4, 9.45032897e-4)),
        (70e9, service(speed=0.0), (1.48721865e-4, 3.02218618e-4)),
        (70e9, service(speed=50.0), (1.48721865e-4, 1.80824795e-3)),
        (8e9, service("A100-80GB", bits=16.0), (1.08840812e-4, 3.90506859e-4)),
        (37e9, service("B200", 671 / 37), (9.03943305e-5, 2.12334639e-3)),
    ],
)
def test_seconds_a_token_match_brute_force(params, served, seconds):
    assert [curve.at(params) for curve in token_seconds(served, nan, nan)] == close(seconds, 1e-7)


def test_a_typed_efficiency_wins():
    reading, writing = token_seconds(service(), 0.4, nan)
    assert (reading.at(70e9), writing.at(70e9)) == close((140e9 / 1979e12 / 0.4, 9.45032897e-4), 1e-7)


@pytest.mark.parametrize(("speed", "gpus"), [(0.0, 1), (30.0, 1), (50.0, 2), (100.0, 8), (500.0, 8)])
def test_a_replica(speed, gpus):
    # 70 GB of weights is 0.875 of an H100, and a pass over them takes 20.9 ms beside 5.7 ms of latency.
    assert replica(70e9, service(speed=speed)) == (gpus, close(119.7, 5e-4))


def test_a_replica_holds_its_weights():
    assert replica(37e9, service(sparsity=671 / 37, speed=0.0)).gpus == 16


def test_training_hours():
    assert 1e12 * hours_a_token(CHIPS["H100-SXM"], 0.3, 65_536.0).at(7e9) == close(144_566.03, 1e-7)
    assert hours_a_token(CHIPS["H100-SXM"], 0.3, 512.0) == hours_a_token(CHIPS["H100-SXM"], 0.3, 4096.0)
    usual = [usual_mfu(CHIPS[chip], FP8, 16.0) for chip in ("H100-SXM", "MI300X", "A100-80GB")]
    assert usual == close([0.27 * 1.25 / 16**0.17, 0.17 * 1.25 / 16**0.17, 0.33 / 16**0.17])


def test_the_estimates_against_all_the_measurements():
    accuracy = runpy.run_path(str(ROOT / "benchmarks/accuracy.py"))
    runs, points = accuracy["read"](shared("data/billed_runs.csv"), shared("data/serving.csv"))
    training, serving = (
        [accuracy["median_error"](ratio) for ratio in pair] for pair in accuracy["ratios"](runs, points).values()
    )
    assert training[0] <= min(0.27, training[1]) and serving[0] <= min(0.31, serving[1])
    listed = {run.name: (run.params, run.tokens, run.gpu_hours) for each in BILLED_RUNS.values() for run in each}
    assert listed == {run.name: close((run.params, run.tokens, run.gpu_hours)) for run in runs}


def test_the_catalogue_matches_its_sources():
    columns = {"bf16_tflops": "bf16_dense_tflops", "fp8_tflops": "fp8_dense_tflops", "price": "usd_per_chip_hour"}
    columns |= {"memory_gb": "memory_gb", "bandwidth_tb_s": "bandwidth_tb_s"}
    rows = {}
    for name in ("hardware", "more_chips"):
        with shared(f"data/{name}.csv").open() as file:
            rows |= {row["hardware"]: row for row in csv.DictReader(file)}
    assert CHIPS.keys() - rows.keys() == {"V100", "H100-NVL", "H200-NVL"}
    for name, row in rows.items():
        found = [getattr(CHIPS[name], field) for field in columns]
        np.testing.assert_equal(found, [float(row[column] or "nan") for column in columns.values()])
        assert CHIPS[name].price_date == row["price_as_of"]


@pytest.mark.parametrize(
    ("typed", "chip"),
    [
        ("p5.48xlarge", "H100-SXM"),
        ("ml.p5en.48xlarge", "H200"),
        ("p4d.24xlarge", "A100-40GB"),
        ("a3-highgpu-8g", "H100-SXM"),
        ("a3-ultragpu-8g", "H200"),
        ("ND96isr H100 v5", "H100-SXM"),
        ("Standard_ND96amsr_A100_v4", "A100-80GB"),
        ("NVIDIA H100 NVL", "H100-NVL"),
        ("Tesla V100-SXM2-32GB", "V100"),
        ("TPU v4", "TPU-v4"),
    ],
)
def test_chips_by_other_names(typed, chip):
    assert find_chip(typed).name == chip


@pytest.mark.parametrize(("typed", "offered"), [("B400", "B300 or B200"), ("MI400X", "MI300X"), ("RTX 4090", "; give")])
def test_an_unknown_chip_gets_only_its_own_makers(typed, offered):
    with pytest.raises(core.InputError, match=f"{offered}.*TFLOP/s"):
        core.gpu_hours(1e23, typed)


def test_the_estimates_against_measurements_that_did_not_set_the_constants():
    accuracy = runpy.run_path(str(ROOT / "benchmarks/accuracy.py"))
    found = accuracy["ratios"](*accuracy["read"](shared("data/unseen_runs.csv"), shared("data/unseen_serving.csv")))
    for (work, (ours, _)), count, error in zip(found.items(), (20, 307), (0.37, 0.39), strict=True):
        assert (len(ours), accuracy["median_error"](ours)) == (count, pytest.approx(error, abs=0.005))
        assert accuracy["share_within"](ours, *accuracy["RANGES"][work]) >= 0.8


@pytest.mark.parametrize(
    ("settings", "params", "serve_cost"),
    [
        ({"cached_share": "90%"}, 1.14759980e11, 5_516_299),
        ({"sparsity": 16, "precision": "fp8", "tuned_fleet": True}, 3.66340986e10, 7_611_007),
    ],
)
def test_caching_and_tuned_fleets(settings, params, serve_cost):
    best = core.budget_split(20e6, "H100", 8e12, 2e12, **settings)
    assert (best.params, best.serve_cost) == close((params, serve_cost), 1e-6)
    settings.pop("precision", None)
    assert core.serve_cost(params, 8e12, 2e12, "H100", **settings) == close(serve_cost, 1e-6)


def test_cached_input_frees_a_gpu_for_more_requests():
    seconds = 1000 * 1.48721865e-4 * 0.1 + 250 * 9.45032897e-4
    assert core.serve_capacity(70e9, "H100", cached_share=0.9).requests_an_hour == close(3600 / seconds, 1e-7)


def test_the_price_of_one_token_is_refused():
    with pytest.raises(core.InputError, match="price of one token"):
        core.plan(budget=2e7, input_tokens=8e12, api_price_in=0.000003, api_price_out=0.000015)
