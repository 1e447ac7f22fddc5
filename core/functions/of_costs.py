"""The functions of chips, hours and money."""

from __future__ import annotations

from chinchilla_xl.core.costs import training
from chinchilla_xl.core.costs.hardware import Chip
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.finance.outcome import capacity
from chinchilla_xl.core.finance.rates import quality, rates
from chinchilla_xl.core.finance.rules import ALL_TAKEN, TOO_SMALL, is_absurd
from chinchilla_xl.core.functions.declaration import DESIGN, Answer, declare, one
from chinchilla_xl.core.functions.of_law import described
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.model.efficient import Limit, efficient
from chinchilla_xl.core.model.scaling import training_flops
from chinchilla_xl.core.tracing.formula import Value
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit


@declare(
    "GPU_SPEC(gpu, field)",
    "A figure from the chip catalogue. Peaks are dense, and prices USD an hour.",
    ("H100", "bf16_tflops"),
    fields=Chip._fields,
)
def chip_figure(gpu: Chip) -> Answer:
    return Answer(gpu._asdict())


@declare(
    "TRAIN_MFU(params, gpu, [context_length], [sparsity], [precision])",
    "The efficiency on 6ND that a plan uses. Pass it to GPU_HOURS and TRAIN_COST.",
    (70e9, "H100", 32_768),
    unit=Unit.SHARE,
)
def train_mfu(params: Value, gpu: Chip, context_length: Value, sparsity: Value, precision: Value) -> Answer:
    hours = training.hours_a_token(gpu, training.usual_mfu(gpu, precision, sparsity), context_length).at(params)
    return one(training.gpu_hours(training_flops(params, 1), gpu, 1) / hours)


@declare("GPU_HOURS(flops, gpu, [mfu])", "Billed GPU-hours for this compute.", (5.76e23, "H100"), unit=Unit.HOURS)
def gpu_hours(a: Assumptions, flops: Value) -> Answer:
    return one(training.gpu_hours(flops, a.gpu, a.mfu))


@declare(
    "TRAIN_DAYS(flops, gpu, gpus, [mfu])", "Calendar days for this compute.", (5.76e23, "H100", 1024), unit=Unit.DAYS
)
def train_days(a: Assumptions, flops: Value) -> Answer:
    return one(training.run_days(training.gpu_hours(flops, a.gpu, a.mfu), a.gpus))


@declare(
    "TRAIN_COST(flops, gpu, [price], [mfu])",
    "The cost of this training compute.",
    (5.76e23, "H100", 2.95, 0.36),
    unit=Unit.MONEY,
)
def train_cost(a: Assumptions, flops: Value) -> Answer:
    return one(training.gpu_hours(flops, a.gpu, a.mfu) * a.price)


@declare(
    "BUDGET_FLOPS(budget, gpu, [price], [mfu])",
    "The training FLOPs that this money buys.",
    (20e6, "H100"),
    unit=Unit.FLOPS,
)
def budget_flops(a: Assumptions) -> Answer:
    return one(a.budget / a.price * training.hourly_flops(a.gpu, a.mfu))


@declare(
    "SERVE_COST(params, input_tokens, output_tokens, gpu, [price], [prefill_mfu], [decode_mfu], [utilisation],"
    " [input_length], [output_length], [speed], [sparsity], [weight_bits], [cached_share], [tuned_fleet])",
    "The cost of serving these tokens.",
    (70e9, 8e12, 2e12, "H100"),
    unit=Unit.MONEY,
)
def serve_cost(a: Assumptions, params: Value) -> Answer:
    return one(rates(a).bill().serve.at(params))


_CAPACITY = ("requests_an_hour", "replica_gpus", "top_speed")


@declare(
    "SERVE_CAPACITY(params, gpu, [field], [input_length], [output_length], [speed], [sparsity], [weight_bits],"
    " [cached_share], [tuned_fleet])",
    "The requests that a busy GPU serves in an hour, the GPUs for one replica, and the top speed for a user.",
    (70e9, "H100"),
    _CAPACITY,
    _CAPACITY,
)
def serve_capacity(a: Assumptions, params: Value) -> Answer:
    bare = Rule(a.gpu.is_bare, "gpu must be in the catalogue, which has its memory and bandwidth.", "gpu")
    return Answer(capacity(params, a.service, rates(a))._asdict(), (bare,))


_BUDGET_RESULTS = (*DESIGN, "train_cost", "serve_cost")


@declare(
    "BUDGET_OPT(budget, gpu, [field], [input_tokens], [output_tokens], [price], [mfu], [law], [prefill_mfu],"
    " [decode_mfu], [utilisation], [unique_tokens], [input_length], [output_length], [speed], [sparsity],"
    " [weight_bits], [context_length], [precision], [experiments], [fixed_costs], [contingency],"
    " [cached_share], [tuned_fleet])",
    "The size and training tokens with the least loss for this money, serving included.",
    (20e6, "H100", None, 8e12, 2e12),
    _BUDGET_RESULTS,
    (*_BUDGET_RESULTS, "ratio", "experiments_cost"),
)
def budget_split(a: Assumptions) -> Answer:
    bill, judge = rates(a).bill(), quality(a.law, a.unique_tokens, a.sparsity)
    money = step("Money for compute", a.cap - a.fixed_costs)
    design = efficient(bill, Limit(money), *judge)
    run = step("Final run", bill.build_cost(design) / (1 + a.experiments))
    spent = {"train_cost": run, "experiments_cost": run * a.experiments, "serve_cost": bill.serve.at(design.params)}
    rules = (Rule(money <= 0, ALL_TAKEN, "fixed_costs"), Rule(is_absurd(design), TOO_SMALL, "budget"))
    return Answer(described(design, *judge) | spent, rules)
