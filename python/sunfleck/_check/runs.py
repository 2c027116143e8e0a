"""One checked run of a script, and the further runs that it is compared with."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from _sunfleck_native._blackhole import Finding, Tally, severity_of
from _sunfleck_native.exit_status import TALLIES
from sunfleck._check.journal import JOURNAL, Journal, Sighting, add_sighting

_DIFFERS = "schedule-dependent"


class Check:
    """Runs `command`. With `keep_stdout`, what it prints goes to stderr instead."""

    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], keep_stdout: bool
    ) -> None:
        self._command = command
        self._environment = {**environment, "SUNFLECK_CHECK": "1"}
        self._schedule = _seed_in(environment)
        #: Why the findings may not be all that there are.
        self.gaps: list[str] = []
        # Before the first run, since this also refuses a bad setting.
        severity = severity_of(_DIFFERS, os.fsencode(environment.get("SUNFLECK_RULES", "")))
        self._first = self._run(self._schedule, sys.stderr.fileno() if keep_stdout else None)
        self._severity_of_differing = self._first.severities.get(_DIFFERS, severity)
        self.status = self._first.status
        self.findings = list(self._first.findings)
        self.notes: list[str] = []

    @property
    def passes(self) -> bool:
        return not (self.findings or self.gaps or self.status)

    def try_poison(self) -> None:
        """If memory was read before it was written, sees whether other contents matter."""
        if self._first.suspicions and not self.findings:
            again = self._run(self._schedule, subprocess.DEVNULL, poison=True)
            if again.findings or self._difference(again):
                self.findings += self._first.suspicions

    def try_schedule(self, seed: int) -> None:
        again = self._run(seed, subprocess.DEVNULL)
        for sighting in again.findings:
            add_sighting(self.findings, sighting)
        severity = self._severity_of_differing
        stopped = any(finding.severity == "error" for finding, _ in again.findings)
        if severity != "off" and not stopped and (difference := self._difference(again)):
            message = f"with other latencies, {difference}"
            finding = Finding(severity, _DIFFERS, message, fix="", cores=[], sites=[])
            add_sighting(self.findings, Sighting(finding, seed))

    def _difference(self, again: Journal) -> str | None:
        output = self._first.changed_output(again)
        if again.status != self._first.status and (self.status == 0 or output is None):
            return f"the script ends with status {again.status}, not {self.status}"
        if output is not None and again.inputs != self._first.inputs and self._inputs_vary():
            return None
        return None if output is None else f"{output} differs"

    def _inputs_vary(self) -> bool:
        """Whether the script itself gives other inputs each time, and not an earlier output."""
        if not self.notes:
            repeat = self._run(self._schedule, subprocess.DEVNULL)
            if repeat.inputs != self._first.inputs:
                self.notes.append(
                    "the script's inputs change from run to run, so its outputs were not "
                    "compared; seed its random numbers"
                )
        return bool(self.notes)

    def _run(self, schedule: int, stdout: int | None, poison: bool = False) -> Journal:
        tally = Tally()
        with tempfile.TemporaryDirectory(prefix="sunfleck-check-") as folder:
            path = Path(folder, "journal")
            path.touch()
            environment = {
                **self._environment,
                TALLIES: tally.with_the_others(),
                JOURNAL: str(path),
                "SUNFLECK_CHECK_POISON": "1" if poison else "",
                "SUNFLECK_SCHEDULE": str(schedule),
            }
            silent = stdout if stdout == subprocess.DEVNULL else None
            done = subprocess.run(
                self._command, env=environment, stdin=silent, stdout=stdout, stderr=silent
            )
            counts = tally.counts()
            journal = Journal(path, schedule, done.returncode)
        gaps = counts.gaps() + journal.gaps(counts.warnings + counts.errors)
        self.gaps += [gap for gap in gaps if gap not in self.gaps]
        return journal


def _seed_in(environment: Mapping[str, str]) -> int:
    text = environment.get("SUNFLECK_SCHEDULE") or "0"
    if not text.isdecimal() or int(text) >= 2**32:
        raise ValueError(f"the schedule is {text!r}; it must be a whole number below 2**32")
    return int(text)
