"""The lines of cost. The model, the journal, the statements, the variances and the results all follow this list."""

from __future__ import annotations

from typing import NamedTuple

COST_OF_REVENUE, IDLE, RESEARCH, OTHER = "Cost of revenue", "Idle capacity", "Research and development", "Other"


class Line(NamedTuple):
    label: str
    # Where it stands in the income statement.
    group: str


LINES = {
    "train_cost": Line("Final run", RESEARCH),
    "experiments_cost": Line("Experiments", RESEARCH),
    "post_training_cost": Line("Post-training", RESEARCH),
    "serve_cost": Line("Serving", COST_OF_REVENUE),
    "api_cost": Line("API", COST_OF_REVENUE),
    "idle_cost": Line("Idle capacity", IDLE),
    "fixed_cost": Line("Fixed costs", RESEARCH),
    "service_cost": Line("Service costs", COST_OF_REVENUE),
    "other_cost": Line("Other costs", OTHER),
}
LINE_LABELS = {name: line.label for name, line in LINES.items()}
BUILDING = ("experiments_cost", "train_cost", "post_training_cost")
BUILD_LABEL = "Experiments and training"


def lines_in(group: str) -> list[str]:
    return [name for name, line in LINES.items() if line.group == group]
