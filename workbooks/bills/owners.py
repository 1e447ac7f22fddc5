"""Which of a portfolio's requests each row of a bill belongs to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from chinchilla_xl.workbooks.bills.asking import main_values
from chinchilla_xl.workbooks.bills.bill import Bill, in_money
from chinchilla_xl.workbooks.bills.books import BY_NAME, OTHERS, Rule
from chinchilla_xl.workbooks.tables.filters import is_wanted
from chinchilla_xl.workbooks.tables.questions import answer


def offer_requests(bill: Bill, names: Sequence[str]) -> None:
    """A question about a column that holds a request's name has that answer first."""
    for place, question in enumerate(bill.questions):
        title = next((each.words[1] for each in question.answers if each.words[0] == "--ignore"), "")
        if title in bill.labels and any(is_wanted(value, names) for value in bill.labels[title].unique()):
            first = answer("gives each row to the request that it names", "request", title)
            bill.questions[place] = question._replace(answers=[first, *question.answers])


def excuse_columns(bill: Bill, owners: Sequence[Rule]) -> None:
    """A column that gives the request is explained, and raises no question."""
    titles = {bill.title(rule.header) for rule in owners}
    bill.unknown = [title for title in bill.unknown if title not in titles]


def _in_order(owners: Sequence[Rule], names: Sequence[str]) -> Iterator[Rule]:
    """A value that is mapped comes first, then one that is a request's name, and then every other."""
    yield from (rule for rule in owners if rule.outcome != BY_NAME and rule.value != OTHERS)
    for rule in (rule for rule in owners if rule.outcome == BY_NAME):
        yield from (Rule(rule.header, rule.value.removesuffix(OTHERS) + name, name) for name in names)
    yield from (rule for rule in owners if rule.outcome != BY_NAME and rule.value == OTHERS)


def give_requests(bill: Bill, owners: Sequence[Rule], names: Sequence[str]) -> None:
    """A plan has no `names`. What no rule fits belongs to no request, and the report says how much that is."""
    charges, title = bill.charges, None
    for rule in _in_order(owners, names):
        if own := bill.title(rule.header):
            title, fits = title or own, rule.value == OTHERS or bill.holding(own, rule.value)
            charges.loc[fits & (charges["request"] == ""), "request"] = rule.outcome
    left = (charges["request"] == "") & (charges["amount"] != 0)
    if names and left.any():
        why = f"Under {title}, it has {main_values(bill, title, left)}." if title else "Say whose it is with --request."
        bill.notes.append(f"{in_money(charges[left])} belongs to no request. {why}")
