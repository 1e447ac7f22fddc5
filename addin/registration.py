"""Tell xlwings about a function: its help, and that its cells pass through untouched."""

from __future__ import annotations

from collections.abc import Callable
from inspect import signature
from typing import Any

import pythoncom
import xlwings
from win32com.client import VARIANT
from xlwings.conversion import RawValueAccessor

from chinchilla_xl.core.functions.declaration import CATEGORY, Function
from chinchilla_xl.core.functions.spreadsheet import Numbers


class _Doubles(VARIANT):  # type: ignore[misc]
    """An array of doubles crosses COM in one piece, where one of variants goes cell by cell."""

    def __len__(self) -> int:
        """xlwings looks at the length to see whether there is a single row to unwrap."""
        return len(self.value)


def _as_grid(context: Any) -> None:
    if isinstance(context.value, Numbers) and len(context.value) > 1:
        context.value = _Doubles(pythoncom.VT_ARRAY | pythoncom.VT_R8, context.value)
    elif not isinstance(context.value, list):
        context.value = [[context.value]]


class _Cells:
    """xlwings' own converters turn errors into blanks, and visit every cell. Its raw one cannot return a scalar."""

    _read = RawValueAccessor.reader({})

    @classmethod
    def reader(cls, _: object) -> Any:
        return cls._read

    @classmethod
    def router(cls, *_: object) -> type[_Cells]:
        return cls

    @staticmethod
    def writer(_: object) -> Callable[[Any], None]:
        return _as_grid


def register(udf: Callable[..., Any], function: Function) -> None:
    for spec in function.arguments:
        xlwings.arg(spec.name, _Cells, doc=spec.wizard_help)(udf)
    xlwings.ret(_Cells)(udf)
    xlwings.func(category=CATEGORY)(udf)


def register_call(call: Callable[..., Any]) -> None:
    """For the ribbon, whose calls no cell makes."""
    for name in signature(call).parameters:
        xlwings.arg(name, _Cells)(call)
    xlwings.ret(_Cells)(call)
    xlwings.func(call)
