"""The runs of a recording, or some of them, and their sums by name."""

from __future__ import annotations

import difflib
import heapq
import math
import operator
from collections import defaultdict
from functools import cached_property

from sunfleck._profile.model import Entry, Run

NONE_RECORDED = (
    "No run was recorded. A run counts if it starts and ends, with run.stop() or with its session, "
    "while it is profiled; the host's own matmul has no modelled time."
)
NO_DETAILS = "the recording was full or cut short, and has no details"
_length = operator.attrgetter("microseconds")


class Runs:
    def __init__(self, entries: list[Entry], whole: Runs | None = None) -> None:
        self.entries = entries
        #: All the runs of the recording.
        self.whole: Runs = self if whole is None else whole

    def __len__(self) -> int:
        return len(self.entries)

    @cached_property
    def microseconds(self) -> float:
        return math.fsum(map(_length, self.entries))

    @property
    def share(self) -> float:
        return self.microseconds / self.whole.microseconds if self.microseconds else 0

    @property
    def untimed(self) -> int:
        """How many of them were only counted."""
        return sum(not entry.is_timed for entry in self.entries)

    @cached_property
    def by_name(self) -> dict[str, Runs]:
        """The one with the most time first."""
        named = defaultdict(list)
        for entry in self.entries:
            named[entry.name].append(entry)
        parts = {name: Runs(entries, self.whole) for name, entries in named.items()}
        return dict(sorted(parts.items(), key=lambda item: -item[1].microseconds))

    @cached_property
    def _numbers(self) -> dict[Entry, int]:
        return {entry: number for number, entry in enumerate(self.entries)}

    def number_of(self, entry: Entry) -> int:
        """In the whole recording, from 0."""
        return self.whole._numbers[entry]

    def named(self, name: str) -> Runs:
        if name not in self.by_name:
            near = difflib.get_close_matches(name, self.by_name) or [*self.by_name][:5]
            hint = f"; try {' or '.join(map(repr, near))}" if near else ""
            raise KeyError(f"no run is named {name!r}{hint}")
        return self.by_name[name]

    def at(self, index: int) -> Runs:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there is no run {index}: there are {len(self)}, counted from 0")
        return Runs([self.entries[index]], self.whole)

    @property
    def longest(self) -> Entry:
        if not self.entries:
            raise RuntimeError(NONE_RECORDED)
        return max(self.entries, key=_length)

    def detailed(self, most: int) -> list[Entry]:
        """The longest of those that have details, in the order in which they ran."""
        entries = (entry for entry in self.entries if entry.has_details)
        return sorted(heapq.nlargest(most, entries, key=_length), key=self.number_of)

    def longest_run(self) -> Run:
        """Of those that have details."""
        if not (found := self.detailed(1)):
            raise RuntimeError(f"{self.longest.name}: {NO_DETAILS}")
        return found[0].run
