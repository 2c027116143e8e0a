#include "blackhole/observe/whereabouts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/debugger.hpp"
#include "blackhole/compute/compute_engine.hpp"
#include "report/debugger_stops.hpp"

namespace sunfleck::blackhole {
namespace {

using State = sim::Cpu::State;

constexpr size_t kMostLines = 24;
// Ranks order the report: running kernels; waits that are a cause in themselves; the rest of a
// cycle; waits on another core; those on a kernel that has not begun; the idle. A kernel that waits
// for another of its core comes after that one.
enum : unsigned {
    kRunning = 0,
    kCause = 10,
    kInCycle = 20,
    kOnOtherCore = 30,
    kOnUnknown = 40,
    kIdleRank = 100
};

bool is_idle(const Processor& cpu) {
    return cpu.state() != State::kRunnable && (cpu.state() != State::kParked || cpu.wait_is_idle());
}

bool waits_on_buffer(const Processor& cpu) {
    return cpu.state() == State::kParked &&
           (cpu.wait().kind == kWaitPages || cpu.wait().kind == kWaitSpace);
}

const CircularBuffer& awaited_buffer(const Processor& cpu) {
    return *cpu.tensix.find_buffer(cpu.wait().object);
}

/// Whether another CPU has popped the pages that this one waits for.
bool is_second_waiter(const Processor& cpu) {
    return waits_on_buffer(cpu) && cpu.wait().kind == kWaitPages &&
           awaited_buffer(cpu).front.cpu != nullptr && awaited_buffer(cpu).front.cpu != &cpu;
}

bool is_overshot(const Processor& cpu) {
    return cpu.state() == State::kParked && cpu.wait().kind == kWaitWord &&
           cpu.wait().amount != 0 && cpu.tensix.word(cpu.wait().object) > cpu.wait().amount;
}

/// The CPU of the same core that could end this one's wait, if that is known.
const Processor* awaited_by(const Processor& cpu) {
    if (waits_on_buffer(cpu)) {
        const CircularBuffer::End& other =
            cpu.wait().kind == kWaitPages ? awaited_buffer(cpu).back : awaited_buffer(cpu).front;
        return other.cpu != nullptr ? other.cpu : other.holder;
    }
    if (cpu.state() != State::kParked || cpu.role < Role::kUnpack || is_idle(cpu)) {
        return nullptr;
    }
    const ComputeEngine& engine = engine_of(cpu);
    if (cpu.role == Role::kUnpack) {
        return engine.sources.full() ? &cpu.tensix.cpu(Role::kMath) : nullptr;
    }
    const bool is_labelled = cpu.wait().kind == kWaitLabelled;
    return &cpu.tensix.cpu(is_labelled && cpu.role == Role::kPack ? Role::kMath
                           : is_labelled && engine.dst.full()     ? Role::kPack
                                                                  : Role::kUnpack);
}

/// Whether it waits on a buffer, and every other kernel of its core has finished.
bool is_left_alone(const Processor& cpu) {
    return waits_on_buffer(cpu) &&
           std::ranges::all_of(cpu.tensix.cpus(), [&](const Processor& other) {
               return &other == &cpu || is_idle(other);
           });
}

/// A count that has begun and stopped short is likelier to be the cause than one that never began.
unsigned rank_on_other_core(const Processor& cpu) {
    const bool has_begun = cpu.wait().kind == kWaitWord && cpu.tensix.word(cpu.wait().object) != 0;
    return has_begun ? kOnOtherCore - kRoles : kOnOtherCore;
}

unsigned rank_of(const Processor& first) {
    if (is_idle(first)) {
        return kIdleRank;
    }
    std::array<const Processor*, kRoles> chain{};
    const Processor* cpu = &first;
    for (unsigned length = 0;; ++length) {
        if (const auto met = std::ranges::find(chain, cpu); met != chain.end()) {
            const unsigned lead = met - chain.begin();
            return lead == 0 && waits_on_buffer(first) ? kCause : kInCycle + lead;
        }
        chain[length] = cpu;
        if (cpu->state() == State::kRunnable || cpu->wait().kind == kWaitForever) {
            return kRunning + length;
        }
        const Processor* const next = awaited_by(*cpu);
        if ((next != nullptr && is_idle(*next)) || is_second_waiter(*cpu) || is_left_alone(*cpu) ||
            is_overshot(*cpu) || cpu->give_up() != nullptr ||
            (waits_on_buffer(*cpu) && cpu->wait().amount > awaited_buffer(*cpu).pages)) {
            return kCause + length;
        }
        if (next == nullptr) {
            return (!waits_on_buffer(*cpu) ? rank_on_other_core(*cpu)
                    : cpu->wait().kind == kWaitSpace
                        ? kOnUnknown - kRoles
                        : kOnUnknown + (cpu->role == Role::kWriter ? kRoles : 0)) +
                   length;
        }
        cpu = next;
    }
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
        } else if (is_second_waiter(cpu)) {
            text = fmt::format("; a buffer has one consumer, and {} has popped {}",
                               buffer.front.cpu->title(), buffer.front.count);
        } else if (other == nullptr) {
            text = for_pages ? "; nothing has pushed to it" : "; nothing has popped from it";
        } else if (is_idle(*other)) {
            text = fmt::format("; {} has finished after {} {}: do the kernels' loop counts agree?",
                               other->title(), for_pages ? "pushing" : "popping",
                               for_pages ? buffer.back.count : buffer.front.count);
        } else if (rank_of(cpu) == kCause) {
            text = fmt::format("; {} can {} only after this wait",
                               other == &cpu ? "it" : other->title(), for_pages ? "push" : "pop");
        }
    } else if (is_overshot(cpu)) {
        text = "; it has gone past that value: use noc_semaphore_wait_min, or hold the sender back";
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
                const unsigned rank = gave_up ? kCause : rank_of(cpu);
                const bool as_one = rank == kIdleRank && cpu.role >= Role::kUnpack;
                entries_.push_back(
                    {core->rank, as_one ? "compute" : cpu.title(), rank, doing_of(cpu),
                     because_of(cpu), gave_up ? cpu.give_up()->backtrace : cpu.backtrace(),
                     is_second_waiter(cpu) && !gave_up ? awaited_buffer(cpu).front.site : 0});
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
    for (const Entry& entry : entries_) {
        if (sim::Backtrace& other = backtraces.emplace_back(); entry.other_site != 0) {
            other.push(entry.other_site);
        }
    }
    const std::vector<report::CallChain> chains = report::call_chains(backtraces);

    struct Line {
        unsigned rank;
        std::string text;
        std::vector<unsigned> cores;
    };
    std::vector<Line> lines;
    std::map<std::string, size_t> line_of;
    for (size_t index = 0; index < entries_.size(); ++index) {
        const Entry& entry = entries_[index];
        const auto at = [&](size_t number) {
            const report::SourceLocation location = report::shown_line(chains[number]);
            return location.file.empty() ? "" : ", at " + location.text();
        };
        std::string text = fmt::format("{} {}{}{}{}", entry.title, entry.doing, at(index),
                                       entry.because, at(entries_.size() + index));
        for (const report::SourceLocation& caller : report::callers_in(chains[index])) {
            text += "; called from " + caller.text();
        }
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
    if (lines.size() > kMostLines) {
        text += fmt::format("\n  and {} more", lines.size() - kMostLines);
    }
    // By the time that the hang is a finding, the kernels have been told to leave their waits.
    if (const auto cause = std::ranges::min_element(entries_, {}, &Entry::rank);
        debugger::is_attached() && cause != entries_.end() && cause->rank != kIdleRank) {
        report::stop_debugger_at_hang(cause->core, cause->title, text);
    }
    return text;
}

}  // namespace sunfleck::blackhole
