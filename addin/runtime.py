"""The Python and the xlwings DLL that an add-in is tied to."""

from __future__ import annotations

import sys
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

ADDIN_FILE = "chinchilla-xl.xlam"
# Programs from the Microsoft Store live here. They cannot see each other's COM classes, and Excel would hang waiting.
STORE_FOLDER = "WindowsApps"
STORE_EXCEL = (
    "Excel from the Microsoft Store cannot call Python. Use the functions as LAMBDA names instead:"
    " run 'chinchilla-xl embed' on the workbook."
)
UDF_MODULE = "chinchilla_xl.addin.udfs"
RIBBON_MODULE = "chinchilla_xl.addin.presses"


def is_from_store(*paths: object) -> bool:
    return any(STORE_FOLDER.lower() in str(path).lower() for path in paths)


class Runtime(NamedTuple):
    python: str
    dll_folder: str
    xlwings: str

    def dll_name(self, bits: int) -> str:
        return f"xlwings{bits}-{self.xlwings}.dll"

    @property
    def dlls(self) -> list[Path]:
        """Excel loads the one of its own bitness."""
        return [Path(self.dll_folder, self.dll_name(bits)) for bits in (32, 64)]

    @property
    def command(self) -> str:
        # -E and -P keep the environment and the current folder out of the import path.
        return f'"{self.python}" -E -P -m chinchilla_xl.addin.server $(CLSID)'

    @classmethod
    def at(cls, python: str) -> Runtime:
        """For another machine. pip puts the DLLs beside python.exe, or above a virtual environment's Scripts."""
        folder = PureWindowsPath(python).parent
        home = folder.parent if folder.name.lower() == "scripts" else folder
        return cls(python, str(home), _xlwings().version)

    @classmethod
    def current(cls) -> Runtime:
        xlwings = _xlwings()
        # pythonw opens no console window.
        runtime = cls.at(_ansi(Path(sys.executable).with_name("pythonw.exe")))
        # --user and --target installs put the DLLs elsewhere.
        recorded = [Path(str(file.locate())).parent for file in xlwings.files or () if file.suffix == ".dll"]
        folders = (*recorded, Path(str(xlwings.locate_file(""))))
        found = (folder.resolve() for folder in folders if (folder / runtime.dll_name(64)).exists())
        return runtime._replace(dll_folder=str(next(found, runtime.dll_folder)))


def _xlwings() -> Any:
    # Slow to import, and every command loads this module.
    from importlib.metadata import distribution

    return distribution("xlwings")


def _ansi(path: Path) -> str:
    """The DLL starts Python with an ANSI command line, so a path outside the code page goes by its short name."""
    if sys.platform == "win32" and str(path).encode("mbcs", "replace").decode("mbcs") != str(path):
        import win32api

        return str(win32api.GetShortPathName(str(path)))
    return str(path)
