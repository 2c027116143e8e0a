// The time model: replays the cores' traces against the table of costs.
//
// Within a core every time is a maximum of earlier times plus a cost, so each core runs ahead until
// it needs a copy to or from GM to end. Only those copies compete, and they go through one queue of
// events in order of time.
//
// Traces arrive a round at a time. No event is taken while a core that has not ended has run out of
// trace, if that might yet lead to an earlier copy. So the times do not depend on where rounds end.
#pragma once

#include <array>
#include <bit>
#include <functional>
#include <queue>
#include <vector>

#include "ascend/chip/flag_network.hpp"
#include "ascend/chip/observer.hpp"
#include "ascend/timing/alteration.hpp"
#include "ascend/timing/memory_system.hpp"

namespace sunfleck::ascend {

/// Which of the cores take part in the launch.
std::vector<bool> participants_of(const std::vector<Trace*>& traces);

class Timing {
public:
    /// The traces, one for each core, must outlive it.
    Timing(const Chip& chip, const GlobalMemory& memory, const std::vector<Trace*>& traces,
           Observers observers);

    /// Consumes the traces until the next event may depend on what they lack.
    void advance();

    // In cycles. They are final once all traces have been consumed.
    double end_of(uint32_t core) const { return cores_[core].now; }
    /// The scalar unit's time, for a core whose trace has been consumed so far.
    double now_of(uint32_t core) const {
        if (alteration_ != nullptr) {
            alteration_->has_read_clock = true;
        }
        return std::max(cores_[core].now, cores_[core].pipes[PIPE_S].free_at);
    }
    double busy(uint32_t core, pipe_t pipe) const { return cores_[core].pipes[pipe].busy; }

    const MemorySystem::Traffic& traffic() const { return memory_.traffic(); }

private:
    struct Moment {
        double time;
        void join(const Moment& other) { time = std::max(time, other.time); }
    };
    struct Interval {
        double start = -1;
        double end = -1;
    };
    struct Pipe {
        double free_at = 0;  // for its next instruction
        double done_at = 0;  // with all earlier ones
        double busy = 0;
        Fifo<double> issued;  // when, for the steps in its queue
        Fifo<double> slots;   // when the latest steps left the queue
        bool transferring = false;
        Interval transfer;  // its start, and the earliest that it can end
        MemorySystem::Progress progress;
    };
    struct Core {
        Trace* trace = nullptr;
        unsigned runnable = 0;  // a bit for each pipe that has a step and is not transferring
        double now = 0;         // of the scalar unit
        std::array<Pipe, kPipes> pipes;
        std::vector<Fifo<double>> flags;
        std::array<Fifo<double>, kCrossCoreIds> counters;
        std::vector<Interval> flips;
        std::vector<double> posts;
    };
    /// A pipe's next burst. Times are not negative, so their bits order them, with no branch.
    class Event {
    public:
        Event(double time, uint32_t core, pipe_t pipe)
            : key_(__uint128_t{std::bit_cast<uint64_t>(time)} << 64 | uint64_t{core} << 32 | pipe) {
        }
        double time() const { return std::bit_cast<double>(static_cast<uint64_t>(key_ >> 64)); }
        uint32_t core() const { return static_cast<uint32_t>(key_ >> 32); }
        pipe_t pipe() const { return static_cast<pipe_t>(static_cast<uint32_t>(key_)); }
        bool operator>(const Event& other) const { return key_ > other.key_; }

    private:
        __uint128_t key_;
    };

    [[gnu::flatten]] void settle();
    void note_what_it_lacks(uint32_t core);
    bool advance_scalar(uint32_t core);
    bool try_queue(Core& core, pipe_t pipe);
    [[gnu::noinline]] bool try_wait(uint32_t core, Issue issue);
    bool advance_pipe(uint32_t core, pipe_t pipe);
    bool try_step(uint32_t core, pipe_t pipe, const Step& step, double& start);
    bool try_work(uint32_t core, pipe_t pipe, const Step& step, double& start);
    [[gnu::cold, gnu::noinline]] bool try_staged(uint32_t core, pipe_t pipe, const Step& step,
                                                 double& start);
    [[gnu::noinline]] Step altered(uint32_t core, pipe_t pipe, Step step);
    void finish_work(uint32_t core, pipe_t pipe, Interval interval, double latency);
    void retire(uint32_t core, pipe_t pipe);
    void send_burst(Event event);
    void note(const PipeSpan& span);
    const Label& label_of(uint32_t core, pipe_t pipe) const {
        return cores_[core].trace->labels[pipe].front();
    }

    MemorySystem memory_;
    FlagNetwork<Moment> network_;
    std::vector<Core> cores_;
    std::array<uint32_t, kPipes> queue_depths_{};
    std::vector<uint32_t> unsettled_;  // cores that may be able to go on
    std::vector<uint32_t> awaiting_posts_;
    // Since `advance` began.
    bool is_starved_ = false;
    bool has_dry_core_ = false;
    bool has_listening_core_ = false;
    std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
    std::vector<Observer*> observers_;  // those that follow spans
    Alteration* alteration_ = nullptr;  // null, except under a what-if
};

}  // namespace sunfleck::ascend
