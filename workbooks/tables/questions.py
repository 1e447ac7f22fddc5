"""What a file leaves open, and the options that settle it. A dialog can show these records as a terminal does."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from chinchilla_xl.core.errors import InputError
from chinchilla_xl.workbooks.tables.choices import as_typed


class Answer(NamedTuple):
    # When to choose it, or what it does: "if it changes nothing".
    meaning: str
    # What to add to the command, one argument each: ("--ignore", "Status").
    words: tuple[str, ...]
    # Those parts of the last word that the user must replace, such as RATE.
    blanks: tuple[str, ...] = ()


class Question(NamedTuple):
    sentence: str
    answers: Sequence[Answer]
    # What the user needs to see to answer, a line each.
    details: Sequence[str] = ()

    def __str__(self) -> str:
        options = (f"  {' '.join(map(as_typed, each.words))}  {each.meaning}" for each in self.answers)
        return "\n".join([self.sentence, *(f"    {line}" for line in self.details), *options])


class Unanswered(InputError):
    def __init__(self, *questions: Question) -> None:
        self.questions = list({str(question): question for question in questions}.values())
        super().__init__("\n".join(map(str, self.questions)))


class Blank(str):
    """A part of an answer that only the user can give."""


def answer(meaning: str, option: str, *parts: object) -> Answer:
    value = ["=".join(map(str, parts))] if parts else []
    return Answer(meaning, (f"--{option}", *value), tuple(part for part in parts if isinstance(part, Blank)))


def for_rows(meaning: str, option: str, rows: Iterable[object]) -> Answer:
    """Rows that follow one another become a range."""
    runs: list[list[str]] = []
    for row in map(str, rows):
        if runs and re.fullmatch(r"\d+", runs[-1][-1]) and row == str(int(runs[-1][-1]) + 1):
            runs[-1][1:] = [row]
        else:
            runs.append([row])
    return Answer(meaning, tuple(word for run in runs for word in (f"--{option}", "-".join(run))))


def ask(questions: Iterable[Question]) -> None:
    """All at once, so that one more run is enough."""
    if open_questions := list(questions):
        raise Unanswered(*open_questions)
