// What passes between the cores and the network.
#pragma once

#include <cstddef>
#include <vector>

#include "blackhole/chip/costs.hpp"

namespace sunfleck::blackhole {

/// A rectangle of cores, by column and row, corners included.
struct CoreRange {
    uint8_t first_column = 0, first_row = 0, last_column = 0, last_row = 0;

    unsigned size() const { return (last_column - first_column + 1) * (last_row - first_row + 1); }
    bool holds(unsigned column, unsigned row) const {
        return column >= first_column && column <= last_column && row >= first_row &&
               row <= last_row;
    }
};

/// One packet that a CPU has issued, with its addresses checked and in the card's form.
struct Request {
    enum class Kind : uint8_t {
        kRead,
        kWrite,
        kWriteWord,
        kAdd,
        kOldValue  ///< The reply to an addition that asked for it.
    };
    enum class Target : uint8_t { kCore, kBank, kDispatcher, kRectangle };

    Cycles time = 0;
    uint32_t local = 0;
    uint32_t remote = 0;
    uint32_t bytes = 0;
    uint32_t value = 0;   ///< The word or the amount; for a bank, the tensor's address.
    uint32_t serial = 0;  ///< Counts the core's requests.
    CoreRange rectangle;
    uint8_t core = 0;
    uint8_t cpu = 0;
    Kind kind = Kind::kRead;
    Target target = Target::kCore;
    uint8_t index = 0;  ///< Of the core or the bank.
    uint8_t flags = 0;  ///< device::TransferFlag
    uint8_t tag = 0;    ///< A read's tag, or a word's byte enables.

    unsigned noc() const { return flags & 1U; }
};

/// Something that the network does to a core.
struct Delivery {
    enum class Kind : uint8_t {
        // These happen at `time`.
        kReadData,
        kWriteData,
        kWriteWord,
        kAdd,
        kOldValue,
        // These are taken in at once: they tell when a transfer will be over.
        kWriteSent,
        kAddSent,
    };

    /// Of landing; for the last two kinds, of the acknowledgement.
    Cycles time = 0;
    /// The bytes to land; for kWriteSent, where in DRAM to copy to, or null.
    std::byte* data = nullptr;
    uint32_t address = 0;
    uint32_t bytes = 0;  ///< For kAdd, where in the sender the old value goes, or 0.
    /// The word or the amount; for kWriteSent, how long before `time` the source was left.
    uint32_t value = 0;
    Kind kind = Kind::kReadData;
    uint8_t sender = 0;
    uint8_t cpu = 0;
    uint8_t flags = 0;
    uint8_t tag = 0;
};

/// What one worker's cores leave behind in a round.
struct alignas(64) Outbox {
    std::vector<Request> requests;
    std::vector<uint8_t> cores_with_output;
    Cycles round_end = 0;  ///< Of the latest round in which the worker took part.
};

}  // namespace sunfleck::blackhole
