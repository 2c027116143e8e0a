// Which pages of tensors nobody has written since they were allocated. It outlasts runs.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "blackhole/chip/allocator.hpp"
#include "blackhole/observe/short_writes.hpp"

namespace sunfleck::blackhole {

/// A card, and the address of a tensor on it.
using TensorKey = std::pair<unsigned, uint32_t>;

/// Pages that the host writes or reads.
struct HostPages {
    TensorKey tensor;
    uint64_t first = 0;
    uint64_t count = 0;
    uint32_t page_bytes = 0;
    /// Whether the host made its pages larger than the user asked for.
    bool is_padded = false;
};

/// A small result in a larger page is usual. A page that is half written, or more, is not.
constexpr bool falls_short(uint64_t written, uint64_t page_bytes) {
    constexpr uint64_t kLargestResult = 64;
    return written < page_bytes && written >= page_bytes / 2 && written > kLargestResult;
}

class BlankTensors {
public:
    void add(unsigned card, const Region& region, bool is_sharded);
    void remove(TensorKey tensor) { tensors_.erase(tensor); }
    /// No byte of L1 below this belongs to one.
    uint32_t lowest_in_l1() const { return lowest_in_l1_; }

    /// `bank` is a DRAM bank's number on its card, or a core's.
    void note_write(unsigned card, unsigned bank, uint32_t address, uint32_t bytes);
    void note_write(const HostPages& pages);

    /// The first run of these bytes that lies beyond all that has been written in its page, as an
    /// address and a length.
    std::optional<std::pair<uint32_t, uint32_t>> junk_in(unsigned card, unsigned bank,
                                                         uint32_t address, uint32_t bytes);
    /// For a finding: what the host is about to read that nobody wrote. Empty if nothing.
    std::string describe_junk(const HostPages& pages) const;

    /// In place of all that, where tensors are not known.
    ShortWrites short_writes;

private:
    /// What has been written of a page.
    struct Page {
        /// A bit for each part of it that a write has touched.
        uint64_t parts = 0;
        /// Where the last written byte ends.
        uint32_t reach = 0;
    };

    struct Tensor {
        Region region;
        bool is_sharded = false;
        /// As far as the last that has been written.
        std::vector<Page> pages;

        uint32_t part_bytes() const { return (region.page_stride + 63) / 64; }
        uint32_t reach_of(uint64_t page) const {
            return page < pages.size() ? pages[page].reach : 0;
        }
        /// At most, for a page that has been written to.
        uint32_t written_of(uint64_t page) const;
    };

    /// Calls `visit(tensor, page, its address, the end of the bytes in it)` until that is true.
    template <class Visit>
    void for_each_page(unsigned card, unsigned bank, uint32_t address, uint32_t bytes, Visit visit);

    std::map<TensorKey, Tensor> tensors_;
    uint32_t lowest_in_l1_ = UINT32_MAX;
};

}  // namespace sunfleck::blackhole
