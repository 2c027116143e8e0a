"""Runs the Python blocks of each page in order. One that starts with FILE: is written."""

import re

import pytest

from support import ROOT, python

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE = re.compile(r"(?://|#) FILE: (.+)")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in p.read_text()], ids=lambda p: p.name
)
def test_the_code_runs(page, tmp_path):
    steps = ["import pathlib"]
    for language, text in BLOCK.findall(page.read_text()):
        if named := FILE.match(text):
            (tmp_path / named[1]).parent.mkdir(parents=True, exist_ok=True)
            steps.append(f"pathlib.Path({named[1]!r}).write_text({text!r})")
        elif language == "python":
            steps.append(text)
    (tmp_path / "page.py").write_text("\n".join(steps))
    python("page.py", cwd=tmp_path)
