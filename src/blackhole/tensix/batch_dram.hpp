// DRAM as one core sees it during a batch, in which cores run ahead side by side.
//
// What a core reads must not depend on how far the others have got. So its writes are held, and
// stored after the batch. That costs a second copy, which most kernels can be spared: a core gets a
// lease on the addresses after its last write, in all banks. It writes there at once, and a core
// that wants to read there has to wait for the next batch.
#pragma once

#include <span>
#include <vector>

#include "blackhole/chip/memories.hpp"
#include "blackhole/noc/transfer.hpp"

namespace sunfleck::blackhole {

class BatchDram {
public:
    struct Lease {
        uint32_t first = 0;
        uint32_t end = 0;
        BatchDram* holder = nullptr;
    };

    explicit BatchDram(const Memories& memories) : memories_(memories) {}

    // Between batches.

    void note_write(const Request& request) { last_write_ = request.remote; }
    /// The lease that it would like, or an empty one.
    Lease wish() { return {last_write_, last_write_ == 0 ? 0 : last_write_ + kLeaseBytes, this}; }
    /// Cuts the wishes of a card's cores so that none overlap. They must then stay as they are
    /// until the batch is over.
    static void grant(std::vector<Lease>& wishes);
    /// Whether it has had to wait for another core's lease, since the last call.
    bool take_complaint() { return std::exchange(has_met_lease_, false); }
    bool holds_writes() const { return !held_.empty(); }
    /// Stores the held writes of the banks whose number is `share`, modulo `shares`.
    void store(unsigned share, unsigned shares) const;
    void end_batch();

    // In a batch.

    bool is_full() const { return used_ >= kEnoughBytes; }
    /// False if it has to wait for the next batch.
    bool can_read(const Request& request, unsigned bank) {
        return (held_.empty() || !holds_any_of(request, bank)) &&
               (leases_.empty() || request.remote >= leases_.back().end ||
                request.remote + request.bytes <= leases_.front().first || !meets_lease(request));
    }
    void read(const Request& request, unsigned bank, std::byte* target) const;
    void write(const Request& request, unsigned bank, const std::byte* source);

private:
    static constexpr size_t kEnoughBytes = 96 << 10;
    static constexpr uint32_t kLeaseBytes = 64 << 10;

    struct Write {
        uint32_t bank;
        uint32_t address;
        uint32_t bytes;
        uint32_t first_byte;
    };

    bool holds_any_of(const Request& request, unsigned bank) const;
    bool meets_lease(const Request& request);
    void prefetch_next_page(const Request& request, unsigned bank) const;

    const Memories& memories_;
    uint32_t last_write_ = 0;
    Lease own_;
    /// All of its card's, by address.
    std::span<const Lease> leases_;
    bool has_met_lease_ = false;
    std::vector<Write> held_;
    std::vector<std::byte> bytes_;
    size_t used_ = 0;
};

}  // namespace sunfleck::blackhole
