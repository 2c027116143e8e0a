"""Refits a time model with each row of `sunfleck calibrate` left out in turn.

It measures how every row moves with every fitted constant. For each row it then fits the constants
to the others, runs the model with those values, and prints that row's error. That takes some
minutes. With --write it makes one step of the fit to all rows instead, and puts it in the tables.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from fitting import steps, tables

from sunfleck import _calibration

Rows = list[dict[str, Any]]


def run_suite(suite: str, values: dict[str, float]) -> Rows:
    trial = " ".join(f"{name} {value}" for name, value in values.items())
    done = subprocess.run(
        [sys.executable, "-m", "sunfleck", "calibrate", "--json", "--only", suite],
        env=os.environ | {"SUNFLECK_TRIAL_COSTS": trial, "SUNFLECK_THREADS": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.stderr or not done.stdout:
        sys.exit(f"the suite {suite} fails with {trial or 'the present costs'}:\n{done.stderr}")
    lines = map(json.loads, done.stdout.splitlines())
    return [row | {"suite": suite, "index": index} for index, row in enumerate(lines)]


class Fit:
    def __init__(self, suites: list[str], constants: list[tables.Constant]) -> None:
        self.suites, self.constants = suites, constants
        self.rows = self._run({})
        self.fitted = [row for row in self.rows if row["fitted"]]
        self.errors = self._log_errors(self.rows)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            self.slopes = np.array(list(pool.map(self._slopes_of, constants))).T

    def _run(self, values: dict[str, float]) -> Rows:
        return [row for suite in self.suites for row in run_suite(suite, values)]

    @staticmethod
    def _log_errors(rows: Rows) -> steps.Array:
        return np.log1p([row["error"] for row in rows if row["fitted"]])

    def _slopes_of(self, constant: tables.Constant) -> steps.Array:
        # Contended rows are rough on a small scale, so the change is a large one.
        other = constant.nearest(1.2 * constant.value + (0.5 if constant.is_whole else 0))
        moved = self._log_errors(self._run({constant.name: other})) - self.errors
        return moved / math.log(other / constant.value)

    def values_after(self, step: steps.Array) -> dict[str, float]:
        return {
            constant.name: constant.nearest(constant.value * math.exp(change))
            for constant, change in zip(self.constants, step, strict=True)
        }

    def error_without(self, row: dict[str, Any]) -> float | None:
        """None if only the row itself tells its time."""
        if not row["fitted"]:
            return float(row["error"])
        place = self.fitted.index(row)
        if steps.sets_its_own_time(place, self.slopes):
            return None
        values = self.values_after(steps.step_without(place, self.slopes, self.errors))
        return float(run_suite(row["suite"], values)[row["index"]]["error"])


def print_errors(fit: Fit) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        errors = list(pool.map(fit.error_without, fit.rows))
    print(f"{'':66}{'as built':>10}{'left out':>10}")
    for row, error in zip(fit.rows, errors, strict=True):
        left_out = "alone" if error is None else f"{error:+.1%}"
        print(f"{row['id']:4}{row['workload']:62}{row['error']:+10.1%}{left_out:>10}")
    sizes = [abs(error) for error in errors if error is not None]
    print(
        f"Left out, {len(sizes)} rows have a median error of {statistics.median(sizes):.1%}, and "
        f"the largest is {max(sizes):.1%}. {errors.count(None)} more are alone in telling a cost."
    )
    for constant, slopes in zip(fit.constants, np.abs(fit.slopes.T), strict=True):
        if np.count_nonzero(slopes > 0.01) < 2:
            print(f"{constant.name} moves fewer than two rows.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("machine", choices=("blackhole", "ascend"))
    parser.add_argument("--only", action="append", choices=_calibration.suites(), metavar="SUITE")
    parser.add_argument("--constant", action="append", metavar="NAME", help="fit just this one")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    constants = tables.constants_of(options.machine)
    if unknown := set(options.constant or ()) - {constant.name for constant in constants}:
        parser.error(f"{min(unknown)} is no fitted constant of that machine")
    fit = Fit(
        options.only
        or [
            suite
            for suite in _calibration.suites()
            if suite.startswith("atlas") == (options.machine == "ascend")
        ],
        [each for each in constants if not options.constant or each.name in options.constant],
    )
    if options.write:
        tables.write(options.machine, fit.values_after(steps.step(fit.slopes, fit.errors)))
    else:
        print_errors(fit)


if __name__ == "__main__":
    main()
