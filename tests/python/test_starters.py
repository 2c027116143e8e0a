"""`sunfleck new`: each kind passes its own test, is clean, and can be profiled."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, sunfleck_command, with_wheel

TTNN = pytest.param("ttnn", marks=[with_wheel, pytest.mark.slow])


def new(folder, kind):
    sunfleck_command("new", folder, "--kind", kind)
    return ROOT / ".venv-ttnn/bin/python" if kind == "ttnn" else Path(sys.executable)


def microseconds(python, folder):
    """By the profile, and by the program's own clock. It is run from another folder."""
    done = sunfleck_command("profile", "--", python, folder / "program.py", cwd=folder.parent)
    [own] = re.findall(r"([\d.]+) us of card time", done.stdout + done.stderr)
    return float(re.findall(r"([\d.]+) us modelled", done.stdout)[-1]), float(own)


@pytest.mark.parametrize("kind", ["komorebi", "metal", TTNN, "ascendc", "catlass"])
def test_a_starter_passes_its_test_with_no_finding_and_has_a_profile(tmp_path, kind):
    folder = tmp_path / 'Zoë\'s "first" $one'
    python = new(folder, kind)
    done = sunfleck_command("check", "--", python.with_name("pytest"), "-q", cwd=folder)
    assert " passed" in done.stdout and "no findings" in done.stderr
    profiled, own = microseconds(python, folder)
    # Komorebi's own time is one command's, without the run's start. Ascend's has the launch.
    assert profiled - (10 if kind == "komorebi" else 0.1) <= own <= profiled + 2


# The manual's paths tune the other kinds.
@pytest.mark.slow
def test_the_catlass_starter_is_rebuilt_and_gains_from_its_readmes_tiles(tmp_path):
    python = new(tmp_path, "catlass")
    before, _ = microseconds(python, tmp_path)
    text = (tmp_path / "main.cpp").read_text().replace("<64, 64, 128>", "<128, 256, 256>")
    (tmp_path / "main.cpp").write_text(text.replace("<64, 64, 64>", "<128, 256, 64>"))
    assert microseconds(python, tmp_path)[0] < 0.85 * before


def test_a_header_in_a_subfolder_is_built_again_when_it_changes(tmp_path):
    new(tmp_path, "catlass")
    (tmp_path / "op").mkdir()
    (tmp_path / "main.cpp").write_text('#include "op/status.h"\nint main() { return kStatus; }')
    for status in (3, 4):
        (tmp_path / "op/status.h").write_text(f"constexpr int kStatus = {status};")
        done = sunfleck_command("run", tmp_path / "program.py", check=False)
        assert done.returncode == status, done.stderr


def test_runs_side_by_side_share_one_build(tmp_path):
    python = new(tmp_path, "catlass")
    (tmp_path / "main.cpp").write_text('#warning "building"\nint main() { return 3; }')
    command = [python, tmp_path / "program.py"]
    runs = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(3)]
    assert sum("building" in run.communicate()[1] for run in runs) == 1
    assert [run.returncode for run in runs] == [3, 3, 3]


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
