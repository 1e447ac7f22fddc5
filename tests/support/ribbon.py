"""The ribbon's VBA in the interpreter, with a scripted user in place of Excel's dialogs."""

import re
import shutil
import time
from pathlib import Path

from pyopenvba.apps.excel import ExcelApplication
from pyopenvba.exceptions import VBARuntimeError
from pyopenvba.interpreter import VBAArray, VBAObject, member, method

from chinchilla_xl.addin.ribbon import BUTTONS
from support.vba import Server, add_functions

YES, NO, OK = 6, 7, 1
# It stands for the name that the Save As box offers.
OFFERED = object()
_HOST = "Public Host As Object\nPublic Sub UseHost(ByVal given As Object)\n    Set Host = given\nEnd Sub"
_STOOD_IN = (
    r"(?:Application\.(?=OnTime|InputBox|Get)|ActiveWorkbook\.(?=SaveCopyAs)|Workbooks\.(?=Open)|ThisWorkbook\.)"
    r"|(?<!\.)\b(?=MsgBox|InputBox)"
)


def choosing(*answers):
    """A user who types the numbers of the answers that begin like these."""
    return lambda prompt: ", ".join(re.search(rf"(\d+)\.  {re.escape(words)}", prompt)[1] for words in answers)


class Control(VBAObject):
    def __init__(self, key):
        self.key = key

    @member
    def ID(self):
        return self.key


class Host(VBAObject):
    """Excel's dialogs, timer and files. `replies` are what the user gives, in turn."""

    def __init__(self):
        self.replies, self.shown, self.opened, self.copies, self.timers = [], [], [], [], []
        # The active workbook's file, and why it cannot be copied.
        self.file, self.refusal = None, ""

    def _asked(self, prompt):
        assert len(prompt) < 1024
        self.shown.append(prompt)
        reply = self.replies.pop(0)
        return reply(prompt) if callable(reply) else reply

    @member
    def Name(self):
        return "chinchilla-xl.xlam"

    @method
    def MsgBox(self, Prompt, Buttons, Title):
        if not Buttons & 4:
            self.replies.insert(0, OK)
        return self._asked(Prompt)

    @method
    def InputBox(self, Prompt, Title, Type=None):
        assert Type != 2 or len(Prompt) <= 255
        return self._asked(Prompt)

    @method
    def GetOpenFilename(self, Title, MultiSelect):
        paths = self._asked(Title)
        return paths and VBAArray([(1, len(paths))], items=list(map(str, paths)))

    @method
    def GetSaveAsFilename(self, InitialFilename, FileFilter, FilterIndex, Title):
        assert FileFilter.endswith(Path(InitialFilename).suffix)
        path = self._asked(Title)
        return InitialFilename if path is OFFERED else path and str(path)

    @method
    def SaveCopyAs(self, Filename):
        if self.refusal:
            raise VBARuntimeError(1004, self.refusal)
        self.copies.append(Path(shutil.copy(self.file, Filename)))

    @method
    def Open(self, Filename):
        self.opened.append(Path(Filename))

    @method
    def OnTime(self, EarliestTime, Procedure):
        self.timers.append(Procedure.removeprefix("'chinchilla-xl.xlam'!"))


class Ribbon:
    def __init__(self, modules):
        self.excel, self.host = ExcelApplication(), Host()
        add_functions(self.excel, modules)
        self.excel.add_module(_HOST, name="HostModule")
        for name in ("ChinchillaDialogs", "ChinchillaRibbon", "ChinchillaPastes"):
            self.excel.add_module(re.sub(_STOOD_IN, "Host.", modules[name]), name=name)
        self.excel.run("UseHost", self.host)
        self.excel.run("UsePython", Server())

    def open(self, path, sheet="Sheet1"):
        """The model is slow to load a real workbook, so an empty one takes its name."""
        book, self.host.file = self.excel.add_workbook(), path
        book.name, book.path = path.name, str(path.parent)
        book.vba_get("ActiveSheet").vba_set("Name", sheet)

    def click(self, label, *replies):
        (button,) = (each for each in BUTTONS.values() if each.label == label)
        self.host.replies, self.host.shown = list(replies), []
        self.excel.run(button.does if isinstance(button.does, str) else "ChinchillaPress", Control(button.key))

    def press(self, label, *replies):
        """Returns all that the user was shown, once the button has finished."""
        self.click(label, *replies)
        while self.host.timers:
            time.sleep(0.1)
            self.excel.run(self.host.timers.pop())
        assert self.host.replies == [], self.host.shown
        return "\n".join(self.host.shown)
