"""A run's critical path, summed by CPU or pipe and by line."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sunfleck._profile.model import Cause, Run

#: Of the runs of numbers in a list of cores, so many are named.
RANGES_NAMED = 3


class Row(NamedTuple):
    name: str
    cause: Cause
    cycles: int
    #: The one with the most of that time first.
    cores: list[int]


def title(cause: Cause) -> str:
    """On Blackhole, busy time is put down to the call that ends it."""
    return "busy up to the call" if cause.file and cause.title == "busy" else cause.title


def rows(run: Run) -> list[Row]:
    """The longest first."""
    sums: dict[tuple[str, Cause], Counter[int]] = defaultdict(Counter)
    for track, cause, cycles in run.path:
        sums[track.name, cause][track.core] += cycles
    every = [
        Row(name, cause, cores.total(), [core for core, _ in cores.most_common()])
        for (name, cause), cores in sums.items()
    ]
    return sorted(every, key=lambda row: (-row.cycles, row.name, row.cause))


def by_unit(run: Run) -> Counter[tuple[int, str]]:
    cycles: Counter[tuple[int, str]] = Counter()
    for step in run.path:
        cycles[step.track.unit] += step.cycles
    return cycles


def share(run: Run, *kinds: str) -> float:
    return sum(step.cycles for step in run.path if step.cause.kind in kinds) / run.end


def extent(run: Run) -> str:
    count = len(by_unit(run))
    if count > 1:
        return f"runs through {count} cores"
    return f"stays on {run.core_name(run.path[0].track.core)}"


def cores_text(run: Run, cores: Iterable[int]) -> str:
    """Such as "cores 0-7, 12"."""
    numbers = sorted(set(cores))
    if len(numbers) == 1 or numbers[0] >= run.first_cluster:
        return ", ".join(map(run.core_name, numbers))
    ranges = []
    for _, group in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (core for _, core in group)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    return f"cores {', '.join(ranges)}" if len(ranges) <= RANGES_NAMED else f"{len(numbers)} cores"
