import pytest

from chinchilla_xl.core import InputError, plan
from support import FLAT, WORKED_EXAMPLE, close

QUIET = {"budget": 2e4, "price": 2.5, "experiments": 1, "input_tokens": 3e12, "gpus": 8, "service_months": 3}
# Offline work needs no whole replica, which at these prices would take all the money.
OFFLINE = {"speed": 0}


def test_a_sound_plan_has_no_alerts():
    assert plan(**QUIET).alerts == []


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"price": None}, "catalogue's, dated 2026-05-20"),
        (OFFLINE | {"price": 98.32}, "whole node"),
        ({"price": 0.2}, "far below"),
        ({"serve_gpu": "A100"}, "serving price is the catalogue's"),
        ({"gpu": 1979}, "sparse"),
        ({"gpu": 1024}, "count of GPUs"),
        ({"gpu": 4090}, "model number"),
        ({"mfu": 0.6}, "60%"),
        ({"budget": 2e7}, "an extrapolation"),
        ({"budget": 20, "input_tokens": 0}, "thousands or millions"),
        (OFFLINE | {"gpu": "MI300X", "price": 48}, "training price is 18.5 times"),
        (OFFLINE | {"gpu": "H20", "price": 30}, "whole node"),
        ({"gpu": 989, "price": 24}, "whole node"),
        (OFFLINE | {"currency": "JPY", "budget": 3e6, "price": 3600}, "whole node"),
        ({"currency": "JPY", "budget": 3e6, "price": 3}, "far below"),
        (OFFLINE | {"serve_gpu": "H200", "serve_price": 32}, "serving price is 8.00 times"),
        ({"serve_gpu": 3958, "serve_price": 3}, "serving chip's TFLOP/s look like a datasheet's sparse peak"),
        ({"gpu": 4500}, "sparse"),
        ({"gpu": "A100", "precision": "fp8"}, "no FP8"),
        ({"gpu": "TPU-v5p"}, "unmeasured"),
        ({"sparsity": 40}, "this sparse"),
        ({"speed": 5000, "budget": 2e5}, "tops out"),
        ({"input_tokens": 1e9}, "less than one 1-GPU replica"),
        ({"budget": 2e7}, "memory cannot hold"),
        ({"experiments": 0}, "No experiments"),
        ({"unique_tokens": 1e10}, "passes over its data"),
        ({"unique_tokens": 1e8}, "almost nothing"),
        ({"gpus": 1, "budget": 1e5}, "add GPUs"),
        ({"law": [1.8, 480, 2000, 0.35, 0.36]}, "not known"),
        ({"proposed_params": "70B", "proposed_tokens": "1T"}, "proposed design is over budget by $"),
    ],
)
def test_alerts(changes, words):
    assert words in " ".join(plan(**QUIET | changes).alerts)


def test_a_missed_deadline_gives_the_gpus_that_meet_it():
    dated = WORKED_EXAMPLE | {"start_date": "2027-01-01", "deadline": "2027-04-01"}
    dated |= {"approved_params": 8.155505605e10, "approved_tokens": 4.676069683e12}
    # 3,570,358 hours in 90 days is 1,653 GPUs.
    late = plan(**dated, gpus=1024)
    assert late.problems == ["The plan launches on 26 May 2027, which misses its deadline."]
    assert "Meeting the deadline takes 1,656 GPUs." in late.alerts
    assert plan(**dated, gpus=1656).finish_date.isoformat() == "2027-03-31"
    assert "deadline" not in " ".join(plan(**dated, gpus=1656).alerts)


@pytest.mark.parametrize(
    "changes", [{"serve_gpu": 1979, "serve_price": 3}, {"gpu": 918}, {"currency": "JPY", "budget": 3e6, "price": 400}]
)
def test_right_figures_raise_no_alert(changes):
    assert plan(**QUIET | changes).alerts == []


def test_the_serving_price_follows_the_chip():
    assert plan(budget=2e7, price=2.5).assumptions.serve_price == 2.5
    assert plan(budget=2e7, price=2.5, serve_gpu="h100 sxm").assumptions.serve_price == 2.5
    assert plan(budget=2e7, price=2.5, serve_gpu="B200").assumptions.serve_price == 7.52
    assert plan(budget=2e7, serve_gpu="MI250X").result.serve_cost == 0


def test_the_proposal_is_costed_beside_the_optimum():
    made = plan(**WORKED_EXAMPLE, **FLAT, proposed_params=1.377006522e11, proposed_tokens=2.453374755e12)
    assert made.proposal.loss == close(made.result.loss)
    assert made.proposal.total_cost - made.result.total_cost == pytest.approx(2_561_872, abs=1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"budget": None}, "budget is needed"),
        ({"budget": [1e6, 2e6]}, "one value"),
        ({"pirce": 2}, "nearest is price"),
        ({"budget": "€20M"}, "price is needed"),
        ({"budget": "€20M", "price": "$2.95"}, "two currencies"),
        ({"contract_price": "€2", "budget": "$20M"}, "two currencies"),
        ({"currency": "dollar bills"}, "not a code"),
        ({"serve_gpu": "MI250X", "input_tokens": 1e12}, "serve_price is needed"),
        ({"budget": 1, "output_tokens": 1e20}, "too small"),
        ({"proposed_params": "7B"}, "go together"),
        ({"start_date": "2027-06-01", "deadline": "2027-05-01"}, "after start_date"),
        ({"law": "kaplan"}, "not one of"),
        ({"input_tokens": 8}, "add its scale"),
        ({"users": 1e6}, "go together"),
        ({"contract_upfront": "1M"}, "contract_gpus is missing"),
        ({"deadline": "01/02/2028"}, "not a date"),
        ({"fiscal_year_start": 13}, "not one of"),
        ({"scenarios": {"A": {"gpu": "B200"}}}, "cannot differ by scenario"),
        ({"scenarios": {name: {} for name in "ABCDE"}}, "holds 4"),
        ({"quotes": {"A": {"price": "€2"}}}, "'A': exchange_rate is needed"),
        ({"quotes": {"A": {"price": 2, "upfront": "1M"}}}, "months is needed"),
    ],
)
def test_refusals(changes, cause):
    with pytest.raises(InputError, match=cause):
        plan(**{"budget": 2e7} | changes)
