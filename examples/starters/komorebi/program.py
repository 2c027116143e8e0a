"""Adds two matrices on a software Blackhole card. The kernels are in kernels/."""

from pathlib import Path

import numpy as np

import komorebi as km

KERNELS = Path(__file__).resolve().parent / "kernels"


def add(a, b, cores=8):
    """Returns a + b in bfloat16, and the card's time in microseconds."""
    with km.Session() as session:
        left = session.tensor(a, "bfloat16", "tile")
        right = session.tensor(b, "bfloat16", "tile")
        total = session.empty(a.shape, "bfloat16", "tile")
        program = km.Program(
            "add",
            kernels=KERNELS,
            handlers=KERNELS / "map.h",
            buffers=[km.Buffer(index, "bfloat16", left.page_bytes, 2) for index in (0, 1, 16)],
            compile_args={"reader": left.accessor_args(), "writer": total.accessor_args()},
        )
        run = session.load(program)
        words = [left.address, right.address, total.address, total.pages]
        event = run.wait(run.submit("add", group=(0, cores), args=words))
        run.stop()
        return total.read(), event.microseconds


if __name__ == "__main__":
    total, microseconds = add(np.full((512, 512), 1.0), np.full((512, 512), 2.0))
    print(f"1 + 2 = {total[0, 0]}, in {microseconds:.1f} us of card time")
