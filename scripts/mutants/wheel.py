"""Mutants of the installed ttnn wheel's kernels, under cases of tests/ttnn.

Each kernel is built once, with all its mutants behind tests of a word in L1. The copies lie outside
the wheel, so they are held to every rule, as a user's kernels are.
"""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mutants.changes import Statement, changes_in, with_includes

ROOT = Path(__file__).resolve().parents[2]
_PYTHON = ROOT / ".venv-ttnn/bin/python"
_CASES = [
    "add",
    "matmul",
    "matmul, 2D multicast",
    "softmax",
    "layer_norm",
    "transpose",
    "concat",
    "embedding",
    "clone",
]
#: Makes every mutant print its number, once it is reached.
_SURVEY = 0xFFFF_FFFF
#: The last 64 bytes of L1, where the first sharded tensor lies.
_SWITCH_ADDRESS = 1_572_864 - 64
_SWITCH = f"""
#include "api/debug/dprint.h"
[[gnu::noinline]] static inline bool is_mutant(uint32_t number) {{
    const uint32_t chosen = *reinterpret_cast<volatile uint32_t*>({_SWITCH_ADDRESS});
    if (chosen == {_SURVEY}) DPRINT("mutant {{}}\\n", number);
    return chosen == number;
}}
"""

Outcome = dict[str, Any]


def _copy_kernels(folder: Path) -> list[tuple[str, str]]:
    """Returns the place and the change of each mutant, from number 1 on."""
    wheel = next(ROOT.glob(".venv-ttnn/lib/*/site-packages/ttnn"))
    mutants = []
    for source in sorted(wheel.glob("ttnn/**/*.[ch]*")):
        text = re.sub("#pragma GCC unroll.*", "", source.read_text(errors="replace"))
        tests: dict[Statement, str] = defaultdict(str)
        for change in changes_in(text) if source.suffix == ".cpp" else []:
            mutants.append((f"{source.name}:{change.line_in(text)}", str(change)))
            for statement, new in change.edits:
                tests[statement] += (
                    f"if (is_mutant({len(mutants)})) {{ {' '.join(new.split())} }} else "
                )
        for own in sorted(tests, key=lambda statement: -statement.start):
            text = f"{text[: own.start]}{{ {tests[own]}{own.text} }}{text[own.end :]}"
        copy = folder / source.relative_to(wheel)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(_SWITCH + with_includes(text) if tests else text)
    return mutants


def _run(
    folder: Path, trials: list[tuple[str, int]], poison: bool = False
) -> tuple[list[Outcome], str]:
    """The outcome of each case with its mutant, and all that the kernels printed."""
    journal = folder / "journal"
    journal.write_text("")
    environment = os.environ | {
        "TT_METAL_KERNEL_PATH": str(folder),
        "SUNFLECK_CHECK": "1",
        "SUNFLECK_CHECK_JOURNAL": str(journal),
        "SUNFLECK_CHECK_POISON": "1" if poison else "0",
    }
    command = [
        sys.executable,
        "-m",
        "sunfleck",
        "run",
        "--",
        _PYTHON,
        ROOT / "tests/ttnn/run_mutants.py",
    ]
    done = subprocess.run(
        [*map(str, command), str(_SWITCH_ADDRESS)],
        input=json.dumps(trials),
        env=environment,
        capture_output=True,
        text=True,
        errors="replace",
    )
    outcomes = [json.loads(line) for line in done.stdout.splitlines() if line.startswith('{"')]
    if len(outcomes) != len(trials):
        raise RuntimeError(f"ttnn ended at {trials[len(outcomes)]}:\n{done.stderr[-3000:]}")
    return outcomes, done.stderr


def verdicts(folder: Path) -> Iterator[tuple[str, str, str]]:
    """The place, the change and the verdict of each mutant that some case reaches."""
    mutants = _copy_kernels(folder)
    originals, printed = _run(folder, [(case, _SURVEY) for case in _CASES])
    case_of: dict[int, str] = {}
    for case, original, part in zip(_CASES, originals, printed.split("trial over\n"), strict=False):
        if original["error"]:
            raise RuntimeError(f"{case} fails with no mutant: {original['error']}")
        for number in re.findall(r": mutant (\d+)", part):
            case_of.setdefault(int(number), case)
    known = {place for original in originals for _, place in original["findings"]}
    trials = [(case, number) for number, case in sorted(case_of.items())]
    outcomes = dict(zip(trials, _run(folder, trials)[0], strict=True))
    rules = {
        trial: next((rule for rule, place in outcome["findings"] if place not in known), None)
        for trial, outcome in outcomes.items()
    }
    # As `sunfleck check` does: where junk was read, see whether other junk changes the output.
    doubted = [trial for trial in trials if not rules[trial] and outcomes[trial]["suspicions"]]
    for trial, again in zip(doubted, _run(folder, doubted, poison=True)[0], strict=True):
        if (
            again["findings"] != outcomes[trial]["findings"]
            or again["outputs"] != outcomes[trial]["outputs"]
        ):
            rules[trial] = "never-written"
    for trial in trials:
        yield (
            *mutants[trial[1] - 1],
            rules[trial] or ("SILENT" if outcomes[trial]["error"] else "harmless"),
        )
