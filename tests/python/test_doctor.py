"""A missing or unfit tool: `sunfleck doctor`, and the first error, say what to install."""

import argparse
import platform
import shutil
from types import SimpleNamespace

import pytest

import sunfleck
from sunfleck._commands import doctor as doctor_command
from support import EXAMPLES, ROOT, sunfleck_command, with_wheel

TTNN_PYTHON = ROOT / ".venv-ttnn/bin/python"

COMMANDS = [
    pytest.param(["run", EXAMPLES / "map/map.py"], id="kernels"),
    pytest.param(["c++", "main.cpp", "-o", "program"], id="c++"),
    pytest.param(["c++", EXAMPLES / "bugs/missing_wait.asc", "-o", "program"], id="AscendC"),
]


def doctor(**variables):
    done = sunfleck_command("doctor", env=variables, check=False)
    rows = (line.split("  ", 1) for line in done.stdout.splitlines())
    return done.returncode, {name: value.strip() for name, value in rows}


def path_with(folder, *programs):
    """The environment of a computer that has only these programs, and has built nothing."""
    (folder / "bin").mkdir()
    for program in programs:
        (folder / "bin" / program).symlink_to(shutil.which(program))
    return {
        "PATH": str(folder / "bin"),
        "SUNFLECK_CACHE": str(folder / "cache"),
        "SUNFLECK_CXX": "",
        "CXX": "",
    }


def without_compiler(folder):
    return path_with(folder), "apt install g++)"


def without_binutils(folder):
    return path_with(folder, "g++"), "apt install binutils"


def with_old_compiler(folder):
    """It stands in for g++ 9, which knows no -std=c++20."""
    compiler = folder / "old g++"
    compiler.write_text(
        "#!/bin/sh\n"
        'case "$*" in *-std=*) echo "unrecognized command line option" >&2; exit 1;; esac\n'
        'exec g++ -U__GNUC__ -D__GNUC__=9 "$@"\n'
    )
    compiler.chmod(0o755)
    return {"SUNFLECK_CXX": str(compiler)}, "is g++ 9, and Sunfleck is made for 12 or later"


def without_library_headers(folder):
    return {"SUNFLECK_CXX": "g++ -nostdinc++"}, "apt install libstdc++"


def with_another_program(folder):
    return {"SUNFLECK_CXX": "false"}, "does not compile C++"


COMPUTERS = [
    without_compiler,
    without_binutils,
    with_old_compiler,
    without_library_headers,
    with_another_program,
]


def test_a_sound_installation_has_no_problem():
    status, rows = doctor()
    assert (status, rows["version"], rows["test build"]) == (0, sunfleck.__version__, "ok")
    assert "clang version" in rows["clang++"]


@pytest.mark.parametrize("computer", COMPUTERS)
def test_doctor_says_what_to_install(computer, tmp_path):
    variables, advice = computer(tmp_path)
    status, rows = doctor(**variables)
    assert status == 1
    assert rows["test build"].startswith("PROBLEM") and advice in rows["test build"]


@pytest.mark.parametrize("computer", COMPUTERS[:3])
@pytest.mark.parametrize("command", COMMANDS)
def test_the_first_error_says_what_to_install(command, computer, tmp_path):
    variables, advice = computer(tmp_path)
    (tmp_path / "main.cpp").write_text("int main() {}")
    done = sunfleck_command(*command, env=variables, cwd=tmp_path, check=False)
    assert done.returncode != 0
    assert done.stderr.count(advice) == 1, done.stderr


@with_wheel
def test_the_first_error_of_ttnn_says_what_to_install(tmp_path):
    variables, advice = without_compiler(tmp_path)
    command = [TTNN_PYTHON, ROOT / "tests/ttnn/product_and_sum.py", "LoFi"]
    done = sunfleck_command("run", "--", *command, env=variables, check=False)
    assert done.returncode == 1
    assert done.stderr.count(advice) == 1, done.stderr


def test_a_kernels_own_mistake_is_not_blamed_on_the_compiler(tmp_path):
    (tmp_path / "bad.asc").write_text("int main() { return missing; }")
    done = sunfleck_command("c++", "bad.asc", cwd=tmp_path, check=False)
    assert "missing" in done.stderr and "apt install" not in done.stderr


def test_clang_and_gdb_are_optional(tmp_path):
    status, rows = doctor(**path_with(tmp_path, "g++", "as", "ld"))
    assert status == 0 and "apt install clang" in rows["clang++"]
    assert "apt install gdb" in rows["gdb"]


@pytest.mark.parametrize(("release", "status"), [("0.81.1", 0), ("0.60.0", 1)])
def test_doctor_knows_the_release_of_ttnn(release, status, tmp_path):
    (tmp_path / f"ttnn-{release}.dist-info").mkdir()
    (tmp_path / f"ttnn-{release}.dist-info/METADATA").write_text(f"Version: {release}\n")
    found, rows = doctor(PYTHONPATH=str(tmp_path))
    assert found == status and release in rows["ttnn"]
    assert rows["ttnn"].startswith("PROBLEM") == bool(status)


@pytest.mark.parametrize(("minor", "suits"), [(10, True), (11, False), (12, True), (13, False)])
def test_doctor_knows_the_pythons_of_ttnn(minor, suits, monkeypatch, capsys):
    monkeypatch.setattr(doctor_command, "sys", SimpleNamespace(version_info=(3, minor)))
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    assert doctor_command.main(argparse.ArgumentParser(), []) == 0
    advice = capsys.readouterr().out.splitlines()[-1]
    assert "pip install ttnn==0.81.1" in advice
    assert ("needs Python 3.10 or 3.12" not in advice) == suits
