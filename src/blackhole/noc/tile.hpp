// All that the NoC knows of what it connects.
#pragma once

#include <array>
#include <cstddef>

#include "blackhole/noc/transfer.hpp"

namespace sunfleck::blackhole {

/// A tile that runs between rounds, on the host's thread.
class Receiver {
public:
    virtual ~Receiver() = default;
    /// Called as soon as the delivery's time is known. Its data lasts only as long as the call.
    virtual void receive(const Delivery& delivery) = 0;
};

/// A tile takes packets in one of three ways. A DRAM bank is timed by Links and filled by the
/// sender's worker; one with a `receiver` is told at once; and any other is an L1Tile, which gets
/// its packets through Deliveries in its next step.
///
/// These lie in one array, so that routing stays off the cache lines of the tiles themselves.
struct Tile {
    static constexpr int8_t kNoBank = -1;

    /// What its reads and writes take their bytes from.
    std::byte* memory = nullptr;
    Receiver* receiver = nullptr;
    /// Its router on each NoC.
    std::array<Place, 2> places{};
    uint8_t card = 0;
    /// From 1. Of two requests with one time, that of the tile with the lower rank goes first.
    uint8_t rank = 0;
    int8_t bank = kNoBank;
};

}  // namespace sunfleck::blackhole
