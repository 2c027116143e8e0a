// Advances the card during a host call, and keeps that call interruptible.
#pragma once

#include <functional>

#include "host/device.hpp"

namespace sunfleck::detail {

using engine::Cycles;
using engine::kNever;

/// What runs beside the cores, between rounds.
class Peer {
public:
    struct Deadline {
        Cycles time;
        layout::Group cores;
    };

    virtual ~Peer() = default;
    virtual Cycles next_time() const { return kNever; }
    /// Does whatever is due before `end`.
    virtual void advance(Cycles /*end*/) {}
    /// A time by which the core must have left the code it is in, and the cores that fail with it.
    virtual std::optional<Deadline> deadline_of(unsigned core) const = 0;
};

class Driver {
public:
    Driver(Device& device, std::string program_name)
        : device_(device), name_(std::move(program_name)) {}

    /// Runs until `done()`, and returns true; or until nothing is left to do before `until`, or
    /// for `most_rounds`, and returns false. Throws KernelFailed if a kernel faults,
    /// WallLimitExceeded, and whatever the session's callbacks throw.
    bool advance(Peer& peer, Cycles until, const std::function<bool()>& done,
                 uint64_t most_rounds = UINT64_MAX);

    /// The start of the latest round.
    Cycles now() const { return now_; }
    /// "\n  core 0: reader waits for ..." and so on.
    std::string whereabouts(const std::vector<unsigned>& cores) const;
    std::vector<unsigned> all_cores() const;

private:
    class Progress;
    enum class Outcome { kDone, kOutOfTime, kSliceOver };

    Outcome run_slice(Peer& peer, Cycles until, const std::function<bool()>& done,
                      uint64_t& rounds);
    bool run_long_runner(Peer& peer, Cycles until);
    [[noreturn]] void throw_fault(const engine::Fault& fault) const;

    Device& device_;
    const std::string name_;
    Cycles now_ = 0;
    Cycles next_survey_ = 0;
    /// The CPU that is being run ahead alone, to see whether it meets its deadline.
    blackhole::Processor* scout_ = nullptr;
    double wall_seconds_ = 0;
};

}  // namespace sunfleck::detail
