"""compile_commands.json for a new folder, so that an editor can parse its kernels."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from sunfleck import _examples

# What the kernels' builder defines, with typical values: see device/sunfleck_device/kernel.h.
_TENSIX_MACROS = [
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


def _tensix(*macros: str) -> list[str]:
    flags = ["-funsigned-char", "-Wno-invalid-constexpr", "-include", "sunfleck_device/entry.h"]
    return [*flags, *(f"-D{macro}" for macro in (*_TENSIX_MACROS, *macros))]


BRISC = _tensix("COMPILE_FOR_BRISC=1", "NOC_INDEX=0")
NCRISC = _tensix("COMPILE_FOR_NCRISC=1", "NOC_INDEX=1")
TRISC = _tensix("COMPILE_FOR_TRISC=1", "TRISC_MATH=1", "NOC_INDEX=0")


def entries(folder: Path, sources: Mapping[str, Iterable[str]]) -> list[dict[str, object]]:
    """`sources` has each file's own flags."""
    prefix = _examples.prefix()
    start = ["c++", "-std=c++20", f"-I{prefix}/device", f"-I{prefix}/include"]
    return [
        {"directory": str(folder), "file": name, "arguments": [*start, *flags, "-c", name]}
        for name, flags in sources.items()
    ]
