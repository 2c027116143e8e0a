"""Operations that work cell by cell."""

import math

import numpy as np
import ttnn

from bench import case, down, near, near_overall, same

erf, erfc, lgamma = (np.vectorize(function) for function in (math.erf, math.erfc, math.lgamma))


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softplus(x):
    return np.logaddexp(0, x)


def elu(x, alpha=1.0):
    return np.where(x > 0, x, alpha * np.expm1(x))


POSITIVE, UNIT, WIDE = (0.1, 8), (-0.95, 0.95), (-9, 9)

# By name: the reference, the range of the input, and further arguments.
UNARY = {
    "abs": (np.abs,),
    "acos": (np.arccos, UNIT),
    "acosh": (np.arccosh, (1.1, 9)),
    "asin": (np.arcsin, UNIT),
    "asinh": (np.arcsinh,),
    "atan": (np.arctan, WIDE),
    "atanh": (np.arctanh, UNIT),
    "cbrt": (np.cbrt, WIDE),
    "ceil": (np.ceil, WIDE),
    "celu": (elu,),
    "clamp": (lambda x: np.clip(x, -1, 0.5), WIDE, -1.0, 0.5),
    "clip": (lambda x: np.clip(x, -1, 0.5), WIDE, -1.0, 0.5),
    "cos": (np.cos, WIDE),
    "cosh": (np.cosh,),
    "deg2rad": (np.deg2rad,),
    "elu": (elu,),
    "erf": (erf,),
    "erfc": (erfc,),
    "exp": (np.exp, WIDE),
    "exp2": (np.exp2, WIDE),
    "expm1": (np.expm1,),
    "fill": (lambda x: x * 0 + 2.5, WIDE, 2.5),
    "floor": (np.floor, WIDE),
    "frac": (lambda x: x - np.trunc(x), WIDE),
    "gelu": (lambda x: x * (1 + erf(x / 2**0.5)) / 2,),
    "gez": (lambda x: x >= 0,),
    "gtz": (lambda x: x > 0,),
    "hardmish": (lambda x: x * np.clip(x / 2 + 1, 0, 1), WIDE),
    "hardshrink": (lambda x: np.where(abs(x) > 0.5, x, 0),),
    "hardsigmoid": (lambda x: np.clip(x / 6 + 0.5, 0, 1), WIDE),
    "hardswish": (lambda x: x * np.clip(x / 6 + 0.5, 0, 1), WIDE),
    "hardtanh": (lambda x: np.clip(x, -1, 1),),
    "heaviside": (lambda x: np.heaviside(x, 0.5), WIDE, 0.5),
    "i0": (np.i0,),
    "identity": (lambda x: x,),
    "leaky_relu": (lambda x: np.where(x > 0, x, x / 4), WIDE, 0.25),
    "lez": (lambda x: x <= 0,),
    "lgamma": (lgamma, (2.5, 9)),
    "log": (np.log, POSITIVE),
    "log10": (np.log10, POSITIVE),
    "log1p": (np.log1p, POSITIVE),
    "log2": (np.log2, POSITIVE),
    "log_sigmoid": (lambda x: -softplus(-x),),
    "logit": (lambda x: np.log(x / (1 - x)), (0.05, 0.95)),
    "ltz": (lambda x: x < 0,),
    "mish": (lambda x: x * np.tanh(softplus(x)),),
    "neg": (np.negative,),
    "pow": (lambda x: x**2.5, POSITIVE, 2.5),
    "rad2deg": (np.rad2deg,),
    "rdiv": (lambda x: 3 / x, POSITIVE, 3.0),
    "reciprocal": (np.reciprocal, POSITIVE),
    "relu": (lambda x: np.maximum(x, 0),),
    "relu6": (lambda x: np.clip(x, 0, 6), WIDE),
    "relu_max": (lambda x: np.clip(x, 0, 3), WIDE, 3.0),
    "relu_min": (lambda x: np.maximum(x, 3), WIDE, 3.0),
    "round": (np.round, WIDE),
    "rpow": (lambda x: 3**x, UNIT, 3.0),
    "rsqrt": (lambda x: x**-0.5, POSITIVE),
    "selu": (lambda x: 1.050701 * elu(x, 1.673263),),
    "sigmoid": (sigmoid, WIDE),
    "sign": (np.sign,),
    "signbit": (np.signbit,),
    "silu": (lambda x: x * sigmoid(x),),
    "sin": (np.sin, WIDE),
    "sinh": (np.sinh,),
    "softplus": (softplus,),
    "softshrink": (lambda x: x - np.clip(x, -0.5, 0.5),),
    "softsign": (lambda x: x / (1 + abs(x)),),
    "sqrt": (np.sqrt, POSITIVE),
    "square": (np.square,),
    "swish": (lambda x: x * sigmoid(x),),
    "tan": (np.tan, (-1.4, 1.4)),
    "tanh": (np.tanh,),
    "tanhshrink": (lambda x: x - np.tanh(x), WIDE),
    "threshold": (lambda x: np.where(x > 1, x, 7), WIDE, 1.0, 7.0),
    "tril": (np.tril,),
    "triu": (np.triu,),
    "trunc": (np.trunc, WIDE),
}

# These get zeros, infinities and NaNs too.
TESTS = {
    "eqz": lambda x: x == 0,
    "nez": lambda x: x != 0,
    "logical_not": np.logical_not,
    "isfinite": np.isfinite,
    "isinf": np.isinf,
    "isneginf": np.isneginf,
    "isposinf": np.isposinf,
    "isnan": np.isnan,
}

BINARY = {
    "add": (np.add,),
    "atan2": (np.arctan2,),
    "div": (np.divide, POSITIVE),
    "fmod": (np.fmod, POSITIVE),
    "hypot": (np.hypot,),
    "ldexp": (lambda x, y: x * np.exp2(y),),
    "logaddexp": (np.logaddexp,),
    "logaddexp2": (np.logaddexp2,),
    "maximum": (np.maximum,),
    "minimum": (np.minimum,),
    "multiply": (np.multiply,),
    "remainder": (np.remainder, POSITIVE),
    "rsub": (lambda x, y: y - x,),
    "squared_difference": (lambda x, y: (x - y) ** 2,),
    "subtract": (np.subtract,),
    "xlogy": (lambda x, y: x * np.log(y), POSITIVE),
}

# Of few different values, so that many are equal.
COMPARISONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "logical_and": np.logical_and,
    "logical_or": np.logical_or,
    "logical_xor": np.logical_xor,
}

# The reference, and the range of the second operand.
ON_INTEGERS = {
    "add": (np.add, -(2**20), 2**20),
    "multiply": (np.multiply, -(2**20), 2**20),
    "bitwise_and": (np.bitwise_and, -1000, 1000),
    "bitwise_or": (np.bitwise_or, -1000, 1000),
    "bitwise_xor": (np.bitwise_xor, -1000, 1000),
    "bitwise_left_shift": (np.left_shift, 0, 16),
    "bitwise_right_shift": (np.right_shift, 0, 16),
    "gcd": (np.gcd, 1, 1000),
    "lcm": (np.lcm, 1, 1000),
}

TERNARY = {
    "addcmul": lambda x, y, z: x + y * z,
    "addcdiv": lambda x, y, z: x + y / z,
    "lerp": lambda x, y, z: x + z * (y - x),
    "mac": lambda x, y, z: x * y + z,
}


def _unary(name, reference, limits=(-2, 2), *arguments):
    @case("Unary", name)
    def _(bench):
        x = bench.floats(low=limits[0], high=limits[1])
        near(getattr(ttnn, name)(bench.up(x), *arguments), reference(x.astype(float)))


def _test(name, reference):
    @case("Unary", name)
    def _(bench):
        # A NaN reaches the vector unit whole only as a float32.
        x = bench.random.choice(np.float32([0, 1, -3, np.inf, -np.inf, np.nan]), (45, 70))
        same(getattr(ttnn, name)(bench.up(x, ttnn.float32)), reference(x))


def _binary(name, reference, limits=(-2, 2)):
    @case("Binary", name)
    def _(bench):
        x, y = (bench.floats(low=limits[0], high=limits[1]) for _ in range(2))
        near(getattr(ttnn, name)(bench.up(x), bench.up(y)), reference(x.astype(float), y))


def _comparison(name, reference):
    @case("Binary", name)
    def _(bench):
        x, y = (bench.integers(low=-2, high=3, dtype=np.float32) for _ in range(2))
        same(getattr(ttnn, name)(bench.up(x), bench.up(y)), reference(x, y))


def _on_integers(name, reference, low, high):
    @case("Integers", f"{name}, int32")
    def _(bench):
        x, y = bench.integers(), bench.integers(low=low, high=high)
        same(getattr(ttnn, name)(bench.up(x), bench.up(y)), reference(x, y))


def _ternary(name, reference):
    @case("Ternary", name)
    def _(bench):
        x, y, z = bench.floats(), bench.floats(), bench.floats(low=0.5)
        near_overall(getattr(ttnn, name)(*map(bench.up, (x, y, z))), reference(x, y, z))


def _broadcast(name, shape):
    @case("Broadcast", f"multiply, by {name}")
    def _(bench):
        x, y = bench.floats(), bench.floats(shape)
        near(ttnn.multiply(bench.up(x), bench.up(y)), x * y)


def _format(dtype, error):
    @case("Formats", f"add, {dtype}")
    def _(bench):
        x, y = (bench.random.uniform(-2, 2, (64, 96)).astype(np.float32) for _ in range(2))
        near_overall(
            ttnn.add(*(bench.up(each, getattr(ttnn, dtype)) for each in (x, y))), x + y, error
        )


def _typecast(source, target):
    @case("Formats", f"typecast, {source} to {target}")
    def _(bench):
        x = bench.integers(low=0, high=100, dtype=np.float32 if "float" in source else source)
        same(ttnn.typecast(bench.up(x, getattr(ttnn, source)), getattr(ttnn, target)), x)


for table, add in (UNARY, _unary), (BINARY, _binary), (ON_INTEGERS, _on_integers):
    for key, row in table.items():
        add(key, *row)
for table, add in [
    (TESTS, _test),
    (COMPARISONS, _comparison),
    (TERNARY, _ternary),
    (
        {"a row": (1, 70), "a column": (2, 45, 1), "a cell": (1, 1), "a matrix": (45, 70)},
        _broadcast,
    ),
    ({"float32": 2**-22, "bfloat8_b": 2**-6, "bfloat4_b": 2**-2}, _format),
]:
    for key, value in table.items():
        add(key, value)
for other in "float32", "bfloat8_b", "int32", "uint32", "uint16":
    _typecast("bfloat16", other)
    _typecast(other, "bfloat16")


@case("Broadcast", "add, a number")
def _(bench):
    x = bench.floats()
    near(ttnn.add(bench.up(x), 1.5), x + 1.5)


@case("Ternary", "where")
def _(bench):
    test, x, y = bench.integers(low=0, high=2, dtype=np.float32), bench.floats(), bench.floats()
    same(ttnn.where(*map(bench.up, (test, x, y))), np.where(test, x, y))


@case("Formats", "quantize")
def _(bench):
    x = bench.floats()
    whole = ttnn.quantize(bench.up(x), 0.0625, 3)
    np.testing.assert_allclose(down(whole), x * 16 + 3, atol=0.5)
    near(ttnn.dequantize(whole, 0.0625, 3), (down(whole) - 3) / 16)


@case("Formats", "bitcast")
def _(bench):
    x = bench.floats()
    same(ttnn.bitcast(bench.up(x, ttnn.float32), ttnn.uint32), x.view(np.uint32))


@case("Formats", "typecast, uint8")
def _(bench):
    x = bench.integers(low=0, high=256, dtype=np.float32)
    same(narrow := ttnn.typecast(bench.up(x), ttnn.uint8), x)
    same(ttnn.typecast(narrow, ttnn.bfloat16), x)


@case("Formats", "add, rows")
def _(bench):
    x, y = bench.floats(), bench.floats()
    near(ttnn.add(bench.rows(x), bench.rows(y)), x + y)
    same(ttnn.relu(bench.rows(x)), np.maximum(x, 0))


@case("Integers", "sum, int32")
def _(bench):
    x = bench.integers()
    for name in "sum", "max":
        for axis in 1, 2:
            same(getattr(ttnn, name)(bench.up(x), axis), getattr(x, name)(axis))


@case("Integers", "cumsum, int32")
def _(bench):
    x = bench.integers()
    same(ttnn.cumsum(bench.up(x), 2), x.cumsum(2))


@case("Binary", "swiglu")
def _(bench):
    x = bench.floats((1, 2, 64, 128))
    near(ttnn.swiglu(bench.up(x)), x[..., :64] * x[..., 64:] / (1 + np.exp(-x[..., 64:])), 2**-5)


@case("Binary", "outer")
def _(bench):
    x, y = bench.floats((45,)), bench.floats((70,))
    near(ttnn.outer(bench.up(x), bench.up(y)), np.outer(x, y))
