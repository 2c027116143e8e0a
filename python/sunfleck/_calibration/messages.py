"""Routed messages: the times that Komorebi's author measured on a Blackhole p150a."""

import os
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import komorebi as km
import sunfleck
from sunfleck._calibration.row import Row
from sunfleck._calibration.talk import time_alone

KERNELS = Path(__file__).parent / "kernels"
RANKS = 118
STOCK = {
    role: Path(f"komorebi_native/kernels/messages_{role}.cpp") for role in ("reader", "writer")
}
TIMED = {"movement": KERNELS / "messages" / "movement.cpp"}

# In the order of the kernels' sums: the cycles with spread traffic, and round the ring.
PARTS = {
    "waiting in the bin": (815, 5360),
    "the reservation": (394, 394),
    "the write to the queue": (423, 456),
    "the commit": (329, 337),
    "the tail's read": (330, 403),
    "the messages' read": (592, 875),
    "compute, a message": (629 / 1.4, 386),
}
# Nothing that is published explains what these lack: see docs/timing.md.
TOO_SHORT = {
    ("spread", "waiting in the bin"),
    ("ring", "waiting in the bin"),
    ("ring", "the commit"),
    ("ring", "the tail's read"),
}


def _load(session: km.Session, release: str, movers: dict[str, Path], **options: int) -> km.Run:
    kernels = {"compute": KERNELS / "messages" / "compute.cpp", **movers}
    with mock.patch.dict(os.environ, SUNFLECK_KOMOREBI=release):
        program = km.Program("messages", kernels, handlers=KERNELS / "messages" / "messages.h")
        return session.load(
            program.dynamic("walk", "ring", max_live=16384, queue_messages=16384, **options)
        )


def _totals(session: km.Session, tallies: km.Tensor) -> Iterator[Row]:
    run = _load(session, "0.1", STOCK)
    hop = time_alone(run, "ring", 14, 1, 1200, tallies.address) / 1200
    yield Row("T3", "one message round 12 ranks, each hop", "us", 1.98, hop)
    for name, messages, forwards, measured in (
        ("T4", 100, 10, 172.0),
        ("T4", 10_000, 100, 11_800.0),
        ("T5", 1000, 100, 3430.0),
    ):
        time = time_alone(run, "walk", 120, messages, forwards, tallies.address)
        workload = f"{messages:,} messages forwarded {forwards} times"
        yield Row(name, workload, "us", measured, time)
    run.stop()


def _parts(session: km.Session, tallies: km.Tensor) -> Iterator[Row]:
    """These are of a later build, in which bins did not leave for their age.

    How its messages came to travel together is not published, so here they set out in parties of
    the published size.
    """
    for column, (handler, traffic, size) in enumerate(
        (("walk", "spread", 1.4), ("ring", "ring", 22.6))
    ):
        sums = session.empty((120, 2 * len(PARTS)), "uint32", shard_grid=session.grid)
        run = _load(session, "0.6", TIMED, flush_age=0)
        time_alone(
            run, handler, 120, RANKS, 100, tallies.address, sums.address, round(RANKS / size)
        )
        run.stop()
        totals = sums.read()[:RANKS].astype(float).sum(axis=0).reshape(-1, 2)
        for (part, measured), (cycles, count) in zip(PARTS.items(), totals, strict=True):
            workload = f"{traffic} traffic: {part}"
            tolerance = 0.2 if (traffic, part) in TOO_SHORT else 0.1
            yield Row(
                "H", workload, "cycles", measured[column], cycles / count, tolerance, fitted=False
            )


def _reservations(session: km.Session) -> Iterator[Row]:
    turns, place = 200, session.nocs().noc_xy
    for counters, measured in ((1, 126), (2, 229)):
        places = [place[11 - index, 9] for index in range(counters)]
        words = [[turns, *places[core % counters]] for core in range(120)]
        words[RANKS:] = [[0, *places[0]]] * 2
        reader = sunfleck.Kernel(KERNELS / "reservations.cpp", args=words.__getitem__)
        launched = sunfleck.launch(
            session, reader=reader, cores=range(120), buffers=[km.Buffer(0, "uint32", 32, 1)]
        )
        rate = RANKS * turns / launched.microseconds
        yield Row("H", f"reservations at {counters} of the counter cores", "M/s", measured, rate)


def rows() -> Iterator[Row]:
    with km.Session() as session:
        tallies = session.empty((120, 4), "uint32", shard_grid=session.grid)
        yield from _totals(session, tallies)
        yield from _parts(session, tallies)
        yield from _reservations(session)
