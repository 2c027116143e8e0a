"""Wall time of the software Atlas A2, with all its checks and its time model.

A 2048-cubed half matmul with the ping-pong policy runs against NumPy's float32 matmul. Both sides
allocate their result, and take turns on the same number of threads. An element-wise AscendC kernel
runs against a vectorised loop, on one thread.
"""

from __future__ import annotations

import argparse
import ctypes
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from harness import best_seconds, native_library, report

import sunfleck

SIDE = 2048
ROUNDS = 7
TARGET = 0.7
ARRAY_BYTES = 64 << 20
HERE = Path(__file__).parent
# OpenBLAS's threads spin for about a tenth of a second after a call.
PAUSE_SECONDS = 0.2


def seconds(call: Callable[[], object]) -> float:
    time.sleep(PAUSE_SECONDS)
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def measure(threads: int) -> None:
    a, b = np.random.default_rng(0).standard_normal((2, SIDE, SIDE)).astype(np.float16)
    wide_a, wide_b = a.astype(np.float32), b.astype(np.float32)

    def ours() -> object:
        return sunfleck.matmul(a, b, arch="atlas_a2", policy="pingpong", threads=threads)

    np.testing.assert_allclose(ours(), wide_a @ wide_b, atol=0.01)  # This also builds the kernel.
    turns = [(seconds(ours), seconds(lambda: wide_a @ wide_b)) for _ in range(ROUNDS)]
    atlas, numpy = (min(times) for times in zip(*turns, strict=True))
    report(
        f"Atlas A2, {SIDE} cubed, {threads} thread(s): speed against NumPy's float32",
        numpy / atlas,
        at_least=TARGET,
        detail=f"{atlas * 1e3:.0f} ms against {numpy * 1e3:.0f} ms",
    )


def measure_elementwise() -> None:
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/add.so"
        command = ["c++", "-shared", "-fPIC", str(HERE / "ascend_add.asc"), "-o", library]
        subprocess.run([sys.executable, "-m", "sunfleck", *command], check=True)
        card = ctypes.CDLL(library)
    plain = native_library(HERE / "plain_add.cpp")
    count, size = ARRAY_BYTES // 4, ctypes.c_size_t(ARRAY_BYTES)
    x, y, z, result = np.random.default_rng(0).standard_normal((4, count), dtype=np.float32)
    card.to_card.restype = ctypes.c_void_p
    on_card = [ctypes.c_void_p(card.to_card(array.ctypes, size)) for array in (x, y, z)]
    # Six tiles of 32 KiB fill UB.
    for tile_kib in (32, 8):
        ours, loop = best_seconds(
            partial(card.add_on_card, *on_card, count, tile_kib * 256),
            lambda: plain.add(x.ctypes, y.ctypes, z.ctypes, count),
        )
        card.from_card(result.ctypes, on_card[2], size)
        np.testing.assert_array_equal(result, z)
        report(
            f"Atlas A2, x + y of 64 MiB, tiles of {tile_kib} KiB: time against a plain loop",
            ours / loop,
            at_most=5,
            detail=f"{ours * 1e3:.0f} ms against {loop * 1e3:.1f} ms",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.worker:
        measure(arguments.threads[0])
        if arguments.threads == [1]:
            measure_elementwise()
        return
    for threads in arguments.threads:
        # OpenBLAS reads its settings once. Others than this one could only hold it back.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
        environment["OPENBLAS_NUM_THREADS"] = environment["SUNFLECK_THREADS"] = str(threads)
        command = [sys.executable, __file__, "--worker", "--threads", str(threads)]
        subprocess.run(command, env=environment, check=True)


if __name__ == "__main__":
    main()
