#include "ascend/timing/memory_system.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

// Neither is a property of the hardware: they trade the model's resolution for its speed.
constexpr size_t kBurstLines = 16;
constexpr int64_t kGenerations = 64;

/// The host is told to fetch the state of the line that a stream's next burst will need.
constexpr uint64_t kLinesAhead = 16;
constexpr int64_t kHugePageBytes = 2 << 20;

constexpr unsigned sectors_of(int64_t first, int64_t bytes) {
    return (2U << (first + bytes - 1) / cost::kSectorBytes) - (1U << first / cost::kSectorBytes);
}
constexpr unsigned kAllSectors = sectors_of(0, cost::kLineBytes);

/// The requests for a part of a line, of a row that starts at `row`.
///
/// Conversion to NZ takes pieces that are no larger than the row's alignment, down to a sector.
/// That comes near the rates by which CATLASS decides on padding: 80, 50, 40 and 30 GB/s for rows
/// of 512 bytes whose pitch is a multiple of 512, 128, 32 or only 2.
int64_t requests_to_nz(int64_t first, int64_t bytes, int64_t row) {
    const int shift = std::max(std::countr_zero<uint64_t>(row | cost::kLineBytes),
                               std::countr_zero<uint64_t>(cost::kSectorBytes));
    return ((first + bytes - 1) >> shift) - (first >> shift) + 1;
}

}  // namespace

struct MemorySystem::Tally {
    struct Use {
        Line* line;
        bool fills;
    };

    int64_t requests = 0;
    int64_t shared_requests = 0;  // for lines that another core is using
    int64_t hbm_requests = 0;
    int64_t opened_pages = 0;
    int64_t new_lines = 0;
    int64_t bytes = 0;
    int64_t missed_bytes = 0;
    int64_t hbm_bytes = 0;
    float arrival = 0;
    size_t use_count = 0;
    std::array<Use, kBurstLines> uses;
};

MemorySystem::MemorySystem(const Chip& chip, const GlobalMemory& memory)
    : memory_(memory),
      hbm_bytes_per_cycle_(cost::kHbmBytesPerMicrosecond / chip.megahertz),
      l2_bytes_per_cycle_(cost::kL2BytesPerMicrosecond / chip.megahertz),
      capacity_lines_(chip.l2_bytes / cost::kLineBytes),
      generation_lines_(capacity_lines_ / kGenerations) {
    for (size_t index = 0; index < memory.size(); ++index) {
        first_lines_.push_back(first_lines_.back() +
                               divide_up(memory[index].bytes, cost::kLineBytes));
    }
    const auto bytes = static_cast<int64_t>((first_lines_.back() + kLinesAhead) * sizeof(Line));
    lines_ = os::Mapping::anonymous(bytes > kHugePageBytes / 4 ? round_up(bytes, kHugePageBytes)
                                                               : bytes);
    lines_.prefer_huge_pages();
}

inline void MemorySystem::touch(Line& line, bool writes, Tally& tally) {
    if (line.generation < oldest_generation_) {
        line.sectors = line.is_dirty = 0;
        ++resident_lines_;
        ++tally.new_lines;
    } else {
        Generation& old = generations_[line.generation];
        --old.lines;
        old.dirty_lines -= line.is_dirty;
    }
    line.generation = latest_generation_;
    line.is_dirty |= writes ? 1U : 0U;
    ++generations_.back().lines;
    generations_.back().dirty_lines += line.is_dirty;
}

[[gnu::noinline]] void MemorySystem::age() {
    if (generations_.back().lines >= generation_lines_) {
        generations_.emplace_back();
        ++latest_generation_;
    }
    for (; resident_lines_ > capacity_lines_; ++oldest_generation_) {
        resident_lines_ -= generations_[oldest_generation_].lines;
        lines_to_write_back_ += generations_[oldest_generation_].dirty_lines;
    }
}

template <bool kWrites>
inline void MemorySystem::gather(const Transfer& transfer, Progress& progress, double now,
                                 Tally& tally) {
    const Access& access = transfer.access;
    const check::Footprint at = access.at;
    const size_t owner = memory_.index_of(*access.allocation);
    const std::span lines(reinterpret_cast<Line*>(lines_.data()) + first_lines_[owner],
                          first_lines_[owner + 1] - first_lines_[owner]);
    const auto moment = static_cast<float>(now);
    auto [run, done, last_miss, began] = progress;
    for (const int64_t runs = at.runs(); tally.use_count < kBurstLines && run < runs;) {
        const int64_t outer = at.outer_count == 1 ? 0 : run / at.count;
        const int64_t row =
            at.offset + (run - outer * at.count) * at.pitch + outer * at.outer_pitch;
        do {
            const auto address = static_cast<uint64_t>(row + done);
            const auto index = static_cast<int64_t>(address / cost::kLineBytes);
            const auto first = static_cast<int64_t>(address % cost::kLineBytes);
            const int64_t bytes = std::min(at.bytes - done, cost::kLineBytes - first);
            const int64_t requests = transfer.converts_to_nz && row % cost::kLineBytes != 0
                                         ? requests_to_nz(first, bytes, row)
                                         : 1;
            const unsigned sectors =
                bytes == cost::kLineBytes ? kAllSectors : sectors_of(first, bytes);
            // A read may go a little past its allocation.
            Line& line = lines[std::min<size_t>(index, lines.size() - 1)];
            __builtin_prefetch(&line + kLinesAhead);
            if (line.in_use_until > moment) {
                tally.shared_requests += requests;
            }
            bool misses = true;
            if (access.cached) {
                touch(line, kWrites, tally);
                misses = !kWrites && (line.sectors & sectors) != sectors;
                line.sectors |= misses ? kAllSectors : sectors;
            }
            if (misses) {
                tally.hbm_requests += access.cached ? 1 : requests;
                tally.hbm_bytes += access.cached
                                       ? cost::kLineBytes
                                       : round_up(first + bytes, cost::kSectorBytes) -
                                             first / cost::kSectorBytes * cost::kSectorBytes;
                tally.opened_pages += index - last_miss > 1 ? 1 : 0;
                tally.missed_bytes += bytes;
                last_miss = index;
            } else {
                tally.arrival = std::max(tally.arrival, line.filled_at);
            }
            tally.uses[tally.use_count++] = {&line, misses && access.cached};
            tally.requests += requests;
            tally.bytes += bytes;
            done += bytes;
        } while (done < at.bytes && tally.use_count < kBurstLines);
        if (done == at.bytes) {
            ++run;
            done = 0;
        }
    }
    progress = {run, done, last_miss, began < 0 ? now : began};
}

MemorySystem::Burst MemorySystem::burst(const Transfer& transfer, Progress& progress, double now) {
    SUNFLECK_DEBUG_ASSERT(transfer.access.allocation != nullptr && !is_done(transfer, progress));
    Tally tally;  // NOLINT(cppcoreguidelines-pro-type-member-init): `uses` is filled as it goes
    if (transfer.writes) {
        gather<true>(transfer, progress, now, tally);
        traffic_.written_bytes += tally.bytes;
    } else {
        gather<false>(transfer, progress, now, tally);
        traffic_.read_bytes += tally.bytes;
        traffic_.read_hit_bytes += tally.bytes - tally.missed_bytes;
    }
    if (generations_.back().lines >= generation_lines_ || resident_lines_ > capacity_lines_) {
        age();
    }
    const int64_t written_back = std::min(lines_to_write_back_, tally.new_lines) * cost::kLineBytes;
    lines_to_write_back_ -= written_back / cost::kLineBytes;
    traffic_.hbm_bytes += tally.hbm_bytes + written_back;

    const auto real = [](int64_t count) { return static_cast<double>(count); };
    const double sharing =
        1 + (cost::kSharedLineSlowdown - 1) * real(tally.shared_requests) / real(tally.requests);
    const double in_pipe =
        real(tally.requests - tally.hbm_requests) *
            (transfer.writes ? cost::kWriteRequestCycles : cost::kReadRequestCycles) +
        (real(tally.hbm_requests) + cost::kHbmPageShare * real(tally.opened_pages)) *
            cost::kHbmLatency / cost::kRequestsInFlight;
    l2_free_at_ = std::max(l2_free_at_, now) + sharing * real(tally.bytes) / l2_bytes_per_cycle_;
    double end = std::max({now + sharing * in_pipe, l2_free_at_, double{tally.arrival}});
    if (const double load = real(tally.hbm_bytes) + (1 + cost::kHbmPageShare) * real(written_back);
        load > 0) {
        hbm_free_at_ = std::max(hbm_free_at_, now) + load / hbm_bytes_per_cycle_;
        end = std::max(end, hbm_free_at_);
    }
    for (const auto& [line, fills] : std::span(tally.uses.data(), tally.use_count)) {
        line->in_use_until = static_cast<float>(end);
        line->filled_at = fills ? static_cast<float>(end) : line->filled_at;
    }
    const bool waits_for_hbm = tally.hbm_bytes > 0 || tally.arrival > static_cast<float>(now);
    const double latency = waits_for_hbm ? cost::kHbmLatency : cost::kL2Latency;
    if (transfer.converts_to_nz && is_done(transfer, progress)) {
        end = std::max(end, progress.began + latency);
    }
    return {end, latency};
}

}  // namespace sunfleck::ascend
