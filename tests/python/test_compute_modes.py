"""Modes of the packer and the unpacker that show only in a whole program."""

import re

import numpy as np
import pytest

import komorebi as km
import sunfleck
from support import line_of, only_on_x86, source_file

WRITER = source_file(
    """
    #include "api/dataflow/dataflow_api.h"
    void kernel_main() {
        const InterleavedAddrGen<true> out{get_common_arg_val<uint32_t>(1), 2048};
        for (uint32_t page = 0; page < 2; ++page) {
            cb_wait_front(16, 1);
            noc_async_write_page(page, out, get_read_ptr(16));  // The write.
            noc_async_write_barrier();
            cb_pop_front(16, 1);
        }
    }
""",
    "writer.cpp",
)
ACCUMULATOR = source_file(
    """
    #include "api/compute/compute_kernel_api.h"
    #include "api/compute/eltwise_unary/fill.h"
    void kernel_main() {
        compute_kernel_hw_startup(16, 16);
        fill_tile_init();
        for (uint32_t block = 0; block < 2; ++block) {
            cb_reserve_back(16, 1);
            for (uint32_t step = 0; step < 3; ++step) {
                acquire_dst();
                fill_tile(0, 1.0f);
                pack_tile<true>(0, 16, 0);  // The pack.
                release_dst();
                pack_reconfig_l1_acc(step < 2 || get_common_arg_val<uint32_t>(0) != 0);
            }
            cb_push_back(16, 1);
        }
    }
""",
    "compute.cpp",
)
ADDER = source_file(
    """
    #include "api/compute/eltwise_binary.h"
    #include "api/compute/tile_move_copy.h"
    void kernel_main() {
        compute_kernel_hw_startup(0, 0, 0);
        cb_reserve_back(0, 1);
        cb_push_back(0, 1);
        cb_wait_front(0, 1);
        acquire_dst();
        copy_init(0);
        copy_tile(0, 0, 0);
        add_init(0, 0);
        if (get_common_arg_val<uint32_t>(0) != 0) add_tiles(0, 0, 0, 0, 0);  // The addition.
        release_dst();
    }
""",
    "compute.cpp",
)


def accumulate_two_blocks(session, broken=1):
    out = session.empty((64, 32), "bfloat16", "tile")
    buffers = [km.Buffer(16, "bfloat16", 2048, 1)]
    sunfleck.launch(
        session,
        compute=ACCUMULATOR,
        writer=WRITER,
        buffers=buffers,
        common_args=[broken, out.address],
    )
    return out.read()[::32, 0]


def add_from_a_buffer_that_unpacks_to_dst(session, broken=1):
    sunfleck.launch(
        session,
        compute=ADDER,
        buffers=[km.Buffer(0, "float32", 4096, 1)],
        common_args=[broken],
        compute_config={"fp32_dest_acc_en": True, "unpack_to_dest_mode": "UnpackToDestFp32"},
    )


@only_on_x86
@pytest.mark.parametrize("broken", [0, 1])
def test_accumulation_left_on_is_reported_at_the_pack(broken):
    texts = []
    with km.Session(check=True, log=texts.append) as session:
        np.testing.assert_array_equal(accumulate_two_blocks(session, broken), [3, 3 + 3 * broken])
    places = f"{line_of(ACCUMULATOR, 'The pack.')}.*{line_of(WRITER, 'The write.')}"
    assert [
        bool(re.search(f"accumulation-left-on.*{places}", text, re.DOTALL)) for text in texts
    ] == [True] * broken


@pytest.mark.parametrize("broken", [0, 1])
def test_a_buffer_that_unpacks_to_dst_can_only_be_copied(broken):
    texts = []
    with km.Session(log=texts.append) as session:
        add_from_a_buffer_that_unpacks_to_dst(session, broken)
    assert [line_of(ADDER, "The addition.") in text and "buffer 0" in text for text in texts] == [
        True
    ] * broken
