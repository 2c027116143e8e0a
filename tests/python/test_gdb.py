"""The recipe of docs/checks.md, in a real gdb."""

import os
import subprocess
import sys

import pytest

import support

SCRIPT = support.EXAMPLES / "map" / "map.py"


def test_gdb_stops_on_inlined_calls_and_changes_no_time():
    kernels = SCRIPT.with_name("kernels")
    stops = [
        support.line_of(kernels / "reader.cpp", "noc_async_read_barrier"),
        support.line_of(kernels / "compute.cpp", "add_tiles"),
        support.line_of(kernels / "writer.cpp", "noc_async_write_page"),
    ]
    commands = ["set breakpoint pending on", *(f"break {stop}" for stop in stops), "run"]
    for number in (1, 2, 3):
        commands += ["backtrace", f"delete {number}", "continue"]
    done = subprocess.run(
        [
            *("gdb", "-batch", "-nx", "-iex", "set auto-load off"),
            *(f"--eval-command={command}" for command in commands),
            *("--args", sys.executable, SCRIPT),
        ],
        env=os.environ | {"SUNFLECK_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=240,
    )
    if "ptrace: Operation not permitted" in done.stderr:
        pytest.skip("this system lets nothing be debugged")
    frames = [line for line in done.stdout.splitlines() if line.startswith("#")]
    for stop in stops:
        assert any(frame.endswith(stop) for frame in frames), done.stdout + done.stderr
    assert "Can't read data" not in done.stderr
    assert not any(" in ?? ()" in frame for frame in frames)
    for line in support.python(SCRIPT).stdout.splitlines():
        assert line in done.stdout
