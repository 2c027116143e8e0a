// A tensor's memory on the card, and the copies to and from it.
#pragma once

#include <algorithm>
#include "host/device.hpp"
#include "report/journal.hpp"

namespace sunfleck::detail {

struct Allocation {
    /// Throws std::invalid_argument for a shape that cannot be, and Error if there is no room.
    Allocation(std::shared_ptr<Device> owner, const Shape& shape, DType dtype, Layout layout,
               std::optional<layout::XY> shards, unsigned on_card = 0);
    Allocation(const Allocation&) = delete;
    Allocation& operator=(const Allocation&) = delete;
    ~Allocation() { release(); }

    void release();
    /// Throws an Error if it has been freed.
    void require_alive() const;
    std::byte* page(uint64_t number) const;

    /// Copy whole pages from page `first` on. Throw an Error for a range outside the tensor.
    void read_pages(uint64_t first, std::span<std::byte> out) const;
    void write_pages(uint64_t first, std::span<const std::byte> in) const;
    /// Tells a checked session what the host has written to it, or read from it.
    void note_transfer(report::Data direction, uint64_t first_page, uint64_t pages,
                       std::span<const std::byte> bytes) const;

    const std::shared_ptr<Device> device;
    const unsigned card;
    const Shape given_shape;
    Shape shape;
    const DType dtype;
    const Layout layout;
    const std::optional<layout::XY> shard_grid;
    uint32_t page_bytes = 0;
    blackhole::Region region;
    bool freed = true;
};

/// What a JoinedTensor is a handle to. Its pages are numbered as in an array of [any, extent,
/// inner].
struct Joining {
    uint32_t index;
    std::vector<std::optional<Tensor>> parts;
    uint32_t pages = 0;
    uint32_t inner = 1;
    /// Where each island's piece begins, and then the extent. Empty for copies.
    std::vector<uint32_t> starts{};

    /// Some part.
    const Tensor& sample() const {
        return **std::ranges::find_if(parts, &std::optional<Tensor>::has_value);
    }
};

/// Tensor::write, whatever the cores are doing.
void write_values(const Allocation& tensor, ConstValues values);

size_t size_of(const Shape& shape);
std::string text_of(const Shape& shape);

}  // namespace sunfleck::detail
