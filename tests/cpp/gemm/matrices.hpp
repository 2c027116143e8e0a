// Random matrices whose products are exact in every type, and a plain reference to compare with.
#pragma once

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "math/gemm/kernels.hpp"

namespace gemm_test {

using sunfleck::detail::gemm::Element;
using sunfleck::detail::gemm::Operand;

inline constexpr Element kElements[] = {Element::kFloat32, Element::kBfloat16, Element::kHalf,
                                        Element::kInt8};

/// Runs `body` on each instruction set of this processor, with and without its extensions.
template <class Body>
void on_every_processor(const Body& body) {
    using namespace sunfleck::math;
    for (const Isa isa : supported_isas()) {
        for (const bool extended : {false, true}) {
            if (extended && isa == Isa::kBaseline) {
                continue;
            }
            SCOPED_TRACE(std::string(isa_name(isa)) + (extended ? " with extensions" : ""));
            force_isa(isa);
            gemm::allow_extensions(extended);
            body();
        }
    }
    force_isa(std::nullopt);
    gemm::allow_extensions(true);
}

class Random {
public:
    explicit Random(unsigned seed) : engine_(seed) {}
    int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }

private:
    std::mt19937 engine_;
};

/// The bits of a small integer, an infinity or a NaN as an element, in the low bytes.
inline std::uint32_t encode(Element element, double value) {
    const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    switch (element) {
        case Element::kBfloat16:
            return bits >> 16;
        case Element::kHalf: {
            const std::uint32_t magnitude = (bits & 0x7fffffff) >> 13;
            const std::uint32_t bias = (std::isfinite(value) ? 127 - 15 : 255 - 31) << 10;
            return (bits >> 16 & 0x8000) | (value == 0 ? 0 : magnitude - bias);
        }
        case Element::kInt8:
            return static_cast<std::uint32_t>(static_cast<int>(value));
        default:
            return bits;
    }
}

enum class Order { kRowMajor, kColumnMajor, kStrided, kReversed };

/// Its storage ends with its last element, and the gaps hold NaNs, so stray reads show.
class Matrix {
public:
    Matrix(Element element, int rows, int columns, Order order, int padding, Random& random)
        : element(element), rows(rows), columns(columns), values_(rows * columns) {
        const bool by_column = order == Order::kColumnMajor || order == Order::kReversed;
        const int step = order == Order::kStrided ? 2 : 1;
        row_stride = by_column ? 1 : columns * step + padding;
        column_stride = by_column ? rows + padding : step;
        const std::int64_t last = (rows - 1) * row_stride + (columns - 1) * column_stride;
        bytes_.assign((values_.empty() ? 1 : last + 1) * element_bytes(element), 0xff);
        if (order == Order::kReversed && !values_.empty()) {
            origin_ = last;
            row_stride = -row_stride;
            column_stride = -column_stride;
        }
        const int limit = element == Element::kInt8 ? 128 : 8;
        for (int i = 0; i < rows * columns; ++i) {
            set(i / columns, i % columns, random.between(-limit, limit - 1));
        }
    }

    /// In any order, with any padding.
    Matrix(Element element, int rows, int columns, Random& random)
        : Matrix(element, rows, columns, static_cast<Order>(random.between(0, 5) % 4), rows % 2 * 3,
                 random) {}

    void set(int row, int column, double value) {
        values_[row * columns + column] = value;
        const std::uint32_t bits = encode(element, value);
        const int size = element_bytes(element);
        std::memcpy(data() + (row * row_stride + column * column_stride) * size, &bits, size);
    }

    const double* row(int index) const { return values_.data() + index * columns; }
    std::uint8_t* data() { return bytes_.data() + origin_ * element_bytes(element); }
    Operand operand() { return {data(), row_stride, column_stride}; }

    Element element;
    int rows;
    int columns;
    std::int64_t row_stride;
    std::int64_t column_stride;

private:
    std::vector<double> values_;
    std::vector<std::uint8_t> bytes_;
    std::int64_t origin_ = 0;
};

/// Row-major.
inline std::vector<double> reference_product(const Matrix& a, const Matrix& b) {
    std::vector<double> c(a.rows * b.columns);
    for (int i = 0; i < a.rows; ++i) {
        double* sums = c.data() + i * b.columns;
        for (int k = 0; k < a.columns; ++k) {
            const double factor = a.row(i)[k];
            const double* row = b.row(k);
            for (int j = 0, n = b.columns; j < n; ++j) {
                sums[j] += factor * row[j];
            }
        }
    }
    return c;
}

/// A matrix of sums with a margin after each row, which must stay as it was.
class Result {
public:
    Result(Element input, int rows, int columns, int margin = 3)
        : stride(columns + margin),
          is_integer_(input == Element::kInt8),
          columns_(columns),
          words_(rows * stride + 1, kUntouched) {}

    std::uint8_t* data() { return reinterpret_cast<std::uint8_t*>(words_.data()); }

    testing::AssertionResult equals(const std::vector<double>& expected) const {
        for (std::size_t i = 0; i + 1 < words_.size(); ++i) {
            const std::size_t row = i / stride;
            const std::size_t column = i % stride;
            if (column >= columns_) {
                if (words_[i] != kUntouched) {
                    return testing::AssertionFailure() << "wrote after the end of row " << row;
                }
                continue;
            }
            const double want = expected[row * columns_ + column];
            const double got = is_integer_ ? double(static_cast<std::int32_t>(words_[i]))
                                           : double(std::bit_cast<float>(words_[i]));
            if (got != want && !(std::isnan(got) && std::isnan(want))) {
                return testing::AssertionFailure()
                       << "(" << row << ", " << column << ") is " << got << ", not " << want;
            }
        }
        return testing::AssertionSuccess();
    }

    std::int64_t stride;

private:
    static constexpr std::uint32_t kUntouched = 0x7fc0dead;
    bool is_integer_;
    std::size_t columns_;
    std::vector<std::uint32_t> words_;
};

inline std::string describe(const Matrix& a, const Matrix& b) {
    return (testing::Message() << "element " << static_cast<int>(a.element) << ", m " << a.rows
                               << ", n " << b.columns << ", k " << a.columns << ", strides "
                               << a.row_stride << " " << a.column_stride << " and " << b.row_stride
                               << " " << b.column_stride)
        .GetString();
}

}  // namespace gemm_test
