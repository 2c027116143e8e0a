"""What a run's totals mean: the mean core, and the load on the NoCs."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sunfleck._profile.model import Cause, Noc, Run, Track

#: A core counts as working if it is occupied for this share of the most occupied one's time.
WORKING = 0.25
#: From this share of its time on, a link, a bank or a pipe is worth calling full.
FULL = 0.75
INTO_TILE = 2


def tracks_by_core(run: Run) -> dict[int, list[Track]]:
    cores = defaultdict(list)
    for track in run.tracks:
        cores[track.core].append(track)
    return cores


def working_cores(run: Run) -> dict[int, list[Track]]:
    cores = tracks_by_core(run)
    occupied = {
        core: run.end - min(track.time("idle") for track in tracks)
        for core, tracks in cores.items()
    }
    # A thread that drives the grid is at work throughout, and must not hide the grid.
    least = WORKING * max((occupied[core] for core in cores if core < run.first_cluster), default=0)
    return {
        core: tracks
        for core, tracks in cores.items()
        if occupied[core] >= least or core >= run.first_cluster
    }


def tensix_cores(run: Run, cores: Iterable[int]) -> list[int]:
    return [core for core in cores if core < run.first_cluster]


def link_loads(run: Run) -> list[str]:
    return [
        f"Link {link} to island {island}: {size:,} bytes, busy for {busy / run.end:.0%} of the run."
        for island, link, size, busy in run.ethernet
    ]


def mean_totals(run: Run) -> dict[str, dict[Cause, float]]:
    """For each name of a track, its mean over the working cores that have it."""
    sums: dict[str, Counter[Cause]] = defaultdict(Counter)
    counts: Counter[str] = Counter()
    for tracks in working_cores(run).values():
        for track in tracks:
            sums[track.name].update(track.totals)
            counts[track.name] += 1
    return {
        name: {cause: cycles / counts[name] for cause, cycles in totals.most_common()}
        for name, totals in sums.items()
    }


class NocLoad(NamedTuple):
    """The rate, and how full things are, count only the time when it had anything in flight."""

    name: str
    in_use: float
    rate: float
    busiest_link: str
    #: The share of the NoC's traffic that crosses that link.
    crossing: float
    link_full: float
    bank_full: float

    @property
    def bottleneck(self) -> str:
        if self.link_full >= max(FULL, self.bank_full):
            return f"the link {self.busiest_link} is {self.link_full:.0%} full"
        return f"DRAM is {self.bank_full:.0%} busy" if self.bank_full >= FULL else ""

    @property
    def text(self) -> str:
        if not self.in_use:
            return f"{self.name} is not used."
        return (
            f"{self.name}: {self.rate:.0f} GB/s for {self.in_use:.0%} of the run. Meanwhile the "
            f"busiest link, with {self.crossing:.0%} of the traffic, is {self.link_full:.0%} full, "
            f"and the busiest DRAM bank {self.bank_full:.0%}."
        )


def noc_loads(run: Run) -> list[NocLoad]:
    return [_load(run, f"NoC {number}", noc) for number, noc in enumerate(run.nocs)]


def link_name(x: int, y: int, way: int) -> str:
    return f"{('along the row from', 'along the column from', 'into')[way]} ({x}, {y})"


def _load(run: Run, name: str, noc: Noc) -> NocLoad:
    x, y, way, busy = max(noc.links, key=lambda link: link[3], default=(0, 0, 0, 0))
    delivered = sum(link[3] for link in noc.links if link[2] == INTO_TILE)
    active = max(noc.active, 1)
    return NocLoad(
        name,
        min(1, noc.active / run.end),
        run.gigabytes_per_second(noc.bytes, active),
        link_name(x, y, way),
        busy / max(delivered, 1),
        min(1, busy / active),
        min(1, max(bank[3] for bank in noc.banks) / active),
    )


def noc_comparison(run: Run) -> str:
    """Why one NoC is slower than the other, if a link of each is what holds it back."""
    loads = [load for load in noc_loads(run) if load.link_full >= FULL and load.in_use >= 0.05]
    if len(loads) < 2:
        return ""
    slow, fast = sorted(loads, key=lambda load: load.rate)
    if slow.rate > 0.9 * fast.rate or slow.crossing <= fast.crossing:
        return ""
    return (
        f"{slow.name} reaches {slow.rate:.0f} GB/s and {fast.name} {fast.rate:.0f}, because its "
        f"routes put {slow.crossing:.0%} of the traffic on one link, {slow.busiest_link}, against "
        f"{fast.crossing:.0%}."
    )


def heading(run: Run) -> str:
    cores = len(tensix_cores(run, tracks_by_core(run)))
    return (
        f"{run.microseconds(run.end):.1f} us modelled on {cores} core{'s' * (cores != 1)} "
        f"of the {run.machine}{run.caller and ', from ' + run.caller.rpartition('/')[2]}"
    )


def left_out(run: Run) -> str:
    """What the timeline lacks; empty if nothing."""
    spans = sum(track.left_out for track in run.tracks)
    start = f"The timeline begins at {run.microseconds(run.start):.1f} us. " if run.start else ""
    if not spans and not run.transfers_left_out:
        return start.strip()
    cut = run.microseconds(min((track.cut for track in run.tracks), default=0))
    return (
        f"{start}The timeline leaves out {spans:,} later spans and {run.transfers_left_out:,} "
        f"transfers; its spans are complete up to {cut:.1f} us. Totals cover the whole run. "
        "See --events and --from."
    )
