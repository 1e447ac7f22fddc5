"""What the Actuals, Variance and Approval sheets share: the close's figures and sentences, as cells."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from chinchilla_xl.core.close.review import review
from chinchilla_xl.core.close.standing import Standing
from chinchilla_xl.core.tracing.formula import Formula, where
from chinchilla_xl.workbooks.templates.common.history import History
from chinchilla_xl.workbooks.templates.plan.model import Model

_PROMPT = "Approve the plan on the Approval sheet. Then enter each month below, and the forecast appears here."


class Close:
    def __init__(self, model: Model, standing: Standing, history: History) -> None:
        self.model, self.standing, self.history, solution = model, standing, history, model.solution
        with model.workings.section(""):
            self.review = review(solution.planned, solution.project, solution.result, standing, history.columns)

    @cached_property
    def position_or_prompt(self) -> Any:
        return where(
            self.model.is_approved, self.model.in_words("Where the plan stands", self.review.position), _PROMPT
        )

    @cached_property
    def news(self) -> Formula:
        return self.model.in_words("What has changed", self.review.news)

    @cached_property
    def accruals(self) -> Formula:
        return self.model.in_words("What is accrued", self.review.accruals)
