"""Sends tiles along every row and every column at once, and shows what a wider window gains."""

from pathlib import Path

import numpy as np

import komorebi as km
from komorebi import layout

KERNELS = Path(__file__).resolve().parent / "kernels"
BLOCKS, PAGES = 16, 2


def spread_program(
    nocs: layout.Nocs,
    like: km.Tensor,
    group: layout.Group,
    rect: tuple[int, int, int, int],
    window: int,
    pages: int,
) -> km.Program:
    """Rows go on the reader's NoC as broadcast 0, and columns on the writer's as broadcast 1."""
    rows, columns = (
        layout.broadcast_args(
            nocs.grid, nocs.panels, group, rect, along, noc, nocs.noc0, nocs.noc_xy,
            (noc, noc, window, pages), split_panels=True,
        )
        for noc, along in enumerate(("row", "column"))
    )  # fmt: skip

    def args(core: int) -> tuple[list[int], list[int], list[int]]:
        if core not in rows:
            return [], [], [0, 0, 0]
        included = rows[core]["rank"] != layout.BROADCAST_NONE
        return list(rows[core].values()), list(columns[core].values()), [included, window, pages]

    sizes = {0: window * pages, 1: window * pages, 16: 1}
    return km.Program(
        "spread",
        kernels=KERNELS,
        handlers=KERNELS / "broadcast.h",
        buffers=[km.Buffer(index, like.dtype, like.page_bytes, sizes[index]) for index in sizes],
        args=args,
        compile_args={"reader": like.accessor_args(), "writer": like.accessor_args()},
        compute={"math_fidelity": "HiFi4", "fp32_dest_acc_en": True},
    )


def main() -> None:
    random = np.random.default_rng(0)
    by_row, by_column = (random.integers(-3, 4, (n, BLOCKS * PAGES, 32, 32)) for n in (10, 12))
    with km.Session() as session:
        rows, columns = (session.tensor(tiles, "bfloat16", "tile") for tiles in (by_row, by_column))
        for window in (1, 2, 4):
            sums = session.empty((10, 12, 32, 32), "bfloat16", "tile")
            program = spread_program(
                session.nocs(), sums, layout.Group(0, 120), (0, 0, 12, 10), window, PAGES
            )
            run = session.load(program)
            words = [rows.address, columns.address, sums.address, BLOCKS]
            event = run.wait(run.submit("spread", args=words, exclusive=True))
            run.stop()
            np.testing.assert_array_equal(
                sums.read(), by_row.sum(axis=1)[:, None] + by_column.sum(axis=1)
            )
            print(f"window {window}: {event.microseconds:5.1f} us of card time")
    print("each of the 120 cores holds the sum of its row's and its column's tiles")


if __name__ == "__main__":
    main()
