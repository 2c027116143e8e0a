// Times some equal transfers and their barrier, and leaves the cycles in buffer 0.
#include "komorebi/device/km_core.hpp"

enum Kind : uint32_t { kRead, kWrite, kReadBank, kWriteBank, kReadPages, kMulticast, kLoopback };

template <class Issue>
void time(Issue issue) {
    const uint32_t count = get_arg_val<uint32_t>(1);
    const uint32_t began = km::wall();
    for (uint32_t index = 0; index < count; ++index) {
        issue(index);
    }
    noc_async_full_barrier();
    *km::l1(get_write_ptr(0)) = km::wall() - began;
}

void kernel_main() {
    const auto word = [](int index) { return get_arg_val<uint32_t>(index); };
    const uint32_t kind = word(0);
    const uint32_t bytes = word(2);
    const uint32_t local = get_write_ptr(1);
    const uint64_t one = kind <= kWrite ? get_noc_addr(word(4), word(5), local)
                                        : get_noc_addr_from_bank_id<true>(0, word(3));
    const uint64_t all = get_noc_multicast_addr(word(4), word(5), word(6), word(7), local);
    const uint32_t receivers = word(8);
    const InterleavedAddrGen<true> pages{word(3), bytes};
    if (kind == kRead || kind == kReadBank) {
        time([&](uint32_t) { noc_async_read(one, local, bytes); });
    } else if (kind == kWrite || kind == kWriteBank) {
        time([&](uint32_t) { noc_async_write(local, one, bytes); });
    } else if (kind == kReadPages) {
        time([&](uint32_t page) { noc_async_read_page(page, pages, local); });
    } else if (kind == kMulticast) {
        time([&](uint32_t) { noc_async_write_multicast(local, all, bytes, receivers); });
    } else {
        time([&](uint32_t) {
            noc_async_write_multicast_loopback_src(local, all, bytes, receivers);
        });
    }
}
