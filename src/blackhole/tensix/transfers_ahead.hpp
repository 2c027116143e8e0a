// A CPU's transfers while it runs ahead of the card's time.
//
// Only transfers between L1 and DRAM run ahead. Their bytes move at their barrier, the latest
// moment allowed, and their tape keeps just what the network needs to time them. If a barrier does
// not come before the CPU has to wait for the time, the network moves the bytes after all, at their
// time.
#pragma once

#include <deque>
#include <vector>

#include "blackhole/noc/transfer.hpp"

namespace sunfleck::blackhole {

class Processor;

class TransfersAhead {
public:
    /// Whether this transfer may run ahead. Ask once for each, whether or not the CPU is ahead.
    bool admits(const Request& request, uint32_t bytes);
    void note_barrier() { read_before_barrier_ = last_read_; }

    // For a CPU that is ahead. Where one of these is false, it has to go on in step.

    /// Before each `issue`.
    bool make_room(Processor& cpu, const Request& request) const;
    void issue(Processor& cpu, const Request& request);
    /// The same under a what-if. A packet that `is_free` leaves the network nothing to time.
    void issue_on_trial(Processor& cpu, const Request& request, bool is_free);
    bool pass_barrier(Processor& cpu, uint32_t flags);

    /// How much of the tape is final. A transfer that has had no barrier is not.
    uint32_t final_end(uint32_t written) const {
        return unfenced_.empty() ? written : unfenced_.front().position;
    }
    /// Makes ordinary transfers of those.
    void leave_to_network(Processor& cpu);
    /// For the replay of a Step::Kind::kRequest.
    Request take_request();

    /// Whether ordinary transfers may be in flight, for which only a CPU in step can wait.
    bool has_ordinary = false;

private:
    struct Unfenced {
        Request request;
        uint32_t position;
    };

    struct LastWrite {
        uint32_t tensor;
        uint64_t place;
    };

    /// Whether the CPU has written to this tensor before, and last at another place.
    bool continues_stream(uint32_t tensor, uint64_t place);

    std::vector<Unfenced> unfenced_;
    std::vector<LastWrite> last_writes_;
    std::deque<Request> left_to_network_;
    uint64_t last_read_ = 0;
    uint64_t read_before_barrier_ = 0;
};

}  // namespace sunfleck::blackhole
