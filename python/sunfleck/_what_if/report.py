"""`WhatIf`: the gains, ranked, and their text."""

from __future__ import annotations

from dataclasses import dataclass

from sunfleck._profile import Profile
from sunfleck._text import printable
from sunfleck._what_if.gains import Gain

#: A change that saves less of its runs' time than this is not ranked.
LEAST_GAIN = 0.02


@dataclass(frozen=True, repr=False)
class WhatIf:
    """What each change would gain. It prints as a report."""

    profile: Profile
    #: The card time of all the runs, with no change.
    microseconds: float
    #: Of each change that gave a time, the one that saves the most first.
    gains: list[Gain]
    #: The changes that gave none, and whatever else the reader should know.
    remarks: list[str]

    @property
    def remedies(self) -> list[Gain]:
        """The gains that an edit of the program can have."""
        return [gain for gain in self.gains if gain.edit and gain.share >= LEAST_GAIN]

    @property
    def bounds(self) -> list[Gain]:
        """The gains of changes that no edit makes, such as a line that takes no time."""
        return [gain for gain in self.gains if not gain.edit and gain.share >= LEAST_GAIN]

    def __str__(self) -> str:
        lines = [f"What if: {self.microseconds:.1f} us modelled in a plain run"]
        if any(entry.run.machine != "Blackhole" for entry in self.profile._runs.detailed(1)):
            lines[0] += ", with the host's time for each launch, which a profile leaves out"
        lines.append("Remedies:" if self.remedies else "No remedy was found.")
        for rank, gain in enumerate(self.remedies, 1):
            lines += [f"{rank:2}. {self._line(gain)}", f"    Edit: {gain.edit}"]
        if self.bounds:
            lines += ["Upper bounds:", *(f"  - {self._line(gain)}" for gain in self.bounds)]
        if idle := [gain for gain in self.gains if gain.share < LEAST_GAIN]:
            lines += ["Little or no gain:", *(f"  - {self._line(gain)}" for gain in idle)]
        return "\n".join(map(printable, lines + self.remarks))

    __repr__ = __str__

    def _line(self, gain: Gain) -> str:
        size = f"{abs(gain.share):.0%} {'faster' if gain.share > 0 else 'slower'}"
        if abs(gain.share) < 0.005:
            size = "the same"
        times = f"{gain.microseconds:.1f} us"
        subject = ""
        if len(self.profile.operations) > 1:
            subject = f"{gain.name}, "
            times += f" for {gain.microseconds_before:.1f}; {gain.share_of_whole:.1%} of the whole"
        text = f"{subject}{gain.change}: {', '.join(filter(None, [size, gain.cost]))} ({times})"
        return f"{text}; but {'; '.join(gain.notes)}" if gain.notes else text
