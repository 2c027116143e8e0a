#include "host/buffer_growth.hpp"

#include "host/image_builder.hpp"

namespace sunfleck::detail {
namespace {

uint32_t end_of_layout(const blackhole::BufferLayout& buffer) {
    return buffer.address + footprint_of(uint64_t{buffer.pages} * buffer.page_bytes);
}

uint32_t in_whole_laps(uint32_t pages, const blackhole::BufferLayout& buffer) {
    return (pages + buffer.pages - 1) / buffer.pages * buffer.pages;
}

}  // namespace

FreeL1 free_l1_beside(const std::vector<blackhole::CoreImage>& images, blackhole::System& system) {
    FreeL1 free{system.options().first_data_address, device::kL1Bytes};
    for (unsigned card = 0; card < system.topology().cards; ++card) {
        const auto tensors = system.card(card).memories().l1_tensors.regions();
        free.end = tensors.empty() ? free.end : std::min(free.end, tensors.front().address);
    }
    for (const blackhole::CoreImage& image : images) {
        free.first = std::max({free.first, image.runtime_end, image.runtime_tail.second});
        for (const blackhole::BufferLayout& buffer : image.buffers) {
            if (buffer.is_on_tensor) {
                free.end = std::min(free.end, buffer.address);
            } else {
                free.first = std::max(free.first, end_of_layout(buffer));
            }
        }
    }
    return free;
}

bool can_grow(const blackhole::CoreImage& image, const blackhole::BufferLayout& buffer) {
    return !buffer.is_on_tensor && image.buffer_sets.empty() &&
           std::ranges::count(image.buffers, buffer.address, &blackhole::BufferLayout::address) ==
               1;
}

// Kernels may have been given addresses that no image shows: scratch memory just above the buffers,
// and ttnn's tensors from the top down. So the buffer moves well into the free L1, and
// nothing else moves. Only one that is too large for that pushes the later buffers up.
bool grow_buffer(std::vector<blackhole::CoreImage>& images, uint32_t index, uint32_t pages,
                 blackhole::System& system) {
    std::vector<std::pair<blackhole::CoreImage*, blackhole::BufferLayout*>> smaller;
    uint64_t bytes = 0;
    uint64_t more_bytes = 0;
    bool has_tail = false;
    for (blackhole::CoreImage& image : images) {
        const auto buffer =
            std::ranges::find(image.buffers, index, &blackhole::BufferLayout::index);
        if (buffer != image.buffers.end() && buffer->pages < pages && can_grow(image, *buffer)) {
            smaller.emplace_back(&image, &*buffer);
            bytes = std::max(
                bytes, footprint_of(uint64_t{in_whole_laps(pages, *buffer)} * buffer->page_bytes));
            more_bytes = std::max(more_bytes, bytes - (end_of_layout(*buffer) - buffer->address));
            has_tail |= image.runtime_tail.first != image.runtime_tail.second;
        }
    }
    const FreeL1 free = free_l1_beside(images, system);
    const bool moves = footprint_of(free.first) + bytes <= free.end;
    if (!smaller.empty() && !moves && (more_bytes > free.bytes() || has_tail)) {
        return false;
    }
    for (const auto& [image, buffer] : smaller) {
        for (blackhole::BufferLayout& other : image->buffers) {
            const bool is_pushed = !moves && !other.is_on_tensor && other.address > buffer->address;
            other.address += is_pushed ? more_bytes : 0;
        }
        if (moves) {
            constexpr uint32_t kAlignment = 64;
            constexpr uint64_t kWidestGap = 128 << 10;
            const uint64_t first = footprint_of(free.first);
            const uint64_t gap = std::min((free.end - first - bytes) / 2, kWidestGap);
            buffer->address = first + gap / kAlignment * kAlignment;
        }
        buffer->pages = in_whole_laps(pages, *buffer);
    }
    return true;
}

}  // namespace sunfleck::detail
