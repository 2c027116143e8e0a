"""What a change has gained: its execution of the program, set against a plain one."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from sunfleck._what_if.answers import Answers
from sunfleck._what_if.candidates import Candidate


@dataclass(frozen=True)
class Gain:
    """One change, and the modelled time that the program took with it."""

    #: Of the kernel or operation that was changed.
    name: str
    change: str
    #: What to edit. Empty for an upper bound.
    edit: str
    #: The memory that it needs, if any.
    cost: str
    #: Of the runs of that name, added up.
    microseconds: float
    microseconds_before: float
    #: The share of the whole program's card time that it saves.
    share_of_whole: float
    #: Whatever else it changes: results, or the program's own decisions.
    notes: tuple[str, ...]

    @property
    def share(self) -> float:
        """Of those runs' time, that it saves. Negative if they become slower."""
        return 1 - self.microseconds / self.microseconds_before


@dataclass(frozen=True)
class Baseline:
    plain: Answers
    #: Whether a second execution without a change has done the same, and so can be compared.
    repeats_launches: bool
    repeats_work: bool
    repeats_results: bool

    @staticmethod
    def of(plain: Answers, profiled: Answers) -> Baseline:
        launches = plain.names == profiled.names
        pairs = [*zip(plain.runs, profiled.runs, strict=False)]
        work = launches and all(one.work == other.work for one, other in pairs)
        results = work and all(one.results == other.results for one, other in pairs)
        return Baseline(plain, launches, work, results)

    @property
    def remark(self) -> str:
        if not self.repeats_work:
            return (
                "The program does other work each time even without a change, so the gains "
                "include that difference. Only its first execution gets any input."
            )
        if not self.repeats_results:
            return (
                "The kernels write other bytes each time even without a change, so results were "
                "not compared; seed the program's random numbers."
            )
        return ""

    def gain(self, name: str, candidate: Candidate, changed: Answers) -> Gain | str:
        """Or else why there is none."""
        before = self.plain
        notes = [candidate.caveat]
        risk = f" ({candidate.risk})" if candidate.risk else ""
        if _fails_to_batch(changed):
            return (
                "between these barriers the kernel moves data the other way, or waits or signals, "
                "so the whole loop has to work in blocks; try that by hand"
            )
        if cramped := sum("lacks_room" in run.facts for run in changed.runs):
            if cramped == changed.names.count(name):
                return "L1 has no room for it"
            notes.append(f"{cramped} of these runs have no room in L1, and keep their buffers")
        if changed.failure:
            # Runs that were whole still count, as when a script's check of its results fails.
            whole = self._whole_runs(changed)
            if name not in before.names[:whole]:
                return f"the program then fails{risk}: {changed.failure}"
            timed, runs = before.names[:whole].count(name), before.names.count(name)
            part = f" after {timed} of these {runs} runs, and only those count" * (timed < runs)
            notes.append(f"the program then fails{part}: {changed.failure}")
            before = Answers(before.runs[:whole], "")
            changed = Answers(changed.runs[:whole], "")
        elif name not in changed.names:
            return "the program then launches other work"
        notes += [note + risk for note in self._differences(before, changed)]
        saved = before.microseconds() - changed.microseconds()
        return Gain(
            name,
            candidate.title,
            candidate.edit,
            candidate.cost,
            changed.microseconds(name),
            before.microseconds(name),
            saved / self.plain.microseconds(),
            tuple(filter(None, notes)),
        )

    def _whole_runs(self, failed: Answers) -> int:
        """How many of the first runs did all their work."""
        count = 0
        for plain, run in zip(self.plain.runs, failed.runs, strict=False):
            if (plain.name, plain.work) != (run.name, run.work) or run.facts.get("is_cut_short"):
                break
            count += 1
        return count

    def _differences(self, before: Answers, changed: Answers) -> list[str]:
        notes = []
        if any(run.facts.get("has_read_clock") for run in changed.runs):
            notes.append("a kernel reads the clock, so its own decisions may change")
        pairs = [*zip(before.runs, changed.runs, strict=False)]
        if self.repeats_launches and before.names != changed.names:
            notes.append("the program then launches other work")
        elif self.repeats_work and any(one.work != other.work for one, other in pairs):
            notes.append("the kernels then decide otherwise: their transfers or arithmetic differ")
        elif self.repeats_results and any(one.results != other.results for one, other in pairs):
            notes.append("the results differ")
        return notes


def _fails_to_batch(changed: Answers) -> bool:
    """Whether something else has ended most of one mover's batches at their first barrier."""
    surplus: Counter[str] = Counter()
    for run in changed.runs:
        for mover, counts in run.facts.get("batching", {}).items():
            surplus[mover] += 2 * counts["barriers_saved"] - counts["batches"]
    return min(surplus.values(), default=0) < 0
