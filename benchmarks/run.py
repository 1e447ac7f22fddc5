"""Time each feature through each interface beside its baseline, for the figures in docs/speed.md.

    python benchmarks/run.py [python] [fit] [udf] [com] [commands] [recalculation] [growth] [coverage]

It needs the test extra, and Linux or macOS. `com` needs CHINCHILLA_WINDOWS, and `recalculation` LibreOffice.
Inputs are drawn afresh on each run, so nothing can be tuned to them.
"""

import compileall
import contextlib
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import baselines
import numpy as np
import openpyxl
import pandas as pd

from chinchilla_xl import core
from chinchilla_xl.addin import udfs
from chinchilla_xl.core.functions.catalogue import FUNCTIONS
from chinchilla_xl.workbooks.batch import batch

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests"))
from support import PACKAGES, office, synthetic_runs, wine  # noqa: E402

RANDOM = np.random.default_rng()
COMMAND = (sys.executable, "-m", "chinchilla_xl.cli")
PLAN = (*COMMAND, "plan", "--budget", "20M", "--input-tokens", "8T", "--output-tokens", "2T")
COMPARED = ("Work", "Ours", "Baseline", "Its time", "Result")
# A fresh process measures the command, because a child inherits the peak memory of the one that forked it.
MEASURE = (
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
FIRST_CALL = (
    "import pandas, timeit; from chinchilla_xl.workbooks.batch import batch;"
    "table = pandas.read_pickle('table.pickle'); print(timeit.timeit(lambda: batch(table), number=1))"
)


def seconds(work, repeats=5):
    """The best of several."""
    start = time.perf_counter()
    work()
    number = max(int(0.05 / (time.perf_counter() - start)), 1)
    return min(timeit.repeat(work, number=number, repeat=repeats)) / number


def process(*words, repeats=3):
    """Seconds and peak megabytes."""
    runs = [subprocess.check_output([sys.executable, "-c", MEASURE, *map(str, words)]).split() for _ in range(repeats)]
    return min((float(took), int(peak) / (2**20 if sys.platform == "darwin" else 2**10)) for took, peak in runs)


def shown(took):
    unit, scale = next((each for each in (("s", 1), ("ms", 1e3)) if took * each[1] >= 1), ("µs", 1e6))
    return f"{took * scale:.3g} {unit}" if took < 1000 else f"{took:,.0f} s"


def compared(work, ours, baseline, theirs, is_floor=False):
    """A floor is work that ours includes, and so cannot beat."""
    ratio = ours / theirs if is_floor else theirs / ours
    result = f"{ratio:,.0f}" if ratio > 100 else f"{ratio:.3g}"
    return work, shown(ours), baseline, shown(theirs), f"{result}× {'its time' if is_floor else 'faster'}"


def powers(low, high, count):
    return 10 ** RANDOM.uniform(low, high, count)


def some_runs(count):
    return synthetic_runs(count, RANDOM.integers(2**31))


def projects(count):
    columns = {
        "name": [f"Project {row}" for row in range(count)],
        "budget": powers(6, 9, count).round(2),
        "gpu": "H100",
    }
    columns |= {"price": RANDOM.uniform(2, 6, count).round(2), "mfu": RANDOM.uniform(0.2, 0.5, count).round(2)}
    return pd.DataFrame(
        columns | {"input_tokens": powers(9, 13, count).round(), "output_tokens": powers(9, 12, count).round()}
    )


def contracted(table):
    terms = {"start_date": "2027-02-01", "deadline": "2027-12-31", "contract_end": "2028-01-31"}
    gpus = (table.budget / table.price / 24 / 900).round().clip(lower=1)
    return table.assign(contract_gpus=gpus, contract_price=(table.price * 0.7).round(2), gpus=gpus * 3, **terms)


def mixed(count):
    """Each row has its own chip and dates. Half have a deadline, half a contract, and half revenue."""

    def some(share):
        return RANDOM.random(count) < share

    def days(low, high):
        return pd.to_timedelta(RANDOM.integers(low, high, count), "D")

    table = projects(count).assign(gpu=RANDOM.choice(list(baselines.CHIPS), count))
    start = pd.Series(pd.Timestamp("2027-01-01") + days(0, 730))
    gpus = (table.budget / table.price / 24 / RANDOM.uniform(90, 400, count)).round()
    is_signed, earns, opens = some(0.5), some(0.5), start + days(0, 60)
    return table.assign(
        gpus=gpus,
        start_date=start,
        deadline=(start + days(120, 500)).where(some(0.5)),
        budget_end=(start + days(300, 700)).where(some(0.25)),
        growth=RANDOM.uniform(0, 0.1, count).round(3) * some(0.5),
        contract_gpus=(gpus * RANDOM.uniform(0.05, 0.15, count)).clip(lower=1).round().where(is_signed),
        contract_price=(table.price * 0.6).round(2).where(is_signed),
        contract_start=opens.where(is_signed),
        contract_end=(opens + days(180, 730)).where(is_signed),
        contract_upfront=(table.budget * 0.05 * some(0.5)).round().where(is_signed),
        list_price_in=RANDOM.uniform(0.5, 5, count).round(2) * np.where(earns, 1, np.nan),
        list_price_out=RANDOM.uniform(5, 25, count).round(2) * np.where(earns, 1, np.nan),
    )


def python():
    flops, served, unique = powers(20, 27, 10**6), powers(9, 13, 10**6), powers(10, 13, 10**6)
    sweep, bare = seconds(lambda: baselines.sweep(5.76e23, 1e12)), seconds(lambda: baselines.closed_form(flops))
    each = ("A sweep a row", sweep * 1e6)
    yield COMPARED
    yield compared("One optimum", seconds(lambda: core.optimal_split(5.76e23)), "20,000-point sweep", sweep)
    yield compared("One, with serving", seconds(lambda: core.optimal_split(5.76e23, None, 1e12)), "The sweep", sweep)
    yield compared("A million optima", seconds(lambda: core.optimal_split(flops)), "Bare closed form", bare, True)
    yield compared("A million, with serving", seconds(lambda: core.optimal_split(flops, None, served)), *each)
    yield compared("With a data limit too", seconds(lambda: core.optimal_split(flops, None, served, unique), 2), *each)
    table = projects(200_000)
    yield against_scipy("`batch`, 200,000 plans", table, "SciPy's bounded search", baselines.search, 2000)
    nested = "Nested SciPy searches"
    yield against_scipy("With a contract and a deadline", contracted(table), nested, baselines.nested_search, 1000)
    work = "Mixed chips, dates, contracts and revenue, on the first call"
    yield against_scipy(work, mixed(200_000), "SciPy for each row", baselines.mixed_plan, 1000, first_call)


def first_call(table):
    """Seconds for `batch`, in a process that has not called it before."""
    table.to_pickle("table.pickle")
    return min(float(subprocess.check_output([sys.executable, "-c", FIRST_CALL])) for _ in range(2))


def later_call(table):
    return seconds(lambda: batch(table), 2)


def against_scipy(work, table, baseline, solve, sample, timed=later_call):
    rows, ours = list(table.head(sample).itertuples()), batch(table.head(sample))
    # The baseline must solve the same problem. The two may stop on different sides of a jump in a replica's size.
    for name, answers in pd.DataFrame(map(solve, rows)).items():
        assert np.isclose(answers, ours[name], rtol=1e-4).mean() > 0.98, name
    theirs = seconds(lambda: list(map(solve, rows)), 2) * len(table) / sample
    return compared(work, timed(table), f"{baseline} ({sample:,} timed)", theirs)


def fit():
    runs = np.array(some_runs(240))

    @np.errstate(all="ignore")
    def scipy(method, starts, samples):
        """Seconds for each fit."""
        pairs = list(itertools.product(starts, samples))
        return seconds(lambda: [baselines.scipy_fit(method, start, *sample) for start, sample in pairs], 1) / len(pairs)

    starts, ours = RANDOM.permutation(baselines.HOFFMANN_STARTS)[:100], seconds(lambda: core.fit_law(*runs))
    grid = scipy("L-BFGS-B", starts, [runs]) * len(baselines.HOFFMANN_STARTS)
    yield COMPARED
    yield compared("Fit 240 runs", ours, "4,500 L-BFGS-B starts (100 timed)", grid)
    yield compared("Fit 240 runs", ours, "`least_squares`, one such start", scipy("least_squares", starts, [runs]))
    fitted = core.fit_runs(*runs)
    best = [*np.log([fitted.law.A, fitted.law.B, fitted.law.E]), fitted.law.alpha, fitted.law.beta]
    samples, ours = (
        [runs[:, draw] for draw in RANDOM.integers(240, size=(100, 240))],
        seconds(lambda: fitted.resample(4000)),
    )
    # From the best fit, L-BFGS-B stops short of each resample's minimum, so it is no baseline here.
    for method in ("BFGS", "least_squares"):
        yield compared("4,000 resamples", ours, f"`{method}` refits (100 timed)", scipy(method, [best], samples) * 4000)


def udf():
    sizes = powers(0, 3, 10_000).round(2).tolist()
    numbers, texts = [[size * 1e9] for size in sizes], [[f"{size:g}B"] for size in sizes]
    yield COMPARED
    plain = seconds(lambda: udfs.CHINCHILLA_LOSS(numbers, 1e12))
    yield compared(
        "10,000 different cells such as `70B`",
        seconds(lambda: udfs.CHINCHILLA_LOSS(texts, 1e12)),
        "Numbers",
        plain,
        is_floor=True,
    )
    yield ()
    yield "Function, called from Python", "One cell", "10,000 rows"
    for name, function in FUNCTIONS.items():
        if function.compute:
            (first, *others), call = function.example, getattr(udfs, name)
            column = [
                [first if isinstance(first, str) else first * factor]
                for factor in RANDOM.uniform(1, 2, 10_000).tolist()
            ]
            times = (
                seconds(lambda cells=cells, call=call, others=others: call(cells, *others), 3)
                for cells in (first, column)
            )
            yield f"`{name}`", *map(shown, times)
    yield "`CHINCHILLA_PLAN`", shown(seconds(lambda: udfs.CHINCHILLA_PLAN(*FUNCTIONS["CHINCHILLA_PLAN"].example))), ""


def com():
    status, out, err = wine.Windows().python(HERE / "com.py")
    assert status == 0, err
    took = json.loads(out.splitlines()[-1])
    yield COMPARED
    yield compared("One call", took["one"], "An empty xlwings function", took["empty"], is_floor=True)
    yield compared("10,000 rows in one call", took["rows"], "10,000 calls", took["calls"])
    yield compared("10,000 rows in one call", took["rows"], "With the `np.array` converter", took["converted"])


def commands():
    imports, _ = process(sys.executable, "-c", "import numpy, openpyxl", repeats=7)
    beside = ("`import numpy, openpyxl`", imports)
    yield COMPARED
    yield compared("`plan`", process(*PLAN, repeats=7)[0], *beside, is_floor=True)
    written, _ = process(*PLAN, "-o", "plan.xlsx", "--force", repeats=7)
    yield compared("`plan -o`", written, *beside, is_floor=True)
    again, _ = process(*COMMAND, "plan", "plan.xlsx", "-o", "again.xlsx", "--force", repeats=5)
    yield compared("`plan SAVED.xlsx -o`", again, "`plan -o`", written, is_floor=True)
    few, more = (workbooks(count) for count in (1, 21))
    yield compared("`batch --workbooks`, each further row", (more - few) / 20, "`plan -o`", written, is_floor=True)
    Path("month.csv").write_text("Date,Amount\n2027-02-28,3000000\n")
    process(*PLAN, "--start-date", "2027-02-01", "--approve", "-o", "approved.xlsx", "--force", repeats=1)
    closed, _ = process(*COMMAND, "plan", "approved.xlsx", "--actuals", "month.csv", "-o", "again.xlsx", "--force")
    yield compared("Importing a month into a saved plan", closed, "`plan -o`", written, is_floor=True)
    for name in ("split", "portfolio", "explorer", "functions"):
        yield compared(f"`template {name}`", process(*COMMAND, "template", name, "--force")[0], *beside, is_floor=True)
    yield compared(
        "`embed`", process(*COMMAND, "embed", "plan.xlsx", "-o", "out.xlsx", "--force")[0], *beside, is_floor=True
    )
    projects(20_000).to_csv("table.csv", index=False)
    ours, _ = process(*COMMAND, "batch", "table.csv", "-o", "report.xlsx", "--force")
    columns = openpyxl.load_workbook("report.xlsx", read_only=True)["Results"].max_column
    script, _ = process(sys.executable, HERE / "baselines.py", "table.csv", "script.xlsx", columns, repeats=1)
    yield compared("`batch`, 20,000 rows, CSV to .xlsx", ours, "`read_csv`, sweeps, `to_excel`", script)
    projects(100_000).to_csv("table.csv", index=False)
    ours, _ = process(*COMMAND, "batch", "table.csv", "-o", "report.csv", "--force")
    report = pd.read_csv("report.csv")
    plain = seconds(lambda: (pd.read_csv("table.csv"), report.to_csv("plain.csv", index=False)), 1)
    yield compared("`batch`, 100,000 rows, CSV to CSV", ours, "`read_csv`, and `to_csv` of the report", plain)
    columns = bill(1_000_000)
    ours, peak = process(
        *COMMAND,
        "plan",
        "--budget",
        "2B",
        "--start-date",
        "2027-01-01",
        "--approve",
        "--actuals",
        "bill.csv",
        "--complete",
    )
    plain, _ = process(sys.executable, "-c", f"import pandas; pandas.read_csv('bill.csv', usecols={columns})")
    yield compared(
        f"`--actuals`, a million rows, in {peak:.0f} MB", ours, f"`read_csv` of {len(columns)} columns", plain, True
    )


def workbooks(count):
    """Seconds for a batch that writes this many."""
    projects(count).to_csv("table.csv", index=False)
    words = ("batch", "table.csv", "-o", "report.csv", "--workbooks", f"plans-{count}", "--force")
    return process(*COMMAND, *words, repeats=2)[0]


def bill(count):
    """As wide as a real FOCUS export. Returns the columns that are needed."""
    months = [f"2027-{month:02}-01T00:00:00Z" for month in range(1, 7)]
    needed = {
        "BilledCost": (costs := powers(-6, 2, 1000).round(10)),
        "EffectiveCost": costs,
        "BillingPeriodStart": (starts := RANDOM.choice(months, 1000)),
        "ChargePeriodStart": starts,
        "BillingCurrency": "USD",
    }
    header, rows = (
        pd.DataFrame(needed | {f"Other{n}": "some text 123" for n in range(40)}).to_csv(index=False).split("\n", 1)
    )
    Path("bill.csv").write_text(f"{header}\n{rows * (count // 1000)}")
    return list(needed)


def recalculation():
    def took(path):
        office.edited(path, {}, "stripped.xlsx")
        return seconds(lambda: office.convert(["stripped.xlsx"], "csv", "calculated"), 3)

    openpyxl.Workbook().save("empty.xlsx")
    yield "Workbook", "Open, recalculate, and save the first sheet as CSV", "Against an empty one"
    empty = took("empty.xlsx")
    yield "Empty", shown(empty), ""
    for name in ("split", "plan", "portfolio", "explorer"):
        process(*COMMAND, "template", name, "--force", repeats=1)
        yield f"`{name}`", shown(ours := took(f"{name}.xlsx")), f"{ours / empty:.2f}×"


def growth():
    def table(count):
        projects(count).to_csv("table.csv", index=False)
        return "table.csv"

    def workbook(count):
        projects(count).to_excel("table.xlsx", index=False)
        return "table.xlsx"

    def runs(count):
        pd.DataFrame(np.transpose(some_runs(count)), columns=["params", "tokens", "loss"]).to_csv(
            "runs.csv", index=False
        )
        return "runs.csv"

    def calls(count):
        book = openpyxl.Workbook()
        for row in range(1, count + 1):
            book.active.append([1e21 * row, f'=_xludf.CHINCHILLA_OPT(A{row},"params")'])
        book.save("calls.xlsx")
        return "calls.xlsx"

    yield "Command", "Rows", "Time and memory", "At ten times the rows"
    for title, count, make, words in (
        ("`batch`, CSV to CSV", 100_000, table, ("batch", "-o", "report.csv")),
        ("`batch`, CSV to .xlsx", 20_000, table, ("batch", "-o", "report.xlsx")),
        ("`batch`, CSV to HTML", 20_000, table, ("batch", "-o", "report.html")),
        ("`batch`, .xlsx to CSV", 5000, workbook, ("batch", "-o", "report.csv")),
        ("`batch --workbooks`", 5, table, ("batch", "-o", "report.csv", "--workbooks", "plans")),
        ("`portfolio -o`", 30, table, ("portfolio", "--budget", "500M", "-o", "split.xlsx")),
        ("`fit`, with intervals and workbook", 1000, runs, ("fit", "-o", "law.xlsx")),
        ("`embed`", 5000, calls, ("embed", "-o", "out.xlsx")),
    ):
        figures = (process(*COMMAND, *words, make(rows), "--force", repeats=1) for rows in (count, count * 10))
        yield title, f"{count:,}", *(f"{shown(took)}, {peak:,.0f} MB" for took, peak in figures)


def coverage():
    truth, trials = core.optimal_split(5.76e23).params, 500
    yield "Synthetic runs", "80% intervals that hold the true size at 5.76e23"
    for count in (12, 20, 60, 240):
        held = []
        for seed in range(trials):
            with contextlib.suppress(core.InputError):
                low, high = core.interval(5.76e23, runs=np.transpose(synthetic_runs(count, seed)))
                held.append(low < truth < high)
        yield count, f"{np.mean(held):.1%} of {len(held)}"


def main():
    sections = {each.__name__: each for each in (python, fit, udf, com, commands, recalculation, growth, coverage)}
    # As pip does on installing.
    for package in PACKAGES:
        compileall.compile_dir(HERE.parent / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or sections:
            print(f"\n## {name}\n")
            header_is_next = True
            for row in sections[name]():
                print(f"| {' | '.join(map(str, row))} |" if row else "", flush=True)
                if header_is_next:
                    print("|---" * len(row) + "|")
                header_is_next = not row


if __name__ == "__main__":
    main()
