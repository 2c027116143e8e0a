// Copies new rows of keys and of values behind those in a cache, at any row and bit for bit.
//
// The cache's tiles that get new rows are shared out. The reader puts each together in L1, from the
// rows that it had and those of one or two new tiles, and the writer stores it. The rows after the
// last become zeros, since attention multiplies them, though by a weight of 0.
//
// Command words: a0 and a1 are the addresses of the new keys and values, and a2 and a3 those of the
// cache's; a4 counts the rows that the cache had, and a5 the new ones, in numbers and not tiles; a6
// counts the columns of tiles.
#pragma once

#include "../common.h"

constexpr uint32_t kNewTiles = 0;  // Two pages, which only the reader uses.
constexpr uint32_t kOutput = 16;
constexpr uint32_t kSide = 32;

/// One tile of the cache.
struct Job {
    uint32_t source;  // The addresses of the new rows,
    uint32_t cache;   // and of where they go.
    uint32_t row;
    uint32_t column;
    uint32_t page;
};

/// Calls `work(job)` for each of this core's jobs until it returns false.
template <class Role, class Work>
bool for_each_job(Role& role, const km_command_t& command, Work work) {
    const uint32_t columns = command.a6;
    const uint32_t first = command.a4 / kSide * columns;
    const uint32_t end = (command.a4 + command.a5 + kSide - 1) / kSide * columns;
    const km::Partition share = share_of(role, command, 2 * (end - first));
    for (uint32_t job = share.start; job < share.start + share.len; ++job) {
        const bool is_key = job % 2 == 0;
        const uint32_t page = first + job / 2;
        if (!work(Job{is_key ? command.a0 : command.a1, is_key ? command.a2 : command.a3,
                      page / columns, page % columns, page})) {
            return false;
        }
    }
    return true;
}
