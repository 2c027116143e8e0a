"""Tiles streaming through the three units, in plain kernels that use the older spellings."""

import numpy as np
import pytest

import komorebi as km
import sunfleck

# It fills tile i of both inputs with the bfloat16 number i % 8 + 1, unless only time matters.
FEEDER = """
#include "dataflow_api.h"
void kernel_main() {
    const uint32_t runs = get_arg_val<uint32_t>(0), run = get_arg_val<uint32_t>(1);
    const bool fills = get_arg_val<uint32_t>(2) != 0;
    for (uint32_t i = 0; i < runs; ++i) {
        for (uint32_t cb = 0; cb < 2; ++cb) {
            cb_reserve_back(cb, run);
            auto* words = reinterpret_cast<volatile uint32_t*>(get_write_ptr(cb));
            const uint32_t top = __builtin_bit_cast(uint32_t, float(i % 8 + 1));
            for (uint32_t word = 0; fills && word < 512; ++word) {
                words[word] = top | top >> 16;
            }
            cb_push_back(cb, run);
        }
    }
}
"""
DRAIN = """
#include "dataflow_api.h"
#include "debug/dprint.h"
void kernel_main() {
    const uint32_t runs = get_arg_val<uint32_t>(0), run = get_arg_val<uint32_t>(1);
    const uint32_t pause = get_arg_val<uint32_t>(2);
    for (uint32_t i = 0; i < runs; ++i) {
        cb_wait_front(tt::CB::c_out0, run);
        for (volatile uint32_t count = 0; count < pause; count = count + 1) {}
        if (pause != 0) {
            DPRINT << TSLICE(16, 0, {5, 6, 1, 0, 1, 1}, TSLICE_OUTPUT_CB, TSLICE_RD_PTR);
        }
        cb_pop_front(tt::CB::c_out0, run);
    }
}
"""
COMPUTE = """
#define REDUCE_OP PoolType::SUM
#define REDUCE_DIM ReduceDim::REDUCE_ROW
#include "compute_kernel_api/eltwise_binary.h"
#include "compute_kernel_api/reduce.h"
namespace NAMESPACE {
void MAIN {
    const uint32_t runs = get_arg_val<uint32_t>(0), run = get_arg_val<uint32_t>(1);
    const bool reduces = get_arg_val<uint32_t>(3) != 0;
    binary_op_init_common(0, 1, 16);
    reduces ? reduce_init(0, 1, 16) : add_tiles_init(0, 1);
    for (uint32_t i = 0; i < runs; ++i) {
        cb_wait_front(0, run);
        cb_wait_front(1, run);
        cb_reserve_back(16, run);
        acquire_dst();
        for (uint32_t tile = 0; tile < run; ++tile) {
            reduces ? reduce_tile(0, 1, tile, tile, tile) : add_tiles(0, 1, tile, tile, tile);
            pack_tile(tile, 16);
        }
        release_dst();
        cb_pop_front(0, run);
        cb_pop_front(1, run);
        cb_push_back(16, run);
    }
}
}
"""


@pytest.fixture
def stream(tmp_path_factory):
    folder = tmp_path_factory.getbasetemp()
    sources = {"reader": FEEDER, "compute": COMPUTE, "writer": DRAIN}
    for role, text in sources.items():
        (folder / f"stream_{role}.cpp").write_text(text)

    def launch(pages, *words):
        lines = []
        kernels = {
            role: sunfleck.Kernel(folder / f"stream_{role}.cpp", args=words) for role in sources
        }
        buffers = [km.Buffer(index, "bfloat16", 2048, pages) for index in (0, 1, 16)]
        with km.Session(log=lines.append) as session:
            cycles = sunfleck.launch(session, **kernels, buffers=buffers).cycles
        return cycles, [float(line.split()[-1]) for line in lines]

    return launch


@pytest.mark.parametrize("reduces", [False, True])
def test_operands_survive_their_pop_while_math_waits_for_a_slow_writer(stream, reduces):
    _, printed = stream(1, 12, 1, 5000, reduces)
    numbers = np.arange(12) % 8 + 1
    assert printed == list(32 * numbers**2 if reduces else 2 * numbers)


IN_PLACE = """
#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/pack.h"
#include "api/compute/tile_move_copy.h"
void kernel_main() {
    compute_kernel_hw_startup(0, 0);
    copy_init(0);
    cb_reserve_back(0, 1);
    cb_push_back(0, 1);
    for (uint32_t turn = 0; turn < 8; ++turn) {
        cb_wait_front(0, 1);
        tile_regs_acquire();
        copy_tile(0, 0, 0);
        tile_regs_commit();
        cb_pop_front(0, 1);
        tile_regs_wait();
        pack_tile(0, 0);
        tile_regs_release();
        cb_push_back(0, 1);
    }
    cb_wait_front(0, 1);
    cb_pop_front(0, 1);
}
"""


@pytest.mark.parametrize("dtype", ["bfloat16", "bfp4_b"])
def test_a_pop_is_out_before_the_push_of_what_was_made_from_it(tmp_path, dtype):
    (tmp_path / "in_place.cpp").write_text(IN_PLACE)
    buffers = [km.Buffer(0, dtype, 2048, 1)]
    with km.Session(rules="push-without-reserve=off,pack-beyond-reserve=off") as session:
        report = sunfleck.launch(session, compute=tmp_path / "in_place.cpp", buffers=buffers)
    assert report.cycles > 8 * (25 + 8 + 16)
