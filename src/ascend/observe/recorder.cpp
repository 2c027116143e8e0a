#include "ascend/observe/recorder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/run_naming.hpp"

namespace sunfleck::ascend {
namespace {

/// Of the cube in a cycle, on 16-bit floats. Other types count as the work that takes as long.
constexpr uint64_t kCubeOperations = 2 * 16 * 16 * 16;

uint64_t whole(double cycles) { return static_cast<uint64_t>(std::llrint(cycles)); }

profile::Cause describe(const PipeSpan& span) {
    profile::Cause cause{span.waits ? "wait" : "busy",
                         span.label.name,
                         "",
                         {span.label.site.file, span.label.site.line}};
    if (span.flag >= 0) {
        const auto& event = event_of(span.flag);
        cause.text = std::string("flag ") + event.name;
        cause.peer = kPipeNames[event.source];
    } else if (span.waits && span.pipe != PIPE_S) {
        cause.text = "the unit flag";
        cause.peer = kPipeNames[span.pipe == PIPE_M ? PIPE_FIX : PIPE_M];
    }
    return cause;
}

/// For a kernel with no name: the file of its first instruction.
std::string name_from_source(const profile::Record& record) {
    for (const profile::Track& track : record.tracks) {
        for (const profile::Track::Total& total : track.totals) {
            const profile::Cause& cause = record.causes[total.cause];
            if (!cause.location.file.empty()) {
                return profile::name_from_files({cause.location.file});
            }
        }
    }
    return "launch";
}

}  // namespace

Recorder::Recorder(profile::Options options, const Chip& chip, uint32_t blocks)
    : options_(std::move(options)),
      from_(static_cast<uint64_t>(options_.from_microseconds * chip.megahertz)),
      record_{"Atlas A2", profile::RunNaming::name(), chip.megahertz},
      pipes_(size_t{blocks} * kCoresPerBlock * kPipes),
      paths_(size_t{blocks} * kCoresPerBlock) {
    record_.card_cores = chip.blocks;
    for (uint32_t block = 0; block < blocks; ++block) {
        rooms_.push_back(options_.events_for(block == 0, blocks));
    }
    record_.peak_operations = static_cast<double>(blocks * kCubeOperations);
    record_.peak_bytes = cost::kHbmBytesPerMicrosecond / chip.megahertz;
}

uint32_t Recorder::total_for(Pipe& pipe, const PipeSpan& span) {
    const Key key{span.label.name, span.label.site.file, span.label.site.line,
                  span.flag < 0 ? -1 : span.flag / static_cast<int>(kIdsPerEvent)};
    const size_t total = std::find(pipe.keys.begin(), pipe.keys.end(), key) - pipe.keys.begin();
    if (total == pipe.keys.size()) {
        const auto [entry, is_new] = cause_numbers_.try_emplace(key, record_.causes.size());
        if (is_new) {
            record_.causes.push_back(describe(span));
        }
        pipe.keys.push_back(key);
        pipe.track.totals.push_back({entry->second});
    }
    return total;
}

void Recorder::on_span(const PipeSpan& span) {
    if (span.pipe == PIPE_M && !span.waits) {
        record_.operations +=
            (span.cycles - std::min(span.cycles, cost::kInstructionGap)) * kCubeOperations;
    }
    Pipe& pipe = pipes_[span.core * kPipes + span.pipe];
    const uint64_t start = std::max(whole(span.start), pipe.end);
    if (const uint64_t end = whole(span.end); end > start) {
        const uint32_t total = total_for(pipe, span);
        pipe.track.add(total, start, end, from_, rooms_[span.core / kCoresPerBlock]);
        paths_.add(span, total, start, end);
        pipe.end = end;
        if (span.pipe == PIPE_MTE2 && !span.waits) {
            note_reading(start, end);
        }
    }
}

void Recorder::note_reading(uint64_t start, uint64_t end) {
    for (; end > window_ * reading_.size(); window_ *= 2) {
        for (size_t index = 0; index < reading_.size(); ++index) {
            reading_[index] =
                2 * index < reading_.size() && (reading_[2 * index] || reading_[2 * index + 1]);
        }
    }
    for (uint64_t index = start / window_; index * window_ < end; ++index) {
        reading_[index] = true;
    }
}

void Recorder::finish(const Timing& timing) {
    std::vector<uint32_t> track_numbers;
    for (size_t index = 0; index < pipes_.size(); ++index) {
        track_numbers.push_back(record_.tracks.size());
        const auto core = static_cast<uint32_t>(index / kPipes);
        profile::Track& track = pipes_[index].track;
        record_.end = std::max({record_.end, whole(timing.end_of(core)), pipes_[index].end});
        if (!track.totals.empty()) {
            track.core = core / kCoresPerBlock;
            track.name = is_cube(core) ? "" : fmt::format("vector {} ", core % kCoresPerBlock - 1);
            track.name += kPipeNames[index % kPipes];
            track.rest = index % kPipes == PIPE_S ? "issuing" : "idle";
            record_.tracks.push_back(std::move(track));
        }
    }
    record_.path = paths_.shares(record_.end);
    for (profile::PathShare& share : record_.path) {
        share.track = track_numbers[share.track];
    }
    if (record_.name.empty()) {
        record_.name = name_from_source(record_);
    }
    const MemorySystem::Traffic& traffic = timing.traffic();
    record_.hbm_read_bytes = traffic.read_bytes - traffic.read_hit_bytes;
    record_.reading = std::min(record_.end, reading_.count() * window_);
    record_.memory_bytes = record_.hbm_read_bytes + traffic.written_bytes;
    profile::append(options_, std::move(record_));
}

}  // namespace sunfleck::ascend
