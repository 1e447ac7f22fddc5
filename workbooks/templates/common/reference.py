"""The Reference sheet: editable chips, laws and constants, and the look-ups into them."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.costs.chip_names import SHORT_NAMES
from chinchilla_xl.core.costs.hardware import CATALOGUE_CURRENCY, CHIPS, USUAL_MFU, Chip
from chinchilla_xl.core.costs.prices import ROUGH_RATES
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.inputs.arguments import LAW_INPUTS
from chinchilla_xl.core.inputs.assumptions import GPU, PLAN_INPUTS
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.model.laws import COEFFICIENTS, COVARIANCE_ORDER, DEFAULT_LAW, FITTED_RANGE, LAWS, OWN_LAW, Law
from chinchilla_xl.core.tracing.cases import smallest, stack
from chinchilla_xl.core.tracing.display import date_text
from chinchilla_xl.core.tracing.formula import CONSTANTS, Formula, Term, negated, otherwise, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import if_error, index, match, span
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.places import Workings

CHIP_COLUMNS = {
    "bf16_tflops": ("Dense BF16 TFLOP/s", Unit.COUNT),
    "fp8_tflops": ("Dense FP8 TFLOP/s", Unit.COUNT),
    "memory_gb": ("Memory, GB", Unit.COUNT),
    "bandwidth_tb_s": ("Bandwidth, TB/s", Unit.COEFFICIENT),
    "mfu": ("Usual training efficiency", Unit.SHARE),
    "serve_factor": ("Serving time, measured over estimated", Unit.COEFFICIENT),
    "price": (f"{CATALOGUE_CURRENCY} a GPU-hour", Unit.COEFFICIENT),
    "price_date": ("Price dated", Unit.NONE),
}
_SPANS = (
    ("Smallest run", Unit.PARAMS),
    ("Largest run", Unit.PARAMS),
    ("Least data", Unit.TOKENS),
    ("Most data", Unit.TOKENS),
)
RANGE_COLUMNS = dict(zip(FITTED_RANGE, _SPANS, strict=True))
OWN_CHIP = Chip("Own chip", math.nan)
_NO_LAW = Law(math.nan, math.nan, math.nan, math.nan, math.nan)


class Catalogue(NamedTuple):
    """The chips and laws of a workbook, which its user may have edited."""

    chips: Mapping[str, Chip] = CHIPS | {OWN_CHIP.name: OWN_CHIP}
    laws: Mapping[str, Law] = LAWS | {OWN_LAW: _NO_LAW}

    def holding(self, law: Law) -> Catalogue:
        """With this law, which may be the user's own."""
        return self._replace(laws={**self.laws, law.name: law})


def _out_of_bounds(cell: Any, spec: Input) -> Any:
    return where(np.isfinite(cell), negated(spec.allows(cell)), True)


def _keys(names: Iterable[str], field: str) -> list[str]:
    return [f"Reference {name} {field}" for name in names]


class Reference:
    def __init__(self, book: Book) -> None:
        purpose = "Figures that the model looks up. Blue cells can be changed."
        self.sheet = book.sheet("Reference", "Reference", purpose, [23, *[11] * 9, 42], landscape=True)
        self.book = book
        self.chips: dict[str, Formula] = {}
        self.laws: dict[str, Formula] = {}
        self.rules: list[Rule] = []
        self._doubts: Any = ""

    def add_catalogue(self, catalogue: Catalogue) -> None:
        self.add_chips(catalogue.chips)
        self.add_laws(catalogue.laws)
        self.add_doubts()
        self.add_covariances()

    def add_chips(self, listed: Mapping[str, Chip]) -> None:
        note = "Prices mix vendors, tiers and dates: use them until you have a quote, never to rank chips."
        self.sheet.heading("Chips", note)
        chips, short_names = list(listed.values()), {name: short for short, name in SHORT_NAMES.items()}
        table = self.sheet.table(len(chips), units=False)
        self.chips["name"] = table.column("Chip", [chip.name for chip in chips], Unit.TEXT, "input label")
        for field, (title, unit) in CHIP_COLUMNS.items():
            self.chips[field] = table.column(
                title, [getattr(chip, field) for chip in chips], unit, "input", keys=_keys(listed, field)
            )
            if unit is not Unit.NONE:
                self.sheet.numbers_only(self.chips[field])
        self.chips["short_name"] = table.column(
            "Also called", [short_names.get(chip.name) for chip in chips], role="quiet"
        )
        table.column("Source of the price", [chip.price_source for chip in chips], Unit.TEXT, "note")

    def add_laws(self, listed: Mapping[str, Law]) -> None:
        note = "loss = E + A / parameters^alpha + B / tokens^beta, and the span of the runs behind each."
        self.sheet.heading("Scaling laws", note, new_page=bool(self.chips))
        self._laws, laws = listed, list(listed.values())
        table = self.sheet.table(len(laws), units=False)
        self.laws["name"] = table.column("Law", list(listed), Unit.TEXT)
        for field, (title, unit) in ({name: (name, Unit.COEFFICIENT) for name in COEFFICIENTS} | RANGE_COLUMNS).items():
            shown = Unit.SCIENTIFIC if field in RANGE_COLUMNS else unit
            self.laws[field] = table.column(
                title, [getattr(law, field) for law in laws], shown, "input", keys=_keys(listed, field)
            )
        table.column("Source", [law.source for law in laws], Unit.TEXT, "note")

    def add_doubts(self) -> None:
        self.sheet.heading(
            "Doubts about the own law", "They lead every plan that uses it. Clear them once they are settled."
        )
        self._doubts = self.book.define(
            "law_doubts", self.sheet.paragraph(self._laws[OWN_LAW].doubts, "input prose", lines=3)
        )

    def add_covariances(self) -> None:
        self._covariances = {}
        for name in (DEFAULT_LAW.name, OWN_LAW):
            self.sheet.heading(f"Covariance of the {name} law", "It gives the interval around the recommended size.")
            table = self.sheet.table(len(COVARIANCE_ORDER), units=False)
            table.column("", list(COVARIANCE_ORDER), Unit.TEXT)
            columns = self._laws[name].covariance or [[math.nan] * table.rows] * table.rows
            pairs = zip(COVARIANCE_ORDER, columns, strict=True)
            self._covariances[name] = [
                table.column(title, list(column), Unit.SCIENTIFIC, "input") for title, column in pairs
            ]

    def add_rough_rates(self) -> None:
        note = "Only to notice a price that is several times too high or low. Nothing is converted with them."
        self.sheet.heading("Currencies", note, new_page=True)
        (name, figures), define = ROUGH_RATES, self.book.define
        table = self.sheet.table(len(figures), units=False)
        define(f"{name}_keys", table.column("Currency", list(figures), Unit.TEXT))
        define(name, table.column("Roughly, to a dollar", list(figures.values())))

    def add_constants(self) -> None:
        """Those that the workbook uses, so this comes last."""
        text = "".join(sheet.grid.text() for sheet in self.book.sheets).encode(errors="ignore")
        used = [constant for name, constant in CONSTANTS.items() if name.encode() in text]
        self.sheet.heading("Constants", new_page=bool(self.chips))
        table = self.sheet.table(len(used), units=False)
        table.column("Name", [constant.name for constant in used], Unit.TEXT)
        cells = table.column("Value", [float(constant) for constant in used], role="input")
        table.column("Meaning", [constant.meaning for constant in used], Unit.TEXT, "note", width=9)
        self.book.define("constants", cells)
        for place, constant in enumerate(used):
            self.book.define(constant.name, cells[place])

    def published_laws(self) -> Law:
        """The published laws, as one Law with a case for each."""
        places = match(stack(*LAWS), span(self.laws["name"]))
        cells: dict[str, Any] = {field: index(span(column), places) for field, column in self.laws.items()}
        return Law(**cells)

    def listed_chip(self, place: Any) -> Chip:
        """For a row of the table, or several."""
        figures: dict[str, Any] = {
            field: otherwise(index(span(self.chips[field]), place), "") for field in CHIP_COLUMNS
        }
        dated = index(span(self.chips["price_date"]), place)
        figures["price_date"] = if_error(where(np.isfinite(dated), date_text(dated), where(dated == "", "", dated)), "")
        return Chip("", **figures)

    def chip(self, workings: Workings, use: str, name: Formula) -> Chip:
        """`name` is a chip of the table, its dense TFLOP/s as a number, or empty."""
        place = workings.line(f"{use}: row on Reference", if_error(match(name, span(self.chips["name"])), "none"))
        listed, figures = self.listed_chip(place), {}
        for field, (title, unit) in CHIP_COLUMNS.items():
            found = getattr(listed, field)
            if field in ("bf16_tflops", "mfu"):
                found = where(np.isfinite(name), name if field == "bf16_tflops" else USUAL_MFU, found)
            figures[field] = workings.line(f"{use}: {title}", found, unit)
        return Chip(name, **figures)

    def law(self, workings: Workings, name: Formula) -> Law:
        place = workings.line("Law: row on Reference", if_error(match(name, span(self.laws["name"])), "none"))
        found = {field: otherwise(index(span(column), place), "") for field, column in self.laws.items()}
        figures: dict[str, Any] = {
            field: workings.line(f"Law: {field}", found[field], name=f"law_{field}") for field in COEFFICIENTS
        }
        for field, (title, unit) in RANGE_COLUMNS.items():
            figures[field] = workings.line(f"Law: {title.lower()}", found[field], unit)
        for spec in LAW_INPUTS.values():
            message = f"The chosen law's {spec.name} on the Reference sheet must be a number {spec.bounds}."
            self.rules.append(Rule(_out_of_bounds(figures[spec.name], spec), message))
        doubts = workings.line("Law: doubts", where((name == OWN_LAW) & (self._doubts != ""), self._doubts, ""))
        return Law(name=name, doubts=doubts, **figures)

    def covariance(self, workings: Workings, law: Formula) -> list[Formula]:
        """A line for each row of the chosen law's covariance, blank if it has none."""
        rows = []
        for place, title in enumerate(COVARIANCE_ORDER):
            chosen: Any = ""
            for name, columns in self._covariances.items():
                cells = stack(*(column[place] for column in columns))
                chosen = where((law == name) & np.isfinite(cells), cells, chosen)
            rows.append(workings.line(f"Covariance with {title}", chosen, Unit.SCIENTIFIC))
        return rows


# The constants are laid out after the formulas that use them, and start out sound.
CONSTANTS_RULE = Rule(
    Formula([Term("OR(COUNT(constants)<ROWS(constants),MIN(constants)<=0)", False)]),
    "Every constant on the Reference sheet must be a number above zero.",
)


def chip_rule(*chips: Chip) -> Rule:
    def is_bad(chip: Chip) -> Any:
        others = (chip.fp8_tflops, chip.memory_gb, chip.bandwidth_tb_s, chip.serve_factor, chip.price)
        is_positive = smallest(*(otherwise(figure, 1.0) for figure in others)) > 0
        return (
            _out_of_bounds(chip.bf16_tflops, GPU) | _out_of_bounds(chip.mfu, PLAN_INPUTS["mfu"]) | negated(is_positive)
        )

    message = (
        "The chosen chip's TFLOP/s and usual efficiency on the Reference sheet must be filled in,"
        " and its figures above zero."
    )
    return Rule(reduce(operator.or_, map(is_bad, chips)), message)
