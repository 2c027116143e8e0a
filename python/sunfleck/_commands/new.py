import argparse
import json
import shlex
import shutil
from pathlib import Path

from sunfleck import _examples
from sunfleck._text import printable

PROGRAM = '''\
"""Adds two matrices on a software Blackhole card. The kernels are in kernels/."""

from pathlib import Path

import numpy as np

import komorebi as km

KERNELS = Path(__file__).resolve().parent / "kernels"


def add(a, b, cores=8):
    """Returns a + b in bfloat16, and the card's time in microseconds."""
    with km.Session() as session:
        left = session.tensor(a, "bfloat16", "tile")
        right = session.tensor(b, "bfloat16", "tile")
        total = session.empty(a.shape, "bfloat16", "tile")
        program = km.Program(
            "add",
            kernels=KERNELS,
            handlers=KERNELS / "map.h",
            buffers=[km.Buffer(index, "bfloat16", left.page_bytes, 2) for index in (0, 1, 16)],
            compile_args={"reader": left.accessor_args(), "writer": total.accessor_args()},
        )
        run = session.load(program)
        words = [left.address, right.address, total.address, total.pages]
        event = run.wait(run.submit("add", group=(0, cores), args=words))
        run.stop()
        return total.read(), event.microseconds


if __name__ == "__main__":
    total, microseconds = add(np.full((512, 512), 1.0), np.full((512, 512), 2.0))
    print(f"1 + 2 = {total[0, 0]}, in {microseconds:.1f} us of card time")
'''

TEST = """\
import numpy as np
from program import add


def test_sums_equal_numpys():
    a, b = np.random.default_rng(0).integers(-100, 100, (2, 96, 160))
    for cores in (1, 7, 120):
        np.testing.assert_array_equal(add(a, b, cores)[0], a + b)
"""

# What the kernels' builder defines, with typical values: see device/sunfleck_device/kernel.h.
MACROS = [
    "ARCH_BLACKHOLE=1",
    "SUNFLECK_COLUMNS=12",
    "SUNFLECK_ROWS=10",
    "SUNFLECK_COMPILE_ARGS=" + "2U,2048U," * 16,
    "SUNFLECK_NAMED_ARGS=",
    "SUNFLECK_BUFFER_FORMATS=" + "0," * 32,
    "SUNFLECK_FIDELITY=4",
    "SUNFLECK_DST_32BIT=0",
    "SUNFLECK_DST_FULL_SYNC=0",
    "SUNFLECK_APPROX=0",
]
ROLE_MACROS = {
    "reader.cpp": ["COMPILE_FOR_BRISC=1", "NOC_INDEX=0"],
    "writer.cpp": ["COMPILE_FOR_NCRISC=1", "NOC_INDEX=1"],
    "compute.cpp": ["COMPILE_FOR_TRISC=1", "TRISC_MATH=1", "NOC_INDEX=0"],
}


def compile_commands(folder: Path) -> list[dict[str, object]]:
    prefix = _examples.prefix()
    start = ["c++", "-std=c++20", "-funsigned-char", f"-I{prefix}/device", f"-I{prefix}/include"]
    start += ["-Wno-invalid-constexpr", "-include", "sunfleck_device/entry.h"]
    return [
        {
            "directory": str(folder),
            "file": f"kernels/{name}",
            "arguments": [
                *start,
                *(f"-D{macro}" for macro in MACROS + own),
                "-c",
                f"kernels/{name}",
            ],
        }
        for name, own in ROLE_MACROS.items()
    ]


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument("name", metavar="NAME", help="the folder to make; it may exist if empty")
    name = parser.parse_args(arguments).name
    folder = Path(name).resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} exists and is not an empty folder; choose another name")
    shutil.copytree(
        _examples.prefix() / "examples" / "map" / "kernels",
        folder / "kernels",
        copy_function=shutil.copyfile,
    )
    (folder / "kernels").chmod(folder.stat().st_mode)  # The installation may be read-only.
    (folder / "program.py").write_text(PROGRAM)
    (folder / "test_program.py").write_text(TEST)
    commands = json.dumps(compile_commands(folder), indent=2)
    (folder / "compile_commands.json").write_text(commands + "\n")
    print(
        f"Made a program that adds two matrices. Next:\n"
        f"  cd {printable(shlex.quote(str(folder)))}\n"
        "  sunfleck run program.py\n  sunfleck profile program.py\n  pytest"
    )
    return 0
