// From pairs of accesses to findings that people can act on.
#include <sstream>

#include "base/os/files.hpp"
#include "blackhole/observe/race_checker.hpp"
#include "blackhole/observe/whereabouts.hpp"
#include "report/journal.hpp"

namespace sunfleck::blackhole::checker {
namespace {

constexpr const char* kDeliberateMark = "sunfleck: deliberate race";

std::string hexadecimal(uint32_t number) {
    std::ostringstream text;
    text << "0x" << std::hex << number;
    return text.str();
}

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

bool is_marked_deliberate(const check::SourceLocation& location) {
    std::istringstream source(os::read_file(location.file).value_or(""));
    std::string line;
    for (unsigned number = 0; number < location.line && std::getline(source, line);) {
        ++number;
    }
    return source && line.find(kDeliberateMark) != std::string::npos;
}

bool is_users(const check::SourceLocation& location) {
    const std::filesystem::path device = os::installation_prefix() / "device" / "";
    return !location.file.starts_with(device.string()) &&
           !location.file.starts_with(std::filesystem::weakly_canonical(device).string());
}

}  // namespace

std::string RaceChecker::name_of(const Span& span) const {
    const Region* tensor = tensor_at(span);
    if (span.in_dram() && tensor != nullptr) {
        const uint32_t round = (span.address - tensor->address) / tensor->page_stride;
        const uint64_t page = uint64_t{round} * device::kDramBanks + span.memory - Span::kFirstBank;
        return "page " + std::to_string(page) + " of the tensor at " + hexadecimal(tensor->address);
    }
    if (span.in_dram()) {
        return "DRAM address " + hexadecimal(span.address);
    }
    const std::string where = " on core " + std::to_string(span.memory);
    for (uint32_t id = 0; id < device::kBuffers; ++id) {
        const CircularBuffer* buffer = card_.core(span.memory).find_buffer(id);
        if (buffer != nullptr &&
            span.address - buffer->address < buffer->pages * buffer->page_bytes) {
            const uint32_t offset = span.address - buffer->address;
            return "byte " + std::to_string(offset % buffer->page_bytes) + " of page " +
                   std::to_string(offset / buffer->page_bytes) + " of buffer " +
                   std::to_string(id) + where;
        }
    }
    return (tensor != nullptr ? "byte " + std::to_string(span.address - tensor->address) +
                                    " of the sharded tensor at " + hexadecimal(tensor->address)
                              : "L1 address " + hexadecimal(span.address)) +
           where;
}

void RaceChecker::report(Report::Kind kind, const Span& span, Stamp access, Stamp earlier) {
    // Once for each core and pair of sites.
    const auto key_of = [](Stamp stamp, unsigned core) {
        return uint64_t{stamp.site} << 32 | core << 8 | static_cast<unsigned>(stamp.role()) << 4;
    };
    if (reported_
            .emplace(key_of(access, access.core()),
                     key_of(earlier, 0) | static_cast<unsigned>(kind))
            .second) {
        reports_.emplace_back(Report{kind, name_of(span), access, earlier}).backtrace.capture();
    }
}

std::vector<check::Finding> RaceChecker::take_findings() {
    std::vector<engine::Backtrace> backtraces;
    for (const Report& report : reports_) {
        backtraces.push_back(report.backtrace);
        engine::Backtrace& earlier = backtraces.emplace_back();
        if (report.kind == Report::Kind::kRace) {
            earlier.push(card_.core(report.earlier.core()).cpu(report.earlier.role()).image_start +
                         report.earlier.site);
        }
    }
    const std::vector<check::SourceLocation> lines = check::locate(backtraces);
    std::vector<check::Finding> findings;
    std::vector<check::Finding> suspicions;
    for (size_t index = 0; index < reports_.size(); ++index) {
        const auto& [kind, place, access, earlier, backtrace] = reports_[index];
        check::Finding finding{
            .severity = check::Severity::kWarning,
            .rule = "never-written",
            .message = place + " was never written, and what it holds reaches an output",
            .fix = "write the bytes first: on the card they hold whatever was there before",
            .cores = {access.core()},
            .sites = {{title_of(access.role()), lines[2 * index], action_of(access)}}};
        if (kind == Report::Kind::kRace) {
            finding.rule = "race";
            finding.message = "nothing orders two accesses to " + place;
            finding.fix = fix_for(access, earlier);
            const char* whose = earlier.core() == access.core() ? "" : "another core's ";
            finding.sites.push_back(
                {whose + title_of(earlier.role()), lines[2 * index + 1], action_of(earlier)});
        }
        check::add_grouped(kind == Report::Kind::kBlankRead ? suspicions : findings,
                           std::move(finding));
    }
    reports_.clear();

    // The runtime's own kernels rely on counts, such as the quota of messages, that no clock shows.
    const auto is_excused = [](const check::Finding& finding) {
        const std::vector<check::Site>& sites = finding.sites;
        return std::none_of(sites.begin(), sites.end(),
                            [](const check::Site& site) { return is_users(site.location); }) ||
               std::any_of(sites.begin(), sites.end(), [](const check::Site& site) {
                   return is_marked_deliberate(site.location);
               });
    };
    std::erase_if(findings, is_excused);
    std::erase_if(suspicions, is_excused);
    std::for_each(suspicions.begin(), suspicions.end(), check::record_suspicion);
    return findings;
}

}  // namespace sunfleck::blackhole::checker
