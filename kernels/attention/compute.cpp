// kSums holds a head's width of weighted sums of values, and then the sum of the weights. That one
// is a product with a tile of ones, so that it sees the weights at the same fidelity as the others.
#include "api/compute/bcast.h"
#include "api/compute/binary_max_min.h"
#include "api/compute/compute_kernel_api.h"
#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/eltwise_unary/binop_with_scalar.h"
#include "api/compute/eltwise_unary/exp.h"
#include "api/compute/matmul.h"
#include "api/compute/reduce.h"
#include "plan.h"

namespace {

struct Chunk {
    uint32_t start;
    uint32_t rows;
    bool first;  // Of its job.
};

void exponentiate(const Plan& plan, uint32_t dst, VectorMode faces) {
    binop_with_scalar_tile_init();
    mul_unary_tile(dst, plan.scale);
    exp_tile_init();
    exp_tile(dst, faces);
}

void find_scores(const Plan& plan, Chunk chunk, uint32_t diagonal) {
    cb_reserve_back(kScores, kChunk);
    for (uint32_t key = 0; key < chunk.rows; ++key) {
        compute_tile(kScores, [&] {
            if (chunk.start + key >= diagonal) {
                load_tile(kConstants, kMaskTiles + chunk.start + key - diagonal, 0);
            }
            reconfig_data_format(kKeys, kQueries);
            matmul_init(kQueries, kKeys, true);
            for (uint32_t k = 0; k < plan.width; ++k) {
                matmul_tiles(kQueries, kKeys, k, key * plan.width + k, 0);
            }
        });
    }
    cb_push_back(kScores, kChunk);
    cb_wait_front(kScores, kChunk);
}

/// Renews kLargest. After the first chunk, also gives kDecay the factor for the earlier sums.
void find_largest(const Plan& plan, Chunk chunk) {
    reconfig_data_format(kScores, kConstants);
    reduce_init<PoolType::MAX, ReduceDim::REDUCE_ROW>(kScores, kConstants, kLargest);
    push_tile(kLargest, [&] {
        for (uint32_t key = 0; key < chunk.rows; ++key) {
            reduce_tile<PoolType::MAX, ReduceDim::REDUCE_ROW>(kScores, kConstants, key, kScalerTile,
                                                              0);
        }
        if (!chunk.first) {
            load_tile(kLargest, 0, 1);
            binary_max_tile_init();
            binary_max_tile(0, 1, 0);
        }
    });
    reduce_uninit();
    if (!chunk.first) {
        // The old tile may be the buffer's last, so it is popped before the new one is read.
        push_tile(kDecay, [&] {
            load_tile(kLargest, 0, 0);
            cb_pop_front(kLargest, 1);
            cb_wait_front(kLargest, 1);
            copy_tile(kLargest, 0, 1);
            sub_binary_tile_init();
            sub_binary_tile(0, 1, 0);
            exponentiate(plan, 0, VectorMode::C);
        });
    }
    cb_wait_front(kLargest, 1);
}

void find_weights(const Plan& plan, Chunk chunk) {
    reconfig_data_format(kScores, kLargest);
    sub_bcast_cols_init(kScores, kLargest);
    cb_reserve_back(kWeights, kChunk);
    for (uint32_t key = 0; key < chunk.rows; ++key) {
        compute_tile(kWeights, [&] {
            sub_tiles_bcast_cols(kScores, kLargest, key, 0, 0);
            exponentiate(plan, 0, VectorMode::RC);
        });
    }
    cb_push_back(kWeights, kChunk);
    cb_pop_front(kScores, kChunk);
    cb_wait_front(kWeights, kChunk);
}

void update_sums(const Plan& plan, Chunk chunk) {
    const uint32_t sums = plan.width + 1;
    if (!chunk.first) {
        cb_wait_front(kDecay, 1);
    }
    cb_reserve_back(kSums, sums);
    for (uint32_t column = 0; column < sums; ++column) {
        const uint32_t values = column < plan.width ? kValues : kConstants;
        if (!chunk.first) {
            unary_bcast_init<BroadcastType::COL>(kDecay, kSums);
        }
        compute_tile(kSums, [&] {
            if (!chunk.first) {
                unary_bcast<BroadcastType::COL>(kDecay, 0, 1);
                load_tile(kSums, column, 0);
                mul_binary_tile_init();
                mul_binary_tile(0, 1, 0);
            }
            reconfig_data_format(values, kWeights);
            matmul_init(kWeights, values);
            for (uint32_t key = 0; key < chunk.rows; ++key) {
                matmul_tiles(kWeights, values, key,
                             values == kValues ? key * plan.width + column : kOnesTile, 0);
            }
        });
    }
    cb_push_back(kSums, sums);
    cb_pop_front(kWeights, kChunk);
    if (!chunk.first) {
        cb_pop_front(kDecay, 1);
        cb_pop_front(kSums, sums);
    }
    cb_wait_front(kSums, sums);
}

/// log(sum of exp(score)), in every column: the sum of the weights lacks the largest score.
void deliver_logarithm(const Plan& plan) {
    unary_bcast_init<BroadcastType::COL>(kLargest, kOutput);
    push_tile(kOutput, [&] {
        unary_bcast<BroadcastType::COL>(kLargest, 0, 1);
        binop_with_scalar_tile_init();
        mul_unary_tile(1, plan.scale);
        load_tile(kSums, plan.width, 0);
        log_tile_init();
        log_tile(0);
        add_binary_tile_init();
        add_binary_tile(0, 1, 0);
    });
}

void deliver(const Plan& plan) {
    div_binary_tile_init();
    for (uint32_t column = 0; column < plan.width; ++column) {
        push_tile(kOutput, [&] {
            load_tile(kSums, column, 0);
            copy_tile(kSums, plan.width, 1);
            div_binary_tile(0, 1, 0);
        });
    }
    if (plan.parts > 1) {
        deliver_logarithm(plan);
    }
    cb_pop_front(kSums, plan.width + 1);
    cb_pop_front(kLargest, 1);
}

bool attend(km::Compute& compute, const Plan& plan, Job job) {
    const uint32_t chunk_pages = kChunk * plan.width;
    if (!compute.wait_front(kQueries, plan.width)) {
        return false;
    }
    for (uint32_t start = job.first_key; start < job.end_key; start += kChunk) {
        const Chunk chunk{start, clipped(start, kChunk, job.end_key), start == job.first_key};
        if (!compute.wait_front(kKeys, chunk_pages)) {
            return false;
        }
        find_scores(plan, chunk, job.diagonal);
        cb_pop_front(kKeys, chunk_pages);
        find_largest(plan, chunk);
        find_weights(plan, chunk);
        if (!compute.wait_front(kValues, chunk_pages)) {
            return false;
        }
        update_sums(plan, chunk);
        cb_pop_front(kValues, chunk_pages);
    }
    cb_pop_front(kQueries, plan.width);
    deliver(plan);
    return true;
}

}  // namespace

void kernel_main() {
    km::Compute compute;
    const auto plan = arguments_as<Plan>(compute);
    compute_kernel_hw_startup(kQueries, kOutput);
    compute.run([&](const km_command_t& command) {
        if (compute.wait_front(kConstants, kConstantTiles) &&
            for_each_job(compute, command, plan,
                         [&](Job job) { return attend(compute, plan, job); })) {
            cb_pop_front(kConstants, kConstantTiles);
        }
    });
}
