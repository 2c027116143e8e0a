// Two broadcasts at once: the readers' along the rows, and the writers' along the columns. Each
// core of the rectangle adds up every tile that reaches it.
// Arguments: a0 the rows' tiles, a1 the columns' tiles, a2 the sums, a3 blocks.
#pragma once

#include "komorebi/device/km_broadcast.hpp"

constexpr uint32_t kHandlerSpread = 1;

constexpr uint32_t kRowBlocks = 0;
constexpr uint32_t kColumnBlocks = 1;
constexpr uint32_t kSum = 16;

#ifndef COMPILE_FOR_TRISC

/// One mover's part in a broadcast. The sender reads its blocks from page `first` of `address` on.
inline bool spread(km::Broadcast& line, uint32_t address, uint32_t first, uint32_t blocks) {
    const auto source = TensorAccessor(TensorAccessorArgs<0>(), address);
    for (uint32_t block = 0; line.ok() && block < blocks; ++block) {
        if (!line.sender()) {
            line.arrive(block);
        } else if (const uint32_t slot = line.reserve(block); slot != 0) {
            for (uint32_t page = 0; page < line.pages(); ++page) {
                noc_async_read_page(first + block * line.pages() + page, source,
                                    slot + page * get_tile_size(kRowBlocks));
            }
            line.cast(block);
        }
    }
    return line.finish();
}

#endif
