// A thread's calls on its regions.
#pragma once

#include "komorebi/threads/thread_part.hpp"

namespace sunfleck::detail {

class ThreadMemory {
public:
    enum class Copy { kFetch, kFetchClean, kStore };

    explicit ThreadMemory(RunningThread& thread) : thread_(thread) {}

    Pointer region(X280Cpu& cpu, int id, Pointer bytes);
    void flush(X280Cpu& cpu, int id) { flush_at(cpu, id, 0, UINT64_MAX); }
    void flush_at(X280Cpu& cpu, int id, uint64_t offset, uint64_t bytes);
    void evict(X280Cpu& cpu);
    int push(X280Cpu& cpu, int cluster, int id, uint64_t offset, Pointer source, uint64_t bytes);

    template <Copy kKind>
    int copy(X280Cpu& cpu, int id, uint64_t offset, Pointer dram, uint64_t bytes, uint32_t first,
             uint32_t count, uint64_t deadline, Pointer event) {
        return run_copy(cpu, {kKind, id, offset, dram, bytes, first, count}, deadline, event);
    }
    template <Copy kKind>
    int submit_copy(X280Cpu& cpu, int id, uint64_t offset, Pointer dram, uint64_t bytes,
                    uint32_t first, uint32_t count, Pointer handle) {
        return begin_copy(cpu, {kKind, id, offset, dram, bytes, first, count}, handle);
    }

private:
    struct Request {
        Copy kind;
        int id;
        uint64_t offset;
        Pointer dram;
        uint64_t bytes;
        uint32_t first, count;
    };

    int begin_copy(X280Cpu& cpu, const Request& request, Pointer handle);
    int run_copy(X280Cpu& cpu, const Request& request, uint64_t deadline, Pointer event);

    RunningThread& thread_;
};

}  // namespace sunfleck::detail
