"""Mutants of the Blackhole examples, which compare their own results with NumPy's."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from mutants.changes import Change, Statement, changes_in, with_includes

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
NAMES = sorted(path.parent.name for path in EXAMPLES.glob("*/kernels"))
_ARGUMENTS = {"movement": ["--check-only", "--cores", "4"]}


#: Komorebi's waits and reserves, which are tested for a give-up.
_GUARD = re.compile(r"\b\w+\.(wait_front|reserve|reserve_back)\([^()]*\)")


def _verdict_on(script: Path) -> str:
    for flags in ([], ["--schedules", "2"]):
        command = [sys.executable, "-m", "sunfleck", "check", "--json", *flags, str(script)]
        done = subprocess.run([*command, *_ARGUMENTS.get(script.stem, [])], capture_output=True)
        report = json.loads(done.stdout)
        if b"ProgramError" in done.stderr:
            raise RuntimeError(f"a mutant does not compile:\n{done.stderr.decode()}")
        if report["findings"]:
            return str(report["findings"][0]["rule"])
        if report["status"] != 0:
            return "SILENT"
    return "harmless"


def _changes_in_example(text: str) -> Iterator[Change]:
    yield from changes_in(text)
    for call in _GUARD.finditer(text):
        guard = Statement(*call.span(), call[0], "", "", "", ())
        yield Change("removed", ((guard, "true"),))


def verdicts(folder: Path, name: str) -> Iterator[tuple[str, str, str]]:
    """The place, the change and the verdict of each."""
    copy = Path(shutil.copytree(EXAMPLES / name, folder / name))
    for source in sorted(path for path in (copy / "kernels").rglob("*") if path.is_file()):
        text = source.read_text()
        for change in _changes_in_example(text):
            mutated = change.applied_to(text)
            source.write_text(with_includes(mutated) if change.kind == "init" else mutated)
            place = f"{source.relative_to(folder)}:{change.line_in(text)}"
            yield place, str(change), _verdict_on(copy / f"{name}.py")
        source.write_text(text)
