"""Cores talking to cores: the times that Komorebi's author measured on a Blackhole p150a."""

from collections.abc import Iterator

import komorebi as km
from sunfleck import _examples
from sunfleck._calibration.row import Row

TOLERANCE = 0.15


def _time(run: km.Run, handler: str, cores: int, *words: int) -> float:
    return run.wait(run.submit(handler, (0, cores), words, exclusive=True)).microseconds


def _reduce(session: km.Session) -> Iterator[Row]:
    example = _examples.load("reduce")
    source, total = (session.empty((8, 32, 32), "bfloat16", "tile") for _ in range(2))
    run = session.load(example.sum_program(source, slots=7))
    time = _time(run, "sum", 8, source.address, total.address, example.OWNER, 1)
    run.stop()
    yield Row("T1", "owner reduce of a tile on 8 cores", "us", 5.1, time, TOLERANCE)


def _broadcasts(session: km.Session) -> Iterator[Row]:
    rows, columns, sums = (
        session.empty((12 * 64 * 12, 32, 32), "bfloat16", "tile") for _ in range(3)
    )
    for pages, measured in ((1, 71.4), (12, 250.8)):
        shape = km.layout.Group(0, 108), (0, 0, 12, 9), 4, pages
        run = session.load(_examples.load("broadcast").spread_program(session.nocs(), sums, *shape))
        time = _time(run, "spread", 108, rows.address, columns.address, sums.address, 64)
        run.stop()
        workload = f"row and column broadcasts, 64 blocks of {pages}"
        yield Row("T2", workload, "us", measured, time, TOLERANCE)


def _messages(session: km.Session) -> Iterator[Row]:
    tallies = session.empty((120, 4), "uint32", shard_grid=session.grid)
    run = session.load(_examples.load("messages").walk_program())
    hop = _time(run, "ring", 14, 1, 1200, tallies.address) / 1200
    yield Row("T3", "one message round 12 ranks, each hop", "us", 1.98, hop, TOLERANCE)
    for messages, forwards, measured in ((100, 10, 172.0), (10_000, 100, 11_800.0)):
        time = _time(run, "walk", 120, messages, forwards, tallies.address)
        workload = f"{messages:,} messages forwarded {forwards} times"
        yield Row("T4", workload, "us", measured, time, TOLERANCE)
    run.stop()


def rows() -> Iterator[Row]:
    with km.Session() as session:
        yield from _reduce(session)
        yield from _broadcasts(session)
        yield from _messages(session)
