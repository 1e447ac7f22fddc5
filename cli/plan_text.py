"""A plan, in words for a terminal. What it does not use takes no room."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from chinchilla_xl.cli.close_text import close_tables
from chinchilla_xl.cli.options import aligned
from chinchilla_xl.core.decision.approaches import APPROACH_LABELS
from chinchilla_xl.core.decision.risks import RISK_LABELS
from chinchilla_xl.core.finance.lines import LINE_LABELS
from chinchilla_xl.core.inputs.assumptions import API, APPROACHES
from chinchilla_xl.core.model.uncertainty import CONFIDENCE
from chinchilla_xl.core.plans.one import Plan
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.plans.rows import Row
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.display import (
    Text,
    currency_sign,
    fixed,
    hourly,
    money,
    percent,
    short,
    signed_money,
    unit_cost,
)

_Rows: TypeAlias = list[tuple[Any, ...]]
_Cash: TypeAlias = Callable[[Any], Text]
_WIDTH, _TOP_RISKS = 110, 3
_APPROACH_LABELS = dict(zip(APPROACHES, APPROACH_LABELS.values(), strict=True))


def plan_in_words(made: Plan) -> str:
    a = made.assumptions
    cash = partial(signed_money, sign=currency_sign(a.currency))
    has_model, is_timed = a.approach != API, np.isfinite(a.budget_end) or a.contracts
    # Each has its title, its rows, and how many of its columns are words.
    sections: list[tuple[str, _Rows, int]] = [
        *((title, rows, 1) for title, rows in close_tables(made).items()),
        ("Where the money goes, over the whole life", _uses(made, cash), 1),
        ("Returns", _returns(made, cash) if made.result.revenue else [], 3),
        ("Cash by fiscal quarter", _quarters(made, cash) if is_timed else [], 1),
        ("Alternatives (quality is not compared)", _alternatives(made, cash), 1),
        ("The largest risks to value", _risks(made, cash), 1),
        ("Scenarios, with the model's size held", _cases(made.scenarios, cash), 1),
        ("Quotes, each beside the signed contracts", _quotes(made, cash), 1),
        ("The model", _design(made) if has_model else [], 3),
        ("Serving", _serving(made, cash) if has_model and a.served_tokens else [], 3),
        ("Alerts", [(f"- {alert}",) for alert in made.alerts if alert not in made.problems], 1),
    ]
    problems = "\n".join(f"PROBLEM: {problem}" for problem in made.problems)
    close = "\n".join(textwrap.fill(text, _WIDTH) for text in (made.position, made.news) if text)
    tables = (f"{title}\n{aligned(rows, text_columns)}" for title, rows, text_columns in sections if rows)
    return "\n\n".join(filter(None, (textwrap.fill(made.advice, _WIDTH), problems, close, *tables)))


def _hours(made: Plan) -> str:
    found, mfu = made.results, made.solution.project.basis.a.mfu
    if found["gpu_hours_low"]:
        low, high = short(found["gpu_hours_low"]), short(found["gpu_hours_high"])
        return f"likely {low} to {high}, at an estimated {percent(mfu)} MFU"
    if mfu != made.solution.a.mfu:
        return f"at the {percent(mfu, 1)} MFU achieved"
    return f"at {'your own ' if made.assumptions.is_typed('mfu') else ''}{percent(mfu)} MFU"


def _design(made: Plan) -> _Rows:
    a, result = made.solution.a, made.result
    sign, is_trained = currency_sign(a.currency), made.solution.is_trained
    sure = "{} interval {} to {}".format(percent(CONFIDENCE), *map(short, made.interval)) if made.interval else ""
    rows: _Rows = [("Model size", f"{short(result.params)} parameters", sure)]
    if a.sparsity > 1:
        rows.append(("With all experts", f"{short(result.total_params)} parameters", ""))
    if is_trained:
        repeats = f", {fixed(made.epochs, 1)} epochs" if made.epochs > 1 else ""
        rows.append(("Training tokens", short(result.tokens), f"{fixed(result.ratio)} a parameter{repeats}"))
        rows.append(("Predicted loss", fixed(result.loss, 4), f"under the {a.law.name} law"))
    if result.tokens:
        finish = f", ready on {made.finish_date}" if made.finish_date else ""
        rows.append(("Final run", f"{fixed(result.days, 1)} days", f"on {fixed(a.gpus)} x {a.gpu.name}{finish}"))
        rows.append(("GPU-hours", short(result.gpu_hours), _hours(made)))
    listed = "" if a.is_typed("price") else f", the catalogue's of {a.gpu.price_date}"
    rows.append(("Price", hourly(a.price, sign), f"a GPU-hour on demand{listed}"))
    for row in made.options.get("demands", ()):
        serves = f"on {short(row['tokens'])} tokens, to serve {short(row['served_tokens'])}"
        rows.append((f"With a {row['name']} demand", f"{short(row['params'])} parameters", serves))
    if proposal := made.proposal:
        cost = f"loss {fixed(proposal.loss, 4)}, total cost {money(proposal.total_cost, sign)}"
        rows.append(("Your proposal", f"{short(proposal.params)} on {short(proposal.tokens)}", cost))
    return rows


def _uses(made: Plan, cash: _Cash) -> _Rows:
    a, found = made.assumptions, made.results
    parts = {label: found[name] for name, label in LINE_LABELS.items() if abs(found[name]) > HALF_CENT}
    rows = [(label, cash(amount), percent(amount / found["total_cost"])) for label, amount in parts.items()]
    beside = {
        "Total cost": found["total_cost"] * (len(rows) > 1),
        RESULTS["budget_cash"].label: found["budget_cash"] * np.isfinite(a.budget_end),
        "Contingency, in the ask": 0 if made.standing else found["ask"] - found["budget_cash"],
    }
    return rows + [(label, cash(amount), "") for label, amount in beside.items() if amount]


def _serving(made: Plan, cash: _Cash) -> _Rows:
    a, found = made.assumptions, made.results
    per_input, per_output = (
        unit_cost(found[f"cost_per_million_{kind}"] or 0, currency_sign(a.currency)) for kind in ("input", "output")
    )
    low, high = found["serve_cost_low"], found["serve_cost_high"]
    likely = f"likely {cash(low)} to {cash(high)}" if low != high else ""

    def source(name: str) -> str:
        return "your own" if a.is_typed(name) else "flat" if np.isfinite(getattr(a, name)) else "estimated"

    rows = [
        ("Tokens served", short(a.served_tokens), f"on {a.serve_gpu.name}, over {fixed(a.service_months)} months"),
        ("Cost", cash(found["serve_cost"]), likely),
        ("A million tokens", f"{per_input} in, {per_output} out", ""),
        (
            "Efficiency",
            f"{percent(found['prefill_mfu'])} in, {percent(found['decode_mfu'], 1)} out",
            " and ".join(dict.fromkeys(map(source, ("prefill_mfu", "decode_mfu")))),
        ),
        (
            "Fleet",
            f"{fixed(found['launch_fleet'])} GPUs at launch",
            f"{fixed(found['final_fleet'])} at the end; each writes {fixed(found['tokens_a_second'])} tokens a second",
        ),
    ]
    if found["replica_gpus"]:
        speeds = f"for {fixed(a.speed)} tokens a second; top speed {fixed(found['top_speed'])}"
        rows.append(("GPUs a replica", fixed(found["replica_gpus"]), speeds))
    return rows


def _returns(made: Plan, cash: _Cash) -> _Rows:
    found = made.results
    after_idle = f", or {percent(found['gross_margin_after_idle'])} after idle capacity"
    margin = f"at a gross margin of {percent(found['gross_margin'])}{after_idle * (found['idle_cost'] > HALF_CENT)}"
    return [
        ("Revenue", cash(found["revenue"]), margin),
        ("Operating result", cash(found["revenue"] - found["total_cost"]), ""),
        ("Pays back", found["payback_date"] or "never", ""),
        ("Net present value", cash(found["npv"]), f"at {percent(made.assumptions.discount_rate)} a year"),
    ]


def _quarters(made: Plan, cash: _Cash) -> _Rows:
    titles = {"cash": "Cash", "budget_cash": "In the budget", "idle_cost": "Idle", "revenue": "Revenue"}
    shown = [name for name in titles if any(row[name] > HALF_CENT for row in made.quarters)]
    rows = (
        (row["label"], *(cash(row[name]) if row[name] > HALF_CENT else "-" for name in shown)) for row in made.quarters
    )
    return [("", *map(titles.get, shown)), *rows]


def _cases(cases: list[Row], cash: _Cash, labels: Mapping[str, str] = {}) -> _Rows:
    def remark(row: Row) -> str:
        remarks = {"best": row.get("rank") == 1, "late": row["is_late"], "over budget": (row["over_budget"] or 0) > 0}
        return row.get("unranked") or ", ".join(word for word, applies in remarks.items() if applies)

    def amounts(row: Row) -> list[Text]:
        return ["-" if row[name] is None else cash(row[name]) for name in ("total_cost", "budget_cash", "npv")]

    rows = [(labels.get(row["name"], row["name"]), *amounts(row), row["launch_date"], remark(row)) for row in cases]
    return rows and [("", "Total cost", "In the budget", "Net present value", "Launch", ""), *rows]


def _alternatives(made: Plan, cash: _Cash) -> _Rows:
    return _cases(made.alternatives, cash, _APPROACH_LABELS) if len(made.alternatives) > 1 else []


def _quotes(made: Plan, cash: _Cash) -> _Rows:
    """The plan stands among them, since it may be better than all."""
    if not made.quotes:
        return []
    own = next(row for row in made.alternatives if row["name"] == made.inputs["approach"])
    is_beaten = any(row["rank"] == 1 and row["npv"] > own["npv"] + HALF_CENT for row in made.quotes)
    rows = made.quotes if is_beaten else [row | {"rank": None} for row in made.quotes]
    return _cases([own | {"name": "As planned", "rank": None if is_beaten else 1}, *rows], cash)


def _risks(made: Plan, cash: _Cash) -> _Rows:
    rows = [
        (
            f"{RISK_LABELS[row['name']]} at {row['worst_factor']:g} times the plan",
            cash(-row["value_at_risk"]),
            cash(row["extra_budget_cash"]) if row["extra_budget_cash"] > 0 else "-",
            f"{fixed(row['delay'])} days" if (row["delay"] or 0) > 0 else "-",
        )
        for row in made.risks[:_TOP_RISKS]
        if row["value_at_risk"] > 0
    ]
    return rows and [("", "Change in value", "More of the budget", "Launch later by"), *rows]
