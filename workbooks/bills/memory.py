"""The map and the answers that a workbook keeps, as pairs of plain text that a controller can read and edit.

    Map: Account = 6120              Final run
    Request: Tags = team:search      Search
    Bill 1                           Date, Account, Amount, Status
    Bill 1: unit of amount           EUR k
    Bill 1: the column Region        ignore
    Bill 1: Status = Cancelled       skip

A line is for every bill that has the column. The other answers are for bills with the same columns.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count

from chinchilla_xl.core.close.entries import JOURNAL_LINES
from chinchilla_xl.core.errors import InputError, listed, quoted
from chinchilla_xl.core.inputs.parsing import tidy
from chinchilla_xl.workbooks.bills.books import ADD, CREDIT, MONEY_LINES, SKIP, SUBTRACT, TAKE, Rule, line_named
from chinchilla_xl.workbooks.tables.choices import Choices, row_range, title_among
from chinchilla_xl.workbooks.tables.filters import comparable

MAP, OWNER = "Map", "Request"
# What is remembered of a --where, and of an --ignore.
ONLY, IGNORE = "only", "ignore"
_BLANK = "(blank)"
_ALLOWED = {"dates": ("dmy", "mdy"), "decimal mark": (".", ",")}


class Memory:
    def __init__(self, answers: Mapping[str, str]) -> None:
        self.answers = {str(key): str(value) for key, value in answers.items()}
        # What has been taken from it, for the report.
        self.recalled: dict[str, str] = {}
        self._earlier = dict(self.answers)

    def layout(self, headers: Iterable[str]) -> str:
        """The name for bills with these columns, in any order."""
        columns = ", ".join(header for header in headers if header)
        for name, known in self.answers.items():
            if ":" not in name and sorted(tidy(known).split(", ")) == sorted(tidy(columns).split(", ")):
                return name
        name = next(name for number in count(1) if not self._mentions(name := f"Bill {number}"))
        self.answers[name] = columns
        return name

    def kept(self) -> dict[str, str]:
        """A layout that needed no answer is not worth a row."""
        needed = {key.partition(":")[0] for key in self.answers if ":" in key}
        return {
            key: value for key, value in self.answers.items() if ":" in key or key in needed or key in self._earlier
        }

    def _mentions(self, layout: str) -> bool:
        return any(key.partition(":")[0] == layout for key in self.answers)

    def _under(self, prefix: str) -> dict[str, str]:
        return {key.removeprefix(prefix): value for key, value in self.answers.items() if key.startswith(prefix)}

    def _checked(self, key: str, allowed: Collection[str]) -> str:
        if (value := tidy(self.answers[key])) not in allowed:
            advice = f"make it {listed(allowed, 'or')}, or delete it"
            raise InputError(f"The workbook's answer for {quoted(key)} is {quoted(value)}: {advice}.")
        return value

    def tell(self, key: str) -> None:
        if key in self._earlier and self._earlier[key] == self.answers.get(key):
            self.recalled[key] = self._earlier[key]

    def settle(self, key: str, typed: str | None) -> str | None:
        """What is typed now, which is then kept, or else what was kept."""
        if typed is not None:
            self.answers[key] = typed
            return typed
        if key not in self.answers:
            return None
        self.tell(key)
        allowed = _ALLOWED.get(key.partition(": ")[2])
        return self._checked(key, allowed) if allowed else self.answers[key]

    def named_headers(self) -> list[str]:
        """Those that were named with --column. They find the header row, before the layout is known."""
        return [header for key, header in self.answers.items() if ": column for " in key]

    def _settle_each(self, prefix: str, typed: Mapping[str, str]) -> dict[str, str]:
        return {name: self.settle(prefix + name, typed.get(name)) or "" for name in {**self._under(prefix), **typed}}

    def choices(self, layout: str, typed: Choices) -> Choices:
        """With what was said before about the columns and their units."""
        columns = f"{layout}: column for "
        for name, header in self._under(columns).items():
            if typed.ignores(header) or (title_among(typed.columns.values(), header) and name not in typed.columns):
                del self.answers[columns + name]
        return typed._replace(
            columns=self._settle_each(columns, typed.columns),
            units=self._settle_each(f"{layout}: unit of ", typed.units),
            decimal=self.settle(f"{layout}: decimal mark", typed.decimal),
            dates=self.settle(f"{layout}: dates", typed.dates),
        )

    def of_columns(
        self, layout: str, titles: Sequence[str], typed: Choices, figures: Mapping[str, str]
    ) -> dict[str, str]:
        """IGNORE, ADD or SUBTRACT, for each column that has such an answer."""
        said = {header: IGNORE for header in typed.ignored if not row_range(header)} | dict(figures)
        found = {}
        for title in titles:
            key, header = f"{layout}: the column {title}", title_among(said, title)
            if self.settle(key, said[header] if header else None):
                found[title] = self._checked(key, (IGNORE, ADD, SUBTRACT))
        return found

    def reconsider(self, layout: str, title: str) -> None:
        """The column is not to be ignored from now on."""
        self.answers.pop(f"{layout}: the column {title}", None)

    def _key(self, layout: str, header: str, value: str) -> str:
        return f"{layout}: {header} = {value or _BLANK}"

    def _rules(self, layout: str) -> dict[str, tuple[str, str]]:
        parts = {key: key.partition(" = ") for key in self._under(f"{layout}: ") if " = " in key}
        return {f"{layout}: {key}": (header, value.replace(_BLANK, "")) for key, (header, _, value) in parts.items()}

    def rules(self, layout: str) -> list[Rule]:
        """Its own, and then the map's."""
        own = [
            Rule(*parts, self._checked(key, (ONLY, TAKE, SKIP, CREDIT))) for key, parts in self._rules(layout).items()
        ]
        for key, parts in self._rules(MAP).items():
            if (outcome := line_named(self.answers[key]) or "") not in MONEY_LINES:
                outcome = self._checked(key, [*(JOURNAL_LINES[line] for line in MONEY_LINES), TAKE, SKIP, CREDIT])
            own.append(Rule(*parts, outcome))
        return own

    def owners(self, typed: Iterable[Rule] = ()) -> list[Rule]:
        """The rules that give rows their request: those that are typed now, which are then kept, and the others."""
        for rule in typed:
            self.forget(OWNER, rule.header, rule.value)
            self.answers[self._key(OWNER, rule.header, rule.value)] = rule.outcome
        return [Rule(*parts, self.answers[key]) for key, parts in self._rules(OWNER).items()]

    def tell_rule(self, layout: str, rule: Rule) -> None:
        self.tell(self._key(MAP if rule.outcome in JOURNAL_LINES else layout, rule.header, rule.value))

    def forget(self, layout: str, header: str, value: str | None = None) -> None:
        """One value's rule, or all the column's."""
        for key, (known, known_value) in self._rules(layout).items():
            if tidy(known) == tidy(header) and (value is None or comparable(value) == comparable(known_value)):
                del self.answers[key]

    def learn(self, layout: str, rule: Rule) -> None:
        # A value that a filter chose can have a line too.
        if rule.outcome not in JOURNAL_LINES or self.answers.get(self._key(layout, *rule[:2])) != ONLY:
            self.forget(layout, rule.header, rule.value)
        if rule.outcome in JOURNAL_LINES:
            self.forget(MAP, rule.header, rule.value)
            layout = MAP
        self.answers[self._key(layout, rule.header, rule.value)] = JOURNAL_LINES.get(rule.outcome, rule.outcome)
