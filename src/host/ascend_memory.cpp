#include "host/ascend_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

std::pair<int64_t, int64_t> range_in(const Allocation& allocation, const void* data, size_t bytes) {
    const int64_t begin = static_cast<const std::byte*>(data) - allocation.data;
    return {begin, begin + static_cast<int64_t>(bytes)};
}

using Runs = std::vector<std::pair<int64_t, int64_t>>;

/// The runs of bytes in a range that were never written, in order.
Runs unwritten_within(const Allocation& allocation, int64_t begin, int64_t end) {
    Runs runs;
    for_each_unwritten(allocation, begin, end, [&](int64_t word) {
        if (runs.empty() || runs.back().second != word) {
            runs.emplace_back(std::max(word, begin), 0);
        }
        runs.back().second = std::min(word + kPatternBytes, end);
    });
    for (const SpoiltRanges::Range& flaw : flaws_within(allocation, begin, end)) {
        if (!flaw.finding) {
            runs.emplace_back(flaw.begin, flaw.end);
        }
    }
    std::sort(runs.begin(), runs.end());
    return runs;
}

}  // namespace

DeviceMemory::~DeviceMemory() {
    for (const auto& [start, allocation] : allocations_) {
        std::free(allocation.data);
    }
}

std::byte* DeviceMemory::allocate(size_t bytes, const Chip& chip) {
    constexpr size_t kHugePageBytes = 2 << 20;
    const std::lock_guard lock(mutex_);
    // More than all may be in use, if it was allocated as a larger chip.
    const auto room = static_cast<size_t>(std::max<int64_t>(chip.hbm_bytes - used_bytes_, 0));
    void* start = nullptr;
    // One byte more, so that the end of one allocation is never the start of another.
    if (bytes > room || posix_memalign(&start, cost::kLineBytes, bytes + 1) != 0) {
        return nullptr;
    }
    auto* data = static_cast<std::byte*>(start);
    if (bytes >= kHugePageBytes) {
        // Dozens of cores stream through it at once, which is too much for the host's page tables.
        const size_t skipped = -reinterpret_cast<uintptr_t>(data) % kHugePageBytes;
        madvise(data + skipped, bytes - skipped, MADV_HUGEPAGE);
    }
    used_bytes_ += static_cast<int64_t>(bytes);
    allocations_[data] = {.data = data,
                          .bytes = static_cast<int64_t>(bytes),
                          .name = fmt::format("allocation {}", ++made_),
                          .maybe_unwritten = true,
                          .spoilt = std::make_shared<SpoiltRanges>()};
    mark_unwritten(allocations_[data], 0, static_cast<int64_t>(bytes));
    return data;
}

bool DeviceMemory::free(void* data) {
    const std::lock_guard lock(mutex_);
    const auto found = allocations_.find(data);
    if (found == allocations_.end()) {
        return false;
    }
    used_bytes_ -= found->second.bytes;
    allocations_.erase(found);
    last_stores_.erase(data);
    excused_.erase(data);
    std::free(data);
    return true;
}

std::optional<Allocation> DeviceMemory::holder_of(const void* data, size_t bytes) const {
    const std::lock_guard lock(mutex_);
    auto after = allocations_.upper_bound(data);
    if (after == allocations_.begin()) {
        return std::nullopt;
    }
    const Allocation& allocation = (--after)->second;
    const size_t offset =
        reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(allocation.data);
    const auto size = static_cast<size_t>(allocation.bytes);
    return offset <= size && bytes <= size - offset ? std::optional(allocation) : std::nullopt;
}

std::vector<report::Finding> DeviceMemory::note_read(const void* data, size_t bytes,
                                                     std::byte* copy) const {
    std::vector<report::Finding> findings;
    const std::optional<Allocation> allocation = holder_of(data, bytes);
    if (!allocation) {
        return findings;
    }
    const auto [begin, end] = range_in(*allocation, data, bytes);
    const report::Finding* last = nullptr;
    for (const SpoiltRanges::Range& range : allocation->spoilt->within(begin, end)) {
        if (range.finding && range.finding.get() != last) {
            last = range.finding.get();
            report::Finding finding = *range.finding;
            finding.message +=
                fmt::format(", and the host copies out such data from byte 0x{:x} of {}",
                            range.begin, allocation->name);
            report::add_grouped(findings, std::move(finding));
        }
    }
    const Runs unwritten = unwritten_within(*allocation, begin, end);
    int64_t count = 0;
    for (const auto& [from, to] : unwritten) {
        if (copy != nullptr) {
            std::memset(copy + (from - begin), 0, to - from);
        }
        count += to - from;
    }
    const std::lock_guard lock(mutex_);
    if (count != 0 && !excused_.contains(allocation->data)) {
        findings.push_back(unwritten_output(*allocation, unwritten.front().first, count));
    }
    return findings;
}

report::Finding DeviceMemory::unwritten_output(const Allocation& allocation, int64_t first,
                                               int64_t count) const {
    report::Finding finding{
        .rule = "unwritten-data",
        .message = fmt::format("the host copies out {} bytes of {} ({} bytes) that nothing has "
                               "written, the first at 0x{:x}",
                               count, allocation.name, allocation.bytes, first)};
    if (const auto store = last_stores_.find(allocation.data); store != last_stores_.end()) {
        finding.sites = {store->second};
        finding.fix =
            "have the kernel's stores cover its output; if those bytes are padding, clear them "
            "with aclrtMemset first, or leave them out of the copy";
    } else {
        finding.fix =
            "no kernel has stored to this allocation: see that one is given it, and reaches its "
            "store";
    }
    return finding;
}

void DeviceMemory::note_store(const void* data, report::Site site) {
    const std::lock_guard lock(mutex_);
    if (allocations_.contains(data)) {
        last_stores_[data] = std::move(site);
    }
}

void DeviceMemory::note_failed_launch() {
    const std::lock_guard lock(mutex_);
    for (const auto& [start, allocation] : allocations_) {
        excused_.insert(start);
    }
}

void DeviceMemory::copy(void* to, const void* from, size_t bytes) {
    const std::optional<Allocation> target = holder_of(to, bytes);
    const std::optional<Allocation> source = holder_of(from, bytes);
    if (!target || !source) {
        SUNFLECK_ASSERT(!"both ranges are on the card");
        return;
    }
    const auto [begin, end] = range_in(*source, from, bytes);
    const int64_t shift = range_in(*target, to, bytes).first - begin;
    const std::vector<SpoiltRanges::Range> spoilt = source->spoilt->within(begin, end);
    const Runs unwritten = unwritten_within(*source, begin, end);
    note_write(to, bytes);
    std::memmove(to, from, bytes);
    for (const SpoiltRanges::Range& range : spoilt) {
        if (range.finding) {
            target->spoilt->add({range.begin + shift, range.end + shift, range.finding});
        }
    }
    for (const auto& [first, past_last] : unwritten) {
        mark_unwritten(*target, first + shift, past_last + shift);
    }
    const std::lock_guard lock(mutex_);
    if (const auto found = allocations_.find(target->data); found != allocations_.end()) {
        found->second.maybe_unwritten = found->second.maybe_unwritten || !unwritten.empty();
    }
    if (const auto store = last_stores_.find(source->data); store != last_stores_.end()) {
        last_stores_[target->data] = store->second;
    }
}

void DeviceMemory::note_write(const void* data, size_t bytes) {
    if (const std::optional<Allocation> allocation = holder_of(data, bytes)) {
        const auto [begin, end] = range_in(*allocation, data, bytes);
        prepare_store(*allocation, begin, end);
    }
    const std::lock_guard lock(mutex_);
    const auto found = allocations_.find(data);
    if (found != allocations_.end() && bytes == static_cast<size_t>(found->second.bytes)) {
        found->second.maybe_unwritten = false;
    }
}

int64_t DeviceMemory::used_bytes() const {
    const std::lock_guard lock(mutex_);
    return used_bytes_;
}

std::vector<Allocation> DeviceMemory::allocations() const {
    const std::lock_guard lock(mutex_);
    std::vector<Allocation> all;
    all.reserve(allocations_.size());
    for (const auto& [start, allocation] : allocations_) {
        all.push_back(allocation);
    }
    return all;
}

}  // namespace sunfleck::ascend
