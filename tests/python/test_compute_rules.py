"""Each rule of the compute units: a kernel that breaks it is told so, at its own line."""

import re

import numpy as np
import pytest

import komorebi as km
from compute_bench import open_bench, small_integers, to_faces

COPY = "copy_init(a); copy_tile(a, 0, 0);"
HAND_OVER = "tile_regs_commit(); tile_regs_wait();"


def in_dst(code):
    return f"tile_regs_acquire(); {code} {HAND_OVER} pack_tile(0, out); tile_regs_release();"


START = "compute_kernel_hw_startup(a, b, out);"
# Code, and what the message must say.
FATAL = {
    "no_start_up": (in_dst(COPY), "compute_kernel_hw_startup"),
    "no_init": (START + in_dst("add_tiles(a, b, 0, 0, 0);"), "no init is in force.*add_init"),
    "replaced_init": (
        START + in_dst(f"mul_bcast_cols_init(a, b); {COPY} mul_tiles_bcast_cols(a, b, 0, 0, 0);"),
        "copy_init is in force.*mul_bcast_cols_init",
    ),
    "dst_index": (START + in_dst("copy_init(a); copy_tile(a, 0, 8);"), "Dst tile 8.*0 to 7"),
    "vector_dst_index": (
        START + in_dst("abs_tile_init(); abs_tile(9);"),
        "abs_tile uses Dst tile 9",
    ),
    "block_too_large": (
        START
        + in_dst("matmul_block_init(a, b, 0, 3, 3); matmul_block(a, b, 0, 0, 0, 0, 3, 3, 1);"),
        "3 x 3 tiles",
    ),
    "no_wait": (
        f"{START} tile_regs_acquire(); {COPY} tile_regs_commit(); pack_tile(0, out);",
        "pack_tile comes without tile_regs_wait",
    ),
    "read_past_end": (START + in_dst("copy_init(a); copy_tile(a, 8, 0);"), "past the buffer's end"),
    "pack_past_end": (
        f"{START} acquire_dst(); pack_tile<true>(0, out, 8); release_dst();",
        "past the buffer's end",
    ),
    "int32_in_16_bits": (
        START + in_dst("fill_tile_init(); fill_tile_int<DataFormat::Int32>(0, 1);"),
        "fp32_dest_acc_en",
    ),
    "integer_operand": (
        "compute_kernel_hw_startup(6, 6, out); add_init(6, 6);"
        + in_dst("add_tiles(6, 6, 0, 0, 0);"),
        "uint16, but the matrix unit",
    ),
    "block_float_accumulation": (
        "compute_kernel_hw_startup(a, 11); pack_reconfig_l1_acc(1);"
        "acquire_dst(); pack_tile(0, 11); release_dst();",
        "adds to a bfp8_b buffer",
    ),
    "different_paths": (
        START
        + in_dst("add_init(a, b); UNPACK((add_tiles(a, b, 0, 0, 0))); MATH((copy_tile(a, 0, 0)));"),
        "same branches",
    ),
    "endless_rows": (START + "tilize_init(a, 1, out); tilize_block(a, -1, out);", "do not fit"),
    "block_float_rows": (
        "compute_kernel_hw_startup(9, out); tilize_init(9, 1, out); tilize_block(9, 1, out);",
        "bfp8_b exists only as tiles",
    ),
    "row_outside_tile": (
        START + in_dst("add_bcast_rows_init(a, b); add_tiles_bcast_rows(a, b, 0, 0, 0, 32);"),
        "repeats row 32",
    ),
    "column_outside_rows": (
        START + "pack_untilize_init<1>(a, out); pack_untilize_block<1>(a, 1, out, 1);",
        "tile 1 of rows that are only 1 tiles wide",
    ),
    "nine_conditions": (
        START + in_dst("MATH(for (int i = 0; i < 9; ++i) { TTI_SFPPUSHC(0, 0, 0, 0); })"),
        "conditions",
    ),
    "vector_unit_on_unpack": ("UNPACK(TTI_SFPNOP);", "only math and pack"),
    "bad_slice": ("DPRINT_UNPACK(DPRINT << TSLICE(a, 0, {0, 33, 1, 0, 1, 1}));", "ends at 32"),
}
WARNED = {
    "no_acquire": (
        f"{START} {COPY} {HAND_OVER} pack_tile(0, out); tile_regs_release();",
        "copy_tile comes without tile_regs_acquire",
    ),
    "two_acquires": (START + in_dst("tile_regs_acquire();"), "tile_regs_acquire comes twice"),
    "late_print": (START + "dprint_tensix_dest_reg(0);", "math does not hold Dst"),
    "two_start_ups": (START + START, "follows another start-up"),
    "no_vector_init": (
        START + in_dst("exp_tile_init(); recip_tile_init(); exp_tile(0);"),
        "exp_tile needs exp_tile_init, but recip_tile_init",
    ),
    "not_waited_for": (
        "compute_kernel_hw_startup(3, out);" + in_dst("copy_init(3); copy_tile(3, 0, 0);"),
        "reads page 0 of buffer 3, but has waited for 0",
    ),
    "not_reserved": (
        "compute_kernel_hw_startup(a, 5); acquire_dst(); pack_tile(0, 5); release_dst();",
        "writes page 0 of buffer 5, but has reserved 0",
    ),
    "stale_source": (
        "compute_kernel_hw_startup(3, out);" + in_dst(COPY),
        "float32.*SrcA.*bfloat16",
    ),
    "stale_packer": (
        "compute_kernel_hw_startup(a, 5);" + in_dst(COPY),
        "float32.*packer.*bfloat16",
    ),
    "other_flag": (
        START + in_dst(COPY + "gelu_tile_init<false>(); gelu_tile<true>(0);"),
        "vector-flags.*follows gelu_tile_init<false>",
    ),
    "unused_scale": (
        START + in_dst(COPY + "exp_tile_init(); exp_tile(0, VectorMode::RC, 0x3F00);"),
        "vector-flags.*does not use this call's scale",
    ),
    "older_row_sum": (
        "compute_kernel_hw_startup(3, b, out); cb_reserve_back(3, 1); cb_push_back(3, 1);"
        "cb_wait_front(3, 1); reduce_init<SUM, REDUCE_ROW>(3, b, out);"
        + in_dst("reduce_tile<SUM, REDUCE_ROW>(3, b, 0, 0, 0);")
        + "reduce_uninit(); cb_pop_front(3, 1);",
        "older releases of tt-metal",
    ),
    "no_reduce_uninit": (
        START + "reduce_init<SUM, REDUCE_ROW>(a, b, out);" + in_dst(COPY),
        "reduce_init is still in force",
    ),
    "no_tilize_uninit": (START + "tilize_init(a, 1, out); copy_init(a);", "follows tilize_init"),
    "other_kt": (
        START
        + in_dst("matmul_block_init(a, b, 0, 1, 2, 1); matmul_block(a, b, 0, 0, 0, 0, 1, 2, 2);"),
        "2 tiles wide, but the card steps by the 1 that matmul_block_init",
    ),
    "other_tilize_width": (
        START + "tilize_init(a, 2, out); tilize_block(a, 1, out); tilize_uninit(a, out);",
        "1 tiles wide, but the card steps by the 2 that tilize_init",
    ),
    "other_untilize_width": (
        START
        + "pack_untilize_init<2>(a, out); pack_untilize_block<1>(a, 1, out);"
        + "pack_untilize_uninit(out);",
        "blocks of 1 tiles into rows of 1, but its init prepared 2 and 2",
    ),
    "no_untilize_init": (
        f"{START} acquire_dst(); {COPY} pack_untilize_dest<1>(out); release_dst();",
        "while the packer is set up for tiles",
    ),
    "untilize_left_on": (
        START + "pack_untilize_dest_init<1>(out);" + in_dst(COPY),
        "while the packer is set up for rows",
    ),
    "negative_threshold": (
        START + "pack_relu_config(ReluConfig::max_threshold(0xC000));" + in_dst(COPY),
        "negative threshold -2",
    ),
    "other_block_shape": (
        START + in_dst("matmul_init(a, b); matmul_block(a, b, 0, 0, 0, 0, 2, 1, 1);"),
        "1 x 2 tiles, but matmul_init prepared 1 x 1",
    ),
}
CASES = {
    **{name: code for name, (code, _) in {**FATAL, **WARNED}.items()},
    "no_commit": f"{START} tile_regs_acquire(); tile_regs_wait();",
    "correct": START + in_dst(COPY),
    "slices": "DPRINT_UNPACK(DPRINT << TSLICE(a, 1, SliceRange::hw0_32_16()));"
    'DPRINT_UNPACK("<{}>\\n", TSLICE(a, 0, {1, 2, 1, 0, 3, 1}, false));',
    "print_dst": START + in_dst(COPY + "dprint_tensix_dest_reg(0);"),
}
# By their older paths.
HEADERS = "eltwise_binary bcast matmul reduce tilize pack_untilize tile_move_copy eltwise_unary/exp"
INCLUDES = [f"compute_kernel_api/{name}.h" for name in HEADERS.split()]
INCLUDES += ["compute_kernel_api.h", "debug/dprint_tensix.h", "ckernel_ops.h"]
FORMATS = ["bfloat16", "float32", "uint16", "bfp8_b"]
A = small_integers(1)


@pytest.fixture(scope="module")
def shared_bench():
    with open_bench(None, INCLUDES, CASES, FORMATS, start_up=False) as opened:
        yield opened


@pytest.fixture
def bench(shared_bench):
    yield shared_bench
    shared_bench.stop()


def place_of(bench, case):
    lines = bench.source.read_text().splitlines()
    start = f"case {bench.cases.index(case)}:"
    return f"compute.cpp:{next(n for n, line in enumerate(lines, 1) if line.startswith(start))}"


def test_the_correct_twin_is_clean(bench, capfd):
    np.testing.assert_array_equal(bench("correct", A)[0], A[0])
    bench.stop()
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("case", FATAL)
def test_what_is_certainly_fatal_raises(bench, case):
    with pytest.raises(km.KomorebiError, match=FATAL[case][1]) as caught:
        bench(case, A)
    assert place_of(bench, case) in str(caught.value)


@pytest.mark.parametrize("case", WARNED)
def test_what_the_card_might_survive_warns(bench, capfd, case):
    bench(case, A)
    warning = capfd.readouterr().err
    assert re.search(WARNED[case][1], warning)
    assert place_of(bench, case) in warning


def test_a_missing_commit_is_named_in_the_hang(bench):
    with pytest.raises(km.KomorebiError, match="tile_regs_commit"):
        bench("no_commit", A)


def test_a_stale_format_really_decodes_in_the_old_one(bench):
    words = to_faces(A[:2]).astype(np.float32).view(np.uint32).ravel() >> 16
    result = to_faces(bench("stale_source", A)[0]).view(np.uint32).ravel() >> 16
    np.testing.assert_array_equal(result, words[1::2])


def printed_numbers(text):
    return [
        [float(word) for word in re.findall(r"-?\d+", line.split(": ")[-1])]
        for line in text.splitlines()
    ]


def test_tslice_prints_a_buffers_tile(bench, capfd):
    bench("slices", A)
    captured = capfd.readouterr()
    assert printed_numbers(captured.out + captured.err) == [
        *A[1, ::16, ::16].tolist(),
        A[0, 1, :3].tolist(),
    ]


def test_a_tile_of_dst_can_be_printed(bench, capfd):
    bench("print_dst", A)
    captured = capfd.readouterr()
    assert printed_numbers(captured.out + captured.err)[1:] == A[0].tolist()


def test_low_level_code_is_refused_by_name(tmp_path):
    code = "MATH((llk_math_eltwise_unary_sfpu_init()));"
    refusal = pytest.raises(km.ProgramError, match=r"llk_math\w* is low-level code")
    with open_bench(tmp_path, [], {"case": code}, ["bfloat16"]) as bench, refusal:
        bench("case", A)
