# ruff: noqa: F811
import random
from pathlib import Path

import numpy as np
import pytest

import komorebi as km
from komorebi import layout
from sunfleck import _examples
from talk_support import seeds, session, warnings  # noqa: F401

KERNELS = Path(__file__).parent / "talk_kernels"
PLAIN, VALID_WHEN_SENT, SKIP_BLOCK, NO_RESERVE, NO_FINISH, SEND_ONE_LESS, TAKE_ONE_LESS = range(7)
ROW = (0, 0, 6, 1)


def args_of(nocs, group=(0, 120), rect=ROW, along="row", noc=0, buffer=(0, 0, 2, 1), **options):
    return layout.broadcast_args(
        nocs.grid,
        nocs.panels,
        layout.Group(*group),
        rect,
        along,
        noc,
        nocs.noc0,
        nocs.noc_xy,
        buffer,
        **options,
    )


@pytest.mark.parametrize("seed", seeds(8, 100))
def test_two_broadcasts_reach_any_rectangle_in_repeated_commands(session, seed):
    choose = random.Random(seed)
    x0, x1 = sorted(choose.choices(range(12), k=2))
    y0, y1 = sorted(choose.choices(range(10), k=2))
    first, last = choose.randint(0, 12 * y0 + x0), choose.randint(12 * y1 + x1, 119)
    group, window, pages = layout.Group(first, last + 1 - first), seed % 8 + 1, choose.randint(1, 3)
    counts = [0, window, *(choose.randint(1, 12) for _ in range(3))]
    choose.shuffle(counts)

    tiles = np.random.default_rng(seed).integers(-3, 4, (2, 12 * 12 * pages, 32, 32))
    rows, columns = (session.tensor(values, "bfloat16", "tile") for values in tiles)
    sums = [session.tensor(np.full((10, 12, 32, 32), 999), "bfloat16", "tile") for _ in counts]
    rect = x0, y0, x1 + 1 - x0, y1 + 1 - y0
    run = session.load(
        _examples.load("broadcast").spread_program(session.nocs(), rows, group, rect, window, pages)
    )
    for blocks, total in zip(counts, sums, strict=True):
        run.submit("spread", group, [rows.address, columns.address, total.address, blocks], True)
    run.stop()

    for blocks, total in zip(counts, sums, strict=True):
        by_row, by_column = (
            tiles[:, : 12 * blocks * pages].reshape(2, 12, blocks * pages, 32, 32).sum(axis=2)
        )
        expected = np.full((10, 12, 32, 32), 1000)  # 999, as bfloat16 has it.
        expected[y0 : y1 + 1, x0 : x1 + 1] = by_row[y0 : y1 + 1, None] + by_column[x0 : x1 + 1]
        np.testing.assert_array_equal(total.read(), expected)
    for state in run.state()[12 * y0 + x0]["broadcasts"]:
        assert (state["blocks"], state["done"], state["gave_up"]) == (
            sum(counts),
            len(counts),
            None,
        )


class Relay:
    """One broadcast of relay.cpp, on the mover of `mover` or else of `noc`."""

    def __init__(self, session, window=2, buffer_pages=None, mover=None, wait=2.0, **where):
        self.words = args_of(session.nocs(), buffer=(1, 0, window, min(window, 1)), **where)
        self.cores = [
            core for core, own in self.words.items() if own["rank"] != layout.BROADCAST_NONE
        ]
        self.group = where.get("group", (0, 120))
        self.notes = session.tensor(np.zeros((120, 4)), "uint32", shard_grid=session.grid)
        active = where.get("noc", 0) if mover is None else mover

        def args(core):
            own = list(self.words[core].values()) if core in self.words else [0] * 11
            return [*own, active == 0], [*own, active == 1], [window if core in self.cores else 0]

        kernels = {"movement": KERNELS / "relay.cpp", "compute": KERNELS / "relay_compute.cpp"}
        buffers = [km.Buffer(0, "uint32", 4096, buffer_pages or max(window, 1))]
        self.run = session.load(km.Program("relay", kernels, buffers, args), wait=wait)

    def submit(self, blocks, worded=0, option=PLAIN, keep_blocks=False, group=None):
        words = [blocks, self.notes.address, worded, option, keep_blocks]
        return self.run.submit(0, group or self.group, words, exclusive=True)

    def fail(self, *arguments, **options):
        with pytest.raises(km.CommandTimeout) as caught:
            self.run.wait(self.submit(*arguments, **options))
        return str(caught.value)


@pytest.mark.parametrize("window", [0, 1, 3, 8])
@pytest.mark.parametrize(("along", "noc"), [("row", 0), ("row", 1), ("column", 0), ("column", 1)])
def test_words_and_blocks_arrive_in_order_at_any_pace(session, window, along, noc):
    choose = random.Random(window)
    relay = Relay(session, window, rect=(6, 1, 4, 7), along=along, noc=noc)
    words = blocks = 0
    for sequence, count in enumerate([5, 0, 33, 1, 8], 1):
        worded = choose.getrandbits(32) if window else 2**32 - 1
        relay.submit(count, worded, choose.choice([PLAIN, VALID_WHEN_SENT]))
        for block in range(count):
            words = (3 * words + (worded >> block % 32 & 1) * 0x80000001 * (block + 1)) % 2**32
            blocks = (3 * blocks + sequence + block) % 2**32 if window else 0
    relay.run.stop()
    expected = np.zeros((120, 4), np.uint32)
    expected[relay.cores, :2] = words, blocks
    np.testing.assert_array_equal(relay.notes.read(), expected)


def test_a_command_for_another_group_names_both_and_moves_nothing(session):
    relay = Relay(session, group=(0, 6))
    text = relay.fail(4, group=(0, 5))
    assert "bad_broadcast" in text
    assert "made for group (0, 6), but the command is for group (0, 5)" in text
    assert not relay.notes.read().any()


@pytest.mark.parametrize("wait", [2.0, 0.001], ids=["at the deadline", "at the wait limit"])
def test_a_forgotten_done_says_who_waits_for_which_block(session, wait):
    relay = Relay(session, group=(0, 6), wait=wait)
    text = relay.fail(4, keep_blocks=True)
    assert "its compute to call broadcast_done on block 0 of broadcast 1" in text
    gave_up = relay.run.state()[0]["broadcasts"][1]["gave_up"]
    assert gave_up == {"where": "broadcast_free", "broadcast": 1, "block": 2, "sequence": 1}


@pytest.mark.parametrize(
    ("load", "option", "cause"),
    [
        (
            {"buffer_pages": 3},
            PLAIN,
            "buffer has 3 pages, but must have exactly window x pages = 2",
        ),
        ({"mover": 1}, PLAIN, "made for NoC 0, but it uses NoC 1"),
        ({"window": 0}, PLAIN, "block 0 of a broadcast of words was cast without one"),
        ({}, SKIP_BLOCK, "block 2 of its broadcast came when block 1 was due"),
        ({}, NO_RESERVE, "cast without a reserve"),
        ({}, SEND_ONE_LESS, "cores 1-5: reader waits for block 3 of broadcast 1 from core 0"),
        ({}, TAKE_ONE_LESS, "core 0: reader waits for core 1 to release block 3 of broadcast 1"),
        ({"noc": 1}, TAKE_ONE_LESS, "core 5: writer waits for core 4 to release block 3"),
    ],
)
def test_a_mistake_is_named(session, load, option, cause):
    assert cause in Relay(session, group=(0, 6), **load).fail(4, option=option)


def test_a_forgotten_finish_is_a_warning(session, warnings):
    relay = Relay(session, group=(0, 6))
    relay.run.wait(relay.submit(4, option=NO_FINISH))
    relay.run.abort()
    assert "broadcast-not-finished" in warnings[0]
    warnings.clear()


def test_the_words_are_those_of_the_kernels_struct(session):
    nocs = session.nocs()
    words = args_of(nocs, (12, 40), (7, 1, 2, 3), "column", 1, (1, 5, 4, 2))
    assert list(words) == list(range(12, 52))
    assert list(words[12]) == km.abi.struct_fields(km.abi.headers().device[-1], "BroadcastArgs")
    group = 12 + (40 << 16)
    assert list(words[12].values()) == [1, group, 0xFF, 0, 0, 0, 0, 1, 5, 4, 2]
    assert list(words[19].values()) == [
        1,
        group,
        2,
        2,
        43,
        nocs.words[31],
        nocs.words[19],
        1,
        5,
        4,
        2,
    ]
    assert km.abi.headers()["kBroadcastArgs"] == len(words[12])


def test_a_row_over_both_panels_is_refused_or_split(session):
    nocs, rect = session.nocs(), (4, 0, 3, 1)
    with pytest.raises(ValueError, match=r"split_panels=True.*SUNFLECK_KOMOREBI=0\.6"):
        args_of(nocs, rect=rect)
    words = args_of(nocs, rect=rect, split_panels=True)
    assert [(words[core]["rank"], words[core]["sender"]) for core in (4, 5, 6)] == [
        (0, 4),
        (1, 4),
        (0, 6),
    ]
    pair, lone = layout.broadcasts(nocs.grid, nocs.panels, rect, "row", 0)
    assert (pair.sender, lone.cores) == ((4, 0), ((6, 0),))
    assert layout.broadcast_rect(pair, nocs.noc0, nocs.noc_xy, 0) == (nocs.words[5],) * 2
    assert layout.broadcast_rect(lone, nocs.noc0, nocs.noc_xy, 0) is None
    with pytest.raises(ValueError, match="not next to each other"):
        layout.broadcast_rect(layout.Broadcast(((5, 0), (6, 0))), nocs.noc0, nocs.noc_xy, 0)
    with pytest.raises(ValueError, match="over 16 cores"):
        layout.broadcasts((1, 17), [(0, 0)], (0, 0, 1, 17), "column", 0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"buffer": (0, 0, 9, 1)}, "window"),
        ({"buffer": (0, 0, 0, 1)}, "window"),
        ({"buffer": (0, 0, 2, 0)}, "at least 1 page"),
        ({"buffer": (2, 0, 2, 1)}, "id 2"),
        ({"buffer": (0, 2, 1)}, "buffer is"),
        ({"rect": (0, 0, 0, 1)}, "empty"),
        ({"rect": (0, 9, 1, 2)}, "not inside the grid"),
        ({"rect": (-1, 0, 2, 1)}, "rect is"),
        ({"noc": 2}, "noc 2"),
        ({"along": "diagonal"}, "along"),
        ({"group": (0, 5)}, "outside the group"),
    ],
    ids=str,
)
def test_bad_arguments_are_refused(session, options, cause):
    with pytest.raises(ValueError, match=cause):
        args_of(session.nocs(), **options)
