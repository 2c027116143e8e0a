#include "host/ascend_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

namespace sunfleck::ascend {
namespace {

std::pair<int64_t, int64_t> range_in(const Allocation& allocation, const void* data, size_t bytes) {
    const int64_t begin = static_cast<const std::byte*>(data) - allocation.data;
    return {begin, begin + static_cast<int64_t>(bytes)};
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
    mark_unwritten(data, bytes);
    used_bytes_ += static_cast<int64_t>(bytes);
    allocations_[data] = {.data = data,
                          .bytes = static_cast<int64_t>(bytes),
                          .name = fmt::format("allocation {}", ++made_),
                          .maybe_unwritten = true,
                          .spoilt = std::make_shared<SpoiltRanges>()};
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
        if (range.finding.get() != last) {
            last = range.finding.get();
            report::Finding finding = *range.finding;
            finding.message +=
                fmt::format(", and the host copies out such data from byte 0x{:x}", range.begin);
            report::add_grouped(findings, std::move(finding));
        }
    }
    int64_t first = -1;
    int64_t count = 0;
    for_each_unwritten(*allocation, begin, end, [&, begin = begin, end = end](int64_t word) {
        const int64_t from = std::max(word, begin);
        const int64_t length = std::min(word + kPatternBytes, end) - from;
        std::fill_n(copy + (from - begin), length, std::byte{0});
        first = first < 0 ? from : first;
        count += length;
    });
    if (count != 0) {
        findings.push_back(
            {.rule = "unwritten-data",
             .message =
                 fmt::format("the host copies out {} bytes of {} ({} bytes) that nothing has "
                             "written, the first at 0x{:x}; they read as 0",
                             count, allocation->name, allocation->bytes, first),
             .fix = "have the kernel write all of its output, or copy out only what it wrote"});
    }
    return findings;
}

void DeviceMemory::note_copy(const void* to, const void* from, size_t bytes) {
    const std::optional<Allocation> target = holder_of(to, bytes);
    const std::optional<Allocation> source = holder_of(from, bytes);
    if (!target || !source) {
        return;
    }
    const auto [begin, end] = range_in(*source, from, bytes);
    const int64_t shift = range_in(*target, to, bytes).first - begin;
    const std::vector<SpoiltRanges::Range> spoilt = source->spoilt->within(begin, end);
    if (!source->maybe_unwritten) {
        note_write(to, bytes);
    }
    target->spoilt->remove(begin + shift, end + shift);
    for (const SpoiltRanges::Range& range : spoilt) {
        target->spoilt->add({range.begin + shift, range.end + shift, range.finding});
    }
}

void DeviceMemory::note_write(const void* data, size_t bytes) {
    if (const std::optional<Allocation> allocation = holder_of(data, bytes)) {
        const auto [begin, end] = range_in(*allocation, data, bytes);
        allocation->spoilt->remove(begin, end);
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
