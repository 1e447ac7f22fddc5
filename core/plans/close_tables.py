"""An approved plan's forecast, variances, journal and history, as rows of plain values."""

from __future__ import annotations

from chinchilla_xl.core.close.approval import BUDGET_LINES
from chinchilla_xl.core.close.entries import Entry
from chinchilla_xl.core.close.history import Change
from chinchilla_xl.core.close.months import ClosedMonths
from chinchilla_xl.core.close.records import CLOSE_INPUTS, MONTH, Records
from chinchilla_xl.core.close.review import Review
from chinchilla_xl.core.plans.rows import Row, plain_row
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.display import month_text


def _entry_row(entry: Entry) -> Row:
    """Only a portfolio's entries have a request."""
    row = entry._asdict() | {"month": MONTH.plain(entry.month)}
    return {field: value for field, value in row.items() if field != "request"}


def _closed_places(months: ClosedMonths) -> range:
    return range(int(months.is_closed.sum()))


def _variance_rows(months: ClosedMonths) -> list[Row]:
    pairs = {"total_cost": (months.budget_cost, months.cost)}
    pairs |= {line: (months.budget[line], months.closed.figures[line]) for line in BUDGET_LINES}
    rows = []
    for place in _closed_places(months):
        figures = {"start": months.calendar.month[place]}
        for name, (budget, actual) in pairs.items():
            figures |= {f"{name}_budget": budget[place], name: actual[place]}
            figures[f"{name}_variance"] = actual[place] - budget[place]
        rows.append({"label": month_text(figures["start"].item()), **plain_row(figures)})
    return rows


def _accrual_rows(months: ClosedMonths) -> list[Row]:
    return [
        {"month": MONTH.plain(months.calendar.month[place].item()), "line": line, "amount": amount}
        for place in _closed_places(months)
        for line, unentered in months.unentered.items()
        if abs(amount := (unentered * months.accrues)[place].item()) > HALF_CENT
    ]


def _change_row(change: Change) -> Row | None:
    if not change.exists:
        return None
    moves = {"launch_days" if name == "launch_date" else name: move for name, move in change.moves.items()}
    return plain_row({"as_of_date": change.as_of_date, **moves}) | {
        "bridge": plain_row(change.causes) if change.has_causes else None
    }


def forecast_tables(records: Records, months: ClosedMonths, review: Review) -> Row:
    found = review.forecast
    return {
        **{name: spec.plain(getattr(records, name)) for name, spec in CLOSE_INPUTS.items()},
        **plain_row(found.figures),
        "bridge": plain_row(found.bridge),
        "since_last": _change_row(review.change),
        "uses": [{"name": line, **plain_row(use._asdict())} for line, use in found.uses.items()],
        "actuals": _variance_rows(months),
        "accruals": _accrual_rows(months),
        "journal": [_entry_row(entry) for entry in records.journal],
        "history": [plain_row(row) for row in records.history],
    }
