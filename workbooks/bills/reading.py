"""From the paths that the user gives to bills, one for each layout."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from chinchilla_xl.core.errors import InputError, listed, nearest, quoted
from chinchilla_xl.workbooks.bills.bill import Bill, together
from chinchilla_xl.workbooks.bills.books import Books, ImportOptions
from chinchilla_xl.workbooks.bills.clouds import CLOUDS, Cloud, cloud_of, letters
from chinchilla_xl.workbooks.bills.columns import BILLS, check_names, months_across
from chinchilla_xl.workbooks.bills.coverage import part_months, part_months_of_days
from chinchilla_xl.workbooks.bills.exports import added_up, export_bill, how_it_was_read, with_months
from chinchilla_xl.workbooks.bills.labels import TAGS
from chinchilla_xl.workbooks.bills.memory import Memory
from chinchilla_xl.workbooks.bills.overlaps import Part, settle_overlaps
from chinchilla_xl.workbooks.bills.pieces import Export, first_row, has_plain_numbers
from chinchilla_xl.workbooks.bills.plain import HEADING, plain_bill
from chinchilla_xl.workbooks.bills.repeats import IDENTITY, settle_repeats
from chinchilla_xl.workbooks.bills.sections import SECTION, with_sections
from chinchilla_xl.workbooks.bills.series import SERIES
from chinchilla_xl.workbooks.tables.choices import Choices, row_range, title_among
from chinchilla_xl.workbooks.tables.files import SUFFIXES, read_grid
from chinchilla_xl.workbooks.tables.questions import Answer, Question, Unanswered

_SUFFIXES = (*(suffix for suffix in SUFFIXES if suffix != ".txt"), ".parquet")


def _files(paths: Sequence[Path]) -> dict[Path, Path]:
    """Each file, and the path that was given for it. A folder's manifests and hidden files are passed over."""
    found: dict[Path, Path] = {}
    for given in paths:
        inside = [path for path in sorted(given.rglob("*")) if path.is_file() and not path.name.startswith((".", "~$"))]
        files = [path for path in inside if path.suffix.lower() in _SUFFIXES] if given.is_dir() else [given]
        if not files:
            raise InputError(f"The folder {given} has no file whose name ends in {listed(_SUFFIXES, 'or')}.")
        for path in files:
            if any(path.resolve() == other.resolve() for other in found):
                raise InputError(f"--actuals names {path} twice.")
            found[path] = given
    return found


def _opened(path: Path, choices: Choices, memory: Memory) -> Export:
    """An export as its provider wrote it is read later, a piece at a time. Any other file is read now."""
    cloud = cloud_of(titles := first_row(path))
    if path.suffix.lower() == ".parquet" and not cloud:
        raise InputError(f"{path} is not an export of {listed((each.name for each in CLOUDS), 'or')}: save it as CSV.")
    if cloud and not (choices.decimal or choices.units) and has_plain_numbers(path, titles, cloud):
        return Export(path, titles)
    headers = [*choices.columns.values(), *memory.named_headers()]
    grid = read_grid(path, BILLS, choices._replace(columns={header: header for header in headers}))
    grid = grid if cloud_of(grid.headers) else with_sections(grid, headers)
    return Export(path, grid.headers, grid)


def _check_headers(options: ImportOptions, files: Sequence[Export]) -> None:
    """A slip in an answer must not pass for one."""
    choices = options.choices
    titles = [title for file in files for title in file.titles if title]
    titles += [TAGS] if any(cloud_of(file.titles) for file in files) else []
    titles += [HEADING] if any(months_across(file.titles) for file in files) else []
    titles += [SERIES] if any(file.grid for file in files) else []
    headers = [*choices.columns.values(), *(header for header, _ in choices.where), *options.figures]
    headers += [rule.header for rule in (*options.rules, *options.owners)]
    for text in (*choices.ignored, *choices.kept):
        name, _, rows = text.rpartition(":")
        if not row_range(rows):
            headers.append(text)
        elif name not in ([file.path.name for file in files] if len(files) > 1 else [""]):
            example = f"{files[0].path.name}:7" if len(files) > 1 else "7"
            raise InputError(f"Give rows as in {example}, and not as {quoted(text)}.")
    check_names(choices.units.keys() - {"sign"})
    for header in headers:
        if not title_among(titles, header) and not header.startswith("Column "):
            raise InputError(f"The bill has no column {quoted(header)}; the nearest is {nearest(header, titles)}.")
    if choices.units and len({frozenset(file.titles) for file in files}) > 1:
        raise InputError("--unit does not say which bill it is for. Import that one by itself once: it is remembered.")


def _about(file: Export, choices: Choices, prefix: str) -> Choices:
    """What is typed for this file's columns and rows."""

    def own(texts: Sequence[str]) -> list[str]:
        rows = [text.removeprefix(prefix) for text in texts if text.startswith(prefix)]
        return [text for text in rows if row_range(text)] + [text for text in texts if title_among(file.titles, text)]

    columns = {name: header for name, header in choices.columns.items() if title_among(file.titles, header)}
    return choices._replace(columns=columns, ignored=own(choices.ignored), kept=own(choices.kept))


def _identified(file: Export, cloud: Cloud, choices: Choices, currency: str) -> pd.DataFrame:
    named = [(title, "") for title in file.titles if IDENTITY.fullmatch(letters(title))]
    sums, labels = added_up(file, cloud, choices, named, currency)
    identity = pd.util.hash_pandas_object(labels[sorted(labels.columns)], index=False) if named else 0
    return with_months(sums, cloud, choices)[0].assign(identity=identity)


def _of_one_cloud(parts: list[Part], options: ImportOptions, books: Books) -> Bill:
    settle_overlaps(parts, options.clash)
    bill = together([part.bill for part in parts])
    bill.notes.insert(0, how_it_was_read(bill))
    # The parts of one account's export cover a month between them.
    by_account: dict[frozenset[str], list[pd.DataFrame]] = {}
    for part in parts:
        on_time = part.rows[part.rows["billed_late"] == 0]
        by_account.setdefault(frozenset(part.rows.get("account", ())), []).append(on_time)
    for rows in by_account.values():
        bill.part_months |= part_months(pd.concat(rows, ignore_index=True), books.start_date)
    return bill


def read_bills(options: ImportOptions, books: Books, memory: Memory) -> tuple[list[Bill], list[Question]]:
    """Also the questions of files that cannot be read at all until they are answered."""
    given = _files(options.paths)
    files = [_opened(path, options.choices, memory) for path in given]
    _check_headers(options, files)
    plain: dict[str, list[Bill]] = {}
    exports: dict[str, list[Part]] = {}
    questions: list[Question] = []
    for file in files:
        prefix = f"{file.path.name}:" if len(files) > 1 else ""
        typed, cloud = _about(file, options.choices, prefix), cloud_of(file.titles)
        if cloud and not typed.units:
            choices = memory.choices(cloud.name, typed)
            named = [*options.choices.where, *(rule[:2] for rule in (*options.rules, *memory.rules(cloud.name)))]
            named += [rule[:2] for rule in memory.owners()]
            named += [(header, "") for header in options.choices.ignored]
            bill, rows = export_bill(file, cloud, choices, named, given[file.path].resolve().name, books.currency)
            if len(rows):
                settle_repeats(str(file.path), bill, rows["repeat"], options.clash)
                again = partial(_identified, file, cloud, choices, books.currency)
                exports.setdefault(cloud.name, []).append(Part(str(file.path), bill, rows, again))
            continue
        assert file.grid
        layout = memory.layout(title for title in file.titles if title not in (SECTION, *months_across(file.titles)))
        said = memory.of_columns(layout, file.titles, typed, options.figures)
        try:
            bill = plain_bill(
                file.grid, layout, memory.choices(layout, typed), said, options.month, file.path.name, prefix
            )
        except Unanswered as open_questions:
            questions += _naming(open_questions.questions, prefix)
            continue
        bill.questions = list(_naming(bill.questions, prefix))
        bill.notes = [f"{prefix} {note}".strip() for note in bill.notes]
        plain.setdefault(layout, []).append(bill)
    of_clouds = [_of_one_cloud(parts, options, books) for parts in exports.values()]
    others = [*map(together, plain.values())]
    for bill in others:
        bill.part_months = part_months_of_days(bill.charges["day"], books.start_date)
    return [*of_clouds, *others], questions


def _naming(questions: Sequence[Question], prefix: str) -> Iterator[Question]:
    """Among several files, a question and the rows in its answers say which."""

    def named(given: Answer) -> Answer:
        if given.words[0] not in ("--keep", "--ignore"):
            return given
        return given._replace(
            words=tuple(prefix + word if row_range(word) or word == "ROW" else word for word in given.words)
        )

    for question in questions:
        yield Question(f"{prefix} {question.sentence}".strip(), [*map(named, question.answers)], question.details)
