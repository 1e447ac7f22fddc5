"""What can be wrong with input: the one exception, the rules that raise it, and alerts that only warn."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chinchilla_xl.core.tracing.display import Text
from chinchilla_xl.core.tracing.formula import Condition
from chinchilla_xl.core.tracing.sentences import Figure, each_worded, worded

UNREADABLE = "#VALUE!"
IMPOSSIBLE = "#NUM!"
# Excel's errors, with the numbers that VBA's CVErr gives them.
EXCEL_ERRORS = {
    "#NULL!": 2000,
    "#DIV/0!": 2007,
    UNREADABLE: 2015,
    "#REF!": 2023,
    "#NAME?": 2029,
    IMPOSSIBLE: 2036,
    "#N/A": 2042,
    "#GETTING_DATA": 2043,
    "#SPILL!": 2045,
    "#CONNECT!": 2046,
    "#BLOCKED!": 2047,
    "#UNKNOWN!": 2048,
    "#FIELD!": 2049,
    "#CALC!": 2050,
    "#BUSY!": 2051,
}
# COM delivers an error cell as an integer.
COM_ERRORS = {-2146828288 + number: code for code, number in EXCEL_ERRORS.items()}


class InputError(ValueError):
    """Bad input. The message is one sentence that names the cause.

    `code` is the Excel error that it becomes, and `name` the input at fault, if there is one.
    """

    def __init__(self, message: str, code: str = UNREADABLE, name: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.name = name


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Errors within it begin by naming what they are about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}", error.code, error.name) from None


NO_NUMBER = InputError("These inputs have no result that a cell can hold.", IMPOSSIBLE)


class Rule(NamedTuple):
    """A condition on several inputs. It is traced too, so that a workbook applies the same rule."""

    broken: Condition
    # With a {} for each figure.
    message: str
    name: str = ""
    code: str = IMPOSSIBLE
    figures: tuple[Figure, ...] = ()


class Alert(NamedTuple):
    """Something that a reader should know, though the arithmetic is sound."""

    topic: str
    raised: Condition
    template: str
    # One for each {} in the template.
    figures: tuple[Figure, ...] = ()
    # Whether it turns the status line red.
    is_breach: bool = False

    def text(self, sign: Text = "") -> Text:
        return worded(self.template, self.figures, sign)


def alert(topic: str, raised: Condition, template: str, *figures: Any, is_breach: bool = False) -> Alert:
    """A bare figure is shown to three places."""
    return Alert(
        topic, raised, template, tuple(each if type(each) is Figure else Figure(each) for each in figures), is_breach
    )


class Faults:
    """The first cause of failure for each element. When `strict`, the first of all is raised."""

    def __init__(self, strict: bool = False) -> None:
        self.strict = strict
        self.failed: Any = np.False_
        self.causes: Any = None

    def add(self, failed: Any, causes: InputError | NDArray[np.object_]) -> None:
        if not (failed.any() if isinstance(failed, np.ndarray) else failed):
            return
        if self.strict:
            raise causes[failed].flat[0] if isinstance(causes, np.ndarray) else causes
        self.causes = np.where(failed & ~self.failed, np.asarray(causes, dtype=object), self.causes)
        self.failed = self.failed | failed

    def apply(self, rules: Iterable[Rule], currency: Any = "") -> None:
        for rule in rules:
            if rule.broken is False or rule.broken is np.False_:
                continue
            if not rule.figures:
                self.add(rule.broken, InputError(rule.message, rule.code, rule.name))
                continue
            broken = np.asarray(rule.broken & ~self.failed)
            messages, places = each_worded(rule.message, rule.figures, currency, broken)
            causes = np.full(broken.shape, None)
            causes[broken] = np.array([InputError(text, rule.code, rule.name) for text in messages], object)[places]
            self.add(broken, causes)


def quoted(value: object) -> str:
    """A user's value, short enough for a message."""
    text = " ".join(str(value).split())
    return f"'{text[:40]}…'" if len(text) > 40 else f"'{text}'"


def nearest(text: str, names: Iterable[str], only_close: bool = False) -> str:
    """The names most like `text`, as a list in words. If none is, all of them, or with `only_close` none."""
    by_lower = {name.lower(): name for name in names}
    close = difflib.get_close_matches(text.lower()[:40], by_lower, n=3, cutoff=0.75 if only_close else 0.4)
    if only_close:
        return by_lower[close[0]] if close else ""
    return listed([by_lower[name] for name in close or by_lower], "or")


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    *first, last = words
    return f"{', '.join(first)} {conjunction} {last}" if first else last
