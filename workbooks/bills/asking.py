"""Questions about a bill's columns, which show the money under each value."""

from __future__ import annotations

import re
from typing import Any

import pandas as pd

from chinchilla_xl.core.errors import listed
from chinchilla_xl.core.inputs.parsing import CURRENCY_PATTERN, tidy
from chinchilla_xl.workbooks.bills.bill import Bill, in_money
from chinchilla_xl.workbooks.bills.books import ADD, CREDIT, OTHERS, SKIP, SUBTRACT, TAKE, USES
from chinchilla_xl.workbooks.tables.filters import tags_in
from chinchilla_xl.workbooks.tables.headers import STATUS, in_words
from chinchilla_xl.workbooks.tables.questions import Answer, Blank, Question, answer

_MOST_SHOWN = 15
_MOST_OFFERED = 6
_SOUND_STATUS = re.compile(
    r"(un)?paid|posted|approved|open|awaiting payment|due|overdue|issued|final|closed|settled|booked|"
)
_FIGURE = re.compile(rf"[-(]?({CURRENCY_PATTERN})? ?-?[\d.,' ]*\d[km]? ?({CURRENCY_PATTERN})?[%)-]?")
_CODE = re.compile(r"(\w+ )*(account|acct|konto|code|cent(re|er)|id|no|number|project|entity|gl|line|year|period)")


def _as_shown(values: pd.Series[str]) -> pd.Series[str]:
    """Tags as they are typed."""
    tags = {text: ", ".join(f"{key}:{value}" for key, value in tags_in(text).items()) for text in values.unique()}
    return values.map({text: shown or text for text, shown in tags.items()})


def _largest_first(charges: pd.DataFrame, values: pd.Series[str]) -> list[str]:
    sizes = charges["amount"].abs().groupby(values).sum()
    return [str(value) for value in sizes.sort_values(ascending=False, kind="stable").index]


def main_values(bill: Bill, title: str, rows: Any = slice(None)) -> str:
    """In words, those that have most of these rows' money."""
    values = _as_shown(bill.labels[title][rows]).replace("", "(blank)")
    return listed(_largest_first(bill.charges[rows], values)[:_MOST_OFFERED])


def _under_each(charges: pd.DataFrame, values: pd.Series[str]) -> list[str]:
    order = _largest_first(charges, values)
    lines = [f"{value or '(blank)'}: {in_money(charges[values == value])}" for value in order[:_MOST_SHOWN]]
    if rest := order[_MOST_SHOWN:]:
        lines.append(f"{len(rest):,} more: {in_money(charges[values.isin(rest)])}")
    return lines


def _map_answers(title: str, value: str) -> list[Answer]:
    return [
        answer(f"puts its rows under {listed(USES, 'or')}", "map", title, value, Blank("LINE")),
        answer("counts its rows", "map", title, value, TAKE),
        answer("leaves its rows out", "map", title, value, SKIP),
        answer("takes its rows off", "map", title, value, CREDIT),
    ]


def value_question(bill: Bill, title: str, rows: Any, sentence: str) -> Question:
    """About the values that these rows have."""
    charges, values = bill.charges[rows], _as_shown(bill.labels[title][rows])
    is_one = values.nunique() == 1 and not re.search(r", [^,]*:", values.iloc[0])
    answers = _map_answers(title, values.iloc[0] if is_one else Blank("VALUE"))
    answers.append(answer("is for every value that has no rule", "map", title, OTHERS, Blank("LINE")))
    return Question(sentence, answers, _under_each(charges, values))


def column_question(bill: Bill, title: str) -> Question | None:
    """For a column that nobody has explained. One that says the same of every row needs none, with two exceptions."""
    values, words = bill.labels[title], in_words(title)
    kinds = {tidy(value) for value in values.unique()}
    filled, details = kinds - {"", "-"}, _under_each(bill.charges, values)
    every_row = answer(f"if every row counts as it stands: {in_money(bill.charges)}", "ignore", title)
    if all(map(_FIGURE.fullmatch, filled)) and not _CODE.fullmatch(words):
        answers = [
            every_row,
            answer("adds its figures to the amounts", "map", title, ADD),
            answer("takes them off", "map", title, SUBTRACT),
            answer("if it is the amount", "column", "amount", title),
            answer("if they are codes", "map", title, Blank("VALUE"), Blank("LINE")),
        ]
        question = Question(f"Column {title} has figures, which may change the amounts.", answers, details)
        return question if re.search("[1-9]", "".join(filled)) else None
    is_odd_status = STATUS.fullmatch(words) and not all(map(_SOUND_STATUS.fullmatch, kinds))
    if len(kinds) == 1 and not is_odd_status and title not in bill.doubted:
        bill.notes.append(f"Every row has {title} {values.iloc[0]}.")
        return None
    offered = _largest_first(bill.charges, values)[:_MOST_OFFERED]
    chosen = [answer("takes only those rows, and can be repeated", "where", title, value) for value in offered]
    sentence = bill.doubted.get(title, f"Column {title} may say which rows count, or what they are for.")
    return Question(sentence, [every_row, *chosen, *_map_answers(title, Blank("VALUE"))], details)
