"""A project's headline figures."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from chinchilla_xl.core.costs.serving import Service, efficiency, replica, token_seconds
from chinchilla_xl.core.costs.training import run_days
from chinchilla_xl.core.finance.account import Account, budget_cash
from chinchilla_xl.core.finance.ledger import USES, Ledger
from chinchilla_xl.core.finance.rates import Quality, Rates
from chinchilla_xl.core.finance.schedule import MILLION, Project
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.model.scaling import Design, training_flops
from chinchilla_xl.core.tracing.cases import smallest
from chinchilla_xl.core.tracing.dates import LAST_DATE, SECONDS_AN_HOUR
from chinchilla_xl.core.tracing.formula import Value, always, where
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

# Enough halvings to find a day in the longest service.
_PAYBACK_HALVINGS = 13


class Outcome(NamedTuple):
    """A design and what it takes. `days` and `gpu_hours` are the final run's. NaN is what does not apply."""

    params: Value
    tokens: Value
    ratio: Value
    loss: Value
    flops: Value
    gpu_hours: Value
    days: Value
    train_cost: Value
    experiments_cost: Value
    serve_cost: Value
    total_cost: Value
    total_params: Value
    idle_cost: Value
    fixed_cost: Value
    service_cost: Value
    overspend: Value
    budget_cash: Value
    finish_date: Value
    idle_hours: Value
    revenue: Value
    gross_margin: Value
    cost_per_million_input: Value
    cost_per_million_output: Value
    payback_date: Value
    npv: Value
    present_value: Value

    @property
    def design(self) -> Design:
        return Design(self.params, self.tokens)


class Capacity(NamedTuple):
    """What an ML lead will ask about serving. Throughput is that of a busy GPU."""

    prefill_mfu: Value
    decode_mfu: Value
    requests_an_hour: Value
    tokens_a_second: Value
    replica_gpus: Value
    top_speed: Value


def gross_margin(ledger: Account) -> Value:
    revenue = ledger.revenue
    return step(
        "Gross margin",
        where(revenue > 0, ledger.gross_profit / revenue, math.nan),
        Unit.SHARE,
    )


def _unit_costs(project: Project, serve_cost: Value) -> list[Value]:
    """Input and output share the serving cost by their GPU-seconds."""
    a, unit, params = project.basis.a, project.basis.rates, project.design.params
    seconds = project.serve_hours * SECONDS_AN_HOUR * a.utilisation
    return [
        step(
            f"A million {kind} tokens",
            where(seconds > 0, serve_cost / seconds * curve.at(params) * MILLION, math.nan),
            Unit.UNIT_COST,
        )
        for kind, curve in (("input", unit.reading), ("output", unit.writing))
    ]


def _payback_date(project: Project, whole: Account) -> Value:
    """The day on which revenue has repaid all the cash, if it has by the end."""
    pays_back = (whole.revenue > 0) & (whole.revenue >= whole.total_cost)
    if always(pays_back, False):
        return math.nan
    # Actuals count in full from the start, which spares a second ledger in each step.
    head_start = (whole.revenue - whole.planned.revenue) - (whole.total_cost - whole.planned.total_cost)
    with section("The day of payback, by halving", pays_back):
        head_start = step("Actuals over plan, net", head_start, Unit.MONEY)
        day = step("Days until launch", np.floor(project.training_end), Unit.DAYS)
        for power in reversed(range(_PAYBACK_HALVINGS)):
            by_then = Ledger(project, step("Trial day", day + 2**power, Unit.DAYS))
            day = step(
                "Last day in debt", where(by_then.revenue + head_start < by_then.cash, by_then.day, day), Unit.DAYS
            )
    return step(
        "Pays back on", where(pays_back, smallest(project.basis.a.start_date + day, LAST_DATE), math.nan), Unit.DATE
    )


def outcome(project: Project, quality: Quality, finds_payback: bool = True) -> Outcome:
    a, design = project.basis.a, project.design
    whole, today = Account(project), Account(project, discount_rate=a.discount_rate)
    per_input, per_output = _unit_costs(project, whole.planned.serve_cost)
    present_value = step("Present value of the cash", today.cash, Unit.MONEY)
    return Outcome(
        *design,
        ratio=design.tokens / design.params,
        loss=step("Predicted loss", where(design.tokens > 0, quality.loss(design), math.nan), Unit.LOSS),
        flops=training_flops(*design),
        gpu_hours=project.run_hours,
        days=run_days(project.run_hours, project.gpus),
        **{use: getattr(whole, use) for use in USES},
        overspend=whole.overspend,
        total_cost=whole.total_cost,
        total_params=design.params * a.sparsity,
        budget_cash=whole.total_cost if always(project.basis.budget_days, NO_LIMIT) else budget_cash(project),
        finish_date=project.finish_date,
        idle_hours=whole.idle_hours,
        revenue=whole.revenue,
        gross_margin=gross_margin(whole),
        cost_per_million_input=per_input,
        cost_per_million_output=per_output,
        present_value=present_value,
        npv=step("Net present value", today.revenue - present_value, Unit.MONEY),
        payback_date=_payback_date(project, whole) if finds_payback else math.nan,
    )


def capacity(params: Value, service: Service, unit: Rates) -> Capacity:
    request = unit.reading.times(service.input_length).plus(unit.writing.times(service.output_length))
    seconds = step("GPU-seconds a request", request.at(params))
    uncached, _ = token_seconds(service._replace(cached_share=0.0), *unit.measured)
    return Capacity(
        step("Prompt efficiency in force", efficiency(params, uncached, service), Unit.SHARE),
        step("Generating efficiency in force", efficiency(params, unit.writing, service), Unit.SHARE),
        SECONDS_AN_HOUR / seconds,
        service.output_length / seconds,
        *replica(params, service),
    )
