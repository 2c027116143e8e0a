"""One program adds 4,096 tiles, on one card and on two. Each card reads only its own half."""

from pathlib import Path

import numpy as np

import komorebi as km

KERNELS = Path(__file__).resolve().parent / "kernels"


def sum_program(like: km.Tensor) -> km.Program:
    pages = {0: 2, 1: km.abi.headers()["kTreeRounds"], 16: 1}
    return km.Program(
        "sum",
        kernels=KERNELS,
        handlers=KERNELS / "sum.h",
        buffers=[km.Buffer(index, "float32", like.page_bytes, pages[index]) for index in pages],
        compile_args={"reader": like.accessor_args(), "writer": like.accessor_args()},
        compute={"fp32_dest_acc_en": True, "unpack_to_dest_mode": "UnpackToDestFp32"},
    )


def main() -> None:
    tiles = np.random.default_rng(0).integers(-9, 10, (4096, 32, 32))
    for cards in ([0], [0, 1]):
        with km.Session(cards=cards, links=4 * (len(cards) - 1)) as session:
            source = session.tensor(tiles, "float32", "tile")
            total = session.empty((32, 32), "float32", "tile")
            run = session.load(sum_program(source))
            words = [source.address, source.pages, total.address]
            event = run.wait(run.submit("sum", (0, session.ranks), words, exclusive=True))
            run.stop()
            assert (total.read() == tiles.sum(axis=0)).all()
            print(
                f"{session.ranks} ranks on cards {cards}: {event.microseconds:.1f} us of card time"
            )
    print("both totals equal NumPy's")


if __name__ == "__main__":
    main()
