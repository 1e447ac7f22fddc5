"""One whole plan, from inputs as people type them. Each of its tables is worked out when it is first wanted."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from typing import Any, TypeVar, cast

import numpy as np

from chinchilla_xl.core.close.approving import approval_of
from chinchilla_xl.core.close.entries import journal_of
from chinchilla_xl.core.close.history import columns_of, with_approval, with_close
from chinchilla_xl.core.close.records import NO_RECORDS, read_journal
from chinchilla_xl.core.close.review import Review, review
from chinchilla_xl.core.close.standing import UNAPPROVED, Standing
from chinchilla_xl.core.errors import Alert, Faults, Rule
from chinchilla_xl.core.finance.calendar import timeline_of
from chinchilla_xl.core.finance.outcome import Outcome
from chinchilla_xl.core.finance.rules import budget_rule, input_rules
from chinchilla_xl.core.finance.statements import MONTH, QUARTER, YEAR, quarter_label, year_label
from chinchilla_xl.core.finance.totals import months_of
from chinchilla_xl.core.inputs.assumptions import BY_MONTH_COLUMNS, CONTRACT_FIELDS, PLAN_INPUTS, Assumptions
from chinchilla_xl.core.model.laws import COEFFICIENTS
from chinchilla_xl.core.plans import tables
from chinchilla_xl.core.plans.advice import advice
from chinchilla_xl.core.plans.alerts import plan_alerts
from chinchilla_xl.core.plans.brief import Brief, Named, read_brief
from chinchilla_xl.core.plans.close_tables import forecast_tables
from chinchilla_xl.core.plans.results import results
from chinchilla_xl.core.plans.rows import Row, plain_row
from chinchilla_xl.core.plans.sizing import APPROVAL
from chinchilla_xl.core.plans.solve import Solution, proposal, size_interval, solve
from chinchilla_xl.core.tracing.display import currency_sign, month_text

_LISTS = (
    *("contracts", "by_month", "quarters", "years", "months", "alternatives", "scenarios", "quotes", "risks"),
    *("other_laws", "options", "problems", "alerts"),
)
_quietly = np.errstate(all="ignore")


_Figures = TypeVar("_Figures")


def _table(compute: Callable[[Any], _Figures]) -> cached_property[_Figures]:
    return cached_property(_quietly(compute))


@dataclass(frozen=True)
class Plan:
    brief: Brief
    solution: Solution
    # None until the plan is approved.
    standing: Standing | None = None

    @property
    def assumptions(self) -> Assumptions:
        return self.solution.inputs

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
        return str(self.results["limited_by"])

    @property
    def epochs(self) -> float:
        return float(self.results["epochs"] or math.nan)

    @property
    def extrapolation(self) -> float:
        return float(self.results["extrapolation"] or math.nan)

    @property
    def finish_date(self) -> date | None:
        """None if it is past the year 9999."""
        return date.fromisoformat(day) if (day := self.results["finish_date"]) else None

    @_table
    def interval(self) -> tuple[float, float] | None:
        """For params. None if the law has no covariance, or the plan does not size a model."""
        covariance = self.assumptions.law.covariance
        if not covariance or self.limited_by in (APPROVAL, ""):
            return None
        return cast(tuple[float, float], size_interval(self.solution, covariance))

    @_table
    def proposal(self) -> Outcome | None:
        is_proposed = self.solution.is_trained and np.isfinite(self.assumptions.proposed_params)
        return proposal(self.solution) if is_proposed else None

    def _worded(self, alerts: Iterable[Alert]) -> list[str]:
        return [str(each.text(currency_sign(self.assumptions.currency))) for each in alerts if each.raised]

    @_table
    def advice(self) -> str:
        return " ".join(self._worded(advice(self.solution, self.brief.records.approval)))

    @_table
    def _alerts(self) -> list[Alert]:
        alerts = plan_alerts(self.solution, self.proposal.budget_cash if self.proposal else math.nan)
        return sorted([*(self._review.alerts if self._review else ()), *alerts], key=lambda each: not each.is_breach)

    @_table
    def alerts(self) -> list[str]:
        """The problems, and then all else that a reader should know."""
        return self._worded(self._alerts)

    @_table
    def problems(self) -> list[str]:
        """The alerts that turn the status line red."""
        return self._worded(each for each in self._alerts if each.is_breach)

    @_table
    def doubts(self) -> list[str]:
        """The problems that are about a closed month's entries."""
        topics = {doubt.topic for doubt in self._review.doubts} if self._review else set()
        return self._worded(each for each in self._alerts if each.topic in topics)

    @property
    def contracts(self) -> list[Row]:
        return [
            {"name": name, **{field: spec.plain(getattr(terms, field)) for field, spec in CONTRACT_FIELDS.items()}}
            for name, terms in zip(self.brief.contract_names, self.assumptions.contracts, strict=False)
        ]

    @property
    def by_month(self) -> list[Row]:
        """As typed."""
        return [
            {name: spec.plain(figure) for (name, spec), figure in zip(BY_MONTH_COLUMNS.items(), row, strict=True)}
            for row in zip(*self.assumptions.by_month or (), strict=True)
        ]

    @_table
    def months(self) -> list[Row]:
        return tables.period_rows(self.solution, MONTH, month_text)

    @_table
    def quarters(self) -> list[Row]:
        return tables.period_rows(self.solution, QUARTER, lambda day: quarter_label(day, self.assumptions))

    @_table
    def years(self) -> list[Row]:
        return tables.period_rows(self.solution, YEAR, lambda day: year_label(day, self.assumptions))

    @_table
    def alternatives(self) -> list[Row]:
        return tables.alternative_rows(self.solution)

    @_table
    def scenarios(self) -> list[Row]:
        return tables.scenario_rows(self.solution, self.brief.scenarios)

    @_table
    def quotes(self) -> list[Row]:
        return tables.quote_rows(self.solution, self.brief.quotes)

    @_table
    def risks(self) -> list[Row]:
        return tables.risk_rows(self.solution)

    @_table
    def other_laws(self) -> list[Row]:
        return tables.law_rows(self.solution)

    @_table
    def options(self) -> Row:
        return tables.option_tables(self.solution)

    @_table
    def _review(self) -> Review | None:
        if not self.standing:
            return None
        solution, history = self.solution, columns_of(self.brief.records.history)
        return review(solution.planned, solution.project, solution.result, self.standing, history)

    @_table
    def forecast(self) -> Row:
        """Empty until the plan is approved."""
        if not (self.standing and self._review):
            return {}
        return forecast_tables(self.brief.records, self.standing.months, self._review)

    @_table
    def position(self) -> str:
        """Where an approved plan stands, in words."""
        return " ".join(self._worded(self._review.position if self._review else ()))

    @_table
    def news(self) -> str:
        """What has changed since the last close, in words."""
        return " ".join(self._worded(self._review.news if self._review else ()))

    def recorded(self, is_corrected: bool = False) -> Plan:
        """With a row in the history for a month that is newly closed, or whose journal `is_corrected`."""
        if not (self.standing and self._review):
            return self
        history = with_approval(self.brief.records.history, self.standing.approval)
        history = with_close(history, self._review.now, is_corrected)
        return replace(self, brief=self.brief.with_records(history=history))

    @_quietly
    def approved(self) -> Plan:
        """With its design, inputs and monthly budget frozen as they now stand. The history keeps earlier approvals."""
        project, design = self.solution.project, self.solution.sizing.design
        approval = approval_of(project, months_of(project), self.result, design, self.standing)
        history = with_approval(self.recorded().brief.records.history, approval)
        return plan_for(self.brief.with_records(approval=approval, history=history))

    def as_dict(self) -> Row:
        """Plain values under their public names, with None for what does not apply."""
        low, high = self.interval or (None, None)
        return {
            "advice": self.advice,
            **self.inputs,
            "coefficients": dict(zip(COEFFICIENTS, self.assumptions.law.coefficients, strict=True)),
            **self.results,
            "params_low": low,
            "params_high": high,
            "proposal": self.proposal and plain_row(vars(self.proposal)),
            **self.forecast,
            **{name: getattr(self, name) for name in _LISTS},
        }


def plan(
    *,
    contracts: Named | None = None,
    by_month: Iterable[Mapping[str, object]] = (),
    scenarios: Named | None = None,
    quotes: Named | None = None,
    approve: bool = False,
    actuals: Iterable[Mapping[str, object]] = (),
    **inputs: object,
) -> Plan:
    """A whole plan: plan(budget="20M", input_tokens="8T", output_tokens="2T").

    `contracts`, `scenarios` and `quotes` map a name to its inputs. Each row of `by_month` has a `month`.
    Each row of `actuals` has a `month`, a `line` and an `amount`. They need `approve`, which comes before them.
    """
    brief = read_brief(inputs, scenarios, quotes, contracts, by_month)
    brief = brief.with_records(journal=read_journal(actuals, brief.a.currency))
    return plan_for(first_approved(brief) if approve else brief).recorded()


def first_approved(brief: Brief) -> Brief:
    """A first approval is of the plan before any actuals."""
    approved = plan_for(replace(brief, records=NO_RECORDS._replace(history=brief.records.history))).approved()
    return brief.with_records(approval=approved.brief.records.approval, history=approved.brief.records.history)


@_quietly
def plan_for(brief: Brief) -> Plan:
    a, records, standing = brief.a, brief.records, None
    check = partial(Faults(strict=True).apply, currency=a.currency)
    check([budget_rule(a), *input_rules(a)])
    if records.approval:
        standing = Standing(records.approval, journal_of(records.journal), records.closed_through, records.trained_on)
        check(standing.rules(a))
    else:
        check([Rule(records.is_begun, UNAPPROVED)])
    made = Plan(brief, solve(a, check, standing.restate if standing else None, timeline_of(a).in_full()), standing)
    # Their inputs are checked as they are worked out.
    _ = made.scenarios, made.quotes
    return made
