"""Adds one tile from each core: on one owner, up a tree, and with the total sent back to all."""

from pathlib import Path

import numpy as np

import komorebi as km

KERNELS = Path(__file__).resolve().parent / "kernels"
OWNER, TREE = (km.abi.headers()[name] for name in ("kReduceOwner", "kReduceTree"))


def sum_program(like: km.Tensor, slots: int) -> km.Program:
    """An owner needs a slot for each other core of its group, and a tree at most 7."""
    pages = {0: 1, 1: slots, 16: 1, 17: 1}
    return km.Program(
        "sum",
        kernels=KERNELS,
        handlers=KERNELS / "reduce.h",
        buffers=[km.Buffer(index, like.dtype, like.page_bytes, pages[index]) for index in pages],
        args=lambda core: ([slots], [slots], [slots]),
        compile_args={"reader": like.accessor_args(), "writer": like.accessor_args()},
        compute={"math_fidelity": "HiFi4", "fp32_dest_acc_en": True},
    )


def main() -> None:
    tiles = np.random.default_rng(0).integers(-2, 3, (120, 32, 32))
    with km.Session() as session:
        source = session.tensor(tiles, "bfloat16", "tile")
        totals = session.empty(tiles.shape, "bfloat16", "tile")
        run = session.load(sum_program(source, slots=119))
        print("cores     owner      tree  all-reduce   (us of card time)")
        for cores in (4, 16, 120):
            times = []
            for handler, form, holders in (
                ("sum", OWNER, 1),
                ("sum", TREE, 1),
                ("sum_everywhere", TREE, cores),
            ):
                words = [source.address, totals.address, form, 1]
                times.append(run.wait(run.submit(handler, (0, cores), words, exclusive=True)))
                held = session.read_tiles_bf16(totals, 0, holders)
                assert (held == tiles[:cores].sum(axis=0)).all()
            print(f"{cores:5}" + "".join(f"{event.microseconds:10.1f}" for event in times))
        run.stop()
    print("every total equals NumPy's")


if __name__ == "__main__":
    main()
