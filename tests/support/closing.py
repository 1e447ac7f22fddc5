"""Closing months of an approved plan, as its controller would."""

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
