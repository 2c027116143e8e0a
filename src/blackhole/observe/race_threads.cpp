// The accesses and hand-overs of programs on X280 clusters.
#include "blackhole/observe/race_checker.hpp"

namespace sunfleck::blackhole::checker {

void RaceChecker::started(Cluster& cluster) {
    CoreState& state = cores_[home_of(cluster.tile)];
    state.cluster = &cluster;
    Load& load = state.loads.emplace_back();
    for (unsigned number = 0; number < Cluster::kCores; ++number) {
        state.cpus[number].knows.join(host_);
        load.code[number] = cluster.cpu(number).code();
    }
    caches_.add(cluster);
}

void RaceChecker::host_touching(TileId bank, uint32_t address, uint32_t bytes, bool writes) {
    caches_.note_outside(bank, address, bytes, writes, nullptr);
    if (writes) {
        note_written({bank, address, bytes});
    }
}

void RaceChecker::thread_touching(KernelCpu& cpu, TileId tile, uint32_t address, uint32_t bytes,
                                  jit::Probed kind, uintptr_t site) {
    const Span span{tile, address, bytes};
    const bool stores = kind >= jit::Probed::kStore;
    if (in_dram(span)) {
        caches_.note_cached(cpu, address, bytes, stores, site);
    }
    if (kind == jit::Probed::kAtomic) {
        word_at(tile, address).is_flag = true;
        learn_from(cpu, tile, address);
    }
    if (!stores) {
        read(cpu, span, stamp_of(cpu, static_cast<Use>(kind), site));
        return;
    }
    write(cpu, span, stamp_of(cpu, Use::kStore, site));
    if (Word* word = l1s_[tile].words.find(address)) {
        word->knows.join(share(cpu));
    } else {
        advance(state_of(cpu).knows.at(cpu.number()));
    }
}

void RaceChecker::pushing(KernelCpu& cpu, TileId bank, uint32_t address, uint32_t bytes) {
    caches_.note_outside(bank, address, bytes, true, &cpu);
    write(cpu, {bank, address, bytes}, stamp_of(cpu, Use::kStore, cpu.site()));
}

void RaceChecker::flushed(KernelCpu& cpu, TileId /*bank*/, uint32_t address, uint32_t bytes) {
    caches_.note_flush(cpu, address, bytes);
}

void RaceChecker::gave_to(KernelCpu& cpu, TileId cluster, unsigned channel) {
    (channel == 0 ? clusters_.at(cluster)
                  : channels_.try_emplace({cluster, channel}, host_).first->second)
        .join(share(cpu));
}

void RaceChecker::took_from(KernelCpu& cpu, TileId cluster, unsigned channel) {
    state_of(cpu).knows.join(channel == 0
                                 ? clusters_.at(cluster)
                                 : channels_.try_emplace({cluster, channel}, host_).first->second);
}

}  // namespace sunfleck::blackhole::checker
