"""Causes that no one kernel's times show. Each function gives what it finds, if anything.

All of them look at the critical path, so that what does not delay the run's end is not blamed.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sunfleck._profile import analysis, critical_path
from sunfleck._profile.model import COMPUTE_CPUS, Run, Track, Windows

#: From this share of the run on, a full bank or link is named.
CROWDED = 0.2
#: Cores take turns only if none is at work, or on the path, for more than this share of the run.
SELDOM_AT_WORK = 0.75
#: Work is uneven if a core has this many times the mean.
UNEVEN = 1.4
#: A core counts as at work if it has this share of the busiest one's work.
AT_WORK = 0.1
#: Less work than this on a core would hardly be sooner done on several.
WORTH_SHARING_MICROSECONDS = 2

_Unit = tuple[int, str]


class Finding(NamedTuple):
    sentence: str
    brief: str
    #: Whether it is about DRAM or HBM.
    is_of_memory: bool = False


def _waits_for_other_cores(track: Track) -> int:
    others = (*COMPUTE_CPUS, "PipeBarrier", "the start")
    return sum(
        cycles
        for cause, cycles in track.totals.items()
        if cause.kind == "wait" and not cause.peer and not cause.text.startswith(others)
    )


def turns(run: Run) -> list[Finding]:
    """The cores wait for one another."""
    units = critical_path.by_unit(run)
    occupied = _times(run.tracks, "busy", "transfer")
    if (
        len(units) < 2
        or max(*units.values(), *occupied.values()) > SELDOM_AT_WORK * run.end
        or critical_path.share(run, "idle") > 1 / 3
        or max(_waits_for_other_cores(step.track) for step in run.path) < run.end / 4
    ):
        return []
    # The path also moves among cores that work at the same time and meet now and then. But it then
    # has only a small part of each one's work.
    alone = sum(time * min(1, time / max(occupied[unit], 1)) for unit, time in units.items())
    if alone < 0.6 * run.end:
        return []
    name, cause, cycles, cores = critical_path.rows(run)[0]
    sentence = (
        f"waiting for other cores is the limit: the critical path {critical_path.extent(run)}, "
        f"and spends {cycles / run.end:.0%} in {name} on {critical_path.cores_text(run, cores)} "
        f"({critical_path.title(cause)}{cause.place and ' at ' + cause.place})"
    )
    return [Finding(sentence, "cores wait for each other")]


def crowding(run: Run) -> list[Finding]:
    """A bank, a link or HBM is full for some of the run."""
    if run.windows is None:
        return _full_hbm(run)
    if critical_path.share(run, "transfer", "wait") < CROWDED / 2:
        return []
    return [*_full_banks(run, run.windows), *_full_links(run, run.windows)]


def _for_share(run: Run, cycles: int) -> str:
    # The last window may reach beyond the run's end.
    return f"for {min(1, cycles / run.end):.0%} of the run"


def _full_banks(run: Run, windows: Windows) -> list[Finding]:
    full = windows.some_bank_full
    if full < CROWDED * run.end:
        return []
    when = _for_share(run, full)
    mean_load = windows.banks_busy_meanwhile / full / len(windows.banks_full)
    if mean_load >= 0.6:
        return [Finding(f"DRAM as a whole is full {when}", "DRAM full", is_of_memory=True)]
    fullest = max(windows.banks_full)
    which = f"DRAM bank {windows.banks_full.index(fullest)}"
    sentence = (
        f"{which if fullest >= 0.9 * full else 'one DRAM bank or another'} is full {when}, "
        f"while the mean bank is only {mean_load:.0%} busy"
    )
    return [Finding(sentence, "a bank full", is_of_memory=True)]


def _full_links(run: Run, windows: Windows) -> list[Finding]:
    findings = []
    for noc, full in enumerate(windows.some_link_full):
        if full >= CROWDED * run.end:
            links = (link for link in windows.links_full if link[0] == noc)
            _, x, y, way, fullest = max(links, key=lambda link: (link[4], link[3]))
            name, when = analysis.link_name(x, y, way), _for_share(run, full)
            sentence = (
                f"NoC {noc}'s link {name} is full {when}"
                if fullest >= 0.9 * full
                else f"one link of NoC {noc} or another is full {when}, most often that {name}"
            )
            findings.append(Finding(sentence, "a link full"))
    return findings


def _full_hbm(run: Run) -> list[Finding]:
    on_path = sum(step.cycles for step in run.path if step.track.name.endswith("MTE2"))
    if min(run.reading, 2 * on_path) < CROWDED * run.end:
        return []
    load = min(1, run.hbm_read_bytes / (run.peak_bytes * run.reading))
    sentence = f"HBM is {load:.0%} full {_for_share(run, run.reading)}, while cores read it"
    return [Finding(sentence, "HBM full", is_of_memory=True)] if load >= analysis.FULL else []


def barriers(run: Run) -> list[Finding]:
    """On the Atlas A2, the scalar unit stands at a barrier while MTE2 has nothing to load."""
    totals = analysis.mean_totals(run)
    for name, causes in totals.items():
        loader = totals.get(name.removesuffix("S") + "MTE2", {})
        waits = {cause: time for cause, time in causes.items() if cause.text == "PipeBarrier"}
        start = sum(time for cause, time in causes.items() if cause.text.startswith("the start"))
        starved = sum(time for cause, time in loader.items() if cause.kind == "idle") - start
        if sum(waits.values()) > run.end / 2 and starved > CROWDED * run.end:
            place = max(waits, key=waits.__getitem__).place
            sentence = (
                f"{name} waits {sum(waits.values()) / run.end:.0%} at a barrier of all pipes"
                f"{place and ' at ' + place}, and issues no load meanwhile"
            )
            return [Finding(sentence, "a barrier of all pipes")]
    return []


def _mean(times: Collection[int]) -> float:
    return sum(times) / len(times)


def _times(tracks: Iterable[Track], *kinds: str) -> dict[_Unit, int]:
    """For each core, the most that one of its tracks has."""
    times: dict[_Unit, int] = {}
    for track in tracks:
        times[track.unit] = max(times.get(track.unit, 0), track.time(*kinds))
    return times


def _work(run: Run, *kinds: str) -> dict[_Unit, int]:
    """The same, for the kind of core on which the path spends longest; but not for a thread's."""
    alike = [
        track
        for (core, part), _ in critical_path.by_unit(run).most_common(1)
        for track in run.tracks
        if max(core, track.core) < run.first_cluster and bool(track.unit[1]) == bool(part)
    ]
    return _times(alike, *kinds)


def _at_work(run: Run, work: dict[_Unit, int]) -> list[int]:
    """The times of the cores that are; none if there is too little work to share."""
    most = max(work.values(), default=0)
    if run.microseconds(most) < WORTH_SHARING_MICROSECONDS:
        return []
    bystanders = _bystanders(run, work)
    return [
        cycles
        for unit, cycles in work.items()
        if cycles >= most / 2 or (cycles >= AT_WORK * most and unit not in bystanders)
    ]


def _bystanders(run: Run, work: dict[_Unit, int]) -> set[_Unit]:
    """Cores that only start and stop Komorebi's loop of commands, which is much of a short run."""
    if not any(cause.text == "awaiting the next command" for cause in run.causes):
        return set()
    busy = _work(run, "busy")
    least, most = min(busy.values()), max(busy.values())
    return {
        unit
        for unit, cycles in busy.items()
        if cycles < least + AT_WORK * (most - least)
        and run.microseconds(max(least, work[unit] - cycles)) < WORTH_SHARING_MICROSECONDS
    }


def uneven_work(run: Run) -> list[Finding]:
    # Waits for transfers alone differ with a core's place, although its work is the same.
    busy, occupied = _work(run, "busy"), _work(run, "busy", "transfer")
    at_work = _at_work(run, occupied)
    if not at_work or not any(busy.values()) or max(at_work) < UNEVEN * _mean(occupied.values()):
        return []
    if len(at_work) > 1 and max(at_work) < UNEVEN * _mean(at_work) and few_cores(run):
        return []  # The others have no share at all, and that is said.
    mean = _mean(busy.values())
    heavy = [unit for unit, cycles in busy.items() if cycles >= UNEVEN * mean]
    work_on_path = (step for step in run.path if step.cause.kind in ("busy", "transfer"))
    if sum(step.cycles for step in work_on_path if step.track.unit in heavy) < run.end / 2:
        return []
    core, part = heaviest = max(heavy, key=busy.__getitem__)
    sentence = (
        f"the work is uneven: core {core}{part and ', ' + part + ','} is busy "
        f"{busy[heaviest] / mean:.1f} times as long as the mean of the {len(busy)} cores"
    )
    return [Finding(sentence, "uneven work")]


def few_cores(run: Run) -> list[Finding]:
    work = _work(run, "busy", "transfer")
    at_work = len(_at_work(run, work))
    are_vectors = any(part for _, part in work)
    cores = run.card_cores * (2 if are_vectors else 1)
    sentence = (
        f"only {at_work} of the {cores} {'vector ' * are_vectors}cores "
        f"{'is' if at_work == 1 else 'are'} at work"
    )
    return [Finding(sentence, f"{at_work} of {cores} cores")] if 0 < 2 * at_work <= cores else []
