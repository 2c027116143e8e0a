#include "ascend/compute/elementwise.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "ascend/compute/cube.hpp"

namespace sunfleck::ascend {
namespace {

using detail::BFloat16;
using detail::Half;
using detail::VectorOp;

template <class T>
T get(const std::byte* from, int64_t index) {
    T value;
    std::memcpy(static_cast<void*>(&value), from + index * sizeof(T), sizeof(T));
    return value;
}

template <class T>
void put(std::byte* to, int64_t index, T value) {
    std::memcpy(to + index * sizeof(T), &value, sizeof(T));
}

/// Rounds to nearest even and saturates. NaN becomes 0.
int32_t to_integer(double value, double least, double most) {
    return std::isnan(value) ? 0
                             : static_cast<int32_t>(std::clamp(std::nearbyint(value), least, most));
}

/// Integers are computed unsigned, so that they wrap.
template <class T, class Wide>
void arithmetic(const Elementwise& operation, std::byte* to, const std::byte* first,
                const std::byte* second) {
    const bool scalar = is_any(operation.op, VectorOp::kAdds, VectorOp::kMuls);
    const bool product = is_any(operation.op, VectorOp::kMul, VectorOp::kMuls);
    const bool difference = operation.op == VectorOp::kSub;
    const std::byte* other =
        scalar ? reinterpret_cast<const std::byte*>(&operation.scalar) : second;
    for (int64_t i = 0; i < operation.count; ++i) {
        const Wide a = get<T>(first, i);
        const Wide b = get<T>(other, scalar ? 0 : i);
        put(to, i, static_cast<T>(product ? a * b : difference ? a - b : a + b));
    }
}

template <class To, class From>
void cast(std::byte* to, const std::byte* from, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
        const auto value = static_cast<float>(get<From>(from, i));
        if constexpr (std::is_integral_v<To>) {
            put(to, i, to_integer(value, INT32_MIN, INT32_MAX));
        } else {
            put(to, i, To(value));
        }
    }
}

void cast(Type to_type, Type from_type, std::byte* to, const std::byte* from, int64_t count) {
    if (to_type == Type::kF16) {
        active_cube_kernels().narrow_to_half(to, reinterpret_cast<const float*>(from), count);
    } else if (to_type == Type::kBf16) {
        cast<BFloat16, float>(to, from, count);
    } else if (to_type == Type::kI32) {
        cast<int32_t, float>(to, from, count);
    } else if (from_type == Type::kF16) {
        cast<float, Half>(to, from, count);
    } else if (from_type == Type::kBf16) {
        cast<float, BFloat16>(to, from, count);
    } else {
        cast<float, int32_t>(to, from, count);
    }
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
            put(to, j, Half(value));
        } else {
            const int least = word.is_signed ? -128 : 0;
            put(to, j,
                static_cast<uint8_t>(to_integer(double{value} + word.offset, least, least + 255)));
        }
    }
}

}  // namespace

void apply(const Elementwise& operation, std::byte* to, const std::byte* first,
           const std::byte* second) {
    if (operation.op == VectorOp::kCast) {
        cast(operation.to_type, operation.from_type, to, first, operation.count);
        return;
    }
    switch (operation.to_type) {
        case Type::kF32:
            return arithmetic<float, float>(operation, to, first, second);
        case Type::kF16:
            return arithmetic<Half, float>(operation, to, first, second);
        case Type::kBf16:
            return arithmetic<BFloat16, float>(operation, to, first, second);
        case Type::kI32:
            return arithmetic<uint32_t, uint32_t>(operation, to, first, second);
        case Type::kI16:
            return arithmetic<uint16_t, uint32_t>(operation, to, first, second);
        default:
            return arithmetic<uint8_t, uint32_t>(operation, to, first, second);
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
        cast(store.to_type, store.from_type, to, sums, store.columns);
    } else {
        quantise(store, to, sums, scales);
    }
}

}  // namespace sunfleck::ascend
