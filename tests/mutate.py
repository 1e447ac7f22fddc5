"""Plant faults in the finance code one at a time, and report any that the quick tests do not notice."""

import subprocess
import sys
import tempfile
from pathlib import Path

from support import ROOT
from support.altered import altered

FAULTS = {
    "finance/calendar.py": [
        ("np.exp(-decay * (start + end) / 2)", "np.exp(-decay * end)"),
        ("where(end <= self.budget_days, 1.0, 0.0)", "where(start <= self.budget_days, 1.0, 0.0)"),
    ],
    "finance/contracts.py": [
        ("contract.end + 1 - start_date", "contract.end - start_date"),
        ("contract.gpu.name == serve_gpu.name", "contract.gpu.name == gpu.name"),
        ("smallest(end, last)", "end"),
    ],
    "finance/drivers.py": [
        ("run_end + a.post_training * run", "run_end"),
        ("basis, self.pace_days, self.progress,", "basis, None, self.progress,"),
        ("post_behind_on + (a.post_training - post_done) * run", "post_behind_on"),
        ("input_price(a.api_price_in, a.cached_share)", "a.api_price_in"),
    ],
    "finance/monthly.py": [
        ("d.least_fleet * HOURS_A_DAY", "d.least_fleet"),
        ("times(unused, 1 - d.idle_reused)", "unused"),
        ("times(plus(served, on_api), d.demand.revenue)", "times(served, d.demand.revenue)"),
        ("contracts.amortised), contracts.prepaid)", "0.0), 0.0)"),
    ],
    "finance/totals.py": [
        # Actuals are left undiscounted.
        (
            "else calendar.discount)",
            "else np.maximum(calendar.discount, sum(months.days) == 0))",
        ),
    ],
    "finance/outcome.py": [('profit - figures["idle_cost"]', "profit"), (" / (1 - contingency)", "")],
    "finance/statements.py": [("month_of(day) - a.fiscal_year_start", "month_of(day) - 1")],
    "close/idle.py": [("where(is_off & is_known,", "where(is_off,"), (" & negated(has_credit)", "")],
    "close/progress.py": [(" * ON_PACE - 1", " - 1")],
    "decision/approaches.py": [
        ("a.fixed_costs, a.adapt_fixed_costs, 0.0", "a.fixed_costs, a.adapt_fixed_costs, a.fixed_costs")
    ],
    "decision/quotes.py": [("quote.upfront * rate", "quote.upfront"), ("(*a.contracts, contract)", "(contract,)")],
    "decision/risks.py": [
        (
            'high["npv"] < low["npv"], high["npv"] >= low["npv"]',
            'high["cash"] > low["cash"], high["cash"] <= low["cash"]',
        )
    ],
    "decision/scenarios.py": [('.freezing("api_request_price")', "")],
    "decision/options.py": [("months: Value = months_in(", "months: Value = 2 * months_in(")],
    "plans/sizing.py": [(' / _least_factor(basis, "price_factor")', "")],
}
TESTS = [f"tests/core/test_{name}.py" for name in ("decision", "business_case", "year", "close", "close_rules")]


def fails(folder, *edits):
    words = [sys.executable, "-m", "pytest", "-x", "-n", "0", *TESTS]
    return subprocess.run(words, cwd=ROOT, env=altered(Path(folder), *edits), capture_output=True).returncode == 1


if __name__ == "__main__":
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        if fails(folder):
            sys.exit("The tests fail with no fault planted.")
        for file, old, new in ((file, *fault) for file, faults in FAULTS.items() for fault in faults):
            is_caught = fails(folder, (f"core/{file}", old, new))
            missed += not is_caught
            print("caught" if is_caught else "MISSED", file, new, flush=True)
    sys.exit(missed)
