#include "api/compute/bcast.h"
#include "api/compute/eltwise_binary.h"
#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/eltwise_unary/binop_with_scalar.h"
#include "api/compute/eltwise_unary/rsqrt.h"
#include "api/compute/reduce.h"
#include "plan.h"

namespace {

/// Adds the squares of a row's tiles into one tile of kSquares.
bool sum_squares(km::Compute& compute, uint32_t columns) {
    bool ok = true;
    reconfig_data_format(kInput, kInput);
    mul_init(kInput, kInput);
    push_tile(kSquares, [&] {
        for (uint32_t done = 0; done < columns && (ok = compute.wait_front(kInput, kBlock));
             done += kBlock) {
            for (uint32_t tile = 0; tile < clipped(done, kBlock, columns); ++tile) {
                mul_tiles(kInput, kInput, tile, tile, 0);
            }
            cb_pop_front(kInput, kBlock);
        }
    });
    return ok;
}

/// Turns that tile into each row's factor, in column 0 of kFactors.
void find_factors(uint32_t inverse_length, uint32_t epsilon) {
    cb_wait_front(kSquares, 1);
    reconfig_data_format(kScaler, kSquares);  // A sum over rows has its scaler in SrcA.
    reduce_init<PoolType::SUM, ReduceDim::REDUCE_ROW>(kSquares, kScaler, kFactors);
    push_tile(kFactors, [&] {
        reduce_tile<PoolType::SUM, ReduceDim::REDUCE_ROW>(kSquares, kScaler, 0, 0, 0);
        binop_with_scalar_tile_init();
        mul_unary_tile(0, inverse_length);
        add_unary_tile(0, epsilon);
        rsqrt_tile_init();
        rsqrt_tile(0);
    });
    reduce_uninit();
    cb_pop_front(kSquares, 1);
}

bool scale_row(km::Compute& compute, uint32_t columns) {
    cb_wait_front(kFactors, 1);
    mul_binary_tile_init();
    for (uint32_t done = 0; done < columns; done += kBlock) {
        if (!compute.wait_front(kInput, kBlock) || !compute.wait_front(kWeight, kBlock)) {
            return false;
        }
        for (uint32_t tile = 0; tile < clipped(done, kBlock, columns); ++tile) {
            push_tile(kOutput, [&] {
                reconfig_data_format(kInput, kFactors);
                mul_bcast_cols_init(kInput, kFactors);
                mul_tiles_bcast_cols(kInput, kFactors, tile, 0, 0);
                load_tile(kWeight, tile, 1);
                mul_binary_tile(0, 1, 0);
            });
        }
        cb_pop_front(kInput, kBlock);
        cb_pop_front(kWeight, kBlock);
    }
    cb_pop_front(kFactors, 1);
    return true;
}

}  // namespace

void kernel_main() {
    km::Compute compute;
    compute_kernel_hw_startup(kInput, kOutput);
    compute.run([&](const km_command_t& command) {
        if (!compute.wait_front(kScaler, 1)) {
            return;
        }
        const uint32_t rows = share_of(compute, command, command.a3).len;
        for (uint32_t row = 0; row < rows; ++row) {
            if (!sum_squares(compute, command.a4)) {
                return;
            }
            find_factors(command.a6, command.a7);
            if (!scale_row(compute, command.a4)) {
                return;
            }
        }
        cb_pop_front(kScaler, 1);
    });
}
