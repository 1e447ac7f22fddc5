"""What a portfolio is given: the cap, defaults for every project, and each request."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from chinchilla_xl.core.close.records import CLOSE_INPUTS
from chinchilla_xl.core.inputs.assumptions import (
    ALTERNATIVES,
    DEMAND,
    ESSENTIALS,
    MODEL,
    MOST_MONEY,
    PLAN_INPUTS,
    SERVING_SETUP,
    grouped,
)
from chinchilla_xl.core.inputs.definition import Input, named
from chinchilla_xl.core.plans.many import DESIGN_INPUTS
from chinchilla_xl.core.tracing.units import Unit

MOST_REQUESTS = 300
LAST_PRIORITY = 1000
KINDS = ("train", "serve", "amount")
MODEL_KIND, SERVE, AMOUNT = 1, 2, 3

CAP_INPUTS = named(
    budget=replace(
        PLAN_INPUTS["budget"],
        label="The cap",
        help="All the money, for every project together.",
        required=True,
        default_rule="",
    ),
    contingency=replace(PLAN_INPUTS["contingency"], help="Share of the cap that is held back."),
    budget_end=replace(
        PLAN_INPUTS["budget_end"],
        help="The last day that the cap, the asks and the approvals cover.",
        default_rule="each request's whole life",
    ),
    currency=PLAN_INPUTS["currency"],
    cluster=Input(
        "The company's GPUs", Unit.COUNT, "To compare with those needed each month.", 1, 1e8, default_rule="none"
    ),
    fiscal_year_start=PLAN_INPUTS["fiscal_year_start"],
    law=PLAN_INPUTS["law"],
    discount_rate=PLAN_INPUTS["discount_rate"],
    idle_reused=replace(PLAN_INPUTS["idle_reused"], help="The share of idle hours that others take, and pay for."),
)
# A request earns no revenue, and the rest are the whole portfolio's.
_LEFT_OUT = ("budget_end", "list_price_in", "list_price_out", "user_price", "currency", "law")
_OF_PLAN = {
    name: spec
    for name, spec in grouped(ESSENTIALS, DEMAND, ALTERNATIVES, MODEL, SERVING_SETUP).items()
    if name not in _LEFT_OUT and not name.startswith(("proposed_", "approved_"))
}
_OF_PLAN["gpus"] = replace(_OF_PLAN["gpus"], default_rule="from its money")
OWN_INPUTS = named(
    priority=Input(
        "Priority",
        Unit.COUNT,
        "1 is funded first.",
        1,
        LAST_PRIORITY,
        default_rule="last",
        aliases=("prio", "rank", "tier"),
    ),
    approved=Input(
        "Typed approval",
        Unit.MONEY,
        "It overrides the rule for this row.",
        0,
        MOST_MONEY,
        default_rule="by priority",
        aliases=("approval", "approved amount", "granted"),
    ),
    kind=Input(
        "Kind",
        Unit.CHOICE,
        "train follows the approach; serve only serves a model of the size given; amount is money with no model.",
        choices=KINDS,
        default_rule="train, unless tokens is 0 or fixed costs are the whole ask",
    ),
)
_ASK: Any = replace(
    PLAN_INPUTS["budget"],
    label="Asked",
    help="The money asked for, in the budget period.",
    default_rule="what it needs",
)
REQUEST_INPUTS: dict[str, Input] = {
    **_OF_PLAN,
    "budget": _ASK,
    **OWN_INPUTS,
    "params": replace(
        DESIGN_INPUTS["params"], label="Fixed size", required=False, default_rule="the best for the money"
    ),
    "tokens": replace(
        DESIGN_INPUTS["tokens"], label="Fixed tokens", required=False, default_rule="the best for the money"
    ),
}
CLOSED_THROUGH = CLOSE_INPUTS["closed_through"]
# What an empty cell of a request falls back on.
DEFAULT_INPUTS = {name: spec for name, spec in _OF_PLAN.items() if name not in CAP_INPUTS}
COMMON_INPUTS = CAP_INPUTS | DEFAULT_INPUTS
