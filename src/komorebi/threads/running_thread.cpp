#include "komorebi/threads/running_thread.hpp"

#include <fmt/format.h>

#include <cstring>

#include "komorebi/threads/library.hpp"

namespace sunfleck::detail {
namespace {

blackhole::Cluster::Setup setup_of(Device& device, uint32_t island, uint32_t cluster,
                                   const RegionStore& store, const jit::Binary& binary) {
    blackhole::Card& card = device.card(island);
    return {.name = fmt::format("thread {}", KMX_THREAD(island, cluster)),
            .tile = card.x280(cluster).id(),
            .bank = card.map().tile(blackhole::TileKind::kDram, bank_of_cluster(cluster)),
            .bank_memory = card.memories().bank(bank_of_cluster(cluster)),
            .clock = device.x280_clock,
            .regions = store.of(cluster),
            .binary = binary,
            .imports = thread_library(true),
            .is_checked = device.is_checked(),
            .severities = device.sink.severities(),
            .settings = device.system().options().settings};
}

report::SourceLocation place_of(X280Cpu& cpu) {
    return report::locate(std::array{cpu.backtrace()})[0];
}

}  // namespace

RunningThread::RunningThread(ThreadSurroundings& surroundings, uint32_t on_island,
                             const Thread& thread, const RegionStore& store,
                             const jit::Binary& binary)
    : Cluster(setup_of(surroundings.dispatchers.device, on_island, thread.cluster, store, binary)),
      around(surroundings),
      island(on_island),
      cluster(thread.cluster),
      lead_(thread.lead != 0 ? thread.lead : cluster),
      arguments_{.deadline = static_cast<uint64_t>(thread.deadline * KMX_TICKS_PER_SECOND),
                 .nregions = static_cast<uint32_t>(regions().size()),
                 .nwords = static_cast<uint32_t>(thread.words.size()),
                 .cluster = cluster} {
    std::ranges::copy(thread.words, arguments_.words);
    for (size_t id = 0; id < regions().size(); ++id) {
        arguments_.region[id] = {regions()[id].address, regions()[id].bytes};
    }
    std::memcpy(window() + kArguments, &arguments_, sizeof arguments_);
    library().initialise_data(window());
    if (view(0) == 0 && view(1) == 0) {
        throw BuildError(fmt::format(
            "the thread on cluster {} defines neither kmx_main nor kmx_program", cluster));
    }
}

uint32_t RunningThread::view(unsigned index) const {
    return *reinterpret_cast<const uint32_t*>(window() + library().view() +
                                              index * sizeof(Pointer));
}

double RunningThread::age(const X280Cpu& cpu) const {
    const uint64_t whole_ticks = (cpu.now - began_at_) / blackhole::costs::kCyclesPerTick;
    return static_cast<double>(whole_ticks) / 50;
}

void RunningThread::begin(Cycles time) {
    for (const auto& [other_number, other] : around.threads) {
        if (other->island == island && other->lead_ == lead_) {
            team_.push_back(other.get());
        }
    }
    began_at_ = time;
    deadline_at_ = time + time_of(arguments_.deadline);
    around.dispatchers.device.system().start(*this, time);
}

void RunningThread::serve(X280Cpu& cpu) {
    if (cpu.number() != 0) {
        return cores.work(cpu);
    }
    cpu.spend(clock(blackhole::x280_costs::kThreadStartUp));
    result_.state = "running";
    const auto code = static_cast<uint32_t>(view(0) != 0 ? cpu.call(view(0)) : 0);
    cpu.catch_up();
    result_.code = has_code_ ? result_.code : code;
    result_.microseconds = age(cpu);
    result_.ran = result_.detail.empty();
    result_.state = result_.error == "none" ? "done" : "failed";
    deadline_at_ = kNever;
    mark(cpu, returned_at_);
    if (view(1) != 0) {
        commands.answer_until_stop(cpu, view(1));
    }
    ports.report_missed_tells(cpu);
    flush_all(cpu);
    cpu.tell(&blackhole::Observer::gave_to, dispatcher().tile(), 0U);
    mark(cpu, ended_at_);
}

void RunningThread::mark(X280Cpu& cpu, Cycles& time) {
    time = cpu.now;
    for (RunningThread* each : team_) {
        each->wake(time);
    }
    keep_pace(cpu);
}

void RunningThread::wake(Cycles time) {
    for (unsigned index = 0; index < kCores; ++index) {
        cpu(index).wake(time);
    }
}

void RunningThread::request_stop(Cycles time) {
    stop_at_ = std::min(stop_at_, time);
    wake(stop_at_);
}

void RunningThread::note_error(const char* error, const std::string& detail) {
    if (result_.error == "none") {
        result_.error = error;
        result_.state = "failed";
        result_.ran = false;
        result_.detail += (result_.detail.empty() ? "" : "; ") + detail;
    }
}

int RunningThread::note_interruption(X280Cpu& cpu) {
    const bool is_stop = stop_at_ <= deadline_at_;
    note_error(
        is_stop ? "stopped" : "late",
        fmt::format("{} came while core {} waited for {}", is_stop ? "the stop" : "its deadline",
                    cpu.number(), blackhole::text_of(cpu.label())));
    return is_stop ? KMX_STOPPED : KMX_LATE;
}

bool RunningThread::may_call(X280Cpu& cpu, const char* call) {
    if (cpu.number() == 0 && !cores.is_in_function()) {
        return true;
    }
    const char* const where =
        cpu.number() == 0 ? "in a parallel function" : "on another core than 0";
    note_error("parallel", fmt::format("{} was called {}", call, where));
    cpu.report("thread-call", {}, "{} is called {}, and returns KMX_STOPPED", call, where);
    return false;
}

void RunningThread::set_result(X280Cpu& cpu, uint32_t code, Pointer words, uint32_t count) {
    if (count > KMX_RESULT_WORDS_MAX) {
        note_error("result", fmt::format("kmx_result was given {} words, and keeps 48", count));
        cpu.report("thread-result", {}, "kmx_result is given {} words, and keeps 48", count);
    } else if (cpu.number() != 0) {
        cpu.report("thread-result", {}, "kmx_result is called on core {}, and has no lock",
                   cpu.number());
    }
    has_code_ = true;
    result_.code = code;
    result_.words.resize(std::min<uint32_t>(count, KMX_RESULT_WORDS_MAX));
    cpu.copy_from(result_.words.data(), words, 4 * result_.words.size());
    cpu.spend(clock(blackhole::x280_costs::kLocalWord * result_.words.size()));
}

uint32_t RunningThread::team_clusters(X280Cpu& /*cpu*/) {
    uint32_t bits = 0;
    for (const RunningThread* each : team_) {
        bits |= 1U << each->cluster;
    }
    return bits;
}

int RunningThread::island_of(X280Cpu& cpu, int thread) {
    RunningThread* const other = around.find(thread);
    return other != nullptr ? other->own_island(cpu) : -1;
}

int RunningThread::stop_requested(X280Cpu& cpu) {
    cpu.spend(clock(blackhole::x280_costs::kMailboxLook));
    return cpu.now >= interrupted_at() ? 1 : 0;
}

void RunningThread::set_progress(X280Cpu& cpu, uint32_t where) {
    result_.where = where;
    result_.where_microseconds = age(cpu);
}

void RunningThread::note_timeout(double seconds) {
    if (result_.detail.empty()) {
        result_.detail =
            fmt::format("kmx_main had not returned after {} s{}", seconds, whereabouts());
    }
}

void RunningThread::remove(bool has_had_time) {
    Device& device = around.dispatchers.device;
    if (ended_at_ == kNever && has_had_time) {
        result_.stuck = true;
        result_.ran = false;
        result_.detail += (result_.detail.empty() ? "" : "\n") +
                          std::string("it was still running 2.5 s after the stop request");
        device.sink.add({.rule = "thread-stuck",
                         .message = name + " is still running 2.5 s after it was asked to stop",
                         .sites = {report::site_at(cpu(0).title(), cpu(0).backtrace())}});
    }
    ended_at_ = std::min(ended_at_, device.system().now());
    returned_at_ = std::min(returned_at_, ended_at_);
    device.system().stop(*this);
}

std::string RunningThread::whereabouts() {
    std::string text;
    for (unsigned index = 0; index < kCores && ended_at_ == kNever; ++index) {
        X280Cpu& core = cpu(index);
        const bool is_parked = core.state() == sim::Cpu::State::kParked;
        if (core.state() == sim::Cpu::State::kRunnable || (is_parked && !core.wait_is_idle())) {
            const report::SourceLocation place = place_of(core);
            text += fmt::format("\n  {}, core {} {}{}", name, index,
                                !is_parked ? "is still running"
                                : core.wait().kind == blackhole::kWaitForever
                                    ? "is in an endless loop"
                                    : "waits for " + core.wait_text(),
                                place.file.empty() ? "" : ", at " + place.text());
        }
    }
    return text;
}

}  // namespace sunfleck::detail
