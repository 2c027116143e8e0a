// Cuts a command that reaches beyond the island which got it, and joins the parts' events into one.
#pragma once

#include <map>

#include "komorebi/dispatchers.hpp"

namespace sunfleck::detail {

class Forwarder final : public Dispatcher::Agent {
public:
    explicit Forwarder(Dispatchers& dispatchers) : dispatchers_(dispatchers) {}

private:
    struct Whole {
        Job job;
        Cycles began;
        /// The part whose result word counts is the first.
        uint32_t first_island;
        size_t parts_left;
        Event event{};
        /// When the latest part's event is back.
        Cycles ends_at = 0;
    };

    bool claims(const Dispatcher& dispatcher, const Job& job) const override;
    void take(Dispatcher& dispatcher, const Job& job) override;
    void on_event(const Job& job, const Event& event, Cycles time) override;
    Cycles ready_at(const Dispatcher& dispatcher) const override;
    void act(Dispatcher& dispatcher, Cycles time) override;
    /// The earliest of that island's that has no part left, or the end.
    std::map<uint64_t, Whole>::const_iterator next_ended(uint32_t island) const;

    Dispatchers& dispatchers_;
    /// By family.
    std::map<uint64_t, Whole> wholes_;
};

}  // namespace sunfleck::detail
