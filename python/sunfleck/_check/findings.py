"""What `check` gives, and its text and table."""

from __future__ import annotations

import linecache
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import overload

from sunfleck import _html
from sunfleck._check.journal import Sighting, Site
from sunfleck._text import printable


@dataclass(frozen=True, repr=False)
class Finding:
    """One rule that was broken at one set of lines, on any number of cores."""

    #: "error" or "warning".
    severity: str
    rule: str
    message: str
    fix: str
    cores: list[int]
    sites: list[Site]
    _text: str = field(compare=False)
    #: The sites with their source lines, read at once: in a notebook, files are soon rewritten.
    _where: list[str] = field(compare=False)

    @staticmethod
    def _of(sighting: Sighting) -> Finding:
        found, sites = sighting.finding, sighting.sites
        where = [line for site in sites for line in _lines_of(site)]
        return Finding(
            found.severity,
            found.rule,
            found.message,
            found.fix,
            found.cores,
            sites,
            str(found),
            where,
        )

    def __str__(self) -> str:
        return "\n".join(map(printable, self._text.split("\n")))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return _html.output(_table([self]))


class Findings(Sequence[Finding]):
    """The findings of a check, errors first. It prints as a report; a notebook shows a table."""

    def __init__(self) -> None:
        self._found: list[Finding] = []
        #: Why these may not be all that there are.
        self.gaps: list[str] = ["the findings are ready only after the `with` block"]
        #: What else the reader should know.
        self.notes: list[str] = []

    @property
    def passed(self) -> bool:
        """Whether there is no finding and no gap."""
        return not (self._found or self.gaps)

    def __len__(self) -> int:
        return len(self._found)

    @overload
    def __getitem__(self, index: int) -> Finding: ...
    @overload
    def __getitem__(self, index: slice) -> list[Finding]: ...
    def __getitem__(self, index: int | slice) -> Finding | list[Finding]:
        return self._found[index]

    def __str__(self) -> str:
        return "\n".join([*map(str, self), *self._remarks(), summary(len(self), self.gaps)])

    def __repr__(self) -> str:
        lines = [*map(str, self[: _html.MOST_ROWS]), _html.left_out(len(self)), *self._remarks()]
        return "\n".join([*filter(None, lines), summary(len(self), self.gaps)])

    def _repr_html_(self) -> str:
        return _html.output(
            _html.paragraph(_html.Strong(summary(len(self), self.gaps))),
            _table(self),
            *map(_html.paragraph, [_html.left_out(len(self)), *self._remarks()]),
        )

    def _remarks(self) -> list[str]:
        return self.notes + self.gaps


def summary(count: int, gaps: Sequence[str], schedules: int = 0) -> str:
    text = {0: "no findings", 1: "1 finding"}.get(count, f"{count} findings")
    if schedules:
        text += f" in {schedules + 1} schedules"
    return text + ", but the check is incomplete" if gaps else text


def _table(findings: Sequence[Finding]) -> str:
    rows = (
        [
            [_html.Strong(each.rule), each.severity, _cores_text(each.cores)],
            [each.message, each.fix and f"fix: {each.fix}"],
            each._where,
        ]
        for each in findings
    )
    return _html.table(["rule", "what happened", "where"], rows, "<<<")


def _cores_text(cores: list[int]) -> str:
    if len(cores) > 4:
        return f"{len(cores)} cores"
    return f"core{'s' * (len(cores) > 1)} {', '.join(map(str, cores))}" if cores else ""


def _lines_of(site: Site) -> Iterator[str]:
    def place(file: str, line: int) -> str:
        return f"{file.removeprefix(os.getcwd() + os.sep)}:{line}" if file else "an unknown line"

    yield " ".join(filter(None, [site.actor, site.action, "at", place(site.file, site.line)]))
    linecache.checkcache(site.file)
    yield _html.Code(linecache.getline(site.file, site.line).strip())
    yield from (f"called from {place(*caller)}" for caller in site.callers)
