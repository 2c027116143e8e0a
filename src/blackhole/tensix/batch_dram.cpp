#include "blackhole/tensix/batch_dram.hpp"

#include <algorithm>
#include <cstring>

#include "base/prefetch.hpp"

namespace sunfleck::blackhole {

void BatchDram::grant(std::vector<Lease>& wishes) {
    std::ranges::stable_sort(wishes, {}, &Lease::first);
    for (size_t index = 0; index < wishes.size(); ++index) {
        Lease& lease = wishes[index];
        lease.end =
            index + 1 < wishes.size() ? std::min(lease.end, wishes[index + 1].first) : lease.end;
        lease.holder->own_ = lease;
    }
    const auto is_empty = [](const Lease& lease) { return lease.first >= lease.end; };
    const std::span granted(std::stable_partition(wishes.begin(), wishes.end(), is_empty),
                            wishes.end());
    for (const Lease& lease : wishes) {
        lease.holder->leases_ = granted;
    }
}

void BatchDram::store(unsigned share, unsigned shares) const {
    for (const Write& write : held_) {
        if (write.bank % shares == share) {
            std::memcpy(memories_.bank(write.bank) + write.address, &bytes_[write.first_byte],
                        write.bytes);
        }
    }
}

void BatchDram::end_batch() {
    held_.clear();
    used_ = 0;
    own_ = {};
    leases_ = {};
}

bool BatchDram::holds_any_of(const Request& request, unsigned bank) const {
    return std::ranges::any_of(held_, [&](const Write& write) {
        return write.bank == bank && write.address < request.remote + request.bytes &&
               request.remote < write.address + write.bytes;
    });
}

bool BatchDram::meets_lease(const Request& request) {
    auto lease = std::ranges::upper_bound(leases_, request.remote, {}, &Lease::end);
    for (; lease != leases_.end() && lease->first < request.remote + request.bytes; ++lease) {
        if (lease->holder != this) {
            return has_met_lease_ = true;
        }
    }
    return false;
}

// A kernel that streams will most likely want the next page, which is in the next bank.
inline void BatchDram::prefetch_next_page(const Request& request, unsigned bank) const {
    const std::byte* page = memories_.bank((bank + 1) % device::kDramBanks) + request.remote +
                            (bank + 1 == device::kDramBanks ? request.bytes : 0);
    base::prefetch<base::Cache::kOuter>(page, std::min(request.bytes, 4096U));
}

void BatchDram::read(const Request& request, unsigned bank, std::byte* target) const {
    std::memcpy(target, memories_.bank(bank) + request.remote, request.bytes);
    prefetch_next_page(request, bank);
}

void BatchDram::write(const Request& request, unsigned bank, const std::byte* source) {
    note_write(request);
    // A held write is stored later, so none may be overtaken.
    if (held_.empty() && request.remote >= own_.first &&
        request.remote + request.bytes <= own_.end) {
        std::memcpy(memories_.bank(bank) + request.remote, source, request.bytes);
        return prefetch_next_page(request, bank);
    }
    bytes_.resize(std::max(bytes_.size(), used_ + request.bytes));
    std::memcpy(&bytes_[used_], source, request.bytes);
    held_.push_back({bank, request.remote, request.bytes, static_cast<uint32_t>(used_)});
    used_ += request.bytes;
}

}  // namespace sunfleck::blackhole
