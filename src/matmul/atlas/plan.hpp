// From a Tuning to one Block MMAD instance: fills in the defaults, checks that the tiles fit, and
// writes the instance's source.
//
// Invariant: a Plan that was constructed compiles. Whatever a template would refuse with a static
// assertion is refused here first, in terms of the caller's keywords.
#pragma once

#include <string>

#include "sunfleck/ascend_matmul.hpp"
#include "sunfleck/detail/ascend_call.hpp"

namespace sunfleck::ascend {

enum class Policy { kPingpong, kPreload, kPreloadAsync, kFullLoadA, kSplitK, kStreamK, kSparse };
enum class Order { kRowMajor, kColumnMajor, kZn, kNz };

/// Throws std::invalid_argument, listing the policies. Case, "_" and "-" do not matter.
Policy policy_named(const std::string& name);

/// What an instance depends on beside the Tuning.
struct Problem {
    ArrayElement element;
    ArrayElement result;
    Order a;
    Order b;
    int64_t k;
    bool batched;
    bool grouped;
    bool scaled;
    bool bias;
};

class Plan {
public:
    /// Throws std::invalid_argument with the sizes; DoesNotFit if smaller tiles would do.
    Plan(const Tuning& tuning, const Problem& problem);

    std::string source() const;

private:
    struct Need {
        const char* memory;
        int64_t bytes;
        int64_t capacity;
        std::string how;
    };

    void choose_kernel();
    void choose_options(const Tuning& tuning);
    void choose_tiles(const Tuning& tuning);
    void check_extents(const char* name, const Tuning::Tile& tile) const;
    void check_tiles() const;

    Need l1_need() const;
    std::array<Need, 3> l0_needs() const;
    int64_t longest_resident_k() const;
    /// The step of a tile's K.
    int64_t k_unit() const;
    std::string policy_type() const;

    Problem problem_;
    Policy policy_;
    detail::KernelKind kernel_ = detail::KernelKind::kBatched;
    int64_t size_;  // of an element
    bool bias_in_cube_;
    Tuning::Tile l1_{};
    Tuning::Tile l0_{};
    int64_t l1_stages_ = 2;
    int64_t l0a_stages_ = 2;
    int64_t l0b_stages_ = 2;
    std::array<int64_t, 2> swizzle_{};
    bool unit_flag_ = false;
    bool shuffle_k_ = false;
};

}  // namespace sunfleck::ascend
