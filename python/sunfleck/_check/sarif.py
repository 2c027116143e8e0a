"""A check's findings as a SARIF 2.1.0 log, which code scanning shows on pull requests."""

import hashlib
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import sunfleck
from _sunfleck_native import _blackhole
from sunfleck._check.journal import Sighting, Site
from sunfleck._check.runs import Check

_Json = dict[str, Any]

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_ROOT = "%SRCROOT%"
# A hang has no sites, but its text says where each kernel was.
_KERNEL_IN_HANG = re.compile(r"^\s*(.*?), at (.+?):(\d+)", re.MULTILINE)


class _Step(NamedTuple):
    """A line that has a part in a finding."""

    path: Path
    line: int
    text: str


def log_of(check: Check, script: Path) -> _Json:
    sources = _Sources(script)
    used = {sighting.finding.rule for sighting in check.findings}
    rules = [_rule(row) for row in _blackhole.rules() if row.name in used]
    places = {rule["id"]: index for index, rule in enumerate(rules)}
    failures = check.gaps + [f"the script ended with status {check.status}"] * bool(check.status)
    run = {
        "tool": {"driver": {"name": "Sunfleck", "version": sunfleck.__version__, "rules": rules}},
        "originalUriBaseIds": {_ROOT: {"uri": sources.root.as_uri().rstrip("/") + "/"}},
        "invocations": [
            {
                "executionSuccessful": not failures,
                "exitCode": 0 if check.passes else 1,
                "toolExecutionNotifications": [
                    {"level": level, "message": {"text": _literal(text)}}
                    for level, texts in (("error", failures), ("note", check.notes))
                    for text in texts
                ],
            }
        ],
        "results": [
            _result(sighting, sources) | {"ruleIndex": places[sighting.finding.rule]}
            for sighting in check.findings
        ],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


class _Sources:
    """The repository around the working folder, or else that folder."""

    def __init__(self, script: Path) -> None:
        here = Path.cwd()
        self.root = next((up for up in (here, *here.parents) if (up / ".git").exists()), here)
        self.script = _Step(script.resolve(), 1, "the checked program")
        self._fingerprints: Counter[str] = Counter()

    def is_own(self, step: _Step) -> bool:
        is_installed = "site-packages" in step.path.parts
        return step.path.is_relative_to(self.root) and step.path.is_file() and not is_installed

    def location(self, step: _Step) -> _Json:
        return {
            "physicalLocation": {
                "artifactLocation": self._artifact(step.path),
                "region": {"startLine": step.line},
            },
            "message": {"text": _literal(step.text)},
        }

    def fingerprint(self, rule: str, steps: list[_Step]) -> str:
        """Of the lines' texts, so that it stays when they move, and in another checkout."""
        lines = sorted(
            (
                self._artifact(step.path)["uri"] if self.is_own(step) else step.path.name,
                _text_at(step),
            )
            for step in steps
        )
        digest = hashlib.sha256(ascii((rule, lines)).encode()).hexdigest()[:16]
        self._fingerprints[digest] += 1
        return f"{digest}:{self._fingerprints[digest]}"

    def _artifact(self, path: Path) -> _Json:
        if not path.is_relative_to(self.root):
            return {"uri": path.as_uri()}
        return {"uri": quote(os.fsencode(path.relative_to(self.root))), "uriBaseId": _ROOT}


def _text_at(step: _Step) -> bytes:
    """Without its spaces; empty if the file is gone."""
    lines = step.path.read_bytes().splitlines() if step.path.is_file() else []
    return b"".join(b"".join(lines[step.line - 1 : step.line]).split())


def _literal(text: str) -> str:
    """In a message, brackets would make a link and braces a placeholder."""
    return re.sub(r"[][\\]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")


def _rule(row: _blackhole.Rule) -> _Json:
    treatments = [each for each in (row.blackhole, row.ascend) if each is not None]
    meaning, fix = row.meaning.removesuffix(".") + ".", f"Fix: {row.fix.removesuffix('.')}."
    return {
        "id": row.name,
        "name": row.name.title().replace("-", ""),
        "shortDescription": {"text": _literal(meaning.split(". ")[0].removesuffix("."))},
        "fullDescription": {"text": _literal(meaning)},
        "help": {"text": _literal(f"{meaning} {fix}"), "markdown": f"{meaning}\n\n{fix}"},
        "defaultConfiguration": {"level": treatments[0].severity},
        "properties": {"tags": ["correctness", row.category]},
    }


def _steps_of(site: Site) -> list[_Step]:
    """Innermost first."""
    steps = [_Step(Path(site.file).resolve(), site.line, f"{site.actor} {site.action}".strip())]
    return steps + [_Step(Path(file).resolve(), line, "a call") for file, line in site.callers]


def _result(sighting: Sighting, sources: _Sources) -> _Json:
    finding = sighting.finding
    sites = sighting.sites or [
        Site(actor, "", file, int(line), [])
        for actor, file, line in _KERNEL_IN_HANG.findall(finding.message)
    ]
    chains = [_steps_of(site) for site in sites if site.file and site.line]
    steps = [step for chain in chains for step in chain]
    # A result is shown only if it lies in a file of the repository.
    candidates = [*steps, sources.script]
    shown = next(filter(sources.is_own, candidates), candidates[0])

    lines = [_literal(finding.message)]
    lines += [f"[{_literal(chain[0].text)}]({number})" for number, chain in enumerate(chains, 1)]
    if finding.fix:
        lines.append(_literal(f"Fix: {finding.fix}"))
    if sighting.schedule:
        lines.append(f"Replay it with --schedule {sighting.schedule}")
    result = {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": "\n".join(lines)},
        "locations": [sources.location(shown)],
        "relatedLocations": [
            {"id": number, **sources.location(chain[0])} for number, chain in enumerate(chains, 1)
        ],
        "partialFingerprints": {
            "primaryLocationLineHash": sources.fingerprint(finding.rule, steps or [shown])
        },
        "properties": {"cores": finding.cores, "schedule": sighting.schedule},
    }
    flows = [
        {"threadFlows": [{"locations": [{"location": sources.location(s)} for s in chain[::-1]]}]}
        for chain in chains
        if len(chain) > 1
    ]
    return result | ({"codeFlows": flows} if flows else {})
