// What the vector unit keeps between the instructions of kernels that drive it themselves.
#pragma once

#include <memory>

#include "blackhole/compute/vector_owners.hpp"
#include "math/sfpu.hpp"

namespace sunfleck::blackhole {

/// A recorded instruction of sfpi:: code.
struct RecordedValues {
    /// In the `product` of a variable, with the place of the instruction that will compute it.
    static constexpr uint32_t kAwaited = 0xFFFF'FF00;

    std::array<math::Vector, 3> operands;
    math::Vector result;
};

/// Math and pack each have their own.
struct VectorThread {
    /// Loads and stores add this to the row of Dst that they name. `mark` is a place to go on from.
    uint32_t counter = 0;
    uint32_t mark = 0;
    /// How a load or a store moves those two: see addr_mod_t.
    std::array<uint16_t, 8> address_modes{};

    std::array<uint32_t, 32> recorded{};
    /// For the places that have one.
    std::array<std::unique_ptr<RecordedValues>, 32> recorded_values;
    uint32_t next_to_record = 0;
    uint32_t left_to_record = 0;
    bool runs_while_recording = false;
};

struct VectorState {
    /// The factors of a recent sfpi:: multiplication. Tenstorrent's compiler joins it with the
    /// addition that uses it, which then rounds only once.
    struct Product {
        uint32_t number = 0;
        math::Vector x{};
        math::Vector y{};
    };

    math::Sfpu unit;
    VectorOwners owners;
    std::array<VectorThread, 2> threads;
    std::array<Product, 4> products;
    uint32_t products_made = 0;
    /// Of cumsum_tile.
    std::array<uint32_t, 32> column_sums{};
    /// What the last instruction wrote, if that is ready only after a second cycle.
    const math::Vector* late_result = nullptr;
};

}  // namespace sunfleck::blackhole
