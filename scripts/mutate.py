"""Removes each barrier, wait, reserve, push, pop and init of the examples, one at a time.

Every mutant must be reported by `sunfleck check`, or else give the right answer in the plain order
and in several others. The examples compare their own results with NumPy's.

The AscendC examples lose each flag, barrier, EnQue and FreeTensor. There a finding must also name a
line that has the same event or queue as the lost call, or else be a race.

    python scripts/mutate.py [EXAMPLE ...]
"""

import json
import os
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
# A whole statement. Its subject is the event or the queue.
ASCENDC_CALL = re.compile(
    r"^ +\b(?P<call>(?:(?:Set|Wait)Flag<(?P<event>[\w:]+)>|(?P<queue>\w+)\.(?:EnQue|FreeTensor)"
    r"|(?P<cores>CrossCore)\w+(?:<.*>)?|SyncAll|PipeBarrier<\w+>)\(.*\));",
    re.MULTILINE,
)
SUNFLECK = [sys.executable, "-m", "sunfleck"]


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
        command = [*SUNFLECK, "check", "--json", *flags, str(script)]
        done = subprocess.run([*command, *ARGUMENTS.get(script.stem, [])], capture_output=True)
        report = json.loads(done.stdout)
        if report["findings"]:
            return report["findings"][0]["rule"]
        if report["status"] != 0:
            return "SILENT"
    return "harmless"


def script_verdicts(name: str, folder: Path) -> Iterator[tuple[str, str, str]]:
    """The place, the call and the verdict of each mutant."""
    copy = Path(shutil.copytree(EXAMPLES / name, folder / name))
    for file, line, call, mutated in mutants(EXAMPLES / name):
        (copy / file).write_text(mutated)
        yield f"{name}/{file}:{line}", call, verdict_on(copy / f"{name}.py")
        shutil.copyfile(EXAMPLES / name / file, copy / file)


def ascendc_verdict(program: Path, call: re.Match[str]) -> str:
    environment = os.environ | {"MUTANT": str(call.start())}
    done = subprocess.run(
        [*SUNFLECK, "check", "--json", program], env=environment, capture_output=True
    )
    report = json.loads(done.stdout)
    lines = call.string.splitlines()
    subject = call["event"] or call["queue"] or call["cores"] or "SyncAll"
    for finding in report["findings"]:
        named = [
            lines[site["line"] - 1] for site in finding["sites"] if site["file"].endswith(".asc")
        ]
        if any(subject in line for line in named) or (
            finding["rule"] == "race" and len(named) == 2
        ):
            return finding["rule"]
    return "SILENT" if report["findings"] or report["status"] != 0 else "harmless"


def ascendc_verdicts(folder: Path) -> Iterator[tuple[str, str, str]]:
    """Each example is built once, with every call behind a test of the variable MUTANT."""
    copy = Path(shutil.copytree(EXAMPLES / "ascendc", folder / "ascendc"))
    switch = copy / "switch.h"
    switch.write_text(
        '#include <cstdlib>\n#define KEEPS(n) (std::atoi(std::getenv("MUTANT")) != n)\n'
    )
    for source in sorted(copy.glob("*.asc")):
        text, program = source.read_text(), source.with_suffix("")
        source.write_text(
            ASCENDC_CALL.sub(lambda call: f"if KEEPS({call.start()}) {call[0]}", text)
        )
        subprocess.run(
            [*SUNFLECK, "c++", "-O0", "-include", switch, source, "-o", program], check=True
        )
        for call in ASCENDC_CALL.finditer(text):
            line = text.count("\n", 0, call.start()) + 1
            yield f"ascendc/{source.name}:{line}", call["call"], ascendc_verdict(program, call)


def main() -> int:
    verdicts: Counter[str] = Counter()
    scripts = sorted(path.parent.name for path in EXAMPLES.glob("*/kernels"))
    with tempfile.TemporaryDirectory() as temporary:
        for name in sys.argv[1:] or [*scripts, "ascendc"]:
            folder = Path(temporary)
            found = ascendc_verdicts(folder) if name == "ascendc" else script_verdicts(name, folder)
            for place, call, verdict in found:
                verdicts[verdict] += 1
                print(f"{place}: without {call}: {verdict}", flush=True)
    harmless, silent = verdicts["harmless"], verdicts["SILENT"]
    reported = verdicts.total() - harmless - silent
    print(f"{verdicts.total()} mutants: {reported} reported, {harmless} harmless, {silent} silent")
    return 1 if silent else 0


if __name__ == "__main__":
    sys.exit(main())
