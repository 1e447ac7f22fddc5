"""Put the add-in where Excel loads it, check it, and take it away."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from chinchilla_xl.addin import xlam
from chinchilla_xl.addin.client import connect
from chinchilla_xl.addin.runtime import ADDIN_FILE, STORE_EXCEL, Runtime, is_from_store
from chinchilla_xl.core.api import training_flops
from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.functions.catalogue import FUNCTIONS

_REINSTALL = "Close Excel and run 'chinchilla-xl addin install'."
_STORE_PYTHON = (
    "This Python is from the Microsoft Store, which Excel cannot call: each call would freeze it for two minutes."
    " Install Python from python.org, and chinchilla-xl in it."
)
_NOT_WINDOWS = (
    "The add-in needs Excel on Windows. On a Mac or the web the same functions work as LAMBDA names, with nothing"
    " to install: start from 'chinchilla-xl template functions', or add them to your own workbook with"
    " 'chinchilla-xl embed BOOK.xlsx -o OUT.xlsx'."
)


def _ask_excel() -> tuple[str, str]:
    """Its start-up folder and its own. Both are empty if there is no Excel to ask."""
    import pywintypes
    from win32com.client import DispatchEx

    try:
        # A process of its own, so that quitting it closes nobody's workbooks.
        excel = DispatchEx("Excel.Application")
        try:
            return str(excel.StartupPath), str(excel.Path)
        finally:
            excel.Quit()
    except pywintypes.com_error:
        return "", ""


def _location() -> tuple[Path, str]:
    """Where Excel loads the add-in from, trusting it by default. And why it could not work, if that is known."""
    if sys.platform != "win32":
        raise InputError(_NOT_WINDOWS)
    startup, home = _ask_excel()
    path = Path(startup or Path(os.environ["APPDATA"], "Microsoft", "Excel", "XLSTART"), ADDIN_FILE)
    is_store_python = is_from_store(sys.executable, sys.base_prefix)
    return path, STORE_EXCEL if is_from_store(home) else _STORE_PYTHON if is_store_python else ""


def install() -> Path:
    (path, obstacle), runtime = _location(), Runtime.current()
    if problem := obstacle or _runtime_problem(runtime):
        raise InputError(f"Nothing was installed. {problem}")
    path.parent.mkdir(parents=True, exist_ok=True)
    xlam.build(path, runtime)
    return path


def remove() -> Path | None:
    path, _ = _location()
    try:
        path.unlink()
    except FileNotFoundError:
        return None
    except PermissionError:
        raise InputError(f"Cannot remove {path}: close Excel first.") from None
    return path


def check(has_answered: bool = False) -> Path:
    """The installed add-in, if it works; otherwise an error that says how to mend it.

    For the ribbon, Python `has_answered` already. Windows would not let a process under it start another server.
    """
    path, obstacle = _location()
    if obstacle:
        raise InputError(obstacle)
    if not path.exists():
        raise InputError(f"The add-in is not installed. {_REINSTALL}")
    try:
        runtime, current = xlam.inspect(path)
    except Exception:
        raise InputError(f"{path} is damaged. {_REINSTALL}") from None
    installed = Runtime.current().xlwings
    if not Path(runtime.python).exists():
        raise InputError(f"Python has moved: the add-in looks for {runtime.python}. {_REINSTALL}")
    if runtime.xlwings != installed:
        raise InputError(f"xlwings is now {installed}, and the add-in was built for {runtime.xlwings}. {_REINSTALL}")
    if not current:
        raise InputError(f"The add-in comes from another version of chinchilla-xl. {_REINSTALL}")
    if not has_answered and (problem := _runtime_problem(runtime)):
        raise InputError(problem)
    return path


def _runtime_problem(runtime: Runtime) -> str | None:
    mend = f'Run "{sys.executable}" -m pip install --force-reinstall'
    for dll in runtime.dlls:
        if not dll.exists():
            return f"The DLL {dll} is missing. {mend} xlwings, then 'chinchilla-xl addin install'."
    example = FUNCTIONS["FLOPS_6ND"].example
    try:
        with connect(runtime) as python:
            reply = python.call("FLOPS_6ND", *example)
    except Exception as error:
        reply = error
    if reply != training_flops(*example):
        return f"Python does not answer through xlwings ({reply}). {mend} xlwings pywin32."
    return None
