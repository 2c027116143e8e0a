"""Each program is slow for one reason, which the verdict must give, and its control must not."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import komorebi as km
import sunfleck
from support import line_of, program, sunfleck_command, time_of
from what_if_programs import copies

KERNELS = Path(__file__).parent / "profile_kernels"
RELAY = KERNELS / "relay.cpp"
CAUSES = {
    "turns": "waiting for other cores",
    "bank": "bank",
    "link": "link",
    "DRAM": "DRAM as a whole",
    "HBM": "HBM",
    "uneven": "uneven",
    "few": r"only \d+ of the \d+ (vector )?cores",
}
#: The NoC coordinates of a row of cores.
COLUMNS = [*range(1, 8), *range(10, 15)]


def place_of(core):
    return [COLUMNS[core % 12], 2 + core // 12]


def causes_of(profile):
    """It also holds the critical path to the run's time."""
    on_path = sum(sum(rows.values()) for rows in profile.critical_path().values())
    assert on_path == pytest.approx(profile.microseconds)
    return {name for name, words in CAUSES.items() if re.search(words, profile.limit)}


def share_on_path(profile, track, row=""):
    times = [
        time
        for name, rows in profile.critical_path().items()
        for title, time in rows.items()
        if re.fullmatch(track, name) and row in title
    ]
    return sum(times) / profile.microseconds


def launched(session, kernel, cores, **options):
    with sunfleck.profile(events=0) as profile:
        sunfleck.launch(session, reader=kernel, cores=range(cores), **options)
    return profile


def relay(session, cores, turns, rounds=1, are_chained=False):
    """A ring of cores. `turns` is each core's work in a round."""

    def args(core):
        head_start = int(core == 0) if are_chained else rounds
        return [rounds, turns(core), head_start, *place_of((core + 1) % cores)]

    return launched(session, sunfleck.Kernel(RELAY, args=args), cores, semaphores=[0])


def test_even_work_on_all_cores_has_none_of_these_causes(session):
    profile = relay(session, 120, lambda _: 2000)
    assert causes_of(profile) == set()
    assert len(profile.critical_path()) == 1


def test_too_few_cores(session):
    profile = relay(session, 6, lambda _: 2000)
    assert causes_of(profile) == {"few"} and "only 6 of the 120 cores" in profile.limit


def test_cores_that_only_start_and_stop_are_not_at_work(session):
    with sunfleck.profile(events=0) as profile:
        run = session.load(program("for (volatile uint32_t i = 0; i < c.a0; i = i + 1) {}"))
        time_of(run, 0, 800, group=(0, 6))
        run.stop()
    assert causes_of(profile) == {"few"} and "only 6 of the 120 cores" in profile.limit


def test_cores_that_mostly_wait_for_their_transfers_are_at_work(session):
    with sunfleck.profile(events=0) as profile:
        copies(session, [25] * 119 + [100], page=64)
    assert causes_of(profile) & {"uneven", "few"} == {"uneven"}


def test_uneven_work(session):
    profile = relay(session, 120, lambda core: 6000 if core == 17 else 2000)
    assert causes_of(profile) == {"uneven"}
    assert re.search(r"core 17 is busy (2\.9|3\.0) times as long", profile.limit)
    assert [*profile.critical_path()] == ["core 17 reader"]


# Many rounds make a path that has been folded again and again.
@pytest.mark.parametrize("rounds", [1, 500])
def test_the_path_follows_semaphores_round_a_ring(session, rounds):
    turns = [400, 400, 2400, 400, 400]
    profile = relay(session, 5, turns.__getitem__, rounds, are_chained=True)
    assert causes_of(profile) == {"turns"} and "runs through 5 cores" in profile.limit
    line = line_of(RELAY, "noc_semaphore_inc")
    assert f"reader on cores 0-4 (busy up to the call at {line})" in profile.limit
    for core, own in enumerate(turns):
        share = share_on_path(profile, f"core {core} reader", line)
        assert share == pytest.approx(own / sum(turns), rel=0.1)
    assert 0 < share_on_path(profile, ".*", "a signal to cross the NoC") < 0.05


def test_the_path_passes_through_the_dispatcher(session):
    with sunfleck.profile() as profile:
        run = session.load(program("for (volatile uint32_t i = 0; i < c.a0; i = i + 1) {}"))
        time_of(run, 0, 30_000, group=(3, 1))
        time_of(run, 0, 10_000, group=(7, 1))
        run.stop()
    first, second = (share_on_path(profile, f"core {core} reader", "busy") for core in (3, 7))
    assert (first, second) == pytest.approx((0.75, 0.25), abs=0.05)


def paged(session, cores, first, stride, turns):
    pages = session.tensor(np.ones((32, 32 * 512)), "bfloat16", "tile")
    kernel = sunfleck.Kernel(
        KERNELS / "pages.cpp",
        pages.accessor_args(),
        lambda core: [pages.address, first(core), stride, turns],
    )
    return launched(session, kernel, cores, buffers=[km.Buffer(0, "bfloat16", 2048, 4)])


def test_a_bank_that_is_full_for_part_of_the_run(session):
    one_bank = paged(session, 8, lambda _: 3, 8, 2500)
    assert causes_of(one_bank) - {"link"} == {"bank"}
    found = re.search(r"DRAM bank 3 is full for (\d+)% of the run", one_bank.limit)
    # A bank gives 64 GB/s, and somewhat less in pages of this size.
    at_best = 8 * 32 * 2048 / 64e3 / one_bank.microseconds
    assert at_best < 0.6 and 0.9 * at_best < int(found[1]) / 100 < 1.4 * at_best

    spread = paged(session, 8, lambda core: core, 1, 2500)
    assert causes_of(spread) == {"few"} and spread.microseconds < 0.85 * one_bank.microseconds


def test_all_banks_full_is_no_fault_of_one(session):
    assert causes_of(paged(session, 120, lambda core: core, 1, 0)) - {"link"} == {"DRAM"}


def test_a_link_that_is_full_for_part_of_the_run(session):
    def sent(target):
        kernel = sunfleck.Kernel(
            KERNELS / "sender.cpp", args=lambda core: [*place_of(target(core)), core, 3000]
        )
        return launched(session, kernel, 12, buffers=[km.Buffer(0, "bfloat16", 2048, 13)])

    to_one, to_next = sent(lambda _: 0), sent(lambda core: (core + 1) % 12)
    assert causes_of(to_one) == {"link", "few"}
    found = re.search(r"NoC 0's link into \(1, 2\) is full for (\d+)%", to_one.limit)
    # A link takes 64 bytes in a cycle.
    at_best = 12 * 32 * 2048 / 64 / 1350 / to_one.microseconds
    assert at_best < 0.6 and 0.7 * at_best < int(found[1]) / 100 < 1.4 * at_best
    assert causes_of(to_next) == {"few"} and to_next.microseconds < 0.85 * to_one.microseconds


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    folder = tmp_path_factory.mktemp("causes")
    sunfleck_command("c++", KERNELS / "causes.asc", "-o", folder / "causes")
    with sunfleck.profile(events=0) as profile:
        subprocess.run([folder / "causes"], check=True, timeout=120)
    return profile


def test_the_atlas_names_its_kernels_and_their_causes(atlas):
    assert [(run.name, causes_of(run)) for run in atlas][:7] == [
        ("shares", set()),
        ("shares", {"uneven"}),
        ("shares", {"few"}),
        ("meetings", {"turns"}),
        ("meetings", {"few"}),
        ("reads", {"HBM"}),
        ("reads", set()),
    ]
    assert "core 0, vector 0, is busy 3.7 times" in atlas[1].limit
    assert "only 4 of the 40 vector cores" in atlas[2].limit
    assert re.search(r"HBM is \d+% full for [2-5]\d% of the run", atlas[5].limit)

    line = line_of(KERNELS / "causes.asc", "Duplicate")
    shares = [share_on_path(atlas[3], f"core {n // 2} vector {n % 2} V", line) for n in range(6)]
    assert shares == pytest.approx([1 / 6] * 6, rel=0.2)
    behind_a_queue = atlas[7]
    assert share_on_path(behind_a_queue, ".* V", line) > 0.3
    assert share_on_path(behind_a_queue, ".* MTE2", "DataCopy") > 0.1
    together = atlas[8]
    assert causes_of(together) == {"few"} and "runs through 6 cores" in str(together)
