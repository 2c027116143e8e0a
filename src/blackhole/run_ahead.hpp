// Lets kernels that stream through DRAM run ahead of the card's time, which then follows.
//
// In lockstep every core does a little in each round, and the state of all of them passes through
// the host's caches for every tile. But what a kernel does with its buffers, its compute units and
// DRAM does not depend on the time. So a CPU that keeps to those goes ahead: it runs for dozens of
// tiles in one go, and leaves on a tape the steps that take time, for the Replay.
//
// Before anything that may depend on the time (the clock, a word in L1, another core, a limit that
// is near, a finding) it waits until its tape has been replayed, and goes on in step from there.
//
// Cores run ahead in batches, between rounds, side by side with the replay of the batch before.
// None sees what another writes in the same batch (tensix/batch_dram.hpp), so nothing depends on
// the workers.
#pragma once

#include <memory>
#include <span>

#include "blackhole/replay.hpp"
#include "sim/simulation.hpp"

namespace sunfleck::blackhole {

class RunAhead {
public:
    /// `cores` are by number. All of these must outlive it.
    RunAhead(std::span<const std::unique_ptr<Card>> cards, std::span<Tensix* const> cores,
             sim::Simulation& simulation, bool is_timed);

    bool is_idle() const { return ahead_.empty(); }
    /// When the first tape that has run dry needs more.
    Cycles next_time() const { return replay_.stop_at; }
    /// After a round in which one of this core's CPUs has gone ahead.
    void adopt(TileId core);
    /// Before the core is halted.
    void abandon(TileId core);

    /// What holds for the calls below.
    struct Moment {
        Cycles now;
        /// A deadline is so near that CPUs have to fall in step as soon as they can.
        bool must_settle;
    };

    /// Sees to every tape that has run dry by now: its CPU runs on, or falls in step.
    void feed(const Moment& moment);
    /// Whether the networks hold nothing but packets from tapes.
    bool has_networks_to_itself() const;
    /// If so: replays towards `goal`, and runs the next batch meanwhile. Nothing else on the system
    /// may have anything to do before that time. Call `feed` afterwards.
    void glide(const Moment& moment, Cycles goal) { run_batch(moment, goal); }

private:
    size_t card_of(TileId core) const { return core / (cores_.size() / cards_.size()); }
    bool deserves_a_turn(Tensix& core, Cycles now);
    void run_batch(const Moment& moment, std::optional<Cycles> replay_goal);
    void grant_leases();
    void store_writes();
    void publish(Tensix& core);
    void see_to(Replay::Cursor& cursor);

    const std::span<const std::unique_ptr<Card>> cards_;
    const std::span<Tensix* const> cores_;
    sim::Simulation& simulation_;
    Replay replay_;
    /// The cores with an open tape, and those of them in the present batch. Both by number.
    std::vector<TileId> ahead_;
    std::vector<uint16_t> batch_;
    /// By card. They are given up for as long as cores stay ahead, once one has been in the way.
    std::vector<std::vector<BatchDram::Lease>> leases_;
    bool grants_leases_ = true;
};

}  // namespace sunfleck::blackhole
