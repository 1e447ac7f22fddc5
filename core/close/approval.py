"""An approval: the design, the inputs and the budget for each month, frozen and not rounded."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.finance.calendar import Calendar
from chinchilla_xl.core.finance.contracts import PAYMENTS
from chinchilla_xl.core.finance.drivers import Progress
from chinchilla_xl.core.finance.lines import LINE_LABELS
from chinchilla_xl.core.finance.monthly import HOURS
from chinchilla_xl.core.inputs.assumptions import BY_MONTH_COLUMNS, CONTRACT_FIELDS, PLAN_INPUTS, RISK, Assumptions
from chinchilla_xl.core.inputs.defaults import months_of_demand
from chinchilla_xl.core.inputs.tables import MOST_CONTRACTS
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.columns import total_between
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit


class Heading(NamedTuple):
    label: str
    unit: Unit


def contract_key(number: int, field: str) -> str:
    """The first contract's terms go by the names of its inputs."""
    return f"contract_{field}" if number == 1 else f"contract_{number}_{field}"


APPROVED_RESULTS = {
    "ask": Heading("The ask", Unit.MONEY),
    "total_cost": Heading("Total cost", Unit.MONEY),
    "budget_cash": Heading("Spend in the budget period", Unit.MONEY),
    "revenue": Heading("Revenue", Unit.MONEY),
    "npv": Heading("Net present value", Unit.MONEY),
    "finish_date": Heading("Training finishes", Unit.DATE),
    "launch_date": Heading("Launch", Unit.DATE),
    # These two are of the month that holds the budget's end, through that day.
    "part_cost": Heading("Cost in the budget's part month", Unit.MONEY),
    "part_cash": Heading("Cash in the budget's part month", Unit.MONEY),
    "pace_days": Heading("Days that fixed costs are spread over", Unit.DAYS),
    "run_start": Heading("Days until the final run starts", Unit.DAYS),
    "run_end": Heading("Days until the final run ends", Unit.DAYS),
    # These are the fields of Progress, as they stood. A first approval has none.
    "today": Heading("Days that were closed", Unit.DAYS),
    "experiments_done": Heading("Experiments that were done", Unit.TIMES),
    "run_done": Heading("Share of the run that was done", Unit.SHARE),
    "run_ended": Heading("Day on which the run had ended", Unit.DAYS),
    "post_behind_on": Heading("Day on which post-training was behind", Unit.DAYS),
    "post_done": Heading("Post-training that was done by then", Unit.TIMES),
}
APPROVED_INPUTS = {name: spec for name, spec in PLAN_INPUTS.items() if spec.group != RISK}
APPROVED_FIGURES = {
    **APPROVED_RESULTS,
    **{name: Heading(spec.label, spec.unit) for name, spec in APPROVED_INPUTS.items()},
    **{
        contract_key(number, field): Heading(f"{spec.label} ({number})", spec.unit)
        for number in range(2, MOST_CONTRACTS + 1)
        for field, spec in CONTRACT_FIELDS.items()
    },
}
# The defaults of these would move with the other inputs.
FROZEN = ("approved_params", "approved_tokens", "gpus")
# An approval from format 2 has no ask and no value.
_MAY_BE_BLANK = ("ask", "npv", "run_ended")
# A whole approval has a number for each of these.
ESSENTIAL_FIGURES = (*(name for name in APPROVED_RESULTS if name not in _MAY_BE_BLANK), "start_date", "gpus", "mfu")

BUDGET_LINES = LINE_LABELS | {"revenue": "Revenue"}
# The journal does not have these, so a closed month keeps the approval's.
KEPT = {
    **{name: Heading(label, Unit.MONEY) for name, label in PAYMENTS.items()},
    **{name: Heading(label, Unit.HOURS) for name, label in HOURS.items()},
    "fleet": Heading("Serving fleet", Unit.GPUS),
    "served": Heading("Share of demand that we serve", Unit.FINE_SHARE),
    "on_api": Heading("Share of demand on the API", Unit.FINE_SHARE),
}
FACTORS = ("demand_factor", "price_factor")
APPROVED_MONTHS = {
    "month": Heading("Month", Unit.MONTH),
    **{name: Heading(label, Unit.MONEY) for name, label in BUDGET_LINES.items()},
    **KEPT,
    "contract_cost": Heading("Cost of the contracts", Unit.MONEY),
    "gpu_hours": Heading("GPU-hours of the final run", Unit.HOURS),
    "tokens_so_far": Heading("Tokens trained so far", Unit.TOKENS),
    "experiments_so_far": Heading("Experiments so far, in final runs", Unit.TIMES),
    **{name: Heading(BY_MONTH_COLUMNS[name].label, Unit.TIMES) for name in FACTORS},
}


class Approval(NamedTuple):
    # Each of APPROVED_FIGURES. Chips, choices and the law are by name, and NaN is what does not apply.
    figures: Mapping[str, Any]
    # Each of APPROVED_MONTHS, as a column with a figure for each whole period. `month` has their first days.
    months: Mapping[str, Any]

    @property
    def exists(self) -> Any:
        """A workbook always has the cells for one."""
        return np.isfinite(self.figures["total_cost"])

    @property
    @np.errstate(all="ignore")
    def frozen(self) -> dict[str, Value]:
        """With the price of a request in the API bill, so that a new price moves the cost and not the demand."""
        then = self.figures
        first_month = (
            then["input_tokens"] / then["input_length"] / months_of_demand(then["growth"], then["service_months"])
        )
        price = where(np.isfinite(then["api_bill"]), then["api_bill"] / first_month, np.nan)
        return {name: then[name] for name in FROZEN} | {"api_request_price": price}

    @property
    def progress(self) -> Progress:
        then = Progress._make(self.figures[name] for name in Progress._fields)
        return then._replace(run_ended=otherwise(then.run_ended, np.nan))

    def has_period_of(self, a: Assumptions) -> Any:
        is_same = otherwise(a.budget_end, 0.0) == otherwise(self.figures["budget_end"], 0.0)
        return step("The budget ends as approved", is_same, Unit.NONE)

    def limit(self, a: Assumptions) -> Value:
        """What may be spent. An ask with a contingency is the limit, until the budget rises."""
        then, budget = self.figures, otherwise(a.budget, NO_LIMIT)
        stands = (budget <= otherwise(then["budget"], NO_LIMIT)) & (then["contingency"] > 0)
        holds: Any = step("The approved ask stands", stands, Unit.NONE)
        binds = holds & (otherwise(then["ask"], NO_LIMIT) < budget - HALF_CENT)
        return step("The budget in force", where(binds, then["ask"], otherwise(a.budget, np.nan)), Unit.MONEY)

    def budget(self) -> dict[float, dict[str, float]]:
        """Of plain numbers: by the first day of each month, and then by line."""
        return {
            float(month): {line: float(self.months[line][place]) for line in BUDGET_LINES}
            for place, month in enumerate(self.months["month"][:MONTHS])
        }

    def row(self, name: str, calendar: Calendar) -> Any:
        """One of its columns, over the plan's periods. The budget's part month gets the whole month's."""
        return total_between(self.months["month"], calendar.month, calendar.next_month, self.months[name])
