"""Timing and printing for the benchmarks. Every figure is a ratio to a baseline of the same run."""

import ctypes
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path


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


def native_library(source: Path) -> ctypes.CDLL:
    """A baseline's C++, built for this very processor."""
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "baseline.so"
        flags = ["-std=c++20", "-O3", "-march=native", "-shared", "-fPIC", "-pthread"]
        subprocess.run([os.environ.get("CXX", "g++"), *flags, source, "-o", library], check=True)
        return ctypes.CDLL(str(library))


def install_peer(requirement: str, *, data: bool = False) -> Path:
    """Installs a package in a folder of its own, so that the environment stays as it is.

    With `data` the folder is a prefix, which also has the files that lie outside the package.
    """
    folder = Path(__file__).resolve().parents[1] / "build/peers" / requirement
    if not (folder / ".ready").exists():
        pip = [sys.executable, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
        where = ["--no-deps", "--ignore-installed", "--prefix"] if data else ["--upgrade", "-t"]
        subprocess.run([*pip, *where, folder, requirement], check=True)
        (folder / ".ready").touch()
    return folder


def peak_megabytes(*arguments: str | Path) -> float:
    """The peak resident memory of `python ARGUMENTS`, in MB."""
    # A child starts with its parent's peak, so a small process stands in between.
    launcher = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    output = subprocess.check_output([sys.executable, "-c", launcher, sys.executable, *arguments])
    return int(output) * 1024 / 1e6
