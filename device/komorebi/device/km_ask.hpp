// Page calls: runs of a tensor's pages, to and from L1.
#pragma once

#include "komorebi/device/km_worker.hpp"

#ifndef COMPILE_FOR_TRISC

namespace km {

/// A tensor whose `accessor_args()` begin at compile-time argument `Offset`.
template <uint32_t Offset>
struct Tensor {
    using Args = TensorAccessorArgs<Offset>;

    explicit Tensor(uint32_t address) : accessor(Args(), address), word(address) {}

    uint32_t page_bytes() const { return accessor.get_aligned_page_size(); }
    static constexpr uint32_t next_compile_time_args_offset() {
        return Args::next_compile_time_args_offset();
    }

    TensorAccessor<Args> accessor;
    uint32_t word;
};

/// Starts the reads of `pages` pages from page `first`; the caller issues the barrier.
template <uint32_t Offset>
bool read_pages(const Core& /*core*/, const km_command_t& /*command*/, const Tensor<Offset>& tensor,
                uint32_t first, uint32_t pages, uint32_t to) {
    for (uint32_t page = 0; page < pages; ++page) {
        noc_async_read_page(first + page, tensor.accessor, to + page * tensor.page_bytes());
    }
    return true;
}

template <uint32_t Offset>
bool write_pages(const Core& /*core*/, const km_command_t& /*command*/,
                 const Tensor<Offset>& tensor, uint32_t first, uint32_t pages, uint32_t from) {
    for (uint32_t page = 0; page < pages; ++page) {
        noc_async_write_page(first + page, tensor.accessor, from + page * tensor.page_bytes());
    }
    return true;
}

template <uint32_t Offset>
bool read_pages(const Core& core, const km_command_t& command, TensorAccessorArgs<Offset> /*args*/,
                uint32_t address, uint32_t first, uint32_t pages, uint32_t to) {
    return read_pages(core, command, Tensor<Offset>(address), first, pages, to);
}

template <uint32_t Offset>
bool write_pages(const Core& core, const km_command_t& command, TensorAccessorArgs<Offset> /*args*/,
                 uint32_t address, uint32_t first, uint32_t pages, uint32_t from) {
    return write_pages(core, command, Tensor<Offset>(address), first, pages, from);
}

}  // namespace km

#endif
