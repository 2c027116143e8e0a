// GM: the allocations that kernels may touch. Their addresses are the host's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "check/footprint.hpp"

namespace sunfleck::ascend {

struct Allocation {
    std::byte* data = nullptr;
    int64_t bytes = 0;
    std::string name;
    bool read_only = false;
    /// It was filled by `mark_unwritten`, and parts may still be so.
    bool maybe_unwritten = false;

    /// "GM bytes 0x0 to 0xff of A (512 bytes)"
    std::string describe(const check::Footprint& at) const;
};

/// Fills memory with a pattern that stands for "never written", and is NaN in every float type. A
/// pattern needs no record of who wrote what, so the host may also write through its pointer.
void mark_unwritten(std::byte* data, size_t bytes);
/// Whether the aligned 8 bytes at `word` still hold the pattern.
bool is_unwritten(const std::byte* word);
inline constexpr int64_t kPatternBytes = 8;

/// The allocations of one launch. They may overlap, as two views of one array do.
class GlobalMemory {
public:
    explicit GlobalMemory(std::vector<Allocation> allocations);

    /// The allocation that holds `address` and reaches furthest, or null.
    const Allocation* find(uintptr_t address) const;
    size_t index_of(const Allocation& allocation) const {
        return &allocation - allocations_.data();
    }
    size_t size() const { return allocations_.size(); }

private:
    std::vector<Allocation> allocations_;  // by address
    std::vector<size_t> furthest_;         // of each and those before it
};

}  // namespace sunfleck::ascend
