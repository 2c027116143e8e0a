"""Builds the C++ program in build/, and runs it on NumPy's arrays."""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import sunfleck

HERE = Path(__file__).resolve().parent


def _run(*command):
    # A compiler or a kernel that fails has said why, and a traceback would only bury that.
    if status := subprocess.call([*map(str, command)], cwd=HERE):
        sys.exit(status if status > 0 else f"{command[0]} was ended by signal {-status}")


def build(source, flags=()):
    """Returns the program. It is built again if the flags or a source beside this file change."""
    program = HERE / "build" / Path(source).stem
    sources = sorted(path for kind in ("asc", "cpp", "h", "hpp") for path in HERE.glob(f"*.{kind}"))
    inputs = [sunfleck.__file__, sunfleck.__version__, flags, *map(Path.read_bytes, sources)]
    digest, stamp = hashlib.sha256(ascii(inputs).encode()).hexdigest(), program.with_suffix(".sum")
    if not (program.exists() and stamp.exists() and stamp.read_text() == digest):
        program.parent.mkdir(exist_ok=True)
        _run(sys.executable, "-m", "sunfleck", "c++", *flags, source, "-o", program)
        stamp.write_text(digest)
    return program


def run(program, sizes, inputs, dtype):
    """Runs `program SIZE... INPUT... OUTPUT`, and returns the output. All hold `dtype`."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.bin") for number in range(len(inputs) + 1)]
        for array, file in zip(inputs, files, strict=False):
            np.asarray(array, dtype).tofile(file)
        _run(program, *sizes, *files)
        return np.fromfile(files[-1], dtype)
