#include "blackhole/observe/cache_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace sunfleck::blackhole::checker {
namespace {

constexpr uint32_t kCacheLine = Cache::kLineBytes;

/// Calls `visit(line, mask)` for each line that these bytes lie in.
template <class Visit>
void for_each_line(uint32_t address, uint32_t bytes, Visit visit) {
    for (const uint32_t end = address + bytes; address != end;) {
        const uint32_t first = address % kCacheLine;
        const uint32_t count = std::min(kCacheLine - first, end - address);
        visit(address - first, ~uint64_t{0} >> (kCacheLine - count) << first);
        address += count;
    }
}

}  // namespace

void CacheWatch::remove(const Cluster& cluster) {
    std::erase_if(watched_, [&](const Watched& each) { return each.cluster == &cluster; });
}

CacheWatch::Watched& CacheWatch::watched_by(const KernelCpu& cpu) {
    return *std::ranges::find_if(
        watched_, [&](const Watched& each) { return each.cluster->tile == cpu.tile(); });
}

void CacheWatch::note_cached(KernelCpu& cpu, uint32_t address, uint32_t bytes, bool stores,
                             uintptr_t site) {
    Watched& own = watched_by(cpu);
    const TileId bank = own.cluster->bank;
    for (Watched& other : watched_) {
        if (&other != &own && other.cluster->bank == bank) {
            meet(other, address, bytes, stores, {&cpu, site});
        }
    }
    for_each_line(address, bytes, [&](uint32_t start, uint64_t mask) {
        Line& line = own.lines[start];
        if (stores) {
            line.unflushed |= mask;
            line.stale &= ~mask;
            line.store = {&cpu, site};
        } else if ((line.stale & mask) != 0) {
            report("stale-cache", bank, start + std::countr_zero(line.stale & mask),
                   "was written after the thread's cache had taken its line", {&cpu, site},
                   "loads it", line.outside_write, "wrote it");
        }
    });
}

void CacheWatch::note_outside(TileId bank, uint32_t address, uint32_t bytes, bool writes,
                              const KernelCpu* cpu) {
    for (Watched& each : watched_) {
        if (each.cluster->bank == bank && !each.lines.empty()) {
            meet(each, address, bytes, writes, {cpu, cpu != nullptr ? cpu->site() : 0});
        }
    }
}

void CacheWatch::meet(Watched& watched, uint32_t address, uint32_t bytes, bool writes,
                      Access access) {
    for_each_line(address, bytes, [&](uint32_t start, uint64_t mask) {
        const auto found = watched.lines.find(start);
        if (found == watched.lines.end()) {
            return;
        }
        Line& line = found->second;
        if (writes) {
            line.stale |= mask;
            line.outside_write = access;
        } else if ((line.unflushed & mask) != 0) {
            report("missing-flush", watched.cluster->bank,
                   start + std::countr_zero(line.unflushed & mask),
                   "is read while the thread's store may still be in its cache", line.store,
                   "stored to it", access, "reads it");
        }
    });
}

void CacheWatch::note_flush(KernelCpu& cpu, uint32_t address, uint32_t bytes) {
    Watched& own = watched_by(cpu);
    for_each_line(address, bytes, [&](uint32_t start, uint64_t /*mask*/) {
        const auto flushed = own.lines.extract(start);
        if (const Line* line = flushed ? &flushed.mapped() : nullptr;
            line != nullptr && line->unflushed != 0 && line->stale != 0) {
            report("lost-write", own.cluster->bank, start + std::countr_zero(line->stale),
                   "was written by another, and the write-back of the thread's dirty line destroys "
                   "that",
                   line->store, "dirtied its line", line->outside_write, "wrote it");
        }
    });
}

std::string CacheWatch::name_of(TileId bank, uint32_t address) const {
    for (const Watched& each : watched_) {
        for (const Cluster::Region& region : each.cluster->regions()) {
            if (each.cluster->bank == bank && address - region.address < region.bytes) {
                return fmt::format("byte {} of region '{}' of {}", address - region.address,
                                   region.name, each.cluster->name);
            }
        }
    }
    return "";
}

void CacheWatch::report(report::Rule rule, TileId bank, uint32_t address, const char* what,
                        Access thread, const char* its_action, Access other,
                        const char* other_action) {
    if (!reported_.emplace(rule.name(), thread.site, other.site).second) {
        return;
    }
    UnlocatedFinding& found = findings_.emplace_back(UnlocatedFinding{
        .finding = {.rule = rule, .message = name_of(bank, address) + " " + what}});
    // A backtrace of the running CPU leads out of our headers, to the user's line.
    const auto add = [&](Access access, const char* action) {
        found.add_site(access.cpu->title(), access.site, action);
        if (sim::Cpu::current() == access.cpu && access.site == access.cpu->site()) {
            found.backtraces.back() = {};
            found.backtraces.back().capture();
        }
    };
    add(thread, its_action);
    if (other.cpu != nullptr) {
        add(other, other_action);
    } else {
        found.finding.message += fmt::format("; the host or the dispatcher {}", other_action);
    }
}

}  // namespace sunfleck::blackhole::checker
