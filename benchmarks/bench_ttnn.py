"""Calls of the ttnn wheel, against our own programs. `make test` installs the wheel."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import best_seconds, report

import komorebi as km
from sunfleck import workloads

ROOT = Path(__file__).resolve().parents[1]
SIDE = 2048


def seconds_of(ttnn: subprocess.Popen[str], call: str) -> float:
    assert ttnn.stdin and ttnn.stdout
    print(call, file=ttnn.stdin, flush=True)
    return next(float(line.split()[1]) for line in ttnn.stdout if line.startswith("seconds"))


def map_build_seconds() -> float:
    """The map example's first run, less its second."""

    def run() -> None:
        subprocess.run(
            [sys.executable, ROOT / "examples/map/map.py"], check=True, capture_output=True
        )

    cold, warm = best_seconds(run, run, rounds=1)
    return cold - warm


def main() -> None:
    script = [ROOT / ".venv-ttnn/bin/python", ROOT / "benchmarks/ttnn_calls.py", str(SIDE)]
    command = [sys.executable, "-m", "sunfleck", "run", "--", *script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes) as ttnn, km.Session() as session:
        first, *later = (seconds_of(ttnn, "add") for _ in range(8))
        detail = f"{min(later) * 1e3:.1f} ms, {first:.2f} s"
        report(
            "a small ttnn.add, cached: time over its first",
            min(later) / first,
            at_most=0.1,
            detail=detail,
        )
        report("its first: time over the build of the map", first / map_build_seconds(), at_most=1)

        matrix = workloads.upload(
            session, np.random.default_rng(0).standard_normal((SIDE, SIDE), "f")
        )
        turns = [
            (
                seconds_of(ttnn, "matmul"),
                workloads.matmul(matrix, matrix, fidelity="HiFi2").wall_seconds,
            )
            for _ in range(4)
        ]
        theirs, ours = np.min(turns, axis=0)
        detail = f"{theirs:.2f} s, {ours:.2f} s"
        report(
            "ttnn.matmul 2048, HiFi2: time over our grid matmul's",
            theirs / ours,
            at_most=2,
            detail=detail,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["SUNFLECK_CACHE"] = cache
        main()
