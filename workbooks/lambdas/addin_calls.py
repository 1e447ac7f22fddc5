"""Find the cells of a workbook that a LAMBDA cannot answer."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from typing import Any

from openpyxl.formula import Tokenizer
from openpyxl.formula.tokenizer import Token
from openpyxl.utils import range_boundaries

from chinchilla_xl.core.costs.chip_names import CHIP_KEYS, chip_key, find_chip
from chinchilla_xl.core.functions.catalogue import FUNCTIONS
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.model.laws import LAWS
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.package import load_read_only, mended

_OURS = re.compile(rf"({'|'.join(FUNCTIONS)})\(", re.IGNORECASE)
_RANGE = re.compile(r"(?:'?(.+?)'?!)?(\$?[A-Z]+\$?\d+(?::\$?[A-Z]+\$?\d+)?)")


def cells_needing_addin(package: zipfile.ZipFile, available: Collection[str]) -> list[str]:
    sheets = (package.read(part).upper() for part in package.namelist() if "/worksheets/" in part)
    if not any(f"{name}(".encode() in xml for xml in sheets for name in FUNCTIONS):
        return []
    copy = mended(package)
    formulas, stored = load_read_only(copy, values=False), cache(lambda: load_read_only(copy, values=True))

    @cache
    def text_cells(title: str) -> dict[tuple[int, int], str]:
        rows = stored()[title].iter_rows() if title in formulas.sheetnames else ()
        return {
            (cell.column, cell.row): cell.value for row in rows for cell in row if cell.data_type == "s" and cell.value
        }

    @cache
    def texts(title: str, reference: str) -> list[str]:
        """The text in the cells that a reference or a name points at."""
        name = formulas.defined_names.get(reference)
        if not (parts := _RANGE.fullmatch(name.attr_text if name else reference)):
            return []
        bounds: Any = range_boundaries(parts[2])
        left, top, right, bottom = bounds
        cells = text_cells(parts[1] or title)
        if (left, top) == (right, bottom):
            return [cells[left, top]] if (left, top) in cells else []
        return [text for (column, row), text in cells.items() if left <= column <= right and top <= row <= bottom]

    found = []
    for sheet in formulas.worksheets:
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            formula = getattr(cell.value, "text", cell.value)
            if not (isinstance(formula, str) and _OURS.search(formula)):
                continue
            if reason := next(_reasons(formula, available, partial(texts, sheet.title)), None):
                found.append(f"{sheet.title}!{cell.coordinate}: {reason}")
    return found


def _calls(formula: str) -> Iterator[tuple[str, list[list[Token]]]]:
    """Each call as it is written, with the tokens of each argument."""
    open_calls: list[tuple[str, list[list[Token]]]] = [("", [[]])]
    for token in Tokenizer(formula).items:
        if token.subtype == Token.OPEN:
            open_calls[-1][1][-1].append(token)
            open_calls.append((token.value[:-1], [[]]))
        elif token.subtype == Token.CLOSE:
            yield open_calls.pop()
        elif token.type == Token.SEP:
            open_calls[-1][1].append([])
        elif token.type != Token.WSPACE:
            open_calls[-1][1][-1].append(token)


def _reasons(formula: str, available: Collection[str], texts: Callable[[str], list[str]]) -> Iterator[str]:
    for written, arguments in _calls(formula):
        name = re.split(r"[!.]", written)[-1].upper()
        if not (function := FUNCTIONS.get(name)):
            continue
        if not function.compute:
            yield f"{name} cannot be a formula"
        elif name not in available:
            yield f"the workbook has its own name {name}"
        elif "!" in written:
            yield f"{name} is a link to another file"
        for spec, tokens in zip(function.arguments, arguments, strict=False):
            if spec.unit is Unit.RUNS and tokens:
                yield f"{name} cannot fit runs as a formula"
            elif len(tokens) == 1:
                unread = (text for text in _held(tokens[0], texts) if text and _needs_addin(text, spec))
                yield from (f"a formula cannot read '{text}' as {spec.name}" for text in unread)


def _held(token: Token, texts: Callable[[str], list[str]]) -> list[str]:
    """The text that an argument gives: its own, or that of the cells which it points at."""
    if token.subtype == Token.TEXT:
        return [token.value[1:-1]]
    return texts(token.value) if token.subtype == Token.RANGE else []


def _needs_addin(text: str, spec: Input) -> bool:
    if spec.unit is Unit.CHIP:
        return chip_key(text) not in CHIP_KEYS and (bool(find_chip(text)) or text[0].isdigit())
    if spec.unit is Unit.LAW:
        return text.strip().lower() not in LAWS
    return spec.unit is not Unit.CHOICE or text.strip().lower() not in spec.choices
