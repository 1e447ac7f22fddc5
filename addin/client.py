"""Call a function as Excel does: through xlwings' DLL, into its COM server. Windows only."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from chinchilla_xl.addin.runtime import UDF_MODULE, Runtime

_START, _STOP = 1, -1


class Variant(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_ushort),
        ("reserved", ctypes.c_ushort * 3),
        ("value", ctypes.c_void_p),
        ("record", ctypes.c_void_p),
    )


class Connection:
    def __init__(self, address: int) -> None:
        import pythoncom

        self.address = address
        self.dispatch = pythoncom.ObjectFromAddress(address, pythoncom.IID_IDispatch)
        self.call_udf = self.dispatch.GetIDsOfNames("CallUDF")
        self._com = pythoncom

    def call(self, name: str, *arguments: Any, module: str = UDF_MODULE) -> Any:
        from win32com.client import VARIANT

        array = self._com.VT_ARRAY | self._com.VT_VARIANT
        # Unwrapped, a range would become a dimension of the argument list.
        packed = VARIANT(array, [VARIANT(array, each) if isinstance(each, list) else each for each in arguments])
        return self.dispatch.Invoke(self.call_udf, 0, self._com.DISPATCH_METHOD, True, module, name, packed)


@contextmanager
def connect(runtime: Runtime) -> Iterator[Connection]:
    import pythoncom

    pythoncom.CoInitialize()
    activate = getattr(ctypes, "WinDLL")(  # noqa: B009  # the name exists on Windows alone
        str(Path(runtime.dll_folder, runtime.dll_name(64 if sys.maxsize > 2**32 else 32)))
    ).XLPyDLLActivateAuto
    server, command = Variant(), runtime.command.encode("mbcs", "replace")
    if activate(ctypes.byref(server), command, _START):
        raise OSError(ctypes.wstring_at(server.value).splitlines()[0])
    try:
        yield Connection(server.value)
    finally:
        activate(ctypes.byref(Variant()), command, _STOP)
