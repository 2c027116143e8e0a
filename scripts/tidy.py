"""Runs clang-tidy on every C++ source, with the flags of its kind: library, test, host or kernel.

python scripts/tidy.py [FOLDER ...]

Parsing the standard library and GoogleTest costs far more than checking our code, so the sources
of a folder are checked as one unit where they can be, and one by one if their names collide.
"""

import collections
import concurrent.futures
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import nanobind

ROOT = Path(__file__).resolve().parents[1]
HEADER_FOLDERS = subprocess.check_output(
    [sys.executable, ROOT / "cmake/header_folders.py"], text=True
)
COMMON = ["-std=c++20", "-w", f"-I{ROOT}/include", f"-I{ROOT}/device"]
HOST = [
    f"-I{ROOT}/src",
    f"-I{ROOT}/tests/cpp",
    f"-I{ROOT}/examples/starters/ascend_host",
    f"-isystem{nanobind.include_dir()}",
    f"-isystem{sysconfig.get_path('include')}",
    *(f"-isystem{folder}" for folder in HEADER_FOLDERS.strip().split(";")),
    '-DSUNFLECK_VERSION="0"',
    f'-DSUNFLECK_SOURCE_DIR="{ROOT}"',
]
SIMD = ["-DSUNFLECK_ISA=baseline", "-DSUNFLECK_ISA_BASELINE"]
KERNEL = [
    "-fms-extensions",
    "-Wno-invalid-constexpr",
    "-DNOC_INDEX=0",
    "-DSUNFLECK_COLUMNS=12",
    "-DSUNFLECK_ROWS=10",
    "-DSUNFLECK_COMPILE_ARGS=" + "2,64," * 20,
    "-DSUNFLECK_NAMED_ARGS=",
    "-DSUNFLECK_BUFFER_FORMATS=" + "5," * 64,
    "-DSUNFLECK_FIDELITY=4",
    "-DSUNFLECK_DST_32BIT=0",
    "-DSUNFLECK_DST_FULL_SYNC=0",
    "-DSUNFLECK_APPROX=0",
    *("-include", "sunfleck_device/entry.h"),
]
# A kernel that needs macros of its own names them in a comment: "// tidy: -DNAME=VALUE".
OWN_FLAGS = re.compile(r"// tidy: (.*)")


def kernel_flags(text: str) -> list[str]:
    if "api/compute" in text or "compute_kernel_api" in text or "km::Compute" in text:
        role = ["-DCOMPILE_FOR_TRISC=0", "-DTRISC_UNPACK"]
    else:
        role = ["-DCOMPILE_FOR_NCRISC" if "km::Writer" in text else "-DCOMPILE_FOR_BRISC"]
    return [*KERNEL, *role, *" ".join(OWN_FLAGS.findall(text)).split()]


def units(sources: list[Path]) -> list[tuple[list[Path], list[str]]]:
    alone = []
    shared = collections.defaultdict(list)
    for source in sources:
        text = source.read_text()
        if re.search(
            r"^(void (kernel_main|MAIN)|\w+ km_(overlay|program|message)\()", text, re.MULTILINE
        ):
            alone.append(([source], kernel_flags(text)))
        elif re.search(r"^int main\(", text, re.MULTILINE):
            alone.append(([source], HOST + " ".join(OWN_FLAGS.findall(text)).split()))
        else:
            shared[source.parent, source.name.endswith(".simd.cpp")].append(source)
    together = [(files, HOST + SIMD * simd) for (_, simd), files in shared.items()]
    return sorted(together, key=lambda unit: -len(unit[0])) + alone


def check(files: list[Path], flags: list[str]) -> str:
    """What clang-tidy objects to."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        unit.writelines(f'#include "{file}"  // NOLINT\n' for file in files)
        unit.flush()
        command = ["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy", unit.name, "--"]
        done = subprocess.run([*command, *COMMON, *flags], capture_output=True, text=True)
    if done.returncode == 0:
        return ""
    if len(files) > 1 and "clang-diagnostic-error" in done.stdout:
        print(f"{files[0].parent}: names collide, so its files are checked one by one", flush=True)
        return "".join(check([file], flags) for file in files)
    return done.stdout or done.stderr


def main() -> int:
    patterns = [f"{folder}/*.cpp" for folder in sys.argv[1:]] or ["*.cpp"]
    listing = ["git", "ls-files", "-zco", "--exclude-standard", *patterns]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")[:-1]
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        complaints = "".join(pool.map(lambda unit: check(*unit), units([ROOT / n for n in names])))
    print(complaints or f"clang-tidy: {len(names)} sources are clean")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
