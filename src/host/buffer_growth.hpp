// Gives a buffer more pages in images that are laid out already, whichever front end made them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "blackhole/system.hpp"

namespace sunfleck::detail {

/// What no image uses, between the buffers and the tensors.
struct FreeL1 {
    uint32_t first;
    uint32_t end;

    uint32_t bytes() const { return end - std::min(first, end); }
};
FreeL1 free_l1_beside(const std::vector<blackhole::CoreImage>& images, blackhole::System& system);

/// False if it lies on a tensor or on another buffer, or if the core changes its buffers as it
/// runs.
bool can_grow(const blackhole::CoreImage& image, const blackhole::BufferLayout& buffer);

/// Gives it at least so many pages on each core that has it, in whole laps of those that it had.
/// False, with nothing changed, if there is no room.
bool grow_buffer(std::vector<blackhole::CoreImage>& images, uint32_t index, uint32_t pages,
                 blackhole::System& system);

}  // namespace sunfleck::detail
