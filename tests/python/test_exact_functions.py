"""The vector unit's exact functions give the bits of the wheel's own, in a 16-bit Dst too."""

import ml_dtypes
import numpy as np

import sunfleck
import test_compute_functions
import test_compute_vector as older
from compute_bench import float_bits
from function_cases import CASES
from support import source_file

CALLS = {
    **{
        name: older.CALLS[name]
        for name in [*older.UNARY, *older.WITH_VALUE, *older.BINARY, "nearest"]
    },
    **{
        name: case.code
        for name, case in CASES.items()
        if {case.format, case.result_format} <= {"float32", ""}
        and not case.on_pack
        and "nextafter_binary_tile" not in name
    },
}
SPECIAL = [0, 1, -1, 0.75, np.inf, -np.inf]


def kernel():
    headers = [
        *test_compute_functions.HEADERS.split(),
        *(f"eltwise_unary/{name}" for name in [*test_compute_functions.UNARY_HEADERS.split()]),
    ]
    branches = "".join(
        f"case {number}: {code} break;\n" for number, code in enumerate(CALLS.values())
    )
    text = test_compute_functions.KERNEL.format(
        includes="".join(f'#include "api/compute/{name}.h"\n' for name in headers)
        + f"constexpr uint32_t value = {float_bits(0.7)}U;",
        on_math=branches,
        on_pack="",
    )
    return source_file(text, "exact.cpp")


def inputs():
    values = np.random.default_rng(0).standard_normal((3, 1024)) * 4
    values[:, :216] = np.stack(np.meshgrid(*[SPECIAL] * 3)).reshape(3, -1)
    return values.astype(ml_dtypes.bfloat16).astype(np.float32)


def run(session, name, **options):
    given = session.tensor(inputs().reshape(1, -1), "bfloat16", shard_grid=(1, 1))
    result = session.tensor(np.zeros((1, 1024)), "bfloat16", shard_grid=(1, 1))
    sunfleck.launch(
        session,
        compute=sunfleck.Kernel(kernel(), args=[list(CALLS).index(name)]),
        buffers=[
            sunfleck.Buffer(0, "bfloat16", 2048, 3, over=given),
            sunfleck.Buffer(1, "bfloat16", 2048, 1, over=result),
        ],
        **options,
    )
    return result.read()[0]
