"""Marks on the model's intermediate results, which become labelled cells or LET bindings when it is traced."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from enum import Enum
from functools import wraps
from typing import Any, ParamSpec, Protocol, TypeVar, cast

from chinchilla_xl.core.tracing.formula import Condition, Formula, Value
from chinchilla_xl.core.tracing.units import Unit


class Place(Enum):
    """What steps are for, which decides their sheet."""

    MODEL = "the plan itself, step by step"
    DESIGN = "what a model takes in GPU-hours"
    PAGES = "a figure for a page's sentence or chart"
    CLOSE = "the journal, by month"
    CASES = "a what-if"
    SOLVER = "a search"


class Recorder(Protocol):
    """Decides what a step becomes: a labelled row, or a LET binding."""

    def step(self, label: str, formula: Formula, unit: Unit) -> Formula: ...

    def routine(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Any: ...


class Workbook(Recorder, Protocol):
    """A recorder with room for sections and rows of periods."""

    def detail(self, label: str, formula: Formula, unit: Unit) -> Formula: ...

    def section(self, title: Any, condition: Any, place: Place | None) -> AbstractContextManager[None]: ...


_recorder: ContextVar[Recorder | None] = ContextVar("recorder", default=None)
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@contextmanager
def recording(recorder: Recorder | None) -> Iterator[None]:
    token = _recorder.set(recorder)
    try:
        yield
    finally:
        _recorder.reset(token)


def step(label: str, value: Any, unit: Unit = Unit.NUMBER) -> Value:
    """Mark an intermediate result. It does nothing to numbers."""
    if type(value) is Formula and (recorder := _recorder.get()):
        value = recorder.step(label, value, unit)
    return value  # type: ignore[no-any-return]


def detail(label: str, value: Any, unit: Unit = Unit.NUMBER) -> Value:
    """A step that the plan's own model shows, and that a what-if or a search writes out in the formula that uses it."""
    if type(value) is Formula and (recorder := _recorder.get()):
        value = cast(Workbook, recorder).detail(label, value, unit)
    return value  # type: ignore[no-any-return]


def section(title: Any, only_if: Condition = True, place: Place | None = None) -> AbstractContextManager[None]:
    """Group the steps within it under a title. Their cells stay empty unless `only_if` holds."""
    recorder = _recorder.get()
    return cast(Workbook, recorder).section(title, only_if, place) if recorder else nullcontext()


def routine(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Mark a function, called by position, that is long enough to be a LAMBDA of its own, or to be traced only once."""

    @wraps(function)
    def marked(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        recorder = _recorder.get()
        result: _Result = recorder.routine(function, arguments) if recorder else function(*arguments, **options)
        return result

    return marked


def kept(label: str, record: _Result) -> _Result:
    """A named tuple, with each field as a step."""
    fields: Any = record
    stepped: _Result = fields._make(step(f"{label}: {name}", value) for name, value in fields._asdict().items())
    return stepped
