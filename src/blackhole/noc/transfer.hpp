// What passes between the tiles and the network.
#pragma once

#include <cstddef>
#include <vector>

#include "blackhole/chip/costs.hpp"
#include "blackhole/chip/topology.hpp"
#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {

/// A rectangle of a card's cores, by column and row, corners included.
struct CoreRange {
    uint8_t first_column = 0, first_row = 0, last_column = 0, last_row = 0;

    unsigned size() const { return (last_column - first_column + 1) * (last_row - first_row + 1); }
    bool holds(unsigned column, unsigned row) const {
        return column >= first_column && column <= last_column && row >= first_row &&
               row <= last_row;
    }
    bool operator==(const CoreRange&) const = default;
};

/// One packet that a tile has issued, with its addresses checked and in the card's form.
struct Request {
    enum class Kind : uint8_t {
        kRead,
        kWrite,
        kWriteWord,
        kAdd,
        kOldValue,  ///< The reply to an addition that asked for it.
        kPoll,      ///< No packet: `word` has the device::PollSteps of its sender.
    };

    /// How it gets to another card: see device::kRelayed.
    enum class Crossing : uint8_t { kNone, kThereAndBack, kRelayed };
    /// A `tensor` for bytes that have strayed outside theirs.
    static constexpr uint32_t kAnyTensor = 0;

    Cycles time = 0;
    /// The sender's end. For an addition, where the old value goes, or 0 if it is not wanted.
    uint32_t local = 0;
    uint32_t remote = 0;
    uint32_t bytes = 0;
    uint32_t word = 0;    ///< What a packet of one word carries.
    uint32_t tensor = 0;  ///< For DRAM: the address of the tensor that `remote` is in.
    uint32_t serial = 0;  ///< Counts the requests of the sender's CPU.
    CoreRange rectangle;  ///< In place of `target`, for a multicast.
    TileId sender = 0;
    TileId target = 0;
    TileKind target_kind = TileKind::kTensix;
    bool is_multicast = false;
    /// Its bytes have been moved already, and it has only to be timed.
    bool is_taped = false;
    Kind kind = Kind::kRead;
    uint8_t cpu = 0;    ///< The one that gets the answer.
    uint8_t flags = 0;  ///< device::TransferFlag
    uint8_t tag = 0;

    Crossing crossing = Crossing::kNone;
    /// Not 0 only where a what-if times a packet for DRAM as if another bank had its bytes.
    int8_t holder_offset = 0;

    /// The tile whose memory `remote` is in. For all that concerns time, that is `target`.
    TileId holder() const { return static_cast<TileId>(target + holder_offset); }
    unsigned noc() const { return flags & device::kOnNoc1; }
    /// Two packets to one tile keep their order only if this agrees: the NoC, the virtual channel,
    /// and whether they take a multicast's tree.
    unsigned lane() const {
        constexpr unsigned kUsualChannels[] = {1, 4};
        const unsigned named = flags / device::kFirstChannel;
        return (named != 0 ? named - 1 : kUsualChannels[is_multicast ? 1 : 0]) << 2 |
               (is_multicast ? 2 : 0) | noc();
    }
    bool is_for_dram() const { return target_kind == TileKind::kDram; }
    /// Whether it is the barrier of atomics that waits for it.
    bool is_atomic() const { return kind == Kind::kAdd || kind == Kind::kPoll; }

    /// Calls `visit(tile)` for each tile that it goes to. `card` is the sender's.
    template <class Visit>
    void for_each_target(const CardMap& card, Visit visit) const {
        if (!is_multicast) {
            return visit(target);
        }
        for (unsigned row = rectangle.first_row; row <= rectangle.last_row; ++row) {
            for (unsigned column = rectangle.first_column; column <= rectangle.last_column;
                 ++column) {
                const TileId core = card.tile(TileKind::kTensix, row * card.grid.columns + column);
                if (core != sender || (flags & device::kLoopback) != 0) {
                    visit(core);
                }
            }
        }
    }
};

/// Something that the network does to a tile.
struct Delivery {
    enum class Kind : uint8_t {
        // Another tile's packet lands at `time`.
        kWriteData,
        kWriteWord,
        kAdd,
        // The answer to a request of this tile's lands at `time`.
        kReadData,
        kOldValue,
        // These are taken in at once: they tell when a transfer will be over.
        kWriteSent,
        kAddSent,
    };

    /// Of landing; for the last two kinds, of the acknowledgement.
    Cycles time = 0;
    /// The bytes to land; for kWriteSent, where in DRAM to copy to, or null.
    std::byte* data = nullptr;
    /// In this tile: where it lands, or where a write was sent from.
    uint32_t address = 0;
    uint32_t bytes = 0;
    uint32_t word = 0;
    /// For kAdd: where in the sender the old value goes, or 0.
    uint32_t old_value_address = 0;
    /// For the last two kinds: how long before `time` the packet had left this tile.
    uint32_t cycles_in_flight = 0;
    TileId sender = 0;
    Kind kind = Kind::kReadData;
    uint8_t cpu = 0;  ///< The one that made the request.
    uint8_t flags = 0;
    uint8_t tag = 0;

    bool is_answer() const { return kind >= Kind::kReadData; }
    bool lands() const { return kind < Kind::kWriteSent; }
    /// When the tile first has something to do with it.
    Cycles due() const { return time - cycles_in_flight; }
};

/// What a write or an addition does at its target. `data` is a write's, and must last until then.
[[gnu::always_inline]] inline Delivery landing_of(const Request& request, Cycles time,
                                                  std::byte* data) {
    const bool adds = request.kind == Request::Kind::kAdd;
    return {.time = time,
            .data = data,
            .address = request.remote,
            .bytes = request.bytes,
            .word = request.word,
            .old_value_address = adds ? request.local : 0,
            .sender = request.sender,
            .kind = request.kind == Request::Kind::kWrite ? Delivery::Kind::kWriteData
                    : adds                                ? Delivery::Kind::kAdd
                                                          : Delivery::Kind::kWriteWord,
            .cpu = request.cpu,
            .flags = request.flags};
}

/// What a read, or an addition that asked for the old value, brings back. It has no data yet.
[[gnu::always_inline]] inline Delivery answer_of(const Request& request, Cycles time) {
    const bool is_read = request.kind == Request::Kind::kRead;
    return {.time = time,
            .address = is_read ? request.local : request.remote,
            .bytes = request.bytes,
            .word = request.word,
            .kind = is_read ? Delivery::Kind::kReadData : Delivery::Kind::kOldValue,
            .cpu = request.cpu,
            .flags = request.flags,
            .tag = request.tag};
}

/// What tells its sender when it is over. `dram` is where that still has to copy it to, or null.
[[gnu::always_inline]] inline Delivery departure_of(const Request& request, Cycles left,
                                                    Cycles acknowledged, std::byte* dram) {
    return {.time = acknowledged,
            .data = dram,
            .address = request.local,
            .bytes = request.bytes,
            .cycles_in_flight = static_cast<uint32_t>(acknowledged - left),
            .kind = request.is_atomic() ? Delivery::Kind::kAddSent : Delivery::Kind::kWriteSent,
            .cpu = request.cpu,
            .flags = request.flags};
}

/// Hears when packets from tapes are over, in place of their tile.
class TapedPackets {
public:
    virtual ~TapedPackets() = default;
    /// `over` is when a read lands, or a write is acknowledged. It may give the network more.
    virtual void sent(const Request& request, Cycles left, Cycles over) = 0;

    /// From this time on someone may yet issue packets, so later ones have to wait.
    Cycles stop_at = kNever;
};

/// What one worker's tiles leave behind in a round.
struct alignas(64) Outbox {
    std::vector<Request> requests;
    std::vector<TileId> tiles_with_output;
    Cycles round_end = 0;  ///< Of the latest round in which the worker took part.
};

/// Whether each tile of a system is in some set.
using TileSet = std::vector<bool>;

}  // namespace sunfleck::blackhole
