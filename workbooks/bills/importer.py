"""One pass from files to the journal. It asks everything that is open at once, and changes nothing until then."""

from __future__ import annotations

import pandas as pd

from chinchilla_xl.core.errors import InputError
from chinchilla_xl.workbooks.bills.books import Books, Imported, ImportOptions
from chinchilla_xl.workbooks.bills.checks import check_rows
from chinchilla_xl.workbooks.bills.currencies import convert
from chinchilla_xl.workbooks.bills.memory import Memory
from chinchilla_xl.workbooks.bills.owners import excuse_columns, give_requests, offer_requests
from chinchilla_xl.workbooks.bills.periods import in_closed_months, within_plan
from chinchilla_xl.workbooks.bills.posting import Posting, entries_of
from chinchilla_xl.workbooks.bills.reading import read_bills
from chinchilla_xl.workbooks.bills.sorting import Sorting
from chinchilla_xl.workbooks.tables.questions import ask


def import_bills(options: ImportOptions, books: Books) -> Imported:
    memory = Memory(books.answers)
    owners = memory.owners(options.owners)
    bills, questions = read_bills(options, books, memory)
    if not bills:
        ask(questions)
        raise InputError("The export has no rows under its header.")
    for bill in bills:
        excuse_columns(bill, owners)
        Sorting(bill, options, memory).apply()
        offer_requests(bill, books.requests)
        give_requests(bill, owners, books.requests)
        if not bill.is_export:
            check_rows(bill, options.choices)
    notes = [note for bill in bills for note in bill.notes]
    questions += [question for bill in bills for question in bill.questions]
    charges = pd.concat([bill.charges for bill in bills], ignore_index=True).dropna(subset="month")
    part_months = {month: days for bill in bills if not options.complete for month, days in bill.part_months.items()}

    # While the order of the dates is open, so is every month.
    if any(each.words[0] == "--dates" for question in questions for each in question.answers):
        ask([*questions, *convert(charges, books.currency, options.rates)[1]])
    charges = within_plan(charges, books, options.outside, memory, notes, questions)
    charges = in_closed_months(charges, books, part_months, notes)
    if len(charges):
        conversions, missing_rates = convert(charges, books.currency, options.rates)
        notes, questions = notes + conversions, questions + missing_rates

    covered = [
        (source, month, late) for bill in bills for source, month, late in bill.covered if month not in part_months
    ]
    named = set(charges["source"][charges["issuer"] != ""])
    # A journal names its own sources. While a question is open, the amounts are not yet known.
    believed = [bill for bill in bills if questions or (bill.is_ours and bill.title("Source"))]
    trusted = {source for bill in believed for source, *_ in bill.covered}
    posting = Posting(books.journal, entries_of(charges, books), covered, options.clash, named, trusted)
    ask([*questions, *posting.questions()])
    recalled = "; ".join(f"{key}: {value}" for key, value in memory.recalled.items())
    count = int(charges["count"].sum())
    report = [
        *dict.fromkeys(notes),
        *([f"As the workbook remembers: {recalled}."] if recalled else []),
        f"Took {count:,} amount{'s' * (count != 1)}, in {books.currency}{':' if count else '.'}",
        *posting.report(),
    ]
    return Imported(posting.new_journal(), memory.kept(), report)
