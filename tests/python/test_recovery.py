"""A late command is given up, and the run goes on."""

import random

import numpy as np
import pytest

import komorebi as km
from sunfleck import _examples
from support import EXAMPLES, result_of
from talk_support import seeds

PAGES = km.Program("pages", EXAMPLES / "recovery" / "kernels", [km.Buffer(0, "uint32", 64, 2)])
GOOD, TIMED_HANG, UNTIMED_HANG, LEFT_OVER = [4, 4], [4, 5], [4, 5, 1], [9, 2]


@pytest.mark.parametrize(
    ("words", "reset"), [(TIMED_HANG, []), (UNTIMED_HANG, [3, 4]), (LEFT_OVER, [])]
)
def test_the_next_command_is_right(later, session, words, reset):
    run = session.load(PAGES, deadline=0.001)
    assert run.recovery and run.recovery_refused is None
    handle = run.submit(1, (3, 2), words)
    with pytest.raises(km.CommandTimeout) as late:
        run.wait(handle)
    error = late.value
    assert (
        error.given_up
        and error.recovered == reset
        and [core["core"] for core in error.cores] == [3, 4]
    )
    assert ("; recovered (reset and loaded again): cores [3, 4]" in str(error)) == bool(reset)
    assert [(own["handle"], own["cores"]) for own in run.recoveries] == [(handle, reset)] * bool(
        reset
    )
    assert result_of(run, 1, *GOOD, group=(0, 8)) == 10 and not run.stopped
    assert [(core["given_up"], core["reset"]) for core in run.inspect((2, 2))] == [
        (0, False),
        (1, bool(reset)),
    ]
    assert run.stop()["error_name"] == "none" and run.stopped


def test_inspect_shows_where_each_cpu_is(later, session):
    run = session.load(PAGES, deadline=0.5, trace=8)
    result_of(run, 1, *GOOD)
    handle = run.submit(1, (0, 1), TIMED_HANG)
    core, idle = run.inspect((0, 2))
    assert core["read"] and len(core["trace"]) >= 1 and run.inspect_ticks > 0
    assert core["live"]["writer"] == {
        "where": "data",
        "sequence": run.sequence(handle),
        "slot": 0,
        "finished": 1,
    }
    assert (idle["live"]["reader"]["where"], idle["live"]["reader"]["sequence"]) == ("next", 0)
    run.drain()
    assert run.event(handle).kind == "timeout" and "writer" in str(run.given_up(handle))


@pytest.mark.parametrize(
    ("options", "words"), [({"recover": False}, UNTIMED_HANG), ({}, TIMED_HANG)]
)
def test_without_recovery_the_run_ends(monkeypatch, options, words):
    monkeypatch.setenv("SUNFLECK_KOMOREBI", "0.6" if options else "0.1")
    with km.Session() as session:
        run = session.load(PAGES, deadline=0.001, **options)
        assert run.recovery is None and "recover=" in run.recovery_refused
        with pytest.raises(
            km.CommandTimeout, match="recover=False" if options else "SUNFLECK_KOMOREBI=0.6"
        ) as late:
            run.wait(run.submit(1, (0, 1), words))
        assert not late.value.given_up and run.result()["error_name"] == "deadline"


def test_a_load_ends_a_run_whose_last_wait_timed_out(later, session):
    run = session.load(PAGES, deadline=0.001)
    with pytest.raises(km.CommandTimeout):
        run.wait(run.submit(1, (0, 1), TIMED_HANG))
    assert result_of(session.load(PAGES), 1, *GOOD) == 10 and run.stopped


@pytest.mark.parametrize(
    ("recover", "by", "seconds"), [(True, "dispatcher", 0.0016), (False, "host", 0.065)]
)
def test_a_core_is_reset_on_request(session, recover, by, seconds):
    run = session.load(PAGES, recover=recover)
    result_of(run, 1, *GOOD)
    reset = run.reset_core(0)
    assert (reset["core"], reset["by"]) == (0, by) and reset["seconds"] == pytest.approx(
        seconds, rel=0.1
    )
    assert run.inspect((0, 1))[0]["runs"] == 0 and result_of(run, 1, *GOOD) == 10


def test_a_streams_late_command_fails_only_the_stream(later, session):
    run = session.load(PAGES)
    stream = km.engines.Stream(deadline_microseconds=100)
    stream.submit(1, (0, 2), TIMED_HANG)
    stream.halt(stream.const(0))
    with pytest.raises(km.EngineError) as failed:
        run.wait_engine(run.start(run.upload(stream)))
    assert failed.value.reason_name == "deadline" and result_of(run, 1, *GOOD) == 10


@pytest.mark.parametrize("seed", seeds(6, 60))
def test_a_give_up_at_a_random_moment_never_spoils_the_next_command(seed):
    choose = random.Random(seed)
    tiles = np.random.default_rng(seed).integers(-9, 10, (600, 32, 32))
    options = [{}, {"cards": [0, 1]}, {"check": True}][seed % 3]
    lines = []
    with km.Session(log=lines.append, **options) as session:
        source, total = (
            session.tensor(tiles, "float32", "tile"),
            session.empty((32, 32), "float32", "tile"),
        )
        run = session.load(_examples.load("cards").sum_program(source), recover=True)
        for _ in range(4):
            count = choose.randint(2, 24)
            group = (session.ranks // 2 - choose.randint(0, count), count)
            stream = km.engines.Stream(deadline_microseconds=choose.randint(1, 8))
            stream.submit(1, group, [source.address, 600, total.address])
            stream.halt(stream.const(0))
            with pytest.raises(km.EngineError, match="deadline"):
                run.wait_engine(run.start(run.upload(stream)))
            pages = choose.randint(1, 100)
            run.wait(run.submit(1, group, [source.address, pages, total.address], exclusive=True))
            np.testing.assert_array_equal(
                session.read(total)[0].view(np.float32),
                km.formats.tilize(tiles[:pages].sum(axis=0)),
            )
        assert run.recoveries == []
    assert lines == []
