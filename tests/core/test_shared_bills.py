"""Bills that are shared as budgeted, against the days that the cluster worked."""

import random
from collections import Counter
from datetime import date, timedelta

import pytest

from chinchilla_xl.core import plan
from support.closing import STAGED, STAGED_DAY, shared_as_budgeted

START = date(2027, 2, 1)


@pytest.mark.parametrize("seed", range(24))
def test_days_that_are_lost_delay_the_launch_and_are_paid_for_once(seed):
    """Experiments take 40 days, the run 100 and post-training 30. Some days are lost before the run ends."""
    pick = random.Random(seed)
    stop, lost = pick.randint(0, 130), pick.choice([0, 5, 12])
    worked = [day + lost * (day >= stop) for day in range(170)]
    months = [f"{START + timedelta(day):%Y-%m}" for day in worked]
    bills, tokens = Counter(months), Counter(months[40:140] if pick.random() < 0.5 else [])
    is_imported, rows = pick.random() < 0.5, []
    for month, days in bills.items():
        bill = [{"month": month, "line": "Not split", "amount": days * STAGED_DAY}]
        rows += shared_as_budgeted(month, days * STAGED_DAY, pick.choice(["", ". Late"])) if is_imported else bill
        if tokens[month]:
            rows.append({"month": month, "line": "tokens", "amount": tokens[month] / 100 * STAGED["approved_tokens"]})
        made = plan(**STAGED, approve=True, actuals=rows)
        assert made.results["total_cost"] == pytest.approx(170 * STAGED_DAY, abs=1)
        if month < months[-1]:
            late = sum(f"{START + timedelta(day):%Y-%m}" <= month for day in range(stop, stop + lost))
            # Tokens put a run's days at the start of its last month, so they do not show a pause in that month.
            if not (tokens and month == months[139]):
                assert made.results["launch_date"] == str(START + timedelta(170 + late))
                assert made.approved().results["launch_date"] == made.results["launch_date"]
