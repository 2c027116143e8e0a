"""AscendC programs, built by `sunfleck c++` and by CMake. Most cases share one program."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import EXAMPLES, ROOT, line_of, sunfleck_command

SOURCES = Path(__file__).with_name("ascendc")
FAILED, REFUSED = 507015, 100000

OUTPUTS = {
    "vectors": "v0/3 v1/3 v2/3",
    "both": "c0/1 v0/1 v1/1",
    "unstated": "v0/3 v1/3 v2/3",
    "cubes": "c0/2 c1/2",
    "inferred_mix": "c0/1 v0/1 v1/1",
    "other_file": "c0/2 v0/2 c1/2 v1/2",
    "other_file_function": "cc vv",
    "globals": "3 6",
    "built_ins": f"1.5 2.5 77 {192 * 1024 - 256} 1",
    "template": "5.5",
    "pointer": "v0/1",
    "string": "k<<<1>>>() __global__",
    "many_blocks": "0 100",
    "padding_unread": "8 8",
    "padding_overwritten": "0 15",
    "list": "2 20",
    "events": f"0.002 {REFUSED}",
}


def run(*command, **variables):
    return subprocess.run(
        command, capture_output=True, text=True, env=os.environ | variables, timeout=240
    )


def build(folder, *flags, **variables):
    """As an editor on Windows would save it, in a folder with a space."""
    copy = Path(shutil.copytree(SOURCES, folder / "源 code"))
    for source in copy.iterdir():
        source.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n"))
    sunfleck_command(
        "c++",
        "-dc",
        *flags,
        copy / "other.cc",
        "-o",
        folder / "other.o",
        env=variables,
    )
    done = sunfleck_command(
        "c++",
        "-Wall",
        "-Wextra",
        *(f"-D{name}=1" for name in ("MODE", "COUNT", "DEPTH", "TYPE")),
        *flags,
        copy / "main.asc",
        folder / "other.o",
        "-o",
        folder / "main",
        env=variables,
    )
    assert done.stderr == ""
    return folder / "main"


def at(marker):
    return line_of(SOURCES / "main.asc", marker)


def check_outputs(program):
    for case, output in OUTPUTS.items():
        done = run(program, case)
        assert (done.stdout, done.stderr) == (f"start {output} 0 0", ""), case


def check_findings(program):
    done = run(program, "race")
    assert done.stdout == f"start 5 5 {FAILED} 0", "it goes on, and fails once"
    assert done.stderr.startswith("error [race]")
    assert at("first of the race") in done.stderr and at("second of the race") in done.stderr
    assert run(program, "race", SUNFLECK_RULES="race=warn").stdout == "start 5 5 0 0"

    done = run(program, "padding_read")
    assert done.stdout == "start 8 0 0 0"
    assert (
        done.stderr.startswith("warning [unwritten-data]")
        and at("stores the padding") in done.stderr
        and at("memory, 4 * count, ACL_MEMCPY_DEVICE_TO_HOST") in done.stderr
    )
    assert (
        at("needs auto-sync")
        in run(program, "padding_unread", SUNFLECK_ASCEND_AUTO_SYNC="off").stderr
    )

    done = run(program, "assert")
    assert done.stdout == f"start {FAILED} 0"
    assert "the value is 3" in done.stderr and at("stops here") in done.stderr

    for case, words in [
        ("no_blocks", "0 blocks"),
        ("no_launch", "without <<<"),
        ("no_kernel", "not __global__"),
    ]:
        done = run(program, case)
        assert done.stdout == f"start {REFUSED} 0" and words in done.stderr, case

    for case, words in [
        ("overrun", "[not-in-gm] on core 4:"),
        ("too_many_meet", "launch at most 40 blocks"),
        ("ub_pointer", "a LocalTensor's GetPhyAddr"),
    ]:
        done = run(program, case)
        assert done.stdout == f"start {FAILED} 0" and words in done.stderr, case

    checked = sunfleck_command("check", "--json", program, "race", check=False)
    assert checked.returncode == 1
    assert [finding["rule"] for finding in json.loads(checked.stdout)["findings"]] == ["race"]


def test_a_program_runs_reports_and_can_be_debugged(tmp_path):
    program = build(tmp_path, "-O0", "-g")
    check_outputs(program)
    check_findings(program)

    stop = at("stops here")
    commands = [f"break {stop}", "run assert", "print value"]
    done = run(
        "gdb",
        "-batch",
        "-nx",
        *(f"--eval-command={command}" for command in commands),
        program,
        SUNFLECK_THREADS="1",
    )
    if "ptrace: Operation not permitted" not in done.stderr:
        assert "$1 = 3" in done.stdout and stop in done.stdout, done.stdout + done.stderr


@pytest.mark.slow
def test_gcc_builds_it_too_optimised_and_the_flag_turns_auto_sync_off(tmp_path):
    program = build(tmp_path, "--cce-auto-sync=off", SUNFLECK_CXX="g++")
    for case, output in OUTPUTS.items():
        if not case.startswith("padding"):
            assert run(program, case).stdout == f"start {output} 0 0", case
    assert at("needs auto-sync") in run(program, "padding_unread").stderr


def cmake(source, folder, package):
    place = sunfleck_command("c++", "--cmake-dir").stdout.strip()
    flags = [f"-D{package}_DIR={place}", "-DCMAKE_CXX_FLAGS=-O0", "-DCMAKE_ASC_FLAGS=-O0"]
    for command in (["cmake", "-S", source, "-B", folder, *flags], ["cmake", "--build", folder]):
        done = run(*command)
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_examples_build_with_cmake_and_are_clean(tmp_path):
    cmake(EXAMPLES / "ascendc", tmp_path, "sunfleck")
    for name in ("axpy", "dot", "matmul_relu"):
        done = sunfleck_command("check", tmp_path / name)
        assert (
            done.stdout.endswith("are right\n") and done.stderr == "sunfleck check: no findings\n"
        )


def test_the_program_of_the_docs_builds_as_a_project_for_the_vendors_toolkit(tmp_path):
    page = (ROOT / "docs" / "ascendc.md").read_text()
    text = re.search(r"// FILE: add.asc\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "add.asc").write_text(text)
    (tmp_path / "faulty.asc").write_text(text.replace("out.EnQue(sum);", ""))
    (tmp_path / "host.cpp").write_text('#include "acl/acl.h"\nint main() { return aclInit(0); }')
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        find_package(ASC REQUIRED)
        project(add LANGUAGES ASC CXX)
        add_executable(host host.cpp)
        target_link_libraries(host PRIVATE ascendcl)
        add_executable(add add.asc)
        add_executable(faulty faulty.asc)
        target_compile_options(add PRIVATE $<$<COMPILE_LANGUAGE:ASC>:--npu-arch=dav-2201>)
    """)
    cmake(tmp_path, tmp_path / "build", "ASC")
    assert run(tmp_path / "build" / "host").returncode == 0
    done = run(tmp_path / "build" / "add")
    assert done.stderr == "" and f"```text\n{done.stdout}" in page
    finding = run(tmp_path / "build" / "faulty").stderr.replace(f"{tmp_path}/faulty", "add")
    assert finding.startswith("error [queue-misuse]") and finding in page


def test_the_docs_list_every_call():
    page = (ROOT / "docs" / "ascendc-api.md").read_text()
    calls = set()
    for header in (ROOT / "device" / "ascendc").glob("*.h"):
        text = re.sub(
            r"namespace \S*detail \{.*?// namespace", "", header.read_text(), flags=re.DOTALL
        )
        calls.update(re.findall(r"^\w[\w<>*: ]* ([A-Z][a-z]\w+)\(", text, re.MULTILINE))
        calls.update(re.findall(r"^SUNFLECK_ASCEND_\w+\(([A-Z][a-z]\w+)", text, re.MULTILINE))
    assert len(calls) > 150
    assert {call for call in calls if f"`{call}`" not in page} == set()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "\n__global__ void k() {}\nint main() { k<<<1(); }",
            "bad.asc:3: error: this launch lacks",
        ),
        ("__global__ __vector__ void k(int) {}\nint main() {\n k<<<1,\n0>>>(x); }", "bad.asc:4:"),
        (
            "__global__ __vector__ void k() { AscendC::SoftMax<half>(); }",
            "SoftMax belongs to AscendC's high-level",
        ),
        (
            '#include "kernel_tiling/kernel_tiling.h"\nAscendC::SoftMaxConfig config;',
            "SoftMaxConfig belongs to AscendC's high-level",
        ),
        ("BEGIN_TILING_DATA_DEF sizes;", "BEGIN_TILING_DATA_DEF belongs to"),
        ('#include "register/tilingdata_base.h"', "Tiling data is one of AscendC's high-level"),
        ('#include "lib/matmul_intf.h"', "Matmul is one of AscendC's high-level libraries"),
    ],
)
def test_a_mistake_is_named_at_its_line(text, words, tmp_path):
    (tmp_path / "bad.asc").write_text(text)
    done = sunfleck_command("c++", "-fsyntax-only", tmp_path / "bad.asc", check=False)
    assert done.returncode == 1 and words in done.stderr


def test_dependencies_can_be_listed_and_a_source_is_never_overwritten(tmp_path):
    source = tmp_path / "k.asc"
    source.write_text('#include "own.h"')
    (tmp_path / "own.h").write_text("int main() {}")
    rule = sunfleck_command("c++", "-MM", "-c", source).stdout
    assert rule.startswith("k.o:") and "own.h" in rule and "main" not in rule.split()
    for goal in ([], ["-c"], ["-E"]):
        done = sunfleck_command("c++", *goal, source, "-o", f"{tmp_path}/./k.asc", check=False)
        assert done.returncode == 1 and "would replace the source" in done.stderr
    assert source.read_text() == '#include "own.h"'


def test_catlass_asks_for_clang_if_there_is_none(tmp_path):
    (tmp_path / "catlass/detail").mkdir(parents=True)
    (tmp_path / "catlass/detail/macros.hpp").touch()
    (tmp_path / "catlass/catlass.hpp").write_text("void run() { kernel<<<1>>>(); }")
    (tmp_path / "main.cpp").write_text('#include "catlass/catlass.hpp"')
    (tmp_path / "g++").symlink_to(shutil.which("g++"))
    done = sunfleck_command(
        "c++", "-I", tmp_path, tmp_path / "main.cpp", env={"PATH": str(tmp_path)}, check=False
    )
    assert done.returncode == 1 and "apt install clang" in done.stderr


def test_a_kernel_in_plain_cpp_cannot_end_the_process(tmp_path):
    (tmp_path / "main.cpp").write_text("""
        #include <cstdio>
        #include <cstdlib>
        #include "sunfleck/ascend.hpp"
        void large() { volatile char local[400 << 10]; local[0] = 1; }
        int main() {
            for (const auto kernel : {+[] { std::exit(0); }, &large}) {
                try {
                    sunfleck::ascend::launch(2, kernel);
                } catch (const sunfleck::KernelFailed& failure) {
                    std::puts(failure.what());
                }
            }
            std::exit(7);
        }
    """)
    sunfleck_command("c++", "-O0", tmp_path / "main.cpp", "-o", tmp_path / "main")
    done = run(tmp_path / "main")
    assert done.returncode == 7
    assert "exit: a kernel cannot call it" in done.stdout and "[stack-overflow]" in done.stdout


def test_a_finding_in_a_helper_names_the_call_that_was_wrong(tmp_path):
    source = tmp_path / "helper.cpp"
    source.write_text("""
        #include "kernel_operator.h"
        #include "sunfleck/ascend.hpp"
        using namespace AscendC;
        void fill(const LocalTensor<float>& tensor, int count) {
            Duplicate(tensor, 1.0f, count);  // The fill.
        }
        int main() {
            sunfleck::ascend::launch(1, {}, [] {
                const LocalTensor<float> small(TPosition::VECCALC, 0, 64);
                fill(small, 64);
                fill(small, 128);  // The call.
                PipeBarrier<PIPE_ALL>();
            });
        }
    """)
    sunfleck_command("c++", source, "-o", tmp_path / "helper")
    done = sunfleck_command("check", "--json", tmp_path / "helper", check=False)
    site = json.loads(done.stdout)["findings"][0]["sites"][0]
    lines = [f"{source.name}:{each['line']}" for each in (site, *site["callers"])]
    assert lines[:2] == [line_of(source, "The fill."), line_of(source, "The call.")]
