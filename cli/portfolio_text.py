"""A portfolio as the command prints it."""

from __future__ import annotations

from typing import Any

from chinchilla_xl.cli.options import aligned
from chinchilla_xl.core.portfolios.pooling import SPEND_LABELS
from chinchilla_xl.core.portfolios.whole import Portfolio
from chinchilla_xl.core.portfolios.wording import NO_REQUEST, NOT_RECOVERED, position
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.display import Text, currency_sign, money, short, signed_money

_COSTS = ("charges", "idle_cost", "price_difference", "total_cost", "cash")
_POSITION = ("approved", "spent", "forecast", "left")


def _amount(amount: float, sign: Text) -> str:
    return str(signed_money(round(amount, 2), sign)) if abs(amount) > HALF_CENT else "-"


def _amounts(row: dict[str, Any], names: tuple[str, ...], sign: Text) -> list[str]:
    return [_amount(row.get(name, 0.0), sign) for name in names]


def _split(found: dict[str, Any], sign: Text) -> str:
    names, projects = ("asked", "approved", "cut"), found["projects"]
    rows = [
        (row["name"], f"{row['priority']:.0f}" if row["priority"] else "", *_amounts(row, names, sign))
        for row in projects
    ]
    header, total = ("", "Priority", "Asked", "Approved", "Cut"), ("Total", "", *_amounts(found, names, sign))
    lines, words = (
        aligned([header, *rows, total]).splitlines(),
        ["What it buys", *(row["buys"] for row in projects), ""],
    )
    width = max(map(len, lines))
    return "\n".join(f"{line:<{width}}  {text}".rstrip() for line, text in zip(lines, words, strict=True))


def _cost(found: dict[str, Any], sign: Text) -> str:
    """Without contracts or a budget period, it is what the teams are approved."""
    if not (found["contracts"] or found["budget_end"]):
        return ""
    life, period = found, found["budget_period"]
    columns = {"Whole life": life}
    if found["budget_end"]:
        columns = {"Budget period": period, "After it": {name: life[name] - period[name] for name in _COSTS}} | columns
    rows = [
        (getattr(SPEND_LABELS, name), *(_amount(each[name], sign) for each in columns.values()))
        for name in (_COSTS if found["contracts"] else ("total_cost",))
    ]
    return aligned([("", *columns), *rows])


def _spend(found: dict[str, Any], sign: Text) -> str:
    rows = [
        (
            row["name"],
            *_amounts(row, _POSITION, sign),
            short(hours) if (hours := row["share_of_idle_hours"]) > 1 else "-",
        )
        for row in found["projects"]
    ]
    stray, coming = found["spent_by_no_request"], found["unrecovered_to_come"]
    others = {
        NO_REQUEST: {"spent": stray, "forecast": stray, "left": -stray},
        NOT_RECOVERED: {"forecast": coming, "left": -coming},
        "The company": found,
    }
    rows += [(label, *_amounts(row, _POSITION, sign), "") for label, row in others.items()]
    return aligned([("", "Approved", "Spent", "Forecast", "Left", "Idle hours"), *rows])


def portfolio_in_words(made: Portfolio) -> str:
    found, sign, outlook = made.as_dict(), currency_sign(made.currency), made.forecast
    held = f", after {money(found['budget'] - found['available'], sign)} of contingency" if found["contingency"] else ""
    stands = position(outlook.closing.open_from, found["spent"], found["forecast"], found["budget"], sign)
    sections = {
        str(stands): _spend(found, sign) if found["closed_through_date"] else "",
        f"The split of {money(found['available'], sign)}{held}": _split(found, sign),
        "What the company pays": _cost(found, sign),
        "Cash by fiscal quarter": aligned([(row["label"], _amount(row["cash"], sign)) for row in found["quarters"]]),
        "Alerts": "\n".join(f"  - {alert}" for alert in found["alerts"]),
    }
    return "\n\n".join(f"{title}\n{body}" for title, body in sections.items() if body)
