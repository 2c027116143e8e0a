"""The wall time of `sunfleck profile`, against that of `sunfleck run`, on the same scripts."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import best_seconds, report

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SCRIPTS = {
    "map": [EXAMPLES / "map" / "map.py"],
    "messages": [EXAMPLES / "messages" / "messages.py"],
    "movement": [EXAMPLES / "movement" / "movement.py", "--pattern", "A", "--tiles", "64"],
    "Atlas A2 matmuls": [EXAMPLES / "block_mmad" / "tune.py"],
}


def sunfleck(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "sunfleck", *arguments]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        modes = {
            "report": [],
            "report and page": ["--html", f"{folder}/page.html"],
            "report and trace": ["--trace", f"{folder}/trace.json"],
        }
        for name, script in SCRIPTS.items():
            plain, *profiled = best_seconds(
                partial(sunfleck, "run", *script),
                *(partial(sunfleck, "profile", *flags, *script) for flags in modes.values()),
                rounds=3,
            )
            for mode, seconds in zip(modes, profiled, strict=True):
                work = f"profiling {name}, {mode} / a plain run"
                report(work, seconds / plain, at_most=2, detail=f"{seconds:.2f} s / {plain:.2f} s")


if __name__ == "__main__":
    main()
