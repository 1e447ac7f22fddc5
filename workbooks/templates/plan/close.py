"""What the Actuals, Variance and Approval sheets share: the close's figures and sentences, as cells."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from chinchilla_xl.core.close.review import review
from chinchilla_xl.core.close.standing import Standing
from chinchilla_xl.core.errors import Alert
from chinchilla_xl.core.tracing.display import join
from chinchilla_xl.core.tracing.formula import Formula, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import text_function
from chinchilla_xl.workbooks.templates.common.history import History
from chinchilla_xl.workbooks.templates.plan.model import Model

_PROMPT = "Approve the plan on the Approval sheet. Then enter each month below, and the forecast appears here."
_trimmed = text_function("TRIM", str.strip)


class Close:
    def __init__(self, model: Model, standing: Standing, history: History) -> None:
        self.model, self.standing, self.history, solution = model, standing, history, model.solution
        with model.workings.section(""):
            self.review = review(solution.planned, solution.project, solution.result, standing, history.columns)

    def _paragraph(self, title: str, parts: Sequence[Alert]) -> Formula:
        model = self.model

        def worded(part: Alert) -> Formula:
            raised = model.cell(f"{part.topic}: it is said", part.raised, Unit.NONE)
            figures = (
                Figure(model.cell(part.topic, where(raised, value, ""), unit), unit) for value, unit in part.figures
            )
            words = part._replace(figures=tuple(figures)).text(model.book.sign)
            return model.cell(f"{part.topic}, in words", where(raised, join(words, " "), ""), Unit.NONE)

        with model.workings.section(title):
            return _trimmed(join(*map(worded, parts)))

    @cached_property
    def position_or_prompt(self) -> Any:
        return where(self.model.is_approved, self._paragraph("Where the plan stands", self.review.position), _PROMPT)

    @cached_property
    def news(self) -> Formula:
        return self._paragraph("What has changed", self.review.news)

    @cached_property
    def accruals(self) -> Formula:
        return self._paragraph("What is accrued", self.review.accruals)
