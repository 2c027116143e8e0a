"""Cores talking to cores: the times that Komorebi's author measured on a Blackhole p150a."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import komorebi as km
from sunfleck._calibration.row import Row

KERNELS = Path(__file__).parent / "kernels"


def time_alone(run: km.Run, handler: str, cores: int, *words: int) -> float:
    return run.wait(run.submit(handler, (0, cores), words, exclusive=True)).microseconds


def _summing_program(
    name: str,
    header: str,
    like: km.Tensor,
    pages: dict[int, int],
    args: Callable[[int], Sequence[list[int]]],
) -> km.Program:
    """One that adds tiles in float32. `pages` has the size of each buffer."""
    return km.Program(
        name,
        kernels=KERNELS / name,
        handlers=KERNELS / name / header,
        buffers=[km.Buffer(index, like.dtype, like.page_bytes, pages[index]) for index in pages],
        args=args,
        compile_args=dict.fromkeys(("reader", "writer"), like.accessor_args()),
        compute={"math_fidelity": "HiFi4", "fp32_dest_acc_en": True},
    )


def _reduce(session: km.Session) -> Iterator[Row]:
    slots, owner = 7, km.abi.headers()["kReduceOwner"]
    source, total = (session.empty((8, 32, 32), "bfloat16", "tile") for _ in range(2))
    pages = {0: 1, 1: slots, 16: 1, 17: 1}
    run = session.load(
        _summing_program("reduce", "reduce.h", source, pages, lambda _: [[slots]] * 3)
    )
    time = time_alone(run, "sum", 8, source.address, total.address, owner, 1)
    run.stop()
    yield Row("T1", "owner reduce of a tile on 8 cores", "us", 5.1, time)


def _broadcast_program(nocs: km.layout.Nocs, like: km.Tensor, pages: int) -> km.Program:
    """The first 9 rows of cores. Rows go on the reader's NoC, and columns on the writer's."""
    window, group, area = 4, km.layout.Group(0, 108), (0, 0, 12, 9)
    movers = [
        km.layout.broadcast_args(
            nocs.grid, nocs.panels, group, area, along, noc, nocs.noc0, nocs.noc_xy,
            (noc, noc, window, pages), split_panels=True,
        )
        for noc, along in enumerate(("row", "column"))
    ]  # fmt: skip

    def args(core: int) -> list[list[int]]:
        if core not in movers[0]:
            return [[], [], [0, 0, 0]]
        return [*(list(mover[core].values()) for mover in movers), [1, window, pages]]

    sizes = {0: window * pages, 1: window * pages, 16: 1}
    return _summing_program("broadcasts", "broadcast.h", like, sizes, args)


def _broadcasts(session: km.Session) -> Iterator[Row]:
    rows, columns, sums = (
        session.empty((12 * 64 * 12, 32, 32), "bfloat16", "tile") for _ in range(3)
    )
    for pages, measured in ((1, 71.4), (12, 250.8)):
        run = session.load(_broadcast_program(session.nocs(), sums, pages))
        time = time_alone(run, "spread", 108, rows.address, columns.address, sums.address, 64)
        run.stop()
        workload = f"row and column broadcasts, 64 blocks of {pages}"
        yield Row("T2", workload, "us", measured, time)


def rows() -> Iterator[Row]:
    with km.Session() as session:
        yield from _reduce(session)
        yield from _broadcasts(session)
