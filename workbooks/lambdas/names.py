"""The catalogue's functions as LAMBDA names, traced from the core.

Each public name broadcasts its arguments with MAKEARRAY, and calls a hidden name for one cell.
"""

from __future__ import annotations

import inspect
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.costs.chip_names import CHIP_KEYS
from chinchilla_xl.core.costs.hardware import CATALOGUE_CURRENCY, CHIPS, Chip
from chinchilla_xl.core.errors import IMPOSSIBLE, UNREADABLE
from chinchilla_xl.core.functions.catalogue import FUNCTIONS
from chinchilla_xl.core.functions.declaration import Function
from chinchilla_xl.core.inputs.arguments import INPUTS, LAW_INPUTS
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.model.laws import COEFFICIENTS, DEFAULT_LAW, FITTED_RANGE, LAWS, Law
from chinchilla_xl.core.tracing.formula import CONSTANTS, Formula, literal, where
from chinchilla_xl.core.tracing.steps import recording
from chinchilla_xl.core.tracing.units import Unit

HELPER = "chx."
# It ends each name's comment, with a digest of all the definitions.
SIGNATURE = re.compile(r"\(chinchilla-xl [0-9a-f]{8}\)$")
_LAW_FIELDS = (*COEFFICIENTS, *FITTED_RANGE)
_NEWER_FUNCTIONS = re.compile(r"\b(HSTACK|LAMBDA|LET|ISOMITTED|MAKEARRAY|SWITCH)\(")
# Here a parameter is written @name, and an optional one is declared ?name.
_PREFIXES = {"@": "_xlpm.", "?": "_xlop."}


class Name(NamedTuple):
    formula: str
    comment: str
    hidden: bool


def _text(value: Any) -> str:
    return value.text if isinstance(value, Formula) else literal(value).text


def _list(values: Iterable[Any]) -> str:
    return ",".join(map(_text, values))


class _Scope:
    """The bindings of one LET."""

    def __init__(self, helpers: dict[str, str]) -> None:
        self.helpers = helpers
        self.bindings: dict[str, str] = {}

    def bind(self, label: str, text: str) -> Formula:
        # A name may hold 8,192 characters, so these are short.
        name = f"@{re.sub('[^a-z]', '', label.lower())[:3]}_{len(self.bindings) + 1}"
        self.bindings[name] = text
        return Formula.of(name)

    def step(self, label: str, formula: Formula, unit: Unit) -> Formula:
        return self.bind(label, formula.text)

    def section(self, title: str, condition: Any) -> AbstractContextManager[None]:
        return nullcontext()

    def routine(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        passed: dict[str, Formula] = {}

        def parameter(name: str, value: Any) -> Any:
            if hasattr(value, "_fields"):
                fields = COEFFICIENTS if isinstance(value, Law) else value._fields
                return value._replace(
                    **{field: parameter(f"{name}_{field}", getattr(value, field)) for field in fields}
                )
            if not isinstance(value, Formula):
                return value
            passed[f"@{name}"] = value
            return Formula.of(f"@{name}")

        inner = _Scope(self.helpers)
        with recording(inner):
            body = function(*map(parameter, inspect.signature(function).parameters, arguments))
        # Several results travel as a row.
        several = isinstance(body, tuple)
        result = f"HSTACK({_list(body)})" if several else _text(body)
        definition = f"LAMBDA({','.join(passed)},{inner.around(result)})"
        name = f"{HELPER}{function.__name__.strip('_')}_{zlib.crc32(definition.encode()):08x}"
        self.helpers[name] = definition
        call = f"{name}({_list(passed.values())})"
        if not several:
            return Formula.of(call)
        row = self.bind(function.__name__, call).text
        return body._make(Formula.of(f"INDEX({row},1,{place})") for place in range(1, len(body) + 1))

    def around(self, body: str) -> str:
        """The LET, without the bindings that nothing uses."""
        parts = [body]
        for name, text in reversed(self.bindings.items()):
            if any(re.search(rf"{name}\b", part) for part in parts):
                parts.insert(0, f"{name},{text}")
        return f"LET({','.join(parts)})" if len(parts) > 1 else body


def _number(cell: str, spec: Input, blank: str = UNREADABLE) -> str:
    number = f"{HELPER}number({cell},{_list((spec.low, spec.high))},{blank})"
    return f"IF(IF(ISNUMBER({cell}),{cell}=0,FALSE),0,{number})" if spec.may_be_zero else number


def _shared_helpers() -> dict[str, str]:
    def row(record: Any, fields: Sequence[str]) -> str:
        return f"CHOOSE(@part,{_list(getattr(record, field) for field in fields)})"

    laws = ",".join(f'"{name}",{row(law, _LAW_FIELDS)}' for name, law in LAWS.items())
    own = ",".join([*(_number("INDEX(@law,@part)", spec) for spec in LAW_INPUTS.values()), *['""'] * len(FITTED_RANGE)])
    places = ",".join(f'"{key}",{list(CHIPS).index(name) + 1}' for key, name in CHIP_KEYS.items())
    chips = ",".join(row(chip, Chip._fields) for chip in CHIPS.values())
    peak = Formula.of(_number("@gpu", INPUTS["gpu"]))
    by_peak = row(Chip(Formula.of(f'{peak.text}&" TFLOP/s"'), peak), Chip._fields)
    key = 'SUBSTITUTE(SUBSTITUTE(UPPER(@gpu)," ",""),"-","")'
    return {
        f"{HELPER}height": "LAMBDA(@cells,IF(TYPE(@cells)=64,ROWS(@cells),1))",
        f"{HELPER}width": "LAMBDA(@cells,IF(TYPE(@cells)=64,COLUMNS(@cells),1))",
        f"{HELPER}fits": (
            f"LAMBDA(@cells,@down,@across,AND(OR({HELPER}height(@cells)=1,{HELPER}height(@cells)=@down),"
            f"OR({HELPER}width(@cells)=1,{HELPER}width(@cells)=@across)))"
        ),
        f"{HELPER}pick": (
            "LAMBDA(@cells,@down,@across,"
            "IF(TYPE(@cells)=64,INDEX(@cells,MIN(@down,ROWS(@cells)),MIN(@across,COLUMNS(@cells))),@cells))"
        ),
        f"{HELPER}number": (
            "LAMBDA(@given,@low,@high,@blank,"
            f"IF(ISNUMBER(@given),IF(AND(@given>=@low,@given<=@high),@given,{IMPOSSIBLE}),"
            f'IF(@given="",@blank,{UNREADABLE})))'
        ),
        f"{HELPER}law": (
            f"LAMBDA(@law,@part,IF(TYPE(@law)=64,CHOOSE(@part,{own}),"
            f'SWITCH(IF(@law="","{DEFAULT_LAW.name}",LOWER(TRIM(@law))),{laws},{UNREADABLE})))'
        ),
        f"{HELPER}chip": (
            f"LAMBDA(@gpu,@part,IF(ISNUMBER(@gpu),{by_peak},CHOOSE(SWITCH({key},{places},{UNREADABLE}),{chips})))"
        ),
    }


def _choice(spec: Input, cell: str) -> str:
    options = ",".join(f'"{choice}",{number}' for choice, number in spec.spellings.items())
    blank = f'"",{spec.default:g},' if spec.default else ""
    return f"SWITCH(LOWER(TRIM({cell})),{blank}{options},{UNREADABLE})"


def _read(scope: _Scope, spec: Input) -> tuple[Any, list[Any]]:
    """An argument's value, and the bindings that hold its error if it has one."""
    cell = f"@{spec.name}"
    if spec.unit in (Unit.LAW, Unit.CHIP):
        helper, fields = ("law", _LAW_FIELDS) if spec.unit is Unit.LAW else ("chip", Chip._fields)
        parts: dict[str, Any] = {
            field: scope.bind(f"{helper} {field}", f"{HELPER}{helper}({cell},{place})")
            for place, field in enumerate(fields, 1)
        }
        if spec.unit is Unit.LAW:
            return Law(**parts), [parts[name] for name in COEFFICIENTS]
        return Chip(**parts), [parts["bf16_tflops"]]
    if spec.unit is Unit.RUNS:
        # Fitting needs the add-in.
        return None, [scope.bind(spec.name, f'IF(TYPE({cell})=64,{UNREADABLE},IF({cell}="",0,{UNREADABLE}))')]
    if spec.unit is Unit.CHOICE:
        value = scope.bind(spec.name, _choice(spec, cell))
    else:
        blank = UNREADABLE if spec.required else _text("" if spec.default is None else spec.default)
        value = scope.bind(spec.name, _number(cell, spec, blank))
    if spec.is_whole:
        is_allowed = where(np.isfinite(value), spec.allows(value), True)
        value = scope.bind(
            spec.name, f"IF(ISERROR({value.text}),{value.text},IF({is_allowed.text},{value.text},{IMPOSSIBLE}))"
        )
    return value, [value]


def _one_cell(function: Function, helpers: dict[str, str]) -> str:
    """The last parameter is the number of the wanted result."""
    scope, values, guards = _Scope(helpers), {}, [Formula.of("@wanted")]
    for spec in function.operands:
        values[spec.name], checked = _read(scope, spec)
        guards += checked
    with recording(scope):
        slips = function.odd_chip(values)
        results, rules = function.run(values, CATALOGUE_CURRENCY)
    chosen = scope.bind(
        "answer", f"CHOOSE(@wanted,{_list(results[name] for name in function.fields or function.spill)})"
    ).text
    body = f'IF({chosen}="",{IMPOSSIBLE},{chosen})'
    for rule in reversed([*slips, *rules]):
        body = f"IF({_text(rule.broken)},{rule.code},{body})"
    for guard in reversed(guards):
        body = f"IF(ISERROR({guard.text}),{guard.text},{body})"
    return f"LAMBDA({','.join(f'@{spec.name}' for spec in function.operands)},@wanted,{scope.around(body)})"


def _size(cells: str) -> str:
    return f"{HELPER}height({cells})*{HELPER}width({cells})"


def _public(function: Function, one_cell: str) -> str:
    scope = _Scope({})
    given = {
        spec.name: f"@{spec.name}"
        if spec.required
        else scope.bind(spec.name, f'IF(ISOMITTED(@{spec.name}),"",@{spec.name})').text
        for spec in function.arguments
    }
    ranges = {spec.name: given[spec.name] for spec in function.arguments if spec.unit is not Unit.RUNS}
    picked = {
        name: f"{HELPER}pick({cells},@down,@across)" if name in ranges else cells for name, cells in given.items()
    }
    if law := given.get("law"):
        own = scope.bind("own law", f"IF({_size(law)}={len(COEFFICIENTS)},COUNT({law})>0,FALSE)").text
        ranges["law"], picked["law"] = (
            scope.bind("law names", f'IF({own},"",{law})').text,
            f"IF({own},{law},{picked['law']})",
        )
    height, width = (
        scope.bind(side, f"MAX({','.join(f'{HELPER}{side}({cells})' for cells in ranges.values())})").text
        for side in ("height", "width")
    )
    spread = f"IF({width}=1,@across,@down)"
    count, wanted = str(len(function.spill)), spread if len(function.spill) > 1 else "1"
    if spec := function.picker:
        wanted, field = _choice(spec, picked["field"]), given["field"]
        if not spec.required:
            blank = f'IF({_size(field)}=1,IFERROR({HELPER}pick({field},1,1)="",FALSE),FALSE)'
            count = scope.bind("results", f"IF({blank},{count},1)").text
            wanted = f"IF({count}>1,{spread},{wanted})"
    cell = f"{one_cell}({','.join(picked[spec.name] for spec in function.operands)},{wanted})"
    fits = ",".join(f"{HELPER}fits({cells},{height},{width})" for cells in ranges.values())
    rows, columns = f"IF({width}=1,{height},{height}*{count})", f"IF({width}=1,{count},{width})"
    array = f"MAKEARRAY({rows},{columns},LAMBDA(@down,@across,{cell}))"
    grid = f"IF({height}*{width}*{count}=1,LET(@down,1,@across,1,{cell}),{array})"
    body = f"IF(AND({fits},MIN({height},{width},{count})=1),{grid},{UNREADABLE})"
    declared = ",".join(f"{'@' if spec.required else '?'}{spec.name}" for spec in function.arguments)
    return f"LAMBDA({declared},{scope.around(body)})"


def _as_stored(formula: str) -> str:
    """With the prefixes that the file format wants, and numbers for the model's constants."""
    formula = re.sub(rf"(?<![@\w])({'|'.join(CONSTANTS)})\b", lambda name: _text(float(CONSTANTS[name[1]])), formula)
    return re.sub("[@?]", lambda mark: _PREFIXES[mark[0]], _NEWER_FUNCTIONS.sub(r"_xlfn.\1(", formula))


@cache
@np.errstate(all="ignore")
def lambda_names() -> dict[str, Name]:
    helpers, public = _shared_helpers(), {}
    for function in FUNCTIONS.values():
        if function.compute:
            one_cell = f"{HELPER}{function.name.lower()}_cell"
            helpers[one_cell] = _one_cell(function, helpers)
            public[function.name] = _public(function, one_cell)
    stored = {name: _as_stored(formula) for name, formula in (public | helpers).items()}
    signature = f"(chinchilla-xl {zlib.crc32(repr(stored).encode()):08x})"
    return {
        name: Name(
            formula, f"{FUNCTIONS[name].summary if name in public else 'A helper.'} {signature}", name in helpers
        )
        for name, formula in stored.items()
    }
