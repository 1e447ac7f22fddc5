"""The report as a workbook."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from openpyxl.utils import get_column_letter

from chinchilla_xl.core.files import whole_file
from chinchilla_xl.core.finance.lines import LINE_LABELS
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.plans.results import RESULTS, ROW_RESULTS
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.batch import overview
from chinchilla_xl.workbooks.batch.digest import SUMS, Digest, Source
from chinchilla_xl.workbooks.batch.report import Report
from chinchilla_xl.workbooks.batch.rows import Columns, formatted, numbers_text
from chinchilla_xl.workbooks.batch.spool import Spool
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.charts import MONEY, Axis, bars
from chinchilla_xl.workbooks.layout.grid import constant_xml
from chinchilla_xl.workbooks.layout.saved_xml import LONGEST_TEXT
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.tables.table import matching

_CHUNK = 2048
# In characters, with room for the names, at a size that can be read.
_PAGE_WIDTH = 140
# A sheet past 2 GB needs Zip64, and Excel offers to repair Python's.
_ROWS_A_SHEET = 300_000
_LEADING = (
    *("currency", "approach", "recommended", "params", "tokens", "ratio", "loss", "launch_date"),
    *LINE_LABELS,
    *SUMS,
)
# Inputs whose label is also that of a line of cost.
_TITLES = {"experiments": "Experiments, times the run", "post_training": "Post-training, times the run"}
_TITLES |= {"fixed_costs": "Fixed costs, as given", "service_costs": "Service costs, a month"}


def write(source: Source, pieces: Iterable[Report], path: Path) -> None:
    with whole_file(path) as stream, TemporaryFile(dir=path.resolve().parent) as file:
        spool = Spool(file)
        _book(Digest(source, map(spool.kept, pieces)), spool).write(stream)


def _book(digest: Digest, spool: Spool) -> Book:
    book, frame = Book("Compute report"), digest.frame
    for title in ("name", *digest.carried):
        if (is_long := matching(frame[title].to_numpy(object), lambda text: len(text) > LONGEST_TEXT)).any():
            cut = (
                f"{title} is cut to the {LONGEST_TEXT:,} characters that a cell holds in"
                f" {digest.table.listed_rows(is_long)}."
            )
            digest.table.notes.append(f"{cut} A .csv report keeps it whole.")
    _summary(book, digest)
    known: dict[str, Any] = {**RESULTS, **ROW_RESULTS, **PLAN_INPUTS}
    columns = {"name": ("Name", Unit.TEXT, 28), "status": ("Status", Unit.TEXT, 8 if digest.succeeded.all() else 24)}
    columns |= {title: (title, Unit.TEXT, 14) for title in digest.carried}
    for name in (*_LEADING, *known):
        if name in digest.listed[0]:
            spec = known[name]
            columns[name] = (_TITLES.get(name, spec.label), spec.unit, 15 if spec.unit is Unit.MONEY else 13)
    columns |= {"source_row": ("Source row", Unit.YEAR, 9)}
    columns |= {name: (name.capitalize(), Unit.TEXT, 120) for name in ("advice", "alerts")}
    for number, first in enumerate(range(0, len(frame), _ROWS_A_SHEET), 1):
        name, end = f"Results {number}" if first else "Results", min(first + _ROWS_A_SHEET, len(frame))
        goes_on = f" They go on in Results {number + 1}." if end < len(frame) else ""
        purpose = f"Figures, not formulas. Money is in each row's currency.{goes_on}"
        _long_table(book, name, purpose, columns, end - first, spool.between(first, end))
    failed = {
        "source_row": ("Source row", Unit.TEXT, 11),
        "name": ("Name", Unit.TEXT, 28),
        "status": ("Cause", Unit.TEXT, 130),
    }
    causes = {name: frame[name].to_numpy()[~digest.succeeded] for name in failed}
    _long_table(book, "Failed", "These rows are not in any total.", failed, len(causes["name"]), [causes])

    sheet = book.sheet(
        "Assumptions", "Assumptions", "What the rows that succeeded were planned with.", [28, 44, 60], landscape=True
    )
    used = overview.assumptions(digest)
    table = sheet.table(len(used), units=False)
    for title, cells, role in zip(
        ("Input", "Values used", "From"), zip(*used, strict=True), ("label", "sentence", "sentence"), strict=True
    ):
        table.column(title, list(cells), Unit.TEXT, role)
    return book


def _summary(book: Book, digest: Digest) -> None:
    shown = overview.uses(digest)
    sheet = book.sheet(
        "Summary",
        "Compute report",
        f"From {digest.source}. Different currencies are never added.",
        [31, *[14] * max(len(shown) + len(SUMS), 5)],
    )
    headline = sheet.paragraph(overview.headline_of(digest), "lead")
    if not digest.succeeded.all():
        sheet.warn(headline, "TRUE")
    for place, group in enumerate(overview.groups(digest)):
        book.currency = group.currency
        which = (
            f"the {len(group.largest)} largest of {group.rows:,} rows"
            if group.rows > len(group.largest)
            else "largest first"
        )
        sheet.heading(f"Cost in {group.currency}, {which}", new_page=place > 0)
        table = sheet.table(len(group.largest))
        names = table.column("Name", group.largest["name"].tolist(), Unit.TEXT)
        costs = {title: table.column(title, group.largest[name].tolist(), Unit.MONEY) for name, title in shown.items()}
        sums = shown | SUMS
        for name, title in SUMS.items():
            table.column(title, group.largest[name].tolist(), Unit.MONEY)
        if group.totals is not None:
            totals = group.totals[list(sums)]
            if group.rows > len(group.largest):
                rest = (totals - group.largest[totals.index].sum()).round(2)
                table.foot("The other rows", dict(zip(sums.values(), rest, strict=True)), "value")
            table.foot("Total", dict(zip(sums.values(), totals, strict=True)))
        up = Axis(f"Cost, {group.currency}", MONEY)
        sheet.chart(bars("Cost of each project, by use", names, costs, up, sideways=True), 8 + len(group.largest))
        if group.totals is not None:
            _shares(sheet, group, shown)
        _subtotals(sheet, group)
    if counts := overview.alert_counts(digest):
        sheet.heading("Alerts", "Each row's are in the last column of Results.")
        table = sheet.table(len(counts), units=False)
        table.column("Topic", list(counts), Unit.TEXT)
        table.column("Rows", [rows for rows, _ in counts.values()], Unit.COUNT)
        table.column("For example", [text for _, text in counts.values()], Unit.TEXT, "note", width=4)
    if digest.table.notes:
        sheet.heading("How the file was read")
    for note in digest.table.notes:
        sheet.paragraph(note)


def _shares(sheet: Sheet, group: overview.Group, shown: dict[str, str]) -> None:
    sheet.row += 1
    table = sheet.table(len(shown))
    uses = table.column("Use", list(shown.values()), Unit.TEXT)
    shares = table.column(
        "Share of the cost", (group.totals[list(shown)] / group.totals["total_cost"]).tolist(), Unit.SHARE
    )
    sheet.row = table.header_row
    sheet.chart(bars("All rows, by use", uses, {"Share": shares}, Axis("", "0%"), sideways=True), 9, 3)


def _subtotals(sheet: Sheet, group: overview.Group) -> None:
    for title, sums in group.subtotals.items():
        sheet.heading(f"Cost in {group.currency}, by {title}")
        table = sheet.table(len(sums))
        table.column("Value", sums.index.tolist(), Unit.TEXT)
        table.column("Rows", sums["rows"].tolist(), Unit.COUNT)
        for name, label in SUMS.items():
            table.column(label, sums[name].tolist(), Unit.MONEY)


def _long_table(
    book: Book,
    name: str,
    purpose: str,
    columns: dict[str, tuple[str, Unit, int]],
    count: int,
    pieces: Iterable[Columns],
) -> None:
    widths = [width for *_, width in columns.values()]
    sheet = book.sheet(name, name if name != "Failed" else "Failed rows", purpose, widths, landscape=True)
    table = sheet.table(0, units=False)
    for title, unit, _ in columns.values():
        table.column(title, ["None"] if not count and title == "Name" else [], unit)
    last = table.first_row + max(count, 1) - 1
    sheet.row, sheet.frozen = last, f"B{table.first_row}"
    page = sheet.worksheet
    page.auto_filter.ref = f"A{table.header_row}:{get_column_letter(len(columns))}{last}"
    page.print_title_rows = f"{table.header_row}:{table.header_row}"
    if "budget" in columns:
        sheet.printed_columns = list(columns).index("budget") + 1
        page.page_setup.fitToWidth = math.ceil(sum(widths[: sheet.printed_columns]) / _PAGE_WIDTH)
        page.print_title_cols = "A:A"
    styles = {
        name: book.style("label" if unit is Unit.TEXT else "value", unit) for name, (_, unit, _) in columns.items()
    }
    sheet.grid.tail = count, _rows_xml(pieces, styles, table.first_row)


def _cells_xml(column: Any, style: int) -> list[str]:
    if column.dtype.kind != "f" or column.strides == (0,):
        return formatted(column, partial(constant_xml, style))
    opening, closing = constant_xml(style, 0).split("<v>0</v>")
    values = numbers_text(column).decode()[1:-1].replace(",", f"</v>{closing},{opening}<v>")
    return f"{opening}<v>{values}</v>{closing}".replace("<v>null</v>", "").split(",")


def _rows_xml(pieces: Iterable[Columns], styles: dict[str, int], first_row: int) -> Iterator[str]:
    numbers = itertools.count(first_row)
    for columns in pieces:
        for first in range(0, len(columns["name"]), _CHUNK):
            cells = (_cells_xml(columns[name][first : first + _CHUNK], style) for name, style in styles.items())
            yield "".join([f'<row r="{next(numbers)}">{"".join(row)}</row>' for row in zip(*cells, strict=True)])
