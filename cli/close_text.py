"""An approved plan's close, in words for a terminal."""

from __future__ import annotations

from typing import Any

from chinchilla_xl.core.close.approval import BUDGET_LINES
from chinchilla_xl.core.close.bridge import BRIDGE
from chinchilla_xl.core.close.forecast import HEADLINES
from chinchilla_xl.core.close.history import NO_CHANGE
from chinchilla_xl.core.plans.one import Plan
from chinchilla_xl.core.plans.rows import Row
from chinchilla_xl.core.tracing.display import Text, currency_sign, signed_money

_USE_COLUMNS = {
    "budget_to_date": "Budget to date",
    "actual_to_date": "Actual",
    "accrued_to_date": "Of it, accrued",
    "variance_to_date": "Variance",
    "forecast": "Forecast",
    "forecast_variance": "Over the approval",
}


def _cash(amount: float | None, sign: Text) -> Text:
    return signed_money(amount, sign) if amount and abs(amount) >= NO_CHANGE else "-"


def _bridge(found: Row, sign: Text) -> list[tuple[Any, ...]]:
    causes = [(f"  {BRIDGE[cause]}", amount) for cause, amount in found["bridge"].items() if abs(amount) >= NO_CHANGE]
    rows = [("Approved", found["approved_cost"]), *causes, ("Forecast", found["forecast_cost"])] if causes else []
    return [(label, _cash(amount, sign)) for label, amount in rows]


def _uses(found: Row, sign: Text) -> list[tuple[Any, ...]]:
    rows = [
        (BUDGET_LINES[use["name"]], *(_cash(use[name], sign) for name in _USE_COLUMNS))
        for use in found["uses"]
        if any(abs(use[name]) >= NO_CHANGE for name in _USE_COLUMNS)
    ]
    return [("", *_USE_COLUMNS.values()), *rows] if found["closed_date"] else []


def close_tables(made: Plan) -> dict[str, list[tuple[Any, ...]]]:
    """The rows of each, by its title. There are none unless the plan is approved."""
    if not (found := made.forecast):
        return {}
    sign = currency_sign(made.assumptions.currency)
    paid = [(HEADLINES[name].label, _cash(found[name], sign)) for name in ("paid_to_date", "unpaid_to_date")]
    return {
        "From the approval to the forecast": _bridge(found, sign),
        "By line": _uses(found, sign),
        "Payments": paid if found["paid_to_date"] is not None else [],
    }
