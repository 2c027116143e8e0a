#include "blackhole/observe/recorder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "blackhole/compute/compute_engine.hpp"
#include "blackhole/compute/costs.hpp"
#include "report/run_naming.hpp"

namespace sunfleck::blackhole {
namespace {

// Beside the values of WaitKind.
constexpr uint16_t kZone = 100;
constexpr uint16_t kIdle = 101;
constexpr uint16_t kReturned = 102;
constexpr uint16_t kUnloaded = 103;
// These two only ever have time on a path.
constexpr uint16_t kBusyUpToCall = 104;
constexpr uint16_t kSignalInFlight = 105;

/// Of a PathTracker. A CPU is asked for its path within a round of the hand-over.
constexpr uint32_t kPathMemory = 3;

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
    const std::string noc = fmt::format("NoC {}", object & device::kOnNoc1);
    switch (kind) {
        case kZone:
            return {"zone", text};
        case kIdle:
            return {"idle", "awaiting " + general_text(text)};
        case kReturned:
            return {"idle", "after its end"};
        case kUnloaded:
            return {"idle", "with no kernel"};
        case kBusyUpToCall:
            return {"busy"};
        case kSignalInFlight:
            return {"wait", "a signal to cross the NoC"};
        case kWaitPages:
            return {"buffer", fmt::format("pages in buffer {}", object)};
        case kWaitSpace:
            return {"buffer", fmt::format("room in buffer {}", object)};
        case kWaitBarrier:
            return {
                "transfer",
                ((object & device::kReadsLanded) != 0                          ? "its reads on "
                 : (object & ~device::kOnNoc1) == device::kAtomicsAcknowledged ? "its atomics on "
                                                                               : "its writes on ") +
                    noc,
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

/// The CPU of the same core that has ended a wait for pages, or one within compute; or null.
const KernelCpu* sibling_that_ended(Processor& cpu, const sim::Wait& wait, const char* label) {
    if ((wait.kind == kWaitPages || wait.kind == kWaitSpace) &&
        cpu.tensix.find_buffer(wait.object) != nullptr) {
        const CircularBuffer& buffer = *cpu.tensix.find_buffer(wait.object);
        const bool wants_pages = wait.kind == kWaitPages;
        const uint32_t offered = wants_pages ? buffer.filled() : buffer.pages - buffer.filled();
        return offered < wait.amount ? nullptr : (wants_pages ? buffer.back : buffer.front).cpu;
    }
    if (wait.kind == kWaitMailbox) {
        return &cpu.tensix.cpu(Role::kUnpack);
    }
    // Compute's labels begin with the CPU that they wait for.
    if (wait.kind == kWaitLabelled && label != nullptr && cpu.role >= Role::kUnpack) {
        for (const Role role : {Role::kUnpack, Role::kMath, Role::kPack}) {
            if (std::string_view(label).starts_with(kRoleNames[static_cast<unsigned>(role)])) {
                return &cpu.tensix.cpu(role);
            }
        }
    }
    return nullptr;
}

bool is_at_rest(const KernelCpu& cpu) {
    if (cpu.state() != sim::Cpu::State::kParked) {
        return cpu.state() == sim::Cpu::State::kFinished;
    }
    return cpu.wait_is_idle();
}

/// Lines by kernel and call. Looking one up takes a process, and programs are often loaded again.
struct KnownLines {
    std::mutex mutex;
    std::map<std::tuple<size_t, uintptr_t, std::string>, report::SourceLocation> lines;
};

KnownLines& known_lines() {
    static auto* known = new KnownLines;  // Outlives sessions that end at exit.
    return *known;
}

}  // namespace

WaitLog::WaitLog(Recorder& recorder, KernelCpu& cpu, unsigned core, uint32_t track, size_t& room)
    : recorder_(recorder),
      cpu_(cpu),
      room_(room),
      track_{core, cpu.name()},
      path_(track, kPathMemory) {}

void WaitLog::add_wait(const sim::Wait& wait, const char* what, Cycles start, Cycles end) {
    if (end <= start) {
        return;
    }
    Key key{cpu_.site(), nullptr, wait.kind, wait.object};
    if (wait.kind == kWaitWord || wait.kind == kWaitLabelled) {
        key = what == nullptr && cpu_.label().is_idle
                  ? Key{0, cpu_.label().text, kIdle, 0}
                  : Key{cpu_.site(), what != nullptr ? what : cpu_.label().text, kWaitLabelled, 0};
    } else if (wait.kind == kWaitSpin) {
        key.site = cpu_.spin_site() - 1;
    }
    const uint32_t total = total_for(key);
    follow(wait, key, total, start, end);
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

void WaitLog::follow(const sim::Wait& wait, const Key& key, uint32_t total, Cycles start,
                     Cycles end) {
    const bool is_for_word =
        wait.kind == kWaitWord || wait.kind == kWaitLabelled || wait.kind == kWaitSpin;
    const KernelCpu* sibling = cpu_.kind() == TileKind::kTensix
                                   ? sibling_that_ended(Processor::of(cpu_), wait, key.text)
                                   : nullptr;
    std::optional<profile::Path> ender;
    if (sibling != nullptr) {
        if (const WaitLog* log = recorder_.cores_[track_.core].logs[sibling->number()]) {
            ender = log->path_.up_to(end);
        }
    } else if (is_for_word) {
        const auto address = wait.kind == kWaitWord ? std::optional(wait.object) : std::nullopt;
        if (const auto* signal = recorder_.signals_.ending(track_.core, start, end, address)) {
            ender =
                signal->sibling != nullptr ? signal->sibling->up_to(signal->time) : signal->path;
            if (signal->path && !signal->is_from_dispatcher) {
                total = total_for({key.site, nullptr, kSignalInFlight, 0});
            }
        }
    }
    if (!ender && start > path_.reached()) {
        path_.spend(total_for({key.site, nullptr, kBusyUpToCall, 0}), start);
    }
    path_.follow(std::move(ender), total, end);
}

void WaitLog::add_call(Cycles time) {
    if (time > path_.reached()) {
        path_.spend(total_for({cpu_.site(), nullptr, kBusyUpToCall, 0}), time);
    }
}

void WaitLog::add_zone(const char* name) {
    if (name != nullptr) {
        open_zones_.emplace_back(total_for({cpu_.site(), name, kZone, 0}), cpu_.effect_time());
    } else if (!open_zones_.empty()) {
        add(open_zones_.back().first, open_zones_.back().second, cpu_.effect_time());
        open_zones_.pop_back();
    }
}

void WaitLog::add(uint32_t total, Cycles start, Cycles end) {
    track_.add(total, start, end, recorder_.from_, room_);
}

uint32_t WaitLog::total_for(const Key& key) {
    // Kernels loop, so the next cause is most often just after the latest.
    const auto is_it = [&](const std::pair<Key, uint32_t>& entry) { return entry.first == key; };
    const auto latest = keys_.begin() + latest_key_;
    auto found = std::find_if(latest, keys_.end(), is_it);
    if (found != keys_.end() || (found = std::find_if(keys_.begin(), latest, is_it)) != latest) {
        latest_key_ = found - keys_.begin();
        return found->second;
    }
    const uint32_t cause = recorder_.cause_for(cpu_, key);
    std::vector<profile::Track::Total>& totals = track_.totals;
    const uint32_t total = std::find_if(totals.begin(), totals.end(),
                                        [&](const auto& known) { return known.cause == cause; }) -
                           totals.begin();
    if (total == totals.size()) {
        totals.push_back({cause});
    }
    return keys_.emplace_back(key, total).second;
}

void WaitLog::pause(Cycles end) {
    if (cpu_.state() == sim::Cpu::State::kParked) {
        add_wait(cpu_.wait(), nullptr, cpu_.effect_time(), end);
    } else if (cpu_.state() == sim::Cpu::State::kFinished && cpu_.effect_time() < end) {
        const uint32_t total = total_for({0, nullptr, kReturned, 0});
        add(total, cpu_.effect_time(), end);
        path_.spend(profile::PathShare::kRest, cpu_.effect_time());
        path_.spend(total, end);
    }
    for (; !open_zones_.empty(); open_zones_.pop_back()) {
        add(open_zones_.back().first, open_zones_.back().second, end);
    }
    keys_.clear();
    latest_key_ = 0;
    paused_at_ = end;
}

void WaitLog::resume(Cycles time) {
    if (paused_at_ < time) {
        const uint32_t total = total_for({0, nullptr, kUnloaded, 0});
        add(total, paused_at_, time);
        path_.spend(profile::PathShare::kRest, paused_at_);
        // Whatever has been halted last has made room for this load.
        const profile::Path& before = recorder_.critical_path_;
        path_.follow(before.end() != 0 ? std::optional(before) : std::nullopt, total, time);
    }
}

Recorder::Recorder(profile::Options options, const CardMap& card, const Topology& topology)
    : options_(std::move(options)),
      card_(card),
      island_(topology.cards == 1
                  ? ""
                  : fmt::format(" on island {}", card.first[0] / card.grid.cores())),
      from_(static_cast<Cycles>(options_.from_microseconds * costs::kCyclesPerMicrosecond)),
      process_(getpid()),
      record_{"Blackhole", "", costs::kCyclesPerMicrosecond},
      cores_(card.grid.cores() + card.tiles(TileKind::kX280)),
      traffic_(record_, card, from_),
      signals_(card) {
    record_.card_cores = card.grid.cores();
    record_.peak_bytes = device::kDramBanks * costs::kBankBytesPerCycle;
}

void Recorder::loaded(std::span<Tensix* const> cores) {
    // The first load cannot know of later ones, which so get no more than an even share.
    const size_t sharers = logs_.empty() ? cores.size() : card_.grid.cores();
    if (logs_.empty()) {
        const std::string name = profile::RunNaming::name();
        record_.name = (name.empty() ? cores.front()->image().name : name) + island_;
        record_.caller = profile::RunNaming::caller();
    }

    for (Tensix* core : cores) {
        const unsigned index = card_.index_of(TileKind::kTensix, core->id);
        CoreWaitLogs& own = cores_[index];
        if (!own.room) {
            const size_t events = options_.events_for(logs_.empty(), sharers);
            const size_t transfers = events / 3;
            own.room = events - transfers;
            traffic_.allow(index, transfers);
            record_.peak_operations += static_cast<double>(kMatmulOperations) /
                                       compute_costs::kMatmulPhase /
                                       core->image().compute.fidelity_phases;
        }
        for (unsigned role = 0; role < kRoles; ++role) {
            Processor& cpu = core->cpus()[role];
            if (cpu.code().binary.image == nullptr) {
                continue;
            }
            if (own.logs[role] == nullptr) {
                traffic_.name_track(index, role, logs_.size());
                own.logs[role] = &logs_.emplace_back(*this, cpu, index, logs_.size(), *own.room);
            }
            own.logs[role]->resume(cpu.loaded_at());
        }
    }
}

void Recorder::started(Cluster& cluster) {
    const unsigned index = index_of(cluster.cpu(0));
    CoreWaitLogs& own = cores_[index];
    own.room = options_.events_for(true, card_.grid.cores());
    traffic_.show_clusters();
    for (unsigned number = 0; number < Cluster::kCores; ++number) {
        own.logs[number] =
            &logs_.emplace_back(*this, cluster.cpu(number), index, logs_.size(), *own.room);
        own.logs[number]->resume(cluster.cpu(number).loaded_at());
    }
}

void Recorder::stopping(Cluster& cluster) {
    const std::array<KernelCpu*, Cluster::kCores> cpus{&cluster.cpu(0), &cluster.cpu(1),
                                                       &cluster.cpu(2), &cluster.cpu(3)};
    pause(cpus);
}

void Recorder::waited(KernelCpu& cpu, const sim::Wait& wait, const char* what, Cycles start,
                      Cycles end) {
    log_of(cpu).add_wait(wait, what, start, end);
}

void Recorder::gave_pages(Processor& cpu, uint32_t /*id*/, bool /*back*/) {
    WaitLog& log = log_of(cpu);
    log.add_call(cpu.effect_time());
    signals_.add_hand_over(index_of(cpu), log.path(), cpu.effect_time());
}

void Recorder::storing_word(Processor& cpu, uint32_t address, uint32_t /*value*/) {
    WaitLog& log = log_of(cpu);
    log.add_call(cpu.now);
    signals_.add_store(index_of(cpu), log.path(), cpu.now, address);
}

void Recorder::issuing(Processor& cpu, Request& request) {
    WaitLog& log = log_of(cpu);
    log.add_call(request.time);
    signals_.add_issue(request, log.path());
}

uint32_t Recorder::cause_for(KernelCpu& cpu, const WaitLog::Key& key) {
    profile::Cause cause = describe(key.kind, key.object, key.text);
    // A cause with no site may be that the CPU has no kernel.
    const uintptr_t offset = key.site == 0 ? 0 : key.site - cpu.running_library().library().base();
    const size_t kernel_hash = key.site == 0 ? 0 : cpu.running_library().fingerprint();
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = cause_numbers_.try_emplace(
        {cpu.number(), kernel_hash, offset, cause.text}, record_.causes.size());
    if (is_new) {
        record_.causes.push_back(std::move(cause));
        Source& source = sources_.emplace_back(Source{entry->second, kernel_hash, offset, nullptr});
        if (key.kind == kWaitPages || key.kind == kWaitSpace) {
            const CircularBuffer& buffer = *Processor::of(cpu).tensix.find_buffer(key.object);
            source.other_end = key.kind == kWaitPages ? &buffer.back : &buffer.front;
        }
        if (key.site != 0) {
            source.backtrace.push(key.site);
            if (sim::Cpu::current() == &cpu) {
                source.backtrace.capture();
            }
        }
    }
    return entry->second;
}

void Recorder::locate_causes() {
    KnownLines& known = known_lines();
    const std::lock_guard lock(known.mutex);
    std::vector<report::SourceLocation*> places;
    std::vector<report::SourceLocation*> unknown;
    std::vector<sim::Backtrace> backtraces;
    for (const Source& source : sources_) {
        const auto [entry, is_new] = known.lines.try_emplace(
            {source.kernel_hash, source.offset, record_.causes[source.cause].text});
        places.push_back(&entry->second);
        if (is_new) {
            unknown.push_back(&entry->second);
            backtraces.push_back(source.backtrace);
        }
    }
    const std::vector<report::SourceLocation> found = report::locate(backtraces);
    for (size_t index = 0; index < found.size(); ++index) {
        *unknown[index] = found[index];
    }
    for (size_t index = 0; index < sources_.size(); ++index) {
        profile::Cause& cause = record_.causes[sources_[index].cause];
        cause.location = *places[index];
        if (const CircularBuffer::End* end = sources_[index].other_end;
            end != nullptr && end->cpu != nullptr) {
            cause.peer = end->cpu->name();
        }
    }
    sources_.clear();
}

void Recorder::halting(std::span<Tensix* const> cores) {
    std::vector<KernelCpu*> cpus;
    for (Tensix* core : cores) {
        for (Processor& cpu : core->cpus()) {
            if (cpu.state() != sim::Cpu::State::kOff) {
                cpus.push_back(&cpu);
                record_.operations += cpu.operations();
            }
        }
    }
    pause(cpus);
}

void Recorder::pause(std::span<KernelCpu* const> cpus) {
    if (getpid() != process_) {
        return;
    }
    Cycles end = 0;
    for (const KernelCpu* cpu : cpus) {
        end = std::max(end, cpu->effect_time());
    }
    if (end > critical_path_.end()) {
        KernelCpu* last = *std::ranges::find(cpus, end, &KernelCpu::effect_time);
        critical_path_ = log_of(*last).path().up_to(end).value_or(critical_path_);
    }
    for (KernelCpu* cpu : cpus) {
        record_.cut_short |= !is_at_rest(*cpu);
        log_of(*cpu).pause(end);
    }
    record_.end = std::max(record_.end, end);
    locate_causes();
}

void Recorder::run_ended() {
    if (getpid() != process_ || logs_.empty()) {
        return;
    }
    for (WaitLog& log : logs_) {
        log.resume(record_.end);
        record_.tracks.push_back(std::move(log.track()));
    }
    record_.path = critical_path_.shares();
    traffic_.finish();
    profile::append(options_, std::move(record_));
}

}  // namespace sunfleck::blackhole
