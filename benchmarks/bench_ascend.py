"""Wall time of a 2048-cubed half matmul on the software Atlas A2, against NumPy's float32 matmul.

The software core runs ping-pong with all its checks and its time model. Both sides allocate their
result, and take turns on the same number of threads.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np
from harness import report

import sunfleck

SIDE = 2048
ROUNDS = 7
TARGET = 0.4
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.worker:
        measure(arguments.threads[0])
        return
    for threads in arguments.threads:
        # OpenBLAS reads its settings once. Others than this one could only hold it back.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
        environment["OPENBLAS_NUM_THREADS"] = str(threads)
        command = [sys.executable, __file__, "--worker", "--threads", str(threads)]
        subprocess.run(command, env=environment, check=True)


if __name__ == "__main__":
    main()
