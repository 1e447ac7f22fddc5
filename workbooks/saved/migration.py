"""What a stored format's module tells the engine."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from importlib.resources import files
from typing import Any, NamedTuple

from chinchilla_xl.workbooks.layout.record import Record, unpacked
from chinchilla_xl.workbooks.saved.figures import Layout
from chinchilla_xl.workbooks.saved.formulas import Area, address_of, prefix, references_in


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

    def cell(self, sheet: str, row: str, column: str) -> str | None:
        """The address of the one cell with this row label and column header."""
        layout = self.layouts[sheet]
        found = [spot for spot in layout.page.ours if layout.labels(spot) == (row, column)]
        return prefix(sheet) + address_of(found[0]) if len(found) == 1 else None

    def column(self, table: str, header: str) -> str:
        """The cells under this header, in the table with this defined name."""
        (reference,) = references_in(self.names[table])
        area = Area.of(reference.area)
        (at,) = (at for at, line in self.layouts[reference.sheet].columns(area.top).items() if line.label == header)
        return prefix(reference.sheet) + Area(area.top + 1, at, area.bottom, at).text("$A$1")


class Format(NamedTuple):
    # What that format's template wrote, for a file that has no record of its own. None if today's still writes it.
    specimen: Callable[[], Record] | None = None
    # The sheets whose formulas differ from the specimen's with the inputs.
    varying: Collection[str] = ()
    # Our defined names that are now others.
    renamed: Mapping[str, str] = {}
    # What an old range now is: a reference or an expression, under our own names for the sheets.
    # None leaves it to be followed by keys, names and labels, and "#REF!" says that it is gone.
    moved: Callable[[OldRange, NewBook], str | None] = lambda old, new: None
    # Its own readers, where today's cannot serve: of the chips and laws, and of the plan's or the portfolio's inputs.
    catalogue: Callable[..., Any] | None = None
    read: Callable[..., Any] | None = None
    # Why an upgrade moves the figures: by what limits a plan's design, and under "" for any other case.
    causes: Mapping[str, str] = {}


def shipped(name: str) -> Callable[[], Record]:
    """A specimen that tests/fixtures/make_specimen.py made."""
    return lambda: unpacked((files(__package__) / "specimens" / f"{name}.xz").read_bytes())
