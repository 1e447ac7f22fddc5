"""The simplest plan: one budget, spent on demand, with every other input at its default."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.costs.training import HOURS_HIGH, HOURS_LOW, gpus_to_hold
from chinchilla_xl.core.decision.comparison import ROUNDING
from chinchilla_xl.core.errors import Alert, Rule, alert
from chinchilla_xl.core.finance.calendar import timeline_of
from chinchilla_xl.core.finance.drivers import Project, basis_of, scheduled
from chinchilla_xl.core.finance.likely_mistakes import likely_mistakes
from chinchilla_xl.core.finance.rates import Quality, quality
from chinchilla_xl.core.finance.rules import is_absurd
from chinchilla_xl.core.finance.totals import budget_cash, in_stretches, likely_serve_costs
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.inputs.defaults import USUAL_DAYS
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.model.efficient import Bill
from chinchilla_xl.core.model.scaling import Design, extrapolation, tokens_for_loss
from chinchilla_xl.core.plans.alerts import LITTLE_LEFT
from chinchilla_xl.core.plans.sizing import UNAFFORDABLE, size
from chinchilla_xl.core.tracing.cases import to_cents
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

# A plan has dates instead: these days after its start are its deadline.
DAYS = Input(
    "Days to train in",
    Unit.COUNT,
    "At most. It sets the number of GPUs, and not the cost.",
    1,
    3650,
    float(USUAL_DAYS),
    name="days_to_train",
)
# The plan's own inputs, explained for someone who is new to them.
_HELP = {
    "budget": "For GPUs to train and run the model. Type it in full, or as 20M.",
    "currency": "Of the budget and the price. Any but USD needs a price.",
    "contingency": "The share of the budget to hold back.",
    "gpu": "The GPU that you will rent. Pick one from the list.",
    "price": "To rent one GPU for one hour. Empty means the catalogue's.",
    "experiments": "Trials and failed runs, as a multiple of the final run.",
    "users": "Who will use the model. Empty means training only.",
    "daily_requests": "The questions that each user asks in a day.",
    "service_months": "How long the budget must pay to answer them.",
    "sparsity": "Leave it at 1, unless your ML lead plans a mixture of experts.",
}
SPLIT_INPUTS = {name: replace(PLAN_INPUTS[name], help=text) for name, text in _HELP.items()} | {DAYS.name: DAYS}


class Split(NamedTuple):
    project: Project
    bill: Bill
    quality: Quality

    @property
    def serve_hours(self) -> Value:
        """They are at least those of one replica."""
        hours = sum(each.serve_hours for each in in_stretches(self.project))
        return step("GPU-hours of serving", hours, Unit.HOURS)

    @property
    def held_back(self) -> Value:
        """The contingency, and any money that a larger model could not use."""
        a = self.project.basis.a
        return step("Held back", to_cents(a.budget - budget_cash(self.project)), Unit.MONEY)

    @property
    def rules(self) -> list[Rule]:
        return [Rule(is_absurd(self.project.design), UNAFFORDABLE, "budget")]

    def results(self) -> dict[str, Value]:
        """Under the names that a plan gives them."""
        project, a, d = self.project, self.project.basis.a, self.project.drivers
        run = step("Cost of the final run", project.run_hours * d.price, Unit.MONEY)
        serving = step("Cost of serving", self.serve_hours * d.serve_price, Unit.MONEY)
        is_estimated = (serving > 0) & np.isnan(a.decode_mfu)
        return {
            "params": project.design.params,
            "total_params": project.design.params * a.sparsity,
            "tokens": project.design.tokens,
            "loss": self.quality.loss(project.design),
            "gpu_hours": project.run_hours,
            "gpu_hours_low": project.run_hours * HOURS_LOW,
            "gpu_hours_high": project.run_hours * HOURS_HIGH,
            "train_cost": run,
            "experiments_cost": run * a.experiments,
            "serve_cost": serving,
            **likely_serve_costs(project, is_estimated),
        }

    def extra_cost(self, multiple: float) -> Value:
        """Of a model this many times the size that is as good, as a share. NaN if no amount of training is enough."""
        design = self.project.design
        params = step("Size", design.params * multiple, Unit.PARAMS)
        tokens = tokens_for_loss(params, step("Loss to reach", self.quality.loss(design), Unit.LOSS), *self.quality)
        other = scheduled(Design(params, step("Tokens", tokens, Unit.TOKENS)), self.project.basis)
        extra = budget_cash(other) / budget_cash(self.project) - 1
        return step("Extra cost", where(tokens > 0, extra, np.nan), Unit.SHARE)

    def alerts(self) -> list[Alert]:
        a, d, design = self.project.basis.a, self.project.drivers, self.project.design
        unspent = self.held_back - a.reserve
        to_hold = step("GPUs that hold the run", otherwise(gpus_to_hold(design.params * a.sparsity, a.gpu), 0.0))
        outside = step("Times outside the fitted runs", otherwise(extrapolation(*design, self.quality.law), 0.0))
        return [
            alert(
                "Thin demand",
                self.serve_hours > d.serve_hours * (1 + ROUNDING),
                "Your users do not keep one copy of the model busy, but its GPUs are paid for in full."
                " An API may cost less: the plan workbook compares them.",
            ),
            alert(
                "Replica binds",
                unspent > a.budget * LITTLE_LEFT,
                "A larger model would need twice the GPUs to run, so {} is held back instead.",
                Figure(unspent, Unit.MONEY),
            ),
            *likely_mistakes(a),
            alert(
                "Training memory",
                to_hold > d.gpus,
                "Training needs the memory of at least {} GPUs: allow fewer days, to get a larger cluster.",
                Figure(to_hold, Unit.GPUS),
            ),
            alert(
                "No serving",
                a.served_tokens == 0,
                "Nothing is set aside to run the model. Enter its users, and a smaller model becomes the better buy.",
            ),
            alert(
                "No experiments",
                a.experiments == 0,
                "Nothing is set aside for experiments or failed runs."
                " Published projects spent 0.6 to 4.6 times the final run.",
            ),
            alert(
                "Price is not a quote",
                np.logical_not(a.is_typed("price")),
                "The price is the catalogue's, dated {}: replace it with a quote.",
                Figure(a.gpu.price_date, Unit.TEXT),
            ),
            alert(
                "Extrapolation",
                outside > 1,
                "The size is an estimate: this run is {} times outside the range that the scaling law was measured on.",
                outside,
            ),
        ]


def with_days(typed: dict[str, Any], days: Value) -> Assumptions:
    """A split has no dates, so it starts on day 0."""
    return Assumptions({**typed, "start_date": 0.0, "deadline": days})


def split(a: Assumptions) -> Split:
    """The inputs have passed `input_rules`."""
    with section("The scaling law, for this sparsity"):
        judge = quality(a.law, a.unique_tokens, a.sparsity)
    basis = basis_of(a, timeline_of(a))
    bill = basis.rates.bill()
    design = size(basis, 0.0, bill, judge).design
    with section("Dates"):
        return Split(scheduled(design, basis), bill, judge)
