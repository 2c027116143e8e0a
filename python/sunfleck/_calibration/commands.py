"""Commands and one core: the times that Komorebi's author measured on a Blackhole p150a."""

from collections.abc import Iterator
from pathlib import Path

import komorebi as km
from sunfleck._calibration.row import Row

KERNELS = Path(__file__).parent / "kernels"
COUNT, COPY = 1, 2


def _load(session: km.Session, tiles: km.Tensor, pages: int = 1) -> km.Run:
    words = tiles.accessor_args()
    return session.load(
        km.Program(
            "commands",
            kernels=KERNELS / "commands",
            buffers=[km.Buffer(0, "uint32", 4096, pages)],
            compile_args={"reader": words, "writer": words},
        )
    )


def _time(run: km.Run, handler: int | str, cores: int, *words: int) -> float:
    return run.wait(run.submit(handler, (0, cores), words)).microseconds


def _empty_commands(session: km.Session, tiles: km.Tensor) -> Iterator[Row]:
    run = _load(session, tiles)
    for which, measured in (("first", 2.2), ("second", 1.6), ("third", 1.7)):
        yield Row("C1", f"empty command, the {which}", "us", measured, _time(run, 0, 1))
    short, long = (_time(run, COUNT, 1, bound) for bound in (1_000_000, 2_000_000))
    run.stop()
    for cores, measured in ((2, 1.35), (12, 1.36), (120, 1.36)):
        run = _load(session, tiles)
        run.submit_many(0, [0] * 1000, cores)  # A tenth as many, for the same steady rate.
        each = run.stop()["last"] / 50 / 1000
        yield Row("C2", f"many empty commands on {cores} cores, each", "us", measured, each)
    cycles = (long - short) * 1350 / 1_000_000
    yield Row("C3", "a turn of a volatile counting loop", "cycles", 8.0, cycles, fitted=False)


def _map(session: km.Session) -> Iterator[Row]:
    halves, total = (session.empty((32 * count, 32), "bfloat16", "tile") for count in (120, 60))
    run = session.load(
        km.Program(
            "add",
            kernels=KERNELS / "add",
            handlers=KERNELS / "add" / "map.h",
            buffers=[km.Buffer(index, "bfloat16", 2048, pages=2) for index in (0, 1, 16)],
            compile_args=dict.fromkeys(("reader", "writer"), halves.accessor_args()),
        )
    )
    for cores, measured in ((1, 38.5), (4, 11.3), (12, 5.6)):
        time = _time(run, "add", cores, halves.address, halves.address, total.address, 60, 60)
        yield Row("C4", f"add 60 tiles on a group of {cores}", "us", measured, time)
    run.stop()


def _copies(session: km.Session, tiles: km.Tensor) -> Iterator[Row]:
    copy = session.empty(tiles.shape, "uint32", "tile")
    for pages, measured in ((1, 54.6), (2, 32.8), (8, 32.8)):
        run = _load(session, tiles, pages)
        time = _time(run, COPY, 1, tiles.pages, tiles.address, copy.address)
        run.stop()
        yield Row("C5", f"copy 64 tiles through a buffer of {pages}", "us", measured, time)


def rows() -> Iterator[Row]:
    with km.Session() as session:
        tiles = session.empty((64 * 32, 32), "uint32", "tile")
        yield from _empty_commands(session, tiles)
        yield from _map(session)
        yield from _copies(session, tiles)
