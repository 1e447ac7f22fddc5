"""What a close tells its reader: where the plan stands, what has changed, and what is still estimated."""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.close.bridge import BRIDGE
from chinchilla_xl.core.close.forecast import Forecast
from chinchilla_xl.core.close.history import NO_CHANGE, Change
from chinchilla_xl.core.errors import Alert, alert
from chinchilla_xl.core.finance.lines import LINE_LABELS
from chinchilla_xl.core.tracing.cases import largest
from chinchilla_xl.core.tracing.formula import Value, negated, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure, as_money
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit


def signed(amount: Value, more: str, less: str, unit: Unit = Unit.MONEY) -> tuple[Figure, Figure]:
    """Its size, and a word for its sign."""
    return Figure(np.abs(amount), unit), Figure(where(amount > 0, more, less), Unit.TEXT)


def matters(amount: Value) -> Any:
    return np.abs(otherwise(amount, 0.0)) >= NO_CHANGE


def position(found: Forecast) -> list[Alert]:
    """The parts that are raised, with a space between them, say where the plan stands."""
    figures, revenue = found.figures, found.uses["revenue"]
    closed, cost, left = figures["closed_date"], as_money(figures["forecast_cost"]), figures["contingency_left"]
    gap = step("Forecast over approved", figures["forecast_cost"] - figures["approved_cost"], Unit.MONEY)
    to_date = step("Cost to date", figures["spent_to_date"] + figures["accrued_to_date"], Unit.MONEY)
    share = otherwise(figures["run_share"], 0.0)
    return [
        alert(
            "Cost to date",
            np.isfinite(closed),
            "Cost to the end of {} is {}{}.",
            Figure(closed, Unit.MONTH),
            Figure(where(to_date < 0, "a credit of ", ""), Unit.TEXT),
            as_money(np.abs(to_date)),
        ),
        alert("As approved", negated(matters(gap)), "The lifetime forecast is {}, as approved.", cost),
        alert(
            "Forecast",
            matters(gap),
            "The lifetime forecast is {}, {} {} the approval.",
            cost,
            *signed(gap, "over", "under"),
        ),
        alert(
            "Revenue",
            matters(revenue.forecast_variance),
            "Lifetime revenue is {}, {} {} the approval.",
            as_money(revenue.forecast),
            *signed(revenue.forecast_variance, "over", "under"),
        ),
        alert("Contingency", matters(left) & (left > 0), "{} of contingency is left.", as_money(left)),
        alert("Progress", (share > 0) & (share < 1), "The final run is {} done.", Figure(share, Unit.SHARE)),
    ]


def _largest_cause(causes: dict[str, Value]) -> tuple[Any, Value]:
    sizes = {cause: np.abs(otherwise(amount, 0.0)) for cause, amount in causes.items()}
    most = step("Size of the largest cause", largest(*sizes.values()), Unit.MONEY)
    name: Any = ""
    amount: Value = 0.0
    for cause, size in sizes.items():
        name = where(size == most, BRIDGE[cause].lower(), name)
        amount = where(size == most, otherwise(causes[cause], 0.0), amount)
    return step("The largest cause", name, Unit.NONE), step("Its amount", amount, Unit.MONEY)


def news(change: Change) -> list[Alert]:
    """In the same way, what has changed since the last close. None is raised if the history has nothing to compare."""
    cost, cash, revenue, launch = (
        otherwise(change.moves[name], 0.0) for name in ("total_cost", "budget_cash", "revenue", "launch_date")
    )
    cause, amount = _largest_cause(change.causes)
    earlier = Figure(where(change.is_as_approved & matters(cost), "earlier ", ""), Unit.TEXT)
    is_close = change.exists & negated(change.is_approval)
    return [
        alert("Since the approval", change.exists & change.is_approval, "Since the {}approval,", earlier),
        alert("Since the close", is_close, "Since the close of {},", Figure(change.as_of_date, Unit.MONTH)),
        alert("Same forecast", change.exists & negated(matters(cost)), "the forecast has not changed."),
        alert("New forecast", matters(cost), "the lifetime forecast is {} {}.", *signed(cost, "higher", "lower")),
        alert(
            "Largest cause",
            matters(cost) & matters(amount),
            "The largest cause is {}, at {} {}.",
            Figure(cause, Unit.TEXT),
            *signed(amount, "more", "less"),
        ),
        alert(
            "Budget period",
            matters(cash) & matters(cash - cost),
            "The forecast for the budget period is {} {}.",
            *signed(cash, "higher", "lower"),
        ),
        alert("New revenue", matters(revenue), "Lifetime revenue is {} {}.", *signed(revenue, "higher", "lower")),
        alert(
            "New launch",
            matters(launch),
            "Launch is {} day{} {}.",
            Figure(np.abs(launch), Unit.COUNT),
            Figure(where(np.abs(launch) > 1, "s", ""), Unit.TEXT),
            Figure(where(launch > 0, "later", "earlier"), Unit.TEXT),
        ),
    ]


def accruals(found: Forecast) -> list[Alert]:
    """In the same way, the lines that are still accrued."""
    amounts = {label: found.uses[line].accrued_to_date for line, label in LINE_LABELS.items()}
    size = step("Accruals, without signs", sum(np.abs(amount) for amount in amounts.values()), Unit.MONEY)
    return [
        alert(
            "Nothing accrued",
            np.isfinite(found.figures["closed_date"]) & negated(matters(size)),
            "Nothing is accrued.",
        ),
        alert("Still accrued", matters(size), "Still accrued, for want of an entry:"),
        *(
            alert(f"Accrued: {label}", matters(amount), f"{label} {{}}.", as_money(amount))
            for label, amount in amounts.items()
        ),
    ]
