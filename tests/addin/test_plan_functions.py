"""A model that is built from the functions gets the plan's numbers."""

import pytest

from chinchilla_xl.addin import udfs
from chinchilla_xl.core import InputError, plan
from chinchilla_xl.core.functions.catalogue import FUNCTIONS
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.tracing.dates import calendar_date
from support import CONTRACT_EXAMPLE, SERVED, WORKED_EXAMPLE, close, oracle, picked, random_plans
from support.answers import APPROACHES


def call(name, inputs, **more):
    arguments = {spec.name for spec in FUNCTIONS[name].arguments}
    return getattr(udfs, name)(**{key: value for key, value in inputs.items() if key in arguments} | more)


def block(inputs):
    return [list(pair) for pair in inputs.items()]


@pytest.mark.parametrize("seed", range(60))
def test_the_functions_tie_to_the_plan(seed):
    inputs = random_plans.costs(seed) | ({"cached_share": 0.8, "tuned_fleet": "yes"} if seed % 2 else {})
    if isinstance(split := call("BUDGET_OPT", inputs), str):
        assert split.startswith("#NUM!")
        with pytest.raises(InputError, match="too small"):
            plan(**inputs)
        return
    x, params = oracle.inputs(inputs), split[0][0]
    if oracle.serve_hours(x, params) < oracle.replica(x, params) * 730 * 24:
        # A plan would pay for a whole replica, unless its work is offline.
        inputs["speed"] = 0
    found = plan(**inputs).results
    names = ("params", "tokens", "loss", "train_cost", "serve_cost")
    assert call("BUDGET_OPT", inputs) == [close([found[name] for name in names])]
    inputs = (
        {"input_tokens": 0, "output_tokens": 0} | inputs | {name: found[name] for name in ("params", "tokens", "flops")}
    )
    assert [call(name, inputs) for name in ("CHINCHILLA_LOSS", "SERVE_COST")] == close(
        [found["loss"], found["serve_cost"]]
    )
    if "mfu" not in inputs and (mfu := call("TRAIN_MFU", inputs)) >= 0.01:
        assert call("TRAIN_COST", inputs, mfu=mfu) == close(found["train_cost"])
    if not inputs.keys() & {"prefill_mfu", "decode_mfu"}:
        assert call("SERVE_CAPACITY", inputs) == [close([found[name] for name in FUNCTIONS["SERVE_CAPACITY"].spill])]


def test_under_one_replica_the_functions_count_only_the_hours_that_are_used():
    inputs = SERVED | {"budget": 3e5, "input_tokens": 8e9, "output_tokens": 2e9, "gpu": "H100-SXM"}
    ((params, *_, serve_cost),), made = call("BUDGET_OPT", inputs), plan(**inputs).result
    assert serve_cost == close(oracle.serve_hours(oracle.inputs(inputs), params) * 2.95)
    assert made.serve_cost == close(730 * 24 * 2.95) and made.params < params


@pytest.mark.parametrize("seed", range(20))
def test_a_block_takes_every_single_input(seed):
    inputs = random_plans.single_values(seed)
    made, labelled = plan(**inputs), dict(udfs.CHINCHILLA_PLAN(block(inputs)))
    dates = {name: calendar_date(day).isoformat() for name, day in labelled.items() if name.endswith("_date")}
    assert picked(dict.fromkeys(RESULTS) | labelled | dates, RESULTS) == {
        name: None if figure == "" else figure for name, figure in made.results.items()
    }
    assert labelled["advice"] == made.advice


def test_a_block_for_an_api_needs_no_budget():
    inputs, expected = APPROACHES["api"]
    fields = [["ask", "recommended", "approach", "params", "limited_by"]]
    ((ask, recommended, approach, *unsized),) = udfs.CHINCHILLA_PLAN(block(inputs), fields)
    assert (ask, recommended, approach) == (close(expected["total_cost"], 1e-6), "adapt", "api")
    assert all("does not apply" in cell for cell in unsized)


def test_a_plan_with_no_alerts_gives_empty_text():
    assert udfs.CHINCHILLA_PLAN(block(APPROACHES["api"][0]), "alerts") == ""


def test_a_whole_plan_from_a_block():
    found = plan(**CONTRACT_EXAMPLE).results
    settings = [*block(CONTRACT_EXAMPLE), [None, None], ["Fleet utilisation", "60%"]]
    labelled = dict(udfs.CHINCHILLA_PLAN(settings))
    assert {name: labelled[name] for name in ("params", "npv", "limited_by")} == {
        name: found[name] for name in ("params", "npv", "limited_by")
    }
    assert udfs.CHINCHILLA_PLAN(settings, "finish_date") == 46660 and "extrapolation" in labelled["alerts"]
    (cost,), (gpus,), (wrong,) = udfs.CHINCHILLA_PLAN(settings, [["Total_cost"], ["gpus"], ["cots"]])
    assert (cost, gpus) == (found["total_cost"], 2048) and wrong.startswith("#VALUE!")


@pytest.mark.parametrize(
    ("settings", "field", "cause"),
    [
        ([["budget", 2e7], ["pirce", 2]], None, "the nearest is price"),
        ([["budget", 2e7], ["budget", 3e7]], None, "twice"),
        ([["budget", 2e7], [None, 3]], None, "no name"),
        ([["budget", "#N/A"]], None, "#N/A"),
        ([["budget", 2e7, 1]], None, "two columns"),
        (block(WORKED_EXAMPLE), "payback_date", "does not apply"),
        (block(WORKED_EXAMPLE | {"gpu": 1979}), "params", "sparse peak"),
    ],
)
def test_bad_blocks(settings, field, cause):
    result = udfs.CHINCHILLA_PLAN(settings, field)
    assert result.startswith("#") and cause in result


def test_a_likely_slip_is_an_error_with_its_cause():
    assert "model number" in udfs.GPU_HOURS(5.76e23, "4090") and "sparse peak" in udfs.TRAIN_COST(1e23, 1979, 3, 0.4)
    assert "add its scale" in udfs.BUDGET_OPT(2e7, "H100", None, 8, 2)
    assert udfs.GPU_HOURS(3.6e21, "4000 TFLOP/s", 0.25) == close(1000) and udfs.FLOPS_2ND(8, 2) == 32
    good, bad = udfs.GPU_HOURS(3.6e21, [[1000], [4090]], 0.25)
    assert good == close([4000]) and bad[0].startswith("#NUM!")
    assert udfs.SERVE_COST(7e9, 1e12, 0, 1979, 2) > 0
