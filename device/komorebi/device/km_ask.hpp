// Page calls: runs of a tensor's pages, to and from L1.
#pragma once

#include "komorebi/device/detail/km_collectives.hpp"
#include "komorebi/device/detail/km_pages.hpp"
#include "komorebi/device/km_worker.hpp"

#ifndef COMPILE_FOR_TRISC

namespace km {

/// A tensor whose `accessor_args()` begin at compile-time argument `Offset`.
template <uint32_t Offset>
struct Tensor {
    using Args = TensorAccessorArgs<Offset>;

    /// Over islands, `accessor` reaches only this island's part.
    explicit Tensor(uint32_t address)
        : accessor(Args(), detail::own_address(address)), word(address) {}

    uint32_t page_bytes() const { return accessor.get_aligned_page_size(); }
    static constexpr uint32_t next_compile_time_args_offset() {
        return Args::next_compile_time_args_offset();
    }

    TensorAccessor<Args> accessor;
    uint32_t word;
};

/// Starts the reads of `pages` pages from page `first`; the caller issues the barrier. Pages of
/// another island have landed when it returns. False if it gave up.
template <uint32_t Offset>
SUNFLECK_KM_PAGE_CALL bool read_pages(const Core& core, const km_command_t& /*command*/,
                                      const Tensor<Offset>& tensor, uint32_t first, uint32_t pages,
                                      uint32_t to) {
    if (const detail::JoinedTensor* joined = detail::joined_tensor(tensor.word)) {
        return detail::move_pages<true>(core, *joined, first, pages, to);
    }
    for (uint32_t page = 0; page < pages; ++page) {
        noc_async_read_page(first + page, tensor.accessor, to + page * tensor.page_bytes());
    }
    return true;
}

/// The reverse. One release has the far pages counted on a port, which is as it was afterwards.
template <uint32_t Offset>
SUNFLECK_KM_PAGE_CALL bool write_pages(const Core& core, const km_command_t& /*command*/,
                                       const Tensor<Offset>& tensor, uint32_t first, uint32_t pages,
                                       uint32_t from, uint32_t /*port*/ = 0) {
    if (const detail::JoinedTensor* joined = detail::joined_tensor(tensor.word)) {
        return detail::move_pages<false>(core, *joined, first, pages, from);
    }
    for (uint32_t page = 0; page < pages; ++page) {
        noc_async_write_page(first + page, tensor.accessor, from + page * tensor.page_bytes());
    }
    return true;
}

template <uint32_t Offset>
SUNFLECK_KM_PAGE_CALL bool read_pages(const Core& core, const km_command_t& command,
                                      TensorAccessorArgs<Offset> /*args*/, uint32_t address,
                                      uint32_t first, uint32_t pages, uint32_t to) {
    return read_pages(core, command, Tensor<Offset>(address), first, pages, to);
}

template <uint32_t Offset>
SUNFLECK_KM_PAGE_CALL bool write_pages(const Core& core, const km_command_t& command,
                                       TensorAccessorArgs<Offset> /*args*/, uint32_t address,
                                       uint32_t first, uint32_t pages, uint32_t from,
                                       uint32_t port = 0) {
    return write_pages(core, command, Tensor<Offset>(address), first, pages, from, port);
}

/// For code that has only a command's slot and sequence number. A failure names those of the
/// kernel's present command.
template <uint32_t Offset>
SUNFLECK_KM_PAGE_CALL bool read_pages_at(const Core& core, uint32_t /*slot*/, uint32_t /*sequence*/,
                                         const Tensor<Offset>& tensor, uint32_t first,
                                         uint32_t pages, uint32_t to) {
    return read_pages(core, core.command(), tensor, first, pages, to);
}

template <uint32_t Offset>
SUNFLECK_KM_PAGE_CALL bool write_pages_at(const Core& core, uint32_t /*slot*/,
                                          uint32_t /*sequence*/, const Tensor<Offset>& tensor,
                                          uint32_t first, uint32_t pages, uint32_t from) {
    return write_pages(core, core.command(), tensor, first, pages, from);
}

}  // namespace km

#endif
