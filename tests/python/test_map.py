"""The whole path, from a script to DRAM and back, on the map example."""

import numpy as np
import pytest

import komorebi as km
from sunfleck import _examples
from support import EXAMPLES, python

add_program = _examples.load("map").add_program


def run_maps(cases, values, **settings):
    """The raw output and the ticks of each (tiles, first core, core count), all sent at once."""
    with km.Session(**settings) as session:
        left, right = (session.tensor(part, "bfloat16", "tile") for part in values)
        outputs = [session.tensor(np.zeros_like(values[0]), "bfloat16", "tile") for _ in cases]
        run = session.load(add_program(left))
        events = run.wait(
            run_submit(run, left, right, output, *case)
            for output, case in zip(outputs, cases, strict=True)
        )
        run.stop()
        return [output.read() for output in outputs], [event.ticks for event in events]


def run_submit(run, left, right, output, tiles, first, count):
    return run.submit("add", (first, count), [left.address, right.address, output.address, tiles])


def random_cases(seed, most_tiles):
    random = np.random.default_rng(seed)
    firsts = random.integers(0, 120, 12)
    cases = [(random.integers(0, most_tiles), f, random.integers(1, 121 - f)) for f in firsts]
    return [*cases, (0, 0, 120), (3, 5, 100), (most_tiles, 0, 120), (1, 119, 1)]


def test_any_tile_count_on_any_group():
    values = np.random.default_rng(0).integers(-100, 100, (2, 300 * 32, 32))
    cases = random_cases(1, 300)
    outputs, _ = run_maps(cases, values)
    for (tiles, _, _), output in zip(cases, outputs, strict=True):
        np.testing.assert_array_equal(output[: 32 * tiles], values.sum(axis=0)[: 32 * tiles])
        assert not output[32 * tiles :].any()


def test_bytes_and_times_do_not_depend_on_the_run_the_workers_or_the_instruction_set():
    values = np.random.default_rng(2).standard_normal((2, 1000 * 32, 32))
    cases = random_cases(3, 1000)
    outputs, ticks = run_maps(cases, values, threads=1)
    for threads in (1, 2, 7):
        again, ticks_again = run_maps(cases, values, threads=threads)
        assert ticks_again == ticks
        assert all(a.tobytes() == b.tobytes() for a, b in zip(again, outputs, strict=True))
    script = EXAMPLES / "map" / "map.py"
    assert python(script, env={"SUNFLECK_ISA": "baseline"}).stdout == python(script).stdout


def test_fast_numerics_change_the_last_bit_and_not_the_time():
    values = km.formats.bf16_values(
        km.formats.bf16_bits(np.random.default_rng(4).standard_normal((2, 64, 32)))
    )
    (card,), card_ticks = run_maps([(2, 0, 2)], values, numerics="card")
    (fast,), fast_ticks = run_maps([(2, 0, 2)], values, numerics="fast")
    assert fast_ticks == card_ticks
    assert (fast != card).any()
    np.testing.assert_allclose(fast, values.sum(axis=0), rtol=2**-8)


def test_clang_builds_the_same_kernels():
    values = np.random.default_rng(5).integers(-100, 100, (2, 60 * 32, 32))
    (output,), (ticks,) = run_maps([(60, 0, 4)], values, cxx="clang++")
    np.testing.assert_array_equal(output, values.sum(axis=0))
    assert ticks == pytest.approx(run_maps([(60, 0, 4)], values, cxx="g++")[1][0], rel=0.05)
