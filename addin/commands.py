"""Run a command for a button, in a process of its own, so that Excel never waits for it."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from typing import Any, NamedTuple

from chinchilla_xl.addin.questions import answered
from chinchilla_xl.addin.steps import WAIT, Steps, say

# The exit statuses of a command that wrote its file. With 1, it has something to say of it.
_WRITTEN = (0, 1)
_WORKING = "chinchilla-xl is working. You can go on using Excel."


class Ending(NamedTuple):
    status: int
    printed: str
    message: str

    @property
    def succeeded(self) -> bool:
        return self.status in _WRITTEN

    @property
    def questions(self) -> list[dict[str, Any]]:
        is_asking = not self.succeeded and self.printed.startswith("{")
        return json.loads(self.printed)["questions"] if is_asking else []


def run(words: Sequence[str]) -> Steps[Ending]:
    """With this Python and no shell. -E and -P keep the environment and the current folder out of the import path."""
    line = [sys.executable, "-E", "-P", "-X", "utf8", "-m", "chinchilla_xl.cli", "--questions-as-json", *words]
    # Files, because a pipe that nobody is reading would fill up.
    with tempfile.TemporaryFile() as printed, tempfile.TemporaryFile() as told:
        process = subprocess.Popen(line, stdin=subprocess.DEVNULL, stdout=printed, stderr=told)
        try:
            while process.poll() is None:
                yield WAIT, _WORKING
        finally:
            # The user may have stopped it.
            process.kill()
            process.wait()
        printed.seek(0)
        told.seek(0)
        out, message = (stream.read().decode(errors="replace").strip() for stream in (printed, told))
    return Ending(process.returncode, out, message or f"The command stopped with status {process.returncode}.")


def run_and_ask(words: Sequence[str]) -> Steps[Ending]:
    """Again with each round of answers. If the command refuses a round, its questions are asked again."""
    ending, accepted = (yield from run(words)), [*words]
    while (questions := ending.questions) and all(question["answers"] for question in questions):
        options = []
        for question in questions:
            options += yield from answered(question)
        tried = yield from run([*accepted, *options])
        if tried.succeeded or tried.questions:
            ending, accepted = tried, [*accepted, *options]
        else:
            yield from say(tried.message)
    return ending
