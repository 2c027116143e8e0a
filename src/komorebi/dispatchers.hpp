// All that runs on the X280 clusters between rounds: each island's dispatcher, and the threads.
#pragma once

#include <deque>

#include "komorebi/dispatcher.hpp"

namespace sunfleck::detail {

class Dispatchers final : public Peer {
public:
    Dispatchers(Device& device, const Dispatcher::Options& options, Holdings first_holdings);

    Dispatcher& operator[](uint32_t island) { return all_[island]; }
    std::deque<Dispatcher>& all() { return all_; }
    const std::deque<Dispatcher>& all() const { return all_; }
    /// For every island.
    void add(Dispatcher::Agent& agent);
    /// It has no time of its own, and is advanced after them in each round.
    void add_follower(Peer& follower) { follower_ = &follower; }
    /// After an agent has been given work from outside.
    void plan();

    /// The islands that a job is for: none, for one that is queued or for no thread that could be.
    std::vector<uint32_t> islands_of(const Job& job) const;
    uint64_t new_family() { return ++families_; }
    /// When a few words that one island sends at `time` are on the other.
    Cycles carry(uint32_t from, uint32_t to, Cycles time, uint32_t bytes = sizeof(km_command_t));

    /// The one whose command has missed a deadline that ends the run, or null.
    const Dispatcher* missed() const;
    Cycles free_at() const;

    Cycles next_time() const override;
    Cycles next_deadline() const override;
    void advance(Cycles end) override;
    std::optional<Deadline> deadline_of(unsigned core) const override;
    std::string whereabouts() const override {
        return follower_ != nullptr ? follower_->whereabouts() : "";
    }

    Device& device;
    Holdings holdings;
    /// While commands are being given up, no kernel may run ahead.
    unsigned give_ups_under_way = 0;

private:
    std::deque<Dispatcher> all_;
    Peer* follower_ = nullptr;
    uint64_t families_ = 0;
};

}  // namespace sunfleck::detail
