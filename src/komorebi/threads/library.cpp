#include "komorebi/threads/library.hpp"

#include <cmath>
#include "blackhole/chip/c_library.hpp"
#include "komorebi/threads/running_thread.hpp"

namespace sunfleck::detail {
namespace {

template <auto kMember>
struct LibraryGate;

template <class Part, class Result, class... Arguments,
          Result (Part::*kMember)(X280Cpu&, Arguments...)>
struct LibraryGate<kMember> {
    static Result call(Arguments... arguments) {
        X280Cpu& cpu = X280Cpu::enter();
        auto& thread = static_cast<RunningThread&>(cpu.cluster);
        thread.check_stack(cpu, cpu.site());
        cpu.spend(thread.call_cycles);
        cpu.catch_up();
        Part& part = std::get<Part&>(std::tie(thread, thread.memory, thread.cores, thread.commands,
                                              thread.ports, thread.ranks));
        return (part.*kMember)(cpu, arguments...);
    }
};

template <auto kMember>
jit::Import library_call(std::string_view name) {
    return blackhole::import_of(name, &LibraryGate<kMember>::call, 0);
}

// These stand for instructions, and cost no call.

void spend_on_lanes(X280Cpu& cpu, size_t lanes) {
    cpu.spend(cpu.cluster.clock(blackhole::x280_costs::kVectorLane * static_cast<double>(lanes)));
}

/// `operation` is one of riscv_vector.h's.
void vector_instruction(int operation, Pointer result, Pointer one, Pointer other, uint32_t scalar,
                        size_t lanes) {
    X280Cpu& cpu = X280Cpu::enter();
    std::array<uint32_t, 128> left, right;
    lanes = std::min(lanes, left.size());
    right.fill(scalar);
    cpu.copy_from(left.data(), one, 4 * lanes);
    cpu.copy_from(right.data(), other, other != 0 ? 4 * lanes : 0);
    for (size_t lane = 0; lane < lanes; ++lane) {
        const uint32_t a = left[lane], b = right[lane];
        left[lane] = std::array{a, a ^ b, a >> b % 32, a * b, a + b}[operation];
    }
    cpu.copy_to(result, left.data(), 4 * lanes);
    spend_on_lanes(cpu, lanes);
}

template <bool kFills>
Pointer copy_or_fill(Pointer to, Pointer from, size_t bytes) {
    X280Cpu& cpu = X280Cpu::enter();
    std::array<char, 512> piece;
    piece.fill(static_cast<char>(from));
    for (size_t done = 0; done < bytes; done += piece.size()) {
        const size_t count = std::min(piece.size(), bytes - done);
        cpu.copy_from(piece.data(), from + done, kFills ? 0 : count);
        cpu.copy_to(to + done, piece.data(), count);
    }
    return to;
}

std::vector<jit::Import> all_thread_imports() {
    return {
        library_call<&RunningThread::arguments>("kmx_args_get"),
        library_call<&RunningThread::set_result>("kmx_result"),
        library_call<&RunningThread::ticks>("kmx_time"),
        library_call<&RunningThread::own_cluster>("kmx_cluster"),
        library_call<&RunningThread::lead_cluster>("kmx_lead"),
        library_call<&RunningThread::team_clusters>("kmx_clusters"),
        library_call<&RunningThread::own_island>("kmx_island"),
        library_call<&RunningThread::islands>("kmx_islands"),
        library_call<&RunningThread::island_of>("kmx_island_of"),
        library_call<&RunningThread::stop_requested>("kmx_stop_requested"),
        library_call<&RunningThread::set_progress>("kmx_progress"),

        library_call<&ThreadMemory::region>("kmx_region"),
        library_call<&ThreadMemory::flush>("kmx_flush"),
        library_call<&ThreadMemory::flush>("kmx_invalidate"),
        library_call<&ThreadMemory::flush_at>("kmx_flush_at"),
        library_call<&ThreadMemory::flush_at>("kmx_invalidate_at"),
        library_call<&ThreadMemory::evict>("kmx_evict"),
        library_call<&ThreadMemory::push>("kmx_push"),
        library_call<&ThreadMemory::copy<ThreadMemory::Copy::kFetch>>("kmx_fetch"),
        library_call<&ThreadMemory::copy<ThreadMemory::Copy::kFetchClean>>("kmx_fetch_clean"),
        library_call<&ThreadMemory::copy<ThreadMemory::Copy::kStore>>("kmx_store"),
        library_call<&ThreadMemory::submit_copy<ThreadMemory::Copy::kFetch>>("kmx_fetch_submit"),
        library_call<&ThreadMemory::submit_copy<ThreadMemory::Copy::kStore>>("kmx_store_submit"),

        library_call<&ThreadCores::parallel>("kmx_parallel"),
        library_call<&ThreadCores::spawn>("kmx_spawn"),
        library_call<&ThreadCores::join>("kmx_join"),
        library_call<&ThreadCores::parallel_all>("kmx_parallel_all"),
        library_call<&ThreadCores::serve_lead>("kmx_serve"),

        library_call<&ThreadCommands::fill>("kmx_command"),
        library_call<&ThreadCommands::attach_block>("kmx_block"),
        library_call<&ThreadCommands::submit>("kmx_submit"),
        library_call<&ThreadCommands::wait>("kmx_wait"),
        library_call<&ThreadCommands::poll>("kmx_poll"),
        library_call<&ThreadCommands::load>("kmx_load"),

        library_call<&ThreadPorts::run>("kmx_port_run"),
        library_call<&ThreadPorts::run_pull>("kmx_pull_run"),
        library_call<&ThreadPorts::is_open>("kmx_port_open"),
        library_call<&ThreadPorts::count>("kmx_port_cores"),
        library_call<&ThreadPorts::owner>("kmx_port_owner"),
        library_call<&ThreadPorts::asked>("kmx_port_asked"),
        library_call<&ThreadPorts::answer>("kmx_port_answer"),
        library_call<&ThreadPorts::told>("kmx_port_told"),
        library_call<&ThreadPorts::tell>("kmx_port_tell"),

        library_call<&ThreadRanks::count>("kmx_ranks"),
        library_call<&ThreadRanks::run>("kmx_messages_run"),
        library_call<&ThreadRanks::next>("kmx_messages_next"),
        library_call<&ThreadRanks::forward>("kmx_messages_forward"),
        library_call<&ThreadRanks::send>("kmx_messages_send"),
        library_call<&ThreadRanks::consume>("kmx_messages_consume"),

        blackhole::import_of("sunfleck_vector", &vector_instruction, 0),
        blackhole::import_of(
            "fmaf", +[](float a, float b, float c) { return std::fma(a, b, c); }, 2),
        blackhole::import_of(
            "fma", +[](double a, double b, double c) { return std::fma(a, b, c); }, 2),
        blackhole::import_of("sunfleck_copy", &copy_or_fill<false>, 2),
        blackhole::import_of("memcpy", &copy_or_fill<false>, 0),
        blackhole::import_of("memset", &copy_or_fill<true>, 0),
    };
}

}  // namespace

std::span<const jit::Import> thread_library(bool with_copies) {
    static const auto* const imports =
        new std::vector(all_thread_imports());  // Outlives every session.
    return std::span(*imports).first(imports->size() - (with_copies ? 0 : 2));
}

}  // namespace sunfleck::detail
