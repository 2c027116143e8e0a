"""Streams through both movers: the rates that Komorebi's author measured on a Blackhole p150a."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import komorebi as km
from sunfleck._calibration.row import Row

KERNELS = Path(__file__).parent / "kernels"
TILES = 256
DIRECTIONS = ("read", "write")


def _steady_rate(microseconds: Callable[[int], float], size: int) -> float:
    """GB/s, from the time that 4R repetitions of `size` bytes take beyond R, which last 0.5 ms."""
    repetitions = max(2, int(500 / max(microseconds(1), 1)))
    short, long = microseconds(repetitions), microseconds(4 * repetitions)
    return round(size * 3 * repetitions / (1000 * (long - short)), 2)


def _pattern_rows(session: km.Session) -> Iterator[Row]:
    """Every core reads its tiles through both movers, and its compute kernel drops them."""
    block = 16
    tensor = session.empty((120 * TILES, 1024), "uint16")
    run = session.load(
        km.Program(
            "streams",
            kernels=KERNELS / "streams",
            handlers=KERNELS / "streams" / "movement.h",
            buffers=[
                km.BufferPair(0, 1, "bfloat16", 2048, 4 * block),
                km.BufferPair(16, 17, "bfloat16", 2048, 2 * block),
            ],
            compile_args={"movement": tensor.accessor_args()},
        )
    )

    def microseconds(pattern: str, count: int) -> float:
        words = [tensor.address, 0, TILES, block, km.Pattern(pattern).word, count]
        return run.wait(run.submit("read", (0, 120), words)).microseconds

    for pattern, measured in (("A", 427.8), ("AB", 485.9), ("AAAB", 502.6), ("B", 247.4)):
        rate = _steady_rate(partial(microseconds, pattern), tensor.nbytes)
        workload = f"120 cores read, {pattern}, blocks of {block}"
        yield Row("V1", workload, "GB/s", measured, rate)
    run.stop()


def one_way_rate(
    session: km.Session, direction: str, cores: int, pattern: str, block: int
) -> float:
    """GB/s. The published program's buffers are not known; each half here holds two blocks."""
    tensor = session.empty((cores * TILES, 1024), "uint16")
    run = session.load(
        km.Program(
            "one_way",
            kernels=KERNELS / "one_way",
            buffers=[km.BufferPair(0, 1, "bfloat16", 2048, 2 * block)],
            compile_args={"movement": tensor.accessor_args()},
        )
    )

    def microseconds(count: int) -> float:
        words = [
            tensor.address,
            DIRECTIONS.index(direction),
            count,
            block,
            km.Pattern(pattern).word,
        ]
        return run.wait(run.submit(1, (0, cores), words)).microseconds

    rate = _steady_rate(microseconds, tensor.nbytes)
    run.stop()
    return rate


def _copy_row(session: km.Session) -> Row:
    source, copy = (session.empty((TILES * 32, 32), "uint32", "tile") for _ in range(2))
    run = session.load(
        km.Program(
            "copy",
            {
                "movement": KERNELS / "copy.cpp",
                "compute": KERNELS / "empty" / "compute.cpp",
            },
            buffers=[km.BufferPair(0, 1, "uint32", 4096, 16)],
            compile_args={"movement": source.accessor_args()},
        )
    )
    time = run.wait(run.submit(1, (0, 1), [source.address, copy.address])).microseconds
    run.stop()
    return Row("V6", "one mover copies 256 tiles, blocks of 8", "us", 39.6, time)


def rows() -> Iterator[Row]:
    with km.Session() as session:
        yield from _pattern_rows(session)
        yield _copy_row(session)
        for name, direction, cores, pattern, block, measured in (
            ("V2", "read", 1, "A", 8, 21.7),
            ("V2", "read", 1, "A", 32, 45.1),
            ("V2", "read", 1, "A", 128, 61.8),
            ("V3", "write", 1, "B", 8, 35.1),
            ("V3", "write", 1, "B", 32, 53.2),
            ("V3", "write", 1, "B", 128, 61.0),
            ("V4", "write", 120, "A", 32, 178.2),
            ("V4", "write", 120, "B", 32, 312.6),
            ("V4", "write", 120, "AB", 32, 354.8),
            ("V5", "read", 8, "A", 32, 297.6),
            ("V5", "read", 8, "B", 32, 95.5),
        ):
            who = f"one core {direction}s" if cores == 1 else f"{cores} cores {direction}"
            rate = one_way_rate(session, direction, cores, pattern, block)
            yield Row(name, f"{who}, {pattern}, blocks of {block}", "GB/s", measured, rate)
