"""A portfolio from its requests to the company's spend, in Python or in cells.

requests → prices → asks → allocation → designs → spending → pooling → calendar
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.plans.solve import Check
from chinchilla_xl.core.portfolios.across import for_each, in_all
from chinchilla_xl.core.portfolios.allocation import (
    WHOLE_UNIT,
    Allocation,
    allocate,
    over_ask_rule,
    typed_rule,
    within_ask,
)
from chinchilla_xl.core.portfolios.approval import MARKS, Frozen
from chinchilla_xl.core.portfolios.asks import Asks, asks
from chinchilla_xl.core.portfolios.calendar import Times, times
from chinchilla_xl.core.portfolios.company import Company, company_inputs, company_of, contract_rules
from chinchilla_xl.core.portfolios.designs import Bought, bought
from chinchilla_xl.core.portfolios.pooling import Draw, planned_draws, pooled
from chinchilla_xl.core.portfolios.prices import Source, priced
from chinchilla_xl.core.portfolios.requests import Requests, requests_of
from chinchilla_xl.core.portfolios.spending import Funded, Use, drivers_of, funded, uses
from chinchilla_xl.core.portfolios.wording import Effect
from chinchilla_xl.core.tracing.cases import largest
from chinchilla_xl.core.tracing.formula import Value, negated, otherwise, where
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit


class Split(NamedTuple):
    requests: Requests
    company: Company
    # The cap, after contingency.
    available: Value
    asks: Asks
    # Each request's approval if it is typed or frozen, and so not left to the rule. Otherwise NaN.
    settled: Any
    each: Allocation
    totals: Allocation
    bought: Bought
    effect: Effect
    funded: Funded
    # For each period.
    uses: list[Use]
    # Where each request's hours of building and of serving come from, and what the plan takes of each chip's contracts.
    sources: tuple[Source, Source]
    draws: list[Draw]
    # The company's spend, added up.
    times: Times


def _effect(requests: Requests, wants: Asks, each: Allocation, found: Bought, goes_by_forecast: Any) -> Effect:
    """A request that `goes_by_forecast` has no shortfall here, where today's inputs would reprice its closed months."""
    result, has_model = found.solution.result, found.has_model
    is_held = np.isfinite(found.solution.inputs.approved_params) | requests.is_fixed
    gap = where(has_model, where(is_held & negated(goes_by_forecast), result.budget_cash - each.approved, 0.0), 0.0)
    not_needed = each.asked - largest(wants.wanted, each.approved)
    return Effect(
        requests.kind,
        requests.a.approach,
        found.is_funded,
        *wants.design,
        step("Size that is bought", where(has_model, result.params, math.nan), Unit.PARAMS),
        step("Tokens that are bought", where(has_model, result.tokens, math.nan), Unit.TOKENS),
        step("Short of the design's cost", where(gap > WHOLE_UNIT, gap, 0.0), Unit.MONEY),
        step("Asked, and not needed", where(not_needed > WHOLE_UNIT, not_needed, 0.0), Unit.MONEY),
    )


def split(
    own: Mapping[str, Any], common: Mapping[str, Any], in_use: Any, frozen: Frozen, check: Check, check_rows: Check
) -> Split:
    """`own` has the requests' columns, and `common` the portfolio's inputs with its contracts.

    `check_rows` is given rules with a value for each request.
    """
    requests = requests_of(own, common, in_use)
    check_rows(requests.rules)
    a = company_inputs(common, requests)
    check(contract_rules(a))
    company, origin = company_of(a), a.start_date
    requests, sources = priced(requests, own, company)

    wants = asks(requests, origin)
    with section("Approvals that are typed or frozen", in_use):
        # What a request needs may fall after it is approved, and its approval stands.
        asked = otherwise(requests.a.budget, largest(wants.asked, otherwise(frozen["approved"], 0.0)))
        asked = step("Asked, or approved", asked, Unit.MONEY)
        typed = for_each("Typed or frozen", otherwise(requests.typed_approval, frozen["approved"]), Unit.MONEY, in_use)
        settled = within_ask(typed, asked)
    check_rows([over_ask_rule(requests.typed_approval, asked)])
    available = step("The cap, after contingency", a.cap, Unit.MONEY)
    check([typed_rule(available, settled)])
    each = allocate(available, asked, wants.wanted, requests.priority, settled, in_use)
    totals = Allocation(*(step(f"In all: {name}", in_all(row), Unit.MONEY) for name, row in each._asdict().items()))

    found = bought(requests, wants, each.approved, frozen, origin)
    paid_for = funded(requests, each.approved, found, frozen, sources)
    with section("What the cuts do", in_use):
        is_approved_since_a_close = otherwise(frozen[f"mark_{MARKS[-1]}"], 0.0) > 0
        effect = _effect(requests, wants, each, found, is_approved_since_a_close & (paid_for.share == 1))
    used = uses(requests, paid_for, company)
    drivers = drivers_of(paid_for.terms)
    draws = planned_draws(used, drivers, sources, company, requests)
    in_time = times(pooled(used, drivers, sources, company, draws), company)
    return Split(
        requests,
        company,
        available,
        wants,
        settled,
        each,
        totals,
        found,
        effect,
        paid_for,
        used,
        sources,
        draws,
        in_time,
    )
