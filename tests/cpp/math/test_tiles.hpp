// Row-major tiles of float32 bits, and their way into and out of the code under test.
#pragma once

#include <array>
#include <cstring>
#include <random>

#include "math/tile.hpp"

namespace sunfleck::math {

using Matrix = std::array<uint32_t, kTileElements>;

inline uint32_t face_order(uint32_t i) {
    return i / 512 * 512 + i % 32 / 16 * 256 + i / 32 % 16 * 16 + i % 16;
}

/// A tile as the registers hold it.
class Cells {
public:
    Cells(const Matrix& matrix, bool wide) : wide_(wide) {
        for (uint32_t i = 0; i < kTileElements; ++i) {
            const uint32_t bits = wide ? matrix[i] : matrix[i] >> 16;
            std::memcpy(space_.bytes + face_order(i) * (wide ? 4 : 2), &bits, wide ? 4 : 2);
        }
    }

    Source source() const { return {space_.bytes, wide_}; }
    DstTile dst(DstKind kind, bool zero = false) { return {space_.bytes, kind, zero}; }
    Matrix matrix() const { return read(source()); }

    static Matrix read(Source tile) {
        Matrix matrix{};
        for (uint32_t i = 0; i < kTileElements; ++i) {
            std::memcpy(&matrix[i], tile.cells + face_order(i) * (tile.wide ? 4 : 2),
                        tile.wide ? 4 : 2);
            matrix[i] <<= tile.wide ? 0 : 16;
        }
        return matrix;
    }

private:
    TileSpace space_;
    bool wide_;
};

/// Random signs and fractions, exponent fields from `lowest` to `highest`, and some zeros. Many
/// fractions are sparse or full, since those make ties and carries.
inline Matrix random_matrix(std::mt19937& random, int fraction_bits, int lowest, int highest) {
    Matrix matrix;
    for (uint32_t& cell : matrix) {
        const uint32_t exponent = lowest + random() % (highest - lowest + 1);
        const uint32_t shape = random() % 16;
        uint32_t fraction = random();
        fraction = shape < 3   ? 0
                   : shape < 5 ? ~0U
                   : shape < 8 ? fraction << random() % 23
                               : fraction;
        fraction &= 0x7FFFFFU & ~0U << (23 - fraction_bits);
        cell = (random() & 0x80000000U) | (shape == 15 ? 0 : exponent << 23 | fraction);
    }
    return matrix;
}

inline float as_float(uint32_t bits) { return std::bit_cast<float>(bits); }

}  // namespace sunfleck::math
