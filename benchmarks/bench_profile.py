"""The wall time of `sunfleck profile`, and of its what-ifs, against `sunfleck run`."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import best_seconds, report

from sunfleck import Profile
from sunfleck._what_if import answers, study
from sunfleck._what_if.script import Script

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SCRIPTS = {
    "map": [EXAMPLES / "map" / "map.py"],
    "messages": [EXAMPLES / "messages" / "messages.py"],
    "movement": [EXAMPLES / "movement" / "movement.py", "--pattern", "A", "--tiles", "64"],
    "Atlas A2 matmuls": [EXAMPLES / "block_mmad" / "tune.py"],
}
WHAT_IF_TRIES = 4


def sunfleck(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "sunfleck", *arguments]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def seconds_of_what_ifs(arguments: list[str | Path], folder: str) -> list[float]:
    """Of the execution with no change, and then of that with each change."""
    command = [sys.executable, *map(str, arguments)]
    recording = Path(tempfile.mkdtemp(dir=folder), "recording")
    with answers.asking(surveys=True) as (variables, read_runs):
        variables |= {"SUNFLECK_PROFILE": str(recording), "SUNFLECK_PROFILE_EVENTS": "0"}
        subprocess.run(command, env=os.environ | variables, check=True, stdout=subprocess.DEVNULL)
        survey = answers.Answers(read_runs(), "")
    script = Script(command, dict(os.environ), profiled_seconds=60)
    seconds = []

    def timed(variables: dict[str, str]) -> str:
        began = time.perf_counter()
        failure = script(variables)
        seconds.append(time.perf_counter() - began)
        return failure

    study.run(timed, Profile(recording), survey, WHAT_IF_TRIES)
    return seconds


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
            if not (changes := seconds_of_what_ifs(script, folder)[1:]):
                print(f"{name}: there is no change to try")
                continue
            mean = sum(changes) / len(changes)
            report(
                f"profiling {name}, each what-if / a plain run",
                mean / plain,
                at_most=1,
                detail=f"{mean:.2f} s / {plain:.2f} s; the slowest {max(changes):.2f} s",
            )


if __name__ == "__main__":
    main()
