"""Both movers of each core carry one stream: checks a copy, and times reads, for each pattern.

python movement.py                     pattern AB beside A, on every core
python movement.py --pattern AAAB B --cores 8 --tiles 256 --block 32
"""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import komorebi as km

KERNELS = Path(__file__).resolve().parent / "kernels"
PAGE_BYTES = 2048


def movement_program(source: km.Tensor, block: int) -> km.Program:
    names = km.abi.constants(KERNELS / "movement.h", known=km.abi.headers().constants)
    return km.Program(
        "movement",
        kernels=KERNELS,
        buffers=[
            km.BufferPair(
                names[f"k{pair}MoverA"],
                names[f"k{pair}MoverB"],
                "bfloat16",
                PAGE_BYTES,
                blocks * block,
            )
            for pair, blocks in (("Input", 4), ("Output", 2))
        ],
        compile_args={"movement": source.accessor_args()},
        handlers=KERNELS / "movement.h",
    )


def steady_rate(
    microseconds: Callable[[int], float], size: int, tries: int = 3
) -> tuple[float, int]:
    """GB/s, and R, from the time that 4R repetitions of `size` bytes take beyond R of them."""
    repetitions = max(2, int(2000 / max(microseconds(1), 1)))
    extra = min(-microseconds(repetitions) + microseconds(4 * repetitions) for _ in range(tries))
    return round(size * 3 * repetitions / (1000 * extra), 2), repetitions


class Mover:
    """The program, loaded, with its tensors."""

    def __init__(
        self, session: km.Session, cores: int, tiles: int, block: int, seed: int = 1
    ) -> None:
        self.session, self.cores, self.tiles, self.block = session, cores, tiles, block
        self.copied_tiles = block + block // 2  # So that the last block is a short one.
        shape = (cores * max(tiles, self.copied_tiles), PAGE_BYTES // 2)
        random = np.random.default_rng(seed)
        self.data = np.empty(shape, np.uint16)
        for rows in np.array_split(self.data, cores):
            values = random.standard_normal(rows.shape, np.float32)
            values[values == 0] = 1  # The registers would turn -0 into +0.
            rows[:] = values.view(np.uint32) >> 16
        self.source = session.tensor(self.data, "uint16")
        self.output = session.empty((cores * self.copied_tiles, PAGE_BYTES // 2), "uint16")
        self.run = session.load(movement_program(self.source, block))

    def command(self, handler: str, tiles: int, pattern: km.Pattern, repetitions: int) -> float:
        words = [
            self.source.address,
            self.output.address,
            tiles,
            self.block,
            pattern.word,
            repetitions,
        ]
        event = self.run.wait(self.run.submit(handler, (0, self.cores), words), timeout=30.0)
        assert event.kind == "done"
        return event.microseconds

    def pages_wrong(self, pattern: km.Pattern) -> int:
        # Otherwise the last pattern's copy would pass for this one's.
        self.session.write(self.output, bytes(self.output.nbytes))
        self.command("copy", self.copied_tiles, pattern, 1)
        return sum(
            int((pages.view(np.uint16) != self.data[first : first + len(pages)]).any(axis=1).sum())
            for first, pages in self.session.read_chunks(self.output)
        )

    def read_rate(self, pattern: km.Pattern, tries: int = 3) -> tuple[float, int]:
        size = self.cores * self.tiles * PAGE_BYTES
        return steady_rate(
            lambda count: self.command("read", self.tiles, pattern, count), size, tries
        )


def pattern_of(letters: str) -> km.Pattern:
    try:
        return km.Pattern(letters)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "--pattern",
        nargs="+",
        type=pattern_of,
        default=[km.Pattern("AB")],
        help="which mover takes each block; A always runs first",
    )
    parser.add_argument("--cores", type=int, default=0, help="0 for the whole grid")
    parser.add_argument("--tiles", type=int, default=256, help="for each core")
    parser.add_argument("--block", type=int, default=16, help="tiles in a block")
    parser.add_argument("--check-only", action="store_true", help="check the copies, time nothing")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if not 0 <= options.cores <= 120 or min(options.tiles, options.block) < 1 or options.seed < 0:
        parser.error("--cores is 0 to 120, --tiles and --block are 1 or more, --seed is 0 or more")
    return options


def main() -> int:
    options = parse_options()
    rows: list[dict[str, Any]] = []
    with km.Session() as session:
        cores = options.cores or session.grid[0] * session.grid[1]
        try:
            mover = Mover(session, cores, options.tiles, options.block, options.seed)
        except km.L1BudgetError as error:
            sys.exit(f"--block {options.block} is too large: {error}")
        for pattern in dict.fromkeys([km.Pattern("A"), *options.pattern]):
            wrong = mover.pages_wrong(pattern)
            rate, repetitions = (None, None) if options.check_only else mover.read_rate(pattern)
            rows.append(
                {
                    "pattern": str(pattern),
                    "pages_wrong": wrong,
                    "rate_gbs": rate,
                    "repetitions": repetitions,
                }
            )
            timing = (
                "" if rate is None else f"{rate:6.1f} GB/s, {rate / rows[0]['rate_gbs']:.2f} x A, "
            )
            print(f"{pattern!s:>6}: {timing}" + (f"{wrong} pages wrong" if wrong else "copy exact"))
        mover.run.stop()
    exact = not any(row["pages_wrong"] for row in rows)
    print(
        json.dumps(
            {
                "cores": cores,
                "tiles": options.tiles,
                "block": options.block,
                "exact": exact,
                "patterns": rows,
            }
        )
    )
    return 0 if exact else 1


if __name__ == "__main__":
    sys.exit(main())
