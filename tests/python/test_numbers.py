"""A number that does not fit its word or its tensor is refused, or passed as it was meant."""

from fractions import Fraction

import numpy as np
import pytest

import komorebi as km
import sunfleck
from komorebi import formats
from support import line_of, program, result_of, source_file


@pytest.mark.parametrize("value", [1e-5, np.float32(2.5), Fraction(1, 2), np.inf, -1, 2**32])
def test_a_word_is_never_cut(session, value):
    source = source_file("void kernel_main() {}")
    for launch in (
        {"reader": sunfleck.Kernel(source, args=[value])},
        {"reader": sunfleck.Kernel(source, args=lambda core: [value])},
        {"reader": sunfleck.Kernel(source, compile_args=[value])},
        {"reader": source, "common_args": [value]},
        {"reader": source, "semaphores": [value]},
    ):
        with pytest.raises(ValueError, match="32-bit unsigned words"):
            sunfleck.launch(session, **launch)
    run = session.load(program())
    with pytest.raises(ValueError, match="32-bit unsigned words"):
        run.submit(1, None, [value])
    with pytest.raises(ValueError, match="32-bit unsigned words"):
        run.submit_many(1, 0, 1, [[value]])


def test_whole_floats_and_ranges_mean_what_they_say(session):
    run = session.load(program(writer="k.result(c.a0);"))
    assert result_of(run, 1, 12 / 4) == 3
    assert result_of(run, 1, np.float32(0.5).view(np.uint32)) == 0x3F000000
    handle = run.submit(1, range(4, 6))
    run.drain()
    assert run.group(handle) == (4, 2)
    for group in (range(0, 4, 2), {4, 6}):
        with pytest.raises(ValueError, match="a range with no step"):
            run.submit(1, group)


@pytest.mark.parametrize(
    ("dtype", "fits", "misfits"),
    [
        ("uint8", [0, 255], [256, -1, 0.5]),
        ("uint16", [65535.0, 0], [70_000, np.nan]),
        ("uint32", [2**32 - 1, 1], [-1, 2**32, 2**70, np.inf]),
        ("int32", [-(2**31), 2**31 - 1], [2**31, np.float32(2**31)]),
        ("float16", [65504, -np.inf], [70_000, -1e9]),
        ("bfloat16", [2.0**127, np.nan], [1e39]),
    ],
)
def test_a_tensor_takes_only_what_it_can_hold(session, dtype, fits, misfits):
    tensor = session.tensor(fits, dtype)
    for misfit in misfits:
        values = np.array([0, misfit], np.asarray(misfit).dtype)
        for store in (
            tensor.write,
            lambda values: session.tensor(values, dtype),
            lambda values: formats.to_bytes(values, dtype, "row"),
        ):
            with pytest.raises(ValueError, match=f"does not fit {dtype}"):
                store(values)
    np.testing.assert_array_equal(tensor.read(), fits)


SCALES = """#include "api/compute/eltwise_unary/binop_with_scalar.h"
void never_called(float given, uint32_t bits) {
    mul_unary_tile(0, bits);
    relu_min_tile(0, 0.0f);
    CALL;  // Here.
}
void kernel_main() {}
"""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_float_where_its_bits_belong_does_not_compile(compiler):
    source = source_file(SCALES)
    with km.Session(cxx=compiler) as session:
        for call in (
            "mul_unary_tile(0, 2.0f)",
            "leaky_relu_tile(0, 0.1)",
            "unary_gt_tile(0, given)",
        ):
            with pytest.raises(km.ProgramError, match=line_of(source, "Here")):
                sunfleck.launch(session, compute=sunfleck.Kernel(source, defines={"CALL": call}))
        sunfleck.launch(
            session, compute=sunfleck.Kernel(source, defines={"CALL": "fill_tile(0, 1)"})
        )


CONVERTS = """#include "api/dataflow/dataflow_api.h"
void kernel_main() {
    const float value = get_arg_val<float>(0);
    volatile int32_t with_sign = value;  // Signed.
    volatile uint32_t without = value;  // Unsigned.
    volatile uint32_t wrapped = static_cast<int64_t>(value);
}
"""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize(("value", "marks"), [(3e9, ["Signed"]), (-2, ["Unsigned"]), (-0.5, [])])
def test_a_kernel_that_converts_a_float_out_of_range_is_told(compiler, value, marks):
    source, said = source_file(CONVERTS), []
    with km.Session(log=said.append, cxx=compiler) as session:
        kernel = sunfleck.Kernel(source, args=[np.float32(value).view(np.uint32)])
        sunfleck.launch(session, reader=kernel)
    for text, mark in zip(said, marks, strict=True):
        assert "[float-out-of-range]" in text
        assert line_of(source, mark) in text
