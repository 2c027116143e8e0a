// The host's side of cores talking to cores: broadcasts' arguments, the options of routed messages,
// and what a run leaves behind about both. Every refusal is a std::invalid_argument.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>

#include "sunfleck/layout.hpp"
#include "sunfleck/settings.hpp"

namespace sunfleck {

struct Buffer;

namespace layout {

enum class Along { kRow, kColumn };

/// The top left core, and the extent.
struct Area {
    uint32_t x0, y0, columns, rows;
};

/// Its cores in the order of rank. The first is the sender.
struct Broadcast {
    std::vector<XY> cores;
};

/// One for each column of the area, or for each row and panel. On NoC 0 the sender is the top or
/// left core, and on NoC 1 the bottom or right one.
SUNFLECK_API std::vector<Broadcast> broadcasts(XY grid, const std::vector<Panel>& grid_panels,
                                               Area area, Along along, uint32_t noc);

/// Where the first and the last receiver are, as x + (y << 16); nothing for a lone core.
SUNFLECK_API std::optional<std::pair<uint32_t, uint32_t>> broadcast_rect(const Broadcast& broadcast,
                                                                         const Nocs& nocs,
                                                                         uint32_t noc);

/// `window` blocks of `pages` pages in buffer `cb`; both 0 for a broadcast of words alone.
struct BroadcastBuffer {
    uint32_t broadcast = 0;  ///< 0 or 1.
    uint32_t cb = 0;
    uint32_t window = 0;
    uint32_t pages = 0;
};

/// The words of km::BroadcastArgs, in order.
using BroadcastWords = std::array<uint32_t, 11>;

/// For every core of `group`, by index. A row that crosses from one panel into the next is refused,
/// unless `split_panels` asks for one broadcast in each.
SUNFLECK_API std::map<uint32_t, BroadcastWords> broadcast_args(const Nocs& nocs, Group group,
                                                               Area area, Along along, uint32_t noc,
                                                               BroadcastBuffer buffer,
                                                               bool split_panels = false);

}  // namespace layout

/// The options of routed messages: see Program::dynamic.
struct SUNFLECK_API Dynamic {
    /// Whose number divides `max_live` into each rank's starting quota.
    enum class Quota { kGrid, kGroup };

    /// The handlers whose commands are runs: 1 to 4. With `parts` up to 16, of which the first 4
    /// are.
    std::vector<uint32_t> handlers{};
    uint32_t message_bytes = 64;      ///< 64, 128, 192 or 256.
    uint32_t max_live = 65536;        ///< The most messages alive at once.
    uint32_t queue_messages = 65536;  ///< In each core's DRAM queue: a power of two, from 32.
    uint32_t bins = 16;               ///< Batches that a writer fills at once: 1 to 16.
    uint32_t idle_cycles = 20000;     ///< Before an idle core says so.
    uint32_t counters = 2;            ///< The last cores of a group, 1 to 4, take no messages.
    uint32_t body_bytes = 0;          ///< A multiple of 64, up to 4,096.
    uint32_t flush_age = 500;         ///< Cycles after which a waiting bin leaves; 0 for never.
    Quota quota = follows_later_release() ? Quota::kGroup : Quota::kGrid;
    /// For each handler, the source of its `km_message`.
    std::vector<std::filesystem::path> parts{};
    /// The senders and receivers of direct sends; and offsets at which every rank has a receiver.
    std::vector<std::pair<uint32_t, uint32_t>> direct_pairs{};
    std::vector<int32_t> direct_offsets{};
    /// The first so many cores of that cluster's thread are ranks too.
    uint32_t x280_ranks = 0;
    uint32_t x280_cluster = 1;
    /// Every run is of all ranks.
    bool hold_links = false;

    /// Checks each option by itself.
    void validate() const;
    /// Checks that the options suit each other and a card. Loading does this.
    void check(uint32_t cores, uint64_t dram_bytes, uint32_t depth) const;
    /// Buffers 26, 27 and 28, which loading adds to the program's.
    std::vector<Buffer> buffers() const;
};

/// What a core's ports, broadcasts and messages hold. `where` names the wait that failed.
struct TalkState {
    struct Port {
        uint32_t count = 0;
        uint32_t want = 0;  ///< What a wait that has not ended, or has failed, was for.
    };

    struct Broadcast {
        struct GaveUp {
            std::string where;
            uint32_t broadcast, block, sequence;
        };
        uint32_t valid = 0;  ///< The latest mark: 16 bits of sequence, then a count of blocks.
        std::optional<GaveUp> gave_up;
        uint32_t blocks = 0;
        uint32_t wait_cycles = 0;  ///< Spent waiting for other cores.
        uint32_t done = 0;         ///< Broadcasts finished.
        /// On a sender, by rank from 1: the mark of the blocks that the receiver has finished with.
        std::array<uint32_t, 15> released{};
    };

    /// Counts are over the whole load.
    struct Messages {
        struct GaveUp {
            std::string where;
            uint32_t position, run, seen;
        };
        struct Counter {
            uint32_t run;     ///< The sequence number of the last run that it kept counters for.
            uint32_t serves;  ///< How many ranks.
        };
        uint32_t head = 0;  ///< Messages fetched from its queue.
        uint32_t tail = 0;  ///< Messages given a place in it.
        uint32_t sent = 0;
        uint32_t consumed = 0;
        uint32_t quota = 0;
        std::optional<GaveUp> gave_up;
        std::optional<Counter> counter;
    };

    std::array<Port, 8> ports;
    std::array<Broadcast, 2> broadcasts;
    Messages dynamic;
};

}  // namespace sunfleck
