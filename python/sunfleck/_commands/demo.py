import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import komorebi as km
import sunfleck
from _sunfleck_native import _blackhole
from sunfleck import _examples

SIZE = 1024
BUGS = _examples.prefix() / "examples" / "bugs"


def _one_matmul_three_ways() -> None:
    a, b = np.random.default_rng(0).standard_normal((2, SIZE, SIZE), np.float32).astype(np.float16)
    exact = a.astype(np.float64) @ b.astype(np.float64)
    print(f"{'':28}{'RMS error':>10}{'modelled time':>16}{'wall time':>12}")
    for arch, title in (
        ("host", "this CPU"),
        ("atlas_a2", "Ascend Atlas A2, software"),
        ("blackhole", "Blackhole P150, software"),
    ):
        for _ in range(2):  # The first turn builds the kernels.
            began = time.perf_counter()
            if arch == "host":
                output, modelled = sunfleck.matmul(a, b), "-"
            else:
                report = sunfleck.time_matmul(a, b, arch=arch)
                output, modelled = report.output, f"{report.microseconds:.1f} us"
            wall = f"{1000 * (time.perf_counter() - began):.0f} ms"
        error = np.linalg.norm(output - exact) / np.linalg.norm(exact)
        print(f"{title:28}{error:10.1e}{modelled:>16}{wall:>12}", flush=True)


def _bug_on_the_blackhole() -> str:
    findings: list[str] = []
    with km.Session(log=findings.append, rules="push-before-barrier=warn") as session:
        row = session.tensor([range(16)], "uint32")
        reader = sunfleck.Kernel(BUGS / "early_push.cpp", args=[row.address])
        sunfleck.launch(session, reader=reader, buffers=[km.Buffer(0, "uint32", 64, 1)])
    return "\n".join(findings)


def _bug_on_the_atlas() -> str:
    with tempfile.TemporaryDirectory() as folder:
        program = str(Path(folder, "missing_wait"))
        command = _blackhole.compiler_command([str(BUGS / "missing_wait.asc"), "-o", program])
        if subprocess.run(command).returncode != 0:
            raise RuntimeError("the AscendC example did not build; run `sunfleck doctor`")
        return subprocess.run([program], capture_output=True, text=True).stderr.rstrip()


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.parse_args(arguments)
    print("Three C++ kernels add two matrices on a software Blackhole card (examples/map):\n")
    _examples.load("map").main()
    print(f"\nOne {SIZE} x {SIZE} x {SIZE} matmul on each architecture:\n", flush=True)
    _one_matmul_three_ways()
    print("\nOn the Blackhole, a reader pushes a page before it has arrived (examples/bugs):\n")
    print(_bug_on_the_blackhole())
    print(
        "\nOn the Atlas A2, an AscendC kernel copies a tile out before it is filled:\n", flush=True
    )
    print(_bug_on_the_atlas())
    return 0
