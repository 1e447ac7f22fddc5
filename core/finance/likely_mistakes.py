"""Inputs that are allowed, but are more likely mistyped than meant."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from chinchilla_xl.core.costs.hardware import CHIPS, Chip
from chinchilla_xl.core.costs.prices import likely_price
from chinchilla_xl.core.costs.training import FP8, FP8_GAIN, lacks_fp8
from chinchilla_xl.core.errors import Alert, Rule, alert
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.formula import Constant, Value, always, negated, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import routine, step
from chinchilla_xl.core.tracing.units import Unit

HIGH_MFU = Constant(0.55, "high_mfu", "Alert above this training efficiency in BF16")
ODD_PRICE = Constant(3, "odd_price", "Alert at a price this many times above or below the usual")
SMALL_BUDGET = Constant(1000, "small_budget", "Alert below this budget")

_BF16_PEAKS = {cast(float, chip.bf16_tflops) for chip in CHIPS.values()}
_ALL_PEAKS = _BF16_PEAKS | {cast(float, chip.fp8_tflops) for chip in CHIPS.values() if chip.fp8_tflops > 0}


@routine
def _gap(peak: Value, peaks: tuple[float, ...]) -> Any:
    return smallest(*(np.abs(peak - each) for each in peaks))


def _near(peak: Value, peaks: set[float]) -> Any:
    return step("TFLOP/s from the nearest listed peak", _gap(peak, tuple(sorted(peaks)))) < 3


def odd_chip(chip: Chip, use: str, applies: Any = True) -> list[Alert]:
    """For a chip given as a number. Datasheets headline twice the dense peak, and serving may use the FP8 one."""
    if isinstance(chip.memory_gb, int | float) and chip.memory_gb > 0:
        return []
    is_number = applies & np.isnan(chip.memory_gb)
    if always(is_number, False):
        return []
    peak, dense = chip.bf16_tflops, _BF16_PEAKS if use == "training" else _ALL_PEAKS
    is_listed = _near(peak, dense)
    is_sparse = _near(peak, {2 * each for each in _ALL_PEAKS}) & negated(is_listed)
    is_odd = negated(is_sparse | is_listed) & ((np.floor(peak / 64) * 64 == peak) | (peak > max(_BF16_PEAKS)))
    return [
        alert(
            f"Sparse {use} peak",
            is_number & is_sparse,
            f"The {use} chip's TFLOP/s look like a datasheet's sparse peak. Use the dense peak, which is half.",
        ),
        alert(
            f"Odd {use} chip",
            is_number & is_odd,
            f"The {use} chip is taken as {{}} TFLOP/s. Is that a model number, or a count of GPUs?",
            Figure(peak, Unit.COUNT),
        ),
    ]


def _price_multiple(use: str, chip: Chip, price: Value, currency: Any) -> Value:
    return step(f"The {use} price over the usual", otherwise(price / likely_price(chip, currency), 0.0), Unit.TIMES)


def _high_price(use: str, times: Value, applies: Any = True) -> Alert:
    words = f"The {use} price is {{}} times the usual for its chip. Is it a whole node's, not one GPU's?"
    return alert(f"{use.capitalize()} price is high", applies & (times > ODD_PRICE), words, times)


def _odd_prices(use: str, chip: Chip, price: Value, currency: Any, applies: Any = True) -> list[Alert]:
    times = _price_multiple(use, chip, price, currency)
    words = f"The {use} price is far below the usual for its chip. Is it for one GPU for one hour?"
    is_low = applies & (times > 0) & (times * ODD_PRICE < 1)
    return [_high_price(use, times, applies), alert(f"{use.capitalize()} price is low", is_low, words)]


def _dear_contract(a: Assumptions) -> Alert:
    """A contract's price may well be low, as an owned GPU's running cost is."""
    multiples = (
        where(each.gpu.name == chip.name, _price_multiple("contract", chip, each.price, a.currency), 0.0)
        for each in a.contracts
        for chip in (a.gpu, a.serve_gpu)
    )
    return _high_price("contract", largest(*multiples) if a.contracts else 0.0)


def likely_mistakes(a: Assumptions) -> list[Alert]:
    is_served, in_fp8 = a.served_tokens > 0, a.precision == FP8
    return [
        alert(
            "Small budget",
            otherwise(a.budget, SMALL_BUDGET) < SMALL_BUDGET,
            "The budget is only {}. Was it meant in thousands or millions?",
            Figure(a.budget, Unit.MONEY),
        ),
        *odd_chip(a.gpu, "training"),
        *odd_chip(a.serve_gpu, "serving", is_served & (a.serve_gpu.name != a.gpu.name)),
        alert(
            "High efficiency",
            a.mfu > HIGH_MFU * where(in_fp8, FP8_GAIN, 1),
            "Few runs reach a training efficiency of {} over billed hours.",
            Figure(a.mfu, Unit.SHARE),
        ),
        alert("No FP8", in_fp8 & lacks_fp8(a.gpu), "The training chip has no FP8, so the run is costed in BF16."),
        *_odd_prices("training", a.gpu, a.price, a.currency),
        *_odd_prices("serving", a.serve_gpu, a.serve_price, a.currency, is_served & (a.serve_price != a.price)),
        _dear_contract(a),
        alert(
            "Prices without demand",
            negated(is_served) & (np.isfinite(a.list_price_in) | np.isfinite(a.api_price_in)),
            "A list price or an API price has no effect without demand.",
        ),
    ]


def odd_chip_rules(chip: Chip, use: str) -> list[Rule]:
    advice = " If it is right, write it with its unit, as in '4000 TFLOP/s'."
    return [Rule(each.raised, each.template + advice, "gpu", figures=each.figures) for each in odd_chip(chip, use)]


def has_its_unit(cell: object) -> bool:
    """Then it is no model number."""
    return isinstance(cell, str) and "tflop" in cell.lower()
