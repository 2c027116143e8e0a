"""Builds the C++ program in build/, and runs it on NumPy's arrays."""

import fcntl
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


def _sources(folder):
    """In it and below it, but not in build/, a hidden folder or a virtual environment."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "build":
            continue
        if path.is_dir() and not (path.is_symlink() or (path / "pyvenv.cfg").exists()):
            yield from _sources(path)
        elif path.suffix in (".asc", ".cc", ".cpp", ".h", ".hpp", ".inc", ".inl"):
            yield path


def build(source, flags=()):
    """Returns the program. It is built again if the flags or a source in this folder change."""
    program = HERE / "build" / Path(source).stem
    inputs = [sunfleck.__file__, sunfleck.__version__, flags, *map(Path.read_bytes, _sources(HERE))]
    digest, stamp = hashlib.sha256(ascii(inputs).encode()).hexdigest(), program.with_suffix(".sum")
    program.parent.mkdir(exist_ok=True)
    with stamp.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Tests and sweeps may run side by side.
        if not program.exists() or stamp.read_text() != digest:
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
