"""The migration of a plan or a portfolio from format 1."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any, cast

import numpy as np

from chinchilla_xl.core.costs.hardware import CHIPS
from chinchilla_xl.core.costs.training import hours_a_token
from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.finance.actuals import ACTUAL_COLUMNS
from chinchilla_xl.core.finance.approval import CASH_USES, Approval
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, RISK, SOURCING, Assumptions, grouped
from chinchilla_xl.core.inputs.defaults import after_contingency
from chinchilla_xl.core.inputs.given import read_options
from chinchilla_xl.core.inputs.parsing import is_blank
from chinchilla_xl.core.inputs.reading import Reading
from chinchilla_xl.core.plans.brief import Brief, Named, read_brief
from chinchilla_xl.core.plans.one import plan_for
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.plans.sizing import APPROVAL, DEADLINE
from chinchilla_xl.core.tracing.dates import first_of_month
from chinchilla_xl.core.tracing.display import month_text, short
from chinchilla_xl.core.tracing.formula import Formula
from chinchilla_xl.workbooks.saved.catalogue import chip_records, chips_of, laws_of, note_edited_constants
from chinchilla_xl.workbooks.saved.inputs import read_inputs
from chinchilla_xl.workbooks.saved.migration import Format, NewBook, OldRange, shipped
from chinchilla_xl.workbooks.saved.opened import Saved
from chinchilla_xl.workbooks.saved.requests import TITLES, read_requests
from chinchilla_xl.workbooks.saved.survey import INPUT
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.common.inputs import IN_USE
from chinchilla_xl.workbooks.templates.common.reference import Catalogue
from chinchilla_xl.workbooks.templates.plan import result_name

_PLAN_INPUTS = (
    *[
        "currency",
        "budget",
        "contingency",
        "fixed_costs",
        "gpu",
        "price",
        "gpus",
        "serve_gpu",
        "serve_price",
        "input_tokens",
        "output_tokens",
    ],
    *[
        "experiments",
        "mfu",
        "prefill_mfu",
        "decode_mfu",
        "utilisation",
        "law",
        "unique_tokens",
        "proposed_params",
        "proposed_tokens",
    ],
    *["start_date", "deadline", "gpus_per_node", "service_months", "growth", "discount_rate"],
    *grouped(SOURCING, RISK),
)
# What a blank meant.
DEFAULTS = {"prefill_mfu": 0.40, "decode_mfu": 0.07, "gpus": 1024}
ESTIMATES = (
    "The efficiencies and the cluster size are carried as typed, so that they move nothing. This release can"
    " estimate them: clear mfu, prefill_mfu, decode_mfu or gpus to use its estimates."
)
_BASELINE = ("start", "days", "hours", "spend", "tokens", "other_spend", "contingency")
_MONTH = ("month", "gpu_hours", "train_cost", "tokens", "other_cost", "note")
_PORTFOLIO_INPUTS = ("currency", "budget", "contingency", "law", "prefill_mfu", "decode_mfu", "utilisation")
_SHARE = "share"
_PROJECT_TITLES = TITLES | {"Budget": "budget", "Or share, after contingency": _SHARE}
# What it came with, where that has changed.
_A100_MFU = 0.37
_MONTH_HEADER = "Last day of the month"
_EXAMPLE_NOTE, _EXAMPLE_HOURS = "Example: clear this row", 1785179.2170583


def _moved_on_actuals(old: OldRange, new: NewBook) -> str | None:
    """A whole column of the months is that column of the new table, however many months are entered."""
    if old.sheet != "Actuals" or old.area.left != old.area.right:
        return None
    layout = old.layout
    header = layout.header_of(old.area.top)
    titles = [column for column, line in layout.columns(header).items() if line.label]
    months = [row for row, line in layout.rows.items() if line.shape == INPUT and layout.header_of(row) == header]
    if not (months and old.area.top <= months[0] and months[-1] <= old.area.bottom and old.area.left in titles):
        return None
    labels = {name: spec.label for name, spec in ACTUAL_COLUMNS.items()} | {"note": "Note"}
    name = dict(zip(titles, _MONTH, strict=False)).get(old.area.left)
    return new.column("actuals_table", labels[name]) if name else None


def read_catalogue(values: Values) -> Catalogue:
    """A figure that it lacked, or has as it came and is now known better, is this release's."""
    note_edited_constants(values)
    records = []
    for record in chip_records(values):
        if record["name"] in CHIPS:
            if record["name"].startswith("A100") and record["mfu"] == _A100_MFU:
                del record["mfu"]
            record = {field: value for field, value in record.items() if value == value and value != ""}
        records.append(record)
    return Catalogue(chips_of(records), laws_of(values, "Constants"))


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


def plan_brief(
    values: Values, catalogue: Catalogue, options: Mapping[str, Any], scenarios: Named, quotes: Named | None
) -> Brief:
    saved = values.saved

    def inputs_with(changes: Mapping[str, Any]) -> dict[str, Any]:
        inputs = read_inputs(values, _PLAN_INPUTS, catalogue, changes)
        blanks = {**DEFAULTS, "mfu": usual_mfu(saved, inputs["gpu"])}
        inputs |= {name: value for name, value in blanks.items() if name not in changes and is_blank(inputs.get(name))}
        # No demand was a typed 0, which would now stand against a number of users.
        return {name: value for name, value in inputs.items() if not (name.endswith("put_tokens") and value == 0)}

    saved.remarks.append(ESTIMATES)
    months, has_example = _months(values)
    baseline = _baseline(values, has_example)
    if any("other_cost" in row for row in months):
        saved.remarks.append(
            "Other spend is under Other in the actuals: move any experiments or serving to its column."
        )
    if not (baseline or months):
        return read_brief(inputs_with(options), scenarios, quotes)
    try:
        approval = _approval(saved, read_brief(inputs_with({})), baseline)
        brief = read_brief(inputs_with(options), scenarios, quotes, months, approval)
        brief = replace(brief, actuals=_merged(saved, brief))
        plan_for(replace(brief, scenarios={}, quotes=None))
    except InputError as error:
        brief = read_brief(inputs_with(options), scenarios, quotes)
        saved.losses.append(f"The baseline and the actuals are kept only as notes. {error}")
        saved.notes += [("Actuals", ", ".join(f"{name} {value}" for name, value in row.items())) for row in months]
    return brief


def _months(values: Values) -> tuple[list[dict[str, Any]], bool]:
    """The user's own rows, and whether there were example rows too."""
    saved, found, has_example = values.saved, [], False
    rows = islice(saved.below("Actuals", _MONTH_HEADER), 1, None)
    for row in takewhile(lambda row: row[0].value != "3. Forecast", rows):
        cells = dict(zip(_MONTH, row, strict=False))
        # The row of units has no date, and words where the hours go.
        if row[1].value == "GPU-hours" or all(is_blank(cells[name].value) for name in _MONTH[:-1]):
            continue
        if cells["note"].value == _EXAMPLE_NOTE:
            has_example = True
        else:
            found.append({name: value for name, cell in cells.items() if (value := values.of(cell)) is not None})
        for name, cell in cells.items():
            saved.claim(cell, "" if cells["note"].value == _EXAMPLE_NOTE else f"actuals {name} {len(found)}")
    return found, has_example


def _merged(saved: Saved, brief: Brief) -> list[dict[str, Any]]:
    """A month could have several rows."""
    months: dict[float, dict[str, Any]] = {}
    for place, row in enumerate(brief.actuals):
        start = first_of_month(row["month"])
        if row in brief.actuals[:place]:
            saved.losses.append(f"The actuals had the same row twice for {month_text(start)}. It now counts once.")
        elif (month := months.setdefault(start, dict(row))) != row:
            month |= {name: month.get(name, 0) + row[name] for name in _MONTH[1:-1] if name in row}
            month["note"] = "; ".join(str(note) for note in (month["note"], row["note"]) if note)
    if len(months) < len(brief.actuals):
        saved.entries = {key: cell for key, cell in saved.entries.items() if not key.startswith("actuals")}
    return list(months.values())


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


def _approval(saved: Saved, brief: Brief, baseline: Mapping[str, float]) -> Approval | None:
    """A baseline has totals alone. They are spread over the months as the plan for its design spreads them."""
    if not baseline:
        saved.remarks.append("It has actuals but no baseline, so the plan is approved as it stands.")
        return plan_for(brief, approve=True).brief.approval
    a, tokens = brief.a, baseline["tokens"]
    params = baseline["hours"] / tokens / hours_a_token(a.gpu, a.mfu, a.context_length).at(1.0)
    saved.remarks.append(
        f"The baseline becomes the approval, for {short(params)} parameters on {short(tokens)} tokens. The size comes"
        f" from its hours at an efficiency of {PLAN_INPUTS['mfu'].show(a.mfu)}: if it was frozen at another, correct"
        " the size on the Approval sheet."
    )
    then = {"approved_params": params, "approved_tokens": tokens}
    if not math.isclose(price := baseline["spend"] / baseline["hours"], cast(float, a.price), rel_tol=1e-9):
        then["price"] = price
    approval = plan_for(Brief(Assumptions({**a.typed, **then})), approve=True).brief.approval
    assert approval
    budget, others = dict(approval.budget), [use for use in CASH_USES if use != "train_cost"]
    if planned := sum(budget[use].sum() for use in others):
        budget |= {use: (budget[use] * baseline["other_spend"] / planned).round(2) for use in others}
    else:
        budget["other_cost"] = np.where(np.arange(len(budget["other_cost"])), 0.0, baseline["other_spend"])
    total = baseline["spend"] + baseline["other_spend"]
    return Approval({**approval.figures, "total_cost": total, "budget_cash": total}, budget)


PLAN = Format(
    shipped("plan-1"),
    varying=("Workings", "Checks"),
    renamed={name: result_name(name) for name in RESULTS if name not in PLAN_INPUTS},
    moved=_moved_on_actuals,
    catalogue=read_catalogue,
    read=plan_brief,
    causes={DEADLINE: "the deadline, which now limits the design", APPROVAL: "the baseline and the actuals"},
)
PORTFOLIO = Format(
    shipped("portfolio-1"),
    varying=("Workings", "Checks"),
    renamed={"total_cost": "total_approved"},
    catalogue=read_catalogue,
    read=portfolio_requests,
    causes={"": "the cap, which now binds, or rows that format 1 miscounted"},
)
