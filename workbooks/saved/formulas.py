"""The references in a formula's text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, count, product
from typing import NamedTuple

from openpyxl.utils import column_index_from_string, get_column_letter

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
BROKEN = "#REF!"
# More than the different formulas of a plan.
_REMEMBERED = 2**15

# A row and a column.
Spot = tuple[int, int]

_COLUMN, _ROW = r"\$?[A-Z]{1,3}", r"\$?\d{1,7}"
_BRACKETS = r"\[(?:[^][']|'.|\[(?:[^][']|'.)*\])*\]"
_TOKEN = re.compile(
    r'(?P<text>"(?:[^"]|"")*")'
    r"|(?:(?P<sheet>'(?:[^']|'')+'|\[\d+\][\w.]*|[^\W\d][\w.]*+(?::[\w.]+)?)!)?"
    rf"(?:(?P<area>{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?![\w.(\[!])"
    rf"|(?P<function>[\w.]*+)\(|(?P<name>(?:[^\W\d]|\\)[\w.\\?]*)(?:{_BRACKETS})?|#[A-Z/0]+[!?]?)"
    rf"|(?P<number>[\d.]+(?:[Ee][-+]?\d+)?)|(?P<closing>\))|(?P<space>\s+)|{_BRACKETS}"
)
_TRUTH = re.compile(r"(TRUE|FALSE)(?:\(\))?")
_CORNER = re.compile(r"(\$?(?=[A-Z]))?([A-Z]*)(\$?)(\d*)")
_PLAIN_TITLE = re.compile(r"(?![A-Z]{1,3}\d+$|R\d*(C\d*)?$|C\d*$)[A-Z_]\w*", re.IGNORECASE | re.ASCII)


def spot_of(address: str) -> Spot:
    letters = address.rstrip("0123456789")
    return int(address[len(letters) :]), column_index_from_string(letters)


def address_of(spot: Spot) -> str:
    return f"{get_column_letter(spot[1])}{spot[0]}"


def prefix(title: str) -> str:
    """What goes before an address on that sheet."""
    return f"{title}!" if _PLAIN_TITLE.fullmatch(title) else "'{}'!".format(title.replace("'", "''"))


def free_title(wanted: str, taken: Iterable[str]) -> str:
    """With a number after it, if it needs one."""
    titles, known = chain([wanted], (f"{wanted} ({number})" for number in count(2))), set(map(str.lower, taken))
    return next(title for title in titles if title.lower() not in known)


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, text: str) -> Area:
        corners = [_CORNER.findall(corner)[0] for corner in text.split(":")]
        rows = [int(row) for *_, row in corners if row] or [1, LAST_ROW]
        columns = [column_index_from_string(letters) for _, letters, *_ in corners if letters] or [1, LAST_COLUMN]
        return cls(min(rows), min(columns), max(rows), max(columns))

    @property
    def first(self) -> Spot:
        return self.top, self.left

    @property
    def last(self) -> Spot:
        return self.bottom, self.right

    @property
    def is_cell(self) -> bool:
        return self.first == self.last

    def text(self, like: str = "") -> str:
        """With the dollar signs of the range that it is `like`."""
        patterns = [_CORNER.findall(corner)[0] for corner in like.split(":")]
        is_tall = (self.top, self.bottom) == (1, LAST_ROW)
        is_wide = (self.left, self.right) == (1, LAST_COLUMN) and not is_tall
        first, last = (
            ("" if is_wide else pattern[0] + get_column_letter(column)) + ("" if is_tall else f"{pattern[2]}{row}")
            for (row, column), pattern in ((self.first, patterns[0]), (self.last, patterns[-1]))
        )
        return first if self.is_cell and ":" not in like else f"{first}:{last}"

    def holds(self, spot: Spot) -> bool:
        return self.top <= spot[0] <= self.bottom and self.left <= spot[1] <= self.right

    def spots(self) -> Iterator[Spot]:
        return product(range(self.top, self.bottom + 1), range(self.left, self.right + 1))


class Reference(NamedTuple):
    text: str
    # Empty if it names none.
    sheet: str
    # It has an area, such as $A$1:B2, or a name.
    area: str
    name: str
    # The function of which it is a whole argument, in capitals, if there is one.
    function: str


def _sheet_of(token: re.Match[str]) -> str:
    sheet = token["sheet"] or ""
    return sheet[1:-1].replace("''", "'") if sheet.startswith("'") else sheet


def rewritten(formula: str, replacement: Callable[[Reference], str]) -> str:
    functions = [""]

    def replaced(token: re.Match[str]) -> str:
        if token["function"] is not None:
            functions.append(token["function"].upper())
        elif token["closing"] and len(functions) > 1:
            functions.pop()
        elif token["area"] or token["name"]:
            around = formula[: token.start()].rstrip()[-1:] + formula[token.end() :].lstrip()[:1]
            function = functions[-1] if around in ("()", "(,", ",,", ",)") else ""
            return replacement(
                Reference(token[0], _sheet_of(token), token["area"] or "", token["name"] or "", function)
            )
        return token[0]

    return _TOKEN.sub(replaced, formula)


def references_in(formula: str) -> list[Reference]:
    tokens = (token for token in _TOKEN.finditer(formula) if token["area"] or token["name"])
    return [Reference(token[0], _sheet_of(token), token["area"] or "", token["name"] or "", "") for token in tokens]


def sole_reference(formula: str) -> Reference | None:
    """If the formula is nothing else."""
    return next((each for each in references_in(formula) if each.text == formula), None)


@lru_cache(_REMEMBERED)
def _pattern(formula: str, moves_down: bool) -> tuple[str, list[int], list[int]]:
    """With a field for each column and row that moves when it is copied. Then those columns, and those rows."""
    columns: dict[str, int] = {}
    rows: dict[str, int] = {}

    def corner(text: str) -> str:
        fixed_column, letters, fixed_row, row = _CORNER.findall(text)[0]
        if letters and not fixed_column:
            letters = f"{{{columns.setdefault(letters, len(columns))}}}"
        if moves_down and row and not fixed_row:
            row = f"{{rows[{rows.setdefault(row, len(rows))}]}}"
        return f"{fixed_column}{letters}{fixed_row}{row}"

    def with_fields(token: re.Match[str]) -> str:
        area = token["area"]
        return token[0].removesuffix(area) + ":".join(map(corner, area.split(":"))) if area else token[0]

    pattern = _TOKEN.sub(with_fields, formula.replace("{", "{{").replace("}", "}}"))
    return pattern, list(map(column_index_from_string, columns)), list(map(int, rows))


def filled(formula: str, down: int, across: int) -> str:
    """As it reads when it is copied that far."""
    pattern, columns, rows = _pattern(formula, down != 0)
    letters = [get_column_letter((column + across - 1) % LAST_COLUMN + 1) for column in columns]
    return pattern.format(*letters, rows=[row + down for row in rows])


@lru_cache(_REMEMBERED)
def shape_of(formula: str) -> str:
    """Without its addresses, and without what Excel and LibreOffice each spell in their own way."""

    def plain(token: re.Match[str]) -> str:
        if token["area"]:
            return "@"
        if token["number"]:
            return f"{float(token[0]):.10g}"
        return token["text"] or ("" if token["space"] else token[0].upper().removeprefix("_XLFN."))

    return _TRUTH.sub(lambda word: str(int(word[1] == "TRUE")), _TOKEN.sub(plain, formula))
