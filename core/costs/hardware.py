"""The chip catalogue. Peaks are dense TFLOP/s for one chip; prices are USD for one chip for one hour.

Specifications are as collected in stas00/ml-engineering and Epoch AI's training-cost-trends, and NVIDIA's
datasheets for V100 and the NVL cards.
The prices mix vendors, tiers and dates: they stand in until the user has a quote.
"""

from __future__ import annotations

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.tracing.formula import Value

CATALOGUE_CURRENCY = "USD"

# Chosen on published runs, over billed hours. AMD's is an assumption from its chips' matmul benchmarks.
A100_MFU = 0.33
USUAL_MFU = 0.27
AMD_MFU = 0.17
# As MI300X measured, and as MI355X did on one model.
_AMD_SERVING, _MI355X_SERVING = 2.3, 1.5
_NONE = math.nan


class Chip(NamedTuple):
    name: Any
    bf16_tflops: Value
    fp8_tflops: Value = _NONE
    memory_gb: Value = _NONE
    bandwidth_tb_s: Value = _NONE
    tdp_w: Value = _NONE
    price: Value = _NONE
    price_date: Any = ""
    price_source: Any = ""
    mfu: Value = USUAL_MFU
    # Measured serving time over the estimate. NaN if nobody has measured the family.
    serve_factor: Value = _NONE

    @property
    def is_bare(self) -> Any:
        """Known by its peak alone."""
        return np.isnan(self.memory_gb + self.bandwidth_tb_s)


_nvidia = partial(Chip, serve_factor=1.0)
_amd = partial(Chip, mfu=AMD_MFU, serve_factor=_AMD_SERVING)
_SURVEY = "2026-09-19"
_OCI = "OCI list, where an H100 is 10 (a price survey)"

CHIPS: dict[str, Chip] = {
    chip.name: chip
    for chip in (
        _nvidia("A100-80GB", 312.0, _NONE, 80, 2.0, 400, 1.89, "2025-03-03", "RunPod on demand (Epoch AI)", A100_MFU),
        _nvidia("A100-40GB", 312.0, _NONE, 40, 1.56, 400, 1.99, _SURVEY, "Lambda on demand (a price survey)", A100_MFU),
        _nvidia("H100-SXM", 989.0, 1979.0, 80, 3.35, 700, 2.95, "2026-05-20", "Median on demand (aimultiple.com)"),
        _nvidia("H100-PCIe", 756.0, 1513.0, 80, 2.0, 350, 2.49, "2025-02-28", "Lambda on demand (Epoch AI)"),
        _nvidia("H200", 989.0, 1979.0, 141, 4.8, 700, 4.0, "2026-05", "Specialty clouds (mercatus-ai.com)"),
        _nvidia("B200", 2250.0, 4500.0, 180, 8.0, 1000, 7.52, "2026-04-06", "Major clouds, blended (signwl.com)"),
        _nvidia("GB200", 2500.0, 5000.0, 186, 8.0, 1200, 12.47, "2026-04-06", "One GPU, blended (signwl.com)"),
        _amd("MI300X", 1307.0, 2615.0, 192, 5.3, 750, 2.59, _SURVEY, "DigitalOcean on demand (a price survey)"),
        Chip("TPU-v5e", 197.0, _NONE, 16, 0.819, 140, 1.2, "2025-03-03", "GCP on demand (Epoch AI)"),
        Chip("TPU-v5p", 459.0, _NONE, 95, 2.765, _NONE, 4.2, "2025-02", "GCP on demand (jax-ml/scaling-book)"),
        Chip("TPU-v6e", 918.0, 918.0, 32, 1.64, _NONE, 2.7, "2025-03-03", "GCP on demand (Epoch AI)"),
        Chip("Trainium2", 667.0, 1299.0, 96, 2.9, 500, 2.235, "2026-11", "EC2 Capacity Block (second-hand)"),
        _nvidia("B300", 2250.0, 4500.0, 288, 8.0, _NONE, 7.85, _SURVEY, "Nebius on demand (a price survey)"),
        _nvidia("GB300", 2500.0, 5000.0, 288, 8.0, _NONE, 18.0, _SURVEY, _OCI),
        _nvidia("GH200", 989.0, 1979.0, 96, 4.0, _NONE, 2.29, _SURVEY, "Lambda on demand (a price survey)"),
        _nvidia("H100-NVL", 835.0, 1671.0, 94, 3.9, 400),
        _nvidia("H200-NVL", 835.0, 1671.0, 141, 4.8, 600),
        _nvidia("H800", 989.0, 1979.0, 80, 3.36, _NONE, 3.42, "2025-03-03", "CR8DL on demand (Epoch AI)"),
        _nvidia("H20", 148.0, 296.0, 96, 4.0),
        _nvidia("L40S", 362.0, 733.0, 48, 0.86, _NONE, 1.09, _SURVEY, "RunPod secure (a price survey)"),
        # It has no BF16: this is its FP16 peak.
        _nvidia("V100", 125.0, _NONE, 32, 0.9, 300),
        _amd("MI250X", 383.0, _NONE, 128, 3.28),
        _amd("MI325X", 1300.0, 2610.0, 256, 6.0, _NONE, 3.8, _SURVEY, "DigitalOcean on demand (a price survey)"),
        _amd("MI355X", 2500.0, 5000.0, 288, 8.0, _NONE, 8.6, _SURVEY, _OCI, serve_factor=_MI355X_SERVING),
        Chip("TPU-v4", 275.0, _NONE, 32, 1.2, _NONE, 3.22, "2025-03-03", "GCP on demand (Epoch AI)", A100_MFU),
        Chip("TPU-v7", 2307.0, 4614.0, 192, 7.38, _NONE, 12.0, "2026-11", "GCP on demand (second-hand)"),
        Chip("Trainium3", 671.0, 2517.0, 144, 4.9),
    )
}

DEFAULT_CHIP = CHIPS["H100-SXM"]
NO_CHIP = Chip("", _NONE)
