"""The plan as it stands: closed months from the journal, and the rest from the model."""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.close.entries import Journal
from chinchilla_xl.core.close.months import ClosedMonths, closed_months
from chinchilla_xl.core.close.progress import Run, run_so_far
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.finance.drivers import Project, basis_of, scheduled
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.tracing.columns import count_between
from chinchilla_xl.core.tracing.dates import LAST_DATE, month_start
from chinchilla_xl.core.tracing.formula import Value, negated, otherwise, where
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import Place, section, step
from chinchilla_xl.core.tracing.units import Unit

UNAPPROVED = "Actuals need an approved plan to be measured against: approve it first."


def currency_rule(approval: Approval, currency: Any) -> Rule:
    message = "currency cannot change once the plan is approved: its amounts would be relabelled, not converted."
    return Rule(approval.exists & (approval.figures["currency"] != currency), message, "currency")


class Standing:
    """Give `restate` to `solve`, after which it has these fields."""

    months: ClosedMonths
    run: Run
    typed_budget: Value

    def __init__(self, approval: Approval, journal: Journal, closed_through: Value, trained_on: Value) -> None:
        self.approval, self.journal = approval, journal
        self.closed_through, self.trained_on = closed_through, trained_on

    def _is_changed(self, name: str, a: Assumptions) -> Any:
        return self.approval.exists & (self.approval.figures[name] != PLAN_INPUTS[name].by_name(getattr(a, name)))

    def rules(self, a: Assumptions) -> list[Rule]:
        journal, first = self.journal, month_start(a.start_date, 0)
        is_begun = (journal.size > 0) | np.isfinite(self.closed_through) | np.isfinite(self.trained_on)
        closed_through = otherwise(self.closed_through, first)
        restarts = " cannot change once the journal has entries: start a new plan for that."
        return [
            Rule(is_begun & negated(self.approval.exists), UNAPPROVED),
            Rule(
                count_between(journal.month, 1, LAST_DATE, journal.amount) != journal.size,
                "Each amount in the journal must be a plain number such as 230000, with a date for its month.",
            ),
            Rule(
                (closed_through < first) | (closed_through >= month_start(first, MONTHS)),
                f"The last closed month must be one of the {MONTHS} from {{}}.",
                "closed_through",
                figures=(Figure(first, Unit.MONTH),),
            ),
            currency_rule(self.approval, a.currency),
            *(Rule(is_begun & self._is_changed(name, a), name + restarts, name) for name in ("start_date", "approach")),
        ]

    def restate(self, planned: Project) -> Project:
        a, approval = planned.basis.a, self.approval
        self.months = closed_months(self.journal, approval, self.closed_through, planned.basis)
        with section("Progress", place=Place.CLOSE):
            self.run = run_so_far(self.months, self.journal, approval, self.trained_on, planned)
        # Fixed costs keep their approved pace, so a delay adds to them.
        keeps_pace = approval.exists & negated(self._is_changed("approach", a))
        pace_days = where(keeps_pace, approval.figures["pace_days"], planned.pace_days)
        pace_days = step("Days that fixed costs are spread over", pace_days, Unit.DAYS)
        self.typed_budget = a.budget
        basis = basis_of(a.held(mfu=self.run.mfu, budget=approval.limit(a)), planned.basis.timeline)
        return scheduled(planned.design, basis, pace_days, self.run.progress)._replace(closed=self.months.closed)
