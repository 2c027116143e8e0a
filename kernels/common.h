// What all the workloads' kernels use. Sizes and positions count tiles.
#pragma once

#include "komorebi/device/km_worker.hpp"
#if defined(COMPILE_FOR_TRISC)
#include "api/compute/tile_move_copy.h"
#endif

constexpr uint32_t smaller(uint32_t a, uint32_t b) { return a < b ? a : b; }

/// How many of the `wanted` from `first` on lie below `end`.
constexpr uint32_t clipped(uint32_t first, uint32_t wanted, uint32_t end) {
    return first < end ? smaller(wanted, end - first) : 0;
}

/// Reads a struct of words from the program's arguments, from word `first` on.
template <class Words, class Role>
Words arguments_as(Role& role, uint32_t first = 0) {
    struct {
        uint32_t at[sizeof(Words) / sizeof(uint32_t)];
    } words;
    for (uint32_t& word : words.at) {
        word = role.arg(first++);
    }
    return __builtin_bit_cast(Words, words);
}

/// This core's share of `items`.
template <class Role>
km::Partition share_of(Role& role, const km_command_t& command, uint32_t items) {
    return km::partition(items, role.me() - km::first(command), km::count(command));
}

#if defined(COMPILE_FOR_TRISC)

/// Runs `work` on a fresh Dst, and packs Dst tile 0 into the next reserved page of `out`.
template <class Work>
ALWI void compute_tile(uint32_t out, Work work) {
    tile_regs_acquire();
    work();
    tile_regs_commit();
    tile_regs_wait();
    pack_reconfig_data_format(out);
    pack_tile(0, out);
    tile_regs_release();
}

/// The same for a page that it reserves and pushes.
template <class Work>
ALWI void push_tile(uint32_t out, Work work) {
    cb_reserve_back(out, 1);
    compute_tile(out, work);
    cb_push_back(out, 1);
}

/// copy_tile, with its format and its init.
ALWI void load_tile(uint32_t in, uint32_t tile, uint32_t dst) {
    reconfig_data_format_srca(in);
    copy_init(in);
    copy_tile(in, tile, dst);
}

#else

/// A rectangle of a matrix that is `pitch` tiles wide.
struct Tiles {
    uint32_t first;
    uint32_t rows;
    uint32_t columns;
    uint32_t pitch;
};

/// Starts reading the tiles into L1, where their rows lie `l1_pitch` pages apart.
template <class Tensor>
void start_reading(const Tensor& tensor, Tiles tiles, uint32_t l1, uint32_t l1_pitch) {
    const uint32_t bytes = tensor.get_aligned_page_size();
    for (uint32_t row = 0; row < tiles.rows; ++row) {
        for (uint32_t column = 0; column < tiles.columns; ++column) {
            noc_async_read_page(tiles.first + row * tiles.pitch + column, tensor,
                                l1 + (row * l1_pitch + column) * bytes);
        }
    }
}

/// Reads the tiles into an item of `pages` pages of a buffer. False after a give-up.
template <class Tensor>
bool read_item(km::Reader& reader, const Tensor& tensor, Tiles tiles, uint32_t cb, uint32_t pages) {
    if (!reader.reserve(cb, pages)) {
        return false;
    }
    start_reading(tensor, tiles, get_write_ptr(cb), tiles.columns);
    noc_async_read_barrier();
    cb_push_back(cb, pages);
    return true;
}

/// Writes the tiles, which compute pushes one at a time. False after a give-up.
template <class Tensor>
bool write_tiles(km::Writer& writer, const Tensor& tensor, Tiles tiles, uint32_t cb) {
    for (uint32_t row = 0; row < tiles.rows; ++row) {
        for (uint32_t column = 0; column < tiles.columns; ++column) {
            if (!writer.wait_front(cb, 1)) {
                return false;
            }
            noc_async_write_page(tiles.first + row * tiles.pitch + column, tensor,
                                 get_read_ptr(cb));
            noc_async_writes_flushed();
            cb_pop_front(cb, 1);
        }
    }
    return true;
}

#endif
