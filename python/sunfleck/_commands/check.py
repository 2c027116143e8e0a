import argparse
import dataclasses
import json
import sys

from sunfleck._check.runs import Check
from sunfleck._commands import script

_JSON_VERSION = 1


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _summary(check: Check, schedules: int) -> str:
    count = len(check.findings)
    text = {0: "no findings", 1: "1 finding"}.get(count, f"{count} findings")
    if schedules:
        text += f" in {schedules + 1} schedules"
    return text + (f"; the script ended with status {check.status}" if check.status else "")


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
    script.add_arguments(parser)
    options = parser.parse_args(arguments)
    check = Check(script.command(options), script.environment(options), options.json)
    check.try_poison()
    for seed in range(1, options.schedules + 1):
        check.try_schedule(seed)

    if options.json:
        report = {
            "version": _JSON_VERSION,
            "status": check.status,
            "findings": [dataclasses.asdict(finding) for finding in check.findings],
            "notes": check.notes,
        }
        print(json.dumps(report, indent=2))
    else:
        for line in [*map(str, check.findings), *check.notes, _summary(check, options.schedules)]:
            print(f"sunfleck check: {line}", file=sys.stderr)
    return 1 if check.findings or check.status else 0
