"""Closing months of an approved plan, as its controller would."""

from chinchilla_xl.core import plan
from chinchilla_xl.core.close.records import read_journal
from chinchilla_xl.core.plans.brief import read_brief
from chinchilla_xl.core.plans.one import plan_for

LINES = (
    *("train_cost", "experiments_cost", "post_training_cost", "serve_cost", "api_cost"),
    *("idle_cost", "fixed_cost", "service_cost", "other_cost", "revenue"),
)


def reforecast(made, inputs, actuals=None, **changes):
    """With the approval and history of `made`, and its journal unless `actuals` takes the place of that."""
    inputs, records = inputs | changes, made.brief.records
    if actuals is not None:
        records = records._replace(journal=read_journal(actuals, made.assumptions.currency))
    tables = {name: inputs.pop(name) for name in ("contracts", "by_month") if name in inputs}
    return plan_for(read_brief(inputs, **tables, records=records)).recorded()


def as_budgeted(made, months):
    return [
        {"month": row["start"], "line": line, "amount": row[line]} for row in made.months[:months] for line in LINES
    ]


# 1,000 GPUs at 3 an hour do experiments for 40 days, the run for 100 and post-training for 30.
STAGED_DAY = 1000 * 24 * 3
STAGED = {
    "budget": 20e6,
    "start_date": "2027-02-01",
    "approved_params": 50e9,
    "approved_tokens": 100 * 1000 * 86400 * 989e12 * 0.4 / (6 * 50e9),
    "gpus": 1000,
    "price": 3,
    "mfu": 0.4,
    "experiments": 0.4,
    "post_training": 0.3,
}


def shared_as_budgeted(month, amount, note="", inputs=STAGED):
    """The entries that the importer makes of a bill with no map, for a plan whose only cost is compute."""
    if not (budget := next((each for each in plan(**inputs).months if each["start"].startswith(month)), None)):
        return [{"month": month, "line": "Not split", "amount": amount}]
    lines = [line for line in LINES if line != "revenue" and budget[line]]
    entry = {"month": month, "note": f"Shared as budgeted{note}"}
    return [entry | {"line": line, "amount": amount * budget[line] / budget["total_cost"]} for line in lines]
