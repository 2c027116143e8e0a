#include "komorebi/trace.hpp"
#include "komorebi/core_state.hpp"

#include <fmt/format.h>

#include <cstring>

namespace sunfleck {

Trace detail::read_trace(Device& device, layout::Group ranks, const CommandLedger& ledger,
                         TracePlace place) {
    std::vector<std::vector<Trace::Record>> rows;
    for (uint32_t rank = ranks.first; rank < ranks.first + ranks.count; ++rank) {
        const auto records = place.records_of(core_of(device, rank));
        rows.emplace_back(records.begin(), records.end());
    }
    std::map<Handle, std::vector<Trace::Record>> traced;
    for (Handle handle = 1; handle < ledger.next_handle(); ++handle) {
        const CommandLedger::Issue& issue = ledger.issue_of(handle);
        const layout::Group part = common_part({issue.first, issue.count}, ranks);
        for (uint32_t index = 0; issue.sequence - 1 < place.sequences && index < part.count;
             ++index) {
            traced[handle].push_back(rows[part.first + index - ranks.first][issue.sequence - 1]);
        }
    }
    return Trace(std::move(traced), std::move(rows));
}

namespace {

enum Column { kTaken, kWritten, kReported, kPasses };

/// Microseconds between two readings of the 32-bit clock.
double microseconds(uint32_t from, uint32_t to) {
    return static_cast<int32_t>(to - from) / double{blackhole::costs::kCyclesPerMicrosecond};
}

uint32_t extreme(const std::vector<Trace::Record>& records, Column column, int sign) {
    uint32_t best = records[0][column];
    for (const Trace::Record& record : records) {
        best = sign * microseconds(best, record[column]) > 0 ? record[column] : best;
    }
    return best;
}

}  // namespace

const std::vector<Trace::Record>& Trace::command(Handle handle) const {
    const auto found = records_.find(handle);
    if (found == records_.end()) {
        throw std::invalid_argument(
            fmt::format("command {} was not traced; load with a larger trace", handle));
    }
    return found->second;
}

Trace::Phases Trace::phases(Handle handle) const {
    const std::vector<Record>& records = command(handle);
    const uint32_t start = extreme(records, kTaken, -1);
    const uint32_t last_done = extreme(records, kWritten, 1);
    double passes = 0;
    for (const Record& record : records) {
        passes += record[kPasses];
    }
    return {static_cast<uint32_t>(records.size()),
            passes / static_cast<double>(records.size()),
            microseconds(start, extreme(records, kTaken, 1)),
            microseconds(start, last_done),
            microseconds(start, records[0][kReported]),
            microseconds(last_done, records[0][kReported])};
}

double Trace::lead(Handle a, Handle b) const {
    return microseconds(extreme(command(b), kTaken, -1), command(a)[0][kReported]);
}

}  // namespace sunfleck
