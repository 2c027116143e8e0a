"""Follows a page as a reader would: runs its `console` blocks, makes its `diff` blocks' edits.

In shown output, `...` stands for anything, and all runs of spaces are alike. A decimal or a
percentage follows from the time model, so it need only be near. A command must succeed, unless the
next is `echo $?`.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from support import ROOT

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PIECE = re.compile(r"(?P<gap>\s*\.\.\.\s*)|(?P<space>\s+)|(?P<figure>[-+]?\d+(\.\d+|(?=%)))|.")
NEAR = 1.5


def is_shown(shown, printed):
    patterns = {"gap": ".*?", "space": r"\s+", "figure": r"([-+]?[\d.]*\d)"}
    pieces = list(PIECE.finditer(shown.strip()))
    pattern = "".join(patterns.get(piece.lastgroup, re.escape(piece[0])) for piece in pieces)
    figures = [float(piece[0]) for piece in pieces if piece.lastgroup == "figure"]
    found = re.fullmatch(pattern, printed.strip(), re.DOTALL)
    return found is not None and all(
        min(figure / NEAR, figure * NEAR) <= float(text) <= max(figure / NEAR, figure * NEAR)
        for figure, text in zip(figures, found.groups(), strict=True)
    )


def edit(diff, folder):
    heading, *lines = diff.splitlines(keepends=True)
    file = folder / heading.removeprefix("--- ").strip()
    before = "".join(line[1:] for line in lines if line[0] != "+")
    after = "".join(line[1:] for line in lines if line[0] != "-")
    assert file.read_text().count(before) == 1, f"{file.name} should have once:\n{before}"
    file.write_text(file.read_text().replace(before, after))


def run(command, folder):
    """A reader has one environment. Ours has ttnn in a second, which then comes first."""
    paths = [Path(sys.executable).parent, os.environ["PATH"]]
    if any("import ttnn" in script.read_text() for script in folder.glob("*.py")):
        paths.insert(0, ROOT / ".venv-ttnn/bin")
    variables = {**os.environ, "PATH": os.pathsep.join(map(str, paths)), "PYTHONUNBUFFERED": "1"}
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(command, shell=True, cwd=folder, env=variables, timeout=240, **merged)


def follow(page, folder):
    """Returns how many commands were run."""
    count = 0
    for language, text in BLOCK.findall(page):
        if language == "diff":
            edit(text, folder)
        elif language == "console":
            for step in re.split(r"(?m)^\$ (?!echo \$\?)", text)[1:]:
                command, _, shown = step.partition("\n")
                shown, _, status = shown.partition("$ echo $?\n")
                if command.startswith("cd "):
                    folder = (folder / command.removeprefix("cd ")).resolve(strict=True)
                    continue
                done = run(command, folder)
                assert done.returncode == int(status or 0), f"$ {command}\n{done.stdout}"
                assert is_shown(shown, done.stdout), f"$ {command}\n{done.stdout}\nis not\n{shown}"
                count += 1
    return count
