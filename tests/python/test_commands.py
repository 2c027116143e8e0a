"""The dispatcher, as a script sees it."""

import numpy as np
import pytest

import komorebi as km
import support
from support import result_of, time_of

COUNT, STARTED, WORD, BLOCK, ARGUMENT = 1, 2, 3, 4, 5
WRITER = """
    const uint32_t began = km::wall();
    const uint32_t bound = c.a0 + c.a1 * (k.me() - km::first(c));
    if (km::handler(c) <= 2) {
        for (volatile uint32_t turn = 0; turn < bound; turn = turn + 1) {}
        k.result(began);
    } else if (km::handler(c) == 3) {
        const uint32_t words[] = {c.a0, c.a1, c.a2, c.a3, c.a4, c.a5, c.a6, c.a7, c.a8, c.a9};
        k.result(words[c.a0]);
    } else if (km::handler(c) == 4) {
        k.result(k.block(c).bytes + k.block(c).words[c.a0]);
    } else {
        k.result(k.arg(c.a0));
    }
"""
PROGRAM = support.program(writer=WRITER, args=lambda core: ([], [7, 1000 + core], []))


@pytest.fixture
def run(session):
    return session.load(PROGRAM)


def test_arguments_blocks_and_results_travel(run):
    for index in range(1, 10):
        assert result_of(run, WORD, index, *range(101, 110)) == 100 + index
    assert result_of(run, WORD, 9) == 0
    assert result_of(run, ARGUMENT, 1, group=(30, 50)) == 1030
    block = np.arange(256, dtype=np.uint32)
    assert run.wait(run.submit(BLOCK, (3, 2), [255], result=True, block=block)).result == 1024 + 255


def test_a_group_takes_as_long_as_its_slowest_core(run):
    time_of(run, COUNT, group=None)
    for first, count in [(0, 1), (0, 4), (0, 12), (11, 2), (5, 100), (0, 120)]:
        time = time_of(run, COUNT, 0, 10_000, group=(first, count))
        assert time == pytest.approx(1.7 + (count - 1) * 10_000 * 8 / 1350, rel=0.01, abs=0.3)


def test_disjoint_groups_overlap_and_exclusive_commands_wait(run):
    slow = run.submit(COUNT, (0, 2), [0, 100_000], result=True)
    beside = run.submit(STARTED, (2, 2), result=True)
    held = run.submit(STARTED, (0, 1), exclusive=True, result=True)
    behind = run.submit(STARTED, (9, 1), result=True)
    assert run.wait_any([slow, beside, held, behind]).handle == beside
    slow, held, behind = (event.result for event in run.wait([slow, held, behind]))
    assert slow + 800_000 < held < behind


def test_queued_commands_take_the_lowest_free_cores_and_too_many_are_rejected(run):
    run.submit(COUNT, (0, 3), [100_000])
    handles = [run.submit(COUNT, 50, [50_000], queued=True) for _ in range(70)]
    assert run.drain() == 71
    assert [run.group(handle) for handle in handles[:2]] == [(3, 50), (53, 50)]
    assert [run.event(handle).kind for handle in handles] == ["done"] * 66 + ["rejected"] * 4
    with pytest.raises(km.CommandRejected) as caught:
        run.wait(handles[-1])
    assert (caught.value.reason, caught.value.reason_name) == (9, "queue")
    assert run.wait(handles[0]).auxiliary == 3


def test_the_result_the_state_and_the_trace(session):
    run = session.load(PROGRAM, depth=2, trace=2)
    handles = run.submit_many(COUNT, [0, 2, 20], 4, [[1000, 500], [0, 0], [0, 0]])
    assert (handles, run.sequence(1)) == (range(1, 4), None)
    result = run.stop()
    assert [result[key] for key in ("error_name", "commands", "events", "max_busy")] == [
        "none",
        3,
        3,
        2,
    ]
    states = run.state()
    assert [(state["runs"], state["completed"]) for state in states[1:3]] == [(2, 1), (3, 2)]
    assert all(state["magic_ok"] and state["writer_end"] == 1 for state in states)
    taken, written, reported, _ = run.trace().command(1).T
    np.testing.assert_allclose(np.diff(written - taken), 500 * 8, rtol=0.02)
    assert reported[0] > written.max()
    assert run.trace().phases(1)["last_done"] == pytest.approx((written.max() - taken.min()) / 1350)
    assert run.trace().lead(1, 2) > 0
    with pytest.raises(km.KomorebiError, match="the run is stopped"):
        run.submit(0)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda run: run.submit(1, (0, 500)), r"group \(0, 500\) is not inside 120 cores"),
        (lambda run: run.submit(1, (-1, 2)), "not inside"),
        (lambda run: run.submit(1, args=range(11)), "11 arguments; a command has 10"),
        (lambda run: run.submit(1, args=[1 << 32]), "32-bit unsigned words"),
        (lambda run: run.submit(240), "handler 240: not NOP"),
        (lambda run: run.submit(1, 4, queued=True, exclusive=True), "exclusive"),
        (lambda run: run.submit_many(1, [0, 119], 2), "not inside"),
        (lambda run: run.wait(5), "never submitted"),
        (lambda run: run.wait([], timeout=float("nan")), "timeout"),
    ],
)
def test_bad_commands_are_refused_and_leave_no_trace(run, call, words):
    with pytest.raises(ValueError, match=words):
        call(run)
    assert run.wait(run.submit(0)).handle == 1
    with pytest.raises(ValueError, match="already"):
        run.wait(1)


def test_a_long_count_outlasts_a_timeout_and_a_longer_one_its_deadline(run):
    handle = run.submit(COUNT, (0, 1), [50_000_000])
    with pytest.raises(km.WaitTimeout) as timeout:
        run.wait(handle, timeout=0.05)
    assert timeout.value.pending == [handle]
    assert run.wait(handle).microseconds == pytest.approx(50e6 * 8 / 1350, rel=0.01)

    with pytest.raises(km.CommandTimeout) as caught:
        run.wait(run.submit(COUNT, (0, 1), [400_000_000]))
    assert str(caught.value).splitlines()[0] == (
        "command 2 timed out: slot 0, sequence 2, group first 0 count 1; not reported: "
        "core 0 reader gave up (stop) in next writer gave up (stop) in complete"
    )
    assert (caught.value.result["error_name"], caught.value.cores[0]["core"]) == ("deadline", 0)


def test_a_core_that_is_run_ahead_does_not_hide_the_others(session):
    run = session.load(PROGRAM, deadline=0.05)
    late = run.submit(COUNT, (0, 2), [10_000_000])
    in_time = run.submit(COUNT, (2, 2), [5_000_000])
    assert run.wait(in_time).microseconds == pytest.approx(5e6 * 8 / 1350, rel=0.01)
    with pytest.raises(km.CommandTimeout):
        run.wait(late)


def test_the_idle_limit_and_abort(session):
    run = session.load(PROGRAM, idle=0.001)
    for _ in range(3):
        time_of(run, COUNT, 100_000)
    with pytest.raises(km.CommandTimeout, match=r"core 1 reader gave up \(limit\) in next"):
        time_of(run, group=(0, 2))
    assert [state["reader_end"] for state in run.state()[:2]] == [2, 2]
    run = session.load(PROGRAM)
    run.abort()
    assert run.state()[0]["reader_end"] == 3
