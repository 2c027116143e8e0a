"""Every call of the unpacker, the matrix unit and the packer against NumPy.

Small integers make every result exact. The C++ tests compare the rounding with a scalar model.
"""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from compute_bench import (
    BLOCK_BYTES,
    DTYPES,
    from_faces,
    open_bench,
    rounded,
    small_integers,
    to_faces,
    truncated,
)

A, B = small_integers(1), small_integers(2, limit=2)
OPERATIONS = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
BROADCASTS = {
    "rows": ("ROW", B[2, :1]),
    "cols": ("COL", B[2, :, :1]),
    "scalar": ("SCALAR", B[2, 0, 0]),
}
REUSE = "EltwiseBinaryReuseDestType::DEST_TO_SRC"
LOAD = "copy_init(a); copy_tile(a, 1, 0);"
BLOCK = "for (uint32_t k = 0; k < 3; ++k) matmul_block(a, b, k, 2 * k, 0, {}, 2, 2, 3);"


def block_product(columns):
    return [
        sum(A[3 * r + k] @ columns[2 * k + c] for k in range(3)) for r in (0, 1) for c in (0, 1)
    ]


# Code that leaves tiles in Dst, and those tiles.
IN_DST = {
    "copy": (LOAD, [A[1]]),
    "copy_older": ("copy_tile_init(a); copy_block_matmul_partials(a, 2, 0, 3);", A[2:5]),
    "copy_transposed": ("copy_tile_to_dst_init_short(a, 1, 1); copy_tile(a, 0, 0);", [A[0].T]),
    "copy_with_dt": ("copy_tile_to_dst_init_short_with_dt(a, b); copy_tile(b, 0, 0);", [B[0]]),
    "unary_op_init": ("unary_op_init_common(a, out); copy_tile(a, 3, 0);", [A[3]]),
    "init_sfpu": ("init_sfpu(b, out); copy_tile(b, 3, 0);", [B[3]]),
    "transpose": ("transpose_init(a); transpose_tile(a, 1, 0);", [A[1].T]),
    "transpose_wh": ("transpose_wh_init(a, out); transpose_wh_tile(a, 2, 0);", [A[2].T]),
    "transpose_short": ("transpose_wh_init_short(a); transpose_wh_tile(a, 2, 0);", [A[2].T]),
    "bcast_row_index": (
        "add_bcast_rows_init(a, b); add_tiles_bcast<BroadcastType::ROW>(a, b, 0, 0, 0, 21);",
        [A[0] + B[0, 21]],
    ),
    "mul_scalar_short": (
        "mul_tiles_bcast_scalar_init_short(a, b); mul_tiles_bcast_scalar(a, b, 0, 2, 0);",
        [A[0] * B[2, 0, 0]],
    ),
    "sub_scalar_short": (
        "sub_tiles_bcast_scalar_init_short(a, b); sub_tiles_bcast_scalar(a, b, 0, 2, 0);",
        [A[0] - B[2, 0, 0]],
    ),
    "matmul": (
        "matmul_init(a, b); matmul_tiles(a, b, 0, 1, 0); matmul_tiles(a, b, 2, 3, 0);",
        [A[0] @ B[1] + A[2] @ B[3]],
    ),
    "mm_init": ("mm_init(a, b, out, 1); matmul_tiles(a, b, 0, 1, 0, 1);", [A[0] @ B[1].T]),
    "mm_init_short": ("mm_init_short(a, b); matmul_tiles(a, b, 0, 1, 0, 0);", [A[0] @ B[1]]),
    "mm_with_dt": ("mm_init_short_with_dt(a, b, a); matmul_tiles(a, b, 0, 1, 0);", [A[0] @ B[1]]),
    "block": ("matmul_block_init(a, b, 0, 2, 2, 3);" + BLOCK.format(0), block_product(B)),
    "mm_block": (
        "mm_block_init(a, b, out, 1, 2, 2, 3);" + BLOCK.format(1),
        block_product(B.transpose(0, 2, 1)),
    ),
    "mm_block_short": (
        "mm_block_init_short(a, b, 0, 2, 2, 3);" + BLOCK.format(0),
        block_product(B),
    ),
    "mm_block_with_dt": (
        "mm_block_init_short_with_dt(a, b, a, 0, 2, 2, 3);" + BLOCK.format(0),
        block_product(B),
    ),
    "matmul_among_others": (
        "matmul_init(a, b); matmul_tiles(a, b, 0, 1, 0); abs_tile_init(); abs_tile(0);"
        "matmul_tiles(a, b, 2, 3, 0); mul_init(a, b); mul_tiles(a, b, 0, 0, 0);",
        [np.abs(A[0] @ B[1]) + A[2] @ B[3] + A[0] * B[0]],
    ),
    "dst_starts_at_zero": ("", [0 * A[0]] * 4),
}
for op, reference in OPERATIONS.items():
    kind = f"ELW{op.upper()}"
    plain = reference(A[1], B[2])
    call = f"{op}_tiles(a, b, 1, 2, 0);"
    IN_DST[op] = (f"{op}_init(a, b); {call} {call}", [plain * (2 if op == "mul" else 1)])
    IN_DST[f"{op}_accumulating"] = (f"{LOAD} {op}_init(a, b, true); {call}", [A[1] + plain])
    IN_DST[f"{op}_older"] = (
        f"binary_op_init_common(a, b, out); {op}_tiles_init(a, b); {call}",
        [plain],
    )
    IN_DST[f"{op}_reuse_a"] = (
        f"{LOAD} {op}_reuse_dest_init<{REUSE}A>(b); {op}_reuse_dest_tiles<{REUSE}A>(b, 2, 0);",
        [plain],
    )
    IN_DST[f"{op}_reuse_b"] = (
        f"{LOAD} binary_dest_reuse_tiles_init<{kind}, {REUSE}B>(b);"
        f"binary_dest_reuse_tiles<EltwiseBinaryType::{kind}, {REUSE}B>(b, 2, 0);",
        [reference(B[2], A[1])],
    )
    for dim, (name, repeated) in BROADCASTS.items():
        IN_DST[f"{op}_{dim}"] = (
            f"{op}_bcast_{dim}_init(a, b); {op}_tiles_bcast_{dim}(a, b, 1, 2, 0);"
            f"{op}_bcast_{dim}_init_short(a, b); {op}_tiles_bcast<{name}>(a, b, 1, 2, 1);"
            f"bcast_init_short<{kind}, {name}>(a, b); {op}_tiles_bcast_{dim}(a, b, 1, 2, 2);"
            f"init_bcast<{kind}, {name}>(a, b, out); {op}_tiles_bcast_{dim}(a, b, 1, 2, 3);",
            [reference(A[1], repeated)] * 4,
        )
for name, repeated in BROADCASTS.values():
    IN_DST[f"unary_{name}"] = (
        f"unary_bcast_init<{name}>(b, out); unary_bcast<{name}>(b, 2, 0);",
        [np.broadcast_to(repeated, (32, 32))],
    )


def packing(code):
    load = "copy_init(a); copy_block_matmul_partials(a, 0, 0, 3);"
    return f"acquire_dst(); {load} {code} release_dst();"


PACKED = {
    "next_page": (packing("pack_tile(2, out, 5); pack_tile(0, out, 5);"), A[[2, 0]]),
    "chosen_page": (packing("pack_tile<true>(0, out, 1); pack_tile<true>(1, out, 0);"), A[[1, 0]]),
    "older_blocks": (
        packing("pack_tile_block(1, out, 2); matmul_pack_tile(0, out, 1);"),
        A[[1, 2, 0]],
    ),
    "l1_accumulation": (
        packing(
            "pack_tile<true>(0, out, 0); pack_reconfig_l1_acc(1); pack_tile<true>(1, out, 0);"
            "PACK((llk_pack_reconfig_l1_acc(0))); pack_tile<true>(2, out, 1);"
        ),
        [A[0] + A[1], A[2]],
    ),
    "relu": (
        packing(
            "pack_relu_config(ReluConfig::zero()); pack_tile(0, out);"
            "pack_relu_config(ReluConfig::min_threshold(0x4000)); pack_tile(0, out);"
            "pack_relu_config(ReluConfig::max_threshold(0x4000)); pack_tile(0, out);"
            "PACK((llk_pack_relu_config(ReluType::NO_RELU))); pack_tile(0, out);"
        ),
        [np.maximum(A[0], 0), np.where(A[0] > 2, A[0], 0), np.clip(A[0], 0, 2), A[0]],
    ),
}

REDUCTIONS = {
    (
        pool,
        dim,
    ): f"reduce_init<PoolType::{pool}, ReduceDim::{dim}>(a, b, out); in_dst(out, 1, [&] {{"
    f"reduce_tile<{pool}, {dim}>(a, b, 0, 0, 0); reduce_tile<{pool}, {dim}>(a, b, 1, 0, 0); }});"
    "reduce_uninit();"
    for pool in ("SUM", "AVG", "MAX")
    for dim in ("REDUCE_ROW", "REDUCE_COL", "REDUCE_SCALAR")
}
OTHERS = {
    "all": "copy_init(a);"
    "for (uint32_t i = 0; i < 8; ++i) in_dst(out, 1, [&] { copy_tile(a, i, 0); });",
    "product": "reconfig_data_format(a, b, b, a); matmul_init(a, b);"
    "in_dst(out, 1, [&] { matmul_tiles(a, b, 0, 0, 0); });",
    "sum": "add_init(a, b); in_dst(out, 1, [&] { add_tiles(a, b, 0, 0, 0); });",
    "skipped_reconfig": "reconfig_data_format_srca(b, b); reconfig_data_format_srcb(a, a);"
    "pack_reconfig_data_format(b, b); add_init(a, b);"
    "in_dst(out, 1, [&] { add_tiles(a, b, 0, 0, 0); });",
    "tilize": "tilize_init(a, 3, out); tilize_block(a, 3, out); tilize_uninit(a, out);"
    "fast_tilize_init(a, 3, out); fast_tilize_block(a, 3, out, 3, 3); fast_tilize_uninit(a, out);",
    "untilize": "untilize_init(a); untilize_block(a, 8, out); untilize_uninit(a);",
    "pack_untilize": "pack_untilize_init<2, 4>(a, out); pack_untilize_block<2, 4>(a, 2, out, 1);"
    "pack_untilize_block<2, 4>(b, 2, out, 0); pack_untilize_uninit(out);",
    "many_sums": "matmul_init(a, b); for (uint32_t i = 0; i < value; ++i) { acquire_dst();"
    "matmul_tiles(a, b, i % 8, 0, i % 3); pack_tile<true>(i % 3, out, 0); release_dst();"
    "pack_reconfig_l1_acc(1); } pack_reconfig_l1_acc(0);",
    "values": "const uint32_t pick = read_tile_value(a, 1, 3) + (get_tile_address(a, 2) - "
    "get_tile_address(a, 0)) / get_tile_size(a); copy_init(a);"
    "in_dst(out, 1, [&] { copy_tile(a, pick, pick - 3); }); in_dst(out, 1, [] {});",
}
CASES = {
    **{
        name: f"in_dst(out, {len(tiles)}, [&] {{ {code} }});"
        for name, (code, tiles) in IN_DST.items()
    },
    **{name: code for name, (code, _) in PACKED.items()},
    **REDUCTIONS,
    **OTHERS,
}
HEADERS = """eltwise_binary bcast matmul reduce transpose transpose_wh tilize untilize pack_untilize
    tile_move_copy eltwise_unary/eltwise_unary compute_kernel_api"""
INCLUDES = [f"api/compute/{name}.h" for name in HEADERS.split()]
NARROW = ["bfloat16", "float32", "bfp8_b", "bfp4_b", "uint16", "uint8"]
CONFIGURATIONS = {
    "dst16": {"formats": NARROW},
    "dst32": {"formats": [*NARROW, "int32", "uint32"], "fp32_dest_acc_en": True},
    "fast": {"formats": NARROW, "numerics": "fast"},
}


@pytest.fixture(scope="module", params=CONFIGURATIONS)
def bench(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("matrix")
    with open_bench(folder, INCLUDES, CASES, **CONFIGURATIONS[request.param]) as opened:
        opened.wide = request.param == "dst32"
        yield opened


def test_each_call_leaves_what_numpy_computes(bench, capfd):
    for name, (_, tiles) in {**IN_DST, **PACKED}.items():
        assert_array_equal(bench(name, A, B)[: len(tiles)], tiles, name)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("pool", "dim"), REDUCTIONS)
def test_reductions(bench, pool, dim):
    factor = 0.25 if pool == "AVG" else 1
    scaler = np.zeros((1, 32, 32))
    scaler[0, [0, 16]] = factor
    values = A - 5 if pool == "MAX" else A
    axes = {"REDUCE_ROW": (0, 2), "REDUCE_COL": (0, 1), "REDUCE_SCALAR": (0, 1, 2)}[dim]
    reduced = (np.max if pool == "MAX" else np.sum)(values[:2], axes, keepdims=True)[0]
    expected = np.zeros((32, 32))
    expected[: reduced.shape[0], : reduced.shape[1]] = reduced * factor ** (len(axes) - 1)
    assert_array_equal(bench((pool, dim), values, scaler)[0], expected)


@pytest.mark.parametrize("junk", [np.inf, np.nan])
def test_a_zero_in_a_sum_cancels_whatever_it_is_multiplied_by(bench, junk):
    values, scaler = A.copy(), np.ones((1, 32, 32))
    values[:, [5, 21]], scaler[0, [0, 16], 5::16] = 0, junk
    values[:, [7, 23]], scaler[0, [0, 16], 7::16] = junk, 0
    expected = np.delete(values[:2], [7, 23], 1).sum((0, 1))
    assert_array_equal(bench(("SUM", "REDUCE_COL"), values, scaler)[0, 0], expected)


@pytest.mark.parametrize("name", ["bfloat16", "float32", "uint16", "uint8"])
def test_tilize_and_untilize(bench, name):
    formats = [name] * 3
    a, b = (np.abs(tiles).astype(DTYPES[name]) for tiles in (A, B))

    def run(case, first, second):
        return bench.raw(case, first, second, formats).view(DTYPES[name])

    rows = np.block([list(a[:3]), list(a[3:6])])
    assert_array_equal(from_faces(run("tilize", rows, b))[:6], a[:6])
    assert_array_equal(run("untilize", to_faces(a), b).reshape(32, -1), np.hstack(a))
    bands = np.block([[b[0], b[1], a[0], a[1]], [b[2], b[3], a[2], a[3]]])
    assert_array_equal(run("pack_untilize", to_faces(a), to_faces(b)).reshape(64, -1), bands)


def test_float32_is_truncated_on_its_way_through_the_source_registers(bench):
    values = np.random.default_rng(3).normal(size=(8, 32, 32)).astype(np.float32)
    result = bench("all", values, formats=["float32"] * 3)
    assert_array_equal(result, truncated(values, 10 if bench.wide else 7))


def test_integers_are_copied_unchanged(bench):
    for name in bench.formats[4:]:
        limits = np.iinfo(name)
        values = np.random.default_rng(4).integers(limits.min, limits.max, (8, 32, 32), name)
        assert_array_equal(bench("all", values, formats=[name] * 3), values, name)


@pytest.mark.parametrize("name", BLOCK_BYTES)
def test_block_floats_are_unpacked_and_packed(bench, name):
    # Each face row's largest magnitude is 4, whose exponent field is 129.
    values = A.copy()
    values[:, :, [0, 16]] = 4
    faces = to_faces(values).reshape(8, 1024)
    codes = (np.abs(faces).astype(np.uint8) << 4) | (faces < 0).astype(np.uint8) << 7
    data = codes if name == "bfp8_b" else codes[:, ::2] >> 4 | codes[:, 1::2]
    pages = np.hstack([np.full((8, 64), 129, np.uint8), data])
    unpacked = bench.raw("all", pages, pages, [name, name, "float32"]).view(np.float32)
    assert_array_equal(from_faces(unpacked), values)
    assert_array_equal(bench.raw("all", faces, faces, ["float32", "float32", name]), pages.ravel())


def test_a_long_run_of_products_is_added_up_in_l1(bench):
    result = bench("many_sums", A, B, 400, ["bfloat16", "bfloat16", "float32"])
    assert_array_equal(result[0], 50 * A.sum(0) @ B[0])


def test_operands_may_differ_in_format(bench, capfd):
    formats = ["float32", "bfloat16", "float32"]
    assert_array_equal(bench("product", A, B, formats=formats)[0], A[0] @ B[0])
    assert_array_equal(bench("skipped_reconfig", A, B, formats=formats)[0], A[0] + B[0])
    assert capfd.readouterr().err == ""


def test_all_three_cpus_get_a_tiles_value_and_address(bench):
    values = np.abs(A).astype(np.uint16)
    values[1, 0, 6:8] = 1, 0
    assert_array_equal(bench("values", values, formats=["uint16"] * 3)[0], values[3])


SMALL = {name: CASES[name] for name in ("all", "product", "sum")}


def test_float16_keeps_eleven_bits_and_saturates(tmp_path):
    x = rounded(np.random.default_rng(5).uniform(1, 2, (8, 32, 32)), "float16")
    with open_bench(tmp_path, INCLUDES, SMALL, ["float16"]) as bench:
        assert_array_equal(bench("all", x), x)
        assert_array_equal(bench("sum", x, x)[0], 2 * x[0])
        assert_array_equal(bench("product", A, B)[0], A[0] @ B[0])
        largest = np.full(1024, 0x7FFF, np.uint16)
        assert_array_equal(
            bench.raw("sum", largest, largest, ["float16"] * 3).view("H")[:1024], largest
        )


def test_fidelity_sets_the_bits_that_are_multiplied_and_the_time(tmp_path):
    x = rounded(np.random.default_rng(6).uniform(1, 2, (1, 32, 32)))
    identity = np.eye(32)[None]
    cases = {
        **SMALL,
        "long": "matmul_block_init(a, b, 0, 4, 4, 1); in_dst(out, 1, [&] {"
        "for (uint32_t i = 0; i < value; ++i) matmul_block(a, b, 0, 0, 0, 0, 4, 4, 1); });",
    }
    for fidelity, phases in ("LoFi", 1), ("HiFi2", 2):
        options = {"math_fidelity": fidelity, "dst_full_sync_en": True}
        with open_bench(tmp_path, INCLUDES, cases, ["bfloat16"], **options) as bench:
            assert_array_equal(bench("product", x, identity)[0], truncated(x[0], 6))
            assert_array_equal(
                bench("product", identity, x)[0], truncated(x[0], 4 if phases == 1 else 7)
            )
            times = []
            for count in 10, 110:
                bench("long", x, x, count)
                times.append(bench.event.microseconds * 1350)
            assert 1 <= (times[1] - times[0]) / (100 * 16 * 16 * phases) <= 1.15


def test_a_product_waits_for_the_unpackers_where_its_tiles_are_wide_or_few(tmp_path):
    x = np.ones((8, 32, 32))
    cases = {
        f"{rows} x {columns}": f"matmul_block_init(a, b, 0, {columns}, {rows}, 1); "
        "in_dst(out, 1, [&] { for (uint32_t i = 0; i < value; ++i) "
        f"matmul_block(a, b, 0, 0, 0, 0, {columns}, {rows}, 1); }});"
        for rows, columns in ((1, 1), (2, 4))
    }

    def cycles(name, case):
        times = []
        with open_bench(tmp_path, INCLUDES, cases, [name], math_fidelity="LoFi") as bench:
            for count in 1, 10, 110:  # The first command of a handler takes longer.
                bench(case, x, x, count)
                times.append(bench.event.microseconds * 1350)
        return (times[2] - times[1]) / 100

    # An unpacker fetches 128 bytes in a cycle, and a product takes 16 cycles.
    assert 8 * 16 <= cycles("bfloat16", "2 x 4") <= 8 * 16 * 1.15
    assert 8 * 32 <= cycles("float32", "2 x 4") <= 8 * 32 * 1.15
    assert cycles("bfloat16", "1 x 1") > 2 * 16
