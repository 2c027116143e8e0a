"""The matmuls and the host's templates in programs built against the installation."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from sunfleck import _examples

PREFIX = _examples.prefix()
DOCS = Path(__file__).parents[2] / "docs"
PAGES = (DOCS / "matmul.md").read_text() + (DOCS / "workloads.md").read_text()
PROGRAMS = dict(re.findall(r"```cpp\n// FILE: (\S+)\n(.*?)```", PAGES, re.DOTALL))


def compile_source(compiler, source, *flags):
    if shutil.which(compiler) is None:
        pytest.skip(f"{compiler} is not installed")
    includes = [f"-I{PREFIX / folder}" for folder in ("include", "device")]
    command = [compiler, "-std=c++20", "-Wall", "-Werror", *includes, "-xc++", "-", *flags]
    return subprocess.run(command, input=source, capture_output=True, text=True)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("name", ["product.cpp", "templates.cpp", "on_the_card.cpp"])
def test_the_programs_in_the_docs(compiler, name, tmp_path):
    library, program = PREFIX / "lib", tmp_path / "program"
    flags = [f"-L{library}", f"-Wl,-rpath,{library}", "-lsunfleck", "-o", program]
    built = compile_source(compiler, PROGRAMS[name], *flags)
    assert built.returncode == 0, built.stderr
    subprocess.run([program], check=True)


@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        ("1024, 256, 512", "64, 4096, 512", "exceeding the L1 space"),
        ("1024, 256, 512", "9000, 256, 512", "exceeding the L0C space"),
        ("6, 64, 512", "128, 256, 64", "L0TileShape is the register block"),
    ],
)
def test_tiles_that_do_not_fit_are_refused_by_name(good, bad, message):
    built = compile_source("g++", PROGRAMS["templates.cpp"].replace(good, bad), "-fsyntax-only")
    assert built.returncode != 0
    assert message in built.stderr
