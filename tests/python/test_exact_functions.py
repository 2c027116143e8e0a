"""The vector unit's exact functions give the bits of the wheel's own, in a 16-bit Dst too."""

import re

import ml_dtypes
import numpy as np
import pytest

import komorebi as km
import sunfleck
import test_compute_functions
import test_compute_vector as older
from compute_bench import float_bits
from function_cases import CASES
from support import ROOT, WHEEL, source_file, with_wheel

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


def is_called_exact(name):
    """By docs/compute.md. A call may have several rows, one for each of its flags."""
    rows = re.findall(
        r"^\| (`.*`) \| ([^|]*) \| \w", (ROOT / "docs/compute.md").read_text(), re.MULTILINE
    )
    call = re.sub(r"_tile\b.*|<.*", "", name)
    verdicts = {results for calls, results in rows if f"`{call}`" in calls.split(", ")}
    return verdicts == {"exact"}


@with_wheel
@pytest.mark.slow
def test_every_function_that_is_called_exact_gives_the_wheels_bits():
    names = [
        name
        for name in CALLS
        if is_called_exact(name) and not re.search("sfpu_reduce|copy_dest", name)
    ]
    assert len(names) > 60
    with km.Session(kernel_bytes=1 << 20, log=lambda _: None) as session:
        for name in names:
            ours, theirs = run(session, name), run(session, name, ttnn=WHEEL)
            # A NaN is packed as either infinity, and the card's remainders make more NaNs.
            compared = np.isfinite(inputs()).all(0) if re.search("fmod|remainder", name) else ...
            np.testing.assert_array_equal(
                *(np.where(np.isinf(each), np.inf, each)[compared] for each in (ours, theirs)), name
            )
