"""From charges to entries, and from those to the new journal."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

import pandas as pd

from chinchilla_xl.core.close.entries import COMPUTE_LINES, JOURNAL_LINES, SHARED, Entry
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.dates import first_of_month
from chinchilla_xl.core.tracing.display import month_text
from chinchilla_xl.workbooks.bills.books import ADD, COST_LINES, MONEY_LINES, REPLACE, Books
from chinchilla_xl.workbooks.tables.questions import Question, answer

_LATE = ", billed in "
# Even from one vendor, a file that gives its month less than this share of what it gave before may be another bill.
_SHRUNK = 0.5


def source_name(source: str, billed_late: float) -> str:
    """A late row has a source of its own, so that it adds to its month."""
    return f"{source}{_LATE}{month_text(billed_late)}" if billed_late else source


def _shared(entry: Entry, books: Books) -> list[Entry]:
    """To the cent. With no budget for compute that month, it is not split."""
    budget = books.budget.get(entry.month, {})
    weights = {line: budget[line] for line in COMPUTE_LINES if budget.get(line, 0) > 0}
    if not weights:
        return [entry._replace(line="not_split")]
    shares = {line: round(entry.amount * weight / sum(weights.values()), 2) for line, weight in weights.items()}
    largest = max(weights, key=weights.__getitem__)
    shares[largest] = round(shares[largest] + entry.amount - sum(shares.values()), 2)
    note = ". ".join(filter(None, (SHARED, entry.note)))
    return [entry._replace(line=line, amount=share, note=note) for line, share in shares.items()]


def entries_of(charges: pd.DataFrame, books: Books) -> list[Entry]:
    keys = ["month", "billed_late", "source", "line", "note", "request"]
    sums = charges.groupby(keys, sort=False)["amount"].sum().reset_index().sort_values(keys[:2], kind="stable")
    entries = []
    for month, billed_late, source, line, note, request, amount in sums.to_numpy(object).tolist():
        entry = Entry(month, line, round(amount, 2) + 0.0, source_name(source, billed_late), note, request)
        entries += [entry] if line else _shared(entry, books)
    return entries


def _may_repeat(new: Entry, held: Entry) -> bool:
    """Whether two sources may be giving the same cost. A cost that is not split may be on any line."""
    if (
        first_of_month(held.month) != new.month
        or not held.amount
        or (new.request and held.request and new.request.lower() != held.request.lower())
        or held.source.partition(_LATE)[2] != new.source.partition(_LATE)[2]
    ):
        return False
    # A team's cost may be part of an entry that has no team, but not of a smaller one.
    part, whole = (new, held) if new.request else (held, new)
    if part.request and not whole.request and abs(part.amount) > abs(whole.amount) + HALF_CENT:
        return False
    lines = {new.line, held.line}
    is_unsplit = "not_split" in lines and lines <= set(COST_LINES)
    return len(lines) == 1 or is_unsplit or (new.note.startswith(SHARED) and held.line in COMPUTE_LINES)


def _in_words(entries: Iterable[Entry]) -> str:
    return ", ".join(
        f"{JOURNAL_LINES.get(each.line, each.line)} {each.amount:,.2f}{f' for {each.request}' if each.request else ''}"
        for each in entries
    )


def _with_source(entry: Entry) -> str:
    return f"{_in_words([entry])} {f'from {entry.source}' if entry.source else 'as typed'}"


def _money(entries: Iterable[Entry], source: str, month: float) -> float:
    return sum(
        each.amount
        for each in entries
        if (each.source, first_of_month(each.month)) == (source, month) and each.line in MONEY_LINES
    )


def _maybe_others(
    journal: Sequence[Entry], new: Sequence[Entry], own: Collection[tuple[str, float]], named: Collection[str]
) -> set[tuple[str, float]]:
    """Each source and month whose money has changed, where the file may be another bill under the same name.

    It is the same bill if it is `named` for its vendor or account, or if it gives another month just as before.
    """
    held = {key: (before, _money(new, *key)) for key in own if (before := _money(journal, *key))}
    changed = {key: (before, now) for key, (before, now) in held.items() if abs(now - before) > HALF_CENT}
    known = {*named, *(source for source, _ in held.keys() - changed.keys())}
    return {
        (source, month)
        for (source, month), (before, now) in changed.items()
        if source.partition(_LATE)[0] not in known or (before > 0 and now < before * _SHRUNK)
    }


def _place(entry: Entry) -> tuple[float, str, str, str]:
    return first_of_month(entry.month), entry.line, entry.source, entry.request


def _is_same(new: Entry, held: Entry) -> bool:
    return (_place(new), new.amount) == (_place(held), held.amount) and new.note in ("", SHARED, held.note)


class Posting:
    """`covered` has each source and month that the files speak for, with 0 or the month in which it was billed late.

    `named` are the sources that say whose bill they are. Those that are `trusted` replace their own entries unasked.
    """

    def __init__(
        self,
        journal: Sequence[Entry],
        new: list[Entry],
        covered: Collection[tuple[str, float, float]],
        clash: str | None,
        named: Collection[str],
        trusted: Collection[str],
    ) -> None:
        self.journal, self.new = journal, new
        own = {(source_name(source, billed), month) for source, month, billed in covered}
        own |= {(each.source, each.month) for each in new}
        # An export that is delivered again replaces the late rows that it brought before.
        late = {source_name(source, billed or month) for source, month, billed in covered}
        doubted = _maybe_others(journal, new, [key for key in own if key[0].partition(_LATE)[0] not in trusted], named)
        # A source that already stands beside another was asked about when it came.
        settled = {_place(held) for held in journal if clash != REPLACE}
        arriving = [each for each in new if _place(each) not in settled]
        self.replaced, self.in_doubt = [], []
        for place, held in enumerate(journal):
            key = held.source, first_of_month(held.month)
            if key in doubted:
                self.in_doubt.append(place)
            elif key in own or held.source in late:
                self.replaced.append(place)
            elif any(_may_repeat(each, held) for each in arriving):
                self.in_doubt.append(place)
        self.is_open = bool(self.in_doubt) and clash not in (ADD, REPLACE)
        if clash == REPLACE:
            self.replaced += self.in_doubt

    def questions(self) -> Iterator[Question]:
        if self.is_open:
            held = [self.journal[place] for place in self.in_doubt]
            details = [f"{month_text(each.month)}: {_with_source(each)}" for each in held]
            answers = answer("if the bill is further cost", "add"), answer("if it takes their place", "replace")
            yield Question("The journal already has these, which the bill may repeat.", answers, details)

    def new_journal(self) -> list[Entry]:
        """An entry that comes again as it was keeps its place, and the note that someone gave it."""
        journal, added = [], list(self.new)
        for place, held in enumerate(self.journal):
            if place not in self.replaced:
                journal.append(held)
            elif same := next((each for each in added if _is_same(each, held)), None):
                journal.append(held)
                added.remove(same)
        return journal + added

    def report(self) -> Iterator[str]:
        gone = [self.journal[place] for place in sorted(self.replaced)]
        kept = [each for place, each in enumerate(self.journal) if place not in self.replaced]
        for month in sorted({each.month for each in self.new} | {first_of_month(each.month) for each in gone}):
            new, old, beside = (
                [each for each in entries if first_of_month(each.month) == month] for entries in (self.new, gone, kept)
            )
            line = f"  {month_text(month)}: {_in_words(new) or 'nothing'}"
            for words, entries in (("in place of", old), ("beside", beside)):
                line += f"; {words} {', '.join(map(_with_source, entries))}" if entries else ""
            yield line
            yield from (
                f"    The note on what it replaces was: {each.note}"
                for each in old
                if each.note not in ("", SHARED, *(entry.note for entry in new)) and each not in self.new_journal()
            )
        if any(each.note.startswith(SHARED) for each in self.new):
            yield "With no --map or --use, it is shared among the compute lines as budgeted."
