// A run's threads: each island has its own copy of those that a program declares.
#pragma once

#include "komorebi/threads/thread_desk.hpp"

namespace sunfleck::detail {

class Threads final : private Peer {
public:
    /// After so long, one that was asked to stop is stuck.
    static constexpr Cycles kTimeToStop = 2'500'000 * blackhole::costs::kCyclesPerMicrosecond;

    /// The one that has threads. Throws ProgramError if several have, or if one needs a thread that
    /// it lacks.
    static std::optional<size_t> program_of(std::span<const PlacedProgram> placed);

    /// Builds them, and fills their regions.
    Threads(const std::shared_ptr<Device>& device, ThreadSurroundings surroundings,
            std::span<const PlacedProgram> placed, size_t owner);

    Dispatcher::Agent& desk() { return desk_; }
    /// Connects a core that has just been loaded to its X280 port.
    void initialise(const blackhole::Tensix& core);
    void start(Cycles time);

    /// Throws std::out_of_range.
    RunningThread& operator[](uint32_t number) const;
    std::vector<RunningThread*> all() const;
    /// The latest time at which a `kmx_main` has returned.
    Cycles latest_return() const;
    /// Takes them off their clusters. Their results and regions stay.
    void on_end();

private:
    void connect_ports(const Ports& ports, uint32_t island);
    void advance(Cycles end) override;
    std::string whereabouts() const override;

    ThreadSurroundings around_;
    std::deque<RegionStore> stores_;
    ThreadDesk desk_{around_};
    /// Those that are on their clusters.
    std::vector<RunningThread*> running_;
};

}  // namespace sunfleck::detail
