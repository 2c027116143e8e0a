"""A change that is worth a run, and what both machines' choices of them share."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sunfleck._profile.model import Cause, Run

#: What takes less of a run's time than this is not worth a run of the program.
NOTABLE = 0.05


@dataclass(frozen=True)
class Candidate:
    change: dict[str, Any]
    title: str
    #: The share of the run's time that it concerns. It decides what is tried first, and is no gain.
    stake: float
    #: What to edit. An upper bound has nothing.
    edit: str = ""
    cost: str = ""
    caveat: str = ""
    #: The likely reason, if the program then fails or does something else.
    risk: str = ""
    #: For a change of several buffers or movers: which. It has to do better than a change of fewer.
    parts: frozenset[object] = frozenset()


@dataclass(frozen=True)
class Spent:
    """Some of the time of a CPU or pipe, on the core where that is most."""

    share: float
    #: The largest first.
    causes: list[Cause]

    @property
    def places(self) -> str:
        """Such as " (reader.cpp:16)", or nothing."""
        return at(cause.place for cause in self.causes)


def spent(run: Run, track: str, kind: str, text: str = ".*") -> Spent:
    """`track` and `text` are patterns, for the name of the CPU or pipe and for the causes' text."""
    causes = {each for each in run.causes if each.kind == kind and re.fullmatch(text, each.text)}
    causes |= {each.rest for each in run.tracks if each.rest.kind == kind}
    found = (
        Counter({cause: cycles for cause, cycles in each.totals.items() if cause in causes})
        for each in run.tracks
        if re.fullmatch(track, each.name)
    )
    most = max(found, key=Counter.total, default=Counter[Cause]())
    return Spent(most.total() / run.end, [cause for cause, _ in most.most_common()])


def at(places: Iterable[str]) -> str:
    known = [*dict.fromkeys(filter(None, places))][:3]
    return f" ({', '.join(known)})" if known else ""


def place_of(file: str, line: int) -> str:
    return Cause("", file=file, line=line).place


def listed(words: Iterable[object]) -> str:
    *others, last = map(str, words)
    return f"{', '.join(others)} and {last}" if others else last


def size_text(size: int) -> str:
    return f"{size / 1024:.0f} KiB" if size >= 10240 or size % 1024 == 0 else f"{size:,} bytes"
