"""A year that goes wrong, lived day by day. It shares no code with the product.

The cluster comes 12 days late, experiments take 55 days in place of 40, and the run goes at 31% in place of 36%. The
on-demand price rises in May, launch is held for 50 days in place of 20, demand is 60% of the plan's, and September has
a credit note.
"""

from collections import Counter, defaultdict
from datetime import date, timedelta

START, PEAK, GPUS, HELD = date(2027, 2, 1), 989e12, 1024, 512
PARAMS = 70e9
TOKENS = 80 * GPUS * 86400 * PEAK * 0.36 / (6 * PARAMS)
PLAN = {
    "budget": 24e6,
    "contingency": 0.1,
    "start_date": "2027-02-01",
    "budget_end": "2028-01-31",
    "deadline": "2027-07-31",
    "approved_params": PARAMS,
    "approved_tokens": TOKENS,
    "gpus": GPUS,
    "price": 2.95,
    "mfu": 0.36,
    "experiments": 0.5,
    "launch_days": 20,
    "fixed_costs": 1.4e6,
    "service_costs": 73_000,
    "contract_gpus": HELD,
    "contract_price": 1.6,
    "contract_upfront": 1.46e6,
    "contract_end": "2028-01-31",
    "input_tokens": 40e12,
    "output_tokens": 10e12,
    "prefill_mfu": 0.4,
    "decode_mfu": 0.07,
    "list_price_in": 0.6,
    "list_price_out": 2.4,
}
RUN_START = 12 + 55
RUN_END = RUN_START + 80 * 0.36 / 0.31
LAUNCH = RUN_END + 50
CREDIT = -150_000.0
# What the controller knows at each close, counting from 1, and types as inputs.
NEWS = {3: {"price": 3.4}, 6: {"launch_days": 50, "input_tokens": 24e12, "output_tokens": 6e12}}
_HOUR = 1.6 + 1.46e6 / (HELD * 24 * 365)
_SERVING_GPUS = 2 * PARAMS * (24e12 / 0.4 + 6e12 / 0.07) / (1979e12 * 0.6) / (730 * 86400)


def _day(number):
    def part(first, last):
        return max(min(number + 1, last) - max(number, first), 0)

    price = 3.4 if START + timedelta(number) >= date(2027, 5, 1) else 2.95
    run, service = part(RUN_START, RUN_END), part(LAUNCH, LAUNCH + 730)
    uses = {
        "experiments_cost": (part(12, RUN_START), GPUS),
        "train_cost": (run, GPUS),
        "serve_cost": (service, _SERVING_GPUS),
    }
    found = {line: days * 24 * (min(n, HELD) * _HOUR + max(n - HELD, 0) * price) for line, (days, n) in uses.items()}
    return found | {
        "idle_cost": 24 * _HOUR * (HELD - sum(days * min(n, HELD) for days, n in uses.values())),
        "fixed_cost": part(0, LAUNCH) * 10_000,
        "service_cost": service * 2400,
        "revenue": service * (24e6 * 0.6 + 6e6 * 2.4) / 730,
        "gpu_hours": run * 24 * GPUS,
        "tokens": run * GPUS * 86400 * PEAK * 0.31 / (6 * PARAMS),
    }


def _months():
    found = defaultdict(Counter)
    for number in range(365):
        found[(START + timedelta(number)).replace(day=1).isoformat()].update(_day(number))
    return {month: {line: round(amount, 2) for line, amount in lines.items()} for month, lines in found.items()}


_BILLED = _months()
MONTHS = {month: dict(lines) for month, lines in _BILLED.items()}
MONTHS["2027-09-01"]["train_cost"] += CREDIT
COST_LINES = [line for line in MONTHS["2027-02-01"] if line.endswith("_cost")]
YEAR_COST = sum(lines[line] for lines in MONTHS.values() for line in COST_LINES)


def journal(closed):
    """Of that many months."""
    rows = [
        {"month": month, "line": line, "amount": amount}
        for month, lines in list(_BILLED.items())[:closed]
        for line, amount in lines.items()
    ]
    credit = {"month": "2027-09-20", "line": "Final run", "amount": CREDIT, "note": "Credit note for an outage"}
    return rows + [credit] * (closed >= 8)


def known(closed):
    """The inputs that have been changed by then."""
    return {name: value for close, news in NEWS.items() if close <= closed for name, value in news.items()}
