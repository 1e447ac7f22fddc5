"""Run under Windows Python: press buttons through xlwings' DLL, and take each step as ChinchillaRibbon.bas does.

Each press in the JSON file is a button's key, the active workbook's path and sheet, and the user's replies.
"""

import json
import shutil
import sys
import time
from pathlib import Path

from chinchilla_xl.addin.client import connect
from chinchilla_xl.addin.runtime import RIBBON_MODULE, Runtime


def pressed(python, key, book, sheet, replies):
    seen = {"say": [], "open": [], "list": [], "wait": []}
    action, *texts = python.call("press", key, Path(book).name, str(Path(book).parent), sheet, module=RIBBON_MODULE)
    while action != "done":
        result = True
        if action == "copy":
            shutil.copy(book, texts[0])
        elif action in seen:
            seen[action] += texts
            time.sleep(0.2 * (action == "wait"))
        else:
            result = replies.pop(0) or texts[0]
        action, *texts = python.call("proceed", result, module=RIBBON_MODULE)
    return seen


with connect(Runtime.current()) as python:
    print(json.dumps([pressed(python, *press) for press in json.loads(Path(sys.argv[1]).read_text())]))
