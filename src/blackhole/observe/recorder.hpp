// Records where one card's time goes in a run. It exists only while a profile is asked for, and
// only looks: no result or time depends on it.
//
// Each CPU has a log, which only that CPU's worker writes to. Only the list of causes is shared,
// and locked; a log goes there once for each new cause.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "blackhole/observe/signals.hpp"
#include "blackhole/observe/traffic.hpp"
#include "blackhole/tensix/tensix.hpp"
#include "blackhole/x280/cluster.hpp"
#include "report/profile_record.hpp"

namespace sunfleck::blackhole {

class Recorder;

/// One CPU's waits and zones, and the critical path that leads to it. The rest of its time, it or
/// its unit is busy.
class WaitLog {
public:
    WaitLog(Recorder& recorder, KernelCpu& cpu, unsigned core, uint32_t track, size_t& room);

    /// `what` is the label of a wait that has one.
    void add_wait(const sim::Wait& wait, const char* what, Cycles start, Cycles end);
    /// On a path, the busy time up to `time` is put down to the call that the CPU is in.
    void add_call(Cycles time);
    /// Opens a zone, or with null closes the innermost.
    void add_zone(const char* name);
    /// The CPU is halted: what is open ends at `end`.
    void pause(Cycles end);
    /// The CPU has had no kernel from the pause, or from time 0, until `time`.
    void resume(Cycles time);

    profile::Track& track() { return track_; }
    const profile::PathTracker& path() const { return path_; }

    /// What tells one cause from another, within one load.
    struct Key {
        uintptr_t site;
        const char* text;
        uint16_t kind;
        uint32_t object;

        bool operator==(const Key&) const = default;
    };

private:
    uint32_t total_for(const Key& key);
    void add(uint32_t total, Cycles start, Cycles end);
    /// Takes over the path of whoever has ended the wait, if that is known.
    void follow(const sim::Wait& wait, const Key& key, uint32_t total, Cycles start, Cycles end);

    Recorder& recorder_;
    KernelCpu& cpu_;
    size_t& room_;
    profile::Track track_;
    profile::PathTracker path_;
    /// Those of the present load, each with the number of its total.
    std::vector<std::pair<Key, uint32_t>> keys_;
    size_t latest_key_ = 0;
    uint32_t latest_total_ = 0;
    Cycles latest_end_ = kNever;
    Cycles paused_at_ = 0;
    std::vector<std::pair<uint32_t, Cycles>> open_zones_;
};

class Recorder final : public Observer {
public:
    Recorder(profile::Options options, const CardMap& card, const Topology& topology);

    /// Appends the run to the profile.
    void run_ended() override;

private:
    friend class WaitLog;

    /// Where a cause is, until its line has been looked up.
    struct Source {
        uint32_t cause;
        size_t kernel_hash;
        uintptr_t offset;  ///< Of the call, in its kernel.
        /// The end of a buffer at which the other side works.
        const CircularBuffer::End* other_end;
        sim::Backtrace backtrace;
    };

    struct CoreWaitLogs {
        /// How many more spans its timeline takes; nothing until it is first loaded.
        std::optional<size_t> room;
        std::array<WaitLog*, kRoles> logs{};
    };

    void loaded(std::span<Tensix* const> cores) override;
    void halting(std::span<Tensix* const> cores) override;
    void started(Cluster& cluster) override;
    void stopping(Cluster& cluster) override;
    void crossed(unsigned to_card, unsigned link, uint32_t bytes, uint64_t length) override {
        traffic_.add_crossing(to_card, link, bytes, length);
    }
    void waited(KernelCpu& cpu, const sim::Wait& wait, const char* what, Cycles start,
                Cycles end) override;
    void gave_pages(Processor& cpu, uint32_t id, bool back) override;
    void passed_dst(Processor& cpu, uint32_t /*section*/) override {
        log_of(cpu).add_call(cpu.effect_time());
    }
    void storing_word(Processor& cpu, uint32_t address, uint32_t value) override;
    void issuing(Processor& cpu, Request& request) override;
    void landing(TileId tile, const Delivery& delivery) override {
        signals_.add_landing(tile, delivery);
    }
    void entered_zone(KernelCpu& cpu, const char* name) override { log_of(cpu).add_zone(name); }
    void stalled(unsigned noc, unsigned link, uint64_t length) override {
        traffic_.demand().links[noc][link] += length;
    }
    void took_channels(unsigned noc, std::span<const uint16_t> links, uint64_t length) override {
        for (const uint16_t link : links) {
            traffic_.demand().channels[noc][link] += length;
        }
    }
    void routed(unsigned noc, std::span<const uint16_t> links, uint64_t length) override {
        traffic_.add_route(noc, links, length);
    }
    void departed(const Request& request, Cycles departure, Cycles arrival) override {
        traffic_.add_packet(request, departure, arrival);
        signals_.add_departure(request, arrival);
    }

    /// In the record, the clusters come after the cores.
    unsigned index_of(const KernelCpu& cpu) const {
        return card_.index_of(cpu.kind(), cpu.tile()) +
               (cpu.kind() == TileKind::kX280 ? card_.grid.cores() : 0);
    }
    WaitLog& log_of(KernelCpu& cpu) { return *cores_[index_of(cpu)].logs[cpu.number()]; }
    void pause(std::span<KernelCpu* const> cpus);
    /// Any worker may call it.
    uint32_t cause_for(KernelCpu& cpu, const WaitLog::Key& key);
    /// The kernels of the causes that have no line yet must still be loaded.
    void locate_causes();

    const profile::Options options_;
    const CardMap card_;
    /// What follows the program's name, if there are several cards.
    const std::string island_;
    const Cycles from_;
    const int process_;
    profile::Record record_;
    std::vector<CoreWaitLogs> cores_;
    std::deque<WaitLog> logs_;
    Traffic traffic_;
    Signals signals_;
    /// That of the CPU which has been at work latest.
    profile::Path critical_path_;
    std::mutex mutex_;
    /// By role, kernel, offset and text.
    std::map<std::tuple<unsigned, size_t, uintptr_t, std::string>, uint32_t> cause_numbers_;
    std::vector<Source> sources_;
};

}  // namespace sunfleck::blackhole
