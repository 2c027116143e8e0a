"""Streams through both movers: the rates that Komorebi's author measured on a Blackhole p150a."""

from collections.abc import Iterator
from pathlib import Path

import komorebi as km
from sunfleck import _examples
from sunfleck._calibration.row import Row

KERNELS = Path(__file__).parent / "kernels" / "one_way"
TOLERANCE = 0.10
TILES = 256
DIRECTIONS = ("read", "write")


def one_way_rate(
    session: km.Session, direction: str, cores: int, pattern: str, block: int
) -> float:
    """GB/s. The published program's buffers are not known; each half here holds two blocks."""
    tensor = session.empty((cores * TILES, 1024), "uint16")
    run = session.load(
        km.Program(
            "one_way",
            kernels=KERNELS,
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

    rate: float = _examples.load("movement").steady_rate(microseconds, tensor.nbytes, tries=1)[0]
    run.stop()
    return rate


def rows() -> Iterator[Row]:
    with km.Session() as session:
        mover = _examples.load("movement").Mover(session, 120, TILES, 16)
        for pattern, measured in (("A", 427.8), ("AB", 485.9), ("AAAB", 502.6), ("B", 247.4)):
            rate = mover.read_rate(km.Pattern(pattern), tries=1)[0]
            yield Row(
                "V1", f"120 cores read, {pattern}, blocks of 16", "GB/s", measured, rate, TOLERANCE
            )
        mover.run.stop()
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
        ):
            who = f"one core {direction}s" if cores == 1 else f"{cores} cores {direction}"
            rate = one_way_rate(session, direction, cores, pattern, block)
            yield Row(
                name, f"{who}, {pattern}, blocks of {block}", "GB/s", measured, rate, TOLERANCE
            )
