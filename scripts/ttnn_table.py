#!/usr/bin/env python3
"""Runs every case of tests/ttnn, and writes the table of operations in docs/ttnn.md."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
START, END = "<!-- ttnn_table.py writes from here -->", "<!-- to here -->"


def cell(cases: list[str]) -> str:
    """A case's name is its operation, and after a comma what is special about it."""
    operations: dict[str, list[str]] = defaultdict(list)
    for case in cases:
        operation, _, variant = case.partition(", ")
        operations[operation] += [variant] if variant else []
    return ", ".join(
        f"`{name}`" + (f" ({'; '.join(variants)})" if variants else "")
        for name, variants in operations.items()
    )


def main() -> None:
    script = [ROOT / ".venv-ttnn/bin/python", ROOT / "tests/ttnn/run_cases.py"]
    output = subprocess.check_output([sys.executable, "-m", "sunfleck", "run", "--", *script])
    results = [json.loads(line) for line in output.splitlines() if line.startswith(b'{"')]
    groups: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for result in results:
        groups[result["group"]][bool(result["error"])].append(result["case"])
        if result["error"]:
            print(result["case"], result["error"], file=sys.stderr)
    right = [result["case"] for result in results if not result["error"]]
    operations = {name.partition(", ")[0] for name in right}
    lines = [
        f"{len(right)} of {len(results)} cases agree with NumPy: {len(operations)} operations.",
        "",
        "| Kind | Agree | Fail |",
        "|---|---|---|",
        *(f"| {group} | {cell(good)} | {cell(bad)} |" for group, (good, bad) in groups.items()),
    ]
    page = ROOT / "docs/ttnn.md"
    block = "\n".join([START, "", *lines, "", END])
    page.write_text(re.sub(f"{START}.*{END}", lambda _: block, page.read_text(), flags=re.DOTALL))


if __name__ == "__main__":
    main()
