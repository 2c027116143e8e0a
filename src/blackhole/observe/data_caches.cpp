#include "blackhole/observe/data_caches.hpp"

#include <cstring>

#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {

DataCaches::Cache& DataCaches::cache_of(const Processor& cpu) {
    return caches_[cpu.tile() * kRoles + cpu.number()];
}

void DataCaches::loaded(std::span<Tensix* const> cores) {
    for (const Tensix* core : cores) {
        for (const Processor& cpu : core->cpus()) {
            cache_of(cpu) = {};
        }
    }
}

void DataCaches::invalidating(Processor& cpu) { cache_of(cpu) = {}; }

void DataCaches::got_pages(Processor& cpu, uint32_t /*id*/, bool back, uint32_t /*pages*/) {
    if (back) {
        invalidating(cpu);
    }
}

void DataCaches::storing_word(Processor& cpu, uint32_t address, uint32_t value) {
    touching(cpu, address, sizeof value, jit::Probed::kStore, 0);
}

// A store goes through to L1, and its line is fetched anew.
void DataCaches::touching(Processor& cpu, uint32_t address, uint32_t bytes, jit::Probed kind,
                          uintptr_t site) {
    Cache& cache = cache_of(cpu);
    for (uint32_t first = address / kLineBytes * kLineBytes; first < address + bytes;
         first += kLineBytes) {
        const auto line = std::find_if(cache.begin(), cache.end() - 1,
                                       [&](const Line& each) { return each.address == first; });
        const bool hits = line->address == first;
        if (kind == jit::Probed::kStore) {
            line->address = hits ? 0 : line->address;
            continue;
        }
        const uint32_t from = std::max(first, address);
        if (!hits) {
            line->address = first;
            std::memcpy(line->bytes.data(), cpu.tensix.l1(first), kLineBytes);
        } else if (std::memcmp(&line->bytes[from - first], cpu.tensix.l1(from),
                               std::min(first + kLineBytes, address + bytes) - from) != 0) {
            cpu.report("stale-cache",
                       {.fix = "call invalidate_l1_cache() before the load: in a loop that polls, "
                               "at every turn",
                        .site = site},
                       "L1 address {:#x} has changed since this CPU loaded it, and with the data "
                       "cache on it goes on seeing the old value",
                       from);
        }
        std::rotate(cache.begin(), line, line + 1);
    }
}

}  // namespace sunfleck::blackhole
