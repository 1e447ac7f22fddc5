"""Time calls through xlwings' DLL and COM server, and print seconds as JSON. Windows, or Wine.

The server imports this file too, for the baseline functions.
"""

import json
import time
from pathlib import Path
from statistics import median

import numpy as np
import xlwings

from chinchilla_xl.addin.client import connect
from chinchilla_xl.addin.runtime import UDF_MODULE, Runtime
from chinchilla_xl.core import optimal_split


@xlwings.func
def empty(flops):
    return 0.0


@xlwings.func
@xlwings.arg("flops", np.array, ndim=2)
def converted(flops):
    return np.hstack(optimal_split(flops))


def side_by_side(rounds, **work):
    """Taking turns, so that a slow moment falls on all alike."""
    times = {name: [] for name in work}
    for _ in range(rounds):
        for name, call in work.items():
            start = time.perf_counter()
            call()
            times[name].append(time.perf_counter() - start)
    return {name: median(each) for name, each in times.items()}


def main():
    flops = 10 ** np.random.default_rng().uniform(19, 27, 10_000)
    column, blanks = flops.reshape(-1, 1).tolist(), [None] * 4
    with connect(Runtime.current()) as python:
        # In one module, because xlwings looks at the module's file on every call, at a cost that varies by folder.
        add_baselines = (
            f"import sys; sys.path.append({str(Path(__file__).parent)!r}); import com, {UDF_MODULE} as udfs;"
            "udfs.empty, udfs.converted = com.empty, com.converted"
        )
        python.dispatch.Invoke(python.dispatch.GetIDsOfNames("Exec"), 0, 1, False, add_baselines)
        times = side_by_side(
            1500,
            empty=lambda: python.call("empty", 5.76e23),
            one=lambda: python.call("CHINCHILLA_OPT", 5.76e23, "params", *blanks[1:]),
        )
        times |= side_by_side(
            25,
            rows=lambda: python.call("CHINCHILLA_OPT", column, *blanks),
            converted=lambda: python.call("converted", column),
        )
        times |= side_by_side(1, calls=lambda: [python.call("CHINCHILLA_OPT", cell, *blanks) for (cell,) in column])
    print(json.dumps(times))


if __name__ == "__main__":
    main()
