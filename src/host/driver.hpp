// Runs a modelled machine during a host call, and keeps that call interruptible.
//
// A machine runs in slices of a few wall milliseconds. Only between slices does anything of the
// user's run on the calling thread: the log, the wait callback, a Python signal handler. Where a
// slice ends depends on the wall clock, so nothing that a machine computes may depend on it.
#pragma once

#include <functional>
#include <string>

namespace sunfleck::detail {

/// Wall time that a machine may use before it returns to the driver.
class Slice {
public:
    /// `left` is what remains of the wall limit, in seconds.
    explicit Slice(double left);
    // Both are cheap enough to ask after every round, and any thread may.
    bool is_over() const;
    /// The driver will then end the work, so a machine may leave it in the middle of a round.
    bool is_past_limit() const;

private:
    const double limit_;
    const double end_;
};

/// A machine at work, as the driver sees it.
class Work {
public:
    enum class Outcome {
        kDone,
        kStalled,  ///< It is not done, and nothing more happens in the card time that it was given.
        kSliceOver,
    };

    virtual ~Work() = default;
    /// Returns at the end of the slice, and sooner if a kernel has failed.
    virtual Outcome run(const Slice& slice) = 0;
    /// Whether `publish` has anything to say.
    virtual bool has_news() const = 0;
    /// Passes on printed lines and findings. Throws KernelFailed if one of them ends the run.
    virtual void publish() = 0;
    virtual double card_seconds() const = 0;
    /// Where each kernel is, as lines that each begin with a newline.
    virtual std::string whereabouts() = 0;
};

class Driver {
public:
    /// `wall_limit` is in seconds, for all calls of `drive` together; 0 is none. `on_wait` may be
    /// null, and is otherwise called between slices.
    Driver(std::string name, double wall_limit, std::function<void()> on_wait)
        : name_(std::move(name)), wall_limit_(wall_limit), on_wait_(std::move(on_wait)) {}

    /// Returns whether the work is done, and not stalled. Throws WallLimitExceeded, and whatever
    /// `work` and `on_wait` throw.
    bool drive(Work& work);

    const std::string& name() const { return name_; }

private:
    const std::string name_;
    const double wall_limit_;
    const std::function<void()> on_wait_;
    double wall_seconds_ = 0;
};

}  // namespace sunfleck::detail
