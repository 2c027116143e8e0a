"""Removes each barrier, wait, reserve, push, pop and init of the examples, one at a time.

Every mutant must be reported by `sunfleck check`, or else give the right answer in the plain order
and in several others. The examples compare their own results with NumPy's.

    python scripts/mutate.py [EXAMPLE ...]
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
ARGUMENTS = {"movement": ["--check-only", "--cores", "4"]}
CALL = re.compile(
    r"(?<![\w.:])(\w+\.)?(noc_async_\w*(barrier|flushed)|\w*wait_front|\w*reserve(_back)?"
    r"|cb_push_back|cb_pop_front|tile_regs_\w+|\w+_init|compute_kernel_hw_startup)"
    r"\((?:[^()]|\([^()]*\))*\)"
)


def mutants(example: Path) -> Iterator[tuple[Path, int, str, str]]:
    """The file, the line, the call, and the file's text without it."""
    for source in sorted((example / "kernels").iterdir()):
        text = source.read_text()
        for call in CALL.finditer(text):
            before = text[: call.start()]
            if "//" not in before.rpartition("\n")[2]:
                mutated = before + "true" + text[call.end() :]
                yield source.relative_to(example), before.count("\n") + 1, call[0], mutated


def verdict_on(script: Path) -> str:
    """The first rule that is reported, "harmless" or "SILENT"."""
    for flags in ([], ["--schedules", "4"]):
        command = [sys.executable, "-m", "sunfleck", "check", "--json", *flags, str(script)]
        done = subprocess.run([*command, *ARGUMENTS.get(script.stem, [])], capture_output=True)
        report = json.loads(done.stdout)
        if report["findings"]:
            return report["findings"][0]["rule"]
        if report["status"] != 0:
            return "SILENT"
    return "harmless"


def main() -> int:
    verdicts: Counter[str] = Counter()
    names = sys.argv[1:] or sorted(path.parent.name for path in EXAMPLES.glob("*/kernels"))
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            copy = Path(shutil.copytree(EXAMPLES / name, Path(folder) / name))
            for file, line, call, mutated in mutants(EXAMPLES / name):
                (copy / file).write_text(mutated)
                verdict = verdict_on(copy / f"{name}.py")
                shutil.copyfile(EXAMPLES / name / file, copy / file)
                verdicts[verdict] += 1
                print(f"{name}/{file}:{line}: without {call}: {verdict}", flush=True)
    harmless, silent = verdicts["harmless"], verdicts["SILENT"]
    reported = verdicts.total() - harmless - silent
    print(f"{verdicts.total()} mutants: {reported} reported, {harmless} harmless, {silent} silent")
    return 1 if silent else 0


if __name__ == "__main__":
    sys.exit(main())
