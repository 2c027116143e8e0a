// Mmad widens a slab of each operand to float, and multiplies straight into L0C's strips of 16
// columns. Integers take the same path: a slab is too shallow for a sum of theirs to be rounded.
#include "ascend/compute/cube.hpp"

#include "math/gemm/arithmetic.hpp"

namespace sunfleck::ascend::SUNFLECK_ISA {
namespace {

namespace simd = math::gemm::SUNFLECK_ISA;
using simd::F32;
using simd::I32;
using simd::kLanes;
using simd::U16;
using simd::U32;

constexpr int kSide = kFractalRows;
constexpr int kVectorsPerStrip = kSide / kLanes;
/// Strips of C in a register block.
constexpr int kBlockStrips =
    simd::kPanelVectors > kVectorsPerStrip ? simd::kPanelVectors / kVectorsPerStrip : 1;
constexpr int kPanelColumns = kBlockStrips * kSide;
// A slab of A, and a panel of B that stays in the first-level cache.
constexpr int kSlabRows = 256;
constexpr int kSlabDepth = 64;

struct Slabs {
    alignas(64) float a[kSlabRows][kSlabDepth];
    alignas(64) float b[kSlabDepth][kPanelColumns];
};

/// Widens one 32-byte row of a fractal.
template <Type kType>
SUNFLECK_INLINE inline void widen_unit(float* to, const std::byte* from) {
    constexpr int kCount = c0_of(kType);
    if constexpr (kType == Type::kF32) {
        __builtin_memcpy(to, from, kUnitBytes);
    } else if constexpr (kType == Type::kI4) {
        for (int i = 0; i < kCount; ++i) {
            to[i] = static_cast<float>(((static_cast<int>(from[i / 2]) >> i % 2 * 4 & 15) ^ 8) - 8);
        }
    } else {
        const auto* shorts = reinterpret_cast<const uint16_t*>(from);
        SUNFLECK_UNROLL
        for (int i = 0; i < kCount; i += kLanes) {
            if constexpr (kType == Type::kF16) {
                simd::store(to + i, simd::load_halves(shorts + i));
            } else if constexpr (kType == Type::kBf16) {
                simd::store(to + i, simd::load_shorts(shorts + i) << 16);
            } else {
                const U32 bytes = simd::load_bytes(from + i);
                simd::store(to + i, __builtin_convertvector(I32(bytes << 24) >> 24, F32));
            }
        }
    }
}

template <Type kType>
void widen_a(Slabs& slabs, const Multiply& shape, const std::byte* a, int first_row, int rows,
             int first_k, int depth) {
    constexpr int kC0 = c0_of(kType);
    if (shape.m == 1) {  // A single row lies in one piece.
        __builtin_memset(slabs.a, 0, kSide * sizeof slabs.a[0]);
        for (int k = 0; k < depth; k += kC0) {
            widen_unit<kType>(&slabs.a[0][k], a + (first_k + k) / kC0 * kUnitBytes);
        }
        return;
    }
    for (int row = 0; row < rows; row += kSide) {
        for (int k = 0; k < depth; k += kC0) {
            const int64_t fractal =
                (first_row + row) / kSide * shape.a_fractals_per_row + (first_k + k) / kC0;
            for (int i = 0; i < kSide; ++i) {
                widen_unit<kType>(&slabs.a[row + i][k],
                                  a + fractal * kFractalBytes + i * kUnitBytes);
            }
        }
    }
}

using EightShorts = uint16_t __attribute__((vector_size(16)));

/// Within each eight lanes, takes four from each vector in turn, starting at kFirst.
template <int kFirst, int... kLane>
SUNFLECK_INLINE inline U16 interleave_in_eights(U16 a, U16 b,
                                                std::integer_sequence<int, kLane...> /*lanes*/) {
    return __builtin_shufflevector(
        a, b, (kFirst + kLane / 8 * 8 + kLane % 8 / 2 + kLane % 2 * 2 * kLanes)...);
}

/// Eight elements of a row. A vector of twice that also takes those of the row eight further down.
template <class Vector>
SUNFLECK_INLINE inline Vector load_for_squares(const std::byte* from) {
    if constexpr (sizeof(Vector) == 2 * sizeof(EightShorts)) {
        return __builtin_shufflevector(simd::load<EightShorts>(from),
                                       simd::load<EightShorts>(from + 8 * kUnitBytes), 0, 1, 2, 3,
                                       4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    } else {
        return simd::load<Vector>(from);
    }
}

// For vectors of 16 or 32 bytes: squares of 8 x 8, each transposed by three perfect shuffles.
[[maybe_unused]] void transpose_in_squares(std::byte* to, const std::byte* from) {
    constexpr std::make_integer_sequence<int, 2 * kLanes> kEveryLane;
    for (int row = 0; row < kSide; row += 2 * kLanes) {
        for (int column = 0; column < kSide; column += 8) {
            U16 lines[8];
            SUNFLECK_UNROLL
            for (int i = 0; i < 8; ++i) {
                lines[i] = load_for_squares<U16>(from + (row + i) * kUnitBytes + column * 2);
            }
            SUNFLECK_UNROLL
            for (int round = 0; round < 3; ++round) {
                U16 mixed[8];
                SUNFLECK_UNROLL
                for (int i = 0; i < 4; ++i) {
                    mixed[2 * i] = interleave_in_eights<0>(lines[i], lines[i + 4], kEveryLane);
                    mixed[2 * i + 1] = interleave_in_eights<4>(lines[i], lines[i + 4], kEveryLane);
                }
                SUNFLECK_UNROLL
                for (int i = 0; i < 8; ++i) {
                    lines[i] = mixed[i];
                }
            }
            SUNFLECK_UNROLL
            for (int i = 0; i < 8; ++i) {
                simd::store(to + (column + i) * kUnitBytes + row * 2, lines[i]);
            }
        }
    }
}

template <int kFirst, int... kLane>
SUNFLECK_INLINE inline U16 interleave_shorts(U16 a, U16 b,
                                             std::integer_sequence<int, kLane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (kFirst + kLane / 2 + kLane % 2 * 2 * kLanes)...);
}

// Where the whole fractal fits in eight vectors, four perfect shuffles of them transpose it.
void transpose_fractal(std::byte* to, const std::byte* from) {
    constexpr size_t kVectors = 8;
    if constexpr (kVectors * simd::kVectorBytes != kFractalBytes) {
        transpose_in_squares(to, from);
    } else {
        constexpr std::make_integer_sequence<int, 2 * kLanes> kEveryLane;
        U16 parts[kVectors];
        SUNFLECK_UNROLL
        for (size_t i = 0; i < kVectors; ++i) {
            parts[i] = simd::load<U16>(from + i * simd::kVectorBytes);
        }
        SUNFLECK_UNROLL
        for (int round = 0; round < 4; ++round) {
            U16 mixed[kVectors];
            SUNFLECK_UNROLL
            for (size_t i = 0; i < kVectors / 2; ++i) {
                mixed[2 * i] = interleave_shorts<0>(parts[i], parts[i + 4], kEveryLane);
                mixed[2 * i + 1] = interleave_shorts<kLanes>(parts[i], parts[i + 4], kEveryLane);
            }
            SUNFLECK_UNROLL
            for (size_t i = 0; i < kVectors; ++i) {
                parts[i] = mixed[i];
            }
        }
        SUNFLECK_UNROLL
        for (size_t i = 0; i < kVectors; ++i) {
            simd::store(to + i * simd::kVectorBytes, parts[i]);
        }
    }
}

// Both pitches are usually powers of two, so a row at a time would evict each line before it was
// full.
int64_t scatter_bands(const CopyRows& rows, std::byte* to, const std::byte* from) {
    constexpr int64_t kBand = 4;
    constexpr int64_t kPrefetchRows = 4 * kBand;  // The processor does not foresee such strides.
    const CopyRows copy = rows;
    const int64_t units = copy.bytes / kUnitBytes;
    int64_t row = 0;
    for (; row + kBand <= copy.rows; row += kBand) {
        const int64_t ahead =
            row + kPrefetchRows + kBand <= copy.rows ? kPrefetchRows * copy.from_pitch : 0;
        for (int64_t unit = 0; unit < units; ++unit) {
            const std::byte* source = from + row * copy.from_pitch + unit * kUnitBytes;
            std::byte* target = to + row * copy.to_pitch + unit * copy.unit_pitch;
            // Two units make a line of the host's cache, so each asks for half the band's.
            __builtin_prefetch(source + ahead + unit % 2 * 2 * copy.from_pitch, 0, 2);
            __builtin_prefetch(source + ahead + (unit % 2 * 2 + 1) * copy.from_pitch, 0, 2);
            SUNFLECK_UNROLL
            for (int64_t i = 0; i < kBand; ++i) {
                using Unit =
                    uint8_t __attribute__((vector_size(kUnitBytes), aligned(1), may_alias));
                *reinterpret_cast<Unit*>(target + i * copy.to_pitch) =
                    *reinterpret_cast<const Unit*>(source + i * copy.from_pitch);
            }
        }
    }
    return row;
}

/// One column of a fractal of kept values becomes 64 values: of each pair, the first goes to place
/// x of its four and the second to place y + 1.
void expand_sparse(float* to, const std::byte* values, const std::byte* indices) {
    __builtin_memset(to, 0, 2 * kUnitBytes * sizeof(float));
    for (int i = 0; i < kUnitBytes; ++i) {
        const int place = (static_cast<int>(indices[i / 4]) >> i % 4 * 2 & 3) + i % 2;
        to[i / 2 * 4 + place % 4] += static_cast<float>(static_cast<int8_t>(values[i]));
    }
}

template <Type kType>
void widen_b(Slabs& slabs, const Multiply& shape, const CubeOperands& operands, int first_strip,
             int strips, int first_k, int depth) {
    const int per_unit = static_cast<int>(c0_of(kType)) * (shape.sparse ? 2 : 1);
    const int64_t across = (shape.n + kSide - 1) / kSide;
    alignas(64) float columns[kSide][kSlabDepth];
    for (int strip = 0; strip < strips; ++strip) {
        for (int k = 0; k < depth; k += per_unit) {
            const int64_t fractal = (first_k + k) / per_unit * across + first_strip + strip;
            for (int j = 0; j < kSide; ++j) {
                const int64_t at = fractal * kFractalBytes + j * kUnitBytes;
                if (kType == Type::kI8 && shape.sparse) {
                    expand_sparse(&columns[j][k], operands.b + at,
                                  operands.index + at / kBytesPerIndexByte);
                } else {
                    widen_unit<kType>(&columns[j][k], operands.b + at);
                }
            }
        }
        for (int k = 0; k < depth; k += kLanes) {
            for (int j = 0; j < kSide; j += kLanes) {
                U32 square[kLanes];
                SUNFLECK_UNROLL
                for (int i = 0; i < kLanes; ++i) {
                    square[i] = simd::load(&columns[j + i][k]);
                }
                simd::transpose_square(square);
                SUNFLECK_UNROLL
                for (int i = 0; i < kLanes; ++i) {
                    simd::store(&slabs.b[k + i][strip * kSide + j], square[i]);
                }
            }
        }
    }
}

/// Elements of 16 bits are transposed first, while they take half the room.
template <Type kType>
void widen_short_b(Slabs& slabs, const Multiply& shape, const CubeOperands& operands,
                   int first_strip, int strips, int first_k, int depth) {
    const int64_t across = (shape.n + kSide - 1) / kSide;
    alignas(64) std::byte rows[kFractalBytes];
    for (int k = 0; k < depth; k += kSide) {
        for (int strip = 0; strip < strips; ++strip) {
            const int64_t fractal = (first_k + k) / kSide * across + first_strip + strip;
            transpose_fractal(rows, operands.b + fractal * kFractalBytes);
            SUNFLECK_UNROLL
            for (int i = 0; i < kSide; ++i) {
                widen_unit<kType>(&slabs.b[k + i][strip * kSide], rows + i * kUnitBytes);
            }
        }
    }
}

/// One register block's place in L0C, and what its sums start from.
struct Target {
    std::byte* c;
    int64_t strip_pitch;
    const std::byte* start;  ///< null for zeros
    int64_t start_row_pitch;
    int64_t start_strip_pitch;
    bool integers;
};

SUNFLECK_INLINE inline U32 add_saturating(U32 a, U32 b) {
    const U32 sum = a + b;
    const auto overflowed = U32(I32((a ^ sum) & (b ^ sum)) >> 31);
    return (sum & ~overflowed) | (((a >> 31) + 0x7fffffffU) & overflowed);
}

template <int kRows, int kVectors>
void multiply_block(const float* a, const float* b, int depth, const Target& target, int row) {
    const auto offset = [row](int i, int v, int64_t row_pitch, int64_t strip_pitch) {
        return (row + i) * row_pitch + v / kVectorsPerStrip * strip_pitch +
               v % kVectorsPerStrip * simd::kVectorBytes;
    };
    const Target to = target;
    const auto start = [&](int i, int v) {
        return to.start == nullptr
                   ? U32{}
                   : simd::load(to.start + offset(i, v, to.start_row_pitch, to.start_strip_pitch));
    };
    F32 sums[kRows][kVectors];
    SUNFLECK_UNROLL
    for (int i = 0; i < kRows; ++i) {
        SUNFLECK_UNROLL
        for (int v = 0; v < kVectors; ++v) {
            sums[i][v] = to.integers ? F32{} : F32(start(i, v));
        }
    }
    SUNFLECK_UNROLL
    for (int i = kRows; i < 2 * kRows; ++i) {  // the next block's
        SUNFLECK_UNROLL
        for (int v = 0; v < kVectors; v += kVectorsPerStrip) {
            __builtin_prefetch(to.c + offset(i, v, kSumRowBytes, to.strip_pitch), 1);
        }
    }
    a += row * kSlabDepth;
    for (int k = 0; k < depth; ++k) {
        SUNFLECK_UNROLL
        for (int i = 0; i < kRows; ++i) {
            const U32 factor = simd::splat(simd::load<uint32_t>(a + i * kSlabDepth + k));
            SUNFLECK_UNROLL
            for (int v = 0; v < kVectors; ++v) {
                sums[i][v] = simd::FloatFma::add_product(
                    sums[i][v], factor, simd::load(b + k * kPanelColumns + v * kLanes));
            }
        }
    }
    SUNFLECK_UNROLL
    for (int i = 0; i < kRows; ++i) {
        SUNFLECK_UNROLL
        for (int v = 0; v < kVectors; ++v) {
            simd::store(to.c + offset(i, v, kSumRowBytes, to.strip_pitch),
                        to.integers ? add_saturating(start(i, v),
                                                     U32(__builtin_convertvector(sums[i][v], I32)))
                                    : U32(sums[i][v]));
        }
    }
}

void multiply_panel(const Slabs& slabs, int rows, int strips, int depth, Target target) {
    constexpr int kWide = kBlockStrips * kVectorsPerStrip;
    if (strips == kBlockStrips) {
        int row = 0;
        for (; rows - row > 8 || rows - row == 6; row += 6) {
            multiply_block<6, kWide>(slabs.a[0], slabs.b[0], depth, target, row);
        }
        for (; row < rows; row += 4) {
            multiply_block<4, kWide>(slabs.a[0], slabs.b[0], depth, target, row);
        }
    } else if constexpr (kBlockStrips > 1) {
        for (int strip = 0; strip < strips; ++strip) {
            for (int row = 0; row < rows; row += 8) {
                multiply_block<8, kVectorsPerStrip>(slabs.a[0], &slabs.b[0][strip * kSide], depth,
                                                    target, row);
            }
            target.c += target.strip_pitch;
            target.start += target.start == nullptr ? 0 : target.start_strip_pitch;
        }
    }
}

struct Wideners {
    decltype(&widen_a<Type::kF32>) a;
    decltype(&widen_b<Type::kF32>) b;
};
template <Type kType>
constexpr Wideners kWideners{&widen_a<kType>, &widen_b<kType>};
template <Type kType>
constexpr Wideners kShortWideners{&widen_a<kType>, &widen_short_b<kType>};

void multiply(const Multiply& shape, const CubeOperands& operands) {
    const Wideners widen = shape.type == Type::kF16    ? kShortWideners<Type::kF16>
                           : shape.type == Type::kBf16 ? kShortWideners<Type::kBf16>
                           : shape.type == Type::kF32  ? kWideners<Type::kF32>
                           : shape.type == Type::kI8   ? kWideners<Type::kI8>
                                                       : kWideners<Type::kI4>;
    const int all_rows = static_cast<int>(shape.m + kSide - 1) / kSide * kSide;
    const int all_strips = static_cast<int>(shape.n + kSide - 1) / kSide;
    const int64_t strip_pitch = all_rows * kSumRowBytes;
    Slabs slabs;
    for (int k = 0; k < shape.k; k += kSlabDepth) {
        const int depth = simd::min(kSlabDepth, static_cast<int>(shape.k) - k);
        for (int row = 0; row < all_rows; row += kSlabRows) {
            const int rows = simd::min(kSlabRows, all_rows - row);
            widen.a(slabs, shape, operands.a, row, rows, k, depth);
            for (int strip = 0; strip < all_strips; strip += kBlockStrips) {
                const int strips = simd::min(kBlockStrips, all_strips - strip);
                widen.b(slabs, shape, operands, strip, strips, k, depth);
                std::byte* c = operands.c + strip * strip_pitch + row * kSumRowBytes;
                Target target{c,           strip_pitch,
                              c,           kSumRowBytes,
                              strip_pitch, shape.type == Type::kI8 || shape.type == Type::kI4};
                if (k == 0 && shape.start != Multiply::Start::kOld) {
                    target.start = shape.start == Multiply::Start::kBias
                                       ? operands.bias + strip * kSumRowBytes
                                       : nullptr;
                    target.start_row_pitch = 0;
                    target.start_strip_pitch = kSumRowBytes;
                }
                multiply_panel(slabs, rows, strips, depth, target);
            }
        }
    }
}

}  // namespace

const CubeKernels& cube_kernels() {
    static constexpr CubeKernels kKernels{&multiply, &transpose_fractal, &scatter_bands};
    return kKernels;
}

}  // namespace sunfleck::ascend::SUNFLECK_ISA
