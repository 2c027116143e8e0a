"""Two cards: the times that Komorebi's author measured over four Ethernet links."""

from collections.abc import Iterator
from pathlib import Path

import komorebi as km
from sunfleck._calibration.row import Row

KERNELS = Path(__file__).parent / "kernels"
PACKET_BYTES = 4352


def _commands(session: km.Session) -> Iterator[Row]:
    count = 400
    for which, ranks, measured in (
        ("one card", session.ranks // 2, 1.195),
        ("both cards", session.ranks, 2.41),
    ):
        run = session.load(km.Program("empty", KERNELS / "empty"))
        run.submit_many(0, [0] * count, ranks)
        run.drain()
        each = run.stop()[0]["last"] / 50 / count  # type: ignore[index]
        yield Row("L1", f"empty commands for {which}, each", "us", measured, each)


def _hop(session: km.Session) -> Row:
    # Each card's part of the group is a rank and its counter.
    stock = {role: f"/komorebi_native/kernels/messages_{role}.cpp" for role in ("reader", "writer")}
    program = km.Program("hops", stock | {"compute": KERNELS / "links" / "compute.cpp"})
    run = session.load(program.dynamic(1, counters=1))
    group = session.ranks // 2 - 2, 4
    short, long = (
        run.wait(run.submit(1, group, [hops], exclusive=True)).microseconds for hops in (100, 300)
    )
    run.stop()
    return Row("L2", "a message crosses a link, each hop", "us", 4.7, (long - short) / 200)


def _rate(session: km.Session, links: int, measured: float) -> Row:
    kernels = {role: KERNELS / "empty" / f"{role}.cpp" for role in ("compute", "writer")}
    buffers = [km.Buffer(0, "uint32", PACKET_BYTES, 2)]
    run = session.load(
        km.Program("rate", kernels | {"reader": KERNELS / "links" / "reader.cpp"}, buffers)
    )
    packets = 4096
    time = run.wait(run.submit(1, (0, links), [packets, session.ranks // 2])).microseconds
    run.stop()
    rate = links * packets * PACKET_BYTES / time / 1000
    return Row("L3", f"writes over {links} of the links", "GB/s", measured, rate)


def rows() -> Iterator[Row]:
    with km.Session(cards=[0, 1], pll_mhz=1350) as session:
        yield from _commands(session)
        yield _hop(session)
        yield _rate(session, 4, 107.0)
    with km.Session(cards=[0, 1], links=1) as session:
        yield _rate(session, 1, (26.76 + 28.87) / 2)
