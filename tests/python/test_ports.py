# ruff: noqa: F811
import random

import numpy as np
import pytest

import komorebi as km
from komorebi.formats import bf16_bits, bf16_values
from sunfleck import _examples
from support import program, role_file
from talk_support import seeds, session, warnings  # noqa: F401

reduce, ports = map(_examples.load, ("reduce", "ports"))


def packed(values):
    """As the packer rounds to bfloat16: a tie goes away from zero."""
    return ((values.view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)


def replay(parts, form):
    """The sum in the documented order. Partial sums travel as bfloat16."""
    if form == reduce.OWNER:
        return packed(sum(parts[1:], parts[0]))
    total, step = parts[0], 1
    while step < len(parts):
        total = total + replay(parts[step : 2 * step], form)
        step *= 2
    return packed(total)


@pytest.mark.parametrize("seed", seeds(3, 40))
def test_any_reduces_on_one_load_give_the_sum(session, seed):
    choose = random.Random(seed)
    # Sums of these are exact, so only a missing, doubled or stale part can change a total.
    tiles = np.random.default_rng(seed).integers(-2, 3, (4 * 120, 32, 32)).astype(np.float32)
    source = session.tensor(tiles, "bfloat16", "tile")
    totals = [session.empty(tiles.shape, "bfloat16", "tile") for _ in range(12)]
    run = session.load(reduce.sum_program(source, slots=119))
    cases = []
    for total in totals:
        count = choose.choice([1, 2, 3, 8, choose.randint(1, 120), 120])
        form, turns, everywhere = choose.randint(0, 1), choose.randint(0, 4), choose.random() < 0.5
        group = choose.randint(0, 120 - count), count
        words = [source.address, total.address, form, turns]
        run.submit("sum_everywhere" if everywhere else "sum", group, words, exclusive=True)
        cases.append((count, turns, everywhere))
    run.stop()
    for total, (count, turns, everywhere) in zip(totals, cases, strict=True):
        parts = tiles[: turns * count].reshape(turns, count, 32, 32)
        held = total.read()[: turns * count].reshape(parts.shape)[:, : count if everywhere else 1]
        assert (held == parts.sum(axis=1, keepdims=True)).all()
    assert all(port == {"count": 0, "want": 0} for state in run.state() for port in state["ports"])


@pytest.mark.parametrize("form", [reduce.OWNER, reduce.TREE])
def test_rounding_follows_the_schedule_and_not_the_arrivals(session, form):
    tiles = bf16_values(bf16_bits(np.random.default_rng(0).normal(size=(23, 32, 32))))
    source, total = (session.tensor(tiles, "bfloat16", "tile") for _ in range(2))
    run = session.load(reduce.sum_program(source, slots=119))
    assert (replay(tiles, form) != replay(tiles, 1 - form)).any()
    for first in 0, 7, 97:
        run.wait(run.submit("sum", (first, 23), [source.address, total.address, form, 1], True))
        np.testing.assert_array_equal(session.read_tiles_bf16(total, 0, 1)[0], replay(tiles, form))


def test_ports_rotate_any_group(session):
    tiles = np.random.default_rng(0).integers(0, 2**32, (120, 32, 32))
    source, rotated = (session.tensor(tiles, "uint32", "tile") for _ in range(2))
    run = session.load(ports.rotate_program(source))
    for first, count, steps in (0, 120, 61), (5, 1, 0), (110, 10, 0), (3, 17, 16), (0, 120, 1):
        run.wait(
            run.submit("rotate", (first, count), [source.address, rotated.address, steps], True)
        )
        found = session.read(rotated)[0][:count]
        np.testing.assert_array_equal(
            found, np.roll(session.read(source)[0][:count], steps, axis=0)
        )


def test_overlapping_commands_without_exclusive_are_a_warning(session, warnings):
    tiles = session.empty((8, 32, 32), "uint32", "tile")
    run = session.load(ports.rotate_program(tiles))
    words = [tiles.address, tiles.address, 0]
    run.wait([run.submit("rotate", group, words) for group in ((0, 8), (8, 8))])
    run.wait(run.submit("rotate", (0, 8), words))
    assert not warnings
    run.wait([run.submit("rotate", (0, 8), words) for _ in range(2)])
    assert "not-exclusive" in warnings[0] and "exclusive=True" in "".join(warnings)
    warnings.clear()


def test_too_few_slots_give_up(session):
    tiles = session.empty((8, 32, 32), "bfloat16", "tile")
    run = session.load(reduce.sum_program(tiles, slots=3))
    with pytest.raises(km.CommandTimeout, match="needs 7 slots, but the arrival has 3"):
        run.wait(run.submit("sum", (0, 8), [tiles.address, tiles.address, reduce.OWNER, 1], True))
    assert run.state()[0]["reader"]["code"] == "bad_item"


def scripted():
    """Core 0 waits for a0 parts on port a1; core 1 sends a2 pages to core a3, port a4, slot a5."""
    top = '#include "komorebi/device/movement/km_port.hpp"\nconstexpr km::Arrival kArrival{1, 2};'
    reader = """
        if (k.me() == 0) km::arrive(k, c, kArrival, c.a1, c.a0);
        else if (k.reserve(0, 2)) cb_push_back(0, 2);"""
    writer = "if (k.me() == 1) return km::emit(k, c, kArrival, 0, c.a2, c.a3, c.a4, c.a5);"
    buffers = [km.Buffer(index, "uint32", 64, 2) for index in (0, 1)]
    return program(
        role_file("reader", reader, top), "", role_file("writer", writer, top), buffers=buffers
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([1, 8, 1, 0, 0, 0], "port 8 does not exist"),
        ([1, 0, 1, 0, 8, 0], "port 8 does not exist"),
        ([1, 0, 1, 0, 0, 2], "slot 2 does not exist"),
        ([1, 0, 2, 0, 0, 0], "128 bytes does not fit a slot of 64"),
        ([1, 0, 1, 120, 0, 0], "core 120 does not exist"),
    ],
)
def test_a_bad_item_gives_up(session, words, cause):
    run = session.load(scripted())
    with pytest.raises(km.CommandTimeout, match=f"(?s)bad_item.*{cause}"):
        run.wait(run.submit(0, (0, 2), words, exclusive=True))


def test_a_port_that_waits_in_vain_keeps_what_it_wanted(session):
    run = session.load(scripted())
    with pytest.raises(
        km.CommandTimeout, match=r"the count of port 3 to reach 2 \(the word holds 1\)"
    ):
        run.wait(run.submit(0, (0, 2), [2, 3, 1, 0, 3, 1], exclusive=True))
    assert run.state()[0]["ports"][3] == {"count": 1, "want": 2}
    assert run.state()[0]["reader"]["where"] == "port"
