from datetime import datetime
from decimal import Decimal

import numpy as np
import pytest

from chinchilla_xl.addin import udfs
from chinchilla_xl.addin.udfs import (
    BUDGET_OPT,
    CHINCHILLA_EXTRAPOLATION,
    CHINCHILLA_FIT,
    CHINCHILLA_INTERVAL,
    CHINCHILLA_LAW,
    CHINCHILLA_LOSS,
    CHINCHILLA_OPT,
    CHINCHILLA_WHY,
    FLOPS_6ND,
    GPU_SPEC,
    TRAIN_COST,
)
from chinchilla_xl.core.functions.catalogue import FUNCTIONS
from support import close, synthetic_runs

AT_1E21 = [2.778459463e9, 5.998527921e10, 2.305528571]
AT_1E25 = [3.120703409e11, 5.340676277e12, 1.911729241]


def code(result):
    return result.split()[0]


def test_results_spill_beside_a_column_and_under_a_row():
    assert CHINCHILLA_OPT(1e21) == [close(AT_1E21)]
    assert CHINCHILLA_OPT([[1e21], [1e25]]) == [close(AT_1E21), close(AT_1E25)]
    assert CHINCHILLA_OPT([[1e21, 1e25]]) == [close(list(pair)) for pair in zip(AT_1E21, AT_1E25, strict=True)]
    assert "give a field" in CHINCHILLA_OPT([[1e21, 1e22], [1e23, 1e24]])


def test_a_field_keeps_the_inputs_shape():
    assert CHINCHILLA_OPT([[1e21]], " Tokens ") == close(AT_1E21[1])
    assert CHINCHILLA_OPT([[1e21, 1e25]], "params") == [close([AT_1E21[0], AT_1E25[0]])]
    assert CHINCHILLA_OPT(1e21, field="ratio") == close(AT_1E21[1] / AT_1E21[0])
    assert CHINCHILLA_OPT([[1e21], [1e25]], [["loss", "params"]]) == [close(AT_1E21[::-2]), close(AT_1E25[::-2])]


def test_ranges_broadcast():
    assert FLOPS_6ND([[1], [2]], [[10, 20, 30]]) == [[60, 120, 180], [120, 240, 360]]
    assert CHINCHILLA_OPT(5.76e23, "params", [["refit", "paper"]]) == [close([7.224870250e10, 3.218985915e10])]
    assert GPU_SPEC([["A100"], ["H200"]], "bf16_tflops") == [[312], [989]]
    assert "do not line up" in FLOPS_6ND([[1], [2]], [[1], [2], [3]])


@pytest.mark.parametrize(
    ("cell", "error"),
    [
        (None, "#VALUE!"),
        ("", "#VALUE!"),
        ("TBD", "#VALUE!"),
        (True, "#VALUE!"),
        (datetime(2027, 1, 1), "#VALUE!"),
        (float("nan"), "#VALUE!"),
        ("$20M", "#VALUE!"),
        (-1e21, "#NUM!"),
        (0, "#NUM!"),
        (2e7, "#NUM!"),
        ("#N/A", "#N/A"),
        (-2146826246, "#N/A"),
        (-2146826243, "#SPILL!"),
        (-2146826238, "#CALC!"),
    ],
)
def test_one_bad_cell_spoils_only_its_own_result(cell, error):
    first, bad, last = CHINCHILLA_OPT([[1e21], [cell], [1e25]])
    assert (first, last) == (close(AT_1E21), close(AT_1E25))
    assert [code(each) for each in bad] == [error] * 3
    assert code(CHINCHILLA_OPT(cell)) == error


def test_true_is_not_one():
    assert [str(cell)[:2] for (cell,) in FLOPS_6ND([[1], [True]], 1)] == ["6.", "#V"]


def test_money_in_place_of_flops_names_the_right_function():
    assert "BUDGET_OPT" in CHINCHILLA_WHY(CHINCHILLA_OPT(20e6))
    assert "BUDGET_OPT" in CHINCHILLA_WHY(CHINCHILLA_OPT("$20M"))
    assert CHINCHILLA_WHY(3.0) == "No error."


def test_a_blank_optional_cell_means_its_default():
    assert TRAIN_COST(1e23, [["H100"], ["A100"]], [[None], [None]], "") == [
        [close(1e23 / 989e12 / 3600 / 0.27 * 2.95)],
        [close(1e23 / 312e12 / 3600 / 0.33 * 1.89)],
    ]


def test_money_as_cells_hold_it():
    for budget in ("$20M", Decimal("20000000.0000"), "USD 20mn"):
        assert BUDGET_OPT(budget, "H100", "params") == close(2.505779207e11)
    assert BUDGET_OPT("€20M", "H100", "params", price="€2,95") == close(2.505779207e11)
    assert "price is needed" in BUDGET_OPT("€20M", "H100")
    assert "two currencies" in BUDGET_OPT("€20M", "H100", price="$2.95")
    assert "price is needed" in TRAIN_COST(1e23, "MI250X")
    assert "price is needed" in TRAIN_COST(1e23, 989)


def test_a_law_is_a_name_or_five_cells():
    (row,) = CHINCHILLA_LAW("paper")
    assert row == [1.69, 406.4, 410.7, 0.34, 0.28]
    for law in ([row], [[cell] for cell in row], "Paper", "1.69, 406.4, 410.7, 0.34, 0.28"):
        assert CHINCHILLA_OPT(5.76e23, "params", law) == close(3.218985915e10)
    assert "alpha" in CHINCHILLA_OPT(1e21, None, [[0.34, 0.28, 1.69, 406.4, 410.7]])
    assert code(CHINCHILLA_OPT(1e21, None, [[*row[:4], None]])) == "#VALUE!"
    assert code(CHINCHILLA_OPT(1e21, None, [[*row[:4], -2146826246]])) == "#N/A"


@pytest.mark.parametrize("law", [[[1.69, 406.4, 410.7, 0.34]], [[1.69, 406.4], [410.7, 0.34]], 1.69])
def test_other_numbers_are_no_law(law):
    assert "#VALUE!" in str(CHINCHILLA_LOSS(7e9, 1e12, law))


def test_a_fit_serves_as_a_law():
    columns = [column.reshape(-1, 1).tolist() + [[None]] * 3 for column in synthetic_runs(30, 0, noise=0)]
    law = CHINCHILLA_FIT(*columns)
    assert CHINCHILLA_OPT(5.76e23, "params", law) == close(7.224870250e10, 1e-6)
    runs = np.hstack(columns).tolist()
    largest = max(size for size, *_ in runs[:30])
    assert CHINCHILLA_EXTRAPOLATION(largest * 7, 1e11, law, runs) == close(7)
    assert "pass the runs" in CHINCHILLA_EXTRAPOLATION(1e9, 1e11, [[1.8, 480, 2000, 0.35, 0.36]])
    assert CHINCHILLA_INTERVAL(5.76e23, runs=runs) == [close([7.224870250e10] * 2, 1e-2)]


def test_a_whole_column_is_refused():
    assert "select only" in FLOPS_6ND([[1.0]] * 1_048_576, 1)
    assert "select only" in FLOPS_6ND([[1.0]] * 60_000, [[1.0] * 10_000])


@pytest.mark.parametrize("name", [name for name, function in FUNCTIONS.items() if function.compute])
def test_every_argument_moves_the_result(name):
    usual = {"params": 70e9, "tokens": 3e12, "flops": 1e24, "budget": 2e7, "loss": 2.0, "gpu": "H100", "gpus": 512}
    usual |= {"input_tokens": 8e12, "output_tokens": 2e12} | ({"field": "price"} if name == "GPU_SPEC" else {})
    other = {name: value * 1.5 for name, value in usual.items() if not isinstance(value, str)}
    other |= {"gpu": "MI300X", "law": "muennighoff", "price": 4, "served_tokens": 1e13, "unique_tokens": 1e11}
    other |= dict.fromkeys(("mfu", "prefill_mfu", "decode_mfu", "utilisation", "confidence"), 0.5)
    other |= {
        "input_length": 9000,
        "output_length": 900,
        "speed": 60,
        "sparsity": 8,
        "weight_bits": 16,
        "precision": "fp8",
        "cached_share": 0.9,
        "tuned_fleet": "yes",
    }
    other |= {"context_length": 60_000, "experiments": 1, "fixed_costs": 1e6, "contingency": 0.1}
    # A tuned fleet does nothing for a dense model.
    usual |= {"context_length": 30_000, "sparsity": 2}
    other |= {
        "field": {"GPU_SPEC": "mfu", "SERVE_CAPACITY": "top_speed"}.get(name, "ratio"),
        "runs": np.transpose(synthetic_runs(20, 0)).tolist(),
    }
    names = [spec.name for spec in FUNCTIONS[name].arguments]
    given = {key: value for key, value in usual.items() if key in names}
    before = getattr(udfs, name)(**given)
    for key in names:
        after = getattr(udfs, name)(**given | {key: other[key]})
        assert "#" not in f"{before}{after}"
        # The tokens are further outside the fitted runs than the size is.
        assert after != before or (name, key) == ("CHINCHILLA_EXTRAPOLATION", "params"), key
