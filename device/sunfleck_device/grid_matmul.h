// What the grid matmul's host side, src/matmul/blackhole, and its kernels, kernels/matmul, agree
// on. Sizes and positions count tiles.
#pragma once

#include <stdint.h>

namespace sunfleck::device::grid_matmul {

// The circular buffers.
constexpr uint32_t kBlocksOfA = 0;
constexpr uint32_t kBlocksOfB = 1;
constexpr uint32_t kAddend = 2;
constexpr uint32_t kPartsIn = 3;
constexpr uint32_t kOutput = 16;
constexpr uint32_t kPartsOut = 17;
constexpr uint32_t kSums = 24;

// The handlers.
constexpr uint32_t kMultiply = 0;
constexpr uint32_t kAddParts = 1;  // Follows the others if the inner dimension is cut into slices.

/// The blocks of each operand that L1 holds at once.
constexpr uint32_t kWindow = 2;
/// Each step along the inner dimension is a block of a broadcast, which can count no more.
constexpr uint32_t kMostSteps = 32767;

/// Every kernel's first arguments. A mover's broadcast follows.
struct Plan {
    uint32_t rows;
    uint32_t inner;
    uint32_t columns;
    uint32_t block_rows;
    uint32_t block_inner;
    uint32_t block_columns;
    uint32_t addend_pitch;  // 0 for a bias, whose one row of tiles serves every row of C.
    uint32_t slices;
    uint32_t core_row;  // Which of a command's blocks of C the core has,
    uint32_t core_column;
    uint32_t core_slice;  // and which slice of the inner dimension.
    uint32_t works;
};

}  // namespace sunfleck::device::grid_matmul
