"""Writing kernels, and running scripts, in tests."""

import hashlib
import os
import platform
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import komorebi as km

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
WHEEL = next(ROOT.glob(".venv-ttnn/lib/*/site-packages/ttnn"), ROOT / "no wheel")
with_wheel = pytest.mark.skipif(not WHEEL.exists(), reason="there is no ttnn wheel")

only_on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="threads need x86-64")

_HEADERS = {
    "reader": ["komorebi/device/km_movement.hpp", "api/debug/dprint.h"],
    "writer": ["komorebi/device/km_movement.hpp", "api/debug/dprint.h"],
    "compute": ["komorebi/device/km_worker.hpp", "api/debug/dprint.h"],
}


def source_file(text, name="kernel.cpp"):
    """A file with this text. Equal texts get one path, so that they are built only once."""
    folder = ROOT / "build" / "test-kernels" / hashlib.sha1(text.encode()).hexdigest()[:16]
    path = folder / name
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f"{name}.{os.getpid()}"
        partial.write_text(text)
        partial.rename(path)
    return path


def role_file(role, body="", top=""):
    """A kernel whose role object is `k`, and whose body sees the command as `c`."""
    includes = "".join(f'#include "{header}"\n' for header in _HEADERS[role])
    end = "return true;" if role == "writer" else ""
    return source_file(
        f"{includes}{textwrap.dedent(top)}\nvoid kernel_main() {{\n"
        f"km::{role.title()} k;\nk.run([&](const km_command_t& c) {{\n"
        f"{textwrap.dedent(body)}\n{end}\n}});\n}}\n",
        f"{role}.cpp",
    )


def program(reader="", compute="", writer="", **options):
    """Each role is a body, or a file from `role_file`."""
    given = {"reader": reader, "compute": compute, "writer": writer}
    kernels = {
        role: body if isinstance(body, Path) else role_file(role, body)
        for role, body in given.items()
    }
    options["compute"] = options.pop("compute_options", None)
    return km.Program("test", kernels=kernels, **options)


def line_of(path, marker):
    """ "name:line" of the one line of the file that holds `marker`."""
    (number,) = [n for n, line in enumerate(path.read_text().splitlines(), 1) if marker in line]
    return f"{path.name}:{number}"


def result_of(run, handler=0, *args, group=(0, 1)):
    return run.wait(run.submit(handler, group, args, result=True)).result


def time_of(run, handler=0, *args, group=(0, 1)):
    return run.wait(run.submit(handler, group, args)).microseconds


def python(*arguments, env=None, check=True, **options):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        timeout=240,
        **options,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def sunfleck_command(*arguments, **options):
    return python("-m", "sunfleck", *arguments, **options)
