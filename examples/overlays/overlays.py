"""Three steps share two slots of L1: a step that is not held is fetched from DRAM first."""

from pathlib import Path

import numpy as np

import komorebi as km

KERNELS = Path(__file__).resolve().parent / "kernels"
STEPS = {"add": lambda x: x + 7, "square": lambda x: x * x, "rotate": lambda x: x << 7 | x >> 25}


def main() -> None:
    program = km.Program("steps", kernels=KERNELS, handlers=KERNELS / "steps.h")
    for name in STEPS:
        program.overlay(name, KERNELS / name)
    program.slots(count=2)

    expected = np.arange(120 * 16, dtype=np.uint32).reshape(120, 16)
    with km.Session() as session:
        rows = session.tensor(expected, "uint32", shard_grid=session.grid)
        run = session.load(program)
        for name in ("add", "add", "square", "add", "rotate", "add", "square"):
            words = [program.overlays[name].number, rows.address, 16, 7]
            event = run.wait(run.submit("apply", args=words))
            expected = STEPS[name](expected)
            print(f"{name:8}{event.microseconds:5.1f} us of card time")
        run.stop()
        assert (rows.read() == expected).all()
    print("every word equals NumPy's")


if __name__ == "__main__":
    main()
