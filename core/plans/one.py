"""One whole plan, from inputs as people type them. Each of its tables is worked out when it is first wanted."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from itertools import compress
from typing import Any, TypeVar, cast

import numpy as np

from chinchilla_xl.core.costs.hardware import Chip
from chinchilla_xl.core.errors import UNREADABLE, Faults, Rule, quoted
from chinchilla_xl.core.finance.actuals import ACTUAL_COLUMNS, Actuals, Months, by_month, variances
from chinchilla_xl.core.finance.alternatives import ALTERNATIVE_LABELS, PAIRS, alternatives
from chinchilla_xl.core.finance.approval import CASH_USES, MONTHS, Approval, approval_of
from chinchilla_xl.core.finance.forecast import forecast
from chinchilla_xl.core.finance.frontier import MULTIPLES
from chinchilla_xl.core.finance.history import NO_HISTORY, History, approval_rule, currency_rule, history
from chinchilla_xl.core.finance.outcome import Outcome
from chinchilla_xl.core.finance.periods import (
    MONTH,
    QUARTER,
    YEAR,
    average_fleet,
    flows,
    ledger_between,
    period_count,
    period_starts,
    quarter_label,
    year_label,
)
from chinchilla_xl.core.finance.quotes import Quote, opening_quotes, quote_rules, quotes
from chinchilla_xl.core.finance.risk import RISKS, other_laws, risks
from chinchilla_xl.core.finance.rules import input_rules
from chinchilla_xl.core.finance.scenarios import scenario_inputs, scenarios
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.model.laws import COEFFICIENTS, LAWS, Law
from chinchilla_xl.core.plans.alerts import plan_alerts
from chinchilla_xl.core.plans.brief import Brief, Named, about, read_brief
from chinchilla_xl.core.plans.results import results
from chinchilla_xl.core.plans.rows import Row, plain_row, rows_of
from chinchilla_xl.core.plans.sizing import APPROVAL
from chinchilla_xl.core.plans.solve import Solution, proposal, size_interval, solve
from chinchilla_xl.core.tracing.cases import each_field, stack
from chinchilla_xl.core.tracing.dates import month_end
from chinchilla_xl.core.tracing.display import Text, currency_sign, month_text

_MOST_PERIODS = 400
_quietly = np.errstate(all="ignore")


_Figures = TypeVar("_Figures")


def _table(compute: Callable[[Any], _Figures]) -> cached_property[_Figures]:
    return cached_property(_quietly(compute))


@dataclass(frozen=True)
class Plan:
    brief: Brief
    solution: Solution
    history: History = NO_HISTORY
    reported: Months | None = None

    @property
    def assumptions(self) -> Assumptions:
        return self.solution.a

    @property
    def result(self) -> Outcome:
        return self.solution.result

    @property
    def inputs(self) -> Row:
        """Every input as understood, with chips and the law by name."""
        return {name: PLAN_INPUTS[name].plain(value) for name, value in self.assumptions.by_name().items()}

    @_table
    def results(self) -> Row:
        """The single figures, with None for what does not apply."""
        return plain_row(results(self.solution))

    @property
    def limited_by(self) -> str:
        return str(self.solution.sizing.limited_by)

    @property
    def epochs(self) -> float:
        return float(self.results["epochs"])

    @property
    def extrapolation(self) -> float:
        return float(self.results["extrapolation"] or math.nan)

    @property
    def finish_date(self) -> date | None:
        """None if it is past the year 9999."""
        return date.fromisoformat(day) if (day := self.results["finish_date"]) else None

    @_table
    def interval(self) -> tuple[float, float] | None:
        """For params. None if the law has no covariance, or the design is approved."""
        covariance = self.assumptions.law.covariance
        if not covariance or self.limited_by == APPROVAL:
            return None
        return cast(tuple[float, float], size_interval(self.solution, covariance))

    @_table
    def proposal(self) -> Outcome | None:
        return proposal(self.solution, finds_payback=True) if np.isfinite(self.assumptions.proposed_params) else None

    @_table
    def alerts(self) -> list[str]:
        raised = plan_alerts(self.solution, self.proposal.budget_cash if self.proposal else math.nan, self.history)
        return [str(each.text(currency_sign(self.assumptions.currency))) for each in raised if each.raised]

    def _periods(self, length: int, label: Callable[[float], Text]) -> list[Row]:
        project = self.solution.project
        starts = period_starts(self.assumptions, length, period_count(project, length, _MOST_PERIODS))
        ledger, ends = ledger_between(project, starts), month_end(starts, length - 1)
        return rows_of(
            map(label, starts),
            {"start": starts, "end": ends, **flows(ledger, self.result.budget_cash), "fleet": average_fleet(ledger)},
            "label",
        )

    @_table
    def months(self) -> list[Row]:
        return self._periods(MONTH, month_text)

    @_table
    def quarters(self) -> list[Row]:
        return self._periods(QUARTER, lambda day: quarter_label(day, self.assumptions))

    @_table
    def years(self) -> list[Row]:
        return self._periods(YEAR, lambda day: year_label(day, self.assumptions))

    @_table
    def alternatives(self) -> list[Row]:
        """Each has, by name, the demand at which it and another cost the same."""
        found, names = alternatives(self.solution.planned, self.result, self.solution.drift), list(ALTERNATIVE_LABELS)
        figures = found._asdict()
        even, _, given = (figures.pop(name) for name in ("break_even_tokens", "first_is_cheaper", "is_given"))
        rows = rows_of(names, figures)
        for place, row in enumerate(rows):
            pairs = ((sum(pair) - place, tokens) for pair, tokens in zip(PAIRS, even, strict=True) if place in pair)
            row["break_even_tokens"] = plain_row({names[other]: tokens for other, tokens in pairs if given[other]})
        return list(compress(rows, given))

    @_table
    def scenarios(self) -> list[Row]:
        project, rows = self.solution.project, []
        for name, moved in self.brief.scenarios.items():
            a = scenario_inputs(project, moved)
            with about(f"The scenario {quoted(name)}"):
                Faults(strict=True).apply(input_rules(a))
            rows += rows_of([name], scenarios(project, a)._asdict())
        return rows

    @_table
    def quotes(self) -> list[Row]:
        a, given = self.assumptions, self.brief.quotes
        offers = {name: Quote(fields) for name, fields in (opening_quotes(a) if given is None else given).items()}
        for name, offer in offers.items():
            with about(f"The quote {quoted(name)}"):
                Faults(strict=True).apply(quote_rules(offer, a))
        if not offers:
            return []
        together = Quote(
            {name: _stacked([getattr(offer, name) for offer in offers.values()]) for name in Quote.definitions}
        )
        return rows_of(
            offers, quotes(self.solution.planned, together, True, len(offers), self.solution.drift)._asdict()
        )

    @_table
    def risks(self) -> list[Row]:
        """The costliest first."""
        found = risks(self.solution.project, self.result, self.solution.capacity)
        return sorted(rows_of(RISKS, found._asdict()), key=lambda row: -row["extra_cost"])

    @_table
    def other_laws(self) -> list[Row]:
        laws = Law(*(stack(*part) for part in zip(*(law.coefficients for law in LAWS.values()), strict=True)))
        return rows_of(LAWS, other_laws(self.result.design, self.solution.bill, self.assumptions, laws)._asdict())

    @_table
    def options(self) -> Row:
        frontier = self.solution.frontier
        low, high = frontier.band_edges()
        return plain_row({"band_low": low, "band_high": high}) | {
            "sizes": rows_of(MULTIPLES, frontier.sizes()._asdict(), "multiple"),
            "budgets": rows_of(("less", "more"), frontier.other_budgets()._asdict()),
        }

    @_table
    def forecast(self) -> Row:
        """Empty until the plan is approved."""
        if not (self.brief.approval and self.reported):
            return {}
        figures = forecast(self.solution.project, self.result, self.brief.approval, self.reported)._asdict()
        uses, bridge, past = figures.pop("uses"), figures.pop("bridge"), self.history.past
        progress = {"achieved_mfu": self.history.achieved_mfu, "run_share": past.run_share}
        tables = {"bridge": plain_row(bridge), "uses": rows_of(CASH_USES, uses._asdict())}
        return plain_row(figures | progress) | tables | {"actuals": self._variances(self.brief.approval, self.reported)}

    def _variances(self, approval: Approval, months: Months) -> list[Row]:
        figures = {"start": months.start}
        for name, parts in variances(months, approval).items():
            figures |= zip((f"{name}_budget", name, f"{name}_variance"), parts, strict=True)
        return list(
            compress(rows_of(map(month_text, months.start), figures, "label"), months.start < self.history.past.end)
        )

    @_quietly
    def approved(self) -> Plan:
        """This plan with its design, inputs and monthly budget frozen as they stand."""
        a, project = self.assumptions, self.solution.project
        approval = approval_of(a, self.result, ledger_between(project, period_starts(a, MONTH, MONTHS + 1)))
        typed = {"start_date": a.start_date, **a.typed}
        return plan_for(replace(self.brief, a=Assumptions(typed, approval.frozen), approval=approval))

    def as_dict(self) -> Row:
        """Plain values under their public names, with None for what does not apply."""
        low, high = self.interval or (None, None)
        tables = (
            "quarters",
            "years",
            "months",
            "alternatives",
            "scenarios",
            "quotes",
            "risks",
            "other_laws",
            "options",
            "alerts",
        )
        return {
            **self.inputs,
            "coefficients": dict(zip(COEFFICIENTS, self.assumptions.law.coefficients, strict=True)),
            **self.results,
            "params_low": low,
            "params_high": high,
            "proposal": self.proposal and plain_row(self.proposal._asdict()),
            **self.forecast,
            **{name: getattr(self, name) for name in tables},
        }


def _stacked(values: list[Any]) -> Any:
    return each_field(stack, *values) if isinstance(values[0], Chip) else stack(*values)


def plan(
    *,
    scenarios: Named | None = None,
    quotes: Named | None = None,
    approve: bool = False,
    actuals: Iterable[Mapping[str, object]] = (),
    **inputs: object,
) -> Plan:
    """The best use of a budget: plan(budget="20M", input_tokens="8T", output_tokens="2T").

    `scenarios` and `quotes` map a name to its inputs. `actuals` has a row for each month, and needs `approve`.
    """
    return plan_for(read_brief(inputs, scenarios, quotes, actuals), approve)


@_quietly
def plan_for(brief: Brief, approve: bool = False) -> Plan:
    if approve:
        # A first approval is of the plan before any actuals.
        approved = plan_for(brief if brief.approval else replace(brief, actuals=())).approved()
        return plan_for(replace(approved.brief, actuals=brief.actuals))
    a, months, past = brief.a, None, NO_HISTORY
    check = partial(Faults(strict=True).apply, currency=a.currency)
    columns = {name: np.array([row.get(name, np.nan) for row in brief.actuals], float) for name in ACTUAL_COLUMNS}
    actuals = Actuals(columns, np.isfinite(list(columns.values())).sum())
    needed = Rule(np.isnan(a.budget), "budget is needed, such as 20M.", "budget", UNREADABLE)
    check([needed, *input_rules(a), approval_rule(actuals, brief.approval is not None)])
    if brief.approval:
        months = by_month(actuals, brief.approval, a)
        past = history(months, actuals, brief.approval, a)
        check([currency_rule(brief.approval, a), *past.rules])
    made = Plan(brief, solve(a, check, past), past, months)
    if brief.scenarios or brief.quotes:
        # Their inputs are checked as they are worked out.
        _ = made.scenarios, made.quotes
    return made
