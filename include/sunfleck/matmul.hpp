// Matrix multiplication on the host's own processor. docs/matmul.md is the reference.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <stdexcept>
#include <type_traits>

#include "sunfleck/export.hpp"

namespace sunfleck {

enum class ArrayElement : std::uint8_t { kFloat32, kBfloat16, kFloat16, kInt8, kInt32 };

constexpr int array_element_bytes(ArrayElement element) {
    const bool is_wide = element == ArrayElement::kFloat32 || element == ArrayElement::kInt32;
    return is_wide ? 4 : element == ArrayElement::kInt8 ? 1 : 2;
}

/// The element, shape and strides of an array. Strides count elements; they may be 0 or negative.
struct SUNFLECK_API ArrayLayout {
    static constexpr int kMaxRank = 8;

    ArrayLayout() = default;
    /// Without strides, the array is dense and row-major. Throws std::invalid_argument for more
    /// than kMaxRank dimensions, a negative extent, or a number of strides that does not match.
    ArrayLayout(ArrayElement element, std::span<const std::int64_t> shape,
                std::span<const std::int64_t> strides = {});

    ArrayElement element = ArrayElement::kFloat32;
    int rank = 0;
    std::int64_t shape[kMaxRank] = {};
    std::int64_t strides[kMaxRank] = {};
};

/// An array in the caller's memory. `Void` is `void` or `const void`.
template <class Void>
struct BasicArrayView : ArrayLayout {
    using Extents = std::initializer_list<std::int64_t>;

    BasicArrayView(Void* data, const ArrayLayout& layout) : ArrayLayout(layout), data(data) {}

    BasicArrayView(Void* data, ArrayElement element, Extents shape, Extents strides = {})
        : ArrayLayout(element, shape, strides), data(data) {}

    /// For the elements that C++ has a type for.
    template <class T>
    requires(std::is_same_v<const T, const float> || std::is_same_v<const T, const std::int8_t> ||
             std::is_same_v<const T, const std::int32_t>)
        BasicArrayView(T* data, Extents shape, Extents strides = {})
        : BasicArrayView(data,
                         std::is_floating_point_v<T> ? ArrayElement::kFloat32
                         : sizeof(T) == 1            ? ArrayElement::kInt8
                                                     : ArrayElement::kInt32,
                         shape, strides) {}

    operator BasicArrayView<const void>() const requires(!std::is_const_v<Void>) {
        return {data, *this};
    }

    Void* data;  ///< the element whose indices are all 0
};

using ArrayView = BasicArrayView<void>;
using ConstArrayView = BasicArrayView<const void>;

/// The vectors may have leading dimensions, which are broadcast against the batches or groups.
struct MatmulOptions {
    /// Added to each row, after the scales. Of the result's element type.
    std::optional<ConstArrayView> bias;
    /// A float32 factor for each column.
    std::optional<ConstArrayView> scale;
    /// A float32 factor for each row.
    std::optional<ConstArrayView> per_token_scale;
    /// Cuts the rows of `a` into groups, which end at these rows. Group i is multiplied by `b[i]`.
    std::optional<std::span<const std::int64_t>> group_list;
    /// The most to use. With 0, SUNFLECK_THREADS, or else one for each available CPU.
    int threads = 0;
};

/// What `matmul` throws for an element type, or an option, that the machine does not take.
class SUNFLECK_API MatmulTypeError : public std::invalid_argument {
public:
    using std::invalid_argument::invalid_argument;
};

/// What it throws for tiles that need more memory than the machine has.
class SUNFLECK_API DoesNotFit : public std::invalid_argument {
public:
    using std::invalid_argument::invalid_argument;
};

/// A dense layout for the result: int32 for unscaled int8, else float32. Throws as `matmul` does.
SUNFLECK_API ArrayLayout matmul_result(const ConstArrayView& a, const ConstArrayView& b,
                                       const MatmulOptions& options = {});

/// out = (a b) * scale * per_token_scale + bias, with NumPy's rules for vectors and batches.
///
/// `a` and `b` are both float32, bfloat16, float16 or int8. `out` may overlap any input, at the
/// cost of a temporary result. The result does not depend on the number of threads. Safe to call
/// from several threads and after a fork. Throws std::invalid_argument before it writes anything.
SUNFLECK_API void matmul(const ConstArrayView& a, const ConstArrayView& b, const ArrayView& out,
                         const MatmulOptions& options = {});

}  // namespace sunfleck
