"""Streams through both movers."""

import json

import numpy as np
import pytest

import komorebi as km
import support
from sunfleck import _examples
from sunfleck._calibration.movement import one_way_rate
from support import EXAMPLES, python, time_of

movement = _examples.load("movement")


def test_copies_are_exact_for_random_patterns_cores_and_blocks(session):
    random = np.random.default_rng(0)
    for _ in range(8):
        cores, block = int(random.integers(1, 121)), int(random.integers(1, 12))
        mover = movement.Mover(session, cores, 40, block)
        for _ in range(4):
            pattern = km.Pattern("".join(random.choice(["A", "B"], random.integers(1, 25))))
            assert mover.pages_wrong(pattern) == 0, (cores, block, pattern)
            mover.command("read", int(random.integers(0, 41)), pattern, int(random.integers(0, 3)))
        mover.run.stop()


def test_the_examples_check_fails_when_nothing_is_copied(session, monkeypatch):
    mover = movement.Mover(session, 2, 8, 4)
    assert mover.pages_wrong(km.Pattern("A")) == 0
    monkeypatch.setattr(mover, "command", lambda *arguments: 0.0)
    assert mover.pages_wrong(km.Pattern("B")) == 12


def test_the_example_prints_each_pattern_and_a_json_line():
    options = ["--pattern", "AAAB", "B", "--cores", 4, "--tiles", 48, "--block", 8]
    *lines, last = python(EXAMPLES / "movement" / "movement.py", *options).stdout.splitlines()
    report = json.loads(last)
    assert [row["pattern"] for row in report["patterns"]] == ["A", "AAAB", "B"]
    assert report["exact"] and len(lines) == 3 and "1.00 x A" in lines[0]


# A read stream that walks the input by a2..a9, and a write stream through the same pair.
WALKER = support.source_file("""
#include "komorebi/device/km_movement.hpp"
void kernel_main() {
    km::Movement movement;
    movement.run([&](const km_command_t& c) {
        const km::Tensor<0> input(c.a0), output(c.a1);
        const km::Pattern pattern = km::Pattern::of(c.a2);
        const km::Walk walk{1, 3, 2, c.a4, 10, 2, 3, c.a5, c.a3, 1, 1};
        const km::Stream read(km::kMoveRead, input, walk, 2, {0, 1}, pattern);
        const km::Stream write(km::kMoveWrite, output, 0, 6 * c.a3, c.a3, 1, {0, 1}, pattern);
        km::Moved moved;
        const bool reads = km::handler(c) == 1;
        const bool done = reads ? movement.move(moved, read, write) : movement.move(write);
        movement.result(moved.tiles);
        return done;
    });
}
""")


def walk(session, *commands):
    pages = session.tensor(np.repeat(np.c_[:20], 16, axis=1), "uint32")
    output = session.tensor(np.zeros((36, 16)), "uint32")
    program = km.Program(
        "walk",
        kernels={"movement": WALKER, "compute": support.role_file("compute")},
        buffers=[km.BufferPair(0, 1, "uint32", 64, (12, 6))],
        compile_args={"movement": pages.accessor_args()},
    )
    run = session.load(program)
    for handler, *words in commands:
        moved = support.result_of(run, handler, pages.address, output.address, *words)
    run.stop()
    return output.read()[:, 0].reshape(6, 6), moved


def test_a_walk_with_rows_a_short_last_block_and_repetitions(session):
    items, moved_by_b = walk(session, (1, km.Pattern("AB").word, 6, 2, 3))
    for block, item in enumerate(items):
        first = 1 + 2 * (block % 3)
        places = [(0, 0)] if block % 3 == 2 else [(0, 0), (0, 1), (1, 0), (1, 1)]
        assert [item[3 * r + c] for r, c in places] == [first + 10 * r + 3 * c for r, c in places]
    assert moved_by_b == (4 + 4 + 1) + 3 * 6


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        ([(1, 0x402, 6, 2, 3)], "pattern word 1026 is not valid"),
        ([(1, 0x202, 0, 2, 3)], "no pages"),
        ([(1, 0x202, 5, 2, 3)], "whole number of blocks of 5"),
        ([(1, 0x202, 6, 3, 3)], "rows overflow"),
        ([(1, 0x202, 6, 2, 3), (2, 0x202, 6, 2, 3)], "another direction"),
    ],
)
def test_each_misuse_gives_up_and_says_why(session, commands, cause):
    with pytest.raises(km.CommandTimeout, match=rf"(?s)gave up \(bad_item\) in data.*{cause}"):
        walk(session, *commands)


def test_a_stream_that_cannot_progress_gives_up_at_the_stop(session):
    with pytest.raises(km.CommandTimeout, match=r"reader gave up \(stop\) in data"):
        walk(session, (2, 0x1, 6, 2, 3))


def test_noc_1_reads_more_slowly_only_where_its_routes_meet(session):
    def b_beside_a(cores):
        mover = movement.Mover(session, cores, 256, 16)
        a, b = (mover.command("read", 256, km.Pattern(letter), 2) for letter in "AB")
        mover.run.stop()
        return a / b

    assert b_beside_a(1) == pytest.approx(1, abs=0.05)
    assert b_beside_a(120) < 0.7


def test_a_second_writer_on_a_route_does_not_lower_the_total(session):
    one, two = (one_way_rate(session, "write", cores, "A", 32) for cores in (1, 2))
    assert one < two < 64 * 1.35


MIXED = """
    const TensorAccessor pages(TensorAccessorArgs<0>(), c.a0);
    const uint32_t began = km::wall();
    const uint32_t pause = k.me() % 3 == 0 ? 0 : 40 * (k.me() % 7), burst = k.me() % 2 == 0 ? 8 : 1;
    for (uint32_t turn = 0; turn < 300; ++turn) {
        for (volatile uint32_t idle = 0; idle < pause; idle = idle + 1) {}
        for (uint32_t page = 0; page < burst; ++page) {
            const uint32_t number = (k.me() + turn * burst + page) % 64;
            noc_async_read_page(number, pages, get_write_ptr(0) + 2048 * page);
        }
        noc_async_read_barrier();
        noc_async_write(get_write_ptr(0), k.core_noc((k.me() + 1) % 120, get_write_ptr(1)), 256);
        noc_async_write_barrier();
    }
    *km::l1(c.a1) = km::wall() - began;
"""


def core_times(**settings):
    with km.Session(**settings) as session:
        pages = session.empty((64, 512), "uint32")
        times = session.empty((120, 1), "uint32", shard_grid=session.grid)
        buffers = [km.Buffer(index, "uint32", 2048, 8) for index in (0, 1)]
        run = session.load(
            support.program(MIXED, buffers=buffers, compile_args={"reader": pages.accessor_args()})
        )
        time_of(run, 1, pages.address, times.address, group=None)
        run.stop()
        return times.read()[:, 0]


def test_contended_times_depend_neither_on_the_workers_nor_much_on_the_horizon():
    times = core_times(threads=1)
    assert times.max() > 1.3 * times.min()
    for threads in (2, 7):
        np.testing.assert_array_equal(core_times(threads=threads), times)
    np.testing.assert_allclose(times, core_times(horizon=1), rtol=0.02)
