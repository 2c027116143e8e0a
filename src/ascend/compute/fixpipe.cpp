#include "ascend/compute/fixpipe.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ascend/compute/moves.hpp"
#include "ascend/compute/vector_kernels.hpp"

namespace sunfleck::ascend {
namespace {

/// Rounds to nearest even and saturates. NaN becomes 0.
int32_t to_integer(double value, double least, double most) {
    return std::isnan(value) ? 0
                             : static_cast<int32_t>(std::clamp(std::nearbyint(value), least, most));
}

/// The fields of Fixpipe's scale word.
struct Quantisation {
    explicit Quantisation(uint64_t word)
        : scale(std::bit_cast<float>(static_cast<uint32_t>(word) & ~0x1fffU)),
          shift((word >> 36 & 1) != 0 ? static_cast<int>(word >> 32 & 15) + 1 : 0),
          offset(static_cast<int>((word >> 37 & 511) ^ 256) - 256),
          is_signed((word >> 46 & 1) != 0) {}

    float scale;
    int shift;
    int offset;
    bool is_signed;
};

void quantise(const StoreSums& store, std::byte* to, const std::byte* sums,
              const std::byte* scales) {
    for (int64_t j = 0; j < store.columns; ++j) {
        const Quantisation word(scales != nullptr ? get<uint64_t>(scales, j) : store.scale);
        const float value =
            word.scale * (store.from_type == Type::kI32
                              ? static_cast<float>(get<int32_t>(sums, j) >> word.shift)
                              : get<float>(sums, j));
        if (store.to_type == Type::kF16) {
            put(to, j, detail::Half(value));
        } else {
            const int least = word.is_signed ? -128 : 0;
            put(to, j,
                static_cast<uint8_t>(to_integer(double{value} + word.offset, least, least + 255)));
        }
    }
}

}  // namespace

void convert_sums(const StoreSums& store, std::byte* to, std::byte* sums, const std::byte* scales) {
    for (int64_t j = 0; store.relu && j < store.columns; ++j) {
        if (store.from_type == Type::kI32 ? get<int32_t>(sums, j) < 0 : get<float>(sums, j) < 0) {
            put(sums, j, int32_t{0});
        }
    }
    if (store.mode == NoQuant) {
        std::memcpy(to, sums, size_of(store.to_type, store.columns));
    } else if (is_any(store.mode, F322F16, F322BF16)) {
        conversion(store.to_type, Type::kF32)({to, sums, nullptr, 0, store.columns});
    } else {
        quantise(store, to, sums, scales);
    }
}

}  // namespace sunfleck::ascend
