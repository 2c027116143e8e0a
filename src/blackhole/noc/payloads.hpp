#pragma once

#include <cstring>
#include <deque>
#include <memory>

#include "base/assert.hpp"
#include "blackhole/chip/costs.hpp"

namespace sunfleck::blackhole {

/// Holds the bytes of packets between their departure and their arrival.
class Payloads {
public:
    /// A copy that stays until a round has ended after `needed_until`. At most one packet.
    std::byte* keep(const std::byte* bytes, size_t size, Cycles needed_until, Cycles round_end) {
        SUNFLECK_DEBUG_ASSERT_THAT(size, <=, kChunkBytes);
        if (chunks_.empty() || used_ + size > kChunkBytes) {
            if (!chunks_.empty() && chunks_.front().needed_until < round_end) {
                chunks_.push_back(std::move(chunks_.front()));
                chunks_.pop_front();
            } else {
                chunks_.push_back({std::make_unique<Storage>()});
            }
            used_ = 0;
        }
        Chunk& chunk = chunks_.back();
        chunk.needed_until = std::max({chunk.needed_until, needed_until, round_end});
        std::byte* copy = chunk.storage->bytes + used_;
        std::memcpy(copy, bytes, size);
        used_ += (size + 63) / 64 * 64;
        return copy;
    }

private:
    static constexpr size_t kChunkBytes = 64 << 10;

    struct alignas(64) Storage {
        std::byte bytes[kChunkBytes];
    };
    struct Chunk {
        std::unique_ptr<Storage> storage;
        Cycles needed_until = 0;
    };

    std::deque<Chunk> chunks_;
    size_t used_ = 0;
};

}  // namespace sunfleck::blackhole
