"""A saved table with a case in each column: the contracts, the scenarios or the quotes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import Any

from openpyxl.cell import Cell

from chinchilla_xl.core.errors import listed, quoted
from chinchilla_xl.core.inputs.parsing import is_blank
from chinchilla_xl.core.plans.brief import Named
from chinchilla_xl.workbooks.saved.inputs import with_catalogue
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.common.reference import Catalogue
from chinchilla_xl.workbooks.templates.plan.cases import NAME


class Cases:
    def __init__(self, values: Values, catalogue: Catalogue, table: str, kind: str, fields: Collection[str]) -> None:
        """`table` is its defined name, and `kind` is what one case is called."""
        self.values, self.catalogue, self.table, self.kind = values, catalogue, table, kind
        values.saved.require([table])
        header, *body = values.saved.rows(table)
        rows = {str(row[-1].value): row for row in body if row[-1].value in (NAME, *fields)}
        # The hidden names may stand further off than the next column.
        count = max((at for at, cell in enumerate(header[:-1], 1) if values.saved.as_written(cell)), default=0)
        # The cells of each column, by field.
        self.columns = [{field: row[at] for field, row in rows.items()} for at in range(count)]

    def named(self, value_of: Callable[[Cell], Any]) -> dict[str, dict[str, Cell]]:
        """Each column, empty or not. An empty one gives way to a namesake that is filled in."""
        found: dict[str, dict[str, Cell]] = {}
        names = {}
        columns = sorted(enumerate(self.columns, 1), key=lambda each: not self.held(each[1], value_of))
        for number, cells in columns:
            name = str((NAME in cells and value_of(cells[NAME])) or f"{self.kind} {number}")
            names[number] = f"{name} ({number})" if name in found else name
            found[names[number]] = cells
        return {names[number]: found[names[number]] for number in sorted(names)}

    def held(self, cells: dict[str, Cell], value_of: Callable[[Cell], Any]) -> dict[str, Any]:
        found = {field: value_of(cell) for field, cell in cells.items() if field != NAME}
        return with_catalogue({field: value for field, value in found.items() if not is_blank(value)}, self.catalogue)

    def read(self, given: Named) -> dict[str, dict[str, Any]]:
        """A case that is `given` takes the place of its namesake. One that is left with nothing goes."""
        value_of = self.values.of
        found = {name: held for name, cells in self.named(value_of).items() if (held := self.held(cells, value_of))}
        for name, fields in given.items():
            if dropped := [field for field in found.get(name, ()) if field not in fields]:
                self.values.saved.remarks.append(
                    f"The {self.kind.lower()} {quoted(name)} is as you now give it, without its {listed(dropped)}."
                )
            found[name] = with_catalogue(fields, self.catalogue)
        return found

    def claim(self, names: Iterable[str], overridden: Callable[[str, str], bool]) -> None:
        """`names` are those of the new plan, in order. A field that is `overridden` loses its formula."""
        places = {name: place for place, name in enumerate(names, 1)}
        for name, cells in self.named(self.values.of).items():
            if name in places or self.held(cells, self.values.of):
                for field, cell in cells.items():
                    key = f"{self.table} {field} {places[name]}" if name in places else ""
                    self.values.saved.claim(cell, key, keeps_formula=not overridden(name, field))
