#include "ascend/timing/memory_system.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

// Neither is a property of the hardware: they trade the model's resolution for its speed.
constexpr double kBurstWeight = 8192;
constexpr int64_t kGenerations = 64;

constexpr auto kMostRequests = static_cast<size_t>(kBurstWeight / cost::kSectorBytes);
/// The host is told to fetch the state of the line that a stream's next burst will need.
constexpr uint64_t kLinesAhead = 16;
constexpr int64_t kHugePageBytes = 2 << 20;

double weight_of(int64_t bytes, bool aligned) {
    const auto rounded = std::bit_ceil<uint64_t>(std::max(bytes, cost::kSectorBytes));
    return (static_cast<double>(rounded) + cost::kRequestOverheadBytes) *
           (aligned ? 1 : cost::kUnalignedWeight);
}

unsigned sectors_of(int64_t first, int64_t bytes) {
    return (2U << (first + bytes - 1) / cost::kSectorBytes) - (1U << first / cost::kSectorBytes);
}

}  // namespace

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

inline bool MemorySystem::touch(Line& line, unsigned sectors) {
    unsigned present = line.sectors;
    if (line.generation < oldest_generation_) {
        present = 0;
        ++resident_lines_;
    } else {
        --generation_sizes_[line.generation];
    }
    line.generation = generation_sizes_.size() - 1;
    line.sectors = present | sectors;
    if (++generation_sizes_.back() >= generation_lines_ || resident_lines_ > capacity_lines_)
        [[unlikely]] {
        age();
    }
    return (present & sectors) == sectors;
}

[[gnu::noinline]] void MemorySystem::age() {
    if (generation_sizes_.back() >= generation_lines_) {
        generation_sizes_.push_back(0);
    }
    for (; resident_lines_ > capacity_lines_; ++oldest_generation_) {
        resident_lines_ -= generation_sizes_[oldest_generation_];
    }
}

double MemorySystem::burst(const Transfer& transfer, Progress& progress, double now) {
    const Access& access = transfer.access;
    const check::Footprint& at = access.at;
    SUNFLECK_DEBUG_ASSERT(access.allocation != nullptr && !is_done(transfer, progress));
    const size_t owner = memory_.index_of(*access.allocation);
    const std::span lines(reinterpret_cast<Line*>(lines_.data()) + first_lines_[owner],
                          first_lines_[owner + 1] - first_lines_[owner]);

    double hits = 0;
    double shared_hits = 0;
    double misses = 0;
    double arrival = now;
    std::array<Request, kMostRequests> requests;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    size_t request_count = 0;
    int64_t moved_bytes = 0;
    int64_t hit_bytes = 0;
    while (hits + misses < kBurstWeight && !is_done(transfer, progress)) {
        const int64_t outer = at.outer_count == 1 ? 0 : progress.run / at.count;
        const int64_t run =
            at.offset + (progress.run - outer * at.count) * at.pitch + outer * at.outer_pitch;
        const bool aligned = run % kUnitBytes == 0;
        const double line_weight = weight_of(cost::kLineBytes, aligned);
        int64_t done = progress.byte;
        do {
            const auto address = static_cast<uint64_t>(run + done);
            const uint64_t index = address / cost::kLineBytes;
            const auto first = static_cast<int64_t>(address % cost::kLineBytes);
            const int64_t bytes = std::min(at.bytes - done, cost::kLineBytes - first);
            double weight = line_weight;
            unsigned sectors = sectors_of(0, cost::kLineBytes);
            if (bytes != cost::kLineBytes) {
                weight = weight_of(bytes, aligned);
                sectors = sectors_of(first, bytes);
            }

            bool hit = false;
            if (access.cached && index < lines.size()) {
                Line& line = lines[index];
                __builtin_prefetch(&line + kLinesAhead);
                hit = touch(line, sectors);
                requests[request_count++] = {&line, hit};
                if (hit) {
                    arrival = std::max<double>(arrival, line.filled_at);
                    shared_hits += line.in_use_until > now ? weight : 0;
                }
            }
            if (hit) {
                hits += weight;
                hit_bytes += bytes;
            } else {
                misses += weight;
            }
            moved_bytes += bytes;
            done += bytes;
        } while (done < at.bytes && hits + misses < kBurstWeight);
        progress = done < at.bytes ? Progress{progress.run, done} : Progress{progress.run + 1, 0};
    }
    (transfer.writes ? traffic_.written_bytes : traffic_.read_bytes) += moved_bytes;
    traffic_.read_hit_bytes += transfer.writes ? 0 : hit_bytes;

    hits += shared_hits * (cost::kSharedLineSlowdown - 1);
    const double at_port =
        transfer.writes
            ? hits / cost::kCoreL2WriteBytesPerCycle + misses / cost::kCoreHbmWriteBytesPerCycle
            : hits / cost::kCoreL2ReadBytesPerCycle + misses / cost::kCoreHbmReadBytesPerCycle;
    l2_free_at_ = std::max(l2_free_at_, now) + (hits + misses) / l2_bytes_per_cycle_;
    double end = std::max({now + at_port, l2_free_at_, arrival});
    if (misses > 0) {
        hbm_free_at_ = std::max(hbm_free_at_, now) + misses / hbm_bytes_per_cycle_;
        end = std::max(end, hbm_free_at_);
    }
    for (const Request& request : std::span(requests.data(), request_count)) {
        request.line->in_use_until = static_cast<float>(end);
        request.line->filled_at = request.hit ? request.line->filled_at : static_cast<float>(end);
    }
    return end;
}

}  // namespace sunfleck::ascend
