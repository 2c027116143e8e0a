"""`WhatIf`: the gains, ranked, and their text."""

from __future__ import annotations

from dataclasses import dataclass

from sunfleck import _html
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
        lines = [self._heading(), "Remedies:" if self.remedies else "No remedy was found."]
        for rank, gain in enumerate(self.remedies, 1):
            lines += [f"{rank:2}. {self._line(gain)}", f"    Edit: {gain.edit}"]
        if self.bounds:
            lines += ["Upper bounds:", *(f"  - {self._line(gain)}" for gain in self.bounds)]
        if idle := self._idle():
            lines += ["Little or no gain:", *(f"  - {self._line(gain)}" for gain in idle)]
        return "\n".join(map(printable, lines + self.remarks))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        parts = [_html.paragraph(_html.Strong(self._heading()))]
        parts.append(_html.paragraph("" if self.remedies else "No remedy was found."))
        kinds = {
            "remedy": self.remedies,
            "upper bound": self.bounds,
            "little or no gain": self._idle(),
        }
        rows = (self._row(kind, gain) for kind, gains in kinds.items() for gain in gains)
        head = ["", "in", "change", "gain", "us before", "after", "of the whole"]
        parts.append(_html.table(head, rows, "<<<>>>>"))
        remarks = [_html.left_out(len(self.gains)), *self.remarks]
        return _html.output(*parts, *map(_html.paragraph, remarks))

    def _idle(self) -> list[Gain]:
        return [gain for gain in self.gains if gain.share < LEAST_GAIN]

    def _heading(self) -> str:
        text = f"What if: {self.microseconds:.1f} us modelled in a plain run"
        if any(entry.run.machine != "Blackhole" for entry in self.profile._runs.detailed(1)):
            text += ", with the host's time for each launch, which a profile leaves out"
        return text

    @staticmethod
    def _size(gain: Gain) -> str:
        if abs(gain.share) < 0.005:
            return "the same"
        return f"{abs(gain.share):.0%} {'faster' if gain.share > 0 else 'slower'}"

    def _row(self, kind: str, gain: Gain) -> list[_html.Cell]:
        change = [gain.change, gain.cost, *(f"but {note}" for note in gain.notes)]
        if kind == "remedy":
            change = [_html.Strong(gain.change), *change[1:], f"Edit: {gain.edit}"]
        times = (f"{time:.1f}" for time in (gain.microseconds_before, gain.microseconds))
        return [kind, gain.name, change, self._size(gain), *times, f"{gain.share_of_whole:.1%}"]

    def _line(self, gain: Gain) -> str:
        size = self._size(gain)
        times = f"{gain.microseconds:.1f} us"
        subject = ""
        if len(self.profile.operations) > 1:
            subject = f"{gain.name}, "
            times += f" for {gain.microseconds_before:.1f}; {gain.share_of_whole:.1%} of the whole"
        text = f"{subject}{gain.change}: {', '.join(filter(None, [size, gain.cost]))} ({times})"
        return f"{text}; but {'; '.join(gain.notes)}" if gain.notes else text
