"""The grid matmul and attention on the software card, against NumPy in the same process.

A workload is timed from submitting its command to its event, with its operands on the card. NumPy
gets float32 arrays, an output to write to, and as many threads as the card has workers.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import best_seconds, report

import komorebi as km
import sunfleck
from sunfleck import workloads

SIDE = 2048
HEADS, TOKENS, HEAD_WIDTH = 8, 1024, 64
# Name: numerics, fidelity, and the most that its time may be as a multiple of NumPy's.
MATMULS = {
    "matmul 2048, fast": ("fast", "HiFi2", 1.6),
    "matmul 2048, exact HiFi2": ("card", "HiFi2", 12),
    "matmul 2048, exact HiFi4": ("card", "HiFi4", 14),
}
ATTENTION = "attention 8 x 1024 x 64, fast"
WHOLE_CALLS = {f"sunfleck.matmul {side}, fast, whole call": side for side in (2048, 4096)}
TARGETS = {name: row[2] for name, row in MATMULS.items()}
TARGETS |= {ATTENTION: 3} | dict.fromkeys(WHOLE_CALLS, 2)
REAL_CARD_MICROSECONDS = 958  # Komorebi's own matmul, 4096 cubed at HiFi2.

Work = Callable[[], workloads.Matrix]


def normal(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def numpy_attention(q: np.ndarray, k: np.ndarray, v: np.ndarray) -> Callable[[], object]:
    """One head at a time and in place, so that the scores stay in the cache."""
    q, k, v = (np.stack(np.hsplit(x, HEADS)) for x in (q, k, v))
    mask = np.triu(np.full((TOKENS, TOKENS), -np.inf, np.float32), 1)
    scores, out = np.empty_like(mask), np.empty_like(q)

    def call() -> np.ndarray:
        for head in range(HEADS):
            np.matmul(q[head] * HEAD_WIDTH**-0.5, k[head].T, out=scores)
            np.add(scores, mask, out=scores)
            np.subtract(scores, scores.max(1, keepdims=True), out=scores)
            np.exp(scores, out=scores)
            np.matmul(scores, v[head], out=out[head])
            out[head] /= scores.sum(1, keepdims=True)
        return out

    return call


def take_turns(ours: Work, theirs: Callable[[], object], repeats: int) -> tuple[float, float]:
    """The best time of each, after checking that they agree."""
    best = [math.inf, math.inf]
    for _ in range(repeats):
        start = time.perf_counter()
        expected = np.asarray(theirs())
        best[1] = min(best[1], time.perf_counter() - start)
        time.sleep(0.1)  # OpenBLAS's threads spin for a while after a call.
        result = ours()
        best[0] = min(best[0], result.wall_seconds)
    expected = np.hstack(expected) if expected.ndim == 3 else expected
    if np.linalg.norm(result.read() - expected) > 0.02 * np.linalg.norm(expected):
        raise SystemExit("the card's result differs from NumPy's")
    return best[0], best[1]


def matmul_work(session: km.Session, a: np.ndarray, b: np.ndarray, fidelity: str) -> Work:
    left, right = workloads.upload(session, a), workloads.upload(session, b)
    return lambda: workloads.matmul(left, right, fidelity=fidelity)


def attention_work(session: km.Session, qkv: np.ndarray) -> Work:
    q, k, v = (workloads.upload(session, x) for x in qkv)
    return lambda: workloads.attention(q, k, v, heads=qkv.shape[2] // HEAD_WIDTH)


def whole_call(side: int, threads: int, repeats: int) -> tuple[float, float]:
    """With the session, the upload and the read. Both sides allocate their result."""
    a, b = normal(2, side, side)
    settings = {"arch": "blackhole", "numerics": "fast", "threads": threads}
    best = [math.inf, math.inf]
    for _ in range(repeats):
        (ours,) = best_seconds(lambda: sunfleck.matmul(a, b, **settings), rounds=1)
        (theirs,) = best_seconds(lambda: a @ b, rounds=1)
        time.sleep(0.1)
        best = [min(best[0], ours), min(best[1], theirs)]
    return best[0], best[1]


def speeds(threads: int, repeats: int) -> dict[str, tuple[float, float]]:
    times = {}
    a, b = normal(2, SIDE, SIDE)
    out = np.empty_like(a)
    for name, (numerics, fidelity, _) in MATMULS.items():
        with km.Session(threads=threads, numerics=numerics) as session:
            work = matmul_work(session, a, b, fidelity)
            times[name] = take_turns(work, lambda: np.matmul(a, b, out=out), repeats)
    qkv = normal(3, TOKENS, HEADS * HEAD_WIDTH)
    with km.Session(threads=threads, numerics="fast") as session:
        work = attention_work(session, qkv)
        times[ATTENTION] = take_turns(work, numpy_attention(*qkv), repeats)
    return times | {name: whole_call(side, threads, repeats) for name, side in WHOLE_CALLS.items()}


def speeds_in_new_process(threads: int, repeats: int) -> dict[str, list[float]]:
    """OpenBLAS reads its thread count once, when it is loaded."""
    command = [sys.executable, __file__, "--measure", str(threads), "--repeats", str(repeats)]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": str(threads)}
    return json.loads(subprocess.check_output(command, env=environment))


def resident_megabytes() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def growth(name: str, make_work: Callable[[km.Session, int], Work], repeats: int) -> None:
    """Time and memory at ten times the work, which `make_work` takes as a factor."""
    seconds, megabytes, works = [math.inf, math.inf], [], []
    with km.Session(numerics="fast") as small, km.Session(numerics="fast") as large:
        for session, factor in (small, 1), (large, 10):
            works.append(make_work(session, factor))
            before = resident_megabytes()
            result = works[-1]()
            megabytes.append(resident_megabytes() - before - result.tensor.nbytes / 1e6)
        # Ten small runs take turns with one large, so that both meet as much noise.
        for _ in range(repeats):
            seconds[0] = min(seconds[0], sum(works[0]().wall_seconds for _ in range(10)) / 10)
            seconds[1] = min(seconds[1], works[1]().wall_seconds)
    detail = f"memory beyond the tensors: {megabytes[0]:.0f} MB, then {megabytes[1]:.0f} MB"
    report(name, seconds[1] / seconds[0], at_most=11, detail=detail)


def report_speeds(repeats: int) -> None:
    one, two = (speeds_in_new_process(threads, repeats) for threads in (1, 2))
    for name, target in TARGETS.items():
        for threads, (ours, theirs) in ("1 thread", one[name]), ("2 threads", two[name]):
            detail = f"{ours * 1e3:.0f} ms against {theirs * 1e3:.0f} ms"
            report(
                f"{name}: time against NumPy, {threads}",
                ours / theirs,
                at_most=target,
                detail=detail,
            )
        report(f"{name}: speed of 2 workers against 1", one[name][0] / two[name][0], at_least=1.7)


def report_growth(repeats: int) -> None:
    def longer_product(session: km.Session, factor: int) -> Work:
        return matmul_work(
            session, normal(SIDE, 1024 * factor), normal(1024 * factor, SIDE), "HiFi2"
        )

    def more_heads(session: km.Session, factor: int) -> Work:
        return attention_work(session, normal(3, TOKENS, HEADS * HEAD_WIDTH * factor))

    growth("matmul, fast: time at ten times the inner length", longer_product, repeats)
    growth("attention, fast: time at ten times the heads", more_heads, repeats)


def report_card_time(_: int) -> None:
    with km.Session(numerics="fast") as session:
        modelled = matmul_work(session, *normal(2, 4096, 4096), "HiFi2")().microseconds
    least = 128**3 * 32 / 120 / 1350
    report(
        "matmul 4096, HiFi2: modelled time against a real card's published",
        modelled / REAL_CARD_MICROSECONDS,
        at_least=least / REAL_CARD_MICROSECONDS,
        at_most=1.5,
        detail=f"{modelled:.0f} us; the matrix units need {least:.0f}",
    )


def main() -> None:
    reports = {"speed": report_speeds, "growth": report_growth, "card-time": report_card_time}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(reports))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--measure", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(speeds(options.measure, options.repeats)))
        return
    for name in [options.only] if options.only else reports:
        reports[name](options.repeats)


if __name__ == "__main__":
    main()
