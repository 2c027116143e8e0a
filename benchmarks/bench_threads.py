"""A thread's plain loops, against the same C compiled for this machine with the same -O2."""

import ctypes
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import best_seconds, report

import komorebi as km
from sunfleck import _calibration

SOURCE = Path(__file__).with_name("thread_loops.c")
WORDS = np.arange(1 << 20, dtype=np.uint32)
LOOPS = {
    "hashes in registers": (50_000_000, 0),
    "scans 64 KiB of a region": (1 << 14, 2000),
    "scans 4 MiB of a region": (1 << 20, 30),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "loops.so"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", SOURCE, "-o", library], check=True)
        loop = ctypes.CDLL(str(library)).loop
    loop.restype = ctypes.c_uint32
    program = km.Program("loops", Path(_calibration.__file__).parent / "kernels" / "empty")
    program.thread(sources=[SOURCE], regions={"words": WORDS}, defines={"THREAD": 1})
    with km.Session() as session:
        run = session.load(program, deadline=10)

        def in_thread(*words: int) -> int | None:
            return run.wait(run.submit(1, cluster=1, args=words, result=True)).result

        for name, words in LOOPS.items():
            calls = partial(in_thread, *words), partial(loop, WORDS.ctypes, *words)
            assert calls[0]() == calls[1]()
            ours, native = best_seconds(*calls, rounds=5)
            detail = f"{ours * 1e3:.0f} ms against {native * 1e3:.0f} ms"
            report(f"a thread {name}: over native", ours / native, at_most=3, detail=detail)


if __name__ == "__main__":
    main()
