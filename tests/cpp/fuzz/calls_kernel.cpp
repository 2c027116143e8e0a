// Makes the calls that its runtime arguments list: four words each, the first of which says which.
#ifdef COMPILE_FOR_TRISC
#include "api/compute/cb_api.h"
#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/eltwise_binary.h"
#include "api/compute/eltwise_unary/exp.h"
#include "api/compute/matmul.h"
#include "api/compute/pack.h"
#include "api/compute/reconfig_data_format.h"
#include "api/compute/reg_api.h"
#include "api/compute/tile_move_copy.h"
#include "api/compute/tilize.h"
#else
#include "api/dataflow/dataflow_api.h"
#endif

#define CALL(call)       \
    if (choice-- == 0) { \
        call;            \
        return;          \
    }

static void make_call(uint32_t choice, uint32_t a, uint32_t b, uint32_t c) {
    choice %= 20;
    CALL(cb_reserve_back(a, b))
    CALL(cb_wait_front(a, b))
    CALL((cb_reserve_back(a, b), cb_push_back(a, b)))
    CALL(cb_pop_front(a, b))
#ifdef COMPILE_FOR_TRISC
    CALL(compute_kernel_hw_startup(a, b, c))
    CALL(tile_regs_acquire())
    CALL((tile_regs_commit(), tile_regs_wait()))
    CALL(tile_regs_release())
    CALL((copy_init(a), copy_tile(a, b, c)))
    CALL((add_init(a, b), add_tiles(a, b, c, c, c)))
    CALL((matmul_init(a, b), matmul_tiles(a, b, c, c, c)))
    CALL((matmul_block_init(a, a, 0, b, c, b), matmul_block(a, a, 0, 0, 0, 0, b, c, b)))
    CALL((tilize_init(a, b, c), tilize_block(a, b, c)))
    CALL((exp_tile_init(), exp_tile(a)))
    CALL((acquire_dst(), pack_tile(a, b), release_dst()))
    CALL(pack_tile<true>(a, b, c))
    CALL(reconfig_data_format(a, b))
    CALL(pack_reconfig_data_format(a))
    CALL(pack_reconfig_l1_acc(a))
    CALL(read_tile_value(a, b, c))
#else
    const InterleavedAddrGen<true> tensor{get_common_arg_val<uint32_t>(0), 2048};
    const uint32_t local = get_write_ptr(1) + 64 * c;
    const uint64_t remote = get_noc_addr(1 + a, 2, local);
    const uint64_t row = get_noc_multicast_addr(1 + a, 2, 1 + b, 2, local);
    auto* word = reinterpret_cast<volatile uint32_t*>(uintptr_t{local});
    CALL(noc_async_read(tensor.get_noc_addr(a), local, 1000 * b))
    CALL(noc_async_write(local, tensor.get_noc_addr(a), 1000 * b))
    CALL(noc_async_read(remote, local + b, c))
    CALL(noc_async_write(local, remote, 20 * b))
    CALL(noc_async_write(a, uint64_t{b} << 32 | c, 16))
    CALL(noc_async_write_multicast(local, row, 16 * c, b - a + 1))
    CALL(noc_semaphore_inc(remote, b))
    CALL(noc_inline_dw_write(remote + b, c))
    CALL(noc_semaphore_set(word, a))
    CALL(noc_semaphore_wait_min(word, a))
    CALL(get_semaphore(a))
    CALL((noc_async_read_set_trid(a), noc_async_read_barrier_with_trid(b)))
    CALL(noc_async_read_barrier())
    CALL(noc_async_write_barrier())
    CALL(noc_async_full_barrier())
    CALL(get_arg_val<uint32_t>(a))
#endif
}

void kernel_main() {
    const auto word = [](uint32_t index) { return get_arg_val<uint32_t>(index); };
#ifdef COMPILE_FOR_TRISC
    compute_kernel_hw_startup(0, 1, 2);
#endif
    for (uint32_t next = 1; next < word(0); next += 4) {
        make_call(word(next), word(next + 1), word(next + 2), word(next + 3));
    }
}
