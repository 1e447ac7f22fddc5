"""Add our styles to a user's, whose numbers therefore stay as they are."""

from __future__ import annotations

from collections.abc import Iterable
from copy import deepcopy

from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE, is_date_format

from chinchilla_xl.workbooks.parts import MAIN, WORKBOOK, Element, Package, added, child

_ORDER = ("numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs", "cellStyles", "dxfs")


def _styles(package: Package) -> Element:
    return package.xml(package.related(WORKBOOK, "styles")[0])


def _content(element: Element) -> object:
    return element.tag, tuple(sorted(element.attrib.items())), tuple(map(_content, element))


def _number_formats(styles: Element) -> dict[int, str]:
    return {int(each.get("numFmtId")): each.get("formatCode") for each in styles.iterfind(f"{MAIN}numFmts/*")}


def _merged(styles: Element, tag: str, ours: Iterable[Element]) -> list[str]:
    """The number that each of ours has in this list. What an earlier rebuild added is used again."""
    held, numbers = child(styles, tag, _ORDER), []
    known = {_content(each): number for number, each in reversed(list(enumerate(held)))}
    for each in ours:
        if (content := _content(each)) not in known:
            known[content] = len(held)
            held.append(deepcopy(each))
        numbers.append(str(known[content]))
    held.set("count", str(len(held)))
    return numbers


def merge_styles(source: Package, target: Package) -> tuple[list[str], list[str]]:
    """The new number of each of the source's cell styles, and of each of its conditional styles."""
    ours, styles = _styles(source), _styles(target)
    held, formats = child(styles, "numFmts", _ORDER), {}
    for number, code in _number_formats(ours).items():
        known = {code: number for number, code in _number_formats(styles).items()}
        if code not in known:
            known[code] = max(BUILTIN_FORMATS_MAX_SIZE - 1, 0, *_number_formats(styles)) + 1
            added(held, "numFmt", numFmtId=str(known[code]), formatCode=code)
        formats[str(number)] = str(known[code])
    held.set("count", str(len(held)))
    cell_styles = ours.find(f"{MAIN}cellXfs")
    for part in ("font", "fill", "border"):
        numbers = _merged(styles, f"{part}s", ours.find(f"{MAIN}{part}s"))
        for style in cell_styles:
            style.set(f"{part}Id", numbers[int(style.get(f"{part}Id"))])
    for style in cell_styles:
        style.set("numFmtId", formats.get(style.get("numFmtId"), style.get("numFmtId")))
    return _merged(styles, "cellXfs", cell_styles), _merged(styles, "dxfs", ours.iterfind(f"{MAIN}dxfs/*"))


def date_styles(package: Package) -> set[int]:
    """Those that show a day or a year, and not only a time."""
    styles = _styles(package)
    formats = {**BUILTIN_FORMATS, **_number_formats(styles)}
    codes = (formats.get(int(style.get("numFmtId", 0)), "") for style in styles.find(f"{MAIN}cellXfs"))
    return {number for number, code in enumerate(codes) if is_date_format(code) and {"d", "y"} & set(code.lower())}
