"""Timing and printing for the benchmarks. Every figure is a ratio to a baseline of the same run."""

import math
import time
from collections.abc import Callable


def best_seconds(*calls: Callable[[], object], rounds: int = 7) -> list[float]:
    """Each call's least wall time. The calls take turns, so that noise falls on all alike."""
    best = [math.inf] * len(calls)
    for _ in range(rounds):
        for index, call in enumerate(calls):
            began = time.perf_counter()
            call()
            best[index] = min(best[index], time.perf_counter() - began)
    return best


def report(
    work: str,
    figure: float,
    *,
    at_most: float = math.inf,
    at_least: float = -math.inf,
    unit: str = "x",
    detail: str = "",
) -> None:
    target = f"at most {at_most:g}" if at_most != math.inf else f"at least {at_least:g}"
    verdict = "met" if at_least <= figure <= at_most else "MISSED"
    print(f"{work:68}{figure:7.2f}{unit:3} {target + unit:16}{verdict:7}{detail}", flush=True)
