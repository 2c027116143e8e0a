// Keeps DRAM accesses in order although the workers do the copying.
//
// A read is copied when it lands. A write is copied by its sender's worker at the start of the
// round after it departs. That is safe unless another worker may touch the same bytes in that
// round; such a write is copied here, between rounds, in the order of departure.
#pragma once

#include <array>
#include <cstring>
#include <vector>

#include "blackhole/noc/deliveries.hpp"

namespace sunfleck::blackhole {

class DramOrder {
public:
    void note_read(uint32_t tensor, Cycles lands_at) {
        read_until(tensor) = std::max(read_until(tensor), lands_at);
    }

    /// `delivery` is the number of the one that tells the sender, whose memory is `l1`, to copy.
    void note_write(const Request& request, unsigned bank, const std::byte* l1, uint32_t delivery) {
        writes_.push_back({l1, delivery, request.tensor});
        for (uint32_t granule = request.remote / kGranuleBytes;
             granule <= (request.remote + request.bytes - 1) / kGranuleBytes; ++granule) {
            uint32_t& stamp =
                written_in_[(granule * device::kDramBanks + bank) * kScatter >> (32 - kTableBits)];
            writes_may_overlap_ |= stamp == batch_;
            stamp = batch_;
        }
    }

    /// Ends a batch of departures. Reads that land before `landed_before` are done with.
    void settle(Cycles landed_before, Deliveries& deliveries) {
        const bool a_read_strays = read_until(Request::kAnyTensor) >= landed_before;
        for (const Write& write : writes_) {
            if (writes_may_overlap_ || a_read_strays || write.tensor == Request::kAnyTensor ||
                read_until(write.tensor) >= landed_before) {
                Delivery& delivery = deliveries[write.delivery];
                std::memcpy(delivery.data, write.l1 + delivery.address, delivery.bytes);
                delivery.data = nullptr;
            }
        }
        writes_.clear();
        writes_may_overlap_ = false;
        ++batch_;
    }

private:
    static constexpr uint32_t kGranuleBytes = 2048;
    static constexpr uint32_t kTableBits = 12;
    static constexpr uint32_t kScatter = 0x9E3779B1;

    struct Write {
        const std::byte* l1;
        uint32_t delivery;
        uint32_t tensor;
    };

    /// Both tables are hashed. A collision only costs a copy on one thread.
    Cycles& read_until(uint32_t tensor) { return read_until_[tensor * kScatter >> 24]; }

    std::array<Cycles, 256> read_until_{};
    std::vector<Write> writes_;
    std::array<uint32_t, 1 << kTableBits> written_in_{};
    uint32_t batch_ = 1;
    bool writes_may_overlap_ = false;
};

}  // namespace sunfleck::blackhole
