"""A thread finds a median with 32 commands to the grid, and the host only waits for the answer."""

from pathlib import Path

import numpy as np

import komorebi as km

HERE = Path(__file__).resolve().parent


def main() -> None:
    values = np.random.default_rng(0).integers(0, 2**32, (120, 256), np.uint32)
    with km.Session() as session:
        rows = session.tensor(values, "uint32")
        program = km.Program(
            "median",
            kernels=HERE / "kernels",
            buffers=[km.Buffer(0, "uint32", rows.page_bytes, 1)],
            compile_args={"reader": rows.accessor_args()},
        )
        program.thread(
            sources=[HERE / "search.c"],
            regions={"counts": 120 * 64},
            words=[rows.address, values.size // 2],
        )
        run = session.load(program)
        result = run.thread_result(timeout=1)
        commands = run.stop()["commands"]
    assert result.ran and result.words == [np.sort(values, None)[values.size // 2]]
    print(f"the median, {result.words[0]}, equals NumPy's")
    print(f"{commands} commands in {result.microseconds:.0f} us of card time")


if __name__ == "__main__":
    main()
