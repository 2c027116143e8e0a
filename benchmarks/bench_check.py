"""What checking costs: the grid matmul, the messages and a ttnn model, checked against plain."""

import functools
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from bench_map import Map
from harness import best_seconds, peak_megabytes, report

import komorebi as km
from _sunfleck_native import _blackhole
from sunfleck import _examples, workloads

ROOT = Path(__file__).resolve().parents[1]
SIDE = 1024
MESSAGES, FORWARDS = 10_000, 30


def matmul(session: km.Session) -> Callable[[int], object]:
    values = np.random.default_rng(0).standard_normal((2, SIDE, SIDE), np.float32)
    left, right = (workloads.upload(session, matrix) for matrix in values)

    def work(length: int) -> None:
        for _ in range(length):
            workloads.matmul(left, right, fidelity="HiFi2")

    return work


def messages(session: km.Session) -> Callable[[int], object]:
    tallies = session.empty((120, 4), "uint32", shard_grid=session.grid)
    run = session.load(_examples.load("messages").walk_program())

    def work(length: int) -> None:
        words = [MESSAGES, FORWARDS * length, tallies.address]
        run.wait(run.submit("walk", (0, 120), words, exclusive=True))

    return work


WORKS = {"matmul": matmul, "messages": messages}


def measure(name: str) -> None:
    # A checked run has one worker, so the plain one gets no more.
    with km.Session(threads=1) as plain, km.Session(check=True) as checked:
        base, ours = WORKS[name](plain), WORKS[name](checked)
        unchecked, watched = best_seconds(lambda: base(1), lambda: ours(1), rounds=2)
    report_time(name, watched, unchecked)
    # At a length of 7 every message queue has come round, so no memory is left to touch.
    report_memory(
        name,
        *(
            peak_megabytes(__file__, name, mode, length)
            for mode, length in (("plain", "7"), ("checked", "7"), ("checked", "14"))
        ),
    )


def report_time(name: str, watched: float, unchecked: float) -> None:
    detail = f"{watched * 1e3:.0f} ms against {unchecked * 1e3:.0f} ms"
    report(f"{name}: checked time, over plain", watched / unchecked, at_most=5, detail=detail)


def report_memory(name: str, least: float, short: float, long: float) -> None:
    detail = f"{short:.0f} MB against {least:.0f} MB"
    report(f"{name}: checked memory, over plain", short / least, at_most=3, detail=detail)
    report(f"{name}: checked memory of a run twice as long", long / short, at_most=1.1)


def measure_model() -> None:
    def arguments(check: int, tokens: int) -> list[str]:
        script = [ROOT / ".venv-ttnn/bin/python", ROOT / "benchmarks/ttnn_model.py", tokens]
        settings = ["env", "SUNFLECK_THREADS=1", f"SUNFLECK_CHECK={check}"]
        return ["-m", "sunfleck", "run", "--", *settings, *map(str, script)]

    def seconds(check: int) -> float:
        done = subprocess.run(
            [sys.executable, *arguments(check, 3)], check=True, capture_output=True, text=True
        )
        return float(done.stdout.rpartition("seconds ")[2].split()[0])

    report_time("ttnn model", seconds(1), seconds(0))
    report_memory(
        "ttnn model", *(peak_megabytes(*arguments(*each)) for each in ((0, 3), (1, 3), (1, 7)))
    )


def measure_plain_rules() -> None:
    """The rules after which a run cannot go on are always checked, so they are on both sides."""
    lowerable = {
        rule.name: "off"
        for rule in _blackhole.rules()
        if rule.blackhole and not rule.blackhole.stops_because
    }
    pairs: dict[str, list[Callable[[], object]]] = {
        "map": [Map(1, rules=rules) for rules in ({}, lowerable)]
    }
    for name, work in WORKS.items():
        sessions = [km.Session(threads=1, rules=rules) for rules in ({}, lowerable)]
        pairs[name] = [functools.partial(work(session), 1) for session in sessions]
    for name, pair in pairs.items():
        ruled, bare = best_seconds(*pair)
        report(f"{name}: plain time, over that with every rule off", ruled / bare, at_most=1.1)


def main() -> None:
    if sys.argv[1:]:
        name, mode, length = sys.argv[1:]
        with km.Session(check=mode == "checked") as session:
            WORKS[name](session)(int(length))
        return
    for name in WORKS:
        measure(name)
    measure_model()
    measure_plain_rules()


if __name__ == "__main__":
    main()
