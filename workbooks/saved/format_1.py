"""The migration of a plan or a portfolio from format 1."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import islice, takewhile
from typing import Any, cast

import numpy as np
from openpyxl.cell import Cell

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.costs.training import hours_a_token
from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.finance.lines import LINE_LABELS, LINES
from chinchilla_xl.core.finance.totals import TOTALS
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, RISK, Assumptions, grouped
from chinchilla_xl.core.inputs.defaults import after_contingency
from chinchilla_xl.core.inputs.given import read_options
from chinchilla_xl.core.inputs.parsing import is_blank
from chinchilla_xl.core.inputs.reading import Reading
from chinchilla_xl.core.plans.brief import Brief, read_brief
from chinchilla_xl.core.plans.one import Plan, plan_for
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.plans.sizing import APPROVAL, DEADLINE
from chinchilla_xl.core.tracing.dates import serial
from chinchilla_xl.core.tracing.display import short
from chinchilla_xl.core.tracing.formula import Formula
from chinchilla_xl.core.tracing.periods import MONTHS, PERIODS
from chinchilla_xl.workbooks.saved import format_2
from chinchilla_xl.workbooks.saved.catalogue import read_catalogue
from chinchilla_xl.workbooks.saved.figures import Layout
from chinchilla_xl.workbooks.saved.format_2.actuals import as_journal, explain, with_zeros
from chinchilla_xl.workbooks.saved.format_2.approval import approved_now
from chinchilla_xl.workbooks.saved.format_2.figures import (
    OldActuals,
    Periods,
    is_in_a_table,
    on_options,
    timeline_periods,
)
from chinchilla_xl.workbooks.saved.format_2.plan import old_inputs, with_changes
from chinchilla_xl.workbooks.saved.formulas import Spot
from chinchilla_xl.workbooks.saved.inputs import is_at_default, read_inputs, with_catalogue
from chinchilla_xl.workbooks.saved.migration import GONE, Changes, Format, NewBook, Restated, shipped
from chinchilla_xl.workbooks.saved.opened import Saved
from chinchilla_xl.workbooks.saved.records import SavedRecords
from chinchilla_xl.workbooks.saved.requests import TITLES, read_requests
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.common.inputs import IN_USE
from chinchilla_xl.workbooks.templates.common.reference import Catalogue
from chinchilla_xl.workbooks.templates.plan import result_name

_PLAN_INPUTS = (
    *("currency", "budget", "contingency", "fixed_costs", "gpu", "price", "gpus", "serve_gpu", "serve_price"),
    *("input_tokens", "output_tokens", "experiments", "mfu", "prefill_mfu", "decode_mfu", "utilisation", "law"),
    *("unique_tokens", "proposed_params", "proposed_tokens", "start_date", "deadline", "gpus_per_node"),
    *("service_months", "growth", "discount_rate", *grouped(RISK)),
)
# What a blank meant.
DEFAULTS = {"prefill_mfu": 0.40, "decode_mfu": 0.07, "gpus": 1024}
ESTIMATES = (
    "The efficiencies and the cluster size are carried as typed, so that they move nothing. This release can"
    " estimate them: clear mfu, prefill_mfu, decode_mfu or gpus to use its estimates."
)
_BASELINE = ("start", "days", "hours", "spend", "tokens", "other_spend", "contingency")
_MONTH = {
    "Last day of the month's work": "month",
    "Final run: GPU-hours": "gpu_hours",
    "Final run: spend": "train_cost",
    "Final run: tokens": "tokens",
    "Other spend": "not_split",
    "Note": "note",
}
_ACTUALS = OldActuals(_MONTH)
_PORTFOLIO_INPUTS = ("currency", "budget", "contingency", "law", "prefill_mfu", "decode_mfu", "utilisation")
_SHARE = "share"
_PROJECT_TITLES = TITLES | {"Budget": "budget", "Or share, after contingency": _SHARE}
# What it came with, where that has changed.
_A100_MFU = 0.37
_MONTH_HEADER = "Last day of the month"
_EXAMPLE_NOTE, _EXAMPLE_HOURS = "Example: clear this row", 1785179.2170583


def _on_timeline(old: Layout, spot: Spot, new: NewBook) -> Restated | None:
    """It had a table of calendar years, and one of months."""
    row, title = old.labels(spot)
    if not is_in_a_table(old, spot) or title == "Period":
        return None
    if row in ("Later", "Total"):
        periods: Periods | None = Periods(new, MONTHS if row == "Later" else 0, PERIODS - 2)
    elif old.labels((spot[0], old.our_columns[0]))[1] == "Month":
        periods = timeline_periods(old, spot[0], new)
    elif row.isdigit():
        periods = Periods.between(new, serial(date(int(row), 1, 1)), serial(date(int(row), 12, 31)))
    else:
        periods = None
    if not periods:
        return GONE
    cash = TOTALS["cash"]
    figures: dict[str, Callable[[], Any]] = {
        **{label: partial(periods.row, label) for label in LINE_LABELS.values()},
        "Month": lambda: periods.row("First day"),
        "Total": lambda: periods.row(cash),
        "Cumulative": lambda: periods.so_far(cash),
        "Budget left": lambda: new.total(*new.area("budget" + IN_USE)) - periods.so_far(cash),
        "Present value": lambda: periods.product(cash, "Discount factor"),
        "Serving fleet": lambda: periods.approved("to_approve", "fleet") if periods.first == periods.last else None,
    }
    return Restated.of(figures[title]()) if title in figures else GONE


def _is_outdated(chip: str, field: str, figure: Any) -> bool:
    """A figure that it lacked, or has as it came and is now known better, is this release's."""
    is_missing = figure == "" or (isinstance(figure, float) and math.isnan(figure))
    return is_missing or (chip.startswith("A100") and (field, figure) == ("mfu", _A100_MFU))


def portfolio_requests(
    values: Values, catalogue: Catalogue, options: Mapping[str, Any]
) -> tuple[list[dict[str, Any]], dict[str, Any], dict[str, str]]:
    """The requests, the inputs for all of them, and by its entry's key the formula of each ask that was a share."""
    saved, formulas = values.saved, {}
    common = DEFAULTS | read_inputs(values, _PORTFOLIO_INPUTS, catalogue, options)
    header, _, *rows = saved.below("Projects", "Project", whole=True)
    requests = read_requests(values, catalogue, header, rows, _PROJECT_TITLES)
    saved.remarks.append(ESTIMATES)
    cap = read_options({name: common.get(name) for name in ("budget", "contingency")})
    live_cap = after_contingency(*(Formula.of(name + IN_USE) for name in ("budget", "contingency")))
    for number, request in enumerate(requests, 1):
        if "mfu" not in options:
            request.setdefault("mfu", usual_mfu(saved, request.get("gpu", common["gpu"])))
        if (share := request.pop(_SHARE, None)) and "budget" not in request and "budget" in cap:
            contingency = cap.get("contingency", Reading(0.0)).values
            request["budget"] = share * after_contingency(cap["budget"].values, contingency)
            formulas[f"project budget {number}"] = cast(Formula, share * live_cap).text
    return requests, common, formulas


def usual_mfu(saved: Saved, chip: Any) -> Any:
    """As the saved Reference sheet has it."""
    rows = (row for row in saved.below("Reference", "Chips") if row[0].value == getattr(chip, "name", chip))
    return next((saved.stored(row[4]) for row in rows), None)


def plan_brief(values: Values, catalogue: Catalogue, changes: Changes) -> tuple[Brief, SavedRecords]:
    saved = values.saved

    def inputs_with(options: Mapping[str, Any]) -> dict[str, Any]:
        inputs = old_inputs(values, _PLAN_INPUTS, catalogue, options)
        blanks = {**DEFAULTS, "mfu": usual_mfu(saved, inputs["gpu"])}
        inputs |= {name: value for name, value in blanks.items() if name not in options and is_blank(inputs.get(name))}
        # No demand was a typed 0, which would now stand against a number of users.
        return {name: value for name, value in inputs.items() if not (name.endswith("put_tokens") and value == 0)}

    saved.remarks.append(ESTIMATES)
    if saved.locate("case_reach") and is_at_default(saved, saved.cell("case_reach")):
        saved.claim(saved.cell("case_reach"))
    months, has_example = _months(values)
    baseline = _baseline(values, has_example)
    as_saved = inputs_with({})
    scenarios = {name: with_catalogue(fields, catalogue) for name, fields in changes.scenarios.items()}
    brief = with_changes(values, catalogue, inputs_with(changes.options), scenarios, changes)
    if not (baseline or months):
        return brief, SavedRecords()
    try:
        approval = _approval(saved, read_brief(as_saved).a, baseline)
        kept = SavedRecords(approval, with_zeros(as_journal(values, months, brief.a.currency), approval))
        approved = brief.with_records(approval=approval, journal=kept.records.journal)
        plan_for(replace(approved, scenarios={}, quotes={}))
    except InputError as error:
        saved.losses.append(f"The baseline and the actuals are kept only as notes. {error}")
        held = ({name: values.of(saved.claim(cell)) for name, cell in cells.items()} for cells in months)
        saved.notes += [
            ("Actuals", ", ".join(f"{name} {value}" for name, value in row.items() if value is not None))
            for row in held
        ]
        return brief, SavedRecords()
    explain(saved, kept.journal, approval)
    return approved, kept


def _months(values: Values) -> tuple[list[dict[str, Cell]], bool]:
    """The user's own rows, and whether there were example rows too."""
    saved, found, has_example = values.saved, [], False
    rows = islice(saved.below("Actuals", _MONTH_HEADER), 1, None)
    for row in takewhile(lambda row: row[0].value != "3. Forecast", rows):
        cells = dict(zip(_MONTH.values(), row, strict=False))
        # The row of units has no date, and words where the hours go.
        if row[1].value == "GPU-hours" or all(is_blank(cell.value) for name, cell in cells.items() if name != "note"):
            continue
        if cells["note"].value == _EXAMPLE_NOTE:
            has_example = True
            for cell in cells.values():
                saved.claim(cell)
        else:
            found.append(cells)
    return found, has_example


def _baseline(values: Values, has_example: bool) -> dict[str, float]:
    """Empty if none was frozen."""
    saved = values.saved
    typed = {name: values.of(saved.claim(saved.cell(f"baseline_{name}"))) for name in _BASELINE}
    figures = {name: float(value) for name, value in typed.items() if isinstance(value, int | float)}
    hours, live = figures.get("hours", 0), saved.stored(saved.cell("gpu_hours"))
    is_live = isinstance(live, int | float) and math.isclose(hours, live, rel_tol=1e-9)
    if math.isclose(hours, _EXAMPLE_HOURS, rel_tol=1e-9) and (has_example or not is_live):
        saved.remarks.append("The template's example baseline and actuals are left behind.")
        return {}
    notes = [(f"The baseline's {name.replace('_', ' ')}", value) for name, value in typed.items() if value is not None]
    saved.notes += notes
    if all(figures.get(name, 0) > 0 for name in ("hours", "spend", "tokens")) and "other_spend" in figures:
        return figures
    if notes:
        saved.losses.append("The baseline is not whole, so it is kept only as notes.")
    return {}


def _approval(saved: Saved, a: Assumptions, baseline: Mapping[str, float]) -> Approval:
    """A baseline has totals alone. They are spread over the months as the plan for its design spreads them."""
    if not baseline:
        saved.remarks.append("It has actuals but no baseline, so the plan is approved as it stands.")
        return approved_now(a)
    tokens = baseline["tokens"]
    params = baseline["hours"] / tokens / hours_a_token(a.gpu, a.mfu, a.context_length).at(1.0)
    saved.remarks.append(
        f"The baseline becomes the approval, for {short(params)} parameters on {short(tokens)} tokens. The size comes"
        f" from its hours at an efficiency of {PLAN_INPUTS['mfu'].show(a.mfu)}: if it was frozen at another, correct"
        " the size on the Approval sheet."
    )
    then = {"approved_params": params, "approved_tokens": tokens}
    if not math.isclose(price := baseline["spend"] / baseline["hours"], cast(float, a.price), rel_tol=1e-9):
        then["price"] = price
    approval = approved_now(Assumptions({**a.typed, **then}))
    months, others = dict(approval.months), [line for line in LINES if line != "train_cost"]
    if planned := sum(months[line].sum() for line in others):
        months |= {line: months[line] * baseline["other_spend"] / planned for line in others}
    else:
        months["other_cost"] = np.where(np.arange(len(months["other_cost"])), 0.0, baseline["other_spend"])
    total = baseline["spend"] + baseline["other_spend"]
    return Approval({**approval.figures, "total_cost": total, "budget_cash": total}, months)


def _why_it_moved(made: Plan) -> list[str]:
    limits = {DEADLINE: ["a deadline that now limits the design"], APPROVAL: ["the baseline"]}
    return [*limits.get(made.limited_by, []), *format_2.PLAN.why(made)]


_CATALOGUE = partial(read_catalogue, is_outdated=_is_outdated)
PLAN = Format(
    shipped("plan-1"),
    varying=("Workings", "Checks"),
    renamed={name: result_name(name) for name in RESULTS if name not in PLAN_INPUTS},
    moved=_ACTUALS.whole_column,
    restated={"Timeline": _on_timeline, "Actuals": _ACTUALS.later_month, "Options": on_options},
    catalogue=_CATALOGUE,
    read=plan_brief,
    causes=format_2.PLAN.causes,
    why=_why_it_moved,
)
PORTFOLIO = Format(
    shipped("portfolio-1"),
    varying=("Workings", "Checks"),
    renamed={"total_cost": "total_approved"},
    catalogue=_CATALOGUE,
    read=portfolio_requests,
    causes={"": "the cap, which now binds, or rows that format 1 miscounted"},
)
