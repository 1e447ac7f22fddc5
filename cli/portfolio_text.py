"""A portfolio as the command prints it."""

from __future__ import annotations

import textwrap
from typing import Any

from chinchilla_xl.cli.options import aligned
from chinchilla_xl.core.close.history import NO_CHANGE
from chinchilla_xl.core.portfolios.forecast import POSITION_LABELS
from chinchilla_xl.core.portfolios.notices import COMPANY, NO_REQUEST, PREPAID
from chinchilla_xl.core.portfolios.pooling import SPEND_LABELS
from chinchilla_xl.core.portfolios.whole import Portfolio
from chinchilla_xl.core.tracing.display import Text, currency_sign, money, short, signed_money

_WIDTH = 110
_COSTS = ("charges", "idle_cost", "price_difference", "total_cost", "cash")


def _amount(amount: float, sign: Text) -> str:
    return str(signed_money(round(amount, 2), sign)) if abs(amount) >= NO_CHANGE else "-"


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
    life, period = found["plan"]["whole_life"], found["plan"]["budget_period"]
    columns = {"Whole life": life}
    if found["budget_end"]:
        columns = {"Budget period": period, "After it": {name: life[name] - period[name] for name in _COSTS}} | columns
    rows = [
        (getattr(SPEND_LABELS, name), *(_amount(each[name], sign) for each in columns.values()))
        for name in (_COSTS if found["contracts"] else ("total_cost",))
    ]
    return aligned([("", *columns), *rows])


def _spend(found: dict[str, Any], sign: Text) -> str:
    """A column is left out if it is empty."""
    rows: list[dict[str, Any]] = [
        *found["projects"],
        found["no_request"] | {"name": NO_REQUEST, "approved": found["budget"] - found["approved"]},
        *([{"name": PREPAID, "left": -found["prepaid"]}] if found["prepaid"] else []),
        found | {"name": COMPANY, "approved": found["budget"]},
    ]
    titles = {"approved": "Approved"} | POSITION_LABELS._asdict()
    names = tuple(name for name in titles if any(abs(row.get(name, 0)) >= NO_CHANGE for row in rows))
    lines = [
        (
            row["name"],
            *_amounts(row, names, sign),
            short(hours) if (hours := row.get("share_of_idle_hours", 0)) > 1 else "-",
        )
        for row in rows
    ]
    return aligned([("", *map(titles.get, names), "Idle hours"), *lines])


def portfolio_in_words(made: Portfolio) -> str:
    found, sign = made.as_dict(), currency_sign(made.currency)
    held = f", after {money(found['budget'] - found['available'], sign)} of contingency" if found["contingency"] else ""
    stands = "\n".join(textwrap.fill(text, _WIDTH) for text in (made.position, made.news) if text)
    as_planned = ", as planned" if found["closed_through_date"] else ""
    sections = {
        stands: _spend(found, sign) if found["closed_through_date"] else "",
        f"The split of {money(found['available'], sign)}{held}": _split(found, sign),
        f"What the company pays{as_planned}": _cost(found, sign),
        f"Cash by fiscal quarter{as_planned}": aligned(
            [(row["label"], _amount(row["cash"], sign)) for row in found["quarters"]]
        ),
        "Alerts": "\n".join(f"  - {alert}" for alert in found["alerts"]),
    }
    return "\n\n".join(f"{title}\n{body}" for title, body in sections.items() if body)
