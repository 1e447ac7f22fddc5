"""The add-in's VBA, read back by oletools and run by pyOpenVBA's interpreter on its model of Excel.

What that model lacks is stood in for: the two DLL calls, the clock, and Application.Caller and Path.
"""

import re
from datetime import datetime

from oletools.olevba import VBA_Parser
from pyopenvba.interpreter import EMPTY, VBAArray, VBADate, VBAErrorValue, VBAObject, method

from chinchilla_xl.addin import presses, udfs, xlam
from chinchilla_xl.addin.runtime import Runtime
from chinchilla_xl.core.functions.spreadsheet import Numbers

RUNTIME = Runtime.at(r"C:\Users\Café Łódź & 'Co'\env\Scripts\pythonw.exe")
STAND_INS = """
Public TestCaller As Variant, Python As Object, Starts As Long, Loaded As String, Started As String
Public TestPath As String, TestNow As Date, StartTakes As Long
Public Sub UsePython(ByVal given As Object)
    Set Python = given
End Sub
Public Sub CallFrom(ByVal address As String)
    Set TestCaller = Range(address)
End Sub
Public Function StrPtr(ByVal path As String) As String
    StrPtr = path
End Function
Public Function LoadLibraryW(ByVal path As String) As Long
    Loaded = path
    LoadLibraryW = 1
End Function
Public Function XLPyDLLActivateAuto(ByRef result As Variant, ByVal commandLine As String, ByVal mode As Long) As Long
    Starts = Starts + 1
    Started = commandLine
    TestNow = TestNow + StartTakes / 86400#
    If Python Is Nothing Then
        result = "Python process exited."
        XLPyDLLActivateAuto = 1
    Else
        Set result = Python
    End If
End Function
"""


def from_vba(value):
    """As COM delivers it."""
    if isinstance(value, VBAArray):
        if value.dimensions == 1:
            return tuple(map(from_vba, value.items))
        rows = value.bounds[0][1] - value.bounds[0][0] + 1
        return tuple(tuple(map(from_vba, value.items[row::rows])) for row in range(rows))
    if isinstance(value, VBAErrorValue):
        return 0x800A0000 + value.number - 2**32
    if isinstance(value, VBADate):
        return datetime(2027, 1, 1)
    assert not isinstance(value, VBAObject), "a Range reached Python"
    return None if value is EMPTY else value if isinstance(value, bool | str) else float(value)


class Server(VBAObject):
    @method
    def CallUDF(self, module, name, arguments):
        reply = getattr({each.__name__: each for each in (udfs, presses)}[module], name)(*from_vba(arguments))
        if not isinstance(reply, list):
            return reply
        bounds = [(0, len(reply) - 1), (0, len(reply[0]) - 1)][len(reply) == 1 :]
        kind = "Double" if isinstance(reply, Numbers) and len(reply) > 1 else "Variant"
        return VBAArray(
            bounds, element_type=kind, items=[cell for column in zip(*reply, strict=True) for cell in column]
        )


def built_modules(folder):
    path = folder / "chinchilla-xl.xlam"
    xlam.build(path, RUNTIME)
    return {name.split(".")[0]: code for *_, name, code in VBA_Parser(str(path)).extract_macros()}


def add_functions(excel, modules):
    excel.add_module(STAND_INS, name="StandIns")
    for name in ("ChinchillaBridge", "ChinchillaCells", "ChinchillaFunctions"):
        code = re.sub(r"Private Declare .*", "", modules[name])
        code = re.sub(r"Application\.(Caller|Path)|\b(Now)\b", lambda found: f"Test{found[1] or found[2]}", code)
        excel.add_module(code, name=name)


def run(excel, *lines):
    """The value of the last line."""
    name = f"Probe{abs(hash(lines))}"
    excel.add_module(
        "\n".join([f"Function {name}Run()", *lines[:-1], f"{name}Run = {lines[-1]}", "End Function"]), name=name
    )
    result = excel.interpreter.run(f"{name}Run")
    return [shown(cell) for cell in result.items] if isinstance(result, VBAArray) else shown(result)


def shown(cell):
    return repr(cell) if isinstance(cell, VBAErrorValue) else cell
