"""A table's short cuts through the monthly model give what every month of every row does."""

import numpy as np
import pytest

from chinchilla_xl.core.finance.calendar import timeline_of
from chinchilla_xl.core.finance.drivers import basis_of, scheduled
from chinchilla_xl.core.finance.totals import TOTALS, budget_cash, in_stretches, totals
from chinchilla_xl.core.inputs.assumptions import DATES, Assumptions
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.tracing.dates import month_start, months_between
from chinchilla_xl.core.tracing.periods import LAST_OPENS, month_holding, month_opens

ROWS = 4000


def table(has_contracts):
    """Fleets of about a replica and about a contract, so that demand crosses both."""
    random = np.random.default_rng(0)

    def whole(low, high):
        return random.integers(low, high, ROWS).astype(float)

    def sometimes(values, otherwise=np.nan):
        return np.where(random.random(ROWS) < 0.6, values, otherwise)

    start = whole(46_000, 47_000)
    inputs = {
        "currency": "USD",
        "start_date": start,
        "budget_end": sometimes(start + whole(1, 2500)),
        "demand_start": sometimes(start + whole(0, 300)),
        "gpus": whole(20, 200),
        "output_tokens": 10 ** random.uniform(9, 13, ROWS),
        "growth": sometimes(random.choice([-0.2, -0.03, 0.001, 0.05, 0.2], ROWS), 0.0),
        "service_months": whole(1, 100),
        "experiments": sometimes(1.0, 0.0),
        "fixed_costs": sometimes(1e5, 0.0),
        "api_price_in": 1.0,
        "api_price_out": 4.0,
    }
    if has_contracts:
        opens = start + whole(-100, 600)
        inputs |= {"contract_gpus": sometimes(whole(1, 40)), "contract_price": 2.0, "idle_reused": 0.3}
        inputs |= {"contract_start": opens, "contract_end": opens + whole(100, 2000)}
        inputs["contract_upfront"] = np.isfinite(inputs["contract_gpus"]) * sometimes(1e5, 0.0)
    return Assumptions(inputs), Design(10 ** random.uniform(9.5, 11.5, ROWS), 2e11)


@pytest.mark.parametrize("has_contracts", [False, True])
@np.errstate(all="ignore")
def test_blocks_and_joined_months_add_up_as_the_whole_calendar_does(has_contracts):
    a, design = table(has_contracts)
    project, in_full = (scheduled(design, basis_of(a, each)) for each in (timeline_of(a), timeline_of(a).in_full()))
    expected = totals(in_full, TOTALS)
    assert np.isfinite(expected["budget_cash"]).all()
    np.testing.assert_allclose(budget_cash(project), expected["budget_cash"], 1e-11)
    for name, found in totals(project, TOTALS).items():
        np.testing.assert_allclose(found, expected[name], 1e-11, 1e-6, err_msg=name)
    if not has_contracts:
        np.testing.assert_allclose(sum(each.figures["cash"] for each in in_stretches(project)), expected["cash"], 1e-11)


def test_listed_months_are_the_calendar_s_for_every_start_date():
    days = np.arange(DATES[0], DATES[1] + 1)
    for month in (0.0, 1.0, 59.0, LAST_OPENS + 60.0):
        assert (month_opens(days, month) == month_start(days, month)).all()
    for later in (days + 0.5, days + 31, days + LAST_OPENS * 32):
        assert (month_holding(days, later) == months_between(days, later)).all()
