"""Put a command's questions to the user, and turn the replies into its options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from chinchilla_xl.addin.steps import Steps, choose, say, type_in

_HOW = "Type the number of your answer. For several, type their numbers, such as 2, 3."


def _described(answer: Mapping[str, Any]) -> str:
    return f"{' '.join(answer['words'])}  {answer['meaning']}"


def _options(answer: Mapping[str, Any]) -> Steps[list[str]]:
    """Each value is joined to its option, so that one which starts with a dash stays a value."""
    *words, last = answer["words"]
    typed = []
    for blank in answer["blanks"]:
        typed.append((yield from type_in(f"Type the {blank} in: {_described(answer)}")).strip())
    # From the right, because a header that comes first may have the same letters as a blank.
    filled = ""
    for blank, text in reversed(list(zip(answer["blanks"], typed, strict=True))):
        last, _, after = last.rpartition(blank)
        filled = text + after + filled
    words.append(last + filled)
    return ["=".join(words[place : place + 2]) for place in range(0, len(words), 2)]


def answered(question: Mapping[str, Any]) -> Steps[list[str]]:
    """`question` is as --questions-as-json gives it."""
    answers = {str(number): answer for number, answer in enumerate(question["answers"], 1)}
    choices = [f"{number}.  {_described(answer)}" for number, answer in answers.items()]
    lines = [question["sentence"], *(f"    {line}" for line in question["details"]), "", *choices, "", _HOW]
    while not set(numbers := (yield from choose(lines)).replace(",", " ").split() or [""]) <= answers.keys():
        yield from say(f"Type a number from 1 to {len(answers)}, or choose Cancel.")
    options = []
    for number in numbers:
        options += yield from _options(answers[number])
    return options
