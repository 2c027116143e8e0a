import argparse
import time

import numpy as np

import sunfleck
from sunfleck import _examples

SIZE = 1024


def _one_matmul_three_ways() -> None:
    a, b = np.random.default_rng(0).standard_normal((2, SIZE, SIZE), np.float32).astype(np.float16)
    exact = a.astype(np.float64) @ b.astype(np.float64)
    print(f"{'':28}{'RMS error':>10}{'modelled time':>16}{'wall time':>12}")
    for arch, title in (
        ("host", "this CPU"),
        ("atlas_a2", "Ascend Atlas A2, software"),
        ("blackhole", "Blackhole P150, software"),
    ):
        for _ in range(2):  # The first turn builds the kernels.
            began = time.perf_counter()
            if arch == "host":
                output, modelled = sunfleck.matmul(a, b), "-"
            else:
                report = sunfleck.time_matmul(a, b, arch=arch)
                output, modelled = report.output, f"{report.microseconds:.1f} us"
            wall = f"{1000 * (time.perf_counter() - began):.0f} ms"
        error = np.linalg.norm(output - exact) / np.linalg.norm(exact)
        print(f"{title:28}{error:10.1e}{modelled:>16}{wall:>12}", flush=True)


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.parse_args(arguments)
    print("Three C++ kernels add two matrices on a software Blackhole card (examples/map):\n")
    _examples.load("map").main()
    print(f"\nOne {SIZE} x {SIZE} x {SIZE} matmul on each architecture:\n", flush=True)
    _one_matmul_three_ways()
    return 0
