// C = A x B + addend, on a rectangle of cores.
//
// Each core owns one block of C. In each step along the inner dimension, a block of A is broadcast
// along each row of cores by the readers, and a block of B down each column by the writers. Two
// blocks of each fit in L1, so the next arrives while this one is multiplied. The sums stay in L1
// as float32. One command covers one block for each core; a larger C takes several commands.
//
// Command words: a0 to a3 are the addresses of A, B, the addend (or 0) and C; a4 and a5 are the
// first row and column of C that the command covers.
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
          steps((inner + block_inner - 1) / block_inner) {}

    uint32_t inner_of(uint32_t step) const {
        return clipped(step * block_inner, block_inner, inner);
    }

    uint32_t first_row;
    uint32_t first_column;
    uint32_t my_rows;
    uint32_t my_columns;
    uint32_t steps;
};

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
