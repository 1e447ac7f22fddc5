"""Plan each row of a table, and write a report."""

from __future__ import annotations

import tempfile
from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from chinchilla_xl.cli.options import (
    PLAN_GROUPS,
    add_inputs,
    add_output,
    add_table,
    check_output,
    choices_of,
    given_inputs,
    readable,
    tell,
)
from chinchilla_xl.core.errors import InputError

if TYPE_CHECKING:
    from chinchilla_xl.workbooks.batch.report import Report

SOME_FAILED = 1
_SUFFIXES = (".xlsx", ".csv", ".html")
_MOST_TOLD = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE -o REPORT [--workbooks DIR] [options]"
    add_table(parser, "Projects or scenarios, one a row")
    add_output(parser, f"The report: {', '.join(_SUFFIXES)}.", required=True)
    parser.add_argument("--workbooks", type=Path, metavar="DIR", help="Also write a live plan workbook for each row.")
    parser.add_argument("--only-serves", action="store_true", help="Rows with a size and no tokens train nothing.")
    parser.epilog = "Any input of 'plan' is an option here too, and fills what the file leaves out or blank."
    add_inputs(parser, PLAN_GROUPS)


def run(arguments: Namespace) -> int:
    source, output, folder = arguments.file, arguments.output, arguments.workbooks
    check_output(output, _SUFFIXES, arguments.force, source)
    from chinchilla_xl.workbooks.batch import overview, row_plans
    from chinchilla_xl.workbooks.batch.digest import Source
    from chinchilla_xl.workbooks.batch.report import in_pieces, make_report, why_no_total
    from chinchilla_xl.workbooks.tables.files import read_table
    from chinchilla_xl.workbooks.tables.projects import PROJECTS, mark_as_only_serving

    options = given_inputs(arguments)
    table = read_table(source, PROJECTS, choices_of(arguments, options))
    if arguments.only_serves:
        mark_as_only_serving(table)
    # The workbooks need every row at once.
    report = make_report(table, options) if folder else None
    pieces = [report] if report else in_pieces(table, options)
    paths = row_plans.workbook_paths(report, folder) if report else {}
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    for path in paths.values():
        check_output(path, (".xlsx",), arguments.force, source)
    outdated = row_plans.outdated_workbooks(folder, paths.values()) if folder else []
    if outdated and not arguments.force:
        raise InputError(f"{outdated[0]} is the plan of a row that has gone: choose another folder, or add --force.")
    causes: list[str] = []

    def noted(piece: Report) -> Report:
        causes.extend(piece.columns["status"][~piece.succeeded])
        return piece

    no_total = why_no_total(table)
    writer = import_module(f"chinchilla_xl.workbooks.batch.{output.suffix.lower()[1:]}_report")
    writer.write(Source(readable(source.name), table, no_total), map(noted, pieces), output)
    for line in (*table.notes, *causes[:_MOST_TOLD]):
        tell(line)
    if len(causes) > _MOST_TOLD:
        tell(f"The report has the causes of {len(causes) - _MOST_TOLD:,} more.")
    if outdated:
        _set_aside(outdated)
    unwritten = _write_plans(report, paths) if report and paths else 0
    also = f", and {len(paths) - unwritten:,} workbooks in {folder}" if folder else ""
    tell(f"{overview.headline(len(table.rows), len(causes), no_total)} Wrote {output}{also}.")
    return SOME_FAILED if len(causes) or unwritten else 0


def _set_aside(paths: list[Path]) -> None:
    """Someone may have edited them, so they are moved and not deleted."""
    shelf = Path(tempfile.mkdtemp(prefix="outdated-", dir=paths[0].parent))
    for path in paths:
        path.rename(shelf / path.name)
    tell(f"Moved {len(paths):,} plan{'s' * (len(paths) > 1)} of rows that have gone to {shelf}.")


def _write_plans(report: Report, paths: dict[int, Path]) -> int:
    """Returns how many could not be written."""
    from tqdm import tqdm

    from chinchilla_xl.workbooks.batch.row_plans import written_plans

    unwritten = 0
    for place, error in tqdm(written_plans(report, paths), "Workbooks", len(paths), leave=False, disable=None):
        if error:
            tell(f"No workbook for row {report.table.rows[place]}: {error}")
            unwritten += 1
    return unwritten
