// A ring of pages in L1 between one producer and one consumer.
#pragma once

#include "blackhole/tensix/processor.hpp"

namespace sunfleck::blackhole {

struct CircularBuffer {
    /// The producer's or the consumer's side.
    struct End {
        uint32_t page = 0;   ///< Where its pointer is.
        uint32_t count = 0;  ///< Pages pushed or popped so far, wrapping.
        /// The stamp of its next page. That is `page`, unless a kernel has set the pointer.
        uint32_t turn = 0;
        /// A kernel may set its pointer anywhere. It is then this many bytes after `page`.
        uint32_t skew = 0;
        /// Pages from `page` on that it has reserved or waited for.
        uint32_t granted = 0;
        /// Pages before `page` that a what-if's batch has not handed over yet: see Trial.
        uint32_t held = 0;
        /// A bit for each role that is parked here.
        uint32_t waiting = 0;
        Processor* cpu = nullptr;  ///< The latest to use this side.
        /// The latest to reserve or to wait.
        const Processor* holder = nullptr;
        uintptr_t site = 0;  ///< Its latest push or pop.
    };

    uint32_t filled() const { return back.count - front.count; }
    uint32_t free() const { return pages - filled(); }
    /// The card's address of the page `offset` pages after an end's pointer.
    uint32_t address_at(const End& end, uint32_t offset = 0) const {
        return address + (end.page + offset) * page_bytes + end.skew;
    }

    uint32_t address = 0;
    uint32_t page_bytes = 0;
    uint32_t pages = 0;
    /// For pack_tile without an index: tiles packed since the last push, which zeroes it.
    uint32_t packed = 0;
    math::Format format = math::Format::kBfloat16;
    math::TileShape tile;
    uint16_t tile_bytes = 0;
    bool has_modelled_format = true;
    bool is_on_tensor = false;
    /// Among its core's stamps. Each page has one, for its last push or pop.
    uint32_t first_stamp = 0;
    End back;
    End front;
};

}  // namespace sunfleck::blackhole
