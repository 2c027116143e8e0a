#include "api/compute/binary_max_min.h"
#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/eltwise_unary/exp.h"
#include "plan.h"

namespace {

// Tiles of Dst. Five of 32 bits need all of it, so the program sets dst_full_sync_en.
constexpr uint32_t kSum = 0;
constexpr uint32_t kSumOfWeights = 1;
constexpr uint32_t kTerm = 2;
constexpr uint32_t kWeight = 3;
constexpr uint32_t kLargest = 4;

void find_largest(uint32_t parts) {
    load_tile(kLogarithms, 0, kLargest);
    binary_max_tile_init();
    for (uint32_t part = 1; part < parts; ++part) {
        copy_tile(kLogarithms, part, kTerm);
        binary_max_tile(kLargest, kTerm, kLargest);
    }
}

/// Leaves the part's weight in one tile of Dst, and its weighted result in another.
void weigh(uint32_t part, uint32_t weight, uint32_t term) {
    load_tile(kLogarithms, part, weight);
    sub_binary_tile_init();
    sub_binary_tile(weight, kLargest, weight);
    exp_tile_init();
    exp_tile(weight);
    load_tile(kResults, part, term);
    mul_binary_tile_init();
    mul_binary_tile(term, weight, term);
}

void merge(uint32_t parts) {
    find_largest(parts);
    weigh(0, kSumOfWeights, kSum);
    for (uint32_t part = 1; part < parts; ++part) {
        weigh(part, kWeight, kTerm);
        add_binary_tile_init();
        add_binary_tile(kSum, kTerm, kSum);
        add_binary_tile(kSumOfWeights, kWeight, kSumOfWeights);
    }
    div_binary_tile_init();
    div_binary_tile(kSum, kSumOfWeights, kSum);
}

}  // namespace

void kernel_main() {
    km::Compute compute;
    compute_kernel_hw_startup(kLogarithms, kOutput);
    compute.run([&](const km_command_t& command) {
        const uint32_t parts = command.a1;
        for (uint32_t left = share_of(compute, command, command.a3).len; left > 0; --left) {
            if (!compute.wait_front(kLogarithms, parts) || !compute.wait_front(kResults, parts)) {
                return;
            }
            push_tile(kOutput, [&] { merge(parts); });
            cb_pop_front(kLogarithms, parts);
            cb_pop_front(kResults, parts);
        }
    });
}
