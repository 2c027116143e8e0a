// What the kernels leave in L1 about a run: their state, and the trace.
#include "blackhole/observe/whereabouts.hpp"
#include "komorebi/core_state.hpp"
#include "komorebi/live_run.hpp"

namespace sunfleck {
namespace detail {
namespace {

std::string name_in(const std::map<uint32_t, const char*>& names, uint32_t number) {
    const auto found = names.find(number);
    return found != names.end() ? found->second : std::to_string(number);
}

CoreState::Kernel kernel_state(const km::detail::Control& control, unsigned index) {
    static const std::map<uint32_t, const char*> kCodes{
        {1, "stop"}, {2, "limit"}, {3, "bad_item"}, {4, "bad_broadcast"}, {7, "deadline"}};
    static const std::map<uint32_t, const char*> kPlaces{
        {1, "checkin"},  {2, "token"},    {3, "next"},  {4, "stall"},
        {5, "complete"}, {6, "writer"},   {7, "data"},  {8, "ctoken"},
        {9, "cinput"},   {10, "coutput"}, {11, "cdone"}};
    const km::detail::GiveUp& record = control.give_ups[index];
    CoreState::Kernel kernel{.end = control.ends[index]};
    if (record.code != 0) {
        kernel.gave_up = {name_in(kCodes, record.code),
                          kPlaces.contains(record.where) ? kPlaces.at(record.where)
                                                         : talk_place_name(record.where),
                          record.slot, record.sequence};
    }
    return kernel;
}

}  // namespace

const km::detail::Control& LiveRun::control(unsigned core) const {
    return control_of(device->card(), core);
}

std::vector<CoreState> LiveRun::core_states() const {
    std::vector<CoreState> states;
    for (const unsigned core : driver.all_cores()) {
        const km::detail::Control& own = control(core);
        states.push_back({core,
                          own.magic == km::detail::kMagic,
                          own.accepted,
                          own.completed,
                          kernel_state(own, 0),
                          kernel_state(own, 1),
                          kernel_state(own, 2),
                          {own.torn_commands[1], own.torn_commands[2], own.torn_commands[3]},
                          talk_state_of(talk_of(device->card(), core),
                                        messages_ ? messages_->tail_of(core) : 0)});
    }
    return states;
}

std::optional<Trace> LiveRun::read_trace() const {
    if (traced_sequences_ == 0) {
        return std::nullopt;
    }
    std::map<Handle, std::vector<Trace::Record>> traced;
    for (Handle handle = 1; handle <= issues_.size(); ++handle) {
        const Issue& issue = issue_of(handle);
        for (unsigned rank = 0; issue.sequence - 1 < traced_sequences_ && rank < issue.count;
             ++rank) {
            const uint32_t address = trace_address_ + (issue.sequence - 1) * sizeof(Trace::Record);
            std::memcpy(traced[handle].emplace_back().data(),
                        device->card().core(issue.first + rank).l1(address), sizeof(Trace::Record));
        }
    }
    return Trace(std::move(traced));
}

std::string give_up_text(const CoreState& state) {
    const auto text = [](const std::string& role, const CoreState::Kernel& kernel) {
        return kernel.gave_up
                   ? role + " gave up (" + kernel.gave_up->code + ") in " + kernel.gave_up->where
                   : role + " has not come back";
    };
    return "core " + std::to_string(state.core) + text(" reader", state.reader) +
           text(" writer", state.writer);
}

void warn_of_leftover_pages(Device& device) {
    std::vector<blackhole::Warning> warnings;
    for (unsigned core = 0; core < device.grid.cores(); ++core) {
        device.card().core(core).find_leftover_pages(warnings);
    }
    for (check::Finding& finding : blackhole::findings_of(warnings)) {
        device.report(std::move(finding));
    }
}

}  // namespace detail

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
        throw std::invalid_argument("command " + std::to_string(handle) +
                                    " was not traced; load with a larger trace");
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
