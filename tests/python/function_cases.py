"""A case for each of the vector unit's newer calls: the kernel's code, and what NumPy makes of it.

Dst tiles 0, 1 and 2 hold x, y and z, and the result is tile 0.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from compute_bench import COMPARISONS, float_bits

erfc, lgamma = (np.vectorize(f, otypes=[float]) for f in (math.erfc, math.lgamma))
ANY, POSITIVE, UNIT, FEW = (-4, 4), (0.25, 6), (-0.95, 0.95), (-2, 2, int)


@dataclass
class Case:
    code: str
    reference: object
    #: Of the inputs: the lowest, the highest, and perhaps `int`.
    values: tuple = ANY
    format: str = "float32"
    #: Absolute, where the result can cancel to nothing.
    slack: float = 1e-6
    #: Where the card's own function is further off than usual.
    card_slack: float = 0
    #: The part of the result that is defined.
    part: object = ...
    result_format: str = ""
    on_pack: bool = False


CASES = {}


def add(name, reference, *numbers, init=None, flags="", tiles="0", key=None, **options):
    words = (each if isinstance(each, str) else f"{float_bits(each)}U" for each in numbers)
    init = f"{name}_init{flags * (init == '<>')}()" if init in (None, "<>") else init
    code = f"{init}; {name}{flags}({', '.join([tiles, *words])});"
    CASES[key or name + flags] = Case(code, reference, **options)


def add_on_pack(name, reference, *numbers, **options):
    add(f"{name}_pack", reference, *numbers, init=f"{name}_init_pack()", on_pack=True, **options)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softplus(x):
    return np.logaddexp(0, x)


def slope(function, step=1e-5):
    return lambda x: (function(x + step) - function(x - step)) / (2 * step)


def gelu(x):
    return x / 2 * erfc(-x / math.sqrt(2))


def gelu_tanh(x):
    return x * sigmoid(2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))


TWO, THREE, FLOATS = "0, 1, 0", "0, 1, 2, 0", "<DataFormat::Float32>"

for name, reference, *numbers in [
    ("hardsigmoid", lambda x: np.clip(x / 6 + 0.5, 0, 1)),
    ("hardtanh", lambda x: np.clip(x, -1, 2), -1, 2),
    ("selu", lambda x: 1.5 * np.where(x < 0, 2 * np.expm1(x), x), 1.5, 2),
    ("softplus", lambda x: np.where(x > 3, x, softplus(2 * x) / 2), 2, 0.5, 6),
    ("gelu_tanh", gelu_tanh),
]:
    add(f"{name}_tile", reference, *numbers, card_slack=0.005)
    add_on_pack(f"{name}_tile", reference, *numbers, card_slack=0.005)
add_on_pack("relu_max_tile", lambda x: np.clip(x, 0, 2), 2)
add_on_pack("silu_tile", lambda x: x * sigmoid(x))
add_on_pack("sigmoid_tile", sigmoid)
add_on_pack("tanh_tile", np.tanh)
add_on_pack("gelu_tile", gelu, card_slack=0.03)
add("exp_packthread_tile", np.exp, on_pack=True)

add("softsign_tile", lambda x: x / (1 + abs(x)))
add("celu_tile", lambda x: np.where(x < 0, 2 * np.expm1(x / 2), x), 2, 0.5)
add("elu_tile", lambda x: np.where(x < 0, 2 * np.expm1(x), x), 2)
add("prelu_tile", lambda x: np.where(x < 0, x / 4, x), 0.25)
add("softshrink_tile", lambda x: np.sign(x) * np.maximum(abs(x) - 1, 0), 1)
add("hardshrink_tile", lambda x: x * (abs(x) > 1), 1)
add("tanhshrink_tile", lambda x: x - np.tanh(x))
add("hardmish_tile", lambda x: x * np.clip(x + 2, 0, 2) / 2)
add("mish_tile", lambda x: x * np.tanh(softplus(x)), flags="<false>", init="<>")
add("softcap_tile", lambda x: 2 * np.tanh(x / 2), 2, 0.5)
add(
    "xielu_tile",
    lambda x: np.where(x > 0, 2 * x * x, 3 * (np.expm1(x) - x)) + x / 2,
    2,
    3,
    slack=1e-5,
)
add("threshold_tile", lambda x: np.where(x > 1, x, 7), 1, 7, values=FEW)
add("heaviside_tile", lambda x: np.heaviside(x, 7), 7, values=FEW)
add("clamp_tile", lambda x: np.clip(x, -1, 2), -1, 2)
add("unary_max_tile", lambda x: np.maximum(x, 1), 1)
add("unary_min_tile", lambda x: np.minimum(x, 1), 1)
add("identity_tile", np.copy)
add("signbit_tile", np.signbit)
add("logical_not_tile", np.logical_not, flags=FLOATS, values=FEW)
add("rsub_tile", lambda x: 3 - x, 3)
add("rpow_tile", lambda x: 3**x, 3)
add("power_iterative_tile", lambda x: x**5, "5")
add("cbrt_tile", np.cbrt)
add("sinh_tile", np.sinh)
add("cosh_tile", np.cosh)
add("asinh_tile", np.arcsinh)
add("acosh_tile", np.arccosh, values=(1, 9))
add("atanh_tile", np.arctanh, values=UNIT)
add(
    "erfinv_tile", np.vectorize(lambda x: NormalDist(0, 0.5**0.5).inv_cdf((x + 1) / 2)), values=UNIT
)
add("i0_tile", np.i0)
add("i1_tile", slope(np.i0))
add("digamma_tile", slope(lgamma), values=POSITIVE)
add("polygamma_tile", slope(slope(lgamma, 1e-4), 1e-4), 1, 1, values=POSITIVE)
add("gelu_derivative_tile", slope(gelu))
add("tanh_derivative_tile", slope(np.tanh))
add("lgamma_stirling_tile", lambda x: lgamma(np.maximum(x, 1 - x)), card_slack=0.02)
add("log_with_base_tile", np.log10, 1 / math.log(10), values=POSITIVE)
add("log_with_base_tile", np.log2, 1 / math.log(2), flags="<false, true>", values=POSITIVE)
add("frac_tile", lambda x: x - np.trunc(x), init="rounding_op_tile_init()")
add("round_tile", lambda x: np.round(x, 1), "1", init="rounding_op_tile_init()")
for name, reference in ("fmod", np.fmod), ("remainder", np.remainder):
    divisor = f"{name}_tile_init({float_bits(1.5)}U, {float_bits(1 / 1.5)}U)"
    add(f"{name}_tile", lambda x, f=reference: f(x, 1.5), init=divisor)
    add(f"{name}_binary_tile", reference, tiles=TWO)
for mode, rounding in ("None", np.copy), ("Trunc", np.trunc), ("Floor", np.floor):
    add("rdiv_tile", lambda x, f=rounding: f(7 / x), 7, flags=f"<RoundingMode::{mode}>")
for name in "isinf", "isposinf", "isneginf", "isnan", "isfinite":
    add(f"{name}_tile", getattr(np, name), values=(0, 1, -2, np.inf, -np.inf, np.nan))

add("atan2_binary_tile", np.arctan2, tiles=TWO)
add("logaddexp_binary_tile", np.logaddexp, tiles=TWO)
add("logaddexp2_binary_tile", np.logaddexp2, tiles=TWO)
add("xlogy_binary_tile", lambda x, y: x * np.log(y), tiles=TWO, values=POSITIVE)
add("isclose_binary_tile", lambda x, y: np.isclose(x, y, 0.25, 1), 0.25, 1, tiles=TWO)
add("logsigmoid_tile", lambda x: -softplus(-x), tiles=TWO, card_slack=0.01)
add(
    "clamped_silu_glu_tile",
    lambda x, y: (g := np.minimum(x, 10)) * sigmoid(g) * np.clip(y, -10, 10),
    tiles=TWO,
    values=(-14, 14),
)
add("situ_glu_tile", lambda x, y: 100 * np.tanh(x / 4) * sigmoid(x) * np.tanh(y / 25), tiles=TWO)
add("addcmul_tile", lambda x, y, z: x + 2 * y * z, 2, tiles=THREE, flags=FLOATS)
add("addcdiv_tile", lambda x, y, z: x + 2 * y / z, 2, tiles=THREE, flags=FLOATS)
add("lerp_tile", lambda x, y, z: x + z * (y - x), tiles=THREE, flags=FLOATS, slack=4e-6)
add("mac_tile", lambda x, y, z: x * y + z, tiles=THREE, flags=FLOATS, init="<>")
add(
    "snake_beta_tile",
    lambda x, y, z: x + np.sin(x * y) ** 2 / z,
    tiles=THREE,
    flags=FLOATS,
    values=POSITIVE,
)
add(
    "lgamma_adjusted_tile",
    lambda x, y, z: np.where(z < 0.5, math.log(math.pi) - y - x, x),
    tiles=THREE,
)
add("copy_dest_values", lambda x, y: y, tiles="1, 0", flags=FLOATS)
add("mask_tile", lambda x, y: x * (y != 0), tiles="0, 1", values=FEW)
add(
    "mask_posinf_tile",
    lambda x, y: np.where(y, x, np.inf),
    tiles="0, 1",
    values=FEW,
    init="mask_tile_init()",
)
CASES["lgamma_stirling_float_tile"] = Case(
    "log_tile_init(); copy_tile(in, 0, 1); log_tile(1);"
    "lgamma_stirling_float_tile_init(); lgamma_stirling_float_tile(0, 1, 0);",
    lgamma,
    (1, 9),
    card_slack=0.04,
)
# The difference from the start shows the step.
for name, kind in ("nextafter", 23), ("nextafter_bf16", 7):
    CASES[f"{name}_binary_tile"] = Case(
        f"{name}_binary_tile_init(); {name}_binary_tile(0, 1, 1);"
        "sub_binary_tile_init(); sub_binary_tile(1, 0, 0);",
        lambda x, y, kind=kind: np.sign(y - x) * 2.0 ** (np.floor(np.log2(x)) - kind),
        (3, 5, 7, 9, 11),
        slack=0,
    )

SCALE = f"{float_bits(0.5)}U"
add("exp_tile", lambda x: np.exp(x / 2), "VectorMode::RC", "0x3F00", flags="<false, true>")
add(
    "exp_tile",
    lambda x: np.exp(x / 2),
    flags="<true>",
    init=f"exp_tile_init<true, {SCALE}>()",
    card_slack=0.3,
)
FIRST_STEPS = (np.arange(32)[:, None] % 16 // 4 * 2 + np.arange(32) % 2) < 3
add(
    "exp_tile",
    lambda x: np.where(FIRST_STEPS, np.exp(x), x),
    flags="<false, false, InputClamping::None, 3>",
)
add("exp_tile", np.exp, "VectorMode::None", flags="<false, false, InputClamping::None, 32>")
add(
    "recip_tile",
    np.reciprocal,
    flags="<ReciprocalDestAcc::FP32, ReciprocalApproxMode::Precise>",
    init="<>",
)
add("div_unary_tile", lambda x: x / 4, 0.25, init="binop_with_scalar_tile_init()")

INT32, WIDE = "<DataFormat::Int32>", (-(2**31) + 1, 2**31 - 1, int)
SIGNED, UNSIGNED = (
    {"format": "int32", "values": WIDE},
    {"format": "uint32", "values": (0, 2**32 - 1, int)},
)
SMALL = {"format": "int32", "values": (-30, 30, int)}
DIVISORS = {"format": "int32", "values": (-90, -7, -3, 2, 5, 64, 1001)}
for name, test in COMPARISONS.items():
    if name != "eq":
        add(f"{name}_binary_tile", test, tiles=TWO, values=FEW)
    add(f"{name}_int_tile", test, tiles=TWO, flags=INT32, init="<>", **SMALL)
    add(f"{name}z_tile_int32", lambda x, f=test: f(x, 0), init=f"{name}z_tile_init()", **SMALL)
    add(
        f"unary_{name}_tile_int32",
        lambda x, f=test: f(x, -3),
        "-3",
        init=f"unary_{name}_tile_init()",
        **SMALL,
    )
add("lt_int_tile", np.less, tiles=TWO, flags="<DataFormat::UInt32>", init="<>", **UNSIGNED)
for name in "and", "or", "xor":
    function = getattr(np, f"bitwise_{name}")
    add(f"bitwise_{name}_tile", lambda x, f=function: f(x, 0xFF0F), "0xFF0F", flags=INT32, **SIGNED)
    add(
        f"bitwise_{name}_binary_tile",
        function,
        tiles=TWO,
        flags=INT32,
        init="binary_bitwise_tile_init()",
        **SIGNED,
    )
for kind, options in ("int32", SIGNED), ("uint32", UNSIGNED):
    for name, function in ("max", np.maximum), ("min", np.minimum):
        add(f"binary_{name}_{kind}_tile", function, tiles=TWO, **options)
        add(f"unary_{name}_{kind}_tile", lambda x, f=function: f(x, 2**30), "1 << 30", **options)
for kind in "int32", "uint32", "uint16":
    options = {"format": kind, "values": (-30 * (kind == "int32"), 30, int)}
    add(
        f"relu_min_tile_{kind}",
        lambda x: np.maximum(x, 9),
        "9",
        init="relu_min_tile_init()",
        **options,
    )
    add(
        f"relu_max_tile_{kind}",
        lambda x: np.clip(x, 0, 9),
        "9",
        init="relu_max_tile_init()",
        **options,
    )
    for name in "eq", "ne":
        add(
            f"{name}z_tile_{kind}",
            lambda x, f=COMPARISONS[name]: f(x, 0),
            init=f"{name}z_tile_init()",
            **options,
        )
add("bitwise_not_tile", np.invert, **SIGNED)
add("relu_tile_int32", lambda x: np.maximum(x, 0), init="relu_tile_init()", **SIGNED)
add("abs_tile_int32", np.abs, init="abs_tile_init()", **SIGNED)
add("negative_tile_int32", np.negative, init="negative_tile_init()", **SIGNED)
add("signbit_tile_int32", np.signbit, **SIGNED)
add("identity_tile_uint32", np.copy, init="identity_tile_init()", **UNSIGNED)
add("logical_not_tile", np.logical_not, flags=INT32, **SMALL)
add("clamp_tile_int32", lambda x: np.clip(x, -5, 9), "-5", "9", init="clamp_tile_init()", **SMALL)
add("add_unary_tile_int32", lambda x: x + 9, "9", init="binop_with_scalar_tile_init()", **SMALL)
add("sub_unary_tile_int32", lambda x: x - 9, "9", init="binop_with_scalar_tile_init()", **SMALL)
add("rsub_unary_int32_tile", lambda x: 9 - x, "9", **SMALL)
add("sub_int_tile", np.subtract, tiles=TWO, flags=INT32, **SIGNED)
add("rsub_int_tile", lambda x, y: y - x, tiles=TWO, flags=INT32, **SIGNED)
add(
    "mask_tile",
    lambda x, y: x * (y != 0),
    "DataFormat::Int32",
    tiles="0, 1",
    key="mask_int",
    **SMALL,
)
add("left_shift_tile", lambda x: x << 5, "5", flags=INT32, **SIGNED)
add("right_shift_tile", lambda x: x >> 31, "40", flags=INT32, **SIGNED)
add("right_shift_tile", lambda x: x >> 5, "5", flags="<DataFormat::UInt32>", **UNSIGNED)
for name, function in [
    ("left", lambda x, y: x << y),
    ("right", lambda x, y: x >> y),
    ("logical_right", lambda x, y: x % 2**32 >> y),
]:
    add(
        f"binary_{name}_shift_tile",
        lambda x, y, f=function: np.where(y // 32 == 0, f(x, y % 32), 0),
        tiles=TWO,
        flags=INT32,
        init="binary_shift_tile_init()",
        format="int32",
        values=(-40, 40, int),
    )
add("gcd_tile", np.gcd, tiles=TWO, **DIVISORS)
add("lcm_tile", np.lcm, tiles=TWO, **DIVISORS)
add("div_int32_floor_tile", np.floor_divide, tiles=TWO, **DIVISORS)
add("div_int32_trunc_tile", lambda x, y: np.trunc(x / y), tiles=TWO, **DIVISORS)
add("div_int32_tile", np.divide, tiles=TWO, result_format="float32", **DIVISORS)
add("fmod_int32_tile", np.fmod, tiles=TWO, **DIVISORS)
add("remainder_int32_tile", np.remainder, tiles=TWO, **DIVISORS)
add("remainder_uint32_tile", np.remainder, tiles=TWO, **UNSIGNED)
add("remainder_tile_uint32", lambda x: x % 1001, "1001", **UNSIGNED)

for pool, function in {"SUM": np.sum, "AVG": np.mean, "MAX": np.max, "MIN": np.min}.items():
    for kind, options in ("Float32", {"slack": 1e-5}), ("Int32", SMALL):
        both = f"PoolType::{pool}, DataFormat::{kind}"
        exact = np.trunc if kind == "Int32" else np.copy
        init = f"sfpu_reduce_init<{both}>()"
        add(
            "sfpu_reduce",
            lambda x, f=function, g=exact: g(f(x, 0)),
            flags=f"<{both}>",
            init=init,
            part=0,
            **options,
        )
        if pool != "AVG":
            add(
                "sfpu_reduce",
                lambda x, y, f=function: f(np.hstack([x, y]), 1),
                "2",
                flags=f"<{both}, ReduceDim::REDUCE_ROW>",
                init=init,
                part=np.s_[:, 0],
                **options,
            )
add("sfpu_add_top_row", lambda x, y: np.vstack([(x + y)[:4], x[4:]]), tiles=TWO, flags=FLOATS)
add("alt_complex_rotate90_tile", lambda x: (1j * x.view(complex)).view(float))
add("cumsum_tile", lambda x: x.cumsum(0), slack=1e-5)
CASES["cumsum of two"] = Case(
    "cumsum_tile_init(); cumsum_tile(1); cumsum_tile(0, false);",
    lambda x, y: y.sum(0) + x.cumsum(0),
    slack=2e-5,
)
for name, function in {"add": np.add, "sub": np.subtract, "mul": np.multiply}.items():
    add(f"sfpu_{name}_bcast_row", lambda x, y, f=function: f(x, y[0]), tiles="0, 1")
    add(f"sfpu_{name}_bcast_col", lambda x, y, f=function: f(x, y[:, :1]), tiles="0, 1")
add(
    "sfpu_bcast",
    lambda x, y: x - y[0],
    tiles="0, 1",
    flags="<BroadcastType::ROW, EltwiseBinaryType::ELWSUB>",
    init="sfpu_bcast_row_init()",
    key="by flags",
)
add(
    "sfpu_bcast",
    lambda x, y: x + y[:, :1],
    tiles="0, 1",
    flags="<BroadcastType::COL, EltwiseBinaryType::ELWADD>",
    init="sfpu_bcast_init<BroadcastType::COL>(); sfpu_bcast_col_init()",
)

for name, reference, part in [
    ("col", lambda x: x.reshape(8, 4, 32).sum(0), np.s_[:4]),
    ("row", lambda x: x.reshape(32, 2, 8, 2).sum((1, 3)), np.s_[:, :16:2]),
]:
    add(f"sfpu_sum_int_{name}", reference, init="sfpu_sum_int_init()", part=part, **SMALL)
add("sfpu_add_int", np.add, init="sfpu_sum_int_init()", **SMALL)

SCALES = f"fill_tile_init(); fill_tile(1, 9.3f); {{}}_tile_init({float_bits(3)}U)"
for name, reference, options in [
    ("quant", lambda x: np.round(x * 9.3 + 3), {"result_format": "int32"}),
    (
        "requant",
        lambda x: np.round(x * 9.3 + 3).clip(-127, 127),
        {"format": "int32", "values": (-29, -3, 0, 7, 21)},
    ),
    ("dequant", lambda x: (x + 3) * 9.3, {**SMALL, "result_format": "float32"}),
]:
    add(f"{name}_tile", reference, tiles=TWO, init=SCALES.format(name), **options)
