"""The layouts of cloud exports, and how each gives amortised cost. A column is named by its letters alone."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd

from chinchilla_xl.core.errors import InputError

_PLAN_FEES = ("recurringcommitmentforbillingperiod", "amortizedupfrontcommitmentforbillingperiod")


class Cloud(NamedTuple):
    name: str
    # For each role, the columns that can have it, with the best first. `cost` is as billed.
    roles: Mapping[str, tuple[str, ...]]
    # The other columns of figures that `amortised` reads.
    figures: tuple[str, ...]
    # From rows whose columns are named by role or by figure.
    amortised: Callable[[pd.DataFrame], Any]
    # From rows added up by role, and the roles that the file has: whether they hold a prepayment that is not spread.
    is_prepaid: Callable[[pd.DataFrame, Collection[str]], bool] = lambda *_: False
    # A file is in this layout if it has a cost, a date, and one of these.
    marks: tuple[str, ...] = ()
    # The order of its dates, if it writes them with strokes.
    dates: str | None = None
    # Whether each row is for one day.
    is_daily: bool = False


def letters(title: str) -> str:
    """lineItem/UnblendedCost and line_item_unblended_cost are the same column."""
    return re.sub(r"[^a-z0-9]", "", title.lower())


def _best(rows: pd.DataFrame, *names: str) -> Any:
    """For each row, the first of these columns that has a figure."""
    first, *rest = (rows[name].astype(float) for name in names if name in rows)
    for column in rest:
        first = first.fillna(column)
    return first


def _matching(rows: pd.DataFrame, role: str, pattern: str) -> Any:
    if role not in rows:
        return pd.Series(False, rows.index)
    return rows[role].isin([cell for cell in rows[role].dropna().unique() if re.search(pattern, letters(str(cell)))])


def _are(rows: pd.DataFrame, role: str, *values: str) -> Any:
    return _matching(rows, role, f"^({'|'.join(values)})$")


def _aws_figure(rows: pd.DataFrame, group: str, name: str) -> Any:
    """Net of negotiated discounts, where the export has that."""
    if group + name not in rows and f"{group}net{name}" not in rows:
        raise InputError(
            f"The export has commitments, but no column {group}/{name} to spread them: export every column."
        )
    return _best(rows, f"{group}net{name}", group + name)


def _unused_commitment(rows: pd.DataFrame) -> Any:
    """A Savings Plan's has no net column, so it takes the discount that the plan's fees show."""
    total, used = (_aws_figure(rows, "savingsplan", name) for name in ("totalcommitmenttodate", "usedcommitment"))
    fees = [name for name in _PLAN_FEES if f"savingsplan{name}" in rows]
    gross = sum((rows[f"savingsplan{name}"].fillna(0) for name in fees), 0 * total)
    net = sum((_aws_figure(rows, "savingsplan", name).fillna(0) for name in fees), 0 * total)
    return (total - used) * (net / gross).where(gross > 0, 1)


def _aws_amortised(rows: pd.DataFrame) -> Any:
    """Used commitments cost their effective rate, and their fees count only for what went unused."""
    cost = _best(rows, "lineitemnetunblendedcost", "cost")
    if "lineitemnetunblendedcost" in rows and rows["lineitemnetunblendedcost"].notna().any():
        # The net costs have these discounts in them already.
        is_discount = _matching(rows, "kind", "discount$")
        cost = cost.mask(is_discount & rows["lineitemnetunblendedcost"].isna(), 0)
    by_kind: dict[str, Callable[[], Any]] = {
        "savingsplancoveredusage": lambda: _aws_figure(rows, "savingsplan", "savingsplaneffectivecost"),
        "savingsplanrecurringfee": lambda: _unused_commitment(rows),
        "savingsplannegation": lambda: 0,
        "savingsplanupfrontfee": lambda: 0,
        "discountedusage": lambda: _aws_figure(rows, "reservation", "effectivecost"),
        "rifee": lambda: (
            _aws_figure(rows, "reservation", "unusedamortizedupfrontfeeforbillingperiod").fillna(0)
            + _aws_figure(rows, "reservation", "unusedrecurringfee")
        ),
    }
    for kind, amortised in by_kind.items():
        if (is_kind := _are(rows, "kind", kind)).any():
            cost = cost.mask(is_kind, amortised())
    # The columns for reservations are not known to spread the fee for a Capacity Block or a Dedicated Host.
    is_spread = _matching(rows, "commitment", ".") & ~_matching(rows, "commitment", "(capacity|host)reservation")
    return cost.mask(_are(rows, "kind", "fee") & is_spread, 0)


def _aws_is_prepaid(rows: pd.DataFrame, _: Collection[str]) -> bool:
    is_purchase = _are(rows, "purchase", "purchase") | _matching(rows, "commitment", ".")
    return bool(rows["amount"][is_purchase & _are(rows, "kind", "fee")].any())


def _azure_is_prepaid(rows: pd.DataFrame, roles: Collection[str]) -> bool:
    """Its export of actual cost has a reservation's purchase, and then its use for nothing."""
    is_committed, is_purchase = _are(rows, "commitment", "reservation", "savingsplan"), _are(rows, "kind", "purchase")
    if "commitment" not in roles:
        return bool(rows["amount"][is_purchase].any())
    return bool(
        rows["amount"][is_committed & is_purchase].any()
        or (is_committed.any() and not rows["amount"][is_committed].any())
    )


@lru_cache(maxsize=4096)
def _credits(text: str) -> float:
    """A query may have added them up already."""
    try:
        found = json.loads(text)
        return sum(float(credit["amount"]) for credit in found) if isinstance(found, list) else float(found)
    except (ValueError, KeyError, TypeError):
        raise InputError(f"The credits {text[:60]} are not a list of credits with amounts.") from None


def _google_amortised(rows: pd.DataFrame) -> Any:
    """Its commitments are billed as they are used. Credits are negative."""
    if "credits" not in rows:
        return rows["cost"]
    credits = rows["credits"].map(lambda cell: _credits(str(cell)), na_action="ignore")
    return rows["cost"] + credits.astype(float).fillna(0)


def _aws_figures(group: str, *names: str) -> Iterable[str]:
    return (f"{group}{net}{name}" for name in names for net in ("", "net"))


CLOUDS = (
    Cloud(
        "FOCUS",
        {
            "cost": ("billedcost", "effectivecost"),
            "start": ("chargeperiodstart",),
            "end": ("chargeperiodend",),
            "billed": ("billingperiodstart",),
            "currency": ("billingcurrency",),
            "kind": ("chargecategory", "chargetype"),
            "correction": ("chargeclass",),
            "account": ("billingaccountid",),
            "tags": ("tags",),
        },
        ("effectivecost",),
        lambda rows: _best(rows, "effectivecost", "cost"),
        lambda rows, roles: "effectivecost" not in roles and bool(rows["amount"][_are(rows, "kind", "purchase")].any()),
    ),
    Cloud(
        "AWS",
        {
            "cost": ("lineitemunblendedcost",),
            "start": ("lineitemusagestartdate",),
            "end": ("lineitemusageenddate",),
            "billed": ("billbillingperiodstartdate",),
            "currency": ("lineitemcurrencycode",),
            "kind": ("lineitemlineitemtype",),
            "commitment": ("reservationreservationarn",),
            "purchase": ("billbilltype",),
            "account": ("billpayeraccountid",),
            "tags": ("resourcetags", "tags"),
        },
        (
            "lineitemnetunblendedcost",
            *_aws_figures("savingsplan", "savingsplaneffectivecost", *_PLAN_FEES),
            *("savingsplantotalcommitmenttodate", "savingsplanusedcommitment"),
            *_aws_figures(
                "reservation", "effectivecost", "unusedamortizedupfrontfeeforbillingperiod", "unusedrecurringfee"
            ),
        ),
        _aws_amortised,
        _aws_is_prepaid,
    ),
    Cloud(
        "Azure",
        {
            "cost": ("costinbillingcurrency", "pretaxcost", "cost"),
            "start": ("date", "usagedate", "usagedatetime"),
            "billed": ("billingperiodstartdate",),
            "currency": ("billingcurrencycode", "billingcurrency", "currency"),
            "kind": ("chargetype",),
            "commitment": ("pricingmodel",),
            "account": ("billingaccountid",),
            "tags": ("tags",),
        },
        ("costinusd", "costusd"),
        lambda rows: rows["cost"],
        _azure_is_prepaid,
        marks=("costinbillingcurrency", "pretaxcost", "costusd", "metercategory", "meterid"),
        dates="mdy",
        is_daily=True,
    ),
    Cloud(
        "Google",
        {
            "cost": ("cost",),
            "start": ("usagestarttime",),
            "end": ("usageendtime",),
            "billed": ("invoicemonth",),
            "currency": ("currency",),
            "credits": ("credits", "creditsamount", "creditamount", "totalcredits", "creditstotal"),
            "account": ("billingaccountid",),
            "tags": ("labels",),
        },
        (),
        _google_amortised,
        marks=("usagestarttime",),
    ),
)


def cloud_of(titles: Iterable[str]) -> Cloud | None:
    found = set(map(letters, titles))
    for cloud in CLOUDS:
        needs = cloud.roles["cost"], (*cloud.roles["start"], *cloud.roles["billed"]), cloud.marks or found
        if all(found.intersection(names) for names in needs):
            return cloud
    return None
