"""A cloud export as a bill: amortised cost, by month of use."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from chinchilla_xl.core.errors import InputError, listed, quoted
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, day_of
from chinchilla_xl.workbooks.bills.bill import Bill, charges_of, in_money
from chinchilla_xl.workbooks.bills.clouds import Cloud, letters
from chinchilla_xl.workbooks.bills.labels import Labels
from chinchilla_xl.workbooks.bills.moments import moment, month_of
from chinchilla_xl.workbooks.bills.pieces import Export, pieces
from chinchilla_xl.workbooks.bills.repeats import Repeats
from chinchilla_xl.workbooks.tables.choices import Choices, among, title_among
from chinchilla_xl.workbooks.tables.dates import order_questions, order_shown
from chinchilla_xl.workbooks.tables.questions import Question

# The roles that --column can give to another column.
_NAMED_ROLES = {"amount": "cost", "month": "start", "currency": "currency"}
# Google's months run on Pacific time, and its times are UTC.
_PACIFIC = 8 / HOURS_A_DAY
_WIDEST_ZONE = 14 / HOURS_A_DAY
_PREPAID = (
    "The export has a prepayment, and no amortised cost to spread it over its use."
    " Export the amortised cost instead, or say what becomes of each kind of charge."
)


def _roles(export: Export, cloud: Cloud, choices: Choices) -> dict[str, str]:
    """The title of each column that is read, by its role or by the name of its figure."""
    titles = {letters(title): title for title in export.titles}
    names = {**cloud.roles, **{figure: (figure,) for figure in cloud.figures if "amount" not in choices.columns}}
    roles = {role: title for role, each in names.items() if (title := next(filter(None, map(titles.get, each)), None))}
    for name, header in choices.columns.items():
        if name not in _NAMED_ROLES:
            raise InputError(
                f"For a cloud export, --column takes {listed(_NAMED_ROLES, 'or')}, and not {quoted(name)}."
            )
        roles[_NAMED_ROLES[name]] = title_among(export.titles, header) or header
    roles.setdefault("start", roles.get("billed", ""))
    if roles["start"] == roles.get("billed"):
        roles.pop("end", None)
    return roles


def _in_dollars(rows: pd.DataFrame, dollars: pd.Series[float]) -> pd.DataFrame:
    """The provider's own conversion needs no rate. Where it has made none, it writes a blank or 0."""
    is_converted = dollars.notna() & ((dollars != 0) | (rows["cost"].abs() < 1))
    amounts = dollars.where(is_converted, rows["amount"])
    billed_in = rows["currency"].astype(object) if "currency" in rows else ""
    return rows.assign(amount=amounts, cost=amounts, currency=np.where(is_converted, "USD", billed_in))


def added_up(
    export: Export, cloud: Cloud, choices: Choices, named: Collection[tuple[str, str]], currency: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `amount`, `cost` and `count` of rows that are alike in every other role, and their labels."""
    roles = _roles(export, cloud, choices)
    labels, repeats = Labels(export.titles, roles.get("tags"), named), Repeats(export.titles)
    figures = {role: title for role, title in roles.items() if role == "cost" or role in cloud.figures}
    texts = {role: title for role, title in roles.items() if role not in figures and role != "tags"}
    needed = [role for role in ("amount", "start", "currency") if role in ("amount", *roles)]
    dollars = [role for role in ("costinusd", "costusd") if role in roles and currency == "USD"]
    found = []
    for piece in pieces(export, texts.values(), labels.read, repeats.read, {*figures.values()}, choices.decimal):
        piece = piece[~among(piece.index.to_numpy(), choices.ignored)] if choices.ignored else piece
        by_role = {role: piece[title] for role, title in (texts | figures).items()}
        rows = pd.DataFrame(by_role | labels.of_piece(piece) | {"repeat": repeats.of_piece(piece)}, copy=False)
        rows["amount"] = rows["cost"] if "amount" in choices.columns else cloud.amortised(rows)
        rows = _in_dollars(rows, rows[dollars[0]]) if dollars else rows
        if (gaps := rows[needed].isna().any(axis=1) | np.isinf(rows["amount"])).any():
            if (gaps := gaps & piece.notna().any(axis=1)).any():
                raise InputError(
                    f"Row {gaps.idxmax()} of {export.path} lacks its cost, date or currency: is the file whole?"
                )
            rows = rows.dropna(subset=needed)
        keys = [name for name in rows.columns if name not in (*figures, "amount", "credits")]
        alike = rows.groupby(keys, observed=True, dropna=False, sort=False)
        found.append(alike[["amount", "cost"]].sum().assign(count=alike.size()).reset_index())
    sums = pd.concat(found, ignore_index=True) if found else pd.DataFrame(columns=[*texts, "amount", "cost", "count"])
    words = [name for name in sums.columns if name not in ("amount", "cost", "count")]
    sums[words] = sums[words].astype(object).fillna("").map(lambda cell: str(cell).strip())
    return sums, labels.of_sums(sums) if len(sums) else pd.DataFrame()


def _order(sums: pd.DataFrame, cloud: Cloud, choices: Choices) -> tuple[str | None, list[Question]]:
    """A billing period starts on the first, which settles 2/1/27."""
    cells = [cell for role in ("start", "end", "billed") if role in sums for cell in sums[role].unique()]
    order = choices.dates or order_shown(cells)
    if not order and "billed" in sums and order_questions(cells):
        periods = [cell for cell in sums["billed"].unique() if cell]
        fitting = [each for each in ("dmy", "mdy") if all(day_of(moment(cell, each)) == 1 for cell in periods)]
        order = fitting[0] if len(fitting) == 1 else None
    order = order or cloud.dates
    return order, [] if order else order_questions(cells)


def with_months(sums: pd.DataFrame, cloud: Cloud, choices: Choices) -> tuple[pd.DataFrame, list[Question]]:
    """Its dates become days, and it gains `month`, `billed_late` and `is_usage`."""
    order, questions = _order(sums, cloud, choices)
    start, end, billed = (
        sums[role].map({cell: moment(cell, order) for cell in sums[role].unique()}).astype(float)
        if role in sums
        else pd.Series(np.nan, sums.index)
        for role in ("start", "end", "billed")
    )
    # A billing period starts at midnight by the provider's clock, whichever zone the times are written in.
    zone = billed - month_of(billed + _WIDEST_ZONE)
    zone = zone.where(zone.abs() <= _WIDEST_ZONE, 0)
    start, end, billed = ((times - zone).round(6) for times in (start, end, billed))
    month = np.where(month_of(start - _PACIFIC) == billed, billed, month_of(start))
    billed_month = month_of(billed.fillna(start))
    is_late = (month < billed_month) | (sums.get("correction", pd.Series("", sums.index)).str.lower() == "correction")
    # With no end, a row is for its day, unless the month has only one date and so is a summary.
    is_summary = (start.groupby(month).transform("nunique") == 1) & (np.floor(start) == month) & (not cloud.is_daily)
    end = end.fillna(pd.Series(np.where(is_summary, month_of(month, 1), np.floor(start) + 1), sums.index))
    is_usage = sums.get("kind", pd.Series("usage", sums.index)).str.lower().str.endswith("usage")
    dated = sums.assign(
        start=start, end=end, month=month, billed_late=np.where(is_late, billed_month, 0.0), is_usage=is_usage
    )
    return dated, questions


def export_bill(
    export: Export, cloud: Cloud, choices: Choices, named: Sequence[tuple[str, str]], source: str, currency: str
) -> tuple[Bill, pd.DataFrame]:
    """The bill, and its rows with their times, which show what it covers."""
    roles = _roles(export, cloud, choices)
    sums, labels = added_up(export, cloud, choices, named, currency)
    rows, questions = with_months(sums, cloud, choices) if len(sums) else (sums.assign(month=0.0, billed_late=0.0), [])
    charges = charges_of(
        source=source,
        issuer=rows.get("account", ""),
        **{name: rows[name] for name in ("month", "amount", "currency", "billed_late", "count") if name in rows},
    )
    bill = Bill(cloud.name, choices, charges, labels, is_export=True, questions=questions)
    kind = "purchase" if "purchase" in roles else "kind"
    if kind in roles and len(rows) and "amount" not in choices.columns and cloud.is_prepaid(rows, roles):
        bill.labels[roles[kind]], bill.doubted[roles[kind]] = rows[kind], _PREPAID
    bill.charges["as_billed"] = rows["cost"]
    return bill, rows


def how_it_was_read(bill: Bill) -> str:
    taken, billed = in_money(bill.charges), in_money(bill.charges.assign(amount=bill.charges["as_billed"]))
    columns = bill.choices.columns
    what = f"{columns.get('amount', 'amortised cost')} by {columns.get('month', 'month of use')}"
    return f"Read as an export of {bill.layout}: {what}." + (
        f" It comes to {taken}, from {billed} before amortisation and credits." if taken != billed else ""
    )
