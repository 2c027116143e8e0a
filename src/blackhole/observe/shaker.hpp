#pragma once

#include <map>
#include <random>
#include <utility>

#include "blackhole/chip/observer.hpp"

namespace sunfleck::blackhole {

/// Holds up CPUs and transfers at random, within what the card may do, so that a program meets
/// orders that the plain model never gives it. It is the one observer that changes a run, and needs
/// the system to have one worker.
class Shaker final : public Observer {
public:
    explicit Shaker(uint32_t seed) : random_(seed) {}

private:
    void loaded(std::span<Tensix* const> cores) override;
    void gave_pages(Processor& cpu, uint32_t id, bool back) override;
    void passed_barrier(Processor& cpu, uint32_t flags, uint32_t tag) override;
    void issuing(Processor& cpu, Request& request) override;

    Cycles delay();

    std::mt19937_64 random_;
    /// For each CPU, by NoC and target: when the route's latest packet may go.
    std::map<const Processor*, std::map<std::pair<unsigned, TileId>, Cycles>> departures_;
};

}  // namespace sunfleck::blackhole
