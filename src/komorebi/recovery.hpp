// Gives a late command up, so that the run can go on.
//
// 1. The command is marked on each of its cores, and the runtime's waits for it end.
// 2. Once all five CPUs of a core have left it, its pages are taken out of the buffers, and the
// mark
//    is cleared. The core takes its next command.
// 3. A core that has not got that far in time is reset.
// 4. When nothing of it is in flight, the counts of ports are cleared, and its slot is freed.
#pragma once

#include <functional>
#include <list>

#include "komorebi/failure_report.hpp"

namespace sunfleck::detail {

class Recovery final : public Dispatcher::Agent {
public:
    /// What it needs of the run.
    struct Hooks {
        std::function<CoreState(uint32_t rank)> state_of;
        std::function<void(uint32_t rank)> restart;
    };

    /// `refusal` says why no command is given up. If `resets_refusal` is not empty, one that needs
    /// a reset ends the run.
    Recovery(Dispatchers& dispatchers, Hooks hooks, std::string refusal,
             std::string resets_refusal);

    const std::string& refusal() const { return refusal_.empty() ? resets_refusal_ : refusal_; }
    bool is_on() const { return refusal_.empty(); }
    /// Starts the core's kernels again.
    void reset(uint32_t rank);
    const std::vector<Recovered>& recoveries() const { return recoveries_; }
    /// If a command has ended the run because its reset was refused: its report, and why.
    const std::optional<std::pair<DeadlineReport, std::string>>& defeat() const { return defeat_; }

private:
    /// A rank, and its part of the command.
    struct Member {
        uint32_t rank;
        Dispatcher* dispatcher;
        uint32_t slot;
        uint32_t sequence;
    };
    struct Case {
        Dispatcher* origin;
        uint32_t slot;
        DeadlineReport report;
        std::vector<std::pair<Dispatcher*, uint32_t>> parts;
        Cycles began;
        Cycles next_look;
        std::vector<CoreState> states{};
        /// Those that have not left yet.
        std::vector<Member> inside{};
        std::vector<uint32_t> reset{};
        bool is_settled = false;
    };

    bool gives_up(Dispatcher& dispatcher, uint32_t slot, Cycles time) override;
    Cycles ready_at(const Dispatcher& dispatcher) const override;
    void act(Dispatcher& dispatcher, Cycles time) override;
    void complete(CoreState& state) const override;
    bool is_idle() const override { return cases_.empty(); }

    bool lets_go(const Member& member, Cycles time);
    void reset_the_rest(Case& late, Cycles time);
    void close(Case& late, Cycles time);

    Dispatchers& dispatchers_;
    const Hooks hooks_;
    const std::string refusal_;
    const std::string resets_refusal_;
    std::list<Case> cases_;
    /// By rank.
    std::vector<uint32_t> given_up_;
    std::vector<bool> was_reset_;
    std::vector<Recovered> recoveries_;
    std::optional<std::pair<DeadlineReport, std::string>> defeat_;
};

}  // namespace sunfleck::detail
