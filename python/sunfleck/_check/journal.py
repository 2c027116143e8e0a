"""What a checked process found and did: see src/report/journal.hpp."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from _sunfleck_native._blackhole import Finding

JOURNAL = "SUNFLECK_CHECK_JOURNAL"


class Site(NamedTuple):
    """In the order in which `Finding` holds the values."""

    actor: str
    action: str
    file: str
    line: int
    #: The file and line of each of the user's calls that led there, innermost first.
    callers: list[tuple[str, int]]


class Sighting(NamedTuple):
    finding: Finding
    #: The seed of the first run that showed it; 0 for the plain order.
    schedule: int

    @property
    def sites(self) -> list[Site]:
        return [Site(*fields) for fields in self.finding.sites]


def add_sighting(sightings: list[Sighting], new: Sighting) -> None:
    if not any(known.finding.merge(new.finding) for known in sightings):
        sightings.append(new)


def _finding_of(fields: dict[str, Any]) -> Finding:
    sites = []
    for site in fields.pop("sites"):
        callers = [(caller["file"], caller["line"]) for caller in site.pop("callers", ())]
        sites.append(Site(**site, callers=callers))
    return Finding(**fields, sites=sites)


class Journal:
    def __init__(self, path: Path, schedule: int, status: int) -> None:
        #: The exit status of the process.
        self.status = status
        self.findings: list[Sighting] = []
        #: Reads of memory that was never written.
        self.suspicions: list[Sighting] = []
        #: By rule, what the program itself has set for the rules that `sunfleck check` judges.
        self.severities: dict[str, str] = {}
        # Digests by name. Commands may finish in any order, so theirs is left out.
        self.inputs: Counter[tuple[str, int]] = Counter()
        self.outputs: Counter[tuple[str, int]] = Counter()
        #: With the repeats.
        self.finding_count = 0
        self._is_damaged = False
        self.read(path, schedule)

    def read(self, path: Path, schedule: int) -> None:
        with path.open("rb") as lines:
            for line in lines:
                try:
                    ((kind, value),) = json.loads(line.decode(errors="replace")).items()
                except ValueError:
                    self._is_damaged = True
                else:
                    self._add(kind, value, schedule)

    def _add(self, kind: str, value: Any, schedule: int) -> None:
        if kind in ("input", "output"):
            (self.inputs if kind == "input" else self.outputs)[value[0], value[1]] += 1
        elif kind == "severity":
            self.severities[value[0]] = value[1]
        else:
            self.finding_count += kind == "finding"
            found = self.findings if kind == "finding" else self.suspicions
            add_sighting(found, Sighting(_finding_of(value), schedule))

    def gaps(self, tallied: int) -> list[str]:
        """Why it is not whole, given how many findings were counted as they arose."""
        if (lost := tallied - self.finding_count) > 0:
            return [f"of the findings that arose, {lost} did not reach the check's journal"]
        return ["the check's journal is damaged; is TMPDIR's disk full?"] * self._is_damaged

    def changed_output(self, other: "Journal") -> str | None:
        """The name of something that the host read in both runs, with different values."""
        theirs = {name for name, _ in other.outputs.keys() - self.outputs.keys()}
        ours = (name for name, digest in self.outputs if (name, digest) not in other.outputs)
        return next((name for name in ours if name in theirs), None)
