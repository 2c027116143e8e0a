"""Two programs in one run: each on half of the grid, and then one of them on all of it."""

from pathlib import Path

import numpy as np

import komorebi as km

HERE = Path(__file__).resolve().parent


def scan_program(name: str, like: km.Tensor) -> km.Program:
    return km.Program(
        name,
        kernels={
            "reader": HERE / "reader.cpp",
            "compute": HERE / "compute.cpp",
            "writer": HERE / f"{name}.cpp",
        },
        handlers=HERE / "pages.h",
        buffers=[km.Buffer(0, "uint32", like.page_bytes, 1)],
        compile_args={"reader": like.accessor_args(), "writer": like.accessor_args()},
    )


def main() -> None:
    values = np.random.default_rng(0).integers(0, 1000, (120, 64))
    with km.Session() as session:
        source = session.tensor(values, "uint32")
        totals, highest = (session.tensor(0 * values, "uint32") for _ in range(2))
        sums, peaks = scan_program("sums", source), scan_program("peaks", source)
        run = session.load({sums: (0, 60), peaks: (60, 60)})
        run.submit(sums.handler("apply"), (0, 60), [source.address, totals.address])
        run.submit(peaks.handler("apply"), (60, 60), [source.address, highest.address])
        switch = run.wait(run.load(sums, group=(60, 60)))
        run.submit(sums.handler("apply"), (0, 120), [source.address, totals.address])
        run.stop()
        assert (totals.read() == values.cumsum(axis=1)).all()
        assert (highest.read()[:60] == np.maximum.accumulate(values[:60], axis=1)).all()
    print(f"60 cores changed program in {switch.microseconds:.1f} us of card time")
    print("both results equal NumPy's")


if __name__ == "__main__":
    main()
