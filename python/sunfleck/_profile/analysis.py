"""What a run's totals mean: the mean core, the load on the NoCs, and the limit."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sunfleck._profile.model import Cause, Noc, Run, Track

#: A core counts as working if it is occupied for this share of the most occupied one's time.
WORKING = 0.25
#: From this share of its time on, a link, a bank or a pipe is worth calling full.
FULL = 0.75
#: If every kernel is idle for more than this share of the run, none of them is the limit.
NEARLY_IDLE = 0.8
INTO_TILE = 2
COMPUTE_CPUS = ("unpack", "math", "pack")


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


def _load(run: Run, name: str, noc: Noc) -> NocLoad:
    x, y, way, busy = max(noc.links, key=lambda link: link[3], default=(0, 0, 0, 0))
    delivered = sum(link[3] for link in noc.links if link[2] == INTO_TILE)
    active = max(noc.active, 1)
    return NocLoad(
        name,
        min(1, noc.active / run.end),
        run.gigabytes_per_second(noc.bytes, active),
        f"{('along the row from', 'along the column from', 'into')[way]} ({x}, {y})",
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


def limit(run: Run) -> str:
    """One sentence."""
    if run.cut_short:
        return f"the run ended before its kernels had finished; until then, {_limit(run)}"
    return _limit(run)


def brief_limit(run: Run) -> str:
    return limit(run).rpartition("; ")[2]


def _limit(run: Run) -> str:
    if not run.tracks:
        return "the kernel does nothing"
    if not run.nocs:
        return _pipe_limit(run)
    idle = min(track.time("idle") for track in run.tracks) / run.end
    remark = f"every kernel is idle for at least {idle:.0%} of the run"
    if idle > NEARLY_IDLE:
        return f"{remark}; {_idle_limit(run)}"
    return _kernel_limit(run) + (f"; but {remark}, so give it more work" if idle > 0.5 else "")


def _kernel_of(track_name: str) -> str:
    if track_name.startswith("x280"):
        return f"thread's core {track_name[-1]}"
    return "compute" if track_name in COMPUTE_CPUS else track_name


def _subject(kernel: str) -> str:
    return kernel if kernel == "compute" else f"the {kernel}"


def _own_time(run: Run, tracks: list[Track]) -> int:
    """For how long a kernel on one core is neither idle nor held up by another kernel."""
    longest = max(track.time("busy", "transfer") for track in tracks)
    if len(tracks) == 1:
        return longest
    # Compute's three CPUs may take turns, and then the kernel is busier than any one of them.
    held_up = sum(
        cycles
        for track in tracks
        for cause, cycles in track.totals.items()
        if (cause.kind == "buffer" and cause.peer not in COMPUTE_CPUS)
        or (cause.kind == "wait" and not cause.text.startswith(COMPUTE_CPUS))
    )
    return max(longest, run.end - held_up - max(track.time("idle") for track in tracks))


def _kernel_limit(run: Run) -> str:
    kernels = defaultdict(list)
    for track in run.tracks:
        kernels[track.core, _kernel_of(track.name)].append(track)
    core, kernel = max(kernels, key=lambda key: _own_time(run, kernels[key]))

    # Who waits for that kernel: compute by preference, since keeping it fed is the aim.
    waits: Counter[tuple[str, str]] = Counter()
    for name, totals in mean_totals(run).items():
        for cause, cycles in totals.items():
            if cause.kind == "buffer" and _kernel_of(cause.peer) == kernel != _kernel_of(name):
                waits[_kernel_of(name), cause.text.partition(" in ")[2]] += round(cycles)
    start = ""
    for (waiter, buffer), cycles in waits.most_common(1):
        start = f"{_subject(waiter)} waits {cycles / run.end:.0%} on {buffer}; "

    track = max(kernels[core, kernel], key=lambda track: track.time("busy", "transfer"))
    where = f"on {run.core_name(core)} " if len(working_cores(run)) > 1 else ""
    return f"{start}{_subject(kernel)} is the limit: {where}{_occupation(run, track)}"


def _idle_limit(run: Run) -> str:
    awaited = {cause.text for cause in run.causes if cause.kind == "idle"}
    if any("messages" in text for text in awaited):
        return "the latency of messages and commands is the limit, so keep more in flight"
    return "issuing commands is the limit, so give each more work or keep more in flight"


def _occupation(run: Run, track: Track) -> str:
    if track.time("busy") >= track.time("transfer"):
        who = track.name if track.name in COMPUTE_CPUS else "it"
        return f"{who} is busy {track.time('busy') / run.end:.0%} of the time"
    waits: Counter[tuple[str, str]] = Counter()
    for cause, cycles in track.totals.items():
        waits[cause.text, cause.peer] += cycles if cause.kind == "transfer" else 0
    (((what, noc), cycles),) = waits.most_common(1)
    reasons = [f", where {n.bottleneck}" for n in noc_loads(run) if n.name == noc and n.bottleneck]
    return f"it waits {cycles / run.end:.0%} for {what}{''.join(reasons)}"


def _pipe_limit(run: Run) -> str:
    totals = mean_totals(run)
    busy = {
        name: sum(cycles for cause, cycles in causes.items() if cause.kind == "busy") / run.end
        for name, causes in totals.items()
    }
    pipe = max(busy, key=busy.__getitem__)
    waiter = "M" if pipe != "M" and "M" in totals else "MTE2" if pipe == "M" else "V"
    waits: dict[str, float] = defaultdict(float)
    for cause, cycles in totals.get(waiter, {}).items():
        if cause.waits:
            waits[cause.text] += cycles / run.end
    start = ""
    if waits:
        longest = max(waits, key=waits.__getitem__)
        start = f"{waiter} waits {waits[longest]:.0%} on {longest}; "
    text = f"{start}{pipe} is the limit: it is busy {busy[pipe]:.0%} of the time"
    return text if busy[pipe] >= FULL else f"{text}, so the pipes or cores could overlap more"


def heading(run: Run) -> str:
    cores = len(tensix_cores(run, tracks_by_core(run)))
    return (
        f"{run.microseconds(run.end):.1f} us modelled on {cores} core{'s' * (cores != 1)} "
        f"of the {run.machine}"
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
