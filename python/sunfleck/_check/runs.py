"""One checked run of a script, and the further runs that it is compared with."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from _sunfleck_native._blackhole import Finding, severity_of
from sunfleck._check.journal import Journal, Sighting, add_sighting

_DIFFERS = "schedule-dependent"


class Check:
    """Runs `command`. With `keep_stdout`, what it prints goes to stderr instead."""

    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], keep_stdout: bool
    ) -> None:
        self._command = command
        self._environment = {**environment, "SUNFLECK_CHECK": "1"}
        self._schedule = _seed_in(environment)
        # Before the first run, since this also refuses a bad setting.
        severity = severity_of(_DIFFERS, os.fsencode(environment.get("SUNFLECK_RULES", "")))
        self._first = self._run(self._schedule, sys.stderr.fileno() if keep_stdout else None)
        self._severity_of_differing = self._first.severities.get(_DIFFERS, severity)
        self.status = self._first.status
        self.findings = list(self._first.findings)
        self.notes: list[str] = []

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
        with tempfile.NamedTemporaryFile(prefix="sunfleck-check-") as file:
            environment = {
                **self._environment,
                "SUNFLECK_CHECK_JOURNAL": file.name,
                "SUNFLECK_CHECK_POISON": "1" if poison else "",
                "SUNFLECK_SCHEDULE": str(schedule),
            }
            silent = stdout if stdout == subprocess.DEVNULL else None
            done = subprocess.run(
                self._command, env=environment, stdin=silent, stdout=stdout, stderr=silent
            )
            return Journal(Path(file.name), schedule, done.returncode)


def _seed_in(environment: Mapping[str, str]) -> int:
    text = environment.get("SUNFLECK_SCHEDULE") or "0"
    if not text.isdecimal() or int(text) >= 2**32:
        raise ValueError(f"the schedule is {text!r}; it must be a whole number below 2**32")
    return int(text)
