"""Write synthetic-runs.csv: invented runs, drawn from the default law with 0.5% noise."""

from pathlib import Path

import numpy as np

from chinchilla_xl.core import loss


def main() -> None:
    sizes = np.array([70e6, 160e6, 410e6, 1e9, 2.8e9, 7e9])
    params = np.repeat(sizes, 6)
    tokens = params * np.tile([5, 10, 20, 40, 80, 160], len(sizes))
    losses = loss(params, tokens) * np.exp(np.random.default_rng(1).normal(0, 0.005, len(params)))
    runs = enumerate(zip(params, tokens, losses, strict=True), 1)
    lines = [f"synthetic-{number},{size:.0f},{data:.0f},{value:.4f}\n" for number, (size, data, value) in runs]
    Path(__file__).with_name("synthetic-runs.csv").write_text("name,params,tokens,loss\n" + "".join(lines))


if __name__ == "__main__":
    main()
