"""The model from Python.

Arguments are numbers, text such as "70B", or arrays of either, which broadcast. None means the default.
A law is a name, five numbers or a Law. Bad input raises InputError. Each function hands its arguments
to the body of the same name in `functions`, which the spreadsheet functions share.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chinchilla_xl.core.errors import NO_NUMBER, Faults
from chinchilla_xl.core.fit.fitting import Fit, read_runs
from chinchilla_xl.core.functions import of_costs, of_law
from chinchilla_xl.core.functions.declaration import Function
from chinchilla_xl.core.functions.evaluation import evaluate, gather
from chinchilla_xl.core.model.laws import Law

Amounts: TypeAlias = ArrayLike | None
LawLike: TypeAlias = Law | ArrayLike | None
ChipLike: TypeAlias = ArrayLike
Figures: TypeAlias = float | NDArray[np.float64]

_STRICT = Faults(strict=True)


class _Design(NamedTuple):
    params: Figures
    tokens: Figures
    loss: Figures


class Split(_Design):
    @property
    def ratio(self) -> Figures:
        return self.tokens / self.params


class Target(NamedTuple):
    params: Figures
    tokens: Figures
    flops: Figures


class BudgetSplit(NamedTuple):
    params: Figures
    tokens: Figures
    loss: Figures
    train_cost: Figures
    serve_cost: Figures


class ServeCapacity(NamedTuple):
    requests_an_hour: Figures
    replica_gpus: Figures
    top_speed: Figures


class Interval(NamedTuple):
    low: Figures
    high: Figures


def _checked(function: Function, given: Mapping[str, object]) -> list[Any]:
    """Read and check the arguments, then run the function's body."""
    cells, shape = gather(function, given)
    results = evaluate(function, cells, shape, function.spill, _STRICT)
    if not shape:
        numbers = [float(result) for result in results]
        if not math.isfinite(sum(numbers)):
            raise NO_NUMBER.with_traceback(None)
        return numbers
    if not all(np.isfinite(result).all() for result in results):
        raise NO_NUMBER.with_traceback(None)
    return [result if np.shape(result) == shape else np.full(shape, result) for result in results]


def _one(function: Function, given: Mapping[str, object]) -> Figures:
    figures: Figures = _checked(function, given)[0]
    return figures


def training_flops(params: ArrayLike, tokens: ArrayLike) -> Figures:
    """6 N D."""
    return _one(of_law.training_flops, locals())


def serving_flops(params: ArrayLike, tokens: ArrayLike) -> Figures:
    """2 N S."""
    return _one(of_law.serving_flops, locals())


def loss(
    params: ArrayLike, tokens: ArrayLike, law: LawLike = None, unique_tokens: Amounts = None, sparsity: Amounts = None
) -> Figures:
    """E + A / N^alpha + B / D^beta, with repeats discounted past `unique_tokens`."""
    return _one(of_law.loss, locals())


def optimal_split(
    flops: ArrayLike, law: LawLike = None, served_tokens: Amounts = None, unique_tokens: Amounts = None
) -> Split:
    """The least loss for which training and serving together take `flops`."""
    return Split(*_checked(of_law.optimal_split, locals()))


def kaplan_split(flops: ArrayLike, law: LawLike = None) -> Split:
    """Kaplan's split, with the loss that `law` predicts for it."""
    return Split(*_checked(of_law.kaplan_split, locals()))


def cheapest_for_loss(loss: ArrayLike, law: LawLike = None, served_tokens: Amounts = None) -> Target:
    """The least training and serving compute that reaches `loss`. Its `flops` are those of training."""
    return Target(*_checked(of_law.cheapest_for_loss, locals()))


def tokens_for_loss(params: ArrayLike, loss: ArrayLike, law: LawLike = None) -> Figures:
    """The training tokens that this size needs for this loss."""
    return _one(of_law.tokens_for_loss, locals())


def overhead(params: ArrayLike, tokens: ArrayLike, law: LawLike = None) -> Figures:
    """Extra training compute over the optimum of equal loss, as a share."""
    return _one(of_law.overhead, locals())


def extrapolation(params: ArrayLike, tokens: ArrayLike, law: LawLike = None) -> Figures:
    """How many times outside the law's fitted runs a design lies; 1 inside."""
    return _one(of_law.extrapolation, locals())


def interval(flops: ArrayLike, field: Amounts = None, confidence: Amounts = None, runs: Amounts = None) -> Interval:
    """How sure the training-only optimum is. `runs` has a row of params, tokens and loss for each run."""
    return Interval(*_checked(of_law.interval, locals()))


def train_mfu(
    params: ArrayLike,
    gpu: ChipLike,
    context_length: Amounts = None,
    sparsity: Amounts = None,
    precision: Amounts = None,
) -> Figures:
    """The efficiency on 6ND that a plan uses."""
    return _one(of_costs.train_mfu, locals())


def gpu_hours(flops: ArrayLike, gpu: ChipLike, mfu: Amounts = None) -> Figures:
    """Billed hours."""
    return _one(of_costs.gpu_hours, locals())


def train_days(flops: ArrayLike, gpu: ChipLike, gpus: ArrayLike, mfu: Amounts = None) -> Figures:
    """Calendar days on `gpus` chips."""
    return _one(of_costs.train_days, locals())


def train_cost(flops: ArrayLike, gpu: ChipLike, price: Amounts = None, mfu: Amounts = None) -> Figures:
    """Money, in the currency of `price`."""
    return _one(of_costs.train_cost, locals())


def budget_flops(budget: ArrayLike, gpu: ChipLike, price: Amounts = None, mfu: Amounts = None) -> Figures:
    """The training FLOPs that `budget` buys."""
    return _one(of_costs.budget_flops, locals())


def fit_runs(params: ArrayLike, tokens: ArrayLike, losses: ArrayLike) -> Fit:
    """A law fitted to runs, with its errors, resamples and held-out test."""
    return Fit.of(read_runs(params, tokens, losses))


def fit_law(params: ArrayLike, tokens: ArrayLike, losses: ArrayLike) -> Law:
    """The law that best fits these runs under Hoffmann's objective."""
    return fit_runs(params, tokens, losses).law


def serve_cost(
    params: ArrayLike,
    input_tokens: ArrayLike,
    output_tokens: ArrayLike,
    gpu: ChipLike,
    price: Amounts = None,
    prefill_mfu: Amounts = None,
    decode_mfu: Amounts = None,
    utilisation: Amounts = None,
    input_length: Amounts = None,
    output_length: Amounts = None,
    speed: Amounts = None,
    sparsity: Amounts = None,
    weight_bits: Amounts = None,
    cached_share: Amounts = None,
    tuned_fleet: Amounts = None,
) -> Figures:
    """The cost of serving these tokens."""
    return _one(of_costs.serve_cost, locals())


def serve_capacity(
    params: ArrayLike,
    gpu: ChipLike,
    input_length: Amounts = None,
    output_length: Amounts = None,
    speed: Amounts = None,
    sparsity: Amounts = None,
    weight_bits: Amounts = None,
    cached_share: Amounts = None,
    tuned_fleet: Amounts = None,
) -> ServeCapacity:
    """The requests that a busy GPU serves in an hour, the GPUs for one replica, and the top speed."""
    return ServeCapacity(*_checked(of_costs.serve_capacity, locals()))


def budget_split(
    budget: ArrayLike,
    gpu: ChipLike,
    input_tokens: Amounts = None,
    output_tokens: Amounts = None,
    price: Amounts = None,
    mfu: Amounts = None,
    law: LawLike = None,
    prefill_mfu: Amounts = None,
    decode_mfu: Amounts = None,
    utilisation: Amounts = None,
    unique_tokens: Amounts = None,
    input_length: Amounts = None,
    output_length: Amounts = None,
    speed: Amounts = None,
    sparsity: Amounts = None,
    weight_bits: Amounts = None,
    context_length: Amounts = None,
    precision: Amounts = None,
    experiments: Amounts = None,
    fixed_costs: Amounts = None,
    contingency: Amounts = None,
    cached_share: Amounts = None,
    tuned_fleet: Amounts = None,
) -> BudgetSplit:
    """The least loss for which training and serving together cost `budget`."""
    return BudgetSplit(*_checked(of_costs.budget_split, locals()))
