#include "blackhole/observe/whereabouts.hpp"

#include <map>

namespace sunfleck::blackhole {
namespace {

using State = engine::Cpu::State;

constexpr size_t kMostLines = 24;
// Ranks order the report: running kernels, then chains of waits by length, then the idle.
constexpr unsigned kIdleRank = 100;

bool is_idle(const Processor& cpu) {
    const bool labelled = cpu.wait().kind == kWaitWord || cpu.wait().kind == kWaitLabelled;
    return cpu.state() != State::kRunnable &&
           (cpu.state() != State::kParked || (labelled && cpu.label.is_idle));
}

bool waits_on_buffer(const Processor& cpu) {
    return cpu.state() == State::kParked &&
           (cpu.wait().kind == kWaitPages || cpu.wait().kind == kWaitSpace);
}

/// The CPU of the same core that could end this one's wait, if that is known.
const Processor* awaited_by(const Processor& cpu) {
    if (waits_on_buffer(cpu)) {
        const CircularBuffer& buffer = *cpu.tensix.find_buffer(cpu.wait().object);
        return cpu.wait().kind == kWaitPages ? buffer.back.cpu : buffer.front.cpu;
    }
    if (cpu.state() != State::kParked || cpu.role < Role::kMath || is_idle(cpu)) {
        return nullptr;
    }
    return &cpu.tensix.cpu(
        cpu.role == Role::kPack && cpu.wait().kind != kWaitMailbox ? Role::kMath : Role::kUnpack);
}

unsigned rank_of(const Processor& cpu) {
    if (is_idle(cpu)) {
        return kIdleRank;
    }
    unsigned rank = cpu.state() == State::kRunnable || cpu.wait().kind == kWaitForever ? 0 : 1;
    for (const Processor* next = awaited_by(cpu);
         next != nullptr && !is_idle(*next) && rank <= kRoles; next = awaited_by(*next)) {
        ++rank;
    }
    return rank;
}

std::string doing_of(const Processor& cpu) {
    if (cpu.give_up != nullptr) {
        return "gave up " + cpu.give_up->text;
    }
    if (cpu.state() == State::kParked) {
        return cpu.wait().kind == kWaitForever ? "is in an endless loop"
                                               : "waits for " + cpu.wait_text();
    }
    return cpu.state() == State::kRunnable ? "is still running (an endless loop?)" : "has returned";
}

std::string because_of(const Processor& cpu) {
    std::string text;
    if (waits_on_buffer(cpu)) {
        const CircularBuffer& buffer = *cpu.tensix.find_buffer(cpu.wait().object);
        const bool for_pages = cpu.wait().kind == kWaitPages;
        const Processor* other = awaited_by(cpu);
        if (cpu.wait().amount > buffer.pages) {
            text = "; that is more than the buffer has";
        } else if (other == nullptr) {
            text = for_pages ? "; nothing has pushed to it" : "; nothing has popped from it";
        } else if (is_idle(*other)) {
            text = "; " + title_of(other->role) + " has finished after " +
                   (for_pages ? "pushing " + std::to_string(buffer.back.count)
                              : "popping " + std::to_string(buffer.front.count)) +
                   ": do the kernels' loop counts agree?";
        }
    }
    return cpu.waypoint != nullptr ? text + "; last waypoint " + cpu.waypoint : text;
}

}  // namespace

std::string title_of(Role role) {
    const std::string name = kRoleNames[static_cast<int>(role)];
    return role >= Role::kUnpack ? "compute (" + name + ")" : name;
}

Whereabouts::Whereabouts(Card& card, const std::vector<unsigned>& cores) {
    for (const unsigned core : cores) {
        for (unsigned role = 0; role < kRoles; ++role) {
            Processor& cpu = card.core(core).cpu(static_cast<Role>(role));
            if (cpu.state() == State::kOff) {
                continue;
            }
            const bool gave_up = cpu.give_up != nullptr;
            deadlock_ &= cpu.state() != State::kRunnable &&
                         (cpu.state() != State::kParked ||
                          (cpu.wait().kind != kWaitBarrier && cpu.wait().kind != kWaitForever));
            if (cpu.state() != State::kParked || cpu.wait().kind != kWaitMailbox) {
                entries_.push_back({core, cpu.role, gave_up ? 1 : rank_of(cpu), doing_of(cpu),
                                    because_of(cpu),
                                    gave_up ? cpu.give_up->backtrace : cpu.backtrace()});
            }
        }
    }
}

std::string Whereabouts::text() const {
    std::vector<engine::Backtrace> backtraces;
    backtraces.reserve(entries_.size());
    for (const Entry& entry : entries_) {
        backtraces.push_back(entry.backtrace);
    }
    const std::vector<check::SourceLocation> locations = check::locate(backtraces);

    struct Line {
        unsigned rank;
        std::string text;
        std::vector<unsigned> cores;
    };
    std::vector<Line> lines;
    std::map<std::string, size_t> line_of;
    for (size_t index = 0; index < entries_.size(); ++index) {
        const Entry& entry = entries_[index];
        const bool idle = entry.rank == kIdleRank;
        const std::string text =
            (idle && entry.role >= Role::kUnpack ? "compute" : title_of(entry.role)) + " " +
            entry.doing + (locations[index].file.empty() ? "" : ", at " + locations[index].text()) +
            entry.because;
        const auto [place, is_new] = line_of.try_emplace(text, lines.size());
        if (is_new) {
            lines.push_back({entry.rank, text});
        }
        std::vector<unsigned>& cores = lines[place->second].cores;
        if (cores.empty() || cores.back() != entry.core) {
            cores.push_back(entry.core);
        }
    }
    std::stable_sort(lines.begin(), lines.end(),
                     [](const Line& a, const Line& b) { return a.rank < b.rank; });
    std::string text;
    for (size_t index = 0; index < std::min(lines.size(), kMostLines); ++index) {
        text += "\n  " + check::cores_text(lines[index].cores) + ": " + lines[index].text;
    }
    return lines.size() <= kMostLines
               ? text
               : text + "\n  and " + std::to_string(lines.size() - kMostLines) + " more";
}

std::vector<check::Finding> findings_of(const std::vector<Warning>& warnings) {
    std::vector<engine::Backtrace> backtraces;
    for (const Warning& warning : warnings) {
        backtraces.push_back(warning.backtrace);
        backtraces.emplace_back().push(warning.other_site);
    }
    const std::vector<check::SourceLocation> locations = check::locate(backtraces);
    std::vector<check::Finding> findings;
    for (size_t index = 0; index < warnings.size(); ++index) {
        const Warning& warning = warnings[index];
        check::Finding finding{check::Severity::kWarning,
                               warning.rule,
                               warning.message,
                               warning.fix,
                               {warning.core},
                               {{title_of(warning.role), locations[2 * index]}}};
        if (warning.other_site != 0) {
            finding.sites.push_back(
                {title_of(warning.other_role), locations[2 * index + 1], "earlier"});
        }
        check::add_grouped(findings, std::move(finding));
    }
    return findings;
}

}  // namespace sunfleck::blackhole
