"""The tracer: call a NumPy function with Formula objects, and get Excel text with its values.

A Formula holds one Term for each case, such as each request of a portfolio, and broadcasts as a
one-dimensional array does. NaN stands for an Excel error and None for an empty cell.
A Term over periods is traced once for a whole row: its value is an array, and its text has COLUMN for the column.
A value may be `Later`, so only `value_of` and `later` may look into one.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import repeat
from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from chinchilla_xl.core.tracing.later import Later, branch

# How tightly a piece of text binds, loosest first. A minus sign is always bracketed inside
# another operation, because Excel reads -x^2 as (-x)^2.
NEGATIVE, COMPARISON, JOIN, SUM, PRODUCT, POWER, ATOM = range(7)
COLUMN = "\x01"


class Term(NamedTuple):
    text: str
    value: Any
    binding: int = ATOM


# A workbook makes a hundred thousand, and this is three times as quick as calling the class.
quick_term: Callable[[tuple[str, Any, int]], Term] = partial(tuple.__new__, Term)


def _single(term: Term) -> Formula:
    """Nearly every Formula has one case, and this is twice as quick as calling the class."""
    formula = object.__new__(Formula)
    formula.terms = (term,)
    return formula


def _operator(ufunc: np.ufunc) -> Callable[[Any, Any], Any]:
    """Straight to the traced function: NumPy's own dispatch would take a third of a workbook's time."""
    return lambda left, right: _TRACED[ufunc](left, right)


def _both_ways(ufunc: np.ufunc) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    return _operator(ufunc), lambda right, left: _TRACED[ufunc](left, right)


class Formula:
    __slots__ = ("terms",)

    __add__, __radd__ = _both_ways(np.add)
    __sub__, __rsub__ = _both_ways(np.subtract)
    __mul__, __rmul__ = _both_ways(np.multiply)
    __truediv__, __rtruediv__ = _both_ways(np.divide)
    __pow__, __rpow__ = _both_ways(np.power)
    __and__, __rand__ = _both_ways(np.bitwise_and)
    __or__, __ror__ = _both_ways(np.bitwise_or)
    __lt__, __le__ = _operator(np.less), _operator(np.less_equal)
    __gt__, __ge__ = _operator(np.greater), _operator(np.greater_equal)
    __eq__, __ne__ = _operator(np.equal), _operator(np.not_equal)

    def __init__(self, terms: Iterable[Term]) -> None:
        self.terms = tuple(terms)

    @classmethod
    def of(cls, text: str, value: object = math.nan) -> Formula:
        """One case: a cell, a name or a call, and what it holds now."""
        return _single(quick_term((text, value, ATOM)))

    @property
    def text(self) -> str:
        ((text, _, _),) = self.terms
        return text

    @property
    def value(self) -> Any:
        ((_, value, _),) = self.terms
        return value

    def __getitem__(self, cases: int | slice) -> Formula:
        return Formula(self.terms[cases] if isinstance(cases, slice) else [self.terms[cases]])

    def __neg__(self) -> Formula:
        negate = arithmetic(operator.neg)
        return Formula(
            [Term("-" + bracketed(term, ATOM), value_of(negate, term.value), NEGATIVE) for term in self.terms]
        )

    def __abs__(self) -> Formula:
        return _TRACED[np.absolute](self)

    def __bool__(self) -> NoReturn:
        raise TypeError("A Formula has no truth value: use np.where, so that both branches are traced.")

    def __array__(self, *_: object, **__: object) -> NDArray[Any]:
        raise TypeError("A Formula is not an array: converting it would freeze its value.")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__" or options or ufunc not in _TRACED:
            return NotImplemented
        return _TRACED[ufunc](*operands)

    def __array_function__(self, function: Any, _: object, operands: Any, options: Any) -> Any:
        return _TRACED[function](*operands) if function in _TRACED and not options else NotImplemented


Array: TypeAlias = NDArray[np.float64]
Value: TypeAlias = float | Array | Formula
Condition: TypeAlias = bool | np.bool_ | NDArray[np.bool_] | Formula


class Constant(float):
    """A number that NumPy uses as it is, and that a workbook shows in a named, editable cell."""

    name: str
    meaning: str

    def __new__(cls, value: float, name: str, meaning: str) -> Constant:
        constant = super().__new__(cls, value)
        constant.name, constant.meaning = name, meaning
        CONSTANTS[name] = constant
        return constant


CONSTANTS: dict[str, Constant] = {}


def literal(value: Any) -> Term:
    return Term(value.name, float(value)) if type(value) is Constant else _plain_literal(value)


@lru_cache(maxsize=1024, typed=True)
def _plain_literal(value: Any) -> Term:
    if isinstance(value, str):
        return Term('"' + value.replace('"', '""') + '"', str(value))
    if isinstance(value, bool | np.bool_):
        return Term(str(value).upper(), bool(value))
    if math.isnan(value):
        # The model marks a missing number with NaN; a cell marks it with empty text.
        return _plain_literal("")
    if value % 1 and value * 3 % 1 == 0:
        return Term(f"{value * 3:g}/3", value, NEGATIVE if value < 0 else PRODUCT)
    text = repr(float(value) + 0.0).removesuffix(".0").upper()
    return Term(text, float(value), NEGATIVE if value < 0 else ATOM)


def has_formula(*operands: Any) -> bool:
    return Formula in map(type, operands)


def terms_of(operand: Any) -> tuple[Term, ...]:
    if type(operand) is Formula:
        return operand.terms
    return tuple(map(literal, operand.ravel().tolist())) if type(operand) is np.ndarray else (literal(operand),)


def cases(*operands: Any) -> Iterator[tuple[Term, ...]]:
    """The operands' terms side by side, with single ones repeated."""
    columns, count = [], 1
    for operand in operands:
        columns.append(terms := operand.terms if type(operand) is Formula else terms_of(operand))
        count = count if len(terms) == 1 else len(terms)
    if count == 1:
        return zip(*columns)  # noqa: B905
    return zip(*[column * count if len(column) == 1 else column for column in columns], strict=True)


# For a function of single values, the NumPy function that does the same to rows of numbers.
_AT_ONCE: dict[Callable[..., Any], Callable[..., Any]] = {}
_SPOILT_BY_TEXT: set[Callable[..., Any]] = set()
_NOT_SINGLE = frozenset((np.ndarray, Later))


def value_of(compute: Callable[..., Any], *values: Any) -> Any:
    """For single values, or along rows of them."""
    has_row, is_numeric = False, True
    for value in values:
        if type(value) is Later:
            return Later((value_of, compute, *values))
        if type(value) is np.ndarray:
            has_row, is_numeric = True, is_numeric and value.dtype != object
        elif value is None or type(value) is str:
            is_numeric = False
    if not has_row:
        return compute(*values)
    if is_numeric and compute in _AT_ONCE:
        return _AT_ONCE[compute](*values)
    if compute in _SPOILT_BY_TEXT and str in map(type, values):
        return math.nan
    each = [value.tolist() if type(value) is np.ndarray else repeat(value) for value in values]
    row = list(map(compute, *each))
    return np.array(row, object if str in map(type, row) else None)


def arithmetic(compute: Callable[..., Any], at_once: Callable[..., Any] | None = None) -> Callable[..., Any]:
    """Give a function of numbers Excel's manners: a blank is zero, and text or an error spoils it."""

    def evaluate(*values: Any) -> Any:
        for value in values:
            if value is None:
                return evaluate(*[0.0 if each is None else each for each in values])
            if value != value or type(value) is str:
                return math.nan
        try:
            return compute(*values)
        except (ArithmeticError, TypeError, ValueError):
            return math.nan

    if at_once:
        _AT_ONCE[evaluate] = at_once
        _SPOILT_BY_TEXT.add(evaluate)
    return evaluate


def call(name: str, compute: Callable[..., Any], *operands: Any) -> Formula:
    """The worksheet function `name`, whose value `compute` gives."""
    terms = []
    for arguments in cases(*operands):
        texts, values, _ = zip(*arguments)  # noqa: B905
        terms.append(quick_term((f"{name}({','.join(texts)})", value_of(compute, *values), ATOM)))
    return Formula(terms)


def _joined(symbol: str, binding: int, compute: Callable[[Any, Any], Any], left: Term, right: Term) -> Term:
    (first, a, a_binds), (second, b, b_binds) = left, right
    # Excel reads x^y^z as (x^y)^z, so powers are bracketed on both sides.
    if a_binds < binding or (a_binds == binding and binding in (POWER, COMPARISON)):
        first = f"({first})"
    if b_binds <= binding:
        second = f"({second})"
    is_single = type(a) not in _NOT_SINGLE and type(b) not in _NOT_SINGLE
    return quick_term((first + symbol + second, compute(a, b) if is_single else value_of(compute, a, b), binding))


def infix(symbol: str, binding: int, compute: Callable[[Any, Any], Any], left: Any, right: Any) -> Formula:
    lefts = left.terms if type(left) is Formula else terms_of(left)
    rights = right.terms if type(right) is Formula else terms_of(right)
    if len(lefts) == len(rights) == 1:
        return _single(_joined(symbol, binding, compute, lefts[0], rights[0]))
    return Formula([_joined(symbol, binding, compute, *pair) for pair in cases(left, right)])


def bracketed(term: Term, binding: int) -> str:
    return term.text if term.binding >= binding else f"({term.text})"


def is_number(value: object) -> bool:
    return isinstance(value, (int, float)) and type(value) is not bool and value == value


def _compare(symbol: str, test: Callable[[Any, Any], bool]) -> Callable[..., Formula]:
    def order(value: Any, other: Any) -> tuple[bool, Any]:
        if value is None:
            value = "" if isinstance(other, str) else 0.0
        # Excel sorts text after every number, and ignores its case.
        return (True, value.lower()) if isinstance(value, str) else (False, value)

    def compute(a: Any, b: Any) -> Any:
        return math.nan if a != a or b != b else test(order(a, b), order(b, a))

    _AT_ONCE[compute] = test
    return partial(infix, symbol, COMPARISON, compute)


def _choose(condition: Any, yes: Any, no: Any) -> Any:
    return math.nan if condition != condition or type(condition) is str else yes if condition else no


_AT_ONCE[_choose] = np.where
_chosen = partial(value_of, _choose)


def _if(condition: Any, yes: Any, no: Any) -> Any:
    """Nearly every cell has one, so it does without `call`."""
    if _is(no, 0) and _is(yes, 0):
        return 0.0
    return Formula(
        [
            quick_term((f"IF({a[0]},{b[0]},{c[0]})", branch(_chosen, a[1], b[1], c[1]), ATOM))
            for a, b, c in cases(condition, yes, no)
        ]
    )


def _numeric(name: str, compute: Callable[..., Any], at_once: np.ufunc | None = None) -> Callable[..., Formula]:
    return partial(call, name, arithmetic(compute, at_once))


_PLUS, _MINUS, _TIMES = (arithmetic(each, each) for each in (operator.add, operator.sub, operator.mul))


_PLAIN = frozenset((int, float, np.float64))


def _is(operand: Any, number: int) -> bool:
    return type(operand) in _PLAIN and operand == number


_AND = _numeric("AND", lambda a, b: bool(a and b), np.logical_and)


# These four leave out what a plain zero, one or truth makes needless, which keeps general code's formulas short.
def _add(left: Any, right: Any) -> Any:
    return right if _is(left, 0) else left if _is(right, 0) else infix("+", SUM, _PLUS, left, right)


def _subtract(left: Any, right: Any) -> Any:
    return left if _is(right, 0) else infix("-", SUM, _MINUS, left, right)


def _multiply(left: Any, right: Any) -> Any:
    if _is(left, 0) or _is(right, 0):
        return 0.0
    return right if _is(left, 1) else left if _is(right, 1) else infix("*", PRODUCT, _TIMES, left, right)


def _and(left: Any, right: Any) -> Any:
    return right if left is True else left if right is True else _AND(left, right)


def _divided(top: Any, bottom: Any) -> Any:
    """Excel has an error where NumPy has infinity."""
    return np.divide(top, np.where(bottom == 0, math.nan, bottom))


_TRACED: dict[Any, Callable[..., Formula]] = {
    np.add: _add,
    np.subtract: _subtract,
    np.multiply: _multiply,
    np.divide: partial(infix, "/", PRODUCT, arithmetic(operator.truediv, _divided)),
    np.power: partial(infix, "^", POWER, arithmetic(math.pow, np.float_power)),
    np.negative: operator.neg,
    np.exp: _numeric("EXP", math.exp, np.exp),
    np.exp2: lambda x: 2**x,
    np.log: _numeric("LN", math.log),
    np.log10: _numeric("LOG10", math.log10),
    np.sqrt: _numeric("SQRT", math.sqrt),
    np.log2: lambda x: np.log(x) / np.log(Formula([literal(2)])),
    np.arcsinh: _numeric("ASINH", math.asinh),
    np.absolute: _numeric("ABS", abs),
    np.floor: _numeric("INT", math.floor),
    np.ceil: lambda x: _numeric("ROUNDUP", lambda x, _: math.ceil(x))(x, 0),
    np.minimum: _numeric("MIN", min, np.minimum),
    np.maximum: _numeric("MAX", max, np.maximum),
    np.bitwise_and: _and,
    np.bitwise_or: _numeric("OR", lambda a, b: bool(a or b), np.logical_or),
    np.logical_not: _numeric("NOT", operator.not_),
    np.isfinite: partial(call, "ISNUMBER", is_number),
    np.isnan: lambda x: np.logical_not(np.isfinite(x)),
    np.where: _if,
    np.less: _compare("<", operator.lt),
    np.less_equal: _compare("<=", operator.le),
    np.greater: _compare(">", operator.gt),
    np.greater_equal: _compare(">=", operator.ge),
    np.equal: _compare("=", operator.eq),
    np.not_equal: _compare("<>", operator.ne),
}


def where(condition: Any, yes: Any, no: Any) -> Any:
    """np.where, but a single number stays a single number."""
    if isinstance(condition, (bool, np.bool_)):
        return yes if condition else no
    if type(condition) is Formula:
        return _if(condition, yes, no)
    return np.where(condition, yes, no)


def otherwise(value: Any, default: Any) -> Value:
    """`value`, or `default` where it is blank."""
    if isinstance(value, float):
        return value if value == value else default
    chosen: Value = where(np.isfinite(value), value, default)
    return chosen


def choose(number: Any, *options: Any) -> Any:
    """The option with this number, counting from 1."""
    if has_formula(number, *options):
        return call("CHOOSE", lambda at, *held: held[int(at) - 1] if is_number(at) else math.nan, number, *options)
    if isinstance(number, np.ndarray):
        return np.choose(number.astype(int) - 1, options, mode="clip")
    return options[int(number) - 1]


def always(value: Any, neutral: float) -> bool:
    """Whether work on `value` can be skipped. Never for a Formula, whose cell may change."""
    if isinstance(value, np.ndarray):
        return bool((value == neutral).all())
    return not isinstance(value, Formula) and value == neutral


def negated(condition: Any) -> Any:
    return not condition if isinstance(condition, (bool, np.bool_)) else np.logical_not(condition)
