#include "ascend/compute/elementwise.hpp"

#include <bit>
#include <functional>

namespace sunfleck::ascend {
namespace {

using detail::BFloat16;
using detail::Half;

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
            put(to, j, Half(value));
        } else {
            const int least = word.is_signed ? -128 : 0;
            put(to, j,
                static_cast<uint8_t>(to_integer(double{value} + word.offset, least, least + 255)));
        }
    }
}

}  // namespace

Arithmetic atomic_add_of(Type type) {
    switch (type) {
        case Type::kF32:
            return &combine<float, std::plus<>>;
        case Type::kF16:
            return &combine<Half, std::plus<>>;
        case Type::kBf16:
            return &combine<BFloat16, std::plus<>>;
        case Type::kI32:
            return &combine<int32_t, std::plus<>>;
        case Type::kI16:
            return &combine<int16_t, std::plus<>>;
        case Type::kI8:
            return &combine<int8_t, std::plus<>>;
        default:
            return nullptr;
    }
}

void convert_sums(const StoreSums& store, std::byte* to, std::byte* sums, const std::byte* scales) {
    for (int64_t j = 0; store.relu && j < store.columns; ++j) {
        if (store.from_type == Type::kI32 ? get<int32_t>(sums, j) < 0 : get<float>(sums, j) < 0) {
            put(sums, j, int32_t{0});
        }
    }
    if (store.mode == NoQuant) {
        std::memcpy(to, sums, size_of(store.to_type, store.columns));
    } else if (is_any(store.mode, F322F16, F322BF16)) {
        const Arithmetic narrow =
            store.mode == F322F16 ? &convert<Half, float> : &convert<BFloat16, float>;
        narrow({to, sums, nullptr, 0, store.columns});
    } else {
        quantise(store, to, sums, scales);
    }
}

}  // namespace sunfleck::ascend
