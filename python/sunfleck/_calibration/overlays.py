"""A command's way through a core, and overlay loads: the cycles that Komorebi's author measured."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import komorebi as km
from sunfleck._calibration.row import Row

KERNELS = Path(__file__).parent / "kernels"
GROUPS = (1, 120)


def _taken_to_reported(session: km.Session) -> Iterator[Row]:
    for cores, measured in zip(GROUPS, (596, 811), strict=True):
        run = session.load(km.Program("empty", KERNELS / "empty", guard=False), trace=64)
        handles = [run.wait(run.submit(1, (0, cores))).handle for _ in range(40)]
        run.stop()
        trace = run.trace()
        assert trace is not None
        records = np.array([trace.command(handle) for handle in handles[2:]])
        cycles = float(np.median(records[..., 2] - records[..., 0]))
        yield Row("O1", f"taken to reported, on a group of {cores}", "cycles", measured, cycles)


def _loads(session: km.Session) -> Iterator[Row]:
    kernels = {role: KERNELS / "empty" / f"{role}.cpp" for role in ("compute", "writer")}
    program = km.Program("loads", kernels | {"reader": KERNELS / "overlays" / "reader.cpp"})
    for number in (1, 2):
        program.overlay(f"part_{number}", {"reader": KERNELS / "overlays" / "part.cpp"}, number)
    cycles = session.empty((120, 4), "uint32", shard_grid=session.grid)
    for name, workload, numbers, published in (
        ("O2", "load() of 128 bytes", (2, 1, 2), (998, 1004)),
        ("O3", "load() of a held part", (2, 2, 2), (72, 72)),
    ):
        for cores, measured in zip(GROUPS, published, strict=True):
            run = session.load(program.slots(count=1))
            for number in numbers:
                run.wait(run.submit(1, (0, cores), [number, cycles.address]))
            run.stop()
            median = float(np.median(cycles.read()[:cores, 0]))
            yield Row(name, f"{workload}, on a group of {cores}", "cycles", measured, median)


def rows() -> Iterator[Row]:
    with km.Session() as session:
        yield from _taken_to_reported(session)
        yield from _loads(session)
