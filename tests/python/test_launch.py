"""Plain tt-metal kernels, and through them the data-movement API."""

from pathlib import Path

import numpy as np
import pytest

import komorebi as km
import sunfleck
import support

KERNEL = Path(__file__).parent / "dataflow_kernels" / "transfers.cpp"
SPELLINGS, MULTICAST, SKIPPED_BARRIER, SAME_PAGE, SHARDED, LONG, HANG = range(7)
PAGES = np.random.default_rng(0).integers(100, 1 << 32, (8, 32), np.uint32)


def launch(session, case, values=PAGES, cores=(0,), shard_grid=None, **options):
    source = session.tensor(values, "uint32", shard_grid=shard_grid)
    output = session.tensor(np.zeros_like(values), "uint32")
    shards = session.empty((6, 32), "uint32", shard_grid=(6, 1))
    kernel = sunfleck.Kernel(
        KERNEL,
        compile_args=[2, 128, *shards.accessor_args()],
        args={
            core: [case, source.address, output.address, rank] for rank, core in enumerate(cores)
        },
        named_compile_args={"mark": 77, 'a "name"\\': 0},
    )
    buffers = [km.Buffer(0, "uint32", 4096, 10)]
    report = sunfleck.launch(session, reader=kernel, cores=cores, buffers=buffers, **options)
    assert report.microseconds == pytest.approx(report.cycles / 1350)
    return output.read()


def test_every_spelling_of_a_read_and_a_write(session):
    np.testing.assert_array_equal(launch(session, SPELLINGS)[:5], PAGES[:5])


def test_a_multicast_across_the_panels_with_semaphores(session):
    cores = [(x, y) for y in (1, 2) for x in (5, 6, 7)]
    output = launch(session, MULTICAST, cores=cores, semaphores=[10, 0], common_args=[15])
    np.testing.assert_array_equal(output[:6], [PAGES[0]] * 6)


def test_a_kernel_that_skips_a_barrier_sees_stale_data(session):
    assert launch(session, SKIPPED_BARRIER)[:2, 0].tolist() == [7, PAGES[0, 0]]


@pytest.mark.parametrize("threads", [1, 7])
def test_writes_to_one_page_apply_in_time_order(threads):
    with km.Session(threads=threads) as session:
        assert launch(session, SAME_PAGE, cores=range(119, -1, -1))[0, 0] == 0


def test_sharded_accessors_and_an_inline_write_that_drops_its_mask(session):
    output = launch(session, SHARDED, PAGES[:6], range(6), shard_grid=(6, 1))
    expected = np.roll(PAGES[:6], -1, axis=0)
    expected[:, 0] = 1
    expected[:, 1] = 0xAABBCCDD
    np.testing.assert_array_equal(output, expected)


def test_a_transfer_of_several_packets(session):
    values = np.arange(10_000).reshape(1, -1)
    np.testing.assert_array_equal(launch(session, LONG, values), values)


def test_a_hang_is_explained_and_the_buffers_can_be_read_afterwards(session):
    wait = r"cores 0, 5: reader waits for a semaphore to equal 9 \(the word holds 3\)"
    line = support.line_of(KERNEL, "// hangs")
    with pytest.raises(km.KernelFailed, match=f"{wait}, at .*{line}; last waypoint SEMA"):
        launch(session, HANG, cores=[0, 5], semaphores=[3])
    contents = session.read_buffer(5, 0)
    assert (contents.front, contents.filled, contents.tiles[0, 0, 0]) == (0, 1, 77)


@pytest.mark.parametrize("cores", [[], [0, 0], [120], [(12, 0)]])
def test_bad_cores_are_refused(session, cores):
    with pytest.raises(ValueError, match="core"):
        launch(session, SPELLINGS, cores=cores)


def test_the_object_api(checked_session):
    pages = checked_session.tensor(PAGES, "uint32")
    kernel = sunfleck.Kernel(
        KERNEL.with_name("objects.cpp"),
        compile_args=pages.accessor_args(),
        args={core: [core, pages.address] for core in (0, 1)},
    )
    buffers = [km.Buffer(0, "uint32", 128, 3)]
    sunfleck.launch(checked_session, reader=kernel, cores=[0, 1], buffers=buffers, semaphores=[0])
    assert pages.read()[0].tolist() == [3 * 128, *PAGES[5, 17:], *PAGES[3, :16]]
