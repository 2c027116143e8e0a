"""`check`: the findings of all that runs in a `with` block, in this process and its children."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path

from _sunfleck_native import settings
from _sunfleck_native._blackhole import Counts, Tally
from _sunfleck_native.exit_status import TALLIES
from sunfleck._blocks import Blocks
from sunfleck._check.findings import Finding, Findings
from sunfleck._check.journal import JOURNAL, Journal

__all__ = ["Finding", "Findings", "check"]

# A `sunfleck check` around this program must still get its findings.
_BLOCKS = Blocks(JOURNAL, passes_on=True)


@functools.cache
def _tally() -> Tally:
    """One for all blocks, since a process never lets go of a tally that it has counted in."""
    return Tally()


@contextlib.contextmanager
def check() -> Iterator[Findings]:
    """Check each session that opens, and each program that starts, in the `with` block.

    The findings are ready after it, even if it raises.
    """
    findings = Findings()
    before = _tally().counts()

    def read(paths: list[Path]) -> None:
        journal = Journal(paths[0], schedule=0, status=0)
        for path in paths[1:]:
            journal.read(path, schedule=0)
        found = (Finding._of(sighting) for sighting in journal.findings)
        findings._found = sorted(found, key=lambda finding: finding.severity != "error")
        findings.gaps = _gaps(before, _tally().counts(), journal)
        if journal.suspicions and not journal.findings:
            findings.notes.append(
                "memory was read before it was written; the command `sunfleck check` runs a "
                "script again with other contents there, to tell whether that matters"
            )

    variables = settings.variable("check", "1") | {TALLIES: _tally().with_the_others()}
    with _BLOCKS.recording(variables, read):
        yield findings


def _gaps(before: Counts, after: Counts, journal: Journal) -> list[str]:
    gaps = []
    if after.unchecked > before.unchecked:
        gaps.append(
            "some kernels ran unchecked: open their session in the block, or with check=True. With "
            "ttnn, restart Python, and have the first ttnn.open_device in a block"
        )
    elif after.checked == before.checked:
        gaps.append("no program was loaded or launched in the block, so nothing was checked")
    if after.unfinished > before.unfinished:
        gaps.append("some kernels had not finished: stop each run, and wait for each process")
    return gaps + journal.gaps(after.warnings + after.errors - before.warnings - before.errors)
