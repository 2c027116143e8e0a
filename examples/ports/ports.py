"""Rotates tiles round a group of cores: each sends its own through a port, and takes one in."""

from pathlib import Path

import numpy as np

import komorebi as km

KERNELS = Path(__file__).resolve().parent / "kernels"
CORES, STEPS = 24, 5


def rotate_program(like: km.Tensor) -> km.Program:
    return km.Program(
        "rotate",
        kernels=KERNELS,
        handlers=KERNELS / "ports.h",
        buffers=[km.Buffer(index, like.dtype, like.page_bytes, pages=1) for index in (0, 1)],
        compile_args={"reader": like.accessor_args(), "writer": like.accessor_args()},
    )


def main() -> None:
    tiles = np.random.default_rng(0).integers(0, 1000, (CORES, 32, 32))
    with km.Session() as session:
        source = session.tensor(tiles, "uint32", "tile")
        rotated = session.empty(tiles.shape, "uint32", "tile")
        run = session.load(rotate_program(source))
        words = [source.address, rotated.address, STEPS]
        event = run.wait(run.submit("rotate", (0, CORES), words, exclusive=True))
        run.stop()
        np.testing.assert_array_equal(rotated.read(), np.roll(tiles, STEPS, axis=0))
    print(f"{CORES} tiles moved {STEPS} cores on in {event.microseconds:.1f} us of card time")


if __name__ == "__main__":
    main()
