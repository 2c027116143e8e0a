import argparse
import json
import sys
from pathlib import Path
from typing import Any

from _sunfleck_native import progress
from sunfleck._check import findings, sarif
from sunfleck._check.journal import Sighting, Site
from sunfleck._check.runs import Check
from sunfleck._commands import script

_JSON_VERSION = 1


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _json_of_site(site: Site) -> dict[str, Any]:
    callers = [{"file": file, "line": line} for file, line in site.callers]
    return site._asdict() | {"callers": callers}


def _json_of(sighting: Sighting) -> dict[str, Any]:
    finding = sighting.finding
    return {
        "severity": finding.severity,
        "rule": finding.rule,
        "message": finding.message,
        "fix": finding.fix,
        "cores": finding.cores,
        "sites": [*map(_json_of_site, sighting.sites)],
        "schedule": sighting.schedule,
    }


def _text_of(sighting: Sighting) -> str:
    replay = f"\n  replay: sunfleck check --schedule {sighting.schedule} SCRIPT"
    return str(sighting.finding) + (replay if sighting.schedule else "")


def _summary(check: Check, schedules: int) -> str:
    text = findings.summary(len(check.findings), check.gaps, schedules)
    return text + (f"; the script ended with status {check.status}" if check.status else "")


def _empty_report(path: Path) -> None:
    """Before the run, so that a bad path is refused at once and no older report outlives it."""
    if path.is_file():
        with path.open("rb") as file:
            if file.read(1) not in (b"", b"{"):
                raise ValueError(f"{path} is no SARIF report; give --sarif another file to write")
    path.write_bytes(b"")


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument(
        "--schedules",
        type=_count,
        default=0,
        metavar="N",
        help="run N more times with seeded changes of latency and order, and compare the results",
    )
    parser.add_argument(
        "--json", action="store_true", help="print JSON; the script's output goes to stderr"
    )
    parser.add_argument(
        "--sarif", type=Path, metavar="FILE", help="also write a SARIF report, for code scanning"
    )
    script.add_arguments(parser, own_settings=["check"])
    options = parser.parse_args(arguments)
    command, environment = script.command(options), script.environment(options)
    if options.sarif:
        _empty_report(options.sarif)
    check = Check(command, environment, options.json)
    with progress.steps("further runs", options.schedules or None) as steps, progress.ticking():
        steps.show(0)
        check.try_poison()
        for seed in range(1, options.schedules + 1):
            check.try_schedule(seed)
            steps.show(seed)

    if options.sarif:
        log = sarif.log_of(check, Path(options.script))
        options.sarif.write_text(json.dumps(log, indent=2) + "\n")
    if options.json:
        report = {
            "version": _JSON_VERSION,
            "status": check.status,
            "findings": [*map(_json_of, check.findings)],
            "notes": check.notes,
            "gaps": check.gaps,
        }
        print(json.dumps(report, indent=2))
    else:
        summary = _summary(check, options.schedules)
        for line in [*map(_text_of, check.findings), *check.notes, *check.gaps, summary]:
            print(f"sunfleck check: {line}", file=sys.stderr)
    return 0 if check.passes else 1
