"""The billed GPU-hours that training takes. N is the parameters that are active for a token, and S the sparsity."""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.costs.hardware import Chip
from chinchilla_xl.core.model.curves import Curve
from chinchilla_xl.core.model.scaling import TRAINING
from chinchilla_xl.core.tracing.cases import largest
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, SECONDS_AN_HOUR
from chinchilla_xl.core.tracing.formula import Constant, Value, always, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

TERA = 1e12
PRECISIONS = ("bf16", "fp8")
FP8 = PRECISIONS.index("fp8") + 1

FP8_GAIN = Constant(1.25, "fp8_gain", "Training in FP8 over BF16, chosen on published runs")
EXPERT_DRAG = Constant(
    0.17, "expert_drag", "Training efficiency falls as sparsity to this power, chosen on published runs"
)
SHORT_CONTEXT = Constant(4096, "short_context", "The context whose attention the training efficiency already includes")
ATTENTION_WIDTH = Constant(12, "attention_width", "Attention doubles a token's work at a context of this times N^(1/3)")
BYTES_TO_TRAIN = Constant(16, "bytes_to_train", "Memory for a parameter, its gradient and Adam's state")
HOURS_LOW = Constant(0.6, "hours_low_factor", "One published run in ten took less than this times the estimate")
HOURS_HIGH = Constant(2.0, "hours_high_factor", "One published run in ten took more than this times the estimate")


def lacks_fp8(gpu: Chip) -> Any:
    return np.isnan(gpu.fp8_tflops) & np.isfinite(gpu.memory_gb)


def usual_mfu(gpu: Chip, precision: Value, sparsity: Value) -> Value:
    """mfu = the chip's usual × (1.25 in FP8) / S^0.17, as a share of the dense BF16 peak over billed hours.

    Experts wait on each other across the network. A chip that has no FP8 gains nothing from it.
    """
    gain = (
        1.0
        if always(precision == FP8, False)
        else where((precision == FP8) & np.logical_not(lacks_fp8(gpu)), FP8_GAIN, 1)
    )
    return gpu.mfu * gain / sparsity**EXPERT_DRAG


def hourly_flops(gpu: Chip, mfu: Value) -> Value:
    """The FLOPs that one billed GPU-hour does."""
    return gpu.bf16_tflops * TERA * SECONDS_AN_HOUR * mfu


def gpu_hours(flops: Value, gpu: Chip, mfu: Value) -> Value:
    return flops / hourly_flops(gpu, mfu)


def run_days(hours: Value, gpus: Value) -> Value:
    return hours / gpus / HOURS_A_DAY


def hours_a_token(gpu: Chip, mfu: Value, context_length: Value) -> Curve:
    """GPU-hours = 6 N (1 + max(context − 4096, 0) / (12 N^(1/3))) / (3600 peak mfu), for each training token.

    The second term is attention over a long context, whose work grows with depth × width, or about N^(2/3).
    """
    linear = step("GPU-hours for a parameter and a token", gpu_hours(TRAINING, gpu, mfu), Unit.SCIENTIFIC)
    return Curve(largest(context_length - SHORT_CONTEXT, 0) / ATTENTION_WIDTH, 1.0).times(linear)


def gpus_to_hold(total_params: Value, gpu: Chip) -> Value:
    """The fewest GPUs whose memory holds the weights, gradients and optimiser state. Activations come on top."""
    gpus: Value = np.ceil(total_params * BYTES_TO_TRAIN / (gpu.memory_gb * 1e9))
    return gpus
