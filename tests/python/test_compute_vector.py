"""Every call of the vector unit against NumPy, in a 32-bit and in a 16-bit Dst."""

import math

import numpy as np
import pytest

from compute_bench import COMPARISONS, float_bits, open_bench, rounded, truncated

erf, erfc = (np.vectorize(f, otypes=[float]) for f in (math.erf, math.erfc))
VALUE = 0.75

# The reference, and the relative error that docs/compute.md allows in a 32-bit Dst.
APPROXIMATED = {
    "recip": (np.reciprocal, 1e-6),
    "sqrt": (np.sqrt, 1e-6),
    "rsqrt": (lambda x: x**-0.5, 1e-6),
    "exp": (np.exp, 1e-6),
    "exp2": (np.exp2, 1e-6),
    "expm1": (np.expm1, 1e-6),
    "log": (np.log, 1e-6),
    "log1p": (np.log1p, 1e-6),
    "tanh": (np.tanh, 1e-6),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), 1e-6),
    "silu": (lambda x: x / (1 + np.exp(-x)), 1e-6),
    "erf": (erf, 1e-6),
    "erfc": (erfc, 3e-5),
    "gelu": (lambda x: x / 2 * erfc(-x / math.sqrt(2)), 3e-5),
    "sin": (np.sin, 1e-6),
    "cos": (np.cos, 1e-6),
    "tan": (np.tan, 1e-6),
    "asin": (np.arcsin, 1e-6),
    "acos": (np.arccos, 1e-6),
    "atan": (np.arctan, 1e-6),
}
UNARY = {
    "abs": np.abs,
    "sign": np.sign,
    "negative": np.negative,
    "square": np.square,
    "relu": lambda x: np.maximum(x, 0),
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    **{f"{name}z": lambda x, test=test: test(x, 0) for name, test in COMPARISONS.items()},
}
WITH_VALUE = {
    "relu_min": np.maximum,
    "relu_max": lambda x, limit: np.clip(x, 0, limit),
    "leaky_relu": lambda x, slope: np.where(x < 0, x * slope, x),
    "add_unary": np.add,
    "sub_unary": np.subtract,
    "rsub_unary": lambda x, v: v - x,
    "mul_unary": np.multiply,
    "div_unary": np.multiply,
    **{f"unary_{name}": test for name, test in COMPARISONS.items()},
}
BINARY = {
    "add_binary": np.add,
    "sub_binary": np.subtract,
    "rsub_binary": lambda x, y: y - x,
    "mul_binary": np.multiply,
    "div_binary": np.divide,
    "eq_binary": np.equal,
    "binary_max": np.maximum,
    "binary_min": np.minimum,
}
ROUNDS_TO_NEAREST = {"square", "mul_binary", "div_binary", "rsub_unary", "nearest"}
FORMAT_NAMES = {
    "float32": "Float32",
    "bfloat16": "Float16_b",
    "int32": "Int32",
    "uint32": "UInt32",
    "uint16": "UInt16",
    "uint8": "UInt8",
}
TYPECASTS = [
    *(("float32", name) for name in list(FORMAT_NAMES)[1:]),
    *((name, "float32") for name in list(FORMAT_NAMES)[2:]),
    ("bfloat16", "uint16"),
    ("uint16", "bfloat16"),
    ("int32", "uint16"),
    ("uint16", "uint32"),
]


def init_of(name):
    if name in ("floor", "ceil", "trunc"):
        return "rounding_op_tile_init"
    return "binop_with_scalar_tile_init" if name.endswith("_unary") else f"{name}_tile_init"


def typecast(source, target):
    both = ", ".join(f"(uint32_t)DataFormat::{FORMAT_NAMES[name]}" for name in (source, target))
    return f"typecast_tile_init<{both}>(); typecast_tile<{both}>(0);"


CALLS = {
    **{name: f"{init_of(name)}(); {name}_tile(0);" for name in [*APPROXIMATED, *UNARY]},
    **{name: f"{init_of(name)}(); {name}_tile(0, value);" for name in [*WITH_VALUE, "power"]},
    **{name: f"{name}_tile_init(); {name}_tile(0, 1, 0);" for name in [*BINARY, "power_binary"]},
    **{pair: typecast(*pair) for pair in TYPECASTS},
    "fill": "fill_tile_init(); fill_tile(0, 1.99609375f);",
    "fill_bits": "fill_tile_init(); fill_tile_bitcast(0, value);",
    "fill_int32": "fill_tile_init(); fill_tile_int<DataFormat::Int32>(0, value);",
    "fill_int": "fill_tile_init(); fill_tile_int(0, value);",
    "where": "where_tile_init(); where_tile<DataFormat::Float32>(0, 1, 2, 0);",
    "where_int": "where_tile_init(); where_tile<DataFormat::Int32>(0, 1, 2, 0);",
    "add_int": "add_int_tile_init(); add_int_tile<DataFormat::Int32>(0, 1, 0);",
    "mul_int": "mul_int_tile_init(); mul_int_tile<DataFormat::Int32>(0, 1, 0);",
    "mul_short": "mul_int_tile_init(); mul_int_tile<DataFormat::UInt16>(0, 1, 0);",
    "exp_scaled": "exp_tile_init<true, 0x3F000000>(); exp_tile<true>(0);",
    "older_exp": "exp_tile_init(); exp_tile<false, true, true>(0, VectorMode::RC, 0x3F00);",
    "nearest": "add_binary_tile_init(); add_binary_tile<DstRoundingMode::NearestEven>(0, 1, 0);",
    "top": "negative_tile_init(); negative_tile(0, VectorMode::R);",
    "left": "negative_tile_init(); negative_tile(0, (int)VectorMode::C);",
    "sigmoid_left": "sigmoid_tile_init(); sigmoid_tile<VectorMode::C>(0);",
}
LOAD = "copy_init(a); copy_tile(a, 0, 0); copy_tile(b, 0, 1); copy_tile(b, 1, 2);"
CASES = {name: f"in_dst(out, 1, [&] {{ {LOAD} {code} }});" for name, code in CALLS.items()}
UNARY_HEADERS = """fill exp recip sqrt rsqrt gelu negative log1p relu trigonometry erf_erfc rounding
    comp binop_with_scalar typecast where eltwise_unary"""
HEADERS = "compute_kernel_api eltwise_binary_sfpu binary_max_min add_int_sfpu mul_int_sfpu"
INCLUDES = [f"api/compute/eltwise_unary/{name}.h" for name in UNARY_HEADERS.split()]
INCLUDES += [f"api/compute/{name}.h" for name in HEADERS.split()]


@pytest.fixture(scope="module", params=[32, 16], ids=["dst32", "dst16"])
def bench(request, tmp_path_factory):
    wide = request.param == 32
    formats = list(FORMAT_NAMES) if wide else ["bfloat16", "uint16"]
    options = {"fp32_dest_acc_en": True, "unpack_to_dest_mode": "UnpackToDestFp32"} if wide else {}
    folder = tmp_path_factory.mktemp("vector")
    with open_bench(folder, INCLUDES, CASES, formats, **options) as opened:
        opened.wide = wide
        yield opened


@pytest.fixture(autouse=True)
def _ignore_numpy_warnings():
    with np.errstate(all="ignore"):
        yield


def samples(bench, seed):
    values = np.random.default_rng(seed).normal(0, 2, (2, 32, 32)).astype(np.float32)
    values[:, 0, :6] = 0, 1, -1, VALUE, 3, -2.5
    return values if bench.wide else rounded(values)


def as_packed(bench, values):
    """A 16-bit pack turns NaN into infinity."""
    return values if bench.wide else np.where(np.isnan(values), np.inf, values)


def assert_exact(bench, name, result, exact):
    narrow = rounded if name in ROUNDS_TO_NEAREST else truncated
    expected = np.float32(exact) if bench.wide else narrow(exact)
    np.testing.assert_array_equal(result[0], as_packed(bench, expected)[0], name)


def assert_within(bench, result, exact, error):
    bound = error if bench.wide else error + 2.0**-8
    np.testing.assert_allclose(result[0], as_packed(bench, exact)[0], rtol=bound, atol=1e-35)


@pytest.mark.parametrize("name", APPROXIMATED)
def test_approximated_functions_are_within_their_stated_error(bench, name):
    reference, error = APPROXIMATED[name]
    x = samples(bench, 1)
    assert_within(bench, bench(name, x), reference(x.astype(float)), error)


def test_exact_functions_give_the_bits_of_float32(bench):
    x, y = samples(bench, 2), samples(bench, 3)
    for name, reference in UNARY.items():
        assert_exact(bench, name, bench(name, x), reference(x))
    for name, reference in WITH_VALUE.items():
        result = bench(name, x, value=float_bits(VALUE))
        assert_exact(bench, name, result, reference(x, np.float32(VALUE)))
    for name, reference in BINARY.items():
        assert_exact(bench, name, bench(name, x, y), reference(x, y))
    assert_exact(bench, "nearest", bench("nearest", x, y), x + y)


def test_powers_take_a_float_or_a_whole_number(bench):
    x, y = samples(bench, 4).astype(float), samples(bench, 5).astype(float)
    assert_within(bench, bench("power", x, value=3), x**3, 3e-5)
    assert_within(bench, bench("power", x, value=float_bits(1.5)), x**1.5, 3e-5)
    assert_within(bench, bench("power_binary", x, y), x**y, 3e-5)


def test_approximate_exp_takes_a_scale_and_less_time(bench):
    x = samples(bench, 6)
    bench("exp", x)
    slow = bench.event.ticks
    assert_within(bench, bench("exp_scaled", x), np.exp(x.astype(float) / 2), 1e-6)
    assert bench.event.ticks < slow
    assert_within(bench, bench("older_exp", x), np.exp(x.astype(float) / 2), 1e-6)


def test_fill_truncates_into_a_16_bit_dst(bench):
    x = samples(bench, 7)
    assert (bench("fill", x)[0] == (1.99609375 if bench.wide else 1.9921875)).all()
    assert (bench("fill_bits", x, value=float_bits(-6))[0] == -6).all()
    assert (bench("fill_int", x * 0, value=513, formats=["uint16"] * 3)[0] == 513).all()


def test_a_vector_mode_covers_only_its_faces(bench):
    x = samples(bench, 8)
    signs = np.repeat([-1, 1], 16)
    np.testing.assert_array_equal(bench("top", x)[0], x[0] * signs[:, None])
    np.testing.assert_array_equal(bench("left", x)[0], x[0] * signs)
    left, right = np.hsplit(bench("sigmoid_left", x)[0], 2)
    np.testing.assert_allclose(left, (1 + np.tanh(x[0, :, :16] / 2)) / 2, atol=2**-7)
    np.testing.assert_array_equal(right, x[0, :, 16:])


def test_where_selects(bench):
    condition, choices = np.trunc(samples(bench, 9)), samples(bench, 10)
    np.testing.assert_array_equal(
        bench("where", condition, choices)[0], np.where(condition[0], *choices)
    )


def test_integers_wrap(bench):
    x, y = np.random.default_rng(11).integers(-(2**31), 2**31, (2, 2, 32, 32), np.int32)
    shorts = bench("mul_short", x, y, formats=["uint16"] * 3)
    np.testing.assert_array_equal(shorts[0], (x * y)[0].astype(np.uint16))
    if not bench.wide:
        return
    int32 = ["int32"] * 3
    np.testing.assert_array_equal(bench("add_int", x, y, formats=int32)[0], (x + y)[0])
    np.testing.assert_array_equal(bench("mul_int", x, y, formats=int32)[0], (x * y)[0])
    chosen = bench("where_int", x << 31, y, formats=int32)
    np.testing.assert_array_equal(chosen[0], np.where(x[0] % 2, *y))
    assert (bench("fill_int32", x, value=2**32 - 5, formats=int32)[0] == -5).all()


def test_typecasts_truncate_and_saturate(bench):
    random = np.random.default_rng(12)
    spread = random.normal(0, 1, (2, 32, 32)) * 2.0 ** random.integers(0, 35, (2, 32, 32))

    def converted(values, name):
        if "float" in name:
            return rounded(values, name).astype(float)
        return np.clip(np.trunc(values), np.iinfo(name).min, np.iinfo(name).max)

    for source, target in TYPECASTS:
        if source in bench.formats and target in bench.formats:
            x = converted(spread, source)
            result = bench((source, target), x, formats=[source, source, target])
            np.testing.assert_array_equal(result[0], converted(x, target)[0], f"{source} {target}")
