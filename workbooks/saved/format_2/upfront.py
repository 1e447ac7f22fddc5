"""The actuals were cash, with any up-front payment in them. The journal takes each month's share of it instead."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.close.entries import JOURNAL_LINES, Entry
from chinchilla_xl.core.finance.lines import LINES
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.dates import first_of_month
from chinchilla_xl.core.tracing.display import Text, month_text
from chinchilla_xl.workbooks.saved.format_2.actuals import CASH_USES, COMPUTE_USES

# The source of the entries that spread it. A note would pass for the user's word that the month is sound.
SPREAD = "Upgrade: up-front payment spread"
# A month's first day, and a line of the journal.
_Place = tuple[float, str]
_Amounts = Mapping[_Place, float]


def _by_place(budget: Mapping[float, Mapping[str, float]], typed: _Amounts) -> dict[_Place, float]:
    """A line that has no entry is in Not split. With nothing there either, it is accrued, and is left out."""
    found = dict.fromkeys(typed, 0.0)
    for month, lines in budget.items():
        for line in LINES:
            if (place := (month, line if (month, line) in typed else "not_split")) in typed:
                found[place] += lines[line]
    return found


def _taken_out(payment: float, due: float, typed: _Amounts, running: _Amounts) -> _Amounts:
    """How much of the payment each amount holds. `running` is the budget without it.

    It is in a month that is over that budget by about as much, or else under Other in the month that it was due.
    """
    over, usual = {place: typed[place] - running[place] for place in typed}, (due, "not_split")
    months = {month: [place for place in typed if place[0] == month] for month, _ in typed}
    misses = {month: abs(sum(map(over.__getitem__, places)) - payment) for month, places in months.items()}
    totals = {month: sum(map(typed.__getitem__, places)) for month, places in months.items()}
    likely = [month for month in months if misses[month] < payment / 2 and totals[month] + HALF_CENT >= payment]
    large = [place for place in typed if typed[place] + HALF_CENT >= payment]
    if usual in large and (due in likely or not likely):
        return {usual: payment}
    if not likely:
        return {}
    month = min(likely, key=misses.__getitem__)
    if (most := max(months[month], key=over.__getitem__)) in large:
        return {most: payment}
    # It was divided among the uses.
    return {place: payment * typed[place] / totals[month] for place in months[month]}


def _as_used(shares: _Amounts, typed: _Amounts) -> Iterator[tuple[_Place, float]]:
    """The uses of the GPUs divide their month's share as they did its cash, whatever was planned."""
    for place, share in shares.items():
        uses = [at for at in typed if at[0] == place[0] and at[1] in COMPUTE_USES]
        if place in uses and (cash := sum(max(typed[at], 0) for at in uses)):
            share = sum(shares[at] for at in uses) * max(typed[place], 0) / cash
        yield place, share


def spread(entries: Iterable[Entry], approval: Approval, in_cash: Approval) -> list[Entry]:
    """The entries that turn cash into cost. `in_cash` is the same plan with nothing paid up front."""
    typed: dict[_Place, float] = defaultdict(float)
    for entry in (entry for entry in entries if entry.line in CASH_USES):
        typed[first_of_month(entry.month), entry.line] += entry.amount
    cost, running = (_by_place(each.budget(), typed) for each in (approval, in_cash))
    amounts = []
    for due, payment in zip(approval.months["month"], approval.months["prepaid"], strict=True):
        for place, amount in _taken_out(payment, due, typed, running).items() if payment else ():
            amounts.append((place, -amount))
            typed[place] -= amount
    amounts += _as_used({place: cost[place] - running[place] for place in typed}, typed)
    found = (Entry(*place, round(float(amount), 2), SPREAD) for place, amount in amounts)
    return [entry for entry in found if entry.amount]


def told(entries: Sequence[Entry], payment: Text) -> Iterator[str]:
    """What `spread` did."""
    if not entries:
        return
    yield (
        f"The {payment} that was paid up front is now a cost month by month. Your amounts are as you typed them,"
        f" and new entries from '{SPREAD}' add {sum(max(each.amount, 0) for each in entries):,.2f} for those months."
    )
    if not (taken := [entry for entry in entries if entry.amount < 0]):
        yield "None of your amounts seems to hold the payment itself, so nothing is taken out."
    for entry in taken:
        line, month = JOURNAL_LINES[entry.line], month_text(entry.month)
        yield f"Another takes {-entry.amount:,.2f} of the payment out of {line} in {month}."
