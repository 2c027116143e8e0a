# ruff: noqa: F811
"""The transport at its extremes, against what the published parts of a hop add up to."""

import numpy as np
import pytest

from talk_support import session, warnings  # noqa: F401
from test_messages import KERNELS, Courier, plain_program

CYCLES_OF_A_BIN = 394 + 423 + 329
CYCLES_OF_A_VISIT = 386


def cycles(courier, *run, **options):
    return courier.run.wait(courier.submit(0, *run, **options)).microseconds * 1350


def cycles_of_one_more(courier, ranks, hops, **options):
    """For each rank's sending one message more."""
    cycles(courier, ranks, 1, hops, **options)
    short, long = (cycles(courier, ranks, each, hops, **options) for each in (50, 100))
    courier.check()
    return (long - short) / 50


def test_bins_leave_one_by_one(session):
    arrivals = session.empty((120, 4), "uint32", shard_grid=session.grid)
    run = session.load(plain_program(KERNELS / "fan_out.cpp").dynamic(1))
    run.wait(run.submit(1, (0, 14), [arrivals.address], exclusive=True))
    run.stop()
    gaps = np.diff(np.sort(arrivals.read()[1:12, 0]))
    assert np.median(gaps) == pytest.approx(CYCLES_OF_A_BIN, rel=0.2)
    assert gaps.min() > CYCLES_OF_A_BIN / 2


def test_messages_for_one_rank_go_at_the_pace_of_its_compute(session):
    each = cycles_of_one_more(Courier(session), 30, 1, targets=1) / 30
    assert CYCLES_OF_A_VISIT / 2 < each < 2 * CYCLES_OF_A_VISIT + CYCLES_OF_A_BIN / 2


@pytest.mark.parametrize(("release", "least", "most"), [("0.1", 1.5, 5), ("0.6", 0.7, 1.2)])
def test_idle_ranks_slow_a_hop_only_in_the_early_release(
    session, monkeypatch, release, least, most
):
    monkeypatch.setenv("SUNFLECK_KOMOREBI", release)
    courier = Courier(session)

    def hop(ranks):
        short, long = (cycles(courier, ranks, 1, hops) for hops in (100, 300))
        return (long - short) / 200

    before, crowded, after = hop(12), hop(118), hop(12)
    courier.check()
    assert least < crowded / before < most
    assert after == pytest.approx(before, rel=0.05)
