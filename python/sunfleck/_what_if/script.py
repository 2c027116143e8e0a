"""Executes a script again, quietly, for `sunfleck profile --what-if`."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import tempfile
from dataclasses import dataclass

from _sunfleck_native import progress, settings

#: A change may make a program wait for ever. It gets this many times the profiled execution's wall
#: time, and this many seconds more.
PATIENCE = 10
MORE_SECONDS = 30
#: Of what a failed script has said last.
LONGEST_REASON = 200


@dataclass(frozen=True)
class Script:
    command: list[str]
    environment: dict[str, str]
    profiled_seconds: float

    def __call__(self, variables: dict[str, str]) -> str:
        plain = settings.variable("profile", "") | settings.variable("check", "")
        limit = PATIENCE * self.profiled_seconds + MORE_SECONDS
        with (
            tempfile.TemporaryFile() as errors,
            subprocess.Popen(
                self.command,
                env=self.environment | plain | variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                start_new_session=True,
            ) as process,
            progress.ticking(),
        ):
            try:
                status = process.wait(limit)
            except subprocess.TimeoutExpired:
                return f"it has not ended after {limit:.0f} s"
            finally:
                if process.returncode is None:
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - 65536))
            return _reason(status, errors.read().decode(errors="replace")) if status else ""


def _reason(status: int, errors: str) -> str:
    # Both a traceback and our own messages indent all but the lines that say what is wrong.
    _, traceback, rest = errors.rpartition("Traceback (most recent call last):")
    headings = [line for line in rest.splitlines() if line[:1].strip()]
    if not headings:
        return f"its exit status is {status}"
    return headings[0 if traceback else -1][:LONGEST_REASON].removesuffix(":")
