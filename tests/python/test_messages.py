# ruff: noqa: F811
import contextlib
import platform
import random
from pathlib import Path

import numpy as np
import pytest

import komorebi as km
from komorebi.program import Dynamic
from support import ROOT, line_of, source_file, sunfleck_command
from talk_support import seeds, session, warnings  # noqa: F401

KERNELS = Path(__file__).parent / "talk_kernels"
MISTAKES = KERNELS / "message_mistakes.cpp"
STOCK = Path("/nowhere/src/komorebi_native/kernels")
MOST_MESSAGES = 4096
needs_probes = pytest.mark.skipif(platform.machine() != "x86_64", reason="probes are x86-64 code")
(
    NONE, LOSE_ODD, NEVER_END, FORGET_DONE, END_TWICE, BAD_DESTINATION, NO_QUOTA, LEAVE_EARLY,
    MULTIPLY, SEND_AFTER_END, LARGE_BODY, OUTSIDE_PACKET, DONE_TWICE,
) = range(13)  # fmt: skip


def plain_program(compute=MISTAKES, prefix="messages_", **options):
    kernels = {role: STOCK / f"{prefix}{role}.cpp" for role in ("reader", "writer")}
    return km.Program("test", kernels={**kernels, "compute": compute}, **options)


def mix(number, hop, salt):
    return (number * 7919 + hop * 104729 + salt) * 0x9E3779B1 % 2**32 >> 8


class Courier:
    """Submits runs of courier.cpp on one load, and replays them."""

    def __init__(self, session, **options):
        self.notes = session.tensor(
            np.zeros((120, 2 + MOST_MESSAGES)), "uint32", shard_grid=session.grid
        )
        self.bodies = session.empty((120, 1024 + 16), "uint32", shard_grid=session.grid)
        self.options = Dynamic((1,), **options)
        own = [self.options.message_bytes // 4, self.options.body_bytes]
        program = plain_program(KERNELS / "courier.cpp", args=lambda core: ([], [], own))
        self.run = session.load(program.dynamic(1, 2, 3, **options))
        self.expected = np.zeros((120, MOST_MESSAGES), np.uint32)
        self.sent = 0

    def submit(self, first, ranks, each, hops, targets=None, delay=0, handler=1):
        targets = targets or ranks
        numbers = np.arange(ranks * each)
        for hop in range(hops + 1):
            places = numbers // max(each, 1) if hop == hops else mix(numbers, hop, 0) % targets
            self.expected[first + places, numbers] += mix(numbers, hop, 3).astype(np.uint32)
        self.sent += len(numbers)
        words = [each, hops, self.notes.address, -(-self.bodies.address // 64) * 64, targets, delay]
        return self.run.submit(
            handler, (first, ranks + self.options.counters), words, exclusive=True
        )

    def check(self):
        """Returns how often each core ran out of quota."""
        self.run.stop()
        notes = self.notes.read()
        assert not notes[:, 0].any(), "a message was damaged"
        np.testing.assert_array_equal(notes[:, 2:], self.expected)
        states = [state["dynamic"] for state in self.run.state()]
        assert sum(state["sent"] for state in states) == self.sent
        assert all(
            state["sent"] == state["consumed"] and state["head"] == state["tail"]
            for state in states
        )
        return notes[:, 1]


def deliver_at_random(session, seed):
    choose = random.Random(seed)
    queue = choose.choice([128, 256, 4096, 1 << 17])
    courier = Courier(
        session,
        message_bytes=choose.choice([64, 128, 192, 256]),
        body_bytes=choose.choice([0, 0, 64, 448]) if queue <= 4096 else 0,
        queue_messages=queue,
        max_live=choose.randint(119, queue),
        bins=choose.choice([1, 2, 7, 16]),
        counters=choose.randint(1, 4),
        idle_cycles=choose.choice([1, 300, 20000]),
        flush_age=choose.choice([0, 1, 500]),
        quota=choose.choice(["grid", "group"]),
    )
    for _ in range(4):
        ranks = choose.choice([1, 2, choose.randint(3, 30), choose.randint(30, 116)])
        first = choose.randint(0, 116 - ranks)
        each, hops = choose.randint(0, 400 // ranks), choose.randint(0, 4)
        courier.submit(
            first, ranks, each, hops, choose.randint(1, ranks), handler=choose.randint(1, 3)
        )
        courier.run.submit(9)
    courier.check()


@pytest.mark.parametrize("seed", seeds(10, 150))
def test_any_runs_on_one_load_deliver_each_message_once(session, seed):
    deliver_at_random(session, seed)


@needs_probes
@pytest.mark.parametrize("seed", seeds(6, 30))
def test_the_transport_has_no_race_of_its_own(seed):
    findings = []
    with km.Session(check=True, schedule=seed % 2 * seed, log=findings.append) as checked:
        deliver_at_random(checked, seed)
    assert findings == []


@needs_probes
def test_a_barrier_removed_from_our_own_writer_is_reported_as_a_race(tmp_path):
    header = Path("komorebi/device/detail/km_message_writer.hpp")
    barrier = "noc_async_write_barrier();"
    text = (ROOT / "device" / header).read_text()
    assert text.count(barrier) == 1
    (tmp_path / header).parent.mkdir(parents=True)
    (tmp_path / header).write_text(text.replace(barrier, ""))
    # The mutant takes the header's place, and its lines pass for those of the installed one.
    device = Path(sunfleck_command("c++", "--cmake-dir").stdout.strip()).parents[2] / "device"
    compiler = f"g++ -iquote {tmp_path} -ffile-prefix-map={tmp_path}={device}"

    findings = []
    with km.Session(check=True, cxx=compiler, log=findings.append) as checked:
        courier = Courier(checked)
        # With no barrier a message may be read before it is written, which its reader can notice.
        with contextlib.suppress(km.CommandTimeout):
            courier.run.wait(courier.submit(0, 4, 8, 2))
    write = line_of(tmp_path / header, "noc_async_write(source, queue_address")
    assert any(
        "[race]" in text and f"{device / header.parent}/{write}" in text and "write_barrier" in text
        for text in findings
    ), findings


@pytest.mark.parametrize(
    ("ranks", "each", "targets"),
    [(1, 3000, 1), (118, 30, 118), (118, 30, 1)],
    ids=["one rank", "118", "all to one"],
)
def test_a_queue_that_is_just_large_enough_loses_nothing(session, ranks, each, targets):
    courier = Courier(session, max_live=2048, queue_messages=2048, quota="group")
    courier.submit(0, ranks, each, 3, targets)
    assert courier.check()[:ranks].all(), "every rank was to run out of quota"


def test_the_largest_bodies_arrive_whole(session):
    courier = Courier(
        session, message_bytes=256, body_bytes=4096, max_live=1024, queue_messages=1024
    )
    courier.submit(7, 5, 12, 2)
    courier.check()


def test_a_run_outlasts_a_core_that_is_silent_before_its_next_send(session):
    courier = Courier(session, max_live=118, queue_messages=128, idle_cycles=1)
    courier.submit(0, 2, 5, 1, delay=50_000)
    courier.check()


def test_runs_on_disjoint_groups_take_turns(session):
    courier = Courier(session)
    events = courier.run.wait([courier.submit(0, 10, 20, 3), courier.submit(60, 10, 20, 3)])
    courier.check()
    assert courier.run.result()["max_busy"] == 1
    assert courier.run.result()["last"] >= sum(event.ticks for event in events)


def test_times_and_results_do_not_depend_on_the_workers():
    def ticks(threads):
        with km.Session(threads=threads) as session:
            courier = Courier(session)
            event = courier.run.wait(courier.submit(0, 118, 10, 3))
            courier.check()
            return event.ticks

    assert ticks(1) == ticks(2)


@pytest.mark.parametrize(("rule", "quota"), [("grid", 1000 // 118), ("group", 1000 // 6)])
def test_state_has_the_quota_and_the_counters(session, rule, quota):
    run = session.load(plain_program().dynamic(1, max_live=1000, quota=rule))
    run.wait(run.submit(1, (10, 8), [NONE, 1000], exclusive=True))
    run.stop()
    states = [state["dynamic"] for state in run.state()]
    consumed = [len(range(rank, quota, 6)) for rank in range(6)]
    assert [state["consumed"] for state in states[10:16]] == consumed
    assert [state["quota"] for state in states[10:12]] == [consumed[0], quota + consumed[1]]
    assert states[10]["sent"] == quota
    assert [state["counter"] for state in states[15:19]] == [
        None,
        *2 * [{"run": 1, "serves": 3}],
        None,
    ]


def fail(
    session, mistake, error=km.CommandTimeout, messages=6, group=(0, 8), deadline=1.0, **options
):
    run = session.load(plain_program().dynamic(1, **options), deadline=deadline)
    with pytest.raises(error) as caught:
        run.wait(run.submit(1, group, [mistake, messages], exclusive=True))
    return str(caught.value), run.state()


def test_lost_messages_are_counted_where_they_were_lost(session):
    text, _ = fail(session, LOSE_ODD, messages=8, group=(10, 8))
    assert "4 messages were lost: 2 on core 11, 1 on core 13, 1 on core 15" in text
    assert "circulate" not in text


def test_endless_messages_are_said_to_circulate(session):
    text, _ = fail(session, NEVER_END, deadline=0.001)
    assert "6 messages still circulate" in text
    assert "lost" not in text


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (FORGET_DONE, "On cores 0-5, compute has not called done()"),
        (LEAVE_EARLY, "On core 1, compute returned before the end of the run"),
    ],
)
def test_a_rank_that_never_becomes_idle_is_named(session, mistake, cause):
    assert cause in fail(session, mistake)[0]


@pytest.mark.parametrize(
    ("mistake", "where", "cause"),
    [
        (BAD_DESTINATION, "bad_dest", "a message to rank 6, but the run has 6 ranks"),
        (NO_QUOTA, "quota", "no quota left, after 2 sends"),
        (SEND_AFTER_END, "stopped", "after next() had ended the run"),
        (LARGE_BODY, "body", "a body of 64 bytes exceeds the program's body_bytes, 0"),
    ],
)
def test_a_bad_send_gives_up(session, mistake, where, cause):
    text, states = fail(session, mistake, km.MessagesGaveUp, max_live=236)
    assert cause in text
    assert states[0]["dynamic"]["gave_up"]["where"] == where
    assert f"{MISTAKES.name}:" in text


def test_a_group_of_only_counters_gives_up(session):
    text, states = fail(session, NONE, km.MessagesGaveUp, group=(0, 2), quota="group")
    assert "this group has no others" in text
    assert states[1]["dynamic"]["gave_up"]["where"] == "counter"


def test_messages_that_multiply_overflow_the_queue(session, warnings):
    text, _ = fail(session, MULTIPLY, max_live=1024, queue_messages=1024)
    assert "queue of 1024 messages" in text and "overflowed" in text
    assert "message-ended-twice" in warnings.pop()
    warnings.clear()


@pytest.mark.parametrize(
    ("mistake", "rule"), [(OUTSIDE_PACKET, "outside-packet"), (DONE_TWICE, "packet-order")]
)
def test_a_misused_packet_is_a_fault(session, mistake, rule):
    assert rule in fail(session, mistake, km.KernelFailed)[0]


def test_a_message_ended_twice_is_a_warning_at_its_line(session, warnings):
    run = session.load(plain_program().dynamic(1))
    run.wait(run.submit(1, (0, 8), [END_TWICE, 6], exclusive=True))
    text = "\n".join(warnings)
    assert "message-ended-twice" in text and line_of(MISTAKES, "ends it again") in text
    warnings.clear()


def test_a_queued_run_is_rejected_and_the_load_goes_on(session):
    run = session.load(plain_program().dynamic(1))
    with pytest.raises(km.CommandRejected, match="cannot be queued"):
        run.wait(run.submit(1, 8, [NONE, 6], queued=True))
    assert run.wait(run.submit(1, (0, 8), [NONE, 6])).kind == "done"


def test_messages_need_a_dynamic_program_and_handler(session):
    with pytest.raises(km.KernelFailed, match=r"call Program\.dynamic"):
        session.load(plain_program())
    run = session.load(plain_program().dynamic(1))
    with pytest.raises(km.KernelFailed, match=r"handler 2, which Program\.dynamic does not name"):
        run.wait(run.submit(2, (0, 8)))


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        ("m.forward(0, m.next()[0])", r"Copy the words of packet\[index\]"),
    ],
)
def test_the_compiler_refuses(session, call, advice):
    source = source_file(
        '#include "komorebi/device/messages/km_messages.hpp"\n'
        f"void kernel_main() {{ km::Compute k; km::Messages m(k, {{}}); {call}; }}"
    )
    with pytest.raises(km.ProgramError, match=advice):
        session.load(plain_program(source).dynamic(1))


@pytest.mark.parametrize("prefix", ["messages/", "dyn_"])
def test_every_name_of_the_stock_kernels_is_known(session, prefix):
    session.load(plain_program(prefix=prefix).dynamic(1)).stop()
    with pytest.raises(FileNotFoundError, match=r"other_reader\.cpp"):
        session.load(plain_program(prefix="other_").dynamic(1))


@pytest.mark.parametrize(
    "options",
    [
        {"message_bytes": 96}, {"message_bytes": 320}, {"message_bytes": 0}, {"max_live": 0},
        {"max_live": -1}, {"max_live": 2.5}, {"queue_messages": 100}, {"queue_messages": 16},
        {"bins": 17}, {"idle_cycles": 0}, {"counters": 0}, {"counters": 5}, {"body_bytes": 100},
        {"body_bytes": 4160}, {"quota": "core"}, {"colour": 1}, {"stamps": True},
        {"direct": [(1, 2, 3)]}, {"x280_ranks": 5},
    ],
    ids=str,
)  # fmt: skip
def test_a_bad_option_is_refused_by_name(options):
    program = plain_program()
    with pytest.raises(ValueError, match=next(iter(options))):
        program.dynamic(1, **options)
    assert program.messages is None and not program.buffers


def test_dynamic_describes_the_program_once():
    program = plain_program(handlers={"walk": 7})
    for handlers in (), (7, "walk"), (1, 2, 3, 4, 5), (0,), (240,):
        with pytest.raises(ValueError, match="handler"):
            program.dynamic(*handlers)
    assert program.dynamic("walk", message_bytes=128, bins=4, x280_ranks=0) is program
    assert program.messages == Dynamic((7,), message_bytes=128, bins=4)
    sizes = [(buffer.index, buffer.pages, buffer.page_bytes) for buffer in program.buffers]
    assert sizes == [(26, 2, 64 + 32 * 128), (27, 64, 128), (28, 1, 4 * 32 * 128)]
    with pytest.raises(ValueError, match="dynamic already"):
        program.dynamic("walk")
    with pytest.raises(ValueError, match="buffer 27"):
        plain_program(buffers=[km.Buffer(27, "uint32", 64, 1)]).dynamic(1)


@pytest.mark.parametrize(
    ("options", "depth", "cause"),
    [
        ({"max_live": 64, "queue_messages": 32}, 4, "raise queue_messages"),
        ({"queue_messages": 1 << 31}, 4, "bytes of DRAM"),
        ({"max_live": 117}, 4, "no quota$"),
        ({}, 1, "depth is 1"),
    ],
)
def test_options_that_do_not_suit_the_card_are_refused_at_the_load(session, options, depth, cause):
    with pytest.raises(ValueError, match=cause):
        session.load(plain_program().dynamic(1, **options), depth=depth)


def test_the_queues_are_freed_with_the_run(session):
    for _ in range(3):
        run = session.load(plain_program().dynamic(1, queue_messages=1 << 21))  # Half of DRAM.
        run.wait(run.submit(1, (0, 8), [NONE, 6]))
        run.stop()


def test_counter_tiles():
    tiles = km.layout.counter_tiles(10, 7, 2)
    assert (tiles.workers, tiles.counters) == (range(10, 15), range(15, 17))
    assert tiles.counter_of == {10: 15, 11: 16, 12: 15, 13: 16, 14: 15}
    assert tiles.serves == {15: (10, 12, 14), 16: (11, 13)}
    with pytest.raises(ValueError, match="counters"):
        km.layout.counter_tiles(0, 2, 2)
