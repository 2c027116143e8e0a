"""X280 threads: the times that Komorebi's author measured, with the X280 cores at 1,000 MHz."""

import platform
from collections.abc import Iterator
from pathlib import Path

import komorebi as km
from sunfleck._calibration.row import Row

KERNELS = Path(__file__).parent / "kernels"
TURNS = 1000
REGION_BYTES = 4 << 20


def _program(reader: Path) -> km.Program:
    others = {role: KERNELS / "empty" / f"{role}.cpp" for role in ("compute", "writer")}
    return km.Program("threads", kernels={"reader": reader, **others})


def rows() -> Iterator[Row]:
    if platform.machine() != "x86_64":
        return
    with km.Session(pll_mhz=1000) as session:
        program = _program(KERNELS / "empty" / "reader.cpp")
        program.thread(sources=[KERNELS / "threads" / "sum.c"], regions={"a": 64}, words=[2, 3])
        run = session.load(program)
        start_up = run.thread_result().microseconds
        run.stop()

        cycles = session.empty((1, 4), "uint32", shard_grid=(1, 1))
        program = _program(KERNELS / "threads" / "reader.cpp").ports({0: (1, 0)})
        program.thread(
            clusters=(1, 2, 3),
            sources=[KERNELS / "threads" / "times.c"],
            regions={"large": REGION_BYTES},
            words=[4_000_000, cycles.address],
        )
        run = session.load(program)
        times = [ticks / 50 for ticks in run.thread_results()[1].words]
        run.stop()
        round_trip = int(cycles.read()[0, 0]) / 1350 / TURNS
    hashes, parallel, command, one, three, flush, invalidate, push, local, look, tell = times
    megabytes = REGION_BYTES / 1000
    for name, workload, unit, measured, modelled in (
        ("X1", "a thread adds two words", "us", 10, start_up),
        ("X2", "4,000,000 hashes", "us", 24000, hashes),
        ("X3", "an empty kmx_parallel", "us", 0.71, parallel / TURNS),
        ("X4", "a thread's empty command", "us", 3.6, command / TURNS),
        ("X5", "one cluster writes a large region", "GB/s", 1.2, megabytes / one),
        ("X5", "three clusters do", "GB/s", 3.5, 3 * megabytes / three),
        ("X6", "kmx_invalidate", "GB/s", 4.6, megabytes / invalidate),
        ("X6", "kmx_flush", "GB/s", 4.3, megabytes / flush),
        ("X7", "kmx_push to the other bank", "GB/s", 2.3, 4096 * TURNS / 1000 / push),
        ("X8", "a call on an X280 port", "us", 0.94, round_trip),
        ("X9", "a word of local memory", "cycles", 30, local * 1000 / TURNS),
        ("X9", "a look at a port", "cycles", 259, look * 1000 / TURNS),
        ("X9", "kmx_port_tell", "cycles", 144, tell * 1000 / TURNS),
    ):
        yield Row(name, workload, unit, measured, modelled)
