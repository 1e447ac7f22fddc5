"""Run under Wine: send the calls in a JSON file through xlwings' DLL and COM server, and print the replies.

A cell may be {"error": 2042}, {"currency": 2.95}, {"date": 46000} or {"omitted": true}. pywin32 cannot send
an error, so the arguments are built as Excel builds them, in memory.
"""

import ctypes
import json
import struct
import sys
from ctypes import POINTER, byref, c_long, c_uint, c_void_p
from pathlib import Path

import pythoncom

from chinchilla_xl.addin.client import Variant, connect
from chinchilla_xl.addin.runtime import UDF_MODULE, Runtime

ole = ctypes.WinDLL("oleaut32")
ole.SysAllocString.restype = ole.SafeArrayCreate.restype = c_void_p


class Parameters(ctypes.Structure):
    _fields_ = (("arguments", POINTER(Variant)), ("names", c_void_p), ("count", c_uint), ("named", c_uint))


def bits(number):
    return struct.unpack("Q", struct.pack("d", number))[0]


def array(shape, cells):
    bounds = (c_long * (2 * len(shape)))(*(part for size in shape for part in (size, 1)))
    made = c_void_p(ole.SafeArrayCreate(pythoncom.VT_VARIANT, len(shape), bounds))
    for place, cell in cells:
        assert ole.SafeArrayPutElement(made, (c_long * len(shape))(*place), byref(variant(cell))) == 0
    return Variant(type=pythoncom.VT_ARRAY | pythoncom.VT_VARIANT, value=made)


def variant(cell):
    match cell:
        case None:
            return Variant(type=pythoncom.VT_EMPTY)
        case bool():
            return Variant(type=pythoncom.VT_BOOL, value=0xFFFF * cell)
        case int() | float():
            return Variant(type=pythoncom.VT_R8, value=bits(cell))
        case str():
            return Variant(type=pythoncom.VT_BSTR, value=ole.SysAllocString(cell))
        case {"error": number}:
            return Variant(type=pythoncom.VT_ERROR, value=0x800A0000 + number)
        case {"omitted": _}:
            return Variant(type=pythoncom.VT_ERROR, value=0x80020004)
        case {"currency": amount}:
            return Variant(type=pythoncom.VT_CY, value=round(amount * 10_000))
        case {"date": serial}:
            return Variant(type=pythoncom.VT_DATE, value=bits(serial))
    places = (((i, j), value) for i, row in enumerate(cell, 1) for j, value in enumerate(row, 1))
    return array((len(cell), len(cell[0])), places)


def plain(result):
    if result.type & pythoncom.VT_ARRAY:
        made, sizes = c_void_p(result.value), []
        for dimension in range(1, ole.SafeArrayGetDim(made) + 1):
            last = c_long()
            ole.SafeArrayGetUBound(made, dimension, byref(last))
            sizes.append(last.value + 1)

        def element(*place):
            cell = ctypes.c_double() if result.type == pythoncom.VT_ARRAY | pythoncom.VT_R8 else Variant()
            assert ole.SafeArrayGetElement(made, (c_long * len(place))(*place), byref(cell)) == 0
            return plain(cell) if isinstance(cell, Variant) else cell.value

        if len(sizes) == 1:
            return [[element(j) for j in range(sizes[0])]]
        return [[element(i, j) for j in range(sizes[1])] for i in range(sizes[0])]
    if result.type == pythoncom.VT_BSTR:
        return ctypes.wstring_at(result.value)
    assert result.type == pythoncom.VT_R8, result.type
    return struct.unpack("d", struct.pack("Q", result.value or 0))[0]


def call(python, name, arguments):
    packed = array((len(arguments),), (((place,), cell) for place, cell in enumerate(arguments, 1)))
    parameters = Parameters((Variant * 3)(packed, variant(name), variant(UDF_MODULE)), None, 3, 0)
    methods = ctypes.cast(python.address, POINTER(POINTER(c_void_p))).contents
    signature = ctypes.WINFUNCTYPE(ctypes.HRESULT, c_void_p, c_long, c_void_p, c_uint, ctypes.c_ushort, *[c_void_p] * 4)
    result, no_interface = Variant(), ctypes.create_string_buffer(16)
    signature(methods[6])(
        python.address, python.call_udf, no_interface, 0, 1, byref(parameters), byref(result), None, None
    )
    return plain(result)


with connect(Runtime.current()) as python:
    replies = [call(python, name, arguments) for name, arguments in json.loads(Path(sys.argv[1]).read_text())]
    loaded = python.dispatch.Invoke(python.dispatch.GetIDsOfNames("Eval"), 0, 1, True, "str(__import__('sys').path)")
    path = python.dispatch.Invoke(python.dispatch.GetIDsOfNames("Str"), 0, 1, True, loaded)
    del loaded
print(json.dumps({"replies": replies, "path": path}))
