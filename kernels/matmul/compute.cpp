// Multiplies the blocks as they arrive, and lets the packer add the products up in L1.
#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/matmul.h"
#include "plan.h"

namespace {

/// A 32-bit Dst holds four tiles, and a square of them needs the fewest operands.
constexpr uint32_t kPatch = 2;

void multiply_patch(const Job& job, uint32_t row, uint32_t column, uint32_t inner) {
    const uint32_t rows = clipped(row, kPatch, job.my_rows);
    const uint32_t columns = clipped(column, kPatch, job.my_columns);
    matmul_block_init(kBlocksOfA, kBlocksOfB, false, columns, rows, job.block_inner);
    tile_regs_acquire();
    for (uint32_t k = 0; k < inner; ++k) {
        matmul_block(kBlocksOfA, kBlocksOfB, row * job.block_inner + k,
                     k * job.block_columns + column, 0, false, columns, rows, job.block_inner);
    }
    tile_regs_commit();
    tile_regs_wait();
    for (uint32_t r = 0; r < rows; ++r) {
        for (uint32_t c = 0; c < columns; ++c) {
            pack_tile<true>(r * columns + c, kSums, (row + r) * job.block_columns + column + c);
        }
    }
    tile_regs_release();
}

bool multiply(km::Compute& compute, const Job& job) {
    const uint32_t a_pages = job.block_rows * job.block_inner;
    const uint32_t b_pages = job.block_inner * job.block_columns;
    reconfig_data_format(kBlocksOfB, kBlocksOfA);
    pack_reconfig_data_format(kSums);
    for (uint32_t step = 0; step < job.steps; ++step) {
        if (!km::broadcast_receive(compute, kBlocksOfA, a_pages) ||
            !km::broadcast_receive(compute, kBlocksOfB, b_pages)) {
            return false;
        }
        pack_reconfig_l1_acc(step > 0);
        for (uint32_t row = 0; row < job.my_rows; row += kPatch) {
            for (uint32_t column = 0; column < job.my_columns; column += kPatch) {
                multiply_patch(job, row, column, job.inner_of(step));
            }
        }
        km::broadcast_done(kBlocksOfA, a_pages);
        km::broadcast_done(kBlocksOfB, b_pages);
    }
    pack_reconfig_l1_acc(false);
    return km::broadcast_end(compute, kBlocksOfA, a_pages, kWindow, job.steps) &&
           km::broadcast_end(compute, kBlocksOfB, b_pages, kWindow, job.steps);
}

/// Leaves the sum of one tile's parts in Dst tile 0.
void add_parts(const Job& job) {
    load_tile(kPartsIn, 0, 0);
    for (uint32_t part = 1; part < job.slices; ++part) {
        copy_tile(kPartsIn, part, 1);
        add_binary_tile(0, 1, 0);
    }
    cb_pop_front(kPartsIn, job.slices);
}

/// Hands the sums to the writer: in the format of C, or as float32 if they are a part.
bool deliver(km::Compute& compute, const Job& job, bool has_addend) {
    for (uint32_t row = 0; row < job.my_rows && job.my_columns != 0; ++row) {
        if (has_addend && !compute.wait_front(kAddend, job.block_columns)) {
            return false;
        }
        for (uint32_t column = 0; column < job.my_columns; ++column) {
            if (!job.multiplies && !compute.wait_front(kPartsIn, job.slices)) {
                return false;
            }
            push_tile(job.finishes ? kOutput : kPartsOut, [&] {
                if (job.multiplies) {
                    load_tile(kSums, row * job.block_columns + column, 0);
                } else {
                    add_parts(job);
                }
                if (has_addend) {
                    load_tile(kAddend, column, 1);
                    add_binary_tile(0, 1, 0);
                }
            });
        }
        if (has_addend) {
            cb_pop_front(kAddend, job.block_columns);
        }
    }
    return true;
}

}  // namespace

void kernel_main() {
    km::Compute compute;
    const auto plan = arguments_as<Plan>(compute);
    const uint32_t sums = plan.block_rows * plan.block_columns;
    compute_kernel_hw_startup<SrcOrder::Reverse>(kBlocksOfA, kBlocksOfB, kSums);
    add_binary_tile_init();
    compute.run([&](const km_command_t& command) {
        if (!has_job(plan, command)) {
            return;
        }
        const Job job(plan, command);
        const bool has_addend = job.finishes && command.a2 != 0;
        if (!job.multiplies) {
            deliver(compute, job, has_addend);
            return;
        }
        cb_reserve_back(kSums, sums);
        if (!multiply(compute, job)) {
            return;
        }
        cb_push_back(kSums, sums);
        cb_wait_front(kSums, sums);
        if (deliver(compute, job, has_addend)) {
            cb_pop_front(kSums, sums);
        }
    });
}
