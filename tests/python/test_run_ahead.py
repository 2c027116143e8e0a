"""Kernels that run ahead of the card's time, held against the lockstep and other workers."""

import enum
import random
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import komorebi as km
import sunfleck

KERNELS = Path(__file__).with_name("engine_kernels")
Event = enum.IntEnum(
    "Event",
    "NONE CLOCK SIGNAL COUNTED_POLL SKIP_BARRIER SHORT_WAIT TEST_PAGES SHARED_PAGE HANG LONG_LOOP "
    "STOP CRASH WRITE_BEFORE_BARRIER",
    start=0,
)
RACES = (Event.SKIP_BARRIER, Event.SHARED_PAGE, Event.WRITE_BEFORE_BARRIER)


class Outcome(NamedTuple):
    cycles: int
    error: str
    lines: list
    result: bytes


class Stream:
    """A seeded program of engine_kernels."""

    def __init__(self, event, seed):
        choose = random.Random(f"{event.name} {seed}")
        self.event = event
        self.cores = choose.choice([1, 5, 24, 120])
        self.tiles = choose.choice([1, 1, 2, 3])
        self.blocks = choose.randrange(40, 60 if self.cores == 120 else 300)
        self.depth = choose.choice([1, 2, 4])
        self.period = choose.randrange(9, 35)
        self.only_flushes = choose.random() < 0.3
        self.in_place = choose.random() < 0.3
        self.deadline = choose.choice([1, 1, 1, 0.0249, 2e-5])
        pages = self.cores * self.blocks * self.tiles
        self.values = np.repeat(np.arange(pages) % 251 + 1.0, 1024).reshape(-1, 32)

    def run(self, **settings):
        lines = []
        with km.Session(log=lines.append, **settings) as session:
            source = session.tensor(self.values, "bfloat16", "tile")
            target = source if self.in_place else session.empty(source.shape, "bfloat16", "tile")

            def arguments(core):
                row, column = divmod((core + 1) % self.cores, 12)
                return [
                    *(source.address, target.address, core * self.blocks * self.tiles),
                    *(self.blocks, self.tiles, self.event, self.period),
                    *(column + (1 if column < 7 else 3), row + 2, int(self.only_flushes)),
                ]

            roles = ("reader", "compute", "writer")
            cycles, error = 0, ""
            try:
                cycles = sunfleck.launch(
                    session,
                    **{r: sunfleck.Kernel(KERNELS / f"{r}.cpp", args=arguments) for r in roles},
                    cores=range(self.cores),
                    buffers=[
                        km.Buffer(n, "bfloat16", 2048, self.tiles * self.depth) for n in (0, 16)
                    ],
                    semaphores=[0],
                    deadline=self.deadline,
                ).cycles
            except km.KernelFailed as failure:
                error = str(failure)
            return Outcome(cycles, error, lines, target.read().astype(np.float32).tobytes())

    def doubled(self):
        return (2 * self.values).astype(np.float32).tobytes()


def check(stream):
    ahead = stream.run(threads=1)
    assert stream.run(threads=2) == ahead
    assert stream.run(threads=5) == ahead
    if stream.event not in RACES:
        assert ahead.error or ahead.result == stream.doubled()
    if stream.event in (Event.SIGNAL, Event.COUNTED_POLL):
        # When a poll ends depends on the horizon, in lockstep too, and that shifts who meets whom
        # at the banks. So these are compared where neither has any slack.
        assert stream.run(horizon=1) == stream.run(horizon=1, timing="lockstep")
        return
    lockstep = stream.run(timing="lockstep")
    assert ahead.cycles == pytest.approx(lockstep.cycles, rel=0.02)
    assert (ahead.error, len(ahead.lines)) == (lockstep.error, len(lockstep.lines))


@pytest.mark.parametrize("event", Event, ids=lambda event: event.name)
def test_any_workers_give_the_same_and_the_lockstep_agrees(event):
    for seed in range(3):
        check(Stream(event, seed))


@pytest.mark.soak
@pytest.mark.parametrize("event", Event, ids=lambda event: event.name)
def test_the_same_for_more_seeds(event):
    for seed in range(3, 30):
        check(Stream(event, seed))


def quiet_stream(event):
    stream = Stream(event, 0)
    vars(stream).update(
        cores=1, tiles=1, blocks=200, depth=2, period=50, in_place=False, deadline=1
    )
    stream.values = np.repeat(np.arange(200) + 1.0, 1024).reshape(-1, 32)
    return stream


def test_a_kernel_that_skips_a_barrier_sees_stale_data():
    outcome = quiet_stream(Event.SKIP_BARRIER).run()
    pages = np.frombuffer(outcome.result, np.float32)[::1024] / 2
    assert pages[49::50].tolist() == [48, 98, 148, 198]
    assert "push-before-barrier" in outcome.lines[0]


def test_a_write_of_bytes_that_have_not_landed_sends_stale_ones():
    stream = quiet_stream(Event.WRITE_BEFORE_BARRIER)
    stream.in_place = True
    assert np.frombuffer(stream.run().result, np.float32)[0] == 198


def test_the_clock_reads_as_in_lockstep():
    stream = quiet_stream(Event.CLOCK)
    assert stream.run().lines == stream.run(timing="lockstep").lines


def test_untimed_has_the_results_and_the_checks_and_says_that_its_times_are_wrong():
    stream = quiet_stream(Event.NONE)
    outcome = stream.run(timing="off")
    assert outcome.result == stream.doubled()
    assert outcome.cycles < stream.run().cycles
    assert ["not the card's" in line for line in outcome.lines] == [True]
    assert "push-before-barrier" in quiet_stream(Event.SKIP_BARRIER).run(timing="off").lines[1]
    assert "deadlock" in quiet_stream(Event.HANG).run(timing="off").error


Meeting = enum.IntEnum(
    "Meeting",
    "STORE_AFTER_WAIT LOAD_AFTER_WAIT FLAG_IN_DRAM ONLOOKER PUSH_INTO_FULL_BUFFER ENDLESS_CALLS",
    start=0,
)


def meet(meeting, amount=0, cores=2, **settings):
    """The cycles and the lines of engine_kernels/meetings.cpp."""
    lines = []
    with km.Session(log=lines.append, rules="pages-left=off", **settings) as session:
        data, flags = (session.tensor(np.zeros((n, 512), np.uint32), "uint32") for n in (150, 1))

        def kernel(role):
            words = [meeting, amount, data.address, flags.address, role]
            return sunfleck.Kernel(KERNELS / "meetings.cpp", args=lambda core: [core, *words])

        report = sunfleck.launch(
            session,
            reader=kernel(0),
            writer=kernel(1),
            cores=range(cores),
            buffers=[km.Buffer(n, "uint32", 2048, 2) for n in range(3)],
            semaphores=[0],
            deadline=0.026,
        )
    return report.cycles, lines


@pytest.mark.parametrize(
    ("meeting", "amount"),
    [(Meeting.STORE_AFTER_WAIT, 0), (Meeting.FLAG_IN_DRAM, 32), (Meeting.FLAG_IN_DRAM, 2048)],
)
def test_another_core_sees_a_flag_no_sooner_than_in_lockstep(meeting, amount):
    lockstep, _ = meet(meeting, amount, timing="lockstep")
    assert meet(meeting, amount)[0] == pytest.approx(lockstep, rel=0.02)


def test_a_load_straight_after_a_wait_sees_what_has_landed_meanwhile():
    assert meet(Meeting.LOAD_AFTER_WAIT, 40)[1] == ["core 0 writer: 1 41 42"]


def test_a_wait_for_a_page_that_another_cpu_pops_is_no_deadlock():
    lockstep, _ = meet(Meeting.ONLOOKER, 24, cores=1, timing="lockstep")
    assert meet(Meeting.ONLOOKER, 24, cores=1)[0] == pytest.approx(lockstep, rel=0.02)


@pytest.mark.parametrize("timing", ["card", "lockstep"])
def test_pages_that_are_popped_only_later_are_no_room_for_a_push(timing):
    with pytest.raises(km.KernelFailed, match="only 0 were free"):
        meet(Meeting.PUSH_INTO_FULL_BUFFER, cores=1, timing=timing)


def test_an_endless_loop_of_waits_for_nothing_meets_its_deadline():
    with pytest.raises(km.KernelFailed, match="missed the deadline"):
        meet(Meeting.ENDLESS_CALLS, cores=1)
