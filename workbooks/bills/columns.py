"""Which columns of a plain bill are its date and its figures, and which of the others are harmless."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from chinchilla_xl.core.close.entries import JOURNAL_LINES
from chinchilla_xl.core.errors import InputError, listed, nearest
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.inputs.definition import Input, named
from chinchilla_xl.core.inputs.parsing import TYPED
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.bills.books import MONEY_LINES, PROGRESS_LINES
from chinchilla_xl.workbooks.tables.assembly import make_table
from chinchilla_xl.workbooks.tables.choices import Choices, row_range, title_among
from chinchilla_xl.workbooks.tables.files import month_in_header
from chinchilla_xl.workbooks.tables.headers import FREE_TEXT, NAME, Schema, in_words, read_heading
from chinchilla_xl.workbooks.tables.questions import Blank, Question, Unanswered, answer
from chinchilla_xl.workbooks.tables.table import Grid, Table

MONEY = Input("Amount", Unit.MONEY, "", -1e15, 1e15, name="amount")
# In the order of preference: when the cost was incurred, and then when it was booked or invoiced.
_DATES = (
    *("month", "service period", "service month", "service date", "service start date", "usage month", "usage date"),
    *("usage start date", "usage start time", "start time iso", "start time", "period start", "billing period"),
    *("period from", "service start", "service from", "service period start", "service period from", "usage start"),
    *("billing month", "billing period start", "date", "transaction date", "posting date", "gl date"),
    *("invoice date", "bill date", "document date", "period", "start date", "day", "datum", "buchungsdatum"),
    *("belegdatum", "rechnungsdatum", "monat"),
)
_AMOUNTS = (
    *("cost", "spend", "cash", "billed", "billed cost", "invoice amount", "actual", "actuals", "amount value"),
    *("net amount", "charge", "charges", "betrag", "montant"),
    # So that the header row of a cloud export is found too, however it was saved.
    *("effective cost", "line item unblended cost", "cost in billing currency", "pre tax cost"),
)
_INPUTS = named(
    month=Input("Month", Unit.TEXT, "", aliases=_DATES),
    amount=replace(MONEY, aliases=_AMOUNTS),
    debit=replace(MONEY, label="Debit", aliases=("debits", "debit amount", "dr", "soll")),
    credit=replace(MONEY, label="Credit", aliases=("credits", "credit amount", "cr", "haben")),
    total=replace(MONEY, label="Total", aliases=("invoice total", "line total")),
    currency=PLAN_INPUTS["currency"],
    **{line: replace(MONEY, label=JOURNAL_LINES[line]) for line in MONEY_LINES},
    gpu_hours=Input(JOURNAL_LINES["gpu_hours"], Unit.NUMBER, "", 0, 1e12),
    tokens=replace(PLAN_INPUTS["input_tokens"], label=JOURNAL_LINES["tokens"], aliases=(), default=None, follows=None),
)
_INPUTS["not_split"] = replace(_INPUTS["not_split"], aliases=("other",))
# For finding the header row. A bill's Tokens are seldom those of our training run.
BILLS = Schema(_INPUTS, ("amount",), by_label=PROGRESS_LINES, has_months_across=True)

_DOCUMENT = r"(vendor |supplier )?(invoice|inv|bill|document|doc|voucher|reference|ref|beleg|rechnung)"
# Headers, as `in_words` gives them.
INVOICE = re.compile(rf"{_DOCUMENT}( (no|nr|num|number|id|ref))?|num|(beleg|rechnungs)(nr|nummer)")
CURRENCY = re.compile(r"(\w+ )*(currency|ccy|curr|währung|waehrung|devise)( code)?")
VENDOR = re.compile(r"(vendor|supplier|payee|provider|merchant|lieferant)( name| id| no| number)?")
END_DATE = re.compile(r"(\w+ )*(end|to|until)( date| time| time iso)?")
_HARMLESS = re.compile(
    rf"{FREE_TEXT.pattern}|{INVOICE.pattern}|(line )?item|particulars|beschreibung|buchungstext"
    rf"|{VENDOR.pattern}|name|id|no|(po|order) (no|number)"
    r"|(usage )?(quantity|qty)( unit)?|(\w+ )*(tokens|hours|requests)|unit (price|cost)|rate|price|(running )?balance"
)
_DATED = re.compile(r"(\w+ )*(date|time|period|month)( \w+)*|due|created( at| on)?|paid (on|at)")
_SUMS = re.compile(r"(grand )?total|sum|(fy ?\d* )?total( \w+)?|ytd|fy ?\d+|q[1-4]( \w+)?")


def _by_input(titles: Sequence[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for title in titles:
        if heading := read_heading(title, BILLS):
            found.setdefault(heading.name, []).append(title)
    return found


def months_across(titles: Sequence[str]) -> list[str]:
    return [title for title in titles if month_in_header(title)]


def _figure_columns(found: Mapping[str, list[str]], across: list[str]) -> dict[str, str]:
    """Where the user has not named the amount."""
    lines = {line: found[line][0] for line in MONEY_LINES if line in found}
    if across and "amount" not in found:
        if len(set(map(month_in_header, across))) < len(across):
            raise InputError("A month heads several columns, so they cannot all be actuals: keep one for each month.")
        return {"amount": across[0]} | {title: title for title in across[1:]}
    if "debit" in found and "credit" in found:
        return {"amount": _only(found["debit"]), "credit": found["credit"][0]}
    if lines.keys() - {"paid"} and "amount" not in found:
        return {line: _only(found[line], line) for line in lines}
    amounts = next((found[name] for name in ("amount", "debit", "total", "paid") if name in found), None)
    return {"amount": _only(amounts)} if amounts else {}


def _only(titles: list[str], name: str = "amount") -> str:
    if len(titles) > 1:
        answers = [answer("takes that one", "column", name, title) for title in titles]
        raise Unanswered(Question(f"Columns {listed(titles)} could each be the {name}.", answers))
    return titles[0]


def check_names(names: Iterable[str]) -> None:
    if unknown := [name for name in names if name not in _INPUTS]:
        raise InputError(f"{unknown[0]} is not a column of a bill; the nearest is {nearest(unknown[0], _INPUTS)}.")


def _chosen(titles: Sequence[str], stated: Mapping[str, str], explained: Collection[str]) -> dict[str, str]:
    """The header of the month, the amount, the credits, each line, and each month across the top."""
    check_names(stated)
    named_titles = {name: title_among(titles, header) or header for name, header in stated.items()}
    free = [title for title in titles if title not in (*explained, *named_titles.values())]
    found, across = _by_input(free), [] if "month" in stated else months_across(free)
    chosen = {name: found[name][0] for name in PROGRESS_LINES if name in found}
    if "debit" in stated:
        named_titles["amount"] = named_titles.pop("debit")
        chosen |= {"credit": found["credit"][0]} if "credit" in found else {}
    elif "amount" not in stated:
        chosen |= _figure_columns(found, across)
    dated = [title for title in free if re.search(r"\bdate\b", in_words(title))]
    if len(dated) == 1 and not re.search(r"\b(due|end|to|paid|payment)\b", in_words(dated[0])):
        found.setdefault("month", dated)
    if "month" in found and chosen.get("amount") not in across:
        rank = {alias: place for place, alias in enumerate(_DATES)}
        # With an end, it is the start of the period of service. Alone, it may be a contract's.
        rank |= {"start date": rank["period start"]} if "end date" in map(in_words, free) else {}
        chosen["month"] = min(found["month"], key=lambda title: rank.get(in_words(title), len(rank)))
    return chosen | named_titles


def _as_amount(title: str) -> str:
    """`Debit EUR` and `net_cents` give their unit as `Amount EUR` would."""
    words = re.split(r"(?=[(\[])|[ _]", title)
    for header in (title, *(f"Amount {' '.join(words[place:])}" for place in range(1, len(words)))):
        heading = read_heading(header, BILLS)
        if heading and heading.name == "amount" and (header == title or (heading.notation or TYPED).has_unit):
            return header
    return title


def bill_table(grid: Grid, choices: Choices, said: Mapping[str, str], has_month: bool) -> Table:
    """Its inputs are only the columns that are chosen, so that every other is carried."""
    chosen = _chosen(grid.headers, choices.columns, said)
    inputs = {name: _INPUTS.get(name) or replace(MONEY, label=name, name=name) for name in (*chosen, "currency")}
    figures = tuple(name for name in chosen if name not in ("month", "currency", "credit"))
    if not figures:
        amount = answer("names it", "column", "amount", Blank("HEADER"))
        raise Unanswered(Question("No column is the amount.", [amount]))
    is_across = "month" not in chosen and months_across([chosen.get("amount", "")])
    if not ("month" in chosen or has_month or is_across):
        month = answer("dates every row", "month", Blank("YYYY-MM"))
        raise Unanswered(
            Question("No column is the date.", [answer("names it", "column", "month", Blank("HEADER")), month])
        )
    money = tuple(name for name in figures if name not in PROGRESS_LINES)
    # In a table of lines, the unit of the amount is that of each.
    units = {name: choices.units["amount"] for name in money if "amount" in choices.units}
    units |= {name: unit for name, unit in choices.units.items() if name in chosen and unit != "-1"}
    amount_title = chosen.get("amount", "")
    headers = chosen | ({"amount": _as_amount(amount_title)} if amount_title else {})
    if is_across and grid.headers[0] not in ("", *chosen.values()):
        # With no dates, it is by their names that totals are told from charges.
        headers[NAME] = grid.headers[0]
    titles = [headers["amount"] if title and title == amount_title else title for title in grid.headers]
    ignored = [*filter(row_range, choices.ignored), *(title for title in said if title in titles)]
    table = make_table(
        grid._replace(titles=titles),
        Schema(inputs, money or figures, is_money=bool(money), by_label=PROGRESS_LINES),
        choices._replace(columns=headers, units=units, where=(), ignored=ignored),
    ).part(slice(None))
    table.titles |= chosen
    return table


def is_harmless(title: str, has_parts: bool) -> bool:
    """Whether a column can say nothing about what counts. Beside months or lines, a total is their sum."""
    words = in_words(title)
    return bool(_HARMLESS.fullmatch(words) or (has_parts and _SUMS.fullmatch(words)))


def may_hold_dates(title: str) -> bool:
    return bool(_DATED.fullmatch(in_words(title)) or END_DATE.fullmatch(in_words(title)))


def is_googles_cost_table(titles: Collection[str]) -> bool:
    """Its rows are the lines of one invoice, with credits as negative rows."""
    return {"cost type", "credit type", "unrounded cost"} <= set(map(in_words, titles))
