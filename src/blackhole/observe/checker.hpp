// Finds races by happens-before, among the CPUs, tiles and transfers in flight of a whole system.
//
// A transfer's accesses are noted when it is issued, and stay unordered with everything until a
// barrier covers them or a signal follows them on the same route. So a finding does not depend on
// how fast the transfer was. It needs the system to have one worker.
#pragma once

#include <memory>
#include <span>

#include "blackhole/chip/observer.hpp"
#include "blackhole/observe/blank_tensors.hpp"
#include "blackhole/observe/bounds.hpp"
#include "report/sink.hpp"

namespace sunfleck::blackhole {

struct CheckOptions {
    /// If not 0, the seed of a Shaker.
    uint32_t schedule = 0;
    /// Fills memory that was never written with junk when it is read, to see if that matters.
    bool poison = false;
};

class Checker : public Observer {
public:
    /// `cores` are all of the system's, by number. `bounds` and `blanks` must outlive it. Throws
    /// std::invalid_argument if the cores are too many.
    static std::unique_ptr<Checker> create(const Topology& topology, std::span<Tensix* const> cores,
                                           const Bounds& bounds, BlankTensors& blanks, bool poison);

    virtual bool has_findings() const = 0;
    virtual bool has_errors(const report::Sink& sink) const = 0;
    /// Passes on the new ones. Their kernels must still be loaded.
    virtual void publish(report::Sink& sink) = 0;
};

}  // namespace sunfleck::blackhole
