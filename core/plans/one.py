"""One whole plan, from inputs as people type them. Each of its tables is worked out when it is first wanted."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from typing import Any, TypeVar, cast

import numpy as np

from chinchilla_xl.core.errors import Alert, Faults
from chinchilla_xl.core.finance.calendar import timeline_of
from chinchilla_xl.core.finance.outcome import Outcome
from chinchilla_xl.core.finance.rules import budget_rule, input_rules
from chinchilla_xl.core.finance.statements import MONTH, QUARTER, YEAR, quarter_label, year_label
from chinchilla_xl.core.inputs.assumptions import BY_MONTH_COLUMNS, CONTRACT_FIELDS, PLAN_INPUTS, Assumptions
from chinchilla_xl.core.model.laws import COEFFICIENTS
from chinchilla_xl.core.plans import tables
from chinchilla_xl.core.plans.advice import advice
from chinchilla_xl.core.plans.alerts import plan_alerts
from chinchilla_xl.core.plans.brief import Brief, Named, read_brief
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
        return " ".join(self._worded(advice(self.solution)))

    @_table
    def _alerts(self) -> list[Alert]:
        return plan_alerts(self.solution, self.proposal.budget_cash if self.proposal else math.nan)

    @_table
    def alerts(self) -> list[str]:
        """The problems, and then all else that a reader should know."""
        return self._worded(self._alerts)

    @_table
    def problems(self) -> list[str]:
        """The alerts that turn the status line red."""
        return self._worded(each for each in self._alerts if each.is_breach)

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
            **{name: getattr(self, name) for name in _LISTS},
        }


def plan(
    *,
    contracts: Named | None = None,
    by_month: Iterable[Mapping[str, object]] = (),
    scenarios: Named | None = None,
    quotes: Named | None = None,
    **inputs: object,
) -> Plan:
    """A whole plan: plan(budget="20M", input_tokens="8T", output_tokens="2T").

    `contracts`, `scenarios` and `quotes` map a name to its inputs. Each row of `by_month` has a `month`.
    """
    return plan_for(read_brief(inputs, scenarios, quotes, contracts, by_month))


@_quietly
def plan_for(brief: Brief) -> Plan:
    a = brief.a
    check = partial(Faults(strict=True).apply, currency=a.currency)
    check([budget_rule(a), *input_rules(a)])
    made = Plan(brief, solve(a, check, None, timeline_of(a).in_full()))
    # Their inputs are checked as they are worked out.
    _ = made.scenarios, made.quotes
    return made
