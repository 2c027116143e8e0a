"""Runs snippets of compute kernel code on one core, all from a single build.

A test module lists its cases as C++ statements. They become the branches of one kernel, which sees
the buffers `a`, `b` and `out` and a word `value`. Tiles go in and out as raw bytes, so that the
conversions here are independent of the library's.
"""

from contextlib import contextmanager
from pathlib import Path

import ml_dtypes
import numpy as np

import komorebi as km
from support import source_file

KERNELS = Path(__file__).parent / "compute_kernels"
PAGES = 8
ROW_BYTES = PAGES * 4096
COMPARISONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
DTYPES = {
    "bfloat16": ml_dtypes.bfloat16,
    "float32": np.float32,
    "float16": np.float16,
    "int32": np.int32,
    "uint32": np.uint32,
    "uint16": np.uint16,
    "uint8": np.uint8,
}
BLOCK_BYTES = {"bfp8_b": 1088, "bfp4_b": 576}


def tile_bytes(name):
    return BLOCK_BYTES.get(name) or 1024 * np.dtype(DTYPES[name]).itemsize


def to_faces(tiles):
    """Row-major tiles to face order."""
    faces = np.asarray(tiles).reshape(-1, 2, 16, 2, 16)
    return faces.transpose(0, 1, 3, 2, 4).reshape(-1, 32, 32)


def from_faces(stored):
    return stored.reshape(-1, 2, 2, 16, 16).transpose(0, 1, 3, 2, 4).reshape(-1, 32, 32)


def float_bits(value):
    return int(np.float32(value).view(np.uint32))


def rounded(values, name="bfloat16"):
    """To nearest even."""
    return np.asarray(values, np.float32).astype(DTYPES[name]).astype(np.float32)


def truncated(values, fraction_bits=7):
    bits = np.asarray(values, np.float32).view(np.uint32)
    return (bits >> (23 - fraction_bits) << (23 - fraction_bits)).view(np.float32)


def small_integers(seed, tiles=PAGES, limit=4):
    """Values on which every format and fidelity is exact."""
    return np.random.default_rng(seed).integers(-limit, limit + 1, (tiles, 32, 32)).astype("f")


def kernel_source(includes, cases, start_up):
    branches = "".join(
        f"case {number}: {{ {code} }} break;\n" for number, code in enumerate(cases.values())
    )
    headers = "".join(f'#include "{name}"\n' for name in [*includes, KERNELS / "bench.h"])
    return f"""{headers}
void kernel_main() {{
    {start_up}
    serve_cases([](uint32_t number, Buffers cb, [[maybe_unused]] uint32_t value) {{
        const uint32_t a = cb.a, b = cb.b, out = cb.out;
        {"reconfig_data_format(a, b); pack_reconfig_data_format(out);" if start_up else ""}
        switch (number) {{
{branches}        }}
    }});
}}
"""


class Bench:
    """A program with an `a`, a `b` and an `out` buffer in each of `formats`."""

    def __init__(self, session, folder, includes, cases, formats, start_up=True, **compute):
        self.session = session
        self.cases = list(cases)
        self.formats = formats
        self.memory = session.empty((3, ROW_BYTES), "uint8")
        text = kernel_source(includes, cases, "compute_kernel_hw_startup(0, 2);" * start_up)
        if folder is None:  # Equal benches then share one build.
            self.source = source_file(text, "compute.cpp")
        else:
            self.source = folder / "compute.cpp"
            self.source.write_text(text)
        movers = {role: KERNELS / f"{role}.cpp" for role in ("reader", "writer")}
        self.program = km.Program(
            "bench",
            {**movers, "compute": self.source},
            buffers=[
                km.Buffer(3 * index + place, name, tile_bytes(name), PAGES)
                for index, name in enumerate(formats)
                for place in range(3)
            ],
            compile_args=dict.fromkeys(movers, self.memory.accessor_args()),
            compute=compute,
        )
        self.run = None

    def raw(self, case, a, b, formats, value=0):
        """Bytes in, bytes out. `formats` are those of a, b and out."""
        self.run = self.run or self.session.load(self.program)
        rows = np.zeros((2, ROW_BYTES), np.uint8)
        for row, data in zip(rows, (a, b), strict=True):
            row[: data.nbytes] = data.reshape(-1).view(np.uint8)
        self.session.write(self.memory, rows)
        buffers = [3 * self.formats.index(name) + place for place, name in enumerate(formats)]
        words = [self.cases.index(case), *buffers, value, self.memory.address]
        try:
            self.event = self.run.wait(self.run.submit(0, (0, 1), words))
        except km.KomorebiError:
            self.run = None
            raise
        return self.session.read(self.memory)[0][2, : PAGES * tile_bytes(formats[2])]

    def __call__(self, case, a, b=None, value=0, formats=None):
        """Row-major tiles in, and the output buffer's tiles out."""
        formats = formats or self.formats[:1] * 3
        stored = [
            to_faces(a if tiles is None else tiles).astype(DTYPES[name])
            for tiles, name in zip((a, b), formats, strict=False)
        ]
        result = from_faces(self.raw(case, *stored, formats, value).view(DTYPES[formats[2]]))
        return result.astype(np.float32) if "float" in formats[2] else result

    def stop(self):
        if self.run is not None:
            self.run.stop()
            self.run = None


@contextmanager
def open_bench(folder, *arguments, numerics="card", **options):
    with km.Session(numerics=numerics) as session:
        yield Bench(session, folder, *arguments, **options)
