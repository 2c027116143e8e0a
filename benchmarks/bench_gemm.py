"""The host's matmul against OpenBLAS and oneDNN, taking turns in one process.

python benchmarks/bench_gemm.py                       the whole table
python benchmarks/bench_gemm.py --write-docs          and its summary in docs/performance.md
python benchmarks/bench_gemm.py --shapes 16x4096x4096 --threads 1 --types float32
"""

from __future__ import annotations

import argparse
import json
import math
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import gemm_peers
import gemm_report
import ml_dtypes
import numpy as np
from numpy.typing import NDArray

SQUARES = [f"{n}x{n}x{n}" for n in (64, 128, 256, 512, 1024, 2048, 4096)]
ODD = ["97x101x103", "333x555x777", "1001x1001x1001", "2047x1531x1237"]
TRANSFORMER = [f"{m}x{n}x4096" for n in (4096, 11008) for m in (1, 16, 128, 1024)]
TYPES = {"float32": np.float32, "bfloat16": ml_dtypes.bfloat16, "half": np.float16, "int8": np.int8}

TURN_SECONDS = 0.004
SHAPE_SECONDS = 2.0  # after which no further round starts
FEWEST_ROUNDS = 4

Call = Callable[[], object]


def wait_until_idle() -> None:
    """Each library's threads spin for a while after a call, and would slow the next library."""
    for _ in range(250):
        before = time.process_time()
        time.sleep(0.004)
        if time.process_time() - before < 0.0005:
            return


def take_turn(call: Call) -> float:
    """The best time for one call. Short calls are timed in runs of 0.3 ms."""
    if os.environ.get("SUNFLECK_THREADS") != "1":
        wait_until_idle()
    best, repeats = math.inf, 1
    end = time.perf_counter() + TURN_SECONDS
    while True:
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        now = time.perf_counter()
        best = min(best, (now - start) / repeats)
        if now > end:
            return best
        repeats = max(1, int(0.0003 / best))


def contenders(
    a: NDArray[Any], b: NDArray[Any], types: list[str], onednn: gemm_peers.OneDnn | None
) -> dict[str, tuple[Call, NDArray[Any]]]:
    """For each name, a call and the array that it fills."""
    from sunfleck._matmul import matmul

    def ours(dtype: Any) -> tuple[Call, NDArray[Any]]:
        x, y = a.astype(dtype, copy=False), b.astype(dtype, copy=False)
        out = c.view(np.int32) if dtype is np.int8 else c
        return lambda: matmul(x, y, out=out), out

    c = np.empty((a.shape[0], b.shape[1]), np.float32)
    calls: dict[str, tuple[Call, NDArray[Any]]] = {"OpenBLAS": (lambda: np.matmul(a, b, out=c), c)}
    if onednn is not None:
        calls["oneDNN sgemm"] = (onednn.sgemm(a, b, c), c)
        calls["oneDNN matmul"] = (onednn.matmul(a, b, c), c)
    return calls | {name: ours(TYPES[name]) for name in types}


def measure(
    shape: str, arguments: argparse.Namespace, onednn: gemm_peers.OneDnn | None
) -> dict[str, float]:
    """Each contender's speed, in GFLOP/s."""
    m, n, k = map(int, shape.split("x"))
    # Every type holds these values and their sums exactly, so all must give the same result.
    random = np.random.default_rng(0)
    a = random.integers(-16, 16, (m, k), np.int8).astype(np.float32, order=arguments.orders[0])
    b = random.integers(-16, 16, (k, n), np.int8).astype(np.float32, order=arguments.orders[1])
    calls = contenders(a, b, arguments.types, onednn)
    probe = random.integers(1, 100, n).astype(np.float64)
    expected = np.einsum("ij,j", a, np.einsum("ij,j", b, probe))

    for name, (call, out) in calls.items():
        out.fill(0)
        call()
        if not np.array_equal(np.einsum("ij,j", out, probe), expected):
            raise SystemExit(f"{name} computed a wrong {shape} product")

    turns: dict[str, list[float]] = {name: [] for name in calls}
    end = time.perf_counter() + SHAPE_SECONDS
    while len(turns["OpenBLAS"]) < FEWEST_ROUNDS or time.perf_counter() < end:
        for name in random.permutation(list(calls)):
            turns[name].append(take_turn(calls[name][0]))
    # The slower turns were disturbed, and the single fastest may have been lucky.
    return {
        name: 2e-9 * m * n * k / statistics.fmean(sorted(times)[: len(times) // 3])
        for name, times in turns.items()
    }


def work(arguments: argparse.Namespace) -> None:
    """Measures in this process, whose environment has fixed the number of threads."""
    peers = [gemm_peers.openblas_name()]
    onednn = gemm_peers.OneDnn() if platform.machine() == "x86_64" else None
    if onednn is not None:
        peers.append(onednn.name)
    for shape in arguments.shapes:
        speeds = measure(shape, arguments, onednn)
        print(json.dumps({"shape": shape, "speeds": speeds, "peers": peers}), flush=True)


def run_worker(threads: int) -> list[gemm_report.Row]:
    # These two would hold OpenBLAS to older kernels than the processor can run.
    handicaps = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    environment = {name: value for name, value in os.environ.items() if name not in handicaps}
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "SUNFLECK_THREADS"):
        environment[name] = str(threads)
    command = [sys.executable, __file__, *sys.argv[1:], "--worker"]
    rows = []
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as worker:
        for line in worker.stdout or ():
            rows.append(gemm_report.Row(threads=threads, **json.loads(line)))
            print(rows[-1], flush=True)
    if worker.returncode != 0:
        raise SystemExit(worker.returncode)
    return rows


def foreign_cpu_seconds() -> float:
    """The CPU time that this machine has spent on anything but this process and its children."""
    with open("/proc/stat") as counters:
        user, nice, system = map(int, counters.readline().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--shapes", nargs="+", metavar="MxNxK", default=SQUARES + ODD + TRANSFORMER)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--types", nargs="+", choices=TYPES, default=list(TYPES))
    parser.add_argument(
        "--orders", choices=("CC", "CF", "FC", "FF"), default="CC", help="of A and B, as in NumPy"
    )
    parser.add_argument("--write-docs", action="store_true")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.worker:
        work(arguments)
        return
    start, foreign = time.perf_counter(), foreign_cpu_seconds()
    rows = [row for threads in arguments.threads for row in run_worker(threads)]
    available = (time.perf_counter() - start) * (os.cpu_count() or 1)
    disturbance = max(foreign_cpu_seconds() - foreign, 0) / available
    summary = gemm_report.summary(rows, arguments.types, disturbance)
    print(f"\n{summary}")
    if arguments.write_docs:
        gemm_report.write_docs(summary)


if __name__ == "__main__":
    main()
