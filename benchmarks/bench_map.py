"""A map over 32,768 tiles against a plain loop, and a whole small script against importing NumPy.

python benchmarks/bench_map.py [--script PATH]
python benchmarks/bench_map.py --tt-lang-sim    against that simulator, which it installs (6 GB)
"""

import argparse
import ctypes
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from harness import best_seconds, install_peer, native_library, peak_megabytes, report

import komorebi as km
from sunfleck import _examples

HERE = Path(__file__).parent
TILES = 32_768


class Map:
    """The map of examples/map, loaded on 120 cores."""

    def __init__(
        self,
        threads: int,
        tiles: int = TILES,
        timing: str = "card",
        rules: dict[str, str] | None = None,
    ) -> None:
        self.session = km.Session(
            threads=threads, numerics="card", timing=timing, rules=rules or {}
        )
        self.tensors = [self.session.empty((32 * tiles, 32), "bfloat16", "tile") for _ in range(3)]
        self.pages = km.formats.bf16_bits(np.random.default_rng(0).standard_normal((3, 1024, 1024)))
        for tensor, pages in zip(self.tensors, self.pages, strict=True):
            for first in range(0, tiles, len(pages)):
                self.session.write(tensor, pages, first)
        self.run = self.session.load(_examples.load("map").add_program(self.tensors[0]))

    def __call__(self, cores: int = 120) -> None:
        words = [*(tensor.address for tensor in self.tensors), self.tensors[0].pages]
        self.run.wait(self.run.submit("add", (0, cores), words))

    def check(self) -> None:
        a, b, _ = km.formats.bf16_values(self.pages)
        last = self.session.read(self.tensors[2], first=self.tensors[2].pages - len(a))[0]
        np.testing.assert_allclose(km.formats.bf16_values(last.view(np.uint16)), a + b, atol=0.07)


def plain_loop(pages: np.ndarray, threads: int) -> Callable[[], object]:
    add = native_library(HERE / "plain_loops.cpp").add_bfloat16
    arrays = [np.tile(values, (TILES // len(values), 1)) for values in pages]
    pointers = [array.ctypes.data_as(ctypes.c_void_p) for array in arrays]
    return lambda: add(*pointers, ctypes.c_size_t(arrays[0].size), threads)


def large_map() -> None:
    one, two = Map(1), Map(2)
    loops = plain_loop(one.pages, 1), plain_loop(one.pages, 2)
    ours_1, ours_2, loop_1, loop_2 = best_seconds(one, two, *loops, rounds=15)
    one.check()
    two.check()
    for threads, ours, loop in ((1, ours_1, loop_1), (2, ours_2, loop_2)):
        detail = f"{1e3 * ours:.1f} ms against {1e3 * loop:.1f}"
        report(
            f"map of {TILES:,} tiles, {threads} thread(s): time against a plain loop",
            ours / loop,
            at_most=5,
            detail=detail,
        )
    report("the same: 2 workers against 1", ours_1 / ours_2, at_least=1.7)
    for threads, work in ((1, one), (2, two)):
        all_cores, one_core = best_seconds(work, partial(work, cores=1), rounds=15)
        report(
            f"the same on 120 cores, {threads} thread(s): time against 1 core",
            all_cores / one_core,
            at_most=1.3,
        )
    timed, lockstep, untimed = best_seconds(one, Map(1, timing="lockstep"), Map(1, timing="off"))
    report("the same: time against the lockstep", timed / lockstep, at_most=1)
    report("the same with timing off: time against timed", untimed / timed, at_most=1)
    tenfold, single = best_seconds(Map(2, 10 * TILES), two, rounds=3)
    report("ten times the tiles: time", tenfold / single, at_most=11)


def against_tt_lang_sim() -> None:
    peer = install_peer("tt-lang-sim==1.1.6")
    command = [sys.executable, peer / "bin/tt-lang-sim", HERE / "map_in_tt_lang.py", "--grid=12,10"]
    for threads in (1, 2):
        ours = Map(threads)
        (before,) = best_seconds(ours)
        settings = {"PYTHONPATH": str(peer), "OMP_NUM_THREADS": str(threads), "TILES": str(TILES)}
        theirs = float(subprocess.check_output(command, env=os.environ | settings).split()[-1])
        seconds = min(before, *best_seconds(ours))
        report(
            f"the map in tt-lang-sim, {threads} thread(s): time against ours",
            theirs / seconds,
            at_least=200,
            detail=f"{theirs:.1f} s against {1e3 * seconds:.1f} ms",
        )


def whole_script(script: Path) -> None:
    def python(*arguments: str | Path, **settings: str) -> None:
        command = [sys.executable, *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | settings)

    def uncached() -> None:
        with tempfile.TemporaryDirectory() as cache:
            python(script, SUNFLECK_CACHE=cache)

    python(script)
    numpy, warm, cold = best_seconds(
        lambda: python("-c", "import numpy"), lambda: python(script), uncached, rounds=5
    )
    for state, seconds, target in (("cached", warm, 4), ("not cached", cold, 30)):
        detail = f"{seconds:.2f} s against {numpy:.2f}"
        report(
            f"{script.name}, kernels {state}: time against importing NumPy",
            seconds / numpy,
            at_most=target,
            detail=detail,
        )
    report(f"{script.name}: peak memory", peak_megabytes(script), at_most=200, unit=" MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--script", type=Path, default=HERE.parent / "examples/map/map.py")
    parser.add_argument("--once", type=int, metavar="TILES", help="only run one map of this size")
    parser.add_argument("--tt-lang-sim", action="store_true")
    options = parser.parse_args()
    if options.tt_lang_sim:
        against_tt_lang_sim()
        return
    if options.once:
        Map(2, options.once)()
        return
    large_map()
    whole_script(options.script)
    for tiles in (TILES, 10 * TILES):
        beyond = peak_megabytes(__file__, "--once", str(tiles)) - 3 * tiles * 2048 / 1e6
        report(
            f"map of {tiles:,} tiles: peak memory beyond its tensors",
            beyond,
            at_most=250,
            unit=" MB",
        )


if __name__ == "__main__":
    main()
