#include "komorebi/threads/running_thread.hpp"
#include "sunfleck_device/km_services.h"

namespace sunfleck::detail {
namespace {

constexpr uint32_t kX280Line = blackhole::Cache::kLineBytes;

bool holds_lines(const blackhole::Cluster::Region* region, uint64_t offset, uint64_t bytes) {
    return region != nullptr && (offset | bytes) % kX280Line == 0 && offset <= region->bytes &&
           bytes <= region->bytes - offset;
}

}  // namespace

Pointer ThreadMemory::region(X280Cpu& cpu, int id, Pointer bytes) {
    const auto* const found = thread_.find_region(id);
    cpu.store<uint64_t>(bytes, found != nullptr ? found->bytes : 0);
    return found != nullptr ? found->view : 0;
}

void ThreadMemory::flush_at(X280Cpu& cpu, int id, uint64_t offset, uint64_t bytes) {
    if (const auto* const found = thread_.find_region(id)) {
        thread_.flush(cpu, *found, offset, bytes);
    }
}

void ThreadMemory::evict(X280Cpu& cpu) {
    thread_.flush_all(cpu);
    cpu.spend(thread_.clock(blackhole::x280_costs::kLineFlush * blackhole::Cache::kLines));
}

int ThreadMemory::push(X280Cpu& cpu, int cluster, int id, uint64_t offset, Pointer source,
                       uint64_t bytes) {
    const RunningThread* const target =
        cluster >= 1 && cluster <= 3 ? thread_.around.find(KMX_THREAD(thread_.island, cluster))
                                     : nullptr;
    if (target == nullptr || !holds_lines(target->find_region(id), offset, bytes) ||
        source % kX280Line != 0) {
        return KMX_BAD;
    }
    const uint32_t address = target->find_region(id)->address + offset;
    cpu.tell(&blackhole::Observer::pushing, target->bank, address, static_cast<uint32_t>(bytes));
    cpu.copy_from(target->bank_memory + address, source, bytes);
    const uint64_t lines = bytes / kX280Line;
    cpu.spend(thread_.clock(blackhole::x280_costs::kLinePush * lines));
    return KMX_OK;
}

int ThreadMemory::begin_copy(X280Cpu& cpu, const Request& request, Pointer handle) {
    if (!thread_.may_call(cpu, request.kind == Copy::kStore ? "kmx_store" : "kmx_fetch")) {
        return KMX_STOPPED;
    }
    const auto dram = cpu.load<kmx_dram>(request.dram);
    const auto* const found = thread_.find_region(request.id);
    const bool is_sound = dram.bank == KM_COPY_INTERLEAVED
                              ? dram.page - 1 < km::detail::kCopyChunkBytes &&
                                    dram.page % kX280Line == 0 && request.bytes % dram.page == 0
                              : dram.bank < device::kDramBanks && dram.address % kX280Line == 0;
    if (!is_sound || request.bytes == 0 || !holds_lines(found, request.offset, request.bytes)) {
        return KMX_BAD;
    }
    if (request.kind != Copy::kFetchClean) {
        thread_.flush(cpu, *found, request.offset, request.bytes);
    }
    const km::detail::CopyArgs args{
        .stores = request.kind == Copy::kStore ? 1U : 0U,
        .region_island = thread_.island,
        .region_bank = bank_of_cluster(thread_.cluster),
        .region_address = static_cast<uint32_t>(found->address + request.offset),
        .address = dram.address,
        .bank = dram.bank,
        .page_bytes = dram.page,
        .first_page = dram.first,
        .bytes = static_cast<uint32_t>(request.bytes)};
    return thread_.commands.post(
        cpu,
        {.handler = KM_HANDLER_COPY,
         .group = {request.first, request.count},
         .args = std::bit_cast<std::array<uint32_t, KM_COMMAND_ARGS>>(args),
         .is_the_librarys = true},
        handle);
}

int ThreadMemory::run_copy(X280Cpu& cpu, const Request& request, uint64_t deadline, Pointer event) {
    int status = begin_copy(cpu, request, 0);
    status = status != KMX_OK ? status : thread_.commands.finish_latest(cpu, deadline, event);
    if (status == KMX_OK && request.kind == Copy::kFetch) {
        flush_at(cpu, request.id, request.offset, request.bytes);
    }
    return status;
}

}  // namespace sunfleck::detail
