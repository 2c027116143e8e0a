"""How a compiler's errors are condensed, for both compilers."""

import random
import subprocess

import pytest

from sunfleck import _examples
from support import sunfleck_command

SOURCE = """\
#include "catlass/gemm/helper.hpp"
[[deprecated]] void old();
void warned() { old(); }
Catlass::Gemm::helper::ElementAccumulatorSelector<float, int> mixed;
int second = unknown_name;
"""


def compiled(folder, compiler, *flags):
    (folder / "a: b é.cpp").write_text(SOURCE)
    words = ["c++", "-fsyntax-only", "a: b é.cpp", *flags]
    done = sunfleck_command(*words, cwd=folder, env={"SUNFLECK_CXX": compiler}, check=False)
    assert done.returncode == 1
    return done.stderr


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_first_error_leads_at_the_users_line(tmp_path, compiler):
    said = compiled(tmp_path, compiler)
    first, quoted, *_ = said.splitlines()
    assert first.startswith("a: b é.cpp:4:") and "must have the same element type" in first
    assert quoted.endswith(SOURCE.splitlines()[3])
    assert "a: b é.cpp:5:14: error: " in said and "deprecated" not in said


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_candidates_keep_their_parameters_and_those_left_out_are_counted(tmp_path, compiler):
    overloads = "".join(f"void copy(char (&row)[{size}]);\n" for size in range(1, 11))
    (tmp_path / "a.cpp").write_text(overloads + "void call() { copy(); }\n")
    words = ["c++", "-fsyntax-only", "a.cpp"]
    said = sunfleck_command(*words, cwd=tmp_path, env={"SUNFLECK_CXX": compiler}, check=False)
    assert ")[3])" in said.stderr
    assert f"and {12 if compiler == 'g++' else 2} more notes, which -v shows" in said.stderr


def test_v_shows_all_that_the_compiler_says(tmp_path):
    assert "deprecated" in compiled(tmp_path, "g++", "-v")


def test_no_text_breaks_the_condenser_or_comes_out_empty():
    pieces = ["a.cpp", ":", "12", ": error: ", ": note: ", ": note: in ", ":   ", "\n", "^", "'"]
    pieces += ["In file included from ", "<" * 400, " ", "fatal error: ", "\r\n", "\xff", __file__]
    driver = _examples.prefix() / "bin/sunfleck-ascendc"
    for seed in range(100):
        text = "".join(random.Random(seed).choices(pieces, k=300)) + "\nb.cpp:1: error: x\n"
        done = subprocess.run(
            [driver, "--condense-errors"], input=text.encode("latin-1"), capture_output=True
        )
        assert done.returncode == 0 and b"error" in done.stderr, seed
