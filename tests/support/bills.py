"""A workbook's journal and answers, and imports into them through the command's options."""

import shlex
from argparse import ArgumentParser
from collections import Counter
from datetime import date
from pathlib import Path

import pytest

from chinchilla_xl.cli.bills import Books, add_bill_options, imported
from chinchilla_xl.core.tracing.dates import serial
from chinchilla_xl.core.tracing.display import month_text
from chinchilla_xl.workbooks.tables.questions import Unanswered
from support import shared


def day(year, month, number=1):
    return serial(date(year, month, number))


def bill(text, name="bill.csv"):
    """A file with this text, or else the shared file of this name."""
    if "\n" not in str(text):
        return text if Path(text).exists() else shared(f"inputs/{'' if '/' in text else 'bills/'}{text}")
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return Path(name)


class Workbook:
    """Its budget is all for the final run until April, when serving takes a quarter."""

    def __init__(self, start=(2027, 2), currency="USD", journal=()):
        budget = {day(2027, month): {"train_cost": 3e6, "fixed_cost": 1e5} for month in range(1, 4)}
        budget[day(2027, 4)] = {"train_cost": 3e6, "serve_cost": 1e6, "fixed_cost": 1e5}
        self.books = Books(list(journal), currency, day(*start), budget, {})

    def take(self, files, words=""):
        """Returns the journal's totals by month."""
        parser = ArgumentParser()
        add_bill_options(parser)
        paths = [bill(each) for each in (files if isinstance(files, list) else [files])]
        found = imported(parser.parse_args([*(f"--actuals={path}" for path in paths), *shlex.split(words)]), self.books)
        self.books, self.said = (
            self.books._replace(journal=found.journal, answers=found.answers),
            "\n".join(found.report),
        )
        return self._totals(lambda entry: month_text(entry.month)[:3])

    def asks(self, files, words=""):
        with pytest.raises(Unanswered) as raised:
            self.take(files, words)
        self.questions = raised.value.questions
        return str(raised.value)

    @property
    def lines(self):
        return self._totals(lambda entry: entry.line)

    def _totals(self, key):
        totals = Counter()
        for entry in self.books.journal:
            totals[key(entry)] += entry.amount
        return {name: round(total, 2) for name, total in totals.items()}
