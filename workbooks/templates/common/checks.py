"""The Checks sheet. Errors mean that the sums disagree; alerts are things to know."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from chinchilla_xl.core.errors import Alert, Rule
from chinchilla_xl.core.tracing.cases import largest, stack
from chinchilla_xl.core.tracing.display import fill, fixed, join
from chinchilla_xl.core.tracing.formula import Formula, Term, where
from chinchilla_xl.core.tracing.sentences import Figure, worded
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import if_error, index, match, so_far, span, total
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.places import Workings
from chinchilla_xl.workbooks.templates.common.typed import in_labels

_TOLERANCE = 1e-9
PASSED = "The workbook's sums agree."


class Balance(NamedTuple):
    """Two routes to one figure."""

    claim: str
    found: Any
    expected: Any
    # The difference allowed, beyond rounding error.
    slack: float = 0.0


class Alerts(NamedTuple):
    raised: Formula
    order: Formula
    texts: Formula

    def numbered(self, number: Any) -> Formula:
        return if_error(index(span(self.texts), match(number, span(self.order))), "")


class CheckSheet:
    def __init__(self, book: Book, workings: Workings) -> None:
        purpose = (
            "Whether the inputs are usable, whether the sums agree, and what to know before relying on the result."
        )
        self.book, self.workings = book, workings
        self.sheet = book.sheet("Checks", "Checks", purpose, [60, 16, 16, 62], landscape=True)
        self.sheet.heading(
            "Inputs", "Each is tried in turn. The first that fails stops the model, and shows on every sheet."
        )
        for column, title in enumerate(("What would stop the model", "Check", "", "First problem"), 1):
            self.sheet.put(self.sheet.row, column, title, "header" if column == 2 else "header note")
        self.sheet.row += 1
        self._problem: Any = ""
        self._flags: list[Term] = []
        self._breach: Any = ""
        self._breaches: Any = 0.0
        self._tiers = 0

    def require(self, rules: Iterable[Rule]) -> None:
        """From here on, Workings is empty unless these rules hold too."""
        sheet = self.sheet
        for rule in (rule for rule in rules if isinstance(rule.broken, Formula)):
            rule = rule._replace(message=in_labels(rule.message))
            label = rule.message.replace("{}", "…")
            sheet.put(sheet.row, 1, label, "note")
            sheet.make_room(sheet.row, label, 1, 1, "note")
            self._flags.append(
                sheet.put(
                    sheet.row,
                    2,
                    where(self._problem == "", if_error(where(rule.broken, 1, 0), 1), 0),
                    "value",
                    Unit.CHECK,
                )
            )
            message = if_error(worded(rule.message, rule.figures, self.book.sign), label) if rule.figures else label
            problem = where(Formula(self._flags[-1:]) == 1, message, self._problem)
            self._problem = Formula([sheet.put(sheet.row, 4, problem, "note")])
            sheet.row += 1
        self._tiers += 1
        self.workings.gate = None
        self.workings.gate = self.workings.line(
            "The inputs so far can be used", self._problem == "", name=f"usable_{self._tiers}"
        )

    def close_inputs(self) -> Formula:
        """The name that is true while the model can be calculated."""
        self.sheet.warn(Formula(self._flags), "{}=1")
        self.book.define("input_problem", self._problem)
        self.inputs_ok = self.sheet.line("The inputs can be used", self._problem == "", name="inputs_ok")
        self.sheet.gate = self.workings.gate = self.inputs_ok
        return self.inputs_ok

    def check_balances(self, balances: Sequence[Balance]) -> None:
        sheet = self.sheet
        sheet.heading(
            "Errors", "Each figure is reached in two ways. A difference means that a formula has been typed over."
        )
        table = sheet.table(len(balances), units=False)
        self._claims = table.column("Claim", [balance.claim for balance in balances], Unit.TEXT)
        found = table.column("Found", stack(*(balance.found for balance in balances)), Unit.FIGURE)
        expected = table.column("Expected", stack(*(balance.expected for balance in balances)), Unit.FIGURE)
        agrees = abs(found - expected) <= _TOLERANCE * largest(abs(expected), 1) + stack(
            *(balance.slack for balance in balances)
        )
        self._errors = table.column("Check", if_error(where(agrees, 0, 1), 1), Unit.CHECK, "label")
        sheet.warn(self._errors, "{}=1")

    def list_alerts(self, alerts: Sequence[Alert], details: Collection[str] = ()) -> Alerts:
        """Breaches come first. Those whose topic is among `details` come last, and stay off the Summary."""
        sheet, alerts = (
            self.sheet,
            sorted(
                (each for each in alerts if isinstance(each.raised, Formula)),
                key=lambda each: (not each.is_breach, each.topic in details),
            ),
        )
        sheet.heading("Alerts")
        table = sheet.table(len(alerts), units=False)
        table.column("Topic", [alert.topic for alert in alerts], Unit.TEXT)
        raised = table.column("Raised", where(stack(*(alert.raised for alert in alerts)), 1, 0), Unit.FLAG)
        order = table.column("Order", where(raised == 1, total(so_far(raised)), ""), Unit.COUNT)
        self.workings.heading("The figures in the alerts")
        sentences = (self._worded(alert, raised[place] == 1) for place, alert in enumerate(alerts))
        texts = table.column("Alert", stack(*sentences), Unit.TEXT, "note")
        for row in range(table.first_row, sheet.row):
            sheet.make_room(row, "", 4, 1, "note", lines=2)
        if breaches := sum(alert.is_breach for alert in alerts):
            self._breach = if_error(index(span(texts), match(1, span(raised[:breaches]))), "")
            self._breaches = total(span(raised[:breaches]))
        spaced = (where(texts[place] == "", "", join(texts[place], " ")) for place in range(len(alerts)))
        sheet.heading("All alerts together")
        sheet.paragraph(join(*spaced), "aside", lines=5, name="alerts")
        count = sheet.line("Alerts raised", total(span(raised)), Unit.COUNT, "alert_count")
        if last := sum(each.topic in details for each in alerts):
            count = sheet.line("Of those, for the Summary", total(span(raised[:-last])), Unit.COUNT)
        return Alerts(count, order, texts)

    def _worded(self, alert: Alert, is_raised: Formula) -> Any:
        """A figure gets a cell of its own, because putting it in words repeats it."""
        figures = (
            Figure(self.workings.line(alert.topic, where(is_raised, value, ""), unit), unit)
            for value, unit in alert.figures
        )
        return where(is_raised, alert._replace(figures=tuple(figures)).text(self.book.sign), "")

    @property
    def problems(self) -> Any:
        """How many there are, once the balances and the alerts are written. Any turns the status line red."""
        return total(span(self._errors)) + self._breaches

    def show_on_every_sheet(self) -> None:
        """It is grey when all is well, because a board reads green as approval."""
        sheet, errors = self.sheet, total(span(self._errors))
        sheet.heading("The status line")
        count = sheet.line("Problems", self.problems, Unit.COUNT, "problem_count")
        sheet.gate = None
        first = index(span(self._claims), match(1, span(self._errors)))
        error = fill("Do not rely on these figures. This check fails: {}. See the Checks sheet.", first)
        more = where(count > 1, fill("{} problems, all on the Checks sheet. The first: ", fixed(count)), "")
        verdict = where(count == 0, PASSED, join(more, where(errors > 0, error, self._breach)))
        status = sheet.paragraph(where(self.inputs_ok, verdict, self._problem), name="master_check")
        passed = sheet.line("There is no problem", status == PASSED, name="checks_ok")
        for each in self.book.sheets:
            each.show_status(status, passed)
