"""The scaling law and the money around it, in NumPy alone."""

from chinchilla_xl.core.api import (
    budget_flops,
    budget_split,
    cheapest_for_loss,
    extrapolation,
    fit_law,
    fit_runs,
    gpu_hours,
    interval,
    kaplan_split,
    loss,
    optimal_split,
    overhead,
    serve_capacity,
    serve_cost,
    serving_flops,
    tokens_for_loss,
    train_cost,
    train_days,
    train_mfu,
    training_flops,
)
from chinchilla_xl.core.costs.hardware import CHIPS
from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.fit.evidence import load_law
from chinchilla_xl.core.model.laws import LAWS, Law
from chinchilla_xl.core.plans.one import Plan, plan
from chinchilla_xl.core.portfolios.whole import Portfolio, portfolio

__all__ = [
    "CHIPS",
    "LAWS",
    "InputError",
    "Law",
    "Plan",
    "Portfolio",
    "budget_flops",
    "budget_split",
    "cheapest_for_loss",
    "extrapolation",
    "fit_law",
    "fit_runs",
    "gpu_hours",
    "interval",
    "kaplan_split",
    "load_law",
    "loss",
    "optimal_split",
    "overhead",
    "plan",
    "portfolio",
    "serve_capacity",
    "serve_cost",
    "serving_flops",
    "tokens_for_loss",
    "train_cost",
    "train_days",
    "train_mfu",
    "training_flops",
]
