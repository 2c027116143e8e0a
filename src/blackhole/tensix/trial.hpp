// One mover's part in a run of `sunfleck profile --what-if`: it makes the Change, and keeps digests
// by which the run can be told from one without it. A plain run has no Trial.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "blackhole/chip/change.hpp"
#include "blackhole/noc/transfer.hpp"
#include "sim/backtrace.hpp"

namespace sunfleck::blackhole {

class Processor;

class Trial {
public:
    /// A place in a kernel that starts transfers to or from DRAM.
    struct Call {
        /// The same in every process.
        uint64_t key = 0;
        bool reads = false;
        uint64_t bytes = 0;
        sim::Backtrace backtrace{};
    };
    /// Of a buffer: the pushes, for reads, or the pops, and the most pages in one.
    struct HandOvers {
        uint64_t calls = 0;
        uint32_t pages = 0;
    };
    /// Of reads, or of writes.
    struct Stream {
        std::array<uint64_t, 2> transfers_by_noc{};
        uint64_t barriers = 0;
        std::map<uint32_t, HandOvers> buffers;
    };

    /// `change` must outlive it.
    Trial(Processor& cpu, const Change& change);

    // From the kernel's calls.

    /// Before the first packet of an aimed transfer. True if the transfer is to take no time.
    bool note_transfer(const Request& request, uint32_t bytes);
    /// Moves the bytes of a packet of such a transfer, for a CPU in step.
    void move_at_once(const Request& request) const;
    /// A packet as the network is to time it.
    Request retimed(Request request);

    /// True if the barrier is left to the end of the batch.
    bool puts_off_barrier(uint32_t flags, uint32_t tag);
    /// Before a push, at the back, or a pop. True if it is held until the end of the batch.
    bool holds_pages(uint32_t id, bool at_back, uint32_t pages);
    /// Before a wait for pages during a batch. Ends the batch if that could keep them from coming.
    void prepare_wait(uint32_t id, bool at_back, uint32_t pages);
    /// Passes the barriers that were put off, and hands over the pages that were held.
    void end_batch();

    // What it has seen.

    /// Digests of its transfers to and from DRAM, in any order: of where they went, and of the
    /// bytes that were written.
    uint64_t places() const { return places_; }
    uint64_t results() const { return results_; }
    /// Without the last, which may be short because the work ends there.
    uint64_t batches() const { return batches_ != 0 ? batches_ - 1 : 0; }
    uint64_t barriers_saved() const { return barriers_saved_; }
    /// These two are kept only if the change surveys.
    const std::vector<Call>& calls() const { return calls_; }
    const Stream& stream(bool reads) const { return streams_[reads ? 1 : 0]; }

private:
    uint64_t key_of_call() const;
    void survey(const Request& request, uint32_t bytes);
    bool is_batched(uint32_t id, bool at_back) const;

    Processor& cpu_;
    const Change& change_;
    const Change::Batch& batch_;
    uint64_t batches_ = 0;
    uint64_t barriers_saved_ = 0;
    uint32_t barriers_in_batch_ = 0;
    /// By NoC: the flags of the barriers that were put off.
    std::array<uint32_t, 2> owed_barriers_{};
    unsigned next_bank_;
    uint64_t places_ = 0;
    uint64_t results_ = 0;
    std::vector<Call> calls_;
    std::array<Stream, 2> streams_;
};

}  // namespace sunfleck::blackhole
