#include "blackhole/observe/whereabouts.hpp"

#include <fmt/format.h>

#include <map>

namespace sunfleck::blackhole {
namespace {

using State = sim::Cpu::State;

constexpr size_t kMostLines = 24;
// Ranks order the report: running kernels, then chains of waits by length, then the idle.
constexpr unsigned kIdleRank = 100;

bool is_idle(const Processor& cpu) {
    return cpu.state() != State::kRunnable && (cpu.state() != State::kParked || cpu.wait_is_idle());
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
    if (cpu.give_up() != nullptr) {
        return "gave up " + cpu.give_up()->text;
    }
    if (cpu.is_ahead()) {
        return "is working through its tiles";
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
            text = fmt::format("; {} has finished after {} {}: do the kernels' loop counts agree?",
                               other->title(), for_pages ? "pushing" : "popping",
                               for_pages ? buffer.back.count : buffer.front.count);
        }
    }
    return cpu.waypoint() != nullptr ? text + "; last waypoint " + cpu.waypoint() : text;
}

}  // namespace

Whereabouts::Whereabouts(std::span<Tensix* const> cores) {
    for (Tensix* core : cores) {
        for (Processor& cpu : core->cpus()) {
            if (cpu.state() == State::kOff) {
                continue;
            }
            const bool gave_up = cpu.give_up() != nullptr;
            deadlock_ &= cpu.state() != State::kRunnable &&
                         (cpu.state() != State::kParked ||
                          (cpu.wait().kind != kWaitBarrier && cpu.wait().kind != kWaitForever));
            if (cpu.state() != State::kParked || cpu.wait().kind != kWaitMailbox) {
                const unsigned rank = gave_up ? 1 : rank_of(cpu);
                const bool as_one = rank == kIdleRank && cpu.role >= Role::kUnpack;
                entries_.push_back({core->rank, as_one ? "compute" : cpu.title(), rank,
                                    doing_of(cpu), because_of(cpu),
                                    gave_up ? cpu.give_up()->backtrace : cpu.backtrace()});
            }
        }
    }
}

std::string Whereabouts::text() const {
    std::vector<sim::Backtrace> backtraces;
    backtraces.reserve(entries_.size());
    for (const Entry& entry : entries_) {
        backtraces.push_back(entry.backtrace);
    }
    const std::vector<report::SourceLocation> locations = report::locate(backtraces);

    struct Line {
        unsigned rank;
        std::string text;
        std::vector<unsigned> cores;
    };
    std::vector<Line> lines;
    std::map<std::string, size_t> line_of;
    for (size_t index = 0; index < entries_.size(); ++index) {
        const Entry& entry = entries_[index];
        const std::string at =
            locations[index].file.empty() ? "" : ", at " + locations[index].text();
        const std::string text =
            fmt::format("{} {}{}{}", entry.title, entry.doing, at, entry.because);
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
        text += "\n  " + report::cores_text(lines[index].cores) + ": " + lines[index].text;
    }
    return lines.size() <= kMostLines
               ? text
               : fmt::format("{}\n  and {} more", text, lines.size() - kMostLines);
}

}  // namespace sunfleck::blackhole
