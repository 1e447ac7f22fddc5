"""The Timeline sheet: when the cash goes."""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.alerts import Alert
from chinchilla_xl.core.dates import MONTHS_A_YEAR
from chinchilla_xl.core.display import Text, fill, join
from chinchilla_xl.core.formula import Formula, where
from chinchilla_xl.core.schedule import days_in_service, fleet_size, present_value, progress
from chinchilla_xl.workbooks.common.checks import Balance
from chinchilla_xl.workbooks.layout.charts import MONEY, Axis, bars, lines
from chinchilla_xl.workbooks.layout.excel import (
    anchored,
    date_part,
    first_of_month,
    so_far,
    span,
    stack,
    total,
    total_where,
)
from chinchilla_xl.workbooks.plan.design import Chosen
from chinchilla_xl.workbooks.plan.model import Model

MONTHS = 60
_YEARS = MONTHS // MONTHS_A_YEAR + 1
_CHART_ROWS = 15


def write(model: Model, chosen: Chosen) -> Text:
    """Returns a sentence for the Summary."""
    a, timing, workings, result = model.a, model.timing, model.workings, chosen.result
    purpose = "Spend at on-demand prices, in the month of use. The contingency is held, not spent."
    sheet = model.sheet("Timeline", "When the cash goes", purpose, [13, *[14] * 9])

    workings.heading("Progress at the start of each month")
    with workings.table(MONTHS + 1) as table:
        number = table.column("Months from the start", list(range(MONTHS + 1)), "", "label")
        first = table.column("First of the month", first_of_month(timing.start_date, number), "date")
        year = table.column("Year", date_part("year", first), "year")
        day = table.column("Days from the start", np.maximum(first - timing.start_date, 0), "days")
        done: Any = progress(day, chosen.ends, timing)
        cap = table.column("Budget", a.budget, "money")
        in_service: Any = table.column("Days in service", days_in_service(day, chosen.ends), "days")
    uses = {
        "Fixed costs": (a.fixed_costs, done.fixed_costs),
        "Experiments": (result.experiments_cost, done.experiments),
        "Final run": (result.train_cost, done.training),
        "Serving": (result.serve_cost, done.service),
    }

    # The years and the charts stand above the months that they draw on.
    top = sheet.row
    sheet.row += _YEARS + 2 * _CHART_ROWS + 7
    sheet.heading("By month", new_page=True)
    table = sheet.table(MONTHS)
    months = table.column("Month", first[:-1], "month", "label")
    monthly = {
        name: table.column(name, amount * (share[1:] - share[:-1]), "money") for name, (amount, share) in uses.items()
    }
    spend = table.column("Total", total(*monthly.values()), "money")
    cumulative = table.column("Cumulative", total(so_far(spend)), "money")
    table.column("Budget left", a.budget - cumulative, "money")
    worth = table.column("Present value", present_value(spend, (day[:-1] + day[1:]) / 2, timing), "money")
    hours = chosen.serve_hours * (done.service[1:] - done.service[:-1])
    table.column("Serving fleet", fleet_size(hours, in_service[1:] - in_service[:-1]), "GPUs")
    after = [amount * (1 - anchored(share[-1])) for amount, share in uses.values()]
    later_worth = present_value(total(*after), anchored(day[-1]), timing)
    later = table.foot("Later", [*after, total(*after), None, None, later_worth, None], "value")
    sums = [total(span(stack(cells, beyond))) for cells, beyond in zip((*monthly.values(), spend), later, strict=False)]
    foot = table.foot("Total", [*sums, None, None, total(span(stack(worth, later[7]))), None])
    present = model.book.define("present_value", foot[7])
    bottom, sheet.row = sheet.row, top

    sheet.heading(
        "By calendar year", f"Later is what falls after these {MONTHS} months. Its present value is taken at their end."
    )
    table = sheet.table(_YEARS)
    years = table.column("Year", anchored(year[0]) + stack(*range(_YEARS)), "year", "label")
    yearly = [
        table.column(name, total_where(span(year[:-1]), years, span(cells)), "money")
        for name, cells in (monthly | {"Total": spend}).items()
    ]
    beyond = table.foot("Later", later[: len(yearly)], "value")
    *_, all_years = table.foot(
        "Total", [total(span(stack(cells, rest))) for cells, rest in zip(yearly, beyond, strict=True)]
    )
    sheet.row += 1
    dates = Axis("", "mmm yy")
    sheet.chart(bars("Spend each month", months, monthly, Axis("Spend", MONEY), dates), _CHART_ROWS)
    sheet.chart(
        lines(
            "Cumulative spend against the budget",
            months,
            {"Spent": cumulative, "Budget": cap[:-1]},
            Axis("Money", MONEY),
            dates,
        ),
        _CHART_ROWS,
    )
    sheet.row = bottom

    model.balances += [
        Balance("The months add up to the total cost", foot[4], result.total_cost),
        Balance("The years add up to the total cost", all_years, result.total_cost),
    ]
    message = f"{{}} of the spend falls after the Timeline's {MONTHS} months, and is shown there as Later."
    model.alerts.append(Alert("Past the timeline", later[4] > 0, message, later[4], model.money))
    return _sentence(model, years, yearly[-1], present)


def _sentence(model: Model, years: Formula, spend: Formula, present: Formula) -> Text:
    rest: Any = model.workings.line(
        "Spend after the first two years", model.a.budget - model.a.reserve - spend[0] - spend[1], "money"
    )
    return join(
        fill("{} goes in {}", model.money(spend[0]), years[0]),
        where(spend[1] > 0, fill(", {} in {}", model.money(spend[1]), years[1]), ""),
        where(rest >= 0.5, fill(", {} later", model.money(rest)), ""),
        fill(". The present value is {}.", model.money(present)),
    )
