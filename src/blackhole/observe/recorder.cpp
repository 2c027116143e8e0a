#include "blackhole/observe/recorder.hpp"

#include <unistd.h>

#include "blackhole/compute/compute_engine.hpp"
#include "blackhole/compute/costs.hpp"

namespace sunfleck::blackhole {
namespace {

// Beside the values of WaitKind.
constexpr uint16_t kZone = 100;
constexpr uint16_t kIdle = 101;
constexpr uint16_t kReturned = 102;

/// A label with no particular numbers in it.
std::string general_text(const char* label) {
    std::string text = label != nullptr ? label : "";
    for (const std::string_view field : {"{}", "{group}"}) {
        for (size_t at = 0; (at = text.find(field)) != std::string::npos;) {
            text.replace(at, field.size(), "N");
        }
    }
    return text;
}

profile::Cause describe(uint16_t kind, uint32_t object, const char* text) {
    const std::string noc = "NoC " + std::to_string(object & device::kOnNoc1);
    switch (kind) {
        case kZone:
            return {"zone", text};
        case kIdle:
            return {"idle", "awaiting " + general_text(text)};
        case kReturned:
            return {"idle", "after its end"};
        case kWaitPages:
            return {"buffer", "pages in buffer " + std::to_string(object)};
        case kWaitSpace:
            return {"buffer", "room in buffer " + std::to_string(object)};
        case kWaitBarrier:
            return {
                "transfer",
                ((object & device::kReadsLanded) != 0 ? "its reads on " : "its writes on ") + noc,
                noc};
        case kWaitNetwork:
            return {"transfer", "the NoC to take a transfer"};
        case kWaitMailbox:
            return {"wait", "unpack to get its pages", "unpack"};
        case kWaitSpin:
            return {"wait", "memory to change"};
        case kWaitForever:
            return {"wait", "the end of an endless loop"};
        default:
            return {"wait", general_text(text)};
    }
}

bool is_at_rest(const Processor& cpu) {
    if (cpu.state() != engine::Cpu::State::kParked) {
        return cpu.state() == engine::Cpu::State::kFinished;
    }
    return (cpu.wait().kind == kWaitWord || cpu.wait().kind == kWaitLabelled) && cpu.label.is_idle;
}

/// Lines by kernel and call. Looking one up takes a process, and programs are often loaded again.
struct KnownLines {
    std::mutex mutex;
    std::map<std::tuple<size_t, uintptr_t, std::string>, check::SourceLocation> lines;
};

KnownLines& known_lines() {
    static auto* known = new KnownLines;  // Outlives sessions that end at exit.
    return *known;
}

}  // namespace

void Processor::record_wait(const engine::Wait& wait, const char* what, Cycles start, Cycles end) {
    tape->add_wait(wait, what, start, end);
}

Tape::Tape(Recorder& recorder, Processor& cpu, size_t& room)
    : recorder_(recorder), cpu_(cpu), room_(room), track_{cpu.tensix.index, cpu.name()} {}

void Tape::add_wait(const engine::Wait& wait, const char* what, Cycles start, Cycles end) {
    start = std::max(start, cpu_.unit_done);
    if (end <= start) {
        return;
    }
    Key key{cpu_.site, nullptr, wait.kind, wait.object};
    if (wait.kind == kWaitWord || wait.kind == kWaitLabelled) {
        key = what == nullptr && cpu_.label.is_idle
                  ? Key{0, cpu_.label.text, kIdle, 0}
                  : Key{cpu_.site, what != nullptr ? what : cpu_.label.text, kWaitLabelled, 0};
    } else if (wait.kind == kWaitSpin) {
        key.site = cpu_.spin_site - 1;
    }
    const uint32_t total = total_for(key);
    // A wait may come in parts: asleep, and then up to a time stamp.
    if (total == latest_total_ && start == latest_end_ && !track_.cut && !track_.spans.empty() &&
        track_.spans.back().total == total) {
        track_.totals[total].cycles += end - start;
        track_.spans.back().end = end;
    } else {
        add(total, start, end);
    }
    latest_total_ = total;
    latest_end_ = end;
}

void Tape::add_zone(const char* name) {
    if (name != nullptr) {
        open_zones_.emplace_back(total_for({cpu_.site, name, kZone, 0}), cpu_.effect_time());
    } else if (!open_zones_.empty()) {
        add(open_zones_.back().first, open_zones_.back().second, cpu_.effect_time());
        open_zones_.pop_back();
    }
}

void Tape::add(uint32_t total, Cycles start, Cycles end) {
    track_.add(total, start, end, recorder_.from_, room_);
}

uint32_t Tape::total_for(const Key& key) {
    // Kernels loop, so the next cause is most often just after the latest.
    const auto latest = keys_.begin() + latest_total_;
    auto found = std::find(latest, keys_.end(), key);
    if (found != keys_.end() || (found = std::find(keys_.begin(), latest, key)) != latest) {
        return found - keys_.begin();
    }
    track_.totals.push_back({recorder_.cause_for(cpu_, key)});
    keys_.push_back(key);
    return keys_.size() - 1;
}

profile::Track Tape::finish(Cycles end) {
    const bool returned = cpu_.state() == engine::Cpu::State::kFinished;
    if (cpu_.state() == engine::Cpu::State::kParked) {
        add_wait(cpu_.wait(), nullptr, cpu_.now, end);
    } else if (returned && cpu_.effect_time() < end) {
        add(total_for({0, nullptr, kReturned, 0}), cpu_.effect_time(), end);
    }
    for (; !open_zones_.empty(); open_zones_.pop_back()) {
        add(open_zones_.back().first, open_zones_.back().second, end);
    }
    cpu_.tape = nullptr;
    return std::move(track_);
}

Recorder::Recorder(profile::Options options, const ProgramImage& program, std::deque<Tensix>& cores)
    : options_(std::move(options)),
      from_(static_cast<Cycles>(options_.from_microseconds * costs::kCyclesPerMicrosecond)),
      process_(getpid()),
      record_{"Blackhole", program.name, costs::kCyclesPerMicrosecond},
      traffic_(record_, cores.front().grid, from_) {
    for (unsigned role = 0; role < kRoles; ++role) {
        if (const auto& image = program.kernels[role].image) {
            kernel_hashes_[role] = std::hash<std::string>{}(*image);
        }
    }
    for (const CoreImage& image : program.cores) {
        const size_t events = options_.events_for(rooms_.empty(), program.cores.size());
        const size_t transfers = events / 3;
        rooms_.push_back(events - transfers);
        traffic_.allow(image.core, transfers);
        for (unsigned role = 0; role < kRoles; ++role) {
            if (program.kernels[role].image != nullptr) {
                Processor& cpu = cores[image.core].cpu(static_cast<Role>(role));
                traffic_.name_track(image.core, role, tapes_.size());
                cpu.tape = &tapes_.emplace_back(*this, cpu, rooms_.back());
            }
        }
    }
    record_.peak_operations = static_cast<double>(program.cores.size() * kMatmulOperations) /
                              compute_costs::kMatmulPhase / program.compute.fidelity_phases;
    record_.peak_bytes = device::kDramBanks * costs::kBankBytesPerCycle;
}

uint32_t Recorder::cause_for(Processor& cpu, const Tape::Key& key) {
    profile::Cause cause = describe(key.kind, key.object, key.text);
    const uintptr_t offset = key.site == 0 ? 0 : key.site - cpu.image_start;
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] =
        cause_numbers_.try_emplace({cpu.role, offset, cause.text}, sources_.size());
    if (is_new) {
        record_.causes.push_back(std::move(cause));
        Source& source = sources_.emplace_back(Source{cpu.role, offset, nullptr});
        if (key.kind == kWaitPages || key.kind == kWaitSpace) {
            const CircularBuffer& buffer = *cpu.tensix.find_buffer(key.object);
            source.other_end = key.kind == kWaitPages ? &buffer.back : &buffer.front;
        }
        if (key.site != 0) {
            source.backtrace.push(key.site);
            if (engine::Cpu::current() == &cpu) {
                source.backtrace.capture();
            }
        }
    }
    return entry->second;
}

void Recorder::locate_causes() {
    KnownLines& known = known_lines();
    const std::lock_guard lock(known.mutex);
    std::vector<check::SourceLocation*> places;
    std::vector<check::SourceLocation*> unknown;
    std::vector<engine::Backtrace> backtraces;
    for (size_t cause = 0; cause < sources_.size(); ++cause) {
        const Source& source = sources_[cause];
        const auto [entry, is_new] =
            known.lines.try_emplace({kernel_hashes_[static_cast<int>(source.role)], source.offset,
                                     record_.causes[cause].text});
        places.push_back(&entry->second);
        if (is_new) {
            unknown.push_back(&entry->second);
            backtraces.push_back(source.backtrace);
        }
    }
    const std::vector<check::SourceLocation> found = check::locate(backtraces);
    for (size_t index = 0; index < found.size(); ++index) {
        *unknown[index] = found[index];
    }
    for (size_t cause = 0; cause < sources_.size(); ++cause) {
        record_.causes[cause].location = *places[cause];
        if (const CircularBuffer::End* end = sources_[cause].other_end;
            end != nullptr && end->cpu != nullptr) {
            record_.causes[cause].peer = end->cpu->name();
        }
    }
}

void Recorder::finish() {
    if (getpid() != process_) {
        return;
    }
    for (const Tape& tape : tapes_) {
        record_.end = std::max(record_.end, tape.cpu_.effect_time());
        record_.operations += tape.cpu_.operations;
        record_.cut_short |= !is_at_rest(tape.cpu_);
    }
    for (Tape& tape : tapes_) {
        record_.tracks.push_back(tape.finish(record_.end));
    }
    locate_causes();
    traffic_.finish();
    profile::append(options_, std::move(record_));
}

}  // namespace sunfleck::blackhole
