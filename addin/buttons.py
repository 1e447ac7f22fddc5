"""What each button that needs Python does, as the steps that Excel takes for it."""

from __future__ import annotations

import re
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from chinchilla_xl.addin.commands import run, run_and_ask
from chinchilla_xl.addin.steps import COPY, LIST, OPEN, PICK, SAVE_AS, Steps, say
from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.functions.catalogue import FUNCTIONS

NO_WORKBOOK = "Open a workbook first. If it is in Protected View, choose Enable Editing."
_XLSX = ".xlsx"
# Excel gives such a file a sheet, which the file itself does not have.
_TEXT_FILES = (".csv", ".tsv", ".txt")
_PORTFOLIO_MARK = re.compile(rb'name="workbook_kind"[^>]*>[^<]*portfolio')


class Active(NamedTuple):
    """The workbook in front. Its folder is empty if it was never saved, and a web address if it is on OneDrive."""

    name: str
    folder: str
    sheet: str

    @property
    def file(self) -> Path:
        if not self.name:
            raise InputError(NO_WORKBOOK)
        return Path(self.name if self.folder else self.name + _XLSX)


def _is_local(path: str) -> bool:
    return "://" not in path and Path(path).is_absolute()


def _new_file(book: Active, stem: str, suffix: str = _XLSX) -> Steps[Path]:
    """Where the user wants the result. It offers a free name beside the workbook."""
    folder = Path(book.folder if _is_local(book.folder) else Path.home())
    names = (folder / f"{stem}{f' {number}' * (number > 1)}{suffix}" for number in count(1))
    offered = next(path for path in names if not path.exists())
    while True:
        chosen = str((yield SAVE_AS, str(offered), f"Excel workbook (*{suffix}),*{suffix}"))
        if not _is_local(chosen):
            yield from say("Choose a folder on this computer or its network. A folder that OneDrive syncs will do.")
        elif Path(chosen).exists():
            yield from say(f"{Path(chosen).name} exists, and no button replaces a file: choose another name.")
        else:
            return Path(chosen)


def _write(output: Path, words: Sequence[str], copy: Path | None = None) -> Steps[None]:
    """Run the command, open what it wrote, and show what it said."""
    ending = yield from run_and_ask([*words, f"--output={output}"])
    message = ending.message.replace(str(copy), copy.name) if copy else ending.message
    # Python's own status is 1 too, if it cannot start the command.
    if ending.succeeded and output.exists():
        yield OPEN, str(output)
    if message != f"Wrote {output}.":
        yield from say(message)


@contextmanager
def _place_for_copy(file: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="chinchilla-xl-", ignore_cleanup_errors=True) as folder:
        yield Path(folder, file.name)


def _on_a_copy(
    book: Active, command: str | Callable[[Path], str], result: str, *options: str, suffix: str = _XLSX
) -> Steps[None]:
    """The copy has the edits that are not saved yet."""
    output = yield from _new_file(book, f"{book.file.stem} {result}", suffix)
    with _place_for_copy(book.file) as copy:
        yield COPY, str(copy)
        yield from _write(output, [command(copy) if callable(command) else command, str(copy), *options], copy)


def _on_the_table(book: Active, command: str, result: str) -> Steps[None]:
    sheet = [] if book.file.suffix.lower() in _TEXT_FILES else [f"--sheet={book.sheet}"]
    return _on_a_copy(book, command, result, *sheet)


def new(template: str, book: Active) -> Steps[None]:
    yield from _write((yield from _new_file(book, template)), ["template", template])


def _plan_or_portfolio(file: Path) -> str:
    """The command for it. `plan` says why any other file cannot be read."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(file) as package:
        if _PORTFOLIO_MARK.search(package.read("xl/workbook.xml")):
            return "portfolio"
    return "plan"


def import_bills(book: Active) -> Steps[None]:
    bills = yield PICK, f"Choose the bills for {book.file.name}"
    yield from _on_a_copy(book, _plan_or_portfolio, "with bills", *(f"--actuals={path}" for path in bills))


def batch_report(book: Active) -> Steps[None]:
    return _on_the_table(book, "batch", "report")


def fit_a_law(book: Active) -> Steps[None]:
    return _on_the_table(book, "fit", "law")


def upgrade(book: Active) -> Steps[None]:
    return _on_a_copy(book, "upgrade", "upgraded")


def make_mailable(book: Active) -> Steps[None]:
    return _on_a_copy(book, "embed", "to send", suffix=book.file.suffix)


def check(_: Active) -> Steps[None]:
    yield from say((yield from run(["addin", "check", "--from-excel"])).message)


def list_functions(_: Active) -> Steps[None]:
    """A line that is not indented is a heading."""
    lines = []
    for function in FUNCTIONS.values():
        arguments = (f"        {spec.name}: {spec.wizard_help}" for spec in function.arguments)
        lines += [function.signature, f"    {function.summary}", *arguments, ""]
    yield LIST, *lines
