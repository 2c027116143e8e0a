// What a mover's interface to one NoC keeps from one request to the next, and the rules that follow
// from that. Like the ledger it goes by program order, so it needs no checked run.
#pragma once

#include <array>

#include "blackhole/noc/transfer.hpp"

namespace sunfleck::blackhole {

class Processor;

class NocInterface {
public:
    /// Of a command buffer. Reads share one, and so do writes.
    struct Registers {
        uint64_t address = 0;
        /// The call that last filled them in, or 0.
        uintptr_t site = 0;
        uint32_t bytes = 0;
        uint32_t flags = 0;
    };

    /// For each aimed read, write or addition, with all the flags of its call.
    [[gnu::always_inline]] void issue(Processor& cpu, const Request& request, uint32_t bytes,
                                      uint32_t flags, uintptr_t site) {
        if (((flags & device::kLinked) | chain_.site) != 0) [[unlikely]] {
            follow_chain(cpu, request, site);
        }
        const bool reads = request.kind == Request::Kind::kRead;
        const bool is_answered = (flags & device::kPosted) == 0;
        if (!reads) {
            if (request.is_for_dram() && is_answered) {
                note_result(request, site);
            } else {
                note_change(cpu, request, bytes, site);
            }
        }
        if (request.kind != Request::Kind::kAdd && is_answered &&
            (flags & device::kThrottled) == 0) {
            uint32_t& count = requests_[reads][request.tag];
            count += 1 + (bytes - (bytes != 0 ? 1 : 0)) / device::kPacketBytes;
            uses_tags_ |= request.tag != 0;
            if (count > kMostOfOneTag) [[unlikely]] {
                crowded_at_[request.tag] = site;
            }
        }
    }
    /// A plain call fills in its command buffer.
    void overwrite(bool writes, const Registers& registers) { held_[writes] = registers; }
    void set_state(bool writes, const Registers& registers);
    /// What a `_with_state` call gets. `call` has its address on the tile, and what else it gives.
    Registers use_state(Processor& cpu, bool writes, const Registers& call);

    [[gnu::always_inline]] void pass_barrier(Processor& cpu, uint32_t flags, uint32_t tag) {
        if (tag != device::kEveryTag || uses_tags_) [[unlikely]] {
            pass_tagged(cpu, flags, tag);
        } else {
            requests_[1][0] = (flags & device::kReadsLanded) != 0 ? 0 : requests_[1][0];
            requests_[0][0] = (flags & device::kWritesAcknowledged) != 0 ? 0 : requests_[0][0];
        }
        if ((flags & device::kWritesAcknowledged) != 0) {
            const uint32_t others = tag == device::kEveryTag ? 0 : ~(1U << tag);
            results_ &= others;
            data_.site = (others >> data_.tag & 1) != 0 ? data_.site : 0;
        }
        word_site_ = (flags & (device::kWritesLeft | device::kWritesAcknowledged |
                               device::kPostedWritesLeft)) != 0
                         ? 0
                         : word_site_;
        addition_site_ = (flags & device::kAtomicsAcknowledged) != 0 ? 0 : addition_site_;
    }

    /// The kernel has returned. `has_flushed` says that all its writes have left.
    void finish(Processor& cpu, bool has_flushed) const;

private:
    static constexpr unsigned kTags = 16;
    static constexpr uint32_t kMostOfOneTag = 255;
    static constexpr uint32_t kLargestSignal = 64;

    /// A write of data to a core, while no barrier has waited for its acknowledgement.
    struct Unanswered {
        uintptr_t site = 0;
        TileId target = 0;
        uint8_t tag = 0;
    };

    /// A multicast with `linked`, whose path stays reserved for the next request.
    struct Chain {
        uintptr_t site = 0;
        CoreRange rectangle;
        unsigned lane = 0;
    };

    void note_change(const Processor& cpu, const Request& request, uint32_t bytes, uintptr_t site);
    void note_result(const Request& request, uintptr_t site) {
        results_ |= 1U << request.tag;
        result_sites_[request.tag] = site;
    }
    void follow_chain(Processor& cpu, const Request& request, uintptr_t site);
    void pass_tagged(Processor& cpu, uint32_t flags, uint32_t tag);

    Chain chain_;
    /// For reads, and then for writes: what the command buffer holds.
    std::array<Registers, 2> held_;
    /// A bit for each id that has an unacknowledged write to a tensor; and the latest of each.
    uint32_t results_ = 0;
    std::array<uintptr_t, kTags> result_sites_{};
    Unanswered data_;
    /// An inline write that no flush has followed.
    uintptr_t word_site_ = 0;
    uintptr_t addition_site_ = 0;
    bool uses_tags_ = false;
    /// For writes and then for reads, by id: how many have been issued since their barrier.
    std::array<std::array<uint32_t, kTags>, 2> requests_{};
    std::array<uintptr_t, kTags> crowded_at_{};
    /// What the `_set_state` calls have put in the command buffers.
    std::array<Registers, 2> meant_;
};

}  // namespace sunfleck::blackhole
