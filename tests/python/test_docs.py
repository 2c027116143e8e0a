"""The code and the commands of the manual's pages."""

import re

import pytest

from support import ROOT, python, with_wheel
from transcripts import BLOCK, follow, is_shown

FILE = re.compile(r"(?://|#) FILE: (.+)")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in p.read_text()], ids=lambda p: p.name
)
def test_the_code_runs(page, tmp_path):
    """Python blocks run in order. A block that starts with FILE: is written."""
    steps = ["import pathlib"]
    for language, text in BLOCK.findall(page.read_text()):
        if named := FILE.match(text):
            (tmp_path / named[1]).parent.mkdir(parents=True, exist_ok=True)
            steps.append(f"pathlib.Path({named[1]!r}).write_text({text!r})")
        elif language == "python":
            steps.append(text)
    (tmp_path / "page.py").write_text("\n".join(steps))
    python("page.py", cwd=tmp_path)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/start-komorebi.md",
        "docs/start-ascend.md",
        pytest.param("docs/start-ttnn.md", marks=[with_wheel, pytest.mark.slow]),
    ],
)
def test_a_reader_gets_what_the_page_shows(page, tmp_path):
    folder = tmp_path / "my work"
    folder.mkdir()
    assert follow((ROOT / page).read_text(), folder) > 3


@pytest.mark.parametrize(
    ("printed", "fits"),
    [
        ("first\nlast:  -19% in 22.5 us at add.cpp:14\n", True),
        ("last: -21% in 20.1 us at add.cpp:14", True),
        ("last: +19% in 22.5 us at add.cpp:14", False),
        ("last: -19% in 45.0 us at add.cpp:14", False),
        ("last: -19% in 22.5 us at add.cpp:15", False),
        ("last: -19% in 22.5 us at add.cpp:14\nand more", False),
    ],
)
def test_shown_output_allows_only_for_the_time_model(printed, fits):
    assert is_shown("...\nlast: -19% in 22.5 us at add.cpp:14\n", printed) == fits
