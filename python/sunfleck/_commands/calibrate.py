import argparse
import json
import statistics
from collections.abc import Iterator

from _sunfleck_native import progress
from sunfleck import _calibration
from sunfleck._calibration.row import Row


def _rows_of(suite: str, title: str) -> Iterator[Row]:
    with progress.steps(title, None) as steps:
        steps.show(0)
        for done, row in enumerate(_calibration.rows_of(suite), 1):
            progress.hide()
            yield row
            steps.show(done)


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    suites = _calibration.suites()
    parser.add_argument("--only", action="append", choices=suites, help="run just this suite")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each row")
    options = parser.parse_args(arguments)
    all_hold = True
    chosen = options.only or suites
    for number, suite in enumerate(chosen, 1):
        if not options.json:
            print(f"\n{suite:66}{'measured':>10}{'modelled':>10}{'':7}{'error':>7}")
        errors = []
        for row in _rows_of(suite, f"suite {number}/{len(chosen)}, {suite}"):
            errors.append(abs(row.error))
            all_hold &= row.holds
            if options.json:
                print(json.dumps({**row._asdict(), "error": row.error}), flush=True)
                continue
            figures = (
                f"{row.measured:10.6g}{round(row.modelled, 2):10.6g} {row.unit:6}{row.error:+7.1%}"
            )
            verdict = "  fitted" if row.fitted else "  predicted"
            verdict += "" if row.holds else f", beyond {row.tolerance:.0%}"
            print(f"{row.id:4}{row.workload:62}{figures}{verdict}", flush=True)
        if not options.json:
            print(f"median error {statistics.median(errors):.1%}, largest {max(errors):.1%}")
    return 0 if all_hold else 1
