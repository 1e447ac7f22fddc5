"""What Python can ask of Excel. ChinchillaRibbon.bas does each step, and sends back its result."""

from __future__ import annotations

import textwrap
from collections.abc import Generator, Iterable
from typing import Any, TypeAlias, TypeVar

# An action, and then its texts.
Step: TypeAlias = tuple[str, ...]
_Result = TypeVar("_Result")
Steps: TypeAlias = Generator[Step, Any, _Result]

# The result of each of these is what the user gave: text, or for PICK a list of paths.
CHOOSE, TYPE, PICK, SAVE_AS = "choose", "type", "pick", "save as"
SAY, LIST, COPY, OPEN, WAIT, DONE = "say", "list", "copy", "open", "wait", "done"

# VBA's boxes cut a message at about 1,024 characters, and the one that takes any letter cuts it at 255.
_BOX, _SMALL_BOX = 950, 255


def _pages(lines: Iterable[str]) -> list[str]:
    """The last is the fullest, so that a question's choices stay together."""
    pieces = [piece for line in lines for piece in textwrap.wrap(line, _BOX, drop_whitespace=False) or [""]]
    pages: list[str] = []
    for piece in reversed(pieces):
        if pages and len(piece) + len(pages[0]) < _BOX:
            pages[0] = f"{piece}\n{pages[0]}"
        else:
            pages.insert(0, piece)
    return pages


def say(text: str) -> Steps[None]:
    for page in _pages(text.splitlines()):
        yield SAY, page


def choose(lines: Iterable[str]) -> Steps[str]:
    *first, last = _pages(lines)
    for page in first:
        yield SAY, page
    return str((yield CHOOSE, last))


def type_in(prompt: str) -> Steps[str]:
    if len(prompt) > _SMALL_BOX:
        yield from say(prompt)
    return str((yield TYPE, textwrap.shorten(prompt, _SMALL_BOX)))
