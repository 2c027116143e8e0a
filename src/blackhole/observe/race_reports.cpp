// From pairs of accesses to findings that people can act on.
#include <fmt/format.h>

#include <sstream>

#include "base/os/files.hpp"
#include "blackhole/observe/race_checker.hpp"

namespace sunfleck::blackhole::checker {
namespace {

constexpr const char* kDeliberateMark = "sunfleck: deliberate race";

const char* action_of(Stamp stamp) {
    constexpr std::array kActions{"loads it",
                                  "tests it",
                                  "stores to it",
                                  "unpacks it",
                                  "reads it over the NoC",
                                  "reads into it over the NoC",
                                  "sends it over the NoC",
                                  "writes it over the NoC"};
    return stamp.is(Use::kUnit) && stamp.role() == Role::kPack ? "packs into it"
                                                               : kActions[stamp.use];
}

bool is_marked_deliberate(const report::SourceLocation& location) {
    std::istringstream source(os::read_file(location.file).value_or(""));
    std::string line;
    for (unsigned number = 0; number < location.line && std::getline(source, line);) {
        ++number;
    }
    return source && line.find(kDeliberateMark) != std::string::npos;
}

/// The findings with their lines, but for those that have the mark on any line of either access:
/// the one that a report would show, or that of a function which it calls.
std::vector<report::Finding> locate_unexcused(std::vector<UnlocatedFinding> findings) {
    std::vector<sim::Backtrace> backtraces;
    for (const UnlocatedFinding& found : findings) {
        backtraces.insert(backtraces.end(), found.backtraces.begin(), found.backtraces.end());
    }
    const std::vector<report::CallChain> chains = report::call_chains(backtraces);
    std::map<report::SourceLocation, bool> marks;
    const auto is_marked = [&](const report::SourceLocation& line) {
        const auto [entry, is_new] = marks.try_emplace(line);
        if (is_new) {
            entry->second = is_marked_deliberate(line);
        }
        return entry->second;
    };
    std::vector<report::Finding> kept;
    auto chain = chains.begin();
    for (UnlocatedFinding& found : findings) {
        bool is_excused = false;
        for (report::Site& site : found.finding.sites) {
            site.place(*chain);
            const auto shown = std::find(chain->begin(), chain->end(), site.location);
            is_excused |= is_marked(site.location) || std::any_of(chain->begin(), shown, is_marked);
            ++chain;
        }
        if (!is_excused) {
            report::add_grouped(kept, std::move(found.finding));
        }
    }
    return kept;
}

}  // namespace

std::string RaceChecker::title_of(Stamp stamp) const {
    Cluster* const cluster = cores_[stamp.core()].cluster;
    const auto number = static_cast<unsigned>(stamp.role());
    return cluster != nullptr ? cluster->cpu(number).title() : kRoleTitles[number];
}

std::string RaceChecker::name_of(const Span& span) const {
    if (std::string name = caches_.name_of(span.tile, span.address); !name.empty()) {
        return name;
    }
    if (span.tile >= first_cluster_ && span.tile < first_bank_) {
        return "a global, or a variable on a stack, of " + cores_[home_of(span.tile)].cluster->name;
    }
    if (span.tile < tensix_.size() && is_in_semaphores(span.address)) {
        return fmt::format("semaphore {} of core {}",
                           (span.address - device::kSemaphoreAddress) / device::kSemaphoreBytes,
                           tensix_[span.tile]->rank);
    }
    const Region* tensor = tensor_at(span);
    const auto [kind, card, index] = topology_.name_of(span.tile);
    const std::string of_card = topology_.cards > 1 ? fmt::format(" on card {}", card) : "";
    if (kind == TileKind::kEthernet) {
        return fmt::format("L1 address {:#x} of Ethernet tile {}{}", span.address, index, of_card);
    }
    if (kind == TileKind::kDram && tensor != nullptr) {
        const uint32_t round = (span.address - tensor->address) / tensor->page_stride;
        return fmt::format("page {} of the tensor at {:#x}{}",
                           uint64_t{round} * device::kDramBanks + index, tensor->address, of_card);
    }
    if (kind == TileKind::kDram) {
        return fmt::format("DRAM address {:#x}{}", span.address, of_card);
    }
    for (uint32_t id = 0; id < device::kBuffers; ++id) {
        const CircularBuffer* buffer = tensix_[span.tile]->find_buffer(id);
        if (buffer != nullptr &&
            span.address - buffer->address < buffer->pages * buffer->page_bytes) {
            const uint32_t offset = span.address - buffer->address;
            return fmt::format("byte {} of page {} of buffer {} on core {}",
                               offset % buffer->page_bytes, offset / buffer->page_bytes, id,
                               tensix_[span.tile]->rank);
        }
    }
    return tensor != nullptr
               ? fmt::format("byte {} of the sharded tensor at {:#x} on core {}",
                             span.address - tensor->address, tensor->address,
                             tensix_[span.tile]->rank)
               : fmt::format("L1 address {:#x} on core {}", span.address, tensix_[span.tile]->rank);
}

bool RaceChecker::is_new(report::Rule rule, Stamp access, Stamp earlier, bool is_suspicion) {
    const auto key_of = [](Stamp stamp) {
        return uint64_t{stamp.site} << 4 | static_cast<unsigned>(stamp.role()) << 1;
    };
    return reported_
        .insert({access.core(), rule.name(),
                 key_of(access) << 32 | key_of(earlier) | (is_suspicion ? 1 : 0)})
        .second;
}

UnlocatedFinding& RaceChecker::report(Problem problem, Stamp access, Stamp earlier,
                                      bool is_current) {
    UnlocatedFinding found{.finding = {.rule = problem.rule,
                                       .message = std::move(problem.message),
                                       .fix = std::move(problem.fix)}};
    const auto is_thread = [&](Stamp stamp) { return stamp.core() > tensix_.size(); };
    if (!is_thread(access)) {
        found.finding.cores = {tensix_[access.core()]->rank};
    }
    sim::Backtrace backtrace;
    is_current ? backtrace.capture() : backtrace.push(code_of(access));
    found.add_site(title_of(access), backtrace,
                   problem.action != nullptr ? problem.action : action_of(access));
    if (earlier != Stamp{}) {
        const char* whose =
            earlier.core() == access.core() || is_thread(earlier) || is_thread(access)
                ? ""
                : "another core's ";
        found.add_site(
            whose + title_of(earlier), code_of(earlier),
            problem.earlier_action != nullptr ? problem.earlier_action : action_of(earlier));
    }
    if (!problem.is_suspicion) {
        const report::Severities& severities = tensix_[0]->cpu(Role::kReader).severities();
        stop_debugger_at(found, severities.of(problem.rule), locate_unexcused);
    }
    return (problem.is_suspicion ? suspicions_ : findings_).emplace_back(std::move(found));
}

// A barrier is the fix only if the transfer's own CPU has gone on, or has let the other go on,
// without one. Otherwise the two never met, and a barrier that the code may well have is no help.
const char* RaceChecker::fix_for_race(Stamp access, Stamp earlier) {
    const auto is_thread = [&](Stamp stamp) { return stamp.core() > tensix_.size(); };
    if (is_thread(earlier)) {
        return is_thread(access) && access.core() == earlier.core()
                   ? "give each core its own bytes, or order them with kmx_parallel, kmx_join or "
                     "an atomic"
                   : "let the thread finish with the bytes before it submits, answers or tells";
    }
    const CpuState& state = cores_[access.core()].cpus[static_cast<int>(access.role())];
    const bool same_cpu = access.is_by_cpu_of(earlier);
    const Flight* const flight = earlier.in_flight != 0 ? flight_of(earlier) : nullptr;
    int32_t issued_at = flight != nullptr ? flight->issued_at : Stamp::kLastStep;
    for (const auto& [stamp, step] :
         cores_[earlier.core()].cpus[static_cast<int>(earlier.role())].fenced_late) {
        issued_at =
            stamp.actor == earlier.actor && stamp.step == earlier.step && stamp.site == earlier.site
                ? step
                : issued_at;
    }
    if (!same_cpu && state.knows.of(earlier.actor) < issued_at) {
        return is_thread(access)
                   ? "wait for the command's event, or the core's message, before using the bytes"
               : access.core() == earlier.core()
                   ? "hand these bytes over with a push and a wait, a pop and a reserve, or a "
                     "semaphore, and use them only while they are yours"
                   : "let one core wait for a signal that the other sends once it is done with "
                     "these bytes, or make the later command exclusive";
    }
    if (earlier.is(Use::kReadTarget) || earlier.is(Use::kReadSource)) {
        return "call noc_async_read_barrier() after the read, with its NoC and id, before these "
               "bytes are used or handed on";
    }
    if (flight != nullptr && flight->is_posted) {
        return earlier.is(Use::kWriteSource)
                   ? "call noc_async_posted_writes_flushed() after the posted write, before its "
                     "source is used again"
                   : "no barrier waits for a posted write to land: follow it with a signal in its "
                     "channel, or do not post it";
    }
    if (earlier.is(Use::kWriteSource)) {
        return "call noc_async_writes_flushed() or noc_async_write_barrier() after the write, "
               "before its source is used again";
    }
    return same_cpu ? "call noc_async_write_barrier() after the write: a flush does not wait for "
                      "it to land, and only one NoC and channel keeps its order"
                    : "call noc_async_write_barrier() between the write and the signal: a flush "
                      "does not wait for it to land, and a signal stays behind it only on the same "
                      "route and channel";
}

void RaceChecker::report_race(const Span& span, Stamp access, Stamp earlier) {
    if (!is_new("race", access, earlier) || bounds_.explains(span.tile, span.address)) {
        return;
    }
    UnlocatedFinding& found = report(
        {"race", "nothing orders two accesses to " + name_of(span), fix_for_race(access, earlier)},
        access, earlier);
    for (const Stamp side : {access, earlier}) {
        const auto [site, carried] =
            cores_[side.core()].cpus[static_cast<int>(side.role())].doubtful_wait;
        if (site != 0 && !access.is_by_cpu_of(earlier)) {
            found.add_site(
                title_of(side), site,
                carried != 0
                    ? fmt::format("waits for a semaphore that held {} before the launch", carried)
                    : "waits for a semaphore that has had no signal since it last looked");
            found.finding.fix = carried != 0
                                    ? "that wait counts a value from before the launch: start the "
                                      "semaphore at 0, or clear it after its last use"
                                    : "that wait passes on an old value: clear the semaphore "
                                      "before the next signal can come, or wait for a higher count";
            return;
        }
    }
}

bool RaceChecker::has_errors(const report::Sink& sink) const {
    return std::ranges::any_of(findings_, [&](const UnlocatedFinding& found) {
        return sink.severity_of(found.finding.rule) == report::Severity::kError;
    });
}

void RaceChecker::publish(report::Sink& sink) {
    settle_store();
    for (report::Finding& finding : locate_unexcused(std::exchange(suspicions_, {}))) {
        sink.add_suspicion(std::move(finding));
    }
    std::ranges::move(caches_.take_findings(), std::back_inserter(findings_));
    for (report::Finding& finding : locate_unexcused(std::exchange(findings_, {}))) {
        sink.add(std::move(finding));
    }
}

}  // namespace sunfleck::blackhole::checker
