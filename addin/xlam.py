"""Build the add-in file, without Excel."""

from __future__ import annotations

import json
import re
import tempfile
import zipfile
from importlib.resources import files
from pathlib import Path
from string import Template

from pyopenvba import ExcelFile

from chinchilla_xl.addin import ribbon
from chinchilla_xl.addin.buttons import NO_WORKBOOK
from chinchilla_xl.addin.runtime import RIBBON_MODULE, STORE_EXCEL, STORE_FOLDER, UDF_MODULE, Runtime
from chinchilla_xl.core.close.history import NO_CHANGE
from chinchilla_xl.core.errors import EXCEL_ERRORS
from chinchilla_xl.core.files import whole_file
from chinchilla_xl.core.functions.catalogue import FUNCTIONS
from chinchilla_xl.core.functions.declaration import CATEGORY, Function
from chinchilla_xl.core.functions.spreadsheet import MOST_CELLS, MOST_ROWS, TOO_LARGE, error_text

_BRIDGE = "ChinchillaBridge"
_WRITTEN = ("ThisWorkbook", _BRIDGE, "ChinchillaCells", "ChinchillaDialogs", "ChinchillaRibbon", "ChinchillaPastes")
_RETRY = "Public Sub ChinchillaRetry()\n    AllowRetry\n    Application.CalculateFull\nEnd Sub\n"
_AUTHOR = re.compile(rb"(<dc:creator>|<cp:lastModifiedBy>)[^<]*")
_NEXT_LINE = " _\n        "


def vba_text(text: str) -> str:
    """A VBA expression for `text`, in ASCII, because a module is stored in one machine's code page."""
    pieces = []
    for run in re.findall(r"[ -~]{1,200}|[^ -~]", text):
        if " " <= run[0] <= "~":
            pieces.append('"' + run.replace('"', '""') + '"')
        else:
            pieces += [f"ChrW({unit})" for unit in memoryview(run.encode("utf-16-le")).cast("H")]
    lines = (" & ".join(pieces[first : first + 30]) for first in range(0, len(pieces), 30))
    return f" &{_NEXT_LINE}".join(lines) or '""'


def _wrapper(function: Function) -> str:
    declared = ", ".join(f"{'' if a.required else 'Optional '}{a.name} As Variant" for a in function.arguments)
    reader = "CauseOf" if function.name == "CHINCHILLA_WHY" else "ValuesOf"
    passed = ", ".join(f"{reader}({spec.name})" for spec in function.arguments)
    return (
        f"Public Function {function.name}({declared}) As Variant\n"
        f'    {function.name} = Answer("{function.name}", Array({passed}))\n'
        "End Function\n"
    )


def _help(function: Function) -> str:
    helps = [vba_text(spec.wizard_help) for spec in function.arguments]
    # A statement may have 25 lines.
    arguments = f",{_NEXT_LINE}".join(", ".join(helps[first : first + 2]) for first in range(0, len(helps), 2))
    return (
        f'    Application.MacroOptions Macro:=book & "{function.name}", Category:={vba_text(CATEGORY)},{_NEXT_LINE}'
        f"Description:={vba_text(function.summary)},{_NEXT_LINE}ArgumentDescriptions:=Array({arguments})\n"
    )


def modules(runtime: Runtime) -> dict[str, str]:
    """The source of each VBA module."""
    blanks = {
        "record": json.dumps(runtime._asdict()),
        "dll32": runtime.dll_name(32),
        "dll64": runtime.dll_name(64),
        "dll_folder": vba_text(runtime.dll_folder),
        "command": vba_text(runtime.command),
        "module": UDF_MODULE,
        "store_folder": STORE_FOLDER,
        "store_excel": vba_text(STORE_EXCEL),
        "most_rows": MOST_ROWS,
        "most_cells": MOST_CELLS,
        "too_large": vba_text(error_text(TOO_LARGE)),
        "error_cases": "\n".join(f'    Case "{code}": ErrorNumber = {n}' for code, n in EXCEL_ERRORS.items()),
        "presses": RIBBON_MODULE,
        "no_workbook": vba_text(NO_WORKBOOK),
        "no_change": NO_CHANGE,
    }
    sources = {
        name: Template((files("chinchilla_xl.addin") / "vba" / f"{name}.bas").read_text("ascii")).substitute(blanks)
        for name in _WRITTEN
    }
    sources["ChinchillaFunctions"] = "Option Explicit\n\n" + "\n".join([*map(_wrapper, FUNCTIONS.values()), _RETRY])
    sources["ChinchillaHelp"] = (
        "Option Explicit\nOption Private Module\n\nPublic Sub RegisterHelp()\n    Dim book As String\n"
        """    book = "'" & ThisWorkbook.Name & "'!"\n""" + "".join(map(_help, FUNCTIONS.values())) + "End Sub\n"
    )
    return {name: source.replace("\n", "\r\n") for name, source in sources.items()}


def _as_ours(part: str, content: bytes) -> bytes:
    """The library's blank add-in has no ribbon, and names its own author."""
    if part == "_rels/.rels":
        link = f'<Relationship Id="ribbon" Type="{ribbon.RELATIONSHIP}" Target="{ribbon.PART}"/></Relationships>'
        return content.replace(b"</Relationships>", link.encode())
    return _AUTHOR.sub(rb"\1chinchilla-xl", content) if "docProps" in part else content


def build(path: Path, runtime: Runtime) -> None:
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "draft.xlam")
        with ExcelFile.create_new(draft) as book:
            project = book.vba_project()
            project.delete_module("Module1")
            for name, source in modules(runtime).items():
                if name in book.module_names():
                    book.set_module(name, source)
                else:
                    project.add_module(name, source)
            book.save()
        with (
            zipfile.ZipFile(draft) as built,
            whole_file(path) as stream,
            zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as target,
        ):
            for part in built.namelist():
                target.writestr(part, _as_ours(part, built.read(part)))
            target.writestr(ribbon.PART, ribbon.xml())


def inspect(path: Path) -> tuple[Runtime, bool]:
    """What an add-in file is tied to, and whether this version would build it the same."""
    with ExcelFile(path) as book:
        sources = {name: book.get_module(name) for name in book.module_names()}
    (record,) = re.findall(r"' Built with: (.*)", sources[_BRIDGE])
    runtime = Runtime(**json.loads(record))
    with zipfile.ZipFile(path) as package:
        has_ribbon = ribbon.PART in package.namelist() and package.read(ribbon.PART) == ribbon.xml()
    has_code = all(source.strip() in sources.get(name, "") for name, source in modules(runtime).items())
    return runtime, has_ribbon and has_code
