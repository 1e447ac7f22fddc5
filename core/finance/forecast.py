"""Where an approved plan is heading, and why that differs from what was approved."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from chinchilla_xl.core.finance.account import Account
from chinchilla_xl.core.finance.actuals import Months
from chinchilla_xl.core.finance.approval import APPROVED_INPUTS, CASH_USES, MONTHS, Approval
from chinchilla_xl.core.finance.history import budget_to_date
from chinchilla_xl.core.finance.ledger import Ledger
from chinchilla_xl.core.finance.outcome import Outcome
from chinchilla_xl.core.finance.schedule import NO_PAST, Project, basis_of, scheduled
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.tracing.cases import case, changes, smallest, stack
from chinchilla_xl.core.tracing.columns import column, column_total, total_between
from chinchilla_xl.core.tracing.formula import Value, otherwise
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

# The inputs behind the bridge's first three steps, in their order.
CAUSES = {
    "price": ("price", "serve_price", "contract_price", "contract_upfront"),
    "efficiency": ("mfu", "prefill_mfu", "decode_mfu", "utilisation"),
    "demand": ("input_tokens", "output_tokens", "input_length", "output_length", "growth", "service_months"),
}
BRIDGE = {
    "price": "Price",
    "efficiency": "Efficiency and progress",
    "demand": "Demand",
    "other_inputs": "Other inputs",
    "spend_to_date": "Spend to date",
}
_BY_NAME = (Unit.CHIP, Unit.LAW, Unit.CURRENCY, Unit.CHOICE)


class Use(NamedTuple):
    """A case for each of CASH_USES."""

    approved: Any
    budget_to_date: Any
    actual_to_date: Any
    variance_to_date: Any
    forecast: Any
    forecast_variance: Any


class Forecast(NamedTuple):
    approved_cost: Value
    spent_to_date: Value
    forecast_cost: Value
    contingency_left: Value
    uses: Use
    # Each of BRIDGE. They add up to the forecast less the approved cost.
    bridge: dict[str, Value]


def _remainders(project: Project, approval: Approval) -> Any:
    """The cash still to go under the approved inputs, and then with each cause brought up to date in turn."""
    now, count = project.basis.a, len(CAUSES) + 1
    then = {name: approval.figures[name] for name, spec in APPROVED_INPUTS.items() if spec.unit not in _BY_NAME}
    for place, names in enumerate(CAUSES.values(), 1):
        for name in names:
            spec = PLAN_INPUTS[name]
            values = stack(*[otherwise(then[name], math.nan)] * place, *[getattr(now, name)] * (count - place))
            then[name] = step(spec.label, values, spec.unit)
    share = step("Share of the run that is done", stack(0.0, 0.0, *[project.past.run_share] * (count - 2)), Unit.SHARE)
    has_tokens = step("Its tokens are reported", stack(0.0, 0.0, *[project.past.has_tokens] * (count - 2)), Unit.FLAG)
    design = Design(then["approved_params"], then["approved_tokens"])
    cases = scheduled(
        design, basis_of(now.replace(**then)), project.past._replace(run_share=share, has_tokens=has_tokens)
    )
    return step("Cash still to go", Ledger(cases).cash - Ledger(cases, cases.reported_days).cash, Unit.MONEY)


def forecast(project: Project, result: Outcome, approval: Approval, months: Months) -> Forecast:
    """Changes in the inputs move only what is still to go. The past is what was reported."""
    a, past = project.basis.a, project.past
    planned = project._replace(past=NO_PAST)
    whole, so_far = Account(planned).cash_by_use(), Account(planned, project.reported_days).cash_by_use()

    def by_use(label: str, figure: Callable[[str], Any]) -> Any:
        return step(label, stack(*map(figure, CASH_USES)), Unit.MONEY)

    def assumed(use: str) -> Any:
        return total_between(column(months.missing), 1, 2, column(case(approval.budget[use], slice(MONTHS))))

    actual = by_use("Actual to date", lambda use: column_total(column(months.actual[use])))
    to_come = by_use("Still to go, or missing", lambda use: whole[use] - so_far[use] + assumed(use))
    approved = by_use("Approved", lambda use: column_total(column(approval.budget[use])))
    to_date = by_use("Budget to date", lambda use: budget_to_date(past, approval, use))
    uses = Use(approved, to_date, actual, actual - to_date, actual + to_come, actual + to_come - approved)

    approved_cost, counted = approval.figures["total_cost"], column_total(past.amounts["cash"])
    budgeted, left = column_total(column(uses.budget_to_date)), _remainders(project, approval)
    bridge = {cause: case(changes(left), place) for place, cause in enumerate(CAUSES)}
    # Edits to the chips, and to the estimates in a new release, show in the second of these.
    bridge["other_inputs"] = (result.total_cost - counted - case(left, -1)) + (
        case(left, 0) - (approved_cost - budgeted)
    )
    bridge["spend_to_date"] = counted - budgeted
    return Forecast(
        approved_cost,
        column_total(column(actual)),
        result.total_cost,
        # An overspend first takes any money that the plan left over.
        smallest(a.budget - result.budget_cash, a.reserve),
        uses,
        {cause: step(BRIDGE[cause], amount, Unit.MONEY) for cause, amount in bridge.items()},
    )
