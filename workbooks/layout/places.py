"""Workings on several sheets. What a step is for chooses its sheet, and not where it is first used."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

from chinchilla_xl.core.tracing.formula import Formula, where
from chinchilla_xl.core.tracing.periods import is_over_periods, is_row, whole_row
from chinchilla_xl.core.tracing.steps import Place, recording
from chinchilla_xl.core.tracing.units import ADDED_UNITS, Unit
from chinchilla_xl.core.tracing.worksheet import anchored, if_error, is_reference, total
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.sheet import FIRST_VALUE_COLUMN, Sheet, Table

_Key: TypeAlias = tuple[str, ...]
# The plan's own steps never refer to these, so that an auditor need not open them.
_MACHINERY = (Place.CASES, Place.SOLVER)
_ON_MODEL = (Place.MODEL, Place.CLOSE)


class _Written(NamedTuple):
    cells: Formula
    place: Place


class _Section(NamedTuple):
    sheet: Sheet
    heading_row: int
    title: str
    place: Place


class _Scope(NamedTuple):
    """What has been worked out under one condition."""

    written: dict[_Key, _Written]
    results: dict[_Key, Any]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, tuple | list):
        for each in value:
            yield from _texts(each)
    else:
        yield from _key(value) if isinstance(value, Formula) else [repr(value)]


def _key(*formulas: Formula | None) -> _Key:
    return tuple([term[0] for each in formulas if each is not None for term in each.terms])


class Places:
    """It stands in for a sheet of workings. A formula that was written before is not written again."""

    def __init__(self, book: Book, sheets: Mapping[Place, Sheet], place: Place) -> None:
        self.book, self.sheets, self.place = book, sheets, place
        # While this is false, formulas show nothing rather than a wall of errors.
        self.gate: Formula | None = None
        self._title, self._headings = "", dict.fromkeys(sheets.values(), "")
        # What has been written under each condition, and the conditions that now hold, outermost first.
        self._under: dict[_Key, _Scope] = {(): _Scope({}, {})}
        self._scopes = [self._under[()]]
        self._sections: list[_Section] = []
        self._forgives = False

    @property
    def sheet(self) -> Sheet:
        """Ready for the next line. A section with no lines gets no heading."""
        sheet = self.sheets[self.place]
        if self._headings[sheet] != self._title:
            self._headings[sheet] = self._title
            self._sections.append(_Section(sheet, sheet.row, self._title, self.place))
            sheet.heading(self._title)
        sheet.gate = self.gate
        return sheet

    def heading(self, title: str) -> None:
        self._title = title

    def line(self, label: str, content: Any, unit: Unit = Unit.NONE, name: str = "") -> Formula:
        return self.sheet.line(label, content, unit, name)

    def switch(self, label: str, condition: Any) -> Formula:
        return self.sheet.switch(label, condition)

    def table(self, rows: int, gate: Any = None, units: bool = True) -> Table:
        return self.sheet.table(rows, gate, units)

    def _earlier(self, key: _Key) -> Formula | None:
        may_use_any = self.place in (*_MACHINERY, Place.PAGES)
        for scope in reversed(self._scopes):
            found: _Written | None = scope.written.get(key)
            if found and (may_use_any or found.place not in _MACHINERY):
                return found.cells
        return None

    def _keep(self, formula: Formula, cells: Formula) -> Formula:
        written = self._scopes[-1].written
        written[_key(formula)] = written[_key(cells)] = _Written(cells, self.place)
        return cells

    def step(self, label: str, formula: Formula, unit: Unit) -> Formula:
        """What is one cell or one row already needs no line."""
        if len(formula.terms) == 1 and (is_reference(formula.terms[0]) or is_row(formula)):
            return formula
        if (cells := self._earlier(_key(formula))) is not None:
            return cells
        if is_over_periods(formula):
            return self._row(label, formula, unit)
        return self._keep(formula, self.line(label, if_error(formula, "") if self._forgives else formula, unit))

    def _row(self, label: str, formula: Formula, unit: Unit) -> Formula:
        sheet = self.sheet
        cells = self._keep(formula, sheet.over_periods(label, formula, unit))
        if self.place in _ON_MODEL and unit in ADDED_UNITS:
            added = total(whole_row(cells))
            cell = sheet.put(sheet.row - 1, FIRST_VALUE_COLUMN, sheet.gated(added), "row total", unit)
            self._keep(added, anchored(Formula([cell])))
        return cells

    def detail(self, label: str, formula: Formula, unit: Unit) -> Formula:
        """The Model sheet gives it a row. A what-if uses that row if it is the same, and otherwise writes it out."""
        if self.place in _ON_MODEL and is_over_periods(formula):
            return self.step(label, formula, unit)
        earlier = self._earlier(_key(formula))
        return formula if earlier is None else earlier

    def routine(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        """Most what-ifs share their contracts, so a routine is traced once for the same cells."""
        key = (function.__qualname__, str(self.place in _MACHINERY), *_texts(arguments))
        for scope in self._scopes:
            if key in scope.results:
                return scope.results[key]
        result = self._scopes[-1].results[key] = function(*arguments)
        return result

    @contextmanager
    def section(self, title: str, condition: Any = True, place: Place | None = None) -> Iterator[None]:
        """Within this, each step of the model becomes a line. Those of a what-if or a search stay together."""
        outer_title, outer_place, outer_gate = self._title, self.place, self.gate
        if self.place not in _MACHINERY or place in _MACHINERY:
            self._title, self.place = title or self._title, place or self.place
        if narrows := isinstance(condition, Formula):
            holds = condition if self.gate is None else where(self.gate, condition, False)
            if (gate := self._earlier(_key(holds))) is None:
                gate = self._keep(holds, self.switch("These steps apply", condition))
            self.gate = gate
            self._scopes.append(self._under.setdefault(_key(gate), _Scope({}, {})))
        with recording(self):
            yield
        self._title, self.place = outer_title, outer_place
        if narrows:
            self.gate = outer_gate
            self._scopes.pop()

    @contextmanager
    def afresh(self) -> Iterator[None]:
        """Within this, nothing that was written before is used again. It is for checking that work."""
        scopes, self._scopes = self._scopes, [_Scope({}, {})]
        yield
        self._scopes = scopes

    def fold(self, sheet: Sheet, is_open: Callable[[str, Place], bool]) -> None:
        """Once the sheet is written, each of its sections becomes a group that folds away under its heading."""
        sections = [each for each in self._sections if each.sheet is sheet]
        ends = [each.heading_row for each in sections[1:]] + [sheet.row]
        for each, end in zip(sections, ends, strict=True):
            sheet.group(range(each.heading_row + 1, end), is_open(each.title, each.place))

    @contextmanager
    def before_checks(self) -> Iterator[None]:
        """The inputs may yet be unusable, so a step that fails is left empty."""
        self._forgives = True
        with recording(self):
            yield
        self._forgives = False


Workings: TypeAlias = Sheet | Places
