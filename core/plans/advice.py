"""What a director should do about a plan, in a few sentences. Whatever speaks against the plan comes first."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.decision.approaches import first_of
from chinchilla_xl.core.decision.comparison import ROUNDING
from chinchilla_xl.core.errors import Alert, alert
from chinchilla_xl.core.inputs.assumptions import ADAPT, API, APPROACHES, TRAIN
from chinchilla_xl.core.plans.alerts import doubtful_law, long_build
from chinchilla_xl.core.plans.solve import Solution
from chinchilla_xl.core.tracing.cases import largest
from chinchilla_xl.core.tracing.formula import Value, choose, negated, otherwise, where
from chinchilla_xl.core.tracing.periods import once_if_same
from chinchilla_xl.core.tracing.sentences import Figure, as_money
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

NO_APPROACH = "none"
# Of revenue. A smaller change in value is not worth a place in the advice.
_NOTABLE = 1e-3
_NO_STAFF = "No staff are costed to run the model."
_NOT_COMPARED = "Quality is not compared."


def recommended(solution: Solution) -> Any:
    return choose(once_if_same(solution.comparison.recommended) + 1, NO_APPROACH, *APPROACHES)


def doing(approach: Value, solution: Solution) -> Any:
    """Such as: paying an API."""
    open_model = where(solution.a.tuning_tokens > 0, "adapting an open model", "hosting an open model")
    return choose(largest(approach, TRAIN), "training our own model", open_model, "paying an API")


def limit_broken(approach: Value, solution: Solution) -> Figure:
    """By an approach that does not keep its limits."""
    lateness = [each.costs.get("is_late", False) for each in solution.comparison.approaches]
    is_late = once_if_same(choose(largest(approach, TRAIN), *lateness))
    return Figure(where(is_late, "misses the deadline", "needs more than the budget allows"), Unit.TEXT)


def _against_others(solution: Solution) -> tuple[list[Alert], list[Alert], Any]:
    """What speaks against the plan's approach, what speaks for it, and whether another is advised."""
    approaches, ranks, best = solution.comparison
    own, worths = solution.a.approach, [otherwise(each.costs["npv"], 0.0) for each in approaches]
    richest, is_beaten = first_of(ranks), (best > 0) & (best != own)
    other = where(is_beaten, best, where(richest == own, first_of(ranks, 2), richest))
    other = step("The approach to compare with", once_if_same(other))
    worth = step("Its worth", choose(largest(other, TRAIN), *worths), Unit.MONEY)
    gain = step("Its worth over the plan's", worth - choose(own, *worths), Unit.MONEY)
    theirs, ours = (Figure(doing(each, solution), Unit.TEXT) for each in (other, own))
    is_next = (other > 0) & negated(is_beaten)
    sizes = (otherwise(each.project.design.params, 0.0) if each.project else 0.0 for each in approaches)
    size = step("Its model's size", choose(largest(other, TRAIN), *sizes), Unit.PARAMS)
    outlays = [otherwise(each.costs.get("present_value", 0.0), 0.0) for each in approaches]
    costs_more = choose(largest(other, TRAIN), *outlays) > choose(own, *outlays)
    against = [
        alert(
            "A better approach",
            is_beaten & (gain > 0),
            "We advise {}: at present value it is {} better than {}.",
            theirs,
            as_money(gain),
            ours,
        ),
        alert(
            "An approach within the limits",
            is_beaten & (gain <= 0),
            "We advise {}, because {} {}.",
            theirs,
            ours,
            limit_broken(own, solution),
        ),
        alert(
            "It loses money too",
            is_beaten & (solution.result.revenue > 0) & (worth < 0),
            "Even that loses {}.",
            as_money(-worth),
        ),
        alert(
            "A better approach, outside the limits",
            is_next & (gain > 0),
            "At present value, {} is {} better, but it {}.",
            theirs,
            as_money(gain),
            limit_broken(other, solution),
        ),
        alert("Sooner", is_beaten & (gain > 0) & costs_more, "It costs more, but its revenue starts sooner."),
        alert("Its size", is_beaten & (size > 0), "Its model has {} parameters.", Figure(size, Unit.PARAMS)),
        alert("No staff for it", is_beaten & (own == API) & (solution.a.service_costs == 0), _NO_STAFF),
        alert("Quality", is_beaten | (is_next & (gain > 0)), _NOT_COMPARED),
    ]
    lead = "At present value that is {} better than {}. " + _NOT_COMPARED
    support = [
        alert("The best approach", is_next & (gain <= 0), lead, as_money(-gain), theirs),
        alert("No staff", is_next & (gain <= 0) & (other == API) & (solution.a.service_costs == 0), _NO_STAFF),
    ]
    # Once money is spent, a comparison from the start is no longer a choice that anyone has.
    is_open = solution.project.progress.today == 0 if solution.project.progress else True
    against, support = ([each._replace(raised=each.raised & is_open) for each in parts] for parts in (against, support))
    return against, support, is_beaten & is_open


def _limits(solution: Solution, needed: Value) -> list[Alert]:
    """Of the plan as it stands."""
    budget, is_late = solution.project.basis.a.budget, solution.project.is_late
    over = step("Money needed, over the budget", otherwise(needed - budget, 0.0), Unit.MONEY)
    is_over = over > needed * ROUNDING
    also = Figure(where(once_if_same(is_late), ", and misses its deadline", ""), Unit.TEXT)
    return [
        alert("Over the budget", is_over, "This plan is {} over budget{}.", as_money(over), also),
        alert("Past the deadline", is_late & negated(is_over), "This plan misses its deadline."),
    ]


def _request(solution: Solution, needed: Value, is_asked: Any, is_approved: Any) -> list[Alert]:
    """The money, and what it is for."""
    a, result = solution.a, solution.result
    words = where(once_if_same(is_asked), "We ask for", "The plan needs")
    words = where(is_approved, "The approved plan is forecast to spend", words)
    opening = Figure(words, Unit.TEXT), as_money(needed)
    size, tokens = Figure(result.params, Unit.PARAMS), Figure(result.tokens, Unit.TOKENS)
    launch, has_period = Figure(result.launch_date, Unit.DATE), np.isfinite(a.budget_end)
    builds, hosts = result.tokens > 0, (a.approach != API) & (result.tokens == 0)
    buys, served = a.approach == API, Figure(a.served_tokens, Unit.TOKENS)
    return [
        alert("The ask", negated(has_period), "{} {}", *opening),
        alert("The ask, for a period", has_period, "{} {} through {},", *opening, Figure(a.budget_end, Unit.DATE)),
        *(
            alert(
                f"To {verb}",
                builds & (a.approach == number),
                f"to {verb} {what} of {{}} parameters on {{}} tokens, for launch on {{}}.",
                size,
                tokens,
                launch,
            )
            for number, verb, what in ((TRAIN, "train", "a model"), (ADAPT, "adapt", "an open model"))
        ),
        alert("To host", hosts, "to host a model of {} parameters from {}.", size, launch),
        alert("To buy", buys & negated(has_period), "to buy {} tokens from an API.", served),
        alert("To buy, for a period", buys & has_period, "to pay for an API."),
    ]


def advice(solution: Solution, approval: Approval | None = None) -> list[Alert]:
    """The parts that are raised, with a space between them, are the advice."""
    a, result = solution.a, solution.result
    is_approved, npv_then = (approval.exists, approval.figures["npv"]) if approval else (False, math.nan)
    has_moved = (result.revenue > 0) & (
        np.abs(result.npv - otherwise(npv_then, result.npv)) > result.revenue * _NOTABLE
    )
    loses = (result.revenue > 0) & (result.npv < 0)
    against, support, is_beaten = _against_others(solution)
    # An approved plan has its contingency already.
    needed = step("Money needed", where(is_approved, result.budget_cash, result.ask), Unit.MONEY)
    over, late = (each._replace(raised=each.raised & negated(is_beaten)) for each in _limits(solution, needed))
    doubt, slow = doubtful_law(solution), long_build(solution)
    return [
        doubt,
        slow,
        alert(
            "No serving",
            solution.is_trained & (a.served_tokens == 0),
            "This assumes no serving: with demand, a smaller model is better.",
        ),
        alert(
            "Loses money",
            loses,
            "This plan loses {} at present value, so its revenue does not justify it.",
            as_money(-result.npv),
        ),
        over,
        late,
        *against,
        *_request(
            solution,
            needed,
            negated(doubt.raised | slow.raised | loses | over.raised | late.raised | is_beaten),
            is_approved,
        ),
        alert(
            "Later costs",
            np.isfinite(a.budget_end) & (result.total_cost > result.budget_cash + 1),
            "Over its whole life it costs {}.",
            as_money(result.total_cost),
        ),
        alert(
            "Earns money", (result.revenue > 0) & negated(loses), "Its net present value is {}.", as_money(result.npv)
        ),
        alert(
            "Value against the approval",
            has_moved,
            "Its value has {} by {} since the approval.",
            Figure(where(result.npv < npv_then, "fallen", "risen"), Unit.TEXT),
            as_money(np.abs(result.npv - npv_then)),
        ),
        *support,
    ]
