// The time that copies to and from GM take. All cores share one L2 and one HBM.
//
// A copy goes in bursts. A burst takes the longest of: its time at the core's own port, where a
// miss is slower than a hit; its turn at L2, and at HBM if it misses, each serving bursts in order;
// and the arrival of lines that another core is still fetching. L2 starts empty and drops the lines
// that were used longest ago.
#pragma once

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
    };
    struct Traffic {
        uint64_t read_bytes = 0;
        uint64_t read_hit_bytes = 0;
        uint64_t written_bytes = 0;
    };

    MemorySystem(const Chip& chip, const GlobalMemory& memory);

    /// Sends the next burst at `now`, and returns when it is through. Calls come in order of time.
    double burst(const Transfer& transfer, Progress& progress, double now);
    static bool is_done(const Transfer& transfer, const Progress& progress) {
        return progress.run == transfer.access.at.runs();
    }
    const Traffic& traffic() const { return traffic_; }

private:
    struct Line {
        float filled_at = 0;
        float in_use_until = 0;
        uint32_t generation : 28 = 0;
        uint32_t sectors : 4 = 0;
    };
    struct Request {
        Line* line;
        bool hit;
    };

    /// Marks the sectors as in L2 and just used. Returns whether they all were there.
    bool touch(Line& line, unsigned sectors);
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
    std::vector<int64_t> generation_sizes_{0, 0};
    uint32_t oldest_generation_ = 1;
    int64_t resident_lines_ = 0;

    double hbm_free_at_ = 0;
    double l2_free_at_ = 0;
    Traffic traffic_;
};

}  // namespace sunfleck::ascend
