"""A user's own code for the vector unit, in sfpi:: and as instructions, against NumPy."""

import numpy as np
import pytest

from compute_bench import open_bench, rounded

RANDOM = np.random.default_rng(5)
A, B = (rounded(RANDOM.uniform(-8, 8, (8, 32, 32))) for _ in range(2))


def bits(values):
    return values.view(np.uint32)


def nested(x, y):
    return np.where(x < 0, np.where(y < x, 1, 2), np.where((x >= 4) & (y >= 0), 3, x))


#: By name: code that makes `r` of `x` and `y`, and the same in NumPy. All of it is exact.
CASES = {
    "multiply_add": ("r = x * y + 1.0f;", lambda x, y: x.astype("d") * y + 1),
    "difference": ("r = -x - y;", lambda x, y: -x - y),
    "conditions": (
        "r = x; v_if (x < 0.0f) { r = 2.0f; v_if (y < x) { r = 1.0f; } v_endif; }"
        "v_elseif (x >= 4.0f && y >= 0.0f) { r = 3.0f; } v_endif;",
        nested,
    ),
    "either": (
        "r = x; v_if (x < -4.0f || y >= 4.0f) { r = y; } v_endif;",
        lambda x, y: np.where((x < -4) | (y >= 4), y, x),
    ),
    "fields": (
        "r = setexp(x, exexp_nodebias(y));",
        lambda x, y: np.ldexp(np.frexp(x)[0], np.frexp(y)[1]),
    ),
    "sign": ("r = copysgn(addexp(x, 3), y);", lambda x, y: np.copysign(8 * x, y)),
    "order": ("vec_min_max(x, y); r = y - x;", lambda x, y: abs(x - y)),
    "integers": (
        "r = as<vFloat>((as<vUInt>(x) >> 18 << 18) ^ (as<vUInt>(y) & 0x00700000));",
        lambda x, y: (bits(x) >> 18 << 18 ^ bits(y) & 0x700000).view("f"),
    ),
    "to_bfloat16": (
        "r = float_to_fp16b(x * y, RoundMode::NearestAway);",
        lambda x, y: ((bits(x * y) + 0x8000) >> 16 << 16).view("f"),
    ),
}
ROWS = {
    **{
        name: f"vFloat x = dst_reg[0], y = dst_reg[32], r; {code} dst_reg[0] = r;"
        for name, (code, _) in CASES.items()
    },
    # Register 9 holds 0.
    "instructions": "TTI_SFPLOAD(0, 0, 7, 0); TTI_SFPLOAD(1, 0, 7, 64); TTI_SFPMAD(0, 1, 9, 2, 0);"
    "TTI_SFPNOP; TTI_SFPABS(0, 2, 2, 1); TTI_SFPSTORE(2, 0, 7, 0);",
}
EXPECTED = {name: reference for name, (_, reference) in CASES.items()}
EXPECTED["instructions"] = lambda x, y: abs(x * y)


def on_each_tile(row):
    return f"""copy_init(a);
    for (uint32_t tile = 0; tile < 8; ++tile) {{
        tile_regs_acquire(); copy_tile(a, tile, 0); copy_tile(b, tile, 1);
        MATH(_llk_math_eltwise_unary_sfpu_params_([] {{
            using namespace sfpi;
            for (int row = 0; row < 8; ++row) {{ {row} dst_reg++; }}
        }}, 0));
        tile_regs_commit(); tile_regs_wait(); pack_tile(0, out); tile_regs_release();
    }}"""


@pytest.fixture(scope="module")
def bench():
    includes = ["api/compute/tile_move_copy.h", "llk_math_eltwise_unary_sfpu_params.h"]
    cases = {name: on_each_tile(row) for name, row in ROWS.items()}
    with open_bench(None, includes, cases, ["float32"], fp32_dest_acc_en=True) as opened:
        yield opened


@pytest.mark.parametrize("name", ROWS)
def test_code_for_the_vector_unit_gives_numpys_values(bench, name):
    np.testing.assert_array_equal(bench(name, A, B), EXPECTED[name](A, B).astype("f"))
