"""Values that wait for what is typed, so that a workbook which is traced once can be filled in for many plans.

Where nothing waits, each function here acts at once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NoReturn


class Later(list[Any]):
    """A function, then its operands. A workbook has a hundred thousand, and nothing is quicker to make than a list."""

    __slots__ = ()
    __hash__ = object.__hash__  # type: ignore[assignment]

    def __bool__(self) -> NoReturn:
        raise TypeError("This value is not known yet: pass it to `later`.")


_actions: ContextVar[list[Later]] = ContextVar("actions")


def later(function: Callable[..., Any], *operands: Any) -> Any:
    """The function's result."""
    return Later((function, *operands)) if Later in map(type, operands) else function(*operands)


def when_known(action: Callable[..., Any], *operands: Any) -> Any:
    """Like `later`, but it is done even if nothing asks for its result."""
    if Later not in map(type, operands):
        return action(*operands)
    _actions.get().append(waiting := Later((action, *operands)))
    return waiting


def branch(choose: Callable[[Any, Any, Any], Any], condition: Any, yes: Any, no: Any) -> Any:
    """`choose` of the three. If the condition turns out True or False, the other value is never worked out."""
    return Later((branch, choose, condition, yes, no)) if type(condition) is Later else choose(condition, yes, no)


class _Known(dict[Later, Any]):
    """A value is worked out when it is first looked up."""

    def __missing__(self, waiting: Later) -> Any:
        function, *operands = waiting
        if function is branch and type(holds := self[operands[1]]) is bool:
            chosen = operands[2] if holds else operands[3]
            value = self[chosen] if type(chosen) is Later else chosen
        else:
            value = function(*[self[each] if type(each) is Later else each for each in operands])
        self[waiting] = value
        return value


class Calculation:
    """All that waits for the cells with these keys."""

    def __init__(self, typed: Mapping[str, Any]) -> None:
        # These have no function, because each run starts with their values.
        self.cells, self._first, self._actions = {key: Later() for key in typed}, typed, list[Later]()

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Of what is traced within it. It ends by running on the values that it was given."""
        token = _actions.set(self._actions)
        try:
            yield
        finally:
            _actions.reset(token)
        self.run(self._first)

    def run(self, typed: Mapping[str, Any]) -> None:
        """In the order of tracing, so that a cell's precedents are known before it is."""
        known = _Known({cell: typed[key] for key, cell in self.cells.items()})
        for action in self._actions:
            known[action]  # Looking it up does it.
