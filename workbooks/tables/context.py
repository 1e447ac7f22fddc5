"""What the text around a table says about its columns. Only a plain statement of unit counts: the rest is free text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import quoted
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.inputs.parsing import CURRENCY_NAMES, SHARED_SIGNS, TYPED, Notation, is_blank, one_currency
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.tables.choices import among
from chinchilla_xl.workbooks.tables.columns import unit_answers
from chinchilla_xl.workbooks.tables.formats import as_text
from chinchilla_xl.workbooks.tables.headers import DEMAND_INPUTS, fits, read_heading, read_unit
from chinchilla_xl.workbooks.tables.questions import Question, answer
from chinchilla_xl.workbooks.tables.table import Grid, Table

_SUBJECTS = {
    Unit.MONEY: r"amounts?|figures|values|numbers|budgets?|costs?|spend|asks?|plan|currency|scale|units?|beträge",
    Unit.TOKENS: r"tokens?|volumes?|demand|traffic",
    Unit.PARAMS: r"params|parameters?|sizes?",
    Unit.PRICE: r"prices?|rates?",
}
_FILLER = r"all|alle|the|notes?|are|is|en|d'|counts?|shown|stated|expressed|reported|given|omitted|rounded"
_WORDS = re.compile(rf"\b({'|'.join([*_SUBJECTS.values(), _FILLER])})\b", re.IGNORECASE)
_PERIODS = {"daily": "day", "weekly": "week", "monthly": "month", "quarterly": "quarter", "annual|yearly": "year"}
_PERIOD = re.compile(rf"{'|'.join(_PERIODS)}|(per |/ ?|a )({'|'.join(_PERIODS.values())})", re.IGNORECASE)
# Units that are plainly stated, and that only their owner can put into ours.
_FOREIGN = re.compile(
    r"\b(miles de|millones|milhares|milhões|migliaia|milioni|duizend|tusen|tys|тыс|млн)\b|[千万萬億亿천만억][円元원]"
    r"|\bin (\w+ )?(pesos|francs|kron[aeo]r?|shekels|dirhams|riyals|lira|zloty|rubles|ringgit|baht|local currency)$",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"(?<!in )(?<!in \W)(?<![x×])(?<![x×] )\b1([,. ]?000)+\b(?!'?s)", re.IGNORECASE)
_QUANTITY = re.compile(
    r"(\b(?!20\d\d\b)\d[\d.,]*|\b(per|an?|one|two|three|four|five|ten|few|several))\W*$", re.IGNORECASE
)
_BREAK = r", | and | - | – |[()\[\]]"


class Statement(NamedTuple):
    # The kinds of column that it is for. With none, it is for money.
    subjects: list[Unit]
    # None if it gives a unit that is not understood, or does not say of what.
    unit: Notation | None


def statement_in(clause: str) -> Statement | None:
    """If the clause says nothing but a unit, and what is in it: `Token counts are in billions`."""
    clause = re.sub(r"(?i)\b(unless|except) .*", "", clause)
    subjects = [kind for kind, words in _SUBJECTS.items() if re.search(rf"\b({words})\b", clause, re.IGNORECASE)]
    rest = _WORDS.sub(" ", clause)
    for words, meaning in (CURRENCY_NAMES | {words: f"per {period}" for words, period in _PERIODS.items()}).items():
        rest = re.sub(rf"\b(?:{words})\b", meaning, rest, flags=re.IGNORECASE)
    if Unit.PRICE in subjects and re.fullmatch(r"\W*(per|an?) (\S+ )?(node|instance|server)\W*(hour)?\W*", rest):
        return Statement([Unit.PRICE], None)
    # Plan B is not in billions, a first try is not Turkish, and $1,000 is an amount.
    if re.fullmatch(r"\s*([KMBTkmbt]|try)\s*", rest) or _AMOUNT.search(clause) or not (unit := read_unit(rest)):
        return None
    # An annual budget or a monthly plan is a document, and no rate.
    if subjects == [Unit.MONEY] and (unit.per == "year" or "plan" in clause.lower()):
        unit = unit._replace(per="")
    return Statement(subjects, unit) if unit.exponent or unit.currency or (unit.per and subjects) else None


def _ending_of_title(title: str) -> Statement | None:
    """A title may name its table first: `Compute plan 2027 ($M)`."""
    for start in (word.start() for word in re.finditer(r"(?<![^ (\[])\S|[(\[]", title)):
        lead, ending = title[:start], title[start:]
        is_set_off = not lead or re.search(r"[,:–-] $", lead) or ending[0] in "(["
        if (_QUANTITY.search(lead) and not is_set_off) or not (found := statement_in(ending)) or not found.unit:
            continue
        has_both = found.unit.currency and found.unit.exponent and not re.match(r"\w+ of ", ending)
        if not lead or has_both or (found.subjects and not found.unit.per) or (is_set_off and found.unit.currency):
            return found
        is_in_doubt = found.unit.exponent and (is_set_off or ending.lower().startswith("in "))
        return Statement([], None) if is_in_doubt else None
    return None


def statements_in(text: str, is_title: bool) -> Iterator[Statement]:
    for sentence in re.split(r" ?[;|] ?|(?<=[a-z]{4})\. ", text[:500]):
        clauses = [clause for clause in re.split(_BREAK, sentence) if _WORDS.sub("", clause).strip(" *.:")]
        found = list(filter(None, map(statement_in, clauses)))
        if whole := statement_in(sentence):
            yield whole
        elif len(found) == len(clauses):
            yield from found
        elif is_title and _FOREIGN.search(sentence):
            yield Statement([], None)
        elif is_title:
            ends = [each.start() + (each[0] in ")]") for each in re.finditer(rf"{_BREAK}|$", sentence)]
            yield from filter(None, (_ending_of_title(sentence[:end].rstrip()) for end in ends))


def _with_unit(own: Notation, unit: Notation) -> Notation:
    """What a header says comes first."""
    return Notation._make(mine if mine != plain else other for mine, other, plain in zip(own, unit, TYPED, strict=True))


def _ask_about_unit(table: Table, name: str, cause: str) -> None:
    table.questions.append(Question(f"{cause} What is the unit of {table.titles[name]}?", unit_answers(name)))


def _ask_about_period(text: str, name: str, table: Table) -> None:
    if name in DEMAND_INPUTS and _PERIOD.search(text) and not table.notations[name].per:
        _ask_about_unit(table, name, f"{quoted(text)} makes it a rate.")


def read_units_row(table: Table) -> bool:
    """Whether the first row is a second header, such as `$M` under `Budget`."""
    first = {name: cell for name in table.notations for cell in table.cells[name][:1] if not is_blank(cell)}
    headings = {
        name: read_heading(f"{name} ({cell})", table.schema) for name, cell in first.items() if isinstance(cell, str)
    }
    units = {name: heading.notation for name, heading in headings.items() if heading and heading.notation}
    for name in first.keys() - units.keys():
        if not re.search(r"\d", text := as_text(first[name])):
            _ask_about_period(text, name, table)
    # 1000 alone is an amount, though x1000 is a unit.
    if (
        len(units) < len(first)
        or all(unit == TYPED for unit in units.values())
        or any(re.fullmatch(r"\W*1[\d,. ]+", cell) for cell in first.values())
    ):
        return False
    table.notations |= {
        name: _with_unit(table.notations[name], unit) for name, unit in units.items() if name not in table.choices.units
    }
    table.notes.append(f"Row {table.rows[0]} was read as the columns' units.")
    return True


def read_surroundings(table: Table, grid: Grid, footnotes: Sequence[str]) -> None:
    above = {
        number: row for number, row in enumerate(grid.above, 1) if not among(np.array(number), table.choices.ignored)
    }
    titles = [grid.sheet.replace("_", " ")]
    for number, row in above.items():
        cells = [cell for cell in row if not is_blank(cell)]
        if not _read_setting(table, number, cells):
            titles.append(", ".join(cell for cell in cells if isinstance(cell, str)))
    _check_groups(table, above.get(len(grid.above), ()))
    stated = [(text, each) for text in (*titles, *footnotes) for each in statements_in(text, text in titles)]
    for name in table.notations:
        if name not in table.choices.units:
            kind = table.schema.inputs[name].unit
            _apply(table, name, [(text, each.unit) for text, each in stated if kind in (each.subjects or [Unit.MONEY])])


def _read_setting(table: Table, number: int, cells: list[Any]) -> bool:
    """Whether the row is such as `GPU, B200`. Two labels side by side are the upper row of the header."""
    heading = read_heading(cells[0], table.schema) if len(cells) > 1 else None
    if not heading or heading.name not in PLAN_INPUTS or read_heading(cells[1], table.schema):
        return False
    if heading.name in table.schema.amounts:
        return not statement_in(as_text(cells[1]))
    if heading.notation and heading.notation.per in ("", "gpu", "tokens"):
        table.settings[heading.name] = cells[1], heading.notation
        table.notes.append(f"Row {number} sets {heading.name} for rows that have none.")
    else:
        sentence = f"The unit in {quoted(cells[0])} on row {number} is not one for {heading.name}."
        table.questions.append(Question(sentence, [answer("and give it as an option", "ignore", number)]))
    return True


def _check_groups(table: Table, upper_row: Sequence[Any]) -> None:
    """A label over a group of columns may change what they mean."""
    labels = [(place, as_text(cell)) for place, cell in enumerate(upper_row) if place and cell]
    for name, place in table.places.items():
        label, title = next((text for start, text in reversed(labels) if start <= place), ""), table.titles[name]
        _ask_about_period(label, name, table)
        is_serving = re.search("serving|inference", label, re.IGNORECASE)
        if name in ("gpu", "price") and is_serving and name not in table.choices.columns:
            serving = answer("if it is for serving", "column", f"serve_{name}", title)
            answers = serving, answer("if it is for training", "column", name, title)
            table.questions.append(Question(f"Column {title} stands under {quoted(label)}.", answers))


def _apply(table: Table, name: str, stated: list[tuple[str, Notation | None]]) -> None:
    """A line such as `All amounts in EUR millions` holds for a column that names no unit of its own."""
    own, spec = table.notations[name], table.schema.inputs[name]
    for text, unit in stated:
        # A bill's amounts are each month's in any case.
        before, unit = table.notations[name], unit._replace(per="") if unit and name == "amount" else unit
        if not unit or not fits(unit, spec):
            if name in (table.amount, "price", *DEMAND_INPUTS) and not (own.exponent or own.per):
                _ask_about_unit(table, name, f"{quoted(text)} seems to state a unit.")
            continue
        meanings = [set(SHARED_SIGNS.get(mark, [mark])) for mark in (before.currency, unit.currency) if mark]
        is_one_currency = not meanings or set.intersection(*meanings)
        if not own.exponent and len({before.exponent, unit.exponent} - {0}) > 1:
            _ask_about_unit(table, name, "The text around the table names two scales.")
        elif not own.currency and not is_one_currency:
            _ask_about_unit(table, name, "The text around the table names two currencies.")
        elif is_one_currency and len(meanings) > 1:
            before = before._replace(currency=one_currency(before.currency, unit.currency))
        table.notations[name] = _with_unit(before, unit)
    if table.notations[name] != own:
        table.notes.append(f"{table.titles[name]} was read in the unit of {quoted(stated[-1][0])}.")
