// Arguments: a tensor of 256-byte pages, the first page, and how many. Pages pass through buffer 0.
#pragma once

#include "api/dataflow/dataflow_api.h"

constexpr uint32_t kPageBytes = 256;

template <class Visit>
void for_each_page(Visit visit) {
    const InterleavedAddrGen<true> tensor{get_arg_val<uint32_t>(0), kPageBytes};
    const uint32_t first = get_arg_val<uint32_t>(1);
    for (uint32_t page = first; page < first + get_arg_val<uint32_t>(2); ++page) {
        visit(get_noc_addr(page, tensor));
    }
}

template <class Change>
void read_and_change(Change change) {
    for_each_page([&](uint64_t source) {
        cb_reserve_back(0, 1);
        noc_async_read(source, get_write_ptr(0), kPageBytes);
        noc_async_read_barrier();
        auto* words = reinterpret_cast<uint32_t*>(uintptr_t{get_write_ptr(0)});
        for (uint32_t index = 0; index < kPageBytes / 4; ++index) {
            words[index] = change(words[index]);
        }
        cb_push_back(0, 1);
    });
}
