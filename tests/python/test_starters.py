"""`sunfleck new`: each kind passes its own test, is clean, and has something to gain."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, sunfleck_command, with_wheel

#: For each kind, the change that its README suggests: a file, and what to replace in it.
TUNINGS = {
    "komorebi": ("program.py", {"cores=8": "cores=64"}),
    "metal": ("program.py", {"cores=8": "cores=64"}),
    "ttnn": ("program.py", {"(hidden, down)": "(hidden, down, core_grid=device.core_grid)"}),
    "ascendc": ("swiglu.h", {"BUFFER_NUM = 1": "BUFFER_NUM = 2"}),
    "catlass": ("main.cpp", {"<64, 64, 128>": "<128, 256, 256>", "<64, 64, 64>": "<128, 256, 64>"}),
}
KINDS = [
    pytest.param(kind, marks=[with_wheel, pytest.mark.slow] if kind == "ttnn" else [])
    for kind in TUNINGS
]


def new(folder, kind):
    sunfleck_command("new", folder, "--kind", kind)
    return ROOT / ".venv-ttnn/bin/python" if kind == "ttnn" else Path(sys.executable)


def profiled_microseconds(python, folder):
    """Run from another folder than the program's."""
    done = sunfleck_command("profile", "--", python, folder / "program.py", cwd=folder.parent)
    modelled = float(re.findall(r"([\d.]+) us modelled", done.stdout)[-1])
    # The program's own clock, which on Ascend is a pair of events, also counts the launch.
    [own] = re.findall(r"([\d.]+) us of card time", done.stdout + done.stderr)
    assert float(own) == pytest.approx(modelled, abs=2)
    return modelled


@pytest.mark.parametrize("kind", KINDS)
def test_a_starter_passes_its_test_with_no_finding_and_can_be_tuned(tmp_path, kind):
    folder = tmp_path / 'Zoë\'s "first" $one'
    python = new(folder, kind)
    done = sunfleck_command("check", "--", python.with_name("pytest"), "-q", cwd=folder)
    assert " passed" in done.stdout and "no findings" in done.stderr

    before = profiled_microseconds(python, folder)
    name, changes = TUNINGS[kind]
    for old, better in changes.items():
        (folder / name).write_text((folder / name).read_text().replace(old, better))
    assert profiled_microseconds(python, folder) < 0.85 * before


@pytest.mark.parametrize(
    ("kind", "sources"), [("komorebi", 3), ("metal", 3), ("ascendc", 2), ("catlass", 1)]
)
@pytest.mark.slow
def test_an_editor_can_parse_the_sources(tmp_path, kind, sources):
    new(tmp_path / "my prógram", kind)
    commands = json.loads((tmp_path / "my prógram/compile_commands.json").read_text())
    assert len(commands) == sources
    for command in commands:
        arguments = ["clang++", "-fsyntax-only", "-Werror", *command["arguments"][1:]]
        subprocess.run(arguments, cwd=command["directory"], check=True)


@pytest.mark.slow
def test_cmake_builds_the_ascendc_starter(tmp_path):
    new(tmp_path, "ascendc")
    package = sunfleck_command("c++", "--cmake-dir").stdout.strip()
    subprocess.run(["cmake", "-B", "build/cmake", f"-DASC_DIR={package}"], cwd=tmp_path, check=True)
    subprocess.run(["cmake", "--build", "build/cmake"], cwd=tmp_path, check=True)
    done = subprocess.run(tmp_path / "build/cmake/swiglu", capture_output=True, text=True)
    assert "usage:" in done.stderr


def test_the_default_is_komorebi_and_nothing_is_overwritten(tmp_path):
    sunfleck_command("new", tmp_path)
    names = {path.name for path in tmp_path.rglob("*.*")}
    assert names >= {"program.py", "test_program.py", "map.h", "compile_commands.json"}
    (tmp_path / "program.py").write_text("mine")
    assert "not an empty folder" in sunfleck_command("new", tmp_path, check=False).stderr
    assert (tmp_path / "program.py").read_text() == "mine"
