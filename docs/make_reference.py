"""Rewrite the generated part of functions.md and inputs.md from the catalogues."""

from pathlib import Path

import numpy as np

from chinchilla_xl.addin import udfs
from chinchilla_xl.core.close.records import CLOSE_INPUTS
from chinchilla_xl.core.costs.hardware import CHIPS
from chinchilla_xl.core.decision.quotes import Quote
from chinchilla_xl.core.decision.risks import RISK_LABELS
from chinchilla_xl.core.decision.scenarios import SCENARIO_INPUTS
from chinchilla_xl.core.functions.catalogue import FUNCTIONS
from chinchilla_xl.core.functions.declaration import ONLY_RESULT
from chinchilla_xl.core.inputs.arguments import INPUTS
from chinchilla_xl.core.inputs.assumptions import BY_MONTH_COLUMNS, CONTRACT_FIELDS, GROUPS, PLAN_INPUTS, RISK, grouped
from chinchilla_xl.core.model.laws import LAWS
from chinchilla_xl.core.plans.brief import COVER
from chinchilla_xl.core.plans.many import ROW_INPUTS
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.workbooks.tables.headers import NAME, NAME_ALIASES

DOCS = Path(__file__).parent
MARK = "<!-- docs/make_reference.py writes the rest of this page. -->\n"

CONTRACTS_NOTE = """\
Type up to four [signed contracts](plan-a-year.md#signed-contracts) at the top of Sourcing, or give each as
`--contract "Name: gpus=256, price=1.90, end=2028-10-31"`. The first contract's fields are also inputs of their own,
with `contract_` in front: `contract_gpus`, `contract_price` and so on. Tables and `CHINCHILLA_PLAN` take those.
"""
MONTHS_NOTE = """\
Type these [rows](plan-a-year.md#anything-else-by-month) at the top of Model, for any of the plan's first 60 months. The
command takes them as the columns of a table: `--by-month FILE`.
"""
QUOTES_NOTE = """\
Type up to six [quotes](quotes.md) on Sourcing, or give each as `--quote "Name: price=2.20, months=12"`.
"""
CLOSE_NOTE = "These stand above the journal on Actuals. [Close a month](reforecast.md) explains the journal.\n"
RISKS_NOTE = """\
Each risk has a low end and a high end, as multiples of the plan. Type them below the chart on Risk, or give
`NAME_low_factor` and `NAME_high_factor`.
"""
RESULTS_NOTE = """\
Each result is on the Results sheet, under a defined name that your own formulas can use: `=total_cost`. A result that
shares its name with a function or an input has `plan_` in front: `=plan_serve_cost`. `NAME_in_use` is an input with its
default applied: `=gpus_in_use`.

Each is also a JSON key, a batch column and a `field` of `CHINCHILLA_PLAN`. In JSON and batch, `prefill_mfu` and
`decode_mfu` are the results, not the inputs.
"""
JSON_NOTE = """\
`--json` prints the inputs, the results and these:

| Key | Holds |
|---|---|
| `advice` | The sentences that lead the Summary |
| `problems`, `alerts` | What turns the status line red, and what else a reader should know |
| `months`, `quarters`, `years` | Each period's hours, lines of cost, revenue and cash. A month also has `is_closed` |
| `alternatives`, `scenarios`, `quotes`, `risks` | A row for each |
| `contracts`, `by_month` | Those inputs |
| `params_low`, `params_high`, `coefficients` | The 80% interval of the size, and the law that gave it |
| `options`, `other_laws`, `proposal` | The comparisons on the Plan sheet |

An approved plan adds its [forecast](reforecast.md).
"""


def table(*rows):
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]]) + "\n"


def typed(cell):
    if isinstance(cell, str):
        return f'"{cell}"'
    if cell is None or cell != cell:
        return ""
    return f"{cell:,.6g}".replace(",", "") if abs(cell) < 1e6 else np.format_float_scientific(cell, 5, trim="-").upper()


def example(function):
    """Its formula, and what the add-in's own code gives for it."""
    if function.name == "CHINCHILLA_FIT":
        runs = np.loadtxt(DOCS.parent / "examples/synthetic-runs.csv", delimiter=",", skiprows=1, usecols=(1, 2, 3))
        return "`=CHINCHILLA_FIT(B2:B37, C2:C37, D2:D37)` on `examples/synthetic-runs.csv`", udfs.CHINCHILLA_FIT(
            *runs.T
        )
    if function.name == "CHINCHILLA_WHY":
        return "`=CHINCHILLA_WHY(A1)`, where A1 is `=CHINCHILLA_OPT(20000000)`,", udfs.CHINCHILLA_WHY(
            udfs.CHINCHILLA_OPT(2e7)
        )
    if function.name == "CHINCHILLA_PLAN":
        pairs = "; ".join(f'"{name}", {typed(value)}' for name, value in function.example[0])
        return f'`=CHINCHILLA_PLAN({{{pairs}}}, "params")`', udfs.CHINCHILLA_PLAN(*function.example)
    return f"`={function.name}({', '.join(map(typed, function.example))})`", getattr(udfs, function.name)(
        *function.example
    )


def functions():
    parts, arguments = [], {}
    for function in FUNCTIONS.values():
        formula, result = example(function)
        results = zip(function.spill, result[0] if isinstance(result, list) else [result], strict=True)
        shown = ", ".join(typed(value) if name == ONLY_RESULT else f"{name} {typed(value)}" for name, value in results)
        fields = "".join(
            f" `field`: {', '.join(spec.choices)}." for spec in function.arguments if spec is function.picker
        )
        only = "" if function.compute else " Add-in only."
        parts.append(f"### `{function.signature}`\n\n{function.summary}{fields}{only}\n\n{formula} gives {shown}.\n")
        for spec in function.arguments:
            if spec.name not in (*PLAN_INPUTS, "field"):
                arguments.setdefault(spec.name, spec)
    return "\n".join(
        [
            "\n## Reference\n",
            *parts,
            "## Arguments\n\nThe others are the [plan's inputs](inputs.md).\n",
            inputs_table(arguments),
        ]
    )


def described(name, spec):
    return f"`{name}`", spec.help, spec.default_text, spec.bounds if np.isfinite(spec.low) else ""


def inputs_table(inputs):
    return table(("Name", "Meaning", "Default", "Allowed"), *(described(*each) for each in inputs.items()))


def section(heading, inputs, note=""):
    rows = ((spec.label, *described(name, spec)) for name, spec in inputs.items())
    parts = f"## {heading}\n", note, table(("In the workbook", "Name", "Meaning", "Default", "Allowed"), *rows)
    return "\n".join(filter(None, parts))


def inputs():
    groups = (
        section(group, {name: spec for name, spec in grouped(group).items() if not name.startswith("contract_")})
        for group in GROUPS
        if group != RISK
    )
    varied = ", ".join(f"`{name}`" for name in SCENARIO_INPUTS)
    risks = (
        (label, f"`{name}`", f"{low.default:.3g}", f"{high.default:.3g}", low.help.partition(". ")[2])
        for name, label in RISK_LABELS.items()
        for low, high in [[INPUTS[f"{name}_{side}_factor"] for side in ("low", "high")]]
    )
    chips = (
        (chip.name, *map(typed, (chip.bf16_tflops, chip.fp8_tflops, chip.price)), chip.price_date, chip.price_source)
        for chip in CHIPS.values()
    )
    laws = ((f"`{law.name}`", *(f"{value:.9g}" for value in law.coefficients), law.source) for law in LAWS.values())
    others = {NAME: NAME_ALIASES[1:]} | {
        name: INPUTS[name].aliases if name in PLAN_INPUTS else (INPUTS[name].label.lower(), *INPUTS[name].aliases)
        for name in (*ROW_INPUTS, "loss")
    }
    headers = ((f"`{name}`", ", ".join(also)) for name, also in others.items() if also)
    return "\n".join(
        [
            "",
            *groups,
            section("The board pack's cover", COVER),
            section("Signed contracts", CONTRACT_FIELDS, CONTRACTS_NOTE),
            section("Typed by month", BY_MONTH_COLUMNS, MONTHS_NOTE),
            section("Quotes", Quote.definitions, QUOTES_NOTE),
            section("The close", CLOSE_INPUTS, CLOSE_NOTE),
            f"## Scenarios\n\nA [scenario](board.md#scenarios) can change any of these: {varied}.\n",
            f"## Risks\n\n{RISKS_NOTE}",
            table(("In the workbook", "NAME", "Low", "High", "Note"), *risks),
            f"## Results\n\n{RESULTS_NOTE}",
            table(("In the workbook", "Name", "Note"), *((r.label, f"`{n}`", r.help) for n, r in RESULTS.items())),
            JSON_NOTE,
            "## Other names for columns\n\nA table's header can be an input's name, its label, or one of these.\n",
            table(("Column", "Also"), *headers),
            "## Chips\n\nPeaks are dense TFLOP/s. A chip with no price needs `price`.\n",
            table(("Chip", "BF16", "FP8", "USD an hour", "Dated", "Source of the price"), *chips),
            "## Laws\n",
            table(("Law", "E", "A", "B", "alpha", "beta", "Source"), *laws),
        ]
    )


def pages():
    for name, generate in (("functions.md", functions), ("inputs.md", inputs)):
        yield DOCS / name, (DOCS / name).read_text("utf-8").partition(MARK)[0] + MARK + generate()


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, "utf-8")
