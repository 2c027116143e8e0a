// Advances the Blackhole cards during a host call, beside whatever a programming model runs between
// rounds.
//
// The cards move only inside `advance`. Where a call is cut into slices changes nothing: the
// rounds, and so all results and times, follow from the cards' state and the peer's times alone.
#pragma once

#include <functional>

#include "host/device.hpp"
#include "host/driver.hpp"

namespace sunfleck::detail {

/// What runs beside the cores, between rounds.
class Peer {
public:
    struct Deadline {
        Cycles time;
        layout::Group cores;  ///< By their numbers in the system.
    };

    virtual ~Peer() = default;
    virtual Cycles next_time() const { return kNever; }
    /// The earliest time at which it may give up on a core.
    virtual Cycles next_deadline() const { return kNever; }
    /// Does whatever is due before `end`.
    virtual void advance(Cycles /*end*/) {}
    /// A time by which the core must have left the code it is in, and the cores that fail with it.
    virtual std::optional<Deadline> deadline_of(unsigned /*core*/) const { return std::nullopt; }
    /// Lines for a report of a hang, on what it runs itself.
    virtual std::string whereabouts() const { return ""; }
};

class CardDriver final : private Work {
public:
    CardDriver(Device& device, std::string program_name)
        : device_(device),
          driver_(std::move(program_name), device.settings.wall_limit, device.options.on_wait) {}

    /// Runs until `done()`, and returns true; or until nothing is left to do before `until`, or
    /// for `most_rounds`, and returns false. Throws KernelFailed if a finding is an error,
    /// WallLimitExceeded, and whatever the session's callbacks throw.
    bool advance(Peer& peer, Cycles until, const std::function<bool()>& done,
                 uint64_t most_rounds = UINT64_MAX);

    /// The start of the latest round.
    Cycles now() const { return now_; }

private:
    struct Goal {
        Peer* peer;
        Cycles until;
        const std::function<bool()>* done;
        uint64_t rounds_left;
    };

    Outcome run(const Slice& slice) override;
    bool has_news() const override;
    void publish() override;
    double card_seconds() const override;
    std::string whereabouts() override;

    Outcome run_rounds(const Slice& slice);
    bool run_long_runner(Peer& peer, Cycles until);

    Device& device_;
    Driver driver_;
    Goal goal_{};
    Cycles now_ = 0;
    Cycles next_survey_ = 0;
    /// The CPU that is being run ahead alone, to see whether it meets its deadline.
    blackhole::Processor* scout_ = nullptr;
};

}  // namespace sunfleck::detail
