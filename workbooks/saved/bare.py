"""Sheets that are just as we wrote them, with no cell to type in. Most of a plan is, and need not be parsed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from chinchilla_xl.workbooks.layout.record import Record, record_of
from chinchilla_xl.workbooks.parts import Package, parsed, without_rows
from chinchilla_xl.workbooks.saved.formulas import Area

_STYLE = re.compile(rb' s="(\d++)"')
_COPIED = re.compile(rb'<f t="shared" ref="([\w:]++)"')


def _settings(outline: bytes) -> list[object]:
    return [(each.tag, each.get("ref"), each.get("sqref"), each.text) for each in parsed(outline).iter()]


def _has_every_copy(sheet: bytes) -> bool:
    """A record leaves out the copies of a formula, so it does not show that one was cleared."""
    runs = (Area.of(text.decode()) for text in _COPIED.findall(sheet))
    return sheet.count(b'<f t="shared" si=') == sum(run.right - run.left for run in runs)


def bare_sheets(package: Package, record: Record) -> Iterator[str]:
    """Those whose record would be the same if it were made again. Their styles may have been renumbered."""
    parts, again = package.sheets(), record_of(package, (), record.input_styles, {}).sheets
    typed = {b"%d" % style for style in record.input_styles}
    for name in record.sheets.keys() & parts.keys():
        if package.relations(parts[name]):
            continue
        (outline, rows), (outline_now, rows_now) = (
            without_rows(each[name].encode()) for each in (record.sheets, again)
        )
        if (
            typed.isdisjoint(_STYLE.findall(rows))
            and (rows == rows_now or _STYLE.sub(b"", rows) == _STYLE.sub(b"", rows_now))
            and _settings(outline) == _settings(outline_now)
            and _has_every_copy(package[parts[name]])
        ):
            yield name
