"""Huawei's published matmul times on Atlas A2, against the software core's."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np

from sunfleck._calibration.row import Row
from sunfleck._matmul import time_matmul
from sunfleck._report import MatmulReport

TOLERANCE = 0.07


def _time(m: int, n: int, k: int, **tuning: Any) -> MatmulReport:
    """Half precision throughout, with A row-major and B column-major."""
    a, b = np.zeros((m, k), np.float16), np.zeros((n, k), np.float16).T
    return time_matmul(a, b, out_dtype=np.float16, arithmetic=False, **tuning)


def rows() -> Iterator[Row]:
    for (m, n), measured in [((128, 256), 72.5), ((256, 128), 48.6)]:
        tiles = {"l1_tile": (m, n, 256), "l0_tile": (m, n, 64)}
        report = _time(1024, 576, 6144, policy="preload", cores=20, chip="910B3", **tiles)
        workload = f"1024 x 576 x 6144 on 20 cores, preload, tile {m} x {n}"
        yield Row("A1", workload, "us", measured, report.microseconds, TOLERANCE)

    report = _time(8192, 8192, 8192, policy="pingpong", cores=24, chip="910B1")
    workload = "8192 cubed on 24 cores"
    mean = fmean(report.core_microseconds)
    yield Row("A2", f"{workload}, mean time of a core", "us", 3671, mean, TOLERANCE)
    for pipe, busy in {"M": 3082, "MTE1": 2538, "MTE2": 3552, "FIX": 160}.items():
        yield Row("A2", f"{workload}, {pipe} busy", "us", busy, report.busy[pipe], TOLERANCE)
