"""Adding tiles from L1 to L1: the cycles that tt-llk's issue 316 gives for a Blackhole."""

from collections.abc import Iterator
from pathlib import Path

import komorebi as km
import sunfleck
from sunfleck._calibration.row import Row

KERNELS = Path(__file__).parent / "kernels" / "sums"


def _cycles(session: km.Session, runs: int, tiles: int) -> int:
    kernels = {
        role: sunfleck.Kernel(KERNELS / f"{role}.cpp", args=[runs, tiles])
        for role in ("reader", "compute", "writer")
    }
    buffers = [km.Buffer(index, "bfloat16", 2048, 24) for index in (0, 1, 16)]
    return sunfleck.launch(session, **kernels, buffers=buffers).cycles  # type: ignore[arg-type]


def rows() -> Iterator[Row]:
    with km.Session() as session:
        for tiles, measured in enumerate((179, 125, 99, 86), start=1):
            short, long = (_cycles(session, runs, tiles) for runs in (100, 300))
            each = (long - short) / (200 * tiles)
            yield Row("S", f"add a tile, in runs of {tiles}", "cycles", measured, each)
