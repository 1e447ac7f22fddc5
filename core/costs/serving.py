"""The GPU-seconds that serving takes.

N is the active parameters, S the sparsity, b the bytes of a weight, I and O a request's input and output tokens,
and v the speed that each user sees. F, M and W are the chip's peak in FLOP/s, memory in bytes and bandwidth in bytes
a second. The forms follow from a transformer's arithmetic and memory traffic; three constants are fitted.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from chinchilla_xl.core.costs.hardware import Chip
from chinchilla_xl.core.costs.training import TERA
from chinchilla_xl.core.model.curves import Curve
from chinchilla_xl.core.model.scaling import SERVING
from chinchilla_xl.core.tracing.cases import either, largest, smallest
from chinchilla_xl.core.tracing.formula import Condition, Constant, Value, otherwise, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

WEIGHT_BITS = (4, 8, 16)
_GIGA = 1e9
_BITS_A_BYTE = 8
# The cache and the latency are given for a model of this size.
_TYPICAL_SIZE = 1e10

MATMUL_MFU = Constant(0.48, "matmul_mfu", "Share of peak that a serving batch's arithmetic reaches. Fitted")
CACHE_PASSES = Constant(3.6, "cache_passes", "Time on the attention cache, over one read of it. Fitted")
HASTE = Constant(0.0014, "haste_seconds", "GPU-seconds a token that speed costs, through smaller batches. Fitted")
ATTENTION_FLOPS = Constant(0.075, "attention_flops", "FLOPs for a prompt token and each before it, over N^(2/3)")
CACHE_BYTES = Constant(70_000, "cache_bytes", "Attention cache for a token of a 10B model, in 8 bits")
EXPERTS_READ = Constant(0.75, "experts_read", "A batch reads the active weights times sparsity to this power")
LATENCY = Constant(0.003, "step_seconds", "The least time for a token of a 10B model, apart from reading weights")
USABLE_MEMORY = Constant(0.9, "usable_memory", "Share of a chip's memory that weights and cache can fill")
WIDEST_SPLIT = Constant(8, "widest_split", "GPUs that a replica is spread over for speed, unless it needs more to fit")
FLAT_PREFILL = Constant(0.40, "flat_prefill_mfu", "For a chip given as TFLOP/s: the low end of Sardana et al.'s range")
FLAT_DECODE = Constant(0.07, "flat_decode_mfu", "For a chip given as TFLOP/s: DeepSeek's fleet in February 2025")
SERVING_LOW = Constant(0.5, "serving_low_factor", "One measurement in ten took less than this times the estimate")
SERVING_HIGH = Constant(3.0, "serving_high_factor", "One measurement in ten took more than this times the estimate")


class Service(NamedTuple):
    """How a model is served."""

    gpu: Chip
    sparsity: Value
    weight_bits: Value
    input_length: Value
    output_length: Value
    speed: Value
    # Of input tokens, which then take no time.
    cached_share: Value = 0.0
    is_tuned: Condition = False

    @property
    def peak(self) -> Value:
        """F: the FP8 peak if the chip has one and the weights fit it, else the BF16 peak."""
        fastest = otherwise(self.gpu.fp8_tflops, self.gpu.bf16_tflops)
        tflops: Value = where(self.weight_bits <= _BITS_A_BYTE, fastest, self.gpu.bf16_tflops)
        return tflops * TERA

    @property
    def weight_bytes(self) -> Value:
        return self.weight_bits / _BITS_A_BYTE

    def fill(self, params: Value) -> Value:
        """N S b / M: the GPUs that the weights fill."""
        return params * self.sparsity * self.weight_bytes / (self.gpu.memory_gb * _GIGA)

    def cache_bytes(self, params: Value) -> Value:
        """70,000 (N / 1e10)^(1/3) max(b, 1), for each token of a request."""
        size: Value = largest(self.weight_bytes, 1) * CACHE_BYTES * (params / _TYPICAL_SIZE) ** (1 / 3)
        return size

    def read_seconds(self, params: Value) -> Value:
        """N b S^0.75 / W: one pass over the weights that a batch touches."""
        return params * self.weight_bytes * self.sparsity**EXPERTS_READ / (self.gpu.bandwidth_tb_s * TERA)


class Replica(NamedTuple):
    """The least GPUs for one copy of a model, and the most tokens a second that it can give a user."""

    gpus: Value
    top_speed: Value


def usual_weight_bits(serve_gpu: Chip) -> Value:
    bits: Value = where(np.isfinite(serve_gpu.fp8_tflops), 8.0, 16.0)
    return bits


def token_seconds(service: Service, prefill_mfu: Value, decode_mfu: Value) -> tuple[Curve, Curve]:
    """GPU-seconds for an input token and for an output token. With an efficiency given, 2 N / (F mfu). Otherwise

    input  = matmul + 0.075 N^(2/3) I / (0.48 F),     matmul = 2 N S^(1/3) / (0.48 F)
    output = matmul + 3.6 fill^(1/3) cache_bytes (I + O/2) / W + 0.0014 (v read_seconds)^(5/3)

    Only uncached input counts. A tuned fleet spreads its experts, which divides output's last two terms by √S.
    """
    gpu, peak = service.gpu, step("Serving peak, FLOP/s", service.peak, Unit.SCIENTIFIC)
    factor = otherwise(gpu.serve_factor, 1.0)
    matmul = factor * SERVING * service.sparsity ** (1 / 3) / (MATMUL_MFU * peak)
    attention = factor * ATTENTION_FLOPS * service.input_length / (MATMUL_MFU * peak)
    # Each term is taken at one parameter, and the curve scales it.
    cache = service.cache_bytes(1.0) * (service.input_length + service.output_length / 2) / (gpu.bandwidth_tb_s * TERA)
    spread = where(service.is_tuned, service.sparsity**-0.5, 1.0)
    cache = factor * CACHE_PASSES * service.fill(1.0) ** (1 / 3) * cache * spread
    haste = factor * HASTE * (service.speed * service.read_seconds(1.0)) ** (5 / 3) * spread
    reading = either(np.isnan(prefill_mfu), Curve(attention, matmul), Curve(0.0, SERVING / (peak * prefill_mfu)))
    writing = either(np.isnan(decode_mfu), Curve(cache, matmul, haste), Curve(0.0, SERVING / (peak * decode_mfu)))
    reading = reading.times(1 - service.cached_share)
    return reading.labelled("Seconds an input token"), writing.labelled("Seconds an output token")


def efficiency(params: Value, seconds: Curve, service: Service) -> Value:
    """The share of peak, on 2 N FLOPs, that these seconds a token come to."""
    return SERVING * params / (service.peak * seconds.at(params))


def _power_of_two(least: Value) -> Value:
    # The margin keeps an exact power from rounding up to the next.
    power: Value = np.exp2(np.ceil(largest(np.log2(largest(least, 1)) - 1e-9, 0)))
    return power


def replica(params: Value, service: Service) -> Replica:
    """A token takes latency + read_seconds / GPUs, with latency = 0.003 (N / 1e10)^(1/3) seconds.

    The GPUs are a power of two that holds the weights and one request, and reaches the speed. A speed past the top
    gets the replica that comes nearest. NaN for a chip that is known by its peak alone.
    """
    latency = step("Least seconds a token", LATENCY * (params / _TYPICAL_SIZE) ** (1 / 3))
    read = step("Seconds to read the weights", otherwise(service.read_seconds(params), math.nan))
    request = service.cache_bytes(params) * (service.input_length + service.output_length)
    memory = (service.fill(params) + request / (service.gpu.memory_gb * _GIGA)) / USABLE_MEMORY
    to_fit = step("GPUs that hold the model", otherwise(_power_of_two(memory), math.nan), Unit.GPUS)
    top_speed = step("Top speed", otherwise(1 / (latency + read / largest(WIDEST_SPLIT, to_fit)), math.nan))
    speed = smallest(service.speed, top_speed)
    gpus = _power_of_two(largest(to_fit, speed * read / (1 - speed * latency)))
    return Replica(step("GPUs for a replica", where(np.isfinite(top_speed), gpus, math.nan), Unit.GPUS), top_speed)
