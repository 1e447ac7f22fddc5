"""Plant faults in the finance code one at a time, and report any that the quick tests do not notice."""

import subprocess
import sys
import tempfile
from pathlib import Path

from support import ROOT
from support.altered import altered

FAULTS = {
    "schedule.py": [
        ("MILLION = 1e6", "MILLION = 1e3"),
        ("a.serve_gpu.name == a.gpu.name, gpus, 0.0", "a.serve_gpu.name == a.gpu.name, gpus, gpus"),
        ("(1 - past.run_share) * run", "past.run_share * run"),
        (" + past.experiments_behind * experiments_end", ""),
    ],
    "risk.py": [
        ("best_factors, worst_factors = (", "worst_factors, best_factors = ("),
        (
            "to_cents(bill.build_cost(Design(design.params, needed - design.tokens)))",
            "to_cents(bill.build_cost(Design(design.params, needed - design.tokens)) / (1 + a.experiments))",
        ),
    ],
    "quotes.py": [
        ('{"price": a.running_price,', '{"price": -a.running_price,'),
        ("quote.upfront * rate", "quote.upfront"),
        ("0.0)) - 1", "0.0))"),
    ],
    "frontier.py": [("months: Value = months_in(", "months: Value = 2 * months_in(")],
    "ledger.py": [
        ("self.idle_hours * self.contract.hourly_cost", "self.idle_hours * self.contract.price"),
        ("np.log(1 + discount_rate) / DAYS_A_YEAR", "discount_rate / DAYS_A_YEAR"),
        ("self.contract.price + self.prepaid", "self.contract.price"),
    ],
    "account.py": [("self.revenue - self.serve_cost - self.service_cost", "self.revenue - self.serve_cost")],
    "outcome.py": [("by_then.revenue + head_start < by_then.cash", "2 * by_then.revenue + head_start < by_then.cash")],
    "periods.py": [
        ("month_of(day) - a.fiscal_year_start", "month_of(day) - 1"),
        ('flow["experiments_cost"] + flow["fixed_cost"]', 'flow["experiments_cost"]'),
    ],
    "forecast.py": [("smallest(a.budget - result.budget_cash, a.reserve)", "a.reserve")],
    "actuals.py": [("where(is_reported, actual[use], approved[use])", "actual[use]")],
    "costing.py": [("where(competes, to_cents(costs), NO_LIMIT)", "to_cents(costs)")],
}
TESTS = [f"tests/core/test_{name}.py" for name in ("business_case", "forecast", "costs")]

if __name__ == "__main__":
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        for file, old, new in ((file, *fault) for file, faults in FAULTS.items() for fault in faults):
            environment = altered(Path(folder), (f"core/finance/{file}", old, new))
            words = [sys.executable, "-m", "pytest", "-x", "-n", "0", *TESTS]
            is_caught = subprocess.run(words, cwd=ROOT, env=environment, capture_output=True).returncode == 1
            missed += not is_caught
            print("caught" if is_caught else "MISSED", file, new, flush=True)
    sys.exit(missed)
