"""What-ifs on the Blackhole. A prediction's reference is the same change, made by hand."""

import bisect
import os
import random
from functools import partial

import pytest

import komorebi as km
import sunfleck
from support import line_of
from test_messages import Courier
from what_if_programs import KERNELS, copies, habits, komorebi_copy, one_way, squares

#: A program, what makes it slow, the first remedy, and that remedy as the program's parameters.
SLOW = {
    "a shallow input buffer": (
        squares,
        {"block": 16, "products": 3, "pages": (16, 32)},
        "buffer 0 with 32 pages",
        {"pages": (32, 32)},
    ),
    "a shallow output buffer": (
        squares,
        {"products": 3, "pages": (32, 16)},
        "buffer 16 with 32 pages",
        {"pages": (32, 32)},
    ),
    "reads on NoC 1": (one_way, {"cores": 120, "noc": 1}, "the reader on NoC 0", {"noc": 0}),
    "writes on NoC 0": (
        one_way,
        {"cores": 120, "noc": 0, "writes": True},
        "the reader on NoC 1",
        {"noc": 1},
    ),
    "one bank": (one_way, {"cores": 8, "noc": 0, "step": 8}, "no bank conflicts", {"step": 1}),
    "a barrier for each read": (
        komorebi_copy,
        {"batch": 1},
        "the reader's reads batched, 8 behind one barrier",
        {"batch": 8},
    ),
    "a barrier for each write": (
        squares,
        {"write_batch": 1, "pages": (32, 2)},
        "the writer's writes batched, 8 behind one barrier",
        {"write_batch": 8, "pages": (32, 16)},
    ),
    "a high fidelity": (
        squares,
        {"products": 16, "fidelity": "HiFi4"},
        "fidelity HiFi2",
        {"fidelity": "HiFi2"},
    ),
}


def microseconds_of(function):
    with sunfleck.profile(events=0) as profile:
        function()
    return profile.total_microseconds


def gain_of(found, words):
    (gain,) = [each for each in found.gains if words in each.change and ", and " not in each.change]
    return gain


@pytest.mark.parametrize("reason", SLOW)
def test_the_first_remedy_is_right_and_gives_its_time_by_hand(session, reason):
    program, slow, change, mended = SLOW[reason]
    first = sunfleck.what_if(partial(program, session, **slow)).remedies[0]
    by_hand = microseconds_of(partial(program, session, **slow | mended))
    before, predicted = first.microseconds_before, first.microseconds
    print(f"{reason}: {before:.1f} us, predicted {predicted:.1f}, by hand {by_hand:.1f}")
    assert first.change == change
    assert predicted == pytest.approx(by_hand, rel=0.1)
    assert by_hand < 0.95 * before
    assert bool(first.notes) == ("fidelity" in slow)


@pytest.mark.parametrize("timing", ["card", "lockstep"])
@pytest.mark.parametrize("seed", range(3))
def test_a_change_of_times_leaves_the_results_alone(monkeypatch, seed, timing):
    choice = random.Random(seed).choice
    read_batch, write_batch, block = choice([1, 2, 4]), choice([1, 2, 4]), choice([1, 2, 4])
    pages = (max(read_batch, block) * choice([1, 2, 3]), write_batch * choice([1, 2, 3]))
    results = []
    monkeypatch.setenv("SUNFLECK_TIMING", timing)
    with km.Session() as session:
        found = sunfleck.what_if(
            lambda: squares(
                session,
                tiles=4 * (13 + seed),
                read_batch=read_batch,
                write_batch=write_batch,
                block=block,
                pages=pages,
                check=lambda result: results.append(result.tobytes()),
            )
        )
    assert any("batched" in gain.change for gain in found.remedies)
    assert len(results) > len(found.gains) and len({*results}) == 1
    assert found.remarks == [] and [gain for gain in found.gains if gain.notes] == []


def test_two_slow_movers_are_batched_together(session):
    slow = partial(squares, session, read_batch=1, write_batch=1, pages=(2, 2))
    first = sunfleck.what_if(slow).remedies[0]
    assert "reads batched" in first.change and "writes batched" in first.change
    by_hand = squares(session, read_batch=8, write_batch=8, pages=(16, 16))
    assert first.microseconds == pytest.approx(by_hand, rel=0.1)


@pytest.mark.parametrize("launches", [[[64, 64, 1]], [[64, 64], [1, 1]]])
def test_a_core_or_a_launch_with_one_page_does_not_hide_a_batch(session, launches):
    def all_launches(batch=1):
        return sum(copies(session, counts, batch=batch) for counts in launches)

    first = sunfleck.what_if(all_launches).remedies[0]
    assert first.microseconds == pytest.approx(all_launches(8), rel=0.1)


def test_a_batch_that_cannot_form_gets_no_time(session):
    found = sunfleck.what_if(partial(habits, session, "writes back"))
    assert not any("reads batched" in gain.change for gain in found.gains)
    assert any("reads batched" in remark and "by hand" in remark for remark in found.remarks)


def test_the_transport_of_messages_is_not_the_users_to_change(session):
    def walk():
        courier = Courier(session)
        courier.run.wait(courier.submit(0, 30, 4, 5))
        courier.check()

    found = sunfleck.what_if(walk)
    assert found.remedies == [] and found.remarks == []
    assert found.microseconds == pytest.approx(found.profile.total_microseconds, rel=1e-3)


def test_a_remedy_names_its_line_and_its_memory(session):
    found = sunfleck.what_if(partial(squares, session, read_batch=1, pages=(2, 32)))
    first = found.remedies[0]
    assert line_of(KERNELS / "reader.cpp", "// the barrier") in first.edit
    assert "buffer 0 with 16 pages" in first.edit and first.cost == "28 KiB more L1"
    assert f" 1. {first.change}: {first.share:.0%} faster, 28 KiB more L1" in str(found)
    free = gain_of(found, line_of(KERNELS / "reader.cpp", "// the read"))
    assert free in found.bounds and free not in found.remedies and free.share > 0.5
    assert str(found).index(first.change) < str(found).index("Upper bounds:")


@pytest.mark.parametrize("timing", ["card", "lockstep"])
def test_a_free_zone_takes_as_long_as_an_empty_one(monkeypatch, timing):
    monkeypatch.setenv("SUNFLECK_TIMING", timing)
    with km.Session() as session:
        for program, zone, full, empty in (
            (partial(habits, session, "counts"), "counting", {"number": 900}, {"number": 0}),
            (partial(squares, session), "repeats", {"products": 12}, {"products": 1}),
        ):
            free = gain_of(sunfleck.what_if(partial(program, **full)), f"zone {zone}")
            assert free.share > 0.5 and free.notes == ()
            # Unpack and math still wait for each other inside the zone.
            assert (
                0.95 < free.microseconds / program(**empty) < (1.3 if zone == "repeats" else 1.05)
            )


def test_a_deeper_buffer_is_offered_only_if_it_fits(session):
    def first_remedies(ballast):
        slow = partial(squares, session, block=16, products=3, pages=(16, 32), ballast=ballast)
        return sunfleck.what_if(slow).remedies[:1]

    def fits(ballast):
        try:
            return squares(session, tiles=16, pages=(32, 32), ballast=ballast)
        except km.L1BudgetError:
            return 0

    most = bisect.bisect_left(range(1, 1000), True, key=lambda ballast: not fits(ballast))
    (gain,) = first_remedies(most)
    assert (gain.change, gain.notes) == ("buffer 0 with 32 pages", ())
    by_hand = squares(session, block=16, products=3, ballast=most)
    assert gain.microseconds == pytest.approx(by_hand, rel=0.02)
    assert [gain for gain in first_remedies(most + 1) if "buffer 0" in gain.change] == []


def test_a_kernel_that_relies_on_its_buffers_size_is_found_out(session):
    found = sunfleck.what_if(partial(habits, session, "knows the size", 1, pages=1))
    (note,) = gain_of(found, "buffer 0 with 2 pages").notes
    assert note.startswith("the results differ") and "size" in note
    assert note in str(found)
    assert gain_of(found, "no bank conflicts").notes == ()


def test_a_kernel_that_needs_each_barrier_is_found_out(session):
    found = sunfleck.what_if(partial(habits, session, "follows links"))
    (note,) = gain_of(found, "reads batched").notes
    assert "decide otherwise" in note and "may need each barrier" in note


def test_a_kernel_that_goes_by_the_clock_is_found_out(session):
    found = sunfleck.what_if(partial(komorebi_copy, session, batch=0))
    (note,) = gain_of(found, "made free").notes
    assert "decide otherwise" in note


def test_a_check_that_fails_keeps_the_time_of_the_runs_before_it(session):
    results = []

    def is_as_before(result):
        results.append(result.tobytes())
        assert results[-1] == results[0], "other bits"

    def twice():
        for _ in range(2):
            squares(session, tiles=32, products=16, fidelity="HiFi4", check=is_as_before)

    found = sunfleck.what_if(twice)
    gain = gain_of(found, "fidelity")
    assert gain.microseconds_before == pytest.approx(found.microseconds / 2)
    assert gain.share_of_whole == pytest.approx(gain.share / 2)
    assert "after 1 of these 2 runs" in gain.notes[1] and "other bits" in gain.notes[1]
    assert gain.notes[2] == "the results differ"


def test_a_script_that_decides_by_the_time_is_found_out(session):
    slow = partial(squares, session, tiles=32, read_batch=1)
    limit = 0.9 * slow()
    found = sunfleck.what_if(lambda: slow() > limit or slow())
    assert "launches other work" in gain_of(found, "reads batched").notes[0]


def test_results_that_vary_anyway_are_not_blamed_on_a_change(session):
    products = iter(range(1, 100))
    found = sunfleck.what_if(lambda: squares(session, read_batch=1, products=next(products)))
    assert "even without a change" in found.remarks[0]
    assert found.gains and not any(gain.notes for gain in found.gains)


def test_a_change_concerns_the_runs_of_one_name(session):
    def both(batch=1):
        komorebi_copy(session, batch=batch)
        squares(session, read_batch=1)

    found = sunfleck.what_if(both, tries=20)
    gains = [gain for gain in found.remedies if "reads batched" in gain.change]
    assert [gain.name for gain in gains] == [*found.profile.operations]
    copy = gains[0]
    assert copy.microseconds_before == pytest.approx(found.profile["test"].total_microseconds, 0.02)
    whole = found.microseconds * (1 - copy.share_of_whole)
    assert whole == pytest.approx(microseconds_of(partial(both, 8)), rel=0.1)
    assert f"test, {copy.change}" in str(found) and "of the whole" in str(found)


def test_tries_bound_the_calls_and_only_the_first_prints(session, capsys):
    calls = []

    def loud():
        print("a call")
        calls.append(squares(session, tiles=32, read_batch=1))

    before = dict(os.environ)
    found = sunfleck.what_if(loud, tries=1)
    assert len(calls) == 3 and len(found.gains) == 1 and "more could be tried" in str(found)
    assert capsys.readouterr().out == "a call\n"
    assert dict(os.environ) == before
    assert squares(session, tiles=32, read_batch=1) == calls[1] == found.microseconds


def test_bad_calls_are_refused(session):
    with pytest.raises(ValueError, match="tries is 0"):
        sunfleck.what_if(print, tries=0)
    with pytest.raises(RuntimeError, match="No run was recorded"):
        sunfleck.what_if(list)
    once = [32]
    with pytest.raises(RuntimeError, match="the second time: IndexError"):
        sunfleck.what_if(lambda: squares(session, tiles=once.pop()))
