"""What checking costs: the grid matmul and the message run, checked against plain."""

import sys
from collections.abc import Callable

import numpy as np
from harness import best_seconds, peak_megabytes, report

import komorebi as km
from sunfleck import _examples, workloads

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
    detail = f"{watched * 1e3:.0f} ms against {unchecked * 1e3:.0f} ms"
    report(f"{name}: checked time, over plain", watched / unchecked, at_most=5, detail=detail)

    # At a length of 7 every message queue has come round, so no memory is left to touch.
    least, short, long = (
        peak_megabytes(__file__, name, mode, length)
        for mode, length in (("plain", "7"), ("checked", "7"), ("checked", "14"))
    )
    detail = f"{short:.0f} MB against {least:.0f} MB"
    report(f"{name}: checked memory, over plain", short / least, at_most=3, detail=detail)
    report(f"{name}: checked memory of a run twice as long", long / short, at_most=1.1)


def main() -> None:
    if sys.argv[1:]:
        name, mode, length = sys.argv[1:]
        with km.Session(check=mode == "checked") as session:
            WORKS[name](session)(int(length))
        return
    for name in WORKS:
        measure(name)


if __name__ == "__main__":
    main()
