"""What a checked process found and did: see src/report/journal.hpp."""

import itertools
import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Site:
    actor: str
    action: str
    file: str
    line: int

    def __str__(self) -> str:
        who = f"{self.actor} {self.action}".strip()
        return f"{who} at {self.file}:{self.line}" if self.file else f"{who} at an unknown line"


@dataclass
class Finding:
    severity: str
    rule: str
    message: str
    fix: str = ""
    cores: list[int] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    schedule: int = 0
    """The seed of the run that showed it; 0 for the plain order."""

    def __str__(self) -> str:
        where = f" on {_cores_text(self.cores)}" if self.cores else ""
        lines = [f"{self.severity} [{self.rule}]{where}: {self.message}", *map(str, self.sites)]
        if self.fix:
            lines.append(f"fix: {self.fix}")
        if self.schedule:
            lines.append(f"replay: sunfleck check --schedule {self.schedule} SCRIPT")
        return "\n  ".join(lines)


def _cores_text(cores: list[int]) -> str:
    runs = []
    for _, pairs in itertools.groupby(enumerate(cores), lambda pair: pair[1] - pair[0]):
        first, *rest = (core for _, core in pairs)
        runs.append(f"{first}-{rest[-1]}" if rest else str(first))
    return ("core " if len(cores) == 1 else "cores ") + ", ".join(runs)


def add_grouped(findings: list[Finding], new: Finding) -> None:
    """Appends `new`, or adds its cores to the finding with the same rule and lines."""
    for known in findings:
        if known.rule == new.rule and set(known.sites) == set(new.sites):
            known.cores = sorted({*known.cores, *new.cores})
            return
    findings.append(new)


def _finding_of(fields: dict[str, Any], schedule: int) -> Finding:
    sites = [Site(**site) for site in fields["sites"]]
    return Finding(**{**fields, "sites": sites, "schedule": schedule})


class Journal:
    def __init__(self, path: Path, schedule: int, status: int) -> None:
        self.status = status
        """The exit status of the process."""
        self.findings: list[Finding] = []
        self.suspicions: list[Finding] = []
        """Reads of memory that was never written."""
        # Digests by name. Commands may finish in any order, so theirs is left out.
        self.inputs: Counter[tuple[str, int]] = Counter()
        self.outputs: Counter[tuple[str, int]] = Counter()
        for line in path.read_bytes().split(b"\n")[:-1]:
            ((kind, value),) = json.loads(line.decode(errors="replace")).items()
            if kind in ("input", "output"):
                (self.inputs if kind == "input" else self.outputs)[value[0], value[1]] += 1
            else:
                found = self.findings if kind == "finding" else self.suspicions
                add_grouped(found, _finding_of(value, schedule))

    def changed_output(self, other: "Journal") -> str | None:
        """The name of something that the host read in both runs, with different values."""
        theirs = {name for name, _ in other.outputs.keys() - self.outputs.keys()}
        ours = (name for name, digest in self.outputs if (name, digest) not in other.outputs)
        return next((name for name in ours if name in theirs), None)
