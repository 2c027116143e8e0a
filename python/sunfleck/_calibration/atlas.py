"""Huawei's published times on Atlas A2, against the software core's.

The measured kernels are CATLASS's and those of Huawei's samples. Block MMAD and the kernels in
kernels/atlas do the same work in the same order. A chip that the source does not name is a 910B3.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from _sunfleck_native import _matmul
from sunfleck._calibration.row import Row
from sunfleck._matmul import time_matmul

KERNELS = Path(__file__).parent / "kernels" / "atlas"


def _row(name: str, workload: str, measured: float, modelled: float) -> Row:
    return Row(name, workload, "us", measured, modelled)


def _block_mmad(shape: tuple[int, int, int], b_order: Any, **tuning: Any) -> float:
    """Half precision throughout, with A in rows."""
    m, n, k = shape
    a, b = np.zeros((m, k), np.float16), np.zeros((k, n), np.float16, order=b_order)
    tuning |= {"cores": 20, "chip": "910B3", "swizzle": (3, 0), "out_dtype": np.float16}
    return time_matmul(a, b, arithmetic=False, **tuning).microseconds


def _kernel(name: str, cores: int, **constants: int) -> _matmul.AtlasReport:
    """The file is completed by the constants, which are declared in front of it."""
    source = "".join(f"constexpr unsigned {key} = {value};\n" for key, value in constants.items())
    return _matmul.time_atlas_instance(source + (KERNELS / name).read_text(), "910B1", cores)


def _preloaded() -> Iterator[Row]:
    def time(shape: tuple[int, int, int], order: str, m: int, n: int, **more: Any) -> float:
        tiles = {"l1_tile": (m, n, 256), "l0_tile": (m, n, 64)}
        return _block_mmad(shape, order, policy="preload", **tiles, **more)

    for m, n, measured in [(128, 256, 72.5), (256, 128, 48.6)]:
        workload = f"1024 x 576 x 6144 on 20 cores, preload, tile {m} x {n}"
        yield _row("A1", workload, measured, time((1024, 576, 6144), "F", m, n))
    for name, b_format, measured in [("zN", "zN", 181.4), ("rows", None, 238.8)]:
        workload = f"20 x 6144 x 16384 on 20 cores, preload, B in {name}"
        yield _row(
            "A3", workload, measured, time((20, 6144, 16384), "C", 128, 256, b_format=b_format)
        )


def _cubed() -> Iterator[Row]:
    report, workload = _kernel("cubed.hpp", 24), "8192 cubed on 24 cores"
    yield _row("A2", f"{workload}, mean time of a core", 3671, fmean(report.core_microseconds))
    for pipe, busy in {"M": 3082, "MTE1": 2538, "MTE2": 3552, "FIX": 160}.items():
        yield _row("A2", f"{workload}, {pipe} busy", busy, report.busy[pipe])


def _small_tiles() -> Iterator[Row]:
    tiles = {"l1_tile": (32, 128, 128), "l0_tile": (32, 128, 32)}
    modelled = _block_mmad((256, 512, 1024), "C", policy="pingpong", **tiles)
    yield _row("A4", "256 x 512 x 1024, ping-pong, tile 32 x 128 x 128", 19.38, modelled)


def _scaled() -> Iterator[Row]:
    for m, n, k, measured in [(512, 4096, 1024, 33.26), (128, 16384, 2048, 53.77)]:
        modelled = _kernel("scaled.hpp", 24, kM=m, kN=n, kK=k).microseconds
        yield _row("A5", f"{m} x {n} x {k}, int8 with scales", measured, modelled)


def _added() -> Iterator[Row]:
    for case, workers, tile, stages, bypass, measured, busy in [
        ("one core", 1, 4096, 1, 0, 6909.6, 761.7),
        ("48 cores", 48, 16384, 1, 0, 268.5, 12.8),
        ("two stages, past L2", 48, 16384, 2, 1, 187.7, 12.8),
    ]:
        cores = (workers + 1) // 2
        report = _kernel(
            "add.hpp", cores, kWorkers=workers, kTile=tile, kStages=stages, kBypass=bypass
        )
        workload = f"x + y of 8192 x 8192, {case}"
        yield _row("A6", workload, measured, report.microseconds)
        # This kernel starts both vector cores of a block, even for one worker.
        yield _row("A6", f"{workload}, V busy", busy, report.busy["V"] * 2 * cores / workers)


def rows() -> Iterator[Row]:
    parts = (_preloaded, _cubed, _small_tiles, _scaled, _added)
    yield from sorted((row for part in parts for row in part()), key=lambda row: row.id)
