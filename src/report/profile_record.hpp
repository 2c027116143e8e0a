// What a profile holds of one run, on either machine, and the file that it goes to.
//
// The file has a line of JSON for each run; python/sunfleck/_profile/model.py reads it. A line
// that ends before "causes" is a run whose details no longer fitted. Times are cycles.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "report/critical_path.hpp"
#include "report/source_location.hpp"

namespace sunfleck::profile {

inline constexpr int kFormatVersion = 2;

struct Options {
    /// From SUNFLECK_PROFILE and its companions; nothing if that is not set. Throws
    /// std::invalid_argument for a bad number, or a file that cannot be written.
    static std::optional<Options> from_environment();

    /// The share of `events` of one of `cores` cores. The first gets more than the others, because
    /// it works even when a command is for few of them.
    size_t events_for(bool first, size_t cores) const;

    std::string path;
    /// The most spans and transfers in a run's timeline. Totals do not depend on it.
    size_t events = 0;
    /// Where the timeline begins.
    double from_microseconds = 0;
};

/// What a transfer does. Files hold its number, so a new way goes last.
enum Way : uint8_t { kReadBank, kReadCore, kWriteBank, kWriteCore, kSignalCore, kMulticast, kWays };
/// In a trace, each is followed by the number of the transfer's other end.
inline constexpr std::array kWayNames{"read from DRAM bank", "read from core",
                                      "write to DRAM bank",  "write to core",
                                      "signal to core",      "multicast as far as core"};
static_assert(kWayNames.size() == kWays);

/// One way to spend time.
struct Cause {
    /// "busy", "zone", "idle", "transfer" (a wait for its own), "buffer" or "wait".
    const char* kind = "";
    std::string text;
    /// The track or the NoC that it waits for, if that is known.
    std::string peer;
    report::SourceLocation location;
};

/// A CPU or a pipe.
struct Track {
    struct Total {
        uint32_t cause = 0;
        uint64_t cycles = 0;
    };
    struct Span {
        uint32_t total = 0;  ///< An index into `totals`.
        uint64_t start = 0;
        uint64_t end = 0;
    };

    /// Adds a span to `totals[total]`. It joins the timeline if it ends after `from` and the core
    /// has `room` left.
    void add(uint32_t total, uint64_t start, uint64_t end, uint64_t from, size_t& room) {
        totals[total].cycles += end - start;
        if (end <= from) {
            return;
        }
        if (room == 0) {
            ++left_out;
            cut = cut.value_or(start);
            return;
        }
        --room;
        spans.push_back({total, start, end});
    }

    unsigned core = 0;
    std::string name;
    /// The kind of the time that no span covers.
    const char* rest = "busy";
    std::vector<Total> totals;
    std::vector<Span> spans;
    uint64_t left_out = 0;
    /// The start of the first span that was left out for lack of room.
    std::optional<uint64_t> cut;
};

struct Noc {
    /// For how long it had anything in flight.
    uint64_t active = 0;
    uint64_t bytes = 0;
    /// x, y, way (along the row, along the column, into the tile), busy cycles.
    std::vector<std::array<uint64_t, 4>> links;
    /// x, y, bytes, busy cycles.
    std::vector<std::array<uint64_t, 4>> banks;
};

/// The load on Blackhole's banks and links, judged in short windows of time.
struct Windows {
    /// The fullest bank, the mean bank, and the fullest link of each NoC.
    static constexpr size_t kSeries = 4;

    /// For each `step` of the run, the busy cycles of each series.
    uint64_t step = 0;
    std::vector<std::array<uint64_t, kSeries>> busy;
    uint64_t some_bank_full = 0;
    /// The busy cycles of all banks together in that time.
    uint64_t banks_busy_meanwhile = 0;
    /// For how long each was full.
    std::vector<uint64_t> banks_full;
    /// By NoC.
    std::array<uint64_t, 2> some_link_full{};
    /// NoC, x, y, way, and for how long it was full.
    std::vector<std::array<uint64_t, 5>> links_full;
};

struct Record {
    const char* machine = "";
    std::string name;
    double cycles_per_microsecond = 0;
    uint64_t end = 0;
    /// Some kernel had neither returned nor come to rest.
    bool cut_short = false;
    std::vector<Cause> causes;
    std::vector<Track> tracks;
    /// The track that issued it, its Way, the other end, bytes, start, end.
    std::vector<std::array<uint64_t, 6>> transfers;
    uint64_t transfers_left_out = 0;
    std::vector<Noc> nocs;
    /// Each core's router.
    std::vector<std::array<uint64_t, 2>> places;

    /// If the run had threads: tracks whose core is this or above are of the X280 clusters, from 0.
    std::optional<unsigned> first_cluster;
    /// What left this card: the card that it went to, the link, bytes, busy cycles.
    std::vector<std::array<uint64_t, 4>> ethernet;

    // For the roofline. The peaks are for each cycle.
    uint64_t operations = 0;
    uint64_t memory_bytes = 0;
    double peak_operations = 0;
    double peak_bytes = 0;

    /// The line of the host's program that asked for the run, if that is known.
    report::SourceLocation caller;
    /// How many cores the card has.
    uint64_t card_cores = 0;
    /// A share's cause is an index into its track's `totals`.
    std::vector<PathShare> path;
    std::optional<Windows> windows;
    /// On the Atlas A2: what was read from HBM, and for how long any core was reading GM.
    uint64_t hbm_read_bytes = 0;
    uint64_t reading = 0;
};

/// Several processes may append at once. As the file nears its limit it takes no more timelines,
/// and then only names and times. A failure is printed, since the run itself has succeeded.
void append(const Options& options, Record record);

}  // namespace sunfleck::profile
