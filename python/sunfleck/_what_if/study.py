"""From a profiled execution of a program to its gains, with one more execution for each change."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from _sunfleck_native import progress
from sunfleck._profile import Profile
from sunfleck._what_if import ascend, blackhole
from sunfleck._what_if.answers import Answer, Answers, Program, ask
from sunfleck._what_if.candidates import Candidate
from sunfleck._what_if.gains import Baseline, Gain
from sunfleck._what_if.report import WhatIf

DEFAULT_TRIES = 12
#: A change that concerns less of the whole program's time than this is not tried.
LEAST_STAKE = 0.005
NEARLY_AS_FAST = 1.05
#: What src/host/ascend_device.cpp calls the launches whose kernel has no name.
UNNAMED = "launch"


class Attempt(NamedTuple):
    #: The longest run of the name that it is for.
    subject: Answer
    candidate: Candidate
    #: The share of the whole program's time that it concerns.
    stake: float


def check_tries(tries: int, spelling: str) -> None:
    if not isinstance(tries, int) or tries < 1:
        raise ValueError(f"{spelling} is {tries!r}; it must be a whole number from 1 up")


def run(
    program: Program, profile: Profile, survey: Answers, tries: int, part: Profile | None = None
) -> WhatIf:
    """`survey` has the answers of the execution that gave `profile`.

    With a `part` of that, only the names in it are changed.
    """
    # A remedy is worth more than a bound that concerns as much time.
    attempts = sorted(
        _attempts(part or profile, survey),
        key=lambda each: -each.stake * (2 if each.candidate.edit else 1),
    )
    with progress.steps("what if", 1 + len(attempts[:tries])) as steps:
        steps.show(0)
        # A profiled run keeps in lockstep, so its times may be a little off those of a plain one.
        plain = ask(program)
        if plain.failure or not plain.runs:
            reason = plain.failure or "it runs no kernel"
            raise RuntimeError(
                "a what-if has to run the program again, with no input, and the second time: "
                + reason
            )
        baseline = Baseline.of(plain, survey)
        found: list[tuple[Candidate, Gain]] = []
        remarks = []
        for done, (subject, candidate, _) in enumerate(attempts[:tries], 1):
            if not plain.microseconds(subject.name):
                continue
            steps.show(done)
            changed = ask(program, key=subject.key, change=candidate.change)
            if isinstance(gain := baseline.gain(subject.name, candidate, changed), Gain):
                found.append((candidate, gain))
            else:
                remarks.append(f"No time for {subject.name}, {candidate.title}: {gain}")
    if baseline.remark:
        remarks.append(baseline.remark)
    if (left := len(attempts) - tries) > 0:
        remarks.append(f"{left} more could be tried, with more than {tries} tries.")
    gains = [gain for candidate, gain in found if not _is_needless(candidate, gain, found)]
    gains.sort(key=lambda gain: -gain.share_of_whole)
    return WhatIf(profile, plain.microseconds(), gains, remarks)


def _is_needless(candidate: Candidate, gain: Gain, found: list[tuple[Candidate, Gain]]) -> bool:
    """Whether a part of the change, with less memory, does nearly as well."""
    return any(
        other.name == gain.name
        and part.parts
        and part.parts < candidate.parts
        and other.microseconds <= NEARLY_AS_FAST * gain.microseconds
        for part, other in found
    )


def _attempts(profile: Profile, survey: Answers) -> Iterator[Attempt]:
    longest = {run.name: run for run in sorted(survey.runs, key=lambda run: run.microseconds)}
    names = {*longest}
    for recorded_name, runs in profile._runs.by_name.items():
        # A recording has a run for each island, and the first that is found stands for them all.
        name = re.sub(r" on island \d+$", "", recorded_name)
        known = [each for each in (recorded_name, name, UNNAMED) if each in names]
        subject = longest.pop(known[0], None) if known else None
        if subject is None or not runs.detailed(1) or not subject.microseconds:
            continue
        if (share := runs.microseconds / profile.total_microseconds) < LEAST_STAKE:
            continue
        run = runs.longest_run()
        machine = blackhole if run.machine == "Blackhole" else ascend
        # One line is in other code in each kernel that is built from it.
        lines = {
            key: line
            for each in survey.runs
            if each.key == subject.key
            for key, line in each.facts.get("lines", {}).items()
        }
        # Both movers may be built from one source, and then ask for the same change.
        chosen = machine.candidates(run, subject.facts | {"lines": lines})
        for candidate in {repr(each.change): each for each in chosen}.values():
            if (stake := share * candidate.stake) >= LEAST_STAKE:
                yield Attempt(subject, candidate, stake)
