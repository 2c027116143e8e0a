"""Block MMAD in C++ programs of the user's own, and the calibration of the software Atlas A2."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import komorebi as km
import sunfleck
from support import sunfleck_command
from test_matmul_programs import PREFIX, compile_source

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "block_mmad"
PAGE_PROGRAM = re.compile(r"```cpp\n// FILE: race.cpp\n(.*?)```", re.DOTALL)


def run_program(compiler, source, folder, *flags):
    library, program = PREFIX / "lib", folder / "program"
    link = [f"-L{library}", f"-Wl,-rpath,{library}", "-lsunfleck", "-o", program]
    built = compile_source(compiler, source, "-Wextra", *link, *flags)
    assert built.returncode == 0, built.stderr
    return subprocess.run([program], capture_output=True, text=True)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_example(compiler, tmp_path):
    ran = run_program(compiler, (EXAMPLE / "main.cpp").read_text(), tmp_path)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert re.match(r"the result is right\n[\d.]+ us modelled on 20 cube cores", ran.stdout)


def test_the_tuning_example_ranks_as_the_card_does():
    ran = subprocess.run([sys.executable, EXAMPLE / "tune.py"], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
    uneven, even, streamed = map(float, re.findall(r"([\d.]+) us modelled", ran.stdout))
    assert max(even, streamed) < 0.85 * uneven


def test_the_race_in_the_docs_is_reported_as_shown(tmp_path):
    page = (ROOT / "docs" / "ascendc.md").read_text()
    ran = run_program("g++", PAGE_PROGRAM.search(page)[0].split("\n", 1)[1][:-3], tmp_path)
    assert ran.stdout.startswith("error [race]")
    assert ran.stdout.replace("<stdin>", "race.cpp") in page


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_another_librarys_names_compile_and_are_refused_when_used(compiler, tmp_path):
    source = Path(__file__).with_name("foreign_library.cpp").read_text()
    line = source[: source.index("// refused")].count("\n") + 1
    ran = run_program(compiler, source, tmp_path, "-std=c++17")
    assert "CastDeq: it is declared, but not modelled" in ran.stdout
    assert f"<stdin>:{line}" in ran.stdout


@pytest.fixture
def checkout(tmp_path):
    """Stands for a CATLASS checkout's include folder."""
    folder = tmp_path / "checkout"
    (folder / "catlass/detail").mkdir(parents=True)
    (folder / "catlass/detail/macros.hpp").touch()
    (folder / "catlass/catlass.hpp").write_text("inline half theirs = CATLASS_ARCH - 2200;\n")
    return folder


def sees_our_templates(tmp_path, *flags):
    source = tmp_path / "probe.cpp"
    source.write_text('#if __has_include("catlass/gemm/gemm_type.hpp")\nour_templates\n#endif\n')
    return "our_templates" in sunfleck_command("c++", "-E", *flags, source).stdout


def test_a_checkout_hides_our_templates_however_it_is_named(checkout, tmp_path):
    for flags in (["-I", checkout], [f"-I{checkout}"], ["-isystem", checkout]):
        assert not sees_our_templates(tmp_path, *flags)


def test_single_headers_and_copies_of_ours_hide_nothing(tmp_path):
    (tmp_path / "catlass").mkdir()
    (tmp_path / "catlass/status.hpp").touch()
    assert sees_our_templates(tmp_path, "-I", tmp_path)
    (tmp_path / "catlass/catlass.hpp").touch()
    assert sees_our_templates(tmp_path, "-I", tmp_path)


def test_a_program_on_a_checkout_launches_and_obeys_the_wall_limit(checkout, tmp_path):
    source, program = tmp_path / "main.cpp", tmp_path / "program"
    source.write_text("""
        #include "catlass/catlass.hpp"
        #include "sunfleck/ascend.hpp"
        static_assert(__NPU_ARCH__ == 2201);
        int main() {
            sunfleck::ascend::launch(1, [] { while (theirs == 1) AscendC::PipeBarrier<PIPE_M>(); });
        }
    """)
    sunfleck_command("c++", "-O0", "-I", checkout, source, "-o", program)
    ran = sunfleck_command("run", "--wall-limit", "0.01", program, check=False)
    assert ran.returncode != 0
    assert "passed its wall limit" in ran.stderr
    assert f"core 0: the cube kernel is in PipeBarrier at {source}:6" in ran.stderr


def test_a_matmul_obeys_the_wall_limit(monkeypatch):
    monkeypatch.setenv("SUNFLECK_WALL_LIMIT", "0.001")
    a = np.ones((4096, 4096), np.float16)
    with pytest.raises(km.WallLimitExceeded, match="the cube kernel is in"):
        sunfleck.time_matmul(a, a, l1_tile=(16, 16, 16), cores=1, arithmetic=False)


MISTAKES = {
    "L1 space": "Try<Pingpong, GemmShape<128, 256, 512>, GemmShape<128, 256, 64>>",
    "L0A space": "Try<Pingpong, GemmShape<256, 128, 256>, GemmShape<256, 128, 128>>",
    "L0B space": "Try<Pingpong, GemmShape<128, 256, 256>, GemmShape<128, 256, 128>>",
    "L0C space": "Try<Pingpong, GemmShape<256, 256, 64>, GemmShape<256, 256, 64>>",
    "bias table": "Try<Pingpong, GemmShape<16, 512, 16>, GemmShape<16, 512, 16>, Half, Half, Bias>",
    "agree in M and N": "Try<Pingpong, Small, GemmShape<16, 32, 32>>",
    "must not exceed": "Try<Pingpong, Small, GemmShape<32, 32, 64>>",
    "multiple of 32 bytes": "Try<Pingpong, Small, GemmShape<32, 32, 8>>",
    "only support RowMajor": "Try<Pingpong, Small, Small, Half, GemmType<half, layout::zN>>",
    "same element type": "Try<Pingpong, Small, Small, GemmType<float, layout::RowMajor>>",
    "not implemented for this DispatchPolicy": "Try<MmadAtlasA2, Small, Small>",
}


def test_mistakes_fail_to_compile_with_their_reason():
    source = """
        #include "catlass/gemm/block/block_mmad.hpp"
        using namespace Catlass;
        using namespace Catlass::Gemm;
        using Pingpong = MmadAtlasA2Pingpong<>;
        using Small = GemmShape<32, 32, 32>;
        using Half = GemmType<half, layout::RowMajor>;
        using Bias = GemmType<half, layout::VectorLayout>;
        template <class P, class L1, class L0, class B = Half, class C = Half, class D = void>
        constexpr auto Try = sizeof(Block::BlockMmad<P, L1, L0, Half, B, C, D>);
        static_assert(Try<Pingpong, Small, Small> > 0);
    """
    source += "".join(f"auto size{i} = {block};\n" for i, block in enumerate(MISTAKES.values()))
    errors = compile_source("g++", source, "-fsyntax-only").stderr
    failures = re.findall(r"static assertion failed: (.*)", errors)
    assert len(failures) == len(MISTAKES), errors
    for reason, failure in zip(MISTAKES, failures, strict=True):
        assert reason in failure
