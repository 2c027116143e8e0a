// The time that copies to and from GM take. All cores share one L2 and one HBM.
//
// A copy is cut into requests, which a pipe sends at a fixed rate whatever their size. It has only
// so many in flight, so a miss takes that share of HBM's latency instead. A miss brings in its
// whole line. A store stays in L2 until its line has to make room. L2 starts empty and drops the
// lines that were used longest ago. A copy from ND to NZ keeps its pipe for at least a latency.
//
// Requests are timed in bursts. A burst takes the longest of: its requests' time in the pipe; its
// turn at L2, and at HBM, each serving bursts in order; and the arrival of lines that another core
// is still fetching.
#pragma once

#include <cstdint>
#include <vector>

#include "ascend/pipes/trace.hpp"
#include "base/os/mapping.hpp"

namespace sunfleck::ascend {

class MemorySystem {
public:
    /// How far a transfer has come.
    struct Progress {
        int64_t run = 0;
        int64_t byte = 0;
        int64_t last_miss = -2;  ///< a line's index; at first no line follows it
        double began = -1;
    };
    struct Burst {
        double end;      ///< when the pipe can send the next
        double latency;  ///< from then until all its data is there
    };
    struct Traffic {
        uint64_t read_bytes = 0;
        uint64_t read_hit_bytes = 0;
        uint64_t written_bytes = 0;
        uint64_t hbm_bytes = 0;  ///< fetched, written back, or moved past L2
    };

    MemorySystem(const Chip& chip, const GlobalMemory& memory);

    /// Sends the next burst at `now`. Calls come in order of time.
    Burst burst(const Transfer& transfer, Progress& progress, double now);
    static bool is_done(const Transfer& transfer, const Progress& progress) {
        return progress.run == transfer.access.at.runs();
    }
    const Traffic& traffic() const { return traffic_; }

private:
    struct Line {
        float filled_at = 0;
        float in_use_until = 0;
        uint32_t generation : 27 = 0;
        uint32_t is_dirty : 1 = 0;
        uint32_t sectors : 4 = 0;
    };
    struct Generation {
        int64_t lines = 0;
        int64_t dirty_lines = 0;
    };
    struct Tally;

    /// Adds the requests of the next burst to the tally.
    template <bool kWrites>
    void gather(const Transfer& transfer, Progress& progress, double now, Tally& tally);
    /// Marks the line as in L2 and just used. If it was not there, it has no sectors yet.
    void touch(Line& line, bool writes, Tally& tally);
    /// Starts a new generation if the latest is full, and drops the oldest while L2 is.
    void age();

    const GlobalMemory& memory_;
    const double hbm_bytes_per_cycle_;
    const double l2_bytes_per_cycle_;
    const int64_t capacity_lines_;
    const int64_t generation_lines_;

    std::vector<int64_t> first_lines_{0};  // of each allocation, which starts a line; then the end
    os::Mapping lines_;                    // All zeros is a line that L2 does not have.
    // Lines age in generations, which approximates "least recently used" at no cost for each line.
    std::vector<Generation> generations_{{}, {}};
    uint32_t latest_generation_ = 1;
    uint32_t oldest_generation_ = 1;
    int64_t resident_lines_ = 0;
    // Of the dropped generations. Each line that comes in waits for one, until none is left.
    int64_t lines_to_write_back_ = 0;

    double hbm_free_at_ = 0;
    double l2_free_at_ = 0;
    Traffic traffic_;
};

}  // namespace sunfleck::ascend
