"""The vector unit's newer calls against NumPy, and the wheel's own functions in the same kernel."""

import functools
import inspect
import zlib

import numpy as np
import pytest

import komorebi as km
import sunfleck
from compute_bench import float_bits, from_faces, to_faces
from function_cases import CASES, Case
from support import WHEEL, source_file, with_wheel

HEADERS = """compute_kernel_api tile_move_copy atan2 binary_bitwise_sfpu binary_comp binary_fmod
    binary_max_min binary_remainder binary_shift clamped_silu_glu copy_dest_values cumsum
    div_int32_floor div_int32_sfpu eltwise_binary_sfpu gcd isclose lcm logaddexp logaddexp2
    logsigmoid mask nextafter quantization sfpu_binary_bcast situ_glu sub_int_sfpu xlogy"""
UNARY_HEADERS = """activations addcdiv addcmul binop_with_scalar bitwise bitwise_not cbrt clamp comp
    digamma dropout elu erfinv exp fmod gelu hardmish hardtanh i0 i1 identity isinf_isnan lerp
    lgamma logical_not mac mish negative polygamma prelu rdiv recip relu remainder rounding rpow
    rsub selu shift snake_beta softcap softplus tanh_derivative tanhshrink threshold trigonometry
    xielu fill rand sfpu_int_sum"""
KERNEL = """{includes}
void kernel_main() {{
    const uint32_t number = get_arg_val<uint32_t>(0), in = 0, out = 1;
    compute_kernel_hw_startup(in, out);
    copy_init(in);
    tile_regs_acquire();
    for (uint32_t tile = 0; tile < 3; ++tile) copy_tile(in, tile, tile);
    switch (number) {{ {on_math} }}
    tile_regs_commit();
    tile_regs_wait();
    switch (number) {{ {on_pack} }}
    cb_reserve_back(out, 1);
    pack_tile(0, out);
    tile_regs_release();
}}
"""
DROPOUT = Case(f"dropout_kernel_init(7); dropout_tile(0, 1 << 29, {float_bits(2)}U);", None, (1, 2))
RANDOM = Case(f"rand_tile_init(7); rand_tile(0, {float_bits(2)}U, {float_bits(4)}U);", None)
EVERY = {**CASES, "dropout": DROPOUT, "random": RANDOM}


def formats_of(case):
    return case.format, case.result_format or case.format


@functools.cache
def kernel_for(formats):
    """One kernel has all the cases of a pair of formats."""
    names = [*HEADERS.split(), *(f"eltwise_unary/{name}" for name in UNARY_HEADERS.split())]
    branches = {False: "", True: ""}
    for number, case in enumerate(EVERY.values()):
        if formats_of(case) == formats:
            branches[case.on_pack] += f"case {number}: {case.code} break;\n"
    includes = "".join(f'#include "api/compute/{name}.h"\n' for name in names)
    text = KERNEL.format(includes=includes, on_math=branches[False], on_pack=branches[True])
    return source_file(text, "functions.cpp")


def inputs_of(name):
    random = np.random.default_rng(zlib.crc32(name.encode()))
    case, shape = EVERY[name], (3, 32, 32)
    if case.values[-1] is int:
        return random.integers(*case.values[:2], shape, endpoint=True).astype(case.format)
    if len(case.values) > 2:
        return random.choice(case.values, shape).astype(case.format)
    return random.uniform(*case.values, shape).astype(case.format)


def run(session, name, **options):
    source, target = formats_of(EVERY[name])
    tiles = to_faces(inputs_of(name)).reshape(1, -1)
    tensors = [session.tensor(tiles, source, shard_grid=(1, 1))]
    tensors.append(session.tensor(np.zeros((1, 1024)), target, shard_grid=(1, 1)))
    sunfleck.launch(
        session,
        compute=sunfleck.Kernel(kernel_for((source, target)), args=[list(EVERY).index(name)]),
        buffers=[
            sunfleck.Buffer(
                index, each.dtype, each.page_bytes // (3, 1)[index], (3, 1)[index], over=each
            )
            for index, each in enumerate(tensors)
        ],
        compute_config={"fp32_dest_acc_en": True, "unpack_to_dest_mode": "UnpackToDestFp32"},
        **options,
    )
    return from_faces(tensors[1].read())[0]


def disagreement(session, name, error, slack, **options):
    case = CASES[name]
    inputs = inputs_of(name).astype(float if case.format == "float32" else np.int64)
    reference = getattr(case.reference, "pyfunc", case.reference)
    count = getattr(reference, "nin", None) or sum(
        each.default is each.empty for each in inspect.signature(reference).parameters.values()
    )
    with np.errstate(all="ignore"):
        expected = case.reference(*inputs[:count])
    result = run(session, name, **options)[case.part]
    if result.dtype != np.float32:
        expected, error, slack = expected.astype(np.int64).astype(result.dtype), 0, 0
    is_close = np.isclose(result, expected, error, slack * (case.slack != 0))
    return None if is_close.all() else (result[~is_close][:3], expected[~is_close][:3])


@pytest.fixture
def roomy():
    lines = []
    with km.Session(kernel_bytes=1 << 20, log=lines.append) as session:
        yield session
    assert lines == []


def test_each_function_agrees_with_numpy(roomy):
    found = {name: disagreement(roomy, name, 3e-5, case.slack) for name, case in CASES.items()}
    assert {name: cells for name, cells in found.items() if cells} == {}


def test_dropout_zeroes_its_share_and_scales_the_rest(roomy):
    result = run(roomy, "dropout")
    np.testing.assert_array_equal(result, np.where(result == 0, 0, 2 * inputs_of("dropout")[0]))
    assert 0.2 < np.mean(result == 0) < 0.3


def test_random_values_are_even_and_unrelated_to_their_neighbours(roomy):
    values = run(roomy, "random")
    np.testing.assert_allclose(np.quantile(values, [0, 0.25, 0.5, 1]), [2, 3, 4, 6], atol=0.15)
    for axis, distance in (0, 1), (0, 4), (1, 1), (1, 2):
        assert abs(np.corrcoef(values.ravel(), np.roll(values, distance, axis).ravel())[0, 1]) < 0.1


@with_wheel
@pytest.mark.slow
def test_the_wheels_functions_take_the_same_arguments_to_the_same_results(roomy):
    found = {
        name: disagreement(roomy, name, 0.01, max(case.card_slack, 0.002), ttnn=WHEEL)
        for name, case in CASES.items()
        if case.format != "uint16"  # The wheel's are for a 16-bit Dst.
    }
    assert {name: cells for name, cells in found.items() if cells} == {}
    np.testing.assert_array_equal(run(roomy, "dropout", ttnn=WHEEL), run(roomy, "dropout"))


def test_a_checked_run_notes_each_approximation_that_ours_stands_in_for():
    lines = []
    with km.Session(check=True, log=lines.append) as session:
        run(session, "exp_tile<false, true>")
        assert lines == []
        for name in "exp_tile<true>", "softplus_tile":
            run(session, name)
    for line, name in zip(lines, ["approximate exp_tile", "softplus_tile"], strict=True):
        assert "note [more-precise]" in line and name in line and "functions.cpp:" in line
