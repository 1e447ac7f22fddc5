"""The two calls that the ribbon's VBA makes. Each returns Excel's next step, at once."""

from __future__ import annotations

import sys
from inspect import GEN_SUSPENDED, getgeneratorstate
from typing import Any

from chinchilla_xl.addin.buttons import Active
from chinchilla_xl.addin.ribbon import BUTTONS
from chinchilla_xl.addin.steps import DONE, Steps, say
from chinchilla_xl.core.errors import InputError


def _steps_of(key: str, book: Active) -> Steps[None]:
    """An error must not reach VBA, which would take it for a lost connection and call again."""
    try:
        if not (button := BUTTONS.get(key)) or isinstance(button.does, str):
            raise InputError("The add-in is out of date. Close Excel and run 'chinchilla-xl addin install'.")
        yield from button.does(book)
    except (InputError, OSError) as error:
        yield from say(str(error))
    except Exception as error:
        yield from say(f"The button failed, through no fault of your workbook: {error!r}.")


# The one button that is working. Before any is pressed, only a Python that has been restarted is asked to proceed.
_current = [say("Python was closed while it worked. Choose the button again.")]


def press(key, name, folder, sheet):  # type: ignore[no-untyped-def]  # xlwings would take hints for converters
    """It stops any button that is still working."""
    _current.pop().close()
    _current.append(_steps_of(key, Active(name or "", folder or "", sheet or "")))
    return _next(None)


def proceed(result):  # type: ignore[no-untyped-def]
    """`result` is that of the last step, or False if the user cancelled it."""
    if result is False:
        _current[0].close()
    return _next(result)


def _next(result: Any) -> list[list[str]]:
    steps = _current[0]
    try:
        # A generator that has not begun takes no result.
        return [list(steps.send(result if getgeneratorstate(steps) == GEN_SUSPENDED else None))]
    except StopIteration:
        return [[DONE, ""]]


if sys.platform == "win32":
    from chinchilla_xl.addin.registration import register_call

    register_call(press)
    register_call(proceed)
