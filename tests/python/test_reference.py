"""The generated parts of the docs, and the script that writes them."""

import subprocess
import sys

import pytest

from support import ROOT


def reference(*arguments):
    command = [sys.executable, ROOT / "scripts/reference.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_no_page_is_stale():
    done = reference("--check")
    assert done.returncode == 0, done.stderr


@pytest.fixture
def page(tmp_path):
    """The one page of a project in tmp_path, whose one generator makes the block `table`."""
    for folder in ("docs", "scripts/references"):
        (tmp_path / folder).mkdir(parents=True)
    source = r"def blocks(): return {('page', 'table'): 'new \\1\n'}"
    (tmp_path / "scripts/references/table.py").write_text(source)
    return tmp_path / "docs/page.md"


def test_a_stale_page_fails_the_check_until_it_is_written(page, tmp_path):
    text = "before\n<!-- generated: table -->\n{}\n<!-- end -->\nafter\n"
    page.write_text(text.format("old\n\nlines"))
    done = reference("--check", "--root", tmp_path)
    assert (done.returncode, page.read_text()) == (1, text.format("old\n\nlines"))
    assert "docs/page.md is stale" in done.stderr
    assert reference("--root", tmp_path).returncode == 0
    assert page.read_text() == text.format(r"new \1")
    assert reference("--check", "--root", tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("no marker\n", "lacks `<!-- generated: table -->`"),
        ("<!-- generated: table -->\nno end\n", "or its `<!-- end -->`"),
        ("<!-- generated: other -->\n<!-- end -->\n", "nothing generates the block other"),
    ],
)
def test_markers_and_generators_must_match(page, tmp_path, text, complaint):
    page.write_text(text)
    done = reference("--root", tmp_path)
    assert (done.returncode, page.read_text()) == (1, text)
    assert complaint in done.stderr
