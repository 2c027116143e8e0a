"""The READ handler of examples/movement on 120 cores, against memcpy of the same bytes."""

import ctypes
import sys
from pathlib import Path

import numpy as np
from harness import best_seconds, native_library, peak_megabytes, report

import komorebi as km
from sunfleck import _examples

REPETITIONS = 8
PATTERN = km.Pattern("AB")


def against_memcpy(threads: int) -> None:
    copy = native_library(Path(__file__).parent / "plain_loops.cpp").copy_bytes
    with km.Session(threads=threads) as session:
        mover = _examples.load("movement").Mover(session, 120, 256, 16)
        target = np.ones_like(mover.data)
        pointers = [array.ctypes.data_as(ctypes.c_void_p) for array in (mover.data, target)]
        ours, plain = best_seconds(
            lambda: mover.command("read", 256, PATTERN, REPETITIONS),
            lambda: copy(*pointers, ctypes.c_size_t(target.nbytes), REPETITIONS, threads),
        )
    gigabytes = REPETITIONS * target.nbytes / 1e9
    detail = f"{gigabytes / ours:.1f} GB/s against {gigabytes / plain:.1f}"
    report(
        f"READ on 120 cores, {threads} thread(s): rate against memcpy",
        plain / ours,
        at_least=0.25,
        detail=detail,
    )


def main() -> None:
    if sys.argv[1:]:
        with km.Session() as session:
            mover = _examples.load("movement").Mover(session, 120, 256, 16)
            mover.command("read", 256, PATTERN, int(sys.argv[1]))
        return
    for threads in (1, 2):
        against_memcpy(threads)
    few, many = (peak_megabytes(__file__, str(count)) for count in (2, 200))
    report("100 times the repetitions: peak memory", many / few, at_most=1.02)


if __name__ == "__main__":
    main()
