"""Small Blackhole programs with a parameter for each remedy."""

from pathlib import Path

import numpy as np

import komorebi as km
import sunfleck
from support import program

KERNELS = Path(__file__).with_name("what_if_kernels")
PAGE = 2048


def squares(
    session,
    *,
    tiles=256,
    read_batch=16,
    write_batch=16,
    block=1,
    products=1,
    pages=(32, 32),
    fidelity="LoFi",
    ballast=1,
    check=None,
):
    """A reader, compute and a writer on one core, with `ballast` idle pages.

    `check` gets the result.
    """
    values = np.random.default_rng(1).uniform(1, 2, (tiles, PAGE // 2)).astype(np.float32)
    source = session.tensor((values.view(np.uint32) >> 16).astype(np.uint16), "uint16")
    target = session.empty((tiles, PAGE // 2), "uint16")
    layout = source.accessor_args()
    report = sunfleck.launch(
        session,
        reader=sunfleck.Kernel(
            KERNELS / "reader.cpp", layout, [source.address, 0, 1, tiles, read_batch]
        ),
        compute=sunfleck.Kernel(KERNELS / "compute.cpp", args=[tiles, block, products]),
        writer=sunfleck.Kernel(
            KERNELS / "writer.cpp", layout, [target.address, 0, tiles, write_batch, 16]
        ),
        buffers=[
            km.Buffer(0, "bfloat16", PAGE, pages[0]),
            km.Buffer(16, "bfloat16", PAGE, pages[1]),
            km.Buffer(1, "bfloat16", PAGE, ballast),
        ],
        compute_config={"math_fidelity": fidelity},
    )
    if check is not None:
        check(session.read(target)[0])
    return report.microseconds


def copies(session, counts, *, batch=1, page=PAGE):
    """Each core copies its count of pages, with a barrier for each, or for each batch."""
    source, target = (session.empty((sum(counts), page // 2), "uint16") for _ in range(2))
    layout, defines = source.accessor_args(), {"PAGE": str(page)}

    def share(core):
        return [sum(counts[:core]), counts[core], min(batch, counts[core])]

    def reader_args(core):
        first, *rest = share(core)
        return [source.address, first, 1, *rest]

    return sunfleck.launch(
        session,
        reader=sunfleck.Kernel(KERNELS / "reader.cpp", layout, reader_args, defines=defines),
        writer=sunfleck.Kernel(
            KERNELS / "writer.cpp",
            layout,
            lambda core: [target.address, *share(core), 0],
            defines=defines,
        ),
        cores=range(len(counts)),
        buffers=[km.Buffer(0, "uint16", page, 2 * batch)],
    ).microseconds


def one_way(session, *, cores, noc, writes=False, step=1, pages=64):
    """With a step of 8 every page is in bank 0. With 1, each core starts at another bank."""
    tensor = session.empty((cores * (pages + 1) * step, PAGE // 2), "uint16")
    kernel = sunfleck.Kernel(
        KERNELS / "one_way.cpp",
        tensor.accessor_args(),
        lambda core: [tensor.address, core * (pages + 1) * step, step, pages, int(writes)],
        noc=noc,
    )
    buffers = [km.Buffer(0, "bfloat16", PAGE, 16)]
    return sunfleck.launch(session, reader=kernel, cores=range(cores), buffers=buffers).microseconds


def habits(session, way, number=0, *, pages=2):
    """A copy whose reader has one of the ways of habits.cpp."""
    values = np.random.default_rng(3).integers(0, 2**16, (64, PAGE // 2), np.uint16)
    source, target = session.tensor(values, "uint16"), session.empty(values.shape, "uint16")
    layout = source.accessor_args()
    ways = ["counts", "knows the size", "follows links", "writes back"]
    return sunfleck.launch(
        session,
        reader=sunfleck.Kernel(
            KERNELS / "habits.cpp", layout, [source.address, 64, ways.index(way), number]
        ),
        writer=sunfleck.Kernel(KERNELS / "writer.cpp", layout, [target.address, 0, 64, 1, 0]),
        buffers=[km.Buffer(0, "uint16", PAGE, pages)],
    ).microseconds


READER = """
    const TensorAccessor tensor(TensorAccessorArgs<0>(), c.a0);
    const uint32_t pages = c.a2, batch = c.a3;
    if (batch == 0) {
        for (const uint64_t end = km::wall64() + 20'000; km::wall64() < end;) {
            noc_async_read_page(0, tensor, get_write_ptr(0));
            noc_async_read_barrier();
        }
    }
    for (uint32_t page = 0; page < pages; page += batch) {
        if (!k.reserve(0, batch)) return;
        const uint32_t local = get_write_ptr(0);
        for (uint32_t i = 0; i < batch; ++i) {
            noc_async_read_page(page + i, tensor, local + i * 4096);
        }
        noc_async_read_barrier();
        cb_push_back(0, batch);
    }
"""
WRITER = """
    const TensorAccessor tensor(TensorAccessorArgs<0>(), c.a1);
    const uint32_t pages = c.a2;
    for (uint32_t page = 0; page < pages; page += 16) {
        if (!k.wait_front(0, 16)) return false;
        const uint32_t local = get_read_ptr(0);
        for (uint32_t i = 0; i < 16; ++i) noc_async_write_page(page + i, tensor, local + i * 4096);
        noc_async_write_barrier();
        cb_pop_front(0, 16);
    }
"""


def komorebi_copy(session, *, batch):
    """Two commands of a Komorebi program. With a batch of 0 they read until the clock says stop."""
    values = np.random.default_rng(2).integers(0, 2**32, (256, 1024), np.uint32)
    source, target = session.tensor(values, "uint32"), session.empty(values.shape, "uint32")
    layout = source.accessor_args()
    copy = program(
        reader=READER,
        writer=WRITER,
        buffers=[km.Buffer(0, "uint32", 4096, 32)],
        compile_args={"reader": layout, "writer": layout},
    )
    run = session.load(copy)
    for _ in range(2):
        words = [source.address, target.address, len(values) if batch else 0, batch]
        run.wait(run.submit(1, (0, 1), words))
    run.stop()
    assert batch == 0 or session.read(target)[0].tobytes() == values.tobytes()
