// C = A x B + addend, on the grid of cores.
//
// Each core owns one block of C. In each step along the inner dimension, a block of A is broadcast
// along each row of cores by the readers, and a block of B down each column by the writers. Two
// blocks of each fit in L1, so the next arrives while this one is multiplied. The sums stay in L1
// as float32. One command covers one block for each core; a larger C takes several commands.
//
// If C has few rows, the grid is cut into bands of rows, which take different columns of C. If it
// has few columns too, they take slices of the inner dimension. Each slice's product goes to DRAM
// as float32, and in a further command the first slice's cores add up these parts.
//
// Command words: a0 to a3 are the addresses of A, B, the addend (or 0) and C; a4 and a5 are the
// first row and column of C that the command covers; a6 is the address of the parts.
#pragma once

#include "../common.h"
#include "komorebi/device/km_broadcast.hpp"
#include "sunfleck_device/grid_matmul.h"

using namespace sunfleck::device::grid_matmul;
static_assert(kMostSteps == km::kBroadcastBlocksMax);

/// One core's work in one command.
struct Job : Plan {
    Job(const Plan& plan, const km_command_t& command)
        : Plan(plan),
          first_row(command.a4 + core_row * block_rows),
          first_column(command.a5 + core_column * block_columns),
          my_rows(clipped(first_row, block_rows, rows)),
          my_columns(clipped(first_column, block_columns, columns)),
          slice(km::partition(inner, core_slice, slices)),
          steps((slice.len + block_inner - 1) / block_inner),
          multiplies(km::handler(command) == kMultiply),
          finishes(slices == 1 || !multiplies) {}

    /// Where a step begins along the inner dimension, and how long it is.
    uint32_t start_of(uint32_t step) const { return slice.start + step * block_inner; }
    uint32_t inner_of(uint32_t step) const {
        return clipped(step * block_inner, block_inner, slice.len);
    }
    /// The page of C at which the core's block begins. Each part has the shape of C.
    uint32_t first_page() const { return first_row * columns + first_column; }

    uint32_t first_row;
    uint32_t first_column;
    uint32_t my_rows;
    uint32_t my_columns;
    km::Partition slice;
    uint32_t steps;
    bool multiplies;  // Or else adds up the parts.
    bool finishes;    // Its result is C, with the addend in it, and not a part.
};

inline bool has_job(const Plan& plan, const km_command_t& command) {
    return plan.works && (km::handler(command) == kMultiply || plan.core_slice == 0);
}

#if !defined(COMPILE_FOR_TRISC)

/// Sends or receives every step's block. The sender calls `read(step, l1)` to fetch one.
template <class Mover, class Read>
bool share_blocks(Mover& mover, const km_command_t& command, uint32_t steps, Read read) {
    km::Broadcast line(mover, command, sizeof(Plan) / sizeof(uint32_t));
    bool ok = line.ok();
    for (uint32_t step = 0; ok && step < steps; ++step) {
        if (!line.sender()) {
            ok = line.arrive(step);
        } else if (const uint32_t l1 = line.reserve(step); l1 != 0) {
            read(step, l1);
            ok = line.cast(step);
        } else {
            ok = false;
        }
    }
    return ok && line.finish();
}

#endif
