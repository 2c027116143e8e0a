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

const char* fix_for(Stamp access, Stamp earlier) {
    const bool unfenced = earlier.in_flight != 0 || earlier.on_route();
    const bool same_cpu = access.core() == earlier.core() && access.role() == earlier.role();
    if (unfenced && (earlier.is(Use::kReadTarget) || earlier.is(Use::kReadSource))) {
        return "call noc_async_read_barrier() after the read, before these bytes are used or "
               "handed on";
    }
    if (unfenced && earlier.is(Use::kWriteSource)) {
        return "call noc_async_writes_flushed() or noc_async_write_barrier() after the write, "
               "before its source is used again";
    }
    if (unfenced) {
        return same_cpu ? "call noc_async_write_barrier() after the write; a flush does not wait "
                          "for it to land"
                        : "call noc_async_write_barrier() after the write (a flush does not wait "
                          "for it to land), then signal; the other side must wait for that signal";
    }
    return access.core() == earlier.core()
               ? "hand the bytes over with a push and a wait, a pop and a reserve, or a semaphore"
               : "let one core wait for a signal that the other sends after its barrier, or make "
                 "the later command exclusive";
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
            site.location = report::shown_line(*chain);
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

void RaceChecker::report(Problem problem, const Span& span, Stamp access, Stamp earlier) {
    // Once for each core and pair of sites.
    const auto key_of = [](Stamp stamp) {
        return uint64_t{stamp.site} << 8 | static_cast<unsigned>(stamp.role()) << 4;
    };
    if (!reported_
             .insert(
                 {access.core(), key_of(access), key_of(earlier) | static_cast<unsigned>(problem)})
             .second) {
        return;
    }
    const bool is_race = problem == Problem::kRace;
    UnlocatedFinding found{
        .finding = {.rule = is_race ? report::Rule("race") : report::Rule("never-written"),
                    .message = is_race ? "nothing orders two accesses to " + name_of(span)
                                       : name_of(span) + " was never written" +
                                             (span.bytes > 1 ? fmt::format(", nor were the next {}",
                                                                           span.bytes - 1)
                                                             : "") +
                                             ", and what it holds reaches an output",
                    .fix = is_race ? fix_for(access, earlier) : ""}};
    const auto is_thread = [&](Stamp stamp) { return stamp.core() > tensix_.size(); };
    if (!is_thread(access)) {
        found.finding.cores = {tensix_[access.core()]->rank};
    }
    if (is_race && is_thread(earlier)) {
        found.finding.fix =
            is_thread(access) && access.core() == earlier.core()
                ? "give each core its own bytes, or order them with kmx_parallel, kmx_join or an "
                  "atomic"
                : "let the thread finish with the bytes before it submits, answers or tells";
    } else if (is_race && is_thread(access) && earlier.in_flight == 0) {
        found.finding.fix =
            "wait for the command's event, or the core's message, before using the bytes";
    }
    found.add_site(title_of(access), sim::Backtrace{}, action_of(access));
    found.backtraces.back().capture();
    if (is_race) {
        const char* whose =
            earlier.core() == access.core() || is_thread(earlier) || is_thread(access)
                ? ""
                : "another core's ";
        found.add_site(whose + title_of(earlier), code_of(earlier), action_of(earlier));
    }
    (problem == Problem::kBlankRead ? suspicions_ : findings_).push_back(std::move(found));
}

void RaceChecker::publish(report::Sink& sink) {
    for (report::Finding& finding : locate_unexcused(std::exchange(suspicions_, {}))) {
        sink.add_suspicion(std::move(finding));
    }
    std::ranges::move(caches_.take_findings(), std::back_inserter(findings_));
    for (report::Finding& finding : locate_unexcused(std::exchange(findings_, {}))) {
        sink.add(std::move(finding));
    }
}

}  // namespace sunfleck::blackhole::checker
