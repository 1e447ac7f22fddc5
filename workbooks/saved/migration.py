"""What a stored format's module tells the engine."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

from chinchilla_xl.core.plans.one import Plan
from chinchilla_xl.core.tracing.formula import Formula
from chinchilla_xl.workbooks.layout.record import Record, unpacked
from chinchilla_xl.workbooks.saved.figures import Layout
from chinchilla_xl.workbooks.saved.formulas import BROKEN, Area, Spot, prefix, references_in


class Changes(NamedTuple):
    """What the command gives, which overrides what was saved."""

    options: Mapping[str, Any] = {}
    scenarios: Mapping[str, Mapping[str, object]] = {}
    quotes: Mapping[str, Mapping[str, object]] = {}
    contracts: Mapping[str, Mapping[str, object]] = {}
    by_month: Iterable[Mapping[str, object]] = ()


class Restated(NamedTuple):
    """What an old cell now is."""

    # Under our own names for the sheets. Empty for a constant.
    formula: str
    value: Any

    @classmethod
    def of(cls, figure: Any) -> Restated:
        return cls(figure.text, figure.value) if isinstance(figure, Formula) else cls("", figure)


EMPTY, GONE = Restated("", None), Restated(BROKEN, None)


class OldRange(NamedTuple):
    """A cell or a range on one of our old sheets, to which something of the user's refers."""

    # As we named it, whatever its tab says.
    sheet: str
    area: Area
    # The function of which it is a whole argument, such as "SUM". Empty if there is none.
    function: str
    # `layout.labels((row, column))` gives a cell's row label and column header, and `layout.page.cells` what it holds.
    layout: Layout


class NewBook(NamedTuple):
    layouts: Mapping[str, Layout]
    names: Mapping[str, str]

    def figure(self, sheet: str, row: str, column: str) -> Formula | None:
        """The one cell with this row label and column header."""
        layout = self.layouts[sheet]
        rows = [at for at, line in layout.rows.items() if line.label == row]
        lines = ((at, layout.columns(layout.header_of(at))) for at in rows)
        found = [(at, place) for at, columns in lines for place, line in columns.items() if line.label == column]
        found = [spot for spot in found if spot in layout.page.ours]
        return self.total(sheet, Area(*found[0], *found[0])) if len(found) == 1 else None

    def total(self, sheet: str, area: Area) -> Formula:
        """The sum of a range, or else its one cell."""
        cells, text = self.layouts[sheet].page.cells, prefix(sheet) + area.text()
        values = [cells[spot].value if spot in cells else None for spot in area.spots()]
        if len(values) == 1:
            return Formula.of(text, values[0] if values[0] is not None else "")
        return Formula.of(f"SUM({text})", sum(value for value in values if isinstance(value, float)))

    def area(self, name: str) -> tuple[str, Area]:
        """The sheet and the range of a defined name."""
        (reference,) = references_in(self.names[name])
        return reference.sheet, Area.of(reference.area)


class Format(NamedTuple):
    # What that format's template wrote, for a file that has no record of its own. None if today's still writes it.
    specimen: Callable[[], Record] | None = None
    # The sheets whose formulas differ from the specimen's with the inputs.
    varying: Collection[str] = ()
    # Our defined names that are now others.
    renamed: Mapping[str, str] = {}
    # What an old range now is: a reference or an expression, under our own names for the sheets.
    # None leaves it to be followed by keys, names and labels.
    moved: Callable[[OldRange, NewBook], str | None] = lambda old, new: None
    # For each sheet whose figures are now in another shape or unit, today's formula for one of its cells.
    # None leaves that cell to be followed.
    restated: Mapping[str, Callable[[Layout, Spot, NewBook], Restated | None]] = {}
    # Its own readers, where today's cannot serve: of the chips and laws, and of the plan's or the portfolio's inputs.
    catalogue: Callable[..., Any] | None = None
    read: Callable[..., Any] | None = None
    # Why an upgrade moves figures: a portfolio's under "", and under a result's name what moves that one alone.
    causes: Mapping[str, str] = {}
    # Why it moves this plan's.
    why: Callable[[Plan], Sequence[str]] = lambda made: ()


def shipped(name: str) -> Callable[[], Record]:
    """A specimen that tests/fixtures/make_specimen.py made."""
    return lambda: unpacked((files(__package__) / "specimens" / f"{name}.xz").read_bytes())
