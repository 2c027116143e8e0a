"""Adds two matrices on more and more cores, until DRAM is the limit."""

from pathlib import Path

import numpy as np

import komorebi as km

KERNELS = Path(__file__).resolve().parent / "kernels"


def add_program(like: km.Tensor) -> km.Program:
    """The program that adds tensors with the format and page size of `like`."""
    return km.Program(
        "add",
        kernels=KERNELS,
        handlers=KERNELS / "map.h",
        buffers=[km.Buffer(index, like.dtype, like.page_bytes, pages=2) for index in (0, 1, 16)],
        compile_args={"reader": like.accessor_args(), "writer": like.accessor_args()},
    )


def main() -> None:
    a, b = np.random.default_rng(0).integers(-100, 100, (2, 1024, 1024))
    with km.Session() as session:
        left, right = (session.tensor(values, "bfloat16", "tile") for values in (a, b))
        sums = {cores: session.empty(a.shape, "bfloat16", "tile") for cores in (1, 12, 60, 120)}

        run = session.load(add_program(left))
        for cores, total in sums.items():
            words = [left.address, right.address, total.address, total.pages]
            time = run.wait(run.submit("add", group=(0, cores), args=words)).microseconds
            rate = 3 * total.nbytes / time / 1000
            print(f"{cores:3} cores: {time:6.1f} us of card time, {rate:3.0f} GB/s")
        run.stop()

        for total in sums.values():
            np.testing.assert_array_equal(total.read(), a + b)
    print("every sum equals NumPy's")


if __name__ == "__main__":
    main()
