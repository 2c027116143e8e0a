#include "ascend/timing/memory_system.hpp"

#include <algorithm>
#include <bit>

#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

// Neither is a property of the hardware: they trade the model's resolution for its speed.
constexpr double kBurstWeight = 8192;
constexpr int64_t kGenerations = 64;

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
      lines_(memory.size()) {}

bool MemorySystem::touch(Line& line, unsigned sectors) {
    if (line.generation < oldest_generation_) {
        line.sectors = 0;
        ++resident_lines_;
    } else {
        --generation_sizes_[line.generation - oldest_generation_];
    }
    const bool hit = (line.sectors & sectors) == sectors;
    line.sectors = line.sectors | sectors;
    line.generation = oldest_generation_ + generation_sizes_.size() - 1;
    if (++generation_sizes_.back() >= capacity_lines_ / kGenerations) {
        generation_sizes_.push_back(0);
    }
    for (; resident_lines_ > capacity_lines_; ++oldest_generation_) {
        resident_lines_ -= generation_sizes_.front();
        generation_sizes_.pop_front();
    }
    return hit;
}

double MemorySystem::burst(const Transfer& transfer, Progress& progress, double now) {
    const Access& access = transfer.access;
    const check::Footprint& at = access.at;
    SUNFLECK_DEBUG_ASSERT(access.allocation != nullptr && !is_done(transfer, progress));
    std::vector<Line>& lines = lines_[memory_.index_of(*access.allocation)];
    lines.resize(divide_up(access.allocation->bytes, cost::kLineBytes));

    double hits = 0;
    double shared_hits = 0;
    double misses = 0;
    double arrival = now;
    requests_.clear();
    while (hits + misses < kBurstWeight && !is_done(transfer, progress)) {
        const int64_t outer = at.outer_count == 1 ? 0 : progress.run / at.count;
        const int64_t run =
            at.offset + (progress.run - outer * at.count) * at.pitch + outer * at.outer_pitch;
        const auto address = static_cast<uint64_t>(run + progress.byte);
        const uint64_t index = address / cost::kLineBytes;
        const auto first = static_cast<int64_t>(address % cost::kLineBytes);
        const int64_t bytes = std::min(at.bytes - progress.byte, cost::kLineBytes - first);
        const double weight = weight_of(bytes, run % kUnitBytes == 0);

        bool hit = false;
        if (access.cached && index < lines.size()) {
            Line& line = lines[index];
            hit = touch(line, sectors_of(first, bytes));
            requests_.push_back({&line, hit});
            if (hit) {
                arrival = std::max<double>(arrival, line.filled_at);
                shared_hits += line.in_use_until > now ? weight : 0;
            }
        }
        (hit ? hits : misses) += weight;
        (transfer.writes ? traffic_.written_bytes : traffic_.read_bytes) += bytes;
        traffic_.read_hit_bytes += hit && !transfer.writes ? bytes : 0;
        progress = progress.byte + bytes < at.bytes ? Progress{progress.run, progress.byte + bytes}
                                                    : Progress{progress.run + 1, 0};
    }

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
    for (const Request& request : requests_) {
        request.line->in_use_until = static_cast<float>(end);
        request.line->filled_at = request.hit ? request.line->filled_at : static_cast<float>(end);
    }
    return end;
}

}  // namespace sunfleck::ascend
