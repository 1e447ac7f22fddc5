"""Which rows of a bill count, and under which line. A value that nobody has seen before is a question."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from chinchilla_xl.core.close.entries import JOURNAL_LINES
from chinchilla_xl.core.errors import InputError, listed, quoted
from chinchilla_xl.workbooks.bills.asking import column_question, main_values, value_question
from chinchilla_xl.workbooks.bills.bill import Bill, in_money
from chinchilla_xl.workbooks.bills.books import COST_LINES, CREDIT, OTHERS, SKIP, TAKE, ImportOptions, Rule
from chinchilla_xl.workbooks.bills.memory import IGNORE, ONLY, Memory
from chinchilla_xl.workbooks.bills.units import as_credits
from chinchilla_xl.workbooks.tables.headers import STATUS, in_words

# A column with no more values than this has each remembered, so that a new one is noticed.
_FEW_VALUES = 30
_KIND = re.compile(rf"{STATUS.pattern}|(\w+ )*(type|kind|scenario|version|heading)")

# A cell that says only this is a kind of row, in whichever column it stands.
_NO_COST = re.compile(r"revenues?|sales|income|budget|forecast|variance|void(ed)?|cancell?ed|purchase order")
_CREDIT = re.compile(r"credit|(credit[ -]?(note|memo)|refund|gutschrift)\b.*")


def _for_bill(bill: Bill, rules: Iterable[Rule]) -> list[Rule]:
    return [rule._replace(header=title) for rule in rules if (title := bill.title(rule.header))]


class Sorting:
    def __init__(self, bill: Bill, options: ImportOptions, memory: Memory) -> None:
        """Takes in what is typed this time, on top of what is remembered."""
        self.bill, self.memory, self.use = bill, memory, options.use
        where = _for_bill(bill, (Rule(header, value, ONLY) for header, value in options.choices.where))
        typed, earlier = _for_bill(bill, options.rules), memory.rules(bill.layout)
        self.filtered = {rule.header for rule in where}
        restated = self.filtered | {title for title in bill.labels.columns if options.choices.ignores(title)}
        # The columns whose every value the user has just seen and answered for.
        known = {rule.header for rule in _for_bill(bill, earlier)}
        self.answered = restated | ({rule.header for rule in typed} - known)
        # A new filter replaces the old one, which would otherwise narrow it.
        for title in restated | {rule.header for rule in earlier if where and rule.outcome == ONLY}:
            memory.forget(bill.layout, title)
        for rule in (*where, *typed):
            memory.reconsider(bill.layout, rule.header)
            memory.learn(bill.layout, rule)
        said = memory.of_columns(bill.layout, list(bill.labels.columns), options.choices, {})
        bill.ignored = [title for title in said if said[title] == IGNORE]
        rules = [rule for rule in _for_bill(bill, memory.rules(bill.layout)) if rule.header not in bill.ignored]
        if options.use and not options.rules:
            rules = [rule._replace(outcome=TAKE) if rule.outcome in COST_LINES else rule for rule in rules]
        self.rules = sorted(rules, key=lambda rule: (rule.value == OTHERS, rule not in typed))
        self.titles = list(dict.fromkeys(rule.header for rule in self.rules))
        for rule in self.rules:
            if rule not in (*where, *typed) and (rule.outcome == ONLY or self._rows(rule).any()):
                memory.tell_rule(bill.layout, rule)
        for header in {header for header, _ in options.choices.where if not bill.title(header)}:
            sources = listed(bill.charges["source"].unique()) if len(bill.charges) else "A file"
            bill.notes.append(f"{sources} has no column {header}, so --where leaves none of it out.")

    def _of(self, title: str, *outcomes: str) -> list[Rule]:
        return [rule for rule in self.rules if rule.header == title and (not outcomes or rule.outcome in outcomes)]

    def _rows(self, *rules: Rule) -> Any:
        """Those that any of the rules is for."""
        found = pd.Series(False, self.bill.labels.index)
        for rule in rules:
            if rule.value == OTHERS:
                found |= ~self._rows(*(each for each in self._of(rule.header) if each.value != OTHERS))
            else:
                found |= self.bill.holding(rule.header, rule.value)
        return found

    def _ask_about_new_values(self, title: str) -> None:
        bill = self.bill
        is_watched = title in (*bill.unknown, *bill.doubted) or self._of(title, SKIP)
        is_only_filter = self._of(title) == self._of(title, ONLY) and bill.labels[title].nunique() > _FEW_VALUES
        if bill.is_export or is_only_filter or not is_watched:
            return
        is_new = ~self._rows(*self._of(title), *(rule for rule in self.rules if rule.outcome == SKIP))
        if is_new.any():
            bill.questions.append(value_question(bill, title, is_new, f"Column {title} has a value that is new."))
            bill.keep(~is_new)

    def _remember_values(self, title: str) -> None:
        """The values that an answer was given for, so that next month's new one is asked about."""
        bill, rules = self.bill, self._of(title)
        # An ignored column of regions may have new ones. One of statuses may not.
        is_watched = rules or _KIND.fullmatch(in_words(title))
        if bill.is_export or not is_watched or bill.labels[title].nunique() > _FEW_VALUES:
            return
        self.memory.reconsider(bill.layout, title)
        only = self._of(title, ONLY)
        for value in bill.labels[title][~self._rows(*(only or rules))].unique():
            self.memory.learn(bill.layout, Rule(title, value, SKIP if only else TAKE))

    def _leave_out(self, title: str) -> None:
        bill, left = self.bill, self._rows(*self._of(title, SKIP))
        if only := [rule.value for rule in self._of(title, ONLY)]:
            is_chosen = bill.holding(title, *only)
            if title not in self.filtered and not bill.is_export:
                # A remembered filter lets in the values that have been taken since.
                is_chosen |= self._rows(*self._of(title, TAKE, CREDIT, *JOURNAL_LINES))
            elif len(is_chosen) and not is_chosen.any():
                advice = " A tag is chosen as in --where Tags=team:ml." if bill.is_export else ""
                raise InputError(
                    f"No row has {listed(only)} under {title}, which holds {main_values(bill, title)}.{advice}"
                )
            left |= ~is_chosen
        if left.any():
            counts = bill.charges["count"]
            found = f"{counts[left].sum():,} of {counts.sum():,} amounts, for {in_money(bill.charges[left])}"
            bill.notes.append(f"Left out by {title}: {found}.")
            bill.keep(~left)

    def _give_lines(self) -> None:
        """The first rule that fits a row gives its line."""
        bill, charges = self.bill, self.bill.charges
        for rule in (rule for rule in self.rules if rule.outcome in JOURNAL_LINES):
            charges.loc[self._rows(rule) & (charges["line"] == ""), "line"] = rule.outcome
        is_credit = self._rows(*(rule for rule in self.rules if rule.outcome == CREDIT))
        charges.loc[is_credit, "amount"] = as_credits(charges["amount"][is_credit].to_numpy())
        has_none = charges["line"] == ""
        mapped = [title for title in self.titles if self._of(title, *JOURNAL_LINES)]
        if self.use and bill.is_ours and len(charges) and not has_none.any():
            raise InputError("The table says what each figure is for, so it takes no --use.")
        if self.use:
            charges.loc[has_none, "line"] = self.use
        elif title := mapped[0] if mapped else bill.is_ours and bill.title("Line"):
            is_taken = self._rows(*(rule for each in mapped for rule in self._of(each, TAKE, CREDIT)))
            if (unmapped := has_none & ~is_taken & (charges["amount"] != 0)).any():
                sentence = f"The map has no line for these values of {title}."
                bill.questions.append(value_question(bill, title, unmapped, sentence))

    def _doubt_kinds(self) -> None:
        """Even a harmless column, or one that never varies, can say that a row is no cost."""
        bill = self.bill
        if bill.is_export or bill.is_ours:
            return
        is_cost = bill.charges["line"].isin(["", *COST_LINES]) & (bill.charges["amount"] != 0)
        for title in bill.labels.columns:
            texts = bill.labels[title][is_cost].str.lower()
            is_unsigned = texts.map(_CREDIT.fullmatch).notna() & (bill.charges["amount"][is_cost] > 0)
            if not len(found := texts[texts.map(_NO_COST.fullmatch).notna() | is_unsigned]):
                continue
            bill.doubted[title] = f"Column {title} has {quoted(found.iloc[0])}, which would be counted as a cost."
            # Last month's answer about one credit note says nothing of this month's.
            is_new = bill.labels.index.isin(found.index) & ~self._rows(*self._of(title))
            if title in self.titles and title not in self.answered and is_new.any():
                bill.questions.append(value_question(bill, title, is_new, bill.doubted[title]))

    def apply(self) -> None:
        """Leaves the rows that count, each with its line if it has one. A filter becomes part of the source's name."""
        bill = self.bill
        if chosen := sorted(f"{rule.header}={rule.value}" for rule in self.rules if rule.outcome == ONLY):
            bill.charges["source"] += f" ({', '.join(chosen)})"
        spoken_for = bill.charges[["source", "month", "billed_late"]].dropna().drop_duplicates()
        bill.covered = set(spoken_for.itertuples(index=False, name=None))
        for title in (title for title in self.titles if title not in self.answered):
            self._ask_about_new_values(title)
        for title in sorted(self.answered):
            if self.use or title in self.filtered or not self._of(title, *JOURNAL_LINES):
                self._remember_values(title)
        for title in self.titles:
            self._leave_out(title)
        self._give_lines()
        self._doubt_kinds()
        if bill.charges.empty:
            return
        for title in dict.fromkeys((*bill.unknown, *bill.doubted)):
            if title not in (*self.titles, *bill.ignored) and (question := column_question(bill, title)):
                bill.questions.append(question)
