"""What a plan is worth if one assumption is wrong.

The design and the cluster are held. Optimising again would always spend the budget exactly, and so hide the risk.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from chinchilla_xl.core.decision.comparison import Costing, costing
from chinchilla_xl.core.finance.drivers import Project
from chinchilla_xl.core.finance.outcome import Capacity
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.tracing.cases import largest, smallest, to_cents
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.steps import Place, section, step
from chinchilla_xl.core.tracing.units import Unit

# For each risk, the inputs that it multiplies. The launch is no input, and moves by a share of the time until it.
RISKS = {
    "price": ("price", "serve_price"),
    "mfu": ("mfu",),
    "demand": ("input_tokens", "output_tokens", "users"),
    "decode_mfu": ("decode_mfu",),
    "prefill_mfu": ("prefill_mfu",),
    "utilisation": ("utilisation",),
    "experiments": ("experiments",),
    "fixed_costs": ("fixed_costs",),
    "launch": (),
    "api_price": ("api_price_in", "api_price_out"),
}
RISK_LABELS = {name: PLAN_INPUTS[f"{name}_low_factor"].label.partition(",")[0] for name in RISKS}
_TOTALS = ("cash", "revenue", "npv")


class Risk(NamedTuple):
    """Factors are multiples of the plan. The rest are changes from it, but for over_budget."""

    low_factor: Value
    high_factor: Value
    # In the NPV, at each end.
    low_value: Value
    high_value: Value
    # From here on, best and worst are for the NPV.
    best_factor: Value
    worst_factor: Value
    value_at_risk: Value
    # At the best end.
    saving: Value
    # At the worst end.
    extra_cost: Value
    extra_revenue: Value
    extra_budget_cash: Value
    # In days.
    delay: Value
    # At whichever end has more of each. The second is the spend that is past the whole budget.
    most_budget_cash: Value
    over_budget: Value
    longest_delay: Value


def _stressed(project: Project, serving: Capacity, risk: str, factor: Value) -> Project:
    a, moved = project.basis.a, {}
    in_force = {"prefill_mfu": serving.prefill_mfu, "decode_mfu": serving.decode_mfu}
    for name in RISKS[risk]:
        spec, value = PLAN_INPUTS[name], in_force.get(name, getattr(a, name)) * factor
        value = smallest(value, 1) if spec.unit is Unit.SHARE else value
        moved[name] = step(spec.label, otherwise(value, getattr(a, name)), spec.unit)
    if risk == "experiments" and project.progress:
        done = smallest(project.progress.experiments_done, a.experiments)
        moved[risk] = step("Experiments, with those that are left moved", moved[risk] + done * (1 - factor), Unit.TIMES)
    if risk == "launch":
        to_go = largest(project.drivers.launch - (project.progress.today if project.progress else 0.0), 0)
        moved["launch_days"] = step("Days to launch", largest(a.launch_days + (factor - 1) * to_go, 0), Unit.DAYS)
    return project.under(a.held(**moved))


def _between(low: Costing, high: Costing, plan: Costing, factors: tuple[Value, Value]) -> Risk:
    def change(label: str, name: str, at_high: Any, unit: Unit = Unit.MONEY) -> Value:
        return step(label, to_cents(where(at_high, high[name], low[name]) - plan[name]), unit)

    is_worse, is_better = high["npv"] < low["npv"], high["npv"] >= low["npv"]
    takes_more = high["budget_cash"] > low["budget_cash"]
    return Risk(
        *factors,
        change("Change in value at the low end", "npv", False),
        change("Change in value at the high end", "npv", True),
        where(is_worse, *factors),
        where(is_better, *factors),
        -change("Change in value at worst", "npv", is_worse),
        -change("Change in cost at best", "cash", is_better),
        change("Change in cost at worst", "cash", is_worse),
        change("Change in revenue at worst", "revenue", is_worse),
        change("Extra spend in the budget period at worst", "budget_cash", is_worse),
        change("Delay at worst", "launch_date", is_worse, Unit.COUNT),
        change("Most extra spend in the budget period", "budget_cash", takes_more),
        where(takes_more, high["over_budget"], low["over_budget"]),
        change("Longest delay", "launch_date", high["launch_date"] > low["launch_date"], Unit.COUNT),
    )


def risks(project: Project, serving: Capacity) -> dict[str, Risk]:
    """Each of RISKS goes to its low end and to its high end."""
    with section("The plan, to measure risks from", place=Place.CASES):
        plan = costing(project, _TOTALS)
    found = {}
    for risk, label in RISK_LABELS.items():
        factors, ends = [getattr(project.basis.a, f"{risk}_{side}_factor") for side in ("low", "high")], []
        for side, factor in zip(("low", "high"), factors, strict=True):
            with section(f"Risk: {label}, {side} end", place=Place.CASES):
                ends.append(costing(_stressed(project, serving, risk, factor), _TOTALS))
        with section(f"Risk: {label}, against the plan", place=Place.CASES):
            found[risk] = _between(ends[0], ends[1], plan, (factors[0], factors[1]))
    return found
