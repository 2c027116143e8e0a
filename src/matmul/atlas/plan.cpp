#include "matmul/atlas/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "ascend/chip/hardware.hpp"
#include "base/assert.hpp"
#include "matmul/request.hpp"

namespace sunfleck::ascend {
namespace {

using detail::KernelKind;
using products::refuse;

constexpr std::array<const char*, 7> kPolicyNames{
    "pingpong", "preload", "preload_async", "full_load_a", "split_k", "stream_k", "sparse"};
constexpr int64_t kMaxExtent = 1 << 16;
constexpr int64_t kSparseDepth = 64;
constexpr int64_t kSumBytes = 4;
constexpr int64_t kUsualBand = 3;
constexpr int64_t kDirectionByShape = 2;

std::string squashed(const std::string& name) {
    std::string letters;
    for (const unsigned char letter : name) {
        if (letter != '_' && letter != '-') {
            letters += static_cast<char>(std::tolower(letter));
        }
    }
    return letters;
}

std::string quoted(Policy policy) {
    return fmt::format("policy='{}'", kPolicyNames[static_cast<size_t>(policy)]);
}

std::string tile_text(const Tuning::Tile& tile) { return fmt::to_string(fmt::join(tile, ", ")); }

const char* element_type(ArrayElement element) {
    constexpr const char* kNames[] = {"float", "bfloat16_t", "half", "int8_t", "int32_t"};
    return kNames[static_cast<size_t>(element)];
}

std::string gemm_type(ArrayElement element, Order order) {
    constexpr const char* kNames[] = {"RowMajor", "ColumnMajor", "zN", "nZ"};
    return fmt::format("Gemm::GemmType<{}, layout::{}>", element_type(element),
                       kNames[static_cast<size_t>(order)]);
}

}  // namespace

Policy policy_named(const std::string& name) {
    for (size_t index = 0; index < kPolicyNames.size(); ++index) {
        if (squashed(name) == squashed(kPolicyNames[index])) {
            return static_cast<Policy>(index);
        }
    }
    refuse(fmt::format("there is no policy '{}'; choose one of '{}'", name,
                       fmt::join(kPolicyNames, "', '")));
}

Plan::Plan(const Tuning& tuning, const Problem& problem)
    : problem_(problem),
      policy_(policy_named(tuning.policy)),
      size_(array_element_bytes(problem.element)),
      bias_in_cube_(problem.bias && !problem.scaled) {
    choose_kernel();
    choose_options(tuning);
    choose_tiles(tuning);
    check_tiles();
    // The usual way to fill L0: four stages for an operand whose tile is small enough.
    if (policy_ == Policy::kPreloadAsync && l1_stages_ > 1) {
        const std::array<Need, 3> needs = l0_needs();
        if (2 * needs[0].bytes <= needs[0].capacity) {
            l0a_stages_ *= 2;
        } else if (2 * needs[1].bytes <= needs[1].capacity) {
            l0b_stages_ *= 2;
        }
    }
    for (const Need& need : l0_needs()) {
        SUNFLECK_ASSERT_THAT(need.bytes, <=, need.capacity);
    }
}

void Plan::choose_kernel() {
    const bool has_own_kernel = is_any(policy_, Policy::kSplitK, Policy::kStreamK, Policy::kSparse);
    if (problem_.element != ArrayElement::kInt8 &&
        (problem_.scaled || policy_ == Policy::kSparse)) {
        refuse((problem_.scaled ? "on this machine a scale" : quoted(policy_)) +
               " needs int8 operands");
    }
    if (problem_.scaled && has_own_kernel) {
        refuse(quoted(policy_) +
               " takes no scales; use 'pingpong', 'preload', 'preload_async' or 'full_load_a'");
    }
    if ((problem_.batched || problem_.grouped) && (has_own_kernel || problem_.scaled)) {
        refuse((problem_.scaled ? "a matmul with scales" : quoted(policy_)) +
               " takes one product, not batches or groups; call it once for each");
    }
    kernel_ = problem_.scaled               ? KernelKind::kScaled
              : problem_.grouped            ? KernelKind::kGrouped
              : policy_ == Policy::kSplitK  ? KernelKind::kSplitK
              : policy_ == Policy::kStreamK ? KernelKind::kStreamK
              : policy_ == Policy::kSparse  ? KernelKind::kSparse
                                            : KernelKind::kBatched;
}

void Plan::choose_options(const Tuning& tuning) {
    l1_stages_ = tuning.stages.value_or(2);
    const bool staged = is_any(policy_, Policy::kPingpong, Policy::kPreloadAsync, Policy::kSplitK);
    const int64_t least = staged ? 1 : 2;
    const int64_t most = !staged ? 2 : bias_in_cube_ ? 3 : 4;
    if (l1_stages_ < least || l1_stages_ > most) {
        refuse(fmt::format("stages is {}, but {}{} takes {} to {}", l1_stages_, quoted(policy_),
                           bias_in_cube_ ? " with a bias" : "", least, most));
    }
    l0a_stages_ = l0b_stages_ =
        policy_ == Policy::kPreloadAsync ? std::min<int64_t>(l1_stages_, 2) : l1_stages_;

    const bool integers = problem_.element == ArrayElement::kInt8;
    unit_flag_ = tuning.unit_flag.value_or(!integers);
    if (unit_flag_ && integers) {
        refuse("unit_flag is not for int8, whose tiles can leave a part of L0C undrained");
    }
    const bool can_shuffle =
        is_any(policy_, Policy::kPreload, Policy::kPreloadAsync, Policy::kStreamK);
    shuffle_k_ = tuning.shuffle_k.value_or(can_shuffle);
    if (shuffle_k_ && !can_shuffle) {
        refuse("shuffle_k is for 'preload', 'preload_async' and 'stream_k', not " +
               quoted(policy_));
    }
    swizzle_ = tuning.swizzle.value_or(std::array{kUsualBand, kDirectionByShape});
    if (tuning.swizzle &&
        (swizzle_[0] < 1 || swizzle_[0] > kMaxExtent || !is_any(swizzle_[1], 0, 1))) {
        refuse("swizzle is a band's width in tiles, 1 to 65536, and a direction, 0 or 1");
    }
}

int64_t Plan::k_unit() const {
    const bool transposed_floats = size_ == 4 && problem_.a == Order::kColumnMajor;
    return policy_ == Policy::kSparse ? kSparseDepth
           : transposed_floats        ? kFractalRows
                                      : kUnitBytes / size_;
}

void Plan::check_extents(const char* name, const Tuning::Tile& tile) const {
    const int64_t unit = kUnitBytes / size_;
    for (size_t axis = 0; axis < tile.size(); ++axis) {
        const int64_t step = axis == 2 ? k_unit() : unit;
        if (tile[axis] < 1 || tile[axis] > kMaxExtent || tile[axis] % step != 0) {
            refuse(fmt::format(
                "{}=({}), but its {} must be a multiple of {} ({} bytes), from {} to {}", name,
                tile_text(tile), "MNK"[axis], step, step * size_, step, kMaxExtent));
        }
    }
}

void Plan::choose_tiles(const Tuning& tuning) {
    if (tuning.l1_tile) {
        check_extents("l1_tile", *tuning.l1_tile);
    }
    if (tuning.l0_tile) {
        check_extents("l0_tile", *tuning.l0_tile);
    }
    const Tuning::Tile usual{128, size_ == 4 ? 128 : 256, size_ == 1 ? 512 : 256};
    const auto halve = [&](int64_t k) { return round_up(k / 2, k_unit()); };
    l1_ = tuning.l1_tile.value_or(tuning.l0_tile.value_or(usual));
    if (!tuning.l1_tile) {
        const int64_t least_m = std::max(kFractalRows, kUnitBytes / size_);
        while (policy_ == Policy::kFullLoadA && !tuning.l0_tile && l1_[0] > least_m &&
               longest_resident_k() < problem_.k) {
            l1_[0] /= 2;
        }
        const int64_t least_k = tuning.l0_tile ? l1_[2] : k_unit();
        for (l1_[2] = std::max(usual[2], least_k);
             l1_[2] > least_k && l1_need().bytes > l1_need().capacity;) {
            l1_[2] = std::max(halve(l1_[2]), least_k);
        }
    }
    // Without a wish, the deepest L0 tile that fits, by halving that of L1.
    l0_ = tuning.l0_tile.value_or(l1_);
    const auto overflows = [](const Need& need) { return need.bytes > need.capacity; };
    while (!tuning.l0_tile && l0_[2] > k_unit() &&
           (overflows(l0_needs()[0]) || overflows(l0_needs()[1]))) {
        l0_[2] = halve(l0_[2]);
    }
}

int64_t Plan::longest_resident_k() const {
    return facts(Space::kL1).bytes / 2 / size_ / round_up(l1_[0], kFractalRows) / kUnitBytes *
           kUnitBytes;
}

Plan::Need Plan::l1_need() const {
    // In L1 the lines of an operand, its rows or its columns, come in sixteens.
    const auto bytes = [&](Order order, int64_t rows, int64_t columns) {
        const bool by_rows = is_any(order, Order::kRowMajor, Order::kZn);
        return size_ * (by_rows ? round_up(rows, kFractalRows) * columns
                                : rows * round_up(columns, kFractalRows));
    };
    const bool resident = policy_ == Policy::kFullLoadA;
    const int64_t a = bytes(problem_.a, l1_[0], resident ? longest_resident_k() : l1_[2]);
    const int64_t a_stages = resident ? 1 : l1_stages_;
    const int64_t dense_b = bytes(problem_.b, l1_[2], l1_[1]);
    const int64_t b =
        policy_ == Policy::kSparse ? dense_b / 2 + dense_b / 2 / kBytesPerIndexByte : dense_b;
    const int64_t bias = bias_in_cube_ ? round_up(l1_[1] * kSumBytes, 2 * kUnitBytes) : 0;
    return {"L1", a * a_stages + b * l1_stages_ + bias, facts(Space::kL1).bytes,
            fmt::format("{} x {} for A, {} x {} for B", a_stages, a, l1_stages_, b) +
                (bias > 0 ? fmt::format(", {} for the bias", bias) : "")};
}

std::array<Plan::Need, 3> Plan::l0_needs() const {
    const int64_t rows = round_up(l0_[0], kFractalRows);
    const int64_t columns = round_up(l0_[1], kFractalRows);
    const auto need = [](Space space, int64_t stages, int64_t bytes) {
        return Need{facts(space).name, stages * bytes, facts(space).bytes,
                    fmt::format("{} x {}", stages, bytes)};
    };
    return {need(Space::kL0A, l0a_stages_, rows * l0_[2] * size_),
            need(Space::kL0B, l0b_stages_,
                 l0_[2] * columns * size_ / (policy_ == Policy::kSparse ? 2 : 1)),
            need(Space::kL0C, 1, rows * columns * kSumBytes)};
}

void Plan::check_tiles() const {
    std::vector<std::string> excess;
    const auto check = [&](const char* name, const Tuning::Tile& tile, const Need& need) {
        if (need.bytes > need.capacity) {
            excess.push_back(fmt::format("{}=({}) needs {} bytes of {} ({}), which has {}", name,
                                         tile_text(tile), need.bytes, need.memory, need.how,
                                         need.capacity));
        }
    };
    check("l1_tile", l1_, l1_need());
    for (const Need& need : l0_needs()) {
        check("l0_tile", l0_, need);
    }
    if (bias_in_cube_) {
        check("l1_tile", l1_,
              {facts(Space::kBias).name, l1_[1] * kSumBytes, facts(Space::kBias).bytes,
               "4 a column"});
    }
    if (!excess.empty()) {
        throw DoesNotFit(fmt::format("matmul: {}; choose a smaller tile", fmt::join(excess, "; ")));
    }
    if (l0_[0] != l1_[0] || l0_[1] != l1_[1] || l0_[2] > l1_[2]) {
        refuse(fmt::format("l0_tile=({}) must have the M and N of l1_tile=({}), and at most its K",
                           tile_text(l0_), tile_text(l1_)));
    }
    if (policy_ == Policy::kFullLoadA && problem_.k > longest_resident_k()) {
        throw DoesNotFit(fmt::format(
            "matmul: policy='full_load_a' keeps {} x {} of A, {} bytes, in half of L1, which is "
            "{}; choose a tile with a smaller M, or another policy",
            l1_[0], problem_.k, l1_[0] * problem_.k * size_, facts(Space::kL1).bytes / 2));
    }
}

std::string Plan::policy_type() const {
    switch (policy_) {
        case Policy::kPreload:
            return fmt::format("MmadAtlasA2Preload<{}, {}>", unit_flag_, shuffle_k_);
        case Policy::kPreloadAsync:
            return fmt::format("MmadAtlasA2PreloadAsync<{}, {}, {}, {}, 1, {}, {}>", l1_stages_ - 1,
                               l1_stages_, l0a_stages_, l0b_stages_, unit_flag_, shuffle_k_);
        case Policy::kFullLoadA:
            return fmt::format("MmadAtlasA2FullLoadA<{}>", unit_flag_);
        case Policy::kStreamK:
            return fmt::format("MmadAtlasA2Streamk<{}, {}>", unit_flag_, shuffle_k_);
        case Policy::kSparse:
            return "SparseMatmulMultiBlockOnKAxis<Arch::AtlasA2>";
        default:
            return fmt::format("MmadAtlasA2Pingpong<{}, {}>", unit_flag_, l1_stages_);
    }
}

std::string Plan::source() const {
    const ArrayElement sum =
        problem_.element == ArrayElement::kInt8 ? ArrayElement::kInt32 : ArrayElement::kFloat32;
    const bool stores_sums = is_any(kernel_, KernelKind::kSplitK, KernelKind::kScaled);
    const std::string bias =
        bias_in_cube_ ? fmt::format("Gemm::GemmType<{}, layout::VectorLayout>", element_type(sum))
                      : "void";
    return fmt::format(
        R"(#include "sunfleck/detail/ascend_instance.hpp"
using namespace Catlass;
using namespace sunfleck::ascend::detail;
using Block = Gemm::Block::BlockMmad<Gemm::{}, GemmShape<{}>, GemmShape<{}>,
                                     {}, {}, {}, {}>;
static Instance make_instance() {{ return InstanceOf<KernelKind({}), Block, {}, {}, {}>::make(); }}
)",
        policy_type(), tile_text(l1_), tile_text(l0_), gemm_type(problem_.element, problem_.a),
        gemm_type(problem_.element, problem_.b),
        gemm_type(stores_sums ? sum : problem_.result, Order::kRowMajor), bias,
        static_cast<int>(kernel_), element_type(problem_.result), swizzle_[0], swizzle_[1]);
}

}  // namespace sunfleck::ascend
