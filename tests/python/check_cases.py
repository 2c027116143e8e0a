"""Runs one case of check_kernels: `python check_cases.py NAME [broken]`."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

import komorebi as km
import sunfleck

FOLDER = Path(__file__).resolve().parent / "check_kernels"


class Case(NamedTuple):
    source: Path
    line: int
    group: int
    marked_lines: set[int]


def _read_cases(source):
    cases, group, marked = {}, -1, set()
    for number, text in enumerate(source.read_text().splitlines(), 1):
        group += text.startswith("void Setting::")
        if found := re.match(r" +CASE\((\w+)\)", text):
            cases[found[1]] = Case(source, number, group, marked := set())
        elif text.endswith("// here"):
            marked.add(number)
    return cases


CASES = _read_cases(FOLDER / "cases.cpp")
NOC, SEMAPHORES, BOUNDS = (
    _read_cases(FOLDER / f"{name}.cpp") for name in ("noc", "semaphores", "bounds")
)
SHAPES = {**NOC, **SEMAPHORES, **BOUNDS}


def rule_of(name):
    return name.partition("_as_")[0].replace("_", "-")


def run_case(session, name, broken):
    """The output, and the card's time."""
    values = np.arange(8 * 64).reshape(8, 64)
    given, out = session.tensor(values, "uint32"), session.tensor(0 * values, "uint32")
    blank, freed = session.empty(values.shape, "uint32"), session.empty(values.shape, "uint32")
    addresses = [tensor.address for tensor in (given, out, blank, freed)]
    freed.free()
    case = {**CASES, **SHAPES}[name]
    kernel = sunfleck.Kernel(case.source, args=lambda core: [core])
    report = sunfleck.launch(
        session,
        reader=kernel,
        writer=kernel,
        cores=range(3),
        buffers=[km.Buffer(0, "uint32", 256, 2), km.Buffer(1, "uint32", 256, 4)],
        semaphores=[0, 0],
        common_args=[case.line, broken, *addresses, case.group],
    )
    return out.read().tolist(), report.cycles


if __name__ == "__main__":
    with km.Session() as opened:
        print(run_case(opened, sys.argv[1], int(sys.argv[2:] == ["broken"]))[1], "cycles")
