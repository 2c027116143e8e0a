// The dispatchers' end of the threads' rings.
#pragma once

#include "komorebi/threads/running_thread.hpp"
#include "sunfleck_device/km_services.h"

namespace sunfleck::detail {

class ThreadDesk final : public Dispatcher::Agent {
public:
    explicit ThreadDesk(ThreadSurroundings& surroundings) : around_(surroundings) {}

private:
    /// A command to a thread.
    struct Unanswered {
        Job job;
        Cycles sent_at;
        Cycles deadline;
    };
    struct Account {
        /// By sequence number.
        std::map<uint32_t, Unanswered> unanswered;
        uint32_t sequence = 0;
        /// The thread's own commands in flight: their sequence numbers, by handle.
        std::map<Handle, uint32_t> in_flight;
        bool wants_wake = false;
    };
    /// When a thread's next request can be taken, its next answer is there, and one is overdue.
    struct Due {
        Cycles request = kNever, answer = kNever, deadline = kNever;

        Cycles first() const { return std::min({request, answer, deadline}); }
    };

    Cycles ready_at(const Dispatcher& dispatcher) const override;
    void act(Dispatcher& dispatcher, Cycles time) override;
    bool claims(const Dispatcher& dispatcher, const Job& job) const override;
    void take(Dispatcher& dispatcher, const Job& job) override;
    void on_issue(const Dispatcher::Slot& slot) override;
    void on_event(const Job& job, const Event& event, Cycles time) override;
    bool is_idle() const override;

    Due due_of(const RunningThread& thread) const;
    std::optional<Refusal> refusal_of(const RunningThread& thread,
                                      const ThreadCommands::Request& request) const;
    void take_request(RunningThread& thread);
    void settle(RunningThread& thread, uint32_t sequence, std::optional<uint32_t> answer,
                Cycles time);

    ThreadSurroundings& around_;
    /// By the thread's number.
    std::array<Account, kThreadsOnAnIsland * km::detail::kMostIslands + 1> accounts_;
};

}  // namespace sunfleck::detail
