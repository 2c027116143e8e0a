// Arithmetic that the card has done and the host has not.
//
// Between two calls of one core the host visits every other core, which empties its cache. So it
// notes down matmuls, and the packs that add their results up in L1, and takes a run of them in one
// go. Nobody can tell: the backlog is settled before a pop frees an operand, before a push shows a
// result, and before anything else uses Dst.
#pragma once

#include <variant>
#include <vector>

#include "math/tile.hpp"

namespace sunfleck::blackhole {

/// Tiles on their way into a source register, still in the format of their buffer.
struct Operand {
    const std::byte* first = nullptr;
    uint32_t step = 0;
    uint8_t tiles = 0;
    math::Format format{};
};

struct OwedProduct {
    Operand a;
    Operand b;
    /// The first of the block's tiles, which lie one after another.
    math::DstTile dst;
    /// A bit for each of them that does not start from zero.
    uint16_t written = 0;
    uint8_t flags = 0;  ///< device::InitFlag
};

struct OwedPack {
    math::DstTile dst;
    math::Format format{};
    math::PackOptions options;
    std::byte* page = nullptr;
};

class Backlog {
public:
    bool empty() const { return entries_.empty(); }

    /// Forgets what is owed.
    void reset(math::Precision precision) {
        entries_.clear();
        work_ = 0;
        precision_ = precision;
    }

    void add(const OwedProduct& product);
    void add(const OwedPack& pack);

    void settle() {
        if (!empty()) {
            work_off();
        }
    }

private:
    void work_off();

    std::vector<std::variant<OwedProduct, OwedPack>> entries_;
    /// Tile products and packs.
    uint32_t work_ = 0;
    math::Precision precision_;
};

}  // namespace sunfleck::blackhole
