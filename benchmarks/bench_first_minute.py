"""A new user's first steps, with empty caches: install the wheel, make a program, and profile it.

Run `make wheel` first. pip downloads the dependencies, so the network counts too.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import report

ROOT = Path(__file__).resolve().parents[1]


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    wheel = next(ROOT.glob("dist/*.whl"), None) or sys.exit("There is no wheel: run `make wheel`")
    steps = {
        "python -m venv": [sys.executable, "-m", "venv", "venv"],
        "pip install": ["venv/bin/pip", "install", "--no-cache-dir", wheel],
        "sunfleck new": ["venv/bin/sunfleck", "new", "mine"],
        "sunfleck profile": ["venv/bin/sunfleck", "profile", "mine/program.py"],
    }
    total = 0.0
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"SUNFLECK_CACHE": f"{folder}/cache"}
        for name, command in steps.items():
            began, cpu_before = time.perf_counter(), cpu_seconds()
            subprocess.run(
                command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True
            )
            total += (wall := time.perf_counter() - began)
            print(f"{name:18}{wall:6.1f} s, {cpu_seconds() - cpu_before:5.1f} s of CPU", flush=True)
    detail = f"the wheel has {wheel.stat().st_size / 1e6:.1f} MB"
    report("From nothing to a profile", total, at_most=60, unit="s", detail=detail)


if __name__ == "__main__":
    main()
